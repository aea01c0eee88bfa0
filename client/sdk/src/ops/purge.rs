//! Erasing an entry from the relay and from every device that syncs.

use hush_board::Entry;
use hush_proto::{Seq, limits};

use crate::client::new_op;
use crate::select::Needs;
use crate::store::Board;
use crate::sync::Intent;
use crate::{Client, EntryView, Error, Result};

/// A purge that this device may make, ready to be confirmed.
pub struct Purge {
    pub entry: EntryView,
    board: Board,
}

impl Client {
    pub fn plan_purge(&mut self, seq: u64) -> Result<Purge> {
        let (board, me) = self.board_to_write(Needs { named_board: true, ..Needs::default() })?;
        let entry = self.find_entry(&board, seq)?;
        if !entry.standing.may_retract(&me) {
            return Err(Error::NotYours(seq));
        }
        Ok(Purge { entry: self.view(&board, entry)?, board })
    }

    /// Drops the content of an entry and of its revisions. It keeps its number, author and thread.
    pub fn purge(&mut self, Purge { entry, board }: Purge) -> Result<EntryView> {
        let entry = self.purge_entry(&board, Seq(entry.seq))?;
        self.view(&board, entry)
    }

    pub(crate) fn purge_entry(&mut self, board: &Board, entry: Seq) -> Result<Entry> {
        self.submit(&format!("the purge of #{entry}"), [(board.no, new_op(), Intent::Purge { entry })])?;
        if self.unpurged(board, entry)?.is_empty() { self.find_entry(board, entry.0) } else { Err(Error::Cancelled) }
    }

    /// As many as one `Purge` takes of the records that still hold some version of an entry.
    pub(crate) fn unpurged(&self, board: &Board, entry: Seq) -> Result<Vec<Seq>> {
        let events = std::iter::once(entry).chain(self.store.revisions(board.no, entry)?);
        let held = events.map(|event| Ok(self.store.record(board.no, event)?.record.content().map(|_| event)));
        held.filter_map(Result::transpose).take(limits::PURGED_EVENTS).collect()
    }
}
