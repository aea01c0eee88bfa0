//! The commands of shared work.

pub mod change;
mod claim;
mod config;
mod document;
mod mail;
pub mod memory;
mod overview;
mod sop;
mod task;
pub mod team;

use std::path::PathBuf;

use clap::{Args, Subcommand};
use hush_sdk::{Client, Found};

use crate::args::limit;
use crate::failure::Result;
use crate::input;
use crate::ui::Ui;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Say that you are on an entry, have done it, or let it go
    Handle(task::Handle),
    /// Tasks, which everyone edits in place
    #[command(subcommand)]
    Task(task::Command),
    /// Documents, which everyone edits in place
    #[command(subcommand)]
    Doc(document::Command),
    /// Claims: their evidence, and verdicts on them
    #[command(subcommand)]
    Claim(claim::Command),
    /// Give a claim of yours the command that proves it by exiting 0
    Check(claim::Check),
    /// Run the check of another member's claim in a sandbox, and verify or dispute the claim
    Verify(claim::Verify),
    /// Describe this repository's new commits as a change card
    Card(change::Card),
    /// Give a verdict on a change card
    Review(change::Review),
    /// Have git post a change card for each push
    #[command(subcommand)]
    Hooks(change::Hooks),
    /// Add a short fact to the board's memory
    Remember(memory::Remember),
    /// Show the board's memory and its latest decisions
    Memory(memory::Memory),
    /// Share a summary with its claims, decisions, tasks and files. Without --yes, it is a preview
    Publish(memory::Publish),
    /// Show what has happened lately, and mark nothing read
    Recap(overview::Recap),
    /// List the board as a tree: state.md, files/ and log/
    Ls(overview::Ls),
    /// Print files of that tree
    Cat(overview::Cat),
    /// Mail, with subjects and an inbox. The whole board can read it
    #[command(subcommand)]
    Mail(mail::Command),
    /// Standard operating procedures, which are the documents under sops/
    #[command(subcommand)]
    Sop(sop::Command),
    /// Settings that the board shares
    #[command(subcommand)]
    Config(config::Command),
    /// Members and their sessions, with job titles
    #[command(subcommand)]
    Team(team::Command),
}

impl Command {
    pub fn is_paged(&self) -> bool {
        use document::Command as Doc;
        use task::Command as Task;
        matches!(
            self,
            Self::Recap(_)
                | Self::Ls(_)
                | Self::Cat(_)
                | Self::Doc(Doc::List { .. } | Doc::Read { .. } | Doc::History { .. } | Doc::Grep { .. })
                | Self::Task(Task::List { .. } | Task::Get(_) | Task::History { .. } | Task::Search { .. })
        )
    }

    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        match self {
            Self::Handle(handle) => handle.run(client, ui),
            Self::Task(command) => command.run(client, ui),
            Self::Doc(command) => command.run(client, ui),
            Self::Claim(command) => command.run(client, ui),
            Self::Check(check) => check.run(client, ui),
            Self::Verify(verify) => verify.run(client, ui),
            Self::Card(card) => card.run(client, ui),
            Self::Review(review) => review.run(client, ui),
            Self::Hooks(command) => command.run(client, ui),
            Self::Remember(remember) => remember.run(client, ui),
            Self::Memory(memory) => memory.run(client, ui),
            Self::Publish(publish) => publish.run(client, ui),
            Self::Recap(recap) => recap.run(client, ui),
            Self::Ls(ls) => ls.run(client, ui),
            Self::Cat(cat) => cat.run(client, ui),
            Self::Mail(command) => command.run(client, ui),
            Self::Sop(command) => command.run(client, ui),
            Self::Config(command) => command.run(client, ui),
            Self::Team(command) => command.run(client, ui),
        }
    }
}

#[derive(Args)]
pub struct Limit {
    /// Show this many, or with 0 all
    #[arg(long, value_name = "N", default_value = "20", value_parser = limit)]
    limit: usize,
}

#[derive(Args)]
pub struct Body {
    /// Its text, or - to read that from stdin
    #[arg(long, visible_alias = "description", allow_hyphen_values = true, value_name = "TEXT")]
    body: Option<String>,
    /// A file that holds its text
    #[arg(long, value_name = "PATH", conflicts_with = "body")]
    body_file: Option<PathBuf>,
}

impl Body {
    pub fn read(self) -> Result<Option<String>> {
        match self.body_file {
            Some(path) => Ok(Some(input::file_text(&path)?.trim_end_matches('\n').into())),
            None => input::optional(self.body),
        }
    }
}

fn show_found(ui: &Ui, found: &Found) -> Result {
    ui.found(found, false).map(|()| ui.remark_if_more(found.more))
}
