//! Posts, and what they do to earlier entries: answer, supersede, edit, retract.

use hush_proto::Seq;

use super::turn::{Halt, Judged, Turn};
use super::{Loss, Status, Work};
use crate::{Change, Deed, EntryType, Ledger, Links, PostType, Posting, Private, Ref, Sealing, State};

impl<L: Ledger> Turn<'_, L> {
    pub fn post(&mut self, posting: &Posting) -> Judged<L> {
        let parent = self.find(posting.reply)?;
        let mut work = Work::new(posting.post_type, self.seq);
        self.start(&mut work, &posting.set)?;
        self.start_schedule(&mut work)?;
        if let Some(unique) = posting.unique {
            self.check_unique(posting.post_type, unique)?;
        }
        if let Some(act) = &posting.act {
            self.act(parent.ok_or(Loss::NoEntry(Seq(0)))?.0, act)?;
        }

        let mut links = Links {
            act: posting.act.clone(),
            quiet: posting.quiet,
            resolves: self.if_possible(posting.resolves, Self::finish)?,
            supersedes: self.if_possible(posting.supersedes, Self::supersede)?,
            ..Links::default()
        };
        if let Some((parent, _)) = parent.filter(|_| posting.takes) {
            self.take_if_free(parent)?;
        }
        for reference in posting.depends_on.iter().take(Posting::MOST_DEPENDENCIES) {
            let found = self.if_possible(Some(*reference), |_, _| Ok(()))?;
            links.depends_on.extend(found.filter(|found| !links.depends_on.contains(found)));
        }
        work.shaky = self.count_unsound(&links.depends_on)?;

        if posting.post_type != PostType::Note || !links.depends_on.is_empty() {
            self.changes.push(Change::Work(self.seq, Box::new(work)));
        }
        let mut entry = self.event.entry(EntryType::Post(posting.post_type), parent);
        entry.links = links;
        if let Some((by, post)) = self.event.body() {
            (entry.by, entry.post, entry.standing.state) = (by, post, State::Ok);
        }
        self.changes.push(Change::Add(entry));
        Ok(())
    }

    pub fn private(&mut self, private: &Private) -> Judged<L> {
        let (parent, me) = (self.find(private.reply)?, self.author.member);
        let (recipient, target) = (private.recipient.unwrap_or(me), parent.ok_or(Loss::NoEntry(Seq(0))));
        match private.deed {
            Some(Deed::Ask(expires)) => self.ask(recipient, expires),
            Some(Deed::Result) => self.report(target?, recipient)?,
            _ if recipient != me => return Err(Loss::NotYours(self.seq).into()),
            Some(Deed::Decide(approved, digest)) => self.decide(target?, approved, digest)?,
            Some(Deed::Rule) => self.set_rule(parent)?,
            Some(Deed::Fire(cause)) => self.fire(target?, cause)?,
            None => {}
        }
        let links =
            Links { deed: private.deed, to: private.to, quiet: private.deed == Some(Deed::Rule), ..Links::default() };
        self.changes.extend(self.event.seal(
            Sealing { recipient, once: false, expires: None, own: true },
            parent,
            links,
        ));
        Ok(())
    }

    /// A post may have waited in an outbox, so it stands even if what it meant to do no longer can be done.
    fn if_possible(
        &mut self,
        reference: Option<Ref>,
        deed: impl FnOnce(&mut Self, Seq) -> Judged<L>,
    ) -> Judged<L, Option<Seq>> {
        let done = match (self.find(reference)?, reference) {
            (Some((target, _)), _) => deed(self, target).map(|()| Some(target)),
            (None, Some(Ref::Seq(missing))) => Err(Loss::NoEntry(missing).into()),
            (None, _) => Ok(None),
        };
        done.or_else(|halt| {
            let Halt::Lost(loss) = halt else { return Err(halt) };
            self.changes.push(Change::Ignored(loss));
            Ok(None)
        })
    }

    /// A decision is the board's, so anyone may replace it.
    fn supersede(&mut self, target: Seq) -> Judged<L> {
        let (entry, seq) = (self.standing(target)?, self.seq);
        if entry.public_type().is_none_or(|of| of.is_shared() || of == PostType::Schedule) {
            return Err(Loss::Unfit(target).into());
        } else if entry.public_type() != Some(PostType::Decision) && !entry.may_retract(self.author) {
            return Err(Loss::NotYours(target).into());
        }
        self.change(target, None, |work| {
            work.close(Status::Superseded, seq);
            Ok(())
        })
    }

    pub fn edit(&mut self, target: Seq) -> Judged<L> {
        let entry = self.standing(target)?;
        if !entry.may_edit(self.author) {
            return Err(Loss::NotYours(target).into());
        }
        self.changes.push(Change::Revised { target, version: None });
        if self.event.purged {
            self.changes.push(Change::Blank { target, state: State::Purged });
        } else if entry.state == State::Ok {
            self.changes.extend(self.event.body().map(|(_, post)| Change::Edit { target, post }));
        }
        self.touch(target, |work| {
            work.version = work.version.saturating_add(1);
            work.forget_approval();
            Ok(())
        })
    }

    pub fn retract(&mut self, target: Seq) -> Judged<L> {
        let (entry, seq) = (self.standing(target)?, self.seq);
        if !entry.may_retract(self.author) {
            return Err(Loss::NotYours(target).into());
        } else if entry.public_type() == Some(PostType::Schedule) {
            self.check_person()?;
        }
        if entry.state != State::Purged {
            self.changes.push(Change::Blank { target, state: State::Retracted });
        }
        if let Some(parent) = entry.reply_to {
            self.withdraw(parent, target)?;
        }
        let links = self.ledger.links(target).map_err(Halt::Ledger)?;
        for closed in links.resolves.into_iter().chain(links.supersedes) {
            self.touch(closed, |work| {
                if work.closed_by.take_if(|by| *by == target).is_some() {
                    (work.status, work.hold) = (Status::first(work.of), None);
                    work.weigh();
                }
                Ok(())
            })?;
        }
        self.touch(target, |work| {
            work.close(Status::Retracted, seq);
            Ok(())
        })
    }
}
