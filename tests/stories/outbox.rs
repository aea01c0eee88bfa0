//! Exactly once, through outages, lost replies and copied homes.

use std::sync::atomic::{AtomicBool, Ordering};

use hush_proto::wire::Request;
use hush_tests::{Loot, Team};
use serde_json::json;

use crate::refused;

/// Lets the next append through, and loses its reply. With `for_good`, the relay is then gone.
fn lose_next_reply(team: &Team, for_good: bool) {
    let lost = AtomicBool::new(false);
    team.tap.misbehave(move |request, forward| {
        if for_good && lost.load(Ordering::SeqCst) {
            return None;
        }
        forward(&request).filter(|_| !matches!(request, Request::Append { .. }) || lost.swap(true, Ordering::SeqCst))
    });
}

#[test]
fn a_reply_lost_after_the_commit_makes_one_entry_and_no_alarm() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    lose_next_reply(&team, false);
    assert_eq!(ana.run(&["post", "note", "found again at once"]).ok().stderr, "");

    lose_next_reply(&team, true);
    assert_eq!(ana.refusal(&["post", "note", "found again later"]), refused(8, "saved"));
    team.tap.behave();
    ana.sync();
    assert_eq!(ben.history(), ["found again at once", "found again later"]);
    assert_eq!(ana.json(&["outbox"])["outbox"], json!([]));
}

#[test]
fn a_post_saved_before_a_removal_goes_out_under_the_new_key() {
    let (team, [ana, bob, carol]) = Team::with(["ana", "bob", "carol"]);
    bob.post("carol reads this");
    assert_eq!(bob.refusal(&["--offline", "post", "note", "carol must not read this"]), refused(8, "saved"));
    ana.run(&["remove", "carol", "--yes"]).ok();

    assert!(bob.run(&["read"]).ok().stderr.contains("sent from the outbox"));
    assert_eq!(ana.history(), ["carol reads this", "carol must not read this"]);
    assert_eq!(Loot::gather(&carol, &team.all_records()).texts, ["carol reads this"]);
}

#[test]
fn a_saved_removal_goes_before_posts_that_were_saved_earlier() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let laptop = team.add_device(&ana, "laptop");
    ana.post("before");
    team.offline(|| {
        assert_eq!(ana.refusal(&["post", "note", "after"]), refused(8, "saved"));
        assert_eq!(ana.refusal(&["remove", "ben", "--yes"]), refused(8, "saved"));
        assert_eq!(ana.refusal(&["keys", "revoke", "laptop", "--yes"]), refused(8, "saved"));
        for contested in
            [&["invite", "cy"][..], &["create", "other"], &["role", "ben", "reader"], &["keys", "rotate"], &["sync"]]
        {
            assert_eq!(ana.refusal(contested), refused(4, "unreachable"));
        }
        assert_eq!(ana.json(&["outbox"])["outbox"].as_array().unwrap().len(), 3);
    });
    ana.sync();

    let records = team.all_records();
    assert_eq!(Loot::gather(&ana, &records).texts, ["before", "after"]);
    for gone in [&ben, &laptop] {
        assert_eq!(Loot::gather(gone, &records).texts, ["before"]);
    }
}

#[test]
fn a_saved_post_can_be_cancelled_and_one_that_is_forbidden_is_kept() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    for text in ["cancelled", "kept"] {
        ben.run(&["--offline", "post", "note", text]).exits(8);
    }
    let first = ben.json(&["--offline", "outbox"])["outbox"][0]["id"].to_string();
    ben.run(&["outbox", "cancel", &first]).ok();

    ana.run(&["role", "ben", "reader"]).ok();
    assert!(ben.run(&["read"]).ok().stderr.contains("readers cannot write"));
    ana.run(&["role", "ben", "member"]).ok();
    assert_eq!(ben.history(), ["kept"]);
}

#[test]
fn a_repeated_id_returns_the_first_entry() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    for _ in 0..2 {
        ana.run(&["--offline", "post", "note", "build 7 is green", "--id", "build-7"]).exits(8);
    }
    let first = ana.json(&["post", "note", "other words", "--id", "build-7"]);
    assert_eq!(first["text"], "build 7 is green");
    assert_eq!(team.add_device(&ana, "ci").json(&["post", "note", "again", "--id", "build-7"]), first);
    ben.run(&["post", "note", "ben's own", "--id", "build-7"]).ok();
    assert_eq!(ben.history(), ["build 7 is green", "ben's own"]);
}

#[test]
fn copied_and_restored_homes_lose_and_repeat_nothing() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    ana.run(&["--offline", "post", "note", "saved in both"]).exits(8);
    let (copy, backup) = (ana.copy_to(&team.path("copy")), ana.copy_to(&team.path("backup")));

    let mut expected = vec!["saved in both".to_owned()];
    for round in 0..5 {
        let texts = [format!("original {round}"), format!("copy {round}")];
        let posts = [ana.start(&["post", "note", &texts[0]]), copy.start(&["post", "note", &texts[1]])];
        posts.into_iter().for_each(|post| drop(post.finish().ok()));
        expected.extend(texts);
    }
    ana.run(&["keys", "rotate"]).ok();
    backup.copy_to(&ana.home);
    ana.post("restored");
    expected.push("restored".into());

    expected.sort();
    for device in [&ana, &copy, &ben] {
        let mut history = device.history();
        history.sort();
        assert_eq!(history, expected);
        device.sync();
    }
}

#[test]
fn acknowledged_posts_outlast_a_killed_relay() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    for text in ["one", "two", "three"] {
        ana.post(text);
        team.kill_relay();
        team.start_relay();
    }
    assert_eq!(ben.history(), ["one", "two", "three"]);
}

#[test]
fn a_registration_that_was_cut_short_is_finished_by_the_next_command() {
    let team = Team::empty();
    let ana = team.device("ana");
    team.tap
        .misbehave(|request, forward| if matches!(request, Request::Append { .. }) { None } else { forward(&request) });
    assert_eq!(ana.refusal(&["init", "ana", "--relay", &team.signup]), refused(8, "saved"));
    team.tap.behave();
    assert_eq!(ana.field(&["create", "ops"], "/handle"), "ana");
}
