//! Editing, retracting and reacting to entries.

use hush_board::{Entry, Kind, Ledger, Post, PostType, Reaction, State, Status};
use hush_proto::Seq;
use serde::Serialize;

use super::post::check_text;
use crate::client::new_op;
use crate::select::Needs;
use crate::store::Board;
use crate::sync::Intent;
use crate::{Client, EntryView, Error, OnSecret, Result};

impl Client {
    /// Replaces the text, or the title, of one of this member's entries. What was verified or approved of
    /// it no longer is.
    pub fn edit(
        &mut self,
        seq: u64,
        text: Option<String>,
        title: Option<String>,
        on_secret: OnSecret,
    ) -> Result<EntryView> {
        let (board, me) = self.board_to_write(Needs::POST)?;
        let Entry { seq: target, standing, mut post, .. } = self.find_entry(&board, seq)?;
        let unfit = match standing.state {
            State::Ok if standing.sealing.is_some() => Some("an own entry"),
            State::Ok if standing.is_shared() => return Err(crate::WorkError::Versioned(seq).into()),
            State::Ok if standing.public_type().is_some_and(PostType::is_personal) => Some("not a post"),
            State::Ok => None,
            state => Some(state.name()),
        };
        if let Some(is) = unfit {
            return Err(Error::WrongEntry { seq, is, done: "edited" });
        } else if !standing.may_edit(&me) {
            return Err(Error::NotYours(seq));
        }
        if let Some(text) = text {
            check_text(&text)?;
            Post { text: post.text, mentions: post.mentions, .. } = self.compose(&board, text, on_secret)?;
        }
        if title.is_some() {
            post.title = on_secret.screen_line("title", title)?;
        }
        self.amend(&board, target, &format!("your edit of #{seq}"), [Kind::Edit { target }], &post)
    }

    /// Withdraws an entry from view, and with it any verdict that it gave. It stays in the log, encrypted.
    pub fn retract(&mut self, seq: u64) -> Result<EntryView> {
        let (board, _) = self.board_to_write(Needs::POST)?;
        self.withdraw(&board, Seq(seq))
    }

    pub(crate) fn withdraw(&mut self, board: &Board, target: Seq) -> Result<EntryView> {
        let kind = Kind::Retract { target };
        self.check_possible(board, &kind)?;
        if self.store.ledger(board.no).work(target)?.is_some_and(|work| work.status == Status::Retracted) {
            return self.view_of(board, target);
        }
        self.amend(board, target, &format!("the retraction of #{target}"), [kind], &())
    }

    /// Adds this member's reaction, or takes it back if it is there.
    pub fn react(&mut self, seq: u64, reaction: &Reaction) -> Result<EntryView> {
        let (board, _) = self.board_to_write(Needs::POST)?;
        let target = self.find_entry(&board, seq)?.seq;
        let mine = self
            .store
            .reactions(board.no, target)?
            .into_iter()
            .filter(|(_, by, emoji)| *by == self.me.member && emoji == reaction);
        let undo: Vec<_> = mine.map(|(event, ..)| Kind::Unreact { target: event }).collect();
        let what = format!("your reaction to #{seq}");
        if undo.is_empty() {
            self.amend(&board, target, &what, [Kind::React { target }], reaction)
        } else {
            self.amend(&board, target, &what, undo, &())
        }
    }

    /// Sends events about an entry, and gives the entry as it then is.
    fn amend(
        &mut self,
        board: &Board,
        target: Seq,
        what: &str,
        kinds: impl IntoIterator<Item = Kind>,
        body: &impl Serialize,
    ) -> Result<EntryView> {
        let step = |kind| {
            let op = new_op();
            Ok((board.no, op, Intent::event(self.event(op, kind, body)?)))
        };
        let steps = kinds.into_iter().map(step).collect::<Result<Vec<_>>>()?;
        self.submit(what, steps)?;
        self.view_of(board, target)
    }
}
