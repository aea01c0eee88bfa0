//! A damaged backup or key file.
#![no_main]

use hush_keys::{KeyFile, Protection};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = hush_relay::check_backup(bytes);

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    // The other kinds would ask the keychain, or the kernel's cache.
    if let Some(keys) = KeyFile::read(file.path()).ok().filter(|keys| keys.protection() == Protection::File) {
        let _ = keys.open(|| None);
    }
});
