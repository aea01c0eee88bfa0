//! One board's state in the store: what the state machine reads, and where its changes go.

use std::collections::BTreeSet;

use hush_board::{
    AgentName, Byline, Change, Deed, Entry, EntryType, Handle, Label, Ledger, Links, Mark, OpId, OwnPost, Post,
    PostType, Session, Standing, State, Work,
};
use hush_proto::{DeviceId, MemberId, Seq, Stamp, VerifyKey, codec};

use super::entries::{STANDING, read_standing};
use super::{BoardNo, Store, decoded, parsed, seq_at, tag};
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
        self.store.one(&format!("SELECT {STANDING} FROM entries WHERE id = ?"), [self.board.row(entry)], read_standing)
    }

    fn work(&self, entry: Seq) -> Result<Option<Work>> {
        self.store.one("SELECT work FROM work WHERE id = ?", [self.board.row(entry)], |row| decoded(row, 0))
    }

    fn links(&self, entry: Seq) -> Result<Links> {
        Ok(self.store.entry(self.board, entry)?.map(|entry| entry.links).unwrap_or_default())
    }

    fn dependents(&self, entry: Seq) -> Result<Vec<Seq>> {
        self.store.all("SELECT id FROM dependents WHERE target = ?", [self.board.row(entry)], |row| seq_at(row, 0))
    }

    fn mark(&self, mark: Mark) -> Result<Option<Seq>> {
        let sql = "SELECT seq FROM marks WHERE board = ? AND mark = ? AND seq IS NOT NULL";
        self.store.one(sql, (self.board.0, codec::encode(&mark)), |row| Ok(Seq(row.get(0)?)))
    }

    fn reactor(&self, event: Seq) -> Result<Option<MemberId>> {
        self.store
            .one("SELECT member FROM reactions WHERE id = ?", [self.board.row(event)], |row| Ok(MemberId(row.get(0)?)))
    }

    fn is_named(&self) -> Result<bool> {
        Ok(self
            .store
            .one("SELECT 1 FROM boards WHERE no = ? AND name IS NOT NULL", [self.board.0], |_| Ok(()))?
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
    pub stamp: Stamp,
    pub author: MemberId,
    pub device: DeviceId,
    pub session: Option<Session>,
    /// The key of an `Invite` record.
    pub invite: Option<VerifyKey>,
}

impl BoardLedger<'_> {
    /// Records a change. `me` is this device's member.
    pub fn record(&self, change: Change, cause: &Cause, me: MemberId) -> Result<()> {
        let (store, board) = (self.store, self.board);
        let row = board.row(cause.stamp.seq);
        match change {
            Change::Operation(op) => {
                store.run(
                    "INSERT INTO operations VALUES (?, ?, ?)",
                    (board.0, operation_key(cause.author, op), cause.stamp.seq.0),
                )?;
                if cause.author == me {
                    store.dequeue(board, op)?;
                }
                if let Some(session) = cause.session {
                    let values = (board.0, session.0, cause.author.0, cause.stamp.seq.0);
                    store.run(
                        "INSERT INTO sessions VALUES (?, ?, ?, ?, NULL) ON CONFLICT DO UPDATE SET seq = excluded.seq",
                        values,
                    )?;
                }
            }
            Change::Add(entry) => {
                store.add_entry(board, &entry)?;
                self.deliver(&entry, me)?;
                for target in &entry.links.depends_on {
                    store.run("INSERT INTO dependents VALUES (?, ?)", (board.row(*target), row))?;
                }
                if entry.secret().is_some_and(|seal| seal.recipient == me && seal.is_short_lived()) {
                    store.use_short_key(board, entry.seq)?;
                }
            }
            // The caller has the keys to do something with it.
            Change::Sealed(_) => {}
            Change::Opened { target, op, device_name } => {
                let name = device_name.as_ref().map(Label::as_str);
                let sql = "INSERT OR IGNORE INTO openings VALUES (?, ?, ?, ?, ?, ?)";
                store.run(sql, (row, board.row(target), cause.device.0, op.0, name, cause.stamp.time.0))?;
                store.run("DELETE FROM mail WHERE id = ?", [board.row(target)])?;
                if self.standing(target)?.and_then(|entry| entry.sealing).is_some_and(|seal| seal.once) {
                    store.burn_if_lost(board, target)?;
                }
            }
            Change::Agent(AgentName { id, name }) => {
                store.run(
                    "INSERT OR IGNORE INTO agents VALUES (?, ?, ?, ?)",
                    (board.0, cause.author.0, id.0, name.as_str()),
                )?;
            }
            Change::Revised { target, version } => {
                store.run(
                    "INSERT INTO revisions (id, target, version) VALUES (?, ?, ?)",
                    (row, board.row(target), version),
                )?;
            }
            Change::Stray => return self.record(Change::Revised { target: Seq(0), version: None }, cause, me),
            Change::Acted { target } => {
                store.run("INSERT INTO acts VALUES (?, ?)", (board.row(target), row))?;
            }
            Change::Work(entry, work) => store.put_work(board, entry, &work)?,
            Change::Mark(mark, entry) => {
                let values = (board.0, codec::encode(&mark), entry.map(|seq| seq.0));
                store.run("REPLACE INTO marks VALUES (?, ?, ?)", values)?;
            }
            Change::Lost(loss) if cause.author == me => {
                store.run("INSERT INTO losses VALUES (?, ?)", (row, codec::encode(&loss)))?;
            }
            Change::Lost(_) | Change::Ignored(_) => {}
            Change::Edit { target, mut post } => {
                store.run("UPDATE revisions SET readable = 1 WHERE id = ? AND version", [row])?;
                store.change_entry(board, target, |entry| {
                    if entry.standing.is_named() && entry.standing.state == State::Ok {
                        post.title = entry.post.title.take();
                    }
                    (entry.post, entry.edited, entry.standing.state) = (post, true, State::Ok)
                })?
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
            Change::Name(name, direct) => {
                store.run(
                    "UPDATE boards SET name = ?, direct = ? WHERE no = ?",
                    (name.as_str(), direct.map(|peer| peer.0), board.0),
                )?;
            }
            change @ (Change::Status | Change::Ended) => {
                let deed = if matches!(change, Change::Ended) {
                    "DELETE FROM sessions"
                } else {
                    "UPDATE sessions SET status = seq"
                };
                store.run(
                    &format!("{deed} WHERE board = ? AND tag = ? AND member = ?"),
                    (board.0, tag(&cause.session), cause.author.0),
                )?;
            }
            Change::Handle(member, handle) => {
                store.run(
                    "INSERT OR IGNORE INTO first_holders VALUES (?, ?, ?)",
                    (board.0, handle.as_str(), member.0),
                )?;
                store.run("INSERT INTO handles VALUES (?, ?, ?)", (board.0, member.0, handle.as_str()))?;
            }
            Change::Invited(handle) => {
                store.run(
                    "REPLACE INTO invites VALUES (?, ?, ?)",
                    (board.0, cause.invite.map(|key| key.0), handle.as_str()),
                )?;
            }
            Change::Home(note) => store.take_note(note, cause.device)?,
        }
        Ok(())
    }

    fn deliver(&self, entry: &Entry, me: MemberId) -> Result<()> {
        let parent = entry.standing.reply_to.map(|parent| self.standing(parent)).transpose()?.flatten();
        let sent_to =
            entry.post.to.iter().filter(|to| to.includes(me) && entry.standing.public_type() == Some(PostType::Mail));
        let sent_to: BTreeSet<_> = sent_to.map(|to| to.session.as_ref().map(Session::of)).collect();
        for session in entry.reaches(me, parent).filter(|_| !entry.links.quiet).collect::<BTreeSet<_>>() {
            let letter = sent_to.contains(&session);
            self.store.run(
                "INSERT OR IGNORE INTO mail VALUES (?, ?, ?)",
                (self.board.row(entry.seq), tag(&session), letter),
            )?;
        }
        Ok(())
    }

    /// Gives an entry another text.
    pub fn show(&self, target: Seq, post: Post, edited: bool) -> Result<()> {
        self.store.change_entry(self.board, target, |entry| {
            (entry.post, entry.edited, entry.standing.state) = (post, edited, State::Ok)
        })
    }

    pub fn blank(&self, target: Seq, state: State) -> Result<()> {
        self.store.change_entry(self.board, target, |entry| {
            (entry.post, entry.edited, entry.standing.state) = (Post::default(), false, state);
            if state == State::Purged {
                entry.by = Byline::default();
            }
            if entry.is_own() {
                entry.standing.entry_type = EntryType::Seal;
            }
        })?;
        self.store.burn(self.board, target)?;
        self.store.run("DELETE FROM mail WHERE id = ?", [self.board.row(target)])?;
        self.store.run("DELETE FROM seals WHERE id = ?", [self.board.row(target)]).map(drop)
    }

    /// Drops what came of a purged event's content, but for the text of an entry. Gives that entry, and whether
    /// the event was one of its versions.
    pub fn forget(&self, event: Seq) -> Result<(Seq, bool)> {
        let row = self.board.row(event);
        self.store.run("DELETE FROM reactions WHERE id = ?", [row])?;
        self.store.run("DELETE FROM mail WHERE id = ?", [row])?;
        self.store.run("UPDATE openings SET name = NULL WHERE id = ?", [row])?;
        self.store.run("UPDATE entries SET device_name = NULL, session = NULL WHERE id = ?", [row])?;
        let sql = "UPDATE revisions SET readable = 0 WHERE id = ? RETURNING target, version IS NOT NULL";
        Ok(self.store.all(sql, [row], |row| Ok((seq_at(row, 0)?, row.get(1)?)))?.pop().unwrap_or((event, true)))
    }

    /// Shows one of this member's own posts, now that it has been opened.
    pub fn reveal(&self, seq: Seq, OwnPost { post_type, post }: OwnPost) -> Result<()> {
        self.store.change_entry(self.board, seq, |entry| {
            let post_type = entry.links.deed.map_or(post_type, Deed::post_type);
            (entry.post, entry.standing.entry_type, entry.standing.state) =
                (post, EntryType::Post(post_type), State::Ok);
        })?;
        self.store.run("UPDATE seals SET unread = 0 WHERE id = ?", [self.board.row(seq)]).map(drop)
    }

    /// Whom this device first knew by a handle. A key that comes late can show that someone else
    /// had it earlier.
    pub fn first_known_holder(&self, handle: &Handle) -> Result<Option<MemberId>> {
        let sql = "SELECT member FROM first_holders WHERE board = ? AND handle = ?";
        self.store.one(sql, (self.board.0, handle.as_str()), |row| Ok(MemberId(row.get(0)?)))
    }

    /// What a member has told the board that one of their agent devices is called.
    pub fn agent_name(&self, member: MemberId, device: DeviceId) -> Result<Option<Label>> {
        let sql = "SELECT name FROM agents WHERE board = ? AND member = ? AND device = ?";
        Ok(self.store.one(sql, (self.board.0, member.0, device.0), |row| parsed(row, 0))?.flatten())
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
        for table in ["entries", "revisions", "reactions", "mail", "seals", "openings", "work", "losses"] {
            store.run(&format!("DELETE FROM {table} WHERE id BETWEEN ? AND ?"), board.rows())?;
        }
        for table in ["acts", "dependents"] {
            store.run(&format!("DELETE FROM {table} WHERE target BETWEEN ? AND ?"), board.rows())?;
        }
        for table in ["operations", "handles", "invites", "agents", "marks", "sessions"] {
            store.run(&format!("DELETE FROM {table} WHERE board = ?"), [board.0])?;
        }
        store.run("UPDATE boards SET name = NULL, applied = 0 WHERE no = ?", [board.0])?;
        store.run("UPDATE positions SET seq = min(seq, ?) WHERE board = ?", (unread_from.0 - 1, board.0))?;
        store.rebuild_index()
    }
}
