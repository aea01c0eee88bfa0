//! A board of a given size, with several authors, work of every kind, and a key rotation between their turns.

use std::time::{Duration, Instant};

use hush_tests::{Device, Server};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::corpus::Corpus;

/// In the oldest entry, and no other.
pub const RARE_WORD: &str = "xylophonist";
const AUTHORS: [&str; 4] = ["ana", "ben", "cy", "dee"];
const TURNS: usize = 8;

pub struct Fixture {
    pub size: usize,
    pub members: Vec<Device>,
    /// The time that the imports took together.
    pub importing: Duration,
    pub server: Server,
    pub folder: TempDir,
}

impl Fixture {
    pub fn new(size: usize, corpus: &mut Corpus) -> Self {
        // Beside the build, since a system's temporary folder may be in memory.
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let server = Server::start(&folder.path().join("relay"));
        let mut board = Self { size, members: Vec::new(), importing: Duration::ZERO, server, folder };

        let owner = board.device(AUTHORS[0]);
        owner.run(&["init", AUTHORS[0], "--relay", &board.server.signup]).ok();
        owner.run(&["create", "bench"]).ok();
        board.members.push(owner);
        for name in &AUTHORS[1..] {
            board.members.push(board.enrol(name));
        }

        let mut entries = (0..size).map(|number| entry(number, corpus));
        for author in board.members.iter().cycle().take(TURNS.min(size)) {
            let lines: String = entries.by_ref().take(size.div_ceil(TURNS)).map(|entry| format!("{entry}\n")).collect();
            author.run(&["keys", "rotate"]).ok();
            let start = Instant::now();
            author.pipe(lines.as_bytes(), &["import", "-", "--allow-secret"]).ok();
            board.importing += start.elapsed();
        }
        board.members.iter().for_each(Device::sync);
        // Or her posts would be refused for it.
        board.members[0].run(&["read"]).ok();
        board
    }

    pub fn device(&self, name: &str) -> Device {
        Device::at(self.folder.path().join(name))
    }

    pub fn enrol(&self, name: &str) -> Device {
        let device = self.device(name);
        device.run(&["join", &self.members[0].field(&["invite", name], "/link")]).ok();
        self.members[0].sync();
        device
    }
}

/// A tenth of the entries are tasks, half of them unfinished, and another tenth is other work.
fn entry(number: usize, corpus: &mut Corpus) -> Value {
    let (text, round) = (corpus.text(), number / 200);
    match number % 200 {
        0 if number == 0 => json!({ "text": format!("{text} {RARE_WORD}") }),
        100..120 => json!({
            "type": "task",
            "title": format!("task {number}"),
            "text": format!("{text}\n- [ ] {}\n- [ ] {}", corpus.text(), corpus.text()),
            "status": (["todo", "done", "doing", "done", "blocked", "done"][(number + round) % 6]),
            "priority": format!("P{}", round % 4),
            "assignee": AUTHORS[number / 2 % AUTHORS.len()],
        }),
        120..124 => json!({ "type": "question", "text": text }),
        124..128 => json!({ "type": "claim", "text": text }),
        128..132 => json!({ "type": "decision", "text": text }),
        132..136 => json!({ "type": "mail", "title": format!("mail {number}"), "text": text, "to": ["cy"] }),
        136 => json!({ "type": "handoff", "text": text, "status": if round < 5 { "open" } else { "landed" } }),
        137 | 138 => json!({ "type": "memory", "text": text.chars().take(280).collect::<String>() }),
        139 => {
            json!({ "type": "document", "title": format!("{number}.md"), "text": ([(); 10].map(|()| corpus.text()).join("\n")) })
        }
        _ => json!({ "text": text }),
    }
}
