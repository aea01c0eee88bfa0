//! What is known of each file: its size, for the quota, and whether a record names it.

use std::time::Duration;

use hush_proto::Time;
use hush_proto::wire::Refusal;
use serde::{Deserialize, Serialize};

use crate::boards::Mark;
use crate::error::Failure;
use crate::files::StoredFile;
use crate::store::{Changes, Key};
use crate::{Error, Store};

/// How long a file that no record names is kept after its last chunk. Its post may be waiting in an outbox.
pub(crate) const UNNAMED_LIFE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Default, Serialize, Deserialize)]
struct Upload {
    bytes: u64,
    fate: Fate,
}

#[derive(Default, PartialEq, Eq, Serialize, Deserialize)]
enum Fate {
    #[default]
    Open,
    Named,
    Dropped,
}

/// The files of one board, as a commit is changing them.
pub(crate) struct Uploads<'a> {
    pub store: &'a Store,
    pub changes: &'a mut Changes,
    pub mark: &'a mut Mark,
}

impl Uploads<'_> {
    /// A chunk has been stored.
    pub fn grow(&mut self, file: StoredFile, index: u32, bytes: u64) -> Result<(), Error> {
        let mut upload = self.get(file)?;
        (upload.bytes, self.mark.files) = (upload.bytes + bytes, self.mark.files + bytes);
        if upload.fate == Fate::Dropped && index == 0 {
            upload.fate = Fate::Open;
        }
        if upload.fate != Fate::Named {
            self.changes.replace(Key::Unnamed(file), &(file, crate::now()));
        }
        self.changes.replace(Key::Upload(file), &upload);
        Ok(())
    }

    /// An entry whose file is gone is refused, so that its author learns of it.
    pub fn check_kept(&self, file: StoredFile) -> Result<(), Failure> {
        if self.get(file)?.fate == Fate::Dropped { Err(Refusal::UploadDropped.into()) } else { Ok(()) }
    }

    pub fn name(&mut self, file: StoredFile) -> Result<(), Error> {
        let upload = Upload { fate: Fate::Named, ..self.get(file)? };
        self.changes.replace(Key::Upload(file), &upload);
        self.changes.delete(Key::Unnamed(file));
        Ok(())
    }

    /// Drops a file, unless a record names it or it has grown since `idle_since`.
    pub fn abandon(&mut self, file: StoredFile, idle_since: Time) -> Result<(), Error> {
        match self.changes.get::<(StoredFile, Time)>(self.store, Key::Unnamed(file))? {
            Some((_, grown)) if grown <= idle_since => self.doom(file, Fate::Dropped),
            _ => Ok(()),
        }
    }

    pub fn purge(&mut self, file: StoredFile) -> Result<(), Error> {
        self.doom(file, Fate::Named)
    }

    fn doom(&mut self, file: StoredFile, fate: Fate) -> Result<(), Error> {
        self.mark.files = self.mark.files.saturating_sub(self.get(file)?.bytes);
        self.changes.replace(Key::Upload(file), &Upload { bytes: 0, fate });
        self.changes.delete(Key::Unnamed(file));
        self.changes.replace(Key::Doomed(file), &file);
        Ok(())
    }

    fn get(&self, file: StoredFile) -> Result<Upload, Error> {
        Ok(self.changes.get(self.store, Key::Upload(file))?.unwrap_or_default())
    }
}
