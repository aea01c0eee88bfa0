//! One home, and the commands typed in it.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

#[derive(Clone)]
pub struct Device {
    pub home: PathBuf,
    folder: PathBuf,
    variables: Vec<(String, String)>,
    wrapper: Vec<String>,
}

impl Device {
    pub fn at(home: PathBuf) -> Self {
        Self {
            folder: home.parent().expect("a home is in a team's folder").into(),
            home,
            variables: Vec::new(),
            wrapper: Vec::new(),
        }
    }

    /// The same home, with a variable set for every command.
    #[must_use]
    pub fn with(&self, name: &str, value: &str) -> Self {
        Self { variables: [self.variables.clone(), vec![(name.into(), value.into())]].concat(), ..self.clone() }
    }

    #[must_use]
    pub fn session(&self, name: &str) -> Self {
        self.with("HUSH_SESSION", name)
    }

    /// Another home, with the same variables.
    #[must_use]
    pub fn beside(&self, name: &str) -> Self {
        Self { home: self.home.with_file_name(name), ..self.clone() }
    }

    /// The same home, with every command run in a folder.
    #[must_use]
    pub fn within(&self, folder: &Path) -> Self {
        Self { folder: folder.into(), ..self.clone() }
    }

    /// The same home, with every command run by another, such as `faketime`.
    #[must_use]
    pub fn under(&self, wrapper: &[String]) -> Self {
        Self { wrapper: wrapper.into(), ..self.clone() }
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = crate::hush(&self.wrapper);
        command
            .env("HUSH_HOME", &self.home)
            .args(args)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command.envs(self.variables.iter().cloned()).current_dir(&self.folder);
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.start(args).finish()
    }

    pub fn start(&self, args: &[&str]) -> Running {
        Running::spawn(&mut self.command(args))
    }

    /// Runs a command with these bytes on its stdin.
    pub fn pipe(&self, stdin: &[u8], args: &[&str]) -> Ran {
        let mut running = Running::spawn(self.command(args).stdin(Stdio::piped()));
        let mut pipe = running.child().stdin.take().unwrap();
        std::thread::scope(|scope| {
            // A command may refuse before it has read everything.
            scope.spawn(move || pipe.write_all(stdin));
            running.finish()
        })
    }

    /// Runs a command that must succeed, with `--json`.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.run(&[&["--json"], args].concat()).ok().json()
    }

    /// Runs a command that must fail, and gives its exit code and its error's code.
    #[track_caller]
    pub fn refusal(&self, args: &[&str]) -> (i32, String) {
        self.run(&[&["--json"], args].concat()).refusal()
    }

    /// Posts a note, and gives its number.
    #[track_caller]
    pub fn post(&self, text: &str) -> String {
        self.number(&["post", "note", text])
    }

    /// Runs a command that prints an entry, and gives its number.
    #[track_caller]
    pub fn number(&self, args: &[&str]) -> String {
        self.json(args)["seq"].to_string()
    }

    /// One field of each item in the list that a command prints under `list`.
    #[track_caller]
    pub fn column(&self, args: &[&str], list: &str, field: &str) -> Vec<String> {
        let text = |item: &Value| item[field].as_str().map_or_else(|| item[field].to_string(), String::from);
        self.json(args)[list].as_array().unwrap().iter().map(text).collect()
    }

    /// An entry's status, and its flags.
    #[track_caller]
    pub fn standing(&self, number: &str) -> String {
        let entry = self.json(&["get", number]);
        let words = [&entry["status"]].into_iter().chain(entry["flags"].as_array().unwrap());
        words.filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn seal(&self, secret: &[u8], args: &[&str]) -> String {
        self.pipe(secret, &[&["--json", "seal"], args].concat()).ok().json()["seq"].to_string()
    }

    #[track_caller]
    pub fn sync(&self) {
        self.run(&["sync"]).ok();
    }

    /// The texts of the entries that a command lists.
    #[track_caller]
    pub fn texts(&self, args: &[&str]) -> Vec<String> {
        let listed = self.json(args);
        listed["entries"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|entry| entry["text"].as_str().map(String::from))
            .collect()
    }

    /// Every text on the board.
    #[track_caller]
    pub fn history(&self) -> Vec<String> {
        self.texts(&["log", "--limit", "0"])
    }

    /// A string from a command's JSON.
    #[track_caller]
    pub fn field(&self, args: &[&str], pointer: &str) -> String {
        let json = self.json(args);
        json.pointer(pointer).and_then(Value::as_str).unwrap_or_else(|| panic!("no {pointer} in {json}")).to_owned()
    }

    /// Copies the home, as a backup would.
    pub fn copy_to(&self, home: &Path) -> Self {
        copy_folder(&self.home, home);
        Self { variables: self.variables.clone(), wrapper: self.wrapper.clone(), ..Self::at(home.into()) }
    }
}

pub fn copy_folder(from: &Path, to: &Path) {
    let _ = std::fs::remove_dir_all(to);
    assert!(Command::new("cp").arg("-Rp").args([from, to]).status().unwrap().success());
}

/// A command that is still running. It is killed if it is dropped.
pub struct Running(Option<Child>);

impl Running {
    pub fn spawn(command: &mut Command) -> Self {
        Self(Some(command.spawn().unwrap()))
    }

    pub fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    pub fn id(&self) -> u32 {
        self.0.as_ref().unwrap().id()
    }

    pub fn lines(&mut self) -> impl Iterator<Item = String> + use<> {
        BufReader::new(self.child().stdout.take().unwrap()).lines().map(Result::unwrap)
    }

    pub fn signal(&mut self, name: &str) {
        assert!(
            Command::new("sh").args(["-c", "kill -s $0 $1", name, &self.id().to_string()]).status().unwrap().success()
        );
    }

    pub fn finish(mut self) -> Ran {
        let output = self.0.take().unwrap().wait_with_output().unwrap();
        Ran {
            code: output.status.code().unwrap_or(-1),
            stdout: output.stdout,
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

#[must_use = "check how the command ended"]
pub struct Ran {
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

/// The output of a command that ended as expected.
pub struct Output {
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> Output {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Output {
        assert_eq!(self.code, code, "stdout: {}\nstderr: {}", String::from_utf8_lossy(&self.stdout), self.stderr);
        Output { stdout: self.stdout, stderr: self.stderr }
    }

    /// The exit code and the error's code, of a command that was given `--json`.
    #[track_caller]
    pub fn refusal(self) -> (i32, String) {
        let error: Value = serde_json::from_str(&self.stderr)
            .unwrap_or_else(|_| panic!("exit {}, stderr: {}", self.code, self.stderr));
        assert!(error["error"]["hint"].as_str().is_some_and(|hint| !hint.is_empty()), "exit {}: {error}", self.code);
        (self.code, error["error"]["code"].as_str().unwrap().to_owned())
    }
}

impl Output {
    pub fn text(&self) -> &str {
        str::from_utf8(&self.stdout).unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.stdout).unwrap()
    }
}
