//! Agents as members: their sessions and mail, what wakes them, and what a person decides for them.

pub(crate) mod approval;
pub(crate) mod decision;
pub(crate) mod direct;
pub(crate) mod dispatch;
pub(crate) mod error;
pub(crate) mod host;
pub(crate) mod install;
pub(crate) mod mailbox;
pub(crate) mod people;
pub(crate) mod runtime;
pub(crate) mod schedule;
pub(crate) mod session;
pub(crate) mod trigger;

use hush_board::{Data, Entry, Kind, Ledger, Post, Private, State};
use hush_proto::{DeviceId, Seq};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::client::new_op;
use crate::store::Board;
use crate::{Client, Error, Result};

impl Client {
    /// Sends a private post, and gives its number if it counted. `agents` are agent devices that read it too.
    pub(crate) fn send_private(
        &mut self,
        board: &Board,
        what: &str,
        private: Private,
        post: Post,
        agents: Vec<DeviceId>,
    ) -> Result<Seq> {
        self.check_possible(board, &Kind::Own(private))?;
        let op = new_op();
        let intent = self.own_intent(op, private, Default::default(), post, agents)?;
        self.submit(what, [(board.no, op, intent)])?;
        let seq = self.store.ledger(board.no).operation(self.me.member, op)?.ok_or(Error::Cancelled)?;
        self.store.loss(board.no, seq)?.map_or(Ok(seq), |loss| Err(self.explain(board, loss)?))
    }

    /// Does something on this board, whichever the options name.
    pub(crate) fn on_board<T>(
        &mut self,
        board: hush_proto::BoardId,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let before = self.options.board.replace(board.to_string());
        let result = work(self);
        self.options.board = before;
        result
    }

    /// Saves what time and others' posts have made due from this device. The relay cannot do that for it.
    pub(crate) fn save_what_is_due(&mut self) -> Result<()> {
        self.renew_leases()?;
        self.next_due = None;
        for no in self.store.boards_with_timers()? {
            let board = self.store.board(no)?;
            // A device that cannot read all of it could miss that something has been done.
            if self.check_writable(&board, crate::select::Needs::POST).is_ok() && !self.is_partial(&board)? {
                let next = [self.post_scheduled(&board)?, self.fire_triggers(&board)?, self.next_due];
                self.next_due = next.into_iter().flatten().min();
            }
        }
        Ok(())
    }
}

/// The terms that an entry has as its data, if it can be read and they make sense.
fn terms<T: DeserializeOwned>(entry: &Entry) -> Option<T> {
    serde_json::from_str(entry.post.data.as_ref().filter(|_| entry.standing.state == State::Ok)?.as_str()).ok()
}

fn as_data(terms: &impl Serialize) -> Result<Option<Data>> {
    Ok(Some(serde_json::to_string(terms).expect("terms are JSON").parse()?))
}
