//! Schedules: a person sets one, and whichever device is running posts its task. The first for a time wins.

use hush_proto::{Seq, Time};

use super::turn::{Judged, Turn};
use super::{Detail, Loss, Work};
use crate::{Ledger, PostType};

impl<L: Ledger> Turn<'_, L> {
    pub(super) fn start_schedule(&self, work: &mut Work) -> Result<(), Loss> {
        if work.of == PostType::Schedule {
            self.check_person()?;
            work.detail = Detail::Schedule(self.event.stamp.time);
        }
        Ok(())
    }

    /// A time that has not come cannot be used up, and nor can one without a task.
    pub(super) fn occur(&mut self, target: Seq, time: Time) -> Judged<L> {
        let has_come = time <= self.event.stamp.time && self.is_post();
        self.change(target, Some(PostType::Schedule), |work| match &mut work.detail {
            Detail::Schedule(last) if *last < time && has_come => {
                *last = time;
                Ok(())
            }
            _ => Err(Loss::Outdated(target)),
        })
    }
}
