//! A relay, or a member, that tries to bring in someone or something that does not belong.

use std::sync::{Arc, Mutex};

use hush_keys::{Answer, Code, EpochKey, InviteLink, InviteSecret, LoginRequest};
use hush_proto::wire::{Page, Refusal, Request, Response};
use hush_proto::{Action, BoardId, DeviceKind, Header, Record, Role, Seq, Stamp, Stamped, Time, Violation, limits};
use hush_tests::{Actor, Forge, Loot, Team, Wire};

use crate::{first_board, refused};

/// Has the relay show these records as the whole log of a board.
pub fn show(team: &Team, board: BoardId, records: Vec<Stamped>) {
    team.tap.misbehave(move |request, forward| {
        let mut response = forward(&request)?;
        if let (Request::Fetch { cursors, .. }, Response::Pages(pages)) = (&request, &mut response) {
            for (cursor, page) in cursors.iter().zip(pages).filter(|(cursor, _)| cursor.board == board) {
                let end = records.last()?.stamp.position();
                *page = Some(Page { end, records: records.iter().skip(cursor.after.0 as usize).cloned().collect() });
            }
        }
        Some(response)
    });
}

/// The log with one more record, stamped as if it had been admitted.
fn with(forge: &Forge, record: Record) -> Vec<Stamped> {
    let tip = forge.log.tip();
    let mut added = [Stamped { stamp: Stamp { time: tip.time, ..tip }, record }];
    Forge::restamp(&mut added, tip.position());
    [&forge.records[..], &added].concat()
}

#[test]
fn no_member_device_key_or_record_that_the_relay_injects_is_taken() {
    let (team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    let (board, owner, departed, spy) = (first_board(&ana), Actor::of(&ana), Actor::of(&cy), Actor::stranger());
    let spent = InviteLink::decode(&ana.field(&["invite", "dee"], "/link")).unwrap();
    team.device("dee").run(&["join", &spent.encode()]).ok();
    ana.run(&["remove", "cy", "--yes"]).ok();
    let other: BoardId = ana.field(&["create", "other"], "/id").parse().unwrap();
    ana.run(&["post", "note", "for the other board", "--board", "other"]).ok();
    ben.sync();
    let mut wire = Wire::open(&team.tap.url, &owner);
    let (forge, mut elsewhere) = (wire.fetch(board).unwrap(), wire.fetch(other).unwrap());

    let signed = |by: &Actor, action| by.sign(&forge.header(by, action));
    let as_owner = |action| spy.sign(&forge.header(&owner, action));
    let (invented, key, sibling) = (InviteSecret::generate(), EpochKey::generate(), owner.sibling());
    let injections = [
        as_owner(Action::Invite { key: invented.verify_key(), role: Role::Owner, expires: Time::MAX }),
        signed(&spy, forge.joining(&spy, &(invented, spent.invite))),
        signed(&spy, forge.joining(&spy, &(spent.secret, spent.invite))),
        signed(&sibling, Action::Devices { statements: vec![sibling.adds(&sibling, DeviceKind::Person)] }),
        as_owner(Action::Devices { statements: vec![sibling.adds(&sibling, DeviceKind::Person)] }),
        as_owner(forge.rotation(&key)),
        signed(&departed, forge.rotation(&key)),
        signed(&departed, Action::Event),
        elsewhere.records.pop().unwrap().record,
    ];
    for (number, record) in injections.into_iter().enumerate() {
        show(&team, board, with(&forge, record));
        assert_eq!(ben.refusal(&["sync"]), refused(5, "stopped"), "injection {number}");
        show(&team, board, forge.records.clone());
        ben.sync();
    }
    show(&team, board, with(&forge, signed(&owner, Action::Event)));
    assert_eq!(ben.json(&["log"])["entries"][0]["author"], "ana");
}

#[test]
fn a_newcomer_is_not_started_on_an_older_log_or_another_board() {
    let (team, [ana]) = Team::with(["ana"]);
    let (board, owner) = (first_board(&ana), Actor::of(&ana));
    let old = Wire::open(&team.tap.url, &owner).fetch(board).unwrap();
    let link = ana.field(&["invite", "ben"], "/link");
    // The same key in an invite of the same owner's, on a fork, is not the invite that the link names.
    let key = InviteLink::decode(&link).unwrap().secret.verify_key();
    let fork =
        with(&old, owner.sign(&old.header(&owner, Action::Invite { key, role: Role::Member, expires: Time::MAX })));

    for (number, log) in [old.records, fork, Forge::create(&Actor::stranger(), false).records].into_iter().enumerate() {
        show(&team, board, log);
        assert!([5, 6].contains(&team.device(&format!("try{number}")).refusal(&["join", &link]).0), "log {number}");
    }
    team.tap.behave();
    team.device("ben").run(&["join", &link]).ok();
}

#[test]
fn a_swapped_login_request_or_answer_grants_nothing() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    ana.post("history");
    let (requests, answers) = (Arc::new(Mutex::new(Vec::new())), Arc::new(Mutex::new(Vec::new())));
    let kept = (requests.clone(), answers.clone());
    team.tap.misbehave(move |request, forward| {
        match &request {
            Request::Login { request, .. } => kept.0.lock().unwrap().push(request.clone()),
            Request::AnswerLogin { answer, .. } => kept.1.lock().unwrap().push(answer.clone()),
            _ => {}
        }
        forward(&request)
    });
    team.login(&ana, "spy");
    team.add_device(&ben, "bens");
    let (desktop, code) = team.login(&ana, "desktop");

    team.tap.misbehave(move |request, forward| match request {
        Request::ReadLogin { .. } => Some(Response::LoginRequest(requests.lock().unwrap()[0].clone())),
        Request::Login { .. } => Some(Response::Answer(Some(answers.lock().unwrap()[0].clone()))),
        _ => forward(&request),
    });
    assert_eq!(ana.refusal(&["keys", "approve", &code]), refused(5, "forged_login"));
    assert_eq!(desktop.refusal(&["read"]), refused(5, "forged_login"));

    team.tap.behave();
    ana.run(&["keys", "approve", &code]).ok();
    assert_eq!(desktop.history(), ["history"]);
    assert!(Loot::gather(&team.device("spy"), &team.all_records()).keys.is_empty());
}

#[test]
fn a_member_who_floods_the_board_is_removed_all_the_same() {
    let (team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    let actor = Actor::of(&ben);
    let mut wire = Wire::open(&team.tap.url, &actor);
    let mut forge = wire.fetch(first_board(&ana)).unwrap();
    let huge = hush_proto::Unsigned::new(&forge.header(&actor, Action::Event));
    let huge = huge.sign(vec![0; 32], vec![0; limits::CONTENT_BYTES + 1], |digest| actor.secret.sign(digest));
    assert_eq!(wire.append(&mut forge, huge), Err(Refusal::Broken(Violation::TooLarge)));

    let (started, flooding) = std::sync::mpsc::channel();
    std::thread::scope(|scope| {
        // Each rotation voids the epoch that anyone else is about to write under.
        scope.spawn(move || {
            for _ in 0..20_000 {
                let record = actor.sign(&forge.header(&actor, forge.rotation(&EpochKey::generate())));
                if wire.append(&mut forge, record).is_err() && forge.log.roster().current_member(actor.member).is_none()
                {
                    return;
                }
                let _ = started.send(());
            }
            panic!("the flood was never stopped");
        });
        flooding.iter().take(20).for_each(drop);
        ana.run(&["remove", "ben", "--yes"]).ok();
    });
    ana.post("quiet again");
    assert_eq!(cy.history(), ["quiet again"]);
    assert!(Loot::gather(&ben, &team.all_records()).texts.is_empty());
}

#[test]
fn a_shared_board_cannot_stand_in_for_the_home_board() {
    let (team, [ana]) = Team::with(["ana"]);
    let (board, approver) = (first_board(&ana), Actor::of(&ana));
    let (desktop, code) = team.login(&ana, "desktop");
    let mut wire = Wire::open(&team.tap.url, &approver);
    let (code, member, log) = (Code::parse(&code).unwrap(), approver.member, wire.fetch(board).unwrap());
    let Some(Response::LoginRequest(request)) = wire.call(&Request::ReadLogin { member, slot: code.slot() }) else {
        panic!("the request is not on the relay");
    };
    let pins = vec![(board, log.log.tip().position())];
    let answer = Answer { member: approver.introduction(), signer: approver.id, home: Some(board), pins };
    let answer = answer.seal(&LoginRequest::decrypt(&code, &request).unwrap(), &approver.secret).unwrap();
    wire.call(&Request::AnswerLogin { member, slot: code.slot(), answer }).unwrap();

    show(&team, board, log.records);
    assert_eq!(desktop.refusal(&["sync"]), refused(5, "stopped"));
    team.tap.behave();
    team.add_device(&ana, "laptop").sync();
}

#[test]
fn naming_another_member_s_file_neither_replaces_nor_purges_it() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    std::fs::write(team.path("file"), "hers").unwrap();
    let number = ana.json(&["post", "note", "attached", "--file", "file"])["seq"].to_string();
    let (board, actor, seq) = (first_board(&ana), Actor::of(&ben), Seq(number.parse().unwrap()));
    let mut wire = Wire::open(&team.tap.url, &actor);
    let mut forge = wire.fetch(board).unwrap();
    let file = forge.records[seq.0 as usize - 1].record.decode_header().unwrap().files[0];

    for seq in [None, Some(seq)] {
        wire.call(&Request::PutChunk { board, seq, file, index: 0, bytes: vec![7; limits::LEAST_CHUNK_BYTES] })
            .unwrap();
    }
    let claim = actor.sign(&Header { files: vec![file], ..forge.header(&actor, Action::Event) });
    wire.append(&mut forge, claim).unwrap();
    let his = Request::GetChunk { board, seq: forge.log.tip().seq, file, index: 0 };
    assert!(matches!(wire.call(&his), Some(Response::Chunk(bytes)) if bytes[0] == 7));
    let purge = actor.sign(&forge.header(&actor, Action::Purge { events: vec![forge.log.tip().seq] }));
    wire.append(&mut forge, purge).unwrap();

    assert!(matches!(wire.call(&his), Some(Response::Refused(Refusal::NoSuchChunk))));
    assert_eq!(ana.run(&["get", &number, "--out", "-"]).ok().text(), "hers");
}
