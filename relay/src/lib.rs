//! The relay: it admits, orders, stores and hands out records that it cannot read.
//!
//! It does not depend on the crate that holds keys. It trusts no connection beyond the key that the
//! connection has proved, and judges each record with the same function as the clients.

mod backup;
mod boards;
mod committer;
mod connection;
mod control;
mod error;
mod files;
mod folder;
mod group;
mod http;
mod inspect;
mod lobby;
mod logins;
mod metrics;
mod operator;
mod peer;
mod place;
mod server;
mod settings;
mod store;
mod stream;
mod tls;
mod upkeep;
mod uploads;

pub use backup::{Contents, check_backup};
pub use error::Error;
pub use folder::DataFolder;
pub use inspect::{BoardReport, DeviceReport, InviteReport, LoginReport, MemberReport, RecordReport, Report};
pub use place::Place;
pub use server::{Config, Relay, RunningRelay};
pub use store::Store;
pub use tls::Certificate;

fn now() -> hush_proto::Time {
    std::time::SystemTime::now().into()
}

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    bytes
}
