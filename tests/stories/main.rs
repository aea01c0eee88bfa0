//! What a team would notice, told against the real binary and a real relay.

mod agents;
mod blindness;
mod boards;
mod bounds;
mod burning;
mod commands;
mod crashes;
mod devices;
mod entries;
mod files;
mod filter;
mod formats;
mod impostors;
mod keystore;
mod limits;
mod local;
mod manual;
mod membership;
mod misbehaviour;
mod network;
mod offboarding;
mod outbox;
mod own;
mod purge;
mod recovery;
mod repair;
mod rules;
mod search;
mod secrets;
mod simulation;
mod terminal;
mod transfer;
mod waiting;

/// What [`hush_tests::Device::refusal`] gives.
fn refused(exit: i32, code: &str) -> (i32, String) {
    (exit, code.into())
}

fn first_board(device: &hush_tests::Device) -> hush_proto::BoardId {
    device.field(&["boards"], "/boards/0/id").parse().unwrap()
}
