//! A home: the folder that holds one device's keys and store.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use hush_keys::{Keystore, KeystoreError};

use crate::store::Store;
use crate::{Error, Result};

const KEYS: &str = "device.key";
const STORE: &str = "store.db";
const LOCK: &str = "lock";

#[derive(Clone, Debug)]
pub(crate) struct Home(PathBuf);

impl Home {
    /// The given folder, or the platform's folder for this program's data.
    pub fn locate(path: Option<&Path>) -> Result<Self> {
        let default =
            || directories::ProjectDirs::from("", "", "hushboard").map(|dirs| dirs.data_local_dir().to_owned());
        path.map(Path::to_owned).or_else(default).map(Self).ok_or(Error::NoHomeFolder)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The keys and the store, if this home has keys.
    pub fn open(&self) -> Result<Option<(Keystore, Store)>> {
        let path = self.0.join(KEYS);
        match Keystore::load(&path) {
            Ok(keys) => self.with_store(keys).map(Some),
            Err(KeystoreError::Io(error)) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(source) => Err(Error::Keystore { path, source }),
        }
    }

    /// Gives a home without keys these. The caller holds the lock.
    pub fn create(&self, keys: Keystore) -> Result<(Keystore, Store)> {
        let path = self.0.join(KEYS);
        if self.0.join(STORE).exists() {
            return Err(Error::Keystore { path, source: io::Error::from(io::ErrorKind::NotFound).into() });
        }
        keys.create(&path).map_err(|source| Error::Keystore { path, source })?;
        self.with_store(keys)
    }

    /// Deletes the store, and then the keys: a store without its keys is taken for a loss.
    pub fn erase(&self) -> Result<()> {
        for name in [&format!("{STORE}-wal"), &format!("{STORE}-shm"), STORE, KEYS] {
            let path = self.0.join(name);
            match fs::remove_file(&path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(Error::file(&path)(error)),
                _ => {}
            }
        }
        Ok(())
    }

    fn with_store(&self, keys: Keystore) -> Result<(Keystore, Store)> {
        // SQLite would make the file readable by all. Its journal files take this one's mode.
        let path = self.0.join(STORE);
        if !path.exists() {
            self.touch(STORE)?;
        }
        let store = Store::open(&path, &keys.store)?;
        Ok((keys, store))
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
        let file = self.touch(LOCK)?;
        file.lock().map_err(Error::file(&self.0))?;
        Ok(file)
    }

    fn touch(&self, name: &str) -> Result<File> {
        let path = self.0.join(name);
        OpenOptions::new().create(true).append(true).mode(0o600).open(&path).map_err(Error::file(&path))
    }
}
