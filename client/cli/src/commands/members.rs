//! `invite`, `invites` and `role`.

use clap::{Args, Subcommand};
use hush_sdk::{Client, Handle, InviteView, Mailer, Role};
use serde::Serialize;
use serde_json::json;

use crate::args::role;
use crate::failure::Result;
use crate::ui::Ui;
use crate::ui::listing;
use crate::ui::text::{Ink, plain, when};

#[derive(Args)]
pub struct Invite {
    /// What they will be called on this board
    handle: String,
    /// owner, member or reader
    #[arg(long, default_value = "member", value_parser = role)]
    role: Role,
    /// How long the link works
    #[arg(long, default_value = "7d", value_name = "TIME")]
    expires: String,
    /// Hand the link to your mail program (HUSH_MAILER, or sendmail) for this address, and don't print it
    #[arg(long, value_name = "ADDRESS")]
    email: Option<String>,
    /// They share another board with you under this handle: seal the invitation for them there, with no link to pass on
    #[arg(long, conflicts_with = "email")]
    sealed: bool,
    /// Don't wait for them to join; any later command gives them the key
    #[arg(long)]
    no_wait: bool,
}

#[derive(Serialize)]
struct Link<'a> {
    link: &'a str,
    #[serde(flatten)]
    invite: &'a InviteView,
}

impl Invite {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let life = hush_sdk::parse_duration(&self.expires)?;
        let terms = |invite: &InviteView| {
            format!("joins {} as {}, and reads all of its history", invite.board, invite.role.name())
        };
        if self.sealed {
            let invite = client.invite_known(&self.handle, self.role, life)?;
            return ui.show(&invite, |invite| {
                plain(&format!("Invited. Once they accept, {} {}.", self.handle, terms(invite))).into_owned() + "\n"
            });
        }
        let (handle, mailer): (Handle, _) = (self.handle.parse()?, self.email.as_deref().map(Mailer::to).transpose()?);
        let made = client.invite(handle.clone(), self.role, life)?;
        let (invite, link) = (&made.invite, made.link.encode());
        let first = if mailer.is_some() {
            "Mail is seldom private.".into()
        } else {
            format!("Send @{handle} this link privately.")
        };
        ui.say(format!("{first} It works once, until {}. Whoever uses it {}.", when(invite.expires), terms(invite)));
        match mailer {
            Some(mailer) => {
                mailer.send(&made)?;
                ui.show(invite, |_| "Your mail program has the link.\n".into())?;
            }
            None => ui.show(&Link { link: &link, invite }, |shown| format!("{}\n", shown.link))?,
        }
        if made.replaces {
            ui.say(format!("The earlier link for @{handle} no longer works."));
        }
        if made.handle_was_used {
            ui.say(format!(
                "A former member holds @{handle}. Anyone else, or they from a new home, will show as a fingerprint."
            ));
        }
        if !self.no_wait && ui.is_watched() {
            ui.say("Waiting for `hush join LINK`. Ctrl-C is safe: any later command gives them the key.");
            let member = client.await_join(invite, None)?;
            ui.say(format!(
                "@{} has the key. Their `hush status` should show the fingerprint {}.",
                member.handle, member.fingerprint
            ));
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Invites {
    #[command(subcommand)]
    command: Option<InvitesCommand>,
}

#[derive(Subcommand)]
enum InvitesCommand {
    /// Void the link that was made for this handle
    Cancel { handle: String },
    /// Turn down an invitation that `hush boards` lists
    Decline { board: String },
}

impl Invites {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        match self.command {
            Some(InvitesCommand::Cancel { handle }) => {
                let handle = handle.parse()?;
                client.cancel_invite(&handle)?;
                return ui
                    .show(&json!({ "cancelled": handle }), |_| format!("The link for @{handle} no longer works.\n"));
            }
            Some(InvitesCommand::Decline { board }) => {
                return ui.show(&client.decline(&board)?, |_| "Declined.\n".into());
            }
            None => {}
        }
        let invites = client.invites()?;
        let rows = invites.iter().map(|invite| {
            let cells = [
                format!("@{}", invite.handle.as_deref().unwrap_or("?")),
                invite.role.name().into(),
                format!("@{}", invite.by),
                when(invite.expires),
            ];
            [Ink::Name, Ink::Plain, Ink::Plain, Ink::Plain].into_iter().zip(cells).collect()
        });
        ui.list(&listing("invites", &invites), "No invite is open.", &["FOR", "ROLE", "BY", "EXPIRES"], rows)
    }
}

#[derive(Args)]
pub struct SetRole {
    handle: String,
    /// owner, member or reader
    #[arg(value_parser = role)]
    role: Role,
}

impl SetRole {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        ui.show(&client.set_role(&self.handle, self.role)?, |member| {
            format!("@{}'s role is {}.\n", member.handle, member.role.name())
        })
    }
}
