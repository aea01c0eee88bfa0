//! The outbox: intents that are not yet in a log. The intents of one command make a job.

use hush_board::OpId;
use hush_proto::{Time, codec};
use rusqlite::{Params, Row};
use zeroize::Zeroizing;

use super::{BoardNo, Store, decoded};
use crate::Result;
use crate::sync::Intent;

/// When an intent gets its turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    /// Puts this member on a board.
    Entrance,
    /// Takes someone off a board. Nothing else is written there first.
    Departure,
    Ordinary,
    /// Waits until everything else is done.
    Answer,
}

pub(crate) struct Queued {
    pub job: u64,
    pub board: BoardNo,
    pub op: OpId,
    pub intent: Intent,
}

pub(crate) struct Job {
    pub no: u64,
    pub what: String,
    pub saved: Time,
    /// The board of its last intent.
    pub board: BoardNo,
    pub deferred: bool,
}

const SELECT: &str = "SELECT job, board, op, intent FROM outbox";

fn read_queued(row: &Row<'_>) -> Result<Queued> {
    Ok(Queued { job: row.get(0)?, board: BoardNo(row.get(1)?), op: OpId(row.get(2)?), intent: decoded(row, 3)? })
}

impl Store {
    /// Starts a job, which must get an intent in the same transaction. `source` lets a later
    /// command recognise it.
    pub fn add_job(&self, what: &str, now: Time, source: Option<&[u8]>) -> Result<u64> {
        let sql = "INSERT INTO jobs (what, saved, source, first) VALUES (?, ?, ?, (SELECT coalesce(max(no), 0) + 1 FROM outbox))";
        self.run(sql, (what, now.0, source))?;
        Ok(self.db.last_insert_rowid() as u64)
    }

    pub fn job_from(&self, source: &[u8]) -> Result<Option<u64>> {
        self.one("SELECT no FROM jobs WHERE source = ?", [source], |row| Ok(row.get(0)?))
    }

    pub fn job_of(&self, op: OpId) -> Result<Option<u64>> {
        self.one("SELECT job FROM outbox WHERE op = ?", [op.0], |row| Ok(row.get(0)?))
    }

    pub fn enqueue(&self, job: u64, board: BoardNo, op: OpId, intent: &Intent) -> Result<()> {
        let sql = "INSERT INTO outbox (job, board, op, class, secret, intent, spacer)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, zeroblob(?5 * 4096))";
        self.run(
            sql,
            (
                job,
                board.0,
                op.0,
                intent.class() as u8,
                matches!(intent, Intent::Seal(_)),
                &*Zeroizing::new(codec::encode(intent)),
            ),
        )
        .map(drop)
    }

    /// A board's intents of one class, in order, from the jobs after `job`.
    pub fn queued(&self, board: BoardNo, class: Class, job: u64, limit: usize) -> Result<Vec<Queued>> {
        let sql = format!("{SELECT} WHERE class = ? AND board = ? AND job > ? ORDER BY job, no LIMIT ?");
        self.all(&sql, (class as u8, board.0, job, limit), read_queued)
    }

    /// Every board's intents of a class that is never numerous.
    pub fn all_queued(&self, class: Class) -> Result<Vec<Queued>> {
        self.all(&format!("{SELECT} WHERE class = ? ORDER BY no"), [class as u8], read_queued)
    }

    pub fn dequeue(&self, board: BoardNo, op: OpId) -> Result<()> {
        self.remove_intents("DELETE FROM outbox WHERE op = ? AND board = ? RETURNING secret", (op.0, board.0))
    }

    pub fn cancel_job(&self, job: u64) -> Result<()> {
        self.remove_intents("DELETE FROM outbox WHERE job = ? RETURNING secret", [job])
    }

    fn remove_intents(&self, sql: &str, params: impl Params) -> Result<()> {
        self.write(|| {
            if self.all(sql, params, |row| Ok(row.get(0)?))?.contains(&true) {
                self.erase_on_commit();
            }
            Ok(())
        })
    }

    pub fn defer_job(&self, job: u64) -> Result<()> {
        self.run("UPDATE jobs SET deferred = 1 WHERE no = ?", [job]).map(drop)
    }

    pub fn jobs(&self) -> Result<Vec<Job>> {
        let sql = "SELECT no, what, saved, deferred, (SELECT board FROM outbox WHERE job = jobs.no ORDER BY no DESC LIMIT 1) FROM jobs";
        self.all(sql, [], |row| {
            Ok(Job {
                no: row.get(0)?,
                what: row.get(1)?,
                saved: Time(row.get(2)?),
                deferred: row.get(3)?,
                board: BoardNo(row.get(4)?),
            })
        })
    }

    pub fn job(&self, no: u64) -> Result<Option<Job>> {
        Ok(self.jobs()?.into_iter().find(|job| job.no == no))
    }

    /// How many of a job's intents have gone, and how many it had. Its rows are numbered in a run.
    pub fn job_progress(&self, job: u64) -> Result<(u64, u64)> {
        let sql = "SELECT (SELECT min(no) FROM outbox WHERE job = ?1) - first, (SELECT max(no) FROM outbox WHERE job = ?1) - first + 1
                   FROM jobs WHERE no = ?1";
        Ok(self.one(sql, [job], |row| Ok((row.get(0)?, row.get(1)?)))?.unwrap_or_default())
    }

    /// The intents that a job has left.
    pub fn job_size(&self, job: u64) -> Result<u64> {
        Ok(self.one("SELECT count(*) FROM outbox WHERE job = ?", [job], |row| Ok(row.get(0)?))?.unwrap_or_default())
    }
}
