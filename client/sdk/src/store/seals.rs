//! The keys of seals: those that last, and those that are destroyed.

use hush_board::{Label, OpId};
use hush_keys::{PayloadKey, ShortKey};
use hush_proto::{BoardId, DeviceId, Seq, Time, WrapKey};
use zeroize::Zeroizing;

use super::{BoardNo, Store, blob, parsed};
use crate::{Error, Result};

/// A device's word that it opened a seal.
pub(crate) struct Opening {
    pub device: DeviceId,
    pub name: Option<Label>,
    pub time: Time,
}

impl Store {
    pub fn add_lasting_seal(&self, board: BoardNo, seal: Seq, unread: bool) -> Result<()> {
        self.run("INSERT INTO seals (id, unread) VALUES (?, ?)", (board.row(seal), unread)).map(drop)
    }

    /// Own posts that this device has not opened.
    pub fn unread_own_posts(&self) -> Result<Vec<(BoardNo, Seq)>> {
        self.all("SELECT id FROM seals INDEXED BY seals_unread WHERE unread", [], |row| Ok(BoardNo::split(row.get(0)?)))
    }

    /// What the member's devices have offered as the key of a seal.
    pub fn seal_keys(&self, board: BoardId, seal: Seq) -> Result<Vec<Zeroizing<Vec<u8>>>> {
        self.all("SELECT key FROM seal_keys WHERE board = ? AND seq = ?", (board.0, seal.0), |row| {
            Ok(Zeroizing::new(row.get(0)?))
        })
    }

    /// Seals that a device added at or before the home record `added` may be unable to open.
    pub fn unchecked_seals(&self, added: Seq, limit: usize) -> Result<Vec<(BoardNo, Seq)>> {
        self.all("SELECT id FROM seals WHERE checked < ? LIMIT ?", (added.0, limit), |row| {
            Ok(BoardNo::split(row.get(0)?))
        })
    }

    pub fn mark_seal_checked(&self, board: BoardNo, seal: Seq, added: Seq) -> Result<()> {
        self.run("UPDATE seals SET checked = ? WHERE id = ?", (added.0, board.row(seal))).map(drop)
    }

    /// In the log's order, one for each device.
    pub fn openings(&self, board: BoardNo, seal: Seq) -> Result<Vec<Opening>> {
        self.all("SELECT device, name, time FROM openings WHERE target = ? ORDER BY id", [board.row(seal)], |row| {
            Ok(Opening { device: DeviceId(row.get(0)?), name: parsed(row, 1)?, time: Time(row.get(2)?) })
        })
    }

    /// A short-lived key that is on disk and not yet in the log.
    pub fn next_short_key(&self, board: BoardNo) -> Result<WrapKey> {
        let sql = "SELECT public FROM short_keys WHERE board = ? AND published IS NULL";
        self.one(sql, [board.0], |row| Ok(WrapKey(row.get(0)?)))?
            .map_or_else(|| self.add_short_key(board, &ShortKey::generate()), Ok)
    }

    pub fn add_short_key(&self, board: BoardNo, key: &ShortKey) -> Result<WrapKey> {
        let public = key.public();
        self.run("INSERT INTO short_keys (board, public, key) VALUES (?, ?, ?)", (board.0, &public.0, key.expose()))?;
        Ok(public)
    }

    pub fn publish_short_key(&self, board: BoardNo, public: &WrapKey, at: Seq) -> Result<()> {
        self.run("UPDATE short_keys SET published = ? WHERE board = ? AND public = ?", (at.0, board.0, &public.0))
            .map(drop)
    }

    /// The keys that a seal at this seq may be wrapped to.
    pub fn short_keys(&self, board: BoardNo, seal: Seq) -> Result<Vec<ShortKey>> {
        let sql = "SELECT key FROM short_keys WHERE board = ? AND published < ?";
        self.all(sql, (board.0, seal.0), |row| ShortKey::restore(blob(row, 0)?).ok_or(Error::DamagedStore))
    }

    pub(super) fn use_short_key(&self, board: BoardNo, seal: Seq) -> Result<()> {
        self.run(
            "UPDATE short_keys SET used = ?2 WHERE board = ?1 AND published < ?2 AND used IS NULL",
            (board.0, seal.0),
        )
        .map(drop)
    }

    /// Whether this home holds the key that was published at this seq, and no seal is wrapped to it.
    pub fn has_fresh_short_key(&self, board: BoardNo, published: Seq) -> Result<bool> {
        let sql = "SELECT 1 FROM short_keys WHERE board = ? AND published = ? AND used IS NULL";
        Ok(self.one(sql, (board.0, published.0), |_| Ok(()))?.is_some())
    }

    /// Keeps the key of a short-lived seal, unless that has been burnt.
    pub fn keep_payload_key(&self, board: BoardNo, seal: Seq, key: &PayloadKey, expires: Option<Time>) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO payload_keys (id, key, expires) VALUES (?, ?, ?)";
        self.run(sql, (board.row(seal), key.expose(), expires.map(|time| time.0))).map(drop)
    }

    /// `Some(None)` if it was burnt, and `None` if this home never had it.
    pub fn payload_key(&self, board: BoardNo, seal: Seq) -> Result<Option<Option<PayloadKey>>> {
        self.one("SELECT key FROM payload_keys WHERE id = ?", [board.row(seal)], |row| {
            Ok(blob(row, 0).ok().and_then(PayloadKey::restore))
        })
    }

    /// The operation by which this home opens a seal: the one that it has tried before, or else `op`.
    pub fn claim(&self, board: BoardNo, seal: Seq, op: OpId) -> Result<OpId> {
        let sql = "UPDATE payload_keys SET claim = coalesce(claim, ?) WHERE id = ? RETURNING claim";
        self.all(sql, (op.0, board.row(seal)), |row| Ok(OpId(row.get(0)?)))?.pop().ok_or(Error::DamagedStore)
    }

    pub fn burn(&self, board: BoardNo, seal: Seq) -> Result<()> {
        self.destroy(
            "UPDATE payload_keys SET key = NULL, spacer = NULL WHERE id = ? AND key IS NOT NULL",
            [board.row(seal)],
        )
    }

    /// Burns a seal that opens once, unless its first opening is this home's.
    pub(super) fn burn_if_lost(&self, board: BoardNo, seal: Seq) -> Result<()> {
        let sql = "UPDATE payload_keys SET key = NULL, spacer = NULL WHERE id = ?1 AND key IS NOT NULL
                   AND claim IS NOT (SELECT op FROM openings WHERE target = ?1 ORDER BY id LIMIT 1)";
        self.destroy(sql, [board.row(seal)])
    }

    /// Burns the seals that have expired, and destroys each short-lived key that has been replaced or
    /// that would open a burnt seal. A board's keys wait until all of its records are applied.
    pub fn burn_due(&self, now: Time) -> Result<()> {
        const EXPIRED: &str = "key IS NOT NULL AND expires <= ?";
        const SPENT: &str = "published IS NOT NULL AND (SELECT applied = tip FROM boards WHERE no = board) AND (
            published < (SELECT max(published) FROM short_keys AS later WHERE later.board = short_keys.board)
            OR used IS NOT NULL AND EXISTS (
                SELECT 1 FROM payload_keys WHERE key IS NULL AND id BETWEEN (board << 40) + used AND ((board + 1) << 40) - 1
            ))";
        // Looked for first, since a write would wait for other processes.
        if self.one(&format!("SELECT 1 FROM payload_keys WHERE {EXPIRED}"), [now.0], |_| Ok(()))?.is_some() {
            self.destroy(&format!("UPDATE payload_keys SET key = NULL, spacer = NULL WHERE {EXPIRED}"), [now.0])?;
        }
        if self.one(&format!("SELECT 1 FROM short_keys WHERE {SPENT}"), [], |_| Ok(()))?.is_some() {
            self.destroy(&format!("DELETE FROM short_keys WHERE {SPENT}"), [])?;
        }
        Ok(())
    }

    /// Runs a statement that removes keys, and leaves no trace of them in the files.
    pub(super) fn destroy(&self, sql: &str, params: impl rusqlite::Params) -> Result<()> {
        self.write(|| {
            if self.run(sql, params)? > 0 {
                self.erase_on_commit();
            }
            Ok(())
        })
    }
}
