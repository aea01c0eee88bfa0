//! The changes of one commit: each piece of work is judged against those before it.

use std::collections::HashMap;
use std::sync::Arc;

use hush_proto::wire::{HomePointer, Refusal};
use hush_proto::{
    Action, BoardId, Content, Extension, Header, History, MemberId, Parsed, Past, Record, Seq, Stamped, Time,
    VerifyKey, Violation, limits,
};

use crate::Error;
use crate::boards::{Boards, Gate, Hosted, Stored};
use crate::error::Failure;
use crate::files::StoredFile;
use crate::logins::{self, LoginChange};
use crate::store::{Changes, Key, Scope};
use crate::uploads::Uploads;

/// Loading a board replays fewer records than this.
const SNAPSHOT_EVERY: u64 = 1024;

pub(crate) enum Work {
    Board(BoardId, BoardWork),
    SetHome(VerifyKey, HomePointer),
    /// These doomed files have been deleted.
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
    /// A chunk of this index and size has been stored.
    Grow(StoredFile, u32, u64),
    /// An upload is dropped, unless it has grown since this time.
    Abandon(StoredFile, Time),
}

impl Work {
    pub fn size(&self) -> usize {
        match self {
            Self::Board(_, BoardWork::Append(records, _)) => records.iter().map(|record| record.record().size()).sum(),
            Self::Board(_, BoardWork::Repair { records, .. }) => {
                records.iter().map(|stamped| stamped.record.size()).sum()
            }
            _ => 0,
        }
    }

    fn scopes(&self) -> impl Iterator<Item = Scope> {
        let Self::Board(board, work) = self else { return [Some(Scope::Rest), None].into_iter().flatten() };
        let creates = match work {
            BoardWork::Append(records, _) => {
                records.first().is_some_and(|first| matches!(first.header().action, Action::Create { .. }))
            }
            BoardWork::Repair { records, .. } => records.first().is_some_and(|first| first.stamp.seq == Seq(1)),
            _ => false,
        };
        [Some(Scope::Board(*board)), creates.then_some(Scope::Rest)].into_iter().flatten()
    }
}

/// Judges each piece of work in turn, makes all that passed durable and then visible, and gives the verdicts.
pub(crate) fn commit(boards: &Boards, works: Vec<Work>) -> Result<Vec<Result<(), Refusal>>, Error> {
    let mut scopes = Vec::new();
    works
        .iter()
        .flat_map(Work::scopes)
        .for_each(|scope| scopes.extend(Some(scope).filter(|scope| !scopes.contains(scope))));
    let writer = boards.store.begin(&scopes)?;
    let touched = scopes.iter().filter_map(|scope| if let Scope::Board(board) = scope { Some(*board) } else { None });
    boards.freshen_now(&touched.collect::<Vec<_>>())?;

    let mut group = Group { boards, changes: Changes::default(), hosted: HashMap::new(), freed: false };
    let verdicts = works.into_iter().map(|work| Failure::split(group.take(work))).collect::<Result<_, _>>()?;
    let _unsettled = group.changes.replaces_any().then(|| boards.unsettle());
    writer.commit(group.changes)?;
    group.hosted.into_values().for_each(|hosted| drop(boards.publish(hosted)));
    Ok(verdicts)
}

struct Group<'a> {
    boards: &'a Boards,
    changes: Changes,
    /// The boards as they will be once the changes are committed.
    hosted: HashMap<BoardId, Hosted>,
    /// Whether the work in hand has purged content. Loading a board does not replay that.
    freed: bool,
}

impl Group<'_> {
    /// Work that is refused changes nothing.
    fn take(&mut self, work: Work) -> Result<(), Failure> {
        match work {
            Work::Board(board, work) => return self.take_for(board, work),
            Work::SetHome(key, pointer) => self.changes.replace(Key::Recovery(key), &(key, pointer)),
            Work::Deleted(files) => files.into_iter().for_each(|file| self.changes.delete(Key::Doomed(file))),
            Work::Login(change) => logins::change(&self.boards.store, &mut self.changes, change)?,
            Work::ForgetOldLogins => logins::forget_old(&self.boards.store, &mut self.changes)?,
        }
        Ok(())
    }

    fn take_for(&mut self, board: BoardId, work: BoardWork) -> Result<(), Failure> {
        let mut hosted = match self.hosted.remove(&board) {
            Some(hosted) => hosted,
            None => self.boards.log(board)?.map_or_else(|| Hosted::new(board), Arc::unwrap_or_clone),
        };
        let (before, gate, files) = (hosted.tip().seq.0, hosted.gate, hosted.mark.files);
        let result = match work {
            BoardWork::Append(records, same_keys_since) => self.append(&mut hosted, records, same_keys_since),
            BoardWork::Repair { records, last, by_owner } => self.repair(&mut hosted, records, last, by_owner),
            BoardWork::Reopen => hosted.check_complete().map(|()| hosted.gate = Gate::Open).map_err(Failure::from),
            BoardWork::Grow(file, index, bytes) => {
                self.uploads(&mut hosted).grow(file, index, bytes).map_err(Failure::from)
            }
            BoardWork::Abandon(file, idle_since) => {
                self.uploads(&mut hosted).abandon(file, idle_since).map_err(Failure::from)
            }
        };
        self.changes.forget_read();
        let after = hosted.tip().seq.0;
        if after > 0 {
            let saves = std::mem::take(&mut self.freed)
                || before == 0
                || before / SNAPSHOT_EVERY != after / SNAPSHOT_EVERY
                || gate != hosted.gate;
            let has_changed = saves || before != after || files != hosted.mark.files;
            hosted.mark.turn += u64::from(has_changed);
            if saves {
                hosted.mark.saved = hosted.mark.turn;
                self.changes.replace(Key::Snapshot(board), &hosted);
            }
            // A single relay needs nothing of it but the size.
            if has_changed && self.boards.store.shared().is_some() || files != hosted.mark.files {
                self.changes.replace(Key::Mark(board), &hosted.mark);
            }
            self.hosted.insert(board, hosted);
        }
        result
    }

    fn uploads<'a>(&'a mut self, hosted: &'a mut Hosted) -> Uploads<'a> {
        Uploads { store: &self.boards.store, changes: &mut self.changes, mark: &mut hosted.mark }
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
        let board = hosted.roster().board();
        self.read_ahead(board, records.iter().map(Parsed::header))?;
        records
            .iter()
            .flat_map(|record| StoredFile::named_by(board, record.header()))
            .try_for_each(|file| self.uploads(hosted).check_kept(file))?;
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
        let headers = records.iter().map(|stamped| stamped.record.decode_header()).collect::<Result<Vec<_>, _>>()?;
        self.read_ahead(hosted.roster().board(), headers.iter())?;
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

    /// The events that these records purge, and the files of both.
    fn read_ahead<'h>(
        &mut self,
        board: BoardId,
        headers: impl Iterator<Item = &'h Header> + Clone,
    ) -> Result<(), Error> {
        let (store, changes) = (&self.boards.store, &mut self.changes);
        let purged = headers.clone().flat_map(|header| header.action.purged()).map(|event| Key::Record(board, *event));
        changes.read_ahead(store, purged.clone())?;
        let mut files: Vec<_> = headers.flat_map(|header| StoredFile::named_by(board, header)).collect();
        for key in purged {
            if let Some(Stamped { record, .. }) = changes.get(store, key)? {
                files.extend(StoredFile::named_by(board, &record.decode_header()?));
            }
        }
        changes.read_ahead(store, files.into_iter().map(Key::Upload))
    }

    /// If `first` creates the board: what to note of that, once it is admitted.
    fn creation(&self, hosted: &Hosted, first: Option<&Record>) -> Result<Option<Creation>, Failure> {
        let first = first.filter(|_| hosted.tip().seq == Seq(0)).map(Record::decode_header).transpose()?;
        let Some(Action::Create { home, member, .. }) = first.map(|header| header.action) else { return Ok(None) };
        let (store, member) = (&self.boards.store, member.first.member_id());
        match self.changes.get::<u32>(store, Key::Created(member))?.unwrap_or(0) {
            _ if home && self.changes.get::<(MemberId, BoardId)>(store, Key::Home(member))?.is_some() => {
                Err(Refusal::Denied.into())
            }
            _ if home => Ok(Some(Creation::Home(member))),
            limits::BOARDS_PER_MEMBER.. => Err(Refusal::TooManyBoards.into()),
            count => Ok(Some(Creation::Board(Key::Created(member), count + 1))),
        }
    }

    fn extend(&mut self, hosted: &mut Hosted, extension: Extension, creation: Option<Creation>) -> Result<(), Error> {
        let board = hosted.roster().board();
        for admitted in hosted.log.extend(extension) {
            let (header, at) = (admitted.record.header(), admitted.stamp.seq);
            StoredFile::named_by(board, header).try_for_each(|file| self.uploads(hosted).name(file))?;
            let (purged, stamped) = (header.action.purged().to_vec(), admitted.into_stamped());
            self.changes.insert(Key::Record(board, at), &stamped);
            hosted.gain(stamped);
            purged.into_iter().try_for_each(|event| self.purge(hosted, event, at))?;
        }
        match creation {
            Some(Creation::Home(member)) => self.changes.insert(Key::Home(member), &(member, board)),
            Some(Creation::Board(key, count)) => self.changes.replace(key, &count),
            None => {}
        }
        Ok(())
    }

    fn purge(&mut self, hosted: &mut Hosted, event: Seq, by: Seq) -> Result<(), Error> {
        let board = hosted.roster().board();
        let key = Key::Record(board, event);
        let mut stamped: Stamped = self.changes.get(&self.boards.store, key)?.ok_or(Error::Damaged)?;
        let Some(content) = stamped.record.content() else { return Ok(()) };
        (hosted.bytes, self.freed) = (hosted.bytes.saturating_sub(content.len() as u64), true);
        hosted.forget_recent();
        stamped.record.content = Content::Purged(by);
        self.changes.replace(key, &stamped);
        StoredFile::named_by(board, &stamped.record.decode_header()?)
            .try_for_each(|file| self.uploads(hosted).purge(file))
    }

    fn history<'a>(&'a self, hosted: &'a Hosted) -> Pending<'a> {
        Pending { stored: Stored { store: &self.boards.store, hosted }, changes: &self.changes }
    }
}

enum Creation {
    Home(MemberId),
    /// With the member's new count.
    Board(Key, u32),
}

/// A board's records, those of this group included.
struct Pending<'a> {
    stored: Stored<'a>,
    changes: &'a Changes,
}

impl History for Pending<'_> {
    type Error = Failure;

    fn past(&mut self, seq: Seq) -> Result<Past, Failure> {
        let Stored { store, hosted } = self.stored;
        if hosted.recent(seq..=seq).is_some() {
            return Ok(self.stored.past(seq)?);
        }
        let stamped = self.changes.get(store, Key::Record(hosted.roster().board(), seq))?.ok_or(Error::Damaged)?;
        Ok(Past::of(&stamped).map_err(Error::from)?)
    }
}
