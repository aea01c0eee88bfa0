//! All that `hush` prints. Data goes to stdout; notices, progress and prompts go to stderr.

pub mod entry;
pub mod table;
pub mod text;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard};

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::{Value, json};

use self::text::{Ink, Paint, plain};
use crate::failure::{Failure, Result};
use hush_sdk::{Notice, Observer, Progress, Stage};

/// Work with less than this left is over before a bar could be seen.
const WORTH_A_BAR: u64 = 2000;

#[derive(Clone)]
pub struct Ui {
    pub json: bool,
    pub yes: bool,
    /// For stdout, and for stderr.
    pub paint: Paint,
    pub paint_aside: Paint,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// With `--json`, notices wait here, so that after a failure stderr is one object.
    held: Vec<Value>,
    bar: Option<(Stage, ProgressBar)>,
}

impl Ui {
    pub fn new(json: bool, yes: bool) -> Self {
        let paint = Paint(AutoStream::choice(&io::stdout()) != ColorChoice::Never);
        let paint_aside = Paint(AutoStream::choice(&io::stderr()) != ColorChoice::Never);
        Self { json, yes, paint, paint_aside, state: Arc::default() }
    }

    /// Prints a result: `value` as JSON, or else what `human` makes of it.
    pub fn show<T: Serialize>(&self, value: &T, human: impl FnOnce(&T) -> String) -> Result {
        self.print(&if self.json { text::json(value) + "\n" } else { human(value) })
    }

    /// Writes to stdout at once. Success means that the operating system has taken all of it.
    pub fn print(&self, rendered: &str) -> Result {
        self.clear_bar();
        let mut stdout = io::stdout().lock();
        stdout.write_all(rendered.as_bytes())?;
        Ok(stdout.flush()?)
    }

    /// Tells a person what happened or what comes next. Scripts that asked for JSON are spared it.
    pub fn say(&self, line: impl AsRef<str>) {
        if !self.json {
            self.aside(&plain(line.as_ref()));
        }
    }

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

    pub fn ask(&self, question: &str) -> Result<bool> {
        self.clear_bar();
        write!(io::stderr(), "{} [y/N] ", plain(question))?;
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
    }

    /// Prints the notices that were held back.
    pub fn release_notices(&self) {
        let held = std::mem::take(&mut self.state().held);
        held.into_iter().for_each(|notice| self.aside(&text::json(&json!({ "notice": notice }))));
    }

    /// Reports how the command ended.
    pub fn conclude(&self, result: Result) -> ExitCode {
        let Some(failure) = result.err().filter(|failure| !failure.is_closed_pipe()) else {
            self.clear_bar();
            self.release_notices();
            return ExitCode::SUCCESS;
        };
        let (message, advice) = (failure.to_string(), failure.advice());
        if self.json {
            let mut report = json!({ "error": { "code": advice.code, "message": message, "hint": advice.hint } });
            let held = std::mem::take(&mut self.state().held);
            if !held.is_empty() {
                report["notices"] = held.into();
            }
            self.aside(&text::json(&report));
        } else {
            let (word, ink) = match advice.outcome {
                hush_sdk::Outcome::Saved => ("saved:", Ink::Warning),
                hush_sdk::Outcome::Waiting => ("waiting:", Ink::Warning),
                _ => ("error:", Ink::Error),
            };
            self.aside(&format!("{} {}", self.paint_aside.ink(ink, word), plain(&message)));
            self.aside(&format!("{} {}", self.paint_aside.ink(Ink::Name, "hint:"), plain(&advice.hint)));
        }
        ExitCode::from(advice.outcome as u8)
    }

    /// Writes a rendered line to stderr.
    pub fn aside(&self, line: &str) {
        self.clear_bar();
        // With stderr gone there is nowhere to complain.
        let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
    }

    fn clear_bar(&self) {
        if let Some((_, bar)) = self.state().bar.take() {
            bar.finish_and_clear();
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while printing")
    }
}

impl Observer for Ui {
    fn notice(&self, notice: Notice) {
        if self.json {
            return self.state().held.push(json!({ "code": notice.code(), "message": notice.to_string() }));
        }
        let sign = match notice {
            Notice::Addressed { .. } => "📣".into(),
            _ if notice.is_about_keys() => "🔑".into(),
            _ => self.paint_aside.ink(Ink::Warning, "note:"),
        };
        self.aside(&format!("{sign} {}", plain(&notice.to_string())));
    }

    fn progress(&self, Progress { stage, done, total }: Progress) {
        let mut state = self.state();
        if let Some((_, bar)) = state.bar.as_ref().filter(|(shown, _)| *shown == stage) {
            bar.set_length(total);
            bar.set_position(done);
            if done >= total {
                bar.finish_and_clear();
                state.bar = None;
            }
        } else if state.bar.is_none() && !self.json && total.saturating_sub(done) > WORTH_A_BAR {
            let style =
                ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len}").expect("a valid template");
            let word = match stage {
                Stage::Verifying => "Verifying",
                Stage::Decrypting => "Decrypting",
                Stage::Sending => "Sending",
            };
            state.bar = Some((stage, ProgressBar::new(total).with_style(style).with_message(word).with_position(done)));
        }
    }
}
