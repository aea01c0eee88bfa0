//! What each session of this device has read, and what is for it.

use std::ops::{ControlFlow, RangeInclusive};

use hush_board::{Entry, Handle, Session};
use hush_proto::{DeviceId, Seq};
use rusqlite::params;

use super::entries::{COLUMNS, read_entry};
use super::{BoardNo, Store, seq_at, tag};
use crate::Result;

/// Someone with a read position. What they wrote themselves is never unread.
#[derive(Clone, Copy)]
pub(crate) struct Reader {
    pub device: DeviceId,
    pub session: Option<Session>,
}

/// Which unread entries bear on a post.
pub(crate) struct Bearing {
    /// None up to this one does.
    pub after: Seq,
    /// What is for any of these sessions does. The person is `None`.
    pub sessions: Vec<Option<Session>>,
    /// What is in the threads that start from these does.
    pub threads: Vec<Seq>,
    pub everything: bool,
}

const BY_OTHERS: &str = "NOT hidden AND NOT (device = ?3 AND tag = ?4)";
const UNSEEN: &str = "NOT EXISTS (SELECT 1 FROM seen WHERE session = ?4 AND seen.id = entries.id)";
/// A session's letters are those sent to it, to any agent or to its person.
const LETTERS: &str = "
    SELECT id, id >= ?3 AND NOT EXISTS (SELECT 1 FROM seen WHERE session = ?4 AND seen.id = mail.id) AS unread
    FROM mail INDEXED BY mail_letters WHERE letter AND id BETWEEN ?1 AND ?2 AND +session IN (x'', ?4, ?5) GROUP BY id";

fn any_agent() -> Session {
    Session::of(&Handle::agents())
}

impl Store {
    pub fn position(&self, board: BoardNo, reader: Reader) -> Result<Seq> {
        let sql = "SELECT seq FROM positions WHERE board = ? AND session = ?";
        Ok(self.one(sql, (board.0, tag(&reader.session)), |row| Ok(Seq(row.get(0)?)))?.unwrap_or_default())
    }

    /// Moves the position forward, never back.
    pub fn mark_read(&self, board: BoardNo, reader: Reader, through: Seq) -> Result<()> {
        if self.position(board, reader)? < through {
            let sql = "INSERT INTO positions (board, session, seq) VALUES (?, ?, ?)
                       ON CONFLICT DO UPDATE SET seq = max(seq, excluded.seq)";
            self.run(sql, (board.0, tag(&reader.session), through.0))?;
            let passed = (tag(&reader.session), board.rows().0, board.row(through));
            self.run("DELETE FROM seen WHERE session = ? AND id BETWEEN ? AND ?", passed)?;
        }
        Ok(())
    }

    pub fn is_greeted(&self, board: BoardNo, reader: Reader) -> Result<bool> {
        let sql = "SELECT 1 FROM positions WHERE board = ? AND session = ? AND greeted";
        Ok(self.one(sql, (board.0, tag(&reader.session)), |_| Ok(()))?.is_some())
    }

    pub fn greet(&self, board: BoardNo, reader: Reader) -> Result<()> {
        let sql =
            "INSERT INTO positions (board, session, greeted) VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET greeted = 1";
        self.run(sql, (board.0, tag(&reader.session))).map(drop)
    }

    pub fn mark_mailed(&self, board: BoardNo, reader: Reader, through: Seq) -> Result<()> {
        let sql = "INSERT INTO positions (board, session, mailed) VALUES (?, ?, ?)
                   ON CONFLICT DO UPDATE SET mailed = max(mailed, excluded.mailed)";
        self.run(sql, (board.0, tag(&reader.session), through.0)).map(drop)
    }

    /// Has one reader go on from where another is.
    pub fn copy_reader(&self, from: Reader, to: Reader) -> Result<()> {
        let sessions = (tag(&from.session), tag(&to.session));
        self.write(|| {
            self.run(
                "REPLACE INTO positions SELECT board, ?2, seq, greeted, mailed FROM positions WHERE session = ?1",
                sessions,
            )?;
            self.run("INSERT OR IGNORE INTO seen SELECT ?2, id FROM seen WHERE session = ?1", sessions).map(drop)
        })
    }

    pub fn forget_reader(&self, reader: Reader) -> Result<()> {
        let forget =
            |table| self.run(&format!("DELETE FROM {table} WHERE session = ?"), [tag(&reader.session)]).map(drop);
        self.write(|| ["positions", "seen"].into_iter().try_for_each(forget))
    }

    /// Notes that entries were shown out of turn. They stay unread, and no longer bear on a post.
    pub fn mark_seen(&self, board: BoardNo, reader: Reader, entries: impl IntoIterator<Item = Seq>) -> Result<()> {
        let position = self.position(board, reader)?;
        let unread: Vec<_> = entries.into_iter().filter(|entry| *entry > position).collect();
        let mark = |entry: &Seq| {
            self.run("INSERT OR IGNORE INTO seen VALUES (?, ?)", (tag(&reader.session), board.row(*entry))).map(drop)
        };
        if unread.is_empty() { Ok(()) } else { self.write(|| unread.iter().try_for_each(mark)) }
    }

    /// Moves the position over the reader's own entries, so that no later look passes them again.
    pub fn skip_own(&self, board: BoardNo, reader: Reader, applied: Seq) -> Result<()> {
        let unread = self.by_others(board, reader, self.position(board, reader)?.next()..=applied, 1)?;
        self.mark_read(board, reader, unread.first().map_or(applied, |entry| Seq(entry.seq.0 - 1)))
    }

    /// The first `limit` entries in a range that the reader did not write.
    pub fn by_others(
        &self,
        board: BoardNo,
        reader: Reader,
        seqs: RangeInclusive<Seq>,
        limit: usize,
    ) -> Result<Vec<Entry>> {
        let sql =
            format!("SELECT {COLUMNS} FROM entries WHERE id BETWEEN ?1 AND ?2 AND {BY_OTHERS} ORDER BY id LIMIT ?5");
        let (first, last) = (board.row(*seqs.start()), board.row(*seqs.end()));
        self.all(&sql, (first, last, reader.device.0, tag(&reader.session), limit), read_entry)
    }

    fn first_unread(&self, board: BoardNo, reader: Reader) -> Result<i64> {
        Ok(board.row(self.position(board, reader)?.next()))
    }

    /// Counts unread entries, up to `limit`.
    pub fn count_unread(&self, board: BoardNo, reader: Reader, limit: usize) -> Result<usize> {
        let sql =
            format!("SELECT count(*) FROM (SELECT 1 FROM entries WHERE id BETWEEN ?1 AND ?2 AND {BY_OTHERS} LIMIT ?5)");
        let params = (self.first_unread(board, reader)?, board.rows().1, reader.device.0, tag(&reader.session), limit);
        Ok(self.one(&sql, params, |row| Ok(row.get(0)?))?.unwrap_or_default())
    }

    /// The latest entries for the reader that it has not read or been shown, newest first. A person hears
    /// of all that is for them or their sessions; a session, of what is for it, any agent or its person.
    pub fn unread_mail(&self, board: BoardNo, reader: Reader, limit: usize) -> Result<Vec<Entry>> {
        let mut found = Vec::new();
        self.visit_mail(board, reader, (reader.session.is_none(), "DESC"), |entry| {
            found.push(entry);
            Ok(found.len() < limit)
        })?;
        Ok(found)
    }

    /// Shows `visit` the same, oldest first, for as long as it wants more.
    pub fn undelivered(
        &self,
        board: BoardNo,
        reader: Reader,
        all_sessions: bool,
        visit: impl FnMut(Entry) -> Result<bool>,
    ) -> Result<()> {
        self.visit_mail(board, reader, (all_sessions, "ASC"), visit)
    }

    fn visit_mail(
        &self,
        board: BoardNo,
        reader: Reader,
        (all_sessions, order): (bool, &str),
        mut visit: impl FnMut(Entry) -> Result<bool>,
    ) -> Result<()> {
        let mut statement = self.db.prepare_cached(&format!(
            "SELECT {COLUMNS} FROM (
                 SELECT DISTINCT id AS mailed FROM mail
                 WHERE id BETWEEN ?1 AND ?2 AND (?5 OR session IN (x'', ?4, ?6)) ORDER BY id {order} LIMIT -1
             ) CROSS JOIN entries ON id = mailed WHERE {BY_OTHERS} AND {UNSEEN}"
        ))?;
        let sql = "SELECT max(seq, mailed) FROM positions WHERE board = ? AND session = ?";
        let after = self.one(sql, (board.0, tag(&reader.session)), |row| Ok(Seq(row.get(0)?)))?.unwrap_or_default();
        let mut rows = statement.query((
            board.row(after.next()),
            board.rows().1,
            reader.device.0,
            tag(&reader.session),
            all_sessions,
            any_agent().0,
        ))?;
        while let Some(row) = rows.next()?
            && visit(read_entry(row)?)?
        {}
        Ok(())
    }

    /// Whether a task with no assignee is unread, or a person's post that is addressed to no one.
    pub fn has_unread_for_agents(&self, board: BoardNo, reader: Reader) -> Result<bool> {
        let sql = format!(
            "SELECT 1 FROM entries WHERE id BETWEEN ?1 AND ?2 AND {BY_OTHERS} AND state = 'ok'
             AND sealing IS NULL AND (extra IS NULL OR extra -> 'to' IS NULL) AND (type = 'task' OR NOT agent AND tag = x'') LIMIT 1"
        );
        let params = (self.first_unread(board, reader)?, board.rows().1, reader.device.0, tag(&reader.session));
        Ok(self.one(&sql, params, |_| Ok(()))?.is_some())
    }

    /// Up to `limit` of the latest from each source, in order.
    pub fn bearing(&self, board: BoardNo, reader: Reader, bearing: &Bearing, limit: usize) -> Result<Vec<Entry>> {
        let first = self.first_unread(board, reader)?.max(board.row(bearing.after.next()));
        let mut found = Vec::new();
        let mut gather = |source: &str, key: &dyn rusqlite::ToSql| {
            let sql = format!(
                "SELECT {COLUMNS} FROM {source} AND id BETWEEN ?1 AND ?2 AND state = 'ok' AND {BY_OTHERS} AND {UNSEEN}
                 ORDER BY id DESC LIMIT ?5"
            );
            let params = params![first, board.rows().1, reader.device.0, tag(&reader.session), limit, key];
            self.all(&sql, params, read_entry).map(|entries| found.extend(entries))
        };
        if bearing.everything {
            gather("entries WHERE ?6", &true)?;
        }
        for session in &bearing.sessions {
            let mailed = "(SELECT id, session AS whom FROM mail) CROSS JOIN entries USING (id) WHERE whom = ?6";
            gather(mailed, &tag(session))?;
        }
        for root in &bearing.threads {
            gather("entries WHERE thread = ?6", &board.row(*root))?;
            gather("entries WHERE id = ?6", &board.row(*root))?;
        }
        found.sort_by_key(|entry| entry.seq);
        found.dedup_by_key(|entry| entry.seq);
        Ok(found)
    }

    /// Shows `visit` each letter from `since` on, newest first, and whether it is unread.
    pub fn letters(
        &self,
        board: BoardNo,
        reader: Reader,
        since: Seq,
        mut visit: impl FnMut(Seq, bool) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut statement = self.db.prepare_cached(&format!("{LETTERS} ORDER BY id DESC"))?;
        let unread_from = self.first_unread(board, reader)?;
        let mut rows =
            statement.query((board.row(since), board.rows().1, unread_from, tag(&reader.session), any_agent().0))?;
        while let Some(row) = rows.next()?
            && visit(seq_at(row, 0)?, row.get(1)?)?.is_continue()
        {}
        Ok(())
    }

    /// The unread letters, and all of them.
    pub fn count_letters(&self, board: BoardNo, reader: Reader) -> Result<(u64, u64)> {
        let sql = format!("SELECT coalesce(sum(unread), 0), count(*) FROM ({LETTERS})");
        let ((first, last), unread_from) = (board.rows(), self.first_unread(board, reader)?);
        let params = (first, last, unread_from, tag(&reader.session), any_agent().0);
        Ok(self.one(&sql, params, |row| Ok((row.get(0)?, row.get(1)?)))?.unwrap_or_default())
    }
}
