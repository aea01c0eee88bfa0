//! `keys`, but for what is about the keystore and the recovery phrase.

use clap::{Args, Subcommand};
use hush_sdk::{AgentScope, Client, DeviceView, Protection, Revocation};
use serde::Serialize;

use super::{Context, departure, keystore, recovery};
use crate::args::protection;
use crate::failure::{Failure, Result};
use crate::input;
use crate::ui::Ui;
use crate::ui::text::{Ink, plain, when};

#[derive(Subcommand)]
pub enum Command {
    /// Add the device that shows this code
    Approve(Approve),
    /// List your devices
    List,
    /// Take a device off all your boards, for good, and give each a new key
    Revoke(Revoke),
    /// Make an agent device in one string, for HUSH_TOKEN
    Token(Token),
    /// Make the phrase that brings everything back if every device is lost
    Recovery(recovery::MakePhrase),
    /// Change what protects this device's keys, or their passphrase
    Protect {
        /// keychain, passphrase or file
        #[arg(value_parser = protection)]
        how: Protection,
    },
    /// Give this board a new key
    Rotate,
}

impl Command {
    pub fn run(self, context: &Context) -> Result {
        match self {
            Self::Approve(approve) => context.with_client(|client, ui| approve.run(client, ui)),
            Self::List => context.with_client(|client, ui| ui.devices(&client.devices()?)),
            Self::Revoke(revoke) => context.with_client(|client, ui| revoke.run(client, ui)),
            Self::Token(token) => context.with_client(|client, ui| token.run(client, ui)),
            Self::Recovery(phrase) => context.with_client(|client, ui| phrase.run(client, ui)),
            Self::Protect { how } => keystore::protect(context, how),
            Self::Rotate => context.with_client(|client, ui| {
                ui.show(&client.rotate()?, |board| {
                    format!("{} has a new key (epoch {}).\n", plain(&board.title()), board.epoch)
                })
            }),
        }
    }
}

#[derive(Args)]
pub struct Approve {
    /// The code from `hush login`. Case, spaces and dashes don't matter
    #[arg(required = true)]
    code: Vec<String>,
    /// The boards of an agent device. Its request needs this, and no other takes it
    #[arg(long, value_name = "BOARD", num_args = 1..)]
    only: Vec<String>,
    /// How long an agent device lasts [default: never]
    #[arg(long, value_name = "TIME")]
    expires: Option<String>,
}

impl Approve {
    fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let review = client
            .review_login(&input::text(self.code.join(" "))?, AgentScope::typed(self.only, self.expires.as_deref())?)?;
        // In a script, passing the code is the confirmation.
        if ui.can_ask() {
            ui.say(crate::ui::members::describe_login(&review));
            ui.confirm("Did you just run `hush login` on it yourself?")?;
        }
        ui.show(&client.approve(review)?, |device| format!("Approved {}.\n", describe(device)))
    }
}

#[derive(Args)]
pub struct Token {
    /// What to call the device, such as ci
    name: String,
    /// Its boards
    #[arg(long, value_name = "BOARD", num_args = 1.., required = true)]
    only: Vec<String>,
    /// How long it lasts, or never
    #[arg(long, value_name = "TIME", default_value = "90d")]
    expires: String,
}

#[derive(Serialize)]
struct Made<'a> {
    token: &'a str,
    device: &'a DeviceView,
}

impl Token {
    fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let (token, device) = client.token(self.name.parse()?, &AgentScope::typed(self.only, Some(&self.expires))?)?;
        ui.show(&Made { token: &token.encode(), device: &device }, |made| format!("{}\n", made.token))?;
        let until = device.expires.map_or("it is revoked".into(), when);
        ui.say(format!(
            "Set it as HUSH_TOKEN; it is not shown again. Its holder reads and writes on {} until {until}.",
            device.only.join(", ")
        ));
        Ok(())
    }
}

#[derive(Args)]
pub struct Revoke {
    #[arg(value_name = "ID|NAME")]
    device: String,
    /// Also revoke the devices that it added, and remove the members whom it invited
    #[arg(long)]
    cascade: bool,
}

impl Revoke {
    fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let device = client.device_to_revoke(&self.device)?;
        ui.confirm(&format!("Revoke {}? That cannot be undone.", describe(&device)))?;
        let offer =
            |question: String| Ok::<_, Failure>(self.cascade || (ui.is_watched() && !ui.yes && ui.ask(&question)?));
        let mut revoke = |device: &DeviceView| {
            let revocation = client.revoke(device)?;
            if ui.json { Ok(revocation) } else { ui.print(&render(ui, &revocation)).map(|()| revocation) }
        };

        // Devices first: each can revoke this one. The first list holds all that descend from the first device.
        let (first, mut also) = (revoke(&device)?, Vec::new());
        for added in &first.added {
            if offer(format!("Revoke {} too?", describe(added)))? {
                also.push(revoke(added)?);
            }
        }
        let (all, mut failure) = (|| std::iter::once(&first).chain(&also), None);
        for board in all().flat_map(|revocation| &revocation.boards) {
            for invitee in &board.invitees {
                if offer(format!("Remove @{} from {}?", invitee.handle, board.board))? {
                    let removed = client.remove_invitee(board, invitee);
                    ui.say(format!(
                        "{} @{} from {}.",
                        if removed.is_ok() { "Removed" } else { "Could not remove" },
                        invitee.handle,
                        board.board
                    ));
                    failure = failure.or(removed.err());
                }
            }
        }
        ui.show(&Report { first: &first, also: &also }, |_| String::new())?;
        ui.say("It keeps what it had already read. Change any secret that it could open.");
        all().try_for_each(Revocation::check_complete)?;
        failure.map_or(Ok(()), |error| Err(error.into()))
    }
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    first: &'a Revocation,
    /// The revocations that followed from it.
    also: &'a [Revocation],
}

fn render(ui: &Ui, revocation: &Revocation) -> String {
    let mut out = format!("Revoked {}.\n", describe(&revocation.device));
    out.extend(revocation.boards.iter().map(|board| departure::render(ui, board, "confirmed, with a new key")));
    out.extend(
        revocation
            .unconfirmed
            .iter()
            .map(|board| format!("  {}: {}\n", plain(board), ui.paint.ink(Ink::Error, "not confirmed"))),
    );
    for added in &revocation.added {
        let when = added.added.map(when).unwrap_or_default();
        out += &format!(
            "It added {} at {when}, which is still live. If that is not yours: hush keys revoke {:.12}\n",
            describe(added),
            added.id
        );
    }
    if let Some(phrase) = &revocation.phrase {
        out += &format!(
            "It made the recovery phrase, at {}. If you do not hold that phrase, a thief does, and can come back as you: \
             this identity is lost. Have each board's owners remove you, and invite a new one.\n",
            phrase.added.map(when).unwrap_or_default(),
        );
    }
    out
}

pub fn describe(device: &DeviceView) -> String {
    format!("\"{}\" ({:.12})", plain(device.name.as_deref().unwrap_or("unnamed")), device.id)
}
