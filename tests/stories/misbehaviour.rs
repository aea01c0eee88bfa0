//! A relay, or a member, that does not keep to the protocol.

use hush_board::{Byline, Event, Kind, OpId, Post};
use hush_keys::EpochKey;
use hush_proto::wire::{Page, Refusal, Request, Response};
use hush_proto::{Action, BoardId, Content, Position, Seq, Violation};
use hush_tests::{Actor, Forge, Insider, Loot, Team, Wire};

use crate::{first_board, refused};

/// Has the relay rework its answer to each fetch of one board.
fn rework(team: &Team, board: BoardId, change: impl Fn(&mut Option<Page>) + Send + Sync + 'static) {
    team.tap.misbehave(move |request, forward| {
        let mut response = forward(&request)?;
        if let (Request::Fetch { cursors, .. }, Response::Pages(pages)) = (&request, &mut response) {
            cursors.iter().zip(pages).filter(|(cursor, _)| cursor.board == board).for_each(|(_, page)| change(page));
        }
        Some(response)
    });
}

/// Reworks only pages that hold records. `change` is given where the page starts.
fn tamper(team: &Team, board: BoardId, start: Position, change: fn(&mut Page, Position)) {
    rework(team, board, move |page| {
        page.iter_mut().filter(|page| !page.records.is_empty()).for_each(|page| change(page, start));
    });
}

/// Makes a reworked page consistent again, as a careful relay would.
fn restamp(page: &mut Page, start: Position) {
    Forge::restamp(&mut page.records, start);
    page.end = page.records.last().unwrap().stamp.position();
}

#[test]
fn a_changed_log_stops_its_board_alone_and_nothing_of_it_is_kept() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let board = first_board(&ana);
    ben.run(&["create", "other"]).ok();
    let start = Wire::open(&team.tap.url, &Actor::of(&ana)).fetch(board).unwrap().log.tip().position();
    for text in ["one", "two", "three"] {
        ana.post(text);
    }

    let attacks: [fn(&mut Page, Position); 8] = [
        |page, _| page.records[1].record.skeleton[0] ^= 1,
        |page, _| page.records[1].stamp.time.0 += 1,
        |page, _| page.records.clear(),
        |page, _| page.records[0].record.content = Content::Purged(Seq(1_000_000)),
        |page, start| (page.records.remove(1), restamp(page, start)).1,
        |page, start| (page.records.swap(0, 1), restamp(page, start)).1,
        |page, start| (page.records.push(page.records[2].clone()), restamp(page, start)).1,
        |page, start| {
            page.records[2].record.signature.0[0] ^= 1;
            restamp(page, start);
        },
    ];
    for (number, attack) in attacks.into_iter().enumerate() {
        tamper(&team, board, start, attack);
        assert_eq!(ben.refusal(&["read", "--board", "ops"]), refused(5, "stopped"), "attack {number}");
        assert_eq!(ben.refusal(&["sync"]), refused(5, "stopped"), "attack {number}");
        assert_eq!(ben.texts(&["log", "--offline", "--board", "ops"]), [""; 0]);
        ben.run(&["post", "note", "goes on", "--board", "other"]).ok();

        // The relay takes it back, and shows nothing new.
        tamper(&team, board, start, |page, start| *page = Page { end: start, records: Vec::new() });
        ben.sync();
    }
    team.tap.behave();
    assert_eq!(ben.texts(&["read", "--board", "ops"]), ["one", "two", "three"]);
}

#[test]
fn a_relay_that_is_rolled_back_or_forked_stops_those_who_knew_better() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    team.copy_relay("relay", "old");
    ana.post("lost by the relay");
    team.copy_relay("relay", "true");
    team.copy_relay("old", "relay");
    assert!(ana.run(&["read"]).exits(5).stderr.contains("its log ends at record"));

    for text in ["on the fork", "and further"] {
        ben.post(text);
        assert_eq!(ana.refusal(&["sync"]), refused(5, "stopped"));
    }
    assert_eq!(ana.texts(&["log", "--offline"]), ["lost by the relay"]);
    team.copy_relay("true", "relay");
    ana.sync();
}

#[test]
fn a_relay_that_refuses_a_removal_gets_nothing_more_for_that_key() {
    let (team, [ana, _]) = Team::with(["ana", "ben"]);
    team.tap.misbehave(|request, forward| match &request {
        Request::Append { cursor, records, .. }
            if matches!(records[0].decode_header().unwrap().action, Action::Remove { .. }) =>
        {
            let Response::Pages(mut pages) = forward(&Request::Fetch { cursors: vec![*cursor], hold: 0 })? else {
                return None;
            };
            Some(Response::Appended { verdict: Err(Refusal::OverLimit), page: pages.remove(0) })
        }
        _ => forward(&request),
    });
    assert_eq!(ana.refusal(&["remove", "ben", "--yes"]), refused(8, "saved"));
    assert_eq!(ana.refusal(&["post", "note", "not for ben"]), refused(8, "saved"));
    team.tap.behave();
    assert_eq!(ana.history(), ["not for ben"]);
    assert!(Loot::gather(&team.device("ben"), &team.all_records()).texts.is_empty());
}

#[test]
fn an_acknowledgement_without_the_record_is_not_believed() {
    let (team, [ana]) = Team::with(["ana"]);
    team.tap.misbehave(|request, forward| match &request {
        Request::Append { cursor, .. } => {
            let Response::Pages(mut pages) = forward(&Request::Fetch { cursors: vec![*cursor], hold: 0 })? else {
                return None;
            };
            Some(Response::Appended { verdict: Ok(()), page: pages.remove(0) })
        }
        _ => forward(&request),
    });
    assert_eq!(ana.refusal(&["post", "note", "swallowed"]), refused(5, "stopped"));
    team.tap.behave();
    ana.sync();
    assert_eq!(ana.history(), ["swallowed"]);
}

#[test]
fn a_member_s_junk_and_overreach_change_nothing_for_the_others() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let target = Seq(ana.post("mine").parse().unwrap());
    let mut ben = Insider::new(&team, &ben, first_board(&ana));
    let Insider { actor, wire, forge, .. } = &mut ben;
    let missigned = Actor::stranger().sign(&forge.header(actor, Action::Event));
    assert_eq!(wire.append(forge, missigned), Err(Refusal::Broken(Violation::BadSignature)));
    ben.append(Action::Event);
    let post = Kind::Post(Box::default());
    for (op, kind) in [(1, Kind::Retract { target }), (2, Kind::Edit { target }), (3, post.clone()), (3, post)] {
        ben.write(&Event::encode(
            OpId([op; 16]),
            kind,
            &Byline::default(),
            &Post { text: "his".into(), ..Post::default() },
        ));
    }

    let log = ana.json(&["log"]);
    let shown = log["entries"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| format!("{} {} {}", entry["author"], entry["state"], entry["text"]));
    assert_eq!(
        shown.collect::<Vec<_>>(),
        [r#""ana" "ok" "mine""#, r#""ben" "unreadable" null"#, r#""ben" "ok" "his""#]
    );
}

#[test]
fn a_bad_rotation_or_grant_costs_a_moment_and_not_the_board() {
    let (team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    ana.post("before");
    let (board, actor, key) = (first_board(&ana), Actor::of(&ben), EpochKey::generate());
    let mut wire = Wire::open(&team.tap.url, &actor);
    let mut forge = wire.fetch(board).unwrap();

    // No link to the earlier key, the true key for ana, and a false one for cy.
    let epoch = forge.log.roster().epoch().next();
    for action in [
        forge.rotation(&key),
        forge.grant(&key, epoch, &Actor::of(&ana)),
        forge.grant(&EpochKey::generate(), epoch, &Actor::of(&cy)),
    ] {
        let record = actor.sign(&forge.header(&actor, action));
        wire.append(&mut forge, record).unwrap();
    }
    ana.post("under the bad key");
    assert_eq!(cy.json(&["read"])["partial"], true);
    cy.post("goes out under a key of its own");

    ana.sync();
    let all = ["before", "under the bad key", "goes out under a key of its own"];
    assert_eq!(cy.texts(&["read"]), [all[1]]);
    assert_eq!(cy.texts(&["search", "bad"]), [all[1]]);
    assert_eq!(team.invite(&ana, "dee", &[]).history(), all);
}

#[test]
fn an_old_record_cannot_stand_in_for_the_end_of_the_log() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let board = first_board(&ana);
    let first = Wire::open(&team.tap.url, &Actor::of(&ana)).fetch(board).unwrap().records.remove(0);
    team.tap.misbehave(move |request, forward| {
        let mut response = forward(&request)?;
        if let (Request::Fetch { cursors, .. }, Response::Pages(pages)) = (&request, &mut response) {
            let at = cursors.iter().position(|cursor| cursor.board == board)?;
            pages[at] = Some(Page { end: first.stamp.position(), records: vec![first.clone()] });
        }
        Some(response)
    });
    assert_eq!(ben.refusal(&["read"]), refused(5, "stopped"));
    team.tap.behave();
    ben.sync();
}

#[test]
fn content_that_was_stripped_is_fetched_again_once_the_relay_serves_it() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    ana.post("censored for a while");
    tamper(&team, first_board(&ana), Position::START, |page, _| {
        page.records[0].record.content = Content::Purged(Seq(99_999));
        page.end.seq = Seq(100_000);
    });
    assert_eq!(ben.refusal(&["read"]), refused(5, "stopped"));
    assert_eq!(ben.refusal(&["sync"]), refused(5, "stopped"));
    tamper(&team, first_board(&ana), Position::START, |page, _| {
        page.records[0].record.content = Content::Present(vec![0; 272])
    });
    assert_eq!(ben.refusal(&["sync"]), refused(5, "stopped"));
    team.tap.behave();
    ben.sync();
    assert_eq!(ben.texts(&["read"]), ["censored for a while"]);
}

#[test]
fn a_revocation_shown_on_one_board_counts_on_those_where_the_relay_hides_it() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let (ops, other) = (first_board(&ana), ben.field(&["create", "other"], "/id"));
    let (desktop, stolen) = (team.add_device(&ben, "desktop"), team.add_device(&ben, "stolen"));
    desktop.sync();

    // The relay takes the revocation on ops alone.
    let actor = Actor::of(&ben);
    let device = stolen.field(&["status"], "/device/id").parse().unwrap();
    let mut wire = Wire::open(&team.tap.url, &actor);
    let mut forge = wire.fetch(ops).unwrap();
    let revoke = actor.sign(
        &forge
            .header(&actor, Action::Devices { statements: vec![actor.states(hush_proto::Change::Revoke { device })] }),
    );
    wire.append(&mut forge, revoke).unwrap();

    ana.seal(b"not for the thief", &["ben"]);
    desktop.run(&["post", "note", "nor is this", "--board", &other]).ok();
    let records = team.all_records();
    let (thief, owner) = (Loot::gather(&stolen, &records), Loot::gather(&desktop, &records));
    assert_eq!([thief.texts.len(), thief.shared_keys, owner.texts.len(), owner.secrets.len()], [0, 0, 1, 1]);
}

#[test]
fn a_relay_that_denies_a_join_which_it_took_cannot_hide_the_board_from_a_revocation() {
    let (team, [ana]) = Team::with(["ana"]);
    let (board, ben) = (first_board(&ana), team.init("ben"));
    team.add_device(&ben, "stolen");
    let link = ana.field(&["invite", "ben"], "/link");
    let joined = std::sync::atomic::AtomicBool::new(false);
    team.tap.misbehave(move |request, forward| {
        let mut response = forward(&request)?;
        match (&request, &mut response) {
            (Request::Append { cursor, .. }, _) if cursor.board == board => {
                joined.store(true, std::sync::atomic::Ordering::SeqCst);
                return Some(Response::Appended { verdict: Err(Refusal::Denied), page: None });
            }
            (Request::Fetch { cursors, .. }, Response::Pages(pages))
                if joined.load(std::sync::atomic::Ordering::SeqCst) =>
            {
                cursors
                    .iter()
                    .zip(pages)
                    .filter(|(cursor, _)| cursor.board == board)
                    .for_each(|(_, page)| *page = None);
            }
            _ => {}
        }
        Some(response)
    });
    assert_eq!(ben.refusal(&["join", &link]), refused(6, "invite_not_open"));
    assert_eq!(ben.refusal(&["keys", "revoke", "stolen", "--yes"]), refused(7, "unconfirmed"));
    team.tap.behave();
    ben.run(&["keys", "revoke", "stolen", "--yes"]).ok();
}

#[test]
fn a_rotation_that_no_one_can_open_does_not_keep_history_from_a_new_device() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    ana.post("history");
    let actor = Actor::of(&ben);
    let mut wire = Wire::open(&team.tap.url, &actor);
    let mut forge = wire.fetch(first_board(&ana)).unwrap();
    let rotate = actor.sign(&forge.header(&actor, forge.rotation(&EpochKey::generate())));
    wire.append(&mut forge, rotate).unwrap();

    let desktop = team.add_device(&ana, "desktop");
    assert_eq!(desktop.history(), ["history"]);
    desktop.post("and on");
}

#[test]
fn a_device_that_a_thief_adds_to_one_board_is_announced_and_listed() {
    let (team, [ana]) = Team::with(["ana"]);
    let (board, desktop, thief) = (first_board(&ana), team.add_device(&ana, "desktop"), Actor::of(&ana));
    desktop.sync();
    let mut wire = Wire::open(&team.tap.url, &thief);
    let (mut forge, second) = (wire.fetch(board).unwrap(), thief.sibling());
    let add = thief.sign(
        &forge
            .header(&thief, Action::Devices { statements: vec![thief.adds(&second, hush_proto::DeviceKind::Person)] }),
    );
    wire.append(&mut forge, add).unwrap();

    assert!(desktop.run(&["sync"]).ok().stderr.contains("🔑 you have a new device"));
    assert_eq!(
        desktop.json(&["keys", "revoke", "first", "--yes", "--cascade"])["also"][0]["device"]["id"],
        second.id.to_string()
    );
    assert_eq!(desktop.json(&["members"])["members"][0]["devices"], 1);
}

#[test]
fn a_relay_that_denies_a_member_the_board_or_shows_another_end_is_caught() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let board = first_board(&ana);
    type Lie = fn(&mut Option<Page>);
    let lies: [(Lie, &str); 2] = [
        (|page| *page = None, "denies this device"),
        (|page| page.iter_mut().for_each(|page| page.end.head.0[0] ^= 1), "differs at record"),
    ];
    for (lie, said) in lies {
        rework(&team, board, lie);
        assert!(ben.run(&["read"]).exits(5).stderr.contains(said));
        team.tap.behave();
        ben.sync();
    }
}

#[test]
fn a_new_device_is_not_started_on_a_log_that_ends_before_or_differs_from_its_pin() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let (board, actor) = (first_board(&ana), Actor::of(&ben));
    let mut fork = Wire::open(&team.tap.url, &actor).fetch(board).unwrap();
    let short = fork.records.clone();
    assert!((0..20).all(|_| fork.post(&actor).is_ok()));

    for (name, log, said) in [("one", short, "its log ends at"), ("two", fork.records, "differs at record")] {
        let device = team.add_device(&ana, name);
        crate::impostors::show(&team, board, log);
        assert!(device.run(&["sync"]).exits(5).stderr.contains(said));
        team.tap.behave();
    }
    team.device("one").sync();
}

#[test]
fn two_processes_of_one_home_are_not_shown_different_records() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    ana.post("the true one");
    let (tap, other_process) = (team.tap.clone(), ben.clone());
    rework(&team, first_board(&ana), move |page| {
        tap.behave();
        other_process.sync();
        page.as_mut().unwrap().records[0].stamp.head.0[0] ^= 1;
    });
    assert_eq!(ben.refusal(&["log"]), refused(5, "stopped"));
    ben.sync();

    team.tap.misbehave(|_, _| Some(Response::Pages(Vec::new())));
    assert_eq!(ben.refusal(&["sync"]), refused(5, "garbled"));
}
