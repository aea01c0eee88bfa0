//! Saying which board.

use hush_proto::wire::Request;
use hush_tests::{Running, Team};

use crate::refused;

#[test]
fn with_several_boards_a_folder_has_a_default_and_risky_commands_have_none() {
    let (team, [ana, _]) = Team::with(["ana", "ben"]);
    let id = ana.field(&["create", "Design"], "/id");
    assert_eq!(ana.refusal(&["create", "design"]), refused(1, "board_exists"));
    assert_eq!(ana.refusal(&["post", "note", "where?"]), refused(1, "which_board"));
    assert_eq!(ana.refusal(&["read", "--board", "nowhere"]), refused(1, "no_such_board"));
    assert_eq!(ana.field(&["post", "note", "by id", "--board", &id[..8]], "/board"), "Design");

    std::fs::create_dir_all(team.path("project/src")).unwrap();
    let run_in =
        |folder, args: &[&str]| Running::spawn(ana.command(args).arg("--json").current_dir(team.path(folder))).finish();
    run_in("project", &["use", "OPS"]).ok();
    assert_eq!(run_in("project/src", &["post", "note", "by folder"]).ok().json()["board"], "ops");
    assert_eq!(run_in(".", &["log"]).refusal(), refused(1, "which_board"));
    for risky in [&["invite", "cy"][..], &["remove", "ben", "--yes"], &["purge", "1", "--yes"]] {
        assert_eq!(run_in("project", risky).refusal(), refused(1, "which_board"));
    }
    run_in("project", &["invite", "cy", "--board", "ops"]).ok();
}

#[test]
fn a_stranger_s_board_of_the_same_name_never_stands_in_for_ours() {
    let (team, [ana]) = Team::with(["ana"]);
    let (ours, eve) = (ana.field(&["boards"], "/boards/0/id"), team.init("eve"));
    eve.run(&["create", "ops"]).ok();
    team.invite(&eve, "ana", &[]);

    assert_eq!(ana.refusal(&["post", "note", "which?", "--board", "ops"]), refused(1, "which_board"));
    ana.run(&["post", "note", "ours", "--board", &ours]).ok();
    assert!(eve.history().is_empty());
}

#[test]
fn usage_errors_are_json_too() {
    let team = Team::empty();
    let nobody = team.device("nobody");
    assert_eq!(nobody.refusal(&["post", "memo", "text"]), refused(2, "usage"));
    assert_eq!(nobody.refusal(&["post", "note", "text"]), refused(1, "not_set_up"));
}

#[test]
fn a_board_that_was_left_does_not_trouble_a_later_device() {
    let (team, [_, ben]) = Team::with(["ana", "ben"]);
    ben.run(&["leave", "--yes"]).ok();
    ben.run(&["create", "mine"]).ok();
    let desktop = team.add_device(&ben, "desktop");
    assert_eq!(desktop.field(&["post", "note", "only one board is meant"], "/board"), "mine");
    assert_eq!(desktop.json(&["boards"])["boards"].as_array().unwrap().len(), 1);
    desktop.run(&["keys", "revoke", "first", "--yes"]).ok();
}

#[test]
fn a_board_that_was_listed_and_never_made_fails_revocations_until_it_is_left() {
    let (team, [ana]) = Team::with(["ana"]);
    team.add_device(&ana, "old");
    team.tap.misbehave(|request, forward| match &request {
        Request::Append { cursor, .. } if cursor.after == hush_proto::Seq(0) => None,
        _ => forward(&request),
    });
    ana.run(&["create", "never"]).exits(8);
    ana.run(&["outbox", "cancel", &ana.json(&["--offline", "outbox"])["outbox"][0]["id"].to_string()]).ok();
    team.tap.behave();

    assert_eq!(ana.field(&["post", "note", "ops is still the default"], "/board"), "ops");
    assert_eq!(ana.refusal(&["keys", "revoke", "old", "--yes"]), refused(7, "unconfirmed"));
    ana.run(&["leave", "--yes", "--board", &ana.field(&["boards"], "/boards/1/id")]).ok();
    ana.run(&["keys", "revoke", "old", "--yes"]).ok();
}
