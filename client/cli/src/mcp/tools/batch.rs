//! `batch`.

use hush_sdk::Observer;
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::failure::{Failure, Result};
use crate::mcp::call::Call;
use crate::mcp::tool::{Arguments, Tool};

const MOST_CALLS: usize = 10;
/// With less room than this left, a call could not say what it did.
const LEAST_ROOM: usize = 2000;

/// Make up to 10 everyday calls in order, each as if by itself. It takes read, get, search, grep, ls, recap, react, post,
/// retract, mailbox, session, task (but not stop), and what only looks in doc, people and agents. A wait may come last, and
/// does not hold if an earlier call has brought news.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Batch {
    calls: Vec<Step>,
    /// Without this, it stops at the first that fails
    #[serde(default)]
    continue_on_error: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Step {
    #[serde(alias = "name")]
    tool: String,
    #[serde(default, alias = "arguments")]
    args: JsonObject,
}

impl Step {
    /// A runtime asks its user about a tool by its name, so what they might refuse cannot hide in a batch.
    fn is_everyday(&self, is_last: bool) -> bool {
        let text = |name| self.args.get(name).and_then(Value::as_str).unwrap_or_default();
        match (self.tool.as_str(), text("action")) {
            (
                "read" | "get" | "search" | "grep" | "ls" | "recap" | "react" | "post" | "retract" | "mailbox"
                | "session",
                _,
            ) => true,
            ("task", action) => {
                action != "stop"
                    && (action == "list"
                        || hush_sdk::WorkStatus::of_task(text("status")).ok() != Some(hush_sdk::WorkStatus::Stopped))
            }
            ("doc", "list" | "read" | "grep" | "history") | ("people", "search" | "whois" | "friends" | "org") => true,
            ("agents", "find" | "get" | "machines") => true,
            (tool, _) => tool == "wait" && is_last,
        }
    }
}

impl Arguments for Batch {
    fn run(self, call: &mut Call<'_>) -> Result {
        let count = self.calls.len();
        if !(1..=MOST_CALLS).contains(&count) {
            return Err(Failure::Arguments(format!("give from 1 to {MOST_CALLS} calls")));
        }
        let check = |(step, place): (Step, usize)| {
            let tool = call.seat.tools.find(&step.tool).filter(|_| step.is_everyday(place == count));
            Ok((
                tool.ok_or(Failure::Arguments(format!("call {place} cannot go in a batch, so none was made")))?,
                step.args,
            ))
        };
        let steps: Vec<(&Tool, _)> = self.calls.into_iter().zip(1..).map(check).collect::<Result<_>>()?;
        for ((tool, arguments), place) in steps.into_iter().zip(1..) {
            let mut inner = Call::new(call.client, call.ui, call.seat, call.room);
            inner.has_delivered = call.has_delivered;
            let reply = inner.answer(tool, arguments);
            call.include(&format!("[{place}] {}", tool.name), &reply);
            let is_full = call.room < LEAST_ROOM;
            if place < count && (is_full || reply.failed && !self.continue_on_error || call.ui.has_given_up()) {
                call.tell(format!(
                    "The calls after {place} were not made{}.",
                    if is_full { ": this reply is full" } else { "" }
                ));
                break;
            }
        }
        Ok(())
    }
}
