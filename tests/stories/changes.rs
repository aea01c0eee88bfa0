//! Change cards, reviews, handoffs and the git hook.

use std::os::unix::fs::PermissionsExt;

use hush_tests::{Repository, Team, holds};

use crate::{credential, refused};

#[test]
fn a_card_names_commits_and_files_and_has_the_diff_only_on_request() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    assert_eq!(ana.refusal(&["card"]), refused(1, "no_repository"));
    let repository = Repository::new(&team);
    let ana = ana.within(&repository.path);
    repository.commit("auth.rs", "zqcode\n", "Fix the login");
    let last = repository.commit("a b.txt", "more\n", "Add a note");

    assert!(ana.run(&["card"]).ok().text().starts_with("Add a note\n"));
    assert_eq!(ben.history(), [""; 0]);
    let card = ana.number(&["card", "--post", "logins work", "--pr", "https://example.org/pull/1"]);
    let text = ben.field(&["get", &card], "/text");
    assert!(
        ["Fix the login", "- auth.rs", "- a b.txt"].iter().all(|part| text.contains(part)) && !text.contains("Start"),
        "{text}"
    );
    assert_eq!(ben.field(&["get", &card], "/git/commit"), last);
    assert!(!holds(&ben.remains(), "zqcode"));
    assert!(
        ben.run(&["get", &ana.number(&["card", "--post", "--diff"]), "--out", "-"]).ok().text().contains("+zqcode")
    );

    assert_eq!(ana.refusal(&["review", &card, "approve"]), refused(6, "own_work"));
    assert_eq!(ben.refusal(&["review", &card, "request_changes"]), refused(1, "empty"));
    let mirror = ben.field(&["review", &card, "request_changes", "it's `late`"], "/mirror");
    assert_eq!(mirror, r#"gh pr review https://example.org/pull/1 --request-changes --body "it's "'`late`'"#);
    assert_eq!(ana.session("second").field(&["review", &card, "approve"], "/status"), "changes_requested");
    assert_eq!(ben.field(&["review", &card, "approve"], "/status"), "approved");

    repository.commit("config", &credential(), "Oops");
    assert_eq!(ana.refusal(&["card", "--post", "--diff"]), refused(3, "looks_like_secret"));
    assert_eq!(ana.refusal(&["card", "--range=--output=x"]), refused(1, "git"));
}

#[test]
fn handoffs_queue_until_another_session_or_a_sweep_closes_them() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let repository = Repository::new(&team);
    let ana = ana.within(&repository.path);
    let commits = ["one", "two", "three", "four"].map(|name| {
        let commit = repository.commit(name, name, name);
        (ana.number(&["post", "handoff", name]), commit)
    });
    let [(swept, on_main), (landed, commit), (failed, _), _] = &commits;
    assert_eq!(ben.column(&["get", "handoffs"], "handoffs", "text"), ["one", "two", "three", "four"]);
    assert_eq!(
        [ben.field(&["get", landed], "/git/branch"), ben.field(&["get", landed], "/git/commit")],
        ["main", commit]
    );

    let land = ["post", "handoff", "--reply", landed, "--landed", commit];
    assert_eq!(ana.refusal(&land), refused(6, "own_work"));
    assert_eq!(ana.session("gate").field(&land, "/status"), "landed");
    assert!(ben.run(&["post", "handoff", "--reply", landed, "--failed", "late"]).exits(3).stderr.contains("@ana/gate"));
    assert_eq!(ben.field(&["post", "handoff", "--reply", failed, "--failed", "the tests fail"], "/status"), "failed");

    repository.git(&["push", "origin", &format!("{on_main}:refs/heads/main")]).ok();
    assert_eq!(ana.column(&["post", "handoff", "--sweep"], "handoffs", "seq"), [&**swept]);
    assert_eq!(ben.column(&["get", "handoffs"], "handoffs", "text"), ["four"]);
}

#[test]
fn the_hook_posts_each_push_keeps_the_hook_before_it_and_never_stops_a_push() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let repository = Repository::new(&team);
    let (ana, hook) = (ana.within(&repository.path), repository.path.join(".git/hooks/pre-push"));
    let earlier = "#!/bin/sh\ncat > \"ran as $(basename \"$0\") for $1\"\n! test -e veto\n";
    std::fs::write(&hook, earlier).unwrap();
    std::fs::set_permissions(&hook, std::fs::Permissions::from_mode(0o755)).unwrap();
    (0..2).for_each(|_| drop(ana.run(&["hooks", "install"]).ok()));

    let commit = repository.commit("auth.rs", "zqcode\n", "Fix the login");
    std::fs::write(repository.path.join("veto"), "").unwrap();
    repository.git(&["push"]).exits(1);
    assert_eq!(ben.history(), [""; 0]);
    std::fs::remove_file(repository.path.join("veto")).unwrap();
    repository.git(&["push"]).ok();
    assert!(std::fs::read_to_string(repository.path.join("ran as pre-push for origin")).unwrap().contains(&commit));
    assert_eq!(
        ben.history(),
        [format!("Fix the login\n\nCommits:\n- {commit:.10} Fix the login\n\nFiles:\n- auth.rs")]
    );

    repository.commit("more.rs", "more\n", "On a branch");
    team.offline(|| repository.git(&["push", "origin", "HEAD:refs/heads/topic"]).ok());
    repository.git(&["push", "origin", ":topic"]).ok();
    ana.sync();
    assert!(
        matches!(&ben.history()[..], [_, second] if second.starts_with("On a branch") && !second.contains("auth.rs"))
    );

    ana.run(&["hooks", "remove"]).ok();
    assert_eq!(std::fs::read_to_string(hook).unwrap(), earlier);
    repository.git(&["config", "core.hooksPath", "shared"]).ok();
    assert_eq!(ana.refusal(&["hooks", "install"]), refused(1, "hook_place"));
}
