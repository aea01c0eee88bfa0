//! Entries in the store.

use std::ops::RangeInclusive;

use hush_board::{Byline, Entry, EntryType, Links, Post, PostType, Reaction, Session, Standing, State, fold_name};
use hush_proto::{DeviceId, MemberId, Seq, Time, codec};
use rusqlite::types::ValueRef;
use rusqlite::{Row, params};
use serde::de::DeserializeOwned;

use super::{BoardNo, Store, blob, decoded, optional_seq, parsed, seq_at, tag, text};
use crate::{Error, Result};

pub(super) const STANDING: &str = "type, state, author, device, sealing, tag, reply_to, thread";
pub(super) const COLUMNS: &str = "type, state, author, device, sealing, tag, reply_to, thread, \
                                  id, time, agent, device_name, session, edited, links, title, text, extra";
/// Names that agree in this many characters are one in the index.
const NAME_CHARACTERS: usize = 512;

/// Narrows a search.
#[derive(Clone, Copy, Default)]
pub(crate) struct Filter {
    pub author: Option<MemberId>,
    pub entry_type: Option<EntryType>,
}

impl Store {
    pub(super) fn add_entry(&self, board: BoardNo, entry: &Entry) -> Result<()> {
        let Entry { seq, time, standing, by_agent, by, links, edited, post } = entry;
        let named = standing.public_type().filter(|of| of.is_shared() && standing.state == State::Ok);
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
            tag(&standing.session),
            standing.reply_to.map(|parent| board.row(parent)),
            standing.thread.map(|root| board.row(root)),
            (*links != Links::default()).then(|| serde_json::to_string(links).expect("links are JSON")),
            named.map(|of| name_key(board, of, post.headline())),
            standing.sealing.as_ref().map(codec::encode),
            !entry.is_news(),
            edited,
            post.title,
            post.text,
            extra(post),
        ];
        let sql = "INSERT INTO entries (
                       type, state, author, device, id, time, agent, device_name, session, tag, reply_to, thread, links,
                       name, sealing, hidden, edited, title, text, extra
                   ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        self.run(sql, values)?;
        self.index(board.row(*seq), standing.entry_type, post)
    }

    /// Changes an entry, if there is one, and its words in the index.
    pub(super) fn change_entry(&self, board: BoardNo, seq: Seq, change: impl FnOnce(&mut Entry)) -> Result<()> {
        let Some(mut entry) = self.entry(board, seq)? else { return Ok(()) };
        self.unindex(board.row(seq), entry.standing.entry_type, &entry.post)?;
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

    /// The last `limit` entries in a range, newest first.
    pub fn latest(&self, board: BoardNo, seqs: RangeInclusive<Seq>, limit: usize) -> Result<Vec<Entry>> {
        let sql = format!("SELECT {COLUMNS} FROM entries WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT ?");
        self.all(&sql, (board.row(*seqs.start()), board.row(*seqs.end()), limit.min(i32::MAX as usize)), read_entry)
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

    /// All that follows from the first entry of a thread, in order.
    pub fn thread(&self, board: BoardNo, root: Seq) -> Result<Vec<Entry>> {
        self.all(&format!("SELECT {COLUMNS} FROM entries WHERE thread = ? ORDER BY id"), [board.row(root)], read_entry)
    }

    /// The readable entries of a shared type that have this name, oldest first.
    pub fn named(&self, board: BoardNo, of: PostType, name: &str) -> Result<Vec<Seq>> {
        self.all("SELECT id FROM entries WHERE name = ? ORDER BY id", [name_key(board, of, name)], |row| seq_at(row, 0))
    }

    /// The first of each name that starts with `prefix`, in the order of their names.
    pub fn named_under(&self, board: BoardNo, of: PostType, prefix: &str, limit: usize) -> Result<Vec<Seq>> {
        let sql = "SELECT min(id) FROM entries WHERE name >= ?1 AND name < ?1 || char(1114111)
                   GROUP BY name ORDER BY name LIMIT ?2";
        self.all(sql, (name_key(board, of, prefix), limit.min(i32::MAX as usize)), |row| seq_at(row, 0))
    }

    /// A board's sealed secrets, in order.
    pub fn secrets(&self, board: BoardNo) -> Result<Vec<Entry>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM entries INDEXED BY entries_sealed WHERE sealing IS NOT NULL AND id BETWEEN ? AND ?"
        );
        Ok(self.all(&sql, board.rows(), read_entry)?.into_iter().filter(|entry| !entry.is_own()).collect())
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

fn name_key(board: BoardNo, of: PostType, name: &str) -> String {
    let name: String = fold_name(name).chars().take(NAME_CHARACTERS).collect();
    format!("{} {} {name}", board.0, of.name())
}

/// The fields of a post that have no column, as JSON. Most posts have none.
fn extra(post: &Post) -> Option<String> {
    let Post { title: _, text: _, to, mentions, data, origin, file, summary, document, git } = post;
    let present =
        [data.is_some(), origin.is_some(), file.is_some(), summary.is_some(), document.is_some(), git.is_some()];
    (!to.is_empty() || !mentions.is_empty() || present.contains(&true)).then(|| {
        serde_json::to_string(&Post { title: None, text: String::new(), ..post.clone() }).expect("a post is JSON")
    })
}

fn json_or_default<T: DeserializeOwned + Default>(row: &Row<'_>, column: usize) -> Result<T> {
    text(row, column)?.map_or_else(|| Ok(T::default()), serde_json::from_str).map_err(|_| Error::DamagedStore)
}

pub(super) fn read_type(row: &Row<'_>, column: usize) -> Result<EntryType> {
    text(row, column)?.and_then(EntryType::from_name).ok_or(Error::DamagedStore)
}

/// Reads [`STANDING`], which [`COLUMNS`] starts with.
pub(super) fn read_standing(row: &Row<'_>) -> Result<Standing> {
    let state = text(row, 1)?.and_then(|name| State::ALL.into_iter().find(|state| state.name() == name));
    Ok(Standing {
        entry_type: read_type(row, 0)?,
        state: state.ok_or(Error::DamagedStore)?,
        author: MemberId(row.get(2)?),
        device: DeviceId(row.get(3)?),
        sealing: (row.get_ref(4)? != ValueRef::Null).then(|| decoded(row, 4)).transpose()?,
        session: blob(row, 5)?.try_into().ok().map(Session),
        reply_to: optional_seq(row, 6)?,
        thread: optional_seq(row, 7)?,
    })
}

pub(super) fn read_entry(row: &Row<'_>) -> Result<Entry> {
    Ok(Entry {
        standing: read_standing(row)?,
        seq: seq_at(row, 8)?,
        time: Time(row.get(9)?),
        by_agent: row.get(10)?,
        by: Byline { device: parsed(row, 11)?, session: parsed(row, 12)? },
        edited: row.get(13)?,
        links: json_or_default(row, 14)?,
        post: Post { title: row.get(15)?, text: row.get(16)?, ..json_or_default(row, 17)? },
    })
}
