//! Where an entry stands as shared work, and the rules that move it: a module for each concept.
//!
//! Skeletons, authors and stamps alone decide all of this, so a purge changes none of it.

mod approval;
mod change;
mod claim;
mod conversation;
mod document;
mod hold;
mod schedule;
mod status;
mod task;
mod trigger;
mod turn;

use hush_proto::{Digest, MemberId, Seq, Time};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

pub use hold::{Hold, Lease};
pub use status::{Priority, Status};
pub(crate) use turn::Turn;

use crate::{PostType, Verdict, Who};

/// A note has none of its own until something is done to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Work {
    pub of: PostType,
    pub status: Status,
    /// It counts the entry's texts, from 1.
    pub version: u32,
    /// The last event that did something to it.
    pub changed: Seq,
    /// The event that resolved, superseded, finished or stopped it.
    pub closed_by: Option<Seq>,
    pub hold: Option<Hold>,
    /// Whom a task is assigned to, or a job title is for.
    pub assignee: Option<Assignment>,
    pub priority: Priority,
    pub due: Option<Date>,
    pub parent: Option<Seq>,
    /// How many of the entries that it depends on have fallen or are stale.
    pub shaky: u32,
    /// How often it has fallen or gone stale.
    falls: u8,
    /// Each member's latest on a claim or a change.
    pub verdicts: Vec<Judgement>,
    pub evidence: Vec<Seq>,
    /// The entry that holds the command which proves a claim.
    pub check: Option<Seq>,
    pub detail: Detail,
}

/// What only one type of work has. A post that merely names the type has none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Detail {
    None,
    Approval {
        /// Undecided then, it is denied.
        expires: Time,
        /// The digest of the request that the person decided on.
        signed: Option<Digest>,
        /// The entry with the result, if it was for a run.
        result: Option<Seq>,
    },
    Trigger {
        /// The entry with its present terms.
        rule: Seq,
        /// Nothing up to this can fire it any more.
        since: Seq,
        /// When it last fired, as many times as an hour allows.
        fired: Vec<Time>,
    },
    /// The last time that it had a task for, or else its creation.
    Schedule(Time),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assignment {
    pub to: Who,
    /// The event that made it, which has the session's name.
    pub at: Seq,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Judgement {
    pub by: MemberId,
    pub verdict: Verdict,
    pub at: Seq,
}

impl Work {
    pub fn new(of: PostType, at: Seq) -> Self {
        Self {
            of,
            status: Status::first(of),
            version: 1,
            changed: at,
            closed_by: None,
            hold: None,
            assignee: None,
            priority: Priority::default(),
            due: None,
            parent: None,
            shaky: 0,
            falls: 0,
            verdicts: Vec::new(),
            evidence: Vec::new(),
            check: None,
            detail: Detail::None,
        }
    }

    /// Work that only this member can read, and is listed under them.
    pub(crate) fn sealed(of: PostType, recipient: MemberId, at: Seq) -> Self {
        Self { assignee: Some(Assignment { to: Who(recipient, None), at }), ..Self::new(of, at) }
    }

    /// After this many falls it stays stale. Each is passed on to all that depends on it, on every device.
    const MOST_FALLS: u8 = 64;

    pub fn is_stale(&self) -> bool {
        self.shaky > 0 || self.falls >= Self::MOST_FALLS
    }

    /// A purge of one of its texts is itself a version, so that no write from before can bring that back.
    pub fn outdate(&mut self) {
        self.version = self.version.saturating_add(1);
    }

    /// Whether what depends on it is stale.
    fn is_unsound(&self) -> bool {
        self.is_stale() || matches!(self.status, Status::Disputed | Status::Superseded | Status::Retracted)
    }

    fn close(&mut self, status: Status, by: Seq) {
        (self.status, self.closed_by) = (status, Some(by));
        self.hold.take_if(|hold| !hold.done);
    }
}

/// Why an event about shared work does not count. The seq is that of the entry in question.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Loss {
    NoEntry(Seq),
    /// That cannot be done to an entry of its type.
    Unfit(Seq),
    NotYours(Seq),
    /// The author would judge their own work.
    Own(Seq),
    Held(Seq, Hold),
    NotHeld(Seq),
    Closed(Seq, Status),
    /// It has a later version than the one that the author had.
    Outdated(Seq),
    /// This was created meanwhile, perhaps under the same name.
    Twin(Seq),
    /// A task would be its own ancestor, or be nested too deep.
    Circular(Seq),
    TooMuchEvidence(Seq),
    /// Only a person may, and no agent.
    NotAPerson,
    /// A trigger has fired as often as an hour allows.
    TooOften(Seq),
}
