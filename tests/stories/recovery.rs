//! The recovery phrase.

use hush_proto::wire::Request;
use hush_tests::{Device, Loot, Ran, Team, files_in, holds};

use crate::refused;

fn recover(team: &Team, device: &Device, phrase: &str) -> Ran {
    device.pipe(phrase.as_bytes(), &["recover", "--relay", &team.tap.url, "--device", "recovered", "--json"])
}

#[test]
fn the_phrase_brings_back_boards_that_were_joined_after_it_was_written_down() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    ana.post("before the phrase");
    let early = ana.seal(b"sealed before the phrase", &["ben"]);
    assert_eq!(ben.json(&["status"])["recovery"], false);
    let phrase = ben.field(&["keys", "recovery"], "/phrase");
    assert_eq!(ben.json(&["status"])["recovery"], true);
    assert_eq!(ben.refusal(&["keys", "recovery"]), refused(3, "has_phrase"));
    let opening = phrase.split(' ').take(3).collect::<Vec<_>>().join(" ");
    assert!(!holds(&ben.remains(), &opening) && !holds(&files_in(&ben.home), &opening));

    ben.run(&["create", "mine"]).ok();
    ben.run(&["post", "note", "on his own board", "--own", "--board", "mine"]).ok();
    ana.run(&["create", "later"]).ok();
    team.invite(&ana, "ben", &["--board", "later"]);
    std::fs::remove_dir_all(&ben.home).unwrap();
    ana.run(&["keys", "rotate", "--board", "later"]).ok();
    ana.run(&["post", "note", "after the loss", "--board", "later"]).ok();
    let late = ana.seal(b"sealed after the loss", &["ben", "--board", "later"]);

    let new = team.device("new");
    let written = format!("  {}\r\n", phrase.to_uppercase().replace(' ', " \r\n"));
    assert_eq!(recover(&team, &new, &written).ok().json()["boards"].as_array().unwrap().len(), 3);
    for (board, text) in [("ops", "before the phrase"), ("mine", "on his own board"), ("later", "after the loss")] {
        assert_eq!(new.texts(&["log", "--board", board]), [text]);
        assert_eq!(new.field(&["post", "note", "back", "--board", board], "/author"), "ben");
    }
    assert_eq!(new.run(&["unseal", &early, "--board", "ops"]).ok().stdout, b"sealed before the phrase");
    assert_eq!(new.run(&["unseal", &late, "--board", "later"]).ok().stdout, b"sealed after the loss");
    let seed = *hush_keys::Phrase::parse(&phrase).unwrap().device().seed().expose();
    assert!(!new.remains().windows(32).any(|bytes| bytes == seed));
}

#[test]
fn recovery_overrides_a_thief_who_revoked_every_other_device() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let phrase = ben.field(&["keys", "recovery"], "/phrase");
    let thief = team.add_device(&ben, "stolen");
    let accomplice = team.add_device(&thief, "accomplice");
    thief.run(&["keys", "revoke", "first", "--yes"]).ok();
    assert_eq!(thief.refusal(&["keys", "revoke", "recovery phrase", "--yes"]), refused(3, "has_phrase"));
    ana.post("the thief reads this");

    let new = team.device("new");
    assert_eq!(recover(&team, &new, &phrase).ok().json()["revoked"].as_array().unwrap().len(), 3);
    ana.post("but not this");
    assert_eq!(new.history(), ["the thief reads this", "but not this"]);
    let records = team.all_records();
    for out in [&thief, &accomplice] {
        assert_eq!(Loot::gather(out, &records).texts, ["the thief reads this"]);
        assert_eq!(out.refusal(&["keys", "revoke", "recovered", "--yes"]), refused(6, "revoked"));
    }

    // The phrase stays good, and the new device can take the member onto new boards.
    recover(&team, &team.device("newer"), &phrase).ok();
    team.device("newer").run(&["create", "fresh"]).ok();
}

#[test]
fn only_the_present_phrase_recovers_or_replaces_itself() {
    let (team, [ana]) = Team::with(["ana"]);
    let (old, new) = (ana.field(&["keys", "recovery"], "/phrase"), team.device("new"));
    let stranger_s = hush_keys::Phrase::generate().spell();
    assert_eq!(recover(&team, &new, &stranger_s).refusal(), refused(6, "unknown_phrase"));
    assert_eq!(recover(&team, &new, "just a few words").refusal(), refused(1, "bad_phrase"));
    assert_eq!(recover(&team, &ana, &old).refusal(), refused(1, "already_set_up"));

    let replace = |present: &str| ana.pipe(present.as_bytes(), &["keys", "recovery", "--replace", "--json"]);
    assert_eq!(replace(&stranger_s).refusal(), refused(6, "wrong_phrase"));
    let present = replace(&old).ok().json()["phrase"].as_str().unwrap().to_owned();
    ana.post("after the replacement");
    assert_eq!(recover(&team, &new, &old).refusal(), refused(6, "wrong_phrase"));
    recover(&team, &new, &present).ok();
    assert_eq!(new.history(), ["after the replacement"]);
}

#[test]
fn a_recovery_cut_at_any_write_is_finished_by_running_it_again() {
    let (team, [ana]) = Team::with(["ana"]);
    let seal = ana.seal(b"still there", &["ana"]);
    let phrase = ana.field(&["keys", "recovery"], "/phrase");
    for allowed in 0.. {
        let (new, writes) = (team.device(&format!("new-{allowed}")), std::sync::atomic::AtomicUsize::new(0));
        team.tap.misbehave(move |request, forward| {
            let cut = matches!(request, Request::Append { .. })
                && writes.fetch_add(1, std::sync::atomic::Ordering::SeqCst) >= allowed;
            if cut { None } else { forward(&request) }
        });
        let first_try = recover(&team, &new, &phrase).code;
        team.tap.behave();
        if new.run(&["sync"]).code != 0 {
            assert_eq!(new.refusal(&["log"]), refused(7, "recovering"));
            recover(&team, &new, &phrase).ok();
        }
        assert_eq!(new.run(&["unseal", &seal]).ok().stdout, b"still there");
        assert_eq!(new.json(&["members"])["members"][0]["devices"], 2);
        if first_try == 0 {
            return assert!(allowed >= 4, "a recovery takes several writes");
        }
    }
}

#[test]
fn revoking_the_device_that_made_the_phrase_says_what_that_may_mean() {
    let (team, [ana]) = Team::with(["ana"]);
    team.add_device(&ana, "harmless");
    team.add_device(&ana, "stolen").run(&["keys", "recovery"]).ok();
    let report = |name| ana.run(&["keys", "revoke", name, "--yes"]).ok().text().contains("this identity is lost");
    assert_eq!([report("harmless"), report("stolen")], [false, true]);
}
