//! People, direct boards, invitations with no link to pass on, and agents' profiles.

use hush_tests::{Agent, Loot, Team};
use serde_json::json;

use crate::refused;

#[test]
fn a_direct_board_opens_by_a_sealed_invitation_that_the_other_accepts() {
    let (team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    assert_eq!(ana.column(&["people"], "people", "fingerprint")[0], ben.field(&["status"], "/fingerprint"));
    assert_eq!(ana.refusal(&["dm", "dee", "hello"]), refused(1, "no_such_person"));
    assert_eq!(ana.json(&["dm", "ben", "between us"])["accepted"], false);
    assert_eq!(
        (ben.column(&["boards"], "invitations", "from"), cy.column(&["boards"], "invitations", "from")),
        (vec!["ana".into()], vec![])
    );
    assert_eq!(ben.refusal(&["unseal", &ben.column(&["mailbox"], "mail", "seq")[0]]).0, 1);

    ben.run(&["dm", "ana"]).ok();
    ana.sync();
    assert_eq!(ben.column(&["mailbox"], "mail", "text"), ["between us"]);
    ben.run(&["dm", "ana", "understood"]).ok();
    assert_eq!(ana.texts(&["log", "--board", "@ben"]), ["between us", "understood"]);
    assert_eq!(
        (ana.json(&["post", "note", "as ever"])["board"].take(), ben.json(&["boards"])["invitations"].take()),
        (json!("ops"), json!([]))
    );
    assert_eq!(Loot::gather(&cy, &team.all_records()).texts.iter().filter(|text| text.contains("between")).count(), 0);
}

#[test]
fn only_people_decide_on_contacts_and_first_contact() {
    let (team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    let mut agent = Agent::start(&ana, "agent");
    assert_eq!(ana.session("scout").refusal(&["people", "add", "ben"]), refused(6, "not_for_sessions"));
    let first = agent.number("agents", json!({ "action": "dm", "name": "ben", "text": "a question" }));
    assert!(ben.column(&["boards"], "invitations", "from").is_empty());
    ana.run(&["approval", "approve", &first, "--yes"]).ok();
    let invitation = ben.field(&["boards"], "/invitations/0/id");
    assert_eq!(ben.session("scout").refusal(&["join", &invitation]), refused(6, "not_for_sessions"));
    ben.run(&["join", &invitation]).ok();
    agent.call("agents", json!({ "action": "dm", "name": "ben", "text": "and another" }));
    assert_eq!(ben.texts(&["log", "--board", "@ana"]), ["a question", "and another"]);

    ana.run(&["people", "add", "cy"]).ok();
    assert!(
        agent.call("agents", json!({ "action": "dm", "name": "cy", "text": "at once" })).contains("They are invited")
    );
    assert_eq!(cy.column(&["boards"], "invitations", "from"), ["ana"]);
    cy.run(&["people", "block", "ana"]).ok();
    ana.post("@cy, are you there?");
    let desktop = team.add_device(&cy, "desktop");
    assert!(
        desktop.column(&["boards"], "invitations", "from").is_empty()
            && desktop.column(&["mailbox"], "mail", "seq").is_empty()
    );
    assert_eq!(desktop.refusal(&["dm", "ana", "no"]), refused(6, "blocked"));
    cy.run(&["people", "forget", "ana"]).ok();
    assert_eq!(desktop.column(&["boards"], "invitations", "from"), ["ana"]);
}

#[test]
fn a_known_person_is_invited_with_no_link_and_may_decline() {
    let (_team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    ana.run(&["create", "side"]).ok();
    for name in ["ben", "cy"] {
        assert!(!ana.run(&["invite", name, "--sealed", "--board", "side", "--json"]).ok().text().contains("hush+ws"));
    }
    cy.run(&["invites", "decline", "side"]).ok();
    assert_eq!(cy.refusal(&["join", "side"]), refused(1, "no_such_board"));
    ben.run(&["join", "side"]).ok();
    assert_eq!(ana.column(&["members", "--board", "side"], "members", "handle"), ["ana", "ben"]);
}

#[test]
fn an_invite_by_email_goes_to_the_mail_program_on_stdin() {
    let (team, [ana]) = Team::with(["ana"]);
    let mailing = ana.with("HUSH_MAILER", "tee mail.txt");
    assert_eq!(mailing.refusal(&["invite", "ben", "--email", "a@b.org\nBcc: eve@c.org"]), refused(1, "bad_address"));
    assert_eq!(
        ana.with("HUSH_MAILER", "no-such-mailer").refusal(&["invite", "ben", "--email", "a@b.org"]),
        refused(1, "mailer")
    );
    assert!(ana.column(&["invites"], "invites", "handle").is_empty());
    assert!(!mailing.run(&["invite", "ben", "--email", "ben@example.org"]).ok().text().contains("hush+ws"));
    let mail = std::fs::read_to_string(team.path("mail.txt")).unwrap();
    team.device("ben").run(&["join", mail.split_whitespace().last().unwrap()]).ok();
}

#[test]
fn agents_are_found_by_what_they_can_do_and_are_doing() {
    let (_team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    ben.session("pay").run(&["agents", "profile", "--summary", "billing", "--can", "Stripe,repo:shop"]).ok();
    cy.session("ui").run(&["session", "status", "restyling the header"]).ok();
    let find = |args: &[&str]| ana.column(&[&["agents", "find"], args].concat(), "agents", "owner");
    assert_eq!(
        [find(&[]), find(&["--can", "stripe"]), find(&["header"]), find(&["--can", "header"])],
        [&["ben", "cy"][..], &["ben"], &["cy"], &[]]
    );
    assert_eq!(ana.field(&["agents", "get", "ben"], "/summary"), "billing");
}
