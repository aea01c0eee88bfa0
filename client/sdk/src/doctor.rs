//! Finding out what keeps a device from working. It changes nothing.

use std::os::unix::fs::PermissionsExt;

use hush_keys::{DeviceSecret, Protection};
use hush_proto::link::RelayUrl;
use hush_proto::wire::Request;
use hush_proto::{DeviceId, MemberId};
use serde::Serialize;

use crate::connection::Connection;
use crate::home::Home;
use crate::sync::TOLERATED_SKEW;
use crate::{Client, Error, Notice, Options, Result, dial};

#[derive(Debug, Serialize)]
pub struct Check {
    /// `keystore`, `files`, `proxy`, `connection`, `certificate`, `clock` or `boards`.
    pub name: &'static str,
    pub ok: bool,
    pub found: String,
    pub fix: Option<String>,
}

impl Check {
    fn good(name: &'static str, found: impl Into<String>) -> Self {
        Self { name, ok: true, found: found.into(), fix: None }
    }

    fn bad(name: &'static str, found: impl ToString, fix: impl Into<String>) -> Self {
        Self { name, ok: false, found: found.to_string(), fix: Some(fix.into()) }
    }

    fn failed(name: &'static str, error: &Error) -> Self {
        Self::bad(name, error, error.advice().hint)
    }
}

/// Checks a home and the way to its relay. With `relay` it checks the way to that alone, and needs no home.
pub fn doctor(options: Options, relay: Option<RelayUrl>) -> Result<Vec<Check>> {
    let (mut checks, offline) = (Vec::new(), options.offline);
    if let Some(relay) = relay {
        return if offline { Err(Error::Offline) } else { Ok(check_way(&relay)) };
    }
    let home = Home::locate(options.home.as_deref())?;
    let mut client = match Client::open(options) {
        Ok(client) => client,
        Err(error) => return Ok(vec![Check::failed("keystore", &error), check_modes(&home)]),
    };
    checks.push(Check::good(
        "keystore",
        match client.protection {
            Protection::Keychain => "the keychain opens the keys",
            Protection::Passphrase => "the passphrase opens the keys",
            Protection::File => "the keys are in a file; `hush keys protect` puts them under more",
            Protection::Token => "the token is the key",
        },
    ));
    checks.push(check_modes(&client.home));
    if !offline {
        checks.extend(check_way(&client.relay));
        checks.extend(
            checks
                .iter()
                .all(|check| check.ok || check.name == "files" || check.name == "clock")
                .then(|| client.check_boards()),
        );
    }
    Ok(checks)
}

fn check_modes(home: &Home) -> Check {
    let is_open = |path: &std::path::PathBuf| path.metadata().is_ok_and(|file| file.permissions().mode() & 0o077 != 0);
    let open: Vec<_> =
        home.private_paths().into_iter().filter(is_open).map(|path| path.to_string_lossy().into_owned()).collect();
    match shlex::try_join(open.iter().map(String::as_str)) {
        Ok(paths) if !open.is_empty() => Check::bad(
            "files",
            format!("other users can reach {} of the home's files", open.len()),
            format!("chmod go= {paths}"),
        ),
        _ => Check::good("files", "only you can read the home's files"),
    }
}

/// As a stranger, so that it needs no keys.
fn check_way(relay: &RelayUrl) -> Vec<Check> {
    let proxy = dial::proxy_for(relay);
    let way = proxy.as_ref().map_or("none is used".into(), |proxy| format!("through {}", dial::address_of(proxy)));
    let (mut checks, start) = (vec![Check::good("proxy", way)], std::time::Instant::now());
    let opened = Connection::open(relay, (MemberId::ZERO, DeviceId::ZERO), &DeviceSecret::generate());
    let connection = match opened.and_then(|mut connection| {
        connection.call(&Request::Fetch { cursors: Vec::new(), hold: 0 }).map(|_| connection)
    }) {
        Ok(connection) => connection,
        Err(Error::Unreachable { cause, .. }) => {
            let (found, fix) =
                cause.split_once("; ").unwrap_or((&cause, "check the URL, the network, and that the relay is running"));
            let name = ["proxy", "certificate"]
                .into_iter()
                .find(|name| cause.contains(&format!(" {name}")))
                .unwrap_or("connection");
            checks.retain(|check| check.name != name);
            checks.push(Check::bad(name, format!("{relay}: {found}"), fix));
            return checks;
        }
        Err(error) => return checks.into_iter().chain([Check::failed("connection", &error)]).collect(),
    };
    checks.push(Check::good("connection", format!("{relay} answered in {} ms", start.elapsed().as_millis())));
    checks.push(match (relay.has_tls(), relay.is_exposed()) {
        (true, _) => Check::good("certificate", "it is trusted, and for this name"),
        (_, false) => Check::good("certificate", "loopback needs none"),
        (_, true) => Check::bad(
            "certificate",
            "there is no TLS, so the network sees what the relay does",
            "have the relay serve wss://, then run `hush move URL`",
        ),
    });
    let seconds = connection.clock.lead();
    checks.push(match seconds.abs() > TOLERATED_SKEW {
        true => Check::bad("clock", Notice::ClockSkew { seconds }, "turn on the system's time synchronisation (NTP)"),
        false => Check::good("clock", format!("within {} s of the relay's", seconds.abs() + 1)),
    });
    checks
}

impl Client {
    fn check_boards(&mut self) -> Check {
        let mut look = || {
            self.check_approved()?;
            self.catch_up()?;
            self.store.boards()?.iter().try_for_each(|board| board.check_running())?;
            if self.is_revoked()? { Err(Error::Revoked) } else { Ok(self.visible_boards()?.len()) }
        };
        look().map_or_else(
            |error| Check::failed("boards", &error),
            |count| Check::good("boards", format!("{count} verified")),
        )
    }
}
