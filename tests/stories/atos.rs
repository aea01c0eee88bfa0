//! Mail, SOPs, settings and job titles, by command lines of the kind that atos takes.

use hush_tests::{Device, Team};
use serde_json::json;

use crate::refused;

/// `kira` and `raven` are members, or sessions of one member.
fn mail_and_tasks(team: &Team, kira: &Device, raven: &Device) {
    let (kira, raven) = (kira.with("ATOS_AGENT", "kira"), raven.with("ATOS_AGENT", "raven"));
    let send = ["mail", "send", "--to", "raven", "--subject"];
    let first =
        kira.run(&[&send[..], &["Deploy staging", "--body", "Ship it today", "--priority", "P1"]].concat()).ok().json();
    std::fs::write(team.path("report.md"), "\u{feff}Sprint\r\nreport\r\n").unwrap();
    kira.run(&[&send[..], &["Report", "--body-file", "report.md"]].concat()).ok();
    assert_eq!(raven.run(&["mail", "count"]).ok().json(), json!({ "unread": 2, "total": 2 }));
    assert_eq!(raven.texts(&["mail", "inbox", "--since", "1h", "--from", "kira"]), ["Sprint\nreport", "Ship it today"]);

    let first = first["seq"].to_string();
    assert_eq!(raven.field(&["mail", "read", &first], "/priority"), "P1");
    assert_eq!(raven.texts(&["mail", "inbox", "--unread"]), ["Sprint\nreport"]);
    let said = raven.run(&["--format", "human", "mail", "reply", &first, "--body", "Shipped at 14:30"]).ok();
    assert!(said.stderr.contains("Everyone on ops can read"), "{}", said.stderr);
    assert_eq!(kira.texts(&["mail", "inbox"]), ["Shipped at 14:30"]);
    assert_eq!(kira.texts(&["mail", "search", "ship", "--from", "raven"]), ["Shipped at 14:30"]);
    assert_eq!(kira.texts(&["mail", "search", "ship", "--to", "raven"]), ["Ship it today"]);

    let task = kira.number(&[
        "task",
        "create",
        "--title",
        "Fix auth",
        "--description",
        "now",
        "--assignee",
        "raven",
        "--priority",
        "P0",
    ]);
    assert_eq!([&raven, &kira].map(|agent| agent.column(&["task", "list", "--mine"], "tasks", "seq").len()), [1, 0]);
    assert_eq!(
        raven.field(&["task", "update", &task, "--status", "in_progress", "--title", "Fix all auth"], "/status"),
        "doing"
    );
    assert_eq!(kira.texts(&["task", "search", "auth", "--status", "open", "--assignee", "raven"]), ["now"]);
}

#[test]
fn agents_that_are_members_send_mail_and_share_tasks() {
    let (team, [kira, raven]) = Team::with(["kira", "raven"]);
    mail_and_tasks(&team, &kira, &raven);
    assert_eq!(kira.run(&["--agent", "kira", "log"]).ok().json()["entries"][0]["session"], json!(null));
}

#[test]
fn so_do_agents_that_are_sessions_of_one_home() {
    let (team, [hub]) = Team::with(["hub"]);
    assert_eq!(
        hub.refusal(&["mail", "send", "--to", "raven", "--subject", "x", "--body", "x"]),
        refused(1, "no_such_member")
    );
    for (name, role) in [("kira", "cto"), ("raven", "devops")] {
        hub.run(&["team", "join", "--name", name, "--role", role]).ok();
    }
    assert_eq!(hub.column(&["team", "members"], "sessions", "title"), ["devops", "cto"]);
    mail_and_tasks(&team, &hub, &hub);
}

#[test]
fn a_job_title_is_given_by_its_member_or_an_owner() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    assert_eq!(ben.refusal(&["team", "title", "intern", "--for", "ana"]).0, 6);
    ana.run(&["team", "title", "tester", "--for", "ben"]).ok();
    assert_eq!(ben.column(&["members"], "members", "title"), ["null", "tester"]);
    ben.run(&["team", "title", "lead tester"]).ok();
    assert_eq!(ana.column(&["members"], "members", "title"), ["null", "lead tester"]);
}

#[test]
fn an_sop_is_a_document_whose_steps_are_printed_and_not_run() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    let steps =
        json!([{ "id": 1, "title": "Look", "commands": ["hush mail inbox", "ls"], "guidance": "Urgent first." }]);
    let create = [
        "sop",
        "create",
        "--name",
        "hourly",
        "--role",
        "devops",
        "--frequency",
        "hourly",
        "--steps",
        &steps.to_string(),
    ];
    let misspelt =
        ["sop", "create", "--name", "n", "--role", "r", "--steps", r#"[{"title": "Go", "command": "make"}]"#];
    assert!(ana.run(&misspelt).exits(1).stderr.contains("unknown"));
    ana.run(&create).ok();
    assert_eq!(ben.refusal(&create), refused(3, "stale_version"));
    ben.pipe(b"---\r\nrole: cto\r\n---\r\n### Step 1: Think\r\n", &["doc", "write", "sops/weekly.md"]).ok();
    assert_eq!(ana.run(&["sop", "start", "weekly"]).ok().json()["role"], "cto");
    ben.pipe(b"---\rrole: ceo\r---\r### Step 1: Think\r", &["doc", "write", "sops/weekly.md", "--base-version", "1"])
        .ok();
    assert_eq!(ana.run(&["sop", "start", "weekly"]).ok().json()["role"], "ceo");
    ben.pipe(b"---\nrole: cto\n---\n### Step 1: Think\n", &["doc", "write", "sops/weekly.md", "--base-version", "2"])
        .ok();

    assert_eq!(
        ben.run(&["sop", "start", "hourly"]).ok().json(),
        json!({ "sop": "hourly", "role": "devops", "totalSteps": 1, "steps": steps })
    );
    assert_eq!(ana.column(&["sop", "list", "--role", "CTO"], "sops", "name"), ["weekly"]);
    assert!(ana.run(&["sop", "show", "hourly"]).ok().text().starts_with("---\nname: hourly\n"));
    assert_eq!(ana.refusal(&["sop", "show", "daily"]), refused(1, "no_such_sop"));
}

#[test]
fn a_setting_has_its_last_value_until_anyone_deletes_it() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    ana.run(&["config", "set", "hub.agent", "echo"]).ok();
    ben.run(&["config", "set", "hub.agent", "-kira"]).ok();
    assert_eq!(ana.run(&["config", "get", "hub.agent"]).ok().text(), "-kira\n");
    assert_eq!(
        (ana.column(&["config", "list"], "config", "key"), ben.texts(&["read"])),
        (vec!["hub.agent".into()], vec![])
    );
    ben.run(&["config", "delete", "hub.agent"]).ok();
    assert_eq!(ana.refusal(&["config", "get", "hub.agent"]), refused(1, "no_such_setting"));
    assert_eq!(ana.field(&["config", "set", "hub.agent", ""], "/value"), "");
}
