//! Each command's whole-process time, on each board.

use std::fs::File;
use std::process::Command;
use std::time::Duration;

use hush_tests::Device;

use crate::corpus::Corpus;
use crate::fixture::{Fixture, RARE_WORD};
use crate::measure::{heading, median, millis, row, time};

/// Commands that take or give a whole board, or leave a member behind, are run this often.
const SLOW_RUNS: usize = 3;

/// Does what one run needs done first, untimed, and gives the command to time.
pub type Case<'a> = Box<dyn Fn(&Fixture, usize) -> Command + 'a>;

pub fn ana(board: &Fixture) -> &Device {
    &board.members[0]
}

pub fn ben(board: &Fixture) -> &Device {
    &board.members[1]
}

pub fn plain<'a>(args: &'a [&'a str]) -> Case<'a> {
    Box::new(move |board, _| ana(board).command(args))
}

/// A command on an entry that has just been posted.
fn on_entry<'a>(command: &'a str, rest: &'a [&'a str]) -> Case<'a> {
    Box::new(move |board, _| {
        ana(board).command(&[&[command, &ana(board).post("the subject of the next command")], rest].concat())
    })
}

/// A command by ben, who has just one entry to fetch and read.
fn with_news<'a>(args: &'a [&'a str]) -> Case<'a> {
    Box::new(move |board, _| {
        ben(board).run(&["read"]).ok();
        ana(board).post("news");
        ben(board).command(args)
    })
}

pub fn report(boards: &[Fixture], corpus: &Corpus, runs: usize) {
    let (note, common) =
        ("The deploy to staging is done, and the smoke tests pass. ".repeat(4), corpus.commonest_word());
    let (post, search, grep) = (["post", "note", &note[..200]], ["search", common], ["grep", common]);
    let seal: Case<'_> = Box::new(|board, _| {
        let secret = board.folder.path().join("secret");
        std::fs::write(&secret, [b'x'; 64]).unwrap();
        let mut command = ana(board).command(&["seal", "ben"]);
        command.stdin(File::open(secret).unwrap());
        command
    });
    let approve: Case<'_> = Box::new(|board, run| {
        let code = board.device(&format!("approved-{run}")).field(
            &["login", &ana(board).field(&["status"], "/address"), "--device", &format!("extra-{run}")],
            "/code",
        );
        ana(board).command(&["keys", "approve", &code])
    });
    let remove: Case<'_> = Box::new(|board, run| {
        board.enrol(&format!("removed-{run}"));
        ana(board).command(&["remove", &format!("removed-{run}"), "--yes"])
    });

    let cases: Vec<(&str, usize, Case<'_>)> = vec![
        ("`post`, 200 bytes", runs, plain(&post)),
        ("`read`, one new entry", runs, with_news(&["read"])),
        ("`read`, nothing new", runs, Box::new(|board, _| ben(board).command(&["read"]))),
        ("`wait`, one new entry", runs, with_news(&["wait"])),
        ("`log`", runs, plain(&["log"])),
        ("`log --since 1h --limit 50`", runs, plain(&["log", "--since", "1h", "--limit", "50"])),
        ("`get`", runs, on_entry("get", &[])),
        ("`react`", runs, on_entry("react", &["👍"])),
        ("`edit`", runs, on_entry("edit", &["other words"])),
        ("`retract`", runs, on_entry("retract", &[])),
        ("`purge`", SLOW_RUNS, on_entry("purge", &["--yes"])),
        ("`search`, a rare word", runs, plain(&["search", RARE_WORD])),
        ("`search`, the commonest word", runs, plain(&search)),
        ("`grep`, a rare word", runs, plain(&["grep", RARE_WORD])),
        ("`grep --word-start`, a rare word", runs, plain(&["grep", "--word-start", RARE_WORD])),
        ("`grep`, the commonest word", runs, plain(&grep)),
        ("`seal`, 64 bytes", runs, seal),
        (
            "`unseal`",
            runs,
            Box::new(|board, _| ben(board).command(&["unseal", &ana(board).seal(&[b'x'; 64], &["ben"])])),
        ),
        ("`status`", runs, plain(&["status"])),
        ("`boards`", runs, plain(&["boards"])),
        ("`members`", runs, plain(&["members"])),
        ("`sync`", runs, plain(&["sync"])),
        ("`invite`", runs, plain(&["invite", "guest"])),
        ("`role`", runs, Box::new(|board, run| ana(board).command(&["role", "dee", ["reader", "member"][run % 2]]))),
        ("`keys list`", runs, plain(&["keys", "list"])),
        ("`keys rotate`", runs, plain(&["keys", "rotate"])),
        ("`keys approve`", SLOW_RUNS, approve),
        (
            "`keys revoke`",
            SLOW_RUNS,
            Box::new(|board, run| ana(board).command(&["keys", "revoke", &format!("extra-{run}"), "--yes"])),
        ),
        ("`remove`", SLOW_RUNS, remove),
        ("`export`", SLOW_RUNS, plain(&["export"])),
    ];

    compare(boards, cases);
}

pub fn compare(boards: &[Fixture], cases: Vec<(&str, usize, Case<'_>)>) {
    let timed = cases
        .into_iter()
        .map(|(name, runs, case)| (name, runs, move |board: &Fixture, run| time(&mut case(board, run))));
    compare_times("Command", boards, timed);
}

/// Prints each case's median on each board, and the ratio of the last to the first.
pub fn compare_times<'a>(
    what: &str,
    boards: &[Fixture],
    cases: impl Iterator<Item = (&'a str, usize, impl Fn(&Fixture, usize) -> Duration)>,
) {
    heading(
        [what.to_owned()]
            .into_iter()
            .chain(boards.iter().map(|board| format!("{} entries", board.size)))
            .chain(["Ratio".into()]),
    );
    for (name, runs, case) in cases {
        // The boards take turns, so that a noisy moment falls on all alike.
        let mut times = vec![Vec::new(); boards.len()];
        for run in 0..runs {
            boards.iter().zip(&mut times).for_each(|(board, times)| times.push(case(board, run)));
        }
        let medians: Vec<_> = times.into_iter().map(median).collect();
        let ratio = medians[medians.len() - 1].div_duration_f64(medians[0]);
        row(name, medians.into_iter().map(millis).chain([format!("{ratio:.2}")]));
    }
}
