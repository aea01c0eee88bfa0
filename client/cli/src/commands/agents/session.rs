//! `session`, `mailbox` and `hook`.

use std::path::Path;
use std::time::Duration;

use clap::{Args, Subcommand};
use hush_sdk::{Client, SessionState};

use crate::args::seconds;
use crate::commands::writing::Screening;
use crate::failure::Result;
use crate::input;
use crate::ui::Ui;
use crate::ui::agents::render_mail;

#[derive(Subcommand)]
pub enum Command {
    /// Take a name that says what this session does. It keeps what it has read
    Rename { name: String },
    /// Say what this session is working on, or with "" nothing
    Status {
        #[arg(allow_hyphen_values = true)]
        text: String,
        #[command(flatten)]
        screening: Screening,
    },
    /// Release this session's tasks, and take it off the list
    End,
}

impl Command {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        match self {
            Self::Rename { name } => {
                let name = client.rename_session(name.parse()?)?.name;
                ui.say(format!("From now on, use --session {name} or HUSH_SESSION={name}."));
                ui.session(&SessionState { session: Some(name), status: None })
            }
            Self::Status { text, screening } => {
                ui.session(&client.set_status(&input::text(text)?, screening.on_secret())?)
            }
            Self::End => ui.show(&client.end_session()?, |_| "The session has ended.\n".into()),
        }
    }
}

#[derive(Args)]
pub struct Mailbox {
    /// Look, and leave the mail there
    #[arg(long)]
    peek: bool,
    /// Wait this long for mail, and exit with 7 if none comes
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    wait: Option<Duration>,
}

impl Mailbox {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let mailbox = client.mailbox(self.wait.unwrap_or_default())?;
        if mailbox.mail.is_empty() && self.wait.is_some() {
            return Err(hush_sdk::Error::TimedOut.into());
        }
        ui.show(&mailbox, |mailbox| mailbox.mail.iter().map(|mail| render_mail(ui.paint, mail)).collect())?;
        if mailbox.mail.is_empty() || mailbox.more {
            ui.remark(if mailbox.more { "There is more mail." } else { "No mail." });
        }
        Ok(client.deliver_mail(mailbox.mail.iter().filter(|_| !self.peek))?)
    }
}

/// It prints nothing without --json, since a runtime may take a hook's output for its own.
pub fn hook(client: &mut Client, ui: &Ui) -> Result {
    ui.show(&client.take_lifecycle_event(&input::file_text(Path::new("-"))?)?, |_| String::new())
}
