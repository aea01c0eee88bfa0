//! The relay's data folder, and the small files that its operator's commands read while it runs.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use hush_proto::link::{LinkKind, RelayUrl};
use zeroize::Zeroizing;

use crate::Error;

pub(crate) const SIGNUP_TOKEN: &str = "signup-token";
pub(crate) const URL: &str = "url";

#[derive(Clone, Debug)]
pub struct DataFolder(PathBuf);

impl DataFolder {
    /// A folder where a relay has run.
    pub fn open(path: &Path) -> Result<Self, Error> {
        if path.join(URL).exists() { Ok(Self(path.into())) } else { Err(Error::NoRelay(path.into())) }
    }

    pub(crate) fn create(path: &Path) -> Result<Self, Error> {
        let folder = Self(path.into());
        DirBuilder::new().recursive(true).mode(0o700).create(folder.store()).map_err(|error| folder.failed(error))?;
        Ok(folder)
    }

    /// The link that lets a new member in without an invite.
    pub fn signup_link(&self) -> Result<Zeroizing<String>, Error> {
        let url = self.read(URL)?;
        let url: RelayUrl = str::from_utf8(&url).ok().and_then(|url| url.parse().ok()).ok_or(Error::Damaged)?;
        Ok(LinkKind::Signup.encode(&url, &self.signup_token()?))
    }

    /// Voids the old link, on a running relay too.
    pub fn rotate_signup_token(&self) -> Result<(), Error> {
        self.write(SIGNUP_TOKEN, Zeroizing::new(crate::random::<32>()).as_slice())
    }

    pub(crate) fn signup_token(&self) -> Result<Zeroizing<Vec<u8>>, Error> {
        Some(self.read(SIGNUP_TOKEN)?).filter(|token| token.len() == 32).ok_or(Error::Damaged)
    }

    /// Notes the relay's URL, and makes a signup token if there is none.
    pub(crate) fn announce(&self, url: &RelayUrl) -> Result<(), Error> {
        if !self.0.join(SIGNUP_TOKEN).exists() {
            self.rotate_signup_token()?;
        }
        self.write(URL, url.to_string().as_bytes())
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn store(&self) -> PathBuf {
        self.0.join("store")
    }

    /// The folder of the file store, made if need be.
    pub(crate) fn files(&self) -> Result<PathBuf, Error> {
        let path = self.0.join("files");
        DirBuilder::new().recursive(true).mode(0o700).create(&path).map_err(|error| self.failed(error))?;
        Ok(path)
    }

    /// Keeps other processes out of the store for as long as the file is held.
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
            file.as_file().sync_all()?;
            file.persist(self.0.join(name))?;
            File::open(&self.0)?.sync_all()
        };
        write().map_err(|error| self.failed(error))
    }

    fn failed(&self, error: io::Error) -> Error {
        Error::Folder(self.0.clone(), error)
    }
}
