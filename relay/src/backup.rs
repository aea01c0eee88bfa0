//! A relay in one file, which holds ciphertext and the signup token.
//!
//! After its first line and version byte come items, each a little-endian `u32` length and BCS.

use std::fs::{self, File};
use std::io::{BufReader, Read, Write};
use std::path::Path;

use hush_proto::wire::HomePointer;
use hush_proto::{BoardId, Content, Seq, Stamped, VerifyKey, codec, limits};
use serde::{Deserialize, Serialize};
use tokio::runtime::{Handle, Runtime};

use crate::boards::Boards;
use crate::control::Task;
use crate::error::Failure;
use crate::files::{Files, StoredFile};
use crate::folder::{SIGNUP_TOKEN, URL};
use crate::group::{BoardWork, Group, Work};
use crate::{DataFolder, Error, Store};

const MAGIC: &[u8] = b"hushboard backup\n";
const BACKUP_VERSION: u8 = 1;
const BATCH: usize = 1024;

#[derive(Serialize, Deserialize)]
enum Item {
    Settings {
        url: Vec<u8>,
        signup_token: Vec<u8>,
    },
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

/// Writes a backup of the relay in `data`, running or not, to `out`, and checks it by reading `out` back.
pub fn backup(data: &Path, out: &mut File) -> Result<Contents, Error> {
    Task::Backup.run(data, out)?;
    std::io::Seek::rewind(out)?;
    check_backup(out)
}

/// Reads a backup to its end, and says what it holds.
pub fn check_backup(backup: impl Read) -> Result<Contents, Error> {
    read(backup, |_| Ok(()))
}

pub(crate) fn write(
    folder: &DataFolder,
    boards: &Boards,
    files: &Files,
    runtime: &Handle,
    out: &mut dyn Write,
) -> Result<(), Error> {
    out.write_all(&[MAGIC, &[BACKUP_VERSION]].concat())?;
    let mut out = Items { out, hash: blake3::Hasher::new() };
    out.put(&Item::Settings { url: folder.read(URL)?.to_vec(), signup_token: folder.signup_token()?.to_vec() })?;

    let (mut ids, pointers) = {
        let _settled = boards.settled();
        (boards.store.boards()?, boards.store.home_pointers()?)
    };
    // Home boards go last, so that each lists every board that its member is on in this backup.
    ids.sort_by_cached_key(|board| boards.log(*board).is_ok_and(|log| log.is_some_and(|log| log.roster().is_home())));
    for board in ids {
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
                Content::Present(_) => {
                    files.extend(header.files.iter().map(|id| StoredFile { board, device: header.author, id: *id }))
                }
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
        match &item {
            Item::End(end) => return if hash.finalize() == *end { Ok(contents) } else { Err(Error::BadBackup) },
            Item::Records { records, last, .. } => {
                (contents.records, contents.boards) =
                    (contents.records + records.len() as u64, contents.boards + u64::from(*last))
            }
            Item::Chunk(_, index, _) => contents.files += u64::from(*index == 0),
            Item::Settings { .. } | Item::Pointer(..) => {}
        }
        hash.update(&bytes);
        take(item)?;
    }
}

/// Makes `data` the relay in a backup, with every record admitted again, and every board taking only
/// repairs. With `replace`, a relay that is there already is set aside in a folder inside it.
pub fn restore(data: &Path, backup: impl Read, replace: bool) -> Result<Contents, Error> {
    let occupied = DataFolder::open(data).is_ok();
    if occupied && !replace {
        return Err(Error::Occupied(data.into()));
    }
    let folder = DataFolder::create(data)?;
    let _not_running = folder.lock()?;
    let staging = tempfile::TempDir::with_prefix_in("restoring-", data)?;
    let contents = fill(&DataFolder::create(staging.path())?, backup)?;

    // The URL goes first and comes last: without it, the folder is no relay.
    let (names, aside) =
        ([URL, SIGNUP_TOKEN, "store", "files"], data.join(format!("before-restore-{}", crate::now().0)));
    fs::create_dir(&aside)?;
    for name in names.into_iter().filter(|name| data.join(name).exists()) {
        fs::rename(data.join(name), aside.join(name))?;
    }
    if !occupied {
        fs::remove_dir(aside.join("store")).and_then(|()| fs::remove_dir(&aside)).ok();
    }
    names.into_iter().rev().try_for_each(|name| fs::rename(staging.path().join(name), data.join(name)))?;
    File::open(folder.path())?.sync_all()?;
    Ok(contents)
}

fn fill(folder: &DataFolder, backup: impl Read) -> Result<Contents, Error> {
    let (boards, files, runtime) = (Boards::new(Store::open(folder)?), Files::open(folder)?, Runtime::new()?);
    let commit = |work: Work| {
        let mut group = Group::new(&boards);
        Failure::split(group.take(work))?.map_err(|_| Error::BadBackup)?;
        group.commit()
    };
    read(backup, |item| match item {
        Item::Settings { url, signup_token } => {
            folder.write(URL, &url).and_then(|()| folder.write(SIGNUP_TOKEN, &signup_token))
        }
        Item::Records { board, records, last } => {
            commit(Work::Board(board, BoardWork::Repair { records, last, by_owner: true }))
        }
        Item::Chunk(file, index, bytes) => runtime.block_on(files.put(file, index, bytes)),
        Item::Pointer(key, pointer) => commit(Work::SetHome(key, pointer)),
        Item::End(_) => Ok(()),
    })
}
