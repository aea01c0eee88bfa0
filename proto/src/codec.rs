//! The two encodings: BCS for bytes that are signed, stored or sent, and base32 for people.

use data_encoding::Encoding;
use serde::{Deserialize, Serialize};

/// Crockford's base32 in lower case. Decoding takes either case, and `i`, `l` and `o` as digits.
pub const BASE32: Encoding = data_encoding_macro::new_encoding! {
    symbols: "0123456789abcdefghjkmnpqrstvwxyz",
    translate_from: "ABCDEFGHJKMNPQRSTVWXYZiIlLoO",
    translate_to: "abcdefghjkmnpqrstvwxyz111100",
};

/// Bytes that are not the canonical encoding of the expected type.
#[derive(Debug, thiserror::Error)]
#[error("malformed data")]
pub struct Malformed;

pub fn encode(value: &(impl Serialize + ?Sized)) -> Vec<u8> {
    bcs::to_bytes(value).expect("protocol types hold nothing that BCS cannot encode")
}

pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Malformed> {
    bcs::from_bytes(bytes).map_err(|_| Malformed)
}

/// Defines a public byte string of fixed length, which is base32 in text and JSON.
#[macro_export]
macro_rules! byte_string {
    ($(#[$doc:meta])* $name:ident, $len:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub [u8; $len]);

        impl $name {
            pub const ZERO: Self = Self([0; $len]);
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&$crate::codec::BASE32.encode(&self.0))
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({self:.12})", stringify!($name))
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::codec::Malformed;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                $crate::codec::parse_array(text).map(Self)
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                if to.is_human_readable() { to.collect_str(self) } else { to.serialize_bytes(&self.0) }
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                $crate::codec::deserialize_array(from).map(Self)
            }
        }
    };
}

#[doc(hidden)]
pub fn parse_array<const N: usize>(text: &str) -> Result<[u8; N], Malformed> {
    let mut bytes = [0; N];
    if text.len() != BASE32.encode_len(N) {
        return Err(Malformed);
    }
    BASE32.decode_mut(text.as_bytes(), &mut bytes).map_err(|_| Malformed)?;
    Ok(bytes)
}

#[doc(hidden)]
pub fn deserialize_array<'de, D: serde::Deserializer<'de>, const N: usize>(from: D) -> Result<[u8; N], D::Error> {
    if from.is_human_readable() {
        parse_array(&String::deserialize(from)?).map_err(serde::de::Error::custom)
    } else {
        serde_bytes::deserialize(from)
    }
}
