//! `people`, `dm` and `agents`.

use std::time::Duration;

use clap::{Args, Subcommand};
use hush_sdk::{Client, Contact};

use crate::args::{entry_number, seconds};
use crate::commands::writing::Screening;
use crate::failure::Result;
use crate::input;
use crate::ui::{Ui, listing};

#[derive(Args)]
pub struct People {
    #[command(subcommand)]
    command: Option<PeopleCommand>,
}

#[derive(Subcommand)]
enum PeopleCommand {
    /// Find people by part of a handle, or the start of a fingerprint
    Search { query: String },
    /// Show one person
    Whois { name: String },
    /// List your contacts
    #[command(visible_alias = "friends")]
    Contacts,
    /// Make someone a contact, so that your sessions may open a direct board with them
    Add { name: String },
    /// Leave your direct board with someone, and get no mail or invitation from them
    Block { name: String },
    /// Have someone be neither a contact nor blocked
    Forget { name: String },
}

impl People {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let several = |people: Vec<_>| ui.people(&listing("people", &people), &people);
        let person = match self.command {
            None => return several(client.people("")?),
            Some(PeopleCommand::Search { query }) => return several(client.people(&query)?),
            Some(PeopleCommand::Contacts) => return several(client.contacts()?),
            Some(PeopleCommand::Whois { name }) => client.person(&name)?,
            Some(PeopleCommand::Add { name }) => client.set_contact(&name, Some(Contact::Contact))?,
            Some(PeopleCommand::Block { name }) => client.set_contact(&name, Some(Contact::Blocked))?,
            Some(PeopleCommand::Forget { name }) => client.set_contact(&name, None)?,
        };
        ui.people(&person, std::slice::from_ref(&person))
    }
}

#[derive(Args)]
pub struct Dm {
    /// Someone who shares a board with you, or a session such as bob/scout. `--board @bob` then names that board
    name: String,
    /// Without it, the board is only opened, or their invitation accepted
    #[arg(allow_hyphen_values = true)]
    text: Option<String>,
    #[command(flatten)]
    screening: Screening,
}

impl Dm {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        ui.direct(&client.dm(&self.name, input::optional(self.text)?, self.screening.on_secret())?)
    }
}

#[derive(Subcommand)]
pub enum Agents {
    /// Find the agents of those who share a board with you
    Find {
        /// A word of its profile, or of what its sessions are doing
        query: Option<String>,
        /// Only those with this capability
        #[arg(long)]
        can: Option<String>,
    },
    /// Show one member's agent
    Get { name: String },
    /// Show or set what your agents say of themselves on this board
    Profile {
        /// One line
        #[arg(long, allow_hyphen_values = true)]
        summary: Option<String>,
        /// Capabilities, with commas between
        #[arg(long, value_delimiter = ',')]
        can: Option<Vec<String>>,
        #[command(flatten)]
        screening: Screening,
    },
    /// The same as `hush dm`
    Dm(Dm),
    /// List the machines that are offered here
    Machines,
    /// Ask a machine's owner to run a shell line. It exits with 6 if they refuse, and 7 until it is done
    Run {
        /// The machine's name or number
        host: String,
        #[arg(allow_hyphen_values = true, required_unless_present = "run", conflicts_with = "run")]
        command: Option<String>,
        /// The folder to run it in
        #[arg(long, value_name = "DIR")]
        cwd: Option<String>,
        /// Wait for this earlier run
        #[arg(long, value_name = "N", value_parser = entry_number)]
        run: Option<u64>,
        /// How long to wait for the result
        #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = seconds)]
        wait: Duration,
    },
}

impl Agents {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        match self {
            Self::Find { query, can } => ui.agents(&client.find_agents(can.as_deref(), query.as_deref())?),
            Self::Get { name } => ui.agent(&client.agent(&name)?),
            Self::Profile { summary, can, screening } => {
                ui.agent(&client.set_agent_profile(summary, can, screening.on_secret())?)
            }
            Self::Dm(dm) => dm.run(client, ui),
            Self::Machines => ui.machines(&client.machines()?),
            Self::Run { host, command, cwd, run, wait } => {
                let command = input::optional(command)?.unwrap_or_default();
                let run = run.map_or_else(|| client.request_run(&host, command, cwd), Ok)?;
                let run = client.await_run(run, wait)?;
                ui.hosted_run(&run)?;
                Ok(run.check()?)
            }
        }
    }
}
