//! What a board may still take as it fills up.

use hush_proto::wire::Refusal;
use hush_proto::{Action, BoardId, Change, Parsed, Seq, Stamped};

use super::{Peer, require};
use crate::Error;
use crate::error::Failure;
use crate::store::Key;

impl Peer {
    /// Refuses a board that has used this many times its quota.
    pub(super) fn check_room(&self, board: BoardId, quotas: u64) -> Result<(), Failure> {
        let used = self.relay.boards.log(board)?.map_or(0, |hosted| hosted.bytes + hosted.mark.files);
        Ok(require(used < self.relay.quota.saturating_mul(quotas), Refusal::OverQuota)?)
    }

    /// However full a board is, it can put someone out, replace the key that they held, and make room.
    pub(super) fn check_room_for(&self, board: BoardId, records: &[Parsed]) -> Result<(), Failure> {
        let spent = self.relay.boards.log(board)?.is_some_and(|log| log.roster().is_spent(crate::now()));
        let mut quotas = Vec::new();
        for record in records {
            match &record.header().action {
                Action::Remove { .. } => {}
                // These are carried in ahead of any removal, and a member has only so many.
                Action::Devices { statements }
                    if !statements.iter().any(|statement| matches!(statement.change, Change::Reset { .. })) => {}
                Action::Rotate { .. } | Action::Grant { .. } if spent => {}
                Action::Purge { events } if self.any_has_content(board, events)? => {}
                action => quotas.push(if action.has_parts() { 1 } else { 2 }),
            }
        }
        if let Some(quotas) = quotas.into_iter().min() { self.check_room(board, quotas) } else { Ok(()) }
    }

    fn any_has_content(&self, board: BoardId, events: &[Seq]) -> Result<bool, Error> {
        let _settled = self.relay.boards.settled();
        for seq in events {
            let stored: Option<Stamped> = self.relay.boards.store.get(Key::Record(board, *seq))?;
            if stored.is_some_and(|stamped| stamped.record.content().is_some()) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
