//! Requests for files.

use hush_proto::wire::{Refusal, Response};
use hush_proto::{BoardId, FileId, Role, Seq, Stamped, Time, limits};

use super::{Peer, require};
use crate::Error;
use crate::error::Failure;
use crate::files::StoredFile;
use crate::group::{BoardWork, Work};
use crate::store::Key;

impl Peer {
    /// A file that the record at `seq` names, or without one, a file of this device's own.
    ///
    /// Another's file is reached only through its record, so it is as private as that record.
    fn file(&self, board: BoardId, seq: Option<Seq>, id: FileId) -> Result<StoredFile, Failure> {
        let log = self.relay.boards.log(board)?.ok_or(Refusal::Denied)?;
        let Some(seq) = seq else {
            require(self.author(&log).is_some_and(|author| author.role != Role::Reader), Refusal::Denied)?;
            return Ok(StoredFile { board, device: self.device, id });
        };
        require(self.reach(&log) >= Some(seq), Refusal::Denied)?;
        let _settled = self.relay.boards.settled();
        let Stamped { record, .. } = self.relay.boards.store.get(Key::Record(board, seq))?.ok_or(Refusal::Denied)?;
        let header = record.decode_header().map_err(Error::from)?;
        require(header.files.contains(&id) && record.content().is_some(), Refusal::NoSuchChunk)?;
        Ok(StoredFile { board, device: header.author, id })
    }

    pub(super) async fn put_chunk(
        &self,
        board: BoardId,
        seq: Option<Seq>,
        id: FileId,
        index: u32,
        bytes: Vec<u8>,
    ) -> Result<Response, Failure> {
        // Padding makes the smallest chunk a disk block, so the quota bounds their number too.
        let sizes = limits::LEAST_CHUNK_BYTES..=limits::CHUNK_BYTES + limits::CHUNK_OVERHEAD;
        require(sizes.contains(&bytes.len()), Refusal::OverLimit)?;
        // Whoever brings a file back must be able to write one.
        self.file(board, None, id)?;
        let file = self.file(board, seq, id)?;
        let submit = |work| self.relay.committer.submit(Work::Board(board, work));
        if let Err(full) = Failure::split(self.check_room(board, 1))? {
            // No record will name an upload that did not fit, so no purge could free it.
            submit(BoardWork::Abandon(file, Time::MAX)).await?;
            self.relay.delete_doomed_files().await?;
            return Err(full.into());
        }
        // An upload that was dropped begins again here, so its deletion must not come afterwards.
        if index == 0 && self.relay.is_doomed(file)? {
            self.relay.delete_doomed_files().await?;
        }
        let grow = BoardWork::Grow(file, index, bytes.len() as u64);
        if self.relay.files.put(file, index, bytes).await? {
            submit(grow).await?;
        }
        Ok(Response::Done)
    }

    pub(super) async fn count_chunks(&self, board: BoardId, seq: Option<Seq>, id: FileId) -> Result<Response, Failure> {
        Ok(Response::Count(self.relay.files.count(self.file(board, seq, id)?).await?))
    }

    pub(super) async fn get_chunk(
        &self,
        board: BoardId,
        seq: Seq,
        id: FileId,
        index: u32,
    ) -> Result<Response, Failure> {
        let chunk = self.relay.files.get(self.file(board, Some(seq), id)?, index).await?;
        Ok(Response::Chunk(chunk.ok_or(Refusal::NoSuchChunk)?))
    }
}
