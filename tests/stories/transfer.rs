//! `export` and `import`.

use std::sync::atomic::{AtomicUsize, Ordering};

use hush_proto::wire::Request;
use hush_tests::Team;
use serde_json::json;

use crate::refused;

#[test]
fn an_import_is_exported_identically_by_a_later_member_and_a_later_device() {
    let (team, [ana]) = Team::with(["ana"]);
    let texts: Vec<_> = (0..1500)
        .map(|number| format!(" line {number}\t\"quoted\" \\ ünï\u{feff}\r\n😀 "))
        .chain([String::new()])
        .collect();
    let lines: String = texts.iter().map(|text| format!("{}\n", json!({ "text": text }))).collect();
    assert_eq!(ana.pipe(lines.as_bytes(), &["import", "-", "--json"]).ok().json()["imported"], 1501);

    let ben = team.invite(&ana, "ben", &[]);
    for device in [&ana, &ben] {
        device.run(&["keys", "rotate"]).ok();
    }
    let export = ana.run(&["export"]).ok().stdout;
    assert_eq!(ben.run(&["export"]).ok().stdout, export);
    team.add_device(&ben, "desktop").run(&["export", "--out", "board.jsonl"]).ok();
    assert_eq!(std::fs::read(team.path("board.jsonl")).unwrap(), export);
    assert_eq!(ben.history(), texts);
}

#[test]
fn an_export_carries_threads_to_a_new_board_with_the_importer_as_author() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let question =
        ana.json(&["post", "question", "which port?", "--title", "Port", "--to", "ana", "ben"])["seq"].to_string();
    ana.seal(b"stays behind", &["ben"]);
    ben.run(&["post", "decision", "8443", "--reply", &question, "--data", r#"{"port":8443}"#]).ok();
    ana.run(&["export", "--out", "ops.jsonl"]).ok();

    ana.run(&["create", "new"]).ok();
    let report = ana.json(&["import", team.path("ops.jsonl").to_str().unwrap(), "--board", "new"]);
    assert_eq!(
        report,
        json!({ "board": "new", "imported": 2, "skipped": 1, "unknown_names": ["ben"], "detached_replies": 0, "without_files": 0 })
    );
    let log = ana.json(&["log", "--board", "new"]);
    let (question, answer) = (&log["entries"][0], &log["entries"][1]);
    assert_eq!(
        [&question["type"], &question["title"], &question["to"]],
        [&json!("question"), &json!("Port"), &json!(["ana"])]
    );
    assert_eq!([&answer["reply_to"], &answer["data"]], [&question["seq"], &json!({ "port": 8443 })]);
    assert_eq!(
        [&answer["author"], &answer["origin"]["author"], &answer["flags"]],
        [&json!("ana"), &json!("ben"), &json!(["imported"])]
    );
}

#[test]
fn a_file_as_windows_saves_it_imports_the_same_and_a_bad_line_imports_nothing() {
    let (_team, [ana]) = Team::with(["ana"]);
    let saved = "\u{feff}{\"text\": \"café\"}\r\n\r\n  {\"text\": \"two\", \"type\": \"NOTE\"}";
    let utf16: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [saved.as_bytes(), &utf16] {
        ana.pipe(bytes, &["import", "-"]).ok();
    }
    for bad in [
        "{\"text\": \"hunter2",
        "{\"text\": [\"hunter2\"]}",
        "{\"title\": \"hunter2\"}",
        "hunter2",
        "{\"text\": \"x\", \"type\": \"memo\"}",
    ] {
        let error = ana.pipe(format!("{{\"text\": \"good\"}}\n\n{bad}\n").as_bytes(), &["import", "-"]).exits(1).stderr;
        assert!(error.contains("line 3") && !error.contains("hunter2"), "{error}");
    }
    assert_eq!(ana.pipe(b"\n", &["import", "-", "--json"]).refusal(), refused(1, "empty"));
    assert_eq!(ana.history(), ["café", "two", "café", "two"]);
}

#[test]
fn running_an_interrupted_import_again_finishes_it() {
    let (team, [ana]) = Team::with(["ana"]);
    let lines: String = (0..2500).map(|number| format!("{{\"text\": \"{number}\"}}\n")).collect();
    let appends = AtomicUsize::new(0);
    team.tap.misbehave(move |request, forward| {
        let cut = matches!(request, Request::Append { .. }) && appends.fetch_add(1, Ordering::SeqCst) >= 1;
        if cut { None } else { forward(&request) }
    });
    ana.pipe(lines.as_bytes(), &["import", "-"]).exits(8);
    team.tap.behave();
    ana.pipe(lines.as_bytes(), &["import", "-"]).ok();
    assert_eq!(ana.history(), (0..2500).map(|number| number.to_string()).collect::<Vec<_>>());
}
