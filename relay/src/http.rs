//! The little HTTP that a relay speaks: the start of a WebSocket, a health check, and metrics.

use hush_proto::limits;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio_tungstenite::tungstenite::handshake::machine::TryParse;
use tokio_tungstenite::tungstenite::handshake::server::Request;

use crate::server::Shared;

/// Reads a GET, which nothing may follow before it is answered.
pub(crate) async fn read_request(stream: &mut (impl AsyncRead + Unpin)) -> Option<Request> {
    let mut head = Vec::with_capacity(1024);
    while head.len() < limits::STRANGER_FRAME_BYTES && stream.read_buf(&mut head).await.ok()? > 0 {
        if let Some((length, request)) = Request::try_parse(&head).ok()? {
            return (length == head.len()).then_some(request);
        }
    }
    None
}

/// Answers a request that is not for a WebSocket. A proxy may have put anything before the path.
pub(crate) async fn answer(
    relay: &Shared,
    request: &Request,
    with_metrics: bool,
    stream: &mut (impl AsyncWrite + Unpin),
) -> Option<()> {
    const TEXT: &str = "text/plain; charset=utf-8";
    let (status, format, body) = match request.uri().path().rsplit('/').next() {
        Some("health") if relay.is_healthy() => ("200 OK", TEXT, "ok\n".into()),
        Some("health") => {
            ("503 Service Unavailable", TEXT, "the database is not answering, or the relay is stopping\n".into())
        }
        Some("metrics") if with_metrics => (
            "200 OK",
            "application/openmetrics-text; version=1.0.0; charset=utf-8",
            relay.metrics.render(&relay.boards),
        ),
        _ => (
            "426 Upgrade Required",
            TEXT,
            "This is a hushboard relay. It speaks WebSocket, so a proxy must pass the upgrade on.\n".into(),
        ),
    };
    let reply = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {format}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(reply.as_bytes()).await.ok()?;
    stream.shutdown().await.ok()
}
