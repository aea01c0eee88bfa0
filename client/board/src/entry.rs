//! An entry: what a reader sees at one number of a board.

use hush_proto::{DeviceId, MemberId, Seq, Time};

use crate::{Addressee, Byline, Post, PostType};

#[derive(Clone, Debug)]
pub struct Entry {
    pub seq: Seq,
    pub time: Time,
    pub standing: Standing,
    /// Whether an agent device signed it.
    pub by_agent: bool,
    pub by: Byline,
    pub reply_to: Option<Seq>,
    /// Whom a seal is for.
    pub recipient: Option<MemberId>,
    pub edited: bool,
    /// Empty unless the entry is readable. A seal has its label as the title.
    pub post: Post,
}

/// What later events are judged against. Only `state` can depend on purgeable content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standing {
    pub entry_type: EntryType,
    pub author: MemberId,
    pub device: DeviceId,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryType {
    Post(PostType),
    Seal,
    /// Of a later version, or not even its skeleton could be read.
    Unknown,
}

impl EntryType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Post(post_type) => post_type.name(),
            Self::Seal => "seal",
            Self::Unknown => "unknown",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        let all = PostType::ALL.into_iter().map(Self::Post).chain([Self::Seal, Self::Unknown]);
        all.into_iter().find(|entry_type| entry_type.name().eq_ignore_ascii_case(name))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Ok,
    Sealed,
    Retracted,
    Purged,
    Unreadable,
}

impl State {
    pub const ALL: [Self; 5] = [Self::Ok, Self::Sealed, Self::Retracted, Self::Purged, Self::Unreadable];

    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Sealed => "sealed",
            Self::Retracted => "retracted",
            Self::Purged => "purged",
            Self::Unreadable => "unreadable",
        }
    }
}

impl Entry {
    /// Those whom it is sealed for, addressed to, mentions or answers. `parent` is what it replies to.
    pub fn addressees(&self, parent: Option<&Entry>) -> impl Iterator<Item = Addressee> {
        let sealed = self.recipient.map(|member| Addressee { member, session: None });
        let answered =
            parent.map(|parent| Addressee { member: parent.standing.author, session: parent.by.session.clone() });
        self.post.to.iter().chain(&self.post.mentions).cloned().chain(sealed).chain(answered)
    }
}
