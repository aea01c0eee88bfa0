//! `repair` and `move`.

use clap::Args;
use hush_sdk::{Client, Refilled};

use crate::failure::Result;
use crate::input;
use crate::ui::Ui;
use crate::ui::listing;
use crate::ui::text::Ink;

#[derive(Args)]
pub struct Repair {
    /// Let the restored or moved boards that you own take writes again. Wait until the other members have repaired
    #[arg(long)]
    reopen: bool,
}

impl Repair {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        show(ui, &client.repair(self.reopen)?)
    }
}

#[derive(Args)]
pub struct Move {
    /// The new relay's signup link, or its URL once another member has moved a board of yours there
    url: String,
}

impl Move {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        show(ui, &client.move_to(&input::text(self.url)?)?)?;
        ui.say("Every other device must move too. Tokens and open invites name the old relay, and need making again.");
        Ok(())
    }
}

fn show(ui: &Ui, boards: &[Refilled]) -> Result {
    let row = |board: &Refilled| {
        let lost: Vec<_> = board.lost_files.iter().map(|seq| format!("#{seq}")).collect();
        let state = if board.open { (Ink::Good, "open".into()) } else { (Ink::Warning, "takes only repairs".into()) };
        vec![
            (Ink::Name, board.board.clone()),
            (Ink::Plain, board.sent.to_string()),
            state,
            (Ink::Error, lost.join(" ")),
        ]
    };
    ui.list(
        &listing("boards", boards),
        "This device has nothing to give.",
        &["BOARD", "RECORDS SENT", "STATE", "FILES LOST"],
        boards.iter().map(row),
    )?;
    if boards.iter().any(|board| !board.open) {
        ui.say(
            "`hush repair --reopen` opens your home board, and those that you own. Let the other members repair first.",
        );
    }
    if boards.iter().any(|board| !board.lost_files.is_empty()) {
        ui.say("Devices keep no files, so the authors of those entries must send them again.");
    }
    Ok(())
}
