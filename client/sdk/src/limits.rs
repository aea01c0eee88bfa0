//! The limits of a client. docs/limits.md lists them, beside those of the log and the relay.

use std::time::Duration;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// An event's content, as JSON.
pub const EVENT_BYTES: usize = hush_proto::limits::CONTENT_BYTES - 16;
/// A file that becomes a document, as JSON. The rest of an event is left for its name.
pub const DOCUMENT_BYTES: usize = EVENT_BYTES - 4 * KIB;
/// With a wrap for each device that a member can have, a payload of this size fits in a record.
/// A larger secret goes as a file.
pub const PAYLOAD_BYTES: usize = 48 * KIB - 8;
pub const SEAL_LABEL_BYTES: usize = 256;
/// The largest secret that is given out in one piece.
pub const IN_MEMORY_BYTES: usize = 8 * MIB;
/// Linux's limit for one variable, with its name.
pub const VARIABLE_BYTES: usize = 128 * KIB - 2;
/// The largest attached file that the secret filter reads.
pub const SCREENED_FILE_BYTES: usize = MIB;
pub const QUERY_BYTES: usize = 16 * KIB;
/// Of a document or a setting.
pub const NAME_CHARACTERS: usize = 128;
pub const MEMORY_CHARACTERS: usize = 280;
pub const JOB_TITLE_CHARACTERS: usize = 64;
/// The diff of a change card. The secret filter reads all of it.
pub const DIFF_BYTES: usize = SCREENED_FILE_BYTES;
pub const IMPORT_BYTES: usize = 1024 * MIB;

pub const TIME_TO_CONNECT: Duration = Duration::from_secs(5);
/// How long the relay may be silent, beyond the time that it was asked to wait.
pub const PATIENCE: Duration = Duration::from_secs(15);
