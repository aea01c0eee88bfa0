//! Entries and their standing in few words, for summaries and lists. All of it is still others' text.

use super::{EntryView, HoldView};
use crate::time;

const HEADLINE_CHARACTERS: usize = 120;

/// The start of a text, on one line.
pub fn clip(text: &str, characters: usize) -> String {
    let mut spaced = text.split_whitespace().flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
    let mut line: String = spaced.by_ref().take(characters).collect();
    line.extend(spaced.next().map(|_| '…'));
    line
}

impl EntryView {
    /// The flags that a reader must not miss.
    pub const WARNINGS: [&str; 2] = ["stale", "flagged"];

    /// Its author's handle, with the session if there is one.
    pub fn by(&self) -> String {
        self.session.as_ref().map_or_else(|| self.author.clone(), |session| format!("{}/{session}", self.author))
    }

    /// Its title, or else the start of its text.
    pub fn headline(&self) -> String {
        let said = self.title.as_deref().or(self.text.as_deref());
        said.map_or_else(|| format!("({})", self.state), |said| clip(said, HEADLINE_CHARACTERS))
    }

    /// Where it stands, a few words at a time.
    pub fn status_words(&self) -> Vec<String> {
        let (work, task) = (&self.work, self.work.task.as_ref());
        let waiting = self.entry_type == "question" && work.status == Some("open") && !self.to.is_empty();
        let status = work.status.filter(|status| *status != self.state).map(|status| match work.closed_by {
            Some(by) if matches!(status, "resolved" | "superseded") => format!("{status} by #{by}"),
            _ if waiting => format!("waiting on @{}", self.to.join(" @")),
            _ => status.replace('_', " "),
        });
        let parts = [
            status,
            work.priority.map(String::from),
            task.and_then(|task| task.assignee.as_ref()).map(|assignee| format!("for @{assignee}")),
            task.and_then(|task| task.due).map(|due| format!("due {due}")),
            task.and_then(|task| task.parent).map(|parent| format!("part of #{parent}")),
            work.version.map(|version| {
                work.edited_by.iter().fold(format!("v{version}"), |said, by| format!("{said} by @{by}"))
            }),
            work.holder.as_ref().map(HoldView::to_string),
        ];
        parts.into_iter().flatten().collect()
    }

    /// Its number, author and standing. It holds none of its author's words.
    pub fn label(&self) -> String {
        let warnings = self.flags.iter().filter(|flag| Self::WARNINGS.contains(flag)).map(|flag| format!("⚠ {flag}"));
        let standing: Vec<_> = self.status_words().into_iter().chain(warnings).collect();
        let standing = if standing.is_empty() { String::new() } else { format!(" [{}]", standing.join(", ")) };
        format!("#{} @{}{standing}", self.seq, self.by())
    }

    /// All that matters of it, on one line.
    pub fn brief(&self) -> String {
        format!("{}: {}", self.label(), self.headline())
    }
}

impl std::fmt::Display for HoldView {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.until {
            _ if self.done => write!(f, "done by @{}", self.by),
            Some(until) => write!(f, "@{} is on it until {}", self.by, time::local(until)),
            None => write!(f, "@{} is on it", self.by),
        }
    }
}
