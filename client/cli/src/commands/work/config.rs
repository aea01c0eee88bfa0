//! `config`.

use clap::Subcommand;
use hush_sdk::{Client, Setting};

use crate::commands::writing::Screening;
use crate::failure::Result;
use crate::input;
use crate::ui::Ui;
use crate::ui::listing;
use crate::ui::text::{Ink, plain};

#[derive(Subcommand)]
pub enum Command {
    /// Print a setting's value
    Get { key: String },
    /// Give a setting a value, which the whole board reads
    Set {
        key: String,
        #[arg(allow_hyphen_values = true)]
        value: String,
        #[command(flatten)]
        screening: Screening,
    },
    /// List the settings
    List,
    /// Take a setting away. `hush purge` with its number erases its values
    Delete { key: String },
}

impl Command {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let said = |what, Setting { key, seq, .. }: &Setting| format!("{what} {} (#{seq}).\n", plain(key));
        match self {
            Self::Get { key } => {
                ui.show(&client.setting(&key)?, |found| ui.verbatim(&format!("{}\n", found.value), found.flagged))
            }
            Self::Set { key, value, screening } => {
                let setting = client.set_setting(&key, input::text(value)?.to_string(), screening.on_secret())?;
                ui.show(&setting, |setting| said("Set", setting))
            }
            Self::Delete { key } => ui.show(&client.delete_setting(&key)?, |setting| said("Deleted", setting)),
            Self::List => {
                let settings = client.settings()?;
                let row = |Setting { key, value, seq, .. }: &Setting| {
                    vec![(Ink::Number, format!("#{seq}")), (Ink::Strong, key.clone()), (Ink::Plain, value.clone())]
                };
                ui.list(&listing("config", &settings), "No settings.", &[], settings.iter().map(row))
            }
        }
    }
}
