//! Reviews of change cards, and the gate for handoffs.
//!
//! Both compare sessions, not members, so they catch mistakes and not a determined agent.

use hush_proto::Seq;

use super::turn::{Judged, Turn};
use super::{Loss, Status};
use crate::{Ledger, PostType, Verdict};

impl<L: Ledger> Turn<'_, L> {
    pub(super) fn review(&mut self, target: Seq, verdict: Verdict) -> Judged<L> {
        match verdict {
            Verdict::Comment => self.change(target, Some(PostType::Change), |_| Ok(())),
            _ => self.judge(target, PostType::Change, verdict, verdict == Verdict::Approve && self.wrote(target)?),
        }
    }

    /// The first outcome stands.
    pub(super) fn gate(&mut self, target: Seq, verdict: Verdict) -> Judged<L> {
        let (own, seq) = (verdict != Verdict::Swept && self.wrote(target)?, self.seq);
        self.change(target, Some(PostType::Handoff), |work| {
            if work.status.is_closed() {
                return Err(Loss::Closed(target, work.status));
            } else if own {
                return Err(Loss::Own(target));
            }
            work.close(if verdict == Verdict::Failed { Status::Failed } else { Status::Landed }, seq);
            Ok(())
        })
    }
}
