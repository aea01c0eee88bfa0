use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use hush_proto::Violation;
use hush_proto::codec::Malformed;
use hush_proto::wire::Refusal;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("could not listen on {0}: {1}")]
    Listen(SocketAddr, io::Error),
    #[error("another relay is using {0}")]
    InUse(PathBuf),
    #[error("no relay has run there")]
    NoRelay,
    #[error("the relay needs somewhere for its records and its files")]
    NoPlace,
    #[error("that is not the file store that this relay has had{}", .0.as_ref().map(|mark| format!(": it lacks the object {mark}")).unwrap_or_default())]
    OtherFiles(Option<String>),
    #[error("a file store is a folder, or s3://BUCKET/PREFIX")]
    BadFileStore,
    #[error("the database failed: {0}")]
    Database(String),
    #[error("a restore into this database did not finish")]
    HalfRestored,
    #[error("the relay would speak plain WebSocket beyond loopback")]
    Plain,
    #[error("could not use {0} for TLS: {1}")]
    Certificate(PathBuf, String),
    #[error("no one member of this relay has that id")]
    NoSuchMember,
    #[error("the running relay did not answer")]
    Unanswered,
    #[error("could not use {0}: {1}")]
    Folder(PathBuf, io::Error),
    #[error("the relay's store has format version {0}, which this version of hush does not know")]
    UnknownVersion(u32),
    #[error("a relay is there already")]
    Occupied,
    #[error("the backup is cut short, damaged, or not a backup")]
    BadBackup,
    #[error("the backup has format version {0}, which this version of hush does not know")]
    UnknownBackupVersion(u8),
    #[error("the relay is stopping")]
    Stopping,
    #[error("the relay's store is damaged")]
    Damaged,
    #[error("the relay's store failed: {0}")]
    Store(#[from] sled::Error),
    #[error("the relay's file store failed: {0}")]
    Files(#[from] object_store::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<Malformed> for Error {
    fn from(_: Malformed) -> Self {
        Self::Damaged
    }
}

/// For records read back from the store, which were admitted when they were written.
impl From<Violation> for Error {
    fn from(_: Violation) -> Self {
        Self::Damaged
    }
}

/// Why a request got no ordinary answer.
#[derive(Debug)]
pub(crate) enum Failure {
    /// The peer is told, and the relay goes on.
    Refused(Refusal),
    Relay(Error),
}

impl Failure {
    /// Tells the peer's fault from the relay's.
    pub fn split<T>(result: Result<T, Self>) -> Result<Result<T, Refusal>, Error> {
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(Self::Refused(refusal)) => Ok(Err(refusal)),
            Err(Self::Relay(error)) => Err(error),
        }
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Violation> for Failure {
    fn from(violation: Violation) -> Self {
        Self::Refused(violation.into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Relay(error)
    }
}
