//! Listing and revoking this member's devices.

use std::collections::BTreeMap;

use hush_proto::DeviceId;
use jiff::Timestamp;
use serde::Serialize;

use crate::client::new_op;
use crate::select::SHORTEST_ID;
use crate::sync::Intent;
use crate::{Client, Error, Result, time};

#[derive(Clone, Debug, Serialize)]
pub struct DeviceView {
    pub id: DeviceId,
    /// Unknown for a device that was added to a board behind the home board's back.
    pub name: Option<String>,
    pub kind: &'static str,
    /// Whether it is the device in use.
    pub current: bool,
    pub revoked: bool,
    pub added: Option<Timestamp>,
}

#[derive(Debug, Serialize)]
pub struct Revocation {
    pub device: DeviceView,
    /// The boards whose logs confirm that it is out.
    pub boards: Vec<String>,
}

impl Client {
    /// Every device that any board knows for this member, oldest first.
    pub fn devices(&mut self) -> Result<Vec<DeviceView>> {
        self.refresh()?;
        self.device_views()
    }

    fn device_views(&self) -> Result<Vec<DeviceView>> {
        let mut views: BTreeMap<DeviceId, (_, DeviceView)> = BTreeMap::new();
        for board in self.store.boards()? {
            let Some(me) = board.log.roster().current_member(self.me.member) else { continue };
            for (id, device) in me.devices.all() {
                if let Some((_, view)) = views.get_mut(&id) {
                    view.revoked &= device.out.is_some();
                    continue;
                }
                let added = self.store.record(board.no, device.added)?.stamp.time;
                let view = DeviceView {
                    id,
                    name: self.store.device_name(id)?.map(|name| name.as_str().into()),
                    kind: device.kind.name(),
                    current: id == self.me.device,
                    revoked: device.out.is_some(),
                    added: Some(time::timestamp(added)),
                };
                views.insert(id, (added, view));
            }
        }
        let mut views: Vec<_> = views.into_values().collect();
        views.sort_by_key(|(added, _)| *added);
        Ok(views.into_iter().map(|(_, view)| view).collect())
    }

    pub(crate) fn device_view(&self, id: DeviceId) -> Result<DeviceView> {
        self.device_views()?
            .into_iter()
            .find(|view| view.id == id)
            .ok_or_else(|| Error::NoSuchDevice(format!("{id:.12}")))
    }

    pub(crate) fn this_device(&self) -> Result<DeviceView> {
        let name = Some(self.me.device_name.as_str().into());
        let unapproved =
            DeviceView { id: self.me.device, name: None, kind: "person", current: true, revoked: false, added: None };
        Ok(DeviceView { name, ..self.device_views()?.into_iter().find(|view| view.current).unwrap_or(unapproved) })
    }

    /// The device that a person means to revoke, by its name or the start of its id.
    pub fn device_to_revoke(&mut self, typed: &str) -> Result<DeviceView> {
        self.prepare_write(false)?;
        let (devices, typed) = (self.device_views()?, typed.trim());
        let by_id =
            |view: &&DeviceView| typed.len() >= SHORTEST_ID && view.id.to_string().starts_with(&typed.to_lowercase());
        let by_name =
            |view: &&DeviceView| view.name.as_ref().is_some_and(|name| name.to_lowercase() == typed.to_lowercase());
        // An id wins, so that no device can hide behind another's as its name.
        let mut meant: Vec<_> = devices.iter().filter(by_id).collect();
        if meant.is_empty() {
            meant = devices.iter().filter(by_name).collect();
        }
        if meant.iter().any(|view| !view.revoked) {
            meant.retain(|view| !view.revoked);
        }
        match meant[..] {
            [] => Err(Error::NoSuchDevice(typed.into())),
            [view] if view.current => Err(Error::RevokeSelf),
            [view] => Ok(view.clone()),
            _ => Err(Error::WhichDevice(meant.iter().map(|view| format!("{:.12}", view.id)).collect())),
        }
    }

    /// Takes a device off every board, for good, and gives each a new key. It fails unless the log
    /// of every listed board confirms it.
    pub fn revoke(&mut self, device: &DeviceView) -> Result<Revocation> {
        let home = self.home_board()?.ok_or(Error::DamagedStore)?;
        self.submit("the revocation of a device", [(home.no, new_op(), Intent::Revoke { device: device.id })])?;

        let (mut confirmed, mut unconfirmed) = (Vec::new(), Vec::new());
        for board in self.visible_boards()? {
            match board.log.roster().member(self.me.member) {
                Some(me) if me.left.is_some() => {}
                // A board that no longer shows this device its log may since have taken the other back.
                Some(me)
                    if me.devices.is_revoked(device.id)
                        || !me.devices.is_live(device.id) && self.standing(&board).is_some() =>
                {
                    confirmed.push(board.title());
                }
                _ => {
                    board.check_running()?;
                    unconfirmed.push(board.title());
                }
            }
        }
        if !unconfirmed.is_empty() {
            return Err(Error::Unconfirmed(unconfirmed));
        }
        Ok(Revocation { device: self.device_view(device.id)?, boards: confirmed })
    }
}
