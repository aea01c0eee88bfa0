//! `search` and `grep`.

use std::sync::atomic::{AtomicUsize, Ordering};

use hush_proto::wire::Request;
use hush_sdk::{Client, NewPost, Options, Scope};
use std::collections::BTreeSet;

use hush_tests::{Device, Team};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use crate::refused;

fn import(device: &Device, texts: impl IntoIterator<Item = String>) {
    let lines: String = texts.into_iter().map(|text| format!("{}\n", json!({ "text": text }))).collect();
    device.pipe(lines.as_bytes(), &["import", "-"]).ok();
}

#[test]
fn a_large_board_finds_beginnings_and_pieces_of_words_as_a_small_one_does() {
    let (_team, [ana]) = Team::with(["ana"]);
    let wanted = ["staging is on port 8443", "the stagehand left", "backstage port_8443x"];
    wanted.iter().for_each(|text| drop(ana.post(text)));
    let finds = || {
        let queries: [&[&str]; 5] = [
            &["search", "stag"],
            &["search", "port-84"],
            &["grep", "ort 844"],
            &["grep", "-w", "stage"],
            &["grep", "stage"],
        ];
        queries.map(|query| {
            BTreeSet::from_iter(
                ana.texts(query).iter().map(|text| wanted.iter().position(|known| known == text).unwrap()),
            )
        })
    };
    let expected = [&[0, 1][..], &[0, 2], &[0], &[1], &[1, 2]].map(|found| BTreeSet::from_iter(found.iter().copied()));
    assert_eq!(finds(), expected);
    let filler: String = (0..21_000).map(|number| format!("{{\"text\": \"w{number}\"}}\n")).collect();
    ana.pipe(filler.as_bytes(), &["import", "-"]).ok();
    assert_eq!(finds(), expected);
    assert_eq!(ana.texts(&["search", "w12", "--limit", "0"]).len(), 1111);
}

#[test]
fn awkward_queries_each_find_their_post_and_no_other() {
    let (_team, [ana]) = Team::with(["ana"]);
    let cases = [
        ("再起動", "今夜データベースを再起動します"),
        ("OPS-412", "closes OPS-412 at last"),
        ("a::b", "the path is a::b here"),
        ("cafe", "lunch at the Café"),
        ("\"", "a 27\" monitor"),
        ("--force", "never push with --force"),
        ("retry", "raise maxRetryCount"),
        ("NOT (this*", "not this one"),
    ];
    import(&ana, cases.map(|(_, text)| text.into()));
    for (query, text) in cases {
        assert_eq!(ana.texts(&["search", query]), [text], "{query}");
    }
    assert_eq!(ana.json(&["search", "lunch", "caf"])["entries"][0]["matches"], json!(["«lunch» at the «Café»"]));
}

#[test]
fn any_text_finds_itself_and_no_query_is_an_error() {
    let (_team, [ana]) = Team::with(["ana"]);
    let client = std::cell::RefCell::new(Client::open(Options::in_home(&ana.home)).unwrap());
    let mut runner = TestRunner::new(Config {
        cases: 150,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    });
    let texts = r#"(\PC|[ "*^:()+#\-{}\x00\u{301}\u{200b}]|AND|NEAR|[a-cA-C]{1,4}){1,12}"#;
    let everything = Scope { limit: usize::MAX, ..Scope::default() };
    let outcome = runner.run(&texts, |text| {
        let mut client = client.borrow_mut();
        let posted = client.post(NewPost { text: text.clone(), ..NewPost::default() }).ok().map(|entry| entry.seq);
        let found = client.search(&text, &everything).unwrap().entries;
        assert_eq!(found.iter().map(|entry| entry.seq).max().filter(|_| posted.is_some()), posted);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn edits_retractions_and_new_entries_show_at_once() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    let number = ana.post("the wiki is on saturn");
    assert_eq!(ben.texts(&["search", "saturn"]).len(), 1);

    ana.run(&["edit", &number, "the wiki is on jupiter"]).ok();
    assert_eq!(ben.texts(&["search", "saturn"]).len(), 0);
    assert_eq!(ben.json(&["search", "jupiter"])["entries"][0]["flags"], json!(["edited"]));

    ana.run(&["retract", &number]).ok();
    assert_eq!((ben.texts(&["search", "wiki"]).len(), ben.texts(&["grep", "wiki"]).len()), (0, 0));
}

#[test]
fn search_ranks_filters_and_spans_boards() {
    let (_team, [ana, ben]) = Team::with(["ana", "ben"]);
    ana.run(&["post", "decision", "ask in the channel", "--title", "Deploy key"]).ok();
    ben.post("the deploy key is in the vault");
    ben.post("a key point: we deploy on Fridays, whatever the weather");
    let ranked = [
        "ask in the channel",
        "the deploy key is in the vault",
        "a key point: we deploy on Fridays, whatever the weather",
    ];
    assert_eq!(ana.texts(&["search", "deploy key"]), ranked);
    assert_eq!(ana.texts(&["search", "\"deploy key\"", "--author", "@Ben"]), [ranked[1]]);
    assert_eq!(ana.texts(&["search", "deploy", "--type", "decision", "--since", "1d"]), [ranked[0]]);
    assert_eq!(ana.refusal(&["search", "deploy", "--author", "nobody"]), refused(1, "no_such_member"));

    ana.run(&["create", "other"]).ok();
    ana.run(&["post", "note", "the other vault", "--board", "other"]).ok();
    assert_eq!(ana.texts(&["search", "vault", "--board", "other"]), ["the other vault"]);
    assert_eq!(ana.texts(&["search", "vault", "--all-boards"]), ["the other vault", ranked[1]]);
    assert_eq!(ana.texts(&["grep", "vault", "--all-boards", "--author", "ben"]), [ranked[1]]);
}

#[test]
fn pages_hold_every_match_once() {
    let (_team, [ana]) = Team::with(["ana"]);
    import(&ana, (0..1100).map(|number| format!("common {number} {}", "filler ".repeat(number % 7))));
    for command in ["search", "grep"] {
        let pages = ["1", "2", "3", "4"].map(|page| ana.json(&[command, "common", "--limit", "333", "--page", page]));
        assert_eq!(pages.each_ref().map(|page| page["more"] == true), [true, true, true, false]);
        let paged: Vec<_> = pages
            .iter()
            .flat_map(|page| page["entries"].as_array().unwrap())
            .map(|entry| entry["text"].as_str().unwrap())
            .collect();
        assert_eq!(paged, ana.texts(&[command, "common", "--limit", "0"]));
        assert_eq!(paged.into_iter().collect::<std::collections::HashSet<_>>().len(), 1100);
    }
}

#[test]
fn grep_marks_exact_text_line_by_line() {
    let (_team, [ana]) = Team::with(["ana"]);
    ana.post("port=8443\nhost=a.b\nPORT=80");
    let lines = |args: &[&str]| ana.json(&[&["grep"], args].concat())["entries"][0]["matches"].clone();
    assert_eq!(lines(&["port="]), json!(["«port=»8443"]));
    assert_eq!(lines(&["port=", "-i"]), json!(["«port=»8443", "«PORT=»80"]));
    assert_eq!((lines(&["a.b"]), lines(&["8.4"])), (json!(["host=«a.b»"]), json!(null)));
    assert_eq!(lines(&[r"\d+$", "--regex"]), json!(["port=«8443»", "PORT=«80»"]));
    assert_eq!(ana.refusal(&["grep", "(", "--regex"]), refused(1, "bad_pattern"));
}

#[test]
fn a_fresh_device_finds_the_oldest_of_100_000_posts_and_a_partial_answer_says_so() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let fresh = team.add_device(&ben, "fresh");
    import(
        &ana,
        (0..100_000).map(|number| if number == 0 { "the primordial post".into() } else { format!("post {number}") }),
    );

    let fetches = AtomicUsize::new(0);
    team.tap.misbehave(move |request, forward| {
        let cut = matches!(request, Request::Fetch { .. }) && fetches.fetch_add(1, Ordering::SeqCst) >= 3;
        if cut { None } else { forward(&request) }
    });
    let early = fresh.run(&["search", "99999", "--json"]).ok();
    assert_eq!((&early.json()["entries"], &early.json()["partial"]), (&json!([]), &json!(true)));
    assert!(early.stderr.contains("this answer is partial"));

    team.tap.behave();
    let found = fresh.json(&["search", "primordial"]);
    assert_eq!((&found["entries"][0]["text"], &found["partial"]), (&json!("the primordial post"), &json!(false)));
    assert_eq!(fresh.texts(&["search", "99999"]), ["post 99999"]);
}
