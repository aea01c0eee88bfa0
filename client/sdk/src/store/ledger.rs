//! One board's state in the store: what the state machine reads, and where its changes go.

use hush_board::{Byline, Change, Entry, Handle, Ledger, OpId, Post, Standing, State};
use hush_proto::{MemberId, Seq, VerifyKey};

use super::entries::read_standing;
use super::{BoardNo, Store, parsed, seq_at};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) struct BoardLedger<'a> {
    store: &'a Store,
    board: BoardNo,
}

impl Store {
    pub fn ledger(&self, board: BoardNo) -> BoardLedger<'_> {
        BoardLedger { store: self, board }
    }
}

/// Half of a member's id is as hard to match as the curve is to break, and keeps the index small.
fn operation_key(member: MemberId, op: OpId) -> [u8; 32] {
    let mut key = member.0;
    key[16..].copy_from_slice(&op.0);
    key
}

impl Ledger for BoardLedger<'_> {
    type Error = Error;

    fn operation(&self, member: MemberId, op: OpId) -> Result<Option<Seq>> {
        let sql = "SELECT seq FROM operations WHERE board = ? AND key = ?";
        self.store.one(sql, (self.board.0, operation_key(member, op)), |row| Ok(Seq(row.get(0)?)))
    }

    fn standing(&self, entry: Seq) -> Result<Option<Standing>> {
        self.store.one(
            "SELECT type, state, author, device FROM entries WHERE id = ?",
            [self.board.row(entry)],
            read_standing,
        )
    }

    fn reactor(&self, event: Seq) -> Result<Option<MemberId>> {
        self.store
            .one("SELECT member FROM reactions WHERE id = ?", [self.board.row(event)], |row| Ok(MemberId(row.get(0)?)))
    }

    fn is_named(&self) -> Result<bool> {
        Ok(self
            .store
            .one("SELECT 1 FROM boards WHERE no = ? AND named_at IS NOT NULL", [self.board.0], |_| Ok(()))?
            .is_some())
    }

    fn handle_of(&self, member: MemberId) -> Result<Option<Handle>> {
        let sql = "SELECT handle FROM handles WHERE board = ? AND member = ?";
        Ok(self.store.one(sql, (self.board.0, member.0), |row| parsed(row, 0))?.flatten())
    }

    fn holder_of(&self, handle: &Handle) -> Result<Option<MemberId>> {
        let sql = "SELECT member FROM handles WHERE board = ? AND handle = ?";
        self.store.one(sql, (self.board.0, handle.as_str()), |row| Ok(MemberId(row.get(0)?)))
    }
}

/// The record that a change comes from.
pub(crate) struct Cause {
    pub seq: Seq,
    pub author: MemberId,
    /// The key of an `Invite` record.
    pub invite: Option<VerifyKey>,
}

impl BoardLedger<'_> {
    /// Records a change. `me` is this device's member.
    pub fn record(&self, change: Change, cause: &Cause, me: MemberId) -> Result<()> {
        let (store, board) = (self.store, self.board);
        let row = board.row(cause.seq);
        match change {
            Change::Operation(op) => {
                store.run(
                    "INSERT INTO operations VALUES (?, ?, ?)",
                    (board.0, operation_key(cause.author, op), cause.seq.0),
                )?;
                if cause.author == me {
                    store.run("DELETE FROM outbox WHERE op = ? AND board = ?", (op.0, board.0))?;
                }
            }
            Change::Add(entry) => {
                store.add_entry(board, &entry)?;
                self.deliver(&entry, me)?;
            }
            Change::Sealed { recipient, .. } => {
                if recipient == me {
                    store.run("INSERT INTO seals (id) VALUES (?)", [row])?;
                }
            }
            Change::Revised { target } => {
                store.run("INSERT INTO revisions VALUES (?, ?)", (row, board.row(target)))?;
            }
            Change::Edit { target, post } => {
                store.change_entry(board, target, |entry| (entry.post, entry.edited) = (post, true))?
            }
            Change::Blank { target, state } => self.blank(target, state)?,
            Change::React { target, reaction } => {
                store.run(
                    "INSERT INTO reactions VALUES (?, ?, ?, ?)",
                    (row, board.row(target), cause.author.0, reaction.as_str()),
                )?;
            }
            Change::Unreact { event } => {
                store.run("DELETE FROM reactions WHERE id = ?", [board.row(event)])?;
            }
            Change::Name(name) => {
                store.run(
                    "UPDATE boards SET name = ?, named_at = ? WHERE no = ?",
                    (name.as_str(), cause.seq.0, board.0),
                )?;
            }
            Change::Handle(member, handle) => {
                store.run("INSERT INTO handles VALUES (?, ?, ?)", (board.0, member.0, handle.as_str()))?;
            }
            Change::Invited(handle) => {
                store.run(
                    "REPLACE INTO invites VALUES (?, ?, ?)",
                    (board.0, cause.invite.map(|key| key.0), handle.as_str()),
                )?;
            }
            Change::Home(note) => store.take_note(note)?,
        }
        Ok(())
    }

    fn deliver(&self, entry: &Entry, me: MemberId) -> Result<()> {
        let parent = entry.reply_to.map(|parent| self.store.entry(self.board, parent)).transpose()?.flatten();
        for to in entry.addressees(parent.as_ref()).filter(|to| to.member == me) {
            let session = to.session.as_ref().map_or("", Handle::as_str);
            self.store.run("INSERT OR IGNORE INTO mail VALUES (?, ?)", (self.board.row(entry.seq), session))?;
        }
        Ok(())
    }

    fn blank(&self, target: Seq, state: State) -> Result<()> {
        self.store.change_entry(self.board, target, |entry| {
            (entry.post, entry.edited, entry.standing.state) = (Post::default(), false, state);
            if state == State::Purged {
                entry.by = Byline::default();
            }
        })?;
        self.store.run("DELETE FROM mail WHERE id = ?", [self.board.row(target)])?;
        self.store.run("DELETE FROM seals WHERE id = ?", [self.board.row(target)]).map(drop)
    }

    /// Leaves the state that a device would reach which never saw this event's content.
    pub fn purge(&self, event: Seq) -> Result<()> {
        let row = self.board.row(event);
        let revised = self.store.one("SELECT target FROM revisions WHERE id = ?", [row], |row| seq_at(row, 0))?;
        self.store.run("DELETE FROM reactions WHERE id = ?", [row])?;
        self.store.erase_on_commit();
        self.blank(revised.unwrap_or(event), State::Purged)
    }

    /// The handle that an invite was made out to.
    pub fn invited(&self, key: VerifyKey) -> Result<Option<Handle>> {
        let sql = "SELECT handle FROM invites WHERE board = ? AND key = ?";
        Ok(self.store.one(sql, (self.board.0, key.0), |row| parsed(row, 0))?.flatten())
    }

    /// Forgets what the board's records mean, so that they are applied again from the start.
    /// Entries from `unread_from` on become unread.
    pub fn clear(&self, unread_from: Seq) -> Result<()> {
        let (store, board) = (self.store, self.board);
        for table in ["entries", "revisions", "reactions", "mail", "seals"] {
            store.run(&format!("DELETE FROM {table} WHERE id BETWEEN ? AND ?"), board.rows())?;
        }
        for table in ["operations", "handles", "invites"] {
            store.run(&format!("DELETE FROM {table} WHERE board = ?"), [board.0])?;
        }
        store.run("UPDATE boards SET name = NULL, named_at = NULL, applied = 0 WHERE no = ?", [board.0])?;
        store.run("UPDATE positions SET seq = min(seq, ?) WHERE board = ?", (unread_from.0 - 1, board.0))?;
        store.rebuild_index()
    }
}
