//! `sop`.

use clap::Subcommand;
use hush_sdk::{Client, NewSop, SopView};

use crate::commands::writing::Screening;
use crate::failure::Result;
use crate::input;
use crate::ui::Ui;
use crate::ui::listing;
use crate::ui::text::{self, Ink, plain};

#[derive(Subcommand)]
pub enum Command {
    /// List the SOPs
    List {
        /// Only those for this role
        #[arg(long)]
        role: Option<String>,
    },
    /// Print an SOP's Markdown
    Show { name: String },
    /// Print an SOP's steps as JSON. Nothing is run
    Start { name: String },
    /// Make an SOP. `hush doc write sops/NAME.md` takes one that is written already
    Create {
        #[arg(long)]
        name: String,
        /// Whose job it is
        #[arg(long)]
        role: String,
        /// How often, such as hourly
        #[arg(long)]
        frequency: Option<String>,
        #[arg(long, allow_hyphen_values = true)]
        description: Option<String>,
        /// A JSON list of objects with "title", "commands" and "guidance", or - to read it from stdin
        #[arg(long, value_name = "JSON")]
        steps: Option<String>,
        #[command(flatten)]
        screening: Screening,
    },
}

impl Command {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        match self {
            Self::List { role } => {
                let sops = client.sops(role.as_deref())?;
                let row = |sop: &SopView| {
                    let about = [&sop.role, &sop.frequency, &sop.description]
                        .map(|text| (Ink::Plain, text.clone().unwrap_or_default()));
                    [(Ink::Strong, sop.name.clone())].into_iter().chain(about).collect()
                };
                ui.list(
                    &listing("sops", &sops),
                    "No SOPs.",
                    &["NAME", "ROLE", "FREQUENCY", "DESCRIPTION"],
                    sops.iter().map(row),
                )
            }
            Self::Show { name } => {
                let sop = client.sop(&name)?;
                ui.show(&sop.with_content(), |_| ui.verbatim(&sop.content, sop.flags.contains(&"flagged")))
            }
            Self::Start { name } => ui.print(&(text::json(&client.start_sop(&name)?) + "\n")),
            Self::Create { name, role, frequency, description, steps, screening } => {
                let (steps, on_secret) = (input::optional(steps)?, screening.on_secret());
                let sop = client.create_sop(NewSop { name, role, frequency, description, steps, on_secret })?;
                ui.show(&sop, |sop| format!("Wrote sops/{}.md, as #{}.\n", plain(&sop.name), sop.seq))
            }
        }
    }
}
