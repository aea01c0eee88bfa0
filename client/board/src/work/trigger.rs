//! Triggers: a member's private rules for waking their own agents. Any device of theirs fires one.

use std::time::Duration;

use hush_proto::{Seq, Time};

use super::turn::{Judged, Turn};
use super::{Detail, Loss, Work};
use crate::{Change, Ledger, PostType, Standing};

const FIRES_AN_HOUR: usize = 30;

impl Detail {
    /// How many more times a trigger that has fired at these times may fire now.
    pub fn fires_left(fired: &[Time], now: Time) -> usize {
        FIRES_AN_HOUR.saturating_sub(fired.iter().filter(|time| now < time.plus(Duration::from_secs(3600))).count())
    }
}

impl<L: Ledger> Turn<'_, L> {
    /// Makes a trigger, or gives an earlier one new terms, which hold from here on.
    pub(super) fn set_rule(&mut self, earlier: Option<(Seq, Standing)>) -> Judged<L> {
        let (seq, author) = (self.seq, self.author);
        let Some((target, trigger)) = earlier else {
            let detail = Detail::Trigger { rule: seq, since: seq, fired: Vec::new() };
            self.changes.push(Change::Work(
                seq,
                Box::new(Work { detail, ..Work::sealed(PostType::Trigger, author.member, seq) }),
            ));
            return Ok(());
        };
        self.change(target, Some(PostType::Trigger), |work| match &mut work.detail {
            Detail::Trigger { rule, since, .. } if author.answers_for(trigger.author, trigger.device) => {
                (*rule, *since) = (seq, seq);
                Ok(())
            }
            _ => Err(Loss::NotYours(target)),
        })
    }

    pub(super) fn fire(&mut self, (target, trigger): (Seq, Standing), cause: Seq) -> Judged<L> {
        let (now, seq, is_own) = (self.event.stamp.time, self.seq, trigger.author == self.author.member);
        self.change(target, Some(PostType::Trigger), |work| match &mut work.detail {
            Detail::Trigger { fired, .. } if Detail::fires_left(fired, now) == 0 => Err(Loss::TooOften(target)),
            Detail::Trigger { since, fired, .. } if is_own => {
                fired.push(now);
                fired.drain(..fired.len().saturating_sub(FIRES_AN_HOUR));
                *since = cause.min(seq).max(*since);
                Ok(())
            }
            _ => Err(Loss::NotYours(target)),
        })
    }
}
