//! What a team would notice, told against the real binary and a real relay.

mod agents;
mod app;
mod approvals;
mod atos;
mod blindness;
mod boards;
mod bounds;
mod burning;
mod changes;
mod claims;
mod cluster;
mod commands;
mod convergence;
mod conversation;
mod crashes;
mod devices;
mod documents;
mod entries;
mod files;
mod filter;
mod formats;
mod impostors;
mod keystore;
mod limits;
mod local;
mod manual;
mod mcp;
mod membership;
mod misbehaviour;
mod network;
mod offboarding;
mod operating;
mod outbox;
mod overreach;
mod overview;
mod own;
mod people;
mod purge;
mod races;
mod recovery;
mod repair;
mod rules;
mod runtimes;
mod sandbox;
mod search;
mod secrets;
mod simulation;
mod tasks;
mod terminal;
mod transfer;
mod transport;
mod waiting;
mod waking;

/// What [`hush_tests::Device::refusal`] gives.
fn refused(exit: i32, code: &str) -> (i32, String) {
    (exit, code.into())
}

fn first_board(device: &hush_tests::Device) -> hush_proto::BoardId {
    device.field(&["boards"], "/boards/0/id").parse().unwrap()
}

/// What the secret filter refuses. It is put together here so that no scanner takes this file for a leak.
fn credential() -> String {
    ["ghp_", "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8"].concat()
}

/// Those of `HUSH_SEEDS`, or else the usual ones.
fn seeds(usual: &str) -> Vec<u64> {
    let seeds = std::env::var("HUSH_SEEDS").unwrap_or(usual.into());
    let (first, end) = seeds.split_once("..").expect("HUSH_SEEDS is FIRST..END");
    (first.parse().unwrap()..end.parse().unwrap()).collect()
}
