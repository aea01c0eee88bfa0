//! What is left in a home's files, for someone who has the home and looks below SQLite.

use std::collections::HashSet;
use std::process::Command;

use aes::Aes256;
use cbc::cipher::block_padding::NoPadding;
use cbc::cipher::{BlockModeDecrypt, KeyIvInit};
use hush_board::{Payload, Seal};
use hush_keys::{PayloadKey, SealContext, ShortKey};
use hush_proto::Wrap;

use crate::{Device, Loot, holds};

const PAGE: usize = 4096;
/// At the end of each page: the IV, and an HMAC-SHA256.
const RESERVE: usize = 16 + 32;
const SALT: usize = 16;
const WAL_HEADER: usize = 32;
const FRAME_HEADER: usize = 24;

impl Device {
    /// The store, opened without any client.
    pub fn store(&self) -> rusqlite::Connection {
        let key = data_encoding::HEXLOWER.encode(self.keys().store.expose());
        let store = rusqlite::Connection::open(self.home.join("store.db")).unwrap();
        store.execute_batch(&format!("PRAGMA key = \"x'{key}'\"; PRAGMA cipher_hmac_algorithm = HMAC_SHA256")).unwrap();
        store
    }

    /// Every page of the store and of its write-ahead log, in use or free, decrypted.
    pub fn remains(&self) -> Vec<u8> {
        let key = self.keys().store;
        // Closing the store here would drop the locks of any client in this process.
        let read = |name| Command::new("cat").arg(self.home.join(name)).output().unwrap().stdout;
        let (store, log) = (read("store.db"), read("store.db-wal"));
        let frames = log.get(WAL_HEADER..).unwrap_or_default().chunks_exact(FRAME_HEADER + PAGE);
        let pages = store
            .chunks_exact(PAGE)
            .zip(1..)
            .chain(frames.map(|frame| (&frame[FRAME_HEADER..], u32::from_be_bytes(*frame.first_chunk().unwrap()))));

        let mut plain = Vec::new();
        for (page, number) in pages {
            let (body, reserve) = page.split_at(PAGE - RESERVE);
            let mut body = body[if number == 1 { SALT } else { 0 }..].to_vec();
            cbc::Decryptor::<Aes256>::new_from_slices(key.expose(), &reserve[..16])
                .unwrap()
                .decrypt_padded::<NoPadding>(&mut body)
                .unwrap();
            plain.extend(body);
        }
        assert!(holds(&plain, "CREATE TABLE entries"), "the pages were not decrypted");
        plain
    }

    /// The secrets that this home opens, given what its long-term keys open. Any 32 bytes of its
    /// remains that could be a key are tried, as a payload key and as a short-lived key.
    pub fn secrets_within_reach(&self, loot: &Loot, public: &[u8]) -> Vec<Vec<u8>> {
        let (remains, known): (_, HashSet<&[u8]>) = (self.remains(), public.windows(12).collect());
        let random = |bytes: &&[u8]| bytes.iter().collect::<HashSet<_>>().len() >= 23 && !bytes.is_ascii();
        let unknown = |bytes: &&[u8]| !known.contains(&bytes[..12]) && !known.contains(&bytes[20..]);
        let candidates: HashSet<_> = remains
            .windows(32)
            .filter(|bytes| bytes.iter().filter(|byte| **byte == 0).count() < 6)
            .filter(unknown)
            .filter(random)
            .collect();

        let open = |(context, seal): &(SealContext, Seal)| {
            let directly =
                candidates.iter().find_map(|bytes| PayloadKey::committed(bytes, context, seal.commitment).ok());
            let key = directly.or_else(|| {
                let mut shorts = candidates.iter().filter_map(|bytes| ShortKey::restore(bytes));
                shorts.find_map(|short| {
                    seal.wraps
                        .iter()
                        .find_map(|(id, wrap)| short.unwrap(&Wrap(wrap.0.to_vec()), context, seal.commitment, *id).ok())
                })
            })?;
            match Payload::decode(key.unseal(context, &seal.payload.0).ok()?.expose())? {
                Payload::Secret(secret) => Some(secret.to_vec()),
                _ => None,
            }
        };
        loot.seals.iter().filter_map(open).chain(loot.secrets.iter().cloned()).collect()
    }
}
