//! Doing each board's duties until none is left. A crash half-way is finished by the next command.

use std::collections::HashMap;
use std::fs::File;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use hush_proto::wire::{Refusal, Request, Response};
use hush_proto::{Record, Seq};

use super::Intent;
use super::duty::Duty;
use super::ingest::{Hashed, Misbehaviour};
use crate::store::{Board, BoardNo};
use crate::{Client, Error, Result};

/// Appends of chores to one board in one push. Another member can make chores without end.
const MOST_CHORES: u32 = 8;
/// Tries after a refusal, and appends that the outbox did not ask for, to one board in one push.
const MOST_TRIES: usize = 64;

#[derive(Default)]
struct Round {
    /// Taken at the first duty, so that a command with nothing to send never waits for another.
    lock: Option<File>,
    chores: HashMap<BoardNo, u32>,
    upkeep: HashMap<BoardNo, usize>,
}

impl Client {
    pub(super) fn push(&mut self) -> Result<()> {
        self.troubles.clear();
        self.blocked.clear();
        self.save_what_is_due()?;
        let mut round = Round::default();
        // What is done on the home board makes duties on the others, and the other way round.
        let mut again = true;
        while std::mem::take(&mut again) {
            for board in self.store.boards()? {
                if board.stopped.is_some() || self.troubles.contains_key(&board.no) {
                    continue;
                }
                let (no, is_home) = (board.no, self.is_home(&board));
                match self.settle(board, &mut round) {
                    Ok(appended) => again |= appended && is_home,
                    Err(error @ (Error::Stopped { .. } | Error::Refused(_) | Error::Contended | Error::Rule(_))) => {
                        self.troubles.insert(no, error);
                    }
                    Err(error) => return Err(error),
                }
            }
            again |= self.share_seal_keys()?;
        }
        self.store.erase_due(crate::time::now())?;
        self.answer_logins()
    }

    /// Does one board's duties, and says whether that appended anything.
    fn settle(&mut self, mut board: Board, round: &mut Round) -> Result<bool> {
        let backoff = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(1))
            .with_max_delay(Duration::from_millis(50));
        let mut pauses = backoff.with_jitter().with_max_times(MOST_TRIES).build();
        let mut appended = false;
        loop {
            board = self.project(self.store.board(board.no)?)?;
            let chores = round.chores.entry(board.no).or_default();
            let Some(duty) = self.store.snapshot(|| self.duty(&board, *chores < MOST_CHORES))? else {
                return Ok(appended);
            };
            if round.lock.is_none() {
                // Whoever held it may have done this duty.
                round.lock = Some(self.home.lock()?);
                continue;
            }

            let records = match (self.sign(&board, &duty), &duty) {
                (
                    Err(
                        error @ (Error::Rule(_)
                        | Error::NoKey(_)
                        | Error::NoSuchMember { .. }
                        | Error::CannotReceive(_)),
                    ),
                    Duty::Intents(intents),
                ) => {
                    self.blocked.insert(intents[0].job, error);
                    continue;
                }
                (records, _) => records?,
            };
            match &duty {
                Duty::Intents(intents) => self.progress_of(intents[0].job, records.len())?,
                Duty::Chores(_) => *chores += 1,
                Duty::Carry(_) | Duty::Rotate => {
                    let upkeep = round.upkeep.entry(board.no).or_default();
                    *upkeep += 1;
                    if *upkeep > MOST_TRIES {
                        return Err(Error::Contended);
                    }
                }
            }
            if records.is_empty() {
                continue;
            }

            let seals = matches!(&duty, Duty::Intents(intents) if matches!(intents[0].intent, Intent::Seal(_)));
            match self.append(&board, records, seals)? {
                Ok(()) => appended = true,
                // The log has moved on, so the duty may be a different one now.
                Err(_) if self.store.board(board.no)?.tip() > board.tip() => {
                    std::thread::sleep(pauses.next().ok_or(Error::Contended)?)
                }
                Err(_) if matches!(duty, Duty::Chores(_)) => *chores = MOST_CHORES,
                // A purge that was saved later may make room.
                Err(full @ (Refusal::OverQuota | Refusal::UploadDropped)) if let Some(job) = duty.ordinary_job() => {
                    self.blocked.insert(job, Error::Refused(full));
                }
                // A relay that refuses a removal gets nothing else on this board until it takes it.
                Err(refusal) => return Err(Error::Refused(refusal)),
            }
        }
    }

    /// Sends records, and brings the board up to date whatever the verdict.
    fn append(&mut self, board: &Board, records: Vec<Record>, same_keys: bool) -> Result<Result<(), Refusal>> {
        let (cursor, last) = (board.cursor(), records.last().map(|record| record.signature));
        let Response::Appended { verdict, page } = self.ask_relay(&Request::Append { cursor, records, same_keys })?
        else {
            return Err(Error::Garbled);
        };
        tracing::debug!(?verdict, "appended");
        let page = page.map(Hashed::of);
        let rest = page.as_ref().and_then(|page| page.remainder(cursor));
        self.ingest(cursor, page)?;
        if let Some(rest) = rest {
            self.fetch_to_end(vec![rest], 0)?;
        }

        let now = self.store.board(board.no)?;
        now.check_running()?;
        if verdict.is_ok() {
            for seq in (board.tip().next().0..=now.tip().0).rev() {
                if Some(self.store.record(board.no, Seq(seq))?.record.signature) == last {
                    return Ok(verdict);
                }
            }
            return self.stop(board.id, &Misbehaviour::Dropped);
        }
        Ok(verdict)
    }
}
