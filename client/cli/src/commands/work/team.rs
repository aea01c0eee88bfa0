//! `team`, and `get sessions`.

use clap::Subcommand;
use hush_sdk::{Client, OnSecret, SessionView};
use serde_json::json;

use crate::commands::writing::Screening;
use crate::failure::Result;
use crate::ui::Ui;
use crate::ui::listing;
use crate::ui::text::{Ink, plain, when};

#[derive(Subcommand)]
pub enum Command {
    /// List the members and their sessions, with their job titles
    Members,
    /// Give yourself a job title, or with "" none
    Title {
        title: String,
        /// Give it to a session of yours, or as an owner to anyone
        #[arg(long = "for", value_name = "NAME")]
        whose: Option<String>,
        #[command(flatten)]
        screening: Screening,
    },
    /// Introduce a session of yours, so that others can write to it by its bare name
    Join {
        #[arg(long)]
        name: String,
        /// Its job title
        #[arg(long)]
        role: String,
    },
}

impl Command {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let profile = match self {
            Self::Members => return members(client, ui),
            Self::Title { title, whose, screening } => {
                client.set_job_title(whose.as_deref(), &title, screening.on_secret())?
            }
            Self::Join { name, role } => {
                client.act_as(name.parse()?)?;
                client.set_job_title(None, &role, OnSecret::Refuse)?
            }
        };
        ui.show(&profile, |profile| match profile.text.as_deref().unwrap_or_default() {
            "" => format!("@{} has no job title.\n", profile.to.join("")),
            title => format!("@{}'s job title is {}.\n", profile.to.join(""), plain(title)),
        })
    }
}

fn members(client: &mut Client, ui: &Ui) -> Result {
    let (members, sessions) = client.team()?;
    let named = members
        .iter()
        .map(|member| (&member.handle, &member.title))
        .chain(sessions.iter().map(|session| (&session.name, &session.title)));
    let rows: Vec<_> = named
        .map(|(name, title)| vec![(Ink::Name, format!("@{name}")), (Ink::Plain, title.clone().unwrap_or_default())])
        .collect();
    ui.list(
        &json!({ "members": members, "sessions": sessions }),
        "No one is left.",
        &["NAME", "TITLE"],
        rows.into_iter(),
    )
}

pub fn sessions(client: &mut Client, ui: &Ui) -> Result {
    let (_, sessions) = client.team()?;
    let row = |SessionView { name, title, status, active }: &SessionView| {
        vec![
            (Ink::Name, format!("@{name}")),
            (Ink::Faint, when(*active)),
            (Ink::Plain, title.clone().unwrap_or_default()),
            (Ink::Plain, status.clone().unwrap_or_default()),
        ]
    };
    ui.list(
        &listing("sessions", &sessions),
        "No session has written here.",
        &["SESSION", "LAST WROTE", "TITLE", "STATUS"],
        sessions.iter().map(row),
    )
}
