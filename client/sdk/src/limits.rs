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

/// A session's status is cut at this.
pub const STATUS_CHARACTERS: usize = 200;
/// On one board: its schedules, and one member's triggers.
pub const SCHEDULES: usize = 64;
pub const TRIGGERS: usize = 64;
/// The agent devices of a member that read their triggers. Each needs a wrap in the record.
pub const AGENTS_TOLD: usize = 16;
/// How late a schedule's task is still posted, and how old an event may be and still fire a trigger.
pub const MISSED_SCHEDULE: Duration = Duration::from_secs(7 * 24 * 60 * 60);
pub const MISSED_TRIGGER: Duration = Duration::from_secs(24 * 60 * 60);
/// What a dispatched run reads on stdin. A pipe holds this much with no one reading it.
pub const DISPATCHED_BYTES: usize = 60 * KIB;
/// A reply that ends this many by agents in a row starts no run.
pub const AGENT_EXCHANGE: usize = 8;
/// Of a run on a member's machine.
pub const RUN_TIME: Duration = Duration::from_secs(10 * 60);
pub const RUN_OUTPUT_BYTES: usize = 24 * KIB;

pub const TIME_TO_CONNECT: Duration = Duration::from_secs(5);
/// How long the relay may be silent, beyond the time that it was asked to wait.
pub const PATIENCE: Duration = Duration::from_secs(15);
