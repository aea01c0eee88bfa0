//! A token: an agent device in one string.

use hush_proto::link::{LinkError, LinkKind, RelayUrl};
use hush_proto::{BoardId, MemberId, Position, codec};
use zeroize::Zeroizing;

use crate::{DeviceSecret, DeviceSeed};

#[derive(Debug)]
pub struct Token {
    pub relay: RelayUrl,
    pub device: DeviceSecret,
    pub member: MemberId,
    pub name: String,
    /// Its boards, each with a place that its maker had verified.
    pub pins: Vec<(BoardId, Position)>,
}

impl Token {
    pub fn encode(&self) -> Zeroizing<String> {
        let public = codec::encode(&(self.member, &self.name, &self.pins));
        LinkKind::Token.encode(&self.relay, &Zeroizing::new([self.device.seed().expose(), &public[..]].concat()))
    }

    pub fn decode(text: &str) -> Result<Self, LinkError> {
        let (relay, payload) = LinkKind::Token.decode_any(text)?;
        let read = || {
            let (seed, public) = payload.split_at_checked(32)?;
            let (member, name, pins) = codec::decode(public).ok()?;
            Some(Self { relay, device: DeviceSecret::new(DeviceSeed::restore(seed)?), member, name, pins })
        };
        read().ok_or(LinkError::Damaged(LinkKind::Token))
    }
}
