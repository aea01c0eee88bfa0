//! The frames that a device and the relay exchange, one to a binary WebSocket message.
//!
//! The relay speaks first, with [`Hello`]. The device sends [`Authenticate`], and then requests,
//! which are answered in order.

use serde::{Deserialize, Serialize};

use crate::hash::Label;
use crate::{
    BoardId, DeviceId, Digest, FileId, MemberId, Position, Record, Seq, Signature, Stamped, Time, VerifyKey, Violation,
    byte_string,
};

/// The first byte of [`Hello`] and of [`Authenticate`], in every version.
pub const WIRE_VERSION: u8 = 1;

/// The longest that the relay holds a fetch, in milliseconds.
pub const LONGEST_HOLD: u32 = 20_000;

byte_string!(
    /// Random for each connection.
    Challenge, 32
);
byte_string!(
    /// Where a login request waits. It is derived from the code.
    Slot, 32
);

#[derive(Debug, Serialize, Deserialize)]
pub struct Hello {
    pub version: u8,
    pub challenge: Challenge,
    pub time: Time,
}

/// Proves that the connection holds `key`. It acts as `device` on the boards that list that key for it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Authenticate {
    pub version: u8,
    pub member: MemberId,
    pub device: DeviceId,
    pub key: VerifyKey,
    pub signature: Signature,
}

impl Challenge {
    pub fn device_digest(&self, device: DeviceId) -> Digest {
        Label::DeviceChallenge.digest(&(self, device))
    }

    pub fn invite_digest(&self, board: BoardId, device: DeviceId) -> Digest {
        Label::InviteChallenge.digest(&(self, board, device))
    }

    /// Shows knowledge of the signup token without sending it.
    pub fn signup_proof(&self, token: &[u8], device: DeviceId) -> Digest {
        Label::SignupToken.digest(&(Digest(Label::SignupToken.hash_bytes(token)), self, device))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Answered with `Done`.
    Present(Pass),
    /// Answered with `Pages`, one for each cursor. If nothing is new, the relay waits for up to
    /// `hold` milliseconds.
    Fetch { cursors: Vec<Cursor>, hold: u32 },
    /// Adds all of the records or none. Answered with `Appended`.
    ///
    /// With `same_keys` it is refused if any device or short-lived key has changed since the cursor,
    /// so that a seal does not land wrapped to keys that are gone.
    Append { cursor: Cursor, records: Vec<Record>, same_keys: bool },
    /// Leaves an encrypted login request. Answered with `Answer`, after waiting up to `hold` for one.
    Login {
        member: MemberId,
        slot: Slot,
        #[serde(with = "serde_bytes")]
        request: Vec<u8>,
        hold: u32,
    },
    /// From a device of `member`. Answered with `LoginRequest`.
    ReadLogin { member: MemberId, slot: Slot },
    /// From a device of `member`. Answered with `Done`.
    AnswerLogin {
        member: MemberId,
        slot: Slot,
        #[serde(with = "serde_bytes")]
        answer: Vec<u8>,
    },
    /// Stores a chunk of one of this device's files, or with `seq` a chunk that the relay lacks of a
    /// file that that record names. Answered with `Done`, once it is on disk.
    PutChunk {
        board: BoardId,
        seq: Option<Seq>,
        file: FileId,
        index: u32,
        #[serde(with = "serde_bytes")]
        bytes: Vec<u8>,
    },
    /// Asks how many of that file's first chunks are stored. Answered with `Count`.
    CountChunks { board: BoardId, seq: Option<Seq>, file: FileId },
    /// A chunk of a file that the record at `seq` names. Answered with `Chunk`.
    GetChunk { board: BoardId, seq: Seq, file: FileId, index: u32 },
    /// From a device of the pointer's member. Answered with `Done`.
    SetHome { key: VerifyKey, pointer: HomePointer },
    /// Asks for the pointer that this connection's key signed. Answered with `Home`.
    FindHome,
    /// Extends a board's log from a device's copy, stamps and all. `last` says that the copy ends
    /// here. Answered with `End`.
    Repair { board: BoardId, records: Vec<Stamped>, last: bool },
    /// Lets a restored board take appends again. Answered with `End`.
    Reopen { board: BoardId },
}

impl Request {
    /// For logs and metrics.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Fetch { .. } => "fetch",
            Self::Append { .. } => "append",
            Self::PutChunk { .. } | Self::CountChunks { .. } => "upload",
            Self::GetChunk { .. } => "download",
            Self::Repair { .. } | Self::Reopen { .. } => "repair",
            _ => "enrol",
        }
    }

    /// The boards that it names.
    pub fn boards(&self) -> Vec<BoardId> {
        match self {
            Self::Fetch { cursors, .. } => {
                cursors.iter().take(crate::limits::BOARDS_PER_FETCH).map(|cursor| cursor.board).collect()
            }
            Self::Append { cursor: Cursor { board, .. }, .. }
            | Self::Present(Pass::Invite { board, .. } | Pass::Rostered { board })
            | Self::PutChunk { board, .. }
            | Self::CountChunks { board, .. }
            | Self::GetChunk { board, .. }
            | Self::Repair { board, .. }
            | Self::Reopen { board } => vec![*board],
            Self::Present(Pass::Signup { .. })
            | Self::Login { .. }
            | Self::ReadLogin { .. }
            | Self::AnswerLogin { .. }
            | Self::SetHome { .. }
            | Self::FindHome => Vec::new(),
        }
    }
}

/// Leads a recovery key to its member's home board.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct HomePointer {
    pub member: MemberId,
    pub home: BoardId,
    pub pin: Position,
    pub signature: Signature,
}

impl HomePointer {
    pub fn digest(member: MemberId, home: BoardId, pin: Position) -> Digest {
        Label::HomePointer.digest(&(member, home, pin))
    }

    pub fn verify(&self, key: VerifyKey) -> Result<(), Violation> {
        key.verify(&Self::digest(self.member, self.home, self.pin), &self.signature)
    }
}

/// What lets a connection create a member's home board. An invite also lets it fetch that board.
#[derive(Debug, Serialize, Deserialize)]
pub enum Pass {
    Signup {
        proof: Digest,
    },
    Invite {
        board: BoardId,
        key: VerifyKey,
        signature: Signature,
    },
    /// Being on this board, for a member whose home board the relay has lost or never had.
    Rostered {
        board: BoardId,
    },
}

/// Asks for a board's records after a seq.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub board: BoardId,
    pub after: Seq,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Response {
    Done,
    Refused(Refusal),
    /// `None` for a board that does not exist or that this connection may not fetch.
    Pages(Vec<Option<Page>>),
    /// The verdict, and what follows the cursor now. `Ok` means that the records are on disk.
    Appended {
        verdict: Result<(), Refusal>,
        page: Option<Page>,
    },
    LoginRequest(#[serde(with = "serde_bytes")] Vec<u8>),
    Answer(#[serde(with = "serde_bytes")] Option<Vec<u8>>),
    Count(u32),
    Chunk(#[serde(with = "serde_bytes")] Vec<u8>),
    Home(HomePointer),
    /// Where a board's log ends, and whether it takes appends.
    End(Position, bool),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Page {
    /// The end of what this connection may fetch.
    pub end: Position,
    pub records: Vec<Stamped>,
}

/// Why the relay said no. It carries no text, so a relay cannot put words in a terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Refusal {
    #[error("this device is not allowed to do that")]
    Denied,
    #[error("the signup link is not valid")]
    BadSignup,
    #[error("the invite is used, cancelled or expired")]
    BadInvite,
    #[error("no such member is on this relay")]
    UnknownMember,
    #[error("no login request waits under that code")]
    UnknownLogin,
    #[error("the request is over one of the relay's limits")]
    OverLimit,
    #[error("the board's devices or keys changed meanwhile")]
    KeysChanged,
    #[error("it does not have that part of the file")]
    NoSuchChunk,
    #[error("it knows no member with that recovery phrase")]
    UnknownPhrase,
    #[error("the board was restored or is being refilled, and takes only repairs")]
    Closed,
    #[error("the board has used up its storage quota")]
    OverQuota,
    #[error("this member has created too many boards")]
    TooManyBoards,
    #[error("its operator has banned this member")]
    Banned,
    #[error("it has dropped the upload of that entry's file")]
    UploadDropped,
    #[error(transparent)]
    Broken(#[from] Violation),
}
