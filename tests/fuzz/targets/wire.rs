//! A frame decodes from its one spelling, or not at all.
#![no_main]

use hush_proto::wire::{Authenticate, Hello, Request, Response};
use hush_proto::{Header, codec};

fn check<T: serde::Serialize + serde::de::DeserializeOwned>(bytes: &[u8]) {
    if let Ok(value) = codec::decode::<T>(bytes) {
        assert_eq!(codec::encode(&value), bytes);
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check::<Hello>(bytes);
    check::<Authenticate>(bytes);
    check::<Request>(bytes);
    check::<Response>(bytes);
    check::<Header>(bytes);
});
