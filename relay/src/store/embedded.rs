//! The store of a single relay, on sled.
//!
//! Values are cut into numbered pieces, because sled puts a page of over a quarter of a segment in a
//! side file, which it never syncs.

use std::fs::{self, File};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use super::{Changes, Engine, Key, Scope, Values, Writer};
use crate::{DataFolder, Error};

const STORE_VERSION: u8 = 1;
const SEGMENT_BYTES: usize = 4 << 20;
/// A leaf holds at most 17 values before it splits, which stays well under a quarter of a segment.
pub(super) const PIECE_BYTES: usize = 32 << 10;
const CACHE_BYTES: u64 = 32 << 20;

pub(super) struct Embedded {
    db: sled::Db,
    /// sled's own data file.
    file: File,
    path: PathBuf,
    writing: Mutex<()>,
    _lock: File,
}

struct Turn<'a> {
    store: &'a Embedded,
    _writing: MutexGuard<'a, ()>,
}

fn piece(key: Key, number: u16) -> Vec<u8> {
    let mut key = key.bytes();
    key.extend(number.to_be_bytes());
    key
}

fn open_sled(path: &Path) -> sled::Result<sled::Db> {
    sled::Config::new().path(path).segment_size(SEGMENT_BYTES).cache_capacity(CACHE_BYTES).flush_every_ms(None).open()
}

fn sync_all(path: &Path) -> std::io::Result<()> {
    [&path.join("db"), &path.join("conf"), path].into_iter().try_for_each(|path| File::open(path)?.sync_all())
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
fn exchange(one: &Path, other: &Path) -> std::io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
fn exchange(_: &Path, _: &Path) -> std::io::Result<()> {
    Err(std::io::Error::other("this system cannot swap two folders; use `relay backup`, then `relay restore`"))
}

impl Embedded {
    pub fn open(folder: &DataFolder) -> Result<Self, Error> {
        let (lock, path) = (folder.lock()?, folder.inner(DataFolder::STORE)?);
        let store = Self {
            db: open_sled(&path)?,
            file: File::open(path.join("db"))?,
            path,
            writing: Mutex::default(),
            _lock: lock,
        };
        match store.scan(Key::Version..=Key::Version).next().transpose()?.as_deref() {
            Some([STORE_VERSION]) => {}
            Some(other) => return Err(Error::UnknownVersion(other.first().copied().unwrap_or_default().into())),
            None => {
                let mut changes = Changes::default();
                changes.insert(Key::Version, &STORE_VERSION);
                store.begin(&[])?.commit(changes)?;
                sync_all(&store.path)?;
                File::open(folder.path())?.sync_all()?;
            }
        }
        // A relay that was killed may have written records that it never synced. They are served
        // from now on, so they must not be lost later.
        store.file.sync_data()?;
        Ok(store)
    }
}

impl Engine for Embedded {
    /// A value's first piece has the number zero.
    fn scan(&self, keys: RangeInclusive<Key>) -> Values<'_> {
        let mut pieces = self.db.range(piece(*keys.start(), 0)..=piece(*keys.end(), u16::MAX)).peekable();
        Box::new(std::iter::from_fn(move || {
            let mut value = match pieces.next()? {
                Ok((_, first)) => first.to_vec(),
                Err(error) => return Some(Err(error.into())),
            };
            let follows =
                |next: &sled::Result<(sled::IVec, _)>| next.as_ref().is_ok_and(|(key, _)| !key.ends_with(&[0, 0]));
            while let Some(Ok((_, piece))) = (value.len() % PIECE_BYTES == 0).then(|| pieces.next_if(follows)).flatten()
            {
                value.extend_from_slice(&piece);
            }
            Some(Ok(value))
        }))
    }

    fn begin(&self, _: &[Scope]) -> Result<Box<dyn Writer + '_>, Error> {
        Ok(Box::new(Turn { store: self, _writing: self.writing.lock().map_err(|_| Error::Damaged)? }))
    }

    /// sled reuses what it frees, and never erases it or shrinks much. So all that is live goes to a new file.
    fn compact(self: Box<Self>) -> Result<(), Error> {
        let other = self.path.with_extension("other");
        if other.exists() {
            fs::remove_dir_all(&other)?;
        }
        let copy = open_sled(&other)?;
        for pair in self.db.iter() {
            let (key, value) = pair?;
            copy.insert(key, value)?;
        }
        copy.flush()?;
        drop(copy);
        fs::set_permissions(&other, self.path.metadata()?.permissions())?;
        sync_all(&other)?;
        // In one step, so that no crash leaves the folder without a store.
        exchange(&other, &self.path)?;
        File::open(self.path.join(".."))?.sync_all()?;
        drop(self.db);
        Ok(fs::remove_dir_all(other)?)
    }
}

impl Writer for Turn<'_> {
    fn commit(self: Box<Self>, changes: Changes) -> Result<(), Error> {
        if changes.is_empty() {
            return Ok(());
        }
        let (Embedded { db, file, .. }, mut batch) = (self.store, sled::Batch::default());
        for key in changes.replaced.keys() {
            for piece in db.scan_prefix(key.bytes()).keys() {
                batch.remove(piece?);
            }
        }
        let replacements = changes.replaced.iter().filter_map(|(key, value)| Some((key, value.as_ref()?)));
        let mut pieces = changes.replaced.len();
        for (key, value) in changes.new.iter().chain(replacements) {
            for (number, bytes) in (0..).zip(value.chunks(PIECE_BYTES)) {
                pieces += 1;
                batch.insert(piece(*key, number), bytes);
            }
        }
        db.apply_batch(batch)?;
        // sled frees memory by crossbeam's epochs, a little at every hundredth pin, and a whole batch is one pin.
        // Left to itself, it keeps every record that it was ever given.
        (0..=pieces / 16).for_each(|_| crossbeam_epoch::pin().flush());
        // On Linux sled's flush stops at `sync_file_range`, which leaves data in the disk's cache.
        db.flush()?;
        Ok(file.sync_data()?)
    }
}
