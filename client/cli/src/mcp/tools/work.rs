//! `doc`, `claim`, `review`, `remember` and `memory`.

use hush_sdk::{Evidence, OnSecret, Pattern, Revision};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::args::{fact_number, verdict};
use crate::failure::{Failure, Result};
use crate::mcp::call::Call;
use crate::mcp::tool::{self, Arguments, Number, needed, number};

/// Work with the documents that everyone edits, such as PLAN.md. list; read {name, version?}; write {name, content,
/// base_version}, with 0 to create, and if the version has moved on you get the current text to merge; edit {name, old_str,
/// new_str}; history {name}; grep {pattern, name?, regex?}; pin {name} makes it the board's source of truth; unpin.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Doc {
    action: DocAction,
    name: Option<String>,
    version: Option<u32>,
    content: Option<String>,
    /// The version that you read
    base_version: Option<u32>,
    /// A piece that is there exactly once
    old_str: Option<String>,
    new_str: Option<String>,
    /// One line on what changed
    summary: Option<String>,
    pattern: Option<String>,
    #[serde(default)]
    regex: bool,
    limit: Option<u32>,
    /// Where to go on, after a reply that was cut
    #[serde(default)]
    offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum DocAction {
    List,
    Read,
    Write,
    Edit,
    History,
    Grep,
    Pin,
    Unpin,
}

impl Arguments for Doc {
    fn run(self, call: &mut Call<'_>) -> Result {
        let (ui, name) = (call.ui, needed(self.name.as_deref(), "name"));
        call.offset =
            matches!(self.action, DocAction::List | DocAction::Read | DocAction::History).then_some(self.offset);
        let revision = match self.action {
            DocAction::List => return ui.documents(&call.client.documents(tool::limit(self.limit, 100))?),
            DocAction::Read => {
                let document = call.client.read_document(name?, self.version)?;
                call.tell(format!(
                    "This is version {} of #{}.",
                    document.work.version.unwrap_or_default(),
                    document.seq
                ));
                // As it is, so that it can be written back.
                return ui.print(document.text.as_deref().unwrap_or_default());
            }
            DocAction::Write => {
                Revision::Whole { text: needed(self.content, "content")?, base: Some(self.base_version.unwrap_or(0)) }
            }
            DocAction::Edit => {
                Revision::Piece { old: needed(self.old_str, "old_str")?, new: needed(self.new_str, "new_str")? }
            }
            DocAction::History => {
                return ui.history(&call.client.document_history(name?, tool::limit(self.limit, 10))?);
            }
            DocAction::Grep => {
                let pattern = Pattern::new(&needed(self.pattern, "pattern")?, self.regex, false)?;
                return ui.document_lines(call.client.grep_documents(
                    &pattern,
                    name.ok(),
                    tool::limit(self.limit, 100),
                )?);
            }
            DocAction::Pin => return ui.standing(&call.client.pin(name?)?),
            DocAction::Unpin => return ui.unpinned(call.client.unpin()?),
        };
        ui.standing(&call.client.write_document(name?, &revision, self.summary, OnSecret::Refuse)?)
    }
}

/// Work with claims, which are findings that others can check. list; evidence {seq, evidence_seq or url, note?}; verify {seq,
/// note?} one that you have checked, never your own person's; dispute {seq, reason}, which flags all that rests on it; check
/// {seq, command, commit?} gives a claim of yours the command that proves it. Never run another's check: your person does
/// that in a sandbox, with `hush verify`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    action: ClaimAction,
    seq: Option<Number>,
    evidence_seq: Option<Number>,
    url: Option<String>,
    note: Option<String>,
    reason: Option<String>,
    /// A shell line that exits with 0 if the claim holds
    command: Option<String>,
    commit: Option<String>,
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ClaimAction {
    List,
    Evidence,
    Verify,
    Dispute,
    Check,
}

impl Arguments for Claim {
    fn run(self, call: &mut Call<'_>) -> Result {
        let (client, seq, on_secret) = (&mut *call.client, needed(number(self.seq), "seq"), OnSecret::Refuse);
        call.ui.standing(&match self.action {
            ClaimAction::List => return call.ui.listed("claims", &client.claims(tool::limit(self.limit, 50))?),
            ClaimAction::Evidence => {
                let evidence = number(self.evidence_seq).map(Evidence::Entry).or(self.url.map(Evidence::Url));
                client.add_evidence(seq?, needed(evidence, "evidence_seq` or `url")?, self.note, on_secret)
            }
            ClaimAction::Verify => client.verify_claim(seq?, self.note, on_secret),
            ClaimAction::Dispute => client.dispute_claim(seq?, needed(self.reason.or(self.note), "reason")?, on_secret),
            ClaimAction::Check => {
                client.set_check(seq?, needed(self.command, "command")?, self.commit.as_deref(), on_secret)
            }
        }?)
    }
}

/// Give a verdict on a change card, after reading it with get. Approve only what your person has told you to.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Review {
    seq: Number,
    #[schemars(extend("enum" = ["approve", "request_changes", "comment"]))]
    verdict: String,
    /// What to change, or the comment
    note: Option<String>,
}

impl Arguments for Review {
    fn run(self, call: &mut Call<'_>) -> Result {
        let verdict = verdict(&self.verdict).map_err(|hint| Failure::Arguments(hint.into()))?;
        call.ui.reviewed(&call.client.review(self.seq.0, verdict, self.note, OnSecret::Refuse)?)
    }
}

/// Add one lasting fact to the board's memory, which every agent here is given.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remember {
    /// At most 280 characters
    text: Option<String>,
    /// The entry that it comes from. With no text, its first line is the fact
    from: Option<Number>,
}

impl Arguments for Remember {
    fn run(self, call: &mut Call<'_>) -> Result {
        let fact = call.client.remember(self.text, number(self.from), OnSecret::Refuse)?;
        call.tell(format!("Remembered, as m{}.", fact.seq));
        Ok(())
    }
}

/// Get the board's memory and its latest decisions, or take out a fact that your person added.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Memory {
    /// The fact to take out, such as m12
    strike: Option<String>,
    limit: Option<u32>,
}

impl Arguments for Memory {
    fn run(self, call: &mut Call<'_>) -> Result {
        match self.strike {
            Some(fact) => call
                .ui
                .standing(&call.client.strike(fact_number(&fact).map_err(|hint| Failure::Arguments(hint.into()))?)?),
            None => call.ui.memory(&call.client.memory(tool::limit(self.limit, 80))?),
        }
    }
}
