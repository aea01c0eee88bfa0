//! Why a command did not succeed.

use std::io;

use hush_sdk::{Advice, Outcome};

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Sdk(#[from] hush_sdk::Error),
    #[error(transparent)]
    Relay(#[from] hush_relay::Error),
    #[error("{0}")]
    Usage(String),
    /// Those of an MCP tool.
    #[error("{0}")]
    Arguments(String),
    #[error("the MCP client could not be served: {0}")]
    Mcp(String),
    #[error("this needs confirming, and there is no terminal to ask on")]
    Unconfirmed,
    #[error("the app needs a terminal")]
    NoTerminal,
    #[error("nothing was done")]
    Declined,
    #[error("the secret is not plain text, and could garble this terminal")]
    BinarySecret,
    #[error("could not write the output: {0}")]
    Output(#[from] io::Error),
    #[error("the output was closed before all of it was written")]
    Unheard,
    #[error("they are still on {}", .0.join(", "))]
    StillOn(Vec<String>),
    /// A command that was given a secret has failed, and has said why itself.
    #[error("the command exited with {0}")]
    Command(u8),
    #[error("the editor ended with {0}, so nothing was sent")]
    Editor(std::process::ExitStatus),
    #[error("a check failed")]
    Unwell,
    #[error("the demo went wrong at `{0}`")]
    Demo(String),
}

impl From<hush_sdk::Invalid> for Failure {
    fn from(invalid: hush_sdk::Invalid) -> Self {
        Self::Sdk(invalid.into())
    }
}

impl From<clap::Error> for Failure {
    fn from(usage: clap::Error) -> Self {
        let rendered = usage.to_string();
        let message = rendered.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        Self::Usage(message.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

impl Failure {
    pub fn advice(&self) -> Advice {
        match self {
            Self::Sdk(error) => error.advice(),
            Self::Relay(error) => relay_advice(error),
            Self::Usage(_) => Advice::new("usage", Outcome::Usage, "add --help to the command to see what it takes"),
            Self::Arguments(_) => Advice::new("arguments", Outcome::Usage, "the tool's description says what it takes"),
            Self::Mcp(_) => {
                Advice::new("mcp", Outcome::Failed, "an agent runtime starts this; `hush mcp install` sets one up")
            }
            Self::Unconfirmed => Advice::new("needs_yes", Outcome::Usage, "run it again with --yes"),
            Self::NoTerminal => {
                Advice::new("no_terminal", Outcome::Usage, "`hush watch` follows a board through a pipe")
            }
            Self::Declined => Advice::new("declined", Outcome::Failed, "answer `y`, or pass --yes, to go ahead"),
            Self::BinarySecret => {
                Advice::new("binary_secret", Outcome::Failed, "run `hush unseal` with --out FILE, or into a pipe")
            }
            Self::StillOn(_) => {
                Advice::new("still_a_member", Outcome::NotAllowed, "ask those boards' owners to remove them")
            }
            Self::Command(_) => Advice::new("command", Outcome::Failed, "its own output says why"),
            Self::Output(_) | Self::Unheard => {
                Advice::new("output", Outcome::Failed, "check where the output goes, and the free space there")
            }
            Self::Editor(_) => Advice::new("editor", Outcome::Failed, "VISUAL or EDITOR names the editor"),
            Self::Unwell => Advice::new("check_failed", Outcome::Failed, "the list names each fix"),
            Self::Demo(_) => Advice::new("demo", Outcome::Failed, "the message above says why"),
        }
    }

    pub fn work(&self) -> Option<&hush_sdk::WorkError> {
        if let Self::Sdk(hush_sdk::Error::Work(error)) = self { Some(error) } else { None }
    }

    /// Whether the program that read the output has had enough, as `head` does.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Output(error) | Self::Sdk(hush_sdk::Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe)
    }

    /// For output that must arrive, so that a closed pipe is no quiet success.
    pub fn unheard(self) -> Self {
        if self.is_closed_pipe() { Self::Unheard } else { self }
    }
}

fn relay_advice(error: &hush_relay::Error) -> Advice {
    use hush_relay::Error;
    let (code, hint) = match error {
        Error::Listen(..) => ("listen", "choose another address with --listen; port 0 picks a free one"),
        Error::InUse(_) => ("data_in_use", "stop that relay, or name another folder with --data"),
        Error::NoRelay => ("no_relay", "give the --data or --database that `hush relay serve` was given"),
        Error::NoPlace => ("no_place", "give --data, or else both --database and --files"),
        Error::Occupied => {
            ("data_occupied", "name an empty folder or database; for a folder, --yes sets that relay aside inside it")
        }
        Error::HalfRestored => ("half_restored", "restore again, into an empty database"),
        Error::OtherFiles(_) => {
            ("other_files", "give the --files that it was first served with; backup and restore move a relay to others")
        }
        Error::BadFileStore => ("bad_file_store", "correct --files"),
        Error::Database(_) => (
            "database",
            "check the URL, PGPASSWORD and the server; a private authority goes in SSL_CERT_FILE, and ?sslmode=disable does without TLS",
        ),
        Error::Plain => (
            "plain",
            "give --tls-cert and --tls-key; or listen on loopback behind a proxy, with --url wss://…; or on a network that you trust, pass --allow-plain",
        ),
        Error::Certificate(..) => {
            ("certificate", "give the certificate chain and its key, as PEM files that this user can read")
        }
        Error::NoSuchMember => {
            ("no_such_member", "give their address, their fingerprint, or the id that `hush relay inspect` shows")
        }
        Error::Unanswered => ("unanswered", "its log says why; if it is just starting, try again"),
        Error::Files(_) => {
            ("file_store", "check the folder's permissions and free space, or for S3 the bucket and the AWS_ variables")
        }
        Error::BadBackup => {
            ("bad_backup", "nothing was changed; use another backup, or make one again and see the relay's log")
        }
        Error::UnknownVersion(_) | Error::UnknownBackupVersion(_) => ("unknown_version", "upgrade hush"),
        Error::Damaged => ("relay_damaged", "keep the folder as it is, and restore a backup beside it"),
        Error::Folder(..) | Error::Store(_) | Error::Io(_) | Error::Stopping => {
            ("relay_store", "check the data folder's permissions and free space, then start the relay again")
        }
    };
    Advice::new(code, Outcome::Failed, hint)
}
