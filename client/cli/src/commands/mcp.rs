//! `mcp`, `mcp install` and `guide`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use hush_sdk::{AgentScope, Client, Error, Install, Installed, Runtime};
use serde_json::json;

use super::Context;
use crate::failure::Result;
use crate::mcp::{self, ToolSet, guide};
use crate::ui::Ui;
use crate::ui::text::plain;

#[derive(Args)]
pub struct Mcp {
    /// Which tools to serve
    #[arg(long, global = true, value_enum, default_value_t, value_name = "SET")]
    tools: ToolSet,
    #[command(subcommand)]
    command: Option<McpCommand>,
}

#[derive(Subcommand)]
enum McpCommand {
    /// Give an agent runtime a device of its own, and add `hush mcp` to its configuration
    Install(Installation),
}

#[derive(Args)]
struct Installation {
    #[arg(ignore_case = true, value_parser = PossibleValuesParser::new(Runtime::ALL.map(Runtime::name)).map(runtime))]
    runtime: Runtime,
    /// The boards that it may read and write [default: your only one]
    #[arg(long, value_name = "BOARD", num_args = 1.., value_delimiter = ',')]
    only: Vec<String>,
    /// How long its device lasts [default: until it is revoked]
    #[arg(long, value_name = "TIME")]
    expires: Option<String>,
    /// The file to add it to, such as a project's .mcp.json [default: the runtime's, for all projects]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

fn runtime(name: String) -> Runtime {
    Runtime::ALL.into_iter().find(|runtime| runtime.name().eq_ignore_ascii_case(&name)).expect("clap has checked it")
}

impl Mcp {
    pub fn run(self, context: &Context) -> Result {
        match self.command {
            None => mcp::serve(self.tools, context.clone()),
            Some(McpCommand::Install(installation)) => {
                context.with_client(|client, ui| installation.run(client, ui, self.tools))
            }
        }
    }
}

impl Installation {
    fn run(self, client: &mut Client, ui: &Ui, tools: ToolSet) -> Result {
        let Self { runtime, only, expires, config } = self;
        let scope = AgentScope::typed(only, expires.as_deref())?;
        let program = std::env::current_exe().map_err(Error::file("this program".as_ref()))?;
        let arguments = if tools == ToolSet::Atos { vec!["--tools".into(), "atos".into()] } else { Vec::new() };
        let installed = client.install(Install { runtime, scope, config, program, arguments })?;
        ui.show(&installed, |Installed { config, boards, .. }| {
            plain(&format!("Added hush to {}, for {}.", config.display(), boards.join(", "))).into_owned() + "\n"
        })?;
        ui.say(format!(
            "Restart {} to load it. `hush keys revoke {:.12}` takes its access away.",
            runtime.name(),
            installed.device.id
        ));
        Ok(())
    }
}

#[derive(Args)]
pub struct Guide {
    /// Print it as a SKILL.md, for a runtime's skills folder
    #[arg(long)]
    skill: bool,
    /// Print one of the prompts that the MCP server offers
    #[arg(long, value_name = "NAME", conflicts_with = "skill", value_parser = PossibleValuesParser::new(guide::PROMPTS.map(|prompt| prompt.name)))]
    template: Option<String>,
    /// Which tools to describe
    #[arg(long, value_enum, default_value_t, value_name = "SET")]
    tools: ToolSet,
}

impl Guide {
    pub fn run(self, ui: &Ui) -> Result {
        let text = match guide::PROMPTS.iter().find(|prompt| Some(prompt.name) == self.template.as_deref()) {
            Some(prompt) => prompt.text(self.tools),
            None if self.skill => guide::skill(self.tools),
            None => guide::guide(self.tools),
        };
        ui.show(&json!({ "text": text }), |_| text.clone())
    }
}
