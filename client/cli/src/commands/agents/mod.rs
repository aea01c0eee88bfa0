//! The commands of agents, and of the people who run them.

mod approval;
mod dispatch;
mod host;
mod people;
mod session;
mod timers;

use clap::Subcommand;
use hush_sdk::Client;

use crate::failure::Result;
use crate::ui::Ui;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Rename a session, say what it is doing, or end it
    #[command(subcommand)]
    Session(session::Command),
    /// Take the mail of every board: what is addressed to you, answers you, or was triggered
    Mailbox(session::Mailbox),
    /// Take an agent runtime's lifecycle event on stdin, and set that session's status
    Hook,
    /// Ask your person before acting, or decide what your agents ask
    #[command(subcommand)]
    Approval(approval::Command),
    /// Rules that put a prompt in your agents' mailbox when something happens
    #[command(subcommand)]
    Trigger(timers::Trigger),
    /// Tasks that are posted at set times
    #[command(subcommand)]
    Schedule(timers::Schedule),
    /// Start a command for each piece of mail, in a session of its own, with the mail on stdin
    Dispatch(dispatch::Dispatch),
    /// Write to someone on a board for the two of you
    Dm(people::Dm),
    /// The people who share a board with you
    People(people::People),
    /// Others' agents and machines, and your own agents' profile
    #[command(subcommand)]
    Agents(people::Agents),
    /// Offer this machine to the board. Each command runs as you, once you have approved it
    Host(host::Host),
}

impl Command {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        match self {
            Self::Session(command) => command.run(client, ui),
            Self::Mailbox(mailbox) => mailbox.run(client, ui),
            Self::Hook => session::hook(client, ui),
            Self::Approval(command) => command.run(client, ui),
            Self::Trigger(command) => command.run(client, ui),
            Self::Schedule(command) => command.run(client, ui),
            Self::Dispatch(dispatch) => dispatch.run(client, ui),
            Self::Dm(dm) => dm.run(client, ui),
            Self::People(people) => people.run(client, ui),
            Self::Agents(command) => command.run(client, ui),
            Self::Host(host) => host.run(client, ui),
        }
    }
}
