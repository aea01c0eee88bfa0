//! Asking git about the repository that a command is run in.

pub(crate) mod hook;

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::str::FromStr;

use hush_board::{Git, Invalid};

use crate::limits::DIFF_BYTES;
use crate::{Error, Result, WorkError};

/// A card lists this many commits and files, and counts the rest.
const COMMITS_LISTED: usize = 50;
const FILES_LISTED: usize = 200;
/// A first push may bring a long history, of which a card covers the end.
const COMMITS_READ: &str = "--max-count=1000";

/// A commit's id, or the start of one. It is only hexadecimal, so git cannot take it for an option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit(String);

impl FromStr for Commit {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let text = text.trim();
        let valid = (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        if valid { Ok(Self(text.to_ascii_lowercase())) } else { Err(Invalid::Commit) }
    }
}

impl std::fmt::Display for Commit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.0)
    }
}

pub(crate) enum Commits {
    /// As git takes it. One that names a single commit means that alone.
    Range(String),
    /// Those up to this one that no remote has.
    Unpushed(Commit),
}

impl Commits {
    fn arguments(&self) -> Vec<&str> {
        match self {
            Self::Range(range) if range.contains("..") => vec![COMMITS_READ, "--end-of-options", range, "--"],
            Self::Range(one) => vec!["--max-count=1", "--end-of-options", one, "--"],
            Self::Unpushed(last) => vec![COMMITS_READ, &last.0, "--not", "--remotes", "--"],
        }
    }
}

pub(crate) struct Log {
    pub last: Commit,
    pub subject: String,
    /// The commits and the names of their files, as Markdown.
    pub listing: String,
}

pub(crate) struct Repository(PathBuf);

impl Repository {
    pub fn around(folder: Option<&Path>) -> Option<Self> {
        Some(Self(folder?.into())).filter(|found| found.ask(&["rev-parse", "--git-dir"]).is_ok())
    }

    fn git(&self, arguments: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.current_dir(&self.0).args(["-c", "log.showSignature=false", "-c", "color.ui=false"]).args(arguments);
        git.stdin(Stdio::null());
        git
    }

    fn ask(&self, arguments: &[&str]) -> Result<String> {
        answer(&mut self.git(arguments))
    }

    /// The commit that a name of the user's own stands for.
    pub fn commit(&self, name: &str) -> Option<Commit> {
        self.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")])
            .ok()?
            .parse()
            .ok()
    }

    /// The whole id of a commit that someone else named. A branch whose name is those digits is not it.
    pub fn find(&self, commit: &Commit) -> Option<Commit> {
        self.commit(&commit.0).filter(|found| found.0.starts_with(&commit.0))
    }

    pub fn origin_main(&self) -> Option<Commit> {
        ["main", "HEAD", "master"].iter().find_map(|branch| self.commit(&format!("refs/remotes/origin/{branch}")))
    }

    pub fn is_within(&self, commit: &Commit, branch: &Commit) -> bool {
        self.find(commit).is_some_and(|commit| self.ask(&["merge-base", "--is-ancestor", &commit.0, &branch.0]).is_ok())
    }

    /// The branch, its last commit, and the commit of the main branch that it builds on.
    pub fn position(&self) -> Git {
        let main = self.origin_main().or_else(|| self.commit("refs/heads/main"));
        Git {
            branch: self.ask(&["symbolic-ref", "--quiet", "--short", "HEAD"]).ok(),
            commit: self.commit("HEAD").map(|commit| commit.0),
            base: main.and_then(|main| self.ask(&["merge-base", "HEAD", &main.0]).ok()),
            url: None,
        }
    }

    /// The commits that are not pushed, or else those that are not on the main branch, or else the last.
    pub fn unpushed(&self) -> Commits {
        let ranges =
            ["@{upstream}".into()].into_iter().chain(self.position().base).map(|base: String| format!("{base}..HEAD"));
        ranges.map(Commits::Range).find(|commits| self.has_any(commits)).unwrap_or(Commits::Range("HEAD".into()))
    }

    fn has_any(&self, commits: &Commits) -> bool {
        self.ask(&[&["rev-list"], &commits.arguments()[..]].concat()).is_ok_and(|listed| !listed.is_empty())
    }

    /// Each branch that a push adds commits to, from the lines that git gives a pre-push hook.
    pub fn pushed(&self, refs: &str) -> Vec<(String, Commits)> {
        let read = |line: &str| {
            let [_, local, branch, remote] = line.split_whitespace().collect::<Vec<_>>()[..] else { return None };
            let (last, branch) = (self.find(&local.parse().ok()?)?, branch.strip_prefix("refs/heads/")?);
            let commits = match self.find(&remote.parse().ok()?) {
                Some(remote) => Commits::Range(format!("{remote}..{last}")),
                None => Commits::Unpushed(last),
            };
            self.has_any(&commits).then(|| (branch.to_owned(), commits))
        };
        refs.lines().filter_map(read).collect()
    }

    pub fn log(&self, commits: &Commits) -> Result<Log> {
        let log = |options: &[&str]| self.ask(&[&["log"], options, &commits.arguments()].concat());
        let (lines, names) = (log(&["--format=%H %s"])?, log(&["--format=", "--name-only", "-z"])?);
        let commits: Vec<_> = lines.lines().map(|line| line.split_once(' ').unwrap_or((line, ""))).collect();
        let (last, subject) = commits.first().ok_or(WorkError::Git("that range has no commits".into()))?;
        let files: BTreeSet<_> = names.split('\0').filter(|name| !name.is_empty()).collect();
        let listing = [
            list("Commits", commits.iter().map(|(id, subject)| format!("{id:.10} {subject}")), COMMITS_LISTED),
            list("Files", files.into_iter().map(String::from), FILES_LISTED),
        ];
        Ok(Log { last: last.parse()?, subject: (*subject).into(), listing: listing.join("\n").trim_end().into() })
    }

    pub fn diff(&self, commits: &Commits) -> Result<String> {
        let options = ["log", "--patch", "--reverse", "--no-ext-diff", "--no-textconv", "--format=commit %H%n%s"];
        let mut git = self.git(&[&options[..], &commits.arguments()].concat());
        let mut running = git.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map_err(failed)?;
        let mut diff = Vec::new();
        // Dropping the pipe ends a git that has more to say.
        running
            .stdout
            .take()
            .expect("it is piped")
            .take(DIFF_BYTES as u64 + 1)
            .read_to_end(&mut diff)
            .map_err(failed)?;
        match running.wait().map_err(failed)?.success() {
            _ if diff.len() > DIFF_BYTES => {
                Err(WorkError::TooLong { what: "diff", limit: format!("{DIFF_BYTES} bytes") }.into())
            }
            true => Ok(String::from_utf8_lossy(&diff).into()),
            false => Err(WorkError::Git("it could not make the diff".into()).into()),
        }
    }

    /// Makes an empty folder a repository of this one commit, with none of the user's settings, hooks,
    /// filters or credentials.
    pub fn copy_at(&self, commit: &Commit, folder: &Path) -> Result<()> {
        let from = self.ask(&["rev-parse", "--absolute-git-dir"])?;
        let format = format!("--object-format={}", if commit.0.len() == 64 { "sha256" } else { "sha1" });
        let steps: [&[&str]; 3] = [
            &["init", "--quiet", "--template=", &format],
            &["fetch", "--quiet", "--depth=1", "--no-write-fetch-head", &from, &commit.0],
            &["checkout", "--quiet", "--detach", &commit.0],
        ];
        steps.into_iter().try_for_each(|step| {
            let mut git = Self(folder.into()).git(step);
            git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).env("GIT_CONFIG_NOSYSTEM", "1");
            answer(&mut git).map(drop)
        })
    }
}

fn failed(error: std::io::Error) -> Error {
    WorkError::Git(error.to_string()).into()
}

fn answer(git: &mut Command) -> Result<String> {
    let output = git.output().map_err(failed)?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into()),
        false => {
            Err(WorkError::Git(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default().into())
                .into())
        }
    }
}

fn list(heading: &str, items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let more = items.len().checked_sub(most).filter(|more| *more > 0).map(|more| format!("and {more} more"));
    let lines = items.take(most).chain(more).map(|item| format!("- {}\n", crate::view::clip(&item, 200)));
    format!("{heading}:\n{}", lines.collect::<String>())
}
