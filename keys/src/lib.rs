//! Every secret that hushboard holds, and the operations on each.
//!
//! Each key has its own type, is wiped when dropped, and cannot be printed. The primitives come from
//! libraries; this crate only binds each use to a label and a context. It trusts the operating
//! system's random numbers, and checks every key that it is handed against a commitment.

mod cipher;
mod device;
mod epoch;
mod file;
mod invite;
mod keystore;
mod login;
mod phrase;
mod seal;
mod secret;
mod token;
mod wrap;

pub use cipher::{padded_len, random};
pub use device::{DeviceSecret, DeviceSeed};
pub use epoch::{EpochKey, PartKeys};
pub use file::{FileCipher, FileHasher, FileKey, Layout};
pub use invite::{InviteLink, InviteSecret};
pub use keystore::{KeyFile, Keystore, KeystoreError, Protection, StoreKey};
pub use login::{Answer, Code, CodeError, LoginRequest};
pub use phrase::{Phrase, PhraseError};
pub use seal::{PayloadKey, SealContext, ShortKey};
pub use secret::Secret;
pub use token::Token;

/// A ciphertext that this key does not open, or a key that does not match its commitment.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the key does not open this")]
pub struct Unopened;
