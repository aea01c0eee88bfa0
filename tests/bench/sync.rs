//! Getting a whole board onto a new device: fetched, verified, decrypted and indexed.

use std::time::Duration;

use crate::fixture::{Fixture, RARE_WORD};
use crate::measure::{disk_use, heading, megabytes, peak_memory, rate, row, time_and_memory};

const TRIES: usize = 3;

pub fn report(boards: &[Fixture]) {
    heading(["Whole board".to_owned()].into_iter().chain(boards.iter().map(|board| format!("{} entries", board.size))));
    row("Import", boards.iter().map(|board| rate(board.size, board.importing)));
    for (name, arrive) in [
        ("Cold sync of a new device", new_device as fn(&Fixture, &str) -> _),
        ("Cold join of a new member", new_member),
    ] {
        let cell = |board: &Fixture| {
            let mut tries: Vec<_> =
                (0..TRIES).map(|number| arrive(board, &format!("{}-{number}", &name[5..9]))).collect();
            tries.sort();
            format!(
                "{}, in {}",
                rate(board.size, tries[TRIES / 2].0),
                megabytes(tries.iter().filter_map(|(_, memory)| *memory).max())
            )
        };
        row(name, boards.iter().map(cell));
    }
    let per_entry =
        |board: &Fixture, name| format!("{} bytes", disk_use(&board.folder.path().join(name)) / board.size as u64);
    row("Disk for an entry, on a device", boards.iter().map(|board| per_entry(board, "sync-0")));
    row("Disk for an entry, on the relay", boards.iter().map(|board| per_entry(board, "relay")));
    row("The relay's peak memory", boards.iter().map(|board| megabytes(peak_memory(board.server.process.id()))));
}

fn new_device(board: &Fixture, name: &str) -> (Duration, Option<u64>) {
    let (member, device) = (&board.members[1], board.device(name));
    let code = device.field(&["login", &member.field(&["status"], "/address")], "/code");
    member.run(&["keys", "approve", &code]).ok();
    let measured = time_and_memory(&mut device.command(&["sync"]));
    assert_eq!(device.texts(&["search", RARE_WORD, "--offline"]).len(), 1);
    measured
}

/// `join` fetches and verifies, and the next command has the key to decrypt and index with.
pub fn new_member(board: &Fixture, name: &str) -> (Duration, Option<u64>) {
    let (owner, device) = (&board.members[0], board.device(name));
    let joining = time_and_memory(&mut device.command(&["join", &owner.field(&["invite", name], "/link")]));
    owner.sync();
    let reading = time_and_memory(&mut device.command(&["sync"]));
    assert_eq!(device.texts(&["search", RARE_WORD, "--offline"]).len(), 1);
    (joining.0 + reading.0, joining.1.max(reading.1))
}
