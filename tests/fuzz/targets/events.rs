//! What a member can put inside ciphertext.
#![no_main]

use hush_board::home::Note;
use hush_board::{AgentName, Event, Invited, Naming, Payload, Post, Reaction, Seal};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    Event::skeleton(bytes);
    Event::content::<Post>(bytes);
    Event::content::<Seal>(bytes);
    Event::content::<Note>(bytes);
    Event::content::<Reaction>(bytes);
    Event::content::<Naming>(bytes);
    Event::content::<Invited>(bytes);
    Event::content::<AgentName>(bytes);
    Payload::decode(bytes);
});
