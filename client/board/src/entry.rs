//! An entry: what a reader sees at one number of a board.

use hush_proto::{Author, DeviceId, MemberId, Seq, Time};
use serde::{Deserialize, Serialize};

use crate::{Act, Byline, Deed, Post, PostType, Sealing, Session};

#[derive(Clone, Debug)]
pub struct Entry {
    pub seq: Seq,
    pub time: Time,
    pub standing: Standing,
    /// Whether an agent device signed it.
    pub by_agent: bool,
    pub by: Byline,
    pub links: Links,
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
    pub session: Option<Session>,
    pub reply_to: Option<Seq>,
    /// The entry that its chain of replies starts from.
    pub thread: Option<Seq>,
    pub state: State,
    /// Present for a seal, and for an own post.
    pub sealing: Option<Sealing>,
}

/// What a post did to earlier entries, leaving out what did not count. Most posts have none of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Links {
    pub depends_on: Vec<Seq>,
    pub resolves: Option<Seq>,
    pub supersedes: Option<Seq>,
    pub act: Option<Act>,
    /// Of a private post: what it did, and the session that it is for.
    pub deed: Option<Deed>,
    pub to: Option<Session>,
    /// It stays out of the conversation.
    pub quiet: bool,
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

    /// Whether readers are told of it.
    pub fn is_news(&self) -> bool {
        !self.is_hidden() && !self.links.quiet
    }

    /// The sessions of `member` that it is sealed for, addressed to, mentions or answers. The person is
    /// `None`. `parent` is what it replies to.
    pub fn reaches(&self, member: MemberId, parent: Option<Standing>) -> impl Iterator<Item = Option<Session>> {
        let sealed = self.standing.sealing.filter(|sealing| sealing.recipient == member).map(|_| self.links.to);
        let answered =
            parent.filter(|parent| parent.author == member && self.links.deed.is_none()).map(|parent| parent.session);
        let named = self.post.to.iter().chain(&self.post.mentions).filter(move |to| to.includes(member));
        named.map(|to| to.session.as_ref().map(Session::of)).chain(sealed).chain(answered)
    }
}

impl Standing {
    /// The type of a post that the whole board reads.
    pub fn public_type(&self) -> Option<PostType> {
        match self.entry_type {
            EntryType::Post(post_type) if self.sealing.is_none() => Some(post_type),
            _ => None,
        }
    }

    pub fn is_shared(&self) -> bool {
        self.public_type().is_some_and(PostType::is_shared)
    }

    /// Whether its title is a name, which no later version changes.
    pub fn is_named(&self) -> bool {
        matches!(self.public_type(), Some(PostType::Document | PostType::Config))
    }

    pub fn may_edit(&self, by: &Author) -> bool {
        self.public_type().is_some_and(|of| !of.is_shared() && !of.is_personal())
            && by.answers_for(self.author, self.device)
    }

    pub fn may_purge(&self, by: &Author) -> bool {
        by.governs() || by.answers_for(self.author, self.device)
    }

    /// Anyone who may set a setting may delete it.
    pub fn may_retract(&self, by: &Author) -> bool {
        self.may_purge(by) || self.public_type() == Some(PostType::Config)
    }
}
