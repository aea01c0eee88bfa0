//! Who is on a board. `rules.rs` says how that may change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{BoardId, Device, DeviceId, Devices, Epoch, Link, MemberId, Seq, Time, VerifyKey};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roster {
    pub(crate) board: BoardId,
    pub(crate) home: bool,
    /// Everyone who was ever on the board.
    pub(crate) members: BTreeMap<MemberId, Member>,
    pub(crate) member_of: BTreeMap<DeviceId, MemberId>,
    pub(crate) invites: BTreeMap<VerifyKey, Invite>,
    pub(crate) epoch: Epoch,
    pub(crate) spent: bool,
    /// The latest record that took a device off the roster.
    pub(crate) last_departure: Seq,
    /// The latest record that changed which keys a seal must be wrapped to.
    pub(crate) last_rekey: Seq,
    /// When the next agent device expires.
    pub(crate) next_expiry: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub role: Role,
    /// The record that gave the member this role.
    pub role_since: Seq,
    pub joined: Seq,
    pub left: Option<Seq>,
    /// The `Invite` record that let the member in, and its author. The creator has neither.
    pub invite: Option<Seq>,
    pub invited_by: Option<DeviceId>,
    pub devices: Devices,
}

/// An invite that has not been used or cancelled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invite {
    pub seq: Seq,
    pub link: Link,
    pub by: DeviceId,
    pub role: Role,
    pub expires: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Reader,
    Member,
    Owner,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Reader, Self::Member, Self::Owner];

    pub fn name(self) -> &'static str {
        match self {
            Self::Reader => "reader",
            Self::Member => "member",
            Self::Owner => "owner",
        }
    }
}

impl Roster {
    pub(crate) fn new(board: BoardId) -> Self {
        Self {
            board,
            home: false,
            members: BTreeMap::new(),
            member_of: BTreeMap::new(),
            invites: BTreeMap::new(),
            epoch: Epoch(0),
            spent: true,
            last_departure: Seq(0),
            last_rekey: Seq(0),
            next_expiry: None,
        }
    }

    pub fn board(&self) -> BoardId {
        self.board
    }

    pub fn is_home(&self) -> bool {
        self.home
    }

    pub fn epoch(&self) -> Epoch {
        self.epoch
    }

    pub fn last_rekey(&self) -> Seq {
        self.last_rekey
    }

    /// Whether a device that may hold the current key has gone, or will have by `now`.
    pub fn is_spent(&self, now: Time) -> bool {
        self.spent || self.next_expiry.is_some_and(|expiry| expiry <= now)
    }

    /// A member, present or former.
    pub fn member(&self, id: MemberId) -> Option<&Member> {
        self.members.get(&id)
    }

    pub fn current_member(&self, id: MemberId) -> Option<&Member> {
        self.member(id).filter(|member| member.left.is_none())
    }

    /// Every member, present or former.
    pub fn members(&self) -> impl Iterator<Item = (MemberId, &Member)> {
        self.members.iter().map(|(id, member)| (*id, member))
    }

    pub fn current_members(&self) -> impl Iterator<Item = (MemberId, &Member)> {
        self.members().filter(|(_, member)| member.left.is_none())
    }

    /// A device, present or former, with its member.
    pub fn device(&self, id: DeviceId) -> Option<(&Member, &Device)> {
        let member = self.members.get(self.member_of.get(&id)?)?;
        Some((member, member.devices.get(id)?))
    }

    pub fn live_device(&self, id: DeviceId) -> Option<(&Member, &Device)> {
        self.device(id).filter(|(member, device)| member.left.is_none() && device.out.is_none())
    }

    pub fn member_of(&self, device: DeviceId) -> Option<MemberId> {
        self.member_of.get(&device).copied()
    }

    pub fn live_devices(&self) -> impl Iterator<Item = (DeviceId, &Device)> {
        self.current_members().flat_map(|(_, member)| member.devices.live())
    }

    pub fn invites(&self) -> impl Iterator<Item = (VerifyKey, &Invite)> {
        self.invites.iter().map(|(key, invite)| (*key, invite))
    }

    pub fn open_invite(&self, key: VerifyKey, now: Time) -> Option<&Invite> {
        self.invites.get(&key).filter(|invite| now < invite.expires)
    }
}
