//! Keeping credentials out of the board's clear text.

use hush_tests::{Team, holds};
use serde_json::json;

use crate::refused;

fn token() -> String {
    format!("ghp_{}", "a1B2".repeat(9))
}

#[test]
fn a_secret_is_refused_wherever_it_is_typed_by_its_line_and_without_an_echo() {
    let (team, [ana, _]) = Team::with(["ana", "ben"]);
    let (text, number) = (format!("the deploy token:\n{}", token()), ana.post("harmless"));
    let (data, lines) =
        (json!({ "token": token() }).to_string(), format!("{{\"text\":\"fine\"}}\n{}", json!({ "text": text })));
    std::fs::write(team.path("lines"), lines).unwrap();
    std::fs::write(team.path("notes.txt"), &text).unwrap();

    let commands: [(&[&str], &str); 7] = [
        (&["post", "task", &text], "line 2 of the text"),
        (&["post", "note", "x", "--title", &token()], "line 1 of the title"),
        (&["post", "note", "x", "--data", &data], "line 1 of the data"),
        (&["post", "artifact", "x", "--file", "notes.txt"], "line 2 of the file"),
        (&["edit", &number, &text], "line 2 of the text"),
        (&["ask", "ben", &text, "--timeout", "0"], "line 2 of the text"),
        (&["import", "lines"], "line 2 of the file"),
    ];
    for (args, place) in commands {
        let error = ana.run(args).exits(3).stderr;
        assert!(error.contains(place) && !error.contains("a1B2"), "{error}");
        assert!(["hush seal", "--redact", "--allow-secret"].iter().all(|remedy| error.contains(remedy)));
    }
    assert_eq!(
        ana.pipe(b"x", &["seal", "ben", "--label", &token(), "--json"]).refusal(),
        refused(3, "looks_like_secret")
    );
    assert_eq!(ana.history(), ["harmless"]);

    let redacted = ana.json(&["post", "note", &text, "--data", &data, "--redact"]);
    assert_eq!(
        [&redacted["text"], &redacted["data"]],
        [&json!("the deploy token:\n[redacted]"), &json!({ "token": "[redacted]" })]
    );
    assert!(!holds(&ana.remains(), "a1B2"));
    assert_eq!(ana.field(&["post", "note", &text, "--allow-secret"], "/text"), text);
    ana.run(&["import", "lines", "--allow-secret"]).ok();
}

#[test]
fn hush_s_own_links_and_tokens_are_secrets_and_an_address_is_not() {
    let (team, [ana]) = Team::with(["ana"]);
    for secret in [
        team.signup.clone(),
        ana.field(&["invite", "ben"], "/link"),
        ana.field(&["keys", "token", "ci", "--only", "ops"], "/token"),
    ] {
        assert_eq!(ana.refusal(&["post", "note", &format!("use `{secret}`.")]), refused(3, "looks_like_secret"));
    }
    ana.post(&ana.field(&["status"], "/address"));
}
