//! Opening stored events again: for histories, and for what a purge leaves.

use std::collections::BTreeSet;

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
    pub(crate) fn readable_version(&self, board: &Board, entry: Seq, version: u32) -> Result<Option<(Seq, Post)>> {
        for version in (1..=version).rev() {
            let event = self.store.version_event(board.no, entry, version)?.ok_or(Error::DamagedStore)?;
            if let Some(post) = self.body_of(board, event)? {
                return Ok(Some((event, post)));
            }
        }
        Ok(None)
    }

    /// Leaves the state that a device reaches which never saw these events' content. A shared entry falls
    /// back to its latest version that is left, so no one can blank it by purging a version of their own.
    pub(super) fn apply_purge(&self, board: &Board, events: &[Seq]) -> Result<()> {
        let (ledger, mut entries) = (self.store.ledger(board.no), BTreeSet::new());
        for event in events {
            entries.insert(ledger.forget(*event)?);
            self.home.remove_scratch(Scratch::Download, board.id, *event)?;
        }
        for entry in entries {
            let shared = ledger.work(entry)?.filter(|work| work.of.is_shared() && work.status != Status::Retracted);
            match shared.map(|work| self.readable_version(board, entry, work.version)).transpose()?.flatten() {
                Some((event, post)) => ledger.show(entry, post, event != entry)?,
                None => ledger.blank(entry, State::Purged)?,
            }
        }
        Ok(())
    }
}
