//! `keys`.

use clap::Subcommand;
use hush_sdk::{Client, DeviceView};

use super::listing;
use crate::failure::Result;
use crate::input;
use crate::ui::Ui;
use crate::ui::table::table;
use crate::ui::text::{Ink, plain, when};

#[derive(Subcommand)]
pub enum Command {
    /// Add the device that shows this code. It will read all that you can
    Approve {
        /// The code from `hush login`. Case, spaces and dashes don't matter
        #[arg(required = true)]
        code: Vec<String>,
    },
    /// List your devices
    List,
    /// Take a device off all your boards, for good, and give each a new key
    Revoke {
        #[arg(value_name = "ID|NAME")]
        device: String,
    },
    /// Give this board a new key
    Rotate,
}

impl Command {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        match self {
            Self::Approve { code } => {
                let review = client.review_login(&input::text(code.join(" "))?)?;
                // In a script, passing the code is the confirmation.
                if ui.can_ask() {
                    ui.say(format!(
                        "The device \"{}\" ({}) asks to be you: to read all your boards and open your secrets.",
                        review.name.as_str(),
                        review.id
                    ));
                    ui.confirm("Did you just run `hush login` on it yourself?")?;
                }
                ui.show(&client.approve(review)?, |device| format!("Approved {}.\n", describe(device)))
            }
            Self::List => {
                let devices = client.devices()?;
                ui.show(&listing("devices", &devices), |_| {
                    table(ui.paint, &["ID", "NAME", "KIND", "ADDED", ""], devices.iter().map(row))
                })
            }
            Self::Revoke { device } => {
                let device = client.device_to_revoke(&device)?;
                ui.confirm(&format!("Revoke {}? That cannot be undone.", describe(&device)))?;
                ui.show(&client.revoke(&device)?, |revocation| {
                    let boards: String =
                        revocation.boards.iter().map(|board| format!("  {}: confirmed\n", plain(board))).collect();
                    format!("Revoked {}.\n{boards}", describe(&revocation.device))
                })?;
                ui.say("It keeps what it had already read. Change any secret that it could open.");
                Ok(())
            }
            Self::Rotate => ui.show(&client.rotate()?, |board| {
                format!(
                    "{} has a new key (epoch {}).\n",
                    plain(board.name.as_deref().unwrap_or("The board")),
                    board.epoch
                )
            }),
        }
    }
}

fn describe(device: &DeviceView) -> String {
    format!("\"{}\" ({:.12})", plain(device.name.as_deref().unwrap_or("unnamed")), device.id)
}

fn row(device: &DeviceView) -> Vec<(Ink, String)> {
    let state = match (device.revoked, device.current) {
        (true, _) => (Ink::Error, "revoked"),
        (false, true) => (Ink::Good, "this device"),
        (false, false) => (Ink::Plain, ""),
    };
    vec![
        (Ink::Number, format!("{:.12}", device.id)),
        (Ink::Name, device.name.clone().unwrap_or_else(|| "(unnamed)".into())),
        (Ink::Plain, device.kind.into()),
        (Ink::Plain, device.added.map(when).unwrap_or_default()),
        (state.0, state.1.into()),
    ]
}
