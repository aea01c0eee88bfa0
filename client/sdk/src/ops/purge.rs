//! Erasing an entry from the relay and from every device that syncs.

use hush_board::{Entry, Ledger, Post, PostType, Version};
use hush_proto::{Action, Author, Seq, limits};

use crate::client::new_op;
use crate::select::Needs;
use crate::store::Board;
use crate::sync::Intent;
use crate::{Client, EntryView, Error, Result, WorkError};

/// A purge that this device may make, ready to be confirmed.
pub struct Purge {
    pub entry: EntryView,
    /// The version of a document that an artifact published, which goes with it.
    pub document: Option<Version>,
    /// Facts that were remembered from it. They may quote it, and do not go with it.
    pub quoted_in: Vec<u64>,
    versions: Vec<u32>,
    board: Board,
}

impl Client {
    /// With `versions`, only those of a task, document or setting go, and it falls back to the latest that
    /// is left.
    pub fn plan_purge(&mut self, seq: u64, versions: Vec<u32>) -> Result<Purge> {
        self.check_no_session("purge")?;
        let (board, me) = self.board_to_write(Needs { named_board: true, ..Needs::default() })?;
        let entry = self.find_entry(&board, seq)?;
        if !versions.is_empty() && !entry.standing.is_shared() {
            return Err(WorkError::Unfit { seq, is: entry.standing.entry_type.name() }.into());
        } else if versions.is_empty() && !entry.standing.may_purge(&me) {
            return Err(Error::NotYours(seq));
        }
        for event in self.holding(&board, entry.seq, &versions)? {
            if !self.may_purge(&board, &me, event)? {
                return Err(WorkError::SharedPurge(seq).into());
            }
        }
        let mut quoted_in = Vec::new();
        for dependent in self.store.ledger(board.no).dependents(entry.seq)? {
            let is_fact = self.find_entry(&board, dependent.0)?.standing.public_type() == Some(PostType::Memory);
            quoted_in.extend(is_fact.then_some(dependent.0));
        }
        Ok(Purge {
            quoted_in,
            document: self.published(&board, &entry)?,
            entry: self.view(&board, entry)?,
            versions,
            board,
        })
    }

    /// Drops the content of an entry and of its revisions. It keeps its number, author and thread.
    pub fn purge(&mut self, Purge { entry, document, versions, board, .. }: Purge) -> Result<EntryView> {
        let linked = document.map(|Version { seq, version }| (seq, vec![version]));
        let entry = self.purge_entry(&board, Seq(entry.seq), versions, linked)?;
        self.view(&board, entry)
    }

    pub(crate) fn purge_entry(
        &mut self,
        board: &Board,
        entry: Seq,
        versions: Vec<u32>,
        linked: Option<(Seq, Vec<u32>)>,
    ) -> Result<Entry> {
        let targets = linked.into_iter().chain([(entry, versions.clone())]);
        let steps = targets.map(|(entry, versions)| (board.no, new_op(), Intent::Purge { entry, versions }));
        self.submit(&format!("the purge of #{entry}"), steps)?;
        if self.holding(board, entry, &versions)?.is_empty() {
            self.find_entry(board, entry.0)
        } else {
            Err(Error::Cancelled)
        }
    }

    /// The version that an artifact names, if the same device wrote it. Otherwise an artifact could lure an
    /// owner into purging someone else's.
    fn published(&self, board: &Board, artifact: &Entry) -> Result<Option<Version>> {
        // A retracted artifact shows nothing, so its record is asked.
        let Some(named) = self.body_of::<Post>(board, artifact.seq)?.and_then(|post| post.document) else {
            return Ok(None);
        };
        let is_document =
            self.store.ledger(board.no).work(named.seq)?.is_some_and(|work| work.of == PostType::Document);
        let event = self.store.version_event(board.no, named.seq, named.version)?.filter(|_| is_document);
        let author = event.map(|event| self.past_event::<serde::de::IgnoredAny>(board, event)).transpose()?;
        Ok(author.filter(|past| past.author.device == artifact.standing.device).map(|_| named))
    }

    /// The records that still hold these versions of an entry, or with none, any text of it.
    pub(crate) fn holding(&self, board: &Board, entry: Seq, versions: &[u32]) -> Result<Vec<Seq>> {
        let event = |&version: &u32| {
            Ok(self
                .store
                .version_event(board.no, entry, version)?
                .ok_or(WorkError::NoSuchVersion { seq: entry.0, version })?)
        };
        let events = match versions {
            [] => [vec![entry], self.store.revisions(board.no, entry)?].concat(),
            versions => versions.iter().map(event).collect::<Result<_>>()?,
        };
        self.with_content(board, events)
    }

    fn with_content(&self, board: &Board, events: Vec<Seq>) -> Result<Vec<Seq>> {
        let held =
            events.into_iter().map(|event| Ok(self.store.record(board.no, event)?.record.content().map(|_| event)));
        held.filter_map(Result::transpose).collect()
    }

    fn may_purge(&self, board: &Board, me: &Author, event: Seq) -> Result<bool> {
        let device =
            self.store.record(board.no, event)?.record.decode_header().map_err(|_| Error::DamagedStore)?.author;
        let author = board.log.roster().device(device).map(|(member, _)| member.devices.member());
        Ok(me.governs() || author.is_some_and(|member| me.answers_for(member, device)))
    }

    /// As much as one `Purge` takes. Writes that lost a race may hold the same text, so they go too.
    pub(crate) fn purge_action(&self, board: &Board, entry: Seq, versions: &[u32]) -> Result<Action> {
        let mut events = self.holding(board, entry, versions)?;
        if let Some(me) = self.author_on(board) {
            for lost in self.with_content(board, self.store.lost_texts(board.no, entry)?)? {
                events.extend((!events.contains(&lost) && self.may_purge(board, &me, lost)?).then_some(lost));
            }
        }
        events.truncate(limits::PURGED_EVENTS);
        Ok(Action::Purge { events })
    }
}
