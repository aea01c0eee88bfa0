//! Sealing a secret for one member, and seeing what became of it.

use std::time::Duration;

use hush_board::{Event, Kind, Payload, Sealing, State};
use hush_proto::{DeviceId, Seq};
use serde::Serialize;
use zeroize::Zeroizing;

use crate::client::new_op;
use crate::limits::{PAYLOAD_BYTES, SEAL_LABEL_BYTES};
use crate::select::Needs;
use crate::store::Board;
use crate::sync::{Intent, SealIntent};
use crate::{Client, EntryView, Error, MemberView, OnSecret, Result, Source, time};

#[derive(Clone, Debug, Default)]
pub struct NewSeal {
    pub recipient: String,
    /// The whole board can read it.
    pub label: Option<String>,
    /// It opens on one device, once.
    pub once: bool,
    pub life: Option<Duration>,
    /// The one device that it is for, by name or id. That is the only way to seal for an agent device.
    pub device: Option<String>,
}

/// A seal that can be made, once there is a secret to put in it.
pub struct SealPlan {
    pub board: String,
    pub recipient: MemberView,
    place: Board,
    life: Option<Duration>,
    intent: SealIntent,
}

#[derive(Debug, Serialize)]
pub struct SealView {
    #[serde(flatten)]
    pub entry: EntryView,
    /// `waiting`, `opened`, `expired` (unopened) or `cancelled`.
    pub status: &'static str,
}

impl Client {
    /// Checks that the recipient can be sealed for, before anyone types a secret.
    pub fn plan_seal(&mut self, new: NewSeal) -> Result<SealPlan> {
        let NewSeal { recipient, mut label, once, life, device } = new;
        if let Some(label) = &mut label {
            OnSecret::Refuse.screen("label", label)?;
            (label.len() <= SEAL_LABEL_BYTES)
                .then_some(())
                .ok_or(Error::TooLarge { what: "label", limit: SEAL_LABEL_BYTES })?;
        }
        let (board, _) = self.board_to_write(Needs { named_board: true, ..Needs::POST })?;
        let recipient = self.current_member(&board, &recipient)?;
        let named: Option<DeviceId> = device.map(|name| self.find_device_of(&board, recipient, &name)).transpose()?;

        let sealing = Sealing { recipient, once, expires: life.map(|life| self.now().plus(life)), own: false };
        let is_agent = |id| board.log.roster().device(id).is_some_and(|(_, device)| device.kind.is_agent());
        if sealing.is_short_lived() && named.is_some_and(is_agent) {
            return Err(Error::AgentsKeepSecrets);
        }
        let intent = SealIntent { label, named, ..SealIntent::new(sealing, self.byline()) };
        self.seal_recipients(&board, &intent)?;
        Ok(SealPlan {
            board: board.title(),
            recipient: self.member_view(&board, recipient)?,
            place: board,
            life,
            intent,
        })
    }

    /// Posts a secret of any size that only its recipient's devices can open.
    pub fn seal(
        &mut self,
        SealPlan { place: board, life, mut intent, recipient, .. }: SealPlan,
        mut source: Source,
    ) -> Result<EntryView> {
        let payload = match source.peek(PAYLOAD_BYTES - 1)? {
            Some([]) => return Err(Error::Empty("secret")),
            Some(secret) => Payload::Secret(Zeroizing::new(secret.to_vec())),
            None => {
                let file = self.upload(&board, source, &(intent.sealing.recipient, intent.named))?;
                intent.files.push(file.id);
                Payload::File(file)
            }
        };
        // Its time runs from now, however long the typing or the upload took.
        intent.sealing.expires = life.map(|life| self.now().plus(life));
        let (op, Sealing { recipient: member, once, expires, .. }) = (new_op(), intent.sealing);
        (intent.skeleton, intent.payload) = (
            Event::encode_skeleton(op, Kind::Seal { recipient: member, once, expires, invites: false }, &self.byline()),
            payload.encode(),
        );
        self.submit(&format!("your seal for @{}", recipient.handle), [(board.no, op, Intent::Seal(intent))])?;
        self.written(&board, op)
    }

    /// The seals that this member has sent or been sent, oldest first.
    pub fn seals(&mut self) -> Result<Vec<SealView>> {
        let board = self.board_to_read()?;
        let mine = |entry: &hush_board::Entry| {
            entry.standing.author == self.me.member
                || entry.secret().is_some_and(|seal| seal.recipient == self.me.member)
        };
        self.store.secrets(board.no)?.into_iter().filter(mine).map(|entry| self.seal_view(&board, entry)).collect()
    }

    /// Purges a seal, so that it no longer opens on any device that syncs.
    pub fn cancel_seal(&mut self, seq: u64) -> Result<SealView> {
        let (board, me) = self.board_to_write(Needs::default())?;
        let entry = self.find_entry(&board, seq)?;
        entry.secret().ok_or(Error::WrongEntry { seq, is: "not a seal", done: "cancelled" })?;
        if !entry.standing.may_purge(&me) {
            return Err(Error::NotYours(seq));
        } else if entry.standing.author != me.member || entry.by.session != self.options.session {
            self.check_no_session("cancel a seal that it did not make")?;
        }
        let entry = self.purge_entry(&board, Seq(seq), Vec::new(), None)?;
        self.seal_view(&board, entry)
    }

    pub(crate) fn seal_view(&self, board: &Board, entry: hush_board::Entry) -> Result<SealView> {
        let (state, expired) = (entry.standing.state, entry.secret().is_some_and(|seal| seal.expired(time::now())));
        let entry = self.view(board, entry)?;
        let status = match state {
            State::Retracted | State::Purged => "cancelled",
            _ if !entry.opened.is_empty() => "opened",
            _ if expired => "expired",
            _ => "waiting",
        };
        Ok(SealView { entry, status })
    }
}
