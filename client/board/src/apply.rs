//! The state machine: what one event changes, given the board so far.

use hush_proto::{Author, MemberId, Seq, Stamp, Time};
use serde::de::DeserializeOwned;

use crate::home::Note;
use crate::{
    AgentName, Byline, Entry, EntryType, Event, Handle, Invited, Kind, Label, Naming, OpId, Post, Reaction, Ref, Seal,
    Sealing, Skeleton, Standing, State,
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
    pub carrier: Carrier,
    pub purged: bool,
    pub skeleton: Option<Skeleton>,
    pub content: Option<&'a [u8]>,
}

/// The kind of record that an event came in, which decides the kinds that count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Carrier {
    Event,
    HomeEvent,
    Invite,
    Mark,
}

/// What the keeper of the ledger must now record.
#[derive(Debug)]
pub enum Change {
    /// The member did this operation. It is recorded even if it changed nothing.
    Operation(OpId),
    Add(Box<Entry>),
    /// The seal in the entry just added, which its recipient may now take the key from.
    Sealed(Seal),
    /// The author's device has opened a seal. Of one that opens once, the first is the winner.
    Opened {
        target: Seq,
        op: OpId,
        device_name: Option<Label>,
    },
    Agent(AgentName),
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
    match (kind, event.carrier) {
        (Kind::Invite, Carrier::Invite) => {
            changes.extend(event.body().map(|(_, Invited { handle })| Change::Invited(handle)))
        }
        (Kind::Home, Carrier::HomeEvent) => changes.extend(event.body().map(|(_, note)| Change::Home(note))),
        (Kind::Opened { target }, Carrier::Event | Carrier::Mark) => {
            // An agent device has no short-lived key, so it must not be able to burn its person's seal.
            let could_open =
                |seal: &Sealing| seal.recipient == author.member && !(seal.is_short_lived() && author.kind.is_agent());
            if standing(target)?.and_then(|entry| entry.sealing).as_ref().is_some_and(could_open) {
                changes.push(Change::Opened {
                    target: *target,
                    op: *op,
                    device_name: event.body().and_then(|(by, ())| by.device),
                });
            }
        }
        (Kind::Board, Carrier::Mark) => {
            if let Some((_, Naming { name, handle })) = event.body()
                && author.governs()
                && !ledger.is_named()?
            {
                changes.push(Change::Name(name));
                changes.extend(joined(ledger, author.member, handle)?);
            }
        }
        (Kind::Invite | Kind::Home | Kind::Board, _) | (_, Carrier::HomeEvent | Carrier::Invite | Carrier::Mark) => {}
        (Kind::Unknown, _) => changes.extend(event.unknown()),
        (Kind::Post { post_type, reply }, _) => {
            let mut entry = event.entry(EntryType::Post(*post_type));
            entry.reply_to = resolve(ledger, author.member, *reply)?;
            if let Some((by, post)) = event.body() {
                (entry.by, entry.post, entry.standing.state) = (by, post, State::Ok);
            }
            changes.push(Change::Add(entry));
        }
        (Kind::Seal { recipient, once, expires }, _) => {
            changes.extend(event.seal(
                Sealing {
                    recipient: *recipient,
                    once: *once,
                    expires: expires.map(|time| time.min(Time::MAX)),
                    own: false,
                },
                None,
            ));
        }
        (Kind::Own { reply }, _) => {
            let sealing = Sealing { recipient: author.member, once: false, expires: None, own: true };
            changes.extend(event.seal(sealing, resolve(ledger, author.member, *reply)?));
        }
        (Kind::Agent, _) => {
            changes.extend(event.body().filter(|_| !author.kind.is_agent()).map(|(_, name)| Change::Agent(name)))
        }
        (Kind::Edit { target }, _) => {
            if let Some(entry) = standing(target)?.filter(|entry| entry.may_edit(author)) {
                changes.push(Change::Revised { target: *target });
                if event.purged {
                    changes.push(Change::Blank { target: *target, state: State::Purged });
                } else if entry.state == State::Ok {
                    changes.extend(event.body().map(|(_, post)| Change::Edit { target: *target, post }));
                }
            }
        }
        (Kind::Retract { target }, _) => {
            if standing(target)?.is_some_and(|entry| entry.may_retract(author) && entry.state != State::Purged) {
                changes.push(Change::Blank { target: *target, state: State::Retracted });
            }
        }
        (Kind::React { target }, _) => {
            if standing(target)?.is_some() {
                changes.extend(event.body().map(|(_, reaction)| Change::React { target: *target, reaction }));
            }
        }
        (Kind::Unreact { target }, _) => {
            if ledger.reactor(*target)? == Some(author.member) {
                changes.push(Change::Unreact { event: *target });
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
        matches!(self.entry_type, EntryType::Post(_))
            && self.sealing.is_none()
            && by.answers_for(self.author, self.device)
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
            standing: Standing {
                entry_type,
                author: self.author.member,
                device: self.author.device,
                state,
                sealing: None,
            },
            by_agent: self.author.kind.is_agent(),
            by: Byline::default(),
            reply_to: None,
            edited: false,
            post: Post::default(),
        })
    }

    fn seal(&self, sealing: Sealing, reply_to: Option<Seq>) -> impl Iterator<Item = Change> {
        let mut entry = self.entry(EntryType::Seal);
        (entry.standing.sealing, entry.reply_to) = (Some(sealing), reply_to);
        let sealed = self.body::<Seal>().map(|(by, seal)| {
            (entry.by, entry.post.title, entry.standing.state) = (by, seal.label.clone(), State::Sealed);
            Change::Sealed(seal)
        });
        std::iter::once(Change::Add(entry)).chain(sealed)
    }

    /// What cannot be understood is shown as such, under its author's name.
    fn unknown(&self) -> Option<Change> {
        (self.carrier == Carrier::Event).then(|| Change::Add(self.entry(EntryType::Unknown)))
    }
}
