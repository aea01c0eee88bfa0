//! Each board's verified log, and how far this device has got with it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use hush_board::Label;
use hush_proto::{
    Admitted, BoardId, Content, DeviceId, DeviceKeys, Head, Log, MemberId, Position, Role, Seq, Stamped, WrapKey, codec,
};
use rusqlite::Row;

use super::{Setting, Store, decoded, parsed, seq_at};
use crate::{Error, Result};

/// A board's number in this store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BoardNo(pub(super) i64);

impl BoardNo {
    const SEQ_BITS: u32 = 40;
    /// No log gets this far. A larger seq from outside finds nothing, not another board's rows.
    pub const LAST_SEQ: Seq = Seq((1 << Self::SEQ_BITS) - 1);

    pub(super) fn row(self, seq: Seq) -> i64 {
        self.0 << Self::SEQ_BITS | seq.min(Self::LAST_SEQ).0 as i64
    }

    pub(super) fn rows(self) -> (i64, i64) {
        (self.row(Seq(0)), self.row(Self::LAST_SEQ))
    }

    pub(super) fn split(row: i64) -> (Self, Seq) {
        (Self(row >> Self::SEQ_BITS), Seq(row as u64 & Self::LAST_SEQ.0))
    }
}

/// A board as the store had it at one moment.
#[derive(Clone, Debug)]
pub(crate) struct Board {
    pub no: BoardNo,
    pub id: BoardId,
    pub name: Option<Label>,
    /// If it is a direct board, the member whom its creator made it for.
    pub direct: Option<MemberId>,
    /// Whether the home board lists it.
    pub listed: bool,
    /// The device on which the person accepted that they are not on it.
    pub abandoned_by: Option<DeviceId>,
    /// A place that another device of this member has verified.
    pub pin: Option<Position>,
    pub log: Arc<Log>,
    /// Where the relay last said that the log ends.
    pub relay_end: Seq,
    /// The last record whose meaning is in the store.
    pub applied: Seq,
    /// How the relay misbehaved, if it has.
    pub stopped: Option<String>,
}

impl Board {
    pub fn tip(&self) -> Seq {
        self.log.tip().seq
    }

    /// Its name, or the start of its id until this device can read the name.
    pub fn title(&self) -> String {
        match &self.name {
            Some(name) => name.as_str().to_owned(),
            None if self.log.roster().is_home() => "(home)".to_owned(),
            None => format!("{:.12}", self.id),
        }
    }
}

const SELECT: &str =
    "SELECT no, id, name, stopped, listed, abandoned_by, pin, tip, head, relay_end, applied, direct FROM boards";

impl Store {
    pub fn add_board(&self, id: BoardId) -> Result<Board> {
        self.run("INSERT OR IGNORE INTO boards (id) VALUES (?)", [id.0])?;
        self.find_board(id)?.ok_or(Error::DamagedStore)
    }

    pub fn find_board(&self, id: BoardId) -> Result<Option<Board>> {
        self.one(&format!("{SELECT} WHERE id = ?"), [id.0], |row| self.read_board(row))
    }

    pub fn board(&self, no: BoardNo) -> Result<Board> {
        self.one(&format!("{SELECT} WHERE no = ?"), [no.0], |row| self.read_board(row))?.ok_or(Error::DamagedStore)
    }

    /// Every board, oldest first. The home board is the oldest.
    pub fn boards(&self) -> Result<Vec<Board>> {
        self.all(&format!("{SELECT} ORDER BY no"), [], |row| self.read_board(row))
    }

    // The outer query is still open, so the log is read from the same state as the row.
    fn read_board(&self, row: &Row<'_>) -> Result<Board> {
        let (no, id) = (BoardNo(row.get(0)?), BoardId(row.get(1)?));
        let tip = Position { seq: Seq(row.get(7)?), head: Head(row.get(8)?) };
        let cached = self
            .logs
            .borrow()
            .get(&no)
            .filter(|log| log.tip().position() == tip && log.roster().board() == id)
            .cloned();
        let log = match cached {
            Some(log) => log,
            None => {
                let stored = self.one("SELECT log FROM logs WHERE board = ?", [no.0], |row| decoded(row, 0))?;
                let log = Arc::new(stored.unwrap_or_else(|| Log::new(id)));
                self.logs.borrow_mut().insert(no, log.clone());
                log
            }
        };
        Ok(Board {
            no,
            id,
            name: parsed(row, 2)?,
            direct: row.get::<_, Option<_>>(11)?.map(MemberId),
            listed: row.get(4)?,
            abandoned_by: row.get::<_, Option<_>>(5)?.map(DeviceId),
            pin: row.get_ref(6)?.as_blob().ok().and_then(|pin| codec::decode(pin).ok()),
            log,
            relay_end: Seq(row.get(9)?),
            applied: Seq(row.get(10)?),
            stopped: row.get(3)?,
        })
    }

    pub fn save_log(&self, board: BoardNo, log: Log, relay_end: Seq) -> Result<()> {
        let (tip, relay_end) = (log.tip(), relay_end.min(BoardNo::LAST_SEQ));
        self.run("REPLACE INTO logs VALUES (?, ?)", (board.0, codec::encode(&log)))?;
        self.run(
            "UPDATE boards SET tip = ?, head = ?, relay_end = ? WHERE no = ?",
            (tip.seq.0, tip.head.0, relay_end.0, board.0),
        )?;
        self.logs.borrow_mut().insert(board, Arc::new(log));
        Ok(())
    }

    pub fn set_applied(&self, board: BoardNo, applied: Seq) -> Result<()> {
        self.run("UPDATE boards SET applied = ? WHERE no = ?", (applied.0, board.0)).map(drop)
    }

    pub fn set_stopped(&self, board: BoardNo, reason: Option<&str>) -> Result<()> {
        self.run("UPDATE boards SET stopped = ? WHERE no = ?", (reason, board.0)).map(drop)
    }

    pub fn add_record(&self, board: BoardNo, admitted: &Admitted) -> Result<()> {
        if !admitted.record.header().files.is_empty() {
            self.run("INSERT INTO records_with_files VALUES (?)", [board.row(admitted.stamp.seq)])?;
        }
        let stamped = codec::encode(&(admitted.stamp, admitted.record.record()));
        self.run(
            "INSERT INTO records VALUES (?, ?, ?)",
            (board.row(admitted.stamp.seq), admitted.author.role as u8, stamped),
        )
        .map(drop)
    }

    pub fn records_with_files(&self, board: BoardNo) -> Result<Vec<Seq>> {
        self.all("SELECT id FROM records_with_files WHERE id BETWEEN ? AND ?", board.rows(), |row| seq_at(row, 0))
    }

    pub fn record(&self, board: BoardNo, seq: Seq) -> Result<Stamped> {
        self.one("SELECT stamped FROM records WHERE id = ?", [board.row(seq)], |row| decoded(row, 0))?
            .ok_or(Error::DamagedStore)
    }

    /// Records in order, each with its author's role at the time, up to about `bytes` of them.
    pub fn records(&self, board: BoardNo, seqs: RangeInclusive<Seq>, mut bytes: usize) -> Result<Vec<(Stamped, Role)>> {
        let mut statement =
            self.db.prepare_cached("SELECT stamped, role FROM records WHERE id BETWEEN ? AND ? ORDER BY id")?;
        let mut rows = statement.query((board.row(*seqs.start()), board.row(*seqs.end())))?;
        let mut records = Vec::new();
        while bytes > 0
            && let Some(row) = rows.next()?
        {
            let stamped: Stamped = decoded(row, 0)?;
            bytes = bytes.saturating_sub(stamped.record.size());
            records.push((stamped, *Role::ALL.get(row.get::<_, usize>(1)?).ok_or(Error::DamagedStore)?));
        }
        Ok(records)
    }

    /// Drops a record's content on the authority of the purge at `by`.
    pub fn purge_record(&self, board: BoardNo, seq: Seq, by: Seq) -> Result<()> {
        let mut stamped = self.record(board, seq)?;
        if stamped.record.content().is_some() {
            self.set(Setting::Purged, &hush_keys::random::<16>())?;
            stamped.record.content = Content::Purged(by);
            self.replace_record(board, &stamped)?;
        }
        Ok(())
    }

    /// Replaces a record by one that differs in nothing but whether its content is there.
    pub fn replace_record(&self, board: BoardNo, stamped: &Stamped) -> Result<()> {
        self.run("UPDATE records SET stamped = ? WHERE id = ?", (codec::encode(stamped), board.row(stamped.stamp.seq)))
            .map(drop)
    }

    /// A device's id is the hash of its keys, so the same row serves every board.
    pub fn add_device_keys(&self, member: MemberId, keys: &DeviceKeys) -> Result<()> {
        self.run("INSERT OR IGNORE INTO wrap_keys VALUES (?, ?)", (keys.device_id(member).0, &keys.wrap.0)).map(drop)
    }

    pub fn wrap_key(&self, device: DeviceId) -> Result<WrapKey> {
        self.one("SELECT key FROM wrap_keys WHERE device = ?", [device.0], |row| Ok(WrapKey(row.get(0)?)))?
            .ok_or(Error::DamagedStore)
    }
}
