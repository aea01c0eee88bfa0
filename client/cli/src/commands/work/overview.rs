//! `recap`, `ls` and `cat`.

use clap::Args;
use hush_sdk::Client;

use crate::args::limit;
use crate::failure::Result;
use crate::ui::Ui;
use crate::ui::listing;
use crate::ui::text::lines;

#[derive(Args)]
pub struct Recap {
    /// From a date, a time, or an age such as 2h [default: 24h]
    #[arg(long, value_name = "T")]
    since: Option<String>,
}

impl Recap {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        ui.show(&client.recap(self.since.as_deref().map(hush_sdk::parse_since).transpose()?)?, |recap| {
            lines(&recap.text)
        })
    }
}

#[derive(Args)]
pub struct Ls {
    /// files/ lists the documents, files/NAME the versions of one, and log/ the entries, newest first
    #[arg(default_value = "/")]
    path: String,
    /// Add versions, sizes, authors, times and first words
    #[arg(long, short)]
    long: bool,
    /// In log/, from a date, a time, or an age such as 2h
    #[arg(long, value_name = "T")]
    since: Option<String>,
    /// Show this many, or with 0 all
    #[arg(long, value_name = "N", default_value = "50", value_parser = limit)]
    limit: usize,
}

impl Ls {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let found = client.ls(&self.path, self.since.as_deref().map(hush_sdk::parse_since).transpose()?, self.limit)?;
        ui.tree(&found, self.long)
    }
}

#[derive(Args)]
pub struct Cat {
    /// state.md, files/NAME, files/NAME@vN or log/N.md
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<String>,
}

impl Cat {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let pages = client.cat(&self.paths)?;
        ui.show(&listing("files", &pages), |_| {
            pages.iter().fold(String::new(), |out, page| {
                let separator = if out.is_empty() || out.ends_with('\n') { "" } else { "\n" };
                out + separator + &ui.verbatim(&page.text, page.flagged)
            })
        })
    }
}
