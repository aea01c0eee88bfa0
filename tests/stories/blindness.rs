//! What the relay learns, and what a stranger gets from it.

use hush_keys::InviteSecret;
use hush_proto::wire::{Authenticate, Pass, Refusal, Request, Response, WIRE_VERSION};
use hush_proto::{Action, BoardId, Parsed};
use hush_tests::{Actor, Forge, Team, Wire, files_in, holds};

use crate::refused;

#[test]
fn nothing_that_anyone_types_reaches_the_relay() {
    let team = Team::empty();
    let (ana, ben) = (team.device("a"), team.device("b"));
    ana.run(&["init", "marker-name", "--relay", &team.signup, "--device", "marker-device"]).ok();
    ana.run(&["create", "marker-board"]).ok();
    ben.run(&["join", &ana.field(&["invite", "marker-handle"], "/link"), "--device", "marker-joined"]).ok();
    let fields =
        ["--title", "marker-title", "--to", "marker-handle/marker-agent", "--data", r#"{"marker-key":"marker-value"}"#];
    let post = ana.json(
        &[
            &["post", "decision", "marker-text @marker-handle", "--id", "marker-id", "--session", "marker-session"],
            &fields[..],
        ]
        .concat(),
    );
    let number = post["seq"].to_string();
    ben.run(&["react", &number, "🦑"]).ok();
    ana.run(&["edit", &number, "marker-edit"]).ok();
    ana.seal(b"marker-secret", &["marker-handle", "--label", "marker-label"]);
    ben.pipe(br#"{"text":"marker-import","author":"marker-origin"}"#, &["import", "-"]).ok();
    ben.run(&["search", "marker-query"]).ok();
    let task =
        ana.number(&["task", "create", "--title", "marker-task", "--body", "marker-body", "--due", "2031-12-13"]);
    ben.session("marker-holder").run(&["task", "claim", &task]).ok();
    ana.pipe(b"marker-document", &["doc", "write", "marker-path", "--summary", "marker-summary"]).ok();
    ana.run(&["config", "set", "marker-setting", "marker-value"]).ok();
    ana.run(&["mail", "send", "--to", "marker-handle", "--subject", "marker-subject", "--body", "marker-letter"]).ok();
    ana.run(&["team", "title", "marker-job"]).ok();
    let second = team.add_device(&ben, "marker-second");
    assert!(holds(&second.run(&["export"]).ok().stdout, "marker-edit"));

    let inspected = ana.run(&["relay", "inspect", "--data", "relay", "--json"]).ok();
    assert_eq!(inspected.json()["boards"].as_array().unwrap().len(), 3);
    team.stop_relay();
    assert_eq!(ana.run(&["relay", "inspect", "--data", "relay", "--json"]).ok().json(), inspected.json());

    let (stored, traffic) = (files_in(&team.path("relay")), team.tap.traffic());
    let board: BoardId = inspected.json()["boards"][0]["id"].as_str().unwrap().parse().unwrap();
    for seen in [&stored, &traffic] {
        assert!(seen.windows(32).any(|bytes| bytes == board.0), "the search finds what the relay does know");
    }
    for seen in [stored, traffic, files_in(&team.path("relay.log")), inspected.stdout] {
        for marker in ["marker", "decision", "2031-12", "🦑\""] {
            assert!(!holds(&seen, marker), "{marker}");
        }
    }
}

#[test]
fn short_events_of_every_kind_look_alike() {
    let (team, [ana]) = Team::with(["ana"]);
    let number = ana.post("ok");
    ana.run(&[
        "post",
        "question",
        "Which port does staging use, and who has the key to it?",
        "--reply",
        &number,
        "--to",
        "ana",
    ])
    .ok();
    ana.run(&["react", &number, "👍"]).ok();
    ana.run(&["retract", &number]).ok();
    let (agent, parent) = (ana.session("scout"), ana.number(&["task", "create", "--title", "ship"]));
    let fields = ["--assignee", "ana/scout", "--priority", "P0", "--due", "2031-12-13", "--parent", &parent];
    let task = agent.number(&[&["task", "create", "--title", "test"], &fields[..]].concat());
    agent.run(&["task", "claim", &task]).ok();
    agent.run(&[&["task", "update", &task, "--status", "blocked"], &fields[..]].concat()).ok();
    agent.pipe(b"short", &["doc", "write", "PLAN.md"]).ok();

    let events = team
        .all_records()
        .concat()
        .into_iter()
        .map(|stamped| stamped.record)
        .filter(|record| !record.skeleton.is_empty());
    let sizes: Vec<_> = events.map(|record| record.size()).collect();
    assert!(sizes.len() >= 8 && sizes.iter().all(|size| *size == sizes[0]), "{sizes:?}");
}

#[test]
fn a_stranger_can_neither_fetch_nor_append() {
    let (team, [ana]) = Team::with(["ana"]);
    let board: BoardId = crate::first_board(&ana);
    let (member, url) = (Actor::of(&ana), &team.tap.url);
    let mut forge = Wire::open(url, &member).fetch(board).expect("a member fetches");

    for stranger in [Actor::stranger(), Actor::of(&team.init("eve"))] {
        // As itself, and claiming the member's id.
        for mut wire in [Wire::open(url, &stranger), Wire::open_as(url, member.id, &stranger.secret)] {
            assert!(wire.fetch(board).is_none());
            for author in [&stranger, &member] {
                let record = author.sign(&forge.header(author, Action::Event));
                assert_eq!(wire.append(&mut forge, record), Err(Refusal::Denied));
            }
            let (secret, digest) = (InviteSecret::generate(), wire.challenge.invite_digest(board, stranger.id));
            let pass = Pass::Invite { board, key: secret.verify_key(), signature: secret.sign(&digest) };
            assert!(matches!(wire.call(&Request::Present(pass)), Some(Response::Refused(Refusal::BadInvite))));
        }
    }
    let replayed = member.secret.sign(&Wire::open(url, &member).challenge.device_digest(member.id));
    let claim = Authenticate {
        version: WIRE_VERSION,
        member: member.member,
        device: member.id,
        key: member.secret.verify_key(),
        signature: replayed,
    };
    assert!(Wire::open_with(url, |_| claim).fetch(board).is_none());

    let record = member.sign(&forge.header(&member, Action::Event));
    assert_eq!(Wire::open(url, &member).append(&mut forge, record), Ok(()));
}

#[test]
fn a_new_member_needs_the_present_signup_link() {
    let (team, stranger) = (Team::empty(), Actor::stranger());
    for home in [true, false] {
        let create = stranger.create(home);
        let mut forge = Forge::new(Parsed::new(create.clone()).unwrap().board());
        assert_eq!(Wire::open(&team.tap.url, &stranger).append(&mut forge, create), Err(Refusal::Denied));
    }

    let ana = team.device("ana");
    let link = ana.field(&["relay", "signup", "--data", "relay", "--rotate"], "/signup");
    assert_eq!(ana.refusal(&["init", "ana", "--relay", &team.signup]), refused(6, "bad_signup"));
    ana.run(&["init", "ana", "--relay", &link]).ok();
}

#[test]
fn a_former_member_fetches_up_to_their_removal_and_no_further() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let board: BoardId = crate::first_board(&ana);
    ana.run(&["remove", "ben", "--yes"]).ok();
    ana.post("later");

    let last_action = |device| {
        Wire::open(&team.tap.url, &Actor::of(device))
            .fetch(board)
            .unwrap()
            .records
            .pop()
            .unwrap()
            .record
            .decode_header()
            .unwrap()
            .action
    };
    assert!(matches!(last_action(&ben), Action::Remove { .. }));
    assert_eq!(last_action(&ana), Action::Event);
}
