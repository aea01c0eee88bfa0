//! Fetching every board's new records, a page at a time.

use hush_proto::wire::{Cursor, Request, Response};
use hush_proto::{BoardId, Log, Parsed, Seq, limits};

use super::ingest::{Hashed, Misbehaviour};
use crate::connection::Connection;
use crate::store::{Board, BoardNo};
use crate::{Client, Error, Result};

impl Board {
    pub(crate) fn cursor(&self) -> Cursor {
        Cursor { board: self.id, after: self.tip() }
    }
}

impl Client {
    /// Where this device stands on each board that is not stopped.
    pub(crate) fn cursors(&self) -> Result<Vec<Cursor>> {
        Ok(self.store.boards()?.iter().filter(|board| board.stopped.is_none()).map(Board::cursor).collect())
    }

    /// Fetches, verifies and applies all that follows the cursors, and all of any board that the
    /// home board turns out to list. If nothing follows them, the relay waits up to `hold`
    /// milliseconds for something.
    pub(crate) fn pull(&mut self, cursors: &[Cursor], hold: u32) -> Result<()> {
        let known = self.store.boards()?.len();
        for cursors in cursors.chunks(limits::BOARDS_PER_FETCH) {
            self.fetch_to_end(cursors.to_vec(), hold)?;
        }
        self.project_all()?;
        let listed: Vec<_> = self.store.boards()?.iter().skip(known).map(Board::cursor).collect();
        if listed.is_empty() { Ok(()) } else { self.pull(&listed, 0) }
    }

    /// Asks again for content that the relay left out with no purge to account for it.
    pub(super) fn refetch_stripped(&mut self, no: BoardNo) -> Result<()> {
        let board = self.store.board(no)?;
        for seq in board.log.unaccounted() {
            let cursors = vec![Cursor { board: board.id, after: Seq(seq.0 - 1) }];
            let Response::Pages(pages) = self.ask_relay(&Request::Fetch { cursors, hold: 0 })? else {
                return Err(Error::Garbled);
            };
            let mut held = self.store.record(no, seq)?;
            let Some(offered) = pages.into_iter().flatten().flat_map(|page| page.records).next() else { continue };
            held.record.content = offered.record.content;
            // The signed header holds the content's hash.
            if held.record.content().is_some() && Parsed::new(held.record.clone()).is_ok() {
                self.store.write(|| {
                    let board = self.store.board(no)?;
                    let mut log = Log::clone(&board.log);
                    log.found_content(seq);
                    self.store.replace_record(no, &held)?;
                    self.store.save_log(no, log, board.tip())?;
                    self.store.ledger(no).clear(seq)
                })?;
            }
        }
        Ok(())
    }

    /// Returns the boards that it had to stop.
    pub(super) fn fetch_to_end(&mut self, mut cursors: Vec<Cursor>, hold: u32) -> Result<Vec<BoardId>> {
        let (mut stopped, mut pages) = (Vec::new(), fetch(self.connection()?, &cursors, hold)?);
        loop {
            // The boards share a reply's room, so a page may be empty if another is not.
            let stalled = pages.iter().flatten().all(|page| page.records.is_empty());
            let next = cursors.iter().zip(&pages).filter_map(|(cursor, page)| page.as_ref()?.remainder(*cursor));
            let next: Vec<_> = next.filter(|cursor| !stalled && !stopped.contains(&cursor.board)).collect();
            let take = |client: &Self| {
                for (cursor, page) in cursors.iter().zip(pages) {
                    let withheld = stalled && page.as_ref().is_some_and(|page| page.end.seq > cursor.after);
                    let taken = match stopped.contains(&cursor.board) {
                        true => Ok(()),
                        false if withheld => client.stop(cursor.board, &Misbehaviour::Withheld),
                        false => client.ingest(*cursor, page),
                    };
                    match taken {
                        Err(Error::Stopped { .. }) => stopped.push(cursor.board),
                        other => other?,
                    }
                }
                Ok::<_, Error>(())
            };
            if next.is_empty() {
                return take(self).map(|()| stopped);
            }
            // The next pages come and are hashed while these are stored.
            let mut connection = self.connection.take().ok_or(Error::Garbled)?;
            self.lent_clock = Some(connection.clock);
            let (taken, fetched) = std::thread::scope(|threads| {
                let fetching = threads.spawn(|| fetch(&mut connection, &next, 0));
                (take(self), fetching.join().expect("fetching does not panic"))
            });
            (self.connection, self.lent_clock) = (Some(connection), None);
            (pages, cursors) = (taken.and(fetched)?, next);
        }
    }
}

fn fetch(connection: &mut Connection, cursors: &[Cursor], hold: u32) -> Result<Vec<Option<Hashed>>> {
    match connection.call(&Request::Fetch { cursors: cursors.into(), hold })? {
        Response::Pages(pages) if pages.len() == cursors.len() => {
            Ok(pages.into_iter().map(|page| page.map(Hashed::of)).collect())
        }
        _ => Err(Error::Garbled),
    }
}
