//! A relay in one file, which holds ciphertext and the signup token.
//!
//! After its first line and version byte come items, each a little-endian `u32` length and BCS.

use std::fs::{self, File};
use std::io::{BufReader, Read, Write};

use hush_proto::wire::HomePointer;
use hush_proto::{BoardId, Content, Seq, Stamped, VerifyKey, codec, limits};
use serde::{Deserialize, Serialize};
use tokio::runtime::{Handle, Runtime};

use crate::boards::Boards;
use crate::files::{Files, StoredFile};
use crate::group::{self, BoardWork, Work};
use crate::operator::Task;
use crate::place::Stores;
use crate::settings::Settings;
use crate::store::{Changes, Key, Scope};
use crate::{DataFolder, Error, Place};

const MAGIC: &[u8] = b"hushboard backup\n";
const BACKUP_VERSION: u8 = 1;
const BATCH: usize = 1024;

#[derive(Serialize, Deserialize)]
enum Item {
    Settings(Settings),
    /// `last` marks the end of a board.
    Records {
        board: BoardId,
        records: Vec<Stamped>,
        last: bool,
    },
    Chunk(StoredFile, u32, #[serde(with = "serde_bytes")] Vec<u8>),
    Pointer(VerifyKey, HomePointer),
    /// The BLAKE3 hash of the items before it.
    End([u8; 32]),
}

/// What a backup holds.
#[derive(Debug, Default, Serialize)]
pub struct Contents {
    pub boards: u64,
    pub records: u64,
    pub files: u64,
}

impl Place {
    /// Writes a backup of the relay, running or not, to `out`, and checks it by reading `out` back.
    pub fn backup(&self, out: &mut File) -> Result<Contents, Error> {
        self.run(Task::Backup, out)?;
        std::io::Seek::rewind(out)?;
        check_backup(out)
    }

    /// Makes this the relay in a backup, with every record admitted again, and every board taking only repairs.
    /// A database must be empty. With `replace`, an embedded relay that is there is set aside in a folder inside its own.
    pub fn restore(&self, backup: impl Read, replace: bool) -> Result<Contents, Error> {
        let Some(data) = self.data.as_ref().filter(|_| self.database.is_none()) else { return fill(self, backup) };
        let occupied = DataFolder::open(data).is_ok();
        if occupied && !replace {
            return Err(Error::Occupied);
        }
        let _not_running = DataFolder::create(data)?.lock()?;
        let staging = tempfile::TempDir::with_prefix_in("restoring-", data)?;
        let contents = fill(&Self { data: Some(staging.path().into()), ..self.clone() }, backup)?;

        // The store goes first and comes last: without it, the folder is no relay.
        let (names, aside) =
            ([DataFolder::STORE, DataFolder::FILES], data.join(format!("before-restore-{}", crate::now().0)));
        for name in names.into_iter().filter(|name| data.join(name).exists()) {
            fs::create_dir_all(&aside).and_then(|()| fs::rename(data.join(name), aside.join(name)))?;
        }
        for name in names.into_iter().rev().filter(|name| staging.path().join(name).exists()) {
            fs::rename(staging.path().join(name), data.join(name))?;
        }
        File::open(data)?.sync_all()?;
        Ok(contents)
    }
}

/// Reads a backup to its end, and says what it holds.
pub fn check_backup(backup: impl Read) -> Result<Contents, Error> {
    read(backup, |_| Ok(()))
}

pub(crate) fn write(boards: &Boards, files: &Files, runtime: &Handle, out: &mut dyn Write) -> Result<(), Error> {
    out.write_all(&[MAGIC, &[BACKUP_VERSION]].concat())?;
    let mut out = Items { out, hash: blake3::Hasher::new() };
    out.put(&Item::Settings(Settings::of(boards)?))?;

    let (mut ids, pointers) = {
        let _settled = boards.settled();
        (boards.store.boards()?, boards.store.home_pointers()?)
    };
    // Home boards go last, so that each lists every board that its member is on in this backup.
    ids.sort_by_cached_key(|board| boards.log(*board).is_ok_and(|log| log.is_some_and(|log| log.roster().is_home())));
    for board in ids {
        boards.freshen_now(&[board])?;
        for file in write_records(boards, board, &mut out)? {
            for index in 0..runtime.block_on(files.count(file))? {
                // A purge may have taken it since.
                if let Some(bytes) = runtime.block_on(files.get(file, index))? {
                    out.put(&Item::Chunk(file, index, bytes))?;
                }
            }
        }
    }
    pointers.into_iter().try_for_each(|(key, pointer)| out.put(&Item::Pointer(key, pointer)))?;
    out.put(&Item::End(out.hash.finalize().into()))
}

/// Writes a board's log as it is now, and on to any purge that strikes it meanwhile. Gives its files.
fn write_records(boards: &Boards, board: BoardId, out: &mut Items<'_>) -> Result<Vec<StoredFile>, Error> {
    let (mut done, mut end, mut files) = (Seq(0), boards.log(board)?.ok_or(Error::Damaged)?.tip().seq, Vec::new());
    while done < end {
        let (mut records, mut bytes) = (Vec::new(), 0);
        let settled = boards.settled();
        for stamped in boards.store.records(board, done.next()..=end).take(BATCH) {
            let stamped = stamped?;
            let header = stamped.record.decode_header()?;
            match stamped.record.content {
                Content::Purged(by) => end = end.max(by),
                Content::Present(_) => files.extend(StoredFile::named_by(board, &header)),
            }
            (done, bytes) = (stamped.stamp.seq, bytes + stamped.record.size());
            records.push(stamped);
            if bytes >= limits::PAGE_BYTES {
                break;
            }
        }
        drop(settled);
        // A board that is half refilled may name a purge that it does not have yet.
        if records.is_empty() {
            break;
        }
        out.put(&Item::Records { board, records, last: done == end })?;
    }
    Ok(files)
}

struct Items<'a> {
    out: &'a mut dyn Write,
    hash: blake3::Hasher,
}

impl Items<'_> {
    fn put(&mut self, item: &Item) -> Result<(), Error> {
        let bytes = codec::encode(item);
        self.hash.update(&bytes);
        self.out.write_all(&(bytes.len() as u32).to_le_bytes())?;
        Ok(self.out.write_all(&bytes)?)
    }
}

/// Gives each item to `take`, and fails unless they end with their hash.
fn read(from: impl Read, mut take: impl FnMut(Item) -> Result<(), Error>) -> Result<Contents, Error> {
    let mut from = BufReader::new(from);
    let mut next = |length: usize| {
        let mut bytes = Vec::new();
        from.by_ref().take(length as u64).read_to_end(&mut bytes)?;
        if bytes.len() == length { Ok(bytes) } else { Err(Error::BadBackup) }
    };
    match next(MAGIC.len() + 1)?.strip_prefix(MAGIC) {
        Some([BACKUP_VERSION]) => {}
        Some([other]) => return Err(Error::UnknownBackupVersion(*other)),
        _ => return Err(Error::BadBackup),
    }

    let (mut hash, mut contents) = (blake3::Hasher::new(), Contents::default());
    loop {
        let length = u32::from_le_bytes(next(4)?.try_into().expect("four bytes were read")) as usize;
        let bytes = next(Some(length).filter(|length| *length <= limits::FRAME_BYTES).ok_or(Error::BadBackup)?)?;
        let item = codec::decode(&bytes).map_err(|_| Error::BadBackup)?;
        if matches!(item, Item::Settings(_)) != (hash.count() == 0) {
            return Err(Error::BadBackup);
        }
        match &item {
            Item::End(end) => return if hash.finalize() == *end { Ok(contents) } else { Err(Error::BadBackup) },
            Item::Records { records, last, .. } => {
                (contents.records, contents.boards) =
                    (contents.records + records.len() as u64, contents.boards + u64::from(*last))
            }
            Item::Chunk(_, index, _) => contents.files += u64::from(*index == 0),
            Item::Settings(_) | Item::Pointer(..) => {}
        }
        hash.update(&bytes);
        take(item)?;
    }
}

fn fill(place: &Place, backup: impl Read) -> Result<Contents, Error> {
    let (stores, runtime) = (place.stores(place.store(true)?)?, Runtime::new()?);
    let Stores { boards, files, .. } = &stores;
    let set_restoring = |is_restoring: bool| {
        let (writer, mut changes) = (boards.store.begin(&[Scope::Rest])?, Changes::default());
        match is_restoring {
            true if Settings::stored(boards)?.is_some() => return Err(Error::Occupied),
            true => changes.replace(Key::Restoring, &true),
            false => changes.delete(Key::Restoring),
        }
        writer.commit(changes)
    };
    let commit =
        |work| group::commit(boards, vec![work])?.into_iter().collect::<Result<(), _>>().map_err(|_| Error::BadBackup);
    let contents = read(backup, |item| match item {
        Item::Settings(settings) => {
            set_restoring(true)?;
            let files_mark = stores.mark_files(runtime.handle())?;
            Settings::change(boards, |_| Ok(Settings { files_mark, ..settings })).map(drop)
        }
        Item::Records { board, records, last } => {
            commit(Work::Board(board, BoardWork::Repair { records, last, by_owner: true }))
        }
        Item::Chunk(file, index, bytes) => {
            let grow = BoardWork::Grow(file, index, bytes.len() as u64);
            runtime.block_on(files.put(file, index, bytes)).and_then(|_| commit(Work::Board(file.board, grow)))
        }
        Item::Pointer(key, pointer) => commit(Work::SetHome(key, pointer)),
        Item::End(_) => Ok(()),
    })?;
    set_restoring(false).map(|()| contents)
}
