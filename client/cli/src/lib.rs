//! The `hush` command. It parses and renders; every operation is in `hush_sdk` or `hush_relay`.

mod args;
mod commands;
mod editor;
mod failure;
mod help;
mod input;
mod log;
mod mcp;
mod prompt;
mod tui;
mod ui;

use std::process::ExitCode;

use clap::Parser;

use crate::args::Cli;
use crate::failure::Failure;
pub use crate::help::reference;
use crate::ui::Ui;

pub fn main() -> ExitCode {
    match Cli::try_parse() {
        Ok(cli) => {
            let ui = Ui::new(cli.wants_json(), cli.global.yes);
            ui.conclude(commands::run(cli.command, &commands::Context::new(cli.global, cli.agent, ui.clone())))
        }
        Err(usage) if usage.use_stderr() && std::env::args_os().any(|arg| arg == "--json") => {
            Ui::new(true, false).conclude(Err(Failure::from(usage)))
        }
        Err(usage) => help::command().try_get_matches().err().unwrap_or(usage).exit(),
    }
}
