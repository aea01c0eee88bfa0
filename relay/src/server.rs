//! Starting, running and stopping a relay.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::OptionFuture;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use hush_proto::link::RelayUrl;
use hush_proto::{MemberId, VerifyKey, limits};
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::timeout;
use zeroize::Zeroizing;

use crate::boards::Boards;
use crate::committer::Committer;
use crate::control::Control;
use crate::files::Files;
use crate::lobby::Lobby;
use crate::metrics::Metrics;
use crate::place::Stores;
use crate::settings::Settings;
use crate::tls::Tls;
use crate::{Certificate, DataFolder, Error, Place, connection, http};

const BUSY: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n\r\n";
/// A database that has not answered for this long counts as down.
const SILENCE: Duration = Duration::from_secs(5);
const BACKLOG: u32 = 4096;
/// How long replies that are under way may take once the relay is stopping.
const DRAIN: Duration = Duration::from_secs(5);
/// The pause after a failed `accept`, which mostly means that file descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub struct Config {
    pub place: Place,
    pub listen: SocketAddr,
    /// The URL that members reach the relay at, if it is not the listening address.
    pub url: Option<RelayUrl>,
    pub certificate: Option<Certificate>,
    /// Whether it may do without TLS beyond loopback.
    pub allow_plain: bool,
    /// Where to serve metrics.
    pub metrics: Option<SocketAddr>,
    /// The bytes of records and files that one board may hold.
    pub quota: u64,
    pub connections: usize,
}

impl Config {
    /// On a free loopback port, with the usual limits.
    pub fn local(place: Place) -> Self {
        let (listen, quota, connections) =
            (SocketAddr::from((Ipv4Addr::LOCALHOST, 0)), limits::BOARD_QUOTA, limits::CONNECTIONS);
        Self { place, listen, url: None, certificate: None, allow_plain: false, metrics: None, quota, connections }
    }
}

/// What every connection shares.
pub(crate) struct Shared {
    pub boards: Arc<Boards>,
    pub files: Files,
    pub committer: Committer,
    pub lobby: Lobby,
    pub tls: Option<Tls>,
    pub rates: DefaultKeyedRateLimiter<VerifyKey>,
    pub metrics: Arc<Metrics>,
    pub quota: u64,
    pub banned: watch::Sender<BTreeSet<MemberId>>,
    /// Signals that some login request may have been answered.
    pub answered: watch::Sender<()>,
    pub stopping: watch::Sender<bool>,
    /// When the database answered, if it did when it was last asked.
    pub reached: watch::Sender<Option<Instant>>,
    /// Held while doomed files are deleted.
    pub deleting: tokio::sync::Mutex<()>,
}

impl Shared {
    pub fn is_healthy(&self) -> bool {
        let answers = self.reached.borrow().is_some_and(|time| time.elapsed() < SILENCE);
        (answers || self.boards.store.shared().is_none()) && !*self.stopping.borrow()
    }
}

/// A relay that has its store and its ports. Connections wait until it is run.
pub struct Relay {
    runtime: Runtime,
    ports: Ports,
    stores: Stores,
    settings: Settings,
    tls: Option<Tls>,
    config: Config,
    _lock: Option<File>,
}

struct Ports {
    devices: TcpListener,
    metrics: Option<TcpListener>,
    control: Option<Control>,
}

impl Relay {
    pub fn bind(config: Config) -> Result<Self, Error> {
        let is_exposed = config.certificate.is_none() && !config.listen.ip().is_loopback()
            || config.url.as_ref().is_some_and(RelayUrl::is_exposed);
        if is_exposed && !config.allow_plain {
            return Err(Error::Plain);
        }
        let (runtime, tls) = (Runtime::new()?, config.certificate.clone().map(Tls::new).transpose()?);
        let (place, lock) = (&config.place, config.place.lock_beside_database()?);
        let stores = place.stores(place.store(true)?)?;
        let ports = {
            let _context = runtime.enter();
            let control = place.data.as_deref().map(|data| Control::bind(&DataFolder::create(data)?)).transpose()?;
            Ports { devices: listen(config.listen)?, metrics: config.metrics.map(listen).transpose()?, control }
        };

        let address = ports.devices.local_addr()?;
        let host =
            if address.ip().is_unspecified() { format!("localhost:{}", address.port()) } else { address.to_string() };
        let url = config
            .url
            .clone()
            .map_or_else(|| format!("{}://{host}", if tls.is_some() { "wss" } else { "ws" }).parse(), Ok);
        let url = url.map_err(|error| Error::Listen(address, std::io::Error::other(error)))?;
        let settings = Settings::change(&stores.boards, |settings| {
            let settings = settings
                .map_or_else(|| Ok::<_, Error>(Settings::new(&url, stores.mark_files(runtime.handle())?)), Ok)?;
            stores.check(&settings, runtime.handle())?;
            // One relay's own address is not the cluster's.
            Ok(if config.url.is_some() || place.database.is_none() {
                Settings { url: url.to_string(), ..settings }
            } else {
                settings
            })
        })?;
        Ok(Self { runtime, ports, stores, settings, tls, config, _lock: lock })
    }

    pub fn url(&self) -> &str {
        &self.settings.url
    }

    pub fn signup_link(&self) -> Result<Zeroizing<String>, Error> {
        self.settings.signup_link()
    }

    /// Where it listens for devices, and for scrapes of its metrics.
    pub fn addresses(&self) -> std::io::Result<(SocketAddr, Option<SocketAddr>)> {
        Ok((self.ports.devices.local_addr()?, self.ports.metrics.as_ref().map(TcpListener::local_addr).transpose()?))
    }

    /// Runs until SIGINT or SIGTERM. `ready` is called once either would stop it cleanly.
    pub fn run_until_signal(self, ready: impl FnOnce()) -> Result<(), Error> {
        let listen = |kind| {
            let _context = self.runtime.enter();
            signal(kind)
        };
        let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
        // Those who renew certificates send this, and there is nothing for it to do.
        self.tls.as_ref().map(|_| listen(SignalKind::hangup())).transpose()?;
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
        let Self { runtime, ports, stores, settings, tls, config, _lock } = self;
        let rate = Quota::per_second(const { NonZeroU32::new(limits::REQUESTS_A_SECOND).unwrap() });
        let (boards, metrics) = (Arc::new(stores.boards), Arc::<Metrics>::default());
        let (committer, commit) = Committer::new(boards.clone(), metrics.clone());
        let shared = Shared {
            files: stores.files,
            boards,
            committer,
            lobby: Lobby::default(),
            tls,
            rates: RateLimiter::keyed(rate.allow_burst(const { NonZeroU32::new(limits::REQUEST_BURST).unwrap() })),
            metrics,
            quota: config.quota,
            banned: watch::Sender::new(settings.banned),
            answered: watch::Sender::new(()),
            stopping: watch::Sender::new(false),
            reached: watch::Sender::new(Some(Instant::now())),
            deleting: Default::default(),
        };

        let (alive, ended) = oneshot::channel::<()>();
        let committing = std::thread::Builder::new().name("committer".into()).spawn(move || {
            let _alive = alive;
            commit()
        })?;
        let stop = async {
            tokio::select! { () = stop => {}, _ = ended => {} }
        };
        tracing::info!(url = settings.url, version = env!("CARGO_PKG_VERSION"), "serving");
        runtime.block_on(accept(Arc::new(shared), ports, config.connections, stop));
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

fn listen(address: SocketAddr) -> Result<TcpListener, Error> {
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    listen().map_err(|error| Error::Listen(address, error))
}

async fn accept(
    relay: Arc<Shared>,
    Ports { devices, metrics, control }: Ports,
    most: usize,
    stop: impl Future<Output = ()>,
) {
    control.map(|control| tokio::spawn(control.serve(relay.clone())));
    metrics.map(|listener| tokio::spawn(serve_metrics(relay.clone(), listener)));
    tokio::spawn(relay.clone().keep_house());
    tokio::spawn(relay.clone().follow_cluster());
    let certified = relay.clone();
    tokio::spawn(async move { OptionFuture::from(certified.tls.as_ref().map(Tls::keep_loaded)).await });

    let (mut connections, mut stop) = (JoinSet::new(), std::pin::pin!(stop));
    loop {
        relay.metrics.connections.set(connections.len() as i64);
        tokio::select! {
            () = &mut stop => break,
            Some(_) = connections.join_next() => {}
            accepted = devices.accept() => match accepted {
                Ok((stream, _)) if connections.len() >= most => {
                    relay.metrics.turned_away.inc();
                    // A new socket has room for this, and whoever does not get it is turned away all the same.
                    let _ = stream.into_std().map(|mut stream| stream.write(if relay.tls.is_none() { BUSY } else { &[] }));
                }
                Ok((stream, _)) => drop(connections.spawn(connection::serve(relay.clone(), stream))),
                Err(error) => {
                    tracing::warn!(%error, "could not accept a connection");
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            },
        }
    }
    drop(devices);
    tracing::info!(connections = connections.len(), "stopping");
    relay.stopping.send_replace(true);
    let _ = timeout(DRAIN, async { while connections.join_next().await.is_some() {} }).await;
}

async fn serve_metrics(relay: Arc<Shared>, listener: TcpListener) {
    loop {
        let Ok((mut stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let relay = relay.clone();
        let scrape =
            async move { http::answer(&relay, &http::read_request(&mut stream).await?, true, &mut stream).await };
        tokio::spawn(timeout(limits::TIME_TO_AUTHENTICATE, scrape));
    }
}
