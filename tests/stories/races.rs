//! Eight agents after one thing at once, from several processes, homes and members. The log picks one.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use hush_proto::wire::Request;
use hush_tests::{Device, Loot, Ran, Team};
use serde_json::Value;

/// The first four have a home each, and two homes have two more.
fn agents() -> (Team, Device, Vec<Device>) {
    let (team, [ana, ben, cy]) = Team::with(["ana", "ben", "cy"]);
    let homes =
        [ben.clone(), cy.clone(), team.add_device(&ben, "desktop"), team.token(&cy, "runner", &["--only", "ops"])];
    homes.iter().chain(&homes).for_each(Device::sync);
    let agents =
        [0, 1, 2, 3, 0, 0, 1, 1].into_iter().zip(0..).map(|(home, number)| homes[home].session(&format!("a{number}")));
    (team, ana, agents.collect())
}

/// The relay takes no append until two have come, so that at least two agents have each found the way clear.
fn race(team: &Team, agents: &[Device], run: impl Fn(usize, &Device) -> Ran + Sync) -> Vec<Ran> {
    let arrivals = Arc::new((Mutex::new(0), Condvar::new()));
    team.tap.misbehave(move |request, forward| {
        if matches!(request, Request::Append { .. }) {
            let (count, changed) = &*arrivals;
            *count.lock().unwrap() += 1;
            changed.notify_all();
            let waited = changed.wait_timeout_while(count.lock().unwrap(), Duration::from_secs(10), |count| *count < 2);
            assert!(!waited.unwrap().1.timed_out(), "there was no race");
        }
        forward(&request)
    });
    let run = &run;
    let ran = std::thread::scope(|scope| {
        let threads: Vec<_> =
            agents.iter().enumerate().map(|(number, agent)| scope.spawn(move || run(number, agent))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    team.tap.behave();
    ran
}

/// The one that exited 0, and the errors of the others, which all exited 3.
#[track_caller]
fn outcome(ran: Vec<Ran>) -> (usize, Vec<Value>) {
    let winners: Vec<_> = (0..ran.len()).filter(|number| ran[*number].code == 0).collect();
    assert_eq!(winners.len(), 1, "winners: {winners:?}");
    let error = |ran: Ran| serde_json::from_str::<Value>(&ran.exits(3).stderr).unwrap()["error"].take();
    (winners[0], ran.into_iter().filter(|ran| ran.code != 0).map(error).collect())
}

fn race_to_hold(rounds: usize, make: impl Fn(&Device, &str) -> String, take: &[&str]) {
    let (team, ana, agents) = agents();
    for round in 0..rounds {
        let entry = make(&ana, &format!("round {round}"));
        let (winner, errors) =
            outcome(race(&team, &agents, |_, agent| agent.run(&[&["--json"], take, &[&entry]].concat())));
        let holder = ana.field(&["get", &entry], "/holder/by");
        assert!(holder.ends_with(&format!("/a{winner}")), "{holder}");
        assert!(
            errors
                .iter()
                .all(|error| error["holder"]["by"] == *holder && error["message"].as_str().unwrap().contains(&holder))
        );
    }
}

#[test]
fn of_eight_claims_on_a_task_one_wins_and_the_others_are_told_who() {
    race_to_hold(50, |ana, title| ana.number(&["task", "create", "--title", title]), &["task", "claim"]);
}

#[test]
fn of_eight_agents_one_handles_an_entry() {
    race_to_hold(50, Device::post, &["handle"]);
}

#[test]
fn of_eight_writes_on_one_version_one_wins_and_the_others_get_its_text() {
    let (team, ana, agents) = agents();
    // The first round is a race to create it.
    for base in 0..50 {
        let write = ["--json", "doc", "write", "PLAN.md", "--base-version", &base.to_string()];
        let (winner, errors) =
            outcome(race(&team, &agents, |number, agent| agent.pipe(format!("{base} by {number}").as_bytes(), &write)));
        let text = format!("{base} by {winner}");
        assert_eq!(ana.run(&["doc", "read", "PLAN.md"]).ok().text(), text);
        assert!(
            errors.iter().all(|error| error["current"]["text"] == *text && error["current"]["version"] == base + 1)
        );
    }
    // The writes that lost hold text too.
    assert!(Loot::gather(&ana, &team.all_records()).texts.len() >= 100);
    ana.run(&["purge", &ana.number(&["doc", "read", "PLAN.md"]), "--yes"]).ok();
    assert_eq!(Loot::gather(&ana, &team.all_records()).texts, [""; 0]);
}

#[test]
fn of_eight_outcomes_for_a_handoff_one_stands() {
    let (team, ana, agents) = agents();
    for _ in 0..50 {
        let handoff = ana.number(&["post", "handoff", "ready", "--ignore-unread"]);
        let outcomes = [["--landed", "0123abc", "landed"], ["--failed", "it broke", "failed"]];
        let close = |number: usize, agent: &Device| {
            agent.run(&[&["--json", "post", "handoff", "--reply", &handoff], &outcomes[number % 2][..2]].concat())
        };
        let (winner, errors) = outcome(race(&team, &agents, close));
        assert_eq!(ana.standing(&handoff), outcomes[winner % 2][2]);
        assert_eq!(ana.column(&["get", &handoff], "replies", "session"), [format!("a{winner}")]);
        assert!(errors.iter().all(|error| error["message"].as_str().unwrap().ends_with(&format!("/a{winner}"))));
    }
}

#[test]
fn eight_creations_of_one_task_make_one_and_eight_ticks_all_land() {
    let (team, ana, agents) = agents();
    let body: String = (0..8).map(|number| format!("- [ ] item {number}\n")).collect();
    for round in 0..5 {
        let create = ["--json", "task", "create", "--title", &format!("round {round}"), "--body", &body];
        let made = race(&team, &agents, |_, agent| agent.run(&create))
            .into_iter()
            .map(|ran| ran.ok().json()["seq"].to_string());
        let made: Vec<_> = made.collect();
        assert!(made.iter().all(|task| *task == made[0]), "{made:?}");
        race(&team, &agents, |number, agent| agent.run(&["task", "tick", &made[0], &format!("item {number}")]))
            .into_iter()
            .for_each(|ran| drop(ran.ok()));
        assert_eq!(ana.field(&["task", "get", &made[0]], "/text"), body.replace("[ ]", "[x]"));
    }
}
