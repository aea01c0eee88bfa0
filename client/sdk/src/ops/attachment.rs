//! Getting an entry's file out.

use std::io::Write;
use std::path::{Path, PathBuf};

use hush_board::{Entry, Post, PostType, State};
use hush_proto::Seq;

use crate::files::Download;
use crate::store::Board;
use crate::{Client, Error, OutputFile, Result, WorkError};

impl Client {
    /// Saves an entry's file, or else its text. If `path` is a folder, it goes in there. Gives where it went.
    pub fn save_entry(&mut self, seq: u64, path: &Path, overwrite: bool) -> Result<PathBuf> {
        let (board, post, name) = self.post_to_save(seq)?;
        let name = name.or_else(|| post.file.as_ref()?.name.clone()).unwrap_or_else(|| format!("{seq}.txt"));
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
        let (board, post, _) = self.post_to_save(seq)?;
        let Some(file) = &post.file else { return to.write_all(post.text.as_bytes()).map_err(Error::Output) };
        let download = self.download(board.id, Seq(seq), file, &mut std::io::sink())?;
        download.write_to(to).map(|()| download.finish())
    }

    /// With the name of the document, if it is one or published one.
    fn post_to_save(&mut self, seq: u64) -> Result<(Board, Post, Option<String>)> {
        let board = self.board_to_read()?;
        let Entry { standing, post, .. } = self.find_entry(&board, seq)?;
        if standing.state != State::Ok {
            return Err(Error::WrongEntry { seq, is: standing.state.name(), done: "saved this way" });
        }
        let is_document = post.document.is_some() || standing.public_type() == Some(PostType::Document);
        let post = match post.document {
            Some(of) => {
                self.version_text(&board, of)?.ok_or(WorkError::NoSuchVersion { seq: of.seq.0, version: of.version })?
            }
            None => post,
        };
        let name = post.title.clone().filter(|_| is_document);
        Ok((board, post, name))
    }
}
