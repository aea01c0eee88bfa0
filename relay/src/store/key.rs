//! What the relay keeps, and under which key.

use hush_proto::wire::Slot;
use hush_proto::{BoardId, MemberId, Seq, VerifyKey};

use crate::files::StoredFile;

/// One kind of value, and the id that it is kept under.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    /// The embedded store's format.
    Version,
    /// The relay's `Settings`.
    Settings,
    /// It is there until a restore is complete.
    Restoring,
    /// A `Stamped` record.
    Record(BoardId, Seq),
    /// A recent `Hosted` log, so that loading a board replays only the records since.
    Snapshot(BoardId),
    /// A board's `Mark`.
    Mark(BoardId),
    /// A member, and the id of their home board.
    Home(MemberId),
    /// How many boards a member has created.
    Created(MemberId),
    Login(MemberId, Slot),
    /// A recovery key, and its `HomePointer`.
    Recovery(VerifyKey),
    /// A file's `Upload`.
    Upload(StoredFile),
    /// A file that no record names, and when it last grew.
    Unnamed(StoredFile),
    /// A file that is to be deleted, and may still be in the file store.
    Doomed(StoredFile),
}

impl Key {
    /// A one-byte table and an id. The keys of one table have one length, and sort as their ids do.
    pub(super) fn bytes(self) -> Vec<u8> {
        let of_file = |table: &[u8], StoredFile { board, device, id }| [table, &board.0, &device.0, &id.0].concat();
        match self {
            Self::Version => b"v".to_vec(),
            Self::Settings => b"o".to_vec(),
            Self::Restoring => b"p".to_vec(),
            Self::Record(board, seq) => [&b"r"[..], &board.0, &seq.0.to_be_bytes()].concat(),
            Self::Snapshot(board) => [&b"s"[..], &board.0].concat(),
            Self::Mark(board) => [&b"m"[..], &board.0].concat(),
            Self::Home(member) => [&b"h"[..], &member.0].concat(),
            Self::Created(member) => [&b"c"[..], &member.0].concat(),
            Self::Login(member, slot) => [&b"l"[..], &member.0, &slot.0].concat(),
            Self::Recovery(key) => [&b"k"[..], &key.0].concat(),
            Self::Upload(file) => of_file(b"f", file),
            Self::Unnamed(file) => of_file(b"u", file),
            Self::Doomed(file) => of_file(b"d", file),
        }
    }
}
