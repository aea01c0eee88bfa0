//! What protects a device's keys, and giving the device up.

use std::time::Duration;

use hush_board::Seal;
use hush_keys::{KeyFile, Keystore, KeystoreError, Protection};
use hush_proto::{DeviceKind, Violation};

use crate::client::new_op;
use crate::home::Home;
use crate::sync::Intent;
use crate::{Client, EntryView, Error, Notice, Observer, Options, Passphrase, Result};

/// How long a home stays unlocked, unless told otherwise.
pub const UNLOCKED_FOR: Duration = Duration::from_secs(8 * 60 * 60);

/// Protects keys in the way that was asked for, or else in the best way that works here.
pub(crate) fn protect(
    home: &Home,
    keys: &Keystore,
    wish: Option<Protection>,
    observer: &dyn Observer,
) -> Result<KeyFile> {
    let under_passphrase = || {
        let passphrase = observer.passphrase(Passphrase::New).filter(|passphrase| !passphrase.expose().is_empty())?;
        Some(KeyFile::under_passphrase(keys, &passphrase).inspect(|file| {
            if file.unlock(&passphrase, UNLOCKED_FOR).is_ok() {
                observer.notice(Notice::Unlocked);
            }
        }))
    };
    let file = match wish {
        Some(Protection::Keychain) => KeyFile::in_keychain(keys),
        Some(Protection::Passphrase) => under_passphrase().ok_or(Error::NoPassphrase)?,
        Some(Protection::File | Protection::Token) => Ok(KeyFile::plain(keys)),
        None => KeyFile::in_keychain(keys).or_else(|_| under_passphrase().unwrap_or_else(|| Ok(KeyFile::plain(keys)))),
    };
    file.map_err(home.key_error())
}

impl Options {
    /// Lets later commands open this home without its passphrase, for a time. Says what protects it.
    pub fn unlock(&self, time: Duration) -> Result<Protection> {
        let (home, file) = self.key_file()?;
        if file.protection() == Protection::Passphrase {
            let passphrase = self.observer.passphrase(Passphrase::Present).ok_or(KeystoreError::Locked);
            passphrase.and_then(|passphrase| file.unlock(&passphrase, time)).map_err(home.key_error())?;
        }
        Ok(file.protection())
    }

    /// Makes later commands need the passphrase again. Those that are running go on.
    pub fn lock(&self) -> Result<()> {
        let (_, file) = self.key_file()?;
        if file.protection() != Protection::Passphrase {
            return Err(Error::NothingToLock);
        }
        file.lock();
        Ok(())
    }

    fn key_file(&self) -> Result<(Home, KeyFile)> {
        if self.token.is_some() {
            return Err(Violation::WrongDeviceKind.into());
        }
        let home = Home::locate(self.home.as_deref())?;
        let file = home.key_file()?.ok_or_else(|| Error::NotSetUp(home.path().into()))?;
        Ok((home, file))
    }

    /// Changes what protects this home's keys, or its passphrase.
    pub fn protect(&self, wish: Protection) -> Result<()> {
        let (home, old) = self.key_file()?;
        let keys = old.open(|| self.observer.passphrase(Passphrase::Present)).map_err(home.key_error())?;
        home.write_key_file(&protect(&home, &keys, Some(wish), &*self.observer)?)?;
        old.retire().map_err(home.key_error())
    }
}

impl Client {
    /// Checks that no write and no board would be lost with this device. Gives the seals that no
    /// later device could open.
    pub fn plan_logout(&mut self) -> Result<Vec<EntryView>> {
        match self.prepare_write(true) {
            Err(Error::Revoked | Error::NotApproved { .. }) => return Ok(Vec::new()),
            other => other?,
        }
        if !self.store.jobs()?.is_empty() {
            return Err(Error::OutboxNotEmpty);
        }
        let alone = self.home_devices()?.is_some_and(|devices| devices.live().all(|(id, _)| id == self.me.device));
        let on_a_board = self
            .visible_boards()?
            .iter()
            .any(|board| self.author_on(board).is_some_and(|me| me.kind == DeviceKind::Person));
        if alone && on_a_board {
            return Err(Error::LastDevice);
        }
        let mut lost = Vec::new();
        for board in self.visible_boards()? {
            for entry in self.store.secrets(board.no)? {
                let named_here = self
                    .body_of::<Seal>(&board, entry.seq)?
                    .is_some_and(|seal| seal.named && self.own_wrap(&seal).is_some());
                if named_here && entry.secret().is_some_and(|seal| !seal.is_short_lived())
                    || self.store.payload_key(board.no, entry.seq)?.flatten().is_some()
                {
                    lost.push(self.view(&board, entry)?);
                }
            }
        }
        Ok(lost)
    }

    /// Revokes this device on every board, and then erases its home.
    pub fn logout(mut self) -> Result<()> {
        let boards = self.store.boards()?.into_iter().filter(|board| self.author_on(board).is_some());
        let steps: Vec<_> =
            boards.map(|board| (board.no, new_op(), Intent::Revoke { device: self.me.device })).collect();
        if !steps.is_empty() {
            self.submit("this device's revocation", steps)?;
        }
        let Self { home, store, .. } = self;
        drop(store);
        let file = home.key_file()?;
        home.erase()?;
        file.map_or(Ok(()), |file| file.retire().map_err(home.key_error()))
    }
}
