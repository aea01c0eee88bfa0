//! Erasing an entry everywhere.

use hush_sdk::{Client, NewPost, OnSecret, Options};
use hush_tests::{Loot, Team, files_in, holds};
use serde_json::json;

use crate::refused;

#[test]
fn a_purged_entry_is_in_no_byte_of_any_store_and_the_log_still_verifies() {
    let (team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    // A process that stays keeps SQLite from tidying its files at the end of each command.
    let _holders = [&ana, &ben].map(|device| Client::open(Options::in_home(&device.home)).unwrap());
    std::fs::write(team.path("zqfile.txt"), "attached").unwrap();
    let parent = ana.post("what is the password?");
    let long = format!("it is zqfirst {}", "padding ".repeat(2000));
    let leak = [
        "post",
        "note",
        &long,
        "--title",
        "zqtitle",
        "--data",
        r#"{"k":"zqdata"}"#,
        "--file",
        "zqfile.txt",
        "--reply",
        &parent,
    ];
    let leak = ben.json(&leak)["seq"].to_string();
    ana.sync();
    ben.run(&["edit", &leak, "no, it is zqsecond"]).ok();
    ana.run(&["react", &leak, "😱"]).ok();
    ana.run(&["read"]).ok();
    (0..40).for_each(|number| drop(ana.post(&format!("later {number}, to make the index merge its segments"))));
    for device in [&ana, &ben] {
        assert_eq!(device.texts(&["search", "zqsecond"]).len(), 1);
        assert!(holds(&device.remains(), "zqtitle"));
    }
    assert!(!files_in(&team.path("relay/files")).is_empty());

    assert_eq!(cy.refusal(&["purge", &leak, "--yes"]), refused(6, "not_yours"));
    assert_eq!(ben.refusal(&["purge", &leak]), refused(2, "needs_yes"));
    assert!(ben.run(&["purge", &leak, "--yes"]).ok().stderr.contains("change that secret"));

    let fresh = team.add_device(&cy, "fresh");
    let (export, head) = (fresh.run(&["export"]).ok().stdout, fresh.json(&["audit"])["head"].clone());
    for device in [&ana, &ben, &cy, &fresh] {
        assert_eq!(device.texts(&["search", "zq"]).len(), 0);
        let remains = device.remains();
        for word in ["qfirst", "qsecond", "qtitle", "qdata", "qfile"] {
            assert!(!holds(&remains, word), "{word} in {:?}", device.home);
        }
        assert_eq!(device.run(&["export"]).ok().stdout, export);
        assert_eq!(device.json(&["audit"])["head"], head);
    }
    let entry = ana.json(&["get", &leak]);
    assert_eq!([&entry["state"], &entry["author"], &entry["text"]], [&json!("purged"), &json!("ben"), &json!(null)]);
    assert_eq!(entry["reply_to"].to_string(), parent);

    let records = team.all_records();
    assert_eq!(records.concat().iter().filter(|stamped| stamped.record.content().is_none()).count(), 2);
    assert!(!Loot::gather(&ana, &records).texts.concat().contains("zq"));
    assert!(files_in(&team.path("relay/files")).is_empty());
}

#[test]
fn audits_agree_on_one_history_and_not_on_two() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    team.copy_relay("relay", "fork");
    ana.post("on one side");
    let theirs = ana.run(&["audit"]).ok();
    ana.run(&["audit", "--compare", theirs.text()]).ok();

    team.copy_relay("fork", "relay");
    assert_eq!(ben.refusal(&["audit", "--compare", theirs.text()]), refused(5, "differs"));
    ben.post("on the other");
    assert_eq!(ben.refusal(&["audit", "--compare", theirs.text()]), refused(5, "differs"));
    assert_eq!(ben.refusal(&["audit", "--compare", "12"]), refused(1, "bad_position"));
}

#[test]
fn rows_that_have_moved_between_pages_leave_no_copy_behind() {
    let (team, [ana]) = Team::with(["ana"]);
    // A board whose key never comes must not hold up the erasing.
    let zed = team.init("zed");
    zed.run(&["create", "keyless"]).ok();
    ana.run(&["join", &zed.field(&["invite", "ana"], "/link")]).ok();
    let options = Options { board: Some("ops".into()), ..Options::in_home(&ana.home) };
    let (mut client, mut random) = (Client::open(options).unwrap(), fastrand::Rng::with_seed(1));
    let marker = |number: usize| format!("zq{number:03}qz ");
    let mut post = |number| NewPost { text: marker(number).repeat(random.usize(1..60)), ..NewPost::default() };
    let mut seqs: Vec<_> = (0..400).map(|number| (number, client.post(post(number)).unwrap().seq)).collect();
    random.shuffle(&mut seqs);
    // A row that grows pushes its neighbours onto other pages.
    let (edited, kept) = seqs.split_at(300);
    for (_, seq) in edited {
        client.edit(*seq, Some("k ".repeat(random.usize(1..1500))), None, OnSecret::default()).unwrap();
    }
    let left = |entries: &[(usize, u64)]| {
        let remains = String::from_utf8_lossy(&ana.remains()).into_owned();
        entries.iter().copied().filter(|(number, _)| remains.contains(&marker(*number).repeat(2))).collect::<Vec<_>>()
    };
    let copied = left(edited);
    assert!(!copied.is_empty(), "this SQLite left no copy, so the test shows nothing");
    for (_, seq) in &copied {
        ana.run(&["purge", &seq.to_string(), "--yes", "--board", "ops"]).ok();
    }
    assert_eq!(left(&copied), []);
    assert!(left(kept).len() > 90);
}

#[test]
fn a_purge_that_a_former_member_is_not_shown_raises_no_alarm() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    let brief = ana.post("purged after he went");
    ana.post("kept");
    ana.run(&["remove", "ben", "--yes"]).ok();
    ana.run(&["purge", &brief, "--yes"]).ok();
    assert_eq!(ben.history(), ["kept"]);
}
