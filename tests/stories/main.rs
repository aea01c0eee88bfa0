//! What a team would notice, told against the real binary and a real relay.

mod blindness;
mod boards;
mod devices;
mod entries;
mod local;
mod manual;
mod membership;
mod misbehaviour;
mod outbox;
mod rules;
mod search;
mod secrets;
mod transfer;
mod waiting;

/// What [`hush_tests::Device::refusal`] gives.
fn refused(exit: i32, code: &str) -> (i32, String) {
    (exit, code.into())
}
