//! Tasks.

use hush_tests::{Device, Team, holds};
use serde_json::json;

use crate::{credential, refused};

fn create(device: &Device, title: &str, options: &[&str]) -> String {
    device.number(&[&["task", "create", "--title", title], options].concat())
}

fn titles(device: &Device, args: &[&str]) -> Vec<String> {
    device.column(&[&["task", "list"], args].concat(), "tasks", "title")
}

#[test]
fn tasks_are_listed_by_priority_and_only_some_changes_reach_the_conversation() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    let low = create(&ana, "Tidy up", &["--priority", "low", "--due", "2027/3/1"]);
    let usual = create(&ana, "Fix auth", &["--body", "It fails at login.", "--assignee", "ben"]);
    let urgent = create(&ana, "Restore the backup", &["--priority", "P0"]);
    assert_eq!(titles(&ben, &[]), ["Restore the backup", "Fix auth", "Tidy up"]);
    let task = ben.json(&["task", "get", &low]);
    assert_eq!(
        [&task["status"], &task["priority"], &task["due"], &task["assignee"]],
        [&json!("todo"), &json!("P3"), &json!("2027-03-01"), &json!(null)]
    );
    assert_eq!(ana.refusal(&["task", "update", &low, "--due", "01/03/2027"]), refused(1, "invalid"));
    ben.run(&["read"]).ok();
    ana.run(&["read"]).ok();

    ben.run(&["task", "claim", &urgent]).ok();
    assert_eq!(titles(&ben, &["--mine"]), ["Restore the backup", "Fix auth"]);
    ben.run(&["task", "update", &low, "--status", "blocked", "--due", "none"]).ok();
    ben.run(&["task", "done", &usual, "--note", "a null pointer"]).ok();
    assert_eq!(ana.texts(&["read"]), [""; 0]);
    assert_eq!(ana.field(&["task", "show", &usual], "/note"), "a null pointer");
    assert_eq!(
        [titles(&ana, &["--status", "open"]), titles(&ana, &["--status", "done", "--assignee", "ben"])],
        [["Restore the backup"], ["Fix auth"]]
    );
    assert_eq!(ana.column(&["task", "search", "login", "--status", "done"], "entries", "title"), ["Fix auth"]);
    assert_eq!(ana.texts(&["task", "search", "login", "--status", "open"]), [""; 0]);

    ana.run(&["task", "stop", &urgent, "it was a drill"]).ok();
    ana.run(&["task", "update", &low, "--assignee", "ben/scout"]).ok();
    assert_eq!(ben.column(&["wait", "--for", "me", "--timeout", "0"], "entries", "act"), ["stop", "assign"]);
    assert_eq!(ben.refusal(&["task", "claim", &urgent]), refused(3, "already_closed"));
    assert_eq!(
        [titles(&ben.session("scout"), &["--mine"]).len(), titles(&ben.session("other"), &["--mine"]).len()],
        [1, 0]
    );
    assert_eq!(ana.column(&["task", "history", &low], "history", "action"), ["create", "update", "assign"]);
    assert_eq!(ana.refusal(&["task", "done", &ana.post("a note")]), refused(1, "wrong_entry"));
}

#[test]
fn an_open_task_of_the_same_title_and_parent_is_returned() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    let first = create(&ana, "Ship the café", &[]);
    assert_eq!(create(&ben, " ship  the CAFE\u{301}", &[]), first);
    let part = create(&ben, "Ship the café", &["--parent", &first]);
    assert_ne!(part, first);
    assert_eq!(ana.refusal(&["task", "update", &first, "--parent", &part]), refused(1, "circular"));
    ana.run(&["task", "done", &first]).ok();
    assert_eq!(ana.json(&["task", "create", "--title", "Ship the café"])["created"], true);
}

#[test]
fn a_body_is_edited_against_its_version_or_by_one_exact_piece() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    let task = create(&ana, "Plan", &["--body", "one two two"]);
    ben.run(&["task", "edit", &task, "--old", "one", "--new", "three", "--summary", "recount"]).ok();
    assert!(
        ana.run(&["task", "edit", &task, "--body", "hers", "--base-version", "1"])
            .exits(3)
            .text()
            .contains("three two two")
    );
    assert_eq!(ana.refusal(&["task", "edit", &task, "--body", "hers"]), refused(2, "usage"));
    for (old, code) in [("two", "many_matches"), ("one", "no_match")] {
        assert_eq!(ana.refusal(&["task", "edit", &task, "--old", old, "--new", "x"]), refused(3, code));
    }
    assert_eq!(
        ana.json(&["task", "edit", &task, "--body", "hers", "--base-version", "2", "--title", "Plan B"])["version"],
        3
    );

    assert_eq!([ben.texts(&["search", "three"]).len(), ben.texts(&["search", "hers"]).len()], [0, 1]);
    let history = ben.json(&["task", "history", &task]);
    assert_eq!(
        [&history["history"][1]["summary"], &history["history"][1]["diff"]],
        ["recount", "@@ -1 +1 @@\n-one two two\n+three two two\n"]
    );
}

#[test]
fn a_checklist_ticks_itself_when_the_work_that_it_names_is_done() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    let (named, question) = (create(&ana, "Buy the domain", &[]), ana.number(&["post", "question", "which name?"]));
    let list = format!("- [ ] #{named} and #{question}\n- [ ] Write the docs\n- [ ] Write the post\n- [ ] Celebrate");
    let task = create(&ana, "Launch", &["--body", &list]);
    let (part, stranger) = (create(&ben, "write the docs", &["--parent", &task]), create(&ben, "Celebrate", &[]));
    let ticks = || ana.field(&["task", "get", &task], "/text").lines().map(|line| &line[3..4]).collect::<String>();

    [&named, &part, &stranger].iter().for_each(|done| drop(ben.run(&["task", "done", done]).ok()));
    assert_eq!(ticks(), " x  ");
    ben.run(&["post", "note", "hush", "--reply", &question]).ok();
    assert_eq!(ben.refusal(&["task", "tick", &task, "write the"]), refused(1, "which_item"));
    ben.run(&["task", "tick", &task, "the post"]).ok();
    assert_eq!(ticks(), "xxx ");

    assert_eq!(ben.refusal(&["task", "untick", &task, "docs"]), refused(3, "ticks_itself"));
    ben.run(&["task", "update", &part, "--status", "open"]).ok();
    ben.run(&["task", "untick", &task, "post"]).ok();
    assert_eq!(ticks(), "x   ");
}

#[test]
fn a_claim_is_released_by_its_holder_their_person_or_an_owner() {
    let (team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    let (task, scout) = (create(&ana, "Migrate", &[]), ben.session("scout"));
    for releaser in [&scout, &ben, &ana] {
        assert_eq!(scout.field(&["task", "claim", &task], "/status"), "doing");
        for other in [&cy, &ben.session("other"), &ana.session("hers")] {
            assert_eq!(other.refusal(&["task", "release", &task]), refused(3, "already_claimed"));
        }
        assert_eq!(releaser.field(&["task", "release", &task], "/status"), "todo");
    }
    team.offline(|| {
        assert_eq!(cy.refusal(&["task", "claim", &task]), refused(4, "unreachable"));
        assert_eq!(cy.refusal(&["task", "done", &task]), refused(8, "saved"));
    });
    ana.run(&["retract", &task]).ok();
    assert!(cy.run(&["sync"]).ok().stderr.contains("changed nothing"));
}

#[test]
#[ignore = "needs faketime"]
fn a_lease_renews_while_its_holder_is_active_and_for_four_idle_hours_at_most() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let (kept, left) = (create(&ana, "kept", &[]), create(&ana, "left", &[]));
    let (busy, gone) = (ben.session("busy"), ben.session("gone"));
    busy.run(&["task", "claim", &kept, "--minutes", "100"]).ok();
    gone.run(&["task", "claim", &left, "--minutes", "100"]).ok();
    let at = |minutes: u32| {
        team.set_relay_clock(&format!("+{minutes}m"));
        busy.run(&["read"]).ok();
    };

    at(90);
    assert_eq!(ana.refusal(&["task", "claim", &left]), refused(3, "already_claimed"));
    at(180);
    ana.run(&["task", "claim", &left]).ok();
    at(235);
    assert_eq!(ana.refusal(&["task", "claim", &kept]), refused(3, "already_claimed"));
    at(245);
    ana.run(&["task", "claim", &kept]).ok();
}

#[test]
fn no_part_of_shared_work_gets_past_the_secret_filter() {
    let (team, [ana]) = Team::with(["ana"]);
    let (task, claim, secret) =
        (create(&ana, "Plan", &["--body", "text"]), ana.number(&["post", "claim", "so"]), credential());
    ana.pipe(b"text", &["doc", "write", "A.md"]).ok();
    std::fs::write(team.path("leak.md"), &secret).unwrap();
    let url = format!("https://example.org/?token={secret}");
    let commands: [&[&str]; 19] = [
        &["task", "create", "--title", &secret],
        &["task", "create", "--title", "x", "--body", &secret],
        &["task", "edit", &task, "--old", "text", "--new", &secret],
        &["task", "edit", &task, "--title", "y", "--summary", &secret],
        &["task", "update", &task, "--title", &secret],
        &["task", "done", &task, "--note", &secret],
        &["doc", "write", "B.md", "--file", "leak.md"],
        &["doc", "write", &secret, "--file", "leak.md"],
        &["doc", "edit", "A.md", "--old", "text", "--new", &secret],
        &["post", "artifact", "x", "--file", "leak.md"],
        &["claim", "evidence", &claim, "--url", &url],
        &["claim", "dispute", &claim, &secret],
        &["check", &claim, &secret],
        &["remember", &secret],
        &["publish", "x", "--claim", &secret, "--yes"],
        &["mail", "send", "--to", "ana", "--subject", &secret, "--body", "x"],
        &["config", "set", "key", &secret],
        &["sop", "create", "--name", "x", "--role", "y", "--description", &secret],
        &["team", "title", &secret],
    ];
    for command in commands {
        assert_eq!(ana.refusal(command), refused(3, "looks_like_secret"), "{command:?}");
    }
    for command in commands {
        // A file is never altered, so that one is still refused.
        ana.run(&[command, &["--redact"]].concat()).exits(if command[0] == "post" { 3 } else { 0 });
    }
    assert!(!holds(&ana.remains(), &secret) && holds(&ana.remains(), "[redacted]"));

    assert_eq!(
        ana.refusal(&["config", "set", "aws_secret_access_key", &"Ab1".repeat(14)]),
        refused(3, "looks_like_secret")
    );
    // What was let through on purpose does not stand in the way of the next edit.
    ana.run(&["config", "set", "key", &secret, "--allow-secret"]).ok();
    ana.run(&["config", "set", "key", &format!("{secret} and more")]).ok();
}
