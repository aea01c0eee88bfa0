//! The board's memory: short facts that every agent is given.

use hush_board::{Post, PostType, Posting, Ref, State, Status};
use serde::Serialize;

use crate::limits::MEMORY_CHARACTERS;
use crate::select::Needs;
use crate::store::Shelf;
use crate::view::clip;
use crate::{Client, EntryView, Error, OnSecret, Result, WorkError};

const LATEST_DECISIONS: usize = 10;

#[derive(Debug, Serialize)]
pub struct Memory {
    /// Oldest first.
    pub memory: Vec<EntryView>,
    /// Whether older facts were left out.
    pub more: bool,
    /// The latest that stand, newest first.
    pub decisions: Vec<EntryView>,
}

impl Client {
    /// Saves a fact. With no text, it is the first line of the entry that it is `from`.
    pub fn remember(&mut self, text: Option<String>, from: Option<u64>, on_secret: OnSecret) -> Result<EntryView> {
        let (board, _) = self.board_to_write(Needs::POST)?;
        let source = from.map(|seq| self.find_entry(&board, seq)).transpose()?;
        let text = match (text, &source) {
            (None, Some(source)) if source.is_own() || source.standing.state != State::Ok => {
                let is = if source.is_own() { "an own entry" } else { source.standing.state.name() };
                return Err(Error::WrongEntry { seq: source.seq.0, is, done: "remembered for the whole board" });
            }
            (None, Some(source)) => {
                let first = source.post.text.lines().find(|line| !line.trim().is_empty());
                Some(clip(first.unwrap_or(source.post.headline()), MEMORY_CHARACTERS - 1))
            }
            (text, _) => text,
        };
        let text = on_secret.screen_line("text", text)?.ok_or(Error::Empty("text"))?;
        if text.chars().count() > MEMORY_CHARACTERS {
            return Err(WorkError::TooLong { what: "fact", limit: format!("{MEMORY_CHARACTERS} characters") }.into());
        }
        // A fact goes stale with what it came from.
        let depends_on = source.iter().map(|source| Ref::Seq(source.seq)).collect();
        let posting = Posting { depends_on, ..Posting::of(PostType::Memory) };
        let seq = self.send(&board, "your fact", posting, Some(&Post { text, ..Post::default() }))?;
        self.view_of(&board, seq)
    }

    pub fn memory(&mut self, limit: usize) -> Result<Memory> {
        let board = self.board_to_read()?;
        let mut facts = self.list_shelf(&board, Shelf::new(PostType::Memory, &[Status::Current]), limit)?;
        facts.entries.reverse();
        let decisions =
            self.list_shelf(&board, Shelf::new(PostType::Decision, &[Status::Current]), LATEST_DECISIONS)?;
        Ok(Memory { memory: facts.entries, more: facts.more, decisions: decisions.entries })
    }

    /// Takes out a fact that this member added.
    pub fn strike(&mut self, seq: u64) -> Result<EntryView> {
        let (board, _) = self.board_to_write(Needs::POST)?;
        let (fact, _) = self.find_work(&board, seq, PostType::Memory)?;
        self.withdraw(&board, fact.seq)
    }
}
