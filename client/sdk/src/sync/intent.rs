//! What the outbox holds: what a person asked for, not bytes to replay.
//!
//! An intent is signed afresh each time that it is sent, against the roster and key of that moment.

use hush_board::{Byline, Encoded, Sealing};
use hush_keys::{InviteLink, InviteSecret, LoginRequest};
use hush_proto::wire::{Challenge, Pass, Request};
use hush_proto::{
    BoardId, Change, DeviceId, Epoch, FileId, Link, MemberId, Record, Role, Seq, Statement, Time, VerifyKey,
};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::store::Class;
use crate::{Error, Result};

/// Secret bytes on their way to or from the encrypted store.
pub(crate) type SecretBytes = Zeroizing<Vec<u8>>;

#[derive(Serialize, Deserialize)]
pub(crate) enum Intent {
    Event(Encoded, Vec<FileId>),
    Seal(SealIntent),
    /// An event that goes in a `Mark` if its author is a reader.
    Opened(Encoded),
    /// A board's id is the hash of `record`, so that alone is kept as signed. It holds no secret.
    Create {
        record: Record,
        first: Encoded,
        credential: Option<Credential>,
    },
    Join {
        invite: Link,
        credential: Credential,
    },
    Invite {
        key: VerifyKey,
        role: Role,
        expires: Time,
        event: Encoded,
    },
    CancelInvite {
        key: VerifyKey,
    },
    /// Void once the member's role has been set since `since`.
    SetRole {
        member: MemberId,
        role: Role,
        since: Seq,
    },
    /// Void if the member has joined again since `joined`.
    Remove {
        member: MemberId,
        joined: Seq,
    },
    /// This member's own going, which waits for what they wrote before.
    Leave {
        joined: Seq,
    },
    /// Done once the board is past this epoch.
    Rotate {
        from: Epoch,
    },
    /// With no `versions`, it takes in all the revisions that the entry has when it is sent.
    Purge {
        entry: Seq,
        versions: Vec<u32>,
    },
    /// A signed `Add` or `Reset`.
    State(Statement),
    Revoke {
        device: DeviceId,
    },
    /// `only` is an agent device's boards.
    Answer {
        request: LoginRequest,
        only: Option<Vec<BoardId>>,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SealIntent {
    pub skeleton: String,
    pub sealing: Sealing,
    pub label: Option<String>,
    pub by: Byline,
    pub payload: SecretBytes,
    pub files: Vec<FileId>,
    /// The one device that it is for, if it is not for all of the recipient's person devices.
    pub named: Option<DeviceId>,
    /// Agent devices that it is for as well.
    pub agents: Vec<DeviceId>,
}

impl SealIntent {
    pub fn new(sealing: Sealing, by: Byline) -> Self {
        Self {
            skeleton: String::new(),
            sealing,
            label: None,
            by,
            payload: SecretBytes::default(),
            files: Vec::new(),
            named: None,
            agents: Vec::new(),
        }
    }
}

impl Intent {
    pub fn event(event: Encoded) -> Self {
        Self::Event(event, Vec::new())
    }

    pub fn class(&self) -> Class {
        match self {
            Self::Create { .. } | Self::Join { .. } => Class::Entrance,
            Self::Remove { .. } | Self::Revoke { .. } | Self::CancelInvite { .. } => Class::Departure,
            Self::State(Statement { change: Change::Reset { .. }, .. }) => Class::Departure,
            Self::Answer { .. } => Class::Answer,
            _ => Class::Ordinary,
        }
    }

    pub fn credential(&self) -> Option<&Credential> {
        match self {
            Self::Create { credential, .. } => credential.as_ref(),
            Self::Join { credential, .. } => Some(credential),
            _ => None,
        }
    }
}

/// What lets a device in where it is on no roster yet.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Credential {
    Signup { token: SecretBytes },
    Invite { board: BoardId, secret: SecretBytes },
}

impl Credential {
    pub fn of(link: &InviteLink) -> Self {
        Self::Invite { board: link.board, secret: Zeroizing::new(link.secret.expose().to_vec()) }
    }

    /// Shows the relay that this connection holds the credential, without sending it.
    pub fn request(&self, challenge: Challenge, device: DeviceId) -> Result<Request> {
        Ok(Request::Present(match self {
            Self::Signup { token } => Pass::Signup { proof: challenge.signup_proof(token, device) },
            Self::Invite { board, .. } => {
                let secret = self.invite_secret()?;
                Pass::Invite {
                    board: *board,
                    key: secret.verify_key(),
                    signature: secret.sign(&challenge.invite_digest(*board, device)),
                }
            }
        }))
    }

    pub fn invite_secret(&self) -> Result<InviteSecret> {
        match self {
            Self::Invite { secret, .. } => InviteSecret::restore(secret).ok_or(Error::DamagedStore),
            Self::Signup { .. } => Err(Error::DamagedStore),
        }
    }
}
