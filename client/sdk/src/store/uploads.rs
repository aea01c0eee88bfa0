//! Uploads that were cut short, so that the same command can finish them.

use hush_keys::{FileKey, random};
use hush_proto::{FileId, Time};

use super::{Store, blob};
use crate::{Error, Result};

const KEPT_MILLIS: u64 = 7 * 24 * 60 * 60 * 1000;

impl Store {
    /// The id and key that this source has been going up under, or new ones.
    pub fn upload(&self, source: &[u8], now: Time) -> Result<(FileId, FileKey)> {
        self.write(|| {
            self.destroy("DELETE FROM uploads WHERE started < ?", [now.0.saturating_sub(KEPT_MILLIS)])?;
            self.run(
                "INSERT OR IGNORE INTO uploads (source, file, key, started) VALUES (?, ?, ?, ?)",
                (source, random::<16>(), FileKey::generate().expose(), now.0),
            )?;
            let found = self.one("SELECT file, key FROM uploads WHERE source = ?", [source], |row| {
                Ok(FileKey::restore(blob(row, 1)?).map(|key| Ok::<_, Error>((FileId(row.get(0)?), key))))
            })?;
            found.flatten().ok_or(Error::DamagedStore)?
        })
    }

    /// Forgets an upload, and says whether it was still there to be used.
    pub fn finish_upload(&self, file: FileId) -> Result<bool> {
        self.write(|| {
            self.erase_on_commit();
            Ok(self.run("DELETE FROM uploads WHERE file = ?", [file.0])? > 0)
        })
    }
}
