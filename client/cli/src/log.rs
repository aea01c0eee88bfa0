//! Logs, on stderr. Only this program's own lines are let through: a library's could quote what passes through it.

use std::io::{self, IsTerminal};

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

/// `HUSH_LOG` is a level, or anything else for `debug`. Without it there is no log, unless there is a `usual` level.
pub fn start(usual: Option<LevelFilter>) {
    let asked = std::env::var("HUSH_LOG")
        .ok()
        .filter(|level| !level.is_empty())
        .map(|level| level.parse().ok().filter(|_| level != "1").unwrap_or(LevelFilter::DEBUG));
    let Some(level) = asked.or(usual) else { return };
    let log = tracing_subscriber::registry().with(Targets::new().with_target("hush_", level));
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false);
    log.with(if io::stderr().is_terminal() { lines.boxed() } else { lines.json().flatten_event(true).boxed() }).init();
}
