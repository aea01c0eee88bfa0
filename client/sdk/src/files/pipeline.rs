//! Several chunk requests in flight at once, over a connection that may be cut.

use std::collections::VecDeque;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use hush_proto::wire::{Request, Response};

use crate::{Client, Error, Notice, Result};

/// Requests in flight. Each may hold a chunk in memory.
const WINDOW: usize = 3;
/// How long a transfer tries to reconnect before it leaves the rest to the next command.
const PERSISTENCE: Duration = Duration::from_secs(10);

pub(super) struct Pipeline<'a> {
    pub client: &'a mut Client,
    /// Not yet answered. Each is safe to repeat.
    waiting: VecDeque<Request>,
    /// How many of them the present connection has been sent.
    sent: usize,
}

impl<'a> Pipeline<'a> {
    pub fn new(client: &'a mut Client) -> Self {
        Self { client, waiting: VecDeque::new(), sent: 0 }
    }

    pub fn is_full(&self) -> bool {
        self.waiting.len() >= WINDOW
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn push(&mut self, request: Request) {
        self.waiting.push_back(request);
        // `pop` tries again, and reports.
        if self.client.connection.is_some() && self.send().is_err() {
            self.disconnect();
        }
    }

    /// The answer to the oldest request.
    pub fn pop(&mut self) -> Result<Response> {
        let backoff =
            ExponentialBuilder::new().with_min_delay(Duration::from_millis(20)).with_max_delay(Duration::from_secs(2));
        let mut pauses = backoff.without_max_times().with_total_delay(Some(PERSISTENCE)).build().enumerate();
        loop {
            match self.send().and_then(|()| self.client.connection()?.receive(Duration::ZERO)) {
                Ok(response) => {
                    self.waiting.pop_front();
                    self.sent -= 1;
                    return if let Response::Refused(refusal) = response {
                        Err(Error::Refused(refusal))
                    } else {
                        Ok(response)
                    };
                }
                Err(cut @ Error::Unreachable { .. }) => {
                    self.disconnect();
                    let Some((tries, pause)) = pauses.next() else { return Err(Error::TransferCut(Box::new(cut))) };
                    if tries == 0 {
                        self.client.notify(Notice::Reconnecting { cause: cut.to_string() });
                    }
                    std::thread::sleep(pause);
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn send(&mut self) -> Result<()> {
        while let Some(request) = self.waiting.get(self.sent) {
            self.client.connection()?.send(request)?;
            self.sent += 1;
        }
        Ok(())
    }

    fn disconnect(&mut self) {
        (self.client.connection, self.sent) = (None, 0);
    }
}

impl Drop for Pipeline<'_> {
    fn drop(&mut self) {
        // Their answers would be taken for those of later requests.
        if !self.is_empty() {
            self.disconnect();
        }
    }
}
