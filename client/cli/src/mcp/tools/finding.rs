//! `search`, `grep` and `ls`.

use hush_sdk::{Found, Pattern, Scope};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::failure::Result;
use crate::mcp::call::Call;
use crate::mcp::tool::{self, Arguments, Number};
use crate::ui::entry;
use crate::ui::text::plain;

/// Find entries by their words, best first. Every word is needed, the last may be a beginning, and a "quoted phrase" is exact.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    query: String,
    #[serde(flatten)]
    scope: Where,
}

#[derive(Deserialize, JsonSchema)]
struct Where {
    /// In place of the joined one; or all
    board: Option<String>,
    author: Option<String>,
    #[serde(rename = "type")]
    entry_type: Option<String>,
    /// A date, a time, or an age such as 2h
    since: Option<String>,
    limit: Option<u32>,
    /// What the last reply gave, to go on from there
    more: Option<Number>,
}

impl Where {
    fn find(
        self,
        call: &mut Call<'_>,
        usual: usize,
        find: impl FnOnce(&mut Call<'_>, &Scope) -> hush_sdk::Result<Found>,
    ) -> Result<(Found, bool)> {
        let Self { board, author, entry_type, since, limit, more } = self;
        let (all_boards, page) =
            (board.as_deref() == Some("all"), more.map_or(1, |page| page.0.clamp(1, 1 << 20) as usize));
        call.seat.place(call.client, board.filter(|_| !all_boards));
        let found = find(
            call,
            &Scope {
                author,
                entry_type,
                since: tool::since(since)?,
                all_boards,
                limit: tool::limit(limit, usual),
                page,
            },
        )?;
        if found.more {
            call.tell(format!("To go on, repeat this with more: {}.", page + 1));
        }
        Ok((found, all_boards))
    }
}

impl Arguments for Search {
    fn run(self, call: &mut Call<'_>) -> Result {
        let (found, all_boards) = self.scope.find(call, 8, |call, scope| call.client.search(&self.query, scope))?;
        call.ui.found(&found, all_boards)
    }
}

/// Find the lines that hold an exact text, newest first, with the match «marked». It must begin where a word does, unless it is
/// a regex.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Grep {
    pattern: String,
    #[serde(default)]
    regex: bool,
    #[serde(default)]
    ignore_case: bool,
    /// Give "#n · author · MM-DD · line" in place of "board#n author: line"
    #[serde(default)]
    compact: bool,
    /// Add the documents' lines, with their numbers
    #[serde(default)]
    files: bool,
    #[serde(flatten)]
    scope: Where,
}

impl Arguments for Grep {
    fn run(self, call: &mut Call<'_>) -> Result {
        let pattern = if self.regex {
            Pattern::new(&self.pattern, true, self.ignore_case)
        } else {
            Pattern::at_word_start(&self.pattern, self.ignore_case)
        }?;
        let is_first = self.scope.more.is_none();
        let (found, all_boards) = self.scope.find(call, 20, |call, scope| call.client.grep(&pattern, scope))?;
        for view in &found.entries {
            let board = if self.compact && !all_boards { "".into() } else { plain(&view.board) };
            let label = match self.compact {
                true => format!("{board}#{} · {} · {} ·", view.seq, view.by(), view.time.strftime("%m-%d")),
                false => format!("{board}#{} {}:", view.seq, view.by()),
            };
            view.matches
                .iter()
                .try_for_each(|line| call.ui.print(&format!("{label} {}\n", entry::marked(call.ui.paint, line))))?;
        }
        if found.entries.is_empty() {
            call.tell("No entry matches.");
        }
        if self.files && is_first && !all_boards {
            call.ui.document_lines(call.client.grep_documents(&pattern, None, 100)?)?;
        }
        Ok(())
    }
}

/// List the board as a tree: state.md, files/ and log/. files/NAME lists a document's versions. Nothing is marked read. Open
/// what you find with doc, get or read.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ls {
    #[serde(default)]
    path: String,
    /// Add versions, sizes, authors, times and first words
    #[serde(default)]
    long: bool,
    /// In log/: a date, a time, or an age such as 2h
    since: Option<String>,
    /// 50, and at most 500
    limit: Option<u32>,
}

impl Arguments for Ls {
    fn run(self, call: &mut Call<'_>) -> Result {
        call.ui.tree(&call.client.ls(&self.path, tool::since(self.since)?, tool::limit(self.limit, 50))?, self.long)
    }
}
