//! Approving and revoking devices.

use hush_proto::wire::Request;
use hush_tests::{Loot, Team};

use crate::refused;

#[test]
fn a_device_approved_after_many_rotations_matches_the_first_once_that_is_destroyed() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    for round in 0..6 {
        ana.post(&format!("deploy number {round}"));
        ben.run(&["keys", "rotate"]).ok();
    }
    let seal = ana.seal(b"older than the device", &["ben"]);
    let desktop = team.add_device(&ben, "desktop");
    let (export, search) = (ben.run(&["export"]).ok().stdout, ben.json(&["search", "deploy"]));
    std::fs::remove_dir_all(&ben.home).unwrap();

    assert_eq!(desktop.run(&["export"]).ok().stdout, export);
    assert_eq!(desktop.json(&["search", "deploy"]), search);
    assert_eq!(search["entries"].as_array().unwrap().len(), 6);
    assert_eq!(desktop.run(&["unseal", &seal]).ok().stdout, b"older than the device");
    assert_eq!(desktop.field(&["post", "note", "from the desktop"], "/author"), "ben");
}

#[test]
fn a_revoked_device_handed_every_record_opens_nothing_later() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let stolen = team.add_device(&ben, "stolen");
    ana.post("before");
    ana.seal(b"old secret", &["ben"]);
    ben.run(&["create", "private"]).ok();
    stolen.sync();

    let revocation = ben.json(&["keys", "revoke", "Stolen", "--yes"]);
    assert_eq!([&revocation["boards"][0]["board"], &revocation["boards"][1]["board"]], ["ops", "private"]);
    ana.post("after");
    ana.seal(b"new secret", &["ben"]);
    ben.run(&["post", "note", "private after", "--board", "private"]).ok();
    // This leaves the new secret's key on the home board.
    team.add_device(&ben, "replacement");

    let records = team.all_records();
    let (thief, owner) = (Loot::gather(&stolen, &records), Loot::gather(&ben, &records));
    assert_eq!((thief.texts, thief.secrets), (vec!["before".to_owned()], vec![b"old secret".to_vec()]));
    assert_eq!((owner.texts.len(), owner.secrets.len()), (3, 2));

    assert_eq!(stolen.refusal(&["post", "note", "hello", "--board", "ops"]), refused(6, "revoked"));
    assert_eq!(stolen.field(&["status"], "/state"), "revoked");
    let listed = ben.json(&["keys", "list"]);
    let states = listed["devices"]
        .as_array()
        .unwrap()
        .iter()
        .map(|device| (device["current"] == true, device["revoked"] == true));
    assert_eq!(states.collect::<Vec<_>>(), [(true, false), (false, true), (false, false)]);
    assert_eq!(ben.refusal(&["keys", "revoke", "first", "--yes"]), refused(3, "revoke_self"));
}

#[test]
fn a_later_device_can_revoke_the_first_and_go_on_to_new_boards() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let desktop = team.add_device(&ben, "desktop");
    desktop.run(&["keys", "revoke", "first", "--yes"]).ok();

    ana.run(&["create", "second"]).ok();
    ana.run(&["post", "note", "on the second", "--board", "second"]).ok();
    desktop.run(&["join", &ana.field(&["invite", "ben", "--board", "second"], "/link")]).ok();
    ana.sync();
    assert_eq!(desktop.texts(&["read", "--board", "second"]), ["on the second"]);
    assert!(Loot::gather(&ben, &team.all_records()).texts.is_empty());
}

#[test]
fn a_board_that_one_device_joins_reaches_the_others() {
    let (team, [ana]) = Team::with(["ana"]);
    let ben = team.init("ben");
    let desktop = team.add_device(&ben, "desktop");
    ana.post("welcome");
    team.invite(&ana, "ben", &[]);
    assert_eq!(desktop.texts(&["read"]), ["welcome"]);

    let added = team.add_device(&desktop, "phone");
    assert!(ben.run(&["sync"]).ok().stderr.contains("🔑 you have a new device, \"phone\""));
    assert_eq!(added.history(), ["welcome"]);
}

#[test]
fn a_mistyped_code_grants_nothing_and_its_spelling_does_not_matter() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let (desktop, code) = team.login(&ben, "desktop");
    let typo = format!("{}{}", if code.starts_with('A') { 'B' } else { 'A' }, &code[1..]);
    assert!(ben.run(&["keys", "approve", &typo]).exits(1).stderr.contains("mistyped"));
    assert_eq!(ana.refusal(&["keys", "approve", &code]), refused(1, "unknown_login"));
    assert_eq!(ben.refusal(&["keys", "approve", &code, "--session", "scout"]), refused(6, "not_for_sessions"));
    assert_eq!(desktop.refusal(&["read"]), refused(7, "not_approved"));
    assert_eq!(ben.json(&["keys", "list"])["devices"].as_array().unwrap().len(), 1);

    let lower = code.to_lowercase();
    ben.run(&[vec!["keys", "approve"], lower.split('-').collect()].concat()).ok();
    ben.run(&["keys", "approve", &code.replace('-', "")]).ok();
    assert_eq!(desktop.field(&["status"], "/state"), "ready");
    assert_eq!(ben.json(&["keys", "list"])["devices"].as_array().unwrap().len(), 2);
}

#[test]
fn an_approval_resumes_after_the_new_device_and_the_relay_are_killed() {
    let (team, [ana]) = Team::with(["ana"]);
    ana.post("history");
    let (desktop, code) = team.login(&ana, "desktop");
    drop(desktop.start(&["read"]));
    team.kill_relay();
    team.start_relay();
    assert_eq!(team.login(&ana, "desktop").1, code);

    ana.run(&["keys", "approve", &code]).ok();
    team.kill_relay();
    team.start_relay();
    assert_eq!(desktop.history(), ["history"]);
}

#[test]
fn an_approval_cut_at_any_write_is_finished_by_the_next_command() {
    let (team, [ana]) = Team::with(["ana"]);
    ana.post("history");
    for allowed in 0.. {
        let (device, code) = team.login(&ana, &format!("device-{allowed}"));
        let writes = std::sync::atomic::AtomicUsize::new(0);
        team.tap.misbehave(move |request, forward| {
            let is_write = matches!(request, Request::Append { .. } | Request::AnswerLogin { .. });
            let cut = is_write && writes.fetch_add(1, std::sync::atomic::Ordering::SeqCst) >= allowed;
            if cut { None } else { forward(&request) }
        });
        let approval = ana.run(&["keys", "approve", &code]);
        team.tap.behave();
        if approval.code == 0 {
            return assert!(allowed >= 4, "an approval takes several writes");
        }
        approval.exits(8);
        assert_eq!(device.refusal(&["read"]), refused(7, "not_approved"));
        ana.run(&["boards"]).ok();
        assert_eq!(device.history(), ["history"]);
    }
}
