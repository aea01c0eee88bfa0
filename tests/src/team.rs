//! A relay behind a tap, and the homes of those who use it.

use std::path::PathBuf;
use std::sync::Mutex;

use hush_proto::{Seq, Stamped};
use hush_relay::{DataFolder, Store};
use tempfile::TempDir;

use crate::device::copy_folder;
use crate::{Device, Server, Tap};

pub struct Team {
    pub tap: Tap,
    pub signup: String,
    server: Mutex<Option<Server>>,
    folder: TempDir,
}

impl Team {
    /// A relay with no members.
    pub fn empty() -> Self {
        let (folder, tap) = (tempfile::tempdir().unwrap(), Tap::start());
        let mut team = Self { tap, signup: String::new(), server: Mutex::default(), folder };
        team.start_relay();
        team.signup = team.server.get_mut().unwrap().as_ref().unwrap().signup.clone();
        team
    }

    /// A board, `ops`, that the first member owns and the others have joined.
    pub fn with<const N: usize>(names: [&str; N]) -> (Self, [Device; N]) {
        let team = Self::empty();
        let devices = team.found(names);
        (team, devices)
    }

    pub fn found<const N: usize>(&self, names: [&str; N]) -> [Device; N] {
        let owner = self.init(names[0]);
        owner.run(&["create", "ops"]).ok();
        names.map(|name| if name == names[0] { owner.clone() } else { self.invite(&owner, name, &[]) })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The home of this name, which may be empty.
    pub fn device(&self, name: &str) -> Device {
        Device::at(self.path(name))
    }

    pub fn init(&self, name: &str) -> Device {
        let device = self.device(name);
        device.run(&["init", name, "--relay", &self.signup, "--device", "first"]).ok();
        device
    }

    /// Brings the home `name` onto the owner's board, key and all.
    pub fn invite(&self, owner: &Device, name: &str, options: &[&str]) -> Device {
        let link = owner.field(&[&["invite", name], options].concat(), "/link");
        let device = self.device(name);
        device.run(&["join", &link, "--device", "first"]).ok();
        owner.sync();
        device.sync();
        device
    }

    /// Has a new home ask to be a device of the same member, and gives its code.
    pub fn login(&self, member: &Device, name: &str) -> (Device, String) {
        let device = self.device(name);
        let code = device.field(&["login", &member.field(&["status"], "/address"), "--device", name], "/code");
        (device, code)
    }

    /// Adds a further device, which has not synced yet.
    pub fn add_device(&self, member: &Device, name: &str) -> Device {
        let (device, code) = self.login(member, name);
        member.run(&["keys", "approve", &code]).ok();
        device
    }

    /// Runs as a new token of this member's, in an empty home.
    pub fn token(&self, member: &Device, name: &str, options: &[&str]) -> Device {
        self.device(name).with("HUSH_TOKEN", &member.field(&[&["keys", "token", name], options].concat(), "/token"))
    }

    pub fn start_relay(&self) {
        self.start_relay_under(&[], &[]);
    }

    /// Starts it again, under a command such as `strace`, or with further options.
    pub fn restart_relay(&self, wrapper: &[String], options: &[&str]) {
        self.stop_relay();
        self.start_relay_under(wrapper, options);
    }

    /// Starts it again at a time that faketime reads, such as `+90m`. Devices go by the relay's clock.
    pub fn set_relay_clock(&self, time: &str) {
        // Preloaded, and not under the faketime command, so that signals reach the relay.
        let probe =
            std::process::Command::new("faketime").args(["-f", "+0", "sh", "-c", "echo $LD_PRELOAD"]).output().unwrap();
        let library = String::from_utf8(probe.stdout).unwrap();
        self.restart_relay(&["env".into(), format!("LD_PRELOAD={}", library.trim()), format!("FAKETIME={time}")], &[]);
    }

    /// Where it listens, behind the tap.
    pub fn relay_address(&self) -> String {
        self.server.lock().unwrap().as_ref().expect("the relay is running").address.clone()
    }

    fn start_relay_under(&self, wrapper: &[String], options: &[&str]) {
        let server = Server::start_under(wrapper, &self.path("relay"), &[options, &["--url", &self.tap.url]].concat());
        self.tap.point_at([server.address.as_str()]);
        *self.server.lock().unwrap() = Some(server);
    }

    pub fn stop_relay(&self) {
        self.take_server().stop();
    }

    /// As `kill -9` does.
    pub fn kill_relay(&self) {
        drop(self.take_server());
    }

    pub fn take_server(&self) -> Server {
        self.tap.point_at(None);
        self.server.lock().unwrap().take().expect("the relay is running")
    }

    /// Does something while the relay is stopped.
    pub fn offline<T>(&self, act: impl FnOnce() -> T) -> T {
        self.stop_relay();
        let result = act();
        self.start_relay();
        result
    }

    /// Copies one of the team's folders over another, while the relay is stopped.
    pub fn copy_relay(&self, from: &str, to: &str) {
        self.offline(|| copy_folder(&self.path(from), &self.path(to)));
    }

    /// Every record that the relay holds, board by board.
    pub fn all_records(&self) -> Vec<Vec<Stamped>> {
        self.offline(|| {
            let store = Store::open(&DataFolder::open(&self.path("relay")).unwrap()).unwrap();
            let boards = store.boards().unwrap().into_iter();
            boards.map(|board| store.records(board, Seq(1)..=Seq(u64::MAX)).map(Result::unwrap).collect()).collect()
        })
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        self.tap.close();
    }
}
