//! Durable, acknowledged appends to one board, from many devices at once.

use std::time::{Duration, Instant};

use hush_proto::wire::{Cursor, Request, Response};
use hush_proto::{Record, Seq};
use hush_sdk::{Client, NewPost, Options};
use hush_tests::{Forge, Wire};

use crate::corpus::Corpus;
use crate::crowd::{Chain, Crowd};
use crate::fixture::Fixture;
use crate::measure::{heading, median, millis, rate, row, together};

pub const DEVICES: usize = 64;
pub const APPENDS_EACH: usize = 400;
const CLIENTS: usize = 16;
const POSTS_EACH: usize = 100;

pub fn report(corpus: &mut Corpus) {
    heading(["One board", "Result"].map(String::from));
    let board = Fixture::new(0, corpus);
    let mut clients: Vec<_> = (0..CLIENTS)
        .map(|number| Client::open(Options::in_home(&board.enrol(&format!("writer-{number}")).home)).unwrap())
        .collect();
    let mut post = |client: &mut Client| {
        let (text, start) = (corpus.text(), Instant::now());
        client.post(NewPost { text, ..NewPost::default() }).unwrap();
        start.elapsed()
    };
    row(
        "One `post` through the sdk, on a warm connection",
        [millis(median((0..POSTS_EACH).map(|_| post(&mut clients[0])).collect()))],
    );

    let work = clients.into_iter().map(|client| (client, (0..POSTS_EACH).map(|_| corpus.text()).collect::<Vec<_>>()));
    let time = together(work.collect(), |(mut client, texts)| {
        texts.into_iter().for_each(|text| drop(client.post(NewPost { text, ..NewPost::default() }).unwrap()));
    });
    row(
        &format!("{CLIENTS} sdk clients, each also storing and indexing the others' posts"),
        [rate(CLIENTS * POSTS_EACH, time)],
    );
}

/// The records are signed beforehand, and the devices ask for none back.
pub fn relay_alone(corpus: &mut Corpus) -> Duration {
    let board = Fixture::new(0, corpus);
    let Crowd { forge, members, .. } = Crowd::join(&board, DEVICES);
    let sign = |(device, wire)| {
        let mut chain = Chain::new(&forge, &device);
        (wire, (0..APPENDS_EACH).map(|_| chain.post(corpus.text())).collect::<Vec<_>>())
    };
    together(members.into_iter().map(sign).collect(), |(mut wire, records)| {
        records.into_iter().for_each(|record| append(&mut wire, &forge, vec![record]))
    })
}

pub fn append(wire: &mut Wire, forge: &Forge, records: Vec<Record>) {
    let answer = wire.call(&Request::Append {
        cursor: Cursor { board: forge.board(), after: Seq(u64::MAX) },
        records,
        same_keys: false,
    });
    assert!(matches!(answer, Some(Response::Appended { verdict: Ok(()), .. })), "{answer:?}");
}
