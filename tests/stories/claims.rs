//! Claims, and what rests on them.

use hush_tests::Team;

use crate::refused;

#[test]
fn a_claim_is_evidenced_verified_by_another_member_and_unverified_by_an_edit() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let (claim, log) = (ana.number(&["post", "claim", "the cache halves the time"]), ana.post("before 2 s, after 1 s"));
    assert_eq!(ben.column(&["claim", "list"], "claims", "status"), ["asserted"]);
    assert_eq!(ana.refusal(&["claim", "evidence", &claim, "--url", "javascript:x"]), refused(1, "bad_url"));
    assert_eq!(ana.field(&["claim", "evidence", &claim, "--from", &log, "timed twice"], "/status"), "evidenced");

    for own in [ana.clone(), ana.session("scout"), team.add_device(&ana, "desktop")] {
        assert_eq!(own.refusal(&["claim", "verify", &claim]), refused(6, "own_claim"));
    }
    assert_eq!(ben.refusal(&["check", &claim, "true"]), refused(6, "not_yours"));
    assert_eq!(ben.column(&["claim", "verify", &claim], "verdicts", "by"), ["ben"]);
    assert_eq!(ana.standing(&claim), "verified");
    ana.run(&["edit", &claim, "the cache makes it instant"]).ok();
    assert_eq!(ben.refusal(&["claim", "verify", &claim]), refused(3, "stale_version"));
    assert_eq!(ben.standing(&claim), "evidenced edited");
}

#[test]
fn all_that_rests_on_a_fallen_claim_is_stale_until_it_stands_again() {
    let (_team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    let post = |of, on: &str| ana.number(&["post", of, "text", "--depends-on", on, "--ignore-unread"]);
    let [first, second] = [(); 2].map(|()| ana.number(&["post", "claim", "a finding"]));
    let decision = post("decision", &format!("{first},{second}"));
    let task = post("task", &decision);
    let note = post("note", &format!("{task},{first}"));
    let stale = || [&decision, &task, &note].map(|entry| cy.standing(entry).contains("stale"));
    assert_eq!(stale(), [false; 3]);

    cy.run(&["claim", "verify", &first]).ok();
    assert_eq!(ben.field(&["claim", "dispute", &first, "it was warm"], "/status"), "disputed");
    assert_eq!((stale(), cy.standing(&post("note", &note))), ([true; 3], "stale".into()));
    ben.run(&["claim", "dispute", &second, "so was this"]).ok();
    ben.run(&["claim", "verify", &first, "my mistake"]).ok();
    assert_eq!(stale(), [true; 3]);

    let dispute = ben.column(&["get", &second], "verdicts", "seq").concat();
    ben.run(&["purge", &dispute, "--yes"]).ok();
    assert_eq!(stale(), [true; 3]);
    ben.run(&["retract", &dispute]).ok();
    assert_eq!(stale(), [false; 3]);
    ana.run(&["retract", &second]).ok();
    assert_eq!(stale(), [true; 3]);
    assert_eq!(ana.refusal(&["post", "note", "x", "--depends-on", "999"]), refused(1, "no_such_entry"));
}
