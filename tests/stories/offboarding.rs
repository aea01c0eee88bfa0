//! What a lost device or a departing member leaves behind.

use hush_tests::Team;
use serde_json::{Value, json};

use crate::refused;

fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

#[test]
fn a_revocation_lists_what_the_device_added_invited_and_could_open() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    ben.seal(b"older than the laptop", &["ana", "--label", "database"]);
    ben.seal(b"never wrapped to it", &["ana", "--once", "--label", "one-time"]);
    ana.seal(b"sent from another device", &["ben"]);
    let laptop = team.add_device(&ana, "laptop");
    let spare = team.add_device(&laptop, "spare");
    let ci = team.token(&spare, "ci", &["--only", "ops"]);
    let guest = team.invite(&laptop, "guest", &[]);

    let report = ana.json(&["keys", "revoke", "laptop", "--yes"]);
    assert_eq!(column(&report["added"], "name"), json!(["spare", "ci"]));
    assert_eq!(column(&report["boards"][0]["invitees"], "handle"), json!(["guest"]));
    assert_eq!(column(&report["boards"][0]["secrets"], "title"), json!(["database"]));
    for left_in in [&spare, &ci, &guest] {
        left_in.post("nothing more goes unless it is asked for");
    }

    ana.run(&["keys", "revoke", "laptop", "--yes", "--cascade"]).ok();
    for gone in [&spare, &ci, &guest] {
        assert_eq!(gone.refusal(&["post", "note", "hello?"]).0, 6);
    }
    ben.post("the others go on");
}

#[test]
fn offboarding_shows_every_board_first_and_then_takes_the_member_off_each() {
    let (team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    ana.seal(b"x", &["ben", "--label", "deploy key"]);
    ana.seal(b"x", &["cy", "--label", "not his"]);
    ana.run(&["create", "design"]).ok();
    ben.run(&["join", &ana.field(&["invite", "benjamin", "--role", "owner", "--board", "design"], "/link")]).ok();
    ana.sync();
    team.invite(&ben, "friend", &["--board", "design"]);

    let plan = ana.json(&["remove", "ben", "--all-boards", "--dry-run"]);
    assert_eq!(column(&plan["boards"], "board"), json!(["ops", "design"]));
    assert_eq!(column(&plan["boards"][0]["secrets"], "title"), json!(["deploy key"]));
    assert_eq!(column(&plan["boards"][1]["invitees"], "handle"), json!(["friend"]));
    ben.run(&["post", "note", "a dry run changes nothing", "--board", "ops"]).ok();

    // Ana is only a member on cy's board, where someone else is `ben`.
    cy.run(&["create", "theirs"]).ok();
    team.invite(&cy, "ana", &["--board", "theirs"]);
    ben.run(&["join", &cy.field(&["invite", "b", "--board", "theirs"], "/link")]).ok();
    team.device("namesake").run(&["join", &cy.field(&["invite", "ben", "--board", "theirs"], "/link")]).ok();
    assert_eq!(ana.refusal(&["remove", "ben", "--all-boards", "--yes"]), refused(1, "which_member"));
    assert_eq!(
        ana.refusal(&["remove", "ben", "--all-boards", "--yes", "--board", "ops"]),
        refused(6, "still_a_member")
    );
    assert_eq!(column(&ben.json(&["boards"])["boards"], "state"), json!(["out", "out", "ok"]));
}

#[test]
fn the_access_audit_says_who_could_read_what_and_until_when() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let seal: u64 = ana.seal(b"x", &["ben"]).parse().unwrap();
    team.token(&ben, "ci", &["--only", "ops"]);
    ana.run(&["remove", "ben", "--yes"]).ok();

    let access = &ana.json(&["audit", "--access"])["access"];
    assert_eq!(column(access, "member"), json!(["ana", "ben", "ben"]));
    assert_eq!(column(access, "name"), json!(["first", null, "ci"]));
    assert_eq!(column(access, "seals"), json!([[], [seal], []]));
    assert!(
        access[0]["until"].is_null() && access[1]["until"].is_string() && access[1]["through"].as_u64() > Some(seal)
    );
}

#[test]
fn a_cascade_revokes_every_device_even_if_an_invitee_cannot_be_removed() {
    let (team, [ben, ana]) = Team::with(["ben", "ana"]);
    let (desk, thief) = (team.add_device(&ben, "desk"), team.add_device(&ben, "thief"));
    ben.run(&["role", "ana", "owner"]).ok();
    ana.run(&["role", "ben", "member"]).ok();
    assert_eq!(desk.refusal(&["keys", "revoke", "first", "--cascade", "--yes"]), refused(6, "not_an_owner"));
    assert_eq!(thief.refusal(&["post", "note", "hello"]), refused(6, "revoked"));
    desk.post("still here");
}
