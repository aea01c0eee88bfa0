//! Documents and artifacts.

use hush_tests::{Device, Loot, Ran, Team, holds};
use serde_json::{Value, json};

use crate::refused;

fn write(device: &Device, name: &str, base: u32, text: &str) -> Ran {
    device.pipe(text.as_bytes(), &["--json", "doc", "write", name, "--base-version", &base.to_string()])
}

fn read(device: &Device, args: &[&str]) -> String {
    device.run(&[&["doc", "read"], args].concat()).ok().text().into()
}

#[test]
fn a_write_against_an_old_version_gets_the_current_text_back() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    write(&ana, "PLAN.md", 0, "\u{feff}# Plan\r\n\r\nTODO one\r\n").ok();
    assert_eq!(read(&ben, &["plan.md"]), "# Plan\n\nTODO one\n");
    ben.run(&["doc", "edit", "PLAN.md", "--old", "one", "--new", "two", "--summary", "count on"]).ok();
    for base in [0, 1, 3] {
        let report: Value = serde_json::from_str(&write(&ana, "PLAN.md", base, "hers").exits(3).stderr).unwrap();
        assert_eq!(
            [&report["error"]["current"]["version"], &report["error"]["current"]["text"]],
            [&json!(2), &json!("# Plan\n\nTODO two\n")]
        );
    }
    write(&ana, "PLAN.md", 2, "TODO two\nTODO three").ok();

    assert_eq!(
        [read(&ben, &["PLAN.md"]), read(&ben, &["PLAN.md", "--version", "1"])],
        ["TODO two\nTODO three", "# Plan\n\nTODO one\n"]
    );
    assert_eq!(ben.column(&["doc", "history", "PLAN.md"], "history", "author"), ["ana", "ben", "ana"]);
    assert!(
        ben.run(&["doc", "history", "PLAN.md", "--limit", "2"]).ok().text().contains("-TODO one\n       +TODO two")
    );
    assert_eq!(
        ben.run(&["doc", "grep", "t(wo|hree)", "--regex"]).ok().text(),
        "PLAN.md:1: TODO «two»\nPLAN.md:2: TODO «three»\n"
    );
    assert_eq!(ben.column(&["doc", "list"], "documents", "version"), ["3"]);
    write(&ben, "NOTES.md", 0, "x").ok();
    for (limit, count, more) in [("1", 1, true), ("2", 2, false), ("0", 2, false)] {
        let listed = ben.run(&["doc", "list", "--limit", limit, "--json"]).ok().json();
        assert_eq!((listed["documents"].as_array().unwrap().len(), &listed["more"]), (count, &more.into()));
    }

    for (name, base, text, code) in
        [("OTHER.md", 1, "x", "no_such_document"), ("../x", 0, "x", "invalid"), ("PLAN.md", 3, "", "empty")]
    {
        assert_eq!(write(&ana, name, base, text).refusal(), refused(1, code));
    }
    assert_eq!(write(&ana, "BIG.md", 0, &"x".repeat(200_000)).refusal(), refused(1, "too_large"));
}

#[test]
fn an_artifact_of_the_same_name_is_the_next_version_byte_for_byte() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let publish = |bytes: &[u8]| {
        std::fs::write(team.path("report.txt"), bytes).unwrap();
        ana.number(&["post", "artifact", "the report", "--file", "report.txt"])
    };
    let versions: [&[u8]; 3] = [b"first\r\nline\r\n", b"second\r\nline\r\n", b"\xff not text"];
    for (number, bytes) in versions.map(publish).iter().zip(versions) {
        assert_eq!(ben.run(&["get", number, "--out", "-"]).ok().stdout, bytes);
        assert_eq!(ben.json(&["get", number])["file"], json!({ "name": "report.txt", "size": bytes.len() }));
    }
    assert_eq!(ben.texts(&["read"]), ["the report"; 3]);
    ben.run(&["doc", "edit", "report.txt", "--old", "second\nline", "--new", "third\nline"]).ok();
    assert_eq!(read(&ana, &["report.txt"]), "third\r\nline\r\n");

    let leak = publish(b"zqleak");
    ana.run(&["retract", &leak]).ok();
    ana.run(&["purge", &leak, "--yes"]).ok();
    assert_eq!(read(&ben, &["report.txt"]), "third\r\nline\r\n");
    assert!(!holds(&ben.remains(), "zqleak"));
}

#[test]
fn agents_hear_when_the_pinned_document_changes() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    let (scout, wait) = (ben.session("scout"), ["wait", "--for", "me", "--timeout", "0"]);
    write(&ana, "PLAN.md", 0, "one").ok();
    scout.run(&["read"]).ok();
    write(&ana, "PLAN.md", 1, "two").ok();
    assert_eq!(scout.refusal(&wait), refused(7, "timed_out"));

    ana.run(&["doc", "pin", "PLAN.md"]).ok();
    write(&ana, "PLAN.md", 2, "three").ok();
    assert!(scout.texts(&wait)[0].contains("v3"));
    assert_eq!(ben.column(&["doc", "list"], "documents", "pinned"), ["true"]);
    ben.run(&["doc", "unpin"]).ok();
    assert_eq!(ana.column(&["doc", "list"], "documents", "pinned"), ["false"]);
}

#[test]
fn a_member_purges_their_own_version_and_an_owner_the_whole_document() {
    let (team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    let number = write(&cy, "zqname.md", 0, "zqfirst").ok().json()["seq"].to_string();
    write(&ben, "zqname.md", 1, "zqsecond").ok();
    ana.sync();
    assert_eq!(cy.refusal(&["purge", &number, "--yes"]), refused(6, "not_yours"));
    assert_eq!(ben.refusal(&["purge", &number, "--version", "1", "--yes"]), refused(6, "not_yours"));

    ben.run(&["purge", &number, "--version", "2", "--yes"]).ok();
    assert_eq!([read(&ana, &["zqname.md"]), ana.texts(&["search", "zq"]).concat()], ["zqfirst"; 2]);
    assert!(!holds(&ana.remains(), "zqsecond"));
    assert_eq!(ana.refusal(&["doc", "read", "zqname.md", "--version", "2"]), refused(1, "no_such_version"));
    assert_eq!(write(&cy, "zqname.md", 2, "zqsecond again").refusal(), refused(3, "stale_version"));
    assert_eq!(write(&cy, "zqname.md", 3, "zqthird").ok().json()["edited_by"], "cy");

    ana.run(&["purge", &number, "--yes"]).ok();
    assert_eq!(cy.refusal(&["doc", "read", "zqname.md"]), refused(1, "no_such_document"));
    assert!(["zqname", "zqfirst", "zqthird"].iter().all(|word| !holds(&cy.remains(), word)));
    assert_eq!(Loot::gather(&ana, &team.all_records()).texts, [""; 0]);
    write(&cy, "zqname.md", 0, "the name is free").ok();
}
