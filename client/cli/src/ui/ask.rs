//! Questions for the person at the terminal.

use std::io::{self, IsTerminal, Write};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{QueueSelector, tcflush};

use super::Ui;
use super::text::plain;
use crate::failure::{Failure, Result};

impl Ui {
    /// Whether a person is watching, who would rather wait than come back.
    pub fn is_watched(&self) -> bool {
        !self.json && io::stdout().is_terminal() && self.can_ask()
    }

    pub fn can_ask(&self) -> bool {
        io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// Asks, unless `--yes` has answered.
    pub fn confirm(&self, question: &str) -> Result {
        if self.yes {
            Ok(())
        } else if !self.can_ask() {
            Err(Failure::Unconfirmed)
        } else if self.ask(question)? {
            Ok(())
        } else {
            Err(Failure::Declined)
        }
    }

    /// The same, after showing what is meant. That is part of the question, so it is shown with `--json` too.
    pub fn confirm_shown(&self, rendered: &str, question: &str) -> Result {
        if !self.json || !self.yes && self.can_ask() {
            self.aside(rendered.trim_end());
        }
        self.confirm(question)
    }

    pub fn ask(&self, question: &str) -> Result<bool> {
        self.put(question).and_then(|()| read_answer())
    }

    /// For a question that comes unannounced, so nothing typed before it answers it. It is withdrawn once it no longer stands.
    pub fn ask_while(&self, question: &str, stands: &mut dyn FnMut() -> bool) -> Result<Option<bool>> {
        const SECOND: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };
        tcflush(io::stdin(), QueueSelector::IFlush).map_err(io::Error::from)?;
        self.put(question)?;
        while poll(&mut [PollFd::new(&io::stdin(), PollFlags::IN)], Some(&SECOND)).map_err(io::Error::from)? == 0 {
            if !stands() {
                self.aside("(settled elsewhere)");
                return Ok(None);
            }
        }
        read_answer().map(Some)
    }

    /// Asks for a line that the command was not given.
    pub fn ask_for(&self, what: &str, question: &str) -> Result<String> {
        if !self.can_ask() {
            return Err(Failure::Usage(format!("this needs {what}")));
        }
        write!(io::stderr(), "{question}: ")?;
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        Ok(answer.trim().into())
    }

    fn put(&self, question: &str) -> Result {
        self.clear_bar();
        Ok(write!(io::stderr(), "{} [y/N] ", plain(question))?)
    }
}

fn read_answer() -> Result<bool> {
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
