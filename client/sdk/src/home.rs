//! A home: the folder that holds one device's keys and store.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use hush_keys::{KeyFile, Keystore, KeystoreError};
use hush_proto::{BoardId, Seq};

use crate::store::Store;
use crate::{Error, Result, time};

const KEYS: &str = "device.key";
const STORE: &str = "store.db";
const LOCK: &str = "lock";
/// A home may be a folder that holds other things, so this name is not one that a person would choose.
const SCRATCH: &str = "hush-scratch";
const HELD: &str = "hush-held";
/// How long the part of a download that was cut short is kept.
const SCRATCH_LIFE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// What a working file for one entry is for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Scratch {
    Download,
    /// Empty. It is only locked.
    Unsealing,
    /// Empty. It is there once a run for the entry has started.
    Dispatched,
}

#[derive(Clone, Debug)]
pub(crate) struct Home(PathBuf);

impl Home {
    /// The given folder, or the platform's folder for this program's data.
    pub fn locate(path: Option<&Path>) -> Result<Self> {
        let default =
            || directories::ProjectDirs::from("", "", "hushboard").map(|dirs| dirs.data_local_dir().to_owned());
        path.map(Path::to_owned).or_else(default).map(Self).ok_or(Error::NoHomeFolder)
    }

    /// A home of its own inside this one's folder.
    pub fn inner(&self, name: &str) -> Self {
        Self(self.0.join(name))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// What no other user should be able to reach.
    pub fn private_paths(&self) -> [PathBuf; 5] {
        [KEYS, STORE, &format!("{STORE}-wal"), &format!("{STORE}-shm"), SCRATCH].map(|name| self.0.join(name))
    }

    /// For `map_err`.
    pub fn key_error(&self) -> impl FnOnce(KeystoreError) -> Error {
        |source| Error::Keystore { home: self.0.clone(), source }
    }

    /// The key file, if this home has both that and a store.
    pub fn key_file(&self) -> Result<Option<KeyFile>> {
        // A store without its keys is someone's data, and is reported.
        self.has_store().then(|| KeyFile::read(&self.0.join(KEYS)).map_err(self.key_error())).transpose()
    }

    pub fn write_key_file(&self, file: &KeyFile) -> Result<()> {
        file.write(&self.0.join(KEYS)).map_err(self.key_error())
    }

    // An empty file has no salt yet, and two processes would each choose one.
    fn has_store(&self) -> bool {
        self.0.join(STORE).metadata().is_ok_and(|store| store.len() > 0)
    }

    pub fn open_store(&self, keys: &Keystore) -> Result<Store> {
        Store::open(&self.0.join(STORE), &keys.store)
    }

    /// Gives the home these keys and an empty store. The caller holds the lock, and has seen that no
    /// device lives here. A key file that is here all the same is set aside, never destroyed.
    pub fn create(&self, file: &KeyFile, keys: &Keystore) -> Result<Store> {
        self.remove_store()?;
        let path = self.0.join(KEYS);
        if path.exists() {
            fs::rename(&path, path.with_extension(format!("key.unused-{}", time::now().0)))
                .map_err(Error::file(&path))?;
        }
        self.write_key_file(file)?;
        // SQLite would make the file readable by all. Its journal files take this one's mode.
        open_private(&self.0.join(STORE))?;
        self.open_store(keys)
    }

    /// Deletes all that hush keeps here, and the folder if nothing else is in it.
    pub fn erase(&self) -> Result<()> {
        self.remove_store()?;
        [SCRATCH, HELD]
            .into_iter()
            .try_for_each(|name| unless_missing(fs::remove_dir_all(self.0.join(name)), &self.0))?;
        [KEYS, LOCK].into_iter().try_for_each(|name| unless_missing(fs::remove_file(self.0.join(name)), &self.0))?;
        let _ = fs::remove_dir(&self.0);
        Ok(())
    }

    fn remove_store(&self) -> Result<()> {
        ["", "-wal", "-shm"]
            .into_iter()
            .try_for_each(|suffix| unless_missing(fs::remove_file(self.0.join(format!("{STORE}{suffix}"))), &self.0))
    }

    /// Makes the folder. One that already holds other things keeps its mode.
    pub fn make(&self) -> Result<()> {
        let make = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
            if fs::read_dir(&self.0)?.next().is_none() {
                fs::set_permissions(&self.0, Permissions::from_mode(0o700))?;
            }
            Ok(())
        };
        make().map_err(Error::file(&self.0))
    }

    /// Waits to be the one process that signs for this device. Dropping the file, or dying, lets go.
    pub fn lock(&self) -> Result<File> {
        locked(&self.0.join(LOCK))
    }

    /// Waits to be the one process that uses a working file, which may hold what an earlier one left.
    pub fn scratch(&self, purpose: Scratch, board: BoardId, seq: Seq) -> Result<(File, PathBuf)> {
        self.tidy_scratch()?;
        let path = self.scratch_path(purpose, board, seq);
        Ok((locked(&path)?, path))
    }

    /// Becomes the one process that has something of this name, unless another is.
    pub fn try_hold(&self, name: &str) -> Result<Option<File>> {
        let folder = self.inner(HELD);
        folder.make()?;
        let (path, file) = (folder.0.join(name), open_private(&folder.0.join(name))?);
        match file.try_lock() {
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            locked => locked.map(|()| Some(file)).map_err(|error| Error::file(&path)(error.into())),
        }
    }

    /// Makes the folder of working files, and clears the old ones out.
    pub fn tidy_scratch(&self) -> Result<()> {
        let folder = self.inner(SCRATCH);
        folder.make()?;
        for entry in fs::read_dir(&folder.0).map_err(Error::file(&folder.0))?.flatten() {
            let stale = |file: fs::Metadata| {
                file.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > SCRATCH_LIFE))
            };
            if entry.metadata().is_ok_and(stale) {
                unless_missing(fs::remove_file(entry.path()), &folder.0)?;
            }
        }
        Ok(())
    }

    pub fn remove_scratch(&self, purpose: Scratch, board: BoardId, seq: Seq) -> Result<()> {
        unless_missing(fs::remove_file(self.scratch_path(purpose, board, seq)), &self.0)
    }

    pub fn scratch_path(&self, purpose: Scratch, board: BoardId, seq: Seq) -> PathBuf {
        self.0.join(SCRATCH).join(format!("{purpose:?}-{board:.16}-{seq}"))
    }
}

fn locked(path: &Path) -> Result<File> {
    let file = open_private(path)?;
    file.lock().map_err(Error::file(path))?;
    Ok(file)
}

fn open_private(path: &Path) -> Result<File> {
    OpenOptions::new()
        .create(true)
        .truncate(false)
        .read(true)
        .write(true)
        .mode(0o600)
        .open(path)
        .map_err(Error::file(path))
}

fn unless_missing(removal: io::Result<()>, path: &Path) -> Result<()> {
    removal
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(Error::file(path)(error)) })
}
