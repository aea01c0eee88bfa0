//! `host`.

use clap::Args;
use hush_sdk::{ApprovalView, Client};
use serde_json::json;

use crate::failure::Result;
use crate::ui::Ui;
use crate::ui::agents::render_approval;
use crate::ui::text::plain;

#[derive(Args)]
pub struct Host {
    /// What others call the machine [default: this device's name]
    #[arg(long)]
    name: Option<String>,
    /// Withdraw the offer
    #[arg(long, conflicts_with = "name")]
    stop: bool,
}

impl Host {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        if self.stop {
            let machine = client.withdraw_machine()?;
            let said = if machine.is_some() {
                "This machine is no longer offered.\n"
            } else {
                "This machine was not offered.\n"
            };
            return ui.show(&json!({ "withdrawn": machine }), |_| said.into());
        }
        let machine = client.offer_machine(self.name.as_deref().map(str::parse).transpose()?)?;
        ui.show(&machine, |machine| format!("This machine is offered as {}.\n", plain(&machine.name)))?;
        ui.remark("Nothing runs until you approve it, here or with `hush approval approve N`. Ctrl-C stops serving.");
        ui.keep_notices_flowing();
        // No flag approves a command that no one has seen.
        let review = |request: &ApprovalView, is_pending: &mut dyn FnMut() -> bool| {
            if !ui.json || ui.can_ask() {
                ui.aside(render_approval(ui.paint_aside, request).trim_end());
            }
            ui.can_ask().then(|| ui.ask_while("Run it as you, with all of your access?", is_pending).ok()?).flatten()
        };
        Ok(client.host(&machine, review)?)
    }
}
