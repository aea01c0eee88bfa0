//! How an operator's command reaches a running relay, whose store no other process can open.
//!
//! The relay listens on a loopback port of its own, and leaves the port and a random token in an
//! owner-only file in its data folder.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use hush_proto::codec;
use subtle::ConstantTimeEq;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use crate::boards::Boards;
use crate::{DataFolder, Error, Report};

const FILE: &str = "control";
const TIME_TO_ASK: Duration = Duration::from_secs(2);

type Token = [u8; 32];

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

    pub async fn serve(self, boards: Arc<Boards>) {
        loop {
            match self.listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(answer(stream, self.token, boards.clone()))),
                Err(_) => tokio::time::sleep(TIME_TO_ASK).await,
            }
        }
    }
}

async fn answer(mut stream: TcpStream, token: Token, boards: Arc<Boards>) -> Option<()> {
    let mut offered: Token = [0; 32];
    let ask = async {
        stream.read_exact(&mut offered).await?;
        stream.read_u64().await
    };
    let records = timeout(TIME_TO_ASK, ask).await.ok()?.ok()?;
    bool::from(offered.ct_eq(&token)).then_some(())?;
    let report = tokio::task::spawn_blocking(move || Report::of(&boards, records)).await.ok()?;
    let report = report.inspect_err(|error| tracing::error!(%error, "could not inspect the store")).ok()?;
    stream.write_all(&codec::encode(&report)).await.ok()
}

/// Asks the relay that is running in `folder` for its report.
pub(crate) fn ask_for_report(folder: &DataFolder, records: u64) -> Result<Report, Error> {
    let (port, token): (u16, Token) = codec::decode(&folder.read(FILE)?)?;
    let mut stream = std::net::TcpStream::connect(SocketAddr::from((Ipv4Addr::LOCALHOST, port)))?;
    stream.write_all(&[&token[..], &records.to_be_bytes()].concat())?;
    let mut reply = Vec::new();
    stream.read_to_end(&mut reply)?;
    Ok(codec::decode(&reply)?)
}
