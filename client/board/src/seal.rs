//! A seal as the board sees it. Opening one is the business of the keys.

use data_encoding::BASE64;
use hush_proto::{Commitment, DeviceId};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seal {
    /// Says what the secret is. The whole board can read it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    pub commitment: Commitment,
    /// The payload key, wrapped to each of the recipient's devices.
    pub wraps: Vec<(DeviceId, Bytes)>,
    pub payload: Bytes,
}

/// Bytes that are base64 in JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&BASE64.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        BASE64.decode(String::deserialize(from)?.as_bytes()).map(Self).map_err(serde::de::Error::custom)
    }
}
