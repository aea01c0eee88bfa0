//! `task` and `handle`.

use clap::{Args, Subcommand, ValueEnum};
use hush_sdk::{
    Client, Handling, NewTask, Priority, Revision, TaskEdit, TaskFields, TaskFilter, TaskUpdate, WorkStatus,
};

use super::document::Piece;
use super::{Body, Limit, show_found};
use crate::args::entry_number;
use crate::commands::search::Words;
use crate::commands::writing::{Screening, Target};
use crate::failure::{Failure, Result};
use crate::input;
use crate::ui::Ui;

#[derive(Subcommand)]
pub enum Command {
    /// Make a task. If an open one has the same title and parent, that is printed instead
    Create {
        #[arg(long, allow_hyphen_values = true)]
        title: String,
        #[command(flatten)]
        body: Body,
        #[command(flatten)]
        fields: Fields,
        #[command(flatten)]
        screening: Screening,
    },
    /// List the unfinished tasks, most urgent first
    List {
        #[command(flatten)]
        filter: Filter,
    },
    /// Show a task, with its version, sub-tasks and replies
    #[command(visible_alias = "show")]
    Get(Target),
    /// Change a task's title, its whole body, or one exact piece of its body. With none of them, your editor opens
    Edit {
        #[command(flatten)]
        target: Target,
        #[arg(long, allow_hyphen_values = true)]
        title: Option<String>,
        #[command(flatten)]
        body: Body,
        /// The version that the new body was written against
        #[arg(long, value_name = "V", requires = "Body")]
        base_version: Option<u32>,
        #[command(flatten)]
        piece: Option<Piece>,
        /// One line on what changed
        #[arg(long, allow_hyphen_values = true)]
        summary: Option<String>,
        #[command(flatten)]
        screening: Screening,
    },
    /// Tick an item of a task's checklist
    Tick(Item),
    /// Untick an item of a task's checklist
    Untick(Item),
    /// Take a task, so that no one else does. Each later command of yours renews the lease
    Claim {
        #[command(flatten)]
        target: Target,
        /// How long the lease outlasts your last command [default: 30]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        minutes: Option<u32>,
    },
    /// Let a task go unfinished
    Release(Target),
    /// Set a task's status, assignee, priority, due date, parent or title
    Update {
        #[command(flatten)]
        target: Target,
        /// todo (or open), doing (or in_progress), blocked, done or stopped
        #[arg(long, value_parser = WorkStatus::of_task)]
        status: Option<WorkStatus>,
        #[command(flatten)]
        fields: Fields,
        #[arg(long, allow_hyphen_values = true)]
        title: Option<String>,
        #[command(flatten)]
        note: Note,
    },
    /// Finish a task
    Done {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        note: Note,
    },
    /// Call a task off, and tell whoever is on it
    Stop {
        #[command(flatten)]
        target: Target,
        #[arg(allow_hyphen_values = true, required_unless_present = "note", conflicts_with = "note")]
        reason: Option<String>,
        #[command(flatten)]
        note: Note,
    },
    /// Show what has happened to a task, with the diff of each version
    History {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        limit: Limit,
    },
    /// Find tasks by their words, finished ones too
    Search {
        #[command(flatten)]
        words: Words,
        #[command(flatten)]
        filter: Filter,
    },
}

#[derive(Args)]
pub struct Fields {
    /// A member, a session such as bob/scout, bob/agents, or none
    #[arg(long, value_name = "NAME")]
    assignee: Option<String>,
    /// P0, P1 (or high), P2 (or medium, the default) or P3 (or low)
    #[arg(long)]
    priority: Option<Priority>,
    /// A date such as 2027-01-31, or none
    #[arg(long, value_name = "DATE")]
    due: Option<String>,
    /// The task that it is part of, or 0 for none
    #[arg(long, value_name = "N", value_parser = entry_number)]
    parent: Option<u64>,
}

impl Fields {
    fn read(self, status: Option<WorkStatus>) -> Result<TaskFields> {
        Ok(TaskFields { status, priority: self.priority, ..TaskFields::typed(self.assignee, self.due, self.parent)? })
    }
}

#[derive(Args)]
pub struct Note {
    /// A line for the conversation. That of a task which is done stays on the task
    #[arg(long, alias = "reason", allow_hyphen_values = true, value_name = "TEXT")]
    note: Option<String>,
    #[command(flatten)]
    screening: Screening,
}

impl Note {
    fn update(self, client: &mut Client, ui: &Ui, target: Target, title: Option<String>, fields: TaskFields) -> Result {
        let update =
            TaskUpdate { title, fields, note: input::optional(self.note)?, on_secret: self.screening.on_secret() };
        ui.standing(&client.update_task(target.number, update)?)
    }
}

#[derive(Args)]
pub struct Filter {
    /// todo, doing, blocked, done or stopped, with commas between; open (todo and doing); or all
    #[arg(long)]
    status: Option<String>,
    /// Those assigned to this member or session
    #[arg(long, value_name = "NAME")]
    assignee: Option<String>,
    /// Those assigned to you, or claimed by you
    #[arg(long)]
    mine: bool,
    /// The sub-tasks of this one
    #[arg(long, value_name = "N", value_parser = entry_number)]
    parent: Option<u64>,
    #[command(flatten)]
    limit: Limit,
}

impl Filter {
    fn read(self) -> Result<(TaskFilter, usize)> {
        let Self { status, assignee, mine, parent, limit } = self;
        let statuses = status.as_deref().map(TaskFilter::statuses).transpose()?.unwrap_or_default();
        Ok((TaskFilter { statuses, assignee, mine, parent }, limit.limit))
    }
}

#[derive(Args)]
pub struct Item {
    #[command(flatten)]
    target: Target,
    /// The item's text, or enough of it to tell it from the others
    #[arg(allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    item: String,
}

impl Command {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let with_status = |status| TaskFields { status: Some(status), ..TaskFields::default() };
        match self {
            Self::Create { title, body, fields, screening } => {
                let (body, fields) = (body.read()?.unwrap_or_default(), fields.read(None)?);
                ui.created_task(client.create_task(NewTask {
                    title,
                    body,
                    fields,
                    on_secret: screening.on_secret(),
                })?)
            }
            Self::List { filter } => {
                let (filter, limit) = filter.read()?;
                ui.listed("tasks", &client.tasks(&filter, limit)?)
            }
            Self::Get(target) => ui.task(&client.task(target.number)?),
            Self::Edit { target, title, body, base_version: base, piece, summary, screening } => {
                let body = match (body.read()?, piece) {
                    (Some(text), None) if base.is_some() => Some(Revision::Whole { text, base }),
                    (Some(_), _) => {
                        return Err(Failure::Usage(
                            "a whole body needs --base-version, from `hush task get`, and no --old".into(),
                        ));
                    }
                    (None, None) if title.is_none() => {
                        let task = client.task(target.number)?.entry;
                        return crate::editor::edit(ui, &task.text.unwrap_or_default(), |text| {
                            let body = Some(Revision::Whole { text: text.trim_end().into(), base: task.work.version });
                            ui.entry(&client.edit_task(
                                task.seq,
                                TaskEdit { title, body, summary, on_secret: screening.on_secret() },
                            )?)
                        });
                    }
                    (None, piece) => piece.map(Piece::read).transpose()?,
                };
                ui.entry(
                    &client.edit_task(
                        target.number,
                        TaskEdit { title, body, summary, on_secret: screening.on_secret() },
                    )?,
                )
            }
            Self::Tick(Item { target, item }) => ui.entry(&client.tick(target.number, &item, true)?),
            Self::Untick(Item { target, item }) => ui.entry(&client.tick(target.number, &item, false)?),
            Self::Claim { target, minutes } => ui.standing(&client.claim_task(target.number, minutes)?),
            Self::Release(target) => ui.standing(&client.release_task(target.number)?),
            Self::Update { target, status, fields, title, note } => {
                note.update(client, ui, target, title, fields.read(status)?)
            }
            Self::Done { target, note } => note.update(client, ui, target, None, with_status(WorkStatus::Done)),
            Self::Stop { target, reason, note } => Note { note: reason.or(note.note), ..note }.update(
                client,
                ui,
                target,
                None,
                with_status(WorkStatus::Stopped),
            ),
            Self::History { target, limit } => ui.history(&client.task_history(target.number, limit.limit)?),
            Self::Search { words, filter } => {
                let (filter, limit) = filter.read()?;
                show_found(ui, &client.search_tasks(&words.read()?, &filter, limit)?)
            }
        }
    }
}

#[derive(Args)]
pub struct Handle {
    #[command(flatten)]
    target: Target,
    /// Without it, you take the entry
    then: Option<Then>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Then {
    Done,
    Release,
}

impl Handle {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let handling = match self.then {
            None => Handling::Take,
            Some(Then::Done) => Handling::Done,
            Some(Then::Release) => Handling::Release,
        };
        ui.standing(&client.handle(self.target.number, handling)?)
    }
}
