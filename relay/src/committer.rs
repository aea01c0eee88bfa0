//! The one thread that writes. It takes all the work that is waiting, commits it with one sync, and
//! only then answers and fans out.

use std::sync::Arc;

use hush_proto::wire::Refusal;
use tokio::sync::{mpsc, oneshot};

use crate::Error;
use crate::boards::Boards;
use crate::error::Failure;
use crate::group::{Group, Work};

/// Jobs that may wait. Each connection has at most one, and blocks when the queue is full.
const QUEUE: usize = 256;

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
    let (mut group, mut replies) = (Group::new(boards), Vec::new());
    for Job(work, reply) in jobs {
        replies.push((reply, Failure::split(group.take(work))?));
        if group.is_full() {
            break;
        }
    }
    group.commit()?;
    for (reply, verdict) in replies {
        // A connection that has gone will find its records in the log.
        let _ = reply.send(verdict);
    }
    Ok(())
}
