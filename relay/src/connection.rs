//! One WebSocket: the challenge, then one request at a time.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use hush_proto::wire::{Authenticate, Challenge, Hello, Request, WIRE_VERSION};
use hush_proto::{codec, limits};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

use crate::Error;
use crate::server::Shared;
use crate::session::Session;

const TIME_TO_AUTHENTICATE: Duration = Duration::from_secs(10);
/// How long a peer may take to send its next request, or to read a reply.
const PATIENCE: Duration = Duration::from_secs(300);
const READ_BUFFER_BYTES: usize = 4096;

type Socket = WebSocketStream<TcpStream>;

/// Serves a connection until the peer leaves, stalls or breaks the protocol, or the relay stops.
pub(crate) async fn serve(relay: Arc<Shared>, stream: TcpStream) -> Option<()> {
    let mut stopping = relay.stopping.subscribe();
    let (mut socket, mut session) = tokio::select! {
        opened = timeout(TIME_TO_AUTHENTICATE, open(relay, stream)) => opened.ok()??,
        _ = stopping.wait_for(|stopping| *stopping) => return None,
    };
    loop {
        let request: Request = tokio::select! {
            request = timeout(PATIENCE, receive(&mut socket)) => request.ok()??,
            _ = stopping.wait_for(|stopping| *stopping) => return None,
        };
        // A write that has begun is finished and acknowledged. Anything else may be cut short.
        let writes = matches!(request, Request::Append { .. } | Request::AnswerLogin { .. } | Request::SetHome { .. });
        let response = tokio::select! {
            response = session.answer(request) => response,
            _ = stopping.wait_for(|stopping| *stopping), if !writes => return None,
        };
        match response {
            Ok(response) => timeout(PATIENCE, send(&mut socket, &response)).await.ok()??,
            Err(Error::Stopping) => return None,
            Err(error) => {
                tracing::error!(%error, "could not answer a request");
                return None;
            }
        }
    }
}

async fn open(relay: Arc<Shared>, stream: TcpStream) -> Option<(Socket, Session)> {
    stream.set_nodelay(true).ok()?;
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER_BYTES)
        .write_buffer_size(0)
        .max_message_size(Some(limits::FRAME_BYTES))
        .max_frame_size(Some(limits::FRAME_BYTES));
    let mut socket = tokio_tungstenite::accept_async_with_config(stream, Some(config)).await.ok()?;

    let challenge = Challenge(crate::random());
    send(&mut socket, &Hello { version: WIRE_VERSION, challenge, time: crate::now() }).await?;
    let claim = receive::<Authenticate>(&mut socket).await.filter(|claim| claim.version == WIRE_VERSION)?;
    Some((socket, Session::authenticate(relay, challenge, &claim)?))
}

async fn send(socket: &mut Socket, frame: &impl Serialize) -> Option<()> {
    socket.send(Message::binary(codec::encode(frame))).await.ok()
}

async fn receive<T: DeserializeOwned>(socket: &mut Socket) -> Option<T> {
    loop {
        match socket.next().await?.ok()? {
            Message::Binary(bytes) => return codec::decode(&bytes).ok(),
            Message::Ping(_) | Message::Pong(_) => {}
            Message::Text(_) | Message::Close(_) | Message::Frame(_) => return None,
        }
    }
}
