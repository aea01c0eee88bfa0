//! Where a connection waits until it has shown that it belongs. Anyone can make a key, so a
//! signature alone does not show that.

use std::collections::BTreeMap;
use std::sync::Mutex;

use hush_proto::limits;
use tokio::sync::oneshot;

#[derive(Default)]
pub(crate) struct Lobby(Mutex<(u64, BTreeMap<u64, oneshot::Sender<()>>)>);

/// A place in the lobby, which is given up by dropping it.
pub(crate) struct Seat<'a> {
    lobby: &'a Lobby,
    number: u64,
    evicted: oneshot::Receiver<()>,
}

impl Lobby {
    /// When it is full the oldest goes, so that a flood of idle connections cannot keep members out.
    pub fn enter(&self) -> Seat<'_> {
        let (evict, evicted) = oneshot::channel();
        let (next, seats) = &mut *self.0.lock().expect("nothing panics in the lobby");
        *next += 1;
        seats.insert(*next, evict);
        if seats.len() > limits::STRANGERS {
            seats.pop_first();
        }
        Seat { lobby: self, number: *next, evicted }
    }
}

impl Seat<'_> {
    /// Resolves when the connection must go.
    pub async fn lost(mut self) {
        let _ = tokio::time::timeout(limits::STRANGER_STAY, &mut self.evicted).await;
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.lobby.0.lock().expect("nothing panics in the lobby").1.remove(&self.number);
    }
}
