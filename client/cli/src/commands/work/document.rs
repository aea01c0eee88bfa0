//! `doc`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use hush_sdk::{Client, Revision};

use super::Limit;
use crate::args::limit;
use crate::commands::search::Lines;
use crate::commands::writing::Screening;
use crate::failure::Result;
use crate::ui::Ui;
use crate::{editor, input};

#[derive(Subcommand)]
pub enum Command {
    /// List the documents, by name
    List {
        /// Show this many, or with 0 all
        #[arg(long, value_name = "N", default_value = "100", value_parser = super::limit)]
        limit: usize,
    },
    /// Print a document's text
    Read {
        name: String,
        /// An earlier version
        #[arg(long, value_name = "V")]
        version: Option<u32>,
    },
    /// Write a whole document from stdin. If it has changed since the base, its text is printed instead
    Write {
        name: String,
        /// The version that you read, or 0 for a new document
        #[arg(long, value_name = "V", default_value = "0")]
        base_version: u32,
        /// Read this file in place of stdin
        #[arg(long, value_name = "PATH", default_value = "-", hide_default_value = true)]
        file: PathBuf,
        #[command(flatten)]
        about: About,
    },
    /// Replace one exact piece of the latest version, or without --old, change it in your editor
    Edit {
        name: String,
        #[command(flatten)]
        piece: Option<Piece>,
        #[command(flatten)]
        about: About,
    },
    /// Show a document's versions, with their diffs
    History {
        name: String,
        #[command(flatten)]
        limit: Limit,
    },
    /// Find lines in the documents
    Grep {
        #[command(flatten)]
        lines: Lines,
        /// Only this document
        name: Option<String>,
        /// Show this many lines, or with 0 all
        #[arg(long, value_name = "N", default_value = "200", value_parser = limit)]
        limit: usize,
    },
    /// Make a document the board's source of truth. Agents are told when it changes
    Pin { name: String },
    /// Have no pinned document
    Unpin,
}

#[derive(Args)]
pub struct Piece {
    /// The text to replace, which must be there exactly once
    #[arg(long, allow_hyphen_values = true, value_name = "TEXT", required = false, requires = "new")]
    old: String,
    /// What takes its place, or - to read that from stdin
    #[arg(long, allow_hyphen_values = true, value_name = "TEXT", required = false, requires = "old")]
    new: String,
}

impl Piece {
    pub fn read(self) -> Result<Revision> {
        Ok(Revision::Piece { old: self.old, new: input::text(self.new)?.to_string() })
    }
}

#[derive(Args)]
pub struct About {
    /// One line on what changed
    #[arg(long, allow_hyphen_values = true)]
    summary: Option<String>,
    #[command(flatten)]
    screening: Screening,
}

impl About {
    fn write(self, client: &mut Client, ui: &Ui, name: &str, revision: &Revision) -> Result {
        ui.standing(&client.write_document(name, revision, self.summary, self.screening.on_secret())?)
    }
}

impl Command {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        match self {
            Self::List { limit } => ui.documents(&client.documents(limit)?),
            Self::Read { name, version } => ui.show(&client.read_document(&name, version)?, |document| {
                ui.say(format!("This is v{} of #{}.", document.work.version.unwrap_or_default(), document.seq));
                ui.verbatim(document.text.as_deref().unwrap_or_default(), document.flags.contains(&"flagged"))
            }),
            Self::Write { name, base_version, file, about } => {
                let text = input::file_text(&file)?.to_string();
                about.write(client, ui, &name, &Revision::Whole { text, base: Some(base_version) })
            }
            Self::Edit { name, piece: Some(piece), about } => about.write(client, ui, &name, &piece.read()?),
            Self::Edit { name, piece: None, about } => {
                let document = client.read_document(&name, None)?;
                let base = document.work.version;
                editor::edit(ui, &document.text.unwrap_or_default(), |text| {
                    about.write(client, ui, &name, &Revision::Whole { text, base })
                })
            }
            Self::History { name, limit } => ui.history(&client.document_history(&name, limit.limit)?),
            Self::Grep { lines, name, limit } => {
                ui.document_lines(client.grep_documents(&lines.read()?, name.as_deref(), limit)?)
            }
            Self::Pin { name } => ui.standing(&client.pin(&name)?),
            Self::Unpin => ui.unpinned(client.unpin()?),
        }
    }
}
