//! `cargo bench -p hush-tests`: the figures of docs/performance.md, as Markdown tables.

mod app;
mod capacity;
mod commands;
mod corpus;
mod crowd;
mod distance;
mod fixture;
mod isolation;
mod measure;
mod peers;
mod sync;
mod throughput;
mod tools;
mod work;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

use crate::corpus::Corpus;
use crate::fixture::Fixture;

#[derive(Parser)]
struct Settings {
    /// Entries on each board
    #[arg(long, value_delimiter = ',', default_value = "1000,100000")]
    sizes: Vec<usize>,
    /// Records that a relay is filled to
    #[arg(long, value_delimiter = ',', default_value = "1000000")]
    records: Vec<usize>,
    /// JSON Lines whose "text" fields the entries are made from [default: generated words]
    #[arg(long)]
    text: Option<PathBuf>,
    /// Timed runs of each command
    #[arg(long, default_value = "31")]
    runs: usize,
    /// Run only these parts
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Sync,
    Commands,
    Work,
    Tools,
    App,
    Relay,
    Isolation,
    Peers,
    Distance,
    Connections,
    Records,
}

fn main() {
    let settings = Settings::parse();
    let wanted = |part| settings.only.is_empty() || settings.only.contains(&part);
    let mut corpus = Corpus::new(settings.text.as_deref());

    if [Part::Sync, Part::Commands, Part::Work, Part::Tools, Part::App, Part::Peers, Part::Distance]
        .into_iter()
        .any(wanted)
    {
        let boards: Vec<_> = settings.sizes.iter().map(|size| Fixture::new(*size, &mut corpus)).collect();
        if wanted(Part::Sync) {
            sync::report(&boards);
        }
        if wanted(Part::Peers) {
            peers::report(&boards[boards.len() - 1], &mut corpus, settings.runs);
        }
        if wanted(Part::Work) {
            work::report(&boards, &corpus, settings.runs);
        }
        if wanted(Part::Tools) {
            tools::report(&boards, &corpus, settings.runs);
        }
        if wanted(Part::App) {
            app::report(&boards, settings.runs);
        }
        if wanted(Part::Commands) {
            commands::report(&boards, &corpus, settings.runs);
        }
        if wanted(Part::Distance) {
            distance::report(&boards[boards.len() - 1]);
        }
    }
    if wanted(Part::Connections) {
        capacity::connections(&mut corpus);
    }
    if wanted(Part::Records) {
        capacity::records(&settings.records, &mut corpus);
    }
    if wanted(Part::Relay) {
        throughput::report(&mut corpus);
    }
    if wanted(Part::Isolation) {
        isolation::report(&mut corpus);
    }
}
