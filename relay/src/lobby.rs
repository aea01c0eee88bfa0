//! Where a connection waits until it has shown that it belongs. Anyone can make a key, so a
//! signature alone does not show that.

use std::collections::BTreeMap;
use std::io;
use std::pin::Pin;
use std::sync::Mutex;
use std::task::{Context, Poll, ready};

use hush_proto::limits;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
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

/// A connection, with or without TLS.
pub(crate) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

/// A socket that fails once more than its allowance has been read from it.
pub(crate) struct Metered {
    pub stream: Box<dyn Stream>,
    pub allowance: usize,
}

impl AsyncRead for Metered {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(context, buffer))?;
        self.allowance =
            self.allowance.checked_sub(buffer.filled().len() - before).ok_or(io::ErrorKind::QuotaExceeded)?;
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Metered {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
