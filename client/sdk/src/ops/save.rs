//! Getting an entry's file out.

use std::io::Write;
use std::path::{Path, PathBuf};

use hush_board::{Post, State};
use hush_proto::Seq;

use crate::files::Download;
use crate::store::Board;
use crate::{Client, Error, OutputFile, Result};

impl Client {
    /// Saves an entry's file, or else its text. If `path` is a folder, it goes in there. Gives where it went.
    pub fn save_entry(&mut self, seq: u64, path: &Path, overwrite: bool) -> Result<PathBuf> {
        let (board, post) = self.post_to_save(seq)?;
        let name = post.file.as_ref().and_then(|file| file.name.clone()).unwrap_or_else(|| format!("{seq}.txt"));
        let mut output = OutputFile::create_in(path, &name, overwrite)?;
        let download = match &post.file {
            Some(file) => Some(self.download(board.id, Seq(seq), file, output.file())?),
            None => output.file().write_all(post.text.as_bytes()).map(|()| None).map_err(Error::Output)?,
        };
        let path = output.path().to_owned();
        output.finish()?;
        download.into_iter().for_each(Download::finish);
        Ok(path)
    }

    /// Streams an entry's file, or else its text. Not a byte is written until all of it has been checked.
    pub fn write_entry(&mut self, seq: u64, to: &mut dyn Write) -> Result<()> {
        let (board, post) = self.post_to_save(seq)?;
        let Some(file) = &post.file else { return to.write_all(post.text.as_bytes()).map_err(Error::Output) };
        let download = self.download(board.id, Seq(seq), file, &mut std::io::sink())?;
        download.write_to(to).map(|()| download.finish())
    }

    fn post_to_save(&mut self, seq: u64) -> Result<(Board, Post)> {
        let board = self.board_to_read()?;
        match self.find_entry(&board, seq)? {
            entry if entry.standing.state == State::Ok => Ok((board, entry.post)),
            entry => Err(Error::WrongEntry { seq, is: entry.standing.state.name(), done: "saved this way" }),
        }
    }
}
