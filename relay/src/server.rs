//! Starting, running and stopping a relay.

use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use hush_proto::link::RelayUrl;
use hush_proto::{VerifyKey, limits};
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Runtime;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;

use crate::boards::Boards;
use crate::committer::Committer;
use crate::control::Control;
use crate::error::Failure;
use crate::files::Files;
use crate::group::Work;
use crate::lobby::Lobby;
use crate::{DataFolder, Error, Store, connection};

const BUSY: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n\r\n";
const BACKLOG: u32 = 4096;
/// How long replies that are under way may take once the relay is stopping.
const DRAIN: Duration = Duration::from_secs(5);
const HOUSEKEEPING: Duration = Duration::from_secs(10 * 60);
/// The pause after a failed `accept`, which mostly means that file descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub struct Config {
    pub data: PathBuf,
    pub listen: SocketAddr,
    /// The URL that members reach the relay at, if it is not `ws://` and the listening address.
    pub url: Option<RelayUrl>,
    /// The bytes of records and files that one board may hold.
    pub quota: u64,
    pub connections: usize,
}

impl Config {
    /// On a free loopback port, with the usual limits.
    pub fn local(data: PathBuf) -> Self {
        let listen = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
        Self { data, listen, url: None, quota: limits::BOARD_QUOTA, connections: limits::CONNECTIONS }
    }
}

/// What every connection shares.
pub(crate) struct Shared {
    pub folder: DataFolder,
    pub boards: Arc<Boards>,
    pub files: Files,
    pub committer: Committer,
    pub lobby: Lobby,
    pub rates: DefaultKeyedRateLimiter<VerifyKey>,
    pub quota: u64,
    pub connections: usize,
    /// Signals that some login request has been answered.
    pub answered: watch::Sender<()>,
    pub stopping: watch::Sender<bool>,
}

/// A relay that has its store and its port. Connections wait until it is run.
pub struct Relay {
    runtime: Runtime,
    listener: TcpListener,
    control: Control,
    folder: DataFolder,
    store: Store,
    url: RelayUrl,
    quota: u64,
    connections: usize,
}

impl Relay {
    pub fn bind(config: Config) -> Result<Self, Error> {
        let runtime = Runtime::new()?;
        let _context = runtime.enter();
        let folder = DataFolder::create(&config.data)?;
        let store = Store::open(&folder)?;
        let listener = listen(config.listen).map_err(|error| Error::Listen(config.listen, error))?;

        let address = listener.local_addr()?;
        let host =
            if address.ip().is_unspecified() { format!("localhost:{}", address.port()) } else { address.to_string() };
        let url = config.url.map_or_else(|| format!("ws://{host}").parse(), Ok);
        let url = url.map_err(|error| Error::Listen(address, std::io::Error::other(error)))?;
        folder.announce(&url)?;
        let control = Control::bind(&folder)?;
        Ok(Self {
            runtime,
            listener,
            control,
            folder,
            store,
            url,
            quota: config.quota,
            connections: config.connections,
        })
    }

    pub fn url(&self) -> &RelayUrl {
        &self.url
    }

    pub fn address(&self) -> std::io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    pub fn folder(&self) -> &DataFolder {
        &self.folder
    }

    /// Runs until SIGINT or SIGTERM. `ready` is called once either would stop it cleanly.
    pub fn run_until_signal(self, ready: impl FnOnce()) -> Result<(), Error> {
        let listen = |kind| -> std::io::Result<Signal> {
            let _context = self.runtime.enter();
            signal(kind)
        };
        let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
        ready();
        self.run(async move {
            tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        })
    }

    /// Runs on other threads until the handle is stopped or dropped.
    pub fn spawn(self) -> RunningRelay {
        let (stop, stopped) = oneshot::channel::<()>();
        RunningRelay { stop, thread: std::thread::spawn(|| self.run(async { drop(stopped.await) })) }
    }

    fn run(self, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let Self { runtime, listener, control, folder, store, quota, connections, .. } = self;
        let rate = Quota::per_second(const { NonZeroU32::new(limits::REQUESTS_A_SECOND).unwrap() });
        let boards = Arc::new(Boards::new(store));
        let (committer, commit) = Committer::new(boards.clone());
        let shared = Shared {
            files: Files::open(&folder)?,
            folder,
            boards,
            committer,
            lobby: Lobby::default(),
            rates: RateLimiter::keyed(rate.allow_burst(const { NonZeroU32::new(limits::REQUEST_BURST).unwrap() })),
            quota,
            connections,
            answered: watch::Sender::new(()),
            stopping: watch::Sender::new(false),
        };

        let (alive, ended) = oneshot::channel::<()>();
        let committing = std::thread::Builder::new().name("committer".into()).spawn(move || {
            let _alive = alive;
            commit()
        })?;
        let stop = async {
            tokio::select! { () = stop => {}, _ = ended => {} }
        };
        runtime.block_on(accept(Arc::new(shared), listener, control, stop));
        drop(runtime);
        committing.join().unwrap_or(Err(Error::Damaged))
    }
}

pub struct RunningRelay {
    stop: oneshot::Sender<()>,
    thread: std::thread::JoinHandle<Result<(), Error>>,
}

impl RunningRelay {
    pub fn stop(self) -> Result<(), Error> {
        drop(self.stop);
        self.thread.join().unwrap_or(Err(Error::Damaged))
    }
}

fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

async fn accept(relay: Arc<Shared>, listener: TcpListener, control: Control, stop: impl Future<Output = ()>) {
    tokio::spawn(control.serve(relay.clone()));
    tokio::spawn(keep_house(relay.clone()));
    let mut connections = JoinSet::new();
    let mut stop = std::pin::pin!(stop);
    loop {
        tokio::select! {
            () = &mut stop => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept() => match accepted {
                // A new socket has room for this, and whoever does not get it is turned away all the same.
                Ok((stream, _)) if connections.len() >= relay.connections => drop(stream.into_std().map(|mut stream| stream.write(BUSY))),
                Ok((stream, _)) => drop(connections.spawn(connection::serve(relay.clone(), stream))),
                Err(error) => {
                    tracing::warn!(%error, "could not accept a connection");
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            },
        }
    }
    drop(listener);
    relay.stopping.send_replace(true);
    let _ = tokio::time::timeout(DRAIN, async { while connections.join_next().await.is_some() {} }).await;
}

async fn keep_house(relay: Arc<Shared>) {
    while relay.committer.submit(Work::ForgetOldLogins).await.is_ok() {
        if let Err(Failure::Relay(error)) = relay.delete_purged_files().await {
            tracing::error!(%error, "could not delete the files of purged records");
        }
        relay.rates.retain_recent();
        tokio::time::sleep(HOUSEKEEPING).await;
    }
}

impl Shared {
    /// A purge notes its files in the same commit, so those that a crash leaves are found again.
    pub async fn delete_purged_files(&self) -> Result<(), Failure> {
        let doomed = {
            let _settled = self.boards.settled();
            self.boards.store.doomed_files().collect::<Result<Vec<_>, _>>()?
        };
        if doomed.is_empty() {
            return Ok(());
        }
        for file in &doomed {
            self.files.delete(*file).await?;
        }
        self.committer.submit(Work::Deleted(doomed)).await
    }
}
