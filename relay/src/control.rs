//! How an operator's command reaches a running relay, whose store no other process can open.
//!
//! The relay listens on a loopback port of its own, and leaves the port and a random token in an
//! owner-only file in its data folder.

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use hush_proto::codec;
use subtle::ConstantTimeEq;
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Handle;
use tokio::time::timeout;

use crate::operator::Task;
use crate::server::Shared;
use crate::{DataFolder, Error};

const FILE: &str = "control";
const TIME_TO_ASK: Duration = Duration::from_secs(2);
const TASK_BYTES: u64 = 512;

type Token = [u8; 32];

/// Has the relay that runs in a folder do a task.
pub(crate) fn send(folder: &DataFolder, task: &Task, out: &mut dyn Write) -> Result<(), Error> {
    let (port, token): (u16, Token) = codec::decode(&folder.read(FILE)?)?;
    let mut stream =
        std::net::TcpStream::connect(SocketAddr::from((Ipv4Addr::LOCALHOST, port))).map_err(|_| Error::Unanswered)?;
    stream.write_all(&codec::encode(&(token, task)))?;
    stream.shutdown(std::net::Shutdown::Write)?;
    Ok(io::copy(&mut stream, out).map(drop)?)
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
    let write = move || {
        let written =
            task.write(&relay.boards, Some((&relay.files, &runtime)), &mut stream).and_then(|()| relay.reread_rest());
        written.map_err(|error| relay.metrics.fail(&error, "could not do what the operator asked")).ok()
    };
    tokio::task::spawn_blocking(write).await.ok()?
}
