//! Passing a secret, beside magic-wormhole and age.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use hush_tests::{Running, Service};

use super::{compare, peer};
use crate::corpus::Corpus;
use crate::fixture::Fixture;
use crate::measure::{median, megabytes, millis, time, time_and_memory};

const LARGE: usize = 512 << 20;

/// The median time to turn `sent` into `received`, which is checked.
fn passing(folder: &Path, runs: usize, mut pass: impl FnMut() -> Duration) -> Duration {
    let run = |_| {
        // What an earlier run left unwritten is not this one's work.
        assert!(Command::new("sync").status().unwrap().success());
        let taken = pass();
        assert!(Command::new("cmp").args(["sent", "received"]).current_dir(folder).status().unwrap().success());
        std::fs::remove_file(folder.join("received")).unwrap();
        taken
    };
    median((0..runs).map(run).collect())
}

pub fn report(corpus: &mut Corpus) {
    let board = Fixture::new(0, corpus);
    let (folder, ana, ben) = (board.folder.path(), &board.members[0], &board.members[1]);
    let servers = peer("wormhole").and_then(|_| wormhole_servers());
    for (size, name, runs, target) in [(64, "64 bytes", 15, 20.0), (LARGE, "512 MiB", 3, 2.5)] {
        std::fs::write(folder.join("sent"), std::iter::repeat_with(|| fastrand::u8(..)).take(size).collect::<Vec<_>>())
            .unwrap();
        let mut memory = None;
        let mut run = |command: &mut Command| match size {
            LARGE => Some(time_and_memory(command)).inspect(|(_, peak)| memory = memory.max(*peak)).unwrap().0,
            _ => time(command),
        };
        let ours = passing(folder, runs, || {
            let sealing = run(&mut ana.command(&["seal", "ben", "--file", "sent"]));
            let seq = ana.column(&["log", "--limit", "1"], "entries", "seq").concat();
            sealing + run(&mut ben.command(&["unseal", &seq, "--out", "received"]))
        });
        let job = format!(
            "`seal` then `unseal`, {name}{}",
            memory.map(|peak| format!(", in {}", megabytes(Some(peak)))).unwrap_or_default()
        );
        if let Some(servers) = &servers {
            compare(
                &job,
                "magic-wormhole",
                [ours, passing(folder, runs.min(5), || wormhole(servers, folder))],
                target,
                millis,
            );
        }
        if size == LARGE && peer("age").is_some() {
            compare(&job, "age, with no relay", [ours, passing(folder, runs, || age(folder))], 1.0 / 1.3, millis);
        }
    }
}

fn wormhole_servers() -> Option<[Service; 2]> {
    let start = |plugin: &str, mut twist: Command| {
        Service::start(|_, port| {
            twist.args([plugin, &format!("--port=tcp:{port}:interface=127.0.0.1")]);
            twist
        })
    };
    Some([start("wormhole-mailbox", peer("twist")?), start("transitrelay", peer("twist")?)])
}

/// Both ends start together, and go through the transit relay.
fn wormhole([mailbox, transit]: &[Service; 2], folder: &Path) -> Duration {
    let code = format!("{}-for-bench", fastrand::u32(..1_000_000));
    let end = |args: &[&str]| {
        let mut wormhole = peer("wormhole").unwrap();
        wormhole
            .arg(format!("--relay-url=ws://127.0.0.1:{}/v1", mailbox.port))
            .arg(format!("--transit-helper=tcp:127.0.0.1:{}", transit.port));
        wormhole
            .args(args)
            .args(["--no-listen", "--hide-progress"])
            .current_dir(folder)
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        Running::spawn(&mut wormhole)
    };
    let start = Instant::now();
    for end in [end(&["send", "--code", &code, "sent"]), end(&["receive", "--accept-file", "-o", "received", &code])] {
        end.finish().ok();
    }
    start.elapsed()
}

fn age(folder: &Path) -> Duration {
    std::fs::write(folder.join("key"), peer("age-keygen").unwrap().output().unwrap().stdout).unwrap();
    let run = |args: [&str; 4]| time(peer("age").unwrap().args(["-i", "key"]).args(args).current_dir(folder));
    let taken = run(["-e", "-o", "sent.age", "sent"]) + run(["-d", "-o", "received", "sent.age"]);
    std::fs::remove_file(folder.join("sent.age")).unwrap();
    taken
}
