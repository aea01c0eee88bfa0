//! `read`, `log`, `get`, `wait` and `watch`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use hush_sdk::{Client, Delivered, EntryView, Feed, Summary};
use serde_json::json;

use super::work;
use crate::args::{entry_number, seconds};
use crate::failure::{Failure, Result};
use crate::ui::{Ui, entry, text};

const LOG_ENTRIES: usize = 50;
/// JSON is written out in pieces of about this size.
const CHUNK_BYTES: usize = 64 * 1024;

#[derive(Args)]
pub struct Read {
    /// Start with the board's summary, as the first read does
    #[arg(long)]
    summary: bool,
    /// The summary's size, in tokens of about four characters
    #[arg(long, value_name = "N", default_value_t = Summary::USUAL_TOKENS)]
    summary_budget: usize,
    /// Stop at this much text, and leave the later entries unread. Only a first entry is ever cut
    #[arg(long, value_name = "N")]
    max_chars: Option<usize>,
    /// Stop after this many entries, and leave the later ones unread
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

impl Read {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let mut feed = client.unread(self.summary, self.summary_budget)?;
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
    /// An entry's number; or board (its summary), boards, sessions or handoffs (the gate's queue)
    #[arg(value_name = "N", value_parser = wanted)]
    wanted: Wanted,
    /// Show the whole thread that the entry is in
    #[arg(long, conflicts_with = "out")]
    thread: bool,
    /// With `boards`, only those that this member is on
    #[arg(long, value_name = "NAME")]
    with: Option<String>,
    /// Save its file, or else its text: to a new owner-only file, into a folder, or with - to stdout
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy)]
enum Wanted {
    Entry(u64),
    Board,
    Boards,
    Sessions,
    Handoffs,
}

fn wanted(text: &str) -> Result<Wanted, &'static str> {
    Ok(match text.trim().to_lowercase().as_str() {
        "board" => Wanted::Board,
        "boards" => Wanted::Boards,
        "sessions" => Wanted::Sessions,
        "handoffs" => Wanted::Handoffs,
        number => {
            Wanted::Entry(entry_number(number).map_err(|_| "give a number, or board, boards, sessions or handoffs")?)
        }
    })
}

impl Get {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let seq = match self.wanted {
            Wanted::Boards if self.out.is_none() => {
                return ui.boards(&client.boards(self.with.as_deref())?, &client.invitations()?);
            }
            _ if self.with.is_some() => return Err(Failure::Usage("--with goes with `get boards`".into())),
            Wanted::Entry(seq) => seq,
            Wanted::Board if self.out.is_none() => {
                return ui.show(&client.summary(Summary::USUAL_TOKENS)?, |made| text::lines(&made.summary));
            }
            Wanted::Sessions if self.out.is_none() => return work::team::sessions(client, ui),
            Wanted::Handoffs if self.out.is_none() => return work::change::handoffs(client, ui),
            _ => return Err(Failure::Usage("--out goes with an entry's number".into())),
        };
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
        ui.thread(&client.get(seq, self.thread)?)
    }
}

#[derive(Args)]
pub struct Watch {
    /// With `me`, wake only for what is addressed to you, mentions you, answers you or is sealed for you.
    /// An agent also wakes for what people post to no one, and for tasks that are no one's
    #[arg(long = "for", value_name = "me", value_parser = ["me"], hide_possible_values = true)]
    for_me: Option<String>,
}

impl Watch {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        ui.keep_notices_flowing();
        loop {
            let mut feed = client.wait(self.for_me.is_some(), None)?;
            let mixed = feed.mixed;
            deliver_each(ui, &mut feed, |view| {
                if ui.json { text::json(view) + "\n" } else { entry::render(ui.paint, view, mixed) }
            })?;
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
        if let Some(made) = &feed.summary {
            ui.print(&(text::lines(&made.summary) + "\n"))?;
        }
        let mixed = feed.mixed;
        return deliver_each(ui, feed, |view| entry::render(ui.paint, view, mixed));
    }
    // Half of a JSON object is of no use to its reader, so it is all or nothing.
    let summary =
        feed.summary.as_ref().map(|made| format!("\"summary\":{},", text::json(&made.summary))).unwrap_or_default();
    let (mut delivered, mut count, mut chunk) = (Delivered::default(), 0, format!("{{{summary}\"entries\":["));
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
