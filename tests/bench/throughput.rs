//! Durable, acknowledged appends to one board, from many devices at once.

use std::time::{Duration, Instant};

use hush_board::{Byline, Event, Kind, OpId, Post};
use hush_keys::{EpochKey, random};
use hush_proto::wire::{Cursor, Pass, Request, Response};
use hush_proto::{Action, Parsed, Record, Role, Seq, Time};
use hush_sdk::{Client, NewPost, Options};
use hush_tests::{Actor, Forge, Wire};

use crate::corpus::Corpus;
use crate::fixture::Fixture;
use crate::measure::{heading, median, millis, rate, row};

const DEVICES: usize = 64;
const APPENDS_EACH: usize = 400;
const CLIENTS: usize = 16;
const POSTS_EACH: usize = 100;

pub fn report(corpus: &mut Corpus) {
    heading(["One board", "Result"].map(String::from));
    row(
        &format!("The relay alone: {DEVICES} devices, each waiting for its acknowledgement"),
        [rate(DEVICES * APPENDS_EACH, relay_alone(corpus))],
    );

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
fn relay_alone(corpus: &mut Corpus) -> Duration {
    let board = Fixture::new(0, corpus);
    let (url, owner) = (format!("ws://{}", board.server.address), Actor::of(&board.members[0]));
    let mut wire = Wire::open(&url, &owner);
    let mut forge = wire.fetch(board.members[0].field(&["boards"], "/boards/0/id").parse().unwrap()).unwrap();

    let join = |_| {
        let (device, secret) = (Actor::stranger(), hush_keys::InviteSecret::generate());
        let invite = owner.sign(
            &forge.header(&owner, Action::Invite { key: secret.verify_key(), role: Role::Member, expires: Time::MAX }),
        );
        let link = Parsed::new(invite.clone()).unwrap().link();
        wire.append(&mut forge, invite).unwrap();
        let mut own = Wire::open(&url, &device);
        let signature = secret.sign(&own.challenge.invite_digest(forge.board(), device.id));
        own.call(&Request::Present(Pass::Invite { board: forge.board(), key: secret.verify_key(), signature }))
            .unwrap();
        let join = device.sign(&forge.header(&device, forge.joining(&device, &(secret, link))));
        own.append(&mut forge, join).unwrap();
        (device, own)
    };
    let devices: Vec<_> = (0..DEVICES).map(join).collect();
    let work = devices.into_iter().map(|(device, wire)| (wire, chain(&forge, &device, corpus))).collect();

    let cursor = Cursor { board: forge.board(), after: Seq(u64::MAX) };
    together(work, |(mut wire, records)| {
        for record in records {
            let answer = wire.call(&Request::Append { cursor, records: vec![record], same_keys: false });
            assert!(matches!(answer, Some(Response::Appended { verdict: Ok(()), .. })), "{answer:?}");
        }
    })
}

fn chain(forge: &Forge, device: &Actor, corpus: &mut Corpus) -> Vec<Record> {
    let (key, mut prev) = (EpochKey::generate(), forge.header(device, Action::Event).prev);
    let sign = |_| {
        let kind = Kind::Post(Box::default());
        let event =
            Event::encode(OpId(random()), kind, &Byline::default(), &Post { text: corpus.text(), ..Post::default() });
        let record =
            device.sign_event(&hush_proto::Header { prev, ..forge.header(device, Action::Event) }, &key, &event);
        prev = Parsed::new(record.clone()).unwrap().link();
        record
    };
    (0..APPENDS_EACH).map(sign).collect()
}

fn together<T: Send>(work: Vec<T>, run: impl Fn(T) + Sync) -> Duration {
    let start = Instant::now();
    std::thread::scope(|scope| work.into_iter().for_each(|work| drop(scope.spawn(|| run(work)))));
    start.elapsed()
}
