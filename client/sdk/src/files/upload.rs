//! Sending a file.

use std::fs::{File, Metadata};
use std::io::{Cursor, Read, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use hush_board::Attachment;
use hush_keys::{FileKey, Layout, Secret, random};
use hush_proto::limits::{CHUNK_BYTES, CHUNK_OVERHEAD};
use hush_proto::wire::{Request, Response};
use hush_proto::{FileId, codec};
use zeroize::Zeroizing;

use super::pipeline::Pipeline;
use super::plain::Plain;
use crate::limits::DOCUMENT_BYTES;
use crate::store::Board;
use crate::text::fill;
use crate::{Client, Error, Progress, Result, Stage, time};

/// Bytes to seal or attach, which are read once and never altered.
pub struct Source {
    /// What has been looked at already.
    head: Cursor<Zeroizing<Vec<u8>>>,
    rest: Option<File>,
    /// For messages.
    path: PathBuf,
    name: Option<String>,
    /// An ordinary file's, from before it was read.
    metadata: Option<Metadata>,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.file_name().map(|name| name.to_string_lossy().into_owned());
        Ok(Self { name, ..Self::from_file(File::open(path).map_err(Error::file(path))?, path)? })
    }

    /// From something that is open already, such as stdin. `path` is for messages.
    pub fn from_file(mut file: File, path: &Path) -> Result<Self> {
        let metadata = file.metadata().map_err(Error::file(path))?;
        let whole = metadata.is_file() && file.stream_position().is_ok_and(|at| at == 0);
        Ok(Self {
            head: Cursor::default(),
            rest: Some(file),
            path: path.into(),
            name: None,
            metadata: whole.then_some(metadata),
        })
    }

    pub fn from_secret(secret: &Secret) -> Self {
        Self {
            head: Cursor::new(Zeroizing::new(secret.expose().to_vec())),
            rest: None,
            path: PathBuf::new(),
            name: None,
            metadata: None,
        }
    }

    pub fn from_text(name: &str, text: String) -> Self {
        Self { name: Some(name.into()), path: name.into(), ..Self::from_secret(&text.into_bytes().into()) }
    }

    pub(crate) fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Its text, byte for byte, if it is UTF-8 that fits an entry.
    pub(crate) fn as_document(&mut self) -> Result<Option<String>> {
        let text = self.peek(DOCUMENT_BYTES)?.and_then(|bytes| str::from_utf8(bytes).ok());
        let fits = |text: &&str| serde_json::to_string(text).is_ok_and(|json| json.len() <= DOCUMENT_BYTES);
        Ok(text.filter(|text| !text.contains('\0') && !text.trim().is_empty()).filter(fits).map(String::from))
    }

    /// All of it, if it has at most `limit` bytes. It can be read afterwards all the same.
    pub(crate) fn peek(&mut self, limit: usize) -> Result<Option<&[u8]>> {
        if self.rest.is_some() && self.head.get_ref().len() <= limit {
            let mut head = Zeroizing::new(vec![0; limit + 1]);
            let filled = self.fill(&mut head)?;
            head.truncate(filled);
            self.head = Cursor::new(head);
        }
        Ok(Some(self.head.get_ref().as_slice()).filter(|head| head.len() <= limit))
    }

    fn fill(&mut self, buffer: &mut [u8]) -> Result<usize> {
        match &mut self.rest {
            Some(file) => fill(&mut (&mut self.head).chain(file), buffer),
            None => fill(&mut self.head, buffer),
        }
        .map_err(Error::file(&self.path))
    }

    fn check_unchanged(&self) -> Result<()> {
        let (Some(file), Some(before)) = (&self.rest, &self.metadata) else { return Ok(()) };
        let now = file.metadata().map_err(Error::file(&self.path))?;
        if version(&now) == version(before) { Ok(()) } else { Err(Error::SourceChanged(self.path.clone())) }
    }
}

/// Tells a file from every other, and from itself after any change.
fn version(file: &Metadata) -> (u64, u64, u64, [i64; 4]) {
    (file.dev(), file.ino(), file.len(), [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()])
}

impl Client {
    /// Encrypts a source to the relay's file store. An upload of the same unchanged file for the same
    /// `purpose` goes on where an earlier one was cut.
    pub(crate) fn upload(
        &mut self,
        board: &Board,
        mut source: Source,
        purpose: &impl serde::Serialize,
    ) -> Result<Attachment> {
        self.outage.take().map_or(Ok(()), Err)?;
        let resumable = source.metadata.as_ref().filter(|file| file.len() > CHUNK_BYTES as u64).map(version);
        // A key is never reused for another recipient: the first may have been given it.
        let resumed = resumable
            .map(|file| self.store.upload(&codec::encode(&(board.id, file, purpose)), time::now()))
            .transpose()?;
        let (file, key) = resumed.unwrap_or_else(|| (FileId(random()), FileKey::generate()));
        let (cipher, mut hasher, total) =
            (key.cipher(file), key.hasher(), source.metadata.as_ref().map_or(0, Metadata::len));

        let mut pipeline = Pipeline::new(self);
        pipeline.push(Request::CountChunks { board: board.id, seq: None, file });
        let Response::Count(stored) = pipeline.pop()? else { return Err(Error::Garbled) };
        let (mut size, mut layout) = (0, None::<Layout>);
        for index in 0..u32::MAX {
            let mut chunk = Plain(Vec::with_capacity(CHUNK_BYTES + CHUNK_OVERHEAD));
            chunk.0.resize(CHUNK_BYTES, 0);
            if layout.is_none() {
                let filled = source.fill(&mut chunk.0)?;
                hasher.update(&chunk.0[..filled]);
                size += filled as u64;
                layout = Layout::of(size).filter(|_| filled < CHUNK_BYTES);
            }
            chunk.0.truncate(layout.map_or(CHUNK_BYTES, |layout| layout.padded_len(index)));
            let last = layout.is_some_and(|layout| layout.chunks() == index + 1);

            if index >= stored {
                cipher.encrypt(index, last, &mut chunk.0);
                pipeline.push(Request::PutChunk {
                    board: board.id,
                    seq: None,
                    file,
                    index,
                    bytes: std::mem::take(&mut chunk.0),
                });
            }
            while pipeline.is_full() || (last && !pipeline.is_empty()) {
                pipeline.pop()?;
            }
            let total = if last { size } else { total.max(size + CHUNK_BYTES as u64) };
            pipeline.client.options.observer.progress(Progress { stage: Stage::Uploading, done: size, total });
            if last {
                break;
            }
        }
        drop(pipeline);

        // Two commands that shared one upload must not both name it: a purge of either deletes it.
        if resumable.is_some() && !self.store.finish_upload(file)? {
            return Err(Error::Contended);
        }
        source.check_unchanged()?;
        // That may have taken long.
        self.try_synchronise()?;
        Ok(Attachment { name: source.name, id: file, key: key.expose().to_vec().into(), size, hash: hasher.finish() })
    }
}
