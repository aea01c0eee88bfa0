//! The one thread that writes. It takes all the work that is waiting, commits it with one sync, and
//! only then answers and fans out.

use std::collections::HashMap;
use std::sync::Arc;

use hush_proto::wire::{HomePointer, Refusal};
use hush_proto::{Action, BoardId, Content, History, Log, Parsed, Past, Seq, Stamped, VerifyKey};
use tokio::sync::{mpsc, oneshot};

use crate::boards::Boards;
use crate::error::Failure;
use crate::files::StoredFile;
use crate::logins::{self, LoginChange};
use crate::store::{Changes, Key};
use crate::{Error, Store};

/// Jobs that may wait. Each connection has at most one, and blocks when the queue is full.
const QUEUE: usize = 256;
/// A group stops growing at this many bytes of records.
const GROUP_BYTES: usize = 8 << 20;
/// Loading a board replays fewer records than this.
const SNAPSHOT_EVERY: u64 = 1024;

pub(crate) enum Work {
    /// Records whose signatures have been checked, and the seq since which no key may have changed.
    Append(BoardId, Vec<Parsed>, Option<Seq>),
    SetHome(VerifyKey, HomePointer),
    /// These files of purged records have been deleted.
    Deleted(Vec<StoredFile>),
    Login(LoginChange),
    ForgetOldLogins,
}

type Verdict = Result<(), Refusal>;

pub(crate) struct Job(Work, oneshot::Sender<Verdict>);

#[derive(Clone)]
pub(crate) struct Committer(mpsc::Sender<Job>);

impl Committer {
    /// The handle, and the loop to run on a thread. The loop ends when every handle is dropped, or
    /// with the first failure of the store, after which nothing more may be acknowledged.
    pub fn new(boards: Arc<Boards>) -> (Self, impl FnOnce() -> Result<(), Error>) {
        let (sender, mut jobs) = mpsc::channel(QUEUE);
        let run = move || {
            while let Some(first) = jobs.blocking_recv() {
                commit_group(
                    &boards,
                    std::iter::once(first).chain(std::iter::from_fn(|| jobs.try_recv().ok())).take(QUEUE),
                )?;
            }
            Ok(())
        };
        (Self(sender), run)
    }

    /// Returns once the work is durable, or refused.
    pub async fn submit(&self, work: Work) -> Result<(), Failure> {
        let (reply, verdict) = oneshot::channel();
        self.0.send(Job(work, reply)).await.map_err(|_| Error::Stopping)?;
        Ok(verdict.await.map_err(|_| Error::Stopping)??)
    }
}

fn commit_group(boards: &Boards, jobs: impl Iterator<Item = Job>) -> Result<(), Error> {
    let mut group = Group { boards, changes: Changes::default(), logs: HashMap::new(), bytes: 0 };
    let mut replies = Vec::new();
    for Job(work, reply) in jobs {
        let result = match work {
            Work::Append(board, records, same_keys_since) => group.append(board, records, same_keys_since),
            Work::SetHome(key, pointer) => {
                group.changes.replace(Key::Recovery(key), &pointer);
                Ok(())
            }
            Work::Deleted(files) => {
                files.into_iter().for_each(|file| group.changes.delete(Key::Doomed(file)));
                Ok(())
            }
            Work::Login(change) => logins::change(&boards.store, &mut group.changes, change),
            Work::ForgetOldLogins => logins::forget_old(&boards.store, &mut group.changes).map_err(Failure::from),
        };
        replies.push((reply, Failure::split(result)?));
        if group.bytes >= GROUP_BYTES {
            break;
        }
    }

    let unsettled = group.changes.replaces_any().then(|| boards.settled.write().expect("no commit panics"));
    boards.store.commit(group.changes)?;
    group.logs.into_values().for_each(|log| boards.publish(log));
    drop(unsettled);
    for (reply, verdict) in replies {
        // A connection that has gone will find its records in the log.
        let _ = reply.send(verdict);
    }
    Ok(())
}

struct Group<'a> {
    boards: &'a Boards,
    changes: Changes,
    /// The logs as they will be once the changes are committed.
    logs: HashMap<BoardId, Log>,
    bytes: usize,
}

impl Group<'_> {
    fn append(&mut self, board: BoardId, records: Vec<Parsed>, same_keys_since: Option<Seq>) -> Result<(), Failure> {
        let mut log = match self.logs.remove(&board) {
            Some(log) => log,
            None => self.boards.log(board)?.map_or_else(|| Log::new(board), Arc::unwrap_or_clone),
        };
        let stale = same_keys_since.is_some_and(|since| log.roster().last_rekey() > since);
        let result = if stale { Err(Refusal::KeysChanged.into()) } else { self.extend(&mut log, records) };
        if log.tip().seq > Seq(0) {
            self.logs.insert(board, log);
        }
        result
    }

    fn extend(&mut self, log: &mut Log, records: Vec<Parsed>) -> Result<(), Failure> {
        let (store, board, before) = (&self.boards.store, log.roster().board(), log.tip());
        let home_of = match records.first().map(|record| &record.header().action) {
            Some(Action::Create { home: true, member, .. }) => Some(Key::Home(member.first.member_id())),
            _ => None,
        };
        if let Some(key) = home_of
            && self.changes.get::<BoardId>(store, key)?.is_some()
        {
            return Err(Refusal::Denied.into());
        }

        let time = crate::now().max(before.time);
        let mut history = Pending { store, changes: &self.changes, board };
        let draft =
            records.into_iter().try_fold(log.draft(), |draft, record| draft.admit(record, time, &mut history))?;
        let extension = draft.finish()?;

        for admitted in log.extend(extension) {
            if let Action::Purge { events } = &admitted.record.header().action {
                self.purge(board, events, admitted.stamp.seq)?;
            }
            self.bytes += admitted.record.record().size();
            self.changes.insert(Key::Record(board, admitted.stamp.seq), &admitted.into_stamped());
        }
        if let Some(key) = home_of {
            self.changes.insert(key, &board);
        }
        if before.seq == Seq(0) || before.seq.0 / SNAPSHOT_EVERY != log.tip().seq.0 / SNAPSHOT_EVERY {
            self.changes.replace(Key::Snapshot(board), log);
        }
        Ok(())
    }

    fn purge(&mut self, board: BoardId, events: &[Seq], by: Seq) -> Result<(), Error> {
        for seq in events {
            let key = Key::Record(board, *seq);
            let mut stamped: Stamped = self.changes.get(&self.boards.store, key)?.ok_or(Error::Damaged)?;
            if stamped.record.content().is_some() {
                stamped.record.content = Content::Purged(by);
                self.changes.replace(key, &stamped);
                let header = stamped.record.decode_header()?;
                for file in header.files.into_iter().map(|id| StoredFile { board, device: header.author, id }) {
                    self.changes.replace(Key::Doomed(file), &file);
                }
            }
        }
        Ok(())
    }
}

/// A board's records, those of this group included.
struct Pending<'a> {
    store: &'a Store,
    changes: &'a Changes,
    board: BoardId,
}

impl History for Pending<'_> {
    type Error = Failure;

    fn past(&mut self, seq: Seq) -> Result<Past, Failure> {
        let stamped = self.changes.get(self.store, Key::Record(self.board, seq))?.ok_or(Error::Damaged)?;
        Ok(Past::of(&stamped).map_err(Error::from)?)
    }
}
