//! Who this device is, and what its member's home board has told it.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use hush_board::Label;
use hush_board::home::{Contact, Note};
use hush_proto::wire::HomePointer;
use hush_proto::{BoardId, DeviceId, Introduction, MemberId, Position, Statement, VerifyKey, codec};
use serde::{Deserialize, Serialize};

use super::{BoardNo, Store, decoded, parsed};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) enum Setting {
    Identity,
    /// The login request that waits for an answer.
    Login,
    /// The keys of the member's first device.
    FirstDevice,
    /// The member's own choice of handle.
    Name,
    /// Set while `recover` has not finished.
    Recovering,
    WordsVersion,
    /// Set, to a new value, by each purge that the store has not been rewritten for.
    Purged,
}

impl Setting {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Identity => "identity",
            Self::Login => "login",
            Self::FirstDevice => "first device",
            Self::Name => "name",
            Self::Recovering => "recovering",
            Self::WordsVersion => "words version",
            Self::Purged => "purged",
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub relay: String,
    pub member: MemberId,
    pub device: DeviceId,
    pub device_name: Label,
    /// Unknown until a login is answered. An agent device has none.
    pub home: Option<BoardId>,
}

impl Store {
    pub fn add_statements(&self, statements: &[Statement]) -> Result<()> {
        let add = |statement| self.run("INSERT INTO statements (statement) VALUES (?)", [codec::encode(statement)]);
        statements.iter().try_for_each(|statement| add(statement).map(drop))
    }

    /// This member, with every statement in the order in which the home board took them.
    pub fn introduction(&self) -> Result<Introduction> {
        let first = self.setting(Setting::FirstDevice)?.ok_or(Error::DamagedStore)?;
        Ok(Introduction {
            first,
            statements: self.all("SELECT statement FROM statements ORDER BY no", [], |row| decoded(row, 0))?,
        })
    }

    /// Takes in a note from the home board. The first word on each matter stands, so a stolen device
    /// cannot rename the others, or stop a board with a false pin.
    pub fn take_note(&self, note: Note, by: DeviceId) -> Result<()> {
        match note {
            Note::Profile { name } => {
                self.run("INSERT OR IGNORE INTO settings VALUES (?, ?)", (Setting::Name.name(), codec::encode(&name)))?;
            }
            Note::Device { id, name } => {
                self.run("INSERT OR IGNORE INTO device_names VALUES (?, ?)", (id.0, name.as_str()))?;
            }
            Note::Listed { board, pin } => self.list_board(board, pin)?,
            Note::Abandoned { board } => {
                self.run("UPDATE boards SET abandoned_by = ? WHERE id = ?", [by.0, board.0])?;
            }
            Note::Pointer { key, pointer } => {
                self.run("INSERT OR IGNORE INTO home_pointers VALUES (?, ?)", (key.0, codec::encode(&pointer)))?;
            }
            Note::Contact { member, standing } => {
                self.run("REPLACE INTO contacts VALUES (?, ?)", (member.0, codec::encode(&standing)))?;
            }
            Note::SealKeys { board, keys } => {
                for (seq, key) in keys.into_iter().filter(|(seq, _)| *seq <= BoardNo::LAST_SEQ) {
                    self.run("INSERT OR IGNORE INTO seal_keys VALUES (?, ?, ?)", (board.0, seq.0, &*key.0))?;
                }
            }
        }
        Ok(())
    }

    pub fn contact(&self, member: MemberId) -> Result<Option<Contact>> {
        Ok(self.one("SELECT standing FROM contacts WHERE member = ?", [member.0], |row| decoded(row, 0))?.flatten())
    }

    pub fn list_board(&self, board: BoardId, pin: Position) -> Result<()> {
        let sql =
            "INSERT INTO boards (id, listed, pin) VALUES (?, 1, ?)
                   ON CONFLICT DO UPDATE SET listed = 1, abandoned_by = NULL, pin = coalesce(pin, iif(tip = 0, excluded.pin))";
        self.run(sql, (board.0, codec::encode(&pin))).map(drop)
    }

    pub fn home_pointer(&self, key: VerifyKey) -> Result<Option<HomePointer>> {
        self.one("SELECT pointer FROM home_pointers WHERE key = ?", [key.0], |row| decoded(row, 0))
    }

    pub fn add_revocation(&self, device: DeviceId, signer: DeviceId) -> Result<()> {
        self.run("INSERT OR IGNORE INTO revocations VALUES (?, ?)", [device.0, signer.0]).map(drop)
    }

    /// Each revoked device, with the one that revoked it.
    pub fn revocations(&self) -> Result<Vec<(DeviceId, DeviceId)>> {
        self.all("SELECT device, signer FROM revocations", [], |row| Ok((DeviceId(row.get(0)?), DeviceId(row.get(1)?))))
    }

    pub fn device_name(&self, device: DeviceId) -> Result<Option<Label>> {
        Ok(self.one("SELECT name FROM device_names WHERE device = ?", [device.0], |row| parsed(row, 0))?.flatten())
    }

    pub fn tie_folder(&self, folder: &Path, board: BoardNo) -> Result<()> {
        self.run("REPLACE INTO folders VALUES (?, ?)", (folder.as_os_str().as_bytes(), board.0)).map(drop)
    }

    /// The board that is tied to this folder, or to the nearest one above it.
    pub fn folder_board(&self, folder: &Path) -> Result<Option<BoardNo>> {
        let tied = |path: &Path| {
            self.one("SELECT board FROM folders WHERE path = ?", [path.as_os_str().as_bytes()], |row| {
                Ok(BoardNo(row.get(0)?))
            })
        };
        folder.ancestors().find_map(|path| tied(path).transpose()).transpose()
    }
}
