//! Approvals: only a person device of the member who is asked decides one, once, and in time.

use std::time::Duration;

use hush_proto::{Digest, MemberId, Seq, Time};

use super::turn::{Judged, Turn};
use super::{Detail, Loss, Status, Work};
use crate::{Change, Ledger, PostType, Standing};

impl Detail {
    pub const LONGEST_WAIT: Duration = Duration::from_secs(7 * 24 * 60 * 60);
}

impl<L: Ledger> Turn<'_, L> {
    pub(super) fn ask(&mut self, whom: MemberId, expires: Time) {
        let expires = expires.min(self.event.stamp.time.plus(Detail::LONGEST_WAIT));
        let detail = Detail::Approval { expires, signed: None, result: None };
        self.changes.push(Change::Work(
            self.seq,
            Box::new(Work { detail, ..Work::sealed(PostType::Approval, whom, self.seq) }),
        ));
    }

    pub(super) fn decide(&mut self, (target, request): (Seq, Standing), approved: bool, digest: Digest) -> Judged<L> {
        self.check_person()?;
        self.check_asked(target, request)?;
        let (now, seq) = (self.event.stamp.time, self.seq);
        self.change(target, Some(PostType::Approval), |work| {
            let Detail::Approval { expires, signed, .. } = &mut work.detail else { return Err(Loss::Unfit(target)) };
            if work.status != Status::Open || *expires <= now {
                return Err(Loss::Closed(
                    target,
                    if work.status == Status::Open { Status::Denied } else { work.status },
                ));
            }
            *signed = Some(digest);
            work.close(if approved { Status::Approved } else { Status::Denied }, seq);
            Ok(())
        })
    }

    /// The member who approved a run tells the one who asked for it what came of it.
    pub(super) fn report(&mut self, (target, request): (Seq, Standing), whom: MemberId) -> Judged<L> {
        self.check_asked(target, request)?;
        let seq = self.seq;
        self.change(target, Some(PostType::Approval), |work| match &mut work.detail {
            Detail::Approval { result: result @ None, .. }
                if work.status == Status::Approved && whom == request.author =>
            {
                *result = Some(seq);
                Ok(())
            }
            _ => Err(Loss::Unfit(target)),
        })
    }

    fn check_asked(&self, target: Seq, request: Standing) -> Result<(), Loss> {
        let is_asked = request.sealing.is_some_and(|sealing| sealing.recipient == self.author.member);
        if is_asked && !self.author.kind.is_agent() { Ok(()) } else { Err(Loss::NotYours(target)) }
    }
}
