//! What one relay holds: idle connections, listeners, and records.

use std::time::{Duration, Instant};

use hush_proto::wire::{Cursor, LONGEST_HOLD, Request, Response};
use hush_proto::{Seq, codec};
use hush_tests::{Server, Wire};

use crate::corpus::Corpus;
use crate::crowd::{Chain, Crowd};
use crate::fixture::Fixture;
use crate::measure::{disk_use, heading, megabytes, memory, millis, peak_memory, percentile, row, together};
use crate::throughput::append;

const LISTENERS: usize = 1000;
const IDLE: usize = 10_000;
const POSTS: usize = 30;
const WRITERS: usize = 4;
const BATCH: usize = 1000;

pub fn connections(corpus: &mut Corpus) {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let board = Fixture::new(0, corpus);
    let (Crowd { url, forge, mut members }, relay) = (Crowd::join(&board, LISTENERS + 1), board.server.process.id());
    let (author, mut wire) = members.pop().unwrap();
    let listen = |wire: &mut Wire, after| {
        wire.send(&codec::encode(&Request::Fetch {
            cursors: vec![Cursor { board: forge.board(), after }],
            hold: LONGEST_HOLD,
        }))
    };

    let (mut chain, mut tip, mut delays) = (Chain::new(&forge, &author), forge.log.tip().seq, Vec::new());
    for _ in 0..POSTS {
        members.iter_mut().for_each(|(_, wire)| listen(wire, tip).unwrap());
        let record = chain.post(corpus.text());
        std::thread::sleep(Duration::from_millis(100));
        let start = Instant::now();
        append(&mut wire, &forge, vec![record]);
        // One thread reads them all in turn, so each figure is an upper bound.
        for (_, wire) in &mut members {
            assert!(
                matches!(wire.receive(), Some(Response::Pages(pages)) if pages[0].as_ref().unwrap().records.len() == 1)
            );
            delays.push(start.elapsed());
        }
        tip = tip.next();
    }

    let before = memory(relay);
    let open = |(member, _): &(_, _)| {
        let mut wire = Wire::open(&url, member);
        wire.call(&Request::Fetch { cursors: vec![Cursor { board: forge.board(), after: Seq(tip.0 - 10) }], hold: 0 })
            .unwrap();
        listen(&mut wire, tip).map(|()| wire).unwrap()
    };
    let _idle: Vec<_> = members.iter().cycle().take(IDLE).map(open).collect();
    std::thread::sleep(Duration::from_secs(1));
    let each = memory(relay)
        .zip(before)
        .map(|(after, before)| format!("{:.1} KiB", (after - before) as f64 / 1024.0 / IDLE as f64));

    heading(["Connections", "Result"].map(String::from));
    row(&format!("Memory for each of {IDLE} that wait, without TLS"), [each.unwrap_or("not measured".into())]);
    row(
        &format!("A post reaches {LISTENERS} listeners: p50, p99"),
        [[50, 99].map(|share| millis(percentile(delays.clone(), share))).join(", ")],
    );
}

/// One board, filled to each of these counts in turn.
pub fn records(counts: &[usize], corpus: &mut Corpus) {
    let board = Fixture::new(0, corpus);
    let (Crowd { forge, members, .. }, texts) =
        (Crowd::join(&board, WRITERS), Vec::from_iter((0..BATCH).map(|_| corpus.text())));
    let mut chains: Vec<_> = members.iter().map(|(member, _)| (member, Chain::new(&forge, member))).collect();
    let (Fixture { mut server, folder, .. }, mut held) = (board, 0);
    let data = folder.path().join("relay");

    heading(
        ["Records on a relay", "Peak memory while filling", "Start to first page", "Peak memory then", "Disk for each"]
            .map(String::from),
    );
    for count in counts {
        let (url, batches) = (format!("ws://{}", server.address), (count - held) / WRITERS / BATCH);
        together(chains.iter_mut().collect(), |(member, chain)| {
            let mut wire = Wire::open(&url, member);
            wire.call(&Request::Fetch {
                cursors: vec![Cursor { board: forge.board(), after: Seq(u64::MAX) }],
                hold: 0,
            });
            (0..batches)
                .for_each(|_| append(&mut wire, &forge, texts.iter().map(|text| chain.post(text.clone())).collect()));
        });
        let filling = peak_memory(server.process.id());
        server.stop();

        let start = Instant::now();
        (server, held) = (Server::start(&data), *count);
        let first =
            Request::Fetch { cursors: vec![Cursor { board: forge.board(), after: Seq(*count as u64 - 100) }], hold: 0 };
        assert!(
            matches!(Wire::open(&format!("ws://{}", server.address), &members[0].0).call(&first), Some(Response::Pages(pages)) if pages[0].is_some())
        );
        let started = [millis(start.elapsed()), megabytes(peak_memory(server.process.id()))];
        row(
            &count.to_string(),
            [megabytes(filling)]
                .into_iter()
                .chain(started)
                .chain([format!("{} bytes", disk_use(&data) / *count as u64)]),
        );
    }
}
