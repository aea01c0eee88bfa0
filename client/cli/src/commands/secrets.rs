//! `seal`, `unseal` and `seals`.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand};
use hush_sdk::{Client, Delivery, EntryView, NewSeal, OutputFile, SealView, Source};
use serde::Serialize;
use serde_json::json;
use zeroize::Zeroizing;

use super::writing::Target;
use crate::failure::{Failure, Result};
use crate::input;
use crate::ui::listing;
use crate::ui::text::{self, Ink, when};
use crate::ui::{Ui, entry};

#[derive(Args)]
pub struct Seal {
    /// The member who may open it
    name: String,
    /// What the secret is for. The whole board can read this
    #[arg(long)]
    label: Option<String>,
    /// It opens on one device, once, and its keys are then destroyed
    #[arg(long)]
    once: bool,
    /// Its keys are destroyed after this long, such as 24h
    #[arg(long, value_name = "TIME")]
    expires: Option<String>,
    /// Seal it for just this device of theirs, by name or id. An agent device gets no other seal
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// Seal this file [default: stdin, or a hidden prompt]
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
}

#[derive(Serialize)]
struct Sealed<'a> {
    #[serde(flatten)]
    entry: &'a EntryView,
    /// The recipient's.
    fingerprint: &'a str,
}

impl Seal {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let Self { name, label, once, expires, device, file } = self;
        let life = expires.as_deref().map(hush_sdk::parse_duration).transpose()?;
        let plan = client.plan_seal(NewSeal { recipient: name, label, once, life, device })?;
        let fingerprint = plan.recipient.fingerprint.clone();
        ui.say(format!("Sealing for @{} ({fingerprint}) on {}.", plan.recipient.handle, plan.board));

        let source = match file {
            None if io::stdin().is_terminal() => {
                Source::from_secret(&input::hidden("Type or paste the secret (hidden): ")?)
            }
            file => input::source(&file.unwrap_or_else(|| "-".into()))?,
        };
        let entry = client.seal(plan, source)?;
        ui.show(&Sealed { entry: &entry, fingerprint: &fingerprint }, |sealed| {
            entry::render(ui.paint, sealed.entry, false)
        })
    }
}

#[derive(Args)]
#[command(group(ArgGroup::new("environment").requires("command").conflicts_with("out")))]
pub struct Unseal {
    #[command(flatten)]
    target: Target,
    /// Write it to a new owner-only file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Run COMMAND with the secret in this variable
    #[arg(long, value_name = "VAR", group = "environment")]
    env: Option<String>,
    /// Run COMMAND with the variables of the secret, which is a .env file. Nothing in it is expanded
    #[arg(long, group = "environment")]
    dotenv: bool,
    /// Its output has the secret masked, unless it goes to a terminal. Its exit code is passed on
    #[arg(last = true, requires = "environment")]
    command: Vec<OsString>,
}

#[derive(Serialize)]
struct Opened<'a> {
    seq: u64,
    /// Absent unless the secret is UTF-8.
    text: Option<&'a str>,
    base64: &'a str,
}

impl Unseal {
    pub fn run(self, mut client: Client, ui: &Ui) -> Result {
        let seq = self.target.number;
        if let Some((program, args)) = self.command.split_first() {
            let running =
                client.unseal_into(seq, &self.env.map_or(Delivery::Dotenv, Delivery::Variable), program, args)?;
            // The command may run for long, and needs neither the keys nor the store.
            drop(client);
            ui.release_notices();
            return Some(running.wait()?).filter(|code| *code != 0).map_or(Ok(()), |code| Err(Failure::Command(code)));
        }
        if let Some(path) = self.out.filter(|path| path.as_os_str() != "-") {
            client.unseal_to_file(seq, OutputFile::create(&path, ui.yes)?)?;
            let path = path.to_string_lossy();
            return ui
                .show(&json!({ "seq": seq, "out": path }), |_| format!("Wrote #{seq} to {}.\n", text::plain(&path)));
        }

        let mut stdout = ui.raw_stdout()?;
        if !ui.json && !stdout.is_terminal() {
            return client.unseal_to(seq, &mut stdout).map_err(|error| Failure::from(error).unheard());
        }
        let render = |bytes: &[u8]| match str::from_utf8(bytes) {
            text if ui.json => {
                let base64 = Zeroizing::new(data_encoding::BASE64.encode(bytes));
                Ok(Zeroizing::new(text::json(&Opened { seq, text: text.ok(), base64: &base64 })))
            }
            Ok(text) if text::is_harmless(text) => {
                Ok(Zeroizing::new(text.strip_suffix('\n').unwrap_or(text).to_owned()))
            }
            _ => Err(Failure::BinarySecret),
        };
        client.unseal_with(seq, render, |shown| Ok(writeln!(stdout, "{}", *shown)?)).map_err(Failure::unheard)
    }
}

#[derive(Args)]
pub struct Seals {
    #[command(subcommand)]
    command: Option<SealsCommand>,
}

#[derive(Subcommand)]
enum SealsCommand {
    /// Purge a seal, so that it no longer opens
    Cancel(Target),
}

impl Seals {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        if let Some(SealsCommand::Cancel(Target { number })) = self.command {
            let seal = client.cancel_seal(number)?;
            ui.show(&seal, |_| format!("Cancelled #{number}.\n"))?;
            ui.say(match seal.entry.opened.first() {
                Some(first) => {
                    format!("It had been opened on \"{}\" at {}. Change the secret.", first.device, when(first.time))
                }
                None => "No device has said that it opened it. One that holds it and stays offline still could.".into(),
            });
            return Ok(());
        }
        let seals = client.seals()?;
        let row = |seal: &SealView| {
            let EntryView { seq, time, author, to, title, .. } = &seal.entry;
            let cells = [
                format!("#{seq}"),
                when(*time),
                format!("@{author}"),
                format!("@{}", to.concat()),
                title.clone().unwrap_or_default(),
                status(seal),
            ];
            let inks = [
                Ink::Number,
                Ink::Faint,
                Ink::Name,
                Ink::Name,
                Ink::Plain,
                if seal.status == "waiting" { Ink::Good } else { Ink::Plain },
            ];
            inks.into_iter().zip(cells).collect()
        };
        ui.list(
            &listing("seals", &seals),
            "You have sent and been sent no seal here.",
            &["SEAL", "SENT", "FROM", "FOR", "LABEL", "STATUS"],
            seals.iter().map(row),
        )
    }
}

pub fn status(SealView { entry, status }: &SealView) -> String {
    let opened: Vec<_> =
        entry.opened.iter().map(|by| format!("opened on {} at {}", by.device, when(by.time))).collect();
    let mut parts = if *status == "opened" { opened } else { [vec![(*status).to_owned()], opened].concat() };
    match entry.state {
        "burnt" => parts.push("burnt".into()),
        "sealed" => parts.extend(entry::terms(entry)),
        _ => {}
    }
    parts.join(", ")
}
