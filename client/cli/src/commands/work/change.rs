//! `card`, `review`, `hooks`, and the handoffs' gate.

use std::path::Path;

use clap::{Args, Subcommand};
use hush_sdk::{Client, Error, Listed, NewCard, OnSecret, Verdict};
use serde_json::json;

use crate::commands::writing::{Screening, Target};
use crate::failure::{Failure, Result};
use crate::input;
use crate::ui::Ui;
use crate::ui::text::{lines, plain};

#[derive(Args)]
pub struct Card {
    /// What changed [default: the last commit's subject]
    #[arg(allow_hyphen_values = true)]
    text: Option<String>,
    /// Post it. Without this, it is only shown
    #[arg(long)]
    post: bool,
    /// The commits, as in main..HEAD [default: those not yet pushed, or else the last]
    #[arg(long)]
    range: Option<String>,
    /// Attach the diff, which everyone on the board can then read
    #[arg(long)]
    diff: bool,
    /// The address of its pull request
    #[arg(long, value_name = "URL")]
    pr: Option<String>,
    #[command(flatten)]
    screening: Screening,
}

impl Card {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let Self { text, post, range, diff, pr: url, screening } = self;
        let card = client.draft_card(NewCard {
            text: input::optional(text)?,
            range,
            diff,
            url,
            on_secret: screening.on_secret(),
        })?;
        if post {
            return ui.entry(&client.post_card(card)?);
        }
        ui.show(&card, |card| {
            [Some(&card.text), card.diff.as_ref()].into_iter().flatten().map(|text| lines(text)).collect()
        })?;
        ui.say("Nothing was posted: add --post.");
        Ok(())
    }
}

#[derive(Args)]
pub struct Review {
    #[command(flatten)]
    target: Target,
    /// approve, request_changes or comment
    #[arg(value_parser = crate::args::verdict)]
    verdict: Verdict,
    /// What to change, or the comment
    #[arg(allow_hyphen_values = true)]
    note: Option<String>,
    #[command(flatten)]
    screening: Screening,
}

impl Review {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        ui.reviewed(&client.review(
            self.target.number,
            self.verdict,
            input::optional(self.note)?,
            self.screening.on_secret(),
        )?)
    }
}

#[derive(Subcommand)]
pub enum Hooks {
    /// Install a pre-push hook that posts commits and file names. One that is there already still runs
    Install(Diff),
    /// Take that hook away
    Remove,
    /// What the hook runs, with git's lines on stdin
    PrePush(Diff),
}

#[derive(Args)]
pub struct Diff {
    /// Post each diff too, which everyone on the board can then read
    #[arg(long)]
    diff: bool,
}

impl Hooks {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let shown = |path: &Path| plain(&path.to_string_lossy()).into_owned();
        match self {
            Self::Install(Diff { diff }) => {
                let program = std::env::current_exe().map_err(Error::file("this program".as_ref()))?;
                let hook = client.install_hook(&program, diff)?;
                ui.show(&hook, |hook| format!("Wrote {}.\n", shown(&hook.path)))?;
                ui.say(format!(
                    "Each push now posts its commits and file names, {}.",
                    if diff { "and its diff" } else { "and no code" }
                ));
                hook.kept.iter().for_each(|kept| ui.say(format!("Your earlier hook runs first, as {}.", shown(kept))));
                Ok(())
            }
            Self::Remove => {
                let removed = client.remove_hook()?;
                let said = removed
                    .as_ref()
                    .map_or("No hook of hush's is there.\n".into(), |path| format!("Removed {}.\n", shown(path)));
                ui.show(&json!({ "removed": removed.is_some() }), |_| said)
            }
            Self::PrePush(Diff { diff }) => {
                let entries = client.post_pushed(&input::file_text(Path::new("-"))?, diff)?;
                let said = entries.iter().map(|card| format!("hush: posted #{} to {}\n", card.seq, plain(&card.board)));
                ui.show(&crate::ui::listing("entries", &entries), |_| said.collect())
            }
        }
    }
}

// What `post` takes for the queue of handoffs.
#[derive(Args)]
#[group(multiple = false, conflicts_with_all = ["own", "file", "to", "title", "data", "id", "resolves", "supersedes", "depends_on"])]
pub struct Gate {
    /// Close the handoff that --reply names: it is on main, as this commit
    #[arg(long, value_name = "COMMIT", requires = "reply")]
    landed: Option<String>,
    /// Close the handoff that --reply names: it failed, for this reason
    #[arg(long, value_name = "WHY", requires = "reply", allow_hyphen_values = true)]
    failed: Option<String>,
    /// Close the handoffs that are on this repository's origin/main, as it was last fetched
    #[arg(long, conflicts_with_all = ["reply", "text"])]
    sweep: bool,
}

impl Gate {
    pub fn is_used(&self) -> bool {
        self.sweep || self.landed.is_some() || self.failed.is_some()
    }

    pub fn run(
        self,
        client: &mut Client,
        ui: &Ui,
        reply: Option<u64>,
        text: Option<String>,
        on_secret: OnSecret,
    ) -> Result {
        match (reply, self.landed, self.failed) {
            (Some(seq), Some(commit), _) => ui.standing(&client.land(seq, &commit, text, on_secret)?),
            (Some(seq), _, Some(why)) => ui.standing(&client.fail(seq, why, text, on_secret)?),
            (None, None, None) => ui.listed("handoffs", &Listed { entries: client.sweep()?, more: false }),
            _ => Err(Failure::Usage("name the handoff with --reply".into())),
        }
    }
}

pub fn handoffs(client: &mut Client, ui: &Ui) -> Result {
    ui.listed("handoffs", &client.handoffs(usize::MAX)?)
}
