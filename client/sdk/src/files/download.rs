//! Fetching a file.
//!
//! Its chunks are kept, still encrypted, in the home until the whole has been used. That lets a cut
//! transfer go on, and lets all of a file be checked before any of it goes where it cannot be taken back.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use hush_board::Attachment;
use hush_keys::{FileCipher, FileKey, Layout};
use hush_proto::limits::{CHUNK_BYTES, CHUNK_OVERHEAD, WRITE_BYTES};
use hush_proto::wire::{Refusal, Request, Response};
use hush_proto::{BoardId, Seq};

use super::pipeline::Pipeline;
use super::plain::Plain;
use crate::ahead::{Give, alongside};
use crate::home::Scratch;
use crate::{Client, Error, Progress, Result, Stage};

/// A file that is all here, and is the one that its record names.
pub(crate) struct Download {
    spool: File,
    path: PathBuf,
    layout: Layout,
    cipher: FileCipher,
}

impl Download {
    pub fn write_to(&self, to: &mut dyn Write) -> Result<()> {
        for index in 0..self.layout.chunks() {
            let chunk =
                self.spooled(index).ok_or_else(|| Error::file(&self.path)(io::ErrorKind::InvalidData.into()))?;
            chunk.write_to(to)?;
        }
        Ok(())
    }

    /// Deletes the copy in the home. One that is only dropped stays for the next try.
    pub fn finish(self) {
        // A process that had the same file may have deleted it.
        let _ = fs::remove_file(&self.path);
    }

    fn offset(index: u32) -> u64 {
        u64::from(index) * (CHUNK_BYTES + CHUNK_OVERHEAD) as u64
    }

    fn keep(&self, index: u32, chunk: &[u8]) -> Result<()> {
        let mut pieces = chunk.chunks(WRITE_BYTES).zip((Self::offset(index)..).step_by(WRITE_BYTES));
        pieces.try_for_each(|(piece, at)| self.spool.write_all_at(piece, at)).map_err(Error::file(&self.path))
    }

    fn spooled(&self, index: u32) -> Option<Plain> {
        let mut chunk = vec![0; self.layout.encrypted_len(index)];
        self.spool.read_exact_at(&mut chunk, Self::offset(index)).ok()?;
        self.decrypt(index, chunk)
    }

    /// The file's own bytes in a chunk.
    fn decrypt(&self, index: u32, chunk: Vec<u8>) -> Option<Plain> {
        let mut chunk = Plain(chunk);
        (chunk.0.len() == self.layout.encrypted_len(index)).then_some(())?;
        self.cipher.decrypt(index, index + 1 == self.layout.chunks(), &mut chunk.0).ok()?;
        chunk.0.truncate(self.layout.content_len(index));
        Some(chunk)
    }
}

enum Chunk {
    Spooled(Plain),
    /// With its index.
    Fetched(u32, Vec<u8>),
}

impl Client {
    /// Fetches and checks the file of the record at `seq`. `draft` gets its bytes as they come, and
    /// must be thrown away if this fails.
    pub(crate) fn download(
        &mut self,
        board: BoardId,
        seq: Seq,
        file: &Attachment,
        draft: &mut dyn Write,
    ) -> Result<Download> {
        let (key, layout) = FileKey::restore(&file.key.0).zip(Layout::of(file.size)).ok_or(Error::BadFile(seq.0))?;
        let (spool, path) = self.home.scratch(Scratch::Download, board, seq)?;
        let (download, mut hasher) = (Download { spool, path, layout, cipher: key.cipher(file.id) }, key.hasher());

        let fetch = |give: Give<'_, Chunk>| {
            let mut pipeline = Pipeline::new(self);
            // The first chunk that has not been asked for. Once one is missing here, so are all the rest.
            let mut unasked = 0;
            for index in 0..layout.chunks() {
                let chunk = match pipeline.is_empty().then(|| download.spooled(index)).flatten() {
                    Some(chunk) => Chunk::Spooled(chunk),
                    None => {
                        pipeline.client.outage.take().map_or(Ok(()), Err)?;
                        unasked = index.max(unasked);
                        while !pipeline.is_full() && unasked < layout.chunks() {
                            pipeline.push(Request::GetChunk { board, seq, file: file.id, index: unasked });
                            unasked += 1;
                        }
                        let Response::Chunk(chunk) = pipeline.pop()? else { return Err(Error::Garbled) };
                        download.keep(index, &chunk)?;
                        Chunk::Fetched(index, chunk)
                    }
                };
                if !give(chunk) {
                    break;
                }
                let done = file.size.min(u64::from(index + 1) * CHUNK_BYTES as u64);
                pipeline.client.options.observer.progress(Progress {
                    stage: Stage::Downloading,
                    done,
                    total: file.size,
                });
            }
            Ok(())
        };
        let fetched = alongside(fetch, |chunk| {
            let chunk = match chunk {
                Chunk::Spooled(chunk) => chunk,
                Chunk::Fetched(index, chunk) => download.decrypt(index, chunk).ok_or(Error::BadFile(seq.0))?,
            };
            hasher.update(&chunk.0);
            chunk.write_to(draft)
        });
        // Everyone who can read the record has the key, so the tags alone would let any of them swap the file.
        match fetched.and_then(|()| (hasher.finish() == file.hash).then_some(()).ok_or(Error::BadFile(seq.0))) {
            Ok(()) => Ok(download),
            Err(Error::BadFile(_) | Error::Refused(Refusal::NoSuchChunk)) => {
                download.finish();
                Err(Error::BadFile(seq.0))
            }
            Err(error) => Err(error),
        }
    }
}
