//! The limits of the protocol and of the relay. docs/limits.md lists them.

use std::time::Duration;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// The encrypted content of one record, with its padding and tag.
pub const CONTENT_BYTES: usize = 128 * KIB + 16;
pub const SKELETON_BYTES: usize = 4 * KIB;
/// One header. Only a long list of statements comes near it.
pub const HEADER_BYTES: usize = 2 * MIB;
pub const FILES_PER_RECORD: usize = 16;

/// The plaintext in each chunk of a file but the last.
pub const CHUNK_BYTES: usize = 2 * MIB;
/// A chunk is written to a file in pieces of this. For a whole one Linux takes a huge page, which a virtual machine
/// has often handed back to its host, and then the write takes ten times as long.
pub const WRITE_BYTES: usize = 64 * KIB;
/// The step that small files are padded to.
pub const LEAST_CHUNK_BYTES: usize = 4 * KIB;
/// What encryption adds to a chunk: a nonce and a tag.
pub const CHUNK_OVERHEAD: usize = 19 + 16;

/// One WebSocket message, in either direction.
pub const FRAME_BYTES: usize = 16 * MIB;
/// The relay stops adding records to a reply once it holds this much.
pub const PAGE_BYTES: usize = 8 * MIB;
pub const RECORDS_PER_APPEND: usize = 4096;
pub const BOARDS_PER_FETCH: usize = 4096;

/// Live person devices of one member. A seal is wrapped to each.
pub const PERSON_DEVICES: usize = 32;
/// Devices of one member on one board, those that are gone included.
pub const DEVICES_PER_MEMBER: usize = 1024;
pub const LIVE_DEVICES_PER_BOARD: usize = 4096;
pub const OPEN_INVITES: usize = 4096;
/// Epochs that one `NeedKey` asks for.
pub const NEEDED_EPOCHS: usize = 1024;
/// WebSocket pings and pongs between two messages.
pub const PINGS: usize = 1024;
/// Events that one `Purge` names.
pub const PURGED_EVENTS: usize = 1024;

pub const LOGIN_REQUEST_BYTES: usize = 4 * KIB;
pub const LOGIN_ANSWER_BYTES: usize = 2 * MIB;
pub const LOGINS_PER_MEMBER: usize = 64;

/// Boards that one member may create on a relay.
pub const BOARDS_PER_MEMBER: u32 = 4000;
/// The records and files of one board, unless the relay's operator says otherwise.
pub const BOARD_QUOTA: u64 = 100 << 30;
pub const CONNECTIONS: usize = 50_000;
/// Connections that have not shown that they belong. Past this, the oldest makes room.
pub const STRANGERS: usize = 1024;
/// What such a connection may send as one message, and how long it may stay.
pub const STRANGER_FRAME_BYTES: usize = 16 * KIB;
pub const STRANGER_STAY: Duration = Duration::from_secs(60);
pub const TIME_TO_AUTHENTICATE: Duration = Duration::from_secs(10);
/// How long a peer may take to send its next request, or to read a reply.
pub const PATIENCE: Duration = Duration::from_secs(300);
pub const INVITES_PER_CONNECTION: usize = 64;
/// For one device. An append counts once more for each [`RECORDS_PER_REQUEST`] of its records.
pub const REQUESTS_A_SECOND: u32 = 500;
pub const REQUEST_BURST: u32 = 2000;
pub const RECORDS_PER_REQUEST: usize = 32;
/// How far ahead of the relay's clock the stamps of a repair may be.
pub const CLOCK_LEAD: Duration = Duration::from_secs(10 * 60);
