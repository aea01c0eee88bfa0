//! `remove` and `leave`.

use clap::Args;
use hush_sdk::{Client, Departure, Exposure, Leaving};
use serde::Serialize;
use serde_json::json;

use super::secrets;
use crate::failure::{Failure, Result};
use crate::ui::Ui;
use crate::ui::text::{Ink, plain};

#[derive(Args)]
pub struct Remove {
    handle: String,
    /// From every board that you own
    #[arg(long)]
    all_boards: bool,
    /// Only show where they are, whom they invited, and which secrets they know
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
struct Removal<'a> {
    dry_run: bool,
    #[serde(flatten)]
    departure: &'a Departure,
}

impl Remove {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let departure = client.plan_removal(&self.handle, self.all_boards)?;
        let who = format!("@{} ({})", departure.member.handle, departure.member.fingerprint);
        if !self.dry_run {
            let boards: Vec<_> = departure.boards.iter().map(|board| board.board.as_str()).collect();
            ui.confirm(&format!("Remove {who} from {}?", boards.join(", ")))?;
            client.depart(&departure)?;
        }
        let (heading, result) = if self.dry_run {
            ("Would remove", "would get a new key")
        } else {
            ("Removed", "confirmed, with a new key")
        };
        ui.show(&Removal { dry_run: self.dry_run, departure: &departure }, |_| {
            let beyond = departure.beyond_reach.iter().map(|board| {
                format!("  {}: {}\n", plain(board), ui.paint.ink(Ink::Error, "this device cannot remove them there"))
            });
            let boards: String = departure.boards.iter().map(|board| render(ui, board, result)).chain(beyond).collect();
            format!("{heading} {who}.\n{boards}")
        })?;
        ui.say("They keep what they have already read. Change any secret that they could open.");
        if self.dry_run || departure.beyond_reach.is_empty() {
            Ok(())
        } else {
            Err(Failure::StillOn(departure.beyond_reach))
        }
    }
}

/// A board, and what someone who goes leaves behind on it.
pub fn render(ui: &Ui, exposure: &Exposure, result: &str) -> String {
    let mut out = format!("  {}: {result}\n", ui.paint.ink(Ink::Name, &exposure.board));
    for invitee in &exposure.invitees {
        out += &format!(
            "    invited @{} ({}, {}), who is still there\n",
            invitee.handle,
            invitee.role.name(),
            invitee.fingerprint
        );
    }
    for secret in &exposure.secrets {
        let (entry, label) =
            (&secret.entry, secret.entry.title.as_ref().map(|label| format!(" \"{label}\"")).unwrap_or_default());
        let line = format!(
            "secret #{}{label}, from @{} for @{}: {}",
            entry.seq,
            entry.author,
            entry.to.concat(),
            secrets::status(secret)
        );
        out += &format!("    {}\n", plain(&line));
    }
    out
}

pub fn leave(client: &mut Client, ui: &Ui) -> Result {
    let leaving = client.plan_leaving()?;
    let (board, question) = match &leaving {
        Leaving::Depart(departure) => (&departure.boards[0].board, "Coming back takes a new invite."),
        Leaving::Abandon { board, .. } => {
            (board, "Only the relay says that you are not on it, and `keys revoke` will no longer ask.")
        }
    };
    ui.confirm(&format!("Leave {board}? {question}"))?;
    client.leave(&leaving)?;
    ui.show(&json!({ "left": board }), |_| format!("You left {}.\n", plain(board)))
}
