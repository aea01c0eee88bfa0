//! A relay in a process of its own.

use std::fs::File;
use std::path::Path;
use std::process::Stdio;

use crate::Running;

pub struct Server {
    pub process: Running,
    /// Where it listens.
    pub address: String,
    pub signup: String,
}

impl Server {
    /// Starts a relay, with its log beside its data folder.
    pub fn start(data: &Path) -> Self {
        Self::start_under(&[], data, &[])
    }

    pub fn start_under(wrapper: &[String], data: &Path, options: &[&str]) -> Self {
        Self::stateless(wrapper, &data.with_extension("log"), &[&["--data", data.to_str().unwrap()], options].concat())
    }

    /// With only the options and variables that it is given.
    pub fn stateless(wrapper: &[String], log: &Path, options: &[&str]) -> Self {
        let mut command = crate::hush(wrapper);
        command.args(["relay", "serve", "--json"]).args(options).env("HUSH_RELAY_LISTEN", "127.0.0.1:0");
        let mut process = Running::spawn(
            command.stdout(Stdio::piped()).stderr(File::options().create(true).append(true).open(log).unwrap()),
        );
        let line = process.lines().next().unwrap_or_else(|| panic!("{}", std::fs::read_to_string(log).unwrap()));
        let ready: serde_json::Value = serde_json::from_str(&line).unwrap();
        let field = |name: &str| ready[name].as_str().unwrap().to_owned();
        Self { process, address: field("listen"), signup: field("signup") }
    }

    /// Stops it as a service manager would.
    pub fn stop(mut self) {
        self.process.signal("TERM");
        self.process.finish().ok();
    }
}
