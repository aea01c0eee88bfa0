//! `relay`.

use std::io::{self, IsTerminal};
use std::net::SocketAddr;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use hush_relay::{BoardReport, Config, DataFolder, Relay, Report};
use hush_sdk::RelayUrl;
use serde_json::json;

use crate::failure::Result;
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
    },
    /// Print the link that lets a new member in without an invite
    Signup {
        #[command(flatten)]
        data: Data,
        /// Void the present link first. Members stay
        #[arg(long)]
        rotate: bool,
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
            Self::Serve { data: Data { data }, listen, url } => serve(ui, Config { data, listen, url }),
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

fn serve(ui: &Ui, config: Config) -> Result {
    tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_max_level(tracing_subscriber::filter::LevelFilter::WARN)
        .init();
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
