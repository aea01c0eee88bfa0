//! What a person decides for their agents, and for their machine.

use hush_board::{Byline, Deed, Kind, Post, Private, Ref};
use hush_keys::Token;
use hush_proto::{Digest, Seq};
use hush_tests::{Agent, Device, Insider, Loot, Team};
use serde_json::json;

use crate::{credential, first_board, refused};

fn ask(agent: &Device, args: &[&str]) -> String {
    agent.run(&[&["--json", "approval", "request", "--wait", "0"], args].concat()).exits(7).json()["id"].to_string()
}

#[test]
fn only_the_agent_s_own_person_decides_and_only_once() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let (agent, desktop) = (team.token(&ana, "ci", &["--only", "ops"]), team.add_device(&ana, "desktop"));
    let id = ask(&agent, &["Deploy", "--command", "make deploy\r\u{1b}[2Kls #\nrm x", "--details", "to staging"]);
    assert_eq!(ben.refusal(&["approval", "approve", &id, "--yes"]), refused(1, "no_such_approval"));
    assert_eq!(agent.refusal(&["approval", "approve", &id, "--yes"]), refused(6, "wrong_device_kind"));
    assert_eq!(ana.session("scout").refusal(&["approval", "approve", &id, "--yes"]), refused(6, "not_for_sessions"));
    assert_eq!(ana.refusal(&["approval", "approve", &id]), refused(2, "needs_yes"));
    assert_eq!(
        (ana.column(&["approval", "list"], "approvals", "action"), ben.json(&["approval", "list"])["approvals"].take()),
        (vec!["Deploy".into()], json!([]))
    );
    assert!(!Loot::gather(&ben, &team.all_records()).texts.concat().contains("staging"));

    let waiting = agent.start(&["approval", "wait", &id, "--json"]);
    let shown = desktop.run(&["approval", "approve", &id, "go on", "--yes"]).ok().stderr;
    assert!(shown.contains("│ make deploy\\r\\u{1b}[2Kls #\n  │ rm x\n  └ 2 lines") && shown.contains("to staging"));
    assert_eq!(waiting.finish().ok().json()["note"], "go on");
    assert_eq!(ana.refusal(&["approval", "deny", &id]).0, 3);

    let id = ask(&agent, &["Drop the table"]);
    ana.run(&["approval", "deny", &id]).ok();
    assert_eq!(agent.refusal(&["approval", "wait", &id]), refused(6, "approval_denied"));
}

#[test]
fn silence_is_a_denial_that_a_late_approval_does_not_undo() {
    let (_team, [ana]) = Team::with(["ana"]);
    let agent = ana.session("scout");
    let denied = agent.run(&["--json", "approval", "request", "Push", "--expires", "0.3"]).exits(6).json();
    assert_eq!(denied["expired"], true);
    assert_eq!(ana.refusal(&["approval", "approve", &denied["id"].to_string(), "--yes"]).0, 3);
    ana.run(&["approval", "approve", &ask(&agent, &["Push"]), "--yes"]).ok();
}

#[test]
fn a_decision_that_an_agent_device_or_another_member_signs_changes_nothing() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let token = ana.field(&["keys", "token", "ci", "--only", "ops"], "/token");
    let (agent, board) = (team.device("ci").with("HUSH_TOKEN", &token), first_board(&ana));
    let id = ask(&agent, &["Deploy"]);
    // With a wrong digest a decision that counts is a denial, so the status shows whether it counted.
    let decide = |insider: &mut Insider| {
        let deed = Some(Deed::Decide(true, Digest([0; 32])));
        let private = Private { reply: Some(Ref::Seq(Seq(id.parse().unwrap()))), deed, ..Private::default() };
        insider.send(Kind::Own(private), &Byline::default(), &Post::default());
        [&ana, &agent].map(|device| device.field(&["approval", "show", &id], "/status"))
    };
    let mut as_agent = Insider::new(&team, &ana, board).become_token(&team, Token::decode(&token).unwrap());
    assert_eq!(decide(&mut as_agent), ["pending"; 2]);
    assert_eq!(decide(&mut Insider::new(&team, &ben, board)), ["pending"; 2]);
    assert_eq!(decide(&mut Insider::new(&team, &ana, board)), ["denied"; 2]);
}

#[test]
fn an_agent_s_purge_invite_and_leaving_happen_when_its_person_approves() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let mut agent = Agent::start(&team.token(&ana, "ci", &["--only", "ops"]), "agent");
    let leak = agent.number("post", json!({ "text": "oops" }));
    let purge = agent.number("purge", json!({ "seq": leak }));
    assert_eq!(ben.field(&["get", &leak], "/state"), "ok");
    assert!(ana.run(&["approval", "approve", &purge, "--yes"]).ok().stderr.contains(&format!("Purge #{leak}")));
    assert_eq!(ben.field(&["get", &leak], "/state"), "purged");

    let (denied, approved) = (
        agent.number("invite", json!({ "handle": "eve" })),
        agent.number("invite", json!({ "email": "cy@example.org" })),
    );
    ana.run(&["approval", "deny", &denied]).ok();
    ana.with("HUSH_MAILER", "tee mail.txt").run(&["approval", "approve", &approved, "--yes"]).ok();
    assert_eq!(ana.column(&["invites"], "invites", "handle"), ["cy"]);
    assert!(std::fs::read_to_string(team.path("mail.txt")).unwrap().starts_with("To: cy@example.org\n"));

    let taken = agent.number("invite", json!({ "handle": "ben" }));
    assert_eq!(ana.refusal(&["approval", "approve", &taken, "--yes"]).0, 1);
    assert_eq!(ana.field(&["approval", "show", &taken], "/status"), "pending");
    for governing in
        [&["invite", "eve"][..], &["purge", &leak], &["role", "ben", "owner"], &["remove", "ben"], &["leave"]]
    {
        assert_eq!(ana.session("scout").refusal(&[governing, &["--yes"]].concat()), refused(6, "not_for_sessions"));
    }

    let mut his = Agent::start(&ben, "agent");
    assert_eq!(ben.refusal(&["approval", "approve", &his.number("invite", json!({ "handle": "eve" })), "--yes"]).0, 6);
    ben.run(&["approval", "approve", &his.number("leave_board", json!({})), "--yes"]).ok();
    assert_eq!(ana.column(&["members"], "members", "handle"), ["ana"]);
}

#[test]
fn a_run_on_a_member_s_machine_is_sealed_and_waits_for_its_owner() {
    let (team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    std::fs::write(team.path("key.txt"), credential()).unwrap();
    let serve = || {
        let mut host = ana.start(&["host", "--name", "builder", "--yes", "--json"]);
        host.lines().next().unwrap();
        host
    };
    let host = serve();
    let request = |line| {
        ben.run(&["--json", "agents", "run", "builder", line, "--wait", "0.2"]).exits(7).json()["run"].to_string()
    };
    let (approved, denied) =
        (request("echo ran >> runs.txt; cat key.txt; echo; echo built; exit 3"), request("touch never.txt"));
    assert!(!team.path("runs.txt").exists());
    assert_eq!(ben.refusal(&["approval", "approve", &approved, "--yes"]), refused(1, "no_such_approval"));

    ana.run(&["approval", "deny", &denied]).ok();
    assert!(ana.run(&["approval", "approve", &approved, "--yes"]).ok().stderr.contains("exit 3"));
    let run = ben.json(&["agents", "run", "builder", "--run", &approved]);
    assert_eq!([&run["exit"], &run["output"]], [&json!(3), &json!("[redacted]\nbuilt")]);
    assert_eq!(ben.refusal(&["agents", "run", "builder", "--run", &denied]), refused(6, "approval_denied"));
    assert!(!cy.run(&["export"]).ok().text().contains("built"));

    drop(host);
    let (_host, last) = (serve(), request("true"));
    ana.run(&["approval", "approve", &last, "--yes"]).ok();
    ben.run(&["agents", "run", "builder", "--run", &last]).ok();
    assert_eq!(
        (std::fs::read_to_string(team.path("runs.txt")).unwrap(), team.path("never.txt").exists()),
        ("ran\n".into(), false)
    );
    ana.run(&["host", "--stop"]).ok();
    assert_eq!(ben.refusal(&["agents", "run", "builder", "true"]), refused(1, "no_such_host"));
}
