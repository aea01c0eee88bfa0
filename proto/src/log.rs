//! Admission: whether a record may come next in a board's log.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::violation::ensure;
use crate::{
    Action, BoardId, Content, DeviceId, DeviceKind, Digest, Head, Link, MemberId, Parsed, Position, Role, Roster, Seq,
    Signature, Stamp, Stamped, Time, VerifyKey, Violation, limits,
};

/// What must be remembered of a verified log in order to judge the next record.
///
/// It is `Deserialize` so that its holder can store it. It is never taken from a peer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Log {
    roster: Arc<Roster>,
    tip: Stamp,
    /// Each device's last record.
    links: BTreeMap<DeviceId, Link>,
    /// Events that came without content, by the seq of the purge that must account for them.
    unaccounted: BTreeMap<Seq, BTreeSet<Seq>>,
}

/// Looks up the verified records that a new one refers to.
pub trait History {
    type Error: From<Violation>;

    /// The record at `seq`, which is between 1 and the log's tip.
    fn past(&mut self, seq: Seq) -> Result<Past, Self::Error>;
}

#[derive(Clone, Copy, Debug)]
pub struct Past {
    pub head: Head,
    /// The author, if the record is an event.
    pub event_by: Option<DeviceId>,
}

impl Past {
    pub fn of(stamped: &Stamped) -> Result<Self, Violation> {
        let header = stamped.record.decode_header()?;
        Ok(Self { head: stamped.stamp.head, event_by: (header.action == Action::Event).then_some(header.author) })
    }
}

/// Who wrote a record, and what they were at that point of the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Author {
    pub member: MemberId,
    pub device: DeviceId,
    pub key: VerifyKey,
    pub role: Role,
    pub kind: DeviceKind,
}

impl Author {
    /// Whether this is an owner's person device.
    pub fn governs(&self) -> bool {
        self.role == Role::Owner && self.kind == DeviceKind::Person
    }

    /// Whether this author may take back what `device` of `member` wrote. An agent device answers
    /// only for itself.
    pub fn answers_for(&self, member: MemberId, device: DeviceId) -> bool {
        device == self.device || (member == self.member && self.kind == DeviceKind::Person)
    }
}

impl Log {
    /// The log of a board before its first record.
    pub fn new(board: BoardId) -> Self {
        let roster = Arc::new(Roster::new(board));
        Self { roster, tip: Stamp::START, links: BTreeMap::new(), unaccounted: BTreeMap::new() }
    }

    pub fn roster(&self) -> &Arc<Roster> {
        &self.roster
    }

    pub fn tip(&self) -> Stamp {
        self.tip
    }

    /// Fails if content is missing whose purge the log has not reached. A finished sync checks this.
    pub fn check_complete(&self) -> Result<(), Violation> {
        ensure(self.unaccounted.is_empty(), Violation::Censored)
    }

    /// The events whose content is missing with no purge to account for it, so far.
    pub fn unaccounted(&self) -> impl Iterator<Item = Seq> {
        self.unaccounted.values().flatten().copied()
    }

    /// Notes that the content of one of those has been found after all.
    pub fn found_content(&mut self, event: Seq) {
        self.unaccounted.retain(|_, events| {
            events.remove(&event);
            !events.is_empty()
        });
    }

    /// Starts to judge records that would follow this log, leaving it as it is.
    pub fn draft(&self) -> Draft<'_> {
        Draft {
            base: self,
            roster: self.roster.clone(),
            tip: self.tip,
            links: BTreeMap::new(),
            unaccounted: self.unaccounted.clone(),
            unvouched: BTreeMap::new(),
            last_seen: self.tip.position(),
            records: Vec::new(),
        }
    }

    /// Moves to the end of an extension that was drafted from this log, and gives up its records.
    pub fn extend(&mut self, extension: Extension) -> Vec<Admitted> {
        assert_eq!(self.tip, extension.base, "an extension belongs to the log that it was drafted from");
        self.roster = extension.roster;
        self.tip = extension.tip;
        self.links.extend(extension.links);
        self.unaccounted = extension.unaccounted;
        extension.records
    }
}

/// Records that have passed every check but, perhaps, that of their signatures.
pub struct Draft<'a> {
    base: &'a Log,
    roster: Arc<Roster>,
    tip: Stamp,
    links: BTreeMap<DeviceId, Link>,
    unaccounted: BTreeMap<Seq, BTreeSet<Seq>>,
    /// Each device's last signature, if it is still to be checked.
    unvouched: BTreeMap<DeviceId, (VerifyKey, Digest, Signature)>,
    /// The last `seen` that held. Records that were sent together share one.
    last_seen: Position,
    records: Vec<Admitted>,
}

/// Records that are proven to follow a log: authors, order, roles and signatures.
pub struct Extension {
    base: Stamp,
    roster: Arc<Roster>,
    tip: Stamp,
    links: BTreeMap<DeviceId, Link>,
    unaccounted: BTreeMap<Seq, BTreeSet<Seq>>,
    records: Vec<Admitted>,
}

/// A record with its place in a log.
#[derive(Debug)]
#[non_exhaustive]
pub struct Admitted {
    pub stamp: Stamp,
    pub author: Author,
    pub record: Parsed,
}

impl Admitted {
    pub fn into_stamped(self) -> Stamped {
        Stamped { stamp: self.stamp, record: self.record.into_record() }
    }
}

impl Draft<'_> {
    /// Decides whether `record` may come next, at `time`. A refusal ends the draft.
    ///
    /// Public actions have their signatures checked here. An event's is left to [`Self::finish`],
    /// unless [`Parsed::check_signature`] has checked it.
    pub fn admit<H: History>(mut self, record: Parsed, time: Time, history: &mut H) -> Result<Self, H::Error> {
        let header = record.header();
        let stamp = self.tip.next(time, record.link());
        let creates = matches!(header.action, Action::Create { .. });
        ensure(
            record.board() == self.roster.board && creates == (header.board == BoardId::ZERO),
            Violation::WrongBoard,
        )?;
        ensure(creates == (stamp.seq == Seq(1)), Violation::OutOfOrder)?;
        ensure((self.tip.time..=Time::MAX).contains(&time), Violation::BadTime)?;
        ensure(header.prev == self.last_link(header.author), Violation::BrokenChain)?;
        self.check_seen(header.seen, history)?;

        if self.roster.next_expiry.is_some_and(|expiry| expiry <= time) {
            Arc::make_mut(&mut self.roster).expire(&stamp);
        }
        let author = if header.action == Action::Event {
            let author = self.roster.author(header.author)?;
            self.roster.check_event(header, &author)?;
            author
        } else {
            Arc::make_mut(&mut self.roster).apply(&record, &stamp)?
        };
        self.check_purges(&record, stamp.seq, &author, history)?;

        // `prev` covers the author's earlier signatures, so a good one vouches for them all.
        let signature = record.record().signature;
        if record.is_signed_by(author.key) {
            self.unvouched.remove(&author.device);
        } else if header.action == Action::Event {
            self.unvouched.insert(author.device, (author.key, record.digest(), signature));
        } else {
            author.key.verify(&record.digest(), &signature)?;
            self.unvouched.remove(&author.device);
        }

        self.links.insert(author.device, record.link());
        self.tip = stamp;
        self.records.push(Admitted { stamp, author, record });
        Ok(self)
    }

    /// Admits a record that the relay has placed, and checks its stamp.
    pub fn admit_stamped<H: History>(self, stamped: Stamped, history: &mut H) -> Result<Self, H::Error> {
        self.admit_parsed(stamped.stamp, Parsed::new(stamped.record)?, history)
    }

    /// The same, for one that has been parsed already.
    pub fn admit_parsed<H: History>(self, stamp: Stamp, record: Parsed, history: &mut H) -> Result<Self, H::Error> {
        ensure(stamp.seq == self.tip.seq.next(), Violation::OutOfOrder)?;
        ensure(stamp == self.tip.next(stamp.time, record.link()), Violation::WrongHead)?;
        self.admit(record, stamp.time, history)
    }

    /// Checks each device's last signature.
    pub fn finish(self) -> Result<Extension, Violation> {
        for (key, digest, signature) in self.unvouched.values() {
            key.verify(digest, signature)?;
        }
        let Self { base, roster, tip, links, unaccounted, records, .. } = self;
        Ok(Extension { base: base.tip, roster, tip, links, unaccounted, records })
    }

    /// Checks every signature.
    pub fn finish_strictly(self) -> Result<Extension, Violation> {
        for Admitted { author, record, .. } in &self.records {
            author.key.verify(&record.digest(), &record.record().signature)?;
        }
        self.finish()
    }

    /// Whether some content is missing whose purge has not come yet.
    pub fn has_gaps(&self) -> bool {
        !self.unaccounted.is_empty()
    }

    pub fn roster(&self) -> &Arc<Roster> {
        &self.roster
    }

    pub fn tip(&self) -> Stamp {
        self.tip
    }

    /// The `prev` of this device's next record.
    pub fn last_link(&self, device: DeviceId) -> Link {
        self.links.get(&device).or_else(|| self.base.links.get(&device)).copied().unwrap_or(Link::ZERO)
    }

    /// The records so far, for a writer that is trying its own before it sends them.
    pub fn into_records(self) -> Vec<crate::Record> {
        self.records.into_iter().map(|admitted| admitted.record.into_record()).collect()
    }

    fn check_seen<H: History>(&mut self, seen: Position, history: &mut H) -> Result<(), H::Error> {
        if seen != self.last_seen && seen != Position::START {
            let head = self.past(seen.seq, history)?.map(|past| past.head);
            ensure(head == Some(seen.head), Violation::DifferentHistory)?;
            self.last_seen = seen;
        }
        Ok(())
    }

    fn check_purges<H: History>(
        &mut self,
        record: &Parsed,
        at: Seq,
        author: &Author,
        history: &mut H,
    ) -> Result<(), H::Error> {
        let events = match &record.header().action {
            Action::Purge { events } => {
                ensure((1..=limits::PURGED_EVENTS).contains(&events.len()), Violation::Malformed)?;
                ensure(!self.roster.home, Violation::HomeBoard)?;
                events.as_slice()
            }
            _ => &[],
        };
        for seq in events {
            let device = self.past(*seq, history)?.and_then(|past| past.event_by).ok_or(Violation::NotAnEvent)?;
            let own = self.roster.member_of.get(&device).is_some_and(|member| author.answers_for(*member, device));
            ensure(own || author.governs(), Violation::NotAnOwner)?;
        }

        if let Some(missing) = self.unaccounted.remove(&at) {
            ensure(missing.iter().all(|seq| events.contains(seq)), Violation::Censored)?;
        }
        if let Content::Purged(by) = record.record().content {
            ensure(by > at, Violation::Censored)?;
            self.unaccounted.entry(by).or_default().insert(at);
        }
        Ok(())
    }

    fn past<H: History>(&self, seq: Seq, history: &mut H) -> Result<Option<Past>, H::Error> {
        if seq == Seq(0) || seq > self.tip.seq {
            return Ok(None);
        }
        let Some(index) = seq.0.checked_sub(self.base.tip.seq.0 + 1) else {
            return history.past(seq).map(Some);
        };
        let Admitted { stamp, author, record } = &self.records[index as usize];
        Ok(Some(Past {
            head: stamp.head,
            event_by: (record.header().action == Action::Event).then_some(author.device),
        }))
    }
}
