//! Texts that everyone edits: documents, settings and tasks. Of two versions on one base, the first wins.

use hush_proto::Seq;

use super::Loss;
use super::turn::{Halt, Judged, Turn};
use crate::{Change, Ledger, Mark, PostType, Unique};

impl<L: Ledger> Turn<'_, L> {
    pub(super) fn check_unique(&mut self, of: PostType, Unique(tag, checked): Unique) -> Judged<L> {
        let mark = Mark::Created(of, tag);
        if let Some(twin) = self.ledger.mark(mark).map_err(Halt::Ledger)?.filter(|created| *created > checked) {
            return Err(Loss::Twin(twin).into());
        }
        self.changes.push(Change::Mark(mark, Some(self.seq)));
        Ok(())
    }

    /// A version that is purged or unreadable takes its number, and leaves the text as it was.
    pub fn revise(&mut self, target: Seq, base: u32) -> Judged<L> {
        let version = base.checked_add(1);
        self.change(target, None, |work| {
            if !work.of.is_shared() {
                return Err(Loss::Unfit(target));
            }
            work.version = version.filter(|_| work.version == base).ok_or(Loss::Outdated(target))?;
            Ok(())
        })?;
        self.changes.push(Change::Revised { target, version });
        self.changes.extend(self.event.body().map(|(_, post)| Change::Edit { target, post }));
        self.note_progress(target)
    }

    pub(super) fn pin(&mut self, target: Seq, pinned: bool) -> Judged<L> {
        self.change(target, Some(PostType::Document), |_| Ok(()))?;
        if pinned || self.ledger.mark(Mark::Pinned).map_err(Halt::Ledger)? == Some(target) {
            self.changes.push(Change::Mark(Mark::Pinned, pinned.then_some(target)));
        }
        Ok(())
    }
}
