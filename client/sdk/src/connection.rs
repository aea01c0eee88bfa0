//! The WebSocket to the relay. Nothing that arrives here is believed yet.

use std::io;
use std::time::{Duration, Instant};

use hush_keys::DeviceSecret;
use hush_proto::link::RelayUrl;
use hush_proto::wire::{Authenticate, Challenge, Hello, Refusal, Request, Response, WIRE_VERSION};
use hush_proto::{DeviceId, MemberId, Time, codec, limits};
use serde::Serialize;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::stream::MaybeTlsStream;
use tokio_tungstenite::tungstenite::{self, Bytes, Connector, Message, WebSocket};

use crate::limits::{PATIENCE, TIME_TO_CONNECT};
use crate::paced::{Deadline, Paced};
use crate::{Error, Result, dial};

/// Before one reply. A proxy may send a few.
const MOST_PINGS: usize = 256;

pub(crate) struct Connection {
    relay: RelayUrl,
    socket: WebSocket<MaybeTlsStream<Paced>>,
    deadline: Deadline,
    pub challenge: Challenge,
    pub clock: Clock,
}

/// The relay's time at a known moment.
#[derive(Clone, Copy)]
pub(crate) struct Clock(Time, Instant);

impl Clock {
    /// What the relay's clock says by now, at the least.
    pub fn now(self) -> Time {
        self.0.plus(self.1.elapsed())
    }

    /// How many seconds it is ahead of this machine's.
    pub fn lead(self) -> i64 {
        (self.now().0 as i64 - crate::time::now().0 as i64) / 1000
    }
}

impl Connection {
    pub fn open(relay: &RelayUrl, (member, device): (MemberId, DeviceId), secret: &DeviceSecret) -> Result<Self> {
        let failed =
            |error: &dyn std::fmt::Display| Error::Unreachable { relay: relay.to_string(), cause: error.to_string() };
        let stream = dial::dial(relay).map_err(|error| failed(&error))?;
        let config = WebSocketConfig::default()
            .max_message_size(Some(limits::FRAME_BYTES))
            .max_frame_size(Some(limits::FRAME_BYTES));
        let deadline = Deadline::default();
        deadline.set(TIME_TO_CONNECT);
        let shared = Paced { stream, deadline: deadline.clone() };
        let tls = relay.has_tls().then(|| Connector::Rustls(dial::tls()));
        let opened = tungstenite::client_tls_with_config(relay.as_url().as_str(), shared, Some(config), tls);
        let (socket, _) = opened.map_err(|error| match error {
            tungstenite::HandshakeError::Interrupted(_) => failed(&"it does not answer"),
            tungstenite::HandshakeError::Failure(tungstenite::Error::Http(reply)) => match reply.status().as_u16() {
                502..=504 => failed(&"it has too many connections, or is down"),
                status => failed(&format!("it answered HTTP {status}; check the URL's path, and that whatever stands before it passes WebSocket upgrades on")),
            },
            tungstenite::HandshakeError::Failure(tungstenite::Error::Io(error)) => {
                error.get_ref().and_then(|cause| cause.downcast_ref()).map_or_else(|| failed(&error), |tls| failed(&dial::explain_tls(tls)))
            }
            tungstenite::HandshakeError::Failure(error) => failed(&error),
        })?;

        let mut connection = Self {
            relay: relay.clone(),
            socket,
            deadline,
            challenge: Challenge::ZERO,
            clock: Clock(Time(0), Instant::now()),
        };
        let hello = connection.read(Duration::ZERO)?;
        if let Some(&version) = hello.first().filter(|version| **version != WIRE_VERSION) {
            return Err(Error::NewerFormat { what: "the relay's protocol", version: version.into() });
        }
        let Hello { challenge, time, .. } = codec::decode(&hello).map_err(|_| Error::Garbled)?;
        (connection.challenge, connection.clock) = (challenge, Clock(time, Instant::now()));

        tracing::debug!(%relay, clock_lead = connection.clock.lead(), "connected");
        // Not flushed: it travels with the first request.
        let signature = secret.sign(&challenge.device_digest(device));
        connection.write(&Authenticate {
            version: WIRE_VERSION,
            member,
            device,
            key: secret.verify_key(),
            signature,
        })?;
        Ok(connection)
    }

    pub fn call(&mut self, request: &Request) -> Result<Response> {
        self.send(request)?;
        let hold = match request {
            Request::Fetch { hold, .. } | Request::Login { hold, .. } => *hold,
            _ => 0,
        };
        self.receive(Duration::from_millis(hold.into()))
    }

    pub fn send(&mut self, request: &Request) -> Result<()> {
        tracing::debug!(request = request.name(), "sending");
        self.write(request)?;
        self.socket.flush().map_err(|error| self.lost(error))
    }

    pub fn receive(&mut self, hold: Duration) -> Result<Response> {
        let frame = self.read(hold)?;
        tracing::debug!(bytes = frame.len(), "received");
        match codec::decode(&frame).map_err(|_| Error::Garbled)? {
            // It is the answer to anything.
            Response::Refused(Refusal::Banned) => Err(Error::Refused(Refusal::Banned)),
            response => Ok(response),
        }
    }

    fn write(&mut self, frame: &impl Serialize) -> Result<()> {
        self.socket.write(Message::binary(codec::encode(frame))).map_err(|error| self.lost(error))
    }

    fn read(&mut self, hold: Duration) -> Result<Bytes> {
        self.deadline.set(hold + PATIENCE);
        for _ in 0..MOST_PINGS {
            match self.socket.read().map_err(|error| self.lost(error))? {
                Message::Binary(bytes) => return Ok(bytes),
                Message::Ping(_) | Message::Pong(_) => {}
                Message::Close(_) => return Err(self.lost(tungstenite::Error::ConnectionClosed)),
                Message::Text(_) | Message::Frame(_) => break,
            }
        }
        Err(Error::Garbled)
    }

    fn lost(&self, error: tungstenite::Error) -> Error {
        let cause = match error {
            tungstenite::Error::Capacity(_) => return Error::Garbled,
            tungstenite::Error::Io(error) if error.kind() == io::ErrorKind::QuotaExceeded => return Error::Garbled,
            tungstenite::Error::Io(error)
                if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) =>
            {
                "it stopped answering"
            }
            _ => "the connection was cut",
        };
        Error::Unreachable { relay: self.relay.to_string(), cause: cause.into() }
    }
}
