//! A modified client, which skips every check that an honest one makes before it sends.

use hush_board::{Act, Byline, Fields, Kind, Post, PostType, Posting, Ref, Status, Verdict, Who};
use hush_proto::{Action, Seq};
use hush_tests::{Actor, Insider, Team};

use crate::first_board;

fn remark(target: Seq, act: Act) -> Kind {
    Posting { reply: Some(Ref::Seq(target)), act: Some(act), ..Posting::default() }.into()
}

#[test]
fn what_a_member_may_not_do_changes_nothing_on_other_devices() {
    let (team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    let seq = |number: String| Seq(number.parse().unwrap());
    let [his_claim, his_handoff] = ["claim", "handoff"].map(|of| seq(ben.number(&["post", of, "his"])));
    let [her_claim, her_note, held, free] =
        ["claim", "note", "task", "task"].map(|of| seq(ana.number(&["post", of, "hers"])));
    ana.run(&["task", "claim", &held.to_string()]).ok();
    let before = cy.run(&["export"]).ok().stdout;

    let (mut insider, words) =
        (Insider::new(&team, &ben, first_board(&ana)), Post { text: "forged".into(), ..Post::default() });
    let verified = Fields { status: Some(Status::Verified), ..Fields::default() };
    let hers = Fields { assignee: Some(Some(Who(Actor::of(&ana).member, None))), ..Fields::default() };
    let forbidden = [
        remark(his_claim, Act::Judge(Verdict::Verify, 1)),
        remark(his_claim, Act::Judge(Verdict::Approve, 1)),
        remark(his_claim, Act::Update(verified)),
        Posting { set: verified, ..Posting::of(PostType::Claim) }.into(),
        remark(his_handoff, Act::Judge(Verdict::Landed, 1)),
        remark(her_claim, Act::Check),
        remark(her_claim, Act::Judge(Verdict::Verify, 2)),
        Kind::Retract { target: her_note },
        Kind::Edit { target: her_note },
        Kind::Revise { target: her_note, base: 1 },
        Kind::Revise { target: held, base: 7 },
        Kind::Act { target: held, act: Act::Take(30) },
        Kind::Act { target: held, act: Act::Renew },
        Kind::Act { target: held, act: Act::Release },
        Posting { set: hers, ..Posting::of(PostType::Profile) }.into(),
    ];
    let events = forbidden.map(|kind| insider.send(kind, &Byline::default(), &words));
    assert_eq!(cy.run(&["export"]).ok().text(), str::from_utf8(&before).unwrap());
    // Nor does purging those attempts blank what they were aimed at.
    insider.append(Action::Purge { events: events.into() });
    for device in [&ana, &cy, &team.add_device(&cy, "late")] {
        assert_eq!(device.run(&["export"]).ok().stdout, before);
    }

    let document = seq(ana.pipe(b"hers", &["--json", "doc", "write", "PLAN.md"]).ok().json()["seq"].to_string());
    insider.send(
        Kind::Revise { target: document, base: 1 },
        &Byline::default(),
        &Post { title: Some("other".into()), ..words.clone() },
    );
    assert_eq!(cy.field(&["doc", "read", "PLAN.md"], "/edited_by"), "ben");

    let allowed = [
        remark(her_claim, Act::Judge(Verdict::Verify, 1)),
        Kind::Retract { target: his_claim },
        Kind::Act { target: free, act: Act::Take(30) },
    ];
    assert!(allowed.map(|kind| insider.send(kind, &Byline::default(), &words)).is_sorted());
    assert_eq!(
        [her_claim, his_claim, free].map(|entry| cy.standing(&entry.to_string())),
        ["verified", "retracted", "doing"]
    );
}
