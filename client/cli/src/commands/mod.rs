//! Each command: read its arguments, call the sdk, show the result.

pub mod agents;
pub mod audit;
pub mod boards;
pub mod demo;
pub mod departure;
pub mod devices;
pub mod doctor;
pub mod identity;
pub mod keystore;
pub mod mcp;
pub mod members;
pub mod reading;
pub mod recovery;
pub mod relay;
pub mod repair;
pub mod search;
pub mod secrets;
pub mod transfer;
pub mod work;
pub mod writing;

use hush_sdk::{Client, Observer, Options};
use tracing_subscriber::filter::LevelFilter;

use crate::args::{Command, Global};
use crate::failure::Result;
use crate::help;
use crate::help::FEEDBACK;
use crate::ui::Ui;

#[derive(Clone)]
pub struct Context {
    global: Global,
    agent: Option<String>,
    pub ui: Ui,
}

impl Context {
    pub fn new(global: Global, agent: Option<String>, ui: Ui) -> Self {
        Self { global, agent: agent.filter(|agent| !agent.is_empty()), ui }
    }

    /// The same, with all that it would print going to another place.
    pub fn with_ui(&self, ui: Ui) -> Self {
        Self { ui, ..self.clone() }
    }

    pub fn board(&self) -> Option<String> {
        self.global.board.clone().filter(|board| !board.is_empty())
    }

    /// An empty variable is taken as one that is not set.
    fn options(&self) -> Result<Options> {
        let Global { home, session, offline, .. } = &self.global;
        Ok(Options {
            home: home.clone().filter(|home| !home.is_empty()).map(Into::into),
            board: self.board(),
            folder: std::env::current_dir().ok(),
            session: session
                .as_ref()
                .filter(|session| !session.is_empty())
                .map(|session| session.parse())
                .transpose()?,
            token: std::env::var("HUSH_TOKEN").ok().filter(|token| !token.is_empty()).map(Into::into),
            offline: *offline,
            allow_plain: self.global.allow_plain,
            observer: Box::new(self.ui.clone()),
        })
    }

    pub fn open(&self) -> Result<Client> {
        self.open_with(Box::new(self.ui.clone()), false)
    }

    pub fn open_with(&self, observer: Box<dyn Observer>, offline: bool) -> Result<Client> {
        let mut client =
            Client::open(Options { observer, offline: offline || self.global.offline, ..self.options()? })?;
        if let Some(agent) = &self.agent {
            client.act_as(agent.parse()?)?;
        }
        Ok(client)
    }

    /// Runs a command on this home's device, then says what waits to be read.
    fn with_client(&self, command: impl FnOnce(&mut Client, &Ui) -> Result) -> Result {
        let mut client = self.open()?;
        command(&mut client, &self.ui)?;
        // The command has succeeded, whatever becomes of this.
        let _ = client.announce();
        Ok(())
    }
}

pub fn run(command: Option<Command>, context: &Context) -> Result {
    crate::log::start(matches!(&command, Some(Command::Relay(relay::Command::Serve(_)))).then_some(LevelFilter::INFO));
    let Some(command) = command else { return identity::greet(context) };
    if command.is_paged() {
        context.ui.page();
    }
    match command {
        Command::Tui => crate::tui::run(context),
        Command::Completions { shell } => context.ui.print(&help::completions(shell)),
        Command::Man { folder } => Ok(help::write_man_pages(&folder).map_err(hush_sdk::Error::file(&folder))?),
        Command::Demo => demo::run(&context.ui),
        Command::Relay(command) => command.run(&context.ui, context.global.allow_plain),
        Command::Doctor(doctor) => doctor.run(context),
        Command::Init(init) => init.run(context),
        Command::Login(login) => login.run(context),
        Command::Join(join) => join.run(context),
        Command::Status => context.with_client(identity::status),
        Command::Recover(recover) => recover.run(context),
        Command::Unlock(unlock) => unlock.run(context),
        Command::Lock => keystore::lock(context),
        Command::Logout => keystore::logout(context),
        Command::Keys(command) => command.run(context),
        Command::Audit(audit) => context.with_client(|client, ui| audit.run(client, ui)),
        Command::Create(create) => context.with_client(|client, ui| create.run(client, ui)),
        Command::Boards => context.with_client(|client, ui| ui.boards(&client.boards(None)?, &client.invitations()?)),
        Command::Use(board) => context.with_client(|client, ui| board.run(client, ui)),
        Command::Sync => context.with_client(|client, ui| ui.boards(&client.sync()?, &client.invitations()?)),
        Command::Repair(repair) => context.with_client(|client, ui| repair.run(client, ui)),
        Command::Move(to) => context.with_client(|client, ui| to.run(client, ui)),
        Command::Outbox(outbox) => context.with_client(|client, ui| outbox.run(client, ui)),
        Command::Invite(invite) => context.with_client(|client, ui| invite.run(client, ui)),
        Command::Invites(invites) => context.with_client(|client, ui| invites.run(client, ui)),
        Command::Members => context.with_client(|client, ui| ui.members(&client.members()?)),
        Command::Role(role) => context.with_client(|client, ui| role.run(client, ui)),
        Command::Remove(remove) => context.with_client(|client, ui| remove.run(client, ui)),
        Command::Leave => context.with_client(departure::leave),
        Command::Post(post) => context.with_client(|client, ui| post.run(client, ui)),
        Command::Ask(ask) => context.with_client(|client, ui| ask.run(client, ui)),
        Command::Edit(edit) => context.with_client(|client, ui| edit.run(client, ui)),
        Command::React(react) => context.with_client(|client, ui| react.run(client, ui)),
        Command::Retract(target) => context.with_client(|client, ui| ui.entry(&client.retract(target.number)?)),
        Command::Purge(purge) => context.with_client(|client, ui| purge.run(client, ui)),
        Command::Read(read) => context.with_client(|client, ui| read.run(client, ui)),
        Command::Log(log) => context.with_client(|client, ui| log.run(client, ui)),
        Command::Get(get) => context.with_client(|client, ui| get.run(client, ui)),
        Command::Wait(wait) => context.with_client(|client, ui| wait.run(client, ui)),
        Command::Watch(watch) => context.with_client(|client, ui| watch.run(client, ui)),
        Command::Search(search) => context.with_client(|client, ui| search.run(client, ui)),
        Command::Grep(grep) => context.with_client(|client, ui| grep.run(client, ui)),
        Command::Export(export) => context.with_client(|client, ui| export.run(client, ui)),
        Command::Import(import) => context.with_client(|client, ui| import.run(client, ui)),
        Command::Seal(seal) => context.with_client(|client, ui| seal.run(client, ui)),
        Command::Unseal(unseal) => unseal.run(context.open()?, &context.ui),
        Command::Seals(seals) => context.with_client(|client, ui| seals.run(client, ui)),
        Command::Mcp(mcp) => mcp.run(context),
        Command::Guide(guide) => guide.run(&context.ui),
        Command::Feedback { .. } => {
            context.ui.show(&serde_json::json!({ "sent": false, "how": FEEDBACK }), |_| format!("{FEEDBACK}\n"))
        }
        Command::Agents(command) => context.with_client(|client, ui| command.run(client, ui)),
        Command::Work(command) => context.with_client(|client, ui| command.run(client, ui)),
    }
}
