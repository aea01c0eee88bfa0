//! The boards as connections see them: only what is on disk.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex, RwLock, RwLockReadGuard};

use hush_proto::{BoardId, History, Log, Past, Seq};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::store::Key;
use crate::{Error, Store};

/// A board's log, and what the relay alone keeps about it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Hosted {
    pub log: Log,
    pub gate: Gate,
    /// The size of its records.
    pub bytes: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Gate {
    Open,
    /// An owner is sending a lost tail whose purges have not all come. It opens when that is complete.
    Filling,
    /// It came from a backup or from a device. It opens when an owner says so.
    Restored,
}

impl Deref for Hosted {
    type Target = Log;

    fn deref(&self) -> &Log {
        &self.log
    }
}

pub(crate) struct Boards {
    pub store: Store,
    loaded: Mutex<HashMap<BoardId, watch::Sender<Arc<Hosted>>>>,
    /// Held to write while a commit replaces values, and to read while reading any that it might.
    /// sled shows a batch piece by piece, and before it is durable.
    pub settled: RwLock<()>,
}

impl Boards {
    pub fn new(store: Store) -> Self {
        Self { store, loaded: Mutex::default(), settled: RwLock::default() }
    }

    /// Follows a board's durable log. A listener that falls behind sees only the latest, and reads
    /// the records from the store, so fan-out has no queue to grow.
    pub fn follow(&self, board: BoardId) -> Result<Option<watch::Receiver<Arc<Hosted>>>, Error> {
        if let Some(log) = self.loaded().get(&board) {
            return Ok(Some(log.subscribe()));
        }
        let _settled = self.settled();
        let Some(log) = load(&self.store, board)? else { return Ok(None) };
        Ok(Some(self.loaded().entry(board).or_insert_with(|| watch::Sender::new(Arc::new(log))).subscribe()))
    }

    pub fn log(&self, board: BoardId) -> Result<Option<Arc<Hosted>>, Error> {
        Ok(self.follow(board)?.map(|log| log.borrow().clone()))
    }

    /// Held while reading any value that a commit may replace.
    pub fn settled(&self) -> RwLockReadGuard<'_, ()> {
        self.settled.read().expect("no commit panics")
    }

    /// Shows a log that has been committed, and wakes its listeners.
    pub fn publish(&self, log: Hosted) {
        let log = Arc::new(log);
        self.loaded().entry(log.roster().board()).or_insert_with(|| watch::Sender::new(log.clone())).send_replace(log);
    }

    fn loaded(&self) -> std::sync::MutexGuard<'_, HashMap<BoardId, watch::Sender<Arc<Hosted>>>> {
        self.loaded.lock().expect("nothing panics while holding the map")
    }
}

/// A board's log: its snapshot, and the records since.
fn load(store: &Store, board: BoardId) -> Result<Option<Hosted>, Error> {
    let Some(mut hosted) = store.get::<Hosted>(Key::Snapshot(board))? else { return Ok(None) };
    let mut draft = hosted.log.draft();
    for stamped in store.records(board, hosted.log.tip().seq.next()..=Seq(u64::MAX)) {
        let stamped = stamped?;
        hosted.bytes += stamped.record.size() as u64;
        draft = draft.admit_stamped(stamped, &mut Stored { store, board })?;
    }
    let extension = draft.finish()?;
    hosted.log.extend(extension);
    Ok(Some(hosted))
}

struct Stored<'a> {
    store: &'a Store,
    board: BoardId,
}

impl History for Stored<'_> {
    type Error = Error;

    fn past(&mut self, seq: Seq) -> Result<Past, Error> {
        Ok(Past::of(&self.store.get(Key::Record(self.board, seq))?.ok_or(Error::Damaged)?)?)
    }
}
