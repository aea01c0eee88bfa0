//! A task's fields. Anyone who writes may set them, and the last to do so wins.

use hush_proto::Seq;

use super::turn::{Judged, Turn};
use super::{Assignment, Loss, Work};
use crate::{Fields, Ledger, PostType, Ref};

/// The most ancestors that a task is given.
const DEEPEST: usize = 64;

impl<L: Ledger> Turn<'_, L> {
    /// Gives a new entry its fields.
    pub(super) fn start(&self, work: &mut Work, fields: &Fields) -> Judged<L> {
        let subject = fields.assignee.flatten().filter(|_| work.of == PostType::Profile);
        if subject.is_some_and(|subject| subject.0 != self.author.member && !self.author.governs()) {
            return Err(Loss::NotYours(self.seq).into());
        }
        self.set(self.seq, work, fields)
    }

    pub(super) fn update(&mut self, target: Seq, fields: &Fields) -> Judged<L> {
        self.change(target, Some(PostType::Task), |_| Ok(()))?;
        let mut updated = self.work(target)?;
        self.set(target, &mut updated, fields)?;
        self.touch(target, |work| {
            *work = updated;
            Ok(())
        })?;
        self.note_progress(target)
    }

    fn set(&self, entry: Seq, work: &mut Work, fields: &Fields) -> Judged<L> {
        let Fields { status, priority, assignee, due, parent } = *fields;
        match status {
            Some(status) if !status.can_be_set(work.of) => return Err(Loss::Unfit(entry).into()),
            Some(status) if status.is_closed() => work.close(status, self.seq),
            Some(status) => (work.status, work.closed_by) = (status, None),
            None => {}
        }
        if let Some(parent) = parent {
            work.parent = parent.map(|parent| self.parent_for(entry, parent)).transpose()?.flatten();
        }
        work.assignee = assignee.map_or(work.assignee, |to| to.map(|to| Assignment { to, at: self.seq }));
        work.priority = priority.unwrap_or(work.priority);
        work.due = due.unwrap_or(work.due);
        Ok(())
    }

    fn parent_for(&self, task: Seq, parent: Ref) -> Judged<L, Option<Seq>> {
        let parent = match parent {
            Ref::Seq(seq) => Some(seq),
            Ref::Op(_) => self.find(Some(parent))?.map(|(seq, _)| seq),
        };
        let mut ancestor = parent;
        for _ in 0..=DEEPEST {
            let Some(seq) = ancestor else { return Ok(parent) };
            if seq == task {
                break;
            }
            ancestor = Some(self.work(seq)?).filter(|work| work.of == PostType::Task).ok_or(Loss::Unfit(seq))?.parent;
        }
        Err(Loss::Circular(task).into())
    }
}
