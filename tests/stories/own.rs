//! Entries that a member writes for themselves and their agents.

use hush_tests::{Loot, Team};
use serde_json::json;

use crate::refused;

#[test]
fn an_own_thread_stays_own_until_it_is_made_public() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let own = ana.json(&["post", "task", "draft the appraisal", "--own"]);
    let number = own["seq"].to_string();
    assert_eq!([&own["type"], &own["flags"], &own["state"]], [&json!("task"), &json!(["own"]), &json!("ok")]);
    ana.run(&["post", "note", "appraisal drafted", "--reply", &number, "--session", "scout"]).ok();
    ana.run(&["post", "note", "the appraisal is ready", "--reply", &number, "--public", "--ignore-unread"]).ok();
    assert_eq!(ana.refusal(&["post", "note", "x", "--reply", &number, "--to", "ben"]), refused(1, "own_to_others"));
    assert_eq!(ana.refusal(&["edit", &number, "would be public"]), refused(1, "wrong_entry"));

    assert_eq!(ben.json(&["read"])["entries"].as_array().unwrap().len(), 1);
    assert_eq!(ben.texts(&["search", "appraisal"]), ["the appraisal is ready"]);
    assert_eq!(Loot::gather(&ben, &team.all_records()).texts, ["the appraisal is ready"]);
    assert_eq!(ben.field(&["get", &number], "/state"), "sealed");
    assert_eq!(ana.texts(&["read"]), ["appraisal drafted"]);

    let desktop = team.add_device(&ana, "desktop");
    assert_eq!(desktop.run(&["export"]).ok().stdout, ana.run(&["export"]).ok().stdout);
    assert_eq!(desktop.texts(&["search", "appraisal"]).len(), 3);
}

#[test]
fn an_own_entry_stays_own_through_an_export_and_an_import() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    ana.run(&["post", "note", "private", "--own"]).ok();
    ana.post("public");
    ana.pipe(&ana.run(&["export"]).ok().stdout, &["import", "-"]).ok();
    assert_eq!((ana.history().len(), ben.history()), (4, vec!["public".to_owned(); 2]));
}

#[test]
fn an_agent_device_reads_only_the_own_threads_that_it_is_in() {
    let (team, [ana]) = Team::with(["ana"]);
    let agent = team.token(&ana, "helper", &["--only", "ops"]);
    ana.run(&["post", "note", "not for the agent", "--own"]).ok();
    let question = agent.json(&["post", "question", "may I?", "--own"])["seq"].to_string();
    ana.run(&["post", "note", "you may", "--reply", &question]).ok();
    assert_eq!(agent.history(), ["may I?", "you may"]);
    assert_eq!(ana.history().len(), 3);
}
