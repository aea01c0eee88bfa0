//! `recap`, `ls` and `cat`.

use clap::Args;
use hush_sdk::{Client, Node};

use super::say_if_more;
use crate::args::limit;
use crate::commands::listing;
use crate::failure::Result;
use crate::ui::Ui;
use crate::ui::text::{Ink, lines, when};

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
        let row = |Node { path, about, author, time, headline }: &Node| {
            let long = [
                (Ink::Plain, about.clone()),
                (Ink::Name, author.as_ref().map(|author| format!("@{author}"))),
                (Ink::Faint, time.map(when)),
                (Ink::Plain, headline.clone()),
            ];
            let long = long.into_iter().filter(|_| self.long).map(|(ink, text)| (ink, text.unwrap_or_default()));
            [(Ink::Plain, path.clone())].into_iter().chain(long).collect()
        };
        ui.list(&found, "Nothing is there.", &[], found.entries.iter().map(row))?;
        say_if_more(ui, found.more);
        Ok(())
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
