//! Where an entry stands as shared work, as it is shown.

use std::collections::HashMap;

use hush_board::checklist::{self, Item};
use hush_board::{
    Addressee, Assignment, Entry, Hold, Ledger, Mark, Post, PostType, State, Status, Verdict, Work, fold_name,
};
use hush_proto::Seq;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;
use serde::de::IgnoredAny;

use super::device_text;
use crate::store::Board;
use crate::{Client, Result, time};

/// In JSON, a field that does not apply to the entry's type is left out.
#[derive(Clone, Debug, Default, Serialize)]
pub struct WorkView {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    /// Who wrote the text that is shown, if that is a later version than the author's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edited_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<&'static str>,
    #[serde(flatten)]
    pub task: Option<TaskView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holder: Option<HoldView>,
    /// The entry that resolved, superseded, finished or stopped it, if that came with words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closed_by: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub verdicts: Vec<VerdictView>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<u64>,
    /// The entry whose text is the command that proves a claim.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<u64>,
    #[serde(skip)]
    pub(super) stale: bool,
    #[serde(skip)]
    pub(super) pinned: bool,
    #[serde(skip)]
    pub(super) invites: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct TaskView {
    pub assignee: Option<String>,
    pub due: Option<Date>,
    pub parent: Option<u64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct HoldView {
    /// A handle, perhaps with `/session`.
    pub by: String,
    pub device: String,
    pub done: bool,
    /// When a lease ends, unless it is renewed.
    pub until: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize)]
pub struct VerdictView {
    pub by: String,
    pub verdict: &'static str,
    pub seq: u64,
    #[serde(skip)]
    pub objects: bool,
}

impl Client {
    /// It also ticks what has ticked itself in the text of a task.
    pub(super) fn work_view(&self, board: &Board, entry: &mut Entry) -> Result<WorkView> {
        let ledger = self.store.ledger(board.no);
        let Some(mut work) = ledger.work(entry.seq)? else { return Ok(WorkView::default()) };
        work.status = self.status_now(board, entry, &work);
        let is_task = work.of == PostType::Task;
        if is_task && entry.standing.state == State::Ok {
            entry.post.text = self.ticked(board, entry.seq, &entry.post.text)?;
        }
        let assignee =
            work.assignee.filter(|_| is_task).map(|assignment| self.assignee_name(board, assignment)).transpose()?;
        let verdict = |judgement: &hush_board::Judgement| {
            Ok(VerdictView {
                by: self.member_name(board, judgement.by)?,
                verdict: judgement.verdict.name(),
                seq: judgement.at.0,
                objects: matches!(judgement.verdict, Verdict::Dispute | Verdict::RequestChanges),
            })
        };
        let closing = work.closed_by.filter(|event| *event != entry.seq);
        let closing = closing.map(|event| ledger.standing(event).map(|found| found.map(|_| event.0))).transpose()?;
        Ok(WorkView {
            status: (work.status != Status::Current).then(|| work.status.name()),
            version: work.of.is_shared().then_some(work.version),
            edited_by: (entry.edited && work.of.is_shared())
                .then(|| self.writer_name(board, self.shown_event(board, entry.seq)?))
                .transpose()?,
            priority: (is_task || work.of == PostType::Mail).then(|| work.priority.name()),
            task: is_task.then(|| TaskView { assignee, due: work.due, parent: work.parent.map(|parent| parent.0) }),
            holder: self.live_hold(board, &work).map(|hold| self.hold_view(board, hold)).transpose()?,
            closed_by: closing.flatten(),
            verdicts: work.verdicts.iter().map(verdict).collect::<Result<_>>()?,
            evidence: work.evidence.iter().map(|seq| seq.0).collect(),
            check: work.check.map(|seq| seq.0),
            stale: work.is_stale(),
            invites: work.of == PostType::Invitation && entry.secret().is_some(),
            pinned: work.of == PostType::Document && ledger.mark(Mark::Pinned)? == Some(entry.seq),
        })
    }

    pub(crate) fn live_hold(&self, board: &Board, work: &Work) -> Option<Hold> {
        work.hold.filter(|hold| hold.is_live(self.stamp_time(board)))
    }

    pub(crate) fn hold_view(&self, board: &Board, hold: Hold) -> Result<HoldView> {
        let by = self.past_event::<IgnoredAny>(board, hold.at)?.by;
        Ok(HoldView {
            by: self.name_with(board, hold.member, by.session.as_ref())?,
            device: device_text(by.device, hold.device),
            done: hold.done,
            until: hold.lease.map(|lease| time::timestamp(lease.until())),
        })
    }

    pub(crate) fn assignee_of(&self, board: &Board, Assignment { to, at }: Assignment) -> Result<Addressee> {
        let told = if to.1.is_some() { self.body_of::<Post>(board, at)?.unwrap_or_default().to } else { Vec::new() };
        Ok(told
            .into_iter()
            .find(|told| told.who() == Some(to))
            .unwrap_or(Addressee { member: Some(to.0), session: None }))
    }

    pub(crate) fn assignee_name(&self, board: &Board, assignment: Assignment) -> Result<String> {
        self.addressee_name(board, &self.assignee_of(board, assignment)?)
    }

    /// A task's body, with each item ticked whose work is done. The ticks are worked out here and never
    /// stored, so they follow a task that is reopened.
    pub(crate) fn ticked(&self, board: &Board, task: Seq, body: &str) -> Result<String> {
        let done = self.done_elsewhere(board, task, checklist::items(body).filter(|item| !item.ticked).collect())?;
        Ok(checklist::with_ticks(body, done, true))
    }

    /// The items whose tasks and questions are all finished, or else the sub-tasks whose title they are.
    pub(crate) fn done_elsewhere<'a>(&self, board: &Board, task: Seq, items: Vec<Item<'a>>) -> Result<Vec<Item<'a>>> {
        let is_done = |work: &Work| matches!(work.status, Status::Done | Status::Resolved);
        let (mut parts, mut done) = (HashMap::new(), Vec::new());
        for (seq, work) in if items.is_empty() { Vec::new() } else { self.store.children(board.no, task)? } {
            if work.status != Status::Stopped {
                *parts.entry(fold_name(self.find_entry(board, seq.0)?.post.headline())).or_insert(true) &=
                    is_done(&work);
            }
        }
        for item in items {
            let named = item.numbers().filter_map(|entry| self.store.ledger(board.no).work(entry).transpose());
            let mut named = named.collect::<Result<Vec<_>>>()?;
            named.retain(|work| matches!(work.of, PostType::Task | PostType::Question));
            let by_title = || !parts.is_empty() && parts.get(&fold_name(item.text)) == Some(&true);
            done.extend(if named.is_empty() { by_title() } else { named.iter().all(is_done) }.then_some(item));
        }
        Ok(done)
    }
}
