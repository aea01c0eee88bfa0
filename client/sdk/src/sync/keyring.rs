//! Receiving board keys, and opening records with them.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use hush_board::{Event, Skeleton};
use hush_keys::{EpochKey, PartKeys};
use hush_proto::{DeviceId, Epoch, Header, Record, Seq, Wrap};
use zeroize::Zeroizing;

use crate::store::{Board, Store};
use crate::{Client, Result};

impl Client {
    /// Takes this device's key out of a grant, and every earlier key that it opens.
    ///
    /// A wrap or link that does not hold the committed key is its author's fault. It is passed
    /// over, and the key is asked for again.
    pub(super) fn take_grant(&self, board: &Board, epoch: Epoch, wraps: &[(DeviceId, Wrap)]) -> Result<()> {
        let Some((_, wrap)) = wraps.iter().find(|(device, _)| *device == self.me.device) else { return Ok(()) };
        let stored = self.store.epoch(board.no, epoch)?;
        if stored.key.is_some() {
            return Ok(());
        }
        let Ok(key) = EpochKey::from_grant(wrap, (board.id, epoch), stored.commitment, (self.me.device, &self.secret))
        else {
            return Ok(());
        };
        self.store.set_key(board.no, epoch, &key, false)?;

        let mut missed: Option<Seq> = None;
        let mut learnt = vec![(key, stored)];
        while let Some((key, stored)) = learnt.pop() {
            missed = missed.into_iter().chain(stored.missed).min();
            for link in &stored.links {
                let earlier = self.store.epoch(board.no, link.epoch)?;
                if let Ok(earlier_key) = key.follow(board.id, link, earlier.commitment) {
                    self.store.set_key(board.no, link.epoch, &earlier_key, true)?;
                    if earlier.key.is_none() {
                        learnt.push((earlier_key, earlier));
                    }
                }
            }
        }
        missed.map_or(Ok(()), |first| self.store.ledger(board.no).clear(first))
    }
}

/// A board's keys, loaded as they are needed.
pub(super) struct Keyring<'a> {
    store: &'a Store,
    board: &'a Board,
    keys: HashMap<Epoch, Option<PartKeys>>,
}

impl<'a> Keyring<'a> {
    pub fn new(store: &'a Store, board: &'a Board) -> Self {
        Self { store, board, keys: HashMap::new() }
    }

    pub fn skeleton(&mut self, header: &Header, record: &Record) -> Result<Option<Skeleton>> {
        Ok(self.get(header.epoch)?.and_then(|keys| skeleton(keys, header, record)))
    }

    pub fn content(&mut self, header: &Header, record: &Record) -> Result<Option<Zeroizing<Vec<u8>>>> {
        Ok(self.get(header.epoch)?.and_then(|keys| content(keys, header, record)))
    }

    /// What opens records of the epochs that have been asked for. It needs no store.
    pub fn into_opener(self) -> impl Fn(&Header, &Record) -> Option<Parts> + use<> {
        let keys = self.keys;
        move |header, record| {
            keys.get(&header.epoch)?
                .as_ref()
                .map(|keys| (skeleton(keys, header, record), content(keys, header, record)))
        }
    }

    pub fn get(&mut self, epoch: Epoch) -> Result<Option<&PartKeys>> {
        let keys = match self.keys.entry(epoch) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown
                .insert(self.store.epoch(self.board.no, epoch)?.key.map(|key| key.part_keys(self.board.id, epoch))),
        };
        Ok(keys.as_ref())
    }
}

/// A record's skeleton and content, as far as they open.
pub(super) type Parts = (Option<Skeleton>, Option<Zeroizing<Vec<u8>>>);

fn skeleton(keys: &PartKeys, header: &Header, record: &Record) -> Option<Skeleton> {
    Event::skeleton(&keys.decrypt_skeleton(&header.nonce, record.associated_data(), &record.skeleton).ok()?)
}

fn content(keys: &PartKeys, header: &Header, record: &Record) -> Option<Zeroizing<Vec<u8>>> {
    keys.decrypt_content(&header.nonce, record.associated_data(), record.content()?).ok()
}
