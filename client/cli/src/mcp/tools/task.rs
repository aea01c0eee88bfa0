//! `task`.

use hush_sdk::{NewTask, OnSecret, Revision, TaskEdit, TaskFields, TaskFilter, TaskUpdate, WorkStatus};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::failure::Result;
use crate::mcp::call::Call;
use crate::mcp::tool::{self, Arguments, Number, needed, number};

/// Work with tasks, which everyone edits in place. Keep a task's body up to date rather than posting progress. A checklist
/// line that names #N ticks itself when that is done. list {status?, mine?}; get {seq}; create {title, body?, assignee?,
/// priority?, due?, parent?}, which returns an open task of that title if there is one; edit {seq, title?, body with
/// base_version, or old_str with new_str, summary?}; history {seq}; claim {seq, minutes?} before you start, a lease that your
/// later calls renew; release {seq}; update {seq, status?, assignee?, priority?, due?, parent?, note?}; done {seq, note?}; stop
/// {seq, reason}. If a task that you hold is stopped, stop.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Task {
    action: Action,
    seq: Option<Number>,
    title: Option<String>,
    body: Option<String>,
    /// The version that you read
    base_version: Option<u32>,
    /// A piece that is there exactly once
    old_str: Option<String>,
    new_str: Option<String>,
    /// One line on what an edit changed
    summary: Option<String>,
    /// todo, doing, blocked or done. A list also takes stopped, open and all
    status: Option<String>,
    /// bob (which means their agents), bob/scout, or none
    assignee: Option<String>,
    /// Assign it to the person, and not to their agents
    #[serde(default)]
    assignee_is_person: bool,
    /// high, medium or low; or P0 to P3
    priority: Option<String>,
    /// YYYY-MM-DD, or none
    due: Option<String>,
    /// The task that it is part of, or 0
    parent: Option<Number>,
    #[serde(default)]
    mine: bool,
    minutes: Option<std::num::NonZeroU32>,
    /// A line for the conversation
    note: Option<String>,
    reason: Option<String>,
    limit: Option<u32>,
    /// Where to go on, after a reply that was cut
    #[serde(default)]
    offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    List,
    Get,
    Create,
    Edit,
    History,
    Claim,
    Release,
    Update,
    Done,
    Stop,
}

impl Task {
    fn fields(&self) -> Result<TaskFields> {
        let is_member = |name: &str| {
            !name.contains(['/', '\'', '’']) && !matches!(name.trim().to_lowercase().as_str(), "" | "none")
        };
        let assignee = self.assignee.clone().map(|name| {
            if is_member(&name) && !self.assignee_is_person { format!("{}/agents", name.trim()) } else { name }
        });
        Ok(TaskFields {
            status: self.status.as_deref().map(WorkStatus::of_task).transpose()?,
            priority: self.priority.as_deref().map(str::parse).transpose()?,
            ..TaskFields::typed(assignee, self.due.clone(), number(self.parent))?
        })
    }
}

impl Arguments for Task {
    fn run(self, call: &mut Call<'_>) -> Result {
        let (ui, on_secret, limit) = (call.ui, OnSecret::Refuse, tool::limit(self.limit, 50));
        let seq = needed(self.seq, "seq").map(|seq| seq.0);
        let (status, note) = match self.action {
            Action::List => {
                let statuses = self.status.as_deref().map(TaskFilter::statuses).transpose()?.unwrap_or_default();
                let filter =
                    TaskFilter { statuses, assignee: self.assignee, mine: self.mine, parent: number(self.parent) };
                return ui.listed("tasks", &call.client.tasks(&filter, limit)?);
            }
            Action::Get => {
                call.offset = Some(self.offset);
                return ui.task(&call.client.task(seq?)?);
            }
            Action::Create => {
                let (fields, title, body) =
                    (self.fields()?, needed(self.title, "title")?, self.body.unwrap_or_default());
                return ui.created_task(call.client.create_task(NewTask { title, body, fields, on_secret })?);
            }
            Action::Edit => {
                let body = match (self.body, self.old_str) {
                    (Some(text), None) => {
                        Some(Revision::Whole { text, base: Some(needed(self.base_version, "base_version")?) })
                    }
                    (None, None) if self.new_str.is_none() => None,
                    (None, old) => {
                        Some(Revision::Piece { old: needed(old, "old_str")?, new: needed(self.new_str, "new_str")? })
                    }
                    (Some(_), Some(_)) => {
                        return Err(crate::failure::Failure::Arguments(
                            "give `body` or `old_str`, and not both".into(),
                        ));
                    }
                };
                return ui.standing(
                    &call
                        .client
                        .edit_task(seq?, TaskEdit { title: self.title, body, summary: self.summary, on_secret })?,
                );
            }
            Action::History => {
                call.offset = Some(self.offset);
                return ui.history(&call.client.task_history(seq?, limit)?);
            }
            Action::Claim => return ui.standing(&call.client.claim_task(seq?, self.minutes.map(Into::into))?),
            Action::Release => return ui.standing(&call.client.release_task(seq?)?),
            Action::Update if self.body.is_some() => {
                return Err(crate::failure::Failure::Arguments("a body is changed by `edit`".into()));
            }
            Action::Update => (None, self.note.clone()),
            Action::Done => (Some(WorkStatus::Done), self.note.clone()),
            Action::Stop => (Some(WorkStatus::Stopped), Some(needed(self.reason.clone(), "reason")?)),
        };
        let fields = self.fields()?;
        let update = TaskUpdate {
            title: self.title,
            fields: TaskFields { status: status.or(fields.status), ..fields },
            note,
            on_secret,
        };
        ui.standing(&call.client.update_task(seq?, update)?)
    }
}
