//! Where an unlocked home's key waits: Linux's kernel keyring, which is never written to disk.
//! Other systems have a keychain, and no cache.

pub(super) use platform::{get, put, remove};

#[cfg(target_os = "linux")]
mod platform {
    use std::time::Duration;

    use linux_keyutils::{Key, KeyPermissionsBuilder, KeyRing, KeyRingIdentifier, Permission};
    use zeroize::Zeroizing;

    use crate::secret::KeyBytes;

    pub fn put(name: &str, key: &KeyBytes, time: Duration) -> Option<()> {
        // Only its possessor can set a key up, and a process need not possess its user's keyring.
        let own = KeyRing::from_special_id(KeyRingIdentifier::Process, true).ok()?;
        let entry = own.add_key(name, key.get()).ok()?;
        entry
            .set_perms(KeyPermissionsBuilder::builder().posessor(Permission::ALL).user(Permission::ALL).build())
            .ok()?;
        // A timeout of zero would be none at all.
        entry.set_timeout(time.as_secs().clamp(1, u32::MAX.into()) as usize).ok()?;
        users()?.link_key(entry).ok()
    }

    pub fn get(name: &str) -> Option<KeyBytes> {
        KeyBytes::from_slice(&Zeroizing::new(find(name)?.read_to_vec().ok()?))
    }

    pub fn remove(name: &str) {
        // It may expire between the two calls, which is as good.
        let _ = find(name).map(|entry| entry.invalidate());
    }

    fn find(name: &str) -> Option<Key> {
        users()?.search(name).ok()
    }

    fn users() -> Option<KeyRing> {
        KeyRing::from_special_id(KeyRingIdentifier::User, true).ok()
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use crate::secret::KeyBytes;

    pub fn put(_: &str, _: &KeyBytes, _: std::time::Duration) -> Option<()> {
        None
    }

    pub fn get(_: &str) -> Option<KeyBytes> {
        None
    }

    pub fn remove(_: &str) {}
}
