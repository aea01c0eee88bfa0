//! The local store: one SQLCipher database, which many processes share.

mod account;
mod boards;
mod entries;
mod epochs;
mod index;
mod ledger;
mod outbox;
mod reading;
mod seals;
mod uploads;
mod work;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hush_board::Session;
use hush_board::search::Words;
use hush_keys::StoreKey;
use hush_proto::{Log, Seq, Time, codec};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row, Transaction, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zeroize::Zeroizing;

pub(crate) use account::{Identity, Setting};
pub(crate) use boards::{Board, BoardNo};
pub(crate) use entries::Filter;
pub(crate) use epochs::Holdings;
pub(crate) use ledger::Cause;
pub(crate) use outbox::{Class, Job, Queued};
pub(crate) use reading::{Bearing, Reader};
pub(crate) use work::{SessionRow, Shelf};

use crate::{Error, Result};

const STORE_VERSION: u32 = 1;
const CACHE_KIB: u32 = 32 * 1024;
/// Each command that opens the store reads all of its journal.
const SHORT_JOURNAL: u64 = 768 << 10;
/// A writer waits for another in steps of this, for up to ten minutes. A cold sync can be that long.
const BUSY_STEP: Duration = Duration::from_micros(500);
const BUSY_STEPS: i32 = 1_200_000;

pub(crate) struct Store {
    db: Connection,
    /// Decoded logs. One counts only while its tip is the board's.
    logs: RefCell<HashMap<BoardNo, Arc<Log>>>,
    unindexed: RefCell<Vec<index::Unindexed>>,
    /// Whether the open transaction deletes something that must not be recoverable.
    erasing: Cell<bool>,
}

impl Store {
    /// Opens the file, which must exist, and gives an empty one its tables.
    pub fn open(path: &Path, key: &StoreKey) -> Result<Self> {
        let mut db =
            Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        db.busy_handler(Some(|tries| {
            std::thread::sleep(BUSY_STEP);
            tries < BUSY_STEPS
        }))?;
        db.set_prepared_statement_cache_capacity(192);
        let hex = Zeroizing::new(data_encoding::HEXLOWER.encode(key.expose()));
        db.execute_batch(&Zeroizing::new(
            ["PRAGMA key = \"x'", &hex, "'\"; PRAGMA cipher_log_level = NONE;"].concat(),
        ))?;
        // Processors have instructions for SHA-256, and few have them for SQLCipher's default.
        db.execute_batch(&format!(
            "PRAGMA cipher_hmac_algorithm = HMAC_SHA256;
             PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;
             PRAGMA cache_size = -{CACHE_KIB};"
        ))?;

        let store = Self { db, logs: RefCell::default(), unindexed: RefCell::default(), erasing: Cell::default() };
        match store.version()? {
            0 => store.create_tables()?,
            STORE_VERSION => {}
            other => return Err(Error::NewerFormat { what: "this home", version: other }),
        }
        if store.setting(Setting::WordsVersion)? != Some(Words::VERSION) {
            store.write(|| store.rebuild_index())?;
        }
        Ok(store)
    }

    fn version(&self) -> Result<u32> {
        Ok(self.db.pragma_query_value(None, "user_version", |row| row.get(0))?)
    }

    fn create_tables(&self) -> Result<()> {
        self.db.pragma_update(None, "journal_mode", "WAL")?;
        self.write(|| {
            if self.version()? == 0 {
                self.db.execute_batch(include_str!("schema.sql"))?;
                self.db.pragma_update(None, "user_version", STORE_VERSION)?;
                self.rebuild_index()?;
            }
            Ok(())
        })
    }

    /// Runs `work` as the only writer. Its changes are on disk when this returns, or undone.
    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.within(TransactionBehavior::Immediate, work)
    }

    /// Runs `work`, which only reads, on one state of the store.
    pub fn snapshot<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.within(TransactionBehavior::Deferred, work)
    }

    fn within<T>(&self, behavior: TransactionBehavior, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.db.is_autocommit() {
            return work();
        }
        let transaction = Transaction::new_unchecked(&self.db, behavior)?;
        let value = work()
            .and_then(|value| self.finish_index().map(|()| value))
            .inspect_err(|_| drop(self.unindexed.take()))?;
        transaction.commit()?;
        if self.erasing.take() {
            self.empty_journal()?;
        }
        Ok(value)
    }

    /// `secure_delete` clears pages, but the write-ahead log still holds their earlier versions.
    fn empty_journal(&self) -> Result<()> {
        // It reports "busy", without waiting, while another process runs a checkpoint.
        while self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
            std::thread::sleep(BUSY_STEP);
        }
        Ok(())
    }

    /// Burns what is due, and rewrites the whole store if purges have been applied. Nothing less reaches
    /// the copies that SQLite leaves when it moves a row.
    pub fn erase_due(&self, now: Time) -> Result<()> {
        self.burn_due(now)?;
        // A board with no key yet has applied nothing, and may never.
        let sql = "SELECT value FROM settings WHERE name = ?
                   AND NOT EXISTS (SELECT 1 FROM boards WHERE applied BETWEEN 1 AND tip - 1)";
        let name = Setting::Purged.name();
        if let Some(mark) = self.one(sql, [name], |row| Ok(row.get::<_, Vec<u8>>(0)?))? {
            self.db.execute_batch("VACUUM")?;
            self.empty_journal()?;
            self.run("DELETE FROM settings WHERE name = ? AND value = ?", (name, mark))?;
        }
        Ok(())
    }

    /// Makes what the open transaction deletes leave the files, once it is committed.
    pub fn erase_on_commit(&self) {
        self.erasing.set(true);
    }

    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.db.prepare_cached(sql)?.execute(params)?)
    }

    fn one<T>(&self, sql: &str, params: impl Params, read: impl FnOnce(&Row<'_>) -> Result<T>) -> Result<Option<T>> {
        self.db.prepare_cached(sql)?.query_row(params, |row| Ok(read(row))).optional()?.transpose()
    }

    fn all<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row<'_>) -> Result<T>) -> Result<Vec<T>> {
        self.db.prepare_cached(sql)?.query_and_then(params, read)?.collect()
    }

    pub fn setting<T: DeserializeOwned>(&self, setting: Setting) -> Result<Option<T>> {
        self.one("SELECT value FROM settings WHERE name = ?", [setting.name()], |row| decoded(row, 0))
    }

    pub fn set(&self, setting: Setting, value: &impl Serialize) -> Result<()> {
        self.run("REPLACE INTO settings VALUES (?, ?)", (setting.name(), codec::encode(value))).map(drop)
    }

    pub fn unset(&self, setting: Setting) -> Result<()> {
        self.run("DELETE FROM settings WHERE name = ?", [setting.name()]).map(drop)
    }
}

impl Drop for Store {
    /// Folding the journal into the store takes three more syncs, so a short one is left for the next command.
    fn drop(&mut self) {
        let journal = std::fs::metadata(format!("{}-wal", self.db.path().unwrap_or_default()));
        // If this fails, it is folded in.
        let _ = self.db.set_db_config(
            DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE,
            journal.is_ok_and(|journal| journal.len() < SHORT_JOURNAL),
        );
    }
}

fn blob<'a>(row: &'a Row<'_>, column: usize) -> Result<&'a [u8]> {
    row.get_ref(column)?.as_blob().map_err(|_| Error::DamagedStore)
}

fn text<'a>(row: &'a Row<'_>, column: usize) -> Result<Option<&'a str>> {
    row.get_ref(column)?.as_str_or_null().map_err(|_| Error::DamagedStore)
}

fn decoded<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> Result<T> {
    codec::decode(blob(row, column)?).map_err(|_| Error::DamagedStore)
}

fn parsed<T: std::str::FromStr>(row: &Row<'_>, column: usize) -> Result<Option<T>> {
    text(row, column)?.map(|text| text.parse().map_err(|_| Error::DamagedStore)).transpose()
}

/// The seq in an `id` column.
fn seq_at(row: &Row<'_>, column: usize) -> Result<Seq> {
    Ok(BoardNo::split(row.get(column)?).1)
}

/// The same, where the column may be null.
fn optional_seq(row: &Row<'_>, column: usize) -> Result<Option<Seq>> {
    Ok(row.get::<_, Option<i64>>(column)?.map(|id| BoardNo::split(id).1))
}

/// A session as a column holds it. The person's is empty.
fn tag(session: &Option<Session>) -> &[u8] {
    session.as_ref().map_or(&[], |session| &session.0)
}
