//! `invite`, `invites`, `members` and `role`.

use clap::{Args, Subcommand};
use hush_sdk::{Client, Handle, InviteView, MemberView, Role};
use serde::Serialize;
use serde_json::json;

use super::listing;
use crate::args::role;
use crate::failure::Result;
use crate::ui::Ui;
use crate::ui::text::{Ink, when};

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
        let handle: Handle = self.handle.parse()?;
        let made = client.invite(handle.clone(), self.role, hush_sdk::parse_duration(&self.expires)?)?;
        let (invite, link) = (&made.invite, made.link.encode());
        ui.say(format!(
            "Send @{handle} this link privately. It works once, until {}. Whoever uses it joins {} as {}, and reads all of its history.",
            when(invite.expires),
            invite.board,
            invite.role.name(),
        ));
        ui.show(&Link { link: &link, invite }, |shown| format!("{}\n", shown.link))?;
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
}

impl Invites {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        if let Some(InvitesCommand::Cancel { handle }) = self.command {
            let handle = handle.parse()?;
            client.cancel_invite(&handle)?;
            return ui.show(&json!({ "cancelled": handle }), |_| format!("The link for @{handle} no longer works.\n"));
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

pub fn list(client: &mut Client, ui: &Ui) -> Result {
    let members = client.members()?;
    let row = |member: &MemberView| {
        vec![
            (Ink::Name, format!("@{}", member.handle)),
            (Ink::Plain, member.role.name().into()),
            (Ink::Plain, member.devices.to_string()),
            (Ink::Faint, member.fingerprint.clone()),
            (Ink::Plain, member.title.clone().unwrap_or_default()),
            (Ink::Good, if member.me { "you" } else { "" }.into()),
        ]
    };
    ui.list(
        &listing("members", &members),
        "No one is left.",
        &[
            "MEMBER",
            "ROLE",
            "DEVICES",
            "FINGERPRINT",
            if members.iter().any(|member| member.title.is_some()) { "TITLE" } else { "" },
            "",
        ],
        members.iter().map(row),
    )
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
