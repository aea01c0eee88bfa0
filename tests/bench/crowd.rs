//! Many members of one board, who are only keys and connections.

use hush_board::{Byline, Event, Kind, OpId, Post};
use hush_keys::{EpochKey, InviteSecret, random};
use hush_proto::wire::{Pass, Request};
use hush_proto::{Action, Header, Link, Parsed, Record, Role, Time};
use hush_tests::{Actor, Forge, Wire};

use crate::fixture::Fixture;

pub struct Crowd {
    pub url: String,
    pub forge: Forge,
    pub members: Vec<(Actor, Wire)>,
}

impl Crowd {
    pub fn join(board: &Fixture, size: usize) -> Self {
        let (url, owner) = (format!("ws://{}", board.server.address), Actor::of(&board.members[0]));
        let mut wire = Wire::open(&url, &owner);
        let mut forge = wire.fetch(board.members[0].field(&["boards"], "/boards/0/id").parse().unwrap()).unwrap();
        let join = |_| {
            let (device, secret) = (Actor::stranger(), InviteSecret::generate());
            let invite =
                owner.sign(&forge.header(
                    &owner,
                    Action::Invite { key: secret.verify_key(), role: Role::Member, expires: Time::MAX },
                ));
            let link = Parsed::new(invite.clone()).unwrap().link();
            wire.append(&mut forge, invite).unwrap();
            let mut own = Wire::open(&url, &device);
            let signature = secret.sign(&own.challenge.invite_digest(forge.board(), device.id));
            own.call(&Request::Present(Pass::Invite { board: forge.board(), key: secret.verify_key(), signature }))
                .unwrap();
            let join = device.sign(&forge.header(&device, forge.joining(&device, &(secret, link))));
            own.append(&mut forge, join).unwrap();
            (device, own)
        };
        let members = (0..size).map(join).collect();
        Self { url, forge, members }
    }
}

/// Signs one device's posts, one after another, under a key that no one has.
pub struct Chain<'a> {
    device: &'a Actor,
    header: Header,
    key: EpochKey,
    prev: Link,
}

impl<'a> Chain<'a> {
    pub fn new(forge: &Forge, device: &'a Actor) -> Self {
        let header = forge.header(device, Action::Event);
        Self { device, prev: header.prev, header, key: EpochKey::generate() }
    }

    pub fn post(&mut self, text: String) -> Record {
        let event = Event::encode(
            OpId(random()),
            Kind::Post(Box::default()),
            &Byline::default(),
            &Post { text, ..Post::default() },
        );
        let record = self.device.sign_event(
            &Header { prev: self.prev, nonce: hush_proto::Nonce(random()), ..self.header.clone() },
            &self.key,
            &event,
        );
        self.prev = Parsed::new(record.clone()).unwrap().link();
        record
    }
}
