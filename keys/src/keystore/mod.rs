//! The file that holds a home's two root secrets, and what protects them.
//!
//! The keychain or a passphrase yields only the key that the file is encrypted under. No cache is
//! ever the one copy of anything, so a reboot costs a prompt at most.

mod cache;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use argon2::{Algorithm, Argon2, Params, Version};
use hush_proto::Nonce;
use hush_proto::codec::{self, BASE32};
use hush_proto::hash::Label;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::cipher::Cipher;
use crate::secret::{KeyBytes, secret_key};
use crate::{DeviceSecret, DeviceSeed, Secret, random};

const MAGIC: &[u8] = b"hushboard keys\n";
const KEYSTORE_VERSION: u8 = 1;
const KEYCHAIN_SERVICE: &str = "hushboard";
/// RFC 9106's choice for when memory is short.
const COST: Cost = Cost { kibibytes: 64 * 1024, passes: 3, lanes: 4 };
/// A damaged file must not be able to ask for more.
const HIGHEST_COST: Cost = Cost { kibibytes: 4 << 20, passes: 64, lanes: 64 };

secret_key!(
    /// Encrypts the local store.
    StoreKey
);

#[derive(Debug)]
pub struct Keystore {
    pub device: DeviceSecret,
    pub store: StoreKey,
}

impl Keystore {
    pub fn new(device: DeviceSecret) -> Self {
        Self { device, store: StoreKey::generate() }
    }

    /// The keys of a token's home. Nothing of them is stored.
    pub fn of_token(device: &DeviceSecret) -> Self {
        let seed = || DeviceSeed::restore(device.seed().expose()).expect("a seed is 32 bytes");
        Self {
            device: DeviceSecret::new(seed()),
            store: StoreKey(KeyBytes::derive_from(seed().expose(), Label::TokenStoreKey, &())),
        }
    }

    fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        Zeroizing::new([&self.device.seed().expose()[..], self.store.expose()].concat())
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self, KeystoreError> {
        let keys = bytes
            .split_at_checked(32)
            .and_then(|(seed, store)| DeviceSeed::restore(seed).zip(StoreKey::restore(store)));
        keys.map(|(seed, store)| Self { device: DeviceSecret::new(seed), store }).ok_or(KeystoreError::Damaged)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Protection {
    File,
    Keychain,
    Passphrase,
    Token,
}

#[derive(Debug, thiserror::Error)]
pub enum KeystoreError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the key file is damaged")]
    Damaged,
    #[error("the key file has format version {0}, which this version of hush does not know")]
    UnknownVersion(u8),
    #[error("the keychain failed: {0}")]
    Keychain(String),
    #[error("its keys are locked")]
    Locked,
    #[error("that is not its passphrase")]
    WrongPassphrase,
    #[error("it belongs to a token")]
    NeedsToken,
    #[error("this system cannot keep a home unlocked")]
    NoCache,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Cost {
    kibibytes: u32,
    passes: u32,
    lanes: u32,
}

#[derive(Serialize, Deserialize)]
enum Lock {
    File,
    Keychain { account: String },
    Passphrase { salt: [u8; 16], cost: Cost },
    Token,
}

/// A key file's contents.
pub struct KeyFile {
    lock: Lock,
    /// The keys: encrypted, but for `Lock::File`, and absent for `Lock::Token`.
    body: Zeroizing<Vec<u8>>,
}

impl KeyFile {
    pub fn plain(keys: &Keystore) -> Self {
        Self { lock: Lock::File, body: keys.to_bytes() }
    }

    pub fn of_token() -> Self {
        Self { lock: Lock::Token, body: Zeroizing::default() }
    }

    /// Puts a new key in the operating system's keychain, and relies on it only once it has been
    /// read back.
    pub fn in_keychain(keys: &Keystore) -> Result<Self, KeystoreError> {
        let (account, key) = (BASE32.encode(&random::<15>()), KeyBytes::generate());
        // As text, since some keychains keep nothing else.
        keychain(&account, |entry| entry.set_password(&Zeroizing::new(BASE32.encode(key.get()))))?;
        let file = Self::encrypted(Lock::Keychain { account }, &key, keys);
        file.open(|| None)?;
        Ok(file)
    }

    pub fn under_passphrase(keys: &Keystore, passphrase: &Secret) -> Result<Self, KeystoreError> {
        let salt = random();
        Ok(Self::encrypted(Lock::Passphrase { salt, cost: COST }, &stretch(passphrase, &salt, COST)?, keys))
    }

    fn encrypted(lock: Lock, key: &KeyBytes, keys: &Keystore) -> Self {
        Self { lock, body: Zeroizing::new(Cipher::new(key).encrypt(&Nonce::ZERO, MAGIC, &keys.to_bytes())) }
    }

    fn decrypt(&self, key: &KeyBytes) -> Option<Keystore> {
        Keystore::from_bytes(&Cipher::new(key).decrypt(&Nonce::ZERO, MAGIC, &self.body).ok()?).ok()
    }

    pub fn protection(&self) -> Protection {
        match self.lock {
            Lock::File => Protection::File,
            Lock::Keychain { .. } => Protection::Keychain,
            Lock::Passphrase { .. } => Protection::Passphrase,
            Lock::Token => Protection::Token,
        }
    }

    /// Gets the keys. `passphrase` is called only if there is one and the home is not unlocked.
    pub fn open(&self, passphrase: impl FnOnce() -> Option<Secret>) -> Result<Keystore, KeystoreError> {
        match &self.lock {
            Lock::File => Keystore::from_bytes(&self.body),
            Lock::Token => Err(KeystoreError::NeedsToken),
            Lock::Keychain { account } => {
                let text = Zeroizing::new(keychain(account, keyring::Entry::get_password)?);
                let key =
                    BASE32.decode(text.as_bytes()).ok().map(Zeroizing::new).and_then(|key| KeyBytes::from_slice(&key));
                key.and_then(|key| self.decrypt(&key)).ok_or(KeystoreError::Damaged)
            }
            Lock::Passphrase { .. } => match cache::get(&self.cache_name()).and_then(|key| self.decrypt(&key)) {
                Some(keys) => Ok(keys),
                None => Ok(self.try_passphrase(&passphrase().ok_or(KeystoreError::Locked)?)?.1),
            },
        }
    }

    fn try_passphrase(&self, passphrase: &Secret) -> Result<(KeyBytes, Keystore), KeystoreError> {
        let Lock::Passphrase { salt, cost } = &self.lock else { return Err(KeystoreError::WrongPassphrase) };
        let key = stretch(passphrase, salt, *cost)?;
        let keys = self.decrypt(&key).ok_or(KeystoreError::WrongPassphrase)?;
        Ok((key, keys))
    }

    /// Lets this user's programs open the file without its passphrase, for a time or until a reboot.
    pub fn unlock(&self, passphrase: &Secret, time: Duration) -> Result<(), KeystoreError> {
        cache::put(&self.cache_name(), &self.try_passphrase(passphrase)?.0, time).ok_or(KeystoreError::NoCache)
    }

    pub fn lock(&self) {
        cache::remove(&self.cache_name());
    }

    /// Takes this file's key out of the keychain and the cache. Copies of the file no longer open.
    pub fn retire(&self) -> Result<(), KeystoreError> {
        match &self.lock {
            Lock::Keychain { account } => keychain(account, keyring::Entry::delete_credential)?,
            Lock::Passphrase { .. } => self.lock(),
            Lock::File | Lock::Token => {}
        }
        Ok(())
    }

    fn cache_name(&self) -> String {
        format!("hushboard:{:.24}", Label::KeystoreCache.digest(&self.lock))
    }

    pub fn read(path: &Path) -> Result<Self, KeystoreError> {
        let bytes = Zeroizing::new(fs::read(path)?);
        let (version, rest) = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first).ok_or(KeystoreError::Damaged)?;
        if *version != KEYSTORE_VERSION {
            return Err(KeystoreError::UnknownVersion(*version));
        }
        let (lock, body): (Lock, &[u8]) = codec::decode(rest).map_err(|_| KeystoreError::Damaged)?;
        Ok(Self { lock, body: Zeroizing::new(body.to_vec()) })
    }

    /// Writes an owner-only file, whole or not at all.
    pub fn write(&self, path: &Path) -> Result<(), KeystoreError> {
        let folder: PathBuf = path.parent().expect("a key file is in a folder").into();
        let contents = Zeroizing::new(codec::encode(&(&self.lock, serde_bytes::Bytes::new(&self.body))));
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.write_all(&Zeroizing::new([MAGIC, &[KEYSTORE_VERSION], &contents].concat()))?;
        file.as_file().sync_all()?;
        file.persist(path).map_err(io::Error::from)?;
        Ok(File::open(folder)?.sync_all()?)
    }
}

fn keychain<T>(account: &str, call: impl FnOnce(&keyring::Entry) -> keyring::Result<T>) -> Result<T, KeystoreError> {
    keyring::Entry::new(KEYCHAIN_SERVICE, account).and_then(|entry| call(&entry)).map_err(|error| match error {
        keyring::Error::NoDefaultStore => KeystoreError::Keychain("none can be reached from this session".into()),
        keyring::Error::NoEntry => KeystoreError::Keychain("it does not hold this home's key".into()),
        other => KeystoreError::Keychain(other.to_string()),
    })
}

fn stretch(passphrase: &Secret, salt: &[u8], cost: Cost) -> Result<KeyBytes, KeystoreError> {
    let bearable = cost.kibibytes <= HIGHEST_COST.kibibytes
        && cost.passes <= HIGHEST_COST.passes
        && cost.lanes <= HIGHEST_COST.lanes;
    let params = Params::new(cost.kibibytes, cost.passes, cost.lanes, None)
        .ok()
        .filter(|_| bearable)
        .ok_or(KeystoreError::Damaged)?;
    let mut key = Zeroizing::new([0; 32]);
    let argon2 = Argon2::new(Algorithm::Argon2id, Version::V0x13, params);
    argon2.hash_password_into(passphrase.expose(), salt, key.as_mut_slice()).map_err(|_| KeystoreError::Damaged)?;
    KeyBytes::from_slice(key.as_slice()).ok_or(KeystoreError::Damaged)
}
