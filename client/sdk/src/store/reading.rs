//! Read positions: one for each board and session, on this device alone.

use std::ops::RangeInclusive;

use hush_board::{Entry, Handle};
use hush_proto::{DeviceId, Seq};

use super::entries::{COLUMNS, read_entry};
use super::{BoardNo, Store};
use crate::Result;

/// Someone with a read position. What they wrote themselves is never unread.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub device: DeviceId,
    pub session: Option<&'a Handle>,
}

impl<'a> Reader<'a> {
    fn name(self) -> &'a str {
        self.session.map_or("", Handle::as_str)
    }
}

const BY_OTHERS: &str = "NOT hidden AND NOT (device = ?3 AND coalesce(session, '') = ?4)";

impl Store {
    pub fn position(&self, board: BoardNo, reader: Reader<'_>) -> Result<Seq> {
        let sql = "SELECT seq FROM positions WHERE board = ? AND session = ?";
        Ok(self.one(sql, (board.0, reader.name()), |row| Ok(Seq(row.get(0)?)))?.unwrap_or_default())
    }

    /// Moves the position forward, never back.
    pub fn mark_read(&self, board: BoardNo, reader: Reader<'_>, through: Seq) -> Result<()> {
        if self.position(board, reader)? < through {
            let sql = "INSERT INTO positions VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET seq = max(seq, excluded.seq)";
            self.run(sql, (board.0, reader.name(), through.0))?;
        }
        Ok(())
    }

    /// Moves the position over the reader's own entries, so that no later look passes them again.
    pub fn skip_own(&self, board: BoardNo, reader: Reader<'_>, applied: Seq) -> Result<()> {
        let unread = self.by_others(board, reader, self.position(board, reader)?.next()..=applied, 1)?;
        self.mark_read(board, reader, unread.first().map_or(applied, |entry| Seq(entry.seq.0 - 1)))
    }

    /// The first `limit` entries in a range that the reader did not write.
    pub fn by_others(
        &self,
        board: BoardNo,
        reader: Reader<'_>,
        seqs: RangeInclusive<Seq>,
        limit: usize,
    ) -> Result<Vec<Entry>> {
        let sql =
            format!("SELECT {COLUMNS} FROM entries WHERE id BETWEEN ?1 AND ?2 AND {BY_OTHERS} ORDER BY id LIMIT ?5");
        self.all(
            &sql,
            (board.row(*seqs.start()), board.row(*seqs.end()), reader.device.0, reader.name(), limit),
            read_entry,
        )
    }

    /// Counts unread entries, up to `limit`.
    pub fn count_unread(&self, board: BoardNo, reader: Reader<'_>, limit: usize) -> Result<usize> {
        let sql =
            format!("SELECT count(*) FROM (SELECT 1 FROM entries WHERE id BETWEEN ?1 AND ?2 AND {BY_OTHERS} LIMIT ?5)");
        let params =
            (board.row(self.position(board, reader)?.next()), board.rows().1, reader.device.0, reader.name(), limit);
        Ok(self.one(&sql, params, |row| Ok(row.get(0)?))?.unwrap_or_default())
    }

    /// The latest unread entries that are for the reader, newest first. A person hears of all that
    /// is for them or their sessions; a session, of what is for it or its person.
    pub fn unread_mail(&self, board: BoardNo, reader: Reader<'_>, limit: usize) -> Result<Vec<Entry>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM (
                 SELECT DISTINCT id AS mailed FROM mail WHERE id BETWEEN ?1 AND ?2 AND (?4 = '' OR session IN ('', ?4))
                 ORDER BY id DESC LIMIT -1
             ) CROSS JOIN entries ON id = mailed WHERE {BY_OTHERS} LIMIT ?5"
        );
        let params =
            (board.row(self.position(board, reader)?.next()), board.rows().1, reader.device.0, reader.name(), limit);
        self.all(&sql, params, read_entry)
    }
}
