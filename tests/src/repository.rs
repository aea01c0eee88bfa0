//! A git repository with an origin of its own, in a team's folder.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::{Ran, Running, Team};

pub struct Repository {
    pub path: PathBuf,
}

impl Repository {
    /// Its main branch has one commit, which is pushed.
    pub fn new(team: &Team) -> Self {
        let repository = Self { path: team.path("work tree") };
        std::fs::create_dir(&repository.path).unwrap();
        repository.git(&["init", "--bare", "../origin.git"]).ok();
        repository.git(&["init", "--initial-branch=main"]).ok();
        repository.git(&["remote", "add", "origin", "../origin.git"]).ok();
        repository.commit("README", "first\n", "Start");
        repository.git(&["push", "--set-upstream", "origin", "main"]).ok();
        repository
    }

    pub fn git(&self, args: &[&str]) -> Ran {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default()).env("GIT_CONFIG_NOSYSTEM", "1");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.org"]).args(args).current_dir(&self.path);
        Running::spawn(git.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped())).finish()
    }

    /// Gives the commit's id.
    pub fn commit(&self, file: &str, text: &str, subject: &str) -> String {
        std::fs::write(self.path.join(file), text).unwrap();
        self.git(&["add", "--", file]).ok();
        self.git(&["commit", "--message", subject]).ok();
        self.git(&["rev-parse", "HEAD"]).ok().text().trim().into()
    }
}
