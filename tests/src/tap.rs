//! A relay in the middle. It speaks the real protocol, records it, and does what a test tells it to.

use std::collections::VecDeque;
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use hush_proto::codec;
use hush_proto::wire::{Hello, Request, Response};
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

/// Passes a request on to the real relay.
pub type Forward<'a> = &'a mut dyn FnMut(&Request) -> Option<Response>;

/// Answers a request, or with `None` cuts the connection.
type Conduct = dyn Fn(Request, Forward<'_>) -> Option<Response> + Send + Sync;

#[derive(Clone)]
pub struct Tap {
    pub url: String,
    shared: Arc<(Mutex<State>, Condvar)>,
}

#[derive(Default)]
struct State {
    upstream: VecDeque<String>,
    conduct: Option<Arc<Conduct>>,
    /// Added to the time in each `Hello`, in milliseconds.
    skew: i64,
    traffic: Vec<u8>,
    /// Requests that asked the relay to wait.
    holds: usize,
    closed: bool,
}

impl Tap {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let tap = Self { url: format!("ws://{}", listener.local_addr().unwrap()), shared: Arc::default() };
        let serving = tap.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !serving.state().closed) {
                let tap = serving.clone();
                std::thread::spawn(move || tap.serve(stream));
            }
        });
        tap
    }

    /// Sends new connections to these addresses in turn, or with none turns them away.
    pub fn point_at<'a>(&self, addresses: impl IntoIterator<Item = &'a str>) {
        self.state().upstream = addresses.into_iter().map(String::from).collect();
    }

    pub fn misbehave(&self, conduct: impl Fn(Request, Forward<'_>) -> Option<Response> + Send + Sync + 'static) {
        self.state().conduct = Some(Arc::new(conduct));
    }

    pub fn behave(&self) {
        self.state().conduct = None;
    }

    pub fn skew_clock(&self, millis: i64) {
        self.state().skew = millis;
    }

    /// Every frame so far, in both directions, unmasked.
    pub fn traffic(&self) -> Vec<u8> {
        self.state().traffic.clone()
    }

    /// Ends the thread that listens.
    pub fn close(&self) {
        self.state().closed = true;
        let _ = TcpStream::connect(self.url.trim_start_matches("ws://"));
    }

    /// Starts something, and returns once it has asked the relay to wait.
    pub fn once_waiting<T>(&self, start: impl FnOnce() -> T) -> T {
        let before = self.state().holds;
        let started = start();
        let waited =
            self.shared.1.wait_timeout_while(self.state(), Duration::from_secs(120), |state| state.holds == before);
        assert!(!waited.unwrap().1.timed_out(), "the command never began to wait");
        started
    }

    fn serve(&self, stream: TcpStream) -> Option<()> {
        let address = {
            let upstream = &mut self.state().upstream;
            upstream.pop_front().inspect(|next| upstream.push_back(next.clone()))?
        };
        let upstream = TcpStream::connect(&address).ok()?;
        stream.set_nodelay(true).and(upstream.set_nodelay(true)).ok()?;
        let (mut relay, _) = tungstenite::client(format!("ws://{address}"), upstream).ok()?;
        let mut device = tungstenite::accept(stream).ok()?;

        let mut hello: Hello = codec::decode(&self.read(&mut relay)?).ok()?;
        hello.time.0 = hello.time.0.saturating_add_signed(self.state().skew);
        device.send(Message::binary(codec::encode(&hello))).ok()?;
        relay.send(Message::binary(self.read(&mut device)?)).ok()?;
        loop {
            let request: Request = codec::decode(&self.read(&mut device)?).ok()?;
            let conduct = self.state().conduct.clone();
            if matches!(request, Request::Fetch { hold: 1.., .. } | Request::Login { hold: 1.., .. }) {
                self.state().holds += 1;
                self.shared.1.notify_all();
            }
            let mut forward = |request: &Request| {
                relay.send(Message::binary(codec::encode(request))).ok()?;
                codec::decode(&self.read(&mut relay)?).ok()
            };
            let response = match conduct {
                Some(conduct) => conduct(request, &mut forward)?,
                None => forward(&request)?,
            };
            device.send(Message::binary(codec::encode(&response))).ok()?;
        }
    }

    fn read(&self, socket: &mut WebSocket<TcpStream>) -> Option<Vec<u8>> {
        let Message::Binary(frame) = socket.read().ok()? else { return None };
        self.state().traffic.extend_from_slice(&frame);
        Some(frame.to_vec())
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.shared.0.lock().unwrap()
    }
}
