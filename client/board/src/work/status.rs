//! Statuses and priorities. Each is read under any of its names, and printed under one.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Invalid, PostType};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Of an entry that nothing can close but its superseding or retraction.
    Current,
    Open,
    Resolved,
    Todo,
    Doing,
    Blocked,
    Done,
    Stopped,
    Asserted,
    Evidenced,
    Verified,
    Disputed,
    Approved,
    Denied,
    ChangesRequested,
    Landed,
    Failed,
    Superseded,
    Retracted,
}

impl Status {
    pub const UNFINISHED: [Self; 3] = [Self::Todo, Self::Doing, Self::Blocked];
    pub const OF_TASKS: [Self; 5] = [Self::Todo, Self::Doing, Self::Blocked, Self::Done, Self::Stopped];
    pub const OF_CLAIMS: [Self; 4] = [Self::Asserted, Self::Evidenced, Self::Verified, Self::Disputed];

    pub(super) fn first(of: PostType) -> Self {
        match of {
            PostType::Question | PostType::Handoff | PostType::Change | PostType::Approval => Self::Open,
            PostType::Task => Self::Todo,
            PostType::Claim => Self::Asserted,
            _ => Self::Current,
        }
    }

    /// Whether an entry of this type may simply be given this status. Others are earned.
    pub fn can_be_set(self, of: PostType) -> bool {
        match of {
            PostType::Task => Self::OF_TASKS.contains(&self),
            PostType::Question => self == Self::Resolved,
            PostType::Handoff => matches!(self, Self::Landed | Self::Failed),
            _ => false,
        }
    }

    /// Whether no one need do anything more about it.
    pub fn is_closed(self) -> bool {
        self.is_gone() || matches!(self, Self::Resolved | Self::Done | Self::Stopped | Self::Landed | Self::Failed)
    }

    /// Whether nothing can be done to it any more.
    pub fn is_gone(self) -> bool {
        matches!(self, Self::Superseded | Self::Retracted)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::Open => "open",
            Self::Resolved => "resolved",
            Self::Todo => "todo",
            Self::Doing => "doing",
            Self::Blocked => "blocked",
            Self::Done => "done",
            Self::Stopped => "stopped",
            Self::Asserted => "asserted",
            Self::Evidenced => "evidenced",
            Self::Verified => "verified",
            Self::Disputed => "disputed",
            Self::Approved => "approved",
            Self::Denied => "denied",
            Self::ChangesRequested => "changes_requested",
            Self::Landed => "landed",
            Self::Failed => "failed",
            Self::Superseded => "superseded",
            Self::Retracted => "retracted",
        }
    }

    /// Reads the status of a task.
    pub fn of_task(text: &str) -> Result<Self, Invalid> {
        match text.trim().to_lowercase().replace(['-', '_', ' '], "").as_str() {
            "open" => Ok(Self::Todo),
            "inprogress" => Ok(Self::Doing),
            "cancelled" | "canceled" => Ok(Self::Stopped),
            name => Self::OF_TASKS.into_iter().find(|status| status.name() == name).ok_or(Invalid::Status(text.into())),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Priority {
    P0,
    P1,
    #[default]
    P2,
    P3,
}

impl Priority {
    pub fn name(self) -> &'static str {
        ["P0", "P1", "P2", "P3"][self as usize]
    }
}

impl FromStr for Priority {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.trim().to_lowercase().as_str() {
            "p0" | "urgent" => Ok(Self::P0),
            "p1" | "high" => Ok(Self::P1),
            "p2" | "medium" => Ok(Self::P2),
            "p3" | "low" => Ok(Self::P3),
            _ => Err(Invalid::Priority),
        }
    }
}
