//! Writing and reading.

use std::io::Read;
use std::process::Stdio;

use hush_tests::{Running, Team, holds};
use serde_json::json;

use crate::refused;

#[test]
fn an_entry_has_the_fields_of_the_contract() {
    let (_team, [ana, ben, _]) = Team::with(["ana", "ben", "cy"]);
    let parent = ben.post("which port?");
    let options = [
        "--title",
        "Port",
        "--to",
        "@Ben",
        "cy/scout",
        "--reply",
        &parent,
        "--data",
        r#"{"port": 8443}"#,
        "--session",
        "bot",
    ];
    let mut entry = ana.json(&[&["post", "Decision", "- use 8443"], &options[..]].concat());
    assert_eq!(ben.json(&["read"])["entries"], json!([entry]));
    assert_eq!(ben.json(&["get", &parent])["replies"], json!([entry]));

    assert!(entry["time"].take().as_str().is_some_and(|time| time.len() == 20 && time.ends_with('Z')));
    let parent: u64 = parent.parse().unwrap();
    let expected = json!({
        "seq": parent + 1, "board": "ops", "type": "decision", "author": "ana", "device": "first", "session": "bot", "time": null,
        "title": "Port", "text": "- use 8443", "to": ["ben", "cy/scout"], "reply_to": parent, "data": {"port": 8443},
        "flags": [], "state": "ok",
    });
    assert_eq!(entry, expected);
}

#[test]
fn bad_posts_are_refused_by_cause_and_leave_nothing() {
    let (_team, [ana]) = Team::with(["ana"]);
    for (args, exit, code) in [
        (&["note", " "][..], 1, "empty"),
        (&["note", "two", "words"], 2, "usage"),
        (&["note", "text", "--to", "nobody"], 1, "no_such_member"),
        (&["note", "text", "--reply", "18446744073709551615"], 1, "no_such_entry"),
        (&["note", "text", "--data", "[1]"], 1, "invalid"),
    ] {
        assert_eq!(ana.refusal(&[&["post"], args].concat()), refused(exit, code), "{args:?}");
    }
    assert_eq!(ana.pipe(b"caf\xe9", &["post", "note", "-", "--json"]).refusal(), refused(1, "not_text"));
    for kind in ["note", "question", "claim", "decision", "task", "artifact", "handoff"] {
        assert_eq!(ana.pipe(b"\xef\xbb\xbfone\r\ntwo\r\n", &["post", kind, "-", "--json"]).ok().json()["type"], kind);
    }
    assert_eq!(ana.history(), ["one\ntwo"; 7]);
}

#[test]
fn each_session_has_its_own_read_position_and_looking_moves_none() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    let first = ana.post("one");
    ben.post("mine");
    for look in [&["log"][..], &["get", &first], &["export"], &["search", "one"]] {
        ben.run(look).ok();
    }
    assert_eq!(ben.texts(&["read"]), ["one"]);
    ana.post("two");
    assert_eq!(ben.texts(&["read", "--session", "scout"]), ["one", "mine", "two"]);
    assert_eq!(ben.texts(&["read"]), ["two"]);
    assert_eq!(ben.texts(&["read"]), [""; 0]);
}

#[test]
fn a_limited_read_leaves_the_rest_unread() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    for text in ["a long first entry", "four", "five", "sixty"] {
        ana.post(text);
    }
    let cut = ben.json(&["read", "--max-chars", "6"]);
    assert_eq!(
        (&cut["entries"][0]["text"], &cut["entries"][0]["flags"], &cut["more"]),
        (&json!("a long"), &json!(["cut"]), &json!(true))
    );
    assert_eq!(ben.texts(&["read", "--max-chars", "10"]), ["four", "five"]);
    assert_eq!(ben.texts(&["read"]), ["sixty"]);

    assert_eq!(ben.texts(&["log", "--limit", "2"]), ["five", "sixty"]);
    assert_eq!(ben.texts(&["log", "--since", "1h"]).len(), 4);
    assert_eq!(ben.texts(&["log", "--since", "2999-01-01"]).len(), 0);
}

#[test]
fn a_closed_pipe_ends_a_read_quietly_and_what_was_not_written_stays_unread() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    let lines: String =
        (0..300).map(|number| format!("{}\n", json!({ "text": format!("{number} {}", "x".repeat(4000)) }))).collect();
    ana.pipe(lines.as_bytes(), &["import", "-"]).ok();

    for args in [&["read", "--json"][..], &["read"]] {
        let mut reading = ben.start(args);
        reading.child().stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        assert_eq!(reading.finish().ok().stderr, "");
    }
    let rest = ben.texts(&["read"]);
    assert!((200..300).contains(&rest.len()), "{} of 300 are unread", rest.len());
    assert!(rest.last().unwrap().starts_with("299 "));

    if let Ok(full) = std::fs::File::options().write(true).open("/dev/full") {
        ana.post("never written");
        Running::spawn(ben.command(&["read"]).stdout(Stdio::from(full))).finish().exits(1);
        assert_eq!(ben.texts(&["read"]), ["never written"]);
    }
}

#[test]
fn what_is_addressed_to_a_reader_is_announced_until_it_is_read() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    let announced = |session| ben.run(&["members", "--session", session]).ok().stderr.contains("📣");
    let question = ben.post("anyone?");
    ana.post("for no one in particular, like ben@example.org");
    assert!(!announced(""));

    for args in [&["hello", "--to", "ben"][..], &["thanks, @Ben."], &["me", "--reply", &question]] {
        ana.run(&[&["post", "note"], args].concat()).ok();
        assert!(announced(""), "{args:?}");
        ben.run(&["read"]).ok();
        assert!(!announced(""));
    }
    for session in ["scout", "other"] {
        ben.run(&["read", "--session", session]).ok();
    }
    ana.post("@ben/scout have a look");
    assert_eq!([announced("scout"), announced("other"), announced("")], [true, false, true]);
}

#[test]
fn reactions_toggle_and_only_authors_and_owners_retract() {
    let (_team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    let [first, second] = ["first", "second"].map(|text| ben.post(text));
    ana.run(&["react", &first, ":+1:"]).ok();
    assert_eq!(cy.json(&["react", &first, "👍"])["reactions"], json!([{ "emoji": "👍", "by": ["ana", "cy"] }]));
    assert_eq!(ana.json(&["react", &first, "👍"])["reactions"], json!([{ "emoji": "👍", "by": ["cy"] }]));
    assert_eq!(ana.refusal(&["react", &first, "nice"]), refused(1, "invalid"));

    assert_eq!(cy.refusal(&["retract", &first]), refused(6, "not_yours"));
    assert_eq!(ana.refusal(&["edit", &first, "put in his mouth"]), refused(6, "not_yours"));
    assert_eq!(ben.field(&["retract", &first], "/state"), "retracted");
    assert_eq!(ana.field(&["retract", &second], "/state"), "retracted");
    assert_eq!(cy.json(&["get", &first])["text"], json!(null));
}

#[test]
fn others_text_stays_text_in_the_terminal() {
    const NASTY: &str = "x\u{1b}[2J\u{1b}]0;t\u{7}\r\u{9b}31m\u{202e}\u{2066}\u{7f}\u{2028}y";
    let team = Team::empty();
    let (ana, ben) = (team.device("ana"), team.device("ben"));
    ana.run(&["init", "ana", "--relay", &team.signup, "--device", NASTY]).ok();
    ana.run(&["create", NASTY]).ok();
    team.invite(&ana, "ben", &[]);
    let data = json!({ "key": NASTY }).to_string();
    let text = format!("{NASTY}\n#1     2027-01-02 09:30  note      @boss");
    ana.run(&["post", "note", &text, "--title", NASTY, "--data", &data, "--to", "ben"]).ok();
    ana.seal(b"secret", &["ben", "--label", NASTY]);
    let code = team.device("second").field(&["login", &ana.field(&["status"], "/address"), "--device", NASTY], "/code");

    let commands: [(_, &[&str]); 11] = [
        (&ana, &["keys", "approve", &code]),
        (&ana, &["keys", "list"]),
        (&ana, &["status"]),
        (&ana, &["invite", "cy"]),
        (&ana, &["read", "--board", "other"]),
        (&ben, &["boards"]),
        (&ben, &["search", "x", "--all-boards"]),
        (&ben, &["grep", "x"]),
        (&ben, &["export"]),
        (&ben, &["log", "--json"]),
        (&ben, &["read"]),
    ];
    for (device, args) in commands {
        let ran = device.run(args);
        let shown = String::from_utf8(ran.stdout).unwrap() + &ran.stderr;
        assert!(shown.contains("[2J"), "{args:?} shows the text: {shown}");
        assert!(!shown.contains(|c: char| NASTY.contains(c) && !c.is_ascii_graphic()), "{args:?}: {shown:?}");
        assert!(!shown.lines().any(|line| line.starts_with("#1 ")), "{args:?}");
    }
    assert_eq!(ben.history(), [text]);
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let (_team, [ana]) = Team::with(["ana"]);
    ana.post("hello");
    let coloured = |variables: &[(&str, &str)]| {
        holds(&Running::spawn(ana.command(&["log"]).envs(variables.iter().copied())).finish().ok().stdout, "\u{1b}[")
    };
    assert!(coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!coloured(&[]) && !coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}
