//! An entry: what a reader sees at one number of a board.

use hush_proto::{DeviceId, MemberId, Seq, Time};

use crate::{Addressee, Byline, Post, PostType, Sealing};

#[derive(Clone, Debug)]
pub struct Entry {
    pub seq: Seq,
    pub time: Time,
    pub standing: Standing,
    /// Whether an agent device signed it.
    pub by_agent: bool,
    pub by: Byline,
    pub reply_to: Option<Seq>,
    pub edited: bool,
    /// Empty unless the entry is readable. A seal has its label as the title.
    pub post: Post,
}

/// What later events are judged against. Only `state`, and the type of an own post, can
/// depend on content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standing {
    pub entry_type: EntryType,
    pub author: MemberId,
    pub device: DeviceId,
    pub state: State,
    /// Present for a seal, and for an own post.
    pub sealing: Option<Sealing>,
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
    pub fn is_own(&self) -> bool {
        self.standing.sealing.is_some_and(|sealing| sealing.own)
    }

    /// Whether it is someone's own post that shows nothing here, and so is no one's news.
    pub fn is_hidden(&self) -> bool {
        self.is_own() && self.standing.state != State::Ok
    }

    /// The terms of a sealed secret.
    pub fn secret(&self) -> Option<Sealing> {
        self.standing.sealing.filter(|sealing| !sealing.own)
    }

    /// Those whom it is sealed for, addressed to, mentions or answers. `parent` is what it replies to.
    pub fn addressees(&self, parent: Option<&Entry>) -> impl Iterator<Item = Addressee> {
        let sealed = self.standing.sealing.map(|sealing| Addressee { member: sealing.recipient, session: None });
        let answered =
            parent.map(|parent| Addressee { member: parent.standing.author, session: parent.by.session.clone() });
        self.post.to.iter().chain(&self.post.mentions).cloned().chain(sealed).chain(answered)
    }
}
