//! A member's modified client: it has the keys, and sends any event that it likes.

use hush_board::{Byline, Encoded, Event, Kind, OpId, Post};
use hush_keys::{EpochKey, random};
use hush_proto::{Action, BoardId, Record, Seq};

use crate::{Actor, Device, Forge, Loot, Team, Wire};

pub struct Insider {
    pub actor: Actor,
    pub wire: Wire,
    pub forge: Forge,
    /// The current one when it was made.
    key: EpochKey,
}

impl Insider {
    /// `device` is a member's first.
    pub fn new(team: &Team, device: &Device, board: BoardId) -> Self {
        let actor = Actor::of(device);
        let mut wire = Wire::open(&team.tap.url, &actor);
        let forge = wire.fetch(board).unwrap();
        let mut keys = Loot::gather(device, std::slice::from_ref(&forge.records)).keys;
        Self { key: keys.remove(&(board, forge.log.roster().epoch())).unwrap(), actor, wire, forge }
    }

    /// The same keys of the board, with an agent device of this member's to sign.
    #[must_use]
    pub fn become_token(self, team: &Team, token: hush_keys::Token) -> Self {
        let actor = Actor::new(token.member, token.device);
        Self { wire: Wire::open(&team.tap.url, &actor), actor, ..self }
    }

    pub fn send(&mut self, kind: impl Into<Kind>, by: &Byline, post: &Post) -> Seq {
        self.write(&Event::encode(OpId(random()), kind.into(), by, post))
    }

    pub fn write(&mut self, event: &Encoded) -> Seq {
        self.take(self.actor.sign_event(&self.forge.header(&self.actor, Action::Event), &self.key, event))
    }

    /// An event that is sent this way is one that no key opens.
    pub fn append(&mut self, action: Action) -> Seq {
        self.take(self.actor.sign(&self.forge.header(&self.actor, action)))
    }

    fn take(&mut self, record: Record) -> Seq {
        let signature = record.signature;
        self.wire.append(&mut self.forge, record).unwrap();
        self.forge.records.iter().rfind(|stamped| stamped.record.signature == signature).unwrap().stamp.seq
    }
}
