//! Taking an entry or a task, so that no one else does the same work.

use hush_board::{Act, Kind, Lease, PostType};
use hush_proto::Seq;

use crate::client::derived_op;
use crate::select::Needs;
use crate::sync::Intent;
use crate::{Client, EntryView, Result, WorkError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handling {
    Take,
    Done,
    Release,
}

impl Client {
    pub fn handle(&mut self, seq: u64, handling: Handling) -> Result<EntryView> {
        let (board, _) = self.board_to_write(Needs::CONTEST)?;
        let act = match handling {
            Handling::Take => Act::Take(Lease::USUAL_MINUTES),
            Handling::Done => Act::Finish,
            Handling::Release => Act::Release,
        };
        self.act(&board, Seq(seq), act)
    }

    /// Leases a task. Any later command of this session renews the lease, until four hours after the
    /// session last changed the task.
    pub fn claim_task(&mut self, seq: u64, minutes: Option<u32>) -> Result<EntryView> {
        let minutes = minutes.unwrap_or(Lease::USUAL_MINUTES);
        if minutes > Lease::MOST_MINUTES {
            return Err(WorkError::TooLong { what: "lease", limit: format!("{} minutes", Lease::MOST_MINUTES) }.into());
        }
        self.on_task(seq, Act::Take(minutes))
    }

    pub fn release_task(&mut self, seq: u64) -> Result<EntryView> {
        self.on_task(seq, Act::Release)
    }

    fn on_task(&mut self, seq: u64, act: Act) -> Result<EntryView> {
        let (board, _) = self.board_to_write(Needs::CONTEST)?;
        let (task, _) = self.find_work(&board, seq, PostType::Task)?;
        self.act(&board, task.seq, act)
    }

    /// Saves a renewal of each of this session's leases that is due one.
    pub(crate) fn renew_leases(&self) -> Result<()> {
        for (no, target, work) in self.store.leased(self.me.device, self.session(), self.relay_time())? {
            let (board, lease) = (self.store.board(no)?, work.hold.and_then(|hold| hold.lease));
            let due = lease.is_some_and(|lease| lease.is_worth_renewing(self.stamp_time(&board)));
            if due && self.check_writable(&board, Needs::POST).is_ok() {
                // Every process of the session comes to the same id.
                let op = derived_op(&(board.id, target, work.hold));
                let intent = Intent::event(self.event(op, Kind::Act { target, act: Act::Renew }, &())?);
                self.save_unless_done(&format!("the renewal of your claim on #{target}"), (no, op, intent))?;
            }
        }
        Ok(())
    }
}
