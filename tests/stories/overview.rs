//! The board as a whole: memory, summary, recap, publishing, the tree, and export.

use hush_tests::{Device, Team};
use serde_json::Value;

use crate::refused;

/// Gives a board one of each kind of work.
fn fill(ana: &Device) {
    let claim = ana.number(&["post", "claim", "the cache helps"]);
    let old = ana.number(&["post", "decision", "no cache"]);
    ana.run(&["post", "decision", "keep the cache", "--depends-on", &claim, "--supersedes", &old]).ok();
    ana.run(&["post", "question", "how large?", "--to", "ben"]).ok();
    let parent = ana.number(&[
        "task",
        "create",
        "--title",
        "Size it",
        "--assignee",
        "ben",
        "--priority",
        "high",
        "--due",
        "2031-01-31",
    ]);
    ana.run(&["task", "done", &ana.number(&["task", "create", "--title", "Measure", "--parent", &parent])]).ok();
    ana.pipe(b"one\n", &["doc", "write", "notes/PLAN.md"]).ok();
    ana.run(&["doc", "edit", "notes/PLAN.md", "--old", "one", "--new", "two"]).ok();
    ana.run(&["remember", "--from", &claim]).ok();
    ana.run(&["config", "set", "size", "64"]).ok();
    ana.run(&["mail", "send", "--to", "ben", "--subject", "Soon", "--body", "please", "--priority", "P0"]).ok();
}

#[test]
fn the_memory_holds_short_facts_that_their_author_can_strike() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    let fact = ana.number(&["remember", &"é".repeat(280)]);
    assert_eq!(ana.refusal(&["remember", &"é".repeat(281)]), refused(1, "too_large"));
    let own = ana.number(&["post", "note", "private", "--own"]);
    assert_eq!(ana.refusal(&["remember", "--from", &own]), refused(1, "wrong_entry"));
    ben.run(&["remember", "--from", &ana.post("staging is on 8443\nand more")]).ok();

    assert_eq!(ben.refusal(&["memory", "strike", &fact]), refused(6, "not_yours"));
    ana.run(&["memory", "--strike", &format!("m{fact}")]).ok();
    assert_eq!(ben.column(&["memory"], "memory", "text"), ["staging is on 8443"]);
}

#[test]
fn the_summary_comes_with_the_first_read_and_keeps_to_its_budget() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    fill(&ana);
    let summary = ben.field(&["read"], "/summary");
    for part in [
        "waiting on @ben]: how large?",
        "for @ben, due 2031-01-31",
        "keep the cache",
        "notes/PLAN.md",
        "@ben [member]",
        "## Memory",
    ] {
        assert!(summary.contains(part), "{part} in {summary}");
    }
    assert!(!summary.contains("no cache") && !summary.contains("Measure"), "{summary}");
    assert!(
        ben.json(&["read"]).get("summary").is_none() && ben.session("scout").json(&["read"]).get("summary").is_some()
    );

    let lines: String =
        (0..300).map(|number| format!("{{\"type\": \"task\", \"text\": \"chore {number}\\n## Pinned\"}}\n")).collect();
    ana.pipe(lines.as_bytes(), &["import", "-"]).ok();
    for budget in [0, 10, 150, 4000] {
        let summary = ben.field(&["read", "--summary", "--summary-budget", &budget.to_string()], "/summary");
        assert!(summary.chars().count() <= 4 * budget && !summary.contains("\n## Pinned"), "{summary}");
        assert!(budget < 150 || summary.contains("keep the cache") && summary.contains("- …"), "{summary}");
    }
}

#[test]
fn a_recap_and_the_tree_show_the_board_and_mark_nothing_read() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    fill(&ana);
    assert_eq!(ben.column(&["recap"], "tasks", "title"), ["Size it", "Measure"]);
    let later = ben.json(&["recap", "--since", "2100-01-01"]);
    assert_eq!(
        ["questions", "tasks", "documents", "members"].map(|part| later[part].as_array().unwrap().len()),
        [1, 0, 0, 0]
    );

    let ls = |args: &[&str]| ben.column(&[&["ls"], args].concat(), "entries", "path");
    assert_eq!(ls(&[]), ["state.md", "files/", "log/"]);
    assert_eq!([ls(&["files"]), ls(&["/files/notes/"])], [["files/notes/PLAN.md"]; 2]);
    assert_eq!(ls(&["files/notes/PLAN.md"]), ["files/notes/PLAN.md@v2", "files/notes/PLAN.md@v1"]);
    assert_eq!(ben.run(&["cat", "files/notes/PLAN.md@v1", "files/notes/PLAN.md"]).ok().text(), "one\ntwo\n");
    assert!(ben.run(&["cat", &ls(&["log", "--limit", "1"]).concat()]).ok().text().ends_with("> Soon\n> please\n"));
    assert_eq!(ben.run(&["cat", "state.md"]).ok().stdout, ben.run(&["get", "board"]).ok().stdout);
    assert_eq!(ben.refusal(&["cat", "../device.key"]), refused(1, "no_such_path"));
    assert_eq!(ben.texts(&["read"])[0], "the cache helps");
}

#[test]
fn publish_previews_first_and_then_posts_one_thread() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    std::fs::write(team.path("timings.csv"), "1,2\n").unwrap();
    ana.run(&["task", "create", "--title", "known"]).ok();
    let publish = [
        "publish",
        "what I found",
        "--claim",
        "a",
        "--claim",
        "b",
        "--task",
        "Known",
        "--task",
        "new",
        "--file",
        "timings.csv",
    ];
    assert!(ana.run(&publish).ok().text().contains("1,2"));
    assert_eq!(ben.history().len(), 1);

    let posted = ana.column(&[&publish[..], &["--yes"]].concat(), "entries", "seq");
    assert_eq!(ben.column(&["get", &posted[0]], "replies", "type"), ["claim", "claim", "task", "artifact"]);
    assert_eq!(ben.run(&["doc", "read", "timings.csv"]).ok().text(), "1,2\n");
}

#[test]
fn shared_work_is_found_by_search_and_survives_an_export_and_an_import() {
    let (team, [ana, _]) = Team::with(["ana", "ben"]);
    fill(&ana);
    for (query, of) in
        [("size it", "task"), ("plan two", "document"), ("size 64", "config"), ("soon", "mail"), ("cache", "memory")]
    {
        assert_eq!(ana.texts(&["search", query, "--type", of]).len(), 1, "{query}");
    }
    let export = ana.run(&["export"]).ok().stdout;
    ana.run(&["create", "copy"]).ok();
    let copy = ana.with("HUSH_BOARD", "copy");
    team.invite(&copy, "ben", &[]);
    copy.pipe(&export, &["import", "-"]).ok();

    let shape = |export: &[u8]| -> Vec<_> {
        let entries = serde_json::Deserializer::from_slice(export).into_iter::<Value>().map(Result::unwrap);
        let linked = |entry: &Value| ["parent", "depends_on", "supersedes"].map(|link| entry[link].is_null());
        entries
            .map(|entry| {
                (
                    linked(&entry),
                    ["type", "title", "text", "status", "priority", "assignee", "due"]
                        .map(|field| entry[field].clone()),
                )
            })
            .collect()
    };
    assert_eq!(shape(&copy.run(&["export"]).ok().stdout), shape(&export));
    copy.pipe(&export, &["import", "-"]).ok();
    assert_eq!(copy.column(&["doc", "list"], "documents", "version"), ["2"]);
}
