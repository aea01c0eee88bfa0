//! Shared work: one function for each thing that can be done to it.
//!
//! The relay cannot arbitrate what it cannot read. So a write is first tried against the board's own rules,
//! then sent, and then reported as the log judged it.

pub(crate) mod change;
pub(crate) mod claim;
pub(crate) mod config;
pub(crate) mod document;
pub(crate) mod error;
pub(crate) mod history;
pub(crate) mod hold;
pub(crate) mod mail;
pub(crate) mod memory;
pub(crate) mod profile;
pub(crate) mod publish;
pub(crate) mod sop;
pub(crate) mod summary;
pub(crate) mod task;
pub(crate) mod task_list;
pub(crate) mod tree;
pub(crate) mod verify;
pub(crate) mod version;

use hush_board::{
    Act, Addressee, Carrier, Change, Entry, Kind, Ledger, Loss, OpId, Opened, Post, PostType, Posting, Ref, Skeleton,
    Work,
};
use hush_proto::{Seq, Stamp};
use serde::Serialize;

use crate::client::new_op;
use crate::store::{Board, Shelf};
use crate::sync::Intent;
use crate::{Client, EntryView, Error, Result, WorkError};

/// The first page of a list.
#[derive(Debug, Default)]
pub struct Listed {
    pub entries: Vec<EntryView>,
    /// Whether the limit left some out.
    pub more: bool,
}

/// What came of an event: its seq, or why it did not count.
pub(crate) type Outcome = std::result::Result<Seq, Loss>;

impl Client {
    /// Why an event of this device's would not do all that it means to, were it the next in the log.
    fn rehearse(&self, board: &Board, kind: &Kind) -> Result<Option<Loss>> {
        self.store.snapshot(|| {
            let board = self.store.board(board.no)?;
            let author = self.author_on(&board).ok_or_else(|| self.out_of(&board))?;
            let event = Opened {
                stamp: Stamp { seq: board.tip().next(), time: self.stamp_time(&board), ..board.log.tip() },
                author: &author,
                carrier: Carrier::Event,
                purged: false,
                skeleton: Some(Skeleton { op: new_op(), session: self.session(), kind: kind.clone() }),
                content: None,
            };
            Ok(hush_board::apply(&self.store.ledger(board.no), &event)?.into_iter().find_map(|change| match change {
                Change::Lost(loss) | Change::Ignored(loss) => Some(loss),
                _ => None,
            }))
        })
    }

    pub(crate) fn check_possible(&self, board: &Board, kind: &Kind) -> Result<()> {
        self.rehearse(board, kind)?.map_or(Ok(()), |loss| Err(self.explain(board, loss)?))
    }

    /// Sends an event, unless it is bound to fail, and reads the log up to it. `post` is its content, if any.
    pub(crate) fn contest(
        &mut self,
        board: &Board,
        what: &str,
        op: OpId,
        kind: Kind,
        post: Option<&Post>,
    ) -> Result<Outcome> {
        if let Some(loss) = self.rehearse(board, &kind)? {
            return Ok(Err(loss));
        }
        // A file belongs to the one record that first names it.
        let file = post.filter(|_| matches!(kind, Kind::Post(_))).and_then(|post| post.file.as_ref());
        let intent = Intent::Event(self.event(op, kind, &post)?, file.iter().map(|file| file.id).collect());
        self.submit_once(what, (board.no, op, intent))?;
        let seq = self.store.ledger(board.no).operation(self.me.member, op)?.ok_or(Error::Cancelled)?;
        Ok(self.store.loss(board.no, seq)?.map_or(Ok(seq), Err))
    }

    /// The same, where losing is an error.
    pub(crate) fn send(
        &mut self,
        board: &Board,
        what: &str,
        kind: impl Into<Kind>,
        post: Option<&Post>,
    ) -> Result<Seq> {
        self.contest(board, what, new_op(), kind.into(), post)?.or_else(|loss| Err(self.explain(board, loss)?))
    }

    /// Acts on an entry without a word, and gives it as it then is.
    pub(crate) fn act(&mut self, board: &Board, target: Seq, act: Act) -> Result<EntryView> {
        self.send(board, &format!("\"{}\" on #{target}", act.name()), Kind::Act { target, act }, None)?;
        self.view_of(board, target)
    }

    /// Acts on an entry by a reply, and gives the entry as it then is.
    pub(crate) fn remark(
        &mut self,
        board: &Board,
        target: Seq,
        act: Act,
        post: &Post,
        quiet: bool,
    ) -> Result<EntryView> {
        let what = format!("\"{}\" on #{target}", act.name());
        let posting = Posting { reply: Some(Ref::Seq(target)), act: Some(act), quiet, ..Posting::default() };
        self.send(board, &what, posting, Some(post))?;
        self.store.mark_seen(board.no, self.reader(), [target])?;
        self.view_of(board, target)
    }

    /// An entry of one type, with its work.
    pub(crate) fn find_work(&self, board: &Board, seq: u64, of: PostType) -> Result<(Entry, Work)> {
        self.store.snapshot(|| {
            let entry = self.find_entry(board, seq)?;
            match self.store.ledger(board.no).work(entry.seq)?.filter(|work| work.of == of) {
                Some(work) => Ok((entry, work)),
                None => Err(WorkError::NotA { seq, wanted: of.name(), is: kind_of(&entry) }.into()),
            }
        })
    }

    pub(crate) fn list_shelf(&self, board: &Board, shelf: Shelf<'_>, limit: usize) -> Result<Listed> {
        self.listed(board, self.store.shelf(board.no, shelf, limit.saturating_add(1), |_| true)?, limit)
    }

    pub(crate) fn listed(&self, board: &Board, found: Vec<(Seq, Work)>, limit: usize) -> Result<Listed> {
        let more = found.len() > limit;
        Ok(Listed { entries: self.views(board, found.into_iter().take(limit).map(|(seq, _)| seq))?, more })
    }

    pub(crate) fn explain(&self, board: &Board, loss: Loss) -> Result<Error> {
        Ok(Error::Work(match loss {
            Loss::NoEntry(seq) => return Ok(Error::NoSuchEntry(seq.0)),
            Loss::NotYours(seq) => return Ok(Error::NotYours(seq.0)),
            Loss::Twin(_) | Loss::TooOften(_) => return Ok(Error::Contended),
            Loss::NotAPerson => return Ok(Error::NotForSessions("do that, and nor can an agent device")),
            Loss::Unfit(seq) => WorkError::Unfit { seq: seq.0, is: kind_of(&self.find_entry(board, seq.0)?) },
            Loss::Own(seq) => WorkError::Own { seq: seq.0, is: kind_of(&self.find_entry(board, seq.0)?) },
            Loss::Held(seq, hold) => WorkError::Held { seq: seq.0, holder: self.hold_view(board, hold)? },
            Loss::NotHeld(seq) => WorkError::NotHeld(seq.0),
            Loss::Closed(seq, status) => {
                let closing = self.store.ledger(board.no).work(seq)?.and_then(|work| work.closed_by);
                let by = closing.map(|event| self.writer_name(board, event)).transpose()?;
                WorkError::Closed { seq: seq.0, status: status.name(), by }
            }
            Loss::Outdated(seq) => WorkError::Conflict(Box::new(self.view_of(board, seq)?)),
            Loss::Circular(_) => WorkError::Circular,
            Loss::TooMuchEvidence(seq) => WorkError::TooMuchEvidence(seq.0),
        }))
    }

    pub(crate) fn writer_name(&self, board: &Board, event: Seq) -> Result<String> {
        self.addressee_name(board, &self.writer_of(board, event)?)
    }

    /// Who wrote any event, with their session.
    pub(crate) fn writer_of(&self, board: &Board, event: Seq) -> Result<Addressee> {
        let past = self.past_event::<serde::de::IgnoredAny>(board, event)?;
        Ok(Addressee { member: Some(past.author.member), session: past.by.session })
    }
}

fn kind_of(entry: &Entry) -> &'static str {
    if entry.is_own() { "own entry" } else { entry.standing.entry_type.name() }
}

impl Listed {
    /// As JSON: the entries under this name, and `more`.
    pub fn named(&self, name: &'static str) -> impl Serialize {
        #[derive(Serialize)]
        struct Named<'a> {
            #[serde(flatten)]
            entries: std::collections::BTreeMap<&'static str, &'a [EntryView]>,
            more: bool,
        }
        Named { entries: [(name, &self.entries[..])].into(), more: self.more }
    }
}
