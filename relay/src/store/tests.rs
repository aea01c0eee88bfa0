//! One suite, for both engines.

use std::sync::atomic::{AtomicU32, Ordering};

use super::embedded::PIECE_BYTES;
use super::*;

fn commit(store: &Store, change: impl FnOnce(&mut Changes)) {
    let mut changes = Changes::default();
    change(&mut changes);
    store.begin(&[Scope::Rest]).unwrap().commit(changes).unwrap();
}

fn large_values_come_back_whole(store: &Store) {
    let key = |n| Key::Record(BoardId([1; 32]), Seq(n));
    // With its three bytes of length, the second fills one piece exactly.
    let values = [1, PIECE_BYTES - 3, 3 << 20, 100, 2 << 20].map(|len| "x".repeat(len));
    commit(store, |changes| (1..).zip(&values).for_each(|(n, value)| changes.insert(key(n), value)));
    assert!(store.scan::<String>(key(1)..=key(5)).map(Result::unwrap).eq(values));
    commit(store, |changes| {
        changes.replace(key(3), &"short");
        changes.delete(key(2));
    });
    assert_eq!(store.scan::<String>(key(2)..=key(4)).map(|value| value.unwrap().len()).collect::<Vec<_>>(), [5, 100]);
}

fn a_scan_is_in_order_and_keeps_to_its_range(store: &Store) {
    let key = |board, n| Key::Record(BoardId([board; 32]), Seq(n));
    commit(store, |changes| {
        (2..5).for_each(|board| (1..=10_000).for_each(|n| changes.insert(key(board, n), &(board, n))))
    });
    assert!(
        store.scan::<(u8, u64)>(key(3, 255)..=key(3, u64::MAX)).map(Result::unwrap).eq((255..=10_000).map(|n| (3, n)))
    );
    assert_eq!(
        (store.get(key(3, 256)).unwrap(), store.get::<(u8, u64)>(key(3, 0)).unwrap()),
        (Some((3u8, 256u64)), None)
    );
}

fn writers_take_turns_and_one_that_gives_up_holds_no_one_up(store: &Store) {
    let (key, inside) = (Key::Created(MemberId::ZERO), AtomicU32::new(0));
    let count = |scopes: &[Scope]| {
        drop(store.begin(scopes).unwrap());
        for _ in 0..25 {
            let (writer, mut changes) = (store.begin(scopes).unwrap(), Changes::default());
            assert_eq!(inside.fetch_add(1, Ordering::SeqCst), 0);
            changes.replace(key, &(store.get::<u32>(key).unwrap().unwrap_or(0) + 1));
            inside.fetch_sub(1, Ordering::SeqCst);
            writer.commit(changes).unwrap();
        }
    };
    let (a, b) = (Scope::Board(BoardId([1; 32])), Scope::Board(BoardId([0xfe; 32])));
    std::thread::scope(|threads| {
        [[a, b], [b, a], [a, a], [Scope::Rest, a]]
            .into_iter()
            .for_each(|scopes| drop(threads.spawn(move || count(&scopes))))
    });
    assert_eq!(store.get::<u32>(key).unwrap(), Some(100));
}

fn suite(open: impl Fn() -> Store) {
    let store = open();
    large_values_come_back_whole(&store);
    a_scan_is_in_order_and_keeps_to_its_range(&store);
    writers_take_turns_and_one_that_gives_up_holds_no_one_up(&store);
    let all = |store: &Store| {
        store
            .0
            .scan(Key::Record(BoardId::ZERO, Seq(0))..=Key::Record(BoardId([9; 32]), Seq(0)))
            .map(Result::unwrap)
            .collect::<Vec<_>>()
    };
    let before = all(&store);
    store.compact().unwrap();
    assert!(before.len() == 30_004 && all(&open()) == before);
}

/// sled's threads let go of its lock a moment after it is dropped.
fn reopen(folder: &DataFolder) -> Result<Store, Error> {
    std::iter::repeat_with(|| Store::open(folder))
        .take(100_000)
        .find(|opened| !matches!(opened, Err(Error::Store(_))))
        .unwrap()
}

#[test]
fn sled_passes_and_makes_no_side_files() {
    let data = tempfile::tempdir().unwrap();
    let folder = DataFolder::create(data.path()).unwrap();
    suite(|| reopen(&folder).unwrap());
    assert_eq!(std::fs::read_dir(data.path().join("store/blobs")).unwrap().count(), 0);

    commit(&reopen(&folder).unwrap(), |changes| changes.replace(Key::Version, &2u8));
    assert!(matches!(reopen(&folder), Err(Error::UnknownVersion(2))));
}

#[test]
#[ignore = "needs PostgreSQL: run it under pg_virtualenv -o fsync=on"]
fn postgresql_passes() {
    let [port, user] = ["PGPORT", "PGUSER"].map(|name| std::env::var(name).expect("pg_virtualenv sets it"));
    let url = format!("postgres://{user}@127.0.0.1:{port}/postgres?sslmode=disable");
    suite(|| Store::connect(&url).unwrap());

    let later =
        std::process::Command::new("psql").args([&url, "-qc", "INSERT INTO hush_migrations VALUES (99)"]).status();
    assert!(later.unwrap().success() && matches!(Store::connect(&url), Err(Error::UnknownVersion(99))));
}
