//! Reconciling: what a device owes a board, decided from values alone.

use std::collections::{BTreeMap, BTreeSet};

use hush_proto::{
    Author, BoardId, DeviceId, DeviceKind, Devices, Epoch, Role, Roster, Seq, Statement, Time, VerifyKey, limits,
};

use crate::store::Holdings;

/// Records of one kind in an append of chores, which keeps it within the limit whatever others have done.
const MOST_OF_A_KIND: usize = 1024;

/// The two clocks: the relay's decides what it admits, and `now` what this device will trust.
#[derive(Clone, Copy)]
pub(super) struct Clocks {
    pub relay: Time,
    pub now: Time,
}

/// Whether nothing may be written until there is a new key, and this device is the one to make it.
///
/// A newcomer leaves that to those who can carry the history forward.
pub(super) fn must_rotate(roster: &Roster, me: &Author, keys: &Holdings, clocks: Clocks, writing: bool) -> bool {
    let overstayed =
        roster.live_devices().any(|(_, device)| device.kind.expired(clocks.now) && device.granted == roster.epoch());
    let unusable = overstayed || keys.lacking.contains(&roster.epoch());
    !keys.roots.is_empty() && (roster.is_spent(clocks.relay) || (writing && unusable && me.role != Role::Reader))
}

/// What keeps others, and this device, able to read. None of it holds up a write.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Chores {
    pub grants: BTreeMap<Epoch, Vec<DeviceId>>,
    pub need: Vec<Epoch>,
    pub expired_invites: Vec<VerifyKey>,
    /// Whether to publish a new short-lived key.
    pub short_key: bool,
}

impl Chores {
    pub fn plan(roster: &Roster, me: &Author, keys: &Holdings, clocks: Clocks, has_fresh_short_key: bool) -> Self {
        let (mut chores, current) = (Self::default(), roster.epoch());
        let holds = |epoch: &Epoch| !keys.lacking.contains(epoch);

        if !roster.is_spent(clocks.relay) {
            let others =
                roster.live_devices().filter(|(id, device)| *id != me.device && !device.kind.expired(clocks.now));
            let owed = others.flat_map(|(id, device)| {
                // The current key opens the earlier ones, but for those that its author lacked.
                let roots = keys
                    .roots
                    .iter()
                    .filter(|root| device.granted == Epoch(0) || (**root == current && device.granted < current));
                let epochs: BTreeSet<_> =
                    roots.chain(device.needs.iter().filter(|epoch| holds(epoch))).copied().collect();
                epochs.into_iter().map(move |epoch| (epoch, id))
            });
            for (epoch, device) in owed.take(limits::LIVE_DEVICES_PER_BOARD) {
                chores.grants.entry(epoch).or_default().push(device);
            }
            while chores.grants.len() > MOST_OF_A_KIND {
                chores.grants.pop_first();
            }
        }

        if let Some((_, device)) = roster.live_device(me.device) {
            // Until a grant names this device, others can see for themselves that it lacks the key.
            let cheated = (device.granted == current && !holds(&current)).then_some(current);
            let wanted: BTreeSet<_> =
                keys.missed.iter().copied().filter(|epoch| *epoch <= device.granted).chain(cheated).collect();
            let wanted: Vec<_> = wanted.into_iter().take(limits::NEEDED_EPOCHS).collect();
            if wanted.iter().any(|epoch| !device.needs.contains(epoch)) {
                chores.need = wanted;
            }
        }

        if me.governs() {
            chores.expired_invites = roster
                .invites()
                .filter(|(_, invite)| invite.expires <= clocks.now)
                .map(|(key, _)| key)
                .take(MOST_OF_A_KIND)
                .collect();
        }
        chores.short_key = !has_fresh_short_key && me.kind == DeviceKind::Person && !roster.is_home();
        chores
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// Whether a board may lack something that the home board knows of the member's devices.
pub(super) fn is_behind(there: &Devices, home: &Devices) -> bool {
    there.resets() < home.resets()
        || home.live().any(|(id, _)| there.get(id).is_none())
        || there.live().any(|(id, _)| home.is_revoked(id))
}

/// Applies those of a member's statements that count on a board, in the home board's order, and
/// returns them.
pub(super) fn carry(there: &mut Devices, board: BoardId, statements: Vec<Statement>) -> Vec<Statement> {
    statements.into_iter().filter(|statement| there.apply(statement, board, Seq(0)).is_ok()).collect()
}
