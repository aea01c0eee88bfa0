//! One WebSocket: the challenge, then one request at a time.

use std::sync::Arc;

use futures_util::{SinkExt, StreamExt};
use hush_proto::wire::{Authenticate, Challenge, Hello, Request, Response, WIRE_VERSION};
use hush_proto::{codec, limits};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::server::{create_response, write_response};
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use crate::peer::Peer;
use crate::server::Shared;
use crate::stream::{Metered, Stream};
use crate::{Error, http};

const READ_BUFFER_BYTES: usize = 4096;

type Socket = WebSocketStream<Metered>;

/// Serves a connection until the peer leaves, stalls or breaks the protocol, or the relay stops.
pub(crate) async fn serve(relay: Arc<Shared>, stream: TcpStream) -> Option<()> {
    let mut stopping = relay.stopping.subscribe();
    let as_stranger = async {
        let (mut socket, mut peer) =
            timeout(limits::TIME_TO_AUTHENTICATE, open(relay.clone(), stream)).await.ok()??;
        while !peer.belongs() {
            socket.get_mut().allowance = limits::STRANGER_FRAME_BYTES;
            let request = receive(&mut socket).await?;
            reply(&relay, &mut socket, peer.answer(request).await).await?;
        }
        Some((socket, peer))
    };
    let (mut socket, mut peer) = tokio::select! {
        // Boxed, so that a connection that stays does not carry the room for it.
        admitted = Box::pin(as_stranger) => admitted?,
        () = relay.lobby.enter().lost() => return None,
        _ = stopping.wait_for(|stopping| *stopping) => return None,
    };

    socket.get_mut().allowance = usize::MAX;
    loop {
        let request: Request = tokio::select! {
            request = timeout(limits::PATIENCE, receive(&mut socket)) => request.ok()??,
            _ = stopping.wait_for(|stopping| *stopping) => return None,
        };
        // A write that has begun is finished and acknowledged. Anything else may be cut short.
        let writes = matches!(request, Request::Append { .. } | Request::AnswerLogin { .. } | Request::SetHome { .. });
        let response = tokio::select! {
            response = peer.answer(request) => response,
            _ = stopping.wait_for(|stopping| *stopping), if !writes => return None,
        };
        reply(&relay, &mut socket, response).await?;
    }
}

async fn reply(relay: &Shared, socket: &mut Socket, response: Result<Response, Error>) -> Option<()> {
    let response = response.map_err(|error| relay.metrics.fail(&error, "could not answer a request")).ok()?;
    relay.metrics.count_response(&response);
    timeout(limits::PATIENCE, send(socket, response)).await.ok()?
}

async fn open(relay: Arc<Shared>, stream: TcpStream) -> Option<(Socket, Peer)> {
    stream.set_nodelay(true).ok()?;
    let mut stream: Box<dyn Stream> = match &relay.tls {
        Some(tls) => Box::new(tls.acceptor().accept(stream).await.ok()?),
        None => Box::new(stream),
    };
    let request = http::read_request(&mut stream).await?;
    let Ok(upgrade) = create_response(&request) else {
        return http::answer(&relay, &request, false, &mut stream).await.and(None);
    };
    let mut head = Vec::new();
    write_response(&mut head, &upgrade).ok()?;
    stream.write_all(&head).await.ok()?;

    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER_BYTES)
        .write_buffer_size(0)
        // Or the answers to its pings would pile up for a peer that never reads.
        .max_write_buffer_size(2 * READ_BUFFER_BYTES)
        .max_message_size(Some(limits::FRAME_BYTES))
        .max_frame_size(Some(limits::FRAME_BYTES));
    let stream = Metered { stream, allowance: limits::STRANGER_FRAME_BYTES };
    let mut socket = WebSocketStream::from_raw_socket(stream, Role::Server, Some(config)).await;

    let challenge = Challenge(crate::random());
    send(&mut socket, Hello { version: WIRE_VERSION, challenge, time: crate::now() }).await?;
    let claim = receive::<Authenticate>(&mut socket).await.filter(|claim| claim.version == WIRE_VERSION)?;
    Some((socket, Peer::authenticate(relay, challenge, &claim)?))
}

async fn send(socket: &mut Socket, frame: impl Serialize) -> Option<()> {
    let bytes = codec::encode(&frame);
    // A peer that never reads would keep both copies here.
    drop(frame);
    if bytes.len() <= READ_BUFFER_BYTES {
        return socket.send(Message::binary(bytes)).await.ok();
    }
    // tungstenite would copy it to a buffer that it keeps for the life of the connection.
    let mut head = Vec::new();
    FrameHeader { opcode: OpCode::Data(Data::Binary), ..FrameHeader::default() }
        .format(bytes.len() as u64, &mut head)
        .ok()?;
    socket.flush().await.ok()?;
    let stream = socket.get_mut();
    stream.write_all(&head).await.ok()?;
    stream.write_all(&bytes).await.ok()?;
    stream.flush().await.ok()
}

async fn receive<T: DeserializeOwned>(socket: &mut Socket) -> Option<T> {
    for _ in 0..=limits::PINGS {
        match socket.next().await?.ok()? {
            Message::Binary(bytes) => return codec::decode(&bytes).ok(),
            Message::Ping(_) | Message::Pong(_) => {}
            Message::Text(_) | Message::Close(_) | Message::Frame(_) => break,
        }
    }
    None
}
