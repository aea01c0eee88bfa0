//! One event's turn at the board's work: all that it changes, or nothing.

use std::collections::BTreeMap;

use hush_proto::{Author, DeviceKind, Seq};

use super::{Loss, Work};
use crate::apply::resolve;
use crate::{Act, Change, Kind, Ledger, Opened, PostType, Ref, Session, Standing, Verdict};

pub(crate) struct Turn<'a, L> {
    pub(super) ledger: &'a L,
    pub(super) event: &'a Opened<'a>,
    pub(super) author: &'a Author,
    pub(super) session: Option<Session>,
    pub(super) seq: Seq,
    /// The work as it now is, and whether it was unsound before this turn.
    pub(super) touched: BTreeMap<Seq, (Work, bool)>,
    pub(super) changes: Vec<Change>,
}

pub(crate) enum Halt<E> {
    Lost(Loss),
    Ledger(E),
}

impl<E> From<Loss> for Halt<E> {
    fn from(loss: Loss) -> Self {
        Self::Lost(loss)
    }
}

pub(super) type Judged<L, T = ()> = Result<T, Halt<<L as Ledger>::Error>>;

impl<'a, L: Ledger> Turn<'a, L> {
    /// `if_lost` is all that is recorded, beside the reason, of an event that does not count.
    pub fn take(
        ledger: &'a L,
        event: &'a Opened<'a>,
        if_lost: Option<Change>,
        play: impl FnOnce(&mut Self) -> Judged<L>,
    ) -> Result<Vec<Change>, L::Error> {
        let session = event.skeleton.as_ref().and_then(|skeleton| skeleton.session);
        let (author, seq) = (event.author, event.stamp.seq);
        let mut turn = Self { ledger, event, author, session, seq, touched: BTreeMap::new(), changes: Vec::new() };
        match play(&mut turn).and_then(|()| turn.spread_staleness()) {
            Ok(()) => {
                turn.changes.extend(turn.touched.into_iter().map(|(seq, (work, _))| Change::Work(seq, Box::new(work))));
                Ok(turn.changes)
            }
            Err(Halt::Lost(loss)) => Ok([Change::Lost(loss)].into_iter().chain(if_lost).collect()),
            Err(Halt::Ledger(error)) => Err(error),
        }
    }

    pub fn act(&mut self, target: Seq, act: &Act) -> Judged<L> {
        match act {
            Act::Update(fields) => self.update(target, fields),
            Act::Take(minutes) => self.take_hold(target, *minutes),
            Act::Renew => return self.renew(target),
            Act::Occur(time) => return self.occur(target, *time),
            Act::Release => self.release(target),
            Act::Finish => self.finish(target),
            Act::Pin | Act::Unpin => self.pin(target, *act == Act::Pin),
            Act::Evidence | Act::Check | Act::Judge(..) if !self.is_post() => Err(Loss::Unfit(target).into()),
            Act::Evidence => self.add_evidence(target),
            Act::Check => self.set_check(target),
            Act::Judge(verdict, version) => match verdict {
                _ if self.work(target)?.version != *version => Err(Loss::Outdated(target).into()),
                Verdict::Verify | Verdict::Dispute => self.judge_claim(target, *verdict),
                Verdict::Approve | Verdict::RequestChanges | Verdict::Comment => self.review(target, *verdict),
                Verdict::Landed | Verdict::Swept | Verdict::Failed => self.gate(target, *verdict),
            },
        }?;
        self.changes.push(Change::Acted { target });
        Ok(())
    }

    pub(super) fn standing(&self, entry: Seq) -> Judged<L, Standing> {
        Ok(self.ledger.standing(entry).map_err(Halt::Ledger)?.ok_or(Loss::NoEntry(entry))?)
    }

    pub(super) fn find(&self, reference: Option<Ref>) -> Judged<L, Option<(Seq, Standing)>> {
        resolve(self.ledger, self.author.member, reference).map_err(Halt::Ledger)
    }

    pub(super) fn work(&self, entry: Seq) -> Judged<L, Work> {
        if let Some((work, _)) = self.touched.get(&entry) {
            return Ok(work.clone());
        }
        match self.ledger.work(entry).map_err(Halt::Ledger)? {
            Some(work) => Ok(work),
            None => self.standing(entry).map(|_| Work::new(PostType::Note, entry)),
        }
    }

    /// Changes an entry's work, unless `change` refuses.
    pub(super) fn touch(&mut self, entry: Seq, change: impl FnOnce(&mut Work) -> Result<(), Loss>) -> Judged<L> {
        let mut work = self.work(entry)?;
        let was_unsound = self.touched.get(&entry).map_or(work.is_unsound(), |(_, was)| *was);
        change(&mut work)?;
        self.touched.insert(entry, (work, was_unsound));
        Ok(())
    }

    /// The same, for work that is not gone, and is of the type if one is given. It counts as a change.
    pub(super) fn change(
        &mut self,
        entry: Seq,
        of: Option<PostType>,
        change: impl FnOnce(&mut Work) -> Result<(), Loss>,
    ) -> Judged<L> {
        let seq = self.seq;
        self.touch(entry, |work| {
            if of.is_some_and(|of| of != work.of) {
                return Err(Loss::Unfit(entry));
            } else if work.status.is_gone() {
                return Err(Loss::Closed(entry, work.status));
            }
            work.changed = seq;
            change(work)
        })
    }

    pub(super) fn check_person(&self) -> Result<(), Loss> {
        if self.author.kind == DeviceKind::Person && self.session.is_none() { Ok(()) } else { Err(Loss::NotAPerson) }
    }

    /// Whether this event has words of its own.
    pub(super) fn is_post(&self) -> bool {
        self.event.skeleton.as_ref().is_some_and(|skeleton| matches!(skeleton.kind, Kind::Post(_)))
    }

    /// Whether the same agent or person, on the same device, wrote that entry.
    pub(super) fn wrote(&self, entry: Seq) -> Judged<L, bool> {
        self.standing(entry).map(|entry| entry.device == self.author.device && entry.session == self.session)
    }
}
