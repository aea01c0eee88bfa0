//! What version 1 stored, in `tests/formats/1`, opens whole. A newer format is refused by name.
//!
//! `UPDATE_FORMATS=1` writes those files again, which is only for a format that has not been released.

use std::path::{Path, PathBuf};

use data_encoding::BASE64;
use hush_keys::EpochKey;
use hush_proto::{Action, BoardId, Content, Header, Link, Parsed, Role, Seq, Stamped, Time, codec};
use hush_tests::{Actor, Device, Forge, Team, copy_folder};
use serde_json::{Value, json};

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("formats/1").join(name)
}

fn updating() -> bool {
    std::env::var_os("UPDATE_FORMATS").is_some()
}

/// A log, and records that might come next, each with the verdict that it must get.
fn write_vectors() {
    let owner = Actor::stranger();
    let mut forge = Forge::create(&owner, false);
    let (member, reader) = (forge.enrol(&owner, Role::Member), forge.enrol(&owner, Role::Reader));
    forge.post(&member).unwrap();

    let next = |by: &Actor, header: Header| {
        let mut next = [Stamped { stamp: forge.log.tip(), record: by.sign(&header) }];
        Forge::restamp(&mut next, forge.log.tip().position());
        next[0].clone()
    };
    let act = |by: &Actor, action| next(by, forge.header(by, action));
    let event = || forge.header(&member, Action::Event);
    let altered = |change: fn(&mut Stamped)| {
        let mut stamped = next(&member, event());
        change(&mut stamped);
        stamped
    };
    let record = member.sign(&event());
    let link = Parsed::new(record.clone()).unwrap().link();
    let cases = [
        ("valid", act(&member, Action::Event)),
        ("valid", act(&member, forge.rotation(&EpochKey::generate()))),
        ("valid", act(&owner, Action::Remove { member: member.member })),
        ("valid", act(&owner, Action::Purge { events: vec![forge.log.tip().seq] })),
        ("UnknownVersion(2)", next(&member, Header { version: 2, ..event() })),
        ("WrongBoard", next(&member, Header { board: BoardId::ZERO, ..event() })),
        ("BrokenChain", next(&member, Header { prev: Link::ZERO, ..event() })),
        ("WrongEpoch", next(&member, Header { epoch: event().epoch.next(), ..event() })),
        ("BadSignature", next(&owner, event())),
        ("NotOnRoster", act(&Actor::stranger(), Action::Event)),
        ("ReadOnly", act(&reader, Action::Event)),
        ("NotAnOwner", act(&member, Action::Remove { member: owner.member })),
        ("Malformed", altered(|stamped| stamped.record.header.push(0))),
        ("AlteredPart", altered(|stamped| stamped.record.skeleton[0] ^= 1)),
        ("AlteredPart", altered(|stamped| stamped.record.content = Content::Present(vec![0; 32]))),
        ("OutOfOrder", altered(|stamped| stamped.stamp.seq = Seq(99))),
        ("BadTime", Stamped { stamp: forge.log.tip().next(Time(0), link), record }),
        ("WrongHead", altered(|stamped| stamped.stamp.head.0[0] ^= 1)),
    ];
    let spell = |stamped: &Stamped| BASE64.encode(&codec::encode(stamped));
    let vectors = json!({
        "board": forge.board().to_string(),
        "log": forge.records.iter().map(spell).collect::<Vec<_>>(),
        "next": cases.map(|(verdict, stamped)| json!({"verdict": verdict, "stamped": spell(&stamped)})),
    });
    std::fs::write(stored("records.json"), format!("{vectors:#}\n")).unwrap();
}

#[test]
fn the_record_vectors_get_their_verdicts() {
    if updating() {
        write_vectors();
    }
    let vectors: Value = serde_json::from_slice(&std::fs::read(stored("records.json")).unwrap()).unwrap();
    let read = |text: &Value| codec::decode(&BASE64.decode(text.as_str().unwrap().as_bytes()).unwrap()).unwrap();
    let log: Vec<Stamped> = vectors["log"].as_array().unwrap().iter().map(read).collect();
    let forge = Forge::verify(vectors["board"].as_str().unwrap().parse().unwrap(), &log).unwrap();
    for case in vectors["next"].as_array().unwrap() {
        let verdict = forge.clone().extend(&[read(&case["stamped"])]);
        assert_eq!(verdict.map_or_else(|violation| format!("{violation:?}"), |()| "valid".into()), case["verdict"]);
    }
}

fn write_team() {
    let (team, [ana, ben, _]) = Team::with(["ana", "ben", "cy"]);
    std::fs::write(team.path("file.txt"), "attached").unwrap();
    ana.run(&["post", "note", "before the rotation", "--file", "file.txt"]).ok();
    ana.run(&["remove", "cy", "--yes"]).ok();
    ana.run(&["purge", &ana.post("purged"), "--yes"]).ok();
    ben.run(&["edit", &ben.post("draft"), "edited"]).ok();
    ana.seal(b"lasting", &["ben"]);
    ana.seal(b"once", &["ben", "--once"]);
    ben.sync();
    ben.run(&["post", "note", "saved offline", "--offline"]).exits(8);
    ana.run(&["relay", "backup", "--data", "relay", "backup"]).ok();
    team.stop_relay();
    for (from, to) in [("ben", "home"), ("relay", "relay")] {
        copy_folder(&team.path(from), &stored(to));
    }
    std::fs::remove_file(stored("relay/control")).unwrap();
    std::fs::copy(team.path("backup"), stored("backup")).unwrap();
}

fn stored_home(team: &Team, name: &str) -> Device {
    Device::at(stored("home")).copy_to(&team.path(name))
}

#[test]
fn the_stored_home_relay_and_backup_open_whole_and_newer_ones_do_not() {
    if updating() {
        write_team();
    }
    let team = Team::empty();
    let restored =
        team.device("operator").json(&["relay", "restore", "--data", "restored", stored("backup").to_str().unwrap()]);
    assert_eq!([&restored["boards"], &restored["files"]], [4, 1]);

    let ben = stored_home(&team, "ben");
    assert_eq!(ben.texts(&["search", "rotation", "--offline"]), ["before the rotation"]);
    team.offline(|| copy_folder(&stored("relay"), &team.path("relay")));
    ben.run(&["move", &team.tap.url]).ok();
    assert_eq!(ben.history(), ["before the rotation", "edited", "saved offline"]);
    let log = ben.json(&["log"]);
    let seq = |at: usize| log["entries"][at]["seq"].to_string();
    assert_eq!(ben.run(&["get", &seq(0), "--out", "-"]).ok().text(), "attached");
    assert_eq!([3, 4].map(|at| ben.run(&["unseal", &seq(at)]).ok().stdout), [&b"lasting"[..], b"once"]);
    assert_eq!(team.add_device(&ben, "desktop").history(), ben.history());

    let newer_key = stored_home(&team, "newer-key");
    let mut key = std::fs::read(newer_key.home.join("device.key")).unwrap();
    let version = key.iter().position(|byte| *byte == b'\n').unwrap() + 1;
    key[version] += 1;
    std::fs::write(newer_key.home.join("device.key"), key).unwrap();

    let newer_store = stored_home(&team, "newer-store");
    newer_store.store().execute_batch("PRAGMA user_version = 2").unwrap();
    for home in [newer_key, newer_store] {
        let said = home.run(&["log", "--offline"]).exits(1).stderr;
        assert!(said.contains("version 2"), "{said}");
    }
}
