//! Where a relay keeps its records and its files.

use std::fs::File;
use std::path::PathBuf;

use hush_proto::Digest;
use tokio::runtime::Handle;
use zeroize::Zeroizing;

use crate::boards::Boards;
use crate::files::Files;
use crate::settings::Settings;
use crate::store::Key;
use crate::{DataFolder, Error, Store};

/// It takes a data folder, or else both of the others.
#[derive(Clone, Default)]
pub struct Place {
    pub data: Option<PathBuf>,
    /// A PostgreSQL URL, in place of the embedded store. It may hold a password.
    pub database: Option<Zeroizing<String>>,
    /// `s3://BUCKET/PREFIX` or a folder, in place of one in the data folder.
    pub files: Option<String>,
}

pub(crate) struct Stores {
    pub boards: Boards,
    pub files: Files,
    /// Whether the files could be mistaken for another relay's, or another's for these.
    are_apart: bool,
}

impl Place {
    pub fn folder(data: PathBuf) -> Self {
        Self { data: Some(data), ..Self::default() }
    }

    /// With `create`, a data folder is made if need be.
    pub(crate) fn store(&self, create: bool) -> Result<Store, Error> {
        match (&self.database, &self.data) {
            (Some(url), _) => Store::connect(url),
            (None, Some(data)) => Store::open(&if create { DataFolder::create(data) } else { DataFolder::open(data) }?),
            (None, None) => Err(Error::NoPlace),
        }
    }

    pub(crate) fn stores(&self, store: Store) -> Result<Stores, Error> {
        let files = match (&self.files, &self.data) {
            (Some(url), _) => Files::at(url)?,
            (None, Some(data)) => Files::in_folder(&DataFolder::create(data)?.inner(DataFolder::FILES)?)?,
            (None, None) => return Err(Error::NoPlace),
        };
        Ok(Stores { boards: Boards::new(store), files, are_apart: self.files.is_some() || self.database.is_some() })
    }

    /// The embedded store takes the folder's lock itself.
    pub(crate) fn lock_beside_database(&self) -> Result<Option<File>, Error> {
        self.data.as_ref().filter(|_| self.database.is_some()).map(|data| DataFolder::create(data)?.lock()).transpose()
    }
}

impl Stores {
    /// Marks the file store as a new relay's.
    pub fn mark_files(&self, runtime: &Handle) -> Result<Option<String>, Error> {
        let mark = self.are_apart.then(|| format!("relay-{:.16}", Digest(crate::random())));
        mark.as_deref().map(|mark| runtime.block_on(self.files.mark(mark))).transpose()?;
        Ok(mark)
    }

    /// A relay that was given the wrong file store would serve entries without their files, and back none up.
    pub fn check(&self, settings: &Settings, runtime: &Handle) -> Result<(), Error> {
        if self.boards.store.get::<bool>(Key::Restoring)?.is_some() {
            return Err(Error::HalfRestored);
        }
        let are_its = settings
            .files_mark
            .as_deref()
            .map_or(Ok(!self.are_apart), |mark| runtime.block_on(self.files.has_mark(mark)))?;
        if are_its { Ok(()) } else { Err(Error::OtherFiles(settings.files_mark.clone())) }
    }
}
