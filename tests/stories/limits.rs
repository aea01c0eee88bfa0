//! The relay's limits.

use std::io::Read;
use std::net::TcpStream;
use std::time::Instant;

use hush_proto::wire::{Cursor, Refusal, Request, Response, Slot};
use hush_proto::{Action, Parsed, Seq, Stamped, limits};
use hush_tests::{Actor, Forge, Server, Team, Wire};

use crate::{first_board, refused};

#[test]
fn a_board_over_its_quota_takes_no_entry_but_can_purge_and_remove() {
    let (team, [ana, ..]) = Team::with(["ana", "ben", "dee"]);
    let other = team.init("cy");
    other.run(&["create", "other"]).ok();
    team.restart_relay(&[], &["--quota", "200kB"]);
    let text = "filler ".repeat(16_000);
    let large = [ana.post(&text), ana.post(&text)];

    assert!(ana.run(&["post", "note", "one more"]).exits(8).stderr.contains("quota"));
    std::fs::write(team.path("file"), "attached").unwrap();
    assert_eq!(ana.refusal(&["post", "note", "a file", "--file", "file"]), refused(1, "over_quota"));
    other.post("another board goes on");

    ana.run(&["remove", "ben", "--yes"]).ok();
    // Far past the quota, nothing else is taken.
    team.restart_relay(&[], &["--quota", "50kB"]);
    assert!(ana.run(&["keys", "rotate"]).stderr.contains("quota"));
    team.add_device(&ana, "desktop");
    ana.run(&["remove", "dee", "--yes"]).ok();
    large.iter().for_each(|seq| drop(ana.run(&["purge", seq, "--yes"]).ok()));
    team.restart_relay(&[], &["--quota", "200kB"]);
    std::fs::write(team.path("file"), vec![0; 3 * limits::CHUNK_BYTES]).unwrap();
    assert_eq!(ana.refusal(&["post", "note", "too large", "--file", "file"]), refused(1, "over_quota"));
    ana.post("room again");
    assert_eq!(ana.history(), ["one more", "room again"]);
}

#[test]
fn a_connection_past_the_limit_is_told_so_and_the_others_go_on() {
    let (team, [ana]) = Team::with(["ana"]);
    let (board, actor) = (first_board(&ana), Actor::of(&ana));
    team.stop_relay();
    let server = Server::start_under(&[], &team.path("relay"), &["--connections", "2"]);
    let url = format!("ws://{}", server.address);
    let mut wires = [Wire::open(&url, &actor), Wire::open(&url, &actor)];

    let said = team.device("ben").run(&["init", "ben", "--relay", &server.signup]).exits(4).stderr;
    assert!(said.contains("too many connections"), "{said}");
    assert!(wires.iter_mut().all(|wire| wire.fetch(board).is_some()));
}

#[test]
fn a_stranger_may_send_little_and_a_crowd_of_them_keeps_no_member_out() {
    let (team, [ana]) = Team::with(["ana"]);
    let (board, address) = (first_board(&ana), team.relay_address());
    let url = format!("ws://{address}");
    let fetch = |boards| Request::Fetch { cursors: vec![Cursor { board, after: Seq(0) }; boards], hold: 0 };

    let mut stranger = Wire::open(&url, &Actor::stranger());
    assert!(matches!(stranger.call(&fetch(1)), Some(Response::Pages(_))));
    assert!(stranger.call(&fetch(limits::STRANGER_FRAME_BYTES / 32)).is_none());
    let mut member = Wire::open(&url, &Actor::of(&ana));
    member.call(&fetch(1)).unwrap();
    assert!(member.call(&fetch(limits::STRANGER_FRAME_BYTES / 32)).is_some());

    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let mut first = Wire::open(&url, &Actor::stranger());
    let mut crowd: Vec<_> = (0..limits::STRANGERS + 64).map(|_| TcpStream::connect(&address).unwrap()).collect();
    ana.post("through the crowd");
    assert_eq!(crowd[0].read(&mut [0]).unwrap_or(0), 0);
    assert!(first.call(&fetch(1)).is_none());
    member.ping(limits::PINGS);
    assert!(member.fetch(board).is_some());
    member.ping(limits::PINGS + 1);
    assert!(member.fetch(board).is_none());
}

#[test]
fn a_repair_may_name_only_so_many_events_to_purge() {
    let (team, [ana]) = Team::with(["ana"]);
    let (board, actor, event) = (first_board(&ana), Actor::of(&ana), Seq(ana.post("purged").parse().unwrap()));
    let mut wire = Wire::open(&team.tap.url, &actor);
    let mut forge = wire.fetch(board).unwrap();
    let held = forge.records.len();
    assert!((0..2).all(|_| forge.act(&actor, Action::Purge { events: vec![event; limits::PURGED_EVENTS] }).is_ok()));

    let mut repair = |records: &[Stamped]| wire.call(&Request::Repair { board, records: records.into(), last: false });
    assert!(matches!(repair(&forge.records[held..]), Some(Response::Refused(Refusal::OverLimit))));
    assert!(matches!(repair(&forge.records[held..=held]), Some(Response::End(..))));
}

#[test]
fn a_device_past_its_rate_is_held_back() {
    let (team, [ana]) = Team::with(["ana"]);
    let mut wire = Wire::open(&team.tap.url, &Actor::of(&ana));
    let board = first_board(&ana);
    let mut stamped = wire.fetch(board).unwrap().records.pop().unwrap();
    (stamped.record.header, stamped.record.skeleton) = Default::default();
    let request = Request::Repair { board, records: vec![stamped; limits::RECORDS_PER_APPEND], last: false };

    // Only the least time is checked, so a slow machine cannot fail this.
    let (start, cost) = (Instant::now(), limits::RECORDS_PER_APPEND / limits::RECORDS_PER_REQUEST);
    for _ in (0..limits::REQUEST_BURST + 4 * limits::REQUESTS_A_SECOND).step_by(cost) {
        assert!(matches!(wire.call(&request), Some(Response::Refused(_))));
    }
    assert!(start.elapsed().as_secs() >= 3);
    ana.post("and then goes on");
}

#[test]
fn a_member_s_waiting_logins_are_bounded() {
    let (team, [ana]) = Team::with(["ana"]);
    let (member, slot) = (Actor::of(&ana).member, |number| Slot([number as u8; 32]));
    let (mut stranger, mut approver) =
        (Wire::open(&team.tap.url, &Actor::stranger()), Wire::open(&team.tap.url, &Actor::of(&ana)));
    let mut login =
        |number, bytes| stranger.call(&Request::Login { member, slot: slot(number), request: vec![0; bytes], hold: 0 });
    assert!(matches!(login(0, limits::LOGIN_REQUEST_BYTES + 1), Some(Response::Refused(Refusal::OverLimit))));
    let numbers = 0..2 * limits::LOGINS_PER_MEMBER;
    assert!(
        numbers
            .clone()
            .all(|number| matches!(login(number, limits::LOGIN_REQUEST_BYTES), Some(Response::Answer(None))))
    );

    let kept = |number: &usize| {
        matches!(approver.call(&Request::ReadLogin { member, slot: slot(*number) }), Some(Response::LoginRequest(_)))
    };
    assert_eq!(numbers.filter(kept).count(), limits::LOGINS_PER_MEMBER);
    team.add_device(&ana, "desktop").sync();
}

#[test]
#[ignore = "creates 4,000 boards, at the rate limit"]
fn a_member_s_boards_are_bounded() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let actor = Actor::of(&ben);
    let mut wire = Wire::open(&team.tap.url, &actor);
    let mut create = || {
        let create = actor.create(false);
        wire.append(&mut Forge::new(Parsed::new(create.clone()).unwrap().board()), create)
    };
    assert!((0..limits::BOARDS_PER_MEMBER).all(|_| create().is_ok()));
    assert_eq!(create(), Err(Refusal::TooManyBoards));
    assert!(ben.run(&["create", "one-more"]).stderr.contains("too many boards"));
    ana.run(&["create", "other"]).ok();
}
