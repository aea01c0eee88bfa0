//! Each main job beside the best peer, on the same work. Every peer is installed and started here, on loopback.

mod files;
mod messages;
mod nats;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use hush_keys::EpochKey;
use hush_proto::Epoch;

use crate::corpus::Corpus;
use crate::crowd::Crowd;
use crate::fixture::{Fixture, RARE_WORD};
use crate::measure::{heading, median, millis, row, time};

const CROWD: usize = 1000;

fn others() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("others")
}

/// A peer's program, which sees no proxy and no user's settings. If it is missing, the table says so.
fn peer(program: &str) -> Option<Command> {
    let path = others().join("peers/bin").join(program);
    if !path.exists() {
        row(&format!("Not run: {program} could not be installed"), [""; 5].map(String::from));
        return None;
    }
    let mut command = Command::new(path);
    command.env_clear().env("PATH", "/usr/bin:/bin");
    Some(command)
}

/// One row. Both figures are times for the same work.
fn compare(job: &str, peer: &str, [ours, theirs]: [Duration; 2], target: f64, show: impl Fn(Duration) -> String) {
    let ratio = theirs.div_duration_f64(ours);
    let verdict = format!("{target:.2}{}", if ratio >= target { "" } else { ", **missed**" });
    row(job, [peer.into(), show(ours), show(theirs), format!("{ratio:.2}"), verdict]);
}

/// `board` is the largest.
pub fn report(board: &Fixture, corpus: &mut Corpus, runs: usize) {
    // It says for itself what it could not install.
    let _ = Command::new(others().join("install-peers")).status();
    heading(["Job", "Peer", "hush", "The peer", "Times faster", "Target"].map(String::from));
    messages::report(board, corpus, runs);
    nats::report(corpus);
    search(board, corpus, runs);
    files::report(corpus);
    removal(corpus);
}

fn search(board: &Fixture, corpus: &Corpus, runs: usize) {
    let (ana, export) = (&board.members[0], board.folder.path().join("export.jsonl"));
    ana.run(&["export", "--out", "export.jsonl"]).ok();
    for (kind, word) in [("a rare word", RARE_WORD), ("the commonest word", corpus.commonest_word())] {
        let Some(mut ripgrep) = peer("rg") else { return };
        // It would stop at the first match if it saw that its output was thrown away.
        ripgrep.args(["--count", "--word-regexp", "--ignore-case", word]).arg(&export);
        let theirs = median((0..5).map(|_| time(&mut ripgrep)).collect());
        let ours = median((0..runs).map(|_| time(&mut ana.command(&["search", word]))).collect());
        compare(
            &format!("`search` for {kind}, {} entries", board.size),
            "ripgrep, on the export",
            [ours, theirs],
            2.0,
            millis,
        );
    }
}

fn removal(corpus: &mut Corpus) {
    let board = Fixture::new(0, corpus);
    let (crowd, owner) = (Crowd::join(&board, CROWD), &board.members[0]);
    owner.sync();
    let remove = |(member, _): &(hush_tests::Actor, _)| {
        time(&mut owner.command(&["remove", &format!("~{}", member.member), "--yes"]))
    };
    let ours = median(crowd.members[..5].iter().map(remove).collect());

    let keys: Vec<_> = crowd.members.iter().map(|(member, _)| (member.id, member.secret.public().wrap)).collect();
    let (key, start) = (EpochKey::generate(), Instant::now());
    keys.iter().for_each(|(device, to)| drop(key.grant(crowd.forge.board(), Epoch(1), *device, to).unwrap()));
    compare(&format!("`remove`, {CROWD} devices"), "The bare HPKE wraps", [ours, start.elapsed()], 1.0 / 3.0, millis);
}
