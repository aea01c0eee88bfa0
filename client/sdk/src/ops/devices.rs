//! Listing and revoking this member's devices.

use std::collections::BTreeMap;

use hush_board::Label;
use hush_proto::{DeviceId, MemberId};
use jiff::Timestamp;
use serde::Serialize;

use crate::client::new_op;
use crate::select::SHORTEST_ID;
use crate::store::Board;
use crate::sync::Intent;
use crate::{Client, Error, Exposure, Result, time};

#[derive(Clone, Debug, Serialize)]
pub struct DeviceView {
    pub id: DeviceId,
    /// Unknown for a device that was added to a board behind the home board's back.
    pub name: Option<String>,
    pub kind: &'static str,
    /// Whether it is the device in use.
    pub current: bool,
    /// Whether it is out of every board, by revocation or by expiry.
    pub revoked: bool,
    pub added: Option<Timestamp>,
    pub added_by: Option<DeviceId>,
    pub expires: Option<Timestamp>,
    /// An agent device's boards.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Revocation {
    pub device: DeviceView,
    /// The boards whose logs confirm that it is out, with what it leaves behind on each.
    pub boards: Vec<Exposure>,
    /// Listed boards that do not, where it may still read.
    pub unconfirmed: Vec<String>,
    /// Live devices that it added, or that those added. Each may be a thief's.
    pub added: Vec<DeviceView>,
    /// The recovery phrase, if one of those made it. If a thief did, this identity is lost.
    pub phrase: Option<DeviceView>,
}

impl Revocation {
    /// Fails unless every listed board has confirmed.
    pub fn check_complete(&self) -> Result<()> {
        if self.unconfirmed.is_empty() { Ok(()) } else { Err(Error::Unconfirmed(self.unconfirmed.clone())) }
    }
}

impl Client {
    /// Every device that any board knows for this member, oldest first.
    pub fn devices(&mut self) -> Result<Vec<DeviceView>> {
        self.refresh()?;
        self.device_views()
    }

    pub(crate) fn device_views(&self) -> Result<Vec<DeviceView>> {
        let mut views: BTreeMap<DeviceId, (_, DeviceView)> = BTreeMap::new();
        for board in self.store.boards()? {
            let Some(me) = board.log.roster().current_member(self.me.member) else { continue };
            for (id, device) in me.devices.all() {
                let added = self.store.record(board.no, device.added)?.stamp.time;
                let view = DeviceView {
                    id,
                    name: self.device_label(&board, self.me.member, id)?.map(|name| name.as_str().into()),
                    kind: device.kind.name(),
                    current: id == self.me.device,
                    revoked: true,
                    added: Some(time::timestamp(added)),
                    added_by: device.added_by,
                    expires: device.kind.expires().map(time::timestamp),
                    only: Vec::new(),
                };
                let (_, view) = views.entry(id).or_insert((added, view));
                view.revoked &= device.out.is_some() || device.kind.expired(self.now());
                view.only.extend(device.kind.is_agent().then(|| board.title()));
            }
        }
        let mut views: Vec<_> = views.into_values().collect();
        views.sort_by_key(|(added, _)| *added);
        Ok(views.into_iter().map(|(_, view)| view).collect())
    }

    /// A device's name: from the home board if it is this member's, or else if its member has told the board.
    pub(crate) fn device_label(&self, board: &Board, member: MemberId, id: DeviceId) -> Result<Option<Label>> {
        let own = if member == self.me.member { self.store.device_name(id)? } else { None };
        own.map_or_else(|| self.store.ledger(board.no).agent_name(member, id), |name| Ok(Some(name)))
    }

    pub(crate) fn device_view(&self, id: DeviceId) -> Result<DeviceView> {
        self.device_views()?
            .into_iter()
            .find(|view| view.id == id)
            .ok_or_else(|| Error::NoSuchDevice(format!("{id:.12}")))
    }

    pub(crate) fn this_device(&self) -> Result<DeviceView> {
        let (id, name) = (self.me.device, Some(self.me.device_name.as_str().into()));
        let unapproved = || DeviceView {
            id,
            name: None,
            kind: "new",
            current: true,
            revoked: false,
            added: None,
            added_by: None,
            expires: None,
            only: Vec::new(),
        };
        Ok(DeviceView { name, ..self.device_views()?.into_iter().find(|view| view.current).unwrap_or_else(unapproved) })
    }

    /// One of a member's live devices on a board, by its name or the start of its id.
    pub(crate) fn find_device_of(&self, board: &Board, member: MemberId, typed: &str) -> Result<DeviceId> {
        let devices = board.log.roster().member(member).into_iter().flat_map(|member| member.devices.live());
        let devices = devices.filter(|(_, device)| !device.kind.expired(self.now()));
        let named = devices
            .map(|(id, _)| Ok((id, self.device_label(board, member, id)?.map(|name| name.as_str().to_owned()), true)));
        pick(typed, &named.collect::<Result<Vec<_>>>()?)
    }

    /// The device that a person means to revoke.
    pub fn device_to_revoke(&mut self, typed: &str) -> Result<DeviceView> {
        self.check_person_device()?;
        self.prepare_write(false)?;
        let devices: Vec<_> =
            self.device_views()?.into_iter().map(|view| (view.id, view.name, !view.revoked)).collect();
        // A new device often has the name of the one that it replaces.
        let others: Vec<_> = devices.iter().filter(|(id, ..)| *id != self.me.device).cloned().collect();
        let meant = pick(typed, &others).or_else(|_| pick(typed, &devices))?;
        match self.device_view(meant)? {
            view if view.current => Err(Error::RevokeSelf),
            view if view.kind == "recovery" && !view.revoked => Err(Error::HasPhrase(self.phrase_origin(view.id)?)),
            view => Ok(view),
        }
    }

    /// Takes a device off every board, for good, and gives each a new key. The caller must end with
    /// [`Revocation::check_complete`].
    pub fn revoke(&mut self, device: &DeviceView) -> Result<Revocation> {
        let home = self.home_board()?.ok_or(Error::DamagedStore)?;
        self.submit("the revocation of a device", [(home.no, new_op(), Intent::Revoke { device: device.id })])?;

        let (views, mut suspects) = (self.device_views()?, vec![device.id]);
        while let Some(next) = views.iter().find(|view| {
            !view.current && !suspects.contains(&view.id) && view.added_by.is_some_and(|by| suspects.contains(&by))
        }) {
            suspects.push(next.id);
        }
        let live =
            views.into_iter().filter(|view| !view.revoked && view.id != device.id && suspects.contains(&view.id));
        let (phrase, added): (Vec<_>, Vec<_>) = live.partition(|view| view.kind == "recovery");
        let phrase = phrase.into_iter().next();
        let mut revocation = Revocation {
            device: self.device_view(device.id)?,
            boards: Vec::new(),
            unconfirmed: Vec::new(),
            added,
            phrase,
        };

        for board in self.store.boards()? {
            let mine = board.log.roster().member(self.me.member);
            // A log that this device can no longer follow may have taken the other in since.
            let is_out = mine.is_some_and(|me| {
                me.devices.is_revoked(device.id) || !me.devices.is_live(device.id) && self.author_on(&board).is_some()
            });
            if mine.is_some_and(|me| me.left.is_some()) || (mine.is_none() && !self.is_awaited(&board)?) {
                continue;
            } else if !is_out {
                revocation.unconfirmed.push(board.title());
            } else if !self.is_home(&board) && mine.is_some_and(|me| me.devices.get(device.id).is_some()) {
                revocation.boards.push(self.exposure(&board, self.me.member, Some(device.id))?);
            }
        }
        Ok(revocation)
    }
}

/// The device that `typed` means, among ids with their names and whether each is live.
fn pick(typed: &str, devices: &[(DeviceId, Option<String>, bool)]) -> Result<DeviceId> {
    let lower = typed.trim().to_lowercase();
    // An id wins, so that no device can hide behind another's as its name.
    let mut meant: Vec<_> =
        devices.iter().filter(|(id, ..)| lower.len() >= SHORTEST_ID && id.to_string().starts_with(&lower)).collect();
    if meant.is_empty() {
        meant = devices
            .iter()
            .filter(|(_, name, _)| {
                name.as_ref().is_some_and(|name| hush_board::fold_name(name) == hush_board::fold_name(typed))
            })
            .collect();
    }
    if meant.iter().any(|(.., live)| *live) {
        meant.retain(|(.., live)| *live);
    }
    match meant[..] {
        [] => Err(Error::NoSuchDevice(typed.into())),
        [(id, ..)] => Ok(*id),
        _ => Err(Error::WhichDevice(meant.iter().map(|(id, ..)| format!("{id:.12}")).collect())),
    }
}
