//! Shared work in the store, and the history of each piece.

use std::ops::RangeInclusive;

use hush_board::{Detail, Loss, PostType, Session, Status, Who, Work};
use hush_proto::{DeviceId, MemberId, Seq, Time, codec};
use rusqlite::{Params, params};

use super::{BoardNo, Store, decoded, seq_at, tag};
use crate::Result;

/// The work of one type that a list is drawn from.
#[derive(Clone, Copy)]
pub(crate) struct Shelf<'a> {
    pub of: PostType,
    pub statuses: &'a [Status],
    pub assignee: Option<MemberId>,
}

impl<'a> Shelf<'a> {
    pub fn new(of: PostType, statuses: &'a [Status]) -> Self {
        Self { of, statuses, assignee: None }
    }

    /// Open tasks go by priority, and they and open handoffs oldest first. All else is newest first.
    pub fn rank(entry: Seq, work: &Work) -> i64 {
        let (group, place) = match work.of {
            PostType::Task | PostType::Handoff if !work.status.is_closed() => (work.priority as i64, entry.0),
            _ => (4, BoardNo::LAST_SEQ.0 - entry.0),
        };
        group * (BoardNo::LAST_SEQ.0 as i64 + 1) + place as i64
    }
}

fn holder(device: DeviceId, session: Option<Session>) -> Vec<u8> {
    [&device.0, tag(&session)].concat()
}

/// Leaves out entries that show nothing.
const READABLE: &str = "(SELECT state FROM entries WHERE id = work.id) IN ('ok', 'sealed')";

impl Store {
    pub fn put_work(&self, board: BoardNo, entry: Seq, work: &Work) -> Result<()> {
        let leased = work.hold.and_then(|hold| Some((holder(hold.device, hold.session), hold.lease?.until().0)));
        let (holder, until) = leased.unzip();
        let until = if let Detail::Approval { expires, .. } = work.detail { Some(expires.0) } else { until };
        let values = params![
            board.row(entry),
            board.0,
            work.of.name(),
            work.status.name(),
            Shelf::rank(entry, work),
            work.changed.0,
            work.assignee.map(|assignment| assignment.to.0.0),
            work.parent.map(|parent| board.row(parent)),
            holder,
            until,
            codec::encode(work),
        ];
        self.run("REPLACE INTO work VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values).map(drop)
    }

    /// The first `limit` on a shelf that `keep` takes, by rank. Each status is one run of an index.
    pub fn shelf(
        &self,
        board: BoardNo,
        shelf: Shelf<'_>,
        limit: usize,
        keep: impl Fn(&Work) -> bool,
    ) -> Result<Vec<(Seq, Work)>> {
        let (index, assigned) = match shelf.assignee {
            Some(_) => ("work_assigned", "assignee = ?4"),
            None => ("work_listed", "?4 IS NULL"),
        };
        let mut statement = self.db.prepare_cached(&format!(
            "SELECT id, work FROM work INDEXED BY {index}
             WHERE board = ?1 AND type = ?2 AND status = ?3 AND {assigned} AND {READABLE} ORDER BY rank"
        ))?;
        let mut found = Vec::new();
        for status in shelf.statuses {
            let params = (board.0, shelf.of.name(), status.name(), shelf.assignee.map(|member| member.0));
            let rows = statement.query_and_then(params, read_work)?;
            let kept = rows.filter(|row| row.as_ref().map_or(true, |(_, work)| keep(work))).take(limit);
            found.extend(kept.collect::<Result<Vec<_>>>()?);
        }
        found.sort_by_key(|(entry, work)| Shelf::rank(*entry, work));
        found.truncate(limit);
        Ok(found)
    }

    /// The work of a type that has changed from `since` on, latest first.
    pub fn changed(&self, board: BoardNo, of: PostType, since: Seq, limit: usize) -> Result<Vec<(Seq, Work)>> {
        let among = "board = ? AND type = ? AND changed >= ?";
        self.work_where(
            &format!("{among} AND {READABLE} ORDER BY changed DESC LIMIT ?"),
            (board.0, of.name(), since.0, limit),
        )
    }

    pub fn children(&self, board: BoardNo, parent: Seq) -> Result<Vec<(Seq, Work)>> {
        self.work_where(&format!("parent = ? AND {READABLE} ORDER BY id"), [board.row(parent)])
    }

    fn work_where(&self, condition: &str, params: impl Params) -> Result<Vec<(Seq, Work)>> {
        self.all(&format!("SELECT id, work FROM work WHERE {condition}"), params, read_work)
    }

    /// The tasks, on every board, whose leases this holder has.
    pub fn leased(&self, device: DeviceId, session: Option<Session>, now: Time) -> Result<Vec<(BoardNo, Seq, Work)>> {
        self.all("SELECT id, work FROM work WHERE holder = ? AND until > ?", (holder(device, session), now.0), |row| {
            let (board, entry) = BoardNo::split(row.get(0)?);
            Ok((board, entry, decoded(row, 1)?))
        })
    }

    /// The approvals that wait for a member's decision.
    pub fn unexpired(&self, board: BoardNo, member: MemberId, now: Time) -> Result<Vec<(Seq, Work)>> {
        let sql = "SELECT id, work FROM work INDEXED BY work_asked
                   WHERE type = 'approval' AND status = 'open' AND assignee = ? AND until > ? AND board = ?";
        self.all(sql, (member.0, now.0, board.0), read_work)
    }

    pub fn boards_with_timers(&self) -> Result<Vec<BoardNo>> {
        let sql = "SELECT DISTINCT board FROM work INDEXED BY work_timed WHERE type IN ('schedule', 'trigger') AND status = 'current'";
        self.all(sql, [], |row| Ok(BoardNo(row.get(0)?)))
    }

    pub fn watched(&self, board: BoardNo, trigger: Seq) -> Result<Seq> {
        Ok(self
            .one("SELECT seq FROM watched WHERE id = ?", [board.row(trigger)], |row| Ok(Seq(row.get(0)?)))?
            .unwrap_or_default())
    }

    pub fn set_watched(&self, board: BoardNo, trigger: Seq, through: Seq) -> Result<()> {
        self.run("REPLACE INTO watched VALUES (?, ?)", (board.row(trigger), through.0)).map(drop)
    }

    pub fn loss(&self, board: BoardNo, event: Seq) -> Result<Option<Loss>> {
        self.one("SELECT loss FROM losses WHERE id = ?", [board.row(event)], |row| decoded(row, 0))
    }

    /// Every event that was meant to give an entry another text.
    pub fn revisions(&self, board: BoardNo, entry: Seq) -> Result<Vec<Seq>> {
        self.all("SELECT id FROM revisions WHERE target = ? ORDER BY id", [board.row(entry)], |row| seq_at(row, 0))
    }

    /// The events whose text no entry shows, and those that were meant for a shared entry and came too late.
    pub fn lost_texts(&self, board: BoardNo, entry: Seq) -> Result<Vec<Seq>> {
        let sql = "SELECT id FROM revisions WHERE target IN (?, ?) AND version IS NULL";
        self.all(sql, (board.row(Seq(0)), board.row(entry)), |row| seq_at(row, 0))
    }

    /// The event that holds a version of a shared entry.
    pub fn version_event(&self, board: BoardNo, entry: Seq, version: u32) -> Result<Option<Seq>> {
        let sql = "SELECT id FROM revisions WHERE target = ? AND version = ?";
        if version == 1 { Ok(Some(entry)) } else { self.one(sql, (board.row(entry), version), |row| seq_at(row, 0)) }
    }

    /// Of the versions after the first that could be read when they came, the latest in a range, or the earliest.
    pub fn readable_revision(
        &self,
        board: BoardNo,
        entry: Seq,
        versions: RangeInclusive<u32>,
        latest: bool,
    ) -> Result<Option<(Seq, u32)>> {
        let sql = format!(
            "SELECT id, version FROM revisions INDEXED BY revisions_readable
             WHERE readable AND target = ? AND version BETWEEN ? AND ? ORDER BY version {} LIMIT 1",
            if latest { "DESC" } else { "ASC" }
        );
        self.one(&sql, (board.row(entry), versions.start(), versions.end()), |row| Ok((seq_at(row, 0)?, row.get(1)?)))
    }

    /// The latest acts on an entry, latest first.
    pub fn acts(&self, board: BoardNo, entry: Seq, limit: usize) -> Result<Vec<Seq>> {
        let sql = "SELECT id FROM acts WHERE target = ? ORDER BY id DESC LIMIT ?";
        self.all(sql, (board.row(entry), limit.min(i32::MAX as usize)), |row| seq_at(row, 0))
    }

    /// The sessions that have written and not ended, or those of one name. The latest to write is first.
    pub fn sessions(&self, board: BoardNo, only: Option<Session>) -> Result<Vec<SessionRow>> {
        let (first, last) = only.map_or((Session::ZERO, Session([0xff; 6])), |only| (only, only));
        let sql =
            "SELECT member, tag, seq, status FROM sessions WHERE board = ? AND tag BETWEEN ? AND ? ORDER BY seq DESC";
        self.all(sql, (board.0, first.0, last.0), |row| {
            let who = Who(MemberId(row.get(0)?), Some(Session(row.get(1)?)));
            Ok(SessionRow { who, latest: Seq(row.get(2)?), status: row.get::<_, Option<_>>(3)?.map(Seq) })
        })
    }

    pub fn note_activity(&self, board: BoardNo, member: MemberId, seq: Seq) -> Result<()> {
        self.run("REPLACE INTO activity VALUES (?, ?, ?)", (board.0, member.0, seq.0)).map(drop)
    }

    pub fn last_event(&self, board: BoardNo, member: MemberId) -> Result<Option<Seq>> {
        self.one("SELECT seq FROM activity WHERE board = ? AND member = ?", (board.0, member.0), |row| {
            Ok(Seq(row.get(0)?))
        })
    }
}

pub(crate) struct SessionRow {
    pub who: Who,
    pub latest: Seq,
    /// The event that says what it is doing.
    pub status: Option<Seq>,
}

fn read_work(row: &rusqlite::Row<'_>) -> Result<(Seq, Work)> {
    Ok((seq_at(row, 0)?, decoded(row, 1)?))
}
