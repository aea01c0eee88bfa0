//! `seal` and `unseal`.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;

use clap::Args;
use hush_sdk::{Client, Error, OutputFile, SECRET_BYTES, Secret};
use serde::Serialize;
use serde_json::json;
use zeroize::Zeroizing;

use super::show_entry;
use super::writing::Target;
use crate::failure::{Failure, Result};
use crate::input;
use crate::ui::{Ui, text};

#[derive(Args)]
pub struct Seal {
    /// The member who may open it
    name: String,
    /// What the secret is for. The whole board can read this
    #[arg(long)]
    label: Option<String>,
    /// Seal this file [default: stdin, or a hidden prompt]
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
}

impl Seal {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let secret: Secret = match self.file {
            None if io::stdin().is_terminal() => rpassword::prompt_password("Secret (one line, hidden): ")
                .map_err(Error::file(input::STDIN.as_ref()))?
                .into_bytes()
                .into(),
            file => {
                let path = file.unwrap_or_else(|| "-".into());
                hush_sdk::read_bytes(input::open(&path)?, &path, SECRET_BYTES)?.into()
            }
        };
        show_entry(ui, &client.seal(&self.name, self.label, &secret)?)
    }
}

#[derive(Args)]
pub struct Unseal {
    #[command(flatten)]
    target: Target,
    /// Write it to a new owner-only file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Serialize)]
struct Opened<'a> {
    seq: u64,
    /// Absent unless the secret is UTF-8.
    text: Option<&'a str>,
    base64: &'a str,
}

impl Unseal {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let seq = self.target.number;
        if let Some(path) = self.out.filter(|path| path.as_os_str() != "-") {
            let mut output = OutputFile::create(&path, ui.yes)?;
            output.file().write_all(client.unseal(seq)?.expose())?;
            output.finish()?;
            let path = path.to_string_lossy();
            return ui
                .show(&json!({ "seq": seq, "out": path }), |_| format!("Wrote #{seq} to {}.\n", text::plain(&path)));
        }

        let secret = client.unseal(seq)?;
        let bytes = secret.expose();
        // Not through `Stdout`, whose buffer would keep a copy.
        let mut stdout = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        if ui.json {
            let base64 = Zeroizing::new(data_encoding::BASE64.encode(bytes));
            let json = Zeroizing::new(text::json(&Opened { seq, text: str::from_utf8(bytes).ok(), base64: &base64 }));
            return Ok(writeln!(stdout, "{}", *json)?);
        }
        if stdout.is_terminal() && !text::is_harmless(bytes) {
            return Err(Failure::BinarySecret);
        }
        stdout.write_all(bytes)?;
        if stdout.is_terminal() && !bytes.ends_with(b"\n") {
            ui.aside("");
        }
        Ok(())
    }
}
