//! What an operation has to tell besides its result.

use std::fmt;

/// Names in a notice are other people's text. Show them as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// Unread entries are for this reader. `count` stops at a hundred.
    Addressed {
        board: String,
        count: usize,
        seq: u64,
        author: String,
        entry_type: &'static str,
    },
    Joined {
        board: String,
        member: String,
    },
    Departed {
        board: String,
        member: String,
    },
    DeviceAdded {
        name: String,
        id: String,
    },
    DeviceRevoked {
        name: String,
        id: String,
    },
    /// Another member's devices changed.
    DevicesChanged {
        board: String,
        member: String,
    },
    KeyRotated {
        board: String,
    },
    /// This device is no longer on the board.
    Out {
        board: String,
    },
    /// The result comes from the local copy.
    Offline {
        cause: String,
    },
    Reconnecting {
        cause: String,
    },
    /// The local copy does not hold all that the board does.
    Partial {
        board: String,
    },
    Stopped {
        board: String,
    },
    /// The relay's clock is this many seconds ahead, or behind if negative.
    ClockSkew {
        seconds: i64,
    },
    /// A new passphrase will not be asked for, for a time.
    Unlocked,
    /// A saved job has gone out.
    Sent {
        what: String,
    },
    /// A saved job has gone out, and did not count: the board had moved on.
    Overtaken {
        what: String,
    },
    /// Entries are unread on the board that was just written to. `count` stops at a hundred.
    Unread {
        board: String,
        count: usize,
    },
    /// A command has been started for an entry, by `dispatch` or `host`.
    RunStarted {
        seq: u64,
        board: String,
    },
    RunEnded {
        seq: u64,
        code: Option<i32>,
    },
    RunFailed {
        seq: u64,
        cause: String,
    },
    /// A saved seal was dropped, since its time ran out.
    ExpiredUnsent,
    /// A seal that opens once is claimed, and was not delivered.
    Claimed {
        seq: u64,
    },
    /// A recovery phrase was made on another device.
    PhraseMade,
    /// A saved job cannot go out.
    Stuck {
        job: u64,
        what: String,
        cause: String,
    },
}

impl Notice {
    /// A stable word for scripts.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Addressed { .. } => "addressed",
            Self::Joined { .. } => "joined",
            Self::Departed { .. } => "departed",
            Self::DeviceAdded { .. } => "device_added",
            Self::DeviceRevoked { .. } => "device_revoked",
            Self::DevicesChanged { .. } => "devices_changed",
            Self::KeyRotated { .. } => "key_rotated",
            Self::Out { .. } => "out",
            Self::Offline { .. } => "offline",
            Self::Reconnecting { .. } => "reconnecting",
            Self::Partial { .. } => "partial",
            Self::Stopped { .. } => "stopped",
            Self::ClockSkew { .. } => "clock_skew",
            Self::Unlocked => "unlocked",
            Self::Sent { .. } => "sent",
            Self::Overtaken { .. } => "overtaken",
            Self::Unread { .. } => "unread",
            Self::RunStarted { .. } => "run_started",
            Self::RunEnded { .. } => "run_ended",
            Self::RunFailed { .. } => "run_failed",
            Self::ExpiredUnsent => "expired_unsent",
            Self::Claimed { .. } => "claimed",
            Self::PhraseMade => "phrase_made",
            Self::Stuck { .. } => "stuck",
        }
    }

    /// Whether it is about who holds a board's key.
    pub fn is_about_keys(&self) -> bool {
        use Notice::{Departed, DeviceAdded, DeviceRevoked, DevicesChanged, Joined, KeyRotated, Out, PhraseMade};
        matches!(
            self,
            Joined { .. }
                | Departed { .. }
                | DeviceAdded { .. }
                | DeviceRevoked { .. }
                | DevicesChanged { .. }
                | KeyRotated { .. }
                | Out { .. }
                | PhraseMade
        )
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Addressed { board, count, seq, author, entry_type } => {
                write!(f, "#{seq} on {board} is for you ({entry_type} from @{author})")?;
                if *count > 1 {
                    write!(f, ", and {} more", count - 1)?;
                }
                f.write_str(if *entry_type == "approval" { ": `hush approval list`" } else { ": `hush read`" })
            }
            Self::Joined { board, member } => write!(f, "@{member} joined {board}, and can read all of it"),
            Self::Departed { board, member } => write!(f, "@{member} is no longer on {board}"),
            Self::DeviceAdded { name, id } => {
                write!(f, "you have a new device, \"{name}\"; if it is not yours, run `hush keys revoke {id}`")
            }
            Self::DeviceRevoked { name, id } => write!(f, "your device \"{name}\" ({id}) was revoked"),
            Self::DevicesChanged { board, member } => write!(f, "@{member}'s devices on {board} changed"),
            Self::KeyRotated { board } => write!(f, "{board} has a new key"),
            Self::Out { board } => write!(f, "this device is no longer on {board}; this is its copy from before"),
            Self::Offline { cause } => write!(f, "{cause}; this is the local copy, which may be behind"),
            Self::Reconnecting { cause } => write!(f, "{cause}; trying again"),
            Self::Partial { board } => {
                write!(f, "this answer is partial: this device cannot yet read all of {board}; run `hush sync`")
            }
            Self::Stopped { board } => {
                write!(f, "{board} is stopped because the relay misbehaved; `hush sync` says how")
            }
            Self::ClockSkew { seconds } => {
                let by = jiff::SignedDuration::from_mins(seconds.abs() / 60);
                let way = if *seconds > 0 { "ahead of" } else { "behind" };
                write!(f, "the relay's clock is {by:#} {way} this machine's; one of the two needs setting")
            }
            Self::Unlocked => {
                f.write_str("this home stays unlocked for 8 hours, or until `hush lock`; then `hush unlock`")
            }
            Self::ExpiredUnsent => f.write_str("a seal in the outbox expired before it could be sent, and was dropped"),
            Self::Claimed { seq } => write!(
                f,
                "#{seq} now opens on this device alone, which keeps its key until `hush unseal {seq}` succeeds"
            ),
            Self::PhraseMade => {
                f.write_str("a recovery phrase was made for you; if not by you, `hush keys recovery` says what to do")
            }
            Self::Sent { what } => write!(f, "sent from the outbox: {what}"),
            Self::Overtaken { what } => write!(f, "{what} was sent from the outbox too late, and changed nothing"),
            Self::Unread { board, count: 1 } => write!(f, "an entry on {board} is unread: `hush read`"),
            Self::Unread { board, count } => {
                write!(
                    f,
                    "{count}{} entries on {board} are unread: `hush read`",
                    if *count >= 100 { " or more" } else { "" }
                )
            }
            Self::RunStarted { seq, board } => write!(f, "started the run for #{seq} on {board}"),
            Self::RunEnded { seq, code: Some(code) } => write!(f, "the run for #{seq} exited with {code}"),
            Self::RunEnded { seq, code: None } => write!(f, "the run for #{seq} was ended"),
            Self::RunFailed { seq, cause } => write!(f, "trouble with the run for #{seq}: {cause}"),
            Self::Stuck { job, what, cause } => {
                write!(f, "cannot send {what}: {cause}; `hush outbox cancel {job}` drops it")
            }
        }
    }
}

/// How far a long operation has got, in records or bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub stage: Stage,
    pub done: u64,
    pub total: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Verifying,
    Decrypting,
    Sending,
    Uploading,
    Downloading,
}

/// Which passphrase is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passphrase {
    Present,
    /// An empty one declines to have any.
    New,
}

/// Hears what a [`Client`](crate::Client) has to tell while it works.
pub trait Observer: Send {
    fn notice(&self, notice: Notice);

    fn progress(&self, _progress: Progress) {}

    /// Whether no one wants the result any more. A wait then ends, within twenty seconds.
    fn has_given_up(&self) -> bool {
        false
    }

    /// Gives a passphrase, if there is anyone to ask.
    fn passphrase(&self, _which: Passphrase) -> Option<hush_keys::Secret> {
        None
    }
}

/// Hears nothing.
impl Observer for () {
    fn notice(&self, _: Notice) {}
}
