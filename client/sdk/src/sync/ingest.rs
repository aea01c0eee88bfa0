//! Verifying a page from the relay, and keeping it. A page is kept whole or not at all.

use hush_proto::wire::{Cursor, Page};
use hush_proto::{
    Action, Admitted, BoardId, Change, History, Log, Parsed, Past, Position, Seq, Stamp, Statement, Violation,
};

use crate::store::{Board, BoardNo, Setting, Store};
use crate::{Client, Error, Progress, Result, Stage};

/// What a relay did that an honest one never does.
#[derive(Debug, thiserror::Error)]
pub(super) enum Misbehaviour {
    #[error("at record {0}, {1}")]
    BadRecord(Seq, Violation),
    #[error("its log ends at record {offered}, but your devices have seen record {seen}")]
    RolledBack { seen: Seq, offered: Seq },
    #[error("its log differs at record {0} from the one that your devices have seen")]
    Forked(Seq),
    #[error("it denies this device the board, and shows no record of a removal")]
    Denied,
    #[error("it claims to have records that it does not send")]
    Withheld,
    #[error("it acknowledged a write that is not in its log")]
    Dropped,
}

/// Tells the relay's fault from this device's own failures.
enum Fault {
    Relay(Misbehaviour),
    Rule(Violation),
    Local(Error),
}

impl From<Violation> for Fault {
    fn from(violation: Violation) -> Self {
        Self::Rule(violation)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Local(error)
    }
}

/// A page whose records have been hashed, which needs no store and so can be done on another thread.
pub(super) struct Hashed {
    pub end: Position,
    pub records: Vec<(Stamp, Result<Parsed, Violation>)>,
}

impl Hashed {
    pub fn of(Page { end, records }: Page) -> Self {
        Self { end, records: records.into_iter().map(|stamped| (stamped.stamp, Parsed::new(stamped.record))).collect() }
    }

    /// Where to go on from, if it does not reach the end.
    pub fn remainder(&self, cursor: Cursor) -> Option<Cursor> {
        let after = self.records.last().map_or(cursor.after, |(last, _)| last.seq);
        (after < self.end.seq).then_some(Cursor { after, ..cursor })
    }
}

/// A board's verified records.
pub(crate) struct Stored<'a>(pub &'a Store, pub BoardNo);

impl History for Stored<'_> {
    type Error = Error;

    fn past(&mut self, seq: Seq) -> Result<Past> {
        Past::of(&self.0.record(self.1, seq)?).map_err(|_| Error::DamagedStore)
    }
}

impl Client {
    /// Takes in the relay's answer for one cursor. Misbehaviour stops the board.
    pub(super) fn ingest(&self, cursor: Cursor, page: Option<Hashed>) -> Result<()> {
        let board = self.store.find_board(cursor.board)?.ok_or(Error::DamagedStore)?;
        let Some(Hashed { end, records }) = page else {
            return if self.was_on(&board, cursor.after) { self.stop(board.id, &Misbehaviour::Denied) } else { Ok(()) };
        };
        // Records that this device already holds are passed over, so they could stand in for new ones.
        if let Some((seq, _)) = (cursor.after.0 + 1..).zip(&records).find(|(seq, (stamp, _))| stamp.seq.0 != *seq) {
            return self.stop(board.id, &Misbehaviour::BadRecord(Seq(seq), Violation::OutOfOrder));
        }
        let reached = records.last().map_or(cursor.after, |(last, _)| last.seq);

        tracing::debug!(board = %format_args!("{:.12}", board.id), after = cursor.after.0, records = records.len(), end = end.seq.0, "verifying");
        let mut verdict = None;
        let mut judge = |fault| match fault {
            Fault::Local(error) => error,
            Fault::Relay(misbehaviour) => {
                verdict = Some(misbehaviour);
                Error::Garbled
            }
            Fault::Rule(violation) => {
                verdict = Some(Misbehaviour::BadRecord(reached, violation));
                Error::Garbled
            }
        };
        let result = if records.is_empty() {
            self.check_end(&board, cursor.after, end).map_err(&mut judge)
        } else {
            self.store.write(|| {
                let board = self.keep(self.store.board(board.no)?, records, end.seq).map_err(&mut judge)?;
                self.check_end(&board, reached, end).map_err(&mut judge)?;
                self.project_some(board).map(drop)
            })
        };
        match verdict {
            Some(misbehaviour) => self.stop(board.id, &misbehaviour),
            None => result.inspect(|()| self.progress(Stage::Verifying, reached, end.seq)),
        }
    }

    /// Stops a board, keeping all that was verified, and returns the error that says so.
    pub(super) fn stop<T>(&self, board: BoardId, misbehaviour: &Misbehaviour) -> Result<T> {
        let board = self.store.find_board(board)?.ok_or(Error::DamagedStore)?;
        let reason = misbehaviour.to_string();
        self.store.set_stopped(board.no, Some(&reason))?;
        Err(Error::Stopped { board: board.title(), reason })
    }

    pub(crate) fn progress(&self, stage: Stage, done: Seq, total: Seq) {
        self.options.observer.progress(Progress { stage, done: done.0, total: total.0 });
    }

    /// Checks what the relay says of the log's end, now that all up to `reached` is verified.
    fn check_end(&self, board: &Board, reached: Seq, end: Position) -> Result<(), Fault> {
        let pin = board.pin.unwrap_or(Position::START);
        self.check_holds(board, pin)?;
        if end.seq > reached {
            return Ok(());
        }
        self.check_holds(board, end)?;
        // A device that is out is shown only the part of the log from before it went.
        let was_on = self.was_on(board, reached);
        let has_gone =
            board.log.roster().member(self.me.member).is_some_and(|me| me.left.is_some() || self.is_revoked_on(board));
        let seen = Ord::max(if was_on { reached } else { Seq(0) }, if has_gone { Seq(0) } else { pin.seq });
        if end.seq < seen {
            return Err(Fault::Relay(Misbehaviour::RolledBack { seen, offered: end.seq }));
        }
        if was_on && board.tip() == end.seq {
            board.log.check_complete()?;
        }
        Ok(())
    }

    /// Whether this device is on the board, and was by the record at `seq`: another process may have
    /// joined it since a page was asked for.
    fn was_on(&self, board: &Board, seq: Seq) -> bool {
        let me = board.log.roster().live_device(self.me.device).filter(|_| self.author_on(board).is_some());
        me.is_some_and(|(me, device)| me.joined.max(device.added) <= seq)
    }

    /// Checks that the verified log agrees with `position`, if it reaches that far.
    fn check_holds(&self, board: &Board, position: Position) -> Result<(), Fault> {
        let agrees = match position.seq {
            Seq(0) => true,
            seq if seq > board.tip() => true,
            seq if seq == board.tip() => board.log.tip().head == position.head,
            seq => self.store.record(board.no, seq)?.stamp.head == position.head,
        };
        if agrees { Ok(()) } else { Err(Fault::Relay(Misbehaviour::Forked(position.seq))) }
    }

    fn keep(
        &self,
        board: Board,
        mut records: Vec<(Stamp, Result<Parsed, Violation>)>,
        relay_end: Seq,
    ) -> Result<Board, Fault> {
        // Another process may have kept some of these since they were asked for.
        let kept = records.iter().take_while(|(stamp, _)| stamp.seq <= board.tip()).count();
        if let Some((last, _)) = records.drain(..kept).next_back() {
            self.check_holds(&board, last.position())?;
        }

        let mut draft = board.log.draft();
        for (stamp, parsed) in records {
            let seq = draft.tip().seq.next();
            let admitted = parsed
                .map_err(Error::Rule)
                .and_then(|record| draft.admit_parsed(stamp, record, &mut Stored(&self.store, board.no)));
            draft = admitted.map_err(|error| match error {
                Error::Rule(violation) => Fault::Relay(Misbehaviour::BadRecord(seq, violation)),
                other => other.into(),
            })?;
        }
        let extension = draft.finish()?;
        let mut log = Log::clone(&board.log);
        let admitted = log.extend(extension);
        if self.is_home(&board) && !(log.roster().is_home() && log.roster().member(self.me.member).is_some()) {
            return Err(Fault::Relay(Misbehaviour::BadRecord(Seq(1), Violation::WrongBoard)));
        }

        for admitted in &admitted {
            self.store.add_record(board.no, admitted)?;
            self.note_public(&board, admitted)?;
        }
        self.store.save_log(board.no, log, relay_end)?;
        Ok(self.store.board(board.no)?)
    }

    /// Keeps what a public action brings: keys, statements and purges.
    fn note_public(&self, board: &Board, Admitted { stamp, author, record, .. }: &Admitted) -> Result<()> {
        let note_statements = |statements: &[Statement]| {
            for keys in statements.iter().flat_map(Statement::device_keys) {
                self.store.add_device_keys(author.member, keys)?;
            }
            if author.member == self.me.member {
                for statement in statements {
                    if let Change::Revoke { device } = statement.change {
                        self.store.add_revocation(device, statement.signer)?;
                    }
                }
            }
            if self.is_home(board) { self.store.add_statements(statements) } else { Ok(()) }
        };
        if let Some(key) = record.header().action.short_key().filter(|_| author.device == self.me.device) {
            self.store.publish_short_key(board.no, key, stamp.seq)?;
        }
        match &record.header().action {
            Action::Create { member, .. } | Action::Join { member, .. } => {
                self.store.add_device_keys(author.member, &member.first)?;
                if self.is_home(board) {
                    self.store.set(Setting::FirstDevice, &member.first)?;
                }
                note_statements(&member.statements)
            }
            Action::Devices { statements } => note_statements(statements),
            Action::Rotate { commitment, earlier } => {
                self.store.add_epoch(board.no, record.header().epoch, *commitment, earlier)
            }
            Action::Grant { epoch, wraps } => self.take_grant(board, *epoch, wraps),
            Action::Purge { events } => {
                events.iter().try_for_each(|event| self.store.purge_record(board.no, *event, stamp.seq))
            }
            _ => Ok(()),
        }
    }
}
