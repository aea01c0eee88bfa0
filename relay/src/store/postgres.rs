//! The store of a cluster. PostgreSQL's locks order each board's writers, and its commit is the acknowledgement.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::{Hook, HookError, Manager, Object, Pool};
use futures_util::StreamExt;
use hush_proto::BoardId;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::{AsyncMessage, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{Changes, Engine, Key, Scope, Values, Writer};
use crate::Error;

/// Each is applied once, in order. One that has been released never changes.
const MIGRATIONS: [&str; 1] = ["CREATE TABLE hush_values (key bytea PRIMARY KEY, value bytea NOT NULL);
     ALTER TABLE hush_values ALTER value SET STORAGE EXTERNAL"];

/// A relay that has frozen loses its locks, and no setting of the server's makes a commit less than durable.
const SESSION: &str = "SET idle_in_transaction_session_timeout = '10s';
    SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";
/// A few megabytes at a time.
const SCAN: &str = "SELECT key, value, last FROM (
        SELECT key, value, sum(octet_length(value)) OVER (ORDER BY key ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before,
            lead(false, 1, true) OVER (ORDER BY key) AS last
        FROM hush_values WHERE key BETWEEN $1 AND $2 ORDER BY key LIMIT 4096
    ) AS rows WHERE coalesce(before, 0) < 2500000 ORDER BY key";
const CONNECTIONS: usize = 16;
const PATIENCE: Duration = Duration::from_secs(10);
const HINTS_KEPT: usize = 4096;

/// That another relay has changed something. One may be lost, so nothing but promptness rests on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hint {
    Changed(Scope),
    /// The database has come back, perhaps as another server.
    Reconnected,
}

pub(crate) struct Postgres {
    pool: Pool,
    config: Config,
    tls: MakeRustlsConnect,
    /// Tells this relay's hints from the others'.
    name: u64,
    /// Its own, so that callers who block on it can never starve it.
    runtime: Option<Runtime>,
}

struct Transaction<'a> {
    store: &'a Postgres,
    client: Option<Object>,
    scopes: Vec<Scope>,
}

impl Postgres {
    pub(super) fn connect(url: &str) -> Result<Self, Error> {
        // The parser's message could quote a password.
        let mut config: Config = url.parse().map_err(|_| Error::Database("its URL cannot be read".into()))?;
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        config
            .application_name("hush relay")
            .connect_timeout(PATIENCE)
            .tcp_user_timeout(PATIENCE)
            .keepalives_idle(PATIENCE);
        // The usual default goes on in the clear if anyone in between says that there is no TLS.
        if config.get_ssl_mode() == SslMode::Prefer {
            let is_socket = config.get_hostaddrs().is_empty()
                && config.get_hosts().iter().all(|host| matches!(host, Host::Unix(_)));
            config.ssl_mode(if is_socket { SslMode::Disable } else { SslMode::Require });
        }
        let mut roots = rustls::RootCertStore::empty();
        if config.get_ssl_mode() != SslMode::Disable {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        #[expect(deprecated, reason = "the one provider in this build is the default")]
        let tls =
            MakeRustlsConnect::new(rustls::ClientConfig::builder().with_root_certificates(roots).with_no_client_auth());
        let prepare = Hook::async_fn(|client: &mut deadpool_postgres::ClientWrapper, _| {
            Box::pin(async { client.batch_execute(SESSION).await.map_err(HookError::Backend) })
        });
        let pool = Pool::builder(Manager::new(config.clone(), tls.clone())).max_size(CONNECTIONS).post_create(prepare);
        let pool = pool
            .runtime(deadpool_postgres::Runtime::Tokio1)
            .create_timeout(Some(PATIENCE))
            .wait_timeout(Some(PATIENCE));
        let runtime = Builder::new_multi_thread().worker_threads(1).thread_name("database").enable_all().build()?;
        let store = Self {
            pool: pool.build().map_err(failed)?,
            config,
            tls,
            name: u64::from_le_bytes(crate::random()),
            runtime: Some(runtime),
        };
        store.block_on(migrate(store.pool.clone()))?;
        Ok(store)
    }

    fn runtime(&self) -> &Runtime {
        self.runtime.as_ref().expect("it is there until the drop")
    }

    pub fn block_on<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        tokio::task::block_in_place(|| self.runtime().block_on(work))
    }

    /// The values that these keys have. It does not block, since every request begins with it.
    pub async fn get_all(&self, keys: &[Key]) -> Result<Vec<Option<Vec<u8>>>, Error> {
        let (pool, keys): (_, Vec<_>) = (self.pool.clone(), keys.iter().map(|key| key.bytes()).collect());
        let query = async move {
            let client = pool.get().await.map_err(failed)?;
            let select = client.prepare_cached("SELECT key, value FROM hush_values WHERE key = ANY($1)").await?;
            let found: HashMap<Vec<u8>, _> =
                client.query(&select, &[&keys]).await?.iter().map(|row| (row.get(0), row.get(1))).collect();
            Ok(keys.iter().map(|key| found.get(key).cloned()).collect())
        };
        self.runtime().spawn(query).await.map_err(|_| Error::Stopping)?
    }

    /// The other relays' hints, from now on. Those that find the queue full are dropped.
    pub fn hints(&self) -> mpsc::Receiver<Hint> {
        let ((sender, hints), config, tls, own) =
            (mpsc::channel(HINTS_KEPT), self.config.clone(), self.tls.clone(), self.name.to_string());
        self.runtime().spawn(async move {
            while !sender.is_closed() {
                // A failure shows in the requests that need the database.
                let _ = listen(&config, tls.clone(), &own, &sender).await;
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        });
        hints
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Engine for Postgres {
    fn scan(&self, keys: RangeInclusive<Key>) -> Values<'_> {
        let (mut from, to) = (Some(keys.start().bytes()), keys.end().bytes());
        let mut rows = Vec::<tokio_postgres::Row>::new().into_iter();
        Box::new(std::iter::from_fn(move || {
            if rows.len() == 0 {
                let start = from.take()?;
                let page = self.block_on(async {
                    let client = self.pool.get().await.map_err(failed)?;
                    Ok(client.query(&client.prepare_cached(SCAN).await?, &[&start, &to]).await?)
                });
                let page = match page {
                    Ok(page) => page,
                    Err(error) => return Some(Err(error)),
                };
                from = page.last().filter(|row| !row.get::<_, bool>(2)).map(|row| [row.get(0), &[0u8][..]].concat());
                rows = page.into_iter();
            }
            rows.next().map(|row| Ok(row.get(1)))
        }))
    }

    fn begin(&self, scopes: &[Scope]) -> Result<Box<dyn Writer + '_>, Error> {
        // In one order everywhere, so that no two writers wait for each other.
        let mut locks: Vec<_> = scopes.iter().map(|scope| lock_of(*scope)).collect();
        locks.sort_unstable();
        let sql =
            locks.iter().fold("BEGIN".to_owned(), |sql, lock| format!("{sql}; SELECT pg_advisory_xact_lock({lock})"));
        self.block_on(async {
            let transaction = Transaction {
                store: self,
                client: Some(self.pool.get().await.map_err(failed)?),
                scopes: scopes.into(),
            };
            transaction.client().batch_execute(&sql).await?;
            Ok(Box::new(transaction) as Box<dyn Writer>)
        })
    }

    fn compact(self: Box<Self>) -> Result<(), Error> {
        self.block_on(async {
            Ok(self.pool.get().await.map_err(failed)?.batch_execute("VACUUM FULL hush_values").await?)
        })
    }

    fn shared(&self) -> Option<&Postgres> {
        Some(self)
    }
}

impl Transaction<'_> {
    fn client(&self) -> &Object {
        self.client.as_ref().expect("it is there until the transaction ends")
    }
}

impl Writer for Transaction<'_> {
    fn commit(mut self: Box<Self>, changes: Changes) -> Result<(), Error> {
        // The primary key refuses a second record at a seq, should the locks ever fail to.
        const WRITE: &str = "WITH added AS (INSERT INTO hush_values SELECT * FROM unnest($1::bytea[], $2::bytea[])),
            deleted AS (DELETE FROM hush_values WHERE key = ANY($3))
            INSERT INTO hush_values SELECT * FROM unnest($4::bytea[], $5::bytea[]) ON CONFLICT (key) DO UPDATE SET value = excluded.value";
        let hints = self.scopes.iter().filter(|_| !changes.is_empty()).map(|scope| match scope {
            Scope::Board(board) => format!("{} {board}", self.store.name),
            Scope::Rest => format!("{} ", self.store.name),
        });
        let hints: Vec<_> = hints.collect();
        let (added, values): (Vec<_>, Vec<_>) = changes.new.iter().map(|(key, value)| (key.bytes(), value)).unzip();
        let deleted: Vec<_> =
            changes.replaced.iter().filter(|(_, value)| value.is_none()).map(|(key, _)| key.bytes()).collect();
        let (replaced, by): (Vec<_>, Vec<_>) =
            changes.replaced.iter().filter_map(|(key, value)| Some((key.bytes(), value.as_ref()?))).unzip();
        self.store.block_on(async {
            let client = self.client();
            client.execute(&client.prepare_cached(WRITE).await?, &[&added, &values, &deleted, &replaced, &by]).await?;
            Ok(client.batch_execute("COMMIT").await?)
        })?;
        // Afterwards, since a commit that notifies waits for every other that does.
        let client = self.client.take().expect("it has not ended before");
        self.store.runtime().spawn(async move {
            let notify = "SELECT set_config('synchronous_commit', 'off', true), pg_notify('hush', hint) FROM unnest($1::text[]) AS hint";
            client.execute(&client.prepare_cached(notify).await?, &[&hints]).await
        });
        Ok(())
    }
}

impl Drop for Transaction<'_> {
    /// Closing the connection rolls it back.
    fn drop(&mut self) {
        drop(self.client.take().map(Object::take));
    }
}

/// Boards that share one only take turns.
fn lock_of(scope: Scope) -> i64 {
    match scope {
        Scope::Board(BoardId(id)) => i64::from_be_bytes(*id.first_chunk().expect("an id has 32 bytes")) & i64::MAX,
        Scope::Rest => i64::from_be_bytes(*b"hushrest"),
    }
}

async fn migrate(pool: Pool) -> Result<(), Error> {
    let mut client = pool.get().await.map_err(failed)?;
    let transaction = client.transaction().await?;
    if transaction.query_one("SHOW fsync", &[]).await?.get::<_, &str>(0) != "on" {
        return Err(Error::Database("it runs with fsync off, and could lose what it acknowledges".into()));
    }
    transaction.execute("SELECT pg_advisory_xact_lock($1)", &[&lock_of(Scope::Rest)]).await?;
    transaction.batch_execute("CREATE TABLE IF NOT EXISTS hush_migrations (version integer PRIMARY KEY)").await?;
    let version: i32 =
        transaction.query_one("SELECT coalesce(max(version), 0) FROM hush_migrations", &[]).await?.get(0);
    for (migration, version) in
        MIGRATIONS.get(version as usize..).ok_or(Error::UnknownVersion(version as u32))?.iter().zip(version + 1..)
    {
        transaction.batch_execute(migration).await?;
        transaction.execute("INSERT INTO hush_migrations VALUES ($1)", &[&version]).await?;
    }
    Ok(transaction.commit().await?)
}

async fn listen(config: &Config, tls: MakeRustlsConnect, own: &str, hints: &mpsc::Sender<Hint>) -> Result<(), Error> {
    let (client, mut connection) = config.connect(tls).await?;
    let (client, greeting) = (Arc::new(client), hints.clone());
    let listener = Arc::clone(&client);
    tokio::spawn(async move {
        greeting.send(listener.batch_execute("LISTEN hush").await.map(|()| Hint::Reconnected).ok()?).await.ok()
    });
    let mut messages = futures_util::stream::poll_fn(move |context| connection.poll_message(context));
    while let Some(message) = messages.next().await.transpose()? {
        let AsyncMessage::Notification(note) = message else { continue };
        if let Some((_, board)) = note.payload().split_once(' ').filter(|(from, _)| *from != own) {
            let _ = hints.try_send(Hint::Changed(board.parse().map_or(Scope::Rest, Scope::Board)));
        }
    }
    Ok(())
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        failed(error)
    }
}

/// The last cause says the most.
fn failed(error: impl std::error::Error) -> Error {
    let last = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source()).last();
    Error::Database(last.map(ToString::to_string).unwrap_or_default().lines().next().unwrap_or_default().into())
}
