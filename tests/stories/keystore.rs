//! What protects a device's keys.

use std::process::{Command, Stdio};

use hush_tests::{Device, Running, Team, files_in};

use crate::refused;

fn holds_seed(device: &Device, seed: [u8; 32]) -> bool {
    files_in(&device.home).windows(32).any(|bytes| bytes == seed)
}

#[test]
fn a_passphrase_keeps_a_copy_of_the_home_shut() {
    let (_team, [ana]) = Team::with(["ana"]);
    ana.post("behind the passphrase");
    let (seed, knowing) = (*ana.keys().device.seed().expose(), ana.with("HUSH_PASSPHRASE", "correct horse"));
    assert!(holds_seed(&ana, seed));
    assert_eq!(ana.refusal(&["lock"]), refused(1, "nothing_to_lock"));
    assert_eq!(ana.refusal(&["keys", "protect", "passphrase"]), refused(1, "no_passphrase"));
    knowing.run(&["keys", "protect", "passphrase"]).ok();
    assert!(!holds_seed(&ana, seed));

    ana.run(&["lock"]).ok();
    assert_eq!(ana.refusal(&["log"]), refused(6, "locked"));
    assert_eq!(ana.with("HUSH_PASSPHRASE", "wrong").refusal(&["log"]), refused(6, "wrong_passphrase"));
    assert_eq!(knowing.history(), ["behind the passphrase"]);
    assert_eq!(knowing.field(&["status"], "/keystore"), "passphrase");
    let seal = knowing.seal(b"secret", &["ana"]);
    assert_eq!(
        knowing.run(&["unseal", &seal, "--env", "X", "--", "sh", "-c", "echo ${HUSH_PASSPHRASE-unset}"]).ok().text(),
        "unset\n"
    );
}

#[test]
#[ignore = "needs Linux's kernel keyring, which containers often forbid"]
fn an_unlocked_home_asks_for_nothing_until_it_is_locked_or_its_time_is_up() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    ana.with("HUSH_PASSPHRASE", "correct horse").run(&["keys", "protect", "passphrase"]).ok();
    ana.post("a new passphrase leaves it unlocked");
    ana.run(&["lock"]).ok();
    assert_eq!(ana.pipe(b"wrong\n", &["unlock", "--json"]).refusal(), refused(6, "wrong_passphrase"));
    assert_eq!(ana.refusal(&["log"]), refused(6, "locked"));

    ana.pipe(b"correct horse\r\n", &["unlock"]).ok();
    ana.post("unlocked");
    ana.pipe(b"correct horse", &["unlock", "--for", "1s"]).ok();
    ben.run(&["wait", "--for", "me", "--timeout", "2.1"]).exits(7);
    assert_eq!(ana.refusal(&["log"]), refused(6, "locked"));
}

/// A D-Bus session of the test's own, with GNOME's Secret Service on it.
fn secret_service(team: &Team) -> [Running; 2] {
    let (home, address) = (team.path("desktop"), format!("unix:path={}", team.path("bus").display()));
    std::fs::create_dir_all(&home).unwrap();
    let _ = std::fs::remove_file(team.path("bus"));
    let program = |name: &str| {
        let mut command = Command::new(name);
        command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", &home).env("DBUS_SESSION_BUS_ADDRESS", &address);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        command
    };
    let mut bus = Running::spawn(program("dbus-daemon").args([
        "--session",
        "--nofork",
        "--print-address",
        "--address",
        &address,
    ]));
    bus.lines().next().unwrap();
    let mut keyring =
        Running::spawn(program("gnome-keyring-daemon").args(["--foreground", "--unlock", "--components=secrets"]));
    std::io::Write::write_all(&mut keyring.child().stdin.take().unwrap(), b"login password").unwrap();

    let asks = [
        "--print-reply",
        "--dest=org.freedesktop.DBus",
        "/",
        "org.freedesktop.DBus.GetNameOwner",
        "string:org.freedesktop.secrets",
    ];
    let ready = (0..3000).any(|_| program("dbus-send").args(asks).output().unwrap().status.success());
    assert!(ready, "the Secret Service did not start");
    [keyring, bus]
}

#[test]
#[ignore = "needs dbus-daemon, dbus-send and gnome-keyring-daemon"]
fn a_real_secret_service_is_the_default_and_outlasts_a_reboot() {
    let team = Team::empty();
    let service = secret_service(&team);
    let ana = team.device("ana").with("DBUS_SESSION_BUS_ADDRESS", &format!("unix:path={}", team.path("bus").display()));
    let init =
        Running::spawn(ana.command(&["init", "ana", "--relay", &team.signup, "--json"]).env_remove("HUSH_PROTECT"))
            .finish();
    assert_eq!(init.ok().json()["keystore"], "keychain");
    ana.run(&["create", "ops"]).ok();
    ana.post("behind the keychain");

    drop(service);
    assert_eq!(ana.refusal(&["log"]), refused(1, "keychain"));
    assert_eq!(ana.refusal(&["init", "ana", "--relay", &team.signup]), refused(1, "keychain"));
    let _service = secret_service(&team);
    assert_eq!(ana.history(), ["behind the keychain"]);

    let copy = ana.copy_to(&team.path("copy"));
    ana.run(&["keys", "recovery"]).ok();
    ana.run(&["logout", "--yes"]).ok();
    assert_eq!(copy.refusal(&["--offline", "log"]), refused(1, "keychain"));
}

#[test]
fn logout_revokes_everywhere_and_erases_but_never_strands_a_member() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    assert_eq!(ben.refusal(&["logout", "--yes"]), refused(3, "last_device"));
    let (desktop, agent) = (team.add_device(&ben, "desktop"), team.token(&ben, "ci", &["--only", "ops"]));
    let copy = ben.copy_to(&team.path("copy"));
    assert_eq!(ben.refusal(&["logout"]), refused(2, "needs_yes"));
    assert_eq!(team.offline(|| ben.refusal(&["logout", "--yes"])), refused(4, "unreachable"));

    for device in [&ben, &agent] {
        device.run(&["logout", "--yes"]).ok();
        assert!(!device.home.exists());
    }
    ana.post("after the logout");
    assert_eq!((desktop.history().len(), copy.history().len()), (1, 0));
    assert_eq!(ana.json(&["members"])["members"][1]["devices"], 1);
    copy.run(&["logout", "--yes"]).ok();
}
