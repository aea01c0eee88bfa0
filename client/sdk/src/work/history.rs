//! What has happened to a task or a document, with what each version changed.

use std::time::Duration;

use hush_board::{Act, Assignment, Fields, Kind, Post, PostType, Ref, Work};
use hush_proto::Seq;
use jiff::Timestamp;
use serde::Serialize;
use similar::TextDiff;

use crate::store::Board;
use crate::sync::PastEvent;
use crate::{Client, Result, time};

/// After this a diff is still right, and may not be the shortest.
const DIFF_TIME: Duration = Duration::from_millis(200);

#[derive(Debug, Serialize)]
pub struct History {
    /// Oldest first.
    pub history: Vec<StepView>,
    /// Whether there are earlier steps.
    pub more: bool,
}

#[derive(Debug, Serialize)]
pub struct StepView {
    pub seq: u64,
    pub time: Timestamp,
    pub author: String,
    /// `create`, `edit`, or the name of an act.
    pub action: &'static str,
    pub version: Option<u32>,
    pub summary: Option<String>,
    /// What it set, such as `status doing`.
    pub changes: Vec<String>,
    /// From the version before, in the unified format. A version that is purged has none.
    pub diff: Option<String>,
}

impl Client {
    pub fn task_history(&mut self, seq: u64, limit: usize) -> Result<History> {
        let board = self.board_to_read()?;
        let (task, work) = self.find_work(&board, seq, PostType::Task)?;
        self.history(&board, task.seq, &work, limit)
    }

    /// The latest `limit` steps. What was retracted shows no text.
    pub(crate) fn history(&self, board: &Board, entry: Seq, work: &Work, limit: usize) -> Result<History> {
        let wanted = limit.saturating_add(1);
        let mut events: Vec<_> = self.store.acts(board.no, entry, wanted)?.into_iter().map(|act| (act, None)).collect();
        for version in (1..=work.version).rev().take(wanted) {
            events.extend(self.store.version_event(board.no, entry, version)?.map(|event| (event, Some(version))));
        }
        events.sort_unstable();
        let (more, shown) = (events.len() > limit, &events[events.len().saturating_sub(limit)..]);

        let first_version = shown.iter().find_map(|(_, version)| *version).unwrap_or(1);
        let mut before =
            self.readable_version(board, entry, first_version - 1)?.map(|(_, post)| post).unwrap_or_default();
        let mut history = Vec::new();
        for &(event, version) in shown {
            let PastEvent { time, author, kind, by, body } = self.past_event::<Post>(board, event)?;
            let (act, set) = match kind {
                Some(Kind::Post(posting)) => (posting.act, posting.set),
                Some(Kind::Act { act, .. }) => (Some(act), Fields::default()),
                _ => (None, Fields::default()),
            };
            let mut step = StepView {
                seq: event.0,
                time: time::timestamp(time),
                author: self.name_with(board, author.member, by.session.as_ref())?,
                action: act.as_ref().map_or(if event == entry { "create" } else { "edit" }, Act::name),
                version,
                summary: None,
                changes: self.changes(board, event, if let Some(Act::Update(set)) = act { set } else { set })?,
                diff: None,
            };
            if version.is_none() {
                step.summary =
                    self.store.entry(board.no, event)?.map(|note| note.post.text).filter(|text| !text.is_empty());
            } else if let Some(post) = body.filter(|_| !work.status.is_gone()) {
                step.changes.extend(
                    post.title.iter().filter(|_| post.title != before.title).map(|title| format!("title {title}")),
                );
                let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(&before.text, &post.text);
                step.diff = Some(diff.unified_diff().missing_newline_hint(false).to_string());
                step.summary.clone_from(&post.summary);
                before = post;
            }
            history.push(step);
        }
        Ok(History { history, more })
    }

    fn changes(
        &self,
        board: &Board,
        at: Seq,
        Fields { status, priority, assignee, due, parent }: Fields,
    ) -> Result<Vec<String>> {
        let name = |to| self.assignee_name(board, Assignment { to, at }).map(|name| format!("@{name}"));
        let number = |parent| if let Ref::Seq(seq) = parent { format!("#{seq}") } else { "set".into() };
        let set = [
            ("status", status.map(|status| Some(status.name().to_owned()))),
            ("priority", priority.map(|priority| Some(priority.name().to_owned()))),
            ("assignee", assignee.map(|to| to.map(name).transpose()).transpose()?),
            ("due", due.map(|due| due.map(|date| date.to_string()))),
            ("parent", parent.map(|parent| parent.map(number))),
        ];
        Ok(set
            .into_iter()
            .filter_map(|(field, value)| Some(format!("{field} {}", value?.as_deref().unwrap_or("none"))))
            .collect())
    }
}
