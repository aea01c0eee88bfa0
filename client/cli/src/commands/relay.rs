//! `relay`.

use std::io::{self, IsTerminal};
use std::net::SocketAddr;
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::{Args, Subcommand};
use hush_relay::{Certificate, Config, Contents, Relay};
use hush_sdk::{OutputFile, RelayUrl};
use serde_json::json;

use crate::failure::Result;
use crate::input;
use crate::ui::text::{count, plain};
use crate::ui::{Ui, relay};

#[derive(Args)]
pub struct Place {
    /// The relay's data folder
    #[arg(
        long,
        value_name = "DIR",
        env = "HUSH_RELAY_DATA",
        hide_env_values = true,
        required_unless_present = "database"
    )]
    data: Option<PathBuf>,
    /// Keep the records in PostgreSQL, which several relays can share. A password belongs in the variable, or in PGPASSWORD
    #[arg(long, value_name = "URL", env = "HUSH_RELAY_DATABASE", hide_env_values = true)]
    database: Option<String>,
    /// Keep the files in s3://BUCKET/PREFIX, by the AWS_ variables, or in another folder
    #[arg(long, value_name = "URL", env = "HUSH_RELAY_FILES", hide_env_values = true)]
    files: Option<String>,
}

impl Place {
    fn read(self) -> hush_relay::Place {
        hush_relay::Place { data: self.data, database: self.database.map(Into::into), files: self.files }
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a relay until interrupted
    Serve(Box<Serve>),
    /// Print the link that lets a new member in without an invite
    Signup {
        #[command(flatten)]
        place: Place,
        /// Void the present link first. Members stay
        #[arg(long)]
        rotate: bool,
    },
    /// Turn a member's devices away, and void their invites. They stay on their boards until owners remove them
    Ban {
        #[command(flatten)]
        place: Place,
        /// Their address, their fingerprint, or the id that `inspect` shows
        member: String,
        /// Let them back
        #[arg(long)]
        lift: bool,
    },
    /// Write all of a relay, running or not, to a new owner-only file
    Backup {
        #[command(flatten)]
        place: Place,
        file: PathBuf,
    },
    /// Make a relay from a backup. Its boards take only repairs until their owners reopen them
    Restore {
        #[command(flatten)]
        place: Place,
        file: PathBuf,
    },
    /// Rewrite the store without what purges have freed. Stop a single relay first; a cluster waits meanwhile
    Compact(Place),
    /// Show all that a relay knows, running or not
    Inspect {
        #[command(flatten)]
        place: Place,
        /// List each board's latest N records, or with 0 all of them
        #[arg(long, value_name = "N", default_value = "100")]
        records: u64,
    },
}

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    place: Place,
    /// The address to listen on; port 0 picks a free one
    #[arg(
        long,
        value_name = "ADDR",
        env = "HUSH_RELAY_LISTEN",
        hide_env_values = true,
        default_value = "127.0.0.1:4874"
    )]
    listen: SocketAddr,
    /// The URL that members reach it at, which goes into links [default: from --listen]
    #[arg(long, value_name = "PUBLIC_URL", env = "HUSH_RELAY_URL", hide_env_values = true)]
    url: Option<RelayUrl>,
    /// A certificate chain in PEM. It is read again whenever it changes
    #[arg(long, value_name = "FILE", env = "HUSH_RELAY_TLS_CERT", hide_env_values = true, requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its private key
    #[arg(long, value_name = "FILE", env = "HUSH_RELAY_TLS_KEY", hide_env_values = true, requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Serve Prometheus metrics at /metrics on this address
    #[arg(long, value_name = "ADDR", env = "HUSH_RELAY_METRICS", hide_env_values = true)]
    metrics: Option<SocketAddr>,
    /// The records and files that one board may hold, such as 500MB [default: 100GiB]
    #[arg(long, value_name = "SIZE", env = "HUSH_RELAY_QUOTA", hide_env_values = true)]
    quota: Option<ByteSize>,
    /// The most connections at once [default: 50000]
    #[arg(long, value_name = "N", env = "HUSH_RELAY_CONNECTIONS", hide_env_values = true)]
    connections: Option<usize>,
}

impl Command {
    pub fn run(self, ui: &Ui, allow_plain: bool) -> Result {
        match self {
            Self::Serve(serve) => serve.run(ui, allow_plain),
            Self::Backup { place, file } => {
                let mut output = OutputFile::create(&file, ui.yes)?;
                let contents = place.read().backup(output.file())?;
                output.finish()?;
                ui.show(&contents, |contents| {
                    format!("Wrote {} to {}.\n", describe(contents), plain(&file.to_string_lossy()))
                })
            }
            Self::Restore { place, file } => {
                let contents = place.read().restore(input::open(&file)?, ui.yes)?;
                ui.show(&contents, |contents| format!("Restored {}.\n", describe(contents)))?;
                ui.say("Start the relay. Each member then runs `hush repair`, and last `hush repair --reopen`.");
                Ok(())
            }
            Self::Signup { place, rotate } => {
                let link = place.read().signup_link(rotate)?;
                ui.show(&json!({ "signup": *link }), |_| format!("{}\n", *link))
            }
            Self::Ban { place, member, lift } => {
                let member = place.read().ban(&member, lift)?;
                let said = if lift { "may come back" } else { "is banned. If they know the signup link, rotate it" };
                ui.show(&json!({ "member": member, "banned": !lift }), |_| format!("Member {member:.12} {said}.\n"))
            }
            Self::Compact(place) => {
                place.read().compact()?;
                ui.show(&json!({ "compacted": true }), |_| "The store holds only what is live.\n".into())
            }
            Self::Inspect { place, records } => ui
                .show(&place.read().inspect(if records == 0 { u64::MAX } else { records })?, |report| {
                    relay::render(ui.paint, report)
                }),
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

impl Serve {
    fn run(self, ui: &Ui, allow_plain: bool) -> Result {
        // Each connection takes a descriptor, and the usual soft limit is a thousand.
        let _ = rlimit::increase_nofile_limit(u64::MAX);

        let Self { place, listen, url, tls_cert, tls_key, metrics, quota, connections } = self;
        let options = place
            .data
            .as_ref()
            .map_or("--database URL".into(), |data| format!("--data {}", plain(&data.to_string_lossy())));
        let (usual, certificate) =
            (Config::local(place.read()), tls_cert.zip(tls_key).map(|(chain, key)| Certificate { chain, key }));
        let (quota, connections) =
            (quota.map_or(usual.quota, |size| size.as_u64()), connections.unwrap_or(usual.connections));
        let relay =
            Relay::bind(Config { listen, url, certificate, allow_plain, metrics, quota, connections, ..usual })?;
        let (url, link, (listen, metrics)) = (relay.url().to_owned(), relay.signup_link()?, relay.addresses()?);
        let announce = || {
            ui.show(
                &json!({ "url": url, "signup": *link, "listen": listen, "metrics": metrics }),
                |_| match io::stdout().is_terminal() {
                    true => {
                        format!("The relay is at {url}. To become a member:\n\n  hush init NAME --relay {}\n\n", *link)
                    }
                    // Whatever is not a terminal is likely a log.
                    false => format!("The relay is at {url}. `hush relay signup {options}` prints its signup link.\n"),
                },
            )
        };
        // A relay serves whether or not anyone reads its output.
        Ok(relay.run_until_signal(|| drop(announce()))?)
    }
}
