//! Seeing and cancelling what waits to be sent.

use jiff::Timestamp;
use serde::Serialize;

use crate::store::Job;
use crate::{Client, Error, Result, time};

#[derive(Clone, Debug, Serialize)]
pub struct JobView {
    pub id: u64,
    pub what: String,
    pub board: String,
    pub saved: Timestamp,
    /// Why it cannot be sent, if the relay could be reached.
    pub stuck: Option<String>,
}

impl Client {
    pub fn outbox(&mut self) -> Result<Vec<JobView>> {
        self.refresh()?;
        self.store.jobs()?.into_iter().map(|job| self.job_view(job)).collect()
    }

    /// Drops a job without sending it. If an earlier try reached the relay, that cannot be undone.
    pub fn cancel_job(&mut self, id: u64) -> Result<JobView> {
        // Only a pull: a whole sync would send the job.
        match self.catch_up() {
            Err(error) if !error.is_unreachable() => return Err(error),
            _ => {}
        }
        let _not_being_sent = self.home.lock()?;
        let job = self.store.job(id)?.ok_or(Error::NoSuchJob(id))?;
        self.drop_job(&job)?;
        self.job_view(job)
    }

    fn job_view(&self, job: Job) -> Result<JobView> {
        let board = self.store.board(job.board)?;
        let stuck = self
            .blocked
            .get(&job.no)
            .or_else(|| self.troubles.get(&board.no))
            .map(ToString::to_string)
            .or(board.stopped.clone());
        Ok(JobView { id: job.no, what: job.what, board: board.title(), saved: time::timestamp(job.saved), stuck })
    }
}
