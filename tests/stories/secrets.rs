//! Seals.

use std::os::unix::fs::PermissionsExt;

use hush_tests::{Loot, Team, holds};

use crate::refused;

#[test]
fn a_third_member_who_holds_the_board_key_cannot_open_a_seal() {
    let (team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    let seal = ana.seal(b"for ben alone", &["ben", "--label", "staging"]);
    team.add_device(&ben, "desktop");

    assert_eq!(ben.run(&["unseal", &seal]).ok().stdout, b"for ben alone");
    for other in [&ana, &cy] {
        assert_eq!(other.refusal(&["unseal", &seal]), refused(6, "sealed_for_other"));
    }
    let records = team.all_records();
    for (device, secrets) in [(&ben, 1), (&cy, 0), (&ana, 0)] {
        let loot = Loot::gather(device, &records);
        assert_eq!((loot.seals.len(), loot.secrets.len()), (1, secrets));
    }
}

#[test]
fn secrets_come_back_byte_for_byte() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    let every_byte: Vec<u8> = (0..=255).cycle().take(40_000).collect();
    let secrets: [&[u8]; 8] =
        [b"a\r\nb\r\n", b"a\0b\0", b"\xff\xfe\x80", b"line", b"line\n", b"\xef\xbb\xbfbom", b" ", &every_byte];
    for secret in secrets {
        let seal = ana.seal(secret, &["ben"]);
        assert_eq!(ben.run(&["unseal", &seal]).ok().stdout, secret);
        assert_eq!(data_encoding::BASE64.decode(ben.field(&["unseal", &seal], "/base64").as_bytes()).unwrap(), secret);
    }
    assert_eq!(ana.pipe(b"", &["seal", "ben", "--json"]).refusal(), refused(1, "empty"));
}

#[test]
fn only_unseal_gives_a_secret_out() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    let seal = ana.seal(b"marker-of-the-secret", &["ben", "--label", "database"]);
    assert!(ben.run(&["boards"]).ok().stderr.contains("📣"));
    for command in [&["read"][..], &["log"], &["get", &seal], &["export"], &["search", "database"], &["grep", "data"]] {
        let shown = ben.run(&[command, &["--json"]].concat()).ok().stdout;
        assert!(holds(&shown, "\"state\":\"sealed\"") && !holds(&shown, "marker-of"), "{command:?}");
    }
    assert_eq!(ben.texts(&["search", "marker"]), [""; 0]);
    assert!(holds(&ben.run(&["unseal", &seal]).ok().stdout, "marker-of"));

    ana.run(&["retract", &seal]).ok();
    assert_eq!(ben.refusal(&["unseal", &seal]), refused(6, "seal_gone"));
}

#[test]
fn a_reader_s_later_device_opens_its_seals_too() {
    let (team, [ana]) = Team::with(["ana"]);
    let link = ana.field(&["invite", "cy", "--role", "reader"], "/link");
    assert_eq!(ana.pipe(b"early", &["seal", "cy", "--json"]).refusal(), refused(7, "not_joined"));
    let cy = team.device("cy");
    cy.run(&["join", &link]).ok();
    let seal = ana.seal(b"for a reader", &["cy"]);

    let second = team.add_device(&cy, "second");
    std::fs::remove_dir_all(&cy.home).unwrap();
    let third = team.add_device(&second, "third");
    assert_eq!(third.run(&["unseal", &seal]).ok().stdout, b"for a reader");
}

#[test]
fn out_makes_an_owner_only_file_and_overwrites_only_when_asked() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let (first, second, note) = (ana.seal(b"first", &["ben"]), ana.seal(b"second", &["ben"]), ana.post("not a seal"));
    std::fs::create_dir(team.path("out")).unwrap();
    let file = team.path("out/secret");

    assert_eq!(ben.refusal(&["unseal", &note, "--out", "out/secret"]), refused(1, "wrong_entry"));
    assert_eq!(std::fs::read_dir(team.path("out")).unwrap().count(), 0);
    ben.run(&["unseal", &first, "--out", "out/secret"]).ok();
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(ben.refusal(&["unseal", &second, "--out", "out/secret"]), refused(1, "file_exists"));
    assert_eq!(std::fs::read(&file).unwrap(), b"first");
    ben.run(&["unseal", &second, "--out", "out/secret", "--yes"]).ok();
    assert_eq!(std::fs::read(&file).unwrap(), b"second");
}
