//! What a team would notice, told against the real binary and a real relay.

mod agents;
mod blindness;
mod boards;
mod burning;
mod commands;
mod devices;
mod entries;
mod files;
mod filter;
mod keystore;
mod local;
mod manual;
mod membership;
mod misbehaviour;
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
