//! `unlock`, `lock`, `logout` and `keys protect`.

use clap::Args;
use hush_sdk::{Client, Protection, UNLOCKED_FOR};
use serde_json::json;

use super::Context;
use crate::failure::Result;

#[derive(Args)]
pub struct Unlock {
    /// How long to stay unlocked [default: 8h]
    #[arg(long = "for", value_name = "TIME")]
    time: Option<String>,
}

impl Unlock {
    pub fn run(self, context: &Context) -> Result {
        let time = self.time.as_deref().map_or(Ok(UNLOCKED_FOR), hush_sdk::parse_duration)?;
        let mut options = context.options()?;
        options.observer = Box::new(context.ui.with_passphrase_from_stdin());
        let protection = options.unlock(time)?;
        context.ui.show(&json!({ "locked": false }), |_| match protection {
            Protection::Passphrase => format!(
                "Unlocked for {:#}, or until `hush lock` or a reboot.\n",
                jiff::SignedDuration::from_secs(time.as_secs() as i64)
            ),
            other => format!("There is nothing to unlock: the keys are {}.\n", describe(other)),
        })
    }
}

pub fn lock(context: &Context) -> Result {
    context.options()?.lock()?;
    context.ui.show(&json!({ "locked": true }), |_| "Locked. Commands that are already running go on.\n".into())
}

pub fn protect(context: &Context, how: Protection) -> Result {
    context.options()?.protect(how)?;
    context.ui.show(&json!({ "keystore": how }), |_| format!("The keys are now {}.\n", describe(how)))
}

pub fn logout(context: &Context) -> Result {
    let mut client = Client::open(context.options()?)?;
    for seal in client.plan_logout()? {
        context
            .ui
            .say(format!("#{} on {} opens on this device, and on none that you add later.", seal.seq, seal.board));
    }
    context.ui.confirm("Revoke this device and erase its home? That cannot be undone.")?;
    client.logout()?;
    context.ui.show(&json!({ "logged_out": true }), |_| "This device is revoked, and its home is erased.\n".into())
}

pub fn describe(protection: Protection) -> &'static str {
    match protection {
        Protection::File => "in a file that only you can read, with no passphrase",
        Protection::Keychain => "protected by the system's keychain",
        Protection::Passphrase => "protected by a passphrase",
        Protection::Token => "in HUSH_TOKEN alone",
    }
}
