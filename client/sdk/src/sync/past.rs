//! Opening stored events again: for histories, and for what a purge leaves.

use std::collections::BTreeMap;

use hush_board::{Byline, Event, Kind, Ledger, Post, State, Status};
use hush_proto::{Author, Seq, Time};
use serde::de::DeserializeOwned;

use super::keyring::Keyring;
use super::project::author_of;
use crate::home::Scratch;
use crate::store::Board;
use crate::{Client, Error, Result};

pub(crate) struct PastEvent<B> {
    pub time: Time,
    pub author: Author,
    pub kind: Option<Kind>,
    /// Empty, like the body, if the content is purged or unreadable.
    pub by: Byline,
    pub body: Option<B>,
}

impl Client {
    pub(crate) fn past_event<B: DeserializeOwned>(&self, board: &Board, seq: Seq) -> Result<PastEvent<B>> {
        let (stamped, role) = self.store.records(board.no, seq..=seq, 1)?.pop().ok_or(Error::DamagedStore)?;
        let header = stamped.record.decode_header().map_err(|_| Error::DamagedStore)?;
        let mut keyring = Keyring::new(&self.store, board);
        let (by, body) = keyring.content(&header, &stamped.record)?.and_then(|json| Event::content(&json)).unzip();
        Ok(PastEvent {
            time: stamped.stamp.time,
            author: author_of(board, &header, role)?,
            kind: keyring.skeleton(&header, &stamped.record)?.map(|skeleton| skeleton.kind),
            by: by.unwrap_or_default(),
            body,
        })
    }

    pub(crate) fn body_of<B: DeserializeOwned>(&self, board: &Board, seq: Seq) -> Result<Option<B>> {
        Ok(self.past_event(board, seq)?.body)
    }

    /// The latest version of a shared entry, up to `version`, that can still be read, and its event.
    pub(crate) fn readable_version(&self, board: &Board, entry: Seq, mut version: u32) -> Result<Option<(Seq, Post)>> {
        // A purge that is verified and not yet applied has taken the content already.
        while let Some((event, found)) = self.store.readable_revision(board.no, entry, 2..=version, true)? {
            if let Some(post) = self.body_of(board, event)? {
                return Ok(Some((event, post)));
            }
            version = found - 1;
        }
        Ok(self.body_of(board, entry)?.filter(|_| version > 0).map(|post| (entry, post)))
    }

    /// The title of the earliest version that can still be read.
    fn first_title(&self, board: &Board, entry: Seq) -> Result<Option<String>> {
        let mut next = Some((entry, 1_u32));
        while let Some((event, version)) = next {
            if let Some(post) = self.body_of::<Post>(board, event)? {
                return Ok(post.title);
            }
            next = self.store.readable_revision(board.no, entry, version.saturating_add(1)..=u32::MAX, false)?;
        }
        Ok(None)
    }

    /// Leaves the state that a device reaches which never saw these events' content. A shared entry falls
    /// back to its latest version that is left, so no one can blank it by purging a version of their own.
    pub(super) fn apply_purge(&self, board: &Board, events: &[Seq]) -> Result<()> {
        let (ledger, mut entries) = (self.store.ledger(board.no), BTreeMap::<Seq, bool>::new());
        for event in events {
            let (entry, was_version) = ledger.forget(*event)?;
            *entries.entry(entry).or_default() |= was_version;
            self.home.remove_scratch(Scratch::Download, board.id, *event)?;
        }
        for (entry, lost_a_version) in entries {
            let Some(mut work) = ledger.work(entry)?.filter(|work| work.of.is_shared()) else {
                ledger.blank(entry, State::Purged)?;
                continue;
            };
            if lost_a_version {
                work.outdate();
                self.store.put_work(board.no, entry, &work)?;
            }
            match self.readable_version(board, entry, work.version)? {
                Some(_) if work.status == Status::Retracted => ledger.blank(entry, State::Retracted)?,
                Some((event, mut post)) => {
                    if ledger.standing(entry)?.is_some_and(|entry| entry.is_named()) {
                        post.title = self.first_title(board, entry)?;
                    }
                    ledger.show(entry, post, event != entry)?
                }
                None => ledger.blank(entry, State::Purged)?,
            }
        }
        Ok(())
    }

    /// The event whose text a shared entry shows.
    pub(crate) fn shown_event(&self, board: &Board, entry: Seq) -> Result<Seq> {
        Ok(self.store.readable_revision(board.no, entry, 2..=u32::MAX, true)?.map_or(entry, |(event, _)| event))
    }
}
