//! Who is on an entry. The first to take one has it, and a task only for as long as its lease.

use std::time::Duration;

use hush_proto::{DeviceId, MemberId, Seq, Time};
use serde::{Deserialize, Serialize};

use super::turn::{Judged, Turn};
use super::{Loss, Status, Work};
use crate::{Ledger, PostType, Session};

/// A holder is one session of one device, or that device's person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    pub member: MemberId,
    pub device: DeviceId,
    pub session: Option<Session>,
    /// The event that took it, which has the session's name.
    pub at: Seq,
    pub done: bool,
    pub lease: Option<Lease>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lease {
    minutes: u32,
    renewed: Time,
    /// When its holder last changed the task.
    worked: Time,
}

impl Lease {
    pub const USUAL_MINUTES: u32 = 30;
    pub const MOST_MINUTES: u32 = 24 * 60;
    /// Renewals carry it no further than this past its holder's last change.
    const IDLE: Duration = Duration::from_secs(4 * 60 * 60);

    fn length(&self) -> Duration {
        Duration::from_secs(60 * u64::from(self.minutes))
    }

    pub fn until(&self) -> Time {
        self.renewed.plus(self.length()).min(self.worked.plus(self.length().max(Self::IDLE)))
    }

    /// Whether it is running, and a renewal now would add a tenth of its length.
    pub fn is_worth_renewing(&self, now: Time) -> bool {
        now < self.until() && Self { renewed: now, ..*self }.until() >= self.until().plus(self.length() / 10)
    }
}

impl Hold {
    pub fn is_live(&self, now: Time) -> bool {
        self.lease.is_none_or(|lease| now < lease.until())
    }

    fn is_by(&self, other: &Self) -> bool {
        self.device == other.device && self.session == other.session
    }
}

impl<L: Ledger> Turn<'_, L> {
    /// A hold of this event's author.
    fn own_hold(&self) -> Hold {
        let (member, device) = (self.author.member, self.author.device);
        Hold { member, device, session: self.session, at: self.seq, done: false, lease: None }
    }

    pub(super) fn take_hold(&mut self, target: Seq, minutes: u32) -> Judged<L> {
        let (mut own, now) = (self.own_hold(), self.event.stamp.time);
        self.change(target, None, |work| {
            check_free(target, work, |hold| !hold.is_live(now) || hold.is_by(&own))?;
            if work.of == PostType::Task {
                own.lease = Some(Lease { minutes: minutes.clamp(1, Lease::MOST_MINUTES), renewed: now, worked: now });
                work.status = if work.status == Status::Todo { Status::Doing } else { work.status };
            }
            work.hold = Some(own);
            Ok(())
        })
    }

    pub(super) fn take_if_free(&mut self, target: Seq) -> Judged<L> {
        let work = self.work(target)?;
        let free = work.hold.is_none() && !work.status.is_closed() && !work.of.is_shared();
        if free { self.take_hold(target, 0) } else { Ok(()) }
    }

    pub(super) fn renew(&mut self, target: Seq) -> Judged<L> {
        let (own, now) = (self.own_hold(), self.event.stamp.time);
        self.touch(target, |work| {
            own_lease(work, &own).ok_or(Loss::NotHeld(target))?.renewed = now;
            Ok(())
        })
    }

    /// Starts the lease afresh, if it is this event's author who holds the task.
    pub(super) fn note_progress(&mut self, target: Seq) -> Judged<L> {
        let (own, now) = (self.own_hold(), self.event.stamp.time);
        self.touch(target, |work| {
            own_lease(work, &own).into_iter().for_each(|lease| (lease.renewed, lease.worked) = (now, now));
            Ok(())
        })
    }

    /// A person may also take it from their own agents, and an owner from anyone.
    pub(super) fn release(&mut self, target: Seq) -> Judged<L> {
        let (own, author, now) = (self.own_hold(), self.author, self.event.stamp.time);
        self.change(target, None, |work| {
            let hold = work.hold.ok_or(Loss::NotHeld(target))?;
            let overrules = own.session.is_none() && (author.governs() || author.answers_for(hold.member, hold.device));
            if hold.is_live(now) && !hold.is_by(&own) && !overrules {
                return Err(Loss::Held(target, hold));
            }
            work.hold = None;
            work.status = if work.status == Status::Doing { Status::Todo } else { work.status };
            Ok(())
        })
    }

    /// Resolves a question, finishes a task, and marks any other entry as dealt with.
    pub(super) fn finish(&mut self, target: Seq) -> Judged<L> {
        let (own, seq, answers) = (self.own_hold(), self.seq, self.is_post());
        self.change(target, None, |work| {
            // An answer settles a question whoever was looking into it.
            let yields = work.of == PostType::Task || answers && work.of == PostType::Question;
            check_free(target, work, |hold| yields || hold.is_by(&own))?;
            work.hold = (work.of != PostType::Task).then_some(Hold { done: true, ..own });
            match work.of {
                PostType::Question => work.close(Status::Resolved, seq),
                PostType::Task => work.close(Status::Done, seq),
                _ => {}
            }
            Ok(())
        })
    }
}

/// Refuses work that is closed or done, or has a hold that does not give way.
fn check_free(entry: Seq, work: &Work, gives_way: impl Fn(&Hold) -> bool) -> Result<(), Loss> {
    match work.hold {
        _ if work.status.is_closed() => Err(Loss::Closed(entry, work.status)),
        Some(hold) if hold.done || !gives_way(&hold) => Err(Loss::Held(entry, hold)),
        _ => Ok(()),
    }
}

fn own_lease<'a>(work: &'a mut Work, own: &Hold) -> Option<&'a mut Lease> {
    work.hold.as_mut().filter(|hold| hold.is_by(own))?.lease.as_mut()
}
