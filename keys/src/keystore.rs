//! The file that holds a home's two root secrets.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use zeroize::Zeroizing;

use crate::secret::secret_key;
use crate::{DeviceSecret, DeviceSeed};

const MAGIC: &[u8] = b"hushboard keys\n";
const KEYSTORE_VERSION: u8 = 1;

secret_key!(
    /// Encrypts the local store.
    StoreKey
);

#[derive(Debug)]
pub struct Keystore {
    pub device: DeviceSecret,
    pub store: StoreKey,
}

#[derive(Debug, thiserror::Error)]
pub enum KeystoreError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the key file is damaged")]
    Damaged,
    #[error("the key file has format version {0}, which this version of hush does not know")]
    UnknownVersion(u8),
}

impl Keystore {
    pub fn new(device: DeviceSecret) -> Self {
        Self { device, store: StoreKey::generate() }
    }

    pub fn load(path: &Path) -> Result<Self, KeystoreError> {
        let bytes = Zeroizing::new(fs::read(path)?);
        let (version, keys) = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first).ok_or(KeystoreError::Damaged)?;
        if *version != KEYSTORE_VERSION {
            return Err(KeystoreError::UnknownVersion(*version));
        }
        let (seed, store) = keys.split_at_checked(32).ok_or(KeystoreError::Damaged)?;
        let (seed, store) = DeviceSeed::restore(seed).zip(StoreKey::restore(store)).ok_or(KeystoreError::Damaged)?;
        Ok(Self { device: DeviceSecret::new(seed), store })
    }

    /// Writes an owner-only file, whole or not at all, and never over another.
    pub fn create(&self, path: &Path) -> Result<(), KeystoreError> {
        let folder = path.parent().expect("a key file is in a folder");
        let bytes =
            Zeroizing::new([MAGIC, &[KEYSTORE_VERSION], self.device.seed().expose(), self.store.expose()].concat());
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&bytes)?;
        file.as_file().sync_all()?;
        file.persist_noclobber(path).map_err(io::Error::from)?;
        Ok(File::open(folder)?.sync_all()?)
    }
}
