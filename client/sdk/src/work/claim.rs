//! Claims: evidence for them, verdicts on them, and the commands that prove them.

use hush_board::{Act, Git, Loss, Post, PostType, Status, Verdict};
use hush_proto::Seq;

use crate::git::{Commit, Repository};
use crate::select::Needs;
use crate::store::Shelf;
use crate::{Client, EntryView, Error, Listed, OnSecret, Result, WorkError};

#[derive(Clone, Debug)]
pub enum Evidence {
    Entry(u64),
    Url(String),
}

impl Client {
    /// The claims that stand or are disputed, newest first.
    pub fn claims(&mut self, limit: usize) -> Result<Listed> {
        let board = self.board_to_read()?;
        self.list_shelf(&board, Shelf::new(PostType::Claim, &Status::OF_CLAIMS), limit)
    }

    pub fn add_evidence(
        &mut self,
        seq: u64,
        evidence: Evidence,
        note: Option<String>,
        on_secret: OnSecret,
    ) -> Result<EntryView> {
        let (board, _) = self.board_to_write(Needs::POST)?;
        let source = match evidence {
            Evidence::Entry(entry) => format!("#{}", self.find_entry(&board, entry)?.seq),
            Evidence::Url(url) => check_url(&url)?,
        };
        let post = self.compose(&board, [source].into_iter().chain(note).collect::<Vec<_>>().join(" "), on_secret)?;
        self.remark(&board, self.find_work(&board, seq, PostType::Claim)?.0.seq, Act::Evidence, &post, false)
    }

    /// Says that another member's claim holds. It replaces this member's earlier verdict.
    pub fn verify_claim(&mut self, seq: u64, note: Option<String>, on_secret: OnSecret) -> Result<EntryView> {
        self.judge(seq, PostType::Claim, Verdict::Verify, note, on_secret)
    }

    /// Says that a claim is wrong. All that depends on it goes stale.
    pub fn dispute_claim(&mut self, seq: u64, reason: String, on_secret: OnSecret) -> Result<EntryView> {
        self.judge(seq, PostType::Claim, Verdict::Dispute, Some(reason), on_secret)
    }

    /// Gives a verdict on an entry as it now reads. One against it needs its reason.
    pub(crate) fn judge(
        &mut self,
        seq: u64,
        of: PostType,
        verdict: Verdict,
        note: Option<String>,
        on_secret: OnSecret,
    ) -> Result<EntryView> {
        let text = match (note.filter(|note| !note.trim().is_empty()), verdict) {
            (Some(note), _) => note,
            (None, Verdict::Verify) => "It holds.".into(),
            (None, Verdict::Approve) => "Approved.".into(),
            (None, _) => return Err(Error::Empty("reason")),
        };
        let known = self.choose(false).map_or(Seq(0), |board| board.applied);
        let (board, _) = self.board_to_write(if of == PostType::Handoff { Needs::CONTEST } else { Needs::POST })?;
        let (entry, work) = self.find_work(&board, seq, of)?;
        // This device could have shown the entry, and only now has its edit.
        if entry.seq <= known && self.store.revisions(board.no, entry.seq)?.last().is_some_and(|edit| *edit > known) {
            return Err(self.explain(&board, Loss::Outdated(entry.seq))?);
        }
        let post = self.compose(&board, text, on_secret)?;
        self.remark(&board, entry.seq, Act::Judge(verdict, work.version), &post, false)
    }

    /// Gives one of this member's claims the command that proves it by exiting 0. The commit is by default
    /// that of the folder's repository.
    pub fn set_check(
        &mut self,
        seq: u64,
        command: String,
        commit: Option<&str>,
        on_secret: OnSecret,
    ) -> Result<EntryView> {
        if command.trim().is_empty() {
            return Err(Error::Empty("command"));
        }
        let commit = match (commit, Repository::around(self.options.folder.as_deref())) {
            (Some(typed), repository) => {
                Some(repository.and_then(|found| found.commit(typed)).map_or_else(|| typed.parse(), Ok)?)
            }
            (None, repository) => repository.and_then(|found| found.commit("HEAD")),
        };
        let git = commit.map(|commit: Commit| Box::new(Git { commit: Some(commit.to_string()), ..Git::default() }));
        let mut post = Post { text: command, git, ..Post::default() };
        on_secret.screen_post(&mut post)?;
        let (board, _) = self.board_to_write(Needs::POST)?;
        self.find_work(&board, seq, PostType::Claim)?;
        self.remark(&board, Seq(seq), Act::Check, &post, false)
    }
}

pub(crate) fn check_url(typed: &str) -> Result<String> {
    let url = url::Url::parse(typed.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    Ok(url.ok_or_else(|| WorkError::BadUrl(hush_board::filter::redact(typed)))?.into())
}
