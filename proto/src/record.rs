//! A record: a signed header, two encrypted parts, and the relay's stamp.

use serde::{Deserialize, Serialize};

use crate::hash::Label;
use crate::violation::ensure;
use crate::{
    BoardId, Commitment, DeviceId, Digest, Epoch, FileId, Head, Introduction, Link, MemberId, Role, Seq, Signature,
    Statement, Time, VerifyKey, Violation, Wrap, WrapKey, byte_string, codec, limits,
};

pub const RECORD_VERSION: u8 = 1;
const PART_HASHES_LEN: usize = 64;

/// A record as it is sent and stored. Nothing in it has been checked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// An encoded [`Header`], then the hashes of the skeleton and of the content.
    #[serde(with = "serde_bytes")]
    pub header: Vec<u8>,
    pub signature: Signature,
    #[serde(with = "serde_bytes")]
    pub skeleton: Vec<u8>,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    Present(#[serde(with = "serde_bytes")] Vec<u8>),
    /// Dropped, on the authority of the `Purge` record at this seq.
    Purged(Seq),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    pub version: u8,
    /// Zero in `Create`, whose hash is the board's id.
    pub board: BoardId,
    pub author: DeviceId,
    /// The author's last record on this board, or zero.
    pub prev: Link,
    /// How far the author had verified the log.
    pub seen: Position,
    pub epoch: Epoch,
    pub nonce: Nonce,
    pub action: Action,
    pub files: Vec<FileId>,
}

byte_string!(
    /// Random. Both parts are encrypted with it, under different keys.
    Nonce, 24
);

/// What a record does, as far as the relay can tell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    Event,
    Create {
        home: bool,
        member: Introduction,
        short_key: Option<WrapKey>,
    },
    Invite {
        key: VerifyKey,
        role: Role,
        expires: Time,
    },
    CancelInvite {
        key: VerifyKey,
    },
    Join {
        invite: VerifyKey,
        proof: Signature,
        member: Introduction,
        short_key: Option<WrapKey>,
    },
    /// Statements about the devices of the author's member.
    Devices {
        statements: Vec<Statement>,
    },
    SetRole {
        member: MemberId,
        role: Role,
    },
    Remove {
        member: MemberId,
    },
    /// Starts the epoch that the header names.
    Rotate {
        commitment: Commitment,
        earlier: Vec<BackLink>,
    },
    Grant {
        epoch: Epoch,
        wraps: Vec<(DeviceId, Wrap)>,
    },
    NeedKey {
        epochs: Vec<Epoch>,
    },
    Purge {
        events: Vec<Seq>,
    },
    /// Replaces the author's short-lived key.
    ShortKey {
        key: WrapKey,
    },
    /// An event that even a reader may write, and that no purge reaches: the board's name, or the
    /// opening of a seal.
    Mark,
}

/// An earlier epoch's key, encrypted under a new one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BackLink {
    pub epoch: Epoch,
    #[serde(with = "serde_bytes")]
    pub key: [u8; 48],
}

impl Action {
    /// The events that this purges.
    pub fn purged(&self) -> &[Seq] {
        if let Self::Purge { events } = self { events } else { &[] }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Event => "event",
            Self::Create { .. } => "create",
            Self::Invite { .. } => "invite",
            Self::CancelInvite { .. } => "cancel-invite",
            Self::Join { .. } => "join",
            Self::Devices { .. } => "devices",
            Self::SetRole { .. } => "set-role",
            Self::Remove { .. } => "remove",
            Self::Rotate { .. } => "rotate",
            Self::Grant { .. } => "grant",
            Self::NeedKey { .. } => "need-key",
            Self::Purge { .. } => "purge",
            Self::ShortKey { .. } => "short-key",
            Self::Mark => "mark",
        }
    }

    pub fn has_parts(&self) -> bool {
        matches!(self, Self::Event | Self::Invite { .. } | Self::Mark)
    }

    /// The short-lived key that this action publishes for its author.
    pub fn short_key(&self) -> Option<&WrapKey> {
        match self {
            Self::Create { short_key, .. } | Self::Join { short_key, .. } => short_key.as_ref(),
            Self::ShortKey { key } => Some(key),
            _ => None,
        }
    }

    /// What an invite's key signs to let one device of one member in.
    pub fn join_digest(board: BoardId, invite: Link, member: MemberId, device: DeviceId) -> Digest {
        Label::Join.digest(&(board, invite, member, device))
    }
}

/// A place in a log, and the hash of all that comes up to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub seq: Seq,
    pub head: Head,
}

impl Position {
    pub const START: Self = Self { seq: Seq(0), head: Head::ZERO };
}

/// What the relay adds when it gives a record its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub seq: Seq,
    pub time: Time,
    pub head: Head,
}

impl Stamp {
    pub const START: Self = Self { seq: Seq(0), time: Time(0), head: Head::ZERO };

    /// The stamp of the record with this `link`, placed after `self` at `time`.
    #[must_use]
    pub fn next(&self, time: Time, link: Link) -> Self {
        let seq = self.seq.next();
        Self { seq, time, head: Head(Label::Head.hash(&(self.head, seq, time, link))) }
    }

    pub fn position(&self) -> Position {
        Position { seq: self.seq, head: self.head }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamped {
    pub stamp: Stamp,
    pub record: Record,
}

/// A record in the making: a header that waits for its parts and its signature.
pub struct Unsigned(Vec<u8>);

impl Unsigned {
    pub fn new(header: &Header) -> Self {
        Self(codec::encode(header))
    }

    pub fn associated_data(&self) -> &[u8] {
        &self.0
    }

    /// Finishes the record. An action without parts has two empty ones.
    pub fn sign(self, skeleton: Vec<u8>, content: Vec<u8>, sign: impl FnOnce(&Digest) -> Signature) -> Record {
        let mut header = self.0;
        header.extend(Label::SkeletonHash.hash_bytes(&skeleton));
        header.extend(Label::ContentHash.hash_bytes(&content));
        let signature = sign(&Digest(Label::Record.hash_bytes(&header)));
        Record { header, signature, skeleton, content: Content::Present(content) }
    }
}

impl Record {
    /// The header without the parts' hashes, which both parts are bound to.
    pub fn associated_data(&self) -> &[u8] {
        &self.header[..self.header.len().saturating_sub(PART_HASHES_LEN)]
    }

    /// Decodes the header, and checks nothing else.
    pub fn decode_header(&self) -> Result<Header, Violation> {
        match self.header.first() {
            Some(&RECORD_VERSION) => codec::decode(self.associated_data()).map_err(|_| Violation::Malformed),
            Some(&other) => Err(Violation::UnknownVersion(other)),
            None => Err(Violation::Malformed),
        }
    }

    /// The content, unless it was purged.
    pub fn content(&self) -> Option<&[u8]> {
        match &self.content {
            Content::Present(bytes) => Some(bytes),
            Content::Purged(_) => None,
        }
    }

    pub fn size(&self) -> usize {
        self.header.len() + self.signature.0.len() + self.skeleton.len() + self.content().map_or(0, <[u8]>::len)
    }
}

/// A record that is well formed, and whose parts are those that its header names.
///
/// This says nothing of who wrote it or whether it belongs in a log.
#[derive(Clone, Debug)]
pub struct Parsed {
    record: Record,
    header: Header,
    digest: Digest,
    link: Link,
    signed_by: Option<VerifyKey>,
}

impl Parsed {
    pub fn new(record: Record) -> Result<Self, Violation> {
        let content = record.content();
        let within_limits = record.header.len() <= limits::HEADER_BYTES
            && record.skeleton.len() <= limits::SKELETON_BYTES
            && content.is_none_or(|content| content.len() <= limits::CONTENT_BYTES);
        ensure(within_limits, Violation::TooLarge)?;

        let header = record.decode_header()?;
        let is_event = header.action == Action::Event;
        let bare = record.skeleton.is_empty() && content.is_some_and(<[u8]>::is_empty);
        ensure(header.action.has_parts() || bare, Violation::Malformed)?;
        ensure(header.files.len() <= if is_event { limits::FILES_PER_RECORD } else { 0 }, Violation::Malformed)?;
        ensure(is_event || content.is_some(), Violation::Censored)?;

        let (skeleton_hash, content_hash) = record.header[record.associated_data().len()..].split_at(32);
        let intact = Label::SkeletonHash.hash_bytes(&record.skeleton) == skeleton_hash
            && content.is_none_or(|content| Label::ContentHash.hash_bytes(content) == content_hash);
        ensure(intact, Violation::AlteredPart)?;

        let digest = Digest(Label::Record.hash_bytes(&record.header));
        let link = Link(Label::Link.hash(&(digest, record.signature)));
        Ok(Self { record, header, digest, link, signed_by: None })
    }

    /// Checks the signature ahead of admission, which then need not. The relay does so for every
    /// record, outside the lock that orders them.
    pub fn check_signature(&mut self, key: VerifyKey) -> Result<(), Violation> {
        key.verify(&self.digest, &self.record.signature)?;
        self.signed_by = Some(key);
        Ok(())
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn record(&self) -> &Record {
        &self.record
    }

    pub fn into_record(self) -> Record {
        self.record
    }

    pub fn link(&self) -> Link {
        self.link
    }

    /// The board that this record is for, or that it creates.
    pub fn board(&self) -> BoardId {
        match self.header.action {
            Action::Create { .. } => BoardId(Label::BoardId.hash_bytes(&self.record.header)),
            _ => self.header.board,
        }
    }

    pub(crate) fn digest(&self) -> Digest {
        self.digest
    }

    pub(crate) fn is_signed_by(&self, key: VerifyKey) -> bool {
        self.signed_by == Some(key)
    }
}
