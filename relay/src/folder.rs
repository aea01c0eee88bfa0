//! The relay's data folder.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use zeroize::Zeroizing;

use crate::Error;

#[derive(Clone, Debug)]
pub struct DataFolder(PathBuf);

impl DataFolder {
    pub(crate) const STORE: &str = "store";
    pub(crate) const FILES: &str = "files";

    /// A folder that holds an embedded store.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let folder = Self(path.into());
        let has_store = path.join(Self::STORE).try_exists().map_err(|error| folder.failed(error))?;
        if has_store { Ok(folder) } else { Err(Error::NoRelay) }
    }

    pub(crate) fn create(path: &Path) -> Result<Self, Error> {
        let folder = Self(path.into());
        folder.inner("").map(|_| folder)
    }

    /// A folder where a relay is running.
    pub(crate) fn in_use(path: &Path) -> Option<Self> {
        Some(Self(path.into())).filter(|folder| matches!(folder.lock(), Err(Error::InUse(_))))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// An owner-only folder inside it, made if need be.
    pub(crate) fn inner(&self, name: &str) -> Result<PathBuf, Error> {
        let path = self.0.join(name);
        DirBuilder::new().recursive(true).mode(0o700).create(&path).map_err(|error| self.failed(error))?;
        Ok(path)
    }

    /// Keeps other processes out for as long as the file is held.
    pub(crate) fn lock(&self) -> Result<File, Error> {
        let file = File::open(&self.0).map_err(|error| self.failed(error))?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::WouldBlock) => Err(Error::InUse(self.0.clone())),
            Err(TryLockError::Error(error)) => Err(self.failed(error)),
        }
    }

    pub(crate) fn read(&self, name: &str) -> Result<Zeroizing<Vec<u8>>, Error> {
        fs::read(self.0.join(name)).map(Zeroizing::new).map_err(|error| self.failed(error))
    }

    /// Replaces an owner-only file, whole or not at all.
    pub(crate) fn write(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
            file.write_all(bytes)?;
            Ok(file.persist(self.0.join(name)).map(drop)?)
        };
        write().map_err(|error| self.failed(error))
    }

    fn failed(&self, error: io::Error) -> Error {
        Error::Folder(self.0.clone(), error)
    }
}
