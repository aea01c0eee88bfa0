//! One mailbox for all that is for a member or their agents, on every board.

use std::time::Duration;

use hush_board::home::Contact;
use hush_board::{Deed, Entry, Handle, Ledger, PostType, Session};
use hush_proto::Seq;
use serde::Serialize;

use crate::store::{Board, BoardNo};
use crate::{Client, EntryView, Result};

const MOST_DELIVERED: usize = 20;
const TEXT_CHARACTERS: usize = 2000;

#[derive(Debug, Serialize)]
pub struct Mail {
    /// `dm`, `message` (addressed), `mention`, `reply`, `seal`, `invitation`, `trigger`, `approval` or `decision`.
    pub kind: &'static str,
    /// `session` (this one), `agents` (any of the member's), `person`, or `other` (another of their sessions).
    #[serde(rename = "for")]
    pub whom: &'static str,
    /// A long text is `cut`.
    #[serde(flatten)]
    pub entry: EntryView,
}

#[derive(Debug, Default, Serialize)]
pub struct Mailbox {
    /// Oldest first.
    pub mail: Vec<Mail>,
    pub more: bool,
}

/// Whose mail is wanted, and how much.
#[derive(Clone, Copy)]
pub(super) struct Collection {
    /// That of every session of the member's.
    pub all_sessions: bool,
    pub characters: usize,
    pub limit: usize,
}

impl Client {
    /// The mail that this reader has been shown neither here nor by `read`. It waits up to `wait` for some.
    /// It stays there until [`Self::deliver_mail`].
    pub fn mailbox(&mut self, wait: Duration) -> Result<Mailbox> {
        self.refresh()?;
        let collection = Collection {
            all_sessions: self.options.session.is_none(),
            characters: TEXT_CHARACTERS,
            limit: MOST_DELIVERED,
        };
        self.await_mail(collection, wait)
    }

    pub(super) fn await_mail(&mut self, collection: Collection, wait: Duration) -> Result<Mailbox> {
        let arrived = |client: &Self| client.collect(collection).map(|found| (!found.mail.is_empty()).then_some(found));
        Ok(self.within_time(wait, arrived)?.unwrap_or_default())
    }

    /// Notes that these, the first of a mailbox, have reached the reader.
    pub fn deliver_mail<'a>(&self, mail: impl IntoIterator<Item = &'a Mail>) -> Result<()> {
        let delivered: Vec<(BoardNo, Seq)> =
            mail.into_iter().map(|mail| (mail.entry.board_no, Seq(mail.entry.seq))).collect();
        let mark = |(board, seq): &(BoardNo, Seq)| {
            self.store
                .mark_seen(*board, self.reader(), [*seq])
                .and_then(|()| self.store.mark_mailed(*board, self.reader(), *seq))
        };
        if delivered.is_empty() { Ok(()) } else { self.store.write(|| delivered.iter().try_for_each(mark)) }
    }

    fn collect(&self, Collection { all_sessions, characters, limit }: Collection) -> Result<Mailbox> {
        let mut found = Vec::new();
        for board in self.visible_boards()?.into_iter().filter(|board| board.stopped.is_none()) {
            let mut kept = 0;
            self.store.undelivered(board.no, self.reader(), all_sessions, |entry| {
                if self.store.contact(entry.standing.author)? != Some(Contact::Blocked) {
                    found.push((entry.time, board.clone(), entry));
                    kept += 1;
                }
                Ok(kept <= limit)
            })?;
        }
        // Stamps never go back, so each board's mail keeps its order.
        found.sort_by_key(|(time, ..)| *time);
        let more = found.len() > limit;
        let mail = found.into_iter().take(limit).map(|(_, board, entry)| self.mail_view(&board, entry, characters));
        Ok(Mailbox { mail: mail.collect::<Result<_>>()?, more })
    }

    fn mail_view(&self, board: &Board, entry: Entry, characters: usize) -> Result<Mail> {
        let ledger = self.store.ledger(board.no);
        let parent = entry.standing.reply_to.map(|parent| ledger.standing(parent)).transpose()?.flatten();
        let mine = |list: &[hush_board::Addressee]| list.iter().any(|to| to.includes(self.me.member));
        let kind = match entry.links.deed {
            Some(Deed::Fire(_)) => "trigger",
            Some(Deed::Ask(_)) => "approval",
            Some(Deed::Decide(..)) => "decision",
            _ if ledger.work(entry.seq)?.is_some_and(|work| work.of == PostType::Invitation) => "invitation",
            _ if entry.secret().is_some() => "seal",
            _ if self.peer_on(board).is_some() => "dm",
            _ if mine(&entry.post.to) => "message",
            _ if mine(&entry.post.mentions) => "mention",
            _ if parent.is_some() => "reply",
            _ => "message",
        };
        let reached: Vec<_> = entry.reaches(self.me.member, parent).collect();
        let reaches = |name: Handle| reached.contains(&Some(Session::of(&name)));
        let whom = match () {
            () if self.options.session.clone().is_some_and(reaches) => "session",
            () if reaches(Handle::agents()) => "agents",
            () if reached.contains(&None) || reaches(Handle::person()) => "person",
            () => "other",
        };
        let mut entry = self.view(board, entry)?;
        entry.cut(characters);
        Ok(Mail { kind, whom, entry })
    }
}
