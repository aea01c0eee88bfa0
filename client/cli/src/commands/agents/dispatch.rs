//! `dispatch`.

use std::ffi::OsString;
use std::num::NonZeroUsize;

use clap::Args;
use hush_sdk::{Client, Mail};

use crate::failure::Result;
use crate::mcp::guide;
use crate::ui::agents::render_mail;
use crate::ui::text::{self, Paint};
use crate::ui::{Ui, fence};

#[derive(Args)]
pub struct Dispatch {
    /// How many runs may go on at once
    #[arg(long, value_name = "N", default_value = "2")]
    parallel: NonZeroUsize,
    /// How many may start in an hour. Further mail waits
    #[arg(long, value_name = "N", default_value = "100")]
    per_hour: NonZeroUsize,
    /// End when no mail waits and no run is left
    #[arg(long)]
    until_idle: bool,
    /// It reads a prompt, or with --json the mail as JSON. HUSH_HOME, HUSH_BOARD, HUSH_SESSION and HUSH_ENTRY are set
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Dispatch {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let Self { parallel, per_hour, until_idle, command } = self;
        let message = |mail: &Mail| match ui.json {
            true => hush_sdk::without_credentials(&text::json(mail)) + "\n",
            false => format!("{}\n\n{}\n", guide::dispatched(mail), fence::fence(&render_mail(Paint(false), mail))),
        };
        ui.keep_notices_flowing();
        Ok(client.dispatch(
            hush_sdk::Dispatch { command, parallel: parallel.get(), per_hour: per_hour.get(), until_idle },
            message,
        )?)
    }
}
