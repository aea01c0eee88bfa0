//! `demo`: the first five minutes, by this very program, on a relay of its own.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use hush_relay::{Config, Place, Relay};
use serde::Serialize;
use serde_json::json;

use crate::failure::{Failure, Result};
use crate::ui::Ui;
use crate::ui::relay::render_board;
use crate::ui::text::Ink;

const NOTE: &str = "staging is on port 8443";
const SECRET: &str = "DATABASE_PASSWORD=correct-horse-battery-staple\n";
/// What the relay's files are searched for. Each is too long to turn up in ciphertext by chance.
const TYPED: [&str; 7] = [NOTE, "correct-horse", "prod.env", "alice", "operations", "laptop", "desktop"];

const ALICE: &str = "alice-laptop";
const BOB: &str = "bob-laptop";
const BOB_AGAIN: &str = "bob-desktop";

pub fn run(ui: &Ui) -> Result {
    let folder = tempfile::TempDir::with_prefix("hush-demo-")?;
    let data = folder.path().join("relay");
    let relay = Relay::bind(Config::local(Place::folder(data.clone())))?;
    let (url, signup) = (relay.url().to_string(), relay.signup_link()?);
    let relay = relay.spawn();

    let mut demo = Demo { ui, folder: folder.path(), steps: Vec::new() };
    demo.heading(&format!("A relay runs at {url}. Each of three devices has a home of its own."))?;
    demo.story(&signup)?;
    relay.stop()?;

    let report = Place::folder(data.clone()).inspect(u64::MAX)?;
    let stored = read_all(&data)?;
    let found: Vec<_> =
        TYPED.into_iter().filter(|typed| stored.windows(typed.len()).any(|bytes| bytes == typed.as_bytes())).collect();
    demo.heading("This is all that the relay knows of the board. Each member's home board looks the same.")?;
    ui.show(&json!({ "steps": demo.steps, "relay": report, "searched_for": TYPED, "found": found }), |_| {
        let boards: String =
            report.boards.iter().filter(|board| !board.home).map(|board| render_board(ui.paint, board)).collect();
        let verdict = if found.is_empty() {
            ui.paint.ink(Ink::Good, "none of them")
        } else {
            ui.paint.ink(Ink::Error, &found.join(", "))
        };
        format!(
            "{boards}A search of its {} bytes of files for \"{}\" finds {verdict}.\n",
            stored.len(),
            TYPED.join("\", \"")
        )
    })?;
    if found.is_empty() { Ok(()) } else { Err(Failure::Demo("the search of the relay's files".into())) }
}

struct Demo<'a> {
    ui: &'a Ui,
    folder: &'a Path,
    steps: Vec<Step>,
}

#[derive(Serialize)]
struct Step {
    device: &'static str,
    command: String,
    output: String,
}

impl Demo<'_> {
    fn story(&mut self, signup: &str) -> Result {
        self.heading("Alice makes a board, and invites Bob.")?;
        self.type_in(ALICE, &["init", "alice", "--relay", signup, "--device", "laptop", "--protect", "file"], "")?;
        self.type_in(ALICE, &["create", "operations"], "")?;
        let link = self.type_in(ALICE, &["invite", "bob"], "")?;
        self.type_in(BOB, &["join", link.trim(), "--device", "laptop", "--protect", "file"], "")?;

        self.heading("She posts for the board, and seals a secret for Bob alone.")?;
        self.type_in(ALICE, &["post", "note", NOTE], "")?;
        self.type_in(ALICE, &["seal", "bob", "--label", "prod.env"], SECRET)?;
        let seal = self.look_up(ALICE, &["log", "--limit", "1"], "/entries/0/seq")?;

        self.heading("Bob reads, searches and unseals, all on his own machine.")?;
        self.type_in(BOB, &["read"], "")?;
        self.type_in(BOB, &["search", "staging"], "")?;
        self.unseal(BOB, &seal)?;

        self.heading("He adds a second device. It reads the history, and opens the secret too.")?;
        let address = self.look_up(BOB, &["status"], "/address")?;
        let code = self.type_in(BOB_AGAIN, &["login", &address, "--device", "desktop", "--protect", "file"], "")?;
        self.type_in(BOB, &["keys", "approve", code.trim()], "")?;
        self.type_in(BOB_AGAIN, &["read"], "")?;
        self.unseal(BOB_AGAIN, &seal)
    }

    fn unseal(&mut self, device: &'static str, seal: &str) -> Result {
        let opened = self.type_in(device, &["unseal", seal], "")?;
        if opened == SECRET { Ok(()) } else { Err(Failure::Demo(format!("hush unseal {seal}"))) }
    }

    fn heading(&self, text: &str) -> Result {
        if self.ui.json { Ok(()) } else { self.ui.print(&format!("{}\n\n", self.ui.paint.ink(Ink::Strong, text))) }
    }

    /// Runs a command, shows it with all that it prints, and gives its stdout.
    fn type_in(&mut self, device: &'static str, args: &[&str], stdin: &str) -> Result<String> {
        let quoted = args.iter().map(|arg| if arg.contains(' ') { format!("\"{arg}\"") } else { (*arg).to_owned() });
        let command = format!(
            "hush {}{}",
            quoted.collect::<Vec<_>>().join(" "),
            if stdin.is_empty() { "" } else { " < prod.env" }
        );
        let (stdout, stderr) = self.hush(device, args, stdin)?;
        let output = shorten_links(&format!("{stdout}{stderr}"));
        let command = shorten_links(&command);
        if !self.ui.json {
            let indented: String = output.lines().map(|line| format!("  {line}\n")).collect();
            self.ui
                .print(&format!("{} {command}\n{indented}\n", self.ui.paint.ink(Ink::Good, &format!("{device}$"))))?;
        }
        self.steps.push(Step { device, command, output });
        Ok(stdout)
    }

    /// What a person would read off the screen.
    fn look_up(&self, device: &str, args: &[&str], pointer: &str) -> Result<String> {
        let (json, _) = self.hush(device, &[args, &["--json"]].concat(), "")?;
        let value =
            serde_json::from_str::<serde_json::Value>(&json).ok().and_then(|json| json.pointer(pointer).cloned());
        Ok(value.ok_or_else(|| Failure::Demo(args.join(" ")))?.to_string().trim_matches('"').to_owned())
    }

    fn hush(&self, device: &str, args: &[&str], stdin: &str) -> Result<(String, String)> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(args).current_dir(self.folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"HUSH_")) {
            command.env_remove(name);
        }
        command.env("HUSH_HOME", self.folder.join(device));
        if self.ui.paint.0 && !self.ui.json {
            command.env("CLICOLOR_FORCE", "1");
        }

        let mut child = command.spawn()?;
        child.stdin.take().expect("stdin is piped").write_all(stdin.as_bytes())?;
        let output = child.wait_with_output()?;
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        if !output.status.success() {
            self.ui.aside(stderr.trim_end());
            return Err(Failure::Demo(format!("hush {}", args[0])));
        }
        Ok((stdout, stderr))
    }
}

fn shorten_links(text: &str) -> String {
    let shorten = |word: &str| match word.trim_end().rsplit_once('/') {
        Some((start, payload)) if start.starts_with("hush+") => {
            format!("{start}/{payload:.8}…{}", &word[word.trim_end().len()..])
        }
        _ => word.to_owned(),
    };
    text.split_inclusive(char::is_whitespace).map(shorten).collect()
}

fn read_all(path: &Path) -> std::io::Result<Vec<u8>> {
    if !path.is_dir() {
        return fs::read(path);
    }
    Ok(fs::read_dir(path)?.map(|entry| read_all(&entry?.path())).collect::<Result<Vec<_>, _>>()?.concat())
}
