//! Change cards and their reviews, and the queue of handoffs.

use hush_board::{Act, Git, Post, PostType, Status, Verdict};
use serde::Serialize;

use super::claim::check_url;
use crate::git::{Commit, Commits, Repository};
use crate::select::Needs;
use crate::store::Shelf;
use crate::{Client, EntryView, Error, Listed, NewPost, OnSecret, OnUnread, Result, Source, WorkError};

#[derive(Clone, Debug, Default)]
pub struct NewCard {
    /// What changed. By default, the subject of the last commit.
    pub text: Option<String>,
    /// As git takes it. By default, the commits that are not yet pushed, or else the last.
    pub range: Option<String>,
    /// Whether to attach the code itself.
    pub diff: bool,
    pub url: Option<String>,
    pub on_secret: OnSecret,
}

/// A card as it would be posted.
#[derive(Debug, Serialize)]
pub struct Card {
    pub text: String,
    pub git: Git,
    pub diff: Option<String>,
    #[serde(skip)]
    id: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Reviewed {
    #[serde(flatten)]
    pub card: EntryView,
    /// A shell line that gives the same review on the card's pull request. Nothing runs it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mirror: Option<String>,
}

impl Client {
    pub(crate) fn repository(&self) -> Result<Repository> {
        Ok(Repository::around(self.options.folder.as_deref()).ok_or(WorkError::NoRepository)?)
    }

    pub fn draft_card(&self, new: NewCard) -> Result<Card> {
        let repository = self.repository()?;
        let commits = new.range.clone().map_or_else(|| repository.unpushed(), Commits::Range);
        draft(&repository, &commits, new)
    }

    pub fn post_card(&mut self, Card { text, git, diff, id }: Card) -> Result<EntryView> {
        let file = diff.map(|diff| Source::from_text("changes.diff", diff));
        // The draft has been screened.
        let (on_secret, on_unread) = (OnSecret::Allow, OnUnread::Ignore);
        self.post(NewPost {
            post_type: PostType::Change,
            text,
            git: Some(git),
            file,
            id,
            on_secret,
            on_unread,
            ..NewPost::default()
        })
    }

    /// Posts a card for each branch that is being pushed. `refs` is what git gives a pre-push hook.
    pub fn post_pushed(&mut self, refs: &str, diff: bool) -> Result<Vec<EntryView>> {
        let (repository, mut posted) = (self.repository()?, Vec::new());
        for (branch, commits) in repository.pushed(refs) {
            // No one is there to ask, so a secret is blanked out, and a diff that is too large left off.
            let draft = |diff| {
                draft(&repository, &commits, NewCard { diff, on_secret: OnSecret::Redact, ..NewCard::default() })
            };
            let mut card = draft(diff).or_else(|_| draft(false))?;
            // A push that fails and is tried again gets one card.
            card.id = Some(format!("push {branch} {}", card.git.commit.as_deref().unwrap_or_default()));
            card.git.branch = Some(branch);
            posted.push(self.post_card(card));
        }
        posted.into_iter().collect()
    }

    /// `verdict` is `Approve`, `RequestChanges` or `Comment`.
    pub fn review(
        &mut self,
        seq: u64,
        verdict: Verdict,
        note: Option<String>,
        on_secret: OnSecret,
    ) -> Result<Reviewed> {
        let note = on_secret.screen_line("note", note)?;
        let card = self.judge(seq, PostType::Change, verdict, note.clone(), on_secret)?;
        let url = card.git.as_ref().and_then(|git| check_url(git.url.as_ref()?).ok());
        let mirror = url.and_then(|url| {
            let flag = format!("--{}", verdict.name().replace('_', "-"));
            let body = note.iter().flat_map(|note| ["--body", note]);
            shlex::try_join(["gh", "pr", "review", &url, &flag].into_iter().chain(body)).ok()
        });
        Ok(Reviewed { card, mirror })
    }

    /// The gate's queue: open handoffs, oldest first.
    pub fn handoffs(&mut self, limit: usize) -> Result<Listed> {
        let board = self.board_to_read()?;
        self.list_shelf(&board, Shelf::new(PostType::Handoff, &[Status::Open]), limit)
    }

    /// Closes another session's handoff as landed. Of two outcomes, the first stands.
    pub fn land(&mut self, seq: u64, commit: &str, note: Option<String>, on_secret: OnSecret) -> Result<EntryView> {
        let landed = format!("Landed as {}.", commit.parse::<Commit>()?);
        let text = [landed].into_iter().chain(note).collect::<Vec<_>>().join(" ");
        self.judge(seq, PostType::Handoff, Verdict::Landed, Some(text), on_secret)
    }

    pub fn fail(&mut self, seq: u64, why: String, note: Option<String>, on_secret: OnSecret) -> Result<EntryView> {
        let why = [why].into_iter().chain(note).collect::<Vec<_>>().join("\n");
        self.judge(seq, PostType::Handoff, Verdict::Failed, Some(why), on_secret)
    }

    /// Closes the handoffs whose commits are on the origin's main branch, as this repository last fetched it.
    pub fn sweep(&mut self) -> Result<Vec<EntryView>> {
        let repository = self.repository()?;
        let main = repository.origin_main().ok_or(WorkError::NoMain)?;
        let ((board, _), mut swept) = (self.board_to_write(Needs::CONTEST)?, Vec::new());
        for (seq, work) in
            self.store.shelf(board.no, Shelf::new(PostType::Handoff, &[Status::Open]), usize::MAX, |_| true)?
        {
            let commit = self.find_entry(&board, seq.0)?.post.git.and_then(|git| git.commit?.parse().ok());
            if commit.is_some_and(|commit| repository.is_within(&commit, &main)) {
                let post = Post { text: format!("It is on main, as of {main}."), ..Post::default() };
                match self.remark(&board, seq, Act::Judge(Verdict::Swept, work.version), &post, false) {
                    Err(Error::Work(WorkError::Closed { .. } | WorkError::Conflict(_))) => {}
                    closed => swept.push(closed?),
                }
            }
        }
        Ok(swept)
    }
}

fn draft(
    repository: &Repository,
    commits: &Commits,
    NewCard { text, diff, url, on_secret, .. }: NewCard,
) -> Result<Card> {
    let log = repository.log(commits)?;
    let what = text.filter(|text| !text.trim().is_empty()).unwrap_or_else(|| log.subject.clone());
    let url = url.map(|url| check_url(&url)).transpose()?;
    let git = Some(Box::new(Git { commit: Some(log.last.to_string()), url, ..repository.position() }));
    let mut post = Post { text: format!("{what}\n\n{}", log.listing), git, ..Post::default() };
    on_secret.screen_post(&mut post)?;
    let mut diff = diff.then(|| repository.diff(commits)).transpose()?;
    diff.iter_mut().try_for_each(|diff| on_secret.screen("diff", diff))?;
    Ok(Card { text: post.text, git: *post.git.unwrap_or_default(), diff, id: None })
}
