//! `relay`.

use std::io::{self, IsTerminal};
use std::net::SocketAddr;
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::{Args, Subcommand};
use hush_relay::{BoardReport, Config, Contents, DataFolder, Relay, Report};
use hush_sdk::{OutputFile, RelayUrl};
use serde_json::json;

use crate::failure::Result;
use crate::input;
use crate::ui::Ui;
use crate::ui::table::table;
use crate::ui::text::{Ink, Paint, count, plain, when};

#[derive(Args)]
pub struct Data {
    /// The relay's data folder
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a relay until interrupted
    Serve {
        #[command(flatten)]
        data: Data,
        /// The address to listen on; port 0 picks a free one
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:4874")]
        listen: SocketAddr,
        /// The URL that members reach it at, which goes into links [default: from --listen]
        #[arg(long, value_name = "PUBLIC_URL")]
        url: Option<RelayUrl>,
        /// The records and files that one board may hold, such as 500MB [default: 100GiB]
        #[arg(long, value_name = "SIZE")]
        quota: Option<ByteSize>,
        /// The most connections at once [default: 50000]
        #[arg(long, value_name = "N")]
        connections: Option<usize>,
    },
    /// Print the link that lets a new member in without an invite
    Signup {
        #[command(flatten)]
        data: Data,
        /// Void the present link first. Members stay
        #[arg(long)]
        rotate: bool,
    },
    /// Write all of a relay, running or not, to a new owner-only file
    Backup {
        #[command(flatten)]
        data: Data,
        file: PathBuf,
    },
    /// Make a data folder from a backup. Its boards take only repairs until their owners reopen them
    Restore {
        #[command(flatten)]
        data: Data,
        file: PathBuf,
    },
    /// Show all that a relay knows, running or not
    Inspect {
        #[command(flatten)]
        data: Data,
        /// List each board's latest N records, or with 0 all of them
        #[arg(long, value_name = "N", default_value = "100")]
        records: u64,
    },
}

impl Command {
    pub fn run(self, ui: &Ui) -> Result {
        match self {
            Self::Serve { data: Data { data }, listen, url, quota, connections } => {
                let usual = Config::local(data);
                let (quota, connections) =
                    (quota.map_or(usual.quota, |size| size.as_u64()), connections.unwrap_or(usual.connections));
                serve(ui, Config { listen, url, quota, connections, ..usual })
            }
            Self::Backup { data: Data { data }, file } => {
                let mut output = OutputFile::create(&file, ui.yes)?;
                let contents = hush_relay::backup(&data, output.file())?;
                output.finish()?;
                ui.show(&contents, |contents| {
                    format!("Wrote {} to {}.\n", describe(contents), plain(&file.to_string_lossy()))
                })
            }
            Self::Restore { data: Data { data }, file } => {
                let contents = hush_relay::restore(&data, input::open(&file)?, ui.yes)?;
                ui.show(&contents, |contents| format!("Restored {}.\n", describe(contents)))?;
                ui.say("Start the relay. Each member then runs `hush repair`, and last `hush repair --reopen`.");
                Ok(())
            }
            Self::Signup { data: Data { data }, rotate } => {
                let folder = DataFolder::open(&data)?;
                if rotate {
                    folder.rotate_signup_token()?;
                }
                let link = folder.signup_link()?;
                ui.show(&json!({ "signup": *link }), |_| format!("{}\n", *link))
            }
            Self::Inspect { data: Data { data }, records } => {
                let report = hush_relay::inspect(&data, if records == 0 { u64::MAX } else { records })?;
                ui.show(&report, |report| render(ui.paint, report))
            }
        }
    }
}

fn describe(Contents { boards, records, files }: &Contents) -> String {
    format!(
        "{}, {} and {}",
        count(*boards, "board", "boards"),
        count(*records, "record", "records"),
        count(*files, "file", "files")
    )
}

fn serve(ui: &Ui, config: Config) -> Result {
    tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_max_level(tracing_subscriber::filter::LevelFilter::WARN)
        .init();
    // Each connection takes a descriptor, and the usual soft limit is a thousand.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    let data = plain(&config.data.to_string_lossy()).into_owned();
    let relay = Relay::bind(config)?;
    let (url, link, listen) = (relay.url().to_string(), relay.folder().signup_link()?, relay.address()?);
    let announce = || {
        ui.show(&json!({ "url": url, "signup": *link, "listen": listen }), |_| match io::stdout().is_terminal() {
            true => format!("The relay is at {url}. To become a member:\n\n  hush init NAME --relay {}\n\n", *link),
            // Whatever is not a terminal is likely a log.
            false => format!("The relay is at {url}. `hush relay signup --data {data}` prints its signup link.\n"),
        })
    };
    // A relay serves whether or not anyone reads its output.
    Ok(relay.run_until_signal(|| drop(announce()))?)
}

pub fn render(paint: Paint, report: &Report) -> String {
    let mut out: String = report.boards.iter().map(|board| render_board(paint, board)).collect();
    for login in &report.logins {
        let state = if login.answered { "answered" } else { "waiting" };
        out += &format!(
            "An encrypted login request for member {:.12}, {state}, kept until {}\n",
            login.member,
            when(hush_sdk::timestamp(login.expires))
        );
    }
    if out.is_empty() { "The relay holds nothing yet.\n".into() } else { out }
}

pub fn render_board(paint: Paint, board: &BoardReport) -> String {
    let kind = if board.home { "Home board" } else { "Board" };
    let title =
        format!("{kind} {:.12}: {}, key epoch {}", board.id, count(board.seq.0, "record", "records"), board.epoch);
    let row = |cells: Vec<String>| cells.into_iter().map(|cell| (Ink::Plain, cell)).collect();

    let devices = board.members.iter().flat_map(|member| {
        member.devices.iter().map(move |device| {
            let out = member.left.into_iter().chain(device.out).min().map(|seq| format!("out since {seq}"));
            let invited_by = member.invited_by.map(|by| format!("{by:.12}"));
            let (member_id, device_id) = (format!("{:.12}", member.id), format!("{:.12}", device.id));
            row(vec![
                member_id,
                member.role.name().into(),
                invited_by.unwrap_or_default(),
                device_id,
                device.kind.clone(),
                out.unwrap_or_default(),
            ])
        })
    });
    let invites = board.invites.iter().map(|invite| {
        format!(
            "An open invite for the role {}, by {:.12}, until {}\n",
            invite.role.name(),
            invite.by,
            when(hush_sdk::timestamp(invite.expires))
        )
    });
    let records = board.records.iter().map(|record| {
        let hidden = match record.encrypted_bytes {
            0 => String::new(),
            bytes => format!("{bytes} bytes{}", if record.purged { ", purged" } else { "" }),
        };
        row(vec![
            record.seq.to_string(),
            when(hush_sdk::timestamp(record.time)),
            format!("{:.12}", record.author),
            record.action.clone(),
            hidden,
        ])
    });
    format!(
        "{}\n{}{}{}\n",
        paint.ink(Ink::Strong, &title),
        table(paint, &["MEMBER", "ROLE", "INVITED BY", "DEVICE", "KIND", ""], devices),
        invites.collect::<String>(),
        table(paint, &["SEQ", "TIME", "DEVICE", "ACTION", "CIPHERTEXT"], records),
    )
}
