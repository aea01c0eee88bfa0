//! The terminal app in a pty of 80 by 24, from a key or a start to the bytes that show the result.

use std::cell::RefCell;
use std::fs::File;
use std::io::{Read, Write};
use std::process::Command;
use std::time::{Duration, Instant};

use rexpect::process::PtyProcess;

use crate::commands::{ana, ben, compare_times};
use crate::fixture::{Fixture, RARE_WORD};
use crate::measure::{millis, processor_time, row};

const IDLE: Duration = Duration::from_secs(10);

struct App {
    id: u32,
    _process: PtyProcess,
    terminal: File,
}

impl App {
    /// With the time to its first screen, which ends in the keys' hints.
    fn open(board: &Fixture) -> (Self, Duration) {
        let (hush, mut shell) = (ana(board).command(&[]), Command::new("sh"));
        shell.args(["-c", r#"stty rows 24 cols 80; printf %010d $$; exec "$0" tui"#]).arg(hush.get_program());
        shell.env_clear().envs(hush.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let process = PtyProcess::new(shell).unwrap();
        let (mut terminal, mut id) = (process.get_file_handle().unwrap(), [0; 10]);
        terminal.read_exact(&mut id).unwrap();
        let mut app = Self { id: str::from_utf8(&id).unwrap().parse().unwrap(), terminal, _process: process };
        let opening = app.press("", "quit");
        app.press("", "online");
        (app, opening)
    }

    /// Only cells that change are drawn, so `expected` is one word, in a style or a place that is new.
    fn press(&mut self, keys: &str, expected: &str) -> Duration {
        let (start, mut seen) = (Instant::now(), Vec::new());
        self.terminal.write_all(keys.as_bytes()).unwrap();
        #[expect(clippy::unbuffered_bytes, reason = "what follows is left for the next call")]
        let mut bytes = (&self.terminal).bytes();
        while !seen.ends_with(expected.as_bytes()) {
            seen.push(bytes.next().unwrap().unwrap());
        }
        start.elapsed()
    }
}

pub fn report(boards: &[Fixture], runs: usize) {
    let search = format!("/\x1b[200~{RARE_WORD}\x1b[201~");
    let letters = RefCell::new('Ѐ'..);
    let arrival = |board: &Fixture, mut app: App, _| {
        // Unlike any before it, in every cell.
        let word = letters.borrow_mut().next().unwrap().to_string().repeat(4);
        let (start, posting) = (Instant::now(), ben(board).start(&["post", "note", &word, "--ignore-unread"]));
        app.press("", &word);
        (start.elapsed(), posting.finish().ok()).0
    };
    let pressing = |keys: &str, expected: &'static str| -> Case<'_> {
        let keys = keys.to_owned();
        Box::new(move |_, mut app, _| app.press(&keys, expected))
    };
    let cases: [(&str, Case<'_>); 6] = [
        ("Open", Box::new(|_, _, opening| opening)),
        ("Tasks", pressing("2", "todo")),
        ("Documents", pressing("3", "VERSION")),
        ("Waiting", pressing("5", "Invitations")),
        ("Search for a rare word", pressing(&search, "#")),
        ("A post appears, from the start of another member's `hush post`", Box::new(arrival)),
    ];
    let timed = cases.into_iter().map(|(name, case)| {
        (name, runs, move |board: &Fixture, _| {
            let (app, opening) = App::open(board);
            case(board, app, opening)
        })
    });
    compare_times("Terminal app", boards, timed);

    let idle = |board| {
        let (app, _) = App::open(board);
        let before = processor_time(app.id);
        std::thread::sleep(IDLE);
        processor_time(app.id).zip(before).map_or("not measured".into(), |(after, before)| millis(after - before))
    };
    row(&format!("Processor time while idle for {IDLE:?}"), boards.iter().map(idle).chain([String::new()]));
}

type Case<'a> = Box<dyn Fn(&Fixture, App, Duration) -> Duration + 'a>;
