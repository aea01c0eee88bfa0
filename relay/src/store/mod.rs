//! The relay's store: ordered values and atomic commits, on sled or on PostgreSQL. No rule lives below this.

mod embedded;
mod key;
mod postgres;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use hush_proto::wire::{HomePointer, Slot};
use hush_proto::{BoardId, DeviceId, FileId, MemberId, Seq, Stamped, VerifyKey, codec};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::embedded::Embedded;
pub(crate) use self::key::Key;
pub(crate) use self::postgres::{Hint, Postgres};
use crate::boards::Hosted;
use crate::files::StoredFile;
use crate::logins::Login;
use crate::{DataFolder, Error};

type Values<'a> = Box<dyn Iterator<Item = Result<Vec<u8>, Error>> + 'a>;

/// Its calls block.
trait Engine: Send + Sync {
    /// The values under a range of one table's keys, in order.
    fn scan(&self, keys: RangeInclusive<Key>) -> Values<'_>;

    /// Waits until no one else is writing to any of these.
    fn begin(&self, scopes: &[Scope]) -> Result<Box<dyn Writer + '_>, Error>;

    /// Gives back the disk that replaced and deleted values took.
    fn compact(self: Box<Self>) -> Result<(), Error>;

    /// Itself, if other relays may write to it too.
    fn shared(&self) -> Option<&Postgres> {
        None
    }
}

/// Dropping it changes nothing.
pub(crate) trait Writer {
    /// Applies the changes atomically, and returns once they would survive a power cut.
    fn commit(self: Box<Self>, changes: Changes) -> Result<(), Error>;
}

/// What one writer has at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// With its records and files.
    Board(BoardId),
    /// All that belongs to no board.
    Rest,
}

/// Changes that are committed together.
#[derive(Default)]
pub(crate) struct Changes {
    /// Values under keys that have none yet.
    new: BTreeMap<Key, Vec<u8>>,
    /// Values, or deletions, under keys that may have one.
    replaced: BTreeMap<Key, Option<Vec<u8>>>,
    /// What the store holds under keys that are about to be read.
    ahead: BTreeMap<Key, Option<Vec<u8>>>,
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

    pub fn forget_read(&mut self) {
        self.ahead.clear();
    }

    pub fn replaces_any(&self) -> bool {
        !self.replaced.is_empty()
    }

    fn is_empty(&self) -> bool {
        self.new.is_empty() && self.replaced.is_empty()
    }

    /// Reads these in one round trip to the database, rather than one each while other writes wait.
    /// The writer's scopes must cover them.
    pub fn read_ahead(&mut self, store: &Store, keys: impl Iterator<Item = Key>) -> Result<(), Error> {
        let Some(database) = store.shared() else { return Ok(()) };
        let keys: Vec<_> = keys.collect();
        let values = if keys.is_empty() { Vec::new() } else { database.block_on(database.get_all(&keys))? };
        self.ahead.extend(keys.into_iter().zip(values));
        Ok(())
    }

    /// The value that `key` will have once these changes are committed.
    pub fn get<T: DeserializeOwned>(&self, store: &Store, key: Key) -> Result<Option<T>, Error> {
        let changed = self.replaced.get(&key).map(Option::as_ref).or_else(|| self.new.get(&key).map(Some));
        match changed.or_else(|| self.ahead.get(&key).map(Option::as_ref)) {
            Some(known) => Ok(known.map(|bytes| codec::decode(bytes)).transpose()?),
            None => store.get(key),
        }
    }
}

pub struct Store(Box<dyn Engine>);

impl Store {
    /// Opens the embedded store of a relay that is not running.
    pub fn open(folder: &DataFolder) -> Result<Self, Error> {
        Ok(Self(Box::new(Embedded::open(folder)?)))
    }

    /// Connects to PostgreSQL, and brings its schema up to date.
    pub(crate) fn connect(url: &str) -> Result<Self, Error> {
        Ok(Self(Box::new(Postgres::connect(url)?)))
    }

    pub(crate) fn begin(&self, scopes: &[Scope]) -> Result<Box<dyn Writer + '_>, Error> {
        self.0.begin(scopes)
    }

    pub(crate) fn shared(&self) -> Option<&Postgres> {
        self.0.shared()
    }

    pub(crate) fn compact(self) -> Result<(), Error> {
        self.0.compact()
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

    /// Every member, with their home board.
    pub(crate) fn homes(&self) -> impl Iterator<Item = Result<(MemberId, BoardId), Error>> {
        self.scan(Key::Home(MemberId::ZERO)..=Key::Home(MemberId([0xff; 32])))
    }

    pub(crate) fn home_pointers(&self) -> Result<Vec<(VerifyKey, HomePointer)>, Error> {
        self.scan(Key::Recovery(VerifyKey::ZERO)..=Key::Recovery(VerifyKey([0xff; 32]))).collect()
    }

    /// The login requests of one member, or of all.
    pub(crate) fn logins(&self, member: Option<MemberId>) -> impl Iterator<Item = Result<Login, Error>> {
        let (first, last) = member.map_or((MemberId::ZERO, MemberId([0xff; 32])), |member| (member, member));
        self.scan(Key::Login(first, Slot::ZERO)..=Key::Login(last, Slot([0xff; 32])))
    }

    /// All of one of the tables that are keyed by a file.
    pub(crate) fn of_files<T: DeserializeOwned>(&self, table: fn(StoredFile) -> Key) -> Result<Vec<T>, Error> {
        let bound = |byte| {
            table(StoredFile { board: BoardId([byte; 32]), device: DeviceId([byte; 32]), id: FileId([byte; 16]) })
        };
        self.scan(bound(0)..=bound(0xff)).collect()
    }

    fn scan<T: DeserializeOwned>(&self, keys: RangeInclusive<Key>) -> impl Iterator<Item = Result<T, Error>> {
        self.0.scan(keys).map(|value| Ok(codec::decode(&value?)?))
    }
}
