//! The file store: one object for each encrypted chunk, so that a transfer resumes at any of them.

use std::collections::BTreeSet;

use futures_util::{StreamExt, TryStreamExt};
use hush_proto::limits::WRITE_BYTES;
use hush_proto::{BoardId, DeviceId, FileId, Header};
use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, ObjectStoreExt, PutMode, RetryConfig};
use serde::{Deserialize, Serialize};
use tokio_tungstenite::tungstenite::Bytes;

use crate::{DataFolder, Error};

/// A file's id counts only together with its uploader, so no one can name or replace another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct StoredFile {
    pub board: BoardId,
    pub device: DeviceId,
    pub id: FileId,
}

impl StoredFile {
    pub fn named_by(board: BoardId, header: &Header) -> impl Iterator<Item = Self> {
        header.files.iter().map(move |id| Self { board, device: header.author, id: *id })
    }

    fn folder(self) -> Path {
        format!("{}/{}-{}", self.board, self.device, self.id).into()
    }

    fn chunk(self, index: u32) -> Path {
        format!("{}/{index}", self.folder()).into()
    }
}

pub(crate) struct Files {
    objects: Box<dyn ObjectStore>,
}

impl Files {
    /// S3's address and credentials are in the usual `AWS_` variables.
    pub fn at(url: &str) -> Result<Self, Error> {
        let (bucket, prefix) = match url.split_once("://") {
            Some(("s3", rest)) => rest.split_once('/').unwrap_or((rest, "")),
            Some(("file", folder)) => return Self::in_folder(DataFolder::create(folder.as_ref())?.path()),
            Some(_) => return Err(Error::BadFileStore),
            None => return Self::at(&format!("file://{url}")),
        };
        // A device waits for fifteen seconds.
        let retry = RetryConfig { retry_timeout: std::time::Duration::from_secs(10), ..RetryConfig::default() };
        // The HTTP client takes the process's. It fails only if that is set already.
        #[expect(deprecated, reason = "what passes is under post-quantum encryption already")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let s3 = AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry).build()?;
        Ok(Self { objects: Box::new(PrefixStore::new(s3, prefix)) })
    }

    pub fn in_folder(folder: &std::path::Path) -> Result<Self, Error> {
        // Unless it is told to, the local store syncs nothing.
        Ok(Self {
            objects: Box::new(LocalFileSystem::new_with_prefix(folder)?.with_fsync(true).with_automatic_cleanup(true)),
        })
    }

    pub async fn mark(&self, name: &str) -> Result<(), Error> {
        Ok(self.objects.put(&name.into(), "These are a hushboard relay's files.\n".into()).await.map(drop)?)
    }

    pub async fn has_mark(&self, name: &str) -> Result<bool, Error> {
        match self.objects.head(&name.into()).await {
            Err(object_store::Error::NotFound { .. }) => Ok(false),
            found => Ok(found.map(|_| true)?),
        }
    }

    /// Says whether the chunk is new. One that is there already stays as it is, so sending it again is harmless.
    pub async fn put(&self, file: StoredFile, index: u32, bytes: Vec<u8>) -> Result<bool, Error> {
        let bytes = Bytes::from(bytes);
        let pieces = bytes.chunks(WRITE_BYTES).map(|piece| bytes.slice_ref(piece)).collect();
        match self.objects.put_opts(&file.chunk(index), pieces, PutMode::Create.into()).await {
            Err(object_store::Error::AlreadyExists { .. }) => Ok(false),
            put => Ok(put.map(|_| true)?),
        }
    }

    pub async fn get(&self, file: StoredFile, index: u32) -> Result<Option<Vec<u8>>, Error> {
        match self.objects.get(&file.chunk(index)).await {
            Ok(found) => Ok(Some(found.bytes().await?.into())),
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// How many of the first chunks are there, with no gap.
    pub async fn count(&self, file: StoredFile) -> Result<u32, Error> {
        let indexes = self
            .objects
            .list(Some(&file.folder()))
            .map_ok(|object| object.location.filename().and_then(|name| name.parse::<u32>().ok()));
        let stored: BTreeSet<_> = indexes.try_collect().await?;
        Ok((0..u32::MAX).find(|index| !stored.contains(&Some(*index))).unwrap_or(u32::MAX))
    }

    pub async fn delete(&self, file: StoredFile) -> Result<(), Error> {
        let mut deletions = self
            .objects
            .delete_stream(self.objects.list(Some(&file.folder())).map_ok(|object| object.location).boxed());
        while let Some(deletion) = deletions.next().await {
            match deletion {
                // Two purges may be deleting the same file.
                Ok(_) | Err(object_store::Error::NotFound { .. }) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}
