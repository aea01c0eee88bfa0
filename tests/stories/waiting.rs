//! `wait`, `watch` and `ask`.

use hush_tests::Team;

use crate::refused;

#[test]
fn wait_returns_what_arrives_on_any_board_and_marks_it_read() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    ben.run(&["create", "other"]).ok();
    assert_eq!(ben.refusal(&["wait", "--timeout", "0.05"]), refused(7, "timed_out"));

    let waiting = team.tap.once_waiting(|| ben.start(&["wait", "--json"]));
    ana.post("wake up");
    assert_eq!(waiting.finish().ok().json()["entries"][0]["text"], "wake up");
    assert_eq!(ben.texts(&["read", "--board", "ops"]), [""; 0]);
}

#[test]
fn wait_for_me_sleeps_through_other_posts_and_then_gives_them_all() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let waiting = team.tap.once_waiting(|| ben.start(&["wait", "--for", "me", "--json"]));
    team.tap.once_waiting(|| ana.post("for anyone"));
    ana.post("for @ben");
    assert_eq!(waiting.finish().ok().json()["entries"].as_array().unwrap().len(), 2);
}

#[test]
fn a_watch_outlasts_the_relay_and_gives_newcomers_the_key() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let link = ana.field(&["invite", "cy"], "/link");
    let mut watching = team.tap.once_waiting(|| ben.start(&["watch"]));
    let mut lines = watching.lines().skip(1).step_by(2);
    ana.post("before");
    assert_eq!(lines.next().unwrap().trim(), "before");
    team.kill_relay();
    team.start_relay();
    ana.post("after");
    assert_eq!(lines.next().unwrap().trim(), "after");

    let cy = team.device("cy");
    cy.run(&["join", &link]).ok();
    assert_eq!(cy.texts(&["wait", "--timeout", "60"]), ["before", "after"]);
}

#[test]
fn a_wait_ends_when_its_member_is_removed() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let waiting = team.tap.once_waiting(|| ben.start(&["wait", "--json"]));
    ana.run(&["remove", "ben", "--yes"]).ok();
    assert_eq!(waiting.finish().refusal(), refused(6, "not_a_member"));
}

#[test]
fn ask_waits_for_the_answer_of_the_one_who_was_asked() {
    let (team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    let asking = team.tap.once_waiting(|| ana.start(&["ask", "ben", "which port?", "--json"]));
    let question = ben.json(&["read"])["entries"][0]["seq"].to_string();
    team.tap.once_waiting(|| cy.run(&["post", "note", "no idea", "--reply", &question]).ok());
    assert_eq!(ben.texts(&["read"]), ["no idea"]);
    ben.run(&["post", "note", "8443", "--reply", &question]).ok();

    let asked = asking.finish().ok().json();
    assert_eq!((asked["type"].as_str(), asked["answer"]["text"].as_str()), (Some("question"), Some("8443")));
    ana.run(&["read"]).ok();
    assert_eq!(ana.run(&["ask", "ben", "and prod?", "--timeout", "0", "--json"]).exits(7).json()["text"], "and prod?");
}
