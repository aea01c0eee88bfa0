//! The agent runtimes that can start an MCP server, and adding one to their configuration.

use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use toml_edit::{DocumentMut, Item, Table};

const SERVER: &str = "hush";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runtime {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    Attocode,
}

impl Runtime {
    pub const ALL: [Self; 5] = [Self::ClaudeCode, Self::ClaudeDesktop, Self::Codex, Self::Cursor, Self::Attocode];

    pub fn name(self) -> &'static str {
        ["claude-code", "claude-desktop", "codex", "cursor", "attocode"][self as usize]
    }

    /// Where it keeps the servers of all of a user's projects.
    pub(super) fn config(self) -> Option<PathBuf> {
        let user = directories::BaseDirs::new()?;
        let moved = |variable| std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
        Some(match self {
            Self::ClaudeCode => moved("CLAUDE_CONFIG_DIR").unwrap_or(user.home_dir().into()).join(".claude.json"),
            Self::ClaudeDesktop => user.config_dir().join("Claude/claude_desktop_config.json"),
            Self::Codex => moved("CODEX_HOME").unwrap_or(user.home_dir().join(".codex")).join("config.toml"),
            Self::Cursor => user.home_dir().join(".cursor/mcp.json"),
            Self::Attocode => user.home_dir().join(".attocode/mcp.json"),
        })
    }

    /// The configuration with this server's command in it, and all else as it was. An error never quotes
    /// the file, which may hold other servers' keys.
    pub(super) fn merge(self, config: &str, program: &Path, arguments: &[String]) -> Result<String, String> {
        let program = program.to_string_lossy().into_owned();
        match self {
            Self::Codex => merge_toml(config, program, arguments),
            Self::Attocode => merge_json(config, "servers", program, arguments),
            _ => merge_json(config, "mcpServers", program, arguments),
        }
    }
}

fn merge_json(config: &str, key: &str, program: String, arguments: &[String]) -> Result<String, String> {
    let root = CstRootNode::parse(config, &ParseOptions::default())
        .map_err(|error| format!("its JSON is broken at line {}", error.line_display()))?;
    let server =
        root.object_value_or_create().and_then(|root| root.object_value_or_create(key)?.object_value_or_create(SERVER));
    let server = server.ok_or(format!("it, or its \"{key}\", is not an object"))?;
    let arguments = CstInputValue::Array(arguments.iter().cloned().map(CstInputValue::String).collect());
    for (name, value) in [("command", CstInputValue::String(program)), ("args", arguments)] {
        match server.get(name) {
            Some(present) => present.set_value(value),
            None => drop(server.append(name, value)),
        }
    }
    Ok(root.to_string())
}

fn merge_toml(config: &str, program: String, arguments: &[String]) -> Result<String, String> {
    let mut document: DocumentMut =
        config.parse().map_err(|error: toml_edit::TomlError| format!("its TOML is broken: {}", error.message()))?;
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(Item::Table(implicit));
    let empty =
        if servers.is_inline_table() { toml_edit::value(toml_edit::InlineTable::new()) } else { toml_edit::table() };
    let server =
        servers.as_table_like_mut().and_then(|servers| servers.entry(SERVER).or_insert(empty).as_table_like_mut());
    let server = server.ok_or("its mcp_servers is not a table")?;
    server.insert("command", toml_edit::value(program));
    server.insert("args", toml_edit::value(toml_edit::Array::from_iter(arguments)));
    // toml_edit writes LF, except inside a string.
    let merged = document.to_string();
    Ok(if config.contains("\r\n") { merged.replace("\r\n", "\n").replace('\n', "\r\n") } else { merged })
}
