//! What the sdk tells and asks while it works: notices, progress and passphrases.

use std::fs::File;
use std::io::{self, IsTerminal};

use hush_sdk::{Notice, Observer, Passphrase, Progress, Secret, Stage};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::Ui;
use super::text::{Ink, plain};
use crate::input;

impl Observer for Ui {
    fn notice(&self, notice: Notice) {
        if self.json && !self.capture(|_| {}) {
            self.state().held.push(json!({ "code": notice.code(), "message": notice.to_string() }));
            let flowing = self.state().flowing;
            return if flowing {
                self.release_notices()
            };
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
        } else if state.bar.is_none() && !self.json && state.captured.is_none() {
            const RECORDS: (u64, &str) = (2000, "{msg} {wide_bar} {human_pos}/{human_len}");
            const BYTES: (u64, &str) = (1 << 20, "{msg} {wide_bar} {bytes}/{total_bytes} {bytes_per_sec}");
            // Work with less than `least` left is over before a bar could be seen.
            let (word, (least, template)) = match stage {
                Stage::Verifying => ("Verifying", RECORDS),
                Stage::Decrypting => ("Decrypting", RECORDS),
                Stage::Sending => ("Sending", RECORDS),
                Stage::Uploading => ("Uploading", BYTES),
                Stage::Downloading => ("Downloading", BYTES),
            };
            if total.saturating_sub(done) > least {
                let style = ProgressStyle::with_template(template).expect("a valid template");
                state.bar =
                    Some((stage, ProgressBar::new(total).with_style(style).with_message(word).with_position(done)));
            }
        }
    }

    fn has_given_up(&self) -> bool {
        self.state().cancellation.is_cancelled()
    }

    fn passphrase(&self, which: Passphrase) -> Option<Secret> {
        if let Some(given) = std::env::var_os("HUSH_PASSPHRASE").filter(|given| !given.is_empty()) {
            return Some(given.into_encoded_bytes().into());
        }
        // The prompt is on the terminal itself, so it works while stdin holds a secret to seal.
        let has_terminal = !self.capture(|_| {}) && io::stderr().is_terminal() && File::open("/dev/tty").is_ok();
        match which {
            Passphrase::Present if self.piped_passphrase => {
                Some(input::hidden_text("Passphrase: ").ok()?.as_bytes().to_vec().into())
            }
            _ if !has_terminal => None,
            Passphrase::Present => input::hidden("Passphrase: ").ok(),
            Passphrase::New => loop {
                let chosen = input::hidden("A passphrase for this device's keys (empty for none): ").ok()?;
                if chosen.expose().is_empty() || input::hidden("Once more: ").ok()?.expose() == chosen.expose() {
                    return Some(chosen);
                }
                self.aside("Those differ.");
            },
        }
    }
}
