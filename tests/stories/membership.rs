//! Inviting, joining, roles, and going.

use hush_tests::{Loot, Team};

use crate::refused;

#[test]
fn a_removed_member_handed_every_record_opens_nothing_later() {
    let (team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    ana.post("book the venue");
    ben.sync();
    assert_eq!(ana.refusal(&["remove", "ben"]), refused(2, "needs_yes"));
    ana.run(&["remove", "@Ben", "--yes"]).ok();
    ana.post("change the door code");
    cy.post("done");

    let records = team.all_records();
    assert_eq!(Loot::gather(&ben, &records).texts, ["book the venue"]);
    assert_eq!(Loot::gather(&cy, &records).texts, ["book the venue", "change the door code", "done"]);

    assert_eq!(ben.texts(&["read"]), ["book the venue"]);
    assert_eq!(ben.refusal(&["read"]), refused(6, "not_a_member"));
    assert_eq!(ben.refusal(&["post", "note", "hello?"]), refused(6, "not_a_member"));
    assert_eq!(ben.history(), ["book the venue"]);
}

#[test]
fn the_key_rotates_after_someone_leaves() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    ben.post("goodbye");
    ben.run(&["leave", "--yes"]).ok();
    assert!(ana.run(&["post", "note", "he has gone"]).ok().stderr.contains("🔑 @ben is no longer on ops"));
    assert_eq!(Loot::gather(&ben, &team.all_records()).texts, ["goodbye"]);
    assert_eq!(ana.history(), ["goodbye", "he has gone"]);
}

#[test]
fn a_member_who_slept_through_three_rotations_reads_everything_alone() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    for text in ["one", "two", "three"] {
        ana.run(&["keys", "rotate"]).ok();
        ana.post(text);
    }
    std::fs::remove_dir_all(&ana.home).unwrap();
    assert_eq!(ben.texts(&["read"]), ["one", "two", "three"]);
    assert_eq!(ben.json(&["boards"])["boards"][0]["epoch"], 4);
}

#[test]
fn an_invite_accepted_after_a_rotation_opens_all_history() {
    let (team, [ana]) = Team::with(["ana"]);
    ana.post("before");
    let link = ana.field(&["invite", "ben"], "/link");
    ana.run(&["keys", "rotate"]).ok();
    ana.post("after");

    let ben = team.device("ben");
    ben.pipe(format!("\u{feff}{link}\r\n").as_bytes(), &["join", "-"]).ok();
    assert_eq!(ben.refusal(&["read"]), refused(7, "no_key"));
    assert_eq!(ben.refusal(&["post", "note", "hello"]), refused(7, "no_key"));
    ana.sync();
    assert_eq!(ben.texts(&["read"]), ["before", "after"]);
}

#[test]
fn a_link_works_once_and_not_after_it_is_cancelled_replaced_or_orphaned() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let link = |by: &hush_tests::Device, name| by.field(&["invite", name], "/link");
    let (replaced, used, cancelled) = (link(&ana, "cy"), link(&ana, "cy"), link(&ana, "dee"));
    ana.run(&["role", "ben", "owner"]).ok();
    let orphaned = link(&ben, "eve");
    assert_eq!(ana.json(&["invites"])["invites"].as_array().unwrap().len(), 3);
    ana.run(&["role", "ben", "member"]).ok();
    ana.run(&["invites", "cancel", "dee"]).ok();

    team.device("cy").run(&["join", &used]).ok();
    team.device("cy").run(&["join", &used]).ok();
    let late = team.device("late");
    for link in [&replaced, &used, &cancelled, &orphaned] {
        assert_eq!(late.refusal(&["join", link]), refused(6, "invite_not_open"));
    }
    assert!(!late.home.exists());
    assert_eq!(ben.refusal(&["join", &used[..used.len() - 5]]), refused(1, "bad_link"));
    assert_eq!(ana.refusal(&["invite", "cy"]), refused(1, "handle_taken"));
}

#[test]
fn an_expired_link_is_refused() {
    let (team, [ana]) = Team::with(["ana"]);
    let link = ana.field(&["invite", "ben", "--expires", "1s"], "/link");
    assert_eq!(ana.refusal(&["wait", "--timeout", "1.1"]), refused(7, "timed_out"));
    assert_eq!(team.device("ben").refusal(&["join", &link]), refused(6, "invite_not_open"));
    team.invite(&ana, "ben", &["--expires", "1h"]);
}

#[test]
fn the_last_owner_cannot_leave_or_step_down_until_there_is_another() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    assert!(ana.run(&["leave", "--yes"]).exits(3).stderr.contains("hush role HANDLE owner"));
    assert_eq!(ana.refusal(&["role", "ana", "member"]), refused(3, "last_owner"));
    assert_eq!(ana.json(&["outbox"])["outbox"], serde_json::json!([]));

    ana.run(&["role", "ben", "owner"]).ok();
    ana.run(&["leave", "--yes"]).ok();
    assert_eq!(ben.json(&["members"])["members"].as_array().unwrap().len(), 1);
}

#[test]
fn roles_decide_who_writes_and_who_governs() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let cy = team.invite(&ana, "cy", &["--role", "reader"]);
    ben.post("members write");
    assert_eq!(cy.texts(&["read"]), ["members write"]);
    assert_eq!(cy.refusal(&["post", "note", "readers don't"]), refused(6, "read_only"));
    assert_eq!(cy.refusal(&["keys", "rotate"]), refused(6, "read_only"));
    for command in [&["invite", "dee"][..], &["remove", "cy", "--yes"], &["role", "ben", "owner"]] {
        assert_eq!(ben.refusal(command), refused(6, "not_an_owner"));
    }
    ana.run(&["role", "cy", "member"]).ok();
    cy.post("now I do");
}

#[test]
fn a_handle_stays_with_its_first_holder() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    ana.run(&["remove", "ben", "--yes"]).ok();
    let other = team.device("other");
    other.run(&["join", &ana.field(&["invite", "ben"], "/link")]).ok();
    ana.post("while ben was away");
    let shown = other.field(&["post", "note", "I am not that ben"], "/author");
    assert!(shown.starts_with('~'), "{shown}");

    team.invite(&ana, "ben", &[]);
    assert_eq!(ben.field(&["post", "note", "I am back"], "/author"), "ben");
    assert_eq!(ben.history(), ["while ben was away", "I am not that ben", "I am back"]);
    ana.run(&["remove", &shown, "--yes"]).ok();
}
