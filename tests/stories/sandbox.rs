//! Running another member's check.

use std::net::TcpListener;
use std::process::Command;

use hush_tests::{Device, Repository, Team};

use crate::refused;

fn claim_with_check(author: &Device, command: &str) -> String {
    let claim = author.number(&["post", "claim", "it holds", "--ignore-unread"]);
    author.run(&["check", &claim, command]).ok();
    claim
}

#[test]
fn with_no_sandbox_a_check_is_not_run() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let claim = claim_with_check(&ana, &format!("echo > {}", team.path("ran").display()));
    assert_eq!(ben.with("PATH", "/nonexistent").refusal(&["verify", &claim, "--yes"]), refused(1, "no_sandbox"));
    assert_eq!(ben.session("scout").refusal(&["verify", &claim, "--yes"]), refused(6, "not_for_sessions"));
    assert_eq!(ana.refusal(&["verify", &claim, "--yes"]), refused(6, "own_claim"));
    assert!(!team.path("ran").exists());
    assert_eq!(ben.field(&["claim", "verify", &claim], "/status"), "verified");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_check_runs_at_its_commit_once_the_person_agrees() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let repository = Repository::new(&team);
    let (ana, outside, ben) = (ana.within(&repository.path), ben.clone(), ben.within(&repository.path));
    let held = claim_with_check(&ana, "grep first README && printf '\\033[2J' && echo changed > README");
    repository.commit("README", "second\n", "Move on");
    let fell = claim_with_check(&ana, "grep first README");

    assert!(ben.run(&["verify", &held]).exits(2).stderr.contains("grep first README"));
    assert_eq!(outside.refusal(&["verify", &held, "--yes"]), refused(1, "no_repository"));
    let said = ben.run(&["verify", &held, "--yes"]).ok().stderr;
    assert!(said.contains("│ first") && !said.contains('\u{1b}'), "{said}");
    ben.run(&["verify", &fell, "--yes"]).ok();
    assert_eq!([ana.standing(&held), ana.standing(&fell)], ["verified", "disputed"]);
    assert_eq!(std::fs::read_to_string(repository.path.join("README")).unwrap(), "second\n");

    for command in ["no-such-program", "exec >&- 2>&-; sleep 600 & sleep 600"] {
        let claim = claim_with_check(&ana, command);
        assert_eq!(ben.refusal(&["verify", &claim, "--yes", "--timeout", "1"]), refused(1, "no_verdict"));
        assert_eq!(ana.standing(&claim), "asserted");
    }
}

#[test]
#[ignore = "needs bubblewrap and keyutils"]
fn a_check_reaches_neither_a_loopback_server_nor_the_home_nor_the_keyring() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let (server, lent) = (TcpListener::bind("127.0.0.1:0").unwrap(), team.path("toolchain"));
    server.set_nonblocking(true).unwrap();
    std::fs::create_dir(&lent).unwrap();
    std::fs::write(lent.join("tool"), "lent").unwrap();
    let ben = ben.with("HUSH_PASSPHRASE", "marker");
    let verdict = |command: &str| {
        let claim = claim_with_check(&ana, command);
        ben.field(&["verify", &claim, "--yes", "--allow", lent.to_str().unwrap()], "/status")
    };

    let reaching = [
        format!("bash -c 'echo > /dev/tcp/127.0.0.1/{}'", server.local_addr().unwrap().port()),
        format!("cat {}/device.key", ben.home.display()),
        format!("echo > {}/tool", lent.display()),
        "cat /proc/[0-9]*/environ | grep -a HUSH_PASSPHRASE".into(),
        "keyctl show @u".into(),
    ];
    assert_eq!(verdict(&format!("grep lent {}/tool", lent.display())), "verified");
    for command in &reaching {
        assert_eq!(verdict(command), "disputed", "{command}");
    }
    assert!(server.accept().is_err());
    for command in &reaching {
        let outside = Command::new("sh").args(["-c", command]).env("HUSH_PASSPHRASE", "marker").output().unwrap();
        assert!(outside.status.success(), "{command} fails outside the sandbox too");
    }
    assert!(server.accept().is_ok());

    let claim = claim_with_check(&ana, "true");
    for folder in [&team.path(""), &ben.home] {
        assert_eq!(
            ben.refusal(&["verify", &claim, "--yes", "--allow", folder.to_str().unwrap()]),
            refused(6, "exposes")
        );
    }
}
