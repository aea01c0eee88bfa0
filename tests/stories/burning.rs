//! Seals that open once, or expire.

use hush_proto::wire::Request;
use hush_tests::{Device, Loot, Team, files_in, holds};
use serde_json::json;

use crate::refused;

/// What a thief opens who takes the whole home, and all that the relay ever stored.
fn stolen(team: &Team, device: &Device) -> Vec<Vec<u8>> {
    device.secrets_within_reach(&Loot::gather(device, &team.all_records()), &team.tap.traffic())
}

#[test]
fn a_whole_home_opens_a_secret_before_its_burn_and_not_after() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let desktop = team.add_device(&ben, "desktop");
    desktop.sync();
    // A process that stays keeps SQLite from tidying its files at the end of each command.
    let _holder = hush_sdk::Client::open(hush_sdk::Options::in_home(&ben.home)).unwrap();
    let seal = ana.seal(b"open once", &["ben", "--once"]);

    assert_eq!(stolen(&team, &ben), [b"open once"], "by its short-lived key");
    ben.sync();
    assert_eq!(stolen(&team, &ben), [b"open once"], "by the payload key");
    assert_eq!(ben.run(&["unseal", &seal]).ok().stdout, b"open once");
    assert!(stolen(&team, &ben).is_empty());

    desktop.sync();
    assert!(stolen(&team, &desktop).is_empty());
    assert!(!holds(&ana.remains(), "open once") && !holds(&files_in(&ben.home), "open once"));
    for device in [&ben, &desktop] {
        assert_eq!(device.refusal(&["unseal", &seal]), refused(6, "seal_gone"));
        assert_eq!(device.field(&["get", &seal], "/state"), "burnt");
    }
}

#[test]
fn an_expired_seal_is_burnt_even_offline_and_even_if_the_relay_refuses_the_new_key() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let lasting = ana.seal(b"for an hour", &["ben", "--expires", "1h"]);
    for _ in 0..2 {
        assert_eq!(ben.run(&["unseal", &lasting]).ok().stdout, b"for an hour");
    }
    let brief = ana.seal(b"for a moment", &["ben", "--expires", "2s"]);
    team.tap
        .misbehave(|request, forward| if matches!(request, Request::Append { .. }) { None } else { forward(&request) });
    ben.run(&["log"]).ok();
    team.tap.behave();

    ana.run(&["wait", "--for", "me", "--timeout", "2"]).exits(7);
    assert_eq!(ben.refusal(&["--offline", "unseal", &brief]), refused(6, "seal_gone"));
    assert_eq!(stolen(&team, &ben), [b"for an hour"]);
    let seals = ana.json(&["seals"]);
    assert_eq!(
        [&seals["seals"][0]["status"], &seals["seals"][1]["status"], &seals["seals"][1]["state"]],
        ["opened", "expired", "burnt"]
    );
    ben.sync();
    ben.run(&["unseal", &ana.seal(b"and the next", &["ben", "--once"])]).ok();
}

#[test]
fn of_devices_that_race_to_open_a_secret_exactly_one_gets_it() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let desktop = team.add_device(&ben, "desktop");
    desktop.sync();
    for round in 0..25 {
        let secret = format!("secret {round}");
        let seal = ana.seal(secret.as_bytes(), &["ben", "--once"]);
        // In some rounds the key is already in hand, and a copy of one home runs too.
        let mut racers = vec![ben.clone(), desktop.clone(), ben.clone()];
        if round % 5 == 4 {
            desktop.sync();
            racers.push(desktop.copy_to(&team.path("copy")));
        }
        let running: Vec<_> = racers.iter().map(|racer| racer.start(&["unseal", &seal])).collect();
        let mut results: Vec<_> =
            running.into_iter().map(|racer| racer.finish()).map(|ran| (ran.code, ran.stdout)).collect();
        results.sort();
        assert_eq!(results[0], (0, secret.into_bytes()), "round {round}");
        assert!(results[1..].iter().all(|result| *result == (6, Vec::new())), "round {round}: {results:?}");
        desktop.sync();
    }
}

#[test]
fn nothing_but_a_delivery_opens_a_secret_that_opens_once() {
    let (team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    let seal = ana.seal(b"not a dotenv\0", &["ben", "--once", "--label", "database"]);
    for look in [&["read"][..], &["search", "database"], &["export"], &["get", &seal], &["seals"]] {
        ben.run(look).ok();
    }
    std::fs::write(team.path("taken"), "").unwrap();
    std::fs::write(team.path("crlf.sh"), "#!/bin/sh\r\n").unwrap();
    std::fs::set_permissions(team.path("crlf.sh"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    for (args, code) in [
        (&["--out", "missing/file"][..], "file"),
        (&["--out", "taken"], "file_exists"),
        (&["--env", "X", "--", "no-such-program"], "cannot_run"),
        (&["--env", "X", "--", "./taken"], "cannot_run"),
        (&["--env", "X", "--", "./crlf.sh"], "cannot_run"),
        (&["--env", "X", "--", "true"], "unfit_for_environment"),
        (&["--dotenv", "--", "true"], "unfit_for_environment"),
        (&["--offline"], "offline"),
    ] {
        assert_eq!(ben.refusal(&[&["unseal", &seal], args].concat()).1, code, "{args:?}");
    }
    assert_eq!(cy.refusal(&["unseal", &seal]), refused(6, "sealed_for_other"));
    assert_eq!(ana.field(&["seals"], "/seals/0/status"), "waiting");

    assert_eq!(ben.run(&["unseal", &seal]).ok().stdout, b"not a dotenv\0");
    assert_eq!(ana.field(&["seals"], "/seals/0/opened/0/device"), "first");
}

#[test]
fn the_device_that_claimed_a_secret_can_retry_until_its_output_is_complete() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let desktop = team.add_device(&ben, "desktop");
    desktop.sync();
    let seal = ana.seal(b"worth a second try", &["ben", "--once"]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let failed = hush_tests::Running::spawn(ben.command(&["unseal", &seal]).stdout(writer)).finish().exits(1);
    assert!(failed.stderr.contains("now opens on this device alone"));
    assert_eq!([ben.field(&["get", &seal], "/state"), desktop.field(&["get", &seal], "/state")], ["sealed", "burnt"]);

    assert_eq!(desktop.refusal(&["unseal", &seal]), refused(6, "seal_gone"));
    assert_eq!(ben.run(&["unseal", &seal]).ok().stdout, b"worth a second try");
    assert_eq!(ben.refusal(&["unseal", &seal]), refused(6, "seal_gone"));
}

#[test]
fn a_reader_opens_once_too_and_a_later_device_does_not() {
    let (team, [ana]) = Team::with(["ana"]);
    let cy = team.invite(&ana, "cy", &["--role", "reader"]);
    let seals = [b"first", b"other"].map(|secret| ana.seal(secret, &["cy", "--once"]));
    let later = team.add_device(&cy, "later");
    assert_eq!(later.refusal(&["unseal", &seals[0]]), refused(6, "sealed_for_other_device"));
    assert_eq!(cy.run(&["unseal", &seals[0]]).ok().stdout, b"first");
    assert_eq!(cy.run(&["unseal", &seals[1]]).ok().stdout, b"other");
    assert_eq!(ana.field(&["seals"], "/seals/0/status"), "opened");
}

#[test]
fn a_seal_that_crosses_the_replacement_of_its_key_is_made_again_and_lands_once() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    ana.seal(b"makes ben replace his key", &["ben", "--once"]);
    let (tap, recipient) = (team.tap.clone(), ben.clone());
    team.tap.misbehave(move |request, forward| {
        if matches!(request, Request::Append { same_keys: true, .. }) {
            tap.behave();
            recipient.sync();
        }
        forward(&request)
    });
    let seal = ana.seal(b"crossed it", &["ben", "--once"]);
    assert_eq!(ben.run(&["unseal", &seal]).ok().stdout, b"crossed it");
    assert_eq!(ben.json(&["seals"])["seals"].as_array().unwrap().len(), 2);
}

#[test]
fn a_cancelled_seal_no_longer_opens() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let [kept, cancelled] = [b"kept one", b"mistaken"].map(|secret| ana.seal(secret, &["ben", "--expires", "1d"]));
    let before = team.all_records();
    assert_eq!(ben.refusal(&["seals", "cancel", &cancelled]), refused(6, "not_yours"));
    let scout = ana.session("scout");
    assert_eq!(scout.refusal(&["seals", "cancel", &cancelled]).0, 6);
    scout.run(&["seals", "cancel", &scout.seal(b"its own", &["ben", "--once"])]).ok();
    assert_eq!(ana.json(&["seals", "cancel", &cancelled])["status"], json!("cancelled"));
    assert_eq!(ben.refusal(&["unseal", &cancelled]), refused(6, "seal_gone"));
    assert_eq!(ben.secrets_within_reach(&Loot::gather(&ben, &before), &team.tap.traffic()), [b"kept one"]);
    ben.run(&["unseal", &kept]).ok();
}

#[test]
fn a_seal_that_expires_in_the_outbox_is_not_called_sent() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    ana.pipe(b"too late", &["--offline", "seal", "ben", "--expires", "1s"]).exits(8);
    ben.run(&["wait", "--timeout", "1.1"]).exits(7);
    let notices = ana.run(&["sync"]).ok().stderr;
    assert!(
        notices.contains("expired before it could be sent") && !notices.contains("sent from the outbox"),
        "{notices}"
    );
    assert!(!holds(&ana.remains(), "too late"));
}

#[test]
fn one_secret_that_waits_for_its_reader_does_not_hold_up_another() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    let [first, second] = [1, 2].map(|byte| ana.seal(&vec![byte; 1 << 20], &["ben", "--once"]));
    let mut blocked = ben.start(&["unseal", &first]);
    std::io::Read::read_exact(blocked.child().stdout.as_mut().unwrap(), &mut [0]).unwrap();
    assert_eq!(ben.run(&["unseal", &second]).ok().stdout.len(), 1 << 20);
    blocked.finish().ok();
}
