//! Asking a person before acting, and learning what they decided. Only their own devices read a request.

use std::time::Duration;

use hush_board::{Deed, Detail, Entry, Handle, Ledger, Post, PostType, Private, Session, Status, Work};
use hush_proto::{Digest, MemberId, Role, Seq, hash};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{as_data, terms};
use crate::select::Needs;
use crate::store::{Board, Shelf};
use crate::view::clip;
use crate::{AgentError, Client, Error, Result, time};

pub const USUAL_WAIT: Duration = Duration::from_secs(60 * 60);

#[derive(Clone, Debug, Default)]
pub struct NewApproval {
    /// What would be done, in a line.
    pub action: String,
    /// The diff, or the steps.
    pub details: Option<String>,
    pub command: Option<String>,
    /// Undecided after this long, it is denied. The default is an hour.
    pub expires_in: Option<Duration>,
}

/// What the person's device does itself once they approve.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Errand {
    Invite {
        handle: Handle,
        role: Role,
        email: Option<String>,
    },
    Purge {
        seq: u64,
    },
    Leave,
    /// Opens a direct board, and perhaps posts a first message there.
    Direct {
        with: MemberId,
        session: Option<Handle>,
        text: Option<String>,
    },
    /// Runs the request's command on the machine that this entry offers.
    Run {
        host: u64,
        cwd: Option<String>,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    /// Keeps other members from guessing the request by its digest.
    salt: Digest,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub errand: Option<Errand>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum ApprovalStatus {
    Pending,
    Approved,
    Denied,
}

impl ApprovalStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Denied => "denied",
        }
    }
}

impl From<ApprovalStatus> for &str {
    fn from(status: ApprovalStatus) -> Self {
        status.name()
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct ApprovalView {
    pub id: u64,
    pub board: String,
    pub status: ApprovalStatus,
    pub by: String,
    pub device: String,
    /// That of an errand is in this device's words, and any other in the asker's.
    pub action: String,
    pub details: Option<String>,
    pub command: Option<String>,
    pub expires: Timestamp,
    /// Whether it was denied by silence.
    pub expired: bool,
    /// What the person said.
    pub note: Option<String>,
    #[serde(skip)]
    pub(super) errand: Option<Errand>,
    #[serde(skip)]
    pub(super) digest: Digest,
    pub board_id: hush_proto::BoardId,
}

impl ApprovalView {
    /// Succeeds only if it is approved.
    pub fn check(&self) -> Result<()> {
        match self.status {
            ApprovalStatus::Approved => Ok(()),
            ApprovalStatus::Pending => Err(AgentError::Pending(self.id).into()),
            _ => Err(AgentError::Denied { seq: self.id, expired: self.expired }.into()),
        }
    }
}

impl Client {
    pub fn request_approval(&mut self, new: NewApproval) -> Result<ApprovalView> {
        if new.action.trim().is_empty() && new.command.as_ref().is_none_or(|command| command.trim().is_empty()) {
            return Err(Error::Empty("action"));
        }
        let (board, _) = self.board_to_write(Needs::CONTEST)?;
        let seq = self.ask(&board, self.me.member, new, None)?;
        self.approval_at(&board, seq)
    }

    /// Asks the person for something that an agent may not do by itself.
    pub fn request_errand(&mut self, errand: Errand) -> Result<ApprovalView> {
        let (board, _) = self.board_to_write(Needs::CONTEST)?;
        match &errand {
            Errand::Purge { seq } => drop(self.find_entry(&board, *seq)?),
            Errand::Invite { email: Some(address), .. } => crate::ops::email::check_address(address)?,
            _ => {}
        }
        let new = NewApproval { expires_in: Some(24 * USUAL_WAIT), ..NewApproval::default() };
        let seq = self.ask(&board, self.me.member, new, Some(errand))?;
        self.approval_at(&board, seq)
    }

    pub(super) fn ask(
        &mut self,
        board: &Board,
        whom: MemberId,
        new: NewApproval,
        errand: Option<Errand>,
    ) -> Result<Seq> {
        let NewApproval { action, details, command, expires_in } = new;
        if expires_in > Some(Detail::LONGEST_WAIT) {
            return Err(crate::WorkError::TooLong { what: "wait for an approval", limit: "7 days".into() }.into());
        }
        let data = as_data(&Request { salt: Digest(hush_keys::random()), command, errand })?;
        let post = Post {
            title: Some(action).filter(|action| !action.is_empty()),
            text: details.unwrap_or_default(),
            data,
            ..Post::default()
        };
        let private = Private {
            recipient: Some(whom).filter(|whom| *whom != self.me.member),
            to: Some(Session::of(&Handle::person())),
            deed: Some(Deed::Ask(self.stamp_time(board).plus(expires_in.unwrap_or(USUAL_WAIT)))),
            ..Private::default()
        };
        self.send_private(board, "your request for approval", private, post, Vec::new())
    }

    /// Waits up to `timeout` for a decision, and gives the approval as it then is.
    pub fn await_decision(&mut self, id: u64, timeout: Option<Duration>) -> Result<ApprovalView> {
        let (board, view) = self.find_approval(id)?;
        let left = time::from_timestamp(view.expires).0.saturating_sub(self.stamp_time(&board).0);
        // The time that is shown is cut to the second.
        let timeout = Duration::from_millis(left + 1000).min(timeout.unwrap_or(Duration::MAX));
        let decided = |client: &Self| {
            client
                .approval_at(&client.store.board(board.no)?, Seq(id))
                .map(|now| (now.status != ApprovalStatus::Pending).then_some(now))
        };
        let view = self.within_time(timeout, decided)?.map_or_else(|| self.approval_at(&board, Seq(id)), Ok)?;
        let decision = self.store.ledger(board.no).work(Seq(id))?.and_then(|work| work.closed_by);
        self.store.mark_seen(board.no, self.reader(), decision)?;
        Ok(view)
    }

    /// Those that wait on this member, on every board, oldest first. With `decided`, the latest of the others too.
    pub fn approvals(&mut self, decided: usize) -> Result<Vec<ApprovalView>> {
        let mut views = Vec::new();
        for board in self.boards_to_read(true)? {
            views.extend(self.approvals_on(&board, decided)?);
        }
        Ok(views)
    }

    pub(crate) fn approvals_on(&self, board: &Board, decided: usize) -> Result<Vec<ApprovalView>> {
        let (now, mut views) = (self.stamp_time(board), Vec::new());
        let shelf = |statuses| Shelf { of: PostType::Approval, statuses, assignee: Some(self.me.member) };
        let mut found =
            self.store.shelf(board.no, shelf(&[Status::Open, Status::Approved, Status::Denied]), decided, |_| true)?;
        found.extend(self.store.unexpired(board.no, self.me.member, now)?);
        found.sort_by_key(|(seq, _)| *seq);
        found.dedup_by_key(|(seq, _)| *seq);
        for (seq, work) in found {
            views.extend(self.approval_view(board, self.find_entry(board, seq.0)?, &work)?);
        }
        Ok(views)
    }

    /// On the board that is named, or else on the one board where this member has an approval of that number.
    pub(super) fn find_approval(&mut self, id: u64) -> Result<(Board, ApprovalView)> {
        let boards = self.boards_to_read(self.options.board.is_none())?;
        let mut found: Vec<_> =
            boards.into_iter().filter_map(|board| Some((self.approval_at(&board, Seq(id)).ok()?, board))).collect();
        match found.pop() {
            Some((view, board)) if found.is_empty() => Ok((board, view)),
            Some(last) => Err(Error::WhichBoard(found.into_iter().chain([last]).map(|(view, _)| view.board).collect())),
            None => Err(AgentError::NoSuchApproval(id).into()),
        }
    }

    pub(super) fn approval_at(&self, board: &Board, seq: Seq) -> Result<ApprovalView> {
        let found = self.store.entry(board.no, seq)?.zip(self.store.ledger(board.no).work(seq)?);
        let view = found.map(|(entry, work)| self.approval_view(board, entry, &work)).transpose()?;
        Ok(view.flatten().ok_or(AgentError::NoSuchApproval(seq.0))?)
    }

    /// Silence is a denial at expiry, and so is a signature on any other text. Only the decider's devices can
    /// tell that, since a run is sealed to them.
    pub(crate) fn status_now(&self, board: &Board, entry: &Entry, work: &Work) -> Status {
        let decides = work.assignee.is_some_and(|asked| asked.to.0 == self.me.member);
        match (work.status, &work.detail) {
            (Status::Open, Detail::Approval { expires, .. }) if *expires <= self.stamp_time(board) => Status::Denied,
            (Status::Approved, Detail::Approval { signed, .. })
                if decides && *signed != Some(digest_of(board, entry)) =>
            {
                Status::Denied
            }
            (status, _) => status,
        }
    }

    fn approval_view(&self, board: &Board, entry: Entry, work: &Work) -> Result<Option<ApprovalView>> {
        let (Detail::Approval { expires, .. }, Some(request)) = (&work.detail, terms::<Request>(&entry)) else {
            return Ok(None);
        };
        // Another member can ask for a run, and for nothing else.
        if entry.standing.author != self.me.member && !matches!(request.errand, Some(Errand::Run { .. })) {
            return Ok(None);
        }
        if self.store.contact(entry.standing.author)? == Some(crate::Contact::Blocked) {
            return Ok(None);
        }
        let (Post { title, text, .. }, digest) = (&entry.post, digest_of(board, &entry));
        let status = match self.status_now(board, &entry, work) {
            Status::Open => ApprovalStatus::Pending,
            Status::Approved => ApprovalStatus::Approved,
            _ => ApprovalStatus::Denied,
        };
        let expired = work.status == Status::Open && status == ApprovalStatus::Denied;
        let note = work.closed_by.map(|decision| self.store.entry(board.no, decision)).transpose()?.flatten();
        let (action, details) = match &request.errand {
            Some(errand) => self.describe_errand(board, errand)?,
            None => {
                (title.clone().unwrap_or("Run a command".into()), Some(text.clone()).filter(|text| !text.is_empty()))
            }
        };
        let view = self.view(board, entry)?;
        Ok(Some(ApprovalView {
            id: view.seq,
            status,
            by: view.by(),
            board: view.board,
            device: view.device,
            action,
            details,
            command: request.command.filter(|_| matches!(request.errand, None | Some(Errand::Run { .. }))),
            expires: time::timestamp(*expires),
            expired,
            note: note.map(|decision| decision.post.text).filter(|text| !text.is_empty()),
            errand: request.errand,
            digest,
            board_id: board.id,
        }))
    }

    fn describe_errand(&self, board: &Board, errand: &Errand) -> Result<(String, Option<String>)> {
        let brief = |seq: &u64| {
            self.store
                .entry(board.no, Seq(*seq))?
                .map(|entry| Ok::<_, Error>(self.view(board, entry)?.brief()))
                .transpose()
        };
        Ok(match errand {
            Errand::Invite { handle, role, email } => {
                let mailed = email.as_ref().map(|address| format!("The link is mailed to {address}"));
                (format!("Invite @{handle} as {}, to read all of this board", role.name()), mailed)
            }
            Errand::Purge { seq } => (format!("Purge #{seq}, for good"), brief(seq)?),
            Errand::Leave => ("Leave this board. Coming back takes a new invite".into(), None),
            Errand::Direct { with, text, .. } => (
                format!("Send this to @{} on your direct board, opening one if need be", self.person_name(*with)?),
                text.clone(),
            ),
            Errand::Run { host, cwd } => {
                let name = self
                    .store
                    .entry(board.no, Seq(*host))?
                    .map(|offer| clip(offer.post.headline(), 64))
                    .unwrap_or_default();
                (
                    format!("Run a command as you on {name}, and send back what it prints"),
                    cwd.as_ref().map(|cwd| format!("In {cwd}")),
                )
            }
        })
    }
}

/// What a decision signs.
fn digest_of(board: &Board, Entry { seq, post: Post { title, text, data, .. }, .. }: &Entry) -> hush_proto::Digest {
    hash::Label::Approval.digest(&(board.id, seq, title, text, data.as_ref().map(|data| data.as_str())))
}
