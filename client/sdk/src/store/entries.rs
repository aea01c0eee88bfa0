//! Entries in the store.

use std::ops::RangeInclusive;

use hush_board::{Byline, Entry, EntryType, Post, Reaction, Standing, State};
use hush_proto::{DeviceId, MemberId, Seq, Time, codec};
use rusqlite::types::ValueRef;
use rusqlite::{Row, params};

use super::{BoardNo, Store, decoded, parsed, seq_at, text};
use crate::{Error, Result};

pub(super) const COLUMNS: &str =
    "type, state, author, device, sealing, id, time, agent, device_name, session, reply_to, edited, title, text, extra";

/// Narrows a search.
#[derive(Clone, Copy, Default)]
pub(crate) struct Filter {
    pub author: Option<MemberId>,
    pub entry_type: Option<EntryType>,
}

impl Store {
    pub(super) fn add_entry(&self, board: BoardNo, entry: &Entry) -> Result<()> {
        let Entry { seq, time, standing, by_agent, by, reply_to, edited, post } = entry;
        let values = params![
            standing.entry_type.name(),
            standing.state.name(),
            standing.author.0,
            standing.device.0,
            board.row(*seq),
            time.0,
            by_agent,
            by.device.as_ref().map(|name| name.as_str()),
            by.session.as_ref().map(|session| session.as_str()),
            reply_to.map(|parent| board.row(parent)),
            standing.sealing.as_ref().map(codec::encode),
            entry.is_hidden(),
            edited,
            post.title,
            post.text,
            extra(post),
        ];
        let sql = "INSERT INTO entries (
                       type, state, author, device, id, time, agent, device_name, session, reply_to, sealing, hidden,
                       edited, title, text, extra
                   ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        self.run(sql, values)?;
        self.index(board.row(*seq), post)
    }

    /// Changes an entry, if there is one, and its words in the index.
    pub(super) fn change_entry(&self, board: BoardNo, seq: Seq, change: impl FnOnce(&mut Entry)) -> Result<()> {
        let Some(mut entry) = self.entry(board, seq)? else { return Ok(()) };
        self.unindex(board.row(seq), &entry.post)?;
        self.run("DELETE FROM entries WHERE id = ?", [board.row(seq)])?;
        change(&mut entry);
        self.add_entry(board, &entry)
    }

    pub fn entry(&self, board: BoardNo, seq: Seq) -> Result<Option<Entry>> {
        self.one(&format!("SELECT {COLUMNS} FROM entries WHERE id = ?"), [board.row(seq)], read_entry)
    }

    /// The first `limit` entries in a range.
    pub fn entries(&self, board: BoardNo, seqs: RangeInclusive<Seq>, limit: usize) -> Result<Vec<Entry>> {
        let sql = format!("SELECT {COLUMNS} FROM entries WHERE id BETWEEN ? AND ? ORDER BY id LIMIT ?");
        self.all(&sql, (board.row(*seqs.start()), board.row(*seqs.end()), limit), read_entry)
    }

    /// The entry in a range that has `later` entries after it there.
    pub fn entry_from_end(&self, board: BoardNo, seqs: RangeInclusive<Seq>, later: usize) -> Result<Option<Seq>> {
        let sql = "SELECT id FROM entries WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1 OFFSET ?";
        self.one(sql, (board.row(*seqs.start()), board.row(*seqs.end()), later.min(i32::MAX as usize)), |row| {
            seq_at(row, 0)
        })
    }

    /// The first seq from which every entry is at or after `time`. Stamps never go back in time.
    pub fn first_since(&self, board: BoardNo, tip: Seq, time: Time) -> Result<Seq> {
        let (mut low, mut high) = (1, tip.0 + 1);
        while low < high {
            let middle = low.midpoint(high);
            if self.record(board, Seq(middle))?.stamp.time < time { low = middle + 1 } else { high = middle }
        }
        Ok(Seq(low))
    }

    pub fn replies(&self, board: BoardNo, seq: Seq) -> Result<Vec<Entry>> {
        self.all(&format!("SELECT {COLUMNS} FROM entries WHERE reply_to = ? ORDER BY id"), [board.row(seq)], read_entry)
    }

    /// A board's sealed secrets, in order.
    pub fn secrets(&self, board: BoardNo) -> Result<Vec<Entry>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM entries INDEXED BY entries_sealed WHERE sealing IS NOT NULL AND id BETWEEN ? AND ?"
        );
        Ok(self.all(&sql, board.rows(), read_entry)?.into_iter().filter(|entry| !entry.is_own()).collect())
    }

    /// The events that edited an entry.
    pub fn revisions(&self, board: BoardNo, seq: Seq) -> Result<Vec<Seq>> {
        self.all("SELECT id FROM revisions WHERE target = ? ORDER BY id", [board.row(seq)], |row| seq_at(row, 0))
    }

    /// An entry's reactions in order, each with the seq of its event.
    pub fn reactions(&self, board: BoardNo, seq: Seq) -> Result<Vec<(Seq, MemberId, Reaction)>> {
        self.all("SELECT id, member, emoji FROM reactions WHERE target = ? ORDER BY id", [board.row(seq)], |row| {
            Ok((
                seq_at(row, 0)?,
                MemberId(row.get(1)?),
                row.get::<_, String>(2)?.try_into().map_err(|_| Error::DamagedStore)?,
            ))
        })
    }
}

/// The fields of a post that have no column, as JSON. Most posts have none.
fn extra(post: &Post) -> Option<String> {
    let Post { title: _, text: _, to, mentions, data, origin, file } = post;
    (!to.is_empty() || !mentions.is_empty() || data.is_some() || origin.is_some() || file.is_some()).then(|| {
        serde_json::to_string(&Post { title: None, text: String::new(), ..post.clone() }).expect("a post is JSON")
    })
}

/// Reads the first five of [`COLUMNS`].
pub(super) fn read_standing(row: &Row<'_>) -> Result<Standing> {
    let entry_type = text(row, 0)?.and_then(EntryType::from_name);
    let state = text(row, 1)?.and_then(|name| State::ALL.into_iter().find(|state| state.name() == name));
    let (entry_type, state) = entry_type.zip(state).ok_or(Error::DamagedStore)?;
    let sealing = (row.get_ref(4)? != ValueRef::Null).then(|| decoded(row, 4)).transpose()?;
    Ok(Standing { entry_type, state, sealing, author: MemberId(row.get(2)?), device: DeviceId(row.get(3)?) })
}

pub(super) fn read_entry(row: &Row<'_>) -> Result<Entry> {
    let extra: Option<Post> = text(row, 14)?.map(serde_json::from_str).transpose().map_err(|_| Error::DamagedStore)?;
    Ok(Entry {
        standing: read_standing(row)?,
        seq: seq_at(row, 5)?,
        time: Time(row.get(6)?),
        by_agent: row.get(7)?,
        by: Byline { device: parsed(row, 8)?, session: parsed(row, 9)? },
        reply_to: row.get::<_, Option<i64>>(10)?.map(|parent| BoardNo::split(parent).1),
        edited: row.get(11)?,
        post: Post { title: row.get(12)?, text: row.get(13)?, ..extra.unwrap_or_default() },
    })
}
