//! What the README and docs/ say can be typed.

use std::path::Path;

use hush_tests::{Device, Running};

/// Each line of the README's own block goes to a shell, in the home that its comment names.
#[test]
fn the_readme_s_first_five_minutes_work_as_typed() {
    let folder = tempfile::tempdir().unwrap();
    let readme = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../README.md")).unwrap();
    let mut lines =
        readme.split("## The first five minutes").nth(1).unwrap().split("```").nth(1).unwrap().lines().skip(1);
    let alice = Device::at(folder.path().join("alice")).with("HUSH_RELAY_LISTEN", "127.0.0.1:0");
    let shell = |home: &str, line: &str| {
        alice
            .beside(home)
            .under(&["sh", "-c", &format!("hush() {{ \"$0\" \"$@\"; }}; set -e; {line}")].map(String::from))
    };
    std::fs::write(folder.path().join("prod.env"), "TOKEN=abc\n").unwrap();

    let mut relay = shell("relay", &lines.next().unwrap().replacen("hush", "exec \"$0\"", 1)).start(&[]);
    relay.lines().next().unwrap();
    let (signup, mut printed, mut all) =
        (alice.field(&["relay", "signup", "--data", "relay"], "/signup"), String::new(), String::new());
    for line in lines {
        let (command, comment) = line.split_once(" # ").unwrap_or((line, ""));
        let home = [("Bob's second", "second"), ("Bob", "bob"), ("", "alice")]
            .into_iter()
            .find(|(said, _)| comment.starts_with(said))
            .unwrap()
            .1;
        let mut command =
            command.replace("SIGNUP_LINK", &signup).replace("LINK", printed.trim()).replace("CODE", printed.trim());
        if command.contains("ADDRESS") {
            command = command.replace("ADDRESS", &alice.beside("bob").field(&["status"], "/address"));
        }
        printed = shell(home, &command).run(&[]).ok().text().into();
        all += &printed;
    }
    assert!(all.contains("«staging» is on port 8443") && all.contains("TOKEN=abc\n"));
    assert_eq!(alice.beside("second").run(&["unseal", "9"]).ok().stdout, b"TOKEN=abc\n");
}

#[test]
fn hush_alone_gives_the_next_step_and_a_slip_gets_a_suggestion() {
    let (team, [ana, ben]) = hush_tests::Team::with(["ana", "benjamin"]);
    assert!(team.device("empty").run(&[]).ok().text().contains("hush join LINK"));
    ben.post("a marker of sorts");
    assert!(ana.run(&[]).ok().stderr.contains("Next: `hush read`"));
    assert!(ana.run(&["serach", "x"]).exits(2).stderr.contains("'search'"));
    assert!(ana.run(&["log", "--board", "osp"]).exits(1).stderr.contains("did you mean ops?"));
    assert!(ana.run(&["post", "note", "x", "--to", "benjamn"]).exits(1).stderr.contains("did you mean @benjamin?"));
    assert!(!ana.run(&["post", "note", "x", "--to", "zed"]).exits(1).stderr.contains("did you mean"));

    let traced =
        ana.with("HUSH_LOG", "trace").run(&["post", "note", "a marker of mine", "--ignore-unread"]).ok().stderr;
    assert!(traced.contains("\"request\":\"append\"") && !traced.contains("marker"));
    assert!(ana.run(&["seal", "--help"]).ok().text().contains("Examples:\n  hush seal bob"));
    assert!(ana.run(&["completions", "bash"]).ok().text().contains("--base-version"));
    ana.run(&["man", "man1"]).ok();
    assert!(std::fs::read_to_string(team.path("man1/hush-doc-write.1")).unwrap().contains(r"base\-version"));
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
