//! Where an entry stands as shared work, as it is shown.

use hush_board::{
    Addressee, Assignment, Entry, Hold, Ledger, Mark, Post, PostType, State, Status, Verdict, Work, checklist,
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
        let Some(work) = ledger.work(entry.seq)? else { return Ok(WorkView::default()) };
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
            priority: (is_task || work.of == PostType::Mail).then(|| work.priority.name()),
            task: is_task.then(|| TaskView { assignee, due: work.due, parent: work.parent.map(|parent| parent.0) }),
            holder: self.live_hold(board, &work).map(|hold| self.hold_view(board, hold)).transpose()?,
            closed_by: closing.flatten(),
            verdicts: work.verdicts.iter().map(verdict).collect::<Result<_>>()?,
            evidence: work.evidence.iter().map(|seq| seq.0).collect(),
            check: work.check.map(|seq| seq.0),
            stale: work.is_stale(),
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
        let mut done = Vec::new();
        for item in checklist::items(body).filter(|item| !item.ticked) {
            done.extend(self.is_done_elsewhere(board, task, item)?.then_some(item));
        }
        Ok(checklist::with_ticks(body, done, true))
    }

    /// Whether all the tasks and questions that an item names are finished, or the sub-task whose title it is.
    pub(crate) fn is_done_elsewhere(&self, board: &Board, task: Seq, item: checklist::Item<'_>) -> Result<bool> {
        let works = |entries: Vec<Seq>| {
            let found = entries.into_iter().map(|entry| self.store.ledger(board.no).work(entry));
            found.filter_map(Result::transpose).collect::<Result<Vec<_>>>()
        };
        let mut named = works(item.numbers().collect())?;
        named.retain(|work| matches!(work.of, PostType::Task | PostType::Question));
        if named.is_empty() {
            named = works(self.store.named(board.no, PostType::Task, item.text)?)?;
            named.retain(|work| work.parent == Some(task) && work.status != Status::Stopped);
        }
        Ok(!named.is_empty() && named.iter().all(|work| matches!(work.status, Status::Done | Status::Resolved)))
    }
}
