//! `init`, `login`, `join` and `status`.

use clap::Args;
use hush_sdk::{BoardView, Client, NewDevice, Protection, Status};
use serde_json::json;

use super::{Context, boards, keystore, recovery};
use crate::args::protection;
use crate::failure::Result;
use crate::input;
use crate::ui::Ui;
use crate::ui::table::fields;
use crate::ui::text::{count, plain};

#[derive(Args)]
pub struct Device {
    /// What to call this device [default: the machine's name]
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// What protects its keys: keychain, passphrase or file [default: the first of them that works]
    #[arg(long, value_name = "HOW", env = "HUSH_PROTECT", hide_env_values = true, value_parser = protection)]
    protect: Option<Protection>,
}

impl Device {
    pub fn new_device(&self) -> Result<NewDevice> {
        Ok(NewDevice { name: self.device.as_deref().map(str::parse).transpose()?, protection: self.protect })
    }
}

#[derive(Args)]
pub struct Init {
    /// Your handle on the boards that you create
    name: Option<String>,
    /// The relay's signup link. On a terminal, it asks for what is left out
    #[arg(long, value_name = "LINK")]
    relay: Option<String>,
    #[command(flatten)]
    device: Device,
}

impl Init {
    pub fn run(self, context: &Context) -> Result {
        let ui = &context.ui;
        let name = self.name.map_or_else(|| ui.ask_for("a NAME", "Your handle, such as alice"), Ok)?.parse()?;
        let link = match self.relay {
            Some(link) => input::text(link)?,
            None => ui.ask_for("--relay LINK", "The signup link, from whoever runs `hush relay serve`")?.into(),
        };
        let mut client = Client::init(context.options()?, name, &link, &self.device.new_device()?)?;
        recovery::offer(&mut client, &context.ui)?;
        show_status(&context.ui, &client.status()?)
    }
}

#[derive(Args)]
pub struct Login {
    /// Your address, from `hush status` on a device that you have
    address: String,
    /// Ask to be an agent device, which gets only the boards that it is given
    #[arg(long)]
    agent: bool,
    /// Don't wait for the approval; any later command completes it
    #[arg(long)]
    no_wait: bool,
    #[command(flatten)]
    device: Device,
}

impl Login {
    pub fn run(self, context: &Context) -> Result {
        let ui = &context.ui;
        let mut client =
            Client::login(context.options()?, &input::text(self.address)?, self.agent, &self.device.new_device()?)?;
        let code = client.login_code()?;
        ui.show(&json!({ "code": code, "approved": code.is_none() }), |_| {
            code.iter().map(|code| format!("{code}\n")).collect()
        })?;
        if let Some(code) = code {
            ui.say(format!(
                "On a device that you already have, run: hush keys approve {code}{}",
                if self.agent { " --only BOARD" } else { "" }
            ));
            if self.no_wait || !ui.is_watched() {
                return Ok(());
            }
            ui.say("Waiting for that. Ctrl-C is safe: any later command completes the login.");
            client.await_approval(None)?;
        }
        ui.say("This device is approved. `hush boards` lists what it can read.");
        Ok(())
    }
}

#[derive(Args)]
pub struct Join {
    /// An invite link; or the name or id of a board that you are invited to, or have joined
    #[arg(value_name = "LINK|BOARD")]
    link: String,
    /// Don't wait for the board's key; any later command collects it
    #[arg(long)]
    no_wait: bool,
    #[command(flatten)]
    device: Device,
}

impl Join {
    pub fn run(self, context: &Context) -> Result {
        let (ui, link) = (&context.ui, input::text(self.link)?);
        let (mut client, mut board) = if !link.contains('/') && link.len() <= 256 && context.options()?.has_device() {
            let mut client = context.open()?;
            match client.accept_invitation(&link)? {
                Some(board) => (client, board),
                None => return boards::Use { name: link.to_string() }.run(&mut client, ui),
            }
        } else {
            let (mut client, board) = Client::join(context.options()?, &link, &self.device.new_device()?)?;
            recovery::offer(&mut client, ui)?;
            (client, board)
        };
        if board.state == "waiting" && !self.no_wait && ui.is_watched() {
            ui.say(
                "Joined. Waiting for a member's device to send the key. Ctrl-C is safe: any later command collects it.",
            );
            board = client.await_key(board.id, None)?;
        }
        ui.show(&board, |board| match board {
            BoardView { name: Some(name), handle: Some(handle), .. } => {
                format!("You are @{handle} on {}. Next: hush read\n", plain(name))
            }
            _ => "Joined. The key comes when a member next runs hush; then run: hush read\n".into(),
        })
    }
}

/// `hush` alone.
pub fn greet(context: &Context) -> Result {
    const WELCOME: &str = "\
hushboard is an end-to-end encrypted board for teams and their AI agents. This home has no device yet.

  hush demo                       see it work, on a relay of its own
  hush join LINK                  if you have an invite
  hush init                       if you have a relay's signup link
  hush login ADDRESS              if you use it on another device
  hush relay serve --data DIR     to run the relay
  hush --help                     for all else
";
    if !context.options()?.has_device() {
        return context.ui.show(&json!({ "state": "not_set_up" }), |_| WELCOME.into());
    }
    context.with_client(|client, ui| {
        let status = client.status()?;
        show_status(ui, &status)?;
        let any = |holds: fn(&BoardView) -> bool| status.boards.iter().any(holds);
        let next = match () {
            () if status.boards.is_empty() || status.state != "ready" => return Ok(()),
            () if !status.online => "`hush doctor` says why the relay is not reached",
            () if any(|board| board.state == "stopped") => "`hush sync` says why a board is stopped",
            () if !client.approvals(0)?.is_empty() => "`hush approval list` shows what waits for your decision",
            () if any(|board| board.unread > 0) => "`hush read`, or `hush tui`",
            () if !any(|board| board.members > 1) => "`hush invite HANDLE`, or `hush mcp install RUNTIME` for an agent",
            () => "`hush post note TEXT`, or `hush tui`. `hush --help` lists the rest",
        };
        ui.say(format!("Next: {next}."));
        Ok(())
    })
}

pub fn status(client: &mut Client, ui: &Ui) -> Result {
    show_status(ui, &client.status()?)
}

fn show_status(ui: &Ui, status: &Status) -> Result {
    ui.show(status, |status| {
        let Status { address, name, fingerprint, device, relay, home, keystore, .. } = status;
        let state = if status.state == "ready" { String::new() } else { format!(", {}", status.state) };
        let mut lines = vec![
            ("Member", name.as_ref().map_or(fingerprint.clone(), |name| format!("@{name} ({fingerprint})"))),
            ("Device", format!("{} ({:.12}){state}", device.name.as_deref().unwrap_or_default(), device.id)),
            ("Relay", format!("{relay}{}", if status.online { "" } else { " (not reached)" })),
            ("Address", address.clone()),
            ("Home", home.display().to_string()),
            ("Keys", keystore::describe(*keystore).to_owned()),
        ];
        lines.extend(status.recovery.map(|made| {
            ("Recovery", if made { "by your phrase" } else { "none: run `hush keys recovery`" }.to_owned())
        }));
        lines.extend((status.outbox > 0).then(|| ("Outbox", count(status.outbox as u64, "job waits", "jobs wait"))));
        let boards = if status.boards.is_empty() {
            String::new()
        } else {
            format!("\n{}", crate::ui::boards::render(ui.paint, &status.boards))
        };
        fields(ui.paint, lines) + &boards
    })?;
    match &status.code {
        Some(code) => ui.say(format!("Next, on a device that you already have: hush keys approve {code}")),
        None if status.boards.is_empty() => ui.say("Next: `hush create NAME`, or `hush join LINK` with an invite."),
        None => {}
    }
    Ok(())
}
