//! `approval`.

use std::time::Duration;

use clap::{Args, Subcommand};
use hush_sdk::{ApprovalStatus, ApprovalView, Client, NewApproval};
use serde::Serialize;

use crate::args::seconds;
use crate::commands::writing::Target;
use crate::failure::Result;
use crate::input;
use crate::ui::agents::render_approval;
use crate::ui::text::{Ink, when};
use crate::ui::{Ui, listing};

const DECIDED_SHOWN: usize = 20;

#[derive(Subcommand)]
pub enum Command {
    /// Ask, and wait. It exits with 0 only if approved: with 6 if denied, and 7 while pending
    Request {
        /// What you would do, in a line
        #[arg(allow_hyphen_values = true, required_unless_present = "command")]
        action: Option<String>,
        /// The diff or the steps, or - to read them from stdin
        #[arg(long, allow_hyphen_values = true, value_name = "TEXT")]
        details: Option<String>,
        /// The exact command that you would run
        #[arg(long, allow_hyphen_values = true)]
        command: Option<String>,
        /// Undecided after this long, it is denied [default: 1h]
        #[arg(long, alias = "expires-in", value_name = "TIME", value_parser = seconds)]
        expires: Option<Duration>,
        /// How long to wait for the decision
        #[arg(long, value_name = "SECONDS", default_value = "45", value_parser = seconds)]
        wait: Duration,
    },
    /// Wait for a decision, with the same exit codes
    Wait {
        #[command(flatten)]
        target: Target,
        /// Give up after this long [default: when it expires]
        #[arg(long, value_name = "SECONDS", value_parser = seconds)]
        timeout: Option<Duration>,
    },
    /// List what waits for your decision, on every board
    List {
        /// Add the latest that were decided
        #[arg(long)]
        all: bool,
    },
    /// Show a request in full
    #[command(visible_alias = "get")]
    Show(Target),
    /// Show a request in full, and sign your approval of exactly that
    Approve(Decision),
    /// Refuse a request
    Deny(Decision),
}

#[derive(Args)]
pub struct Decision {
    #[command(flatten)]
    target: Target,
    /// A word for the agent
    #[arg(allow_hyphen_values = true)]
    note: Option<String>,
}

#[derive(Serialize)]
struct Decided<'a> {
    #[serde(flatten)]
    approval: &'a ApprovalView,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<&'a str>,
}

impl Command {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let (id, timeout) = match self {
            Self::Request { action, details, command, expires, wait } => {
                let new = NewApproval {
                    action: action.unwrap_or_default(),
                    details: input::optional(details)?,
                    command,
                    expires_in: expires,
                };
                let asked = client.request_approval(new)?;
                client.set_board(Some(asked.board_id.to_string()));
                ui.say(format!("Your person decides with `hush approval approve {}`.", asked.id));
                (asked.id, Some(wait))
            }
            Self::Wait { target, timeout } => (target.number, timeout),
            Self::Show(target) => return ui.approval(&client.await_decision(target.number, Some(Duration::ZERO))?),
            Self::List { all } => return list(ui, &client.approvals(if all { DECIDED_SHOWN } else { 0 })?),
            Self::Approve(decision) => return decision.run(client, ui, true),
            Self::Deny(decision) => return decision.run(client, ui, false),
        };
        let approval = client.await_decision(id, timeout)?;
        ui.approval(&approval)?;
        Ok(approval.check()?)
    }
}

impl Decision {
    fn run(self, client: &mut Client, ui: &Ui, approved: bool) -> Result {
        let request = client.review_approval(self.target.number)?;
        if approved && request.status == ApprovalStatus::Pending {
            ui.confirm_shown(&render_approval(ui.paint_aside, &request), "Approve exactly this?")?;
        }
        let decided = client.decide(&request, approved, input::optional(self.note)?)?;
        let link = decided.invitation.map(|made| made.link.encode());
        ui.show(
            &Decided { approval: &decided.approval, link: link.as_deref().map(String::as_str) },
            |Decided { approval, link }| {
                let link = link.map(|link| format!("Send them this link privately. It works once:\n{link}\n"));
                format!("#{} is {}.\n{}", approval.id, approval.status.name(), link.unwrap_or_default())
            },
        )
    }
}

fn list(ui: &Ui, approvals: &[ApprovalView]) -> Result {
    let row = |ApprovalView { id, board, status, by, action, expires, .. }: &ApprovalView| {
        vec![
            (Ink::Number, format!("#{id}")),
            (Ink::Plain, board.clone()),
            (Ink::Name, format!("@{by}")),
            if *status == ApprovalStatus::Pending {
                (Ink::Warning, format!("until {}", when(*expires)))
            } else {
                (Ink::Faint, status.name().into())
            },
            (Ink::Strong, hush_sdk::clip(action, 100)),
        ]
    };
    ui.list(&listing("approvals", approvals), "Nothing waits for you.", &[], approvals.iter().map(row))
}
