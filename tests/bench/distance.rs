//! A relay that is far away: round trips, and how much of the link a transfer fills.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use crate::fixture::Fixture;
use crate::measure::{heading, median, millis, row, time};

const ROUND_TRIP: Duration = Duration::from_millis(50);
/// 200 Mbit/s, each way.
const BYTES_A_SECOND: f64 = 25e6;
const FILE_BYTES: usize = 128 << 20;

/// Gives the address of a slow link to the relay, and its count of bytes.
fn link(relay: String) -> (String, Arc<AtomicU64>) {
    let (listener, carried) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<AtomicU64>::default());
    let made = (listener.local_addr().unwrap().to_string(), carried.clone());
    std::thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let far = TcpStream::connect(&relay).unwrap();
            carry(near.try_clone().unwrap(), far.try_clone().unwrap(), carried.clone());
            carry(far, near, carried.clone());
        }
    });
    made
}

fn carry(mut from: TcpStream, mut to: TcpStream, carried: Arc<AtomicU64>) {
    let (sender, in_flight) = mpsc::sync_channel::<(Instant, Vec<u8>)>(256);
    to.set_nodelay(true).unwrap();
    std::thread::spawn(move || {
        let (mut buffer, mut free_at) = (vec![0; 64 << 10], Instant::now());
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            free_at = free_at.max(Instant::now()) + Duration::from_secs_f64(count as f64 / BYTES_A_SECOND);
            carried.fetch_add(count as u64, Ordering::Relaxed);
            sender.send((free_at + ROUND_TRIP / 2, buffer[..count].into())).ok()?;
        }
        Some(())
    });
    std::thread::spawn(move || {
        for (due, bytes) in in_flight {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            to.write_all(&bytes).ok()?;
        }
        to.shutdown(Shutdown::Write).ok()
    });
}

pub fn report(board: &Fixture) {
    let ((address, carried), owner, far) = (link(board.server.address.clone()), &board.members[0], board.device("far"));
    let filling = |args: &[&str]| {
        carried.store(0, Ordering::Relaxed);
        let taken = time(&mut far.command(args)).as_secs_f64();
        format!("{:.0}% of the link", 100.0 * carried.load(Ordering::Relaxed) as f64 / taken / BYTES_A_SECOND)
    };
    heading(["At 50 ms and 200 Mbit/s", "Result"].map(String::from));
    row(
        &format!("Fetching {} entries", board.size),
        [filling(&["join", &owner.field(&["invite", "far"], "/link").replace(&board.server.address, &address)])],
    );
    owner.sync();
    far.run(&["use", "bench"]).ok();
    far.run(&["read"]).ok();

    std::fs::write(board.folder.path().join("large"), vec![1; FILE_BYTES]).unwrap();
    row("`seal`, 128 MiB", [filling(&["seal", "far", "--file", "large"])]);
    row(
        "`unseal`, 128 MiB",
        [filling(&["unseal", &far.column(&["log", "--limit", "1"], "entries", "seq").concat(), "--out", "copy"])],
    );
    for (boards, more) in [("one board", 0), ("fifty boards", 49)] {
        (0..more).for_each(|number| drop(far.run(&["create", &format!("other-{number}")]).ok()));
        for (name, args) in [("`post`", &["post", "note", "from afar"][..]), ("`read`, nothing new", &["read"])] {
            let taken = median((0..7).map(|_| time(&mut far.command(args))).collect());
            let beyond = taken.as_millis() / ROUND_TRIP.as_millis() - 1;
            row(
                &format!("{name}, on {boards}"),
                [format!("{}: the WebSocket's opening, and {beyond} more", millis(taken))],
            );
        }
    }
}
