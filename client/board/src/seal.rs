//! A seal as the board sees it. Opening one is the business of the keys.

use data_encoding::BASE64;
use hush_proto::{Commitment, DeviceId, MemberId, Time};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use zeroize::Zeroizing;

use crate::{Attachment, Label, Post, PostType};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seal {
    /// Says what the secret is. The whole board can read it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub commitment: Commitment,
    /// The payload key, wrapped to each of the recipient's devices.
    pub wraps: Vec<(DeviceId, Bytes)>,
    /// An encrypted [`Payload`].
    pub payload: Bytes,
    /// Whether it is for the devices in `wraps` alone, and for no later one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub named: bool,
}

/// What a seal's skeleton says, and so what outlasts a purge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sealing {
    pub recipient: MemberId,
    pub once: bool,
    pub expires: Option<Time>,
    /// Whether it is a post, which shows in place to its recipient.
    pub own: bool,
}

impl Sealing {
    /// Whether it is wrapped to short-lived keys, and can be burnt.
    pub fn is_short_lived(&self) -> bool {
        self.once || self.expires.is_some()
    }

    pub fn expired(&self, now: Time) -> bool {
        self.expires.is_some_and(|expires| expires <= now)
    }
}

/// What is inside a seal: a byte that says which, and then the secret or JSON.
pub enum Payload {
    Secret(Zeroizing<Vec<u8>>),
    File(Attachment),
    Post(Box<OwnPost>),
    Invitation(Invitation),
}

/// An invite link, and what its sender says that it leads to.
#[derive(Serialize, Deserialize)]
pub struct Invitation {
    pub link: Zeroizing<String>,
    pub name: Label,
    pub direct: bool,
    pub expires: Time,
}

#[derive(Serialize, Deserialize)]
pub struct OwnPost {
    #[serde(rename = "type")]
    pub post_type: PostType,
    pub post: Post,
}

impl Payload {
    pub fn encode(&self) -> Zeroizing<Vec<u8>> {
        let json = |json: serde_json::Result<Vec<u8>>| Zeroizing::new(json.expect("a payload is JSON"));
        Zeroizing::new(match self {
            Self::Secret(secret) => [&[0], &secret[..]].concat(),
            Self::File(file) => [&[1], &json(serde_json::to_vec(file))[..]].concat(),
            Self::Invitation(invitation) => [&[3], &json(serde_json::to_vec(invitation))[..]].concat(),
            Self::Post(post) => [&[2], &json(serde_json::to_vec(post))[..]].concat(),
        })
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        match bytes.split_first()? {
            (0, secret) => Some(Self::Secret(Zeroizing::new(secret.to_vec()))),
            (1, json) => serde_json::from_slice(json).ok().map(Self::File),
            (2, json) => serde_json::from_slice(json).ok().map(Self::Post),
            (3, json) => serde_json::from_slice(json).ok().map(Self::Invitation),
            _ => None,
        }
    }
}

/// Bytes that are base64 in JSON. Some are keys, so all are wiped and none is printed.
#[derive(Clone, PartialEq, Eq)]
pub struct Bytes(pub Zeroizing<Vec<u8>>);

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Zeroizing::new(bytes))
    }
}

impl std::fmt::Debug for Bytes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Bytes({})", self.0.len())
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&Zeroizing::new(BASE64.encode(&self.0)))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = Zeroizing::new(String::deserialize(from)?);
        BASE64.decode(text.as_bytes()).map(Self::from).map_err(serde::de::Error::custom)
    }
}
