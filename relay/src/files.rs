//! The file store: one object for each encrypted chunk, so that a transfer resumes at any of them.

use std::collections::BTreeSet;

use futures_util::{StreamExt, TryStreamExt};
use hush_proto::{BoardId, DeviceId, FileId};
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};
use serde::{Deserialize, Serialize};

use crate::{DataFolder, Error};

/// A file's id counts only together with its uploader, so no one can name or replace another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct StoredFile {
    pub board: BoardId,
    pub device: DeviceId,
    pub id: FileId,
}

impl StoredFile {
    fn folder(self) -> Path {
        format!("{}/{}-{}", self.board, self.device, self.id).into()
    }

    fn chunk(self, index: u32) -> Path {
        format!("{}/{index}", self.folder()).into()
    }
}

pub(crate) struct Files(Box<dyn ObjectStore>);

impl Files {
    pub fn open(folder: &DataFolder) -> Result<Self, Error> {
        // Unless it is told to, the local store syncs nothing.
        Ok(Self(Box::new(
            LocalFileSystem::new_with_prefix(folder.files()?)?.with_fsync(true).with_automatic_cleanup(true),
        )))
    }

    pub async fn put(&self, file: StoredFile, index: u32, bytes: Vec<u8>) -> Result<(), Error> {
        self.0.put(&file.chunk(index), bytes.into()).await?;
        Ok(())
    }

    pub async fn get(&self, file: StoredFile, index: u32) -> Result<Option<Vec<u8>>, Error> {
        match self.0.get(&file.chunk(index)).await {
            Ok(found) => Ok(Some(found.bytes().await?.into())),
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// How many of the first chunks are there, with no gap.
    pub async fn count(&self, file: StoredFile) -> Result<u32, Error> {
        let indexes = self
            .0
            .list(Some(&file.folder()))
            .map_ok(|object| object.location.filename().and_then(|name| name.parse::<u32>().ok()));
        let stored: BTreeSet<_> = indexes.try_collect().await?;
        Ok((0..u32::MAX).find(|index| !stored.contains(&Some(*index))).unwrap_or(u32::MAX))
    }

    pub async fn delete(&self, file: StoredFile) -> Result<(), Error> {
        let mut deletions =
            self.0.delete_stream(self.0.list(Some(&file.folder())).map_ok(|object| object.location).boxed());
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
