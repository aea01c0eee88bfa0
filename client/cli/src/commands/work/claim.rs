//! `claim`, `check` and `verify`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use hush_sdk::{Client, Evidence};

use super::Limit;
use crate::args::{entry_number, seconds};
use crate::commands::writing::{Screening, Target};
use crate::failure::Result;
use crate::input;
use crate::ui::Ui;
use crate::ui::text::{Ink, plain};

#[derive(Subcommand)]
pub enum Command {
    /// List the claims, newest first
    List(Limit),
    /// Point to what supports a claim
    #[command(group = clap::ArgGroup::new("source").required(true).args(["from", "url"]))]
    Evidence {
        #[command(flatten)]
        remark: Remark,
        /// An entry, such as a log that you posted
        #[arg(long, value_name = "N", value_parser = entry_number)]
        from: Option<u64>,
        /// A web address
        #[arg(long)]
        url: Option<String>,
    },
    /// Say that you have checked another member's claim, and that it holds
    Verify(Remark),
    /// Say why a claim is wrong. All that depends on it is flagged stale
    #[command(mut_arg("note", |note| note.required(true).value_name("REASON")))]
    Dispute(Remark),
    /// The same as `hush check`
    Check(Check),
}

#[derive(Args)]
pub struct Remark {
    #[command(flatten)]
    target: Target,
    #[arg(allow_hyphen_values = true)]
    note: Option<String>,
    #[command(flatten)]
    screening: Screening,
}

impl Remark {
    fn read(self) -> Result<(u64, Option<String>, hush_sdk::OnSecret)> {
        Ok((self.target.number, input::optional(self.note)?, self.screening.on_secret()))
    }
}

impl Command {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let claim = match self {
            Self::List(limit) => return ui.listed("claims", &client.claims(limit.limit)?),
            Self::Check(check) => return check.run(client, ui),
            Self::Evidence { remark, from, url } => {
                let (seq, note, on_secret) = remark.read()?;
                client.add_evidence(
                    seq,
                    from.map_or(Evidence::Url(url.unwrap_or_default()), Evidence::Entry),
                    note,
                    on_secret,
                )
            }
            Self::Verify(remark) => {
                remark.read().map(|(seq, note, on_secret)| client.verify_claim(seq, note, on_secret))?
            }
            Self::Dispute(remark) => remark
                .read()
                .map(|(seq, note, on_secret)| client.dispute_claim(seq, note.unwrap_or_default(), on_secret))?,
        };
        ui.standing(&claim?)
    }
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    target: Target,
    /// A shell line, in quotes, run from the top of the repository
    #[arg(allow_hyphen_values = true)]
    command: String,
    /// The commit to run it at [default: this repository's HEAD]
    #[arg(long)]
    commit: Option<String>,
    #[command(flatten)]
    screening: Screening,
}

impl Check {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let (seq, command) = (self.target.number, input::text(self.command)?.to_string());
        ui.standing(&client.set_check(seq, command, self.commit.as_deref(), self.screening.on_secret())?)?;
        ui.say(format!("Other members can now run `hush verify {seq}`, in a repository that has the commit."));
        Ok(())
    }
}

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    target: Target,
    /// Let the check read this folder too, such as a toolchain's
    #[arg(long, value_name = "DIR")]
    allow: Vec<PathBuf>,
    /// Give up, with no verdict, after this long
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds)]
    timeout: Duration,
}

impl Verify {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let plan = client.plan_verification(self.target.number, &self.allow)?;
        let place = plan.commit.as_ref().map_or("in an empty folder".into(), |commit| format!("at commit {commit}"));
        ui.say(format!("@{} claims: {}", plan.claim.by(), plan.claim.headline()));
        ui.say(format!("Their check runs {place}, with no network and none of your files."));
        ui.confirm_shown(&crate::ui::text::command(ui.paint_aside, &plan.command), "Run it?")?;
        let show = |line: &str| {
            if !ui.json {
                ui.aside(&format!("{} {}", ui.paint_aside.ink(Ink::Faint, "│"), plain(line)));
            }
        };
        ui.standing(&client.run_verification(plan, self.timeout, show)?)
    }
}
