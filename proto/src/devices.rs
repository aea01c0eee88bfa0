//! One member's devices as one board knows them, and which statements count there.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::violation::ensure;
use crate::{
    BoardId, Change, DeviceId, DeviceKeys, DeviceKind, Epoch, MemberId, Seq, Statement, Time, VerifyKey, Violation,
    limits,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Devices {
    member: MemberId,
    known: BTreeMap<DeviceId, Device>,
    /// Revoked before they were added here, and so never to be added.
    barred: BTreeSet<DeviceId>,
    resets: u32,
}

/// A device on a board. Its large wrapping key stays in the record that added it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    pub key: VerifyKey,
    pub kind: DeviceKind,
    pub added: Seq,
    pub added_by: Option<DeviceId>,
    /// The last record that a revoked or expired device may fetch.
    pub out: Option<Seq>,
    /// The newest epoch that was granted to it.
    pub granted: Epoch,
    /// The epochs that it has asked for and not been granted since.
    pub needs: BTreeSet<Epoch>,
    /// The record that holds its short-lived key.
    pub short_key: Option<Seq>,
}

impl Devices {
    /// A member who has only a first device.
    pub fn new(first: &DeviceKeys, at: Seq) -> Result<Self, Violation> {
        let member = first.member_id();
        let mut devices = Self { member, known: BTreeMap::new(), barred: BTreeSet::new(), resets: 0 };
        first.check()?;
        devices.insert(first, DeviceKind::Person, None, at);
        Ok(devices)
    }

    pub fn member(&self) -> MemberId {
        self.member
    }

    pub fn resets(&self) -> u32 {
        self.resets
    }

    pub fn get(&self, id: DeviceId) -> Option<&Device> {
        self.known.get(&id)
    }

    pub fn all(&self) -> impl Iterator<Item = (DeviceId, &Device)> {
        self.known.iter().map(|(id, device)| (*id, device))
    }

    pub fn live(&self) -> impl Iterator<Item = (DeviceId, &Device)> {
        self.all().filter(|(_, device)| device.out.is_none())
    }

    pub fn is_live(&self, id: DeviceId) -> bool {
        self.get(id).is_some_and(|device| device.out.is_none())
    }

    pub fn is_revoked(&self, id: DeviceId) -> bool {
        self.get(id).map_or_else(|| self.barred.contains(&id), |device| device.out.is_some())
    }

    pub fn revoked(&self) -> impl Iterator<Item = DeviceId> {
        self.all().filter(|(_, device)| device.out.is_some()).map(|(id, _)| id).chain(self.barred.iter().copied())
    }

    pub fn recovery(&self) -> Option<DeviceId> {
        self.live().find(|(_, device)| device.kind == DeviceKind::Recovery).map(|(id, _)| id)
    }

    /// Applies a statement that arrives on `board` in record `at`. A refusal changes nothing.
    pub fn apply(&mut self, statement: &Statement, board: BoardId, at: Seq) -> Result<(), Violation> {
        let Statement { signer, change, signature } = statement;
        let by = self.get(*signer).filter(|device| device.out.is_none()).ok_or(Violation::StatementDoesNotCount)?;
        let counts = match change {
            Change::Add { keys, kind } => {
                let id = keys.device_id(self.member);
                let allowed = match kind {
                    DeviceKind::Person => !by.kind.is_agent(),
                    DeviceKind::Agent { board: only, .. } => by.kind == DeviceKind::Person && *only == board,
                    DeviceKind::Recovery => self.recovery().map_or(by.kind == DeviceKind::Person, |id| id == *signer),
                };
                allowed && !self.known.contains_key(&id) && !self.barred.contains(&id)
            }
            Change::Revoke { device } => {
                (!by.kind.is_agent() || device == signer)
                    && !self.is_revoked(*device)
                    && self.recovery() != Some(*device)
            }
            Change::Reset { number, .. } => by.kind == DeviceKind::Recovery && *number > self.resets,
        };
        ensure(counts, Violation::StatementDoesNotCount)?;
        by.key.verify(&Statement::digest(self.member, *signer, change), signature)?;
        statement.device_keys().iter().try_for_each(DeviceKeys::check)?;

        match change {
            Change::Add { keys, kind } => self.add(keys, *kind, *signer, at),
            Change::Revoke { device } => self.revoke(*device, at),
            Change::Reset { number, keep } => self.reset(*number, keep, *signer, at),
        }
    }

    fn add(&mut self, keys: &DeviceKeys, kind: DeviceKind, by: DeviceId, at: Seq) -> Result<(), Violation> {
        let persons = self.live().filter(|(_, device)| device.kind == DeviceKind::Person).count();
        ensure(kind != DeviceKind::Person || persons < limits::PERSON_DEVICES, Violation::TooManyDevices)?;
        ensure(self.known.len() < limits::DEVICES_PER_MEMBER, Violation::TooManyDevices)?;
        ensure(kind.expires() <= Some(Time::MAX), Violation::Malformed)?;
        if let (DeviceKind::Recovery, Some(replaced)) = (kind, self.recovery()) {
            self.revoke(replaced, at)?;
        }
        self.insert(keys, kind, Some(by), at);
        Ok(())
    }

    fn revoke(&mut self, id: DeviceId, at: Seq) -> Result<(), Violation> {
        // No limit stands in the way of revoking a live device, or a thief would reach it first.
        if let Some(device) = self.known.get_mut(&id) {
            device.out = Some(at);
        } else {
            ensure(self.barred.len() < limits::DEVICES_PER_MEMBER, Violation::TooManyDevices)?;
            self.barred.insert(id);
        }
        Ok(())
    }

    fn reset(&mut self, number: u32, keep: &[DeviceKeys], by: DeviceId, at: Seq) -> Result<(), Violation> {
        let kept: BTreeSet<_> = keep.iter().map(|keys| keys.device_id(self.member)).collect();
        ensure(kept.len() <= limits::PERSON_DEVICES, Violation::TooManyDevices)?;
        let is_person = |id| self.get(id).is_none_or(|device| device.kind == DeviceKind::Person);
        ensure(kept.iter().copied().all(is_person), Violation::StatementDoesNotCount)?;

        self.resets = number;
        for (id, device) in &mut self.known {
            if *id != by && !kept.contains(id) {
                device.out.get_or_insert(at);
            }
        }
        // A thief may have revoked the very device that the reset names.
        for keys in keep {
            if !self.is_live(keys.device_id(self.member)) {
                self.insert(keys, DeviceKind::Person, Some(by), at);
            }
        }
        Ok(())
    }

    fn insert(&mut self, keys: &DeviceKeys, kind: DeviceKind, added_by: Option<DeviceId>, added: Seq) {
        let device = Device {
            key: keys.verify,
            kind,
            added,
            added_by,
            out: None,
            granted: Epoch(0),
            needs: BTreeSet::new(),
            short_key: None,
        };
        self.known.insert(keys.device_id(self.member), device);
    }

    pub(crate) fn get_mut(&mut self, id: DeviceId) -> Option<&mut Device> {
        self.known.get_mut(&id)
    }
}
