//! Why a record may not come next.

use serde::{Deserialize, Serialize};

/// A broken rule. From the relay it refuses an append; in a fetched log it convicts the relay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Violation {
    #[error("the record is malformed")]
    Malformed,
    #[error("the record has format version {0}, which this version of hush does not know")]
    UnknownVersion(u8),
    #[error("the record is over the size limit")]
    TooLarge,
    #[error("an encrypted part does not match its signed hash")]
    AlteredPart,
    #[error("a signature is wrong")]
    BadSignature,
    #[error("a public key is invalid or weak")]
    BadKey,
    #[error("the record belongs to another board")]
    WrongBoard,
    #[error("a record is missing, repeated or out of order")]
    OutOfOrder,
    #[error("the record's time is earlier than the one before, or not a date")]
    BadTime,
    #[error("the log's hash differs from the one that this device holds")]
    WrongHead,
    #[error("the record does not follow its author's previous one")]
    BrokenChain,
    #[error("the record's author saw a different history")]
    DifferentHistory,
    #[error("the author is not on the board's roster")]
    NotOnRoster,
    #[error("that takes an owner's person device")]
    NotAnOwner,
    #[error("readers cannot write")]
    ReadOnly,
    #[error("that kind of device cannot do this")]
    WrongDeviceKind,
    #[error("the last owner cannot leave or step down")]
    LastOwner,
    #[error("a home board belongs to one member alone")]
    HomeBoard,
    #[error("the record does not use the current, live key")]
    WrongEpoch,
    #[error("the new key's author had not seen the latest departure")]
    UnseenDeparture,
    #[error("a key was granted to a device that is not on the roster")]
    GrantToOutsider,
    #[error("the invite is used, cancelled or expired")]
    InviteNotOpen,
    #[error("that member is already on the board")]
    AlreadyMember,
    #[error("that member is not on the board")]
    NoSuchMember,
    #[error("a statement about a device does not count on this board")]
    StatementDoesNotCount,
    #[error("the member or the board has too many devices")]
    TooManyDevices,
    #[error("the board has too many open invites")]
    TooManyInvites,
    #[error("a purge names something that is not an event")]
    NotAnEvent,
    #[error("content is missing, and no purge accounts for it")]
    Censored,
}

pub(crate) fn ensure(holds: bool, otherwise: Violation) -> Result<(), Violation> {
    if holds { Ok(()) } else { Err(otherwise) }
}
