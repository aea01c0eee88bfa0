//! What a skeleton can say about shared work. It stays in one padded size, short of dozens of
//! dependencies, so the relay cannot tell a task from a note.

use std::ops::Not;

use hush_proto::{Digest, MemberId, Seq, Time, hash};
use jiff::civil::Date;
use serde::{Deserialize, Deserializer, Serialize};

use crate::{PostType, Priority, Ref, Session, Status, fold_name};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Posting {
    #[serde(rename = "type", skip_serializing_if = "PostType::is_note")]
    pub post_type: PostType,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<Ref>,
    /// What it does to the entry that it replies to. If that does not count, there is no post.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub act: Option<Act>,
    /// Its author handles the entry that it replies to, if no one does yet.
    #[serde(skip_serializing_if = "Not::not")]
    pub takes: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolves: Option<Ref>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub supersedes: Option<Ref>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<Ref>,
    /// What its own work starts with.
    #[serde(skip_serializing_if = "Fields::is_empty")]
    pub set: Fields,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unique: Option<Unique>,
    #[serde(skip_serializing_if = "Not::not")]
    pub quiet: bool,
}

impl Posting {
    pub const MOST_DEPENDENCIES: usize = 64;

    pub fn of(post_type: PostType) -> Self {
        Self { post_type, ..Self::default() }
    }
}

/// The skeleton of a post that is sealed for one member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Private {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<Ref>,
    /// By default its author's member. It may be another only to ask for a run, or to give its result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recipient: Option<MemberId>,
    /// The recipient's session that it is mail for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Session>,
    /// If this does not count, there is no post.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deed: Option<Deed>,
}

/// What a private post does. All but `Ask` and a first `Rule` act on the entry that it replies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Deed {
    /// Asks for the recipient's approval by this time.
    Ask(Time),
    /// Approves or denies the request that has this digest.
    Decide(bool, Digest),
    /// What came of a run that was approved.
    Result,
    /// A trigger, or its new terms.
    Rule,
    /// A trigger fires, for the event at this seq.
    Fire(Seq),
}

impl Deed {
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Ask(_) | Self::Rule => None,
            Self::Decide(true, _) => Some("approve"),
            Self::Decide(false, _) => Some("deny"),
            Self::Result => Some("result"),
            Self::Fire(_) => Some("fire"),
        }
    }

    /// The type of its post, whatever the payload says.
    pub fn post_type(self) -> PostType {
        match self {
            Self::Ask(_) => PostType::Approval,
            Self::Rule => PostType::Trigger,
            Self::Decide(..) | Self::Result | Self::Fire(_) => PostType::Note,
        }
    }
}

/// Keeps two writers from creating one name at once, though names are content.
///
/// The author found no entry of the name up to the seq here. The post is void if one with the same tag
/// has come since, and its author looks again. A tag is a single byte of a hash, so it tells next to
/// nothing of a name that is later purged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unique(pub u8, pub Seq);

impl Unique {
    pub fn new(name: &str, checked: Seq) -> Self {
        Self(hash::Label::Name.hash_bytes(fold_name(name).as_bytes())[0], checked)
    }
}

/// Something done to an entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Act {
    Update(Fields),
    /// Handles an entry, or leases a task for this many minutes.
    Take(u32),
    Renew,
    Release,
    Finish,
    Pin,
    Unpin,
    Evidence,
    Check,
    /// A verdict on this version of the entry.
    Judge(Verdict, u32),
    /// The post is a schedule's task for this time.
    Occur(Time),
}

impl Act {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Update(Fields { status: Some(Status::Done), .. }) | Self::Finish => "done",
            Self::Update(Fields { status: Some(Status::Stopped), .. }) => "stop",
            Self::Update(Fields { assignee: Some(_), .. }) => "assign",
            Self::Update(_) => "update",
            Self::Take(_) => "claim",
            Self::Renew => "renew",
            Self::Release => "release",
            Self::Pin => "pin",
            Self::Unpin => "unpin",
            Self::Evidence => "evidence",
            Self::Check => "check",
            Self::Occur(_) => "scheduled",
            Self::Judge(verdict, _) => verdict.name(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Verify,
    Dispute,
    Approve,
    RequestChanges,
    Comment,
    Landed,
    /// A handoff was found on the main branch.
    Swept,
    Failed,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Verify => "verify",
            Self::Dispute => "dispute",
            Self::Approve => "approve",
            Self::RequestChanges => "request_changes",
            Self::Comment => "comment",
            Self::Landed => "landed",
            Self::Swept => "swept",
            Self::Failed => "failed",
        }
    }
}

/// A member, or one of their sessions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Who(pub MemberId, pub Option<Session>);

impl Who {
    /// A member stands for their sessions too.
    pub fn covers(self, other: Self) -> bool {
        self.0 == other.0 && (self.1.is_none() || self.1 == other.1)
    }
}

/// Fields to set. One that is `Some(None)`, in JSON `null`, is cleared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fields {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<Priority>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub assignee: Option<Option<Who>>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub due: Option<Option<Date>>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub parent: Option<Option<Ref>>,
}

impl Fields {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}
