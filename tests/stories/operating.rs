//! What an operator does: health, metrics, logs, bans, and getting disk back.

use hush_proto::wire::{Cursor, Request, Response};
use hush_proto::{MemberId, Seq};
use hush_tests::{Actor, Team, Wire, eventually, files_in, free_port, http_get};
use serde_json::Value;

use crate::{first_board, refused};

#[test]
fn health_and_metrics_are_served_and_neither_they_nor_the_log_hold_a_token_or_a_name() {
    let (team, [ana]) = Team::with(["ana"]);
    let metrics = format!("127.0.0.1:{}", free_port());
    team.restart_relay(&["env".into(), format!("HUSH_RELAY_METRICS={metrics}")], &[]);
    ana.post("a marker");
    let rotated = ana.field(&["relay", "signup", "--data", "relay", "--rotate"], "/signup");
    assert_eq!(team.device("ben").refusal(&["init", "ben", "--relay", &team.signup]), refused(6, "bad_signup"));
    team.device("ben").run(&["init", "ben", "--relay", &rotated]).ok();

    assert!(http_get(&team.relay_address(), "/any/prefix/health").starts_with("HTTP/1.1 200"));
    assert!(http_get(&team.relay_address(), "/metrics").starts_with("HTTP/1.1 426"));
    let scraped = http_get(&metrics, "/metrics");
    for line in [
        "hush_refusals_total{reason=\"BadSignup\"} 1",
        "hush_errors_total 0",
        "hush_commit_seconds_count",
        "hush_records_total 6",
    ] {
        assert!(scraped.contains(line), "no {line} in {scraped}");
    }
    let log = std::fs::read_to_string(team.path("relay.log")).unwrap();
    let messages: Vec<_> =
        log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["message"].take()).collect();
    assert_eq!(messages, ["serving", "stopping", "serving", "the signup link was rotated"]);
    for secret in [&team.signup, &rotated, "a marker", &first_board(&ana).to_string()] {
        assert!(![&log, &scraped].iter().any(|said| said.contains(secret.rsplit('/').next().unwrap())));
    }
}

#[test]
fn a_ban_holds_at_once_for_every_device_and_invite_of_the_member_until_it_is_lifted() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let (agent, board) = (team.token(&ana, "ci", &["--only", "ops"]), first_board(&ana));
    let link = ana.field(&["invite", "cy"], "/link");
    let waiting = team.tap.once_waiting(|| ana.start(&["wait", "--json"]));
    let fetch_as_no_one = || {
        let disguised = Actor { member: MemberId::ZERO, ..Actor::of(&ana) };
        let answer = Wire::open(&team.tap.url, &disguised)
            .call(&Request::Fetch { cursors: vec![Cursor { board, after: Seq(0) }], hold: 0 });
        matches!(answer, Some(Response::Pages(pages)) if pages[0].is_some())
    };
    assert!(fetch_as_no_one());

    let (name, ban) = (ana.field(&["status"], "/fingerprint"), ["relay", "ban", "--data", "relay"]);
    assert_eq!(ben.refusal(&[&ban[..], &["ana"]].concat()), refused(1, "no_such_member"));
    ben.run(&[&ban[..], &[&name]].concat()).ok();
    ben.post("after the ban");
    assert_eq!(waiting.finish().refusal(), refused(6, "banned"));
    team.restart_relay(&[], &[]);
    assert_eq!(
        [ana.refusal(&["read"]), agent.refusal(&["post", "note", "x"])],
        [refused(6, "banned"), refused(6, "banned")]
    );
    assert!(!fetch_as_no_one() && team.device("cy").refusal(&["join", &link]).0 == 6);

    ben.run(&[&ban[..], &[&name, "--lift"]].concat()).ok();
    assert_eq!(ana.history(), ["after the ban"]);
    team.device("cy").run(&["join", &link]).ok();
}

#[test]
fn compacting_gives_back_the_disk_of_what_was_purged() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let purged = ana.pipe("a long leak ".repeat(9000).as_bytes(), &["--json", "post", "note", "-"]).ok().json()["seq"]
        .to_string();
    ana.post("kept");
    let records = team.all_records().concat();
    let piece =
        records.iter().filter_map(|stamped| stamped.record.content()).max_by_key(|content| content.len()).unwrap()
            [..32]
            .to_vec();
    ana.run(&["purge", &purged, "--yes"]).ok();
    let is_on_disk = || files_in(&team.path("relay")).windows(32).any(|bytes| bytes == piece);
    assert!(is_on_disk());

    let compact = ["relay", "compact", "--data", "relay"];
    assert_eq!(ana.refusal(&compact), refused(1, "data_in_use"));
    team.offline(|| ana.run(&compact).ok());
    assert!(!is_on_disk());
    assert_eq!(ben.history(), ["kept"]);
}

#[test]
#[ignore = "needs faketime"]
fn an_upload_that_no_record_names_is_dropped_after_thirty_days_and_its_post_is_then_refused() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    std::fs::write(team.path("file"), vec![7; 100_000]).unwrap();
    let named = ana.number(&["post", "note", "named", "--file", "file"]);
    let one = files_in(&team.path("relay/files")).len();
    team.tap
        .misbehave(|request, forward| if matches!(request, Request::Append { .. }) { None } else { forward(&request) });
    std::fs::write(team.path("file"), vec![8; 100_000]).unwrap();
    ana.run(&["post", "note", "abandoned", "--file", "file"]).exits(8);
    team.tap.behave();

    let counted = || {
        ben.json(&["relay", "inspect", "--data", "relay"])["boards"]
            .as_array()
            .unwrap()
            .iter()
            .map(|board| board["file_bytes"].as_u64().unwrap() as usize)
            .sum::<usize>()
    };
    team.set_relay_clock("+29d");
    ben.post("still there");
    assert_eq!(counted(), 2 * one);
    team.set_relay_clock("+31d");
    eventually(|| counted() == one && files_in(&team.path("relay/files")).len() == one);
    assert!(ana.run(&["read"]).ok().stderr.contains("dropped the upload"));
    ana.post("the board goes on");
    assert_eq!(ben.history(), ["named", "still there", "the board goes on"]);
    assert_eq!(ben.run(&["get", &named, "--out", "-"]).ok().stdout, vec![7; 100_000]);
}

#[test]
fn a_relay_refuses_a_file_store_that_is_not_its_own() {
    let team = Team::empty();
    let (operator, serve) = (team.device("operator"), ["relay", "serve", "--listen", "127.0.0.1:0", "--data"]);
    team.stop_relay();
    assert_eq!(operator.refusal(&[&serve[..], &["relay", "--files", "elsewhere"]].concat()), refused(1, "other_files"));
    hush_tests::Server::start_under(&[], &team.path("apart"), &["--files", team.path("its files").to_str().unwrap()])
        .stop();
    assert_eq!(operator.refusal(&["relay", "backup", "--data", "apart", "backup"]), refused(1, "other_files"));
    operator.run(&["relay", "backup", "--data", "apart", "--files", "its files", "backup"]).ok();
}
