//! `session`, `request_approval`, `approval`, `trigger` and `schedules`.

use std::time::Duration;

use hush_sdk::{ApprovalStatus, ApprovalView, Errand, NewApproval, OnSecret, Rule, TriggerUpdate};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::failure::{Failure, Result};
use crate::mcp::call::Call;
use crate::mcp::tool::{self, Arguments, Number, needed, number};

/// Name yourself, or say what you are working on. You start out named after your program. rename {name}, after which others
/// reach you as @person/name; status {status}, where an empty one clears it; end releases your tasks.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Session {
    action: SessionAction,
    name: Option<String>,
    status: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum SessionAction {
    Rename,
    Status,
    End,
}

impl Arguments for Session {
    fn run(self, call: &mut Call<'_>) -> Result {
        let words = match self.action {
            SessionAction::Rename => {
                let name = needed(self.name, "name")?.parse()?;
                if call.client.session_name() != Some(&name) {
                    call.seat.rename(call.client.rename_session(name.clone())?);
                }
                format!("You are {name}.")
            }
            SessionAction::Status => {
                match call.client.set_status(&self.status.unwrap_or_default(), OnSecret::Refuse)?.status {
                    Some(_) => "Your status is set.".into(),
                    None => "You have no status.".into(),
                }
            }
            SessionAction::End => call.client.end_session().map(|_| "Your session has ended.".into())?,
        };
        call.tell(words);
        Ok(())
    }
}

/// Ask your person before you do anything with side effects, above all when someone else asked for it. Show exactly what will
/// happen. Act only if it comes back approved; if it is pending, wait with the approval tool. Silence denies it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RequestApproval {
    /// What you would do, in a line
    #[serde(default, alias = "title", alias = "summary")]
    action: String,
    /// The diff or the steps
    details: Option<String>,
    /// The exact command
    command: Option<String>,
    /// 45, and at most 300
    wait_seconds: Option<u32>,
    /// Seconds until it is denied (3600)
    #[schemars(with = "Option<u32>")]
    expires_in: Option<Value>,
}

impl Arguments for RequestApproval {
    fn run(self, call: &mut Call<'_>) -> Result {
        let Self { action, details, command, wait_seconds, expires_in } = self;
        let expires_in = expires_in.map(|given| crate::args::seconds(given.to_string().trim_matches('"'))).transpose();
        let expires_in = expires_in.map_err(|hint| Failure::Arguments(hint.into()))?;
        let asked = call.client.request_approval(NewApproval { action, details, command, expires_in })?;
        call.client.set_board(Some(asked.board_id.to_string()));
        let approval = call.client.await_decision(asked.id, Some(tool::wait(wait_seconds, 45)))?;
        report(call, &approval)
    }
}

/// The verdict is outside the fence, where no one's text can pass for it.
fn report(call: &mut Call<'_>, approval: &ApprovalView) -> Result {
    let id = approval.id;
    call.tell(match approval.status {
        ApprovalStatus::Approved => format!("Approval #{id} is approved, for exactly what it says."),
        ApprovalStatus::Pending => {
            format!("Approval #{id} is pending. Do not act yet. Your person decides with `hush approval approve {id}`.")
        }
        _ => format!("Approval #{id} is denied. Do not do it."),
    });
    call.ui.approval(approval)
}

/// For what an agent may not do by itself. The person's device does it when they approve.
pub fn ask_person(call: &mut Call<'_>, errand: Errand) -> Result {
    let id = call.client.request_errand(errand)?.id;
    call.tell(format!("Nothing is done yet: approval #{id} is pending. Tell your person; it happens when they run `hush approval approve {id}`."));
    Ok(())
}

/// Check on an approval that you asked for. Act only if it is approved.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Approval {
    id: Number,
    /// wait holds for up to 25 seconds
    action: Option<ApprovalAction>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum ApprovalAction {
    Get,
    Wait,
}

impl Arguments for Approval {
    fn run(self, call: &mut Call<'_>) -> Result {
        let timeout = Duration::from_secs(if self.action == Some(ApprovalAction::Wait) { 25 } else { 0 });
        let approval = call.client.await_decision(self.id.0, Some(timeout))?;
        report(call, &approval)
    }
}

/// Keep rules that put a prompt in your own mailbox when something happens on the board. Each fires at most 30 times an hour,
/// and never for your own person's posts. list; add {on, prompt, match?, session?}; update {id, enabled?, prompt?, match?};
/// remove {id}.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Trigger {
    action: TriggerAction,
    id: Option<Number>,
    /// task: one is made or changes status. approval: yours is decided. schedule: daily, at match.at
    #[schemars(with = "Option<String>", extend("enum" = ["entry", "question", "mention", "change", "task", "approval", "schedule"]))]
    on: Option<hush_sdk::On>,
    #[serde(rename = "match")]
    only: Option<Match>,
    prompt: Option<String>,
    /// The session that it wakes. By default, any agent of your person's
    session: Option<String>,
    enabled: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum TriggerAction {
    List,
    Add,
    Update,
    Remove,
}

/// All that is given must hold
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Match {
    #[serde(rename = "type")]
    entry_type: Option<String>,
    /// In the title or the text
    #[serde(alias = "label")]
    text: Option<String>,
    mention: Option<String>,
    status: Option<String>,
    assignee: Option<String>,
    task: Option<Number>,
    /// HH:MM, in UTC
    at: Option<String>,
}

impl Arguments for Trigger {
    fn run(self, call: &mut Call<'_>) -> Result {
        let Self { action, id, on, only, prompt, session, enabled } = self;
        let only = only.map(|Match { entry_type, text, mention, status, assignee, task, at }| hush_sdk::Match {
            entry_type,
            text,
            mention,
            status,
            assignee,
            task: number(task),
            at,
        });
        let (client, id) = (&mut *call.client, needed(number(id), "id"));
        match action {
            TriggerAction::List => call.ui.triggers(&client.triggers()?),
            TriggerAction::Add => {
                let session = session.as_deref().map(str::parse).transpose()?;
                let rule = Rule {
                    on: needed(on, "on")?,
                    only: only.unwrap_or_default(),
                    session,
                    enabled: enabled.unwrap_or(true),
                };
                call.ui.trigger(&client.add_trigger(rule, needed(prompt, "prompt")?)?)
            }
            TriggerAction::Update => {
                call.ui.trigger(&client.update_trigger(id?, TriggerUpdate { enabled, prompt, only })?)
            }
            TriggerAction::Remove => {
                let removed = client.remove_trigger(id?)?;
                call.tell(format!("Removed #{}.", removed.id));
                Ok(())
            }
        }
    }
}

/// List the board's schedules, each of which posts a task at its times. Only people set them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Schedules {}

impl Arguments for Schedules {
    fn run(self, call: &mut Call<'_>) -> Result {
        let schedules = call.client.schedules()?;
        call.ui.schedules(&schedules, &schedules)
    }
}
