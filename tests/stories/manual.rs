//! What the README and docs/ say can be typed.

use std::path::Path;

use hush_tests::{Device, Running, Server};

#[test]
fn the_first_five_minutes_work_as_typed() {
    let folder = tempfile::tempdir().unwrap();
    let relay = Server::start(&folder.path().join("relay"));
    first_five_minutes(&Device::at(folder.path().join("any")), &relay.signup);
    relay.stop();
}

/// In three new homes beside this one.
pub fn first_five_minutes(like: &Device, signup: &str) {
    let [alice, bob, second] = ["alice", "bob", "second"].map(|name| like.beside(name));
    alice.run(&["init", "alice", "--relay", signup]).ok();
    alice.run(&["create", "ops"]).ok();
    let link = alice.run(&["invite", "bob"]).ok();
    assert!(link.stderr.contains("all of its history"));
    bob.run(&["join", link.text().trim()]).ok();
    alice.run(&["post", "note", "staging is on port 8443"]).ok();
    assert!(alice.pipe(b"TOKEN=abc\n", &["seal", "bob"]).ok().text().starts_with("#9 "));

    assert!(bob.run(&["read"]).ok().text().contains("staging is on port 8443"));
    assert!(bob.run(&["search", "staging"]).ok().text().contains("«staging» is on port 8443"));
    assert_eq!(bob.run(&["unseal", "9"]).ok().stdout, b"TOKEN=abc\n");

    let code = second.run(&["login", &bob.field(&["status"], "/address")]).ok();
    bob.run(&["keys", "approve", code.text().trim()]).ok();
    assert_eq!(second.run(&["unseal", "#9"]).ok().stdout, b"TOKEN=abc\n");
}

#[test]
fn the_demo_runs_whatever_the_environment_says_and_leaves_the_real_home_alone() {
    let folder = tempfile::tempdir().unwrap();
    let device = Device::at(folder.path().join("home"));
    let demo = Running::spawn(device.command(&["demo", "--json"]).env("HUSH_BOARD", "other")).finish().ok().json();

    assert!(
        demo["steps"].as_array().unwrap().last().unwrap()["output"].as_str().unwrap().starts_with("DATABASE_PASSWORD=")
    );
    assert_eq!(demo["relay"]["boards"].as_array().unwrap().len(), 3);
    assert_eq!(demo["found"], serde_json::json!([]));
    assert!(!device.home.exists());
}

/// `UPDATE_DOCS=1 cargo test -p hush-tests reference` writes the page again.
#[test]
fn the_command_reference_is_the_help_text() {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/commands.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&page, hushboard::reference()).unwrap();
    }
    assert!(std::fs::read_to_string(page).unwrap() == hushboard::reference(), "docs/commands.md is out of date");
}
