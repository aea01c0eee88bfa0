//! A file of plaintext that appears whole, for its owner alone, or not at all.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

pub struct OutputFile {
    draft: NamedTempFile,
    path: PathBuf,
    overwrite: bool,
}

impl OutputFile {
    /// Fails now if the file could not be written later. Dropping the result leaves nothing behind.
    pub fn create(path: &Path, overwrite: bool) -> Result<Self> {
        match path.symlink_metadata() {
            // Renaming over a device, a pipe or a link would replace it, not write to it.
            Ok(found) if !found.is_file() => {
                return Err(Error::file(path)(io::Error::other("it is not an ordinary file")));
            }
            Ok(_) if !overwrite => return Err(Error::FileExists(path.into())),
            _ if path.as_os_str().as_encoded_bytes().ends_with(b"/") => {
                return Err(Error::file(path)(io::ErrorKind::IsADirectory.into()));
            }
            _ => {}
        }
        let draft = NamedTempFile::with_prefix_in(".hush-", folder_of(path))
            .map_err(|error| Error::file(path)(error.kind().into()))?;
        Ok(Self { draft, path: path.into(), overwrite })
    }

    pub fn file(&mut self) -> &mut File {
        self.draft.as_file_mut()
    }

    /// Gives the file its name, durably.
    pub fn finish(self) -> Result<()> {
        let Self { draft, path, overwrite } = self;
        let finish = || {
            draft.as_file().sync_all()?;
            if overwrite { draft.persist(&path) } else { draft.persist_noclobber(&path) }?;
            File::open(folder_of(&path))?.sync_all()
        };
        finish().map_err(Error::file(&path))
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
