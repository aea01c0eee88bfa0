//! `search` and `grep`.

use std::num::NonZeroUsize;

use clap::Args;
use hush_sdk::{Client, Found, Scope};

use crate::failure::Result;
use crate::input;
use crate::ui::{Ui, entry};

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
    #[arg(long, value_name = "N", default_value_t = Scope::default().limit)]
    limit: usize,
    /// Which page to show
    #[arg(long, value_name = "N", default_value = "1")]
    page: NonZeroUsize,
}

impl Where {
    fn show(self, ui: &Ui, find: impl FnOnce(&Scope) -> hush_sdk::Result<Found>) -> Result {
        let Self { author, entry_type, since, all_boards, limit, page } = self;
        let since = since.as_deref().map(hush_sdk::parse_since).transpose()?;
        let limit = if limit == 0 { usize::MAX } else { limit };
        let found = find(&Scope { author, entry_type, since, all_boards, limit, page: page.get() })?;
        ui.show(&found, |found| found.entries.iter().map(|view| entry::render(ui.paint, view, all_boards)).collect())?;
        if found.more {
            ui.say(format!("There is more: add --page {}", page.saturating_add(1)));
        } else if found.entries.is_empty() {
            ui.say("Nothing matches.");
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Search {
    /// Every word is needed, and the last may be a beginning. A "quoted phrase" is exact
    #[arg(allow_hyphen_values = true)]
    query: String,
    #[arg(hide = true)]
    more_words: Vec<String>,
    #[command(flatten)]
    scope: Where,
}

impl Search {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let query = input::text([vec![self.query], self.more_words].concat().join(" "))?;
        self.scope.show(ui, |scope| client.search(&query, scope))
    }
}

#[derive(Args)]
pub struct Grep {
    #[arg(allow_hyphen_values = true)]
    pattern: String,
    /// Take the pattern as a regular expression
    #[arg(long)]
    regex: bool,
    /// Match letters of either case
    #[arg(long, short)]
    ignore_case: bool,
    #[command(flatten)]
    scope: Where,
}

impl Grep {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let pattern = input::text(self.pattern)?;
        self.scope.show(ui, |scope| client.grep(&pattern, self.regex, self.ignore_case, scope))
    }
}
