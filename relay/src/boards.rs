//! The boards as connections see them: only what is durable.

use std::collections::{HashMap, VecDeque};
use std::ops::{Deref, RangeInclusive};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

use hush_proto::{BoardId, History, Log, Past, Seq, Stamped, codec};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::store::Key;
use crate::{Error, Store};

/// The latest records stay in memory, so that fan-out never reads the store.
const RECENT_RECORDS: usize = 256;
const RECENT_TIME: Duration = Duration::from_secs(2);
const RECENT_RECORD_BYTES: usize = 16 << 10;

/// A board's log, and what the relay alone keeps about it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Hosted {
    pub log: Log,
    pub gate: Gate,
    /// The size of its records.
    pub bytes: u64,
    #[serde(skip)]
    pub mark: Mark,
    /// They end at the tip.
    #[serde(skip)]
    recent: VecDeque<Arc<Stamped>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Gate {
    Open,
    /// An owner is sending a lost tail whose purges have not all come. It opens when that is complete.
    Filling,
    /// It came from a backup or from a device. It opens when an owner says so.
    Restored,
}

/// What one relay of a cluster reads to learn whether its copy of a board is current.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mark {
    /// Counts the commits that changed the board.
    pub turn: u64,
    /// The turn of the last snapshot. Between two, a board only gains records.
    pub saved: u64,
    /// The size of its files.
    pub files: u64,
}

impl Deref for Hosted {
    type Target = Log;

    fn deref(&self) -> &Log {
        &self.log
    }
}

impl Hosted {
    pub fn new(board: BoardId) -> Self {
        Self { log: Log::new(board), gate: Gate::Open, bytes: 0, mark: Mark::default(), recent: VecDeque::new() }
    }

    /// Notes a record that the log has gained.
    pub fn gain(&mut self, stamped: Stamped) {
        let (size, time) = (stamped.record.size(), stamped.stamp.time);
        self.bytes += size as u64;
        self.recent.push_back(Arc::new(stamped));
        let is_old = |first: &Arc<Stamped>| size > RECENT_RECORD_BYTES || first.stamp.time.plus(RECENT_TIME) < time;
        while self.recent.len() > RECENT_RECORDS || self.recent.front().is_some_and(is_old) {
            self.recent.pop_front();
        }
    }

    /// For a purge.
    pub fn forget_recent(&mut self) {
        self.recent.clear();
    }

    /// These records, if they are all in memory.
    pub fn recent(&self, seqs: RangeInclusive<Seq>) -> Option<impl Iterator<Item = Stamped>> {
        let skipped = seqs.start().0.checked_sub(self.recent.front()?.stamp.seq.0)?;
        Some(
            self.recent
                .iter()
                .skip(skipped as usize)
                .take_while(move |stamped| stamped.stamp.seq <= *seqs.end())
                .map(|stamped| Stamped::clone(stamped)),
        )
    }
}

struct Loaded {
    log: watch::Sender<Arc<Hosted>>,
    /// Since the last tidying.
    used: AtomicBool,
}

pub(crate) struct Boards {
    pub store: Store,
    loaded: Mutex<HashMap<BoardId, Loaded>>,
    /// Held to write while a commit replaces values, and to read while reading any that it might.
    /// sled shows a batch piece by piece, and before it is durable.
    settled: RwLock<()>,
    /// So that of many requests that find a board behind, one catches it up. A board's id picks its lock.
    /// Its holder is a running thread, and never a task that may find no thread left to run it.
    catching_up: [Mutex<()>; 8],
}

impl Boards {
    pub fn new(store: Store) -> Self {
        Self { store, loaded: Mutex::default(), settled: RwLock::default(), catching_up: Default::default() }
    }

    /// Follows a board's durable log. A listener that falls behind sees only the latest, and reads
    /// the records from the store, so fan-out has no queue to grow.
    pub fn follow(&self, board: BoardId) -> Result<Option<watch::Receiver<Arc<Hosted>>>, Error> {
        if let Some(Loaded { log, used }) = self.loaded().get(&board) {
            used.store(true, Ordering::Relaxed);
            return Ok(Some(log.subscribe()));
        }
        let _settled = self.settled();
        let mark = self.store.get(Key::Mark(board))?.unwrap_or_default();
        Ok(self.load(board, mark)?.map(|log| self.publish(log)))
    }

    pub fn log(&self, board: BoardId) -> Result<Option<Arc<Hosted>>, Error> {
        Ok(self.follow(board)?.map(|log| log.borrow().clone()))
    }

    /// In a cluster, brings these boards up to all that any relay has acknowledged by now. Without this a
    /// device would take another relay for one that had rolled back, and a removal would not hold at once.
    pub async fn freshen(&self, boards: &[BoardId]) -> Result<(), Error> {
        let Some(database) = self.store.shared().filter(|_| !boards.is_empty()) else { return Ok(()) };
        let held = |board: &BoardId| self.loaded().get(board).map(|loaded| loaded.log.borrow().clone());
        let before: Vec<_> = boards.iter().map(|board| held(board).map(|log| log.mark.turn)).collect();
        let marks = database.get_all(&Vec::from_iter(boards.iter().copied().map(Key::Mark))).await?;
        for ((board, mark), before) in boards.iter().zip(marks).zip(before) {
            let mark: Option<Mark> = mark.as_deref().map(codec::decode).transpose()?;
            if before > mark.map(|mark| mark.turn) {
                tracing::error!(%board, "the database has lost records; an owner must run `hush repair`");
                self.loaded().remove(board);
            }
            let is_behind = |mark: &Mark| held(board).is_none_or(|log| log.mark.turn < mark.turn);
            let Some(mark) = mark.filter(is_behind) else { continue };
            tokio::task::block_in_place(|| {
                let _alone = self.catching_up[usize::from(board.0[0]) % self.catching_up.len()].lock();
                let log = match held(board) {
                    _ if !is_behind(&mark) => None,
                    Some(log) if log.mark.saved == mark.saved => {
                        Some(self.replay(Hosted { mark, ..Arc::unwrap_or_clone(log) })?)
                    }
                    _ => self.load(*board, mark)?,
                };
                Ok::<_, Error>(log.map(|log| self.publish(log)))
            })?;
        }
        Ok(())
    }

    /// The same, for code that may block.
    pub fn freshen_now(&self, boards: &[BoardId]) -> Result<(), Error> {
        self.store.shared().map_or(Ok(()), |database| database.block_on(self.freshen(boards)))
    }

    /// Held while reading any value that a commit may replace.
    pub fn settled(&self) -> RwLockReadGuard<'_, ()> {
        self.settled.read().expect("no commit panics")
    }

    /// PostgreSQL shows only whole commits, so its readers need not wait.
    pub fn unsettle(&self) -> Option<RwLockWriteGuard<'_, ()>> {
        self.store.shared().is_none().then(|| self.settled.write().expect("no commit panics"))
    }

    /// Shows a log that has been committed, and wakes its listeners, unless a later one is shown already.
    pub fn publish(&self, log: Hosted) -> watch::Receiver<Arc<Hosted>> {
        let (log, mut loaded) = (Arc::new(log), self.loaded());
        let new = || Loaded { log: watch::Sender::new(log.clone()), used: true.into() };
        let sender = loaded.entry(log.roster().board()).or_insert_with(new).log.clone();
        drop(loaded);
        sender.send_if_modified(|shown| {
            let is_later = log.mark.turn > shown.mark.turn && log.tip().seq >= shown.tip().seq;
            is_later.then(|| *shown = log).is_some()
        });
        sender.subscribe()
    }

    /// Those that some connection is waiting on.
    pub fn awaited(&self) -> Vec<BoardId> {
        self.loaded().iter().filter(|(_, loaded)| loaded.log.receiver_count() > 0).map(|(board, _)| *board).collect()
    }

    pub fn count(&self) -> usize {
        self.loaded().len()
    }

    /// Lets go of the boards that no one has used since the last time.
    pub fn forget_idle(&self) -> Result<(), Error> {
        // A board that was loaded during a commit to it could show records that are not yet durable.
        let writer = self.store.begin(&[])?;
        self.loaded().retain(|_, loaded| loaded.used.swap(false, Ordering::Relaxed) || loaded.log.receiver_count() > 0);
        writer.commit(Default::default())
    }

    pub fn forget_all(&self) {
        self.loaded().clear();
    }

    /// A board's log: its snapshot, and the records since. The mark was read first, so it is no later than they are.
    fn load(&self, board: BoardId, mark: Mark) -> Result<Option<Hosted>, Error> {
        self.store.get(Key::Snapshot(board))?.map(|hosted| self.replay(Hosted { mark, ..hosted })).transpose()
    }

    fn replay(&self, mut hosted: Hosted) -> Result<Hosted, Error> {
        let (store, board, mut draft) = (&self.store, hosted.roster().board(), hosted.log.draft());
        for stamped in store.records(board, hosted.tip().seq.next()..=Seq(u64::MAX)) {
            draft = draft.admit_stamped(stamped?, &mut Stored { store, hosted: &hosted })?;
        }
        let extension = draft.finish()?;
        for admitted in hosted.log.extend(extension) {
            let purges = !admitted.record.header().action.purged().is_empty();
            hosted.gain(admitted.into_stamped());
            if purges {
                hosted.forget_recent();
            }
        }
        Ok(hosted)
    }

    fn loaded(&self) -> MutexGuard<'_, HashMap<BoardId, Loaded>> {
        self.loaded.lock().expect("nothing panics while holding the map")
    }
}

/// A board's committed records.
pub(crate) struct Stored<'a> {
    pub store: &'a Store,
    pub hosted: &'a Hosted,
}

impl History for Stored<'_> {
    type Error = Error;

    fn past(&mut self, seq: Seq) -> Result<Past, Error> {
        let recent = self.hosted.recent(seq..=seq).and_then(|mut records| records.next());
        let stamped = recent
            .map_or_else(|| self.store.get(Key::Record(self.hosted.roster().board(), seq)), |found| Ok(Some(found)))?;
        Ok(Past::of(&stamped.ok_or(Error::Damaged)?)?)
    }
}
