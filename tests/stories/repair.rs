//! Backups, and relays that have lost data or been replaced.

use std::sync::atomic::{AtomicBool, Ordering};

use hush_tests::{Device, Loot, Ran, Server, Team};
use serde_json::{Value, json};

use crate::refused;

/// Runs a `relay` command on the team's relay.
fn relay(team: &Team, args: &[&str]) -> Ran {
    team.device("operator").run(&[&["--json", "relay"], args, &["--data", "relay"]].concat())
}

fn restore(team: &Team) {
    team.offline(|| relay(team, &["restore", "backup", "--yes"]).ok());
}

/// What `repair` or `move` says of the board `ops`.
#[track_caller]
fn of_ops(device: &Device, args: &[&str]) -> Value {
    device.json(args)["boards"].as_array().unwrap().iter().find(|board| board["board"] == "ops").unwrap().clone()
}

fn attach(team: &Team, device: &Device, text: &str) -> String {
    std::fs::write(team.path("file.txt"), text).unwrap();
    device.json(&["post", "note", text, "--file", "file.txt"])["seq"].to_string()
}

fn fetch_file(device: &Device, seq: &str) -> String {
    device.run(&["get", seq, "--out", "-"]).ok().text().into()
}

#[test]
fn a_relay_restored_to_before_a_removal_takes_no_writes_until_it_is_repaired() {
    let (team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    let kept = attach(&team, &ana, "before");
    relay(&team, &["backup", "backup"]).ok();
    let lost = attach(&team, &ana, "after");
    ana.run(&["remove", "ben", "--yes"]).ok();
    restore(&team);

    assert!(ana.run(&["read"]).exits(5).stderr.contains("hush repair"));
    assert_eq!(ana.texts(&["log", "--offline"]), ["before", "after"]);
    // Cy never saw the removal, and would write under a key that Ben has.
    assert_eq!(cy.refusal(&["post", "note", "not for ben"]), refused(8, "saved"));
    assert_eq!(of_ops(&ben, &["repair", "--reopen"])["open"], false);

    let repaired = of_ops(&ana, &["repair"]);
    assert_eq!([&repaired["open"], &repaired["lost_files"][0]], [&json!(false), &lost.parse::<Value>().unwrap()]);
    assert_eq!(of_ops(&ana, &["repair", "--reopen"])["open"], true);
    assert_eq!(cy.history(), ["before", "after", "not for ben"]);
    assert_eq!(fetch_file(&cy, &kept), "before");
    assert_eq!(Loot::gather(&ben, &team.all_records()).texts, ["before", "after"]);
}

#[test]
fn a_lost_tail_is_refilled_by_any_member_purges_and_all() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let early = ana.post("purged later");
    team.copy_relay("relay", "old");
    // So many that one request would end between the next entry and its purge.
    ana.pipe("{\"text\": \"kept\"}\n".repeat(510).as_bytes(), &["import", "-"]).ok();
    let late = ana.post("purged too");
    ana.post("kept");
    [early, late].iter().for_each(|seq| drop(ana.run(&["purge", seq, "--yes"]).ok()));
    ben.sync();
    team.copy_relay("old", "relay");

    assert_eq!(of_ops(&ben, &["repair"]), json!({"board": "ops", "sent": 514, "open": true, "lost_files": []}));
    assert_eq!(of_ops(&ana, &["repair"])["sent"], 0);
    assert_eq!(team.invite(&ana, "cy", &[]).history(), ["kept"; 511]);
    assert_eq!(Loot::gather(&ana, &team.all_records()).texts, ["kept"; 511]);
}

#[test]
fn only_an_owner_s_repair_may_leave_content_missing_for_a_while() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    team.copy_relay("relay", "old");
    let brief = ana.post("purged long after");
    ana.pipe("{\"text\": \"kept\"}\n".repeat(600).as_bytes(), &["import", "-"]).ok();
    ana.run(&["purge", &brief, "--yes"]).ok();
    ben.sync();
    team.copy_relay("old", "relay");

    assert_eq!(ben.refusal(&["repair"]), refused(6, "repair_denied"));
    assert_eq!(of_ops(&ana, &["repair"])["open"], true);
    ben.sync();
}

#[test]
fn a_fork_is_named_and_not_merged() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    team.copy_relay("relay", "old");
    ana.post("one side");
    team.copy_relay("old", "relay");
    ben.post("the other");
    assert_eq!(ana.refusal(&["repair"]), refused(5, "forked"));
    assert_eq!(ana.texts(&["log", "--offline"]), ["one side"]);
    assert_eq!(of_ops(&ben, &["repair"])["sent"], 0);
}

#[test]
fn a_relay_that_lost_its_disk_is_refilled_and_the_phrase_still_recovers() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let phrase = ana.field(&["keys", "recovery"], "/phrase");
    let file = attach(&team, &ana, "gone with the disk");
    ben.post("from ben");
    team.offline(|| std::fs::remove_dir_all(team.path("relay")).unwrap());
    // Ana is behind, so this must wait for Ben's longer copy.
    ana.run(&["post", "note", "saved meanwhile", "--offline"]).exits(8);

    assert_eq!(ana.refusal(&["repair"]), refused(6, "repair_denied"));
    let signup = relay(&team, &["signup"]).ok().json()["signup"].as_str().unwrap().to_owned();
    assert_eq!(of_ops(&ana, &["move", &signup])["lost_files"][0].to_string(), file);
    assert_eq!(of_ops(&ben, &["repair"])["sent"], 1);
    ana.run(&["repair", "--reopen"]).ok();

    let fresh = team.device("fresh");
    fresh.pipe(phrase.as_bytes(), &["recover", "--relay", &team.tap.url]).ok();
    assert_eq!(fresh.history(), ["gone with the disk", "from ben", "saved meanwhile"]);
}

#[test]
fn a_move_brings_boards_and_files_to_a_new_relay() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let file = attach(&team, &ben, "carried over");
    let (new, outsider) = (Server::start(&team.path("new")), team.init("zed"));
    let url = format!("ws://{}", new.address);

    assert_eq!(ana.refusal(&["move", &url]), refused(6, "repair_denied"));
    ana.post("a refused move changes nothing");
    assert_eq!(of_ops(&ana, &["move", &new.signup])["lost_files"], json!([]));
    assert_eq!(outsider.refusal(&["move", &url]), refused(6, "repair_denied"));
    ben.run(&["move", &url]).ok();
    team.stop_relay();
    ana.run(&["repair", "--reopen"]).ok();

    ben.post("on the new relay");
    assert_eq!(ana.history(), ["carried over", "a refused move changes nothing", "on the new relay"]);
    assert_eq!(fetch_file(&ana, &file), "carried over");
}

#[test]
fn a_backup_taken_during_posts_and_purges_restores() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::SeqCst) {
                ben.run(&["purge", &ben.post("brief"), "--yes"]).ok();
            }
        });
        let restored = (0..8).map(|round| {
            let data = format!("copy{round}");
            (relay(&team, &["backup", "backup", "--yes"]), ana.run(&["relay", "restore", "backup", "--data", &data]))
        });
        let restored: Vec<_> = restored.collect();
        done.store(true, Ordering::SeqCst);
        restored.into_iter().for_each(|(backup, restore)| drop((backup.ok(), restore.ok())));
    });
    restore(&team);
    ben.run(&["repair"]).ok();
    ana.run(&["repair", "--reopen"]).ok();
    ana.post("goes on");
    assert_eq!(ben.history(), ["goes on"]);
}

#[test]
fn a_damaged_or_newer_backup_is_refused_and_replaces_nothing() {
    let (team, [ana]) = Team::with(["ana"]);
    ana.post("still here");
    relay(&team, &["backup", "backup"]).ok();
    let good = std::fs::read(team.path("backup")).unwrap();
    let changed = |at: usize| [&good[..at], &[good[at] + 1], &good[at + 1..]].concat();

    team.offline(|| {
        assert!(relay(&team, &["restore", "backup"]).exits(1).stderr.contains("--yes"));
        let version = good.iter().position(|byte| *byte == b'\n').unwrap() + 1;
        let cases = [
            (good[..good.len() - 1].to_vec(), "damaged"),
            (changed(version + 9), "damaged"),
            (changed(version), "version 2"),
        ];
        for (bytes, cause) in cases {
            std::fs::write(team.path("bad"), bytes).unwrap();
            let said = relay(&team, &["restore", "bad", "--yes"]).exits(1).stderr;
            assert!(said.contains(cause), "{said}");
        }
    });
    assert_eq!(relay(&team, &["restore", "backup", "--yes"]).refusal().0, 1);
    ana.post("and open");
    restore(&team);
    assert_eq!(of_ops(&ana, &["repair", "--reopen"])["sent"], 1);
}
