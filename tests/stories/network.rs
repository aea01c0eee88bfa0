//! Relays that stall, flood or lie about time, and clocks that are wrong.

use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hush_proto::link::LinkKind;
use hush_proto::wire::{Challenge, Hello, Request, WIRE_VERSION};
use hush_proto::{Time, codec, limits};
use hush_tests::{Device, Ran, Team};
use tokio_tungstenite::tungstenite::protocol::frame::Frame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use crate::refused;

/// Runs `init` against a server that says hello, and then sends these messages for as long as it can.
fn init_against(version: u8, message: fn(usize) -> Message) -> Ran {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let link = LinkKind::Signup.encode(&format!("ws://{}", listener.local_addr().unwrap()).parse().unwrap(), &[0; 32]);
    let serve = move |mut socket: WebSocket<TcpStream>| {
        socket.send(Message::binary(codec::encode(&Hello { version, challenge: Challenge::ZERO, time: Time(1) })))?;
        (0..).try_for_each(|number| socket.send(message(number)))
    };
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|stream| drop(tungstenite::accept(stream).map(serve)))
    });
    let folder = tempfile::tempdir().unwrap();
    Device::at(folder.path().join("home")).run(&["init", "ana", "--relay", &link, "--json"])
}

#[test]
fn oversized_and_endless_frames_are_refused() {
    fn piece(number: usize, bytes: usize) -> Message {
        Message::Frame(Frame::message(
            vec![0; bytes],
            OpCode::Data(if number == 0 { Data::Binary } else { Data::Continue }),
            false,
        ))
    }
    let floods: [fn(usize) -> Message; 4] = [
        |_| Message::binary(vec![0; limits::FRAME_BYTES + 1]),
        |number| piece(number, 65536),
        |_| Message::Ping(Default::default()),
        |_| Message::text("hello"),
    ];
    for (number, flood) in floods.into_iter().enumerate() {
        assert_eq!(init_against(WIRE_VERSION, flood).refusal(), refused(5, "garbled"), "flood {number}");
    }
    Team::empty().init("ana");
}

#[test]
fn a_newer_protocol_is_refused_by_name() {
    let said = init_against(WIRE_VERSION + 1, |_| Message::binary(vec![0])).exits(1).stderr;
    assert!(said.contains("protocol") && said.contains("version 2"), "{said}");
}

/// Answers nothing to the first request of this kind, and keeps the connection open.
fn fall_silent(team: &Team, at: fn(&Request) -> bool) {
    let fell = AtomicBool::new(false);
    team.tap.misbehave(move |request, forward| {
        if at(&request) && !fell.swap(true, Ordering::SeqCst) {
            std::thread::sleep(Duration::from_secs(600));
        }
        forward(&request)
    });
}

#[test]
#[ignore = "waits out the client's patience, 35 seconds"]
fn a_wait_or_a_post_whose_connection_goes_silent_reconnects_and_delivers_once() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    fall_silent(&team, |request| matches!(request, Request::Fetch { hold: 1.., .. }));
    let waiting = team.tap.once_waiting(|| ben.start(&["wait", "--json"]));
    fall_silent(&team, |request| matches!(request, Request::Append { .. }));
    assert!([0, 8].contains(&ana.run(&["post", "note", "through the silence"]).code));
    ana.sync();

    assert_eq!(waiting.finish().ok().json()["entries"].as_array().unwrap().len(), 1);
    assert_eq!(ben.texts(&["read"]), [""; 0]);
    assert_eq!(ben.history(), ["through the silence"]);
}

#[test]
fn a_relay_that_lies_about_the_time_changes_no_order_and_burns_no_seal() {
    const YEAR: i64 = 365 * 24 * 3_600_000;
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let seal = ana.seal(b"still there", &["ben", "--expires", "1h"]);
    for (skew, text) in [(YEAR, "ahead"), (-YEAR, "behind"), (i64::MAX / 2, "absurd")] {
        team.tap.skew_clock(skew);
        ana.post(text);
        ben.sync();
    }
    team.tap.skew_clock(0);
    assert_eq!(ben.history(), ["ahead", "behind", "absurd"]);
    assert_eq!(ben.run(&["unseal", &seal]).ok().stdout, b"still there");
}

#[test]
#[ignore = "needs faketime"]
fn clocks_two_hours_ahead_and_two_days_behind_give_one_order_and_hide_nothing() {
    let (team, [ana]) = Team::with(["ana"]);
    let skewed = |name: &str, offset: &str| team.device(name).under(&["faketime", "-f", offset].map(String::from));
    let (ahead, behind) = (skewed("ahead", "+2h"), skewed("behind", "-2d"));
    // Each invites the next, so each clock sets an expiry and meets one.
    for (owner, name, device) in [(&ana, "behind", &behind), (&behind, "ahead", &ahead)] {
        device.run(&["join", &owner.field(&["invite", name, "--role", "owner"], "/link")]).ok();
        owner.sync();
    }
    let texts = ["1", "2", "3", "4", "5", "6"];
    [&ahead, &behind, &ana].into_iter().cycle().zip(texts).for_each(|(device, text)| drop(device.post(text)));
    for device in [&ana, &ahead, &behind] {
        assert_eq!(device.history(), texts);
        assert_eq!(device.texts(&["read"]).len(), 4);
    }
    let seal = behind.seal(b"in time", &["ahead", "--expires", "1d"]);
    assert_eq!(ahead.run(&["unseal", &seal]).ok().stdout, b"in time");

    let task = ana.number(&["task", "create", "--title", "one holder"]);
    behind.run(&["task", "claim", &task]).ok();
    for device in [&ana, &ahead] {
        assert_eq!(device.refusal(&["task", "claim", &task]), refused(3, "already_claimed"));
    }
}
