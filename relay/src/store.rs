//! What the relay keeps, on sled.
//!
//! A key is a one-byte table, an id, and the number of a piece. Values are cut into pieces because
//! sled puts a page of over a quarter of a segment in a side file, which it never syncs.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::RangeInclusive;

use hush_proto::wire::{HomePointer, Slot};
use hush_proto::{BoardId, DeviceId, FileId, MemberId, Seq, Stamped, VerifyKey, codec};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::boards::Hosted;
use crate::files::StoredFile;
use crate::logins::Login;
use crate::{DataFolder, Error};

const STORE_VERSION: u8 = 1;
const SEGMENT_BYTES: usize = 4 << 20;
/// A leaf holds at most 17 values before it splits, which stays well under a quarter of a segment.
const PIECE_BYTES: usize = 32 << 10;
const CACHE_BYTES: u64 = 32 << 20;

/// One kind of value, and the id that it is kept under.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    Version,
    /// A [`Stamped`] record.
    Record(BoardId, Seq),
    /// A recent [`Hosted`] log, so that loading a board replays only the records since.
    Snapshot(BoardId),
    /// The id of a member's home board.
    Home(MemberId),
    /// How many boards a member has created.
    Created(MemberId),
    Login(MemberId, Slot),
    /// A recovery key, and its `HomePointer`.
    Recovery(VerifyKey),
    /// A file of a purged record that may still be in the file store.
    Doomed(StoredFile),
}

impl Key {
    fn bytes(self) -> Vec<u8> {
        match self {
            Self::Version => b"v".to_vec(),
            Self::Record(board, seq) => [&b"r"[..], &board.0, &seq.0.to_be_bytes()].concat(),
            Self::Snapshot(board) => [&b"s"[..], &board.0].concat(),
            Self::Home(member) => [&b"h"[..], &member.0].concat(),
            Self::Created(member) => [&b"c"[..], &member.0].concat(),
            Self::Login(member, slot) => [&b"l"[..], &member.0, &slot.0].concat(),
            Self::Recovery(key) => [&b"k"[..], &key.0].concat(),
            Self::Doomed(StoredFile { board, device, id }) => [&b"d"[..], &board.0, &device.0, &id.0].concat(),
        }
    }

    fn piece(self, number: u16) -> Vec<u8> {
        let mut key = self.bytes();
        key.extend(number.to_be_bytes());
        key
    }
}

/// Changes that are committed together.
#[derive(Default)]
pub(crate) struct Changes {
    /// Values under keys that have none yet.
    new: BTreeMap<Key, Vec<u8>>,
    /// Values, or deletions, under keys that may have one.
    replaced: BTreeMap<Key, Option<Vec<u8>>>,
}

impl Changes {
    pub fn insert(&mut self, key: Key, value: &impl Serialize) {
        self.new.insert(key, codec::encode(value));
    }

    pub fn replace(&mut self, key: Key, value: &impl Serialize) {
        self.new.remove(&key);
        self.replaced.insert(key, Some(codec::encode(value)));
    }

    pub fn delete(&mut self, key: Key) {
        self.new.remove(&key);
        self.replaced.insert(key, None);
    }

    pub fn replaces_any(&self) -> bool {
        !self.replaced.is_empty()
    }

    /// The value that `key` will have once these changes are committed.
    pub fn get<T: DeserializeOwned>(&self, store: &Store, key: Key) -> Result<Option<T>, Error> {
        match self.replaced.get(&key).map(Option::as_ref).or_else(|| self.new.get(&key).map(Some)) {
            Some(changed) => Ok(changed.map(|bytes| codec::decode(bytes)).transpose()?),
            None => store.get(key),
        }
    }
}

pub struct Store {
    db: sled::Db,
    /// sled's own data file.
    file: File,
    _lock: File,
}

impl Store {
    /// Opens the store of a relay that is not running.
    pub fn open(folder: &DataFolder) -> Result<Self, Error> {
        let lock = folder.lock()?;
        let path = folder.store();
        let config = sled::Config::new().path(&path).segment_size(SEGMENT_BYTES).cache_capacity(CACHE_BYTES);
        let db = config.flush_every_ms(None).open()?;
        let store = Self { db, file: File::open(path.join("db"))?, _lock: lock };

        match store.get(Key::Version)? {
            Some(STORE_VERSION) => {}
            Some(other) => return Err(Error::UnknownVersion(other)),
            None => {
                let mut changes = Changes::default();
                changes.insert(Key::Version, &STORE_VERSION);
                store.commit(changes)?;
                File::open(path.join("conf"))?.sync_all()?;
                File::open(&path)?.sync_all()?;
            }
        }
        // A relay that was killed may have written records that it never synced. They are served
        // from now on, so they must not be lost later.
        store.file.sync_data()?;
        Ok(store)
    }

    /// Applies the changes atomically, and returns once they would survive a power cut.
    pub(crate) fn commit(&self, changes: Changes) -> Result<(), Error> {
        if changes.new.is_empty() && changes.replaced.is_empty() {
            return Ok(());
        }
        let mut batch = sled::Batch::default();
        for key in changes.replaced.keys() {
            for piece in self.db.scan_prefix(key.bytes()).keys() {
                batch.remove(piece?);
            }
        }
        let replacements = changes.replaced.iter().filter_map(|(key, value)| Some((key, value.as_ref()?)));
        for (key, value) in changes.new.iter().chain(replacements) {
            for (number, piece) in (0..).zip(value.chunks(PIECE_BYTES)) {
                batch.insert(key.piece(number), piece);
            }
        }
        self.db.apply_batch(batch)?;
        // On Linux sled's flush stops at `sync_file_range`, which leaves data in the disk's cache.
        self.db.flush()?;
        Ok(self.file.sync_data()?)
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, key: Key) -> Result<Option<T>, Error> {
        self.scan(key..=key).next().transpose()
    }

    /// A board's records, in order.
    pub fn records(&self, board: BoardId, seqs: RangeInclusive<Seq>) -> impl Iterator<Item = Result<Stamped, Error>> {
        self.scan(Key::Record(board, *seqs.start())..=Key::Record(board, *seqs.end()))
    }

    /// Every board's id.
    pub fn boards(&self) -> Result<Vec<BoardId>, Error> {
        let snapshots = self.scan::<Hosted>(Key::Snapshot(BoardId::ZERO)..=Key::Snapshot(BoardId([0xff; 32])));
        snapshots.map(|hosted| Ok(hosted?.roster().board())).collect()
    }

    pub(crate) fn home_pointers(&self) -> Result<Vec<(VerifyKey, HomePointer)>, Error> {
        self.scan(Key::Recovery(VerifyKey::ZERO)..=Key::Recovery(VerifyKey([0xff; 32]))).collect()
    }

    /// The login requests of one member, or of all.
    pub(crate) fn logins(&self, member: Option<MemberId>) -> impl Iterator<Item = Result<Login, Error>> {
        let (first, last) = member.map_or((MemberId::ZERO, MemberId([0xff; 32])), |member| (member, member));
        self.scan(Key::Login(first, Slot::ZERO)..=Key::Login(last, Slot([0xff; 32])))
    }

    pub(crate) fn doomed_files(&self) -> impl Iterator<Item = Result<StoredFile, Error>> {
        let bound = |byte| {
            Key::Doomed(StoredFile { board: BoardId([byte; 32]), device: DeviceId([byte; 32]), id: FileId([byte; 16]) })
        };
        self.scan(bound(0)..=bound(0xff))
    }

    /// Joins pieces into values again. A value's first piece has the number zero.
    fn scan<T: DeserializeOwned>(&self, keys: RangeInclusive<Key>) -> impl Iterator<Item = Result<T, Error>> {
        let mut pieces = self.db.range(keys.start().piece(0)..=keys.end().piece(u16::MAX)).peekable();
        std::iter::from_fn(move || {
            let first = match pieces.next()? {
                Ok((_, first)) => first,
                Err(error) => return Some(Err(error.into())),
            };
            if first.len() < PIECE_BYTES {
                return Some(codec::decode(&first).map_err(Error::from));
            }
            let mut value = first.to_vec();
            while let Some(Ok((_, piece))) =
                pieces.next_if(|next| next.as_ref().is_ok_and(|(key, _)| !key.ends_with(&[0, 0])))
            {
                value.extend_from_slice(&piece);
            }
            Some(codec::decode(&value).map_err(Error::from))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_values_come_back_whole_and_make_no_side_files() {
        let dir = tempfile::tempdir().unwrap();
        let folder = DataFolder::create(dir.path()).unwrap();
        let store = Store::open(&folder).unwrap();
        let key = |n| Key::Record(BoardId::ZERO, Seq(n));
        // With its three bytes of length, the second fills one piece exactly.
        let values = [1, PIECE_BYTES - 3, 3 << 20, 100, 2 << 20].map(|len| "x".repeat(len));

        let mut changes = Changes::default();
        (1..).zip(&values).for_each(|(n, value)| changes.insert(key(n), value));
        store.commit(changes).unwrap();
        assert_eq!(store.scan::<String>(key(1)..=key(5)).map(Result::unwrap).collect::<Vec<_>>(), values);

        let mut changes = Changes::default();
        changes.replace(key(3), &"short");
        store.commit(changes).unwrap();
        assert_eq!(
            store.scan::<String>(key(3)..=key(4)).map(|value| value.unwrap().len()).collect::<Vec<_>>(),
            [5, 100]
        );
        assert_eq!(std::fs::read_dir(folder.store().join("blobs")).unwrap().count(), 0);
    }

    #[test]
    fn a_newer_store_is_refused_by_name() {
        let data = tempfile::tempdir().unwrap();
        let folder = DataFolder::create(data.path()).unwrap();
        let mut changes = Changes::default();
        changes.replace(Key::Version, &(STORE_VERSION + 1));
        Store::open(&folder).unwrap().commit(changes).unwrap();
        // sled's threads let go of its lock a moment after it is dropped.
        let refusal = std::iter::repeat_with(|| Store::open(&folder).err().unwrap())
            .take(100_000)
            .find(|error| !matches!(error, Error::Store(_)));
        assert!(refusal.unwrap().to_string().contains("version 2"));
    }
}
