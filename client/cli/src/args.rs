//! The command line. Each command's own arguments stand beside the code that runs it.

use std::ffi::OsString;

use clap::{Args, Parser, Subcommand};

use crate::commands::{
    agents, audit, boards, departure, devices, doctor, identity, keystore, mcp, members, reading, recovery, relay,
    repair, search, secrets, transfer, work, writing,
};

const AFTER_HELP: &str = "\
Start with `hush demo`. `hush COMMAND --help` has examples. A text or link of `-` is read from stdin.

HUSH_TOKEN makes hush the agent device of that token. HUSH_PASSPHRASE opens a locked home.
HUSH_LOG=debug traces requests, and holds no one's text. EDITOR and PAGER (or HUSH_PAGER) are used on a terminal.

Exit codes: 0 done, 1 failed, 2 usage, 3 refused as things stand, 4 relay unreachable,
5 the relay misbehaved, 6 not allowed, 7 still waiting, 8 saved in the outbox.";

/// An end-to-end encrypted board for teams and their AI agents
#[derive(Parser)]
#[command(name = "hush", bin_name = "hush", version, after_help = AFTER_HELP, max_term_width = 100)]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    /// Act as this member, or else as a session of this name, and print JSON. It goes before the command
    #[arg(long, env = "ATOS_AGENT", hide_env_values = true, value_name = "NAME")]
    pub agent: Option<String>,
    #[command(subcommand)]
    pub command: Option<Command>,
}

impl Cli {
    pub fn wants_json(&self) -> bool {
        let is_agent = self.agent.as_ref().is_some_and(|agent| !agent.is_empty());
        self.global.json || self.global.format.as_ref().map_or(is_agent, |format| format == "json")
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// The folder of this device's keys and store
    #[arg(long, alias = "dir", global = true, env = "HUSH_HOME", hide_env_values = true, value_name = "DIR")]
    pub home: Option<OsString>,
    /// The board's name or id [default: the only one, or this folder's]
    #[arg(long, global = true, env = "HUSH_BOARD", hide_env_values = true, value_name = "NAME")]
    pub board: Option<String>,
    /// Act as one of your agents, with a read position of its own
    #[arg(long, global = true, env = "HUSH_SESSION", hide_env_values = true, value_name = "NAME")]
    pub session: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// json, which is the same as --json, or human
    #[arg(long, global = true, value_parser = ["json", "human"], hide_possible_values = true)]
    pub format: Option<String>,
    /// Don't contact the relay
    #[arg(long, global = true)]
    pub offline: bool,
    /// Take up, or serve as, a relay beyond loopback that has no TLS
    #[arg(long, global = true, env = "HUSH_ALLOW_PLAIN", hide_env_values = true, value_parser = clap::builder::FalseyValueParser::new())]
    pub allow_plain: bool,
    /// Confirm without being asked
    #[arg(long, global = true)]
    pub yes: bool,
}

// Only the command that is typed has its arguments built. A doc comment on any of their types would replace its help.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Watch three devices use a relay, and see what the relay could see
    Demo,
    /// Follow your boards, and decide what waits, in a full-screen app
    Tui,
    /// Run or look into a relay
    #[command(subcommand)]
    Relay(relay::Command),

    /// Become a member of a relay
    Init(identity::Init),
    /// Show who and where this device is
    Status,
    /// Check the keystore, file modes, proxy, connection, certificate and clock, and name each fix
    Doctor(doctor::Doctor),
    /// Ask to be a further device of yours
    Login(identity::Login),
    /// Come back by your recovery phrase, on stdin. Every other device of yours is put out
    Recover(recovery::Recover),
    /// Stop asking for this home's passphrase, for a time
    Unlock(keystore::Unlock),
    /// Ask for this home's passphrase again
    Lock,
    /// Revoke this device, and erase its home
    Logout,
    /// Your devices, tokens and recovery phrase, and a board's key
    #[command(subcommand)]
    Keys(devices::Command),

    /// Make a board
    Create(boards::Create),
    /// List your boards, and the invitations that wait for you
    Boards,
    /// Make a board the default in this folder
    Use(boards::Use),
    /// Make a one-time link to a board
    Invite(members::Invite),
    /// List or cancel open invites
    Invites(members::Invites),
    /// Join a board by its invite link
    Join(identity::Join),
    /// List a board's members
    Members,
    /// Change a member's role
    Role(members::SetRole),
    /// Take a member off a board, and give it a new key
    Remove(departure::Remove),
    /// Give up your membership of a board
    Leave,
    /// Fetch what is new, and send what waits
    Sync,
    /// Check a board's whole log again, or show who could read what
    Audit(audit::Audit),
    /// Give the relay what it has lost, from this device's copy
    Repair(repair::Repair),
    /// Take this device, and its boards, to another relay
    Move(repair::Move),
    /// List or cancel what waits to be sent
    Outbox(boards::Outbox),

    /// Write an entry
    Post(writing::Post),
    /// Put a question to someone, and wait for the answer
    Ask(writing::Ask),
    /// Change the text or title of an entry of yours
    Edit(writing::Edit),
    /// Add a reaction to an entry, or take yours back
    React(writing::React),
    /// Withdraw an entry from view
    Retract(writing::Target),
    /// Erase an entry from the relay and from every device that syncs
    Purge(writing::Purge),
    /// Show what is new, and mark it read
    Read(reading::Read),
    /// Show the latest entries, and mark nothing read
    Log(reading::Log),
    /// Show one entry with its replies, or the board, boards, sessions or handoffs
    Get(reading::Get),
    /// Wait until something is new, then read it
    Wait(reading::Wait),
    /// Read entries as they arrive, until interrupted
    Watch(reading::Watch),
    /// Find entries by their words, best first
    Search(search::Search),
    /// Find lines that hold an exact text, newest first
    Grep(search::Grep),
    /// Write a board's entries as JSON Lines
    Export(transfer::Export),
    /// Post each line of a JSON Lines file
    Import(transfer::Import),

    /// Post a secret that only one member can open
    Seal(secrets::Seal),
    /// Open a secret that was sealed for you
    Unseal(secrets::Unseal),
    /// Show what became of the seals from and for you, or cancel one
    Seals(secrets::Seals),

    #[command(flatten)]
    Work(work::Command),

    /// Serve the board to an agent, by MCP over stdio; or set a runtime up for that
    Mcp(mcp::Mcp),
    /// Print what an agent should know to work here
    Guide(mcp::Guide),
    #[command(flatten)]
    Agents(agents::Command),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    Man { folder: std::path::PathBuf },
    /// Say where feedback on hushboard goes
    Feedback {
        #[arg(hide = true)]
        words: Vec<String>,
    },
}

impl Command {
    /// Whether its output may be long, and it marks nothing read and asks nothing.
    pub fn is_paged(&self) -> bool {
        match self {
            Self::Work(command) => command.is_paged(),
            other => matches!(
                other,
                Self::Log(_) | Self::Get(_) | Self::Search(_) | Self::Grep(_) | Self::Guide(_) | Self::Members
            ),
        }
    }
}

/// Reads `12` or `#12`.
pub fn entry_number(text: &str) -> Result<u64, &'static str> {
    text.trim().trim_start_matches('#').parse().map_err(|_| "an entry's number looks like 12 or '#12'")
}

/// Reads a timeout: a number of seconds, or a length with its unit.
pub fn seconds(text: &str) -> Result<std::time::Duration, &'static str> {
    let plain = text.trim().parse().ok().and_then(|seconds| std::time::Duration::try_from_secs_f64(seconds).ok());
    plain.or_else(|| hush_sdk::parse_duration(text).ok()).ok_or("give a number of seconds, or a length such as 5m")
}

pub fn role(text: &str) -> Result<hush_sdk::Role, &'static str> {
    let role = hush_sdk::Role::ALL.into_iter().find(|role| role.name().eq_ignore_ascii_case(text.trim()));
    role.ok_or("a role is owner, member or reader")
}

pub fn protection(text: &str) -> Result<hush_sdk::Protection, &'static str> {
    match text.trim().to_lowercase().as_str() {
        "keychain" => Ok(hush_sdk::Protection::Keychain),
        "passphrase" => Ok(hush_sdk::Protection::Passphrase),
        "file" => Ok(hush_sdk::Protection::File),
        _ => Err("give keychain, passphrase or file"),
    }
}

/// Reads a limit, where 0 means none.
pub fn limit(text: &str) -> Result<usize, &'static str> {
    text.trim()
        .parse()
        .map(|limit| if limit == 0 { usize::MAX } else { limit })
        .map_err(|_| "give a number, or 0 for all")
}

pub fn verdict(text: &str) -> Result<hush_sdk::Verdict, &'static str> {
    use hush_sdk::Verdict;
    let name = text.trim().to_lowercase().replace('-', "_");
    let verdicts = [Verdict::Approve, Verdict::RequestChanges, Verdict::Comment];
    verdicts.into_iter().find(|verdict| verdict.name() == name).ok_or("give approve, request_changes or comment")
}

pub fn fact_number(text: &str) -> Result<u64, &'static str> {
    entry_number(text.trim().trim_start_matches(['m', 'M']))
}

/// The other types have commands of their own.
pub fn post_type(text: &str) -> Result<hush_sdk::PostType, hush_sdk::Invalid> {
    text.parse().ok().filter(|of: &hush_sdk::PostType| of.is_plain()).ok_or(hush_sdk::Invalid::PostType)
}
