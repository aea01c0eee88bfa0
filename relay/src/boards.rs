//! The boards as connections see them: only what is on disk.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, RwLock};

use hush_proto::{BoardId, History, Log, Past, Seq};
use tokio::sync::watch;

use crate::store::Key;
use crate::{Error, Store};

pub(crate) struct Boards {
    pub store: Store,
    loaded: Mutex<HashMap<BoardId, watch::Sender<Arc<Log>>>>,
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
    pub fn follow(&self, board: BoardId) -> Result<Option<watch::Receiver<Arc<Log>>>, Error> {
        if let Some(log) = self.loaded().get(&board) {
            return Ok(Some(log.subscribe()));
        }
        let _settled = self.settled.read().expect("no commit panics");
        let Some(log) = load(&self.store, board)? else { return Ok(None) };
        Ok(Some(self.loaded().entry(board).or_insert_with(|| watch::Sender::new(Arc::new(log))).subscribe()))
    }

    pub fn log(&self, board: BoardId) -> Result<Option<Arc<Log>>, Error> {
        Ok(self.follow(board)?.map(|log| log.borrow().clone()))
    }

    /// Shows a log that has been committed, and wakes its listeners.
    pub fn publish(&self, log: Log) {
        let log = Arc::new(log);
        self.loaded().entry(log.roster().board()).or_insert_with(|| watch::Sender::new(log.clone())).send_replace(log);
    }

    fn loaded(&self) -> std::sync::MutexGuard<'_, HashMap<BoardId, watch::Sender<Arc<Log>>>> {
        self.loaded.lock().expect("nothing panics while holding the map")
    }
}

/// A board's log: its snapshot, and the records since.
fn load(store: &Store, board: BoardId) -> Result<Option<Log>, Error> {
    let Some(mut log) = store.get::<Log>(Key::Snapshot(board))? else { return Ok(None) };
    let mut draft = log.draft();
    for stamped in store.records(board, log.tip().seq.next()..=Seq(u64::MAX)) {
        draft = draft.admit_stamped(stamped?, &mut Stored { store, board })?;
    }
    let extension = draft.finish()?;
    log.extend(extension);
    Ok(Some(log))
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
