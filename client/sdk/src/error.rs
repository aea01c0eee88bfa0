//! What can go wrong. `advice.rs` gives each cause its code, outcome and next step.

use std::io;
use std::path::{Path, PathBuf};

use hush_board::Invalid;
use hush_keys::{CodeError, KeystoreError, PhraseError};
use hush_proto::Violation;
use hush_proto::link::LinkError;
use hush_proto::wire::Refusal;

use crate::{AgentError, WorkError};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A message may quote names that others chose. Show it as text. It never holds a secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    // This device.
    #[error("this user has no home directory")]
    NoHomeFolder,
    #[error("no device is set up in {0}")]
    NotSetUp(PathBuf),
    #[error("{0} already holds a device, and nothing was changed")]
    AlreadySetUp(PathBuf),
    #[error("this home is for the relay {ours}, and the link is for {theirs}")]
    OtherRelay { ours: String, theirs: String },
    #[error("could not use the keys in {home}: {source}")]
    Keystore { home: PathBuf, source: KeystoreError },
    #[error("{0} holds another device than the token's")]
    OtherDevice(PathBuf),
    #[error("a recovery was begun in this home, and is not finished")]
    Recovering,
    #[error("no passphrase was given")]
    NoPassphrase,
    #[error("this home has no passphrase, so it cannot be locked")]
    NothingToLock,
    #[error("could not write the output: {0}")]
    Output(io::Error),
    #[error("{0} changed while it was being read, so nothing was posted")]
    SourceChanged(PathBuf),
    #[error("could not run {program}: {cause}")]
    CannotRun { program: String, cause: String },
    #[error("could not use {path}: {source}")]
    File { path: PathBuf, source: io::Error },
    #[error("{0} already exists")]
    FileExists(PathBuf),
    #[error("the local store failed: {0}")]
    Store(#[from] rusqlite::Error),
    #[error("the local store is damaged")]
    DamagedStore,
    #[error("{what} has format version {version}, which this version of hush does not know")]
    NewerFormat { what: &'static str, version: u32 },

    #[error(transparent)]
    Work(#[from] WorkError),
    #[error(transparent)]
    Agent(#[from] AgentError),

    // What was typed.
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error(transparent)]
    Code(#[from] CodeError),
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(transparent)]
    Phrase(#[from] PhraseError),
    #[error("that is not a seq and a head")]
    BadPosition,
    #[error("{place} looks like {what}, which the whole board would read")]
    LooksSecret { place: String, what: &'static str },
    #[error("#{seq} cannot go in the environment: {cause}")]
    UnfitForEnvironment { seq: u64, cause: String },
    #[error("#{seq} has more than {limit} bytes, which is too much to give out this way")]
    SecretTooLarge { seq: u64, limit: usize },
    #[error("an own entry cannot be addressed to someone who cannot read it")]
    OwnToOthers,
    #[error("an agent device must be given its boards")]
    NeedsScope,
    #[error("that request is for a person device, which cannot be limited")]
    NotAnAgentRequest,
    #[error("an agent device cannot receive a seal that expires or opens once")]
    AgentsKeepSecrets,
    #[error("{name} is not the same member on all of {}", boards.join(", "))]
    WhichMember { name: String, boards: Vec<String> },
    #[error("@{0} is not the member that this device first knew by that handle")]
    HandleMoved(String),
    #[error("\"{0}\" is not a time")]
    BadTime(String),
    #[error("\"{0}\" is not a length of time")]
    BadDuration(String),
    #[error("the pattern is not a regular expression: {0}")]
    BadPattern(String),
    #[error("the {0} is empty")]
    Empty(&'static str),
    #[error("the {what} is over the limit of {limit} bytes")]
    TooLarge { what: &'static str, limit: usize },
    #[error("line {line} cannot be imported: {cause}")]
    BadLine { line: usize, cause: String },
    #[error("line {line} of {path} is not UTF-8 text")]
    NotText { path: PathBuf, line: usize },
    #[error("you have no handle yet to go by on a new board")]
    Nameless,
    #[error("@{0} used the invite first, and is on the board")]
    AlreadyJoined(String),
    #[error("it was cancelled in the outbox before it was sent")]
    Cancelled,
    #[error("you are on no board")]
    NoBoards,
    #[error("you have no board \"{name}\"")]
    NoSuchBoard { name: String, boards: Vec<String> },
    #[error("several boards could be meant: {}", .0.join(", "))]
    WhichBoard(Vec<String>),
    #[error("you already have a board named \"{0}\"")]
    BoardExists(String),
    #[error("there is no @{name} on {board}")]
    NoSuchMember { name: String, board: String, like: Option<String> },
    #[error("@{0} is taken on this board")]
    HandleTaken(String),
    #[error("there is no open invite for @{0}")]
    NoSuchInvite(String),
    #[error("there is no entry #{0}")]
    NoSuchEntry(u64),
    #[error("#{seq} is {is}, so it cannot be {done}")]
    WrongEntry { seq: u64, is: &'static str, done: &'static str },
    #[error("there is no device \"{0}\"")]
    NoSuchDevice(String),
    #[error("several devices could be meant: {}", .0.join(", "))]
    WhichDevice(Vec<String>),
    #[error("nothing numbered {0} can be cancelled in the outbox")]
    NoSuchJob(u64),

    // What is not allowed.
    #[error("this device is no longer on {0}")]
    Out(String),
    #[error("this device was revoked")]
    Revoked,
    #[error("that is the device that you are using")]
    RevokeSelf,
    #[error("a session cannot {0}")]
    NotForSessions(&'static str),
    #[error("#{0} is someone else's")]
    NotYours(u64),
    #[error("#{seq} is sealed for @{recipient}")]
    SealedForOther { seq: u64, recipient: String },
    #[error("#{seq} no longer opens: {why}")]
    SealGone { seq: u64, why: String },
    #[error("#{0} is not sealed for this device")]
    SealedForOtherDevice(u64),
    #[error("a recovery phrase was made {0}, and only that phrase can replace it")]
    HasPhrase(String),
    #[error("that is not this member's present recovery phrase")]
    WrongPhrase,
    #[error("this is your only device, and you have no recovery phrase")]
    LastDevice,
    #[error("the outbox holds writes that would be lost")]
    OutboxNotEmpty,
    #[error("#{0} does not open: its sender's program sealed it wrongly")]
    BadSeal(u64),
    /// This device's own record would break a rule, so it was not sent.
    #[error(transparent)]
    Rule(#[from] Violation),
    #[error("the relay refused: {0}")]
    Refused(Refusal),

    // The relay.
    #[error("could not reach the relay at {relay}: {cause}")]
    Unreachable { relay: String, cause: String },
    #[error("{0} has no TLS, so the network could see who writes when, and take connections over")]
    Plain(String),
    #[error("that needs the relay, and --offline was given")]
    Offline,
    #[error("the relay sent something that is not its protocol")]
    Garbled,
    #[error("the relay misbehaved, and {board} is stopped: {reason}")]
    Stopped { board: String, reason: String },
    #[error("the relay passed on a login request or answer that is not the one made")]
    ForgedLogin,
    #[error("the file of #{0} is cut short or altered, so none of it was given out")]
    BadFile(u64),
    #[error("the log of {board} fails the check: {how}")]
    Differs { board: String, how: String },
    #[error("the relay's log of {board} is not this device's at record {seq}, so one cannot extend the other")]
    Forked { board: String, seq: u64 },
    #[error("the relay does not let this device refill {0}")]
    RepairDenied(String),
    #[error("the transfer was cut: {0}")]
    TransferCut(Box<Error>),
    #[error("the board keeps changing under this write")]
    Contended,
    #[error("the revocation is not confirmed on {}", .0.join(", "))]
    Unconfirmed(Vec<String>),

    // Not yet.
    #[error("this device is not approved yet")]
    NotApproved { code: String },
    #[error("this device has not been given the key to {0} yet")]
    NoKey(String),
    #[error("@{0} is invited, but has not joined yet")]
    NotJoined(String),
    #[error("#{0} was sealed before this device was added, and its key has not reached it yet")]
    SealKeyPending(u64),
    #[error("no device of @{0} can receive this yet")]
    CannotReceive(String),
    #[error("nothing arrived in time")]
    TimedOut,
    #[error("{what} is saved in the outbox, and not yet in effect: {cause}")]
    Saved { job: u64, what: String, cause: Box<Error> },
}

impl Error {
    /// For `map_err`: names the file that an I/O error is about.
    pub fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), source }
    }

    pub(crate) fn is_wrong_key(&self) -> bool {
        matches!(self, Self::Store(error) if error.sqlite_error_code() == Some(rusqlite::ErrorCode::NotADatabase))
    }

    /// Whether the relay was simply not there.
    pub(crate) fn is_unreachable(&self) -> bool {
        matches!(self, Self::Unreachable { .. } | Self::Offline)
    }
}
