//! The `hush` command. It parses and renders; every operation is in `hush_sdk` or `hush_relay`.

mod args;
mod commands;
mod failure;
mod input;
mod mcp;
mod prompt;
mod ui;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::args::Cli;
use crate::failure::Failure;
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
        Err(usage) => usage.exit(),
    }
}

/// The help of every command, as the Markdown of docs/commands.md.
pub fn reference() -> String {
    fn describe(command: &clap::Command, path: &str, page: &mut String) {
        let own = command.clone().bin_name(path).term_width(100).disable_help_flag(true).disable_help_subcommand(true);
        let mut built = own.clone();
        let help = built.render_long_help().to_string();
        let lines: Vec<_> = help.lines().map(str::trim_end).collect();
        page.push_str(&format!("\n## {path}\n\n```text\n{}\n```\n", lines.join("\n").trim_end()));
        // Those that have been built have the options of `hush` itself too.
        let parent = if own.has_subcommands() { own } else { built };
        parent.get_subcommands().for_each(|inner| describe(inner, &format!("{path} {}", inner.get_name()), page));
    }
    let mut page = "# Commands\n\nThis page is generated from the help text. The options of `hush` itself work with every command.\n".to_owned();
    describe(&Cli::command(), "hush", &mut page);
    page
}
