//! A board of a given size, with several authors and a key rotation between their turns.

use std::time::{Duration, Instant};

use hush_tests::{Device, Server};
use serde_json::json;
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

        let mut texts =
            (0..size).map(|number| format!("{} {}", corpus.text(), if number == 0 { RARE_WORD } else { "" }));
        for author in board.members.iter().cycle().take(TURNS.min(size)) {
            let lines: String = texts
                .by_ref()
                .take(size.div_ceil(TURNS))
                .map(|text| format!("{}\n", json!({ "text": text })))
                .collect();
            author.run(&["keys", "rotate"]).ok();
            let start = Instant::now();
            author.pipe(lines.as_bytes(), &["import", "-", "--allow-secret"]).ok();
            board.importing += start.elapsed();
        }
        board.members.iter().for_each(Device::sync);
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
