//! `read`, `log`, `get`, `wait` and `watch`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use hush_sdk::{Client, Delivered, EntryView, Feed};
use serde_json::json;

use super::writing::Target;
use crate::args::seconds;
use crate::failure::{Failure, Result};
use crate::ui::{Ui, entry, text};

const LOG_ENTRIES: usize = 50;
/// JSON is written out in pieces of about this size.
const CHUNK_BYTES: usize = 64 * 1024;

#[derive(Args)]
pub struct Read {
    /// Stop at this much text, and leave the later entries unread. Only a first entry is ever cut
    #[arg(long, value_name = "N")]
    max_chars: Option<usize>,
    /// Stop after this many entries, and leave the later ones unread
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

impl Read {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let mut feed = client.unread()?;
        feed.limit(self.limit, self.max_chars);
        match (print_feed(ui, &mut feed)?, feed.has_more) {
            (_, true) => ui.say("More is unread: run `hush read` again."),
            (0, false) => ui.say("Nothing new."),
            _ => {}
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Log {
    /// From a date, a time, or an age such as 2h
    #[arg(long, value_name = "T")]
    since: Option<String>,
    /// Show the latest N entries, or with 0 all of them [default: 50, or all with --since]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

impl Log {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let since = self.since.as_deref().map(hush_sdk::parse_since).transpose()?;
        let limit = self.limit.or(since.is_none().then_some(LOG_ENTRIES)).filter(|limit| *limit > 0);
        let mut feed = client.log(since, limit)?;
        match (print_feed(ui, &mut feed)?, feed.has_more) {
            (shown, true) if self.limit.is_none() => {
                ui.say(format!("These are the latest {shown}; `--limit 0` shows all."))
            }
            (0, false) => ui.say("No entries."),
            _ => {}
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Get {
    #[command(flatten)]
    target: Target,
    /// Save its file, or else its text: to a new owner-only file, into a folder, or with - to stdout
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
}

impl Get {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let seq = self.target.number;
        match self.out {
            Some(path) if path.as_os_str() != "-" => {
                let path = client.save_entry(seq, &path, ui.yes)?;
                let path = path.to_string_lossy();
                return ui.show(&json!({ "seq": seq, "out": path }), |_| {
                    format!("Wrote #{seq} to {}.\n", text::plain(&path))
                });
            }
            Some(_) if std::io::stdout().is_terminal() => {
                return Err(Failure::Usage("a file could garble this terminal: give --out a path, or a pipe".into()));
            }
            Some(_) => return Ok(client.write_entry(seq, &mut ui.raw_stdout()?)?),
            None => {}
        }
        ui.show(&client.get(seq)?, |thread| {
            std::iter::once(&thread.entry)
                .chain(&thread.replies)
                .map(|view| entry::render(ui.paint, view, false))
                .collect()
        })
    }
}

#[derive(Args)]
pub struct Watch {
    /// With `me`, wake only for what is addressed to you, mentions you, answers you or is sealed for you
    #[arg(long = "for", value_name = "me", value_parser = ["me"], hide_possible_values = true)]
    for_me: Option<String>,
}

impl Watch {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        loop {
            let mut feed = client.wait(self.for_me.is_some(), None)?;
            let mixed = feed.mixed;
            deliver_each(ui, &mut feed, |view| {
                if ui.json { text::json(view) + "\n" } else { entry::render(ui.paint, view, mixed) }
            })?;
            ui.release_notices();
        }
    }
}

#[derive(Args)]
pub struct Wait {
    #[command(flatten)]
    watch: Watch,
    /// Give up after this long, with exit code 7 [default: never]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

impl Wait {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        print_feed(ui, &mut client.wait(self.watch.for_me.is_some(), self.timeout)?).map(drop)
    }
}

/// Prints a feed, marks read what was written out, and counts it.
fn print_feed(ui: &Ui, feed: &mut Feed<'_>) -> Result<usize> {
    if !ui.json {
        let mixed = feed.mixed;
        return deliver_each(ui, feed, |view| entry::render(ui.paint, view, mixed));
    }
    // Half of a JSON object is of no use to its reader, so it is all or nothing.
    let (mut delivered, mut count, mut chunk) = (Delivered::default(), 0, String::from("{\"entries\":["));
    for view in feed.by_ref() {
        let view = view?;
        chunk.extend([if count > 0 { "," } else { "" }, &text::json(&view)]);
        delivered.add(&view);
        count += 1;
        if chunk.len() > CHUNK_BYTES {
            ui.print(&std::mem::take(&mut chunk))?;
        }
    }
    ui.print(&format!("{chunk}],\"more\":{},\"partial\":{}}}\n", feed.has_more, feed.partial))?;
    feed.mark_read(&delivered)?;
    Ok(count)
}

/// Writes entries one by one, so that if the reader goes away the rest stay unread.
fn deliver_each(ui: &Ui, feed: &mut Feed<'_>, render: impl Fn(&EntryView) -> String) -> Result<usize> {
    let mut delivered = Delivered::default();
    let written = feed.by_ref().try_fold(0, |count, view| {
        let view = view?;
        ui.print(&render(&view))?;
        delivered.add(&view);
        Ok(count + 1)
    });
    feed.mark_read(&delivered)?;
    written
}
