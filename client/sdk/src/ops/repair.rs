//! Refilling a relay from this device's copy: its own after a loss, or a new one.

use hush_proto::link::{LinkError, LinkKind};
use hush_proto::wire::{Pass, Refusal, Request, Response};
use hush_proto::{Content, FileId, Position, Seq, Stamped, Violation, limits};
use serde::Serialize;
use zeroize::Zeroizing;

use crate::connection::Connection;
use crate::store::{Board, Setting};
use crate::sync::Credential;
use crate::{Client, Error, Result, Stage};

/// Records in one request. The relay checks each signature while other writes wait.
const BATCH: usize = 512;

#[derive(Debug, Serialize)]
pub struct Refilled {
    pub board: String,
    /// Records that the relay lacked, and now has.
    pub sent: u64,
    /// Whether it takes writes. A restored board does once an owner has reopened it.
    pub open: bool,
    /// Entries whose files the relay lacks. Devices keep no files, so their authors must send them again.
    pub lost_files: Vec<u64>,
}

impl Client {
    /// Gives the relay what it has lost of each board. With `reopen`, those that this member owns take
    /// writes again, after which a longer copy can no longer be brought in.
    pub fn repair(&mut self, reopen: bool) -> Result<Vec<Refilled>> {
        let refilled = self.refill_all(reopen, None);
        self.resume(refilled)
    }

    /// Moves this device to the relay at a URL or signup link, and gives that what it lacks. Files are
    /// copied from the present relay, if it answers.
    pub fn move_to(&mut self, to: &str) -> Result<Vec<Refilled>> {
        let (relay, token) = match LinkKind::Signup.decode::<32>(to) {
            Ok((relay, token)) => (relay, Some(Zeroizing::new(token.to_vec()))),
            Err(LinkError::NotALink(_)) => (to.parse()?, None),
            Err(error) => return Err(error.into()),
        };
        self.check_approved()?;
        if relay != self.relay {
            self.options.check_new_relay(&relay)?;
        }
        // The old relay may be gone or broken. Nothing is sent there: others may have left it already.
        let old = if relay == self.relay { None } else { self.catch_up().ok().and(self.connection.take()) };

        let before = std::mem::replace(&mut self.relay, relay);
        (self.connection, self.credentials) =
            (None, token.into_iter().map(|token| Credential::Signup { token }).collect());
        let refilled = self.refill_all(false, old);
        self.credentials.clear();
        if refilled.as_ref().is_ok_and(|boards| boards.is_empty() || boards.iter().any(Result::is_ok)) {
            self.me.relay = self.relay.to_string();
            self.store.set(Setting::Identity, &self.me)?;
            return self.resume(refilled);
        }
        (self.relay, self.connection) = (before, None);
        refilled?.into_iter().collect()
    }

    /// Starts the boards that the relay now has whole, and reports the first that it does not.
    fn resume(&mut self, refilled: Result<Vec<Result<Refilled>>>) -> Result<Vec<Refilled>> {
        let refilled = refilled?;
        self.retry_stopped()?;
        self.synchronise()?;
        let refilled = refilled.into_iter().collect::<Result<_>>()?;
        self.store.boards()?.iter().try_for_each(Board::check_running).map(|()| refilled)
    }

    /// One board's trouble does not hold up the others.
    fn refill_all(&mut self, reopen: bool, mut old: Option<Connection>) -> Result<Vec<Result<Refilled>>> {
        let boards: Vec<_> = self
            .store
            .boards()?
            .into_iter()
            .filter(|board| self.author_on(board).is_some_and(|me| !me.kind.is_agent()))
            .collect();
        for board in &boards {
            match self.ask_relay(&Request::Present(Pass::Rostered { board: board.id })) {
                Ok(_) => break,
                Err(Error::Refused(_)) => {}
                Err(error) => return Err(error),
            }
        }
        let mut refilled = Vec::new();
        for board in &boards {
            refilled.push(match self.refill(board, reopen, old.as_mut()) {
                Err(Error::Refused(Refusal::Denied | Refusal::Broken(Violation::Censored))) => {
                    Err(Error::RepairDenied(board.title()))
                }
                Err(error) if error.is_unreachable() => return Err(error),
                result => result,
            });
        }
        Ok(refilled)
    }

    fn refill(&mut self, board: &Board, reopen: bool, mut old: Option<&mut Connection>) -> Result<Refilled> {
        let (start, mut open) = self.ask_end(&Request::Repair { board: board.id, records: Vec::new(), last: false })?;
        if (Seq(1)..=board.tip()).contains(&start.seq)
            && self.store.record(board.no, start.seq)?.stamp.head != start.head
        {
            return Err(Error::Forked { board: board.title(), seq: start.seq.0 });
        }
        let mut end = start.seq;
        // With nothing to send, saying so still opens a board that someone left half filled.
        while end < board.tip() || end == board.tip() && !open {
            let records = self.store.records(
                board.no,
                end.next()..=board.tip().min(Seq(end.0 + BATCH as u64)),
                limits::PAGE_BYTES,
            )?;
            let records = one_request(records.into_iter().map(|(stamped, _)| stamped).collect())?;
            end = records.last().map_or(end, |last| last.stamp.seq);
            (_, open) = self.ask_end(&Request::Repair { board: board.id, records, last: end == board.tip() })?;
            self.progress(Stage::Sending, end, board.tip());
            if end == board.tip() {
                break;
            }
        }
        if reopen && !open && self.author_on(board).is_some_and(|me| me.governs()) {
            (_, open) = self.ask_end(&Request::Reopen { board: board.id })?;
        }
        if self.is_home(board) {
            self.send_home_pointer()?;
        }

        let mut lost_files = Vec::new();
        for seq in self.store.records_with_files(board.no)? {
            let record = self.store.record(board.no, seq)?.record;
            let files = record.decode_header().map_err(|_| Error::DamagedStore)?.files;
            for file in files.into_iter().filter(|_| record.content().is_some()) {
                if !self.bring_file(board, seq, file, old.as_deref_mut())? {
                    lost_files.push(seq.0);
                }
            }
        }
        Ok(Refilled { board: board.title(), sent: end.0 - start.seq.0, open, lost_files })
    }

    fn ask_end(&mut self, request: &Request) -> Result<(Position, bool)> {
        if let Response::End(end, open) = self.ask_relay(request)? { Ok((end, open)) } else { Err(Error::Garbled) }
    }

    /// Without it the recovery phrase would not find its member.
    fn send_home_pointer(&mut self) -> Result<()> {
        let key = self.home_devices()?.and_then(|devices| Some(devices.get(devices.recovery()?)?.key));
        match key
            .map(|key| Ok::<_, Error>(self.store.home_pointer(key)?.map(|pointer| Request::SetHome { key, pointer })))
            .transpose()?
            .flatten()
        {
            Some(request) => self.ask_relay(&request).map(drop),
            None => Ok(()),
        }
    }

    /// Copies what the old relay has of a file and this one lacks. Says whether this one has it then.
    fn bring_file(&mut self, board: &Board, seq: Seq, file: FileId, mut old: Option<&mut Connection>) -> Result<bool> {
        let mut index = match self.ask_relay(&Request::CountChunks { board: board.id, seq: Some(seq), file }) {
            Ok(Response::Count(count)) => count,
            // It was purged further on than this device has read.
            Err(Error::Refused(Refusal::NoSuchChunk)) => return Ok(true),
            other => return other.and(Err(Error::Garbled)),
        };
        while let Some(old) = &mut old {
            let Response::Chunk(bytes) = old.call(&Request::GetChunk { board: board.id, seq, file, index })? else {
                break;
            };
            match self.ask_relay(&Request::PutChunk { board: board.id, seq: Some(seq), file, index, bytes }) {
                Ok(_) => index += 1,
                // A reader cannot. A member who moves later will.
                Err(Error::Refused(Refusal::Denied)) => break,
                Err(error) => return Err(error),
            }
        }
        Ok(index > 0)
    }
}

/// The first of these records that the relay takes at once. If they can, they end where no content is
/// missing without its purge, since only an owner may leave a board so.
fn one_request(mut records: Vec<Stamped>) -> Result<Vec<Stamped>> {
    let (mut purged, mut awaited, mut fitting, mut whole) = (0, Seq(0), 0, None);
    for Stamped { stamp, record } in &records {
        purged += record.decode_header().map_err(|_| Error::DamagedStore)?.action.purged().len();
        if purged > limits::PURGED_EVENTS {
            break;
        } else if let Content::Purged(by) = record.content {
            awaited = awaited.max(by);
        }
        fitting += 1;
        whole = if awaited <= stamp.seq { Some(fitting) } else { whole };
    }
    records.truncate(whole.unwrap_or(fitting));
    Ok(records)
}
