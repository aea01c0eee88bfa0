//! How an operator's command reaches a running relay, whose store no other process can open.
//!
//! The relay listens on a loopback port of its own, and leaves the port and a random token in an
//! owner-only file in its data folder.

use std::io::{self, BufWriter, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hush_proto::codec;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Handle, Runtime};
use tokio::time::timeout;

use crate::boards::Boards;
use crate::files::Files;
use crate::server::Shared;
use crate::{DataFolder, Error, Report, Store, backup};

const FILE: &str = "control";
const TIME_TO_ASK: Duration = Duration::from_secs(2);
const TASK_BYTES: u64 = 64;

type Token = [u8; 32];

/// What an operator can have written out.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Task {
    Inspect { records: u64 },
    Backup,
}

impl Task {
    /// Has the relay in `data` do this, or does it on its store if it is not running. An error in a
    /// running relay shows as output that is cut short.
    pub fn run(self, data: &Path, out: &mut dyn Write) -> Result<(), Error> {
        let folder = DataFolder::open(data)?;
        match Store::open(&folder) {
            Ok(store) => {
                self.write(&folder, &Boards::new(store), &Files::open(&folder)?, Runtime::new()?.handle(), out)
            }
            Err(Error::InUse(_)) => {
                let (port, token): (u16, Token) = codec::decode(&folder.read(FILE)?)?;
                let mut stream = std::net::TcpStream::connect(SocketAddr::from((Ipv4Addr::LOCALHOST, port)))?;
                stream.write_all(&codec::encode(&(token, self)))?;
                stream.shutdown(std::net::Shutdown::Write)?;
                Ok(io::copy(&mut stream, out).map(drop)?)
            }
            Err(error) => Err(error),
        }
    }

    fn write(
        self,
        folder: &DataFolder,
        boards: &Boards,
        files: &Files,
        runtime: &Handle,
        out: &mut dyn Write,
    ) -> Result<(), Error> {
        let mut out = BufWriter::new(out);
        match self {
            Self::Inspect { records } => out.write_all(&codec::encode(&Report::of(boards, records)?))?,
            Self::Backup => backup::write(folder, boards, files, runtime, &mut out)?,
        }
        Ok(out.flush()?)
    }
}

pub(crate) struct Control {
    listener: TcpListener,
    token: Token,
}

impl Control {
    pub fn bind(folder: &DataFolder) -> Result<Self, Error> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let token: Token = crate::random();
        folder.write(FILE, &codec::encode(&(listener.local_addr()?.port(), token)))?;
        Ok(Self { listener: TcpListener::from_std(listener)?, token })
    }

    pub async fn serve(self, relay: Arc<Shared>) {
        loop {
            match self.listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(answer(stream, self.token, relay.clone()))),
                Err(_) => tokio::time::sleep(TIME_TO_ASK).await,
            }
        }
    }
}

async fn answer(mut stream: TcpStream, token: Token, relay: Arc<Shared>) -> Option<()> {
    let mut asked = Vec::new();
    timeout(TIME_TO_ASK, (&mut stream).take(TASK_BYTES).read_to_end(&mut asked)).await.ok()?.ok()?;
    let (offered, task): (Token, Task) = codec::decode(&asked).ok()?;
    bool::from(offered.ct_eq(&token)).then_some(())?;

    let (mut stream, runtime) = (stream.into_std().ok()?, Handle::current());
    stream.set_nonblocking(false).and(stream.set_write_timeout(Some(hush_proto::limits::PATIENCE))).ok()?;
    let write = move || task.write(&relay.folder, &relay.boards, &relay.files, &runtime, &mut stream);
    let written = tokio::task::spawn_blocking(write).await.ok()?;
    written.inspect_err(|error| tracing::error!(%error, "could not do what the operator asked")).ok()
}
