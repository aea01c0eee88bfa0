//! Keeping in step with the relay: pull and verify, then do what this device owes.

mod duty;
mod ingest;
mod intent;
mod keyring;
mod past;
mod plan;
mod project;
mod pull;
mod push;
mod seals;
mod submit;
mod wait;
mod writer;

use hush_proto::wire::{Request, Response};

pub(crate) use ingest::Stored;
pub(crate) use intent::{Credential, Intent, SealIntent};
pub(crate) use past::PastEvent;
pub(crate) use submit::Step;

use crate::connection::Connection;
use crate::store::Class;
use crate::{Client, Error, Notice, Result, time};

/// Clocks that differ by more than this many seconds are pointed out.
pub(crate) const TOLERATED_SKEW: i64 = 10 * 60;

impl Client {
    /// Brings every board up to date, and sends what the outbox holds.
    ///
    /// Trouble with one board or one job is kept for whoever asks about it, and is no error here.
    pub(crate) fn synchronise(&mut self) -> Result<()> {
        if self.recovering {
            return Err(Error::Recovering);
        }
        let waiting = self.store.jobs()?;
        // Seals expire whether or not the relay is there.
        self.persistently(Self::pull_and_push).or_else(|error| self.store.erase_due(time::now()).and(Err(error)))?;
        self.report_jobs(waiting)
    }

    /// The same, but an unreachable relay is only noted, in `outage`.
    pub(crate) fn try_synchronise(&mut self) -> Result<()> {
        self.outage = None;
        match self.synchronise() {
            Err(error) if error.is_unreachable() => self.outage = Some(error),
            other => return other,
        }
        self.check_approved()?;
        self.project_all()
    }

    /// Fetches what is new, and sends nothing.
    pub(crate) fn catch_up(&mut self) -> Result<()> {
        self.persistently(|client| client.pull(&client.cursors()?, 0))
    }

    /// Fetches the stopped boards again. Each stays stopped until the relay has passed every check.
    pub(crate) fn retry_stopped(&mut self) -> Result<()> {
        for board in self.store.boards()?.into_iter().filter(|board| board.stopped.is_some()) {
            let mut stopped = Vec::new();
            self.persistently(|client| {
                client.refetch_stripped(board.no)?;
                client.fetch_to_end(vec![client.store.board(board.no)?.cursor()], 0).map(|found| stopped = found)
            })?;
            if stopped.is_empty() {
                self.store.set_stopped(board.no, None)?;
            }
        }
        Ok(())
    }

    fn pull_and_push(&mut self) -> Result<()> {
        self.finish_login(0)?;
        self.pull(&self.cursors()?, 0)?;
        self.push()
    }

    /// Runs `work`, and once more if a connection that had been made is cut: it may have been idle
    /// for too long, or have lost only a reply.
    fn persistently(&mut self, mut work: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.connection()?;
        let mut attempt = |client: &mut Self| {
            // After any failure, a reply may still be on its way.
            work(client).inspect_err(|_| client.connection = None)
        };
        match attempt(self) {
            Err(Error::Unreachable { .. }) => attempt(self),
            result => result,
        }
    }

    /// The connection, made if need be.
    pub(crate) fn connection(&mut self) -> Result<&mut Connection> {
        if self.options.offline {
            return Err(Error::Offline);
        }
        let connection = match self.connection.take() {
            Some(connection) => connection,
            None => self.connect()?,
        };
        Ok(self.connection.insert(connection))
    }

    fn connect(&self) -> Result<Connection> {
        let mut connection = Connection::open(&self.relay, (self.me.member, self.me.device), &self.secret)?;
        let seconds = connection.clock.lead();
        if seconds.abs() > TOLERATED_SKEW {
            self.notify(Notice::ClockSkew { seconds });
        }
        // One that is refused shows later, as the refusal of what it was for.
        let entrances = self.store.all_queued(Class::Entrance)?;
        for credential in entrances.iter().filter_map(|queued| queued.intent.credential()).chain(&self.credentials) {
            connection.call(&credential.request(connection.challenge, self.me.device)?)?;
        }
        Ok(connection)
    }

    /// Makes a request that the relay may refuse outright.
    pub(crate) fn ask_relay(&mut self, request: &Request) -> Result<Response> {
        match self.connection()?.call(request).inspect_err(|_| self.connection = None)? {
            Response::Refused(refusal) => Err(Error::Refused(refusal)),
            response => Ok(response),
        }
    }
}
