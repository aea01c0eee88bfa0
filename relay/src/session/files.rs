//! Requests for files.

use hush_proto::wire::{Refusal, Response};
use hush_proto::{BoardId, FileId, Role, Seq, Stamped, limits};

use super::{Session, require};
use crate::Error;
use crate::error::Failure;
use crate::files::StoredFile;
use crate::store::Key;

impl Session {
    /// One of this device's files, if it may write on the board.
    fn own_file(&self, board: BoardId, id: FileId) -> Result<StoredFile, Failure> {
        let author = self.relay.boards.log(board)?.and_then(|log| log.roster().author(self.device).ok());
        let may_write = author.is_some_and(|author| {
            author.key == self.key && author.role != Role::Reader && !author.kind.expired(crate::now())
        });
        require(may_write, Refusal::Denied)?;
        Ok(StoredFile { board, device: self.device, id })
    }

    pub(super) async fn put_chunk(
        &self,
        board: BoardId,
        id: FileId,
        index: u32,
        bytes: Vec<u8>,
    ) -> Result<Response, Failure> {
        require(bytes.len() <= limits::CHUNK_BYTES + limits::CHUNK_OVERHEAD, Refusal::OverLimit)?;
        self.relay.files.put(self.own_file(board, id)?, index, bytes).await?;
        Ok(Response::Done)
    }

    pub(super) async fn count_chunks(&self, board: BoardId, id: FileId) -> Result<Response, Failure> {
        Ok(Response::Count(self.relay.files.count(self.own_file(board, id)?).await?))
    }

    /// A file is reached only through a record that names it, so it is as private as that record.
    pub(super) async fn get_chunk(
        &self,
        board: BoardId,
        seq: Seq,
        id: FileId,
        index: u32,
    ) -> Result<Response, Failure> {
        let reach = self.relay.boards.log(board)?.and_then(|log| self.reach(&log));
        require(reach >= Some(seq), Refusal::Denied)?;
        let stamped = {
            let _settled = self.relay.boards.settled.read().expect("no commit panics");
            self.relay.boards.store.get::<Stamped>(Key::Record(board, seq))?.ok_or(Refusal::Denied)?
        };
        let header = stamped.record.decode_header().map_err(Error::from)?;
        require(header.files.contains(&id) && stamped.record.content().is_some(), Refusal::NoSuchChunk)?;
        let chunk = self.relay.files.get(StoredFile { board, device: header.author, id }, index).await?;
        Ok(Response::Chunk(chunk.ok_or(Refusal::NoSuchChunk)?))
    }
}
