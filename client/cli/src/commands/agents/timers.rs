//! `trigger` and `schedule`.

use clap::{Args, Subcommand};
use hush_sdk::{Client, Match, NewSchedule, On, Rule, TriggerUpdate};

use crate::args::entry_number;
use crate::commands::work::Body;
use crate::commands::writing::{Screening, Target};
use crate::failure::Result;
use crate::input;
use crate::ui::{Ui, listing};

#[derive(Subcommand)]
pub enum Trigger {
    /// List yours on this board
    List,
    /// Add one. It fires at most 30 times an hour, and never for what you or your agents post
    Add {
        /// entry, question, mention, change, task (made, or its status changed), approval (decided) or schedule
        #[arg(long)]
        on: On,
        /// What the agent is told, or - to read that from stdin
        #[arg(long, allow_hyphen_values = true)]
        prompt: String,
        /// The session that it wakes [default: any agent of yours]
        #[arg(long = "for", value_name = "SESSION")]
        whose: Option<String>,
        #[command(flatten)]
        only: Only,
    },
    /// Switch one on or off, or give it another prompt. Any conditions that are given replace all that it had
    Update {
        #[command(flatten)]
        target: Target,
        #[arg(long, value_name = "true|false", hide_possible_values = true)]
        enabled: Option<bool>,
        #[arg(long, allow_hyphen_values = true)]
        prompt: Option<String>,
        #[command(flatten)]
        only: Option<Only>,
    },
    /// Take one away
    Remove(Target),
}

#[derive(Args)]
pub struct Only {
    /// Only entries of this type
    #[arg(long = "type", value_name = "TYPE")]
    entry_type: Option<String>,
    /// Only those whose title or text holds this
    #[arg(long, alias = "label", allow_hyphen_values = true)]
    text: Option<String>,
    /// Only those that are addressed to this member or session, or mention them
    #[arg(long, value_name = "NAME")]
    mention: Option<String>,
    /// Only tasks that come to this status
    #[arg(long)]
    status: Option<String>,
    /// Only tasks of this assignee
    #[arg(long, value_name = "NAME")]
    assignee: Option<String>,
    /// Only this task
    #[arg(long, value_name = "N", value_parser = entry_number)]
    task: Option<u64>,
    /// With `--on schedule`, the time of day in UTC
    #[arg(long, value_name = "HH:MM")]
    at: Option<String>,
}

impl From<Only> for Match {
    fn from(Only { entry_type, text, mention, status, assignee, task, at }: Only) -> Self {
        Self { entry_type, text, mention, status, assignee, task, at }
    }
}

impl Trigger {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        match self {
            Self::List => ui.triggers(&client.triggers()?),
            Self::Add { on, prompt, whose, only } => {
                let rule = Rule {
                    on,
                    only: only.into(),
                    session: whose.as_deref().map(str::parse).transpose()?,
                    enabled: true,
                };
                ui.trigger(&client.add_trigger(rule, input::text(prompt)?.to_string())?)
            }
            Self::Update { target, enabled, prompt, only } => {
                let update = TriggerUpdate { enabled, prompt: input::optional(prompt)?, only: only.map(Into::into) };
                ui.trigger(&client.update_trigger(target.number, update)?)
            }
            Self::Remove(target) => {
                ui.show(&client.remove_trigger(target.number)?, |removed| format!("Removed #{}.\n", removed.id))
            }
        }
    }
}

#[derive(Subcommand)]
pub enum Schedule {
    /// List the board's, with the next time of each
    List,
    /// Add one. Of times that pass while no device runs, only the latest is posted, and for a week
    Add {
        /// The title of each task
        #[arg(long, allow_hyphen_values = true)]
        title: String,
        /// Minute, hour, day, month and weekday, as in "0 9 * * MON-FRI"
        #[arg(long)]
        cron: String,
        /// A time zone such as America/Los_Angeles [default: this machine's]
        #[arg(long, alias = "tz")]
        zone: Option<String>,
        /// A member, or a session such as bob/scout
        #[arg(long, value_name = "NAME")]
        assignee: Option<String>,
        #[command(flatten)]
        body: Body,
        #[command(flatten)]
        screening: Screening,
    },
    /// Take one of yours away, or as an owner anyone's
    Remove(Target),
}

impl Schedule {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        match self {
            Self::List => {
                let schedules = client.schedules()?;
                ui.schedules(&listing("schedules", &schedules), &schedules)
            }
            Self::Add { title, cron, zone, assignee, body, screening } => {
                let (body, on_secret) = (body.read()?.unwrap_or_default(), screening.on_secret());
                let added = [client.add_schedule(NewSchedule { title, body, cron, zone, assignee, on_secret })?];
                ui.schedules(&added[0], &added)?;
                ui.remark("The relay cannot post it: some member's hush must run then, or later. `hush watch` does.");
                Ok(())
            }
            Self::Remove(target) => ui.standing(&client.remove_schedule(target.number)?),
        }
    }
}
