//! The file store: one object for each encrypted chunk, so that a transfer resumes at any of them.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, MutexGuard};

use futures_util::{StreamExt, TryStreamExt};
use hush_proto::{BoardId, DeviceId, FileId};
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, PutMode};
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

pub(crate) struct Files {
    objects: Box<dyn ObjectStore>,
    /// The size of each board's files, once it has been asked for.
    sizes: Mutex<HashMap<BoardId, u64>>,
}

impl Files {
    pub fn open(folder: &DataFolder) -> Result<Self, Error> {
        // Unless it is told to, the local store syncs nothing.
        let objects = LocalFileSystem::new_with_prefix(folder.files()?)?.with_fsync(true).with_automatic_cleanup(true);
        Ok(Self { objects: Box::new(objects), sizes: Mutex::default() })
    }

    /// A chunk that is there already stays as it is, so sending one again is harmless.
    pub async fn put(&self, file: StoredFile, index: u32, bytes: Vec<u8>) -> Result<(), Error> {
        let size = bytes.len() as u64;
        match self.objects.put_opts(&file.chunk(index), bytes.into(), PutMode::Create.into()).await {
            Ok(_) => self.sizes().get_mut(&file.board).into_iter().for_each(|total| *total += size),
            Err(object_store::Error::AlreadyExists { .. }) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    pub async fn bytes(&self, board: BoardId) -> Result<u64, Error> {
        if let Some(known) = self.sizes().get(&board) {
            return Ok(*known);
        }
        let listed = self
            .objects
            .list(Some(&board.to_string().into()))
            .try_fold(0, |total, object| async move { Ok(total + object.size) })
            .await?;
        Ok(*self.sizes().entry(board).or_insert(listed))
    }

    fn sizes(&self) -> MutexGuard<'_, HashMap<BoardId, u64>> {
        self.sizes.lock().expect("nothing panics while holding the sizes")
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
        self.sizes().remove(&file.board);
        Ok(())
    }
}
