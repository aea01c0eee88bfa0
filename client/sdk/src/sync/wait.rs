//! Waiting for the boards to change.

use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use hush_proto::wire::LONGEST_HOLD;

use crate::{Client, Error, Notice, Result};

impl Client {
    /// Keeps this device in step with the relay until `go_on` says no. That is asked after each sync, or failure
    /// to reach the relay, and is told which it was.
    pub fn follow(&mut self, mut go_on: impl FnMut(bool) -> bool) -> Result<()> {
        self.try_synchronise()?;
        let followed = self.until(None, |client| Ok((!go_on(client.connection.is_some())).then_some(())));
        followed.or_else(|error| if error.is_unreachable() { Ok(()) } else { Err(error) })
    }

    /// The same as [`Self::until`], where it is no error if nothing is found in time.
    pub(crate) fn within_time<T>(
        &mut self,
        timeout: Duration,
        found: impl FnMut(&Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        match self.until(Some(timeout), found) {
            Err(error) if matches!(error, Error::TimedOut) || error.is_unreachable() => Ok(None),
            other => other.map(Some),
        }
    }

    /// Syncs whenever a board changes, until `found` gives something. With no timeout it waits for good.
    ///
    /// It outlasts a relay that goes away, and does this device's duties meanwhile.
    pub(crate) fn until<T>(
        &mut self,
        timeout: Option<Duration>,
        mut found: impl FnMut(&Self) -> Result<Option<T>>,
    ) -> Result<T> {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let left = || deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        let backoff =
            ExponentialBuilder::new().with_min_delay(Duration::from_millis(50)).with_max_delay(Duration::from_secs(5));
        let backoff = backoff.with_jitter().without_max_times();
        let mut pauses = backoff.build();
        let mut outage = self.outage.take();
        let mut told = false;
        loop {
            // Taken before the look, so that whatever another process stores after it is fetched here too.
            let cursors = self.cursors()?;
            self.project_all()?;
            if let Some(found) = found(self)? {
                return Ok(found);
            }
            if left().is_zero() || self.options.offline || self.options.observer.has_given_up() {
                return Err(outage.unwrap_or(Error::TimedOut));
            }
            if let Some(outage) = &outage {
                if !std::mem::replace(&mut told, true) {
                    self.notify(Notice::Reconnecting { cause: outage.to_string() });
                }
                std::thread::sleep(pauses.next().unwrap_or_default().min(left()));
            }

            let waiting = self.store.jobs()?;
            // After an outage the outbox must not wait for the end of a hold.
            let hold = |client: &Self| {
                if client.connection.is_none() {
                    0
                } else {
                    let to_timer = client.next_due.map_or(u64::MAX, |due| due.0.saturating_sub(client.relay_time().0));
                    left().as_millis().min(to_timer.into()).saturating_add(1).min(LONGEST_HOLD.into()) as u32
                }
            };
            let mut first_hold = hold(self);
            let synced = self.persistently(|client| {
                let hold = std::mem::take(&mut first_hold);
                match client.finish_login(hold) {
                    Ok(true) => client.pull(&client.cursors()?, 0)?,
                    Ok(false) => client.pull(&cursors, hold)?,
                    Err(Error::NotApproved { .. }) => return Ok(()),
                    Err(error) => return Err(error),
                }
                client.push()
            });
            match synced {
                Ok(()) => (outage, pauses, told) = (None, backoff.build(), false),
                Err(error) if error.is_unreachable() => {
                    outage = Some(error);
                    self.store.erase_due(crate::time::now())?;
                }
                Err(error) => return Err(error),
            }
            self.report_jobs(waiting)?;
        }
    }
}
