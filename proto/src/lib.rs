//! The hushboard protocol: ids, records, roster rules and wire frames.
//!
//! This crate does no I/O, reads no clock and holds no secret key. It trusts nothing that it is
//! given: [`Draft::admit`] is the one function that decides whether a record may come next, and the
//! relay and every client run it.

pub mod codec;
pub mod hash;
pub mod limits;
pub mod link;
pub mod wire;

mod devices;
mod ids;
mod log;
mod public_keys;
mod record;
mod roster;
mod rules;
mod statement;
mod violation;

pub use devices::{Device, Devices};
pub use ids::{BoardId, Commitment, DeviceId, Digest, Epoch, FileId, Head, Link, MemberId, Seq, Time};
pub use log::{Admitted, Author, Draft, Extension, History, Log, Past};
pub use public_keys::{DeviceKeys, Signature, VerifyKey, Wrap, WrapKey};
pub use record::{
    Action, BackLink, Content, Header, Nonce, Parsed, Position, RECORD_VERSION, Record, Stamp, Stamped, Unsigned,
};
pub use roster::{Invite, Member, Role, Roster};
pub use statement::{Change, DeviceKind, Introduction, Statement};
pub use violation::Violation;
