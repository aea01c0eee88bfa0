//! `search` and `grep`.

use std::num::NonZeroUsize;

use clap::Args;
use hush_sdk::{Client, Found, Pattern, Scope};

use crate::args::limit;
use crate::failure::Result;
use crate::input;
use crate::ui::Ui;

#[derive(Args)]
struct Where {
    /// Only entries by this member
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
    /// Only entries of this type
    #[arg(long = "type", value_name = "TYPE")]
    entry_type: Option<String>,
    /// Only entries from a date, a time, or an age such as 2h
    #[arg(long, value_name = "T")]
    since: Option<String>,
    /// Look on every board
    #[arg(long)]
    all_boards: bool,
    /// Entries on a page, or with 0 all of them
    #[arg(long, value_name = "N", default_value_t = Scope::default().limit, value_parser = limit)]
    limit: usize,
    /// Which page to show
    #[arg(long, value_name = "N", default_value = "1")]
    page: NonZeroUsize,
}

impl Where {
    fn show(self, ui: &Ui, find: impl FnOnce(&Scope) -> hush_sdk::Result<Found>) -> Result {
        let Self { author, entry_type, since, all_boards, limit, page } = self;
        let since = since.as_deref().map(hush_sdk::parse_since).transpose()?;
        let found = find(&Scope { author, entry_type, since, all_boards, limit, page: page.get() })?;
        ui.found(&found, all_boards)?;
        if found.more {
            ui.say(format!("There is more: add --page {}", page.saturating_add(1)));
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Words {
    /// Every word is needed, and the last may be a beginning. A "quoted phrase" is exact
    #[arg(allow_hyphen_values = true)]
    query: String,
    #[arg(hide = true)]
    more_words: Vec<String>,
}

impl Words {
    pub fn read(self) -> Result<String> {
        Ok(input::text([vec![self.query], self.more_words].concat().join(" "))?.to_string())
    }
}

#[derive(Args)]
pub struct Search {
    #[command(flatten)]
    words: Words,
    #[command(flatten)]
    scope: Where,
}

impl Search {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let query = self.words.read()?;
        self.scope.show(ui, |scope| client.search(&query, scope))
    }
}

#[derive(Args)]
pub struct Lines {
    #[arg(allow_hyphen_values = true)]
    pattern: String,
    /// Take the pattern as a regular expression
    #[arg(long)]
    regex: bool,
    /// Match only where a word begins, which is fast on any board
    #[arg(long, short, conflicts_with = "regex")]
    word_start: bool,
    /// Match letters of either case
    #[arg(long, short)]
    ignore_case: bool,
}

impl Lines {
    pub fn read(self) -> Result<Pattern> {
        let text = input::text(self.pattern)?;
        Ok(if self.word_start {
            Pattern::at_word_start(&text, self.ignore_case)
        } else {
            Pattern::new(&text, self.regex, self.ignore_case)
        }?)
    }
}

#[derive(Args)]
pub struct Grep {
    #[command(flatten)]
    lines: Lines,
    #[command(flatten)]
    scope: Where,
}

impl Grep {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let pattern = self.lines.read()?;
        self.scope.show(ui, |scope| client.grep(&pattern, scope))
    }
}
