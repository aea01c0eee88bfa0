//! Long output, a screen at a time.

use std::io::{self, Write};
use std::process::{Child, Command, Stdio};

pub struct Pager {
    child: Child,
    /// What was for stderr. It would garble the pager's screen.
    pub held: Vec<String>,
}

impl Pager {
    /// `HUSH_PAGER` or `PAGER`, or else `less`. An empty one, or one that cannot start, means none.
    pub fn start() -> Option<Self> {
        let line = std::env::var("HUSH_PAGER").or_else(|_| std::env::var("PAGER")).unwrap_or("less".into());
        let words = shlex::split(&line)?;
        let mut command = Command::new(words.first()?);
        // It shows colour, ends at once if all fits, and keeps no file of what was searched for.
        command
            .args(&words[1..])
            .env("LESS", std::env::var_os("LESS").unwrap_or("FRX".into()))
            .env("LESSHISTFILE", "-");
        Some(Self { child: command.stdin(Stdio::piped()).spawn().ok()?, held: Vec::new() })
    }

    pub fn write(&mut self, text: &str) -> io::Result<()> {
        self.child.stdin.as_mut().expect("it is piped").write_all(text.as_bytes())
    }

    /// Waits for the reader to leave it.
    pub fn finish(mut self) -> Vec<String> {
        let _ = self.child.wait();
        self.held
    }
}
