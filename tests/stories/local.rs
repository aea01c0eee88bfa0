//! The home: its files, and many processes in it.

use std::os::unix::fs::PermissionsExt;

use hush_tests::{Running, Team, files_in, holds};

use crate::refused;

#[test]
fn with_no_keychain_and_no_terminal_a_home_is_owner_only_and_encrypted() {
    let (team, [ana]) = Team::with(["ana"]);
    let (ben, link) = (team.device("ben"), ana.field(&["invite", "ben"], "/link"));
    let mut join = ben.command(&["join", &link]);
    // Only on Linux can a test be sure that there is no keychain.
    if cfg!(target_os = "linux") {
        join.env_remove("HUSH_PROTECT");
    }
    Running::spawn(&mut join).finish().ok();
    ana.post("marker in the store and its index");
    assert_eq!(ben.texts(&["search", "marker"]).len(), 1);
    assert_eq!(ben.field(&["status"], "/keystore"), "file");

    // While a command runs, SQLite's journal files are there too.
    let _running = team.tap.once_waiting(|| ben.start(&["wait", "--for", "me"]));
    let files: Vec<_> = std::fs::read_dir(&ben.home).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(files.len() >= 5, "{files:?}");
    for path in files.iter().chain([&ben.home, &team.path("relay"), &team.path("relay/control")]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    let stored = files_in(&ben.home);
    assert!(!holds(&stored, "marker") && !holds(&stored, "SQLite format"));
}

#[test]
fn a_second_init_destroys_nothing() {
    let (team, [ana]) = Team::with(["ana"]);
    ana.post("still here");
    assert_eq!(ana.refusal(&["init", "other", "--relay", &team.signup]), refused(1, "already_set_up"));
    let elsewhere = Team::with(["zed"]);
    assert_eq!(ana.refusal(&["login", &team.init("ben").field(&["status"], "/address")]), refused(1, "already_set_up"));
    let foreign = elsewhere.1[0].field(&["invite", "ana"], "/link");
    assert!(ana.run(&["join", &foreign]).exits(1).stderr.contains("--home"));
    assert_eq!(ana.history(), ["still here"]);

    // A store whose key file has gone missing is someone's data, not a leftover.
    std::fs::rename(ana.home.join("device.key"), team.path("key")).unwrap();
    assert_eq!(ana.refusal(&["init", "ana", "--relay", &team.signup]), refused(1, "keystore"));
    std::fs::rename(team.path("key"), ana.home.join("device.key")).unwrap();
    assert_eq!(ana.history(), ["still here"]);
}

#[test]
fn the_board_is_readable_without_the_relay() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    ana.post("kept locally");
    let seal = ana.seal(b"so is this", &["ben"]);
    ben.sync();
    team.stop_relay();

    assert!(ben.run(&["log"]).ok().stderr.contains("local copy"));
    assert_eq!(ben.texts(&["search", "locally"]), ["kept locally"]);
    assert_eq!(ben.run(&["--offline", "unseal", &seal]).ok().stdout, b"so is this");
    assert_eq!(ben.json(&["status"])["online"], false);
    assert_eq!(ben.texts(&["read"]), ["kept locally"]);
}

#[test]
fn twenty_posts_a_watch_and_a_wait_share_one_home_while_some_are_killed() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let waiting = team.tap.once_waiting(|| ana.start(&["wait", "--session", "a", "--for", "me", "--json"]));
    let mut watching = team.tap.once_waiting(|| ana.start(&["watch", "--session", "b", "--json"]));

    let mut posts: Vec<_> = (0..20)
        .map(|number| {
            (format!("post {number}"), ana.start(&["post", "note", &format!("post {number}"), "--session", "c"]))
        })
        .collect();
    let mut acknowledged = Vec::new();
    while let Some((text, post)) = posts.pop() {
        // Dropping one kills it, wherever it has got to.
        if posts.len() % 6 != 3 {
            post.finish().ok();
            acknowledged.push(text);
        }
    }
    ana.sync();
    ben.run(&["post", "note", "last", "--to", "ana"]).ok();

    let history = ben.history();
    assert!(acknowledged.iter().all(|text| history.contains(text)));
    assert_eq!(history.iter().collect::<std::collections::HashSet<_>>().len(), history.len());
    assert_eq!(waiting.finish().ok().json()["entries"].as_array().unwrap().len(), history.len());
    let watched =
        watching.lines().take(history.len()).map(|line| serde_json::from_str::<serde_json::Value>(&line).unwrap());
    assert_eq!(watched.map(|entry| entry["text"].as_str().unwrap().to_owned()).collect::<Vec<_>>(), history);
}
