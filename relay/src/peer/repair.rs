//! Requests that bring back what the relay has lost.

use hush_proto::wire::{Refusal, Response};
use hush_proto::{Action, BoardId, Position, Stamped, Violation, limits};

use super::{Peer, check_purged, require};
use crate::boards::Gate;
use crate::error::Failure;
use crate::group::{BoardWork, Work};

impl Peer {
    pub(super) async fn repair(&self, board: BoardId, records: Vec<Stamped>, last: bool) -> Result<Response, Failure> {
        require(records.len() <= limits::RECORDS_PER_APPEND, Refusal::OverLimit)?;
        let hosted = self.relay.boards.log(board)?;
        let author = hosted.as_ref().and_then(|hosted| self.author(hosted)).filter(|author| !author.kind.is_agent());
        // The sender chooses the stamps, so on an open board it could backdate the use of an expired invite.
        let may_repair = match &hosted {
            _ if author.is_some() => true,
            Some(hosted) if hosted.gate == Gate::Open => false,
            _ => {
                self.knows_signup_token
                    || self.acts_for(self.member)?
                    || self.vouched && self.brings_own_home(board, &records)?
            }
        };
        require(may_repair, Refusal::Denied)?;
        let purged = records.iter().map(|stamped| Ok(stamped.record.decode_header()?.action.purged().len()));
        check_purged(purged.sum::<Result<_, Violation>>()?)?;

        if !records.is_empty() || last && hosted.is_some() {
            let by_owner = author.is_some_and(|author| author.governs());
            let is_open = hosted.is_some_and(|hosted| hosted.gate == Gate::Open);
            self.check_room(board, if is_open && !by_owner { 1 } else { 2 })?;
            self.relay.committer.submit(Work::Board(board, BoardWork::Repair { records, last, by_owner })).await?;
            self.relay.delete_doomed_files().await?;
        }
        self.end(board)
    }

    /// Being on someone's board lets a member bring their home board, and nothing else.
    fn brings_own_home(&self, board: BoardId, records: &[Stamped]) -> Result<bool, Failure> {
        if let Some(hosted) = self.relay.boards.log(board)? {
            return Ok(hosted.roster().is_home() && hosted.roster().member(self.member).is_some());
        }
        Ok(match records.first().map(|first| first.record.decode_header()).transpose()?.map(|header| header.action) {
            Some(Action::Create { home, member, .. }) => home && member.first.member_id() == self.member,
            other => other.is_none(),
        })
    }

    pub(super) async fn reopen(&self, board: BoardId) -> Result<Response, Failure> {
        let author = self.relay.boards.log(board)?.and_then(|hosted| self.author(&hosted));
        require(author.is_some_and(|author| author.governs()), Refusal::Denied)?;
        self.relay.committer.submit(Work::Board(board, BoardWork::Reopen)).await?;
        self.end(board)
    }

    fn end(&self, board: BoardId) -> Result<Response, Failure> {
        let hosted = self.relay.boards.log(board)?;
        Ok(hosted.map_or(Response::End(Position::START, false), |hosted| {
            Response::End(hosted.tip().position(), hosted.gate == Gate::Open)
        }))
    }
}
