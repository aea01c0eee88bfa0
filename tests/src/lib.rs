//! What the stories and the benchmark share: a relay and homes of their own, run by the real binary,
//! and the parts to play a hostile relay or member with. Everything stays on loopback.

mod agent;
mod device;
mod forge;
mod insider;
mod loot;
mod remains;
mod repository;
mod server;
mod services;
mod tap;
mod team;

pub use agent::{Agent, unfence};
pub use device::{Device, Output, Ran, Running, copy_folder};
pub use forge::{Actor, Forge, Wire};
pub use insider::Insider;
pub use loot::{Loot, files_in, holds};
pub use repository::Repository;
pub use server::Server;
pub use services::{Authority, Postgres, Service, eventually, free_port, http_get, installed};
pub use tap::{Forward, Tap};
pub use team::Team;

/// The `hush` that Cargo built for these tests, perhaps under a command such as `strace`.
fn hush(wrapper: &[String]) -> std::process::Command {
    let binary = std::env::var_os("CARGO_BIN_EXE_hush-under-test").expect("run by `cargo test` or `cargo bench`");
    let mut words = wrapper.iter().map(Into::into).chain([binary]);
    let mut command = std::process::Command::new(words.next().unwrap());
    command.args(words);
    command.env_clear().env("TZ", "UTC").env("PATH", std::env::var_os("PATH").unwrap_or_default());
    // No test may reach the keychain of whoever runs it.
    command.env("HUSH_PROTECT", "file").env("DBUS_SESSION_BUS_ADDRESS", "unix:path=/nonexistent");
    command
}
