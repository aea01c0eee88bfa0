//! Claims: their evidence and verdicts, and what goes stale when one falls.

use hush_proto::Seq;

use super::turn::{Halt, Judged, Turn};
use super::{Judgement, Loss, Status, Work};
use crate::{Ledger, PostType, Verdict};

const MOST_EVIDENCE: usize = 256;

impl<L: Ledger> Turn<'_, L> {
    pub(super) fn add_evidence(&mut self, target: Seq) -> Judged<L> {
        let seq = self.seq;
        self.change(target, Some(PostType::Claim), |work| {
            if work.evidence.len() >= MOST_EVIDENCE {
                return Err(Loss::TooMuchEvidence(target));
            }
            work.evidence.push(seq);
            work.weigh();
            Ok(())
        })
    }

    pub(super) fn set_check(&mut self, target: Seq) -> Judged<L> {
        let (claim, seq, author) = (self.standing(target)?, self.seq, self.author);
        self.change(target, Some(PostType::Claim), |work| {
            work.check = Some(seq);
            if author.answers_for(claim.author, claim.device) { Ok(()) } else { Err(Loss::NotYours(target)) }
        })
    }

    /// No device or session of the member who made a claim can verify it.
    pub(super) fn judge_claim(&mut self, target: Seq, verdict: Verdict) -> Judged<L> {
        let own = self.standing(target)?.author == self.author.member;
        self.judge(target, PostType::Claim, verdict, own && verdict == Verdict::Verify)
    }

    /// Replaces the member's verdict, unless it would be in favour of what is their `own`.
    pub(super) fn judge(&mut self, target: Seq, of: PostType, verdict: Verdict, own: bool) -> Judged<L> {
        let judgement = Judgement { by: self.author.member, verdict, at: self.seq };
        self.change(target, Some(of), |work| {
            if own {
                return Err(Loss::Own(target));
            }
            work.verdicts.retain(|earlier| earlier.by != judgement.by);
            work.verdicts.push(judgement);
            work.weigh();
            Ok(())
        })
    }

    /// Takes back the verdict, evidence or check that a retracted reply gave.
    pub(super) fn withdraw(&mut self, target: Seq, reply: Seq) -> Judged<L> {
        if !matches!(self.work(target)?.of, PostType::Claim | PostType::Change) {
            return Ok(());
        }
        self.touch(target, |work| {
            work.verdicts.retain(|judgement| judgement.at != reply);
            work.evidence.retain(|at| *at != reply);
            work.check.take_if(|at| *at == reply);
            work.weigh();
            Ok(())
        })
    }

    pub(super) fn count_unsound(&mut self, entries: &[Seq]) -> Judged<L, u32> {
        self.spread_staleness()?;
        entries.iter().try_fold(0, |count, entry| Ok(count + u32::from(self.work(*entry)?.is_unsound())))
    }

    /// Tells the dependents of all that has fallen or risen in this turn, and theirs. An entry depends only
    /// on earlier ones, so one pass in order visits each once.
    pub(super) fn spread_staleness(&mut self) -> Judged<L> {
        let mut next = Seq(0);
        while let Some((seq, (work, was))) = self.touched.range_mut(next..).next() {
            let (seq, is) = (*seq, work.is_unsound());
            if std::mem::replace(was, is) != is {
                work.falls = work.falls.saturating_add(is.into());
                for dependent in self.ledger.dependents(seq).map_err(Halt::Ledger)? {
                    self.touch(dependent, |work| {
                        work.shaky = work.shaky.saturating_add_signed(if is { 1 } else { -1 });
                        Ok(())
                    })?;
                }
            }
            next = seq.next();
        }
        Ok(())
    }
}

impl Work {
    /// What was verified or approved is not what an edited entry says.
    pub(super) fn forget_approval(&mut self) {
        self.verdicts.retain(|judgement| !matches!(judgement.verdict, Verdict::Verify | Verdict::Approve));
        self.weigh();
    }

    /// One objection outweighs any number of verdicts in favour.
    pub(super) fn weigh(&mut self) {
        let any = |verdict| self.verdicts.iter().any(|judgement| judgement.verdict == verdict);
        self.status = match self.of {
            _ if self.status.is_gone() => self.status,
            PostType::Claim if any(Verdict::Dispute) => Status::Disputed,
            PostType::Claim if any(Verdict::Verify) => Status::Verified,
            PostType::Claim if !self.evidence.is_empty() => Status::Evidenced,
            PostType::Change if any(Verdict::RequestChanges) => Status::ChangesRequested,
            PostType::Change if any(Verdict::Approve) => Status::Approved,
            PostType::Claim | PostType::Change => Status::first(self.of),
            _ => self.status,
        };
    }
}
