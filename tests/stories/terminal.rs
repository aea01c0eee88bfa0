//! What a person at a real terminal is asked and shown.

use std::process::Command;

use hush_tests::{Device, Team};
use rexpect::session::PtySession;

fn at_terminal(device: &Device, args: &[&str]) -> PtySession {
    // A new command, since that of the device has pipes for its streams.
    let piped = device.command(args);
    let mut command = Command::new(piped.get_program());
    command.args(args).env_clear().envs(piped.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.env("NO_COLOR", "1").current_dir(piped.get_current_dir().unwrap());
    rexpect::session::spawn_command(command, Some(120_000)).unwrap()
}

fn answer(session: &mut PtySession, prompt: &str, line: &str) -> String {
    let before = session.exp_string(prompt).unwrap();
    session.send_line(line).unwrap();
    before
}

#[test]
fn invite_join_and_login_wait_for_the_other_side_and_join_offers_a_phrase() {
    let (team, [ana]) = Team::with(["ana"]);
    let mut inviting = at_terminal(&ana, &["invite", "ben"]);
    let (_, link) = inviting.exp_regex(r"hush\+ws://\S+\r").unwrap();
    inviting.exp_string("Ctrl-C is safe").unwrap();

    let ben = team.device("ben");
    let mut joining = at_terminal(&ben, &["join", link.trim()]);
    answer(&mut joining, "Make a recovery phrase now?", "y");
    answer(&mut joining, "Have you written it down?", "y");
    assert!(joining.exp_eof().unwrap().contains("You are @ben on ops"));
    assert!(inviting.exp_eof().unwrap().contains(&ben.field(&["status"], "/fingerprint")));
    assert_eq!(ben.json(&["status"])["recovery"], true);

    let desktop = team.device("desktop");
    let mut waiting =
        at_terminal(&desktop, &["login", &ben.field(&["status"], "/address"), "--device", "desk\u{1b}[2Jtop"]);
    let (_, code) = waiting.exp_regex(r"(\w{4}-){5}\w{4}").unwrap();
    for (reply, outcome) in [("n", "nothing was done"), ("y", "Approved")] {
        let mut approving = at_terminal(&ben, &["keys", "approve", &code]);
        assert!(answer(&mut approving, "[y/N]", reply).contains(r#""desk\u{1b}[2Jtop""#));
        assert!(approving.exp_eof().unwrap().contains(outcome));
    }
    assert!(waiting.exp_eof().unwrap().contains("This device is approved"));
}

#[test]
fn a_secret_is_typed_unseen_and_shown_only_if_it_is_plain_text() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    let mut sealing = at_terminal(&ana, &["seal", "ben"]);
    assert!(answer(&mut sealing, "hidden): ", "typed secret").contains(&ben.field(&["status"], "/fingerprint")));
    let shown = sealing.exp_eof().unwrap();
    let seal = ben.json(&["seals"])["seals"][0]["seq"].to_string();
    assert!(shown.contains(&format!("#{seal}")) && !shown.contains("typed secret"));
    assert_eq!(ben.run(&["unseal", &seal]).ok().stdout, b"typed secret");

    // On a terminal, a command's output is the person's own to see.
    assert!(
        at_terminal(&ben, &["unseal", &seal, "--env", "X", "--", "sh", "-c", "echo $X"])
            .exp_eof()
            .unwrap()
            .contains("typed secret")
    );
    let escape = ana.seal(b"\x1b]0;owned\x07", &["ben", "--once"]);
    assert!(at_terminal(&ben, &["unseal", &escape]).exp_eof().unwrap().contains("could garble"));
    ben.run(&["unseal", &escape]).ok();
}

#[test]
fn a_passphrase_is_typed_twice_and_asked_for_when_the_home_is_locked() {
    let team = Team::empty();
    let ana = team.device("ana").with("HUSH_PROTECT", "passphrase");
    let mut init = at_terminal(&ana, &["init", "ana", "--relay", &team.signup]);
    for second in ["mistyped", "correct horse"] {
        answer(&mut init, "(empty for none): ", "correct horse");
        answer(&mut init, "Once more: ", second);
    }
    answer(&mut init, "Make a recovery phrase now?", "");
    let status = init.exp_eof().unwrap();
    assert!(status.contains("protected by a passphrase") && status.contains("hush keys recovery"), "{status}");

    ana.run(&["lock"]).ok();
    let mut create = at_terminal(&ana, &["create", "ops"]);
    answer(&mut create, "Passphrase: ", "correct horse");
    assert!(create.exp_eof().unwrap().contains("Created ops"));
}

#[test]
fn a_revocation_offers_to_remove_what_the_device_brought_in() {
    let (team, [ana]) = Team::with(["ana"]);
    let laptop = team.add_device(&ana, "laptop");
    let (spare, guest) = (team.add_device(&laptop, "spare"), team.invite(&laptop, "guest", &[]));
    let mut revoking = at_terminal(&ana, &["keys", "revoke", "laptop"]);
    for (question, reply) in [("cannot be undone", "y"), (") too?", "n"), ("Remove @guest from ops?", "y")] {
        answer(&mut revoking, question, reply);
    }
    revoking.exp_eof().unwrap();
    assert_eq!([&laptop, &spare, &guest].map(|device| device.run(&["post", "note", "hello"]).code), [6, 0, 6]);
}

#[test]
fn a_paste_of_several_lines_is_taken_whole_and_a_phrase_may_be_typed_in_rows() {
    let (team, [ana]) = Team::with(["ana"]);
    let mut sealing = at_terminal(&ana, &["seal", "ana"]);
    answer(&mut sealing, "hidden): ", "USER=a\tbé\u{7f}\nPASS=hunter2");
    assert!(!sealing.exp_eof().unwrap().contains("hunter2"));
    assert_eq!(
        ana.run(&["unseal", &ana.json(&["seals"])["seals"][0]["seq"].to_string()]).ok().stdout,
        b"USER=a\tb\nPASS=hunter2\n"
    );

    let phrase = ana.field(&["keys", "recovery"], "/phrase");
    let words: Vec<_> = phrase.split(' ').collect();
    let mut recovering = at_terminal(&team.device("new"), &["recover", "--relay", &team.tap.url, "--device", "first"]);
    answer(&mut recovering, "(hidden): ", &format!("{}\n{}", words[..6].join(" "), words[6..12].join(" ")));
    answer(&mut recovering, "Go on: ", &words[12..].join(" "));
    assert!(recovering.exp_eof().unwrap().contains("This is now your only device"));
    assert_eq!(team.device("new").json(&["keys", "revoke", "first", "--yes"])["device"]["current"], false);
}

#[test]
fn init_asks_for_what_is_missing_and_the_editor_and_pager_are_used() {
    let team = Team::empty();
    let ana = team.device("ana").with("TMPDIR", team.path("").to_str().unwrap());
    assert_eq!(ana.refusal(&["init"]).0, 2);
    let mut asking = at_terminal(&ana, &["init"]);
    answer(&mut asking, "Your handle", "ana");
    answer(&mut asking, "signup link", &team.signup);
    answer(&mut asking, "Make a recovery phrase now?", "n");
    assert!(asking.exp_eof().unwrap().contains("@ana"));
    ana.run(&["create", "ops"]).ok();

    let editing = |text: &str, args: &[&str]| {
        at_terminal(&ana.with("EDITOR", &format!("echo {text} >>")), args).exp_eof().unwrap()
    };
    assert_eq!(ana.refusal(&["post", "note"]).0, 2);
    editing("at length", &["post", "note"]);
    ana.pipe(b"first\n", &["doc", "write", "PLAN.md"]).ok();
    editing("second", &["doc", "edit", "PLAN.md"]);
    assert_eq!(ana.history(), ["at length", "first\nsecond\n"]);
    std::fs::write(team.path("old.txt"), "one\rtwo\r").unwrap();
    ana.run(&["post", "artifact", "as it is", "--file", "old.txt"]).ok();
    assert!(editing("> /dev/null; true", &["doc", "edit", "old.txt"]).contains("as it was"));
    for (typed, text) in [(crate::credential(), crate::credential()), ("unsent > $0; false".into(), "unsent".into())] {
        let refused = editing(&typed, &["post", "note"]);
        let kept = refused.split("kept in ").nth(1).unwrap().lines().next().unwrap().trim().trim_end_matches('.');
        assert_eq!(std::fs::read_to_string(kept).unwrap().trim(), text);
        std::fs::remove_dir_all(std::path::Path::new(kept).parent().unwrap()).unwrap();
    }
    let hung_up = editing("$0; kill -HUP $PPID; sleep 9; true", &["post", "note"]);
    assert!(hung_up.contains("text.md") && !std::path::Path::new(hung_up.lines().next().unwrap().trim()).exists());

    let paged = ana.with("PAGER", "tr a-z A-Z");
    assert!(at_terminal(&paged, &["log"]).exp_eof().unwrap().contains("AT LENGTH"));
    assert!(paged.run(&["log"]).ok().text().contains("at length"));
}
