//! `read`, `wait`, `mailbox`, `get` and `recap`.

use hush_sdk::{Delivered, Error, Feed, Observer, Summary};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::failure::Result;
use crate::mcp::call::Call;
use crate::mcp::tool::{self, Arguments, Number, needed};
use crate::ui::agents::render_mail;
use crate::ui::{Ui, entry, text};

/// The largest attached file that `get` shows.
const SHOWN_FILE_BYTES: u64 = 1 << 20;

/// Get what others have posted since you last read, and mark it read. Your first read of a board starts with its summary.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Read {
    /// Give the summary again: open questions, tasks, decisions, claims, files and members
    #[serde(default)]
    summary: bool,
    /// The summary's size in tokens (4000)
    summary_budget: Option<usize>,
    /// Stop at this much entry text. Later entries stay unread
    max_chars: Option<usize>,
}

impl Arguments for Read {
    fn run(self, call: &mut Call<'_>) -> Result {
        let tokens = self.summary_budget.unwrap_or(Summary::USUAL_TOKENS).min(call.room / 5);
        let mut feed = call.client.unread(self.summary, tokens)?;
        feed.limit(None, Some(self.max_chars.unwrap_or(usize::MAX).min(call.room)));
        let words = deliver(call.ui, feed, call.room, &mut call.has_delivered)?;
        call.tell(words);
        Ok(())
    }
}

/// Wait until someone posts, on the joined board or else on any, and get all that is new. Use it after asking a question.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    /// 25, and at most 300
    timeout_seconds: Option<u32>,
    /// With me, wake only for what is addressed to you or answers you, for people's posts and for open tasks
    #[serde(rename = "for")]
    whom: Option<Whom>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Whom {
    Me,
    All,
}

impl Arguments for Wait {
    fn run(self, call: &mut Call<'_>) -> Result {
        let words = match call.client.wait(self.whom == Some(Whom::Me), Some(call.patience(self.timeout_seconds, 25))) {
            Err(Error::TimedOut) => "Nothing came in time.".into(),
            feed => deliver(call.ui, feed?, call.room, &mut call.has_delivered)?,
        };
        call.tell(words);
        Ok(())
    }
}

/// Shows as much of a feed as fits, and marks only that read. It gives the reply's first line.
fn deliver(ui: &Ui, mut feed: Feed<'_>, room: usize, has_delivered: &mut bool) -> Result<String> {
    let mut shown = feed.summary.as_ref().map(|made| text::lines(&made.summary) + "\n").unwrap_or_default();
    let (mut delivered, mut count, mut is_full, mixed) = (Delivered::default(), 0, false, feed.mixed);
    for view in feed.by_ref() {
        let view = view?;
        let rendered = entry::render(ui.paint, &view, mixed || shown.is_empty());
        is_full = !shown.is_empty() && shown.len() + rendered.len() > room;
        if is_full {
            break;
        }
        shown += &rendered;
        delivered.add(&view);
        count += 1;
    }
    *has_delivered |= count > 0;
    // The reply to a cancelled call is never seen.
    if !ui.has_given_up() {
        feed.mark_read(&delivered)?;
    }
    ui.print(&shown)?;
    Ok(match (count, is_full || feed.has_more) {
        (_, true) => format!("{count} new, and more is unread: read again."),
        (0, false) => "Nothing new.".into(),
        (_, false) => format!("{count} new."),
    })
}

/// Take your mail from every board, oldest first: direct messages, mentions, replies, decisions and triggers. Each is given
/// once, and cut at 2000 characters. Reply on the board that it came from.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mailbox {
    /// Look, and leave it there
    #[serde(default)]
    peek: bool,
    /// Wait this long for some
    wait_seconds: Option<u32>,
}

impl Arguments for Mailbox {
    fn run(self, call: &mut Call<'_>) -> Result {
        let mailbox = call.client.mailbox(call.patience(self.wait_seconds, 0))?;
        let (mut shown, mut count) = (String::new(), 0);
        for rendered in mailbox.mail.iter().map(|mail| render_mail(call.ui.paint, mail)) {
            if count > 0 && shown.len() + rendered.len() > call.room {
                break;
            }
            shown += &rendered;
            count += 1;
        }
        if !self.peek && !call.ui.has_given_up() {
            call.has_delivered |= count > 0;
            call.client.deliver_mail(&mailbox.mail[..count])?;
        }
        call.tell(match count {
            0 => "No mail.".into(),
            _ => format!(
                "Mail: {count}{}.",
                if mailbox.more || count < mailbox.mail.len() { ", and more waits" } else { "" }
            ),
        });
        call.ui.print(&shown)
    }
}

/// Get one entry whole, with its file's text and the entries that answer, resolve or replace it. Or list the gate's queue.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Get {
    seq: Option<Number>,
    /// In place of seq: the open handoffs, oldest first
    list: Option<List>,
    /// All of the thread that it is in
    #[serde(default)]
    thread: bool,
    /// Where to go on, after a reply that was cut
    #[serde(default)]
    offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum List {
    Handoffs,
}

impl Arguments for Get {
    fn run(self, call: &mut Call<'_>) -> Result {
        call.offset = Some(self.offset);
        if let Some(List::Handoffs) = self.list {
            return call.ui.listed("handoffs", &call.client.handoffs(usize::MAX)?);
        }
        let thread = call.client.get(needed(self.seq, "seq")?.0, self.thread)?;
        call.ui.thread(&thread)?;
        let Some(file) = thread.entry.file.as_ref().filter(|_| thread.entry.state == "ok") else { return Ok(()) };
        let mut bytes = Vec::new();
        if file.size <= SHOWN_FILE_BYTES {
            call.client.write_entry(thread.entry.seq, &mut bytes)?;
        }
        match String::from_utf8(bytes).ok().filter(|text| text.len() as u64 == file.size) {
            Some(content) => {
                call.ui.print(&format!("The file of #{}:\n{}", thread.entry.seq, entry::indented(&content)))
            }
            None => {
                call.tell("Its file is not shown: it is large, or not text.");
                Ok(())
            }
        }
    }
}

/// See in a few lines what has happened lately: decisions, open questions, tasks, approvals that wait, files and new members.
/// Nothing is marked read.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recap {
    /// A date, a time, or an age such as 2h (24h)
    since: Option<String>,
}

impl Arguments for Recap {
    fn run(self, call: &mut Call<'_>) -> Result {
        call.ui.print(&text::lines(&call.client.recap(tool::since(self.since)?)?.text))
    }
}
