//! Labelled hashing. Every hash, signature and key derivation names its purpose here, so that a
//! value made for one can never pass for another.

use std::sync::OnceLock;

use blake3::Hasher;
use blake3::hazmat::{ContextKey, HasherExt, hash_derive_key_context};
use serde::Serialize;

use crate::{Digest, codec};

macro_rules! labels {
    ($($name:ident = $text:literal,)*) => {
        #[derive(Clone, Copy, Debug)]
        pub enum Label { $($name,)* }

        impl Label {
            pub const fn as_str(self) -> &'static str {
                match self { $(Self::$name => concat!("hushboard 1 ", $text),)* }
            }
        }
    };
}

labels! {
    MemberId = "member id",
    DeviceId = "device id",
    BoardId = "board id",
    Statement = "statement",
    Record = "record",
    Link = "link",
    Head = "head",
    SkeletonHash = "skeleton hash",
    ContentHash = "content hash",
    Join = "join",
    DeviceChallenge = "device challenge",
    InviteChallenge = "invite challenge",
    SignupToken = "signup token",
    Checksum = "checksum",
    Operation = "operation",
    Session = "session",
    Name = "name",
    Approval = "approval",
    SigningKey = "signing key",
    WrappingKey = "wrapping key",
    InviteKey = "invite key",
    EpochCommitment = "epoch commitment",
    SkeletonKey = "skeleton key",
    ContentKey = "content key",
    BackLinkKey = "back-link key",
    Grant = "grant",
    SealWrap = "seal wrap",
    SealCommitment = "seal commitment",
    SealPayloadKey = "seal payload key",
    FileKey = "file key",
    FileHash = "file hash",
    RecoverySeed = "recovery seed",
    HomePointer = "home pointer",
    TokenStoreKey = "token store key",
    KeystoreCache = "keystore cache",
    LoginCode = "login code",
    LoginSlot = "login slot",
    LoginKey = "login key",
    LoginAnswer = "login answer",
    LoginWrap = "login wrap",
}

impl Label {
    /// BLAKE3 in key derivation mode, with this label as the context.
    pub fn hash_bytes(self, bytes: &[u8]) -> [u8; 32] {
        // The same as `blake3::derive_key`, with each context hashed only once.
        static CONTEXTS: [OnceLock<ContextKey>; 64] = [const { OnceLock::new() }; 64];
        let context = CONTEXTS[self as usize].get_or_init(|| hash_derive_key_context(self.as_str()));
        Hasher::new_from_context_key(context).update(bytes).finalize().into()
    }

    /// Hashes the BCS encoding of `value`.
    pub fn hash(self, value: &impl Serialize) -> [u8; 32] {
        self.hash_bytes(&codec::encode(value))
    }

    /// What a key signs to vouch for `value`.
    pub fn digest(self, value: &impl Serialize) -> Digest {
        Digest(self.hash(value))
    }

    /// The `info` input of HKDF or HPKE that binds a key to this purpose and to `context`.
    pub fn info(self, context: &impl Serialize) -> Vec<u8> {
        codec::encode(&(self.as_str(), context))
    }
}
