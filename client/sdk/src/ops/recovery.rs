//! The recovery phrase: making one, and coming back by it.

use hush_board::home::Note;
use hush_keys::{DeviceSecret, Phrase, PhraseError};
use hush_proto::link::RelayUrl;
use hush_proto::wire::{HomePointer, Request, Response};
use hush_proto::{Change, DeviceId, DeviceKeys, DeviceKind, Statement};
use serde::Serialize;
use zeroize::Zeroizing;

use crate::client::new_op;
use crate::setup::{Newcomer, knock};
use crate::store::Setting;
use crate::sync::Intent;
use crate::{BoardView, Client, DeviceView, Error, NewDevice, Options, Result};

/// A phrase that counts for nothing yet. Show it before [`Client::adopt_phrase`]: one that was
/// adopted and never seen could not be replaced.
pub struct NewPhrase {
    pub words: Zeroizing<String>,
    device: DeviceId,
    statement: Statement,
    pointer: Note,
}

#[derive(Debug, Serialize)]
pub struct Recovered {
    pub boards: Vec<BoardView>,
    /// The member's other devices, which are all out now.
    pub revoked: Vec<DeviceView>,
}

/// Whether this has fewer words than a phrase, so that more may be coming.
pub fn is_short_phrase(typed: &str) -> bool {
    matches!(Phrase::parse(typed), Err(PhraseError::Length(1..24)))
}

impl Client {
    /// Whether the member has a phrase. Only a person device that is approved can tell.
    pub fn has_phrase(&self) -> Result<Option<bool>> {
        Ok(self.home_devices()?.map(|devices| devices.recovery().is_some()))
    }

    /// Makes a phrase. If the member has one, `present` must be that one.
    pub fn new_phrase(&mut self, present: Option<&str>) -> Result<NewPhrase> {
        self.check_person("make a recovery phrase")?;
        let present = present.map(Phrase::parse).transpose()?.map(|phrase| phrase.device());
        self.prepare_write(true)?;
        let (member, home) = (self.me.member, self.home_board()?.ok_or(Error::DamagedStore)?);
        home.check_running()?;

        let (phrase, recovery) = (Phrase::generate(), self.home_devices()?.and_then(|devices| devices.recovery()));
        let secret = phrase.device();
        let add = Change::Add { keys: secret.public(), kind: DeviceKind::Recovery };
        let statement = match (recovery, present) {
            (None, _) => self.state(add),
            (Some(id), Some(present)) if present.public().device_id(member) == id => present.state(member, id, add),
            (Some(_), Some(_)) => return Err(Error::WrongPhrase),
            (Some(id), None) => return Err(Error::HasPhrase(self.phrase_origin(id)?)),
        };

        let pin = home.log.tip().position();
        let pointer = HomePointer {
            member,
            home: home.id,
            pin,
            signature: secret.sign(&HomePointer::digest(member, home.id, pin)),
        };
        self.ask_relay(&Request::SetHome { key: secret.verify_key(), pointer })?;
        Ok(NewPhrase {
            words: phrase.spell(),
            device: secret.public().device_id(member),
            statement,
            pointer: Note::Pointer { key: secret.verify_key(), pointer },
        })
    }

    /// Puts the phrase's device on every board, where it is granted each key from then on.
    pub fn adopt_phrase(&mut self, NewPhrase { device, statement, pointer, .. }: NewPhrase) -> Result<()> {
        let home = self.home_board()?.ok_or(Error::DamagedStore)?;
        let name = self.note(&Note::Device { id: device, name: "recovery phrase".parse()? })?;
        self.submit("your recovery phrase", [name, self.note(&pointer)?, (home.no, new_op(), Intent::State(statement))])
    }

    /// Says which device made the phrase, and when.
    pub(crate) fn phrase_origin(&self, recovery: DeviceId) -> Result<String> {
        let phrase = self.device_view(recovery)?;
        let maker = phrase.added_by.map(|id| self.device_view(id)).transpose()?.and_then(|maker| maker.name);
        Ok(format!(
            "by \"{}\" at {}",
            maker.as_deref().unwrap_or("an unnamed device"),
            crate::time::local(phrase.added.unwrap_or_default())
        ))
    }

    /// Makes this home the member's one device: every other is put out, on every board. The phrase
    /// is never stored, and stays good. Running it again resumes.
    pub fn recover(options: Options, relay: &RelayUrl, phrase: &str, device: &NewDevice) -> Result<(Self, Recovered)> {
        let secret = Phrase::parse(phrase)?.device();
        let Response::Home(pointer) = knock(&options, relay, (DeviceId::ZERO, &secret), |_| Ok(Request::FindHome))?
        else {
            return Err(Error::Garbled);
        };
        pointer.verify(secret.verify_key()).map_err(|_| Error::Garbled)?;

        let mut client = match Self::existing(options)? {
            Ok(client) if client.recovering && client.me.member == pointer.member => client,
            Ok(client) => return Err(Error::AlreadySetUp(client.home.path().into())),
            Err(options) => Newcomer::new(relay, Some(pointer.member), device).settle(options, |client| {
                client.store.list_board(pointer.home, pointer.pin)?;
                client.store.set(Setting::Recovering, &()).map(|()| Some(pointer.home))
            })?,
        };
        client.recovering = false;
        let keys = client.secret.public();
        client.acting_as(secret, |recovery| recovery.reset_to(keys))?;

        let name = client.note(&Note::Device { id: client.me.device, name: client.me.device_name.clone() })?;
        let job = client.store.write(|| {
            client.store.unset(Setting::Recovering).and_then(|()| client.save("this device's name", [name]))
        })?;
        client.deliver(job)?;
        let revoked = client.device_views()?.into_iter().filter(|device| device.revoked).collect();
        let recovered = Recovered { boards: client.board_views()?, revoked };
        Ok((client, recovered))
    }

    fn acting_as(&mut self, secret: DeviceSecret, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let device = std::mem::replace(&mut self.me.device, secret.public().device_id(self.me.member));
        let secret = std::mem::replace(&mut self.secret, secret);
        let result = work(self);
        (self.me.device, self.secret, self.connection) = (device, secret, None);
        result
    }

    /// As the recovery device: collects every key, and leaves one person device.
    fn reset_to(&mut self, keys: DeviceKeys) -> Result<()> {
        self.synchronise()?;
        let home = self.home_board()?.ok_or(Error::DamagedStore)?;
        home.check_running()?;
        let devices =
            self.home_devices()?.filter(|devices| devices.is_live(self.me.device)).ok_or(Error::WrongPhrase)?;

        let id = keys.device_id(self.me.member);
        if !devices.is_live(id) {
            let reset = self.state(Change::Reset { number: devices.resets().saturating_add(1), keep: vec![keys] });
            self.submit(
                "the recovery, which only `hush recover` can finish,",
                [(home.no, new_op(), Intent::State(reset))],
            )?;
        }
        // The new device could not finish a board that the phrase has not let it onto.
        for board in self.visible_boards()? {
            if self.author_on(&board).is_some() && board.log.roster().live_device(id).is_none() {
                board.check_running()?;
                return Err(self.troubles.remove(&board.no).unwrap_or(Error::Contended));
            }
        }
        Ok(())
    }
}
