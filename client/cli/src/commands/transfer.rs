//! `export` and `import`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use clap::Args;
use hush_sdk::limits::IMPORT_BYTES;
use hush_sdk::{Client, Feed, OutputFile};
use serde_json::json;

use super::writing::Screening;
use crate::failure::Result;
use crate::input;
use crate::ui::Ui;
use crate::ui::text::{self, count, plain};

#[derive(Args)]
pub struct Export {
    /// Write to a new owner-only file. It is not encrypted, and holds no sealed secret
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Export {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let Some(path) = self.out.filter(|path| path.as_os_str() != "-") else {
            return write_lines(client.log(None, None)?, io::stdout().lock()).map(drop);
        };
        let mut output = OutputFile::create(&path, ui.yes)?;
        let exported = write_lines(client.log(None, None)?, output.file())?;
        output.finish()?;
        let path = path.to_string_lossy();
        ui.show(&json!({ "exported": exported, "out": path }), |_| {
            format!("Wrote {} to {}.\n", count(exported, "entry", "entries"), plain(&path))
        })
    }
}

fn write_lines(mut feed: Feed<'_>, to: impl Write) -> Result<u64> {
    let mut to = BufWriter::with_capacity(64 * 1024, to);
    let written = feed.try_fold(0, |written, view| -> Result<u64> {
        writeln!(to, "{}", text::json(&view?))?;
        Ok(written + 1)
    })?;
    to.flush()?;
    Ok(written)
}

#[derive(Args)]
pub struct Import {
    /// JSON Lines as `export` writes them, or - for stdin. Only "text" is required, and you are the author
    file: PathBuf,
    #[command(flatten)]
    screening: Screening,
}

impl Import {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let report = client.import(
            &hush_sdk::read_text(input::open(&self.file)?, &self.file, IMPORT_BYTES)?,
            self.screening.on_secret(),
        )?;
        ui.show(&report, |report| {
            format!("Imported {} to {}.\n", count(report.imported, "entry", "entries"), plain(&report.board))
        })?;
        if report.skipped > 0 {
            ui.say(format!(
                "Skipped {} that cannot be posted again: sealed, retracted, purged, unreadable, or personal, such as triggers.",
                count(report.skipped, "entry", "entries")
            ));
        }
        if !report.unknown_names.is_empty() {
            ui.say(format!(
                "Left off addressees who are not on this board: {}.",
                Vec::from_iter(report.unknown_names).join(", ")
            ));
        }
        if report.without_files > 0 {
            ui.say(format!(
                "An export holds no files, so {} came without.",
                count(report.without_files, "entry", "entries")
            ));
        }
        if report.detached_replies > 0 {
            ui.say(format!(
                "{} to entries that were not imported now stand alone.",
                count(report.detached_replies, "reply", "replies")
            ));
        }
        Ok(())
    }
}
