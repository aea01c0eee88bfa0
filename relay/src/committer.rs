//! The one thread that writes. It takes all the work that is waiting, commits it with one sync, and
//! only then answers and fans out.

use std::sync::Arc;
use std::time::Instant;

use hush_proto::wire::Refusal;
use tokio::sync::{mpsc, oneshot};

use crate::Error;
use crate::boards::Boards;
use crate::error::Failure;
use crate::group::{self, Work};
use crate::metrics::Metrics;

/// Jobs that may wait. Each connection has at most one, and blocks when the queue is full.
const QUEUE: usize = 256;
/// A group stops growing at this many bytes of records.
const GROUP_BYTES: usize = 8 << 20;

type Job = (Work, oneshot::Sender<Result<(), Refusal>>);

#[derive(Clone)]
pub(crate) struct Committer(mpsc::Sender<Job>);

impl Committer {
    /// The handle, and the loop to run on a thread. The loop ends when every handle is dropped, or
    /// with the first failure of the embedded store, after which nothing more may be acknowledged.
    pub fn new(boards: Arc<Boards>, metrics: Arc<Metrics>) -> (Self, impl FnOnce() -> Result<(), Error>) {
        let (sender, mut jobs) = mpsc::channel::<Job>(QUEUE);
        let run = move || {
            while let Some(first) = jobs.blocking_recv() {
                let (mut bytes, start) = (first.0.size(), Instant::now());
                let more = std::iter::from_fn(|| {
                    (bytes < GROUP_BYTES).then(|| jobs.try_recv().ok())?.inspect(|(work, _)| bytes += work.size())
                });
                let (works, replies): (Vec<_>, Vec<_>) = std::iter::once(first).chain(more).take(QUEUE).unzip();
                match group::commit(&boards, works) {
                    Ok(verdicts) => {
                        metrics.commits.observe(start.elapsed().as_secs_f64());
                        // A connection that has gone will find its records in the log.
                        replies.into_iter().zip(verdicts).for_each(|(reply, verdict)| _ = reply.send(verdict));
                    }
                    // It may have been committed. Its connections are cut, and look in the log when they come back.
                    Err(error) if boards.store.shared().is_some() => metrics.fail(&error, "could not commit"),
                    Err(error) => return Err(error),
                }
            }
            Ok(())
        };
        (Self(sender), run)
    }

    /// Returns once the work is durable, or refused.
    pub async fn submit(&self, work: Work) -> Result<(), Failure> {
        let (reply, verdict) = oneshot::channel();
        self.0.send((work, reply)).await.map_err(|_| Error::Stopping)?;
        Ok(verdict.await.map_err(|_| Error::Stopping)??)
    }
}
