//! `remember`, `memory` and `publish`: what a session leaves for others.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use hush_sdk::{Client, Slice, Source};

use crate::args::{entry_number, limit};
use crate::commands::writing::Screening;
use crate::failure::Result;
use crate::input;
use crate::ui::listing;
use crate::ui::{Ui, entry};

#[derive(Args)]
pub struct Remember {
    /// At most 280 characters [default: the first line of the entry that it is from]
    #[arg(allow_hyphen_values = true, required_unless_present = "from")]
    text: Option<String>,
    /// The entry that it comes from. It is flagged stale if that falls
    #[arg(long, value_name = "N", value_parser = entry_number)]
    from: Option<u64>,
    #[command(flatten)]
    screening: Screening,
}

impl Remember {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        ui.entry(&client.remember(input::optional(self.text)?, self.from, self.screening.on_secret())?)
    }
}

#[derive(Args)]
pub struct Memory {
    #[command(subcommand)]
    command: Option<MemoryCommand>,
    /// Show the latest N facts, or with 0 all
    #[arg(long, value_name = "N", default_value = "100", value_parser = limit)]
    limit: usize,
}

#[derive(Subcommand)]
enum MemoryCommand {
    /// Take out a fact that you added
    #[command(long_flag = "strike")]
    Strike {
        /// Its number, as 12 or m12
        #[arg(value_name = "N", value_parser = crate::args::fact_number)]
        number: u64,
    },
}

impl Memory {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        if let Some(MemoryCommand::Strike { number }) = self.command {
            return ui.standing(&client.strike(number)?);
        }
        ui.memory(&client.memory(self.limit)?)
    }
}

#[derive(Args)]
pub struct Publish {
    /// What the others should know. The rest replies to it
    #[arg(allow_hyphen_values = true)]
    summary: String,
    /// A finding. Each of these four can be given many times
    #[arg(long, allow_hyphen_values = true, value_name = "TEXT")]
    claim: Vec<String>,
    #[arg(long, allow_hyphen_values = true, value_name = "TEXT")]
    decision: Vec<String>,
    /// A task, unless one of that title is open
    #[arg(long, allow_hyphen_values = true, value_name = "TEXT")]
    task: Vec<String>,
    /// A file. One that is text becomes the next version of the document of its name
    #[arg(long, value_name = "PATH")]
    file: Vec<PathBuf>,
    #[command(flatten)]
    screening: Screening,
}

impl Publish {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let Self { summary, claim: claims, decision: decisions, task: tasks, file: files, screening } = self;
        let (summary, on_secret) = (input::text(summary)?.to_string(), screening.on_secret());
        let files = files.iter().map(|path| Source::open(path)).collect::<Result<_, _>>()?;
        let publication = client.plan_publication(Slice { summary, claims, decisions, tasks, files, on_secret })?;
        if !ui.yes {
            ui.preview(&publication)?;
            if !ui.is_watched() || !ui.ask(&format!("Post this to {}?", publication.board))? {
                ui.say("Nothing was posted: --yes posts it.");
                return Ok(());
            }
        }
        let entries = client.publish(publication)?;
        ui.show(&listing("entries", &entries), |_| entry::render_all(ui.paint, &entries))
    }
}
