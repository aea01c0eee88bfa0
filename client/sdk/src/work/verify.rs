//! Running another member's check in a sandbox, and giving the verdict that follows.

use std::path::PathBuf;
use std::time::Duration;

use hush_board::{Act, Kind, Post, PostType, Posting, Ref, State, Verdict};
use hush_proto::Seq;

use crate::git::{Commit, Repository};
use crate::sandbox::{Sandbox, Workspace};
use crate::select::Needs;
use crate::store::Board;
use crate::{Client, EntryView, Error, Result, WorkError};

/// A check that can be run here, ready for the person to read and confirm.
pub struct Verification {
    pub claim: EntryView,
    /// Another member's text. This, and no later edit of it, is what runs.
    pub command: String,
    /// With none, it runs in an empty folder.
    pub commit: Option<Commit>,
    repository: Option<Repository>,
    sandbox: Sandbox,
    board: Board,
    version: u32,
}

impl Client {
    /// `lent` are folders that the check may read, such as a toolchain's.
    pub fn plan_verification(&mut self, seq: u64, lent: &[PathBuf]) -> Result<Verification> {
        let (board, _) = self.board_to_write(Needs::CONTEST)?;
        if self.is_agent(&board) {
            return Err(Error::NotForSessions("run another member's check"));
        }
        let (claim, work) = self.find_work(&board, seq, PostType::Claim)?;
        let verdict = Posting {
            reply: Some(Ref::Seq(claim.seq)),
            act: Some(Act::Judge(Verdict::Verify, work.version)),
            ..Posting::default()
        };
        self.check_possible(&board, &Kind::from(verdict))?;
        let check = work.check.map(|check| self.find_entry(&board, check.0)).transpose()?;
        let check = check.filter(|check| check.standing.state == State::Ok).ok_or(WorkError::NoCheck(seq))?.post;

        let repository = Repository::around(self.options.folder.as_deref());
        let commit = match check.git.and_then(|git| git.commit) {
            Some(named) => {
                let named: Commit = named.parse()?;
                let found = repository.as_ref().ok_or(WorkError::NoRepository)?.find(&named);
                Some(found.ok_or(WorkError::NoSuchCommit(named.to_string()))?)
            }
            None => None,
        };
        let sandbox = Sandbox::new(self.home.path(), lent)?;
        Ok(Verification {
            claim: self.view(&board, claim)?,
            command: check.text,
            commit,
            repository,
            sandbox,
            board,
            version: work.version,
        })
    }

    /// Runs the check, and verifies or disputes the claim. `output` gets each line that it prints. Only its
    /// exit code is posted.
    pub fn run_verification(
        &mut self,
        plan: Verification,
        timeout: Duration,
        output: impl FnMut(&str),
    ) -> Result<EntryView> {
        let Verification { claim, command, commit, repository, sandbox, board, version } = plan;
        let folder = Workspace::new()?;
        if let Some((repository, commit)) = repository.zip(commit.as_ref()) {
            repository.copy_at(commit, &folder.path())?;
        }
        let at = commit.map(|commit| format!(" at {commit}")).unwrap_or_default();
        let (verdict, text) = match sandbox.run(&command, &folder.path(), timeout, output)? {
            0 => (Verdict::Verify, format!("Its check passed{at}, in a sandbox.")),
            // The shell's own codes say that this machine lacks something, and nothing of the claim.
            126 | 127 => {
                return Err(WorkError::NoVerdict("a program that it needs is not in the sandbox".into()).into());
            }
            code @ 128.. => return Err(WorkError::NoVerdict(format!("signal {} ended it", code - 128)).into()),
            code => (Verdict::Dispute, format!("Its check exited with {code}{at}, in a sandbox.")),
        };
        self.prepare_write(false)?;
        self.remark(&board, Seq(claim.seq), Act::Judge(verdict, version), &Post { text, ..Post::default() }, false)
    }
}
