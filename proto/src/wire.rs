//! The frames that a device and the relay exchange, one to a binary WebSocket message.
//!
//! The relay speaks first, with [`Hello`]. The device sends [`Authenticate`], and then requests,
//! which are answered in order.

use serde::{Deserialize, Serialize};

use crate::hash::Label;
use crate::{
    BoardId, DeviceId, Digest, MemberId, Position, Record, Seq, Signature, Stamped, Time, VerifyKey, Violation,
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
    Append { cursor: Cursor, records: Vec<Record> },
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
}

/// What lets a connection create a member's home board. An invite also lets it fetch that board.
#[derive(Debug, Serialize, Deserialize)]
pub enum Pass {
    Signup { proof: Digest },
    Invite { board: BoardId, key: VerifyKey, signature: Signature },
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
    #[error(transparent)]
    Broken(#[from] Violation),
}
