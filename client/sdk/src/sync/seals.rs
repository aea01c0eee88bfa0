//! A seal's keys: wrapping them for a recipient, taking them in, and passing them to later devices.

use std::collections::HashMap;

use hush_board::home::Note;
use hush_board::{Encoded, Entry, Event, Payload, Seal};
use hush_keys::{PayloadKey, SealContext};
use hush_proto::{Device, DeviceId, Seq, Wrap, WrapKey};

use super::SealIntent;
use crate::store::Board;
use crate::{Client, Error, Result, time};

/// Seals that are looked at, and keys that go in one note.
const KEYS_PER_NOTE: usize = 512;

impl Client {
    /// Encrypts a payload under a fresh key, for the recipient's devices as the roster now has them.
    pub(super) fn seal_event(&self, board: &Board, intent: &SealIntent) -> Result<Encoded> {
        let SealIntent { skeleton, sealing, label, by, payload, .. } = intent;
        let (key, context) = (
            PayloadKey::generate(),
            SealContext { board: board.id, sender: self.me.device, recipient: sealing.recipient },
        );
        let wrap = |(id, to): (DeviceId, WrapKey)| Ok((id, key.wrap(&context, id, &to)?.0.into()));
        let wraps = self.seal_recipients(board, intent)?.into_iter().map(wrap).collect::<Result<_>>()?;
        let (commitment, payload) = (key.commitment(&context), key.seal(&context, payload).into());
        let seal = Seal { label: label.clone(), commitment, wraps, payload, named: intent.named.is_some() };
        Ok(Encoded { skeleton: skeleton.clone(), content: Event::encode_content(by, &seal) })
    }

    /// The devices that a seal is for, each with the key to wrap it to.
    pub(crate) fn seal_recipients(&self, board: &Board, intent: &SealIntent) -> Result<Vec<(DeviceId, WrapKey)>> {
        let (sealing, revoked) = (intent.sealing, self.revoked_devices()?);
        let name = || self.member_name(board, sealing.recipient);
        let Some(member) = board.log.roster().current_member(sealing.recipient) else {
            return Err(Error::NoSuchMember { like: None, name: name()?, board: board.title() });
        };
        let meant = |(id, device): &(DeviceId, &Device)| {
            let usual = !device.kind.is_agent() || intent.agents.contains(id);
            intent.named.map_or(usual, |named| named == *id)
                && !device.kind.expired(self.now())
                && !revoked.contains(id)
        };
        let key = |(id, device): (DeviceId, &Device)| {
            let key = match sealing.is_short_lived() {
                true => device.short_key.map(|at| self.short_key_at(board, at)).transpose()?,
                false => Some(self.store.wrap_key(id)?),
            };
            Ok(key.map(|key| (id, key)))
        };
        let recipients =
            member.devices.live().filter(meant).map(key).filter_map(Result::transpose).collect::<Result<Vec<_>>>()?;
        if recipients.is_empty() { Err(Error::CannotReceive(name()?)) } else { Ok(recipients) }
    }

    fn short_key_at(&self, board: &Board, at: Seq) -> Result<WrapKey> {
        let header = self.store.record(board.no, at)?.record.decode_header().ok();
        header.and_then(|header| header.action.short_key().cloned()).ok_or(Error::DamagedStore)
    }

    /// Takes in a seal that has just been applied, if it is for this member.
    pub(super) fn take_seal(&self, board: &Board, seq: Seq, seal: &Seal) -> Result<()> {
        let entry = self.find_entry(board, seq.0)?;
        let Some(sealing) = entry.standing.sealing.filter(|sealing| sealing.recipient == self.me.member) else {
            return Ok(());
        };
        if sealing.is_short_lived() {
            let (context, wrap) = (self.context(board, &entry), self.own_wrap(seal));
            let unwrap = |short: &hush_keys::ShortKey| {
                short.unwrap(wrap.as_ref()?, &context, seal.commitment, self.me.device).ok()
            };
            if let Some(key) = self.store.short_keys(board.no, seq)?.iter().find_map(unwrap) {
                self.store.keep_payload_key(board.no, seq, &key, sealing.expires)?;
                if sealing.expired(time::now()) {
                    self.store.burn(board.no, seq)?;
                }
            }
        } else if !seal.named {
            self.store.add_lasting_seal(board.no, seq, sealing.own)?;
            if sealing.own {
                self.reveal(board, &entry, seal)?;
            }
        }
        Ok(())
    }

    fn reveal(&self, board: &Board, entry: &Entry, seal: &Seal) -> Result<()> {
        match self.lasting_key(board, entry, seal)?.and_then(|key| self.payload(board, entry, seal, &key)) {
            Some(Payload::Post(post)) => self.store.write(|| self.store.ledger(board.no).reveal(entry.seq, *post)),
            _ => Ok(()),
        }
    }

    /// Opens the own posts whose keys have come by the home board since they were applied.
    pub(super) fn reveal_own_posts(&self) -> Result<()> {
        if self.me.home.is_none() {
            return Ok(());
        }
        for (no, seq) in self.store.unread_own_posts()? {
            let board = self.store.board(no)?;
            if !self.store.seal_keys(board.id, seq)?.is_empty() {
                self.store.write(|| match (self.store.entry(no, seq)?, self.body_of(&board, seq)?) {
                    (Some(entry), Some(seal)) if entry.standing.state == hush_board::State::Sealed => {
                        self.reveal(&board, &entry, &seal)
                    }
                    _ => Ok(()),
                })?;
            }
        }
        Ok(())
    }

    pub(crate) fn payload(&self, board: &Board, entry: &Entry, seal: &Seal, key: &PayloadKey) -> Option<Payload> {
        Payload::decode(key.unseal(&self.context(board, entry), &seal.payload.0).ok()?.expose())
    }

    /// The key of a lasting seal: from this device's wrap, or else from the home board.
    pub(crate) fn lasting_key(&self, board: &Board, entry: &Entry, seal: &Seal) -> Result<Option<PayloadKey>> {
        let context = self.context(board, entry);
        let wrapped = self.own_wrap(seal).and_then(|wrap| {
            PayloadKey::from_wrap(&wrap, &context, seal.commitment, (self.me.device, &self.secret)).ok()
        });
        wrapped.map_or_else(|| self.shared_key(board, entry, seal), |key| Ok(Some(key)))
    }

    fn shared_key(&self, board: &Board, entry: &Entry, seal: &Seal) -> Result<Option<PayloadKey>> {
        let offered = self.store.seal_keys(board.id, entry.seq)?;
        Ok(offered.iter().find_map(|key| PayloadKey::committed(key, &self.context(board, entry), seal.commitment).ok()))
    }

    /// Whether a seal to this member is for this device, going by its wraps.
    pub(crate) fn may_open(&self, board: &Board, seq: Seq) -> Result<bool> {
        let seal = self.body_of::<Seal>(board, seq)?;
        Ok(seal.is_some_and(|seal| self.own_wrap(&seal).is_some() || !seal.named && self.me.home.is_some()))
    }

    pub(crate) fn own_wrap(&self, seal: &Seal) -> Option<Wrap> {
        seal.wraps.iter().find(|(device, _)| *device == self.me.device).map(|(_, wrap)| Wrap(wrap.0.to_vec()))
    }

    fn context(&self, board: &Board, entry: &Entry) -> SealContext {
        SealContext { board: board.id, sender: entry.standing.device, recipient: self.me.member }
    }

    /// Leaves on the home board the keys of seals that one of this member's devices has no wrap for.
    /// Exactly the devices that may open them read that board. Says whether there is more to do.
    pub(super) fn share_seal_keys(&self) -> Result<bool> {
        let Some(devices) = self.home_devices()?.filter(|devices| devices.is_live(self.me.device)) else {
            return Ok(false);
        };
        let newest = devices.live().map(|(_, device)| device.added).max().unwrap_or_default();
        if self.store.unchecked_seals(newest, 1)?.is_empty() {
            return Ok(false);
        }
        self.store.write(|| {
            let mut owed: HashMap<_, Vec<_>> = HashMap::new();
            for (no, seq) in self.store.unchecked_seals(newest, KEYS_PER_NOTE)? {
                let board = self.store.board(no)?;
                let entry = self.find_entry(&board, seq.0)?;
                if let Some(seal) = self.body_of::<Seal>(&board, seq)?
                    && devices.live().any(|(id, _)| seal.wraps.iter().all(|(device, _)| *device != id))
                    && self.shared_key(&board, &entry, &seal)?.is_none()
                    && let Some(key) = self.lasting_key(&board, &entry, &seal)?
                {
                    owed.entry(board.id).or_default().push((seq, key.expose().to_vec().into()));
                }
                self.store.mark_seal_checked(no, seq, newest)?;
            }
            for (board, keys) in owed {
                self.save(
                    "the keys of your seals, for your other devices",
                    [self.note(&Note::SealKeys { board, keys })?],
                )?;
            }
            Ok(true)
        })
    }
}
