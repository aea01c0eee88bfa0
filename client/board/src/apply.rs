//! The state machine: what one event changes, given the board so far.

use hush_proto::{Author, MemberId, Seq, Stamp, Time};
use serde::de::DeserializeOwned;

use crate::home::Note;
use crate::work::Turn;
use crate::{
    AgentName, Byline, Entry, EntryType, Event, Handle, Invited, Kind, Label, Links, Loss, Naming, OpId, Post,
    PostType, Reaction, Ref, Seal, Sealing, Skeleton, Standing, State, Work,
};

/// The board so far, wherever the caller keeps it.
pub trait Ledger {
    type Error;

    fn operation(&self, member: MemberId, op: OpId) -> Result<Option<Seq>, Self::Error>;
    fn standing(&self, entry: Seq) -> Result<Option<Standing>, Self::Error>;
    fn work(&self, entry: Seq) -> Result<Option<Work>, Self::Error>;
    fn links(&self, entry: Seq) -> Result<Links, Self::Error>;
    /// The entries that depend on this one directly.
    fn dependents(&self, entry: Seq) -> Result<Vec<Seq>, Self::Error>;
    fn mark(&self, mark: Mark) -> Result<Option<Seq>, Self::Error>;
    /// Whose reaction the event at this seq is, if it is one.
    fn reactor(&self, event: Seq) -> Result<Option<MemberId>, Self::Error>;
    fn is_named(&self) -> Result<bool, Self::Error>;
    fn handle_of(&self, member: MemberId) -> Result<Option<Handle>, Self::Error>;
    fn holder_of(&self, handle: &Handle) -> Result<Option<MemberId>, Self::Error>;
}

/// Something that points at one entry of a board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub enum Mark {
    Pinned,
    /// The latest entry of a type that was created under this [`Unique`](crate::Unique) tag.
    Created(PostType, u8),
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
    /// This event holds a text of `target`, and is purged with it. It has a `version` if it counted
    /// as the next of a shared entry.
    Revised {
        target: Seq,
        version: Option<u32>,
    },
    /// This event is an act on `target`, and belongs in its history.
    Acted {
        target: Seq,
    },
    /// This event holds a text that no entry shows. It goes with the next purge that may take it.
    Stray,
    Work(Seq, Box<Work>),
    Mark(Mark, Option<Seq>),
    /// Why the event changed nothing.
    Lost(Loss),
    /// Why a post, which stands all the same, did not do all that it meant to.
    Ignored(Loss),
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
    /// With the other member of a direct board.
    Name(Label, Option<MemberId>),
    /// This event says what its session is doing.
    Status,
    Ended,
    Handle(MemberId, Handle),
    /// The handle that this invite's user will get.
    Invited(Handle),
    Home(Note),
}

/// Judges one event. What its author may not do changes nothing, on every device alike.
pub fn apply<L: Ledger>(ledger: &L, event: &Opened<'_>) -> Result<Vec<Change>, L::Error> {
    let author = event.author;
    let Some(Skeleton { op, kind, .. }) = &event.skeleton else {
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
            if let Some((_, Naming { name, handle, direct })) = event.body()
                && author.governs()
                && !ledger.is_named()?
            {
                changes.push(Change::Name(name, direct));
                changes.extend(joined(ledger, author.member, handle)?);
            }
        }
        (Kind::Invite | Kind::Home | Kind::Board, _) | (_, Carrier::HomeEvent | Carrier::Invite | Carrier::Mark) => {}
        (Kind::Unknown, _) => changes.extend(event.unknown()),
        (Kind::Post(posting), _) => {
            changes.extend(Turn::take(ledger, event, Some(Change::Stray), |turn| turn.post(posting))?)
        }
        (Kind::Act { target, act }, _) => {
            changes.extend(Turn::take(ledger, event, None, |turn| turn.act(*target, act))?)
        }
        (Kind::Revise { target, base }, _) => {
            let void = match standing(target)?.is_some_and(|entry| entry.is_shared()) {
                true => Change::Revised { target: *target, version: None },
                false => Change::Stray,
            };
            changes.extend(Turn::take(ledger, event, Some(void), |turn| turn.revise(*target, *base))?);
        }
        (Kind::Seal { recipient, once, expires, invites }, _) => {
            let expires = expires.map(|time| time.min(Time::MAX));
            changes.extend(event.seal(
                Sealing { recipient: *recipient, once: *once, expires, own: false },
                None,
                Links::default(),
            ));
            if *invites {
                changes.push(Change::Work(
                    event.stamp.seq,
                    Box::new(Work::sealed(PostType::Invitation, *recipient, event.stamp.seq)),
                ));
            }
        }
        (Kind::Own(private), _) => {
            changes.extend(Turn::take(ledger, event, Some(Change::Stray), |turn| turn.private(private))?)
        }
        (Kind::Status, _) => changes.extend([Change::Status, Change::Stray]),
        (Kind::End, _) => changes.push(Change::Ended),
        (Kind::Agent, _) => {
            changes.extend(event.body().filter(|_| !author.kind.is_agent()).map(|(_, name)| Change::Agent(name)))
        }
        (Kind::Edit { target }, _) => {
            changes.extend(Turn::take(ledger, event, Some(Change::Stray), |turn| turn.edit(*target))?)
        }
        (Kind::Retract { target }, _) => changes.extend(Turn::take(ledger, event, None, |turn| turn.retract(*target))?),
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

/// The entry that a reference of `author`'s points at, if there is one.
pub(crate) fn resolve<L: Ledger>(
    ledger: &L,
    author: MemberId,
    reference: Option<Ref>,
) -> Result<Option<(Seq, Standing)>, L::Error> {
    let seq = match reference {
        Some(Ref::Seq(seq)) => Some(seq),
        Some(Ref::Op(op)) => ledger.operation(author, op)?,
        None => None,
    };
    Ok(match seq {
        Some(seq) => ledger.standing(seq)?.map(|standing| (seq, standing)),
        None => None,
    })
}

impl Opened<'_> {
    pub(crate) fn body<B: DeserializeOwned>(&self) -> Option<(Byline, B)> {
        Event::content(self.content?)
    }

    /// An entry with no content yet.
    pub(crate) fn entry(&self, entry_type: EntryType, parent: Option<(Seq, Standing)>) -> Box<Entry> {
        let state = if self.purged { State::Purged } else { State::Unreadable };
        Box::new(Entry {
            seq: self.stamp.seq,
            time: self.stamp.time,
            standing: Standing {
                entry_type,
                author: self.author.member,
                device: self.author.device,
                session: self.skeleton.as_ref().and_then(|skeleton| skeleton.session),
                reply_to: parent.map(|(seq, _)| seq),
                thread: parent.map(|(seq, parent)| parent.thread.unwrap_or(seq)),
                state,
                sealing: None,
            },
            by_agent: self.author.kind.is_agent(),
            by: Byline::default(),
            links: Links::default(),
            edited: false,
            post: Post::default(),
        })
    }

    pub(crate) fn seal(
        &self,
        sealing: Sealing,
        parent: Option<(Seq, Standing)>,
        links: Links,
    ) -> impl Iterator<Item = Change> + use<> {
        let mut entry = self.entry(EntryType::Seal, parent);
        (entry.standing.sealing, entry.links) = (Some(sealing), links);
        let sealed = self.body::<Seal>().map(|(by, seal)| {
            (entry.by, entry.post.title, entry.standing.state) = (by, seal.label.clone(), State::Sealed);
            Change::Sealed(seal)
        });
        std::iter::once(Change::Add(entry)).chain(sealed)
    }

    /// What cannot be understood is shown as such, under its author's name.
    fn unknown(&self) -> Option<Change> {
        (self.carrier == Carrier::Event).then(|| Change::Add(self.entry(EntryType::Unknown, None)))
    }
}
