//! A command's write: saved first, then sent, then reported as the log shows it.

use hush_board::home::Note;
use hush_board::{Byline, Event, Kind, Ledger, OpId};
use hush_proto::wire::Refusal;

use super::Intent;
use crate::client::new_op;
use crate::store::{BoardNo, Class, Job};
use crate::{Client, Error, Notice, Progress, Result, Stage, time};

/// An intent, with the board that it is for.
pub(crate) type Step = (BoardNo, OpId, Intent);

impl Client {
    /// Saves the steps as one job, and sends it.
    pub(crate) fn submit(&mut self, what: &str, steps: impl IntoIterator<Item = Step>) -> Result<()> {
        let job = self.save(what, steps)?;
        self.deliver(job)
    }

    /// The same for one step, unless an earlier try has left its operation in the outbox.
    pub(crate) fn submit_once(&mut self, what: &str, step: Step) -> Result<()> {
        self.deliver(self.save_once(what, step)?)
    }

    fn save_once(&self, what: &str, step: Step) -> Result<u64> {
        self.store.write(|| self.store.job_of(step.1)?.map_or_else(|| self.save(what, [step]), Ok))
    }

    /// For an operation that any of this member's devices may have done by now.
    pub(crate) fn save_unless_done(&self, what: &str, step: Step) -> Result<()> {
        self.store.write(|| match self.store.ledger(step.0).operation(self.me.member, step.1)? {
            Some(_) => Ok(()),
            None => self.save_once(what, step).map(drop),
        })
    }

    pub(crate) fn save(&self, what: &str, steps: impl IntoIterator<Item = Step>) -> Result<u64> {
        self.store.write(|| {
            let job = self.store.add_job(what, time::now(), None)?;
            steps.into_iter().try_for_each(|(board, op, intent)| self.store.enqueue(job, board, op, &intent))?;
            Ok(job)
        })
    }

    /// The step that tells this member's other devices something.
    pub(crate) fn note(&self, note: &Note) -> Result<Step> {
        let (home, op) = (self.home_board()?.ok_or(Error::DamagedStore)?, new_op());
        Ok((home.no, op, Intent::event(Event::encode(op, Kind::Home, &Byline::default(), note))))
    }

    /// Sends a saved job. Success means that all of it is in the verified log.
    ///
    /// A job that the rules forbid is dropped. Any other that is left stays saved: its bytes may
    /// have gone out.
    pub(crate) fn deliver(&mut self, job: u64) -> Result<()> {
        let mut synced = self.connection.is_some();
        let sent = match self.outage.take() {
            Some(outage) => Err(outage),
            None => self.persistently(
                |client| if std::mem::take(&mut synced) { client.push() } else { client.pull_and_push() },
            ),
        };
        let Some(job) = self.store.job(job)? else { return Ok(()) };

        let cause = match (self.blocked.remove(&job.no), sent) {
            (Some(refused @ Error::Refused(_)), _) => refused,
            (Some(forbidden), _) => return self.drop_job(&job).and(Err(forbidden)),
            (None, Err(error)) => error,
            (None, Ok(())) => self.hindrance(&job)?,
        };
        if matches!(cause, Error::Refused(Refusal::Denied)) && self.joins(&job)? {
            return self.drop_job(&job).and(Err(Error::Refused(Refusal::BadInvite)));
        }
        self.store.defer_job(job.no)?;
        match cause {
            Error::Stopped { .. } => {
                self.notify(Notice::Stuck { job: job.no, what: job.what, cause: "its board is stopped".into() });
                Err(cause)
            }
            cause => Err(Error::Saved { job: job.no, what: job.what, cause: Box::new(cause) }),
        }
    }

    /// What kept a job from going out, when the relay was there.
    fn hindrance(&mut self, job: &Job) -> Result<Error> {
        for board in [Some(self.store.board(job.board)?), self.home_board()?].into_iter().flatten() {
            if let Some(error) = board.check_running().err().or_else(|| self.troubles.remove(&board.no)) {
                return Ok(error);
            }
        }
        Ok(Error::Contended)
    }

    fn joins(&self, job: &Job) -> Result<bool> {
        let entrances = self.store.all_queued(Class::Entrance)?;
        Ok(entrances.iter().any(|queued| queued.job == job.no && matches!(queued.intent, Intent::Join { .. })))
    }

    /// Takes a job out of the outbox. A board that it has listed stays listed: the relay may have
    /// taken what it says that it refused.
    pub(crate) fn drop_job(&self, job: &Job) -> Result<()> {
        let enters = self.store.all_queued(Class::Entrance)?.iter().any(|queued| queued.job == job.no);
        if enters && self.is_home(&self.store.board(job.board)?) {
            Err(Error::NoSuchJob(job.no))
        } else {
            self.store.cancel_job(job.no)
        }
    }

    /// Tells what became of the jobs that earlier commands left.
    pub(super) fn report_jobs(&mut self, before: Vec<Job>) -> Result<()> {
        for Job { no, what, deferred, board, .. } in before {
            let cause = self.blocked.get(&no).or_else(|| self.troubles.get(&board)).map(ToString::to_string);
            if self.store.job(no)?.is_none() {
                if deferred && !self.reported.borrow().contains(&no) {
                    self.notify(Notice::Sent { what });
                }
            } else if let Some(cause) = cause.filter(|_| self.reported.borrow_mut().insert(no)) {
                self.notify(Notice::Stuck { job: no, what, cause });
            }
        }
        Ok(())
    }

    /// Tells of a saved write that turns out not to count. Its own command would have said so.
    pub(super) fn report_loss(&self, op: OpId) -> Result<()> {
        let job = self.store.job_of(op)?.map(|job| self.store.job(job)).transpose()?.flatten();
        if let Some(Job { no, what, .. }) = job.filter(|job| job.deferred) {
            self.reported.borrow_mut().insert(no);
            self.notify(Notice::Overtaken { what });
        }
        Ok(())
    }

    /// Reports on a job that takes many appends.
    pub(super) fn progress_of(&self, job: u64, sending: usize) -> Result<()> {
        if sending > 1 {
            let (sent, total) = self.store.job_progress(job)?;
            self.options.observer.progress(Progress { stage: Stage::Sending, done: sent + sending as u64, total });
        }
        Ok(())
    }
}
