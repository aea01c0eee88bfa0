//! Files, as chunks of the STREAM construction. A chunk opens only at its own place, and the last
//! only as the last.

use aead_stream::{NewStream, StreamBE32, StreamPrimitive};
use chacha20poly1305::XChaCha20Poly1305;
use hush_proto::hash::Label;
use hush_proto::limits::{CHUNK_BYTES, CHUNK_OVERHEAD};
use hush_proto::{Digest, FileId};
use zeroize::Zeroizing;

use crate::secret::{KeyBytes, secret_key};
use crate::{Unopened, random};

const NONCE_LEN: usize = 19;
const SMALLEST_STEP: u64 = hush_proto::limits::LEAST_CHUNK_BYTES as u64;

secret_key!(
    /// Encrypts one file.
    FileKey
);

impl FileKey {
    pub fn cipher(&self, file: FileId) -> FileCipher {
        FileCipher(self.0.derive(Label::FileKey, &file))
    }

    /// A keyed hash, so that it tells nothing of the plaintext to whoever lacks the key.
    pub fn hasher(&self) -> FileHasher {
        FileHasher(Zeroizing::new(blake3::Hasher::new_keyed(self.0.derive(Label::FileHash, &()).get())))
    }
}

pub struct FileCipher(KeyBytes);

impl FileCipher {
    /// Encrypts in place, and appends the tag and the nonce.
    ///
    /// Each chunk has a random nonce of its own, so an upload that resumes with a file that has
    /// changed never uses one twice.
    pub fn encrypt(&self, index: u32, last: bool, chunk: &mut Vec<u8>) {
        let nonce = random::<NONCE_LEN>();
        self.stream(&nonce).encrypt_in_place(index, last, &[], chunk).expect("a vector has room for a tag");
        chunk.extend(nonce);
    }

    pub fn decrypt(&self, index: u32, last: bool, chunk: &mut Vec<u8>) -> Result<(), Unopened> {
        let nonce = *chunk.last_chunk::<NONCE_LEN>().ok_or(Unopened)?;
        chunk.truncate(chunk.len() - NONCE_LEN);
        self.stream(&nonce).decrypt_in_place(index, last, &[], chunk).map_err(|_| Unopened)
    }

    fn stream(&self, nonce: &[u8; NONCE_LEN]) -> StreamBE32<XChaCha20Poly1305> {
        StreamBE32::new(self.0.get().into(), nonce.into())
    }
}

pub struct FileHasher(Zeroizing<blake3::Hasher>);

impl FileHasher {
    pub fn update(&mut self, plaintext: &[u8]) {
        self.0.update(plaintext);
    }

    pub fn finish(&self) -> Digest {
        Digest(*self.0.finalize().as_bytes())
    }
}

/// How a file of a given size is padded and cut.
#[derive(Clone, Copy)]
pub struct Layout {
    size: u64,
    padded: u64,
}

impl Layout {
    /// Padding adds at least a byte, so a reader that has not yet met the end of its source knows
    /// that it is not at the last chunk. It adds at most 4 KiB or 3%.
    pub fn of(size: u64) -> Option<Self> {
        let least = size.checked_add(1)?;
        let padded = least.checked_next_multiple_of(SMALLEST_STEP.max(1 << least.ilog2().saturating_sub(5)))?;
        u32::try_from(padded.div_ceil(CHUNK_BYTES as u64)).ok().map(|_| Self { size, padded })
    }

    pub fn chunks(self) -> u32 {
        self.padded.div_ceil(CHUNK_BYTES as u64) as u32
    }

    /// The bytes of the file itself in a chunk. Zeros fill the rest.
    pub fn content_len(self, index: u32) -> usize {
        Self::share(self.size, index)
    }

    pub fn padded_len(self, index: u32) -> usize {
        Self::share(self.padded, index)
    }

    pub fn encrypted_len(self, index: u32) -> usize {
        self.padded_len(index) + CHUNK_OVERHEAD
    }

    fn share(total: u64, index: u32) -> usize {
        total.saturating_sub(u64::from(index) * CHUNK_BYTES as u64).min(CHUNK_BYTES as u64) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chunk_opens_only_at_its_place_in_its_file() {
        let key = FileKey::generate();
        let mut chunk = b"some bytes".to_vec();
        key.cipher(FileId::ZERO).encrypt(3, false, &mut chunk);
        assert_eq!(chunk.len(), 10 + CHUNK_OVERHEAD);
        let open = |file, index, last| {
            let mut chunk = chunk.clone();
            key.cipher(file).decrypt(index, last, &mut chunk).map(|()| chunk)
        };
        assert_eq!(open(FileId::ZERO, 3, false).unwrap(), b"some bytes");
        assert!(
            open(FileId::ZERO, 2, false).is_err()
                && open(FileId::ZERO, 3, true).is_err()
                && open(FileId([1; 16]), 3, false).is_err()
        );
    }

    #[test]
    fn a_layout_holds_every_byte_and_little_more() {
        for size in [0, 4095, 4096, CHUNK_BYTES as u64, 2_000_000_000] {
            let layout = Layout::of(size).unwrap();
            let sum = |len: fn(Layout, u32) -> usize| {
                (0..layout.chunks()).map(|index| len(layout, index) as u64).sum::<u64>()
            };
            assert_eq!(sum(Layout::content_len), size);
            assert!((size + 1..=size + SMALLEST_STEP.max(size / 32)).contains(&sum(Layout::padded_len)));
        }
        assert!(Layout::of(u64::MAX).is_none() && Layout::of(1 << 60).is_none());
    }
}
