//! The names of things, each with a type of its own.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::byte_string;

byte_string!(
    /// The hash of a board's `Create` header.
    BoardId, 32
);
byte_string!(
    /// The hash of the keys of a member's first device.
    MemberId, 32
);
byte_string!(
    /// The hash of a device's keys and its member's id.
    DeviceId, 32
);
byte_string!(
    /// The hash of a whole log up to one record.
    Head, 32
);
byte_string!(
    /// The hash of one record's header and signature.
    Link, 32
);
byte_string!(
    /// A labelled hash: the only thing that is ever signed.
    Digest, 32
);
byte_string!(
    /// Identifies a secret key without revealing it.
    Commitment, 32
);
byte_string!(
    /// Names a file in the relay's file store.
    FileId, 16
);

macro_rules! counter {
    ($(#[$doc:meta])* $name:ident($int:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub $int);

        impl $name {
            #[must_use]
            pub fn next(self) -> Self {
                Self(self.0.saturating_add(1))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

counter!(
    /// A record's place in its log, from 1. Zero is the place before the first record.
    Seq(u64)
);
counter!(
    /// Numbers a board's keys, from 1.
    Epoch(u32)
);

/// Milliseconds since 1970, UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub u64);

impl Time {
    /// The start of the year 9999. No stamp or expiry is later, so each can be shown as a date.
    pub const MAX: Self = Self(253_370_764_800_000);

    #[must_use]
    pub fn plus(self, duration: Duration) -> Self {
        let millis = u64::try_from(duration.as_millis()).unwrap_or(u64::MAX);
        Self(self.0.saturating_add(millis)).min(Self::MAX)
    }

    #[must_use]
    pub fn minus(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(Self(0).plus(duration).0))
    }
}

impl From<std::time::SystemTime> for Time {
    fn from(time: std::time::SystemTime) -> Self {
        Self(0).plus(time.duration_since(std::time::UNIX_EPOCH).unwrap_or_default())
    }
}
