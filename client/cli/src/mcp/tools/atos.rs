//! atos's tools. Each answers with the JSON of its command.

use hush_sdk::{LetterFilter, NewLetter, NewSop, NewTask, OnSecret, TaskFields, TaskFilter, TaskUpdate, WorkStatus};
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::failure::Result;
use crate::mcp::call::Call;
use crate::mcp::tool::Effect::{Adds, Changes, Looks};
use crate::mcp::tool::{self, Arguments, Number, Tool, names};
use crate::ui::{listing, text};

const ON_SECRET: OnSecret = OnSecret::Refuse;

/// Each tool is its description, name, effect, command, arguments, and what it makes of them.
macro_rules! tools {
    ($($(#[$about:meta])* $name:literal $effect:ident $command:literal $type:ident { $($(#[$note:meta])* $field:ident: $of:ty),* } |$client:ident| $body:expr;)*) => {
        $(
            $(#[$about])*
            #[derive(Deserialize, JsonSchema)]
            #[serde(deny_unknown_fields)]
            struct $type { $($(#[$note])* $field: $of),* }

            impl Arguments for $type {
                fn run(self, call: &mut Call<'_>) -> Result {
                    let (Self { $($field),* }, $client) = (self, &mut *call.client);
                    call.ui.print(&text::json(&$body))
                }
            }
        )*
        pub static TOOLS: [Tool; [$($name),*].len()] = [$(Tool::of::<$type>($name, $effect, $command)),*];
    };
}

tools! {
    /// List your mail, newest first.
    "mail_inbox" Looks "mail inbox" MailInbox {
        unread: Option<bool>,
        from: Option<String>,
        /// A date, a time, or an age such as 2h
        since: Option<String>,
        limit: Option<u32>
    } |client| client.inbox(&LetterFilter { unread: unread == Some(true), from, since: tool::since(since)? }, tool::limit(limit, 20))?;
    /// Get one letter, and mark it read.
    "mail_read" Adds "mail read" MailRead { id: Number } |client| client.read_letter(id.0)?;
    /// Send mail, which the whole board can read.
    "mail_send" Adds "mail send" MailSend {
        /// Members or sessions, with commas between
        to: String,
        subject: String,
        body: String,
        /// P0 to P3
        priority: Option<String>
    } |client| client.send_mail(NewLetter { to: names(Some(to)), subject, body, priority: parse(priority)?, on_secret: ON_SECRET })?;
    /// Answer a letter.
    "mail_reply" Adds "mail reply" MailReply { id: Number, body: String } |client| client.reply_mail(id.0, body, ON_SECRET)?;
    /// Count your mail, and how much of it is unread.
    "mail_count" Looks "mail count" MailCount {} |client| client.count_mail()?;
    /// Find mail by its words.
    "mail_search" Looks "mail search" MailSearch { query: String, from: Option<String>, to: Option<String>, limit: Option<u32> }
        |client| client.search_mail(&query, from.as_deref(), to.as_deref(), tool::limit(limit, 20))?;

    /// List the unfinished tasks, most urgent first.
    "task_list" Looks "task list" TaskList {
        mine: Option<bool>,
        /// open, in_progress, blocked, done or all
        status: Option<String>,
        assignee: Option<String>,
        limit: Option<u32>
    } |client| client.tasks(&TaskFilter { mine: mine == Some(true), ..filter(status, assignee)? }, tool::limit(limit, 20))?.named("tasks");
    /// Get a task, with its sub-tasks and replies.
    "task_show" Looks "task show" TaskShow { id: Number } |client| client.task(id.0)?;
    /// Make a task. If an open one has that title, you get that.
    "task_create" Adds "task create" TaskCreate { title: String, description: Option<String>, assignee: Option<String>, priority: Option<String> }
        |client| client.create_task(NewTask { title, body: description.unwrap_or_default(), fields: fields(None, assignee, priority)?, on_secret: ON_SECRET })?.0;
    /// Set a task's status, assignee, priority or title.
    "task_update" Changes "task update" TaskChange {
        id: Number,
        /// open, in_progress, blocked or done
        status: Option<String>,
        assignee: Option<String>,
        priority: Option<String>,
        title: Option<String>
    } |client| client.update_task(id.0, TaskUpdate { title, fields: fields(status, assignee, priority)?, note: None, on_secret: ON_SECRET })?;
    /// Finish a task.
    "task_done" Changes "task done" TaskDone { id: Number, note: Option<String> }
        |client| client.update_task(id.0, TaskUpdate { title: None, fields: fields(Some("done".into()), None, None)?, note, on_secret: ON_SECRET })?;
    /// Find tasks by their words, finished ones too.
    "task_search" Looks "task search" TaskSearch { query: String, status: Option<String>, assignee: Option<String>, limit: Option<u32> }
        |client| client.search_tasks(&query, &filter(status, assignee)?, tool::limit(limit, 20))?;

    /// List the standard operating procedures.
    "sop_list" Looks "sop list" SopList { role: Option<String> } |client| listing("sops", &client.sops(role.as_deref())?);
    /// Get a procedure's Markdown.
    "sop_show" Looks "sop show" SopShow { name: String } |client| client.sop(&name)?.with_content();
    /// Get a procedure's steps. Nothing is run, and any member may have written its commands.
    "sop_start" Looks "sop start" SopStart { name: String } |client| client.start_sop(&name)?;
    /// Write a procedure.
    "sop_create" Adds "sop create" SopCreate {
        name: String,
        role: String,
        frequency: Option<String>,
        description: Option<String>,
        /// Each has a title, and perhaps commands and guidance
        #[schemars(with = "Option<Vec<JsonObject>>")]
        steps: Option<Value>
    } |client| {
        let steps = steps.map(|steps| steps.as_str().map_or_else(|| steps.to_string(), String::from));
        client.create_sop(NewSop { name, role, frequency, description, steps, on_secret: ON_SECRET })?
    };

    /// Get a shared setting.
    "config_get" Looks "config get" ConfigGet { key: String } |client| client.setting(&key)?;
    /// Give a setting a value, which the whole board reads.
    "config_set" Changes "config set" ConfigSet { key: String, value: String } |client| client.set_setting(&key, value, ON_SECRET)?;
    /// List the shared settings.
    "config_list" Looks "config list" ConfigList {} |client| listing("config", &client.settings()?);
    /// List the members and their sessions, with their job titles.
    "team_members" Looks "team members" TeamMembers {} |client| client.team().map(|(members, sessions)| json!({ "members": members, "sessions": sessions }))?;
}

fn parse(priority: Option<String>) -> Result<Option<hush_sdk::Priority>> {
    Ok(priority.as_deref().map(str::parse).transpose()?)
}

fn fields(status: Option<String>, assignee: Option<String>, priority: Option<String>) -> Result<TaskFields> {
    let status = status.as_deref().map(WorkStatus::of_task).transpose()?;
    Ok(TaskFields { status, priority: parse(priority)?, ..TaskFields::typed(assignee, None, None)? })
}

fn filter(status: Option<String>, assignee: Option<String>) -> Result<TaskFilter> {
    let statuses = status.as_deref().map(TaskFilter::statuses).transpose()?.unwrap_or_default();
    Ok(TaskFilter { statuses, assignee, mine: false, parent: None })
}
