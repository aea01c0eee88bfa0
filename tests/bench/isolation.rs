//! What one reader that never reads and one writer at the rate limit cost everyone else.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use hush_proto::wire::{Cursor, Request};
use hush_proto::{Action, Seq, codec};
use hush_sdk::{Client, NewPost, Options};
use hush_tests::{Actor, Wire};

use crate::corpus::Corpus;
use crate::fixture::Fixture;
use crate::measure::{heading, median, megabytes, millis, peak_memory, rate, row};

const PERIOD: Duration = Duration::from_secs(10);
const PERIODS: u32 = 3;
const PAUSE: Duration = Duration::from_millis(10);

pub fn report(corpus: &mut Corpus) {
    let board = Fixture::new(5000, corpus);
    let (url, actor) = (format!("ws://{}", board.server.address), Actor::of(&board.members[0]));
    let id = board.members[0].field(&["boards"], "/boards/0/id").parse().unwrap();
    let reader = Actor::of(&board.enrol("reader"));
    let bystander = hush_tests::Device::at(board.members[0].home.with_file_name("bystander"));
    bystander.run(&["init", "bystander", "--relay", &board.server.signup]).ok();
    bystander.run(&["create", "quiet"]).ok();

    let mut client = Client::open(Options::in_home(&bystander.home)).unwrap();
    let (done, appended) = (AtomicBool::new(false), AtomicUsize::new(0));
    let mut period = |name: String| {
        let (start, mut times) = (Instant::now(), Vec::new());
        while start.elapsed() < PERIOD {
            let (text, start) = (corpus.text(), Instant::now());
            client.post(NewPost { text, ..NewPost::default() }).unwrap();
            times.push(start.elapsed());
            std::thread::sleep(PAUSE);
        }
        let flood = rate(appended.swap(0, Ordering::SeqCst), start.elapsed());
        row(&name, [millis(median(times)), megabytes(peak_memory(board.server.process.id())), flood]);
    };
    heading(["", "A `post` on another board", "The relay's peak memory", "The writer's appends"].map(String::from));
    period("Quiet".into());

    let mut deaf = Wire::open(&url, &reader);
    let fetch = codec::encode(&Request::Fetch { cursors: vec![Cursor { board: id, after: Seq(0) }], hold: 0 });
    (0..500).for_each(|_| deaf.send(&fetch).unwrap());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut wire = Wire::open(&url, &actor);
            let mut forge = wire.fetch(id).unwrap();
            while !done.load(Ordering::SeqCst) {
                let record = actor.sign(&forge.header(&actor, Action::Event));
                wire.append(&mut forge, record).unwrap();
                appended.fetch_add(1, Ordering::SeqCst);
            }
        });
        (1..=PERIODS).for_each(|number| period(format!("With both, to {:?}", PERIOD * number)));
        done.store(true, Ordering::SeqCst);
    });
}
