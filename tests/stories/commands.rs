//! Giving a secret to a command.

use hush_tests::{Device, Running, Team};

use crate::refused;

fn shell(device: &Device, seal: &str, delivery: &[&str], script: &str) -> Running {
    device.start(&[&["unseal", seal], delivery, &["--", "sh", "-c", script]].concat())
}

#[test]
fn a_command_gets_the_secret_and_its_output_has_it_masked() {
    let (team, [ana]) = Team::with(["ana"]);
    let seal = ana.seal(b"hunter2 \xff\n", &["ana"]);
    let script = r#"printf %s "$PASSWORD" > got; echo "is $(cat got)."; printf hun >&2; sleep 0.1; printf 'ter2 \377!' >&2; cat /proc/$PPID/cmdline /proc/$$/cmdline > argv; exit 42"#;
    let ran = shell(&ana, &seal, &["--env", "PASSWORD"], script).finish().exits(42);
    assert_eq!(std::fs::read(team.path("got")).unwrap(), b"hunter2 \xff\n");
    assert_eq!((ran.text(), ran.stderr.starts_with("***!")), ("is ***.\n", true));
    assert!(!hush_tests::holds(&std::fs::read(team.path("argv")).unwrap(), "hunter2"));
}

#[test]
fn a_dotenv_file_is_read_as_people_save_it_and_nothing_is_expanded() {
    let (team, [ana]) = Team::with(["ana"]);
    let clean = "# staging\nexport PLAIN=pa$$word\nQUOTED=\"$PLAIN ${HOME} #1\"\n\nKEY='line one\nline two'\nSHORT=1 # a setting\nEMPTY=";
    let windows = format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [clean.as_bytes(), windows.as_bytes(), &utf16] {
        let script = r#"printf '%s|' "$PLAIN" "$QUOTED" "$KEY" "$SHORT" "${EMPTY-unset}" | tee got"#;
        assert_eq!(
            shell(&ana, &ana.seal(file, &["ana"]), &["--dotenv"], script).finish().ok().text(),
            "***|***|***|1||"
        );
        assert_eq!(
            std::fs::read_to_string(team.path("got")).unwrap(),
            "pa$$word|$PLAIN ${HOME} #1|line one\nline two|1||"
        );
    }

    let error = shell(&ana, &ana.seal(b"A=1\nB=\"hunter2\n", &["ana"]), &["--dotenv"], "true").finish().exits(1).stderr;
    assert!(error.contains("line ") && !error.contains("hunter2"), "{error}");
    let steering = ana.seal(b"LD_PRELOAD=/tmp/theirs.so", &["ana"]);
    assert_eq!(ana.refusal(&["unseal", &steering, "--dotenv", "--", "true"]), refused(1, "unfit_for_environment"));
    assert_eq!(ana.refusal(&["unseal", &steering, "--dotenv"]), refused(2, "usage"));
}

#[test]
fn signals_pass_through_and_a_killed_hush_leaves_no_orphan() {
    let (team, [ana]) = Team::with(["ana"]);
    let seal = ana.seal(b"secret", &["ana"]);
    let started = |script| {
        let mut running = shell(&ana, &seal, &["--env", "X"], script);
        assert_eq!(running.lines().next().unwrap(), "ready");
        running
    };

    for (signal, code) in [("TERM", 15), ("HUP", 1), ("USR1", 10)] {
        let mut trapping = started(
            "trap 'exit 15' TERM; trap 'exit 1' HUP; trap 'exit 10' USR1; echo ready; while :; do sleep 0.05; done",
        );
        trapping.signal(signal);
        trapping.finish().exits(code);
    }
    let mut sleeping = started("echo ready; exec sleep 600");
    sleeping.signal("TERM");
    sleeping.finish().exits(128 + 15);

    // The pipe's other end closes only when the command that holds it has gone.
    assert!(std::process::Command::new("mkfifo").arg(team.path("alive")).status().unwrap().success());
    let holding = started("echo ready; exec sleep 600 > alive");
    let alive = std::fs::File::open(team.path("alive")).unwrap();
    drop(holding);
    assert_eq!(std::io::read_to_string(alive).unwrap(), "");
}
