//! Each MCP tool on a warm connection, from the request's first byte to the reply's last.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use hush_tests::Agent;
use serde_json::{Value, json};

use crate::commands::compare_times;
use crate::corpus::Corpus;
use crate::fixture::{Fixture, RARE_WORD};

/// Long enough for a `wait` to have reached the relay.
const SETTLING: Duration = Duration::from_millis(20);

type Timing<'a> = Box<dyn Fn(&Fixture, usize) -> Duration + 'a>;

fn timed(agent: &mut Agent, tool: &str, arguments: Value) -> Duration {
    let start = Instant::now();
    agent.call(tool, arguments);
    start.elapsed()
}

pub fn report(boards: &[Fixture], corpus: &Corpus, runs: usize) {
    let connect = |board: &Fixture| {
        let mut agents = [0, 1].map(|member| Agent::start(&board.members[member], "bench"));
        agents.iter_mut().for_each(catch_up);
        agents[0]
            .call("doc", json!({ "action": "write", "name": "TOOLS.md", "content": "a line\n".repeat(100) + "last " }));
        (board.size, RefCell::new(agents))
    };
    let connected: Vec<_> = boards.iter().map(connect).collect();
    let pair = |board: &Fixture| connected.iter().find(|(size, _)| *size == board.size).unwrap().1.borrow_mut();
    let note = json!({ "text": "The deploy to staging is done, and the smoke tests pass. ".repeat(4)[..200] });

    // Ana's agent posts a task, and ben's, having read it, makes the call. `N` is the task, and `%` the run.
    let on_task = |tool: &'static str, arguments: Value| -> Timing<'_> {
        Box::new(move |board, run| {
            let [ana, ben] = &mut *pair(board);
            catch_up(ana);
            let task = ana.number("post", json!({ "type": "task", "text": "- [ ] item" }));
            catch_up(ben);
            let arguments = arguments.to_string().replace("\"N\"", &task).replace('%', &run.to_string());
            timed(ben, tool, serde_json::from_str(&arguments).unwrap())
        })
    };
    let read: Timing<'_> = Box::new(|board, _| {
        let [ana, ben] = &mut *pair(board);
        ana.call("post", note.clone());
        timed(ben, "read", json!({}))
    });
    let wake: Timing<'_> = Box::new(|board, _| {
        let [ana, ben] = &mut *pair(board);
        ben.begin("wait", json!({}));
        std::thread::sleep(SETTLING);
        let start = Instant::now();
        ana.begin("post", note.clone());
        assert!(ben.reply().unwrap().contains("smoke tests"));
        let woken = start.elapsed();
        ana.reply().map(|_| woken).unwrap()
    });
    let common = corpus.commonest_word();
    let cases = [
        ("`post`, 200 bytes", on_task("post", note.clone())),
        ("`read`, one new entry", read),
        ("`wait`, from the start of another member's `post`", wake),
        ("`read`, nothing new", on_task("read", json!({}))),
        ("`read`, with the summary", on_task("read", json!({ "summary": true }))),
        ("`mailbox`", on_task("mailbox", json!({}))),
        ("`get`", on_task("get", json!({ "seq": "N" }))),
        ("`recap`", on_task("recap", json!({}))),
        ("`search`, a rare word", on_task("search", json!({ "query": RARE_WORD }))),
        ("`search`, the commonest word", on_task("search", json!({ "query": common }))),
        ("`grep`, a rare word", on_task("grep", json!({ "pattern": RARE_WORD }))),
        ("`ls`", on_task("ls", json!({ "path": "log", "long": true }))),
        ("`react`", on_task("react", json!({ "seq": "N", "emoji": "✅" }))),
        ("`task` list", on_task("task", json!({ "action": "list" }))),
        ("`task` claim", on_task("task", json!({ "action": "claim", "seq": "N" }))),
        ("`doc` read", on_task("doc", json!({ "action": "read", "name": "TOOLS.md" }))),
        (
            "`doc` edit",
            on_task("doc", json!({ "action": "edit", "name": "TOOLS.md", "old_str": "last ", "new_str": "last %" })),
        ),
        ("`session` status", on_task("session", json!({ "action": "status", "status": "step %" }))),
        (
            "`request_approval`",
            on_task("request_approval", json!({ "action": "step %", "wait_seconds": 0, "expires_in": 1 })),
        ),
        ("`people` search", on_task("people", json!({ "action": "search" }))),
        ("`agents` find", on_task("agents", json!({ "action": "find" }))),
        ("`list_boards`", on_task("list_boards", json!({}))),
    ];
    compare_times("Tool", boards, cases.into_iter().map(|(name, timing)| (name, runs, timing)));
}

fn catch_up(agent: &mut Agent) {
    while agent.call("read", json!({})).contains("more is unread") {
        agent.heard.clear();
    }
}
