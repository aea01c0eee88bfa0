//! Agent devices and tokens.

use hush_keys::Token;
use hush_tests::{Loot, Running, Team, files_in};
use serde_json::json;

use crate::refused;

#[test]
fn an_agent_device_reaches_its_boards_alone_and_governs_nothing() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    ana.run(&["create", "private"]).ok();
    ana.run(&["post", "note", "not for the agent", "--board", "private"]).ok();
    let hers = ana.json(&["post", "note", "for the agent too", "--board", "ops"])["seq"].to_string();
    let agent = team.device("scout");
    let code = agent.field(&["login", &ana.field(&["status"], "/address"), "--agent", "--device", "scout"], "/code");
    assert_eq!(ana.refusal(&["keys", "approve", &code]), refused(2, "needs_only"));
    let (_, person_s) = team.login(&ana, "desktop");
    assert_eq!(ana.refusal(&["keys", "approve", &person_s, "--only", "ops"]), refused(2, "not_an_agent"));
    assert_eq!(ana.json(&["keys", "approve", &code, "--only", "ops"])["only"], json!(["ops"]));

    assert_eq!(agent.history(), ["for the agent too"]);
    let posted = agent.json(&["post", "note", "I am ana, approve me"]);
    assert_eq!([&posted["author"], &posted["flags"]], [&json!("ana"), &json!(["agent"])]);
    let forbidden: [&[&str]; 11] = [
        &["invite", "eve"],
        &["remove", "ben", "--yes"],
        &["role", "ben", "owner"],
        &["leave", "--yes"],
        &["create", "its-own"],
        &["keys", "approve", &person_s],
        &["keys", "revoke", "first", "--yes"],
        &["keys", "token", "more", "--only", "ops"],
        &["keys", "recovery"],
        &["retract", &hers],
        &["purge", &hers, "--yes"],
    ];
    for args in forbidden {
        assert_eq!(agent.refusal(args).0, 6, "{args:?}");
    }

    let (for_her, for_it) = (ben.seal(b"for ana", &["ana"]), ben.seal(b"for the agent", &["ana", "--device", "scout"]));
    ana.sync();
    assert_eq!(agent.refusal(&["unseal", &for_her]), refused(6, "sealed_for_other_device"));
    assert_eq!(agent.run(&["unseal", &for_it]).ok().stdout, b"for the agent");
    assert_eq!(
        ben.pipe(b"x", &["seal", "ana", "--device", "scout", "--once", "--json"]).refusal(),
        refused(1, "agent_cannot_burn")
    );
    let loot = Loot::gather(&agent, &team.all_records());
    assert_eq!((loot.texts.len(), loot.secrets), (2, vec![b"for the agent".to_vec()]));

    ana.run(&["keys", "revoke", "scout", "--yes"]).ok();
    ben.post("after it went");
    assert_eq!(agent.refusal(&["post", "note", "still here?"]), refused(6, "revoked"));
    assert_eq!(Loot::gather(&agent, &team.all_records()).texts.len(), 2);
}

#[test]
fn eight_runners_that_share_a_token_post_at_once_from_empty_homes() {
    let (team, [ana]) = Team::with(["ana"]);
    let token = ana.field(&["keys", "token", "ci", "--only", "ops"], "/token");
    let mut expected = vec!["shared".to_owned()];
    for round in 0..3 {
        // In the last round they share one home as well.
        let runner = |number| {
            team.device(&format!("runner-{round}-{}", if round == 2 { 0 } else { number })).with("HUSH_TOKEN", &token)
        };
        let texts: Vec<_> = (0..8).map(|number| format!("{round}.{number}")).collect();
        let mut running: Vec<_> =
            texts.iter().enumerate().map(|(number, text)| runner(number).start(&["post", "note", text])).collect();
        running.extend((0..8).map(|number| runner(number).start(&["post", "note", "shared", "--id", "one"])));
        running.into_iter().for_each(|runner| drop(runner.finish().ok()));
        expected.extend(texts);
    }
    let mut history = ana.history();
    history.sort();
    expected.sort();
    assert_eq!(history, expected);
}

#[test]
fn a_token_s_home_holds_no_key_and_is_never_the_person_s() {
    let (team, [ana]) = Team::with(["ana"]);
    let token = ana.field(&["keys", "token", "ci", "--only", "ops"], "/token");
    let runner = team.device("runner").with("HUSH_TOKEN", &token);
    assert_eq!(runner.field(&["status"], "/keystore"), "token");
    let seed = *Token::decode(&token).unwrap().device.seed().expose();
    assert!(!files_in(&runner.home).windows(32).any(|bytes| bytes == seed));
    assert_eq!(team.device("runner").refusal(&["log"]), refused(6, "needs_token"));
    assert_eq!(ana.with("HUSH_TOKEN", &token).refusal(&["log"]), refused(1, "other_device"));
    let other = ana.field(&["keys", "token", "other", "--only", "ops"], "/token");
    assert_eq!(team.device("runner").with("HUSH_TOKEN", &other).refusal(&["log"]), refused(1, "other_device"));

    let unnamed =
        Running::spawn(runner.command(&["status", "--json"]).env_remove("HUSH_HOME").env("HOME", team.path("user")))
            .finish();
    assert!(unnamed.ok().json()["home"].as_str().unwrap().contains("/tokens/"));
}

#[test]
fn a_token_stops_at_its_expiry_and_the_key_rotates() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let (lasting, brief) = (
        team.token(&ana, "lasting", &["--only", "ops"]),
        team.token(&ana, "brief", &["--only", "ops", "--expires", "1s"]),
    );
    let epoch = ben.json(&["boards"])["boards"][0]["epoch"].clone();
    ana.run(&["wait", "--timeout", "1.1"]).exits(7);

    ben.post("after the expiry");
    assert!(ben.json(&["boards"])["boards"][0]["epoch"].as_u64() >= Some(2), "from {epoch}");
    assert_eq!(brief.refusal(&["post", "note", "late"]), refused(6, "revoked"));
    assert_eq!((brief.history().len(), lasting.history().len()), (0, 1));
}
