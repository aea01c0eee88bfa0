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
    #[error("{0} holds no relay")]
    NoRelay(PathBuf),
    #[error("could not use {0}: {1}")]
    Folder(PathBuf, io::Error),
    #[error("the relay's store has format version {0}, which this version of hush does not know")]
    UnknownVersion(u8),
    #[error("{0} already holds a relay")]
    Occupied(PathBuf),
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
