//! The changes of one commit: each piece of work is judged against those before it.

use std::collections::HashMap;
use std::sync::Arc;

use hush_proto::wire::{HomePointer, Refusal};
use hush_proto::{
    Action, BoardId, Content, Extension, History, Log, Parsed, Past, Record, Seq, Stamped, VerifyKey, Violation, limits,
};

use crate::boards::{Boards, Gate, Hosted};
use crate::error::Failure;
use crate::files::StoredFile;
use crate::logins::{self, LoginChange};
use crate::store::{Changes, Key};
use crate::{Error, Store};

/// A group stops growing at this many bytes of records.
const GROUP_BYTES: usize = 8 << 20;
/// Loading a board replays fewer records than this.
const SNAPSHOT_EVERY: u64 = 1024;

pub(crate) enum Work {
    Board(BoardId, BoardWork),
    SetHome(VerifyKey, HomePointer),
    /// These files of purged records have been deleted.
    Deleted(Vec<StoredFile>),
    Login(LoginChange),
    ForgetOldLogins,
}

pub(crate) enum BoardWork {
    /// Records whose signatures have been checked, and the seq since which no key may have changed.
    Append(Vec<Parsed>, Option<Seq>),
    Repair {
        records: Vec<Stamped>,
        last: bool,
        by_owner: bool,
    },
    Reopen,
}

pub(crate) struct Group<'a> {
    boards: &'a Boards,
    changes: Changes,
    /// The boards as they will be once the changes are committed.
    hosted: HashMap<BoardId, Hosted>,
    bytes: usize,
    /// Whether the work in hand has purged content. Loading a board does not replay that.
    freed: bool,
}

impl<'a> Group<'a> {
    pub fn new(boards: &'a Boards) -> Self {
        Self { boards, changes: Changes::default(), hosted: HashMap::new(), bytes: 0, freed: false }
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= GROUP_BYTES
    }

    /// Work that is refused changes nothing.
    pub fn take(&mut self, work: Work) -> Result<(), Failure> {
        match work {
            Work::Board(board, work) => return self.take_for(board, work),
            Work::SetHome(key, pointer) => self.changes.replace(Key::Recovery(key), &(key, pointer)),
            Work::Deleted(files) => files.into_iter().for_each(|file| self.changes.delete(Key::Doomed(file))),
            Work::Login(change) => logins::change(&self.boards.store, &mut self.changes, change)?,
            Work::ForgetOldLogins => logins::forget_old(&self.boards.store, &mut self.changes)?,
        }
        Ok(())
    }

    /// Makes it all durable, and then visible.
    pub fn commit(self) -> Result<(), Error> {
        let _unsettled = self.changes.replaces_any().then(|| self.boards.settled.write().expect("no commit panics"));
        self.boards.store.commit(self.changes)?;
        self.hosted.into_values().for_each(|hosted| self.boards.publish(hosted));
        Ok(())
    }

    fn take_for(&mut self, board: BoardId, work: BoardWork) -> Result<(), Failure> {
        let new = || Hosted { log: Log::new(board), gate: Gate::Open, bytes: 0 };
        let mut hosted = match self.hosted.remove(&board) {
            Some(hosted) => hosted,
            None => self.boards.log(board)?.map_or_else(new, Arc::unwrap_or_clone),
        };
        let (before, gate) = (hosted.tip().seq.0, hosted.gate);
        let result = match work {
            BoardWork::Append(records, same_keys_since) => self.append(&mut hosted, records, same_keys_since),
            BoardWork::Repair { records, last, by_owner } => self.repair(&mut hosted, records, last, by_owner),
            BoardWork::Reopen => hosted.check_complete().map(|()| hosted.gate = Gate::Open).map_err(Failure::from),
        };
        let after = hosted.tip().seq.0;
        if after > 0 {
            if std::mem::take(&mut self.freed)
                || before == 0
                || before / SNAPSHOT_EVERY != after / SNAPSHOT_EVERY
                || gate != hosted.gate
            {
                self.changes.replace(Key::Snapshot(board), &hosted);
            }
            self.hosted.insert(board, hosted);
        }
        result
    }

    fn append(
        &mut self,
        hosted: &mut Hosted,
        records: Vec<Parsed>,
        same_keys_since: Option<Seq>,
    ) -> Result<(), Failure> {
        if hosted.gate != Gate::Open {
            return Err(Refusal::Closed.into());
        } else if same_keys_since.is_some_and(|since| hosted.roster().last_rekey() > since) {
            return Err(Refusal::KeysChanged.into());
        }
        let creation = self.creation(hosted, records.first().map(Parsed::record))?;
        let (time, mut history) = (crate::now().max(hosted.tip().time), self.history(hosted));
        let draft =
            records.into_iter().try_fold(hosted.draft(), |draft, record| draft.admit(record, time, &mut history))?;
        let extension = draft.finish()?;
        Ok(self.extend(hosted, extension, creation)?)
    }

    fn repair(
        &mut self,
        hosted: &mut Hosted,
        records: Vec<Stamped>,
        last: bool,
        by_owner: bool,
    ) -> Result<(), Failure> {
        // A stamp in the future would expire every invite and agent device for good.
        if records.last().is_some_and(|last| last.stamp.time > crate::now().plus(limits::CLOCK_LEAD)) {
            return Err(Violation::BadTime.into());
        }
        let creation = self.creation(hosted, records.first().map(|first| &first.record))?;
        let mut history = self.history(hosted);
        let draft = records
            .into_iter()
            .try_fold(hosted.draft(), |draft, stamped| draft.admit_stamped(stamped, &mut history))?;

        let (is_new, gaps) = (hosted.tip().seq == Seq(0), draft.has_gaps());
        // Content that is missing stops the board for whoever fetches it, which only an owner may do.
        if gaps && (last || hosted.gate == Gate::Open && !is_new && !by_owner) {
            return Err(Violation::Censored.into());
        }
        let extension = draft.finish_strictly()?;
        self.extend(hosted, extension, creation)?;
        hosted.gate = match hosted.gate {
            // The first copy to come may not be the longest, and may predate a removal.
            _ if is_new => Gate::Restored,
            Gate::Restored => Gate::Restored,
            _ if last => Gate::Open,
            _ if gaps => Gate::Filling,
            unchanged => unchanged,
        };
        Ok(())
    }

    /// If `first` creates the board: what to note of that, once it is admitted.
    fn creation(&self, hosted: &Hosted, first: Option<&Record>) -> Result<Option<Creation>, Failure> {
        let first = first.filter(|_| hosted.tip().seq == Seq(0)).map(Record::decode_header).transpose()?;
        let Some(Action::Create { home, member, .. }) = first.map(|header| header.action) else { return Ok(None) };
        let (store, member) = (&self.boards.store, member.first.member_id());
        match self.changes.get::<u32>(store, Key::Created(member))?.unwrap_or(0) {
            _ if home && self.changes.get::<BoardId>(store, Key::Home(member))?.is_some() => {
                Err(Refusal::Denied.into())
            }
            _ if home => Ok(Some(Creation::Home(Key::Home(member)))),
            limits::BOARDS_PER_MEMBER.. => Err(Refusal::TooManyBoards.into()),
            count => Ok(Some(Creation::Board(Key::Created(member), count + 1))),
        }
    }

    fn extend(&mut self, hosted: &mut Hosted, extension: Extension, creation: Option<Creation>) -> Result<(), Error> {
        let board = hosted.roster().board();
        for admitted in hosted.log.extend(extension) {
            if let Action::Purge { events } = &admitted.record.header().action {
                hosted.bytes = hosted.bytes.saturating_sub(self.purge(board, events, admitted.stamp.seq)?);
            }
            let size = admitted.record.record().size();
            (self.bytes, hosted.bytes) = (self.bytes + size, hosted.bytes + size as u64);
            self.changes.insert(Key::Record(board, admitted.stamp.seq), &admitted.into_stamped());
        }
        match creation {
            Some(Creation::Home(key)) => self.changes.insert(key, &board),
            Some(Creation::Board(key, count)) => self.changes.replace(key, &count),
            None => {}
        }
        Ok(())
    }

    /// Says how many bytes that frees.
    fn purge(&mut self, board: BoardId, events: &[Seq], by: Seq) -> Result<u64, Error> {
        let mut freed = 0;
        for seq in events {
            let key = Key::Record(board, *seq);
            let mut stamped: Stamped = self.changes.get(&self.boards.store, key)?.ok_or(Error::Damaged)?;
            let Some(content) = stamped.record.content() else { continue };
            (freed, self.freed) = (freed + content.len() as u64, true);
            stamped.record.content = Content::Purged(by);
            self.changes.replace(key, &stamped);
            let header = stamped.record.decode_header()?;
            for file in header.files.into_iter().map(|id| StoredFile { board, device: header.author, id }) {
                self.changes.replace(Key::Doomed(file), &file);
            }
        }
        Ok(freed)
    }

    fn history(&self, log: &Log) -> Pending<'_> {
        Pending { store: &self.boards.store, changes: &self.changes, board: log.roster().board() }
    }
}

enum Creation {
    Home(Key),
    /// With the member's new count.
    Board(Key, u32),
}

/// A board's records, those of this group included.
struct Pending<'a> {
    store: &'a Store,
    changes: &'a Changes,
    board: BoardId,
}

impl History for Pending<'_> {
    type Error = Failure;

    fn past(&mut self, seq: Seq) -> Result<Past, Failure> {
        let stamped = self.changes.get(self.store, Key::Record(self.board, seq))?.ok_or(Error::Damaged)?;
        Ok(Past::of(&stamped).map_err(Error::from)?)
    }
}
