//! The state machine: what one event changes, given the board so far.

use hush_proto::{Author, MemberId, Seq, Stamp};
use serde::de::DeserializeOwned;

use crate::home::Note;
use crate::{
    Byline, Entry, EntryType, Event, Handle, Invited, Kind, Label, Naming, OpId, Post, Reaction, Ref, Seal, Skeleton,
    Standing, State,
};

/// The board so far, wherever the caller keeps it.
pub trait Ledger {
    type Error;

    fn operation(&self, member: MemberId, op: OpId) -> Result<Option<Seq>, Self::Error>;
    fn standing(&self, entry: Seq) -> Result<Option<Standing>, Self::Error>;
    /// Whose reaction the event at this seq is, if it is one.
    fn reactor(&self, event: Seq) -> Result<Option<MemberId>, Self::Error>;
    fn is_named(&self) -> Result<bool, Self::Error>;
    fn handle_of(&self, member: MemberId) -> Result<Option<Handle>, Self::Error>;
    fn holder_of(&self, handle: &Handle) -> Result<Option<MemberId>, Self::Error>;
}

/// A verified record, decrypted as far as this device could.
pub struct Opened<'a> {
    pub stamp: Stamp,
    pub author: &'a Author,
    /// Whether the record is an `Invite`, rather than an `Event`.
    pub invite: bool,
    pub on_home: bool,
    pub purged: bool,
    pub skeleton: Option<Skeleton>,
    pub content: Option<&'a [u8]>,
}

/// What the keeper of the ledger must now record.
#[derive(Debug)]
pub enum Change {
    /// The member did this operation. It is recorded even if it changed nothing.
    Operation(OpId),
    Add(Box<Entry>),
    /// A seal, and the entry just added, that its recipient may open.
    Sealed {
        recipient: MemberId,
        seal: Seal,
    },
    /// This event is a revision of `target`, and is purged with it.
    Revised {
        target: Seq,
    },
    Edit {
        target: Seq,
        post: Post,
    },
    /// Takes an entry's text out of view.
    Blank {
        target: Seq,
        state: State,
    },
    React {
        target: Seq,
        reaction: Reaction,
    },
    Unreact {
        event: Seq,
    },
    Name(Label),
    Handle(MemberId, Handle),
    /// The handle that this invite's user will get.
    Invited(Handle),
    Home(Note),
}

/// Judges one event. What its author may not do changes nothing, on every device alike.
pub fn apply<L: Ledger>(ledger: &L, event: &Opened<'_>) -> Result<Vec<Change>, L::Error> {
    let author = event.author;
    let Some(Skeleton { op, kind }) = &event.skeleton else {
        return Ok(event.unknown().into_iter().collect());
    };
    if ledger.operation(author.member, *op)?.is_some() {
        return Ok(Vec::new());
    }

    let mut changes = vec![Change::Operation(*op)];
    let standing = |target: &Seq| ledger.standing(*target);
    match (kind, event.invite, event.on_home) {
        (Kind::Invite, true, _) => changes.extend(event.body().map(|(_, Invited { handle })| Change::Invited(handle))),
        (Kind::Home, false, true) => changes.extend(event.body().map(|(_, note)| Change::Home(note))),
        (_, true, _) | (_, _, true) | (Kind::Invite | Kind::Home, ..) => {}
        (Kind::Unknown, ..) => changes.extend(event.unknown()),
        (Kind::Post { post_type, reply }, ..) => {
            let mut entry = event.entry(EntryType::Post(*post_type));
            entry.reply_to = resolve(ledger, author.member, *reply)?;
            if let Some((by, post)) = event.body() {
                (entry.by, entry.post, entry.standing.state) = (by, post, State::Ok);
            }
            changes.push(Change::Add(entry));
        }
        (Kind::Seal { recipient }, ..) => {
            let mut entry = event.entry(EntryType::Seal);
            entry.recipient = Some(*recipient);
            let sealed = event.body::<Seal>().map(|(by, seal)| {
                (entry.by, entry.post.title, entry.standing.state) = (by, seal.label.clone(), State::Sealed);
                Change::Sealed { recipient: *recipient, seal }
            });
            changes.push(Change::Add(entry));
            changes.extend(sealed);
        }
        (Kind::Edit { target }, ..) => {
            if let Some(entry) = standing(target)?.filter(|entry| entry.may_edit(author)) {
                changes.push(Change::Revised { target: *target });
                if event.purged {
                    changes.push(Change::Blank { target: *target, state: State::Purged });
                } else if entry.state == State::Ok {
                    changes.extend(event.body().map(|(_, post)| Change::Edit { target: *target, post }));
                }
            }
        }
        (Kind::Retract { target }, ..) => {
            if standing(target)?.is_some_and(|entry| entry.may_retract(author) && entry.state != State::Purged) {
                changes.push(Change::Blank { target: *target, state: State::Retracted });
            }
        }
        (Kind::React { target }, ..) => {
            if standing(target)?.is_some() {
                changes.extend(event.body().map(|(_, reaction)| Change::React { target: *target, reaction }));
            }
        }
        (Kind::Unreact { target }, ..) => {
            if ledger.reactor(*target)? == Some(author.member) {
                changes.push(Change::Unreact { event: *target });
            }
        }
        (Kind::Board, ..) => {
            if let Some((_, Naming { name, handle })) = event.body()
                && author.governs()
                && !ledger.is_named()?
            {
                changes.push(Change::Name(name));
                changes.extend(joined(ledger, author.member, handle)?);
            }
        }
    }
    Ok(changes)
}

/// Gives a member the handle that they were invited under. The first holder keeps one for good.
pub fn joined<L: Ledger>(ledger: &L, member: MemberId, handle: Handle) -> Result<Option<Change>, L::Error> {
    let free = ledger.handle_of(member)?.is_none() && ledger.holder_of(&handle)?.is_none();
    Ok(free.then_some(Change::Handle(member, handle)))
}

fn resolve<L: Ledger>(ledger: &L, author: MemberId, reply: Option<Ref>) -> Result<Option<Seq>, L::Error> {
    let seq = match reply {
        Some(Ref::Seq(seq)) => Some(seq),
        Some(Ref::Op(op)) => ledger.operation(author, op)?,
        None => None,
    };
    Ok(match seq {
        Some(seq) => ledger.standing(seq)?.map(|_| seq),
        None => None,
    })
}

impl Standing {
    pub fn may_edit(&self, by: &Author) -> bool {
        matches!(self.entry_type, EntryType::Post(_)) && by.answers_for(self.author, self.device)
    }

    pub fn may_retract(&self, by: &Author) -> bool {
        by.governs() || by.answers_for(self.author, self.device)
    }
}

impl Opened<'_> {
    fn body<B: DeserializeOwned>(&self) -> Option<(Byline, B)> {
        Event::content(self.content?)
    }

    /// An entry with no content yet.
    fn entry(&self, entry_type: EntryType) -> Box<Entry> {
        let state = if self.purged { State::Purged } else { State::Unreadable };
        Box::new(Entry {
            seq: self.stamp.seq,
            time: self.stamp.time,
            standing: Standing { entry_type, author: self.author.member, device: self.author.device, state },
            by_agent: self.author.kind.is_agent(),
            by: Byline::default(),
            reply_to: None,
            recipient: None,
            edited: false,
            post: Post::default(),
        })
    }

    /// What cannot be understood is shown as such, under its author's name.
    fn unknown(&self) -> Option<Change> {
        (!self.invite && !self.on_home).then(|| Change::Add(self.entry(EntryType::Unknown)))
    }
}
