//! Killed processes and full disks.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use hush_proto::Action;
use hush_sdk::{Client, NewPost, Options, Outcome};
use hush_tests::{Actor, Team, Wire};

use crate::{first_board, refused};

const WRITERS: usize = 16;

/// `HUSH_KILLS=200` is the long mode.
#[test]
fn a_relay_killed_under_sixteen_writers_loses_and_repeats_nothing() {
    let kills: usize = std::env::var("HUSH_KILLS").map_or(5, |kills| kills.parse().unwrap());
    let (team, [ana]) = Team::with(["ana"]);
    let writers: Vec<_> = (0..WRITERS).map(|number| team.invite(&ana, &format!("w{number}"), &[])).collect();
    let (done, acknowledged, mut random) = (AtomicBool::new(false), AtomicUsize::new(0), fastrand::Rng::with_seed(1));

    let write = |number: usize| {
        let (mut client, mut written) = (Client::open(Options::in_home(&writers[number].home)).unwrap(), Vec::new());
        while !done.load(Ordering::SeqCst) {
            let text = format!("{number} {}", written.len());
            match client.post(NewPost { text: text.clone(), ..NewPost::default() }) {
                Ok(entry) => {
                    acknowledged.fetch_add(1, Ordering::SeqCst);
                    written.push((text, Some(entry.seq)));
                }
                Err(error) => {
                    assert_eq!(error.advice().outcome, Outcome::Saved, "{error}");
                    written.push((text, None));
                    std::thread::sleep(Duration::from_millis(50));
                }
            }
        }
        client.sync().unwrap();
        written
    };
    let written: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..WRITERS).map(|number| scope.spawn(move || write(number))).collect();
        for _ in 0..kills {
            let enough = acknowledged.load(Ordering::SeqCst) + random.usize(1..2 * WRITERS);
            while acknowledged.load(Ordering::SeqCst) < enough && !threads.iter().any(|thread| thread.is_finished()) {
                std::thread::sleep(Duration::from_millis(1));
            }
            team.kill_relay();
            team.start_relay();
        }
        done.store(true, Ordering::SeqCst);
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });

    let log = ana.json(&["log", "--limit", "0"]);
    let entries = log["entries"].as_array().unwrap();
    let found: HashSet<_> =
        entries.iter().map(|entry| (entry["text"].as_str().unwrap(), entry["seq"].as_u64())).collect();
    let texts: HashSet<_> = found.iter().map(|(text, _)| *text).collect();
    assert_eq!([entries.len(), texts.len()], [written.len(); 2]);
    assert!(written.iter().all(|(text, seq)| seq.is_none() || found.contains(&(text, *seq))));
    eprintln!("{kills} kills, {} posts, {acknowledged:?} acknowledged at once", written.len());
}

/// `strace`, with the traced program as the direct child, and a trace in the team's folder.
fn strace(team: &Team, options: &str) -> Vec<String> {
    let trace = team.path("trace").display().to_string();
    ["strace", "-D", "-f", "-qq", "-o", &trace].into_iter().chain(options.split(' ')).map(String::from).collect()
}

#[test]
#[ignore = "needs strace"]
fn no_acknowledgement_precedes_its_fdatasync() {
    const APPENDS: usize = 20;
    let (team, [ana]) = Team::with(["ana"]);
    let (board, actor) = (first_board(&ana), Actor::of(&ana));
    // Calls are listed as they end. The delay gives an early acknowledgement time to show.
    let options = "-y -z -e trace=pwrite64,fdatasync,fsync,sendto -e inject=fdatasync,fsync:delay_enter=20000";
    team.restart_relay(&strace(&team, options), &[]);
    let mut wire = Wire::open(&team.tap.url, &actor);
    let mut forge = wire.fetch(board).unwrap();
    for _ in 0..APPENDS {
        let record = actor.sign(&forge.header(&actor, Action::Event));
        wire.append(&mut forge, record).unwrap();
    }
    team.stop_relay();

    let trace = std::fs::read_to_string(team.path("trace")).unwrap();
    let calls = trace.lines().filter(|line| line.contains("/relay/store/") || line.contains("sendto("));
    let letter = |line: &str| {
        [("pwrite64(", 'W'), ("sync(", 'S'), ("sendto(", 'A')].into_iter().find(|(call, _)| line.contains(call))
    };
    // The signal that stops the relay reaches its runtime as a send of one byte.
    let story: String =
        calls.filter(|line| !line.ends_with("= 1")).filter_map(letter).map(|(_, letter)| letter).collect();
    let before_replies: Vec<_> = story.rsplit('A').skip(1).take(APPENDS).collect();
    assert_eq!(before_replies.len(), APPENDS, "{story}");
    assert!(before_replies.iter().all(|calls| calls.contains('W') && calls.ends_with('S')), "{story}");
}

#[test]
#[ignore = "needs strace"]
fn a_disk_that_fills_at_any_point_of_init_or_a_rotation_costs_nothing() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let full_from =
        |write: usize| strace(&team, &format!("-e trace=pwrite64 -e inject=pwrite64:error=ENOSPC:when={write}+"));
    let fails = |ran: hush_tests::Ran| {
        assert!(ran.code == 0 || ran.code == 1 && ran.stderr.contains("disk"), "exit {}: {}", ran.code, ran.stderr);
        ran.code != 0
    };

    let mut failures = 0;
    for write in (1..).step_by(13) {
        let (home, init) = (team.device(&format!("new{write}")), ["init", "cy", "--relay", &team.signup]);
        if !fails(home.under(&full_from(write)).run(&init)) {
            break;
        }
        let again = home.run(&[&init[..], &["--json"]].concat());
        assert!(again.code == 0 || again.refusal() == refused(1, "already_set_up"));
        home.run(&["create", "theirs"]).ok();
        failures += 1;
    }
    assert!(failures > 3);

    let mut posted = Vec::new();
    for write in (1..).step_by(3) {
        if !fails(ana.under(&full_from(write)).run(&["keys", "rotate"])) {
            break;
        }
        posted.push(write.to_string());
        ana.post(&write.to_string());
    }
    assert!(posted.len() > 3);
    assert_eq!(ben.history(), posted);
}

#[test]
#[ignore = "needs strace"]
fn a_relay_whose_disk_fills_acknowledges_nothing_more_and_starts_again() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    team.restart_relay(&strace(&team, "-e trace=pwrite64 -e inject=pwrite64:error=ENOSPC:when=12+"), &[]);
    let mut posted = Vec::new();
    let last = loop {
        posted.push(posted.len().to_string());
        let ran = ana.run(&["post", "note", posted.last().unwrap(), "--json"]);
        if ran.code != 0 || posted.len() > 500 {
            break ran;
        }
    };
    assert_eq!(last.refusal(), refused(8, "saved"));
    assert!(posted.len() > 1);

    team.take_server().process.finish().exits(1);
    team.start_relay();
    ana.sync();
    assert_eq!(ben.history(), posted);
    assert!(std::fs::read_to_string(team.path("relay.log")).unwrap().contains("No space left"));
}
