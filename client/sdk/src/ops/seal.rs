//! Sealing a secret for one member, and opening it.

use std::collections::HashMap;

use hush_board::home::Note;
use hush_board::{Byline, Encoded, Entry, Event, Kind, OpId, Seal, State};
use hush_keys::{PayloadKey, SealContext, Secret};
use hush_proto::{MemberId, Wrap};
use zeroize::Zeroizing;

use crate::client::new_op;
use crate::select::Needs;
use crate::store::Board;
use crate::sync::Intent;
use crate::{Client, EntryView, Error, Result};

/// With a wrap for each device that a member can have, this much fits in a record.
pub const SECRET_BYTES: usize = 48 * 1024 - 8;
const LABEL_BYTES: usize = 256;
/// Seals that are looked at, and keys that go in one note.
const KEYS_PER_NOTE: usize = 512;

impl Client {
    /// Posts a secret that only `recipient`'s devices can open.
    pub fn seal(&mut self, recipient: &str, label: Option<String>, secret: &Secret) -> Result<EntryView> {
        match secret.expose().len() {
            0 => return Err(Error::Empty("secret")),
            length if length > SECRET_BYTES => return Err(Error::TooLarge { what: "secret", limit: SECRET_BYTES }),
            _ if label.as_ref().is_some_and(|label| label.len() > LABEL_BYTES) => {
                return Err(Error::TooLarge { what: "label", limit: LABEL_BYTES });
            }
            _ => {}
        }
        let (board, _) = self.board_to_write(Needs { named_board: true, ..Needs::POST })?;
        let (recipient, op) = (self.current_member(&board, recipient)?, new_op());
        let intent =
            Intent::Seal { recipient, label, by: self.byline(), secret: Zeroizing::new(secret.expose().to_vec()) };
        self.submit(&format!("your seal for @{}", self.member_name(&board, recipient)?), [(board.no, op, intent)])?;
        self.written(&board, op)
    }

    /// Encrypts a secret under a fresh key, for the recipient's devices as the roster now has them.
    pub(crate) fn seal_event(
        &self,
        board: &Board,
        op: OpId,
        recipient: MemberId,
        label: Option<String>,
        by: &Byline,
        secret: &[u8],
    ) -> Result<Encoded> {
        let Some(member) = board.log.roster().current_member(recipient) else {
            return Err(Error::NoSuchMember { name: self.member_name(board, recipient)?, board: board.title() });
        };
        let (key, context) =
            (PayloadKey::generate(), SealContext { board: board.id, sender: self.me.device, recipient });
        let devices = member.devices.live().filter(|(_, device)| !device.kind.is_agent());
        let wraps = devices
            .map(|(id, _)| Ok((id, key.wrap(&context, id, &self.store.wrap_key(id)?)?.0.into())))
            .collect::<Result<_>>()?;
        let seal =
            Seal { label, commitment: key.commitment(&context), wraps, payload: key.seal(&context, secret).into() };
        Ok(Event::encode(op, Kind::Seal { recipient }, by, &seal))
    }

    /// The secret, exactly as it was sealed.
    pub fn unseal(&mut self, seq: u64) -> Result<Secret> {
        let board = self.board_to_read()?;
        let entry = self.find_entry(&board, seq)?;
        match (entry.recipient, entry.standing.state) {
            (None, _) => return Err(Error::WrongEntry { seq, is: "not a seal", done: "unsealed" }),
            (Some(other), _) if other != self.me.member => {
                return Err(Error::SealedForOther { seq, recipient: self.member_name(&board, other)? });
            }
            (_, state @ (State::Retracted | State::Purged)) => {
                return Err(Error::SealGone { seq, state: state.name() });
            }
            _ => {}
        }
        let seal: Seal = self.body_of(&board, entry.seq)?.ok_or(Error::BadSeal(seq))?;
        let context = self.context(&board, &entry);
        let wrapped = seal.wraps.iter().any(|(device, _)| *device == self.me.device);
        let key = self
            .wrapped_key(&seal, &context)
            .map_or_else(|| self.shared_key(&board, &entry, &seal), |key| Ok(Some(key)))?;
        let key = key.ok_or(if wrapped { Error::BadSeal(seq) } else { Error::SealKeyPending(seq) })?;
        key.unseal(&context, &seal.payload.0).map_err(|_| Error::BadSeal(seq))
    }

    fn context(&self, board: &Board, entry: &Entry) -> SealContext {
        SealContext { board: board.id, sender: entry.standing.device, recipient: self.me.member }
    }

    fn wrapped_key(&self, seal: &Seal, context: &SealContext) -> Option<PayloadKey> {
        let (_, wrap) = seal.wraps.iter().find(|(device, _)| *device == self.me.device)?;
        PayloadKey::from_wrap(&Wrap(wrap.0.to_vec()), context, seal.commitment, (self.me.device, &self.secret)).ok()
    }

    /// The seal's key, if one of this member's devices has left it on the home board.
    fn shared_key(&self, board: &Board, entry: &Entry, seal: &Seal) -> Result<Option<PayloadKey>> {
        let offered = self.store.seal_keys(board.id, entry.seq)?;
        Ok(offered.iter().find_map(|key| PayloadKey::committed(key, &self.context(board, entry), seal.commitment).ok()))
    }

    /// Leaves on the home board the keys of seals that one of this member's devices has no wrap for.
    /// Exactly the devices that may open them read that board. Says whether there is more to do.
    pub(crate) fn share_seal_keys(&self) -> Result<bool> {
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
                    && let Some(key) = self.wrapped_key(&seal, &self.context(&board, &entry))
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
