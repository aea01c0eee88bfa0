//! `create`, `use` and `outbox`.

use clap::{Args, Subcommand};
use hush_sdk::{Client, Error};

use crate::failure::Result;
use crate::ui::Ui;
use crate::ui::listing;
use crate::ui::text::{Ink, plain, when};

#[derive(Args)]
pub struct Create {
    name: String,
    /// Your handle on it [default: your usual one]
    #[arg(long = "as", value_name = "HANDLE")]
    handle: Option<String>,
}

impl Create {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let board = client.create(self.name.parse()?, self.handle.as_deref().map(str::parse).transpose()?)?;
        ui.show(&board, |board| format!("Created {}.\n", plain(&board.title())))?;
        ui.say(format!(
            "Next: hush invite HANDLE{}",
            if board.current { String::new() } else { format!(" --board {:.12}", board.id) }
        ));
        Ok(())
    }
}

#[derive(Args)]
pub struct Use {
    /// The board's name or id
    pub name: String,
}

impl Use {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let folder = std::env::current_dir().map_err(Error::file(".".as_ref()))?;
        let board = client.use_board(&self.name, &folder)?;
        ui.show(&board, |board| {
            format!("{} is the default in {}.\n", plain(&board.title()), plain(&folder.to_string_lossy()))
        })
    }
}

#[derive(Args)]
pub struct Outbox {
    #[command(subcommand)]
    command: Option<OutboxCommand>,
}

#[derive(Subcommand)]
enum OutboxCommand {
    /// Drop a job without sending it
    Cancel { id: u64 },
}

impl Outbox {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        if let Some(OutboxCommand::Cancel { id }) = self.command {
            return ui.show(&client.cancel_job(id)?, |job| format!("Dropped {}.\n", plain(&job.what)));
        }
        let jobs = client.outbox()?;
        let rows = jobs.iter().map(|job| {
            let cells = [
                job.id.to_string(),
                when(job.saved),
                job.board.clone(),
                job.what.clone(),
                job.stuck.clone().unwrap_or_default(),
            ];
            [Ink::Number, Ink::Faint, Ink::Name, Ink::Plain, Ink::Error].into_iter().zip(cells).collect()
        });
        ui.list(&listing("outbox", &jobs), "The outbox is empty.", &["ID", "SAVED", "BOARD", "WHAT", ""], rows)
    }
}
