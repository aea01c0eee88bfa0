//! A file of plaintext that appears whole, for its owner alone, or not at all.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt as _;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use atomic_write_file::unix::OpenOptionsExt as _;

use crate::{Error, Result};

/// On Linux it has no name until it is finished, so not even a kill leaves part of it behind.
pub struct OutputFile {
    draft: AtomicWriteFile,
    path: PathBuf,
    overwrite: bool,
}

impl OutputFile {
    /// Fails now if the file could not be written later. Dropping the result leaves nothing behind.
    pub fn create(path: &Path, overwrite: bool) -> Result<Self> {
        check_free(path, overwrite)?;
        let draft =
            AtomicWriteFile::options().read(true).mode(0o600).preserve_mode(false).preserve_owner(false).open(path);
        Ok(Self { draft: draft.map_err(Error::file(path))?, path: path.into(), overwrite })
    }

    /// The same, but if `path` is a folder, the file goes in it under the last part of `name`.
    pub(crate) fn create_in(path: &Path, name: &str, overwrite: bool) -> Result<Self> {
        if !path.is_dir() {
            return Self::create(path, overwrite);
        }
        // The name is its author's choice. It must not leave the folder, hide there, or be an option to the next command.
        let last = name.rsplit(['/', '\\']).next().unwrap_or_default().trim_start_matches(['.', '-']);
        let tame: String =
            last.chars().map(|c| if c.is_alphanumeric() || " .-_+,".contains(c) { c } else { '_' }).take(100).collect();
        Self::create(&path.join(if tame.is_empty() { "file" } else { &tame }), overwrite)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file(&mut self) -> &mut File {
        self.draft.as_file_mut()
    }

    /// Gives the file its name, durably.
    pub fn finish(self) -> Result<()> {
        check_free(&self.path, self.overwrite)?;
        self.draft.commit().map_err(Error::file(&self.path))
    }
}

fn check_free(path: &Path, overwrite: bool) -> Result<()> {
    match path.symlink_metadata() {
        // Renaming over a device, a pipe or a link would replace it, not write to it.
        Ok(found) if !found.is_file() => Err(Error::file(path)(io::Error::other("it is not an ordinary file"))),
        Ok(_) if !overwrite => Err(Error::FileExists(path.into())),
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::file(path)(error)),
        _ if path.as_os_str().as_encoded_bytes().ends_with(b"/") => {
            Err(Error::file(path)(io::Error::new(io::ErrorKind::NotFound, "there is no such folder")))
        }
        _ => Ok(()),
    }
}
