//! Records and requests made by hand, as a modified client would make them.

use std::net::TcpStream;

use hush_board::Encoded;
use hush_keys::{DeviceSecret, EpochKey, InviteSecret, random};
use hush_proto::wire::{Authenticate, Challenge, Cursor, Hello, Request, Response, WIRE_VERSION};
use hush_proto::{
    Action, BoardId, Change, DeviceId, DeviceKind, Epoch, Header, History, Introduction, Link, Log, MemberId, Nonce,
    Parsed, Past, Position, RECORD_VERSION, Record, Role, Seq, Stamped, Statement, Time, Unsigned, Violation, codec,
};
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use crate::Device;

/// A device's keys, outside any home.
pub struct Actor {
    pub secret: DeviceSecret,
    pub member: MemberId,
    pub id: DeviceId,
}

impl Actor {
    /// The first device of a new member.
    pub fn stranger() -> Self {
        let secret = DeviceSecret::generate();
        Self::new(secret.public().member_id(), secret)
    }

    /// A member's first device, out of its home.
    pub fn of(device: &Device) -> Self {
        let secret = device.keys().device;
        Self::new(secret.public().member_id(), secret)
    }

    /// New keys for the same member, which nothing has added yet.
    pub fn sibling(&self) -> Self {
        Self::new(self.member, DeviceSecret::generate())
    }

    pub fn new(member: MemberId, secret: DeviceSecret) -> Self {
        Self { id: secret.public().device_id(member), member, secret }
    }

    pub fn introduction(&self) -> Introduction {
        Introduction { first: self.secret.public(), statements: Vec::new() }
    }

    pub fn states(&self, change: Change) -> Statement {
        self.secret.state(self.member, self.id, change)
    }

    pub fn adds(&self, other: &Self, kind: DeviceKind) -> Statement {
        self.states(Change::Add { keys: other.secret.public(), kind })
    }

    pub fn revokes(&self, other: &Self) -> Statement {
        self.states(Change::Revoke { device: other.id })
    }

    /// Signs a header, with parts that no key opens if its action has any.
    pub fn sign(&self, header: &Header) -> Record {
        let part = || if header.action.has_parts() { random::<32>().to_vec() } else { Vec::new() };
        Unsigned::new(header).sign(part(), part(), |digest| self.secret.sign(digest))
    }

    pub fn sign_event(&self, header: &Header, key: &EpochKey, event: &Encoded) -> Record {
        let (keys, unsigned) = (key.part_keys(header.board, header.epoch), Unsigned::new(header));
        let skeleton = keys.encrypt_skeleton(&header.nonce, unsigned.associated_data(), event.skeleton.as_bytes());
        let content = keys.encrypt_content(&header.nonce, unsigned.associated_data(), event.content.as_bytes());
        unsigned.sign(skeleton, content, |digest| self.secret.sign(digest))
    }

    pub fn create(&self, home: bool) -> Record {
        let action = Action::Create { home, member: self.introduction(), short_key: None };
        self.sign(&Forge::new(BoardId::ZERO).header(self, action))
    }
}

/// A log in memory.
#[derive(Clone)]
pub struct Forge {
    pub log: Log,
    pub records: Vec<Stamped>,
    /// The time of the next stamp.
    pub time: Time,
}

impl History for &Forge {
    type Error = Violation;

    fn past(&mut self, seq: Seq) -> Result<Past, Violation> {
        Past::of(&self.records[seq.0 as usize - 1])
    }
}

impl Forge {
    pub fn new(board: BoardId) -> Self {
        Self { log: Log::new(board), records: Vec::new(), time: Time(1) }
    }

    /// A new board with a live epoch.
    pub fn create(owner: &Actor, home: bool) -> Self {
        let create = owner.create(home);
        let mut forge = Self::new(Parsed::new(create.clone()).unwrap().board());
        forge.take(create).unwrap();
        forge.rotate(owner).unwrap();
        forge
    }

    /// Verifies records as a client does a page.
    pub fn verify(board: BoardId, records: &[Stamped]) -> Result<Self, Violation> {
        let mut forge = Self::new(board);
        forge.extend(records)?;
        Ok(forge)
    }

    pub fn extend(&mut self, records: &[Stamped]) -> Result<(), Violation> {
        let draft = records
            .iter()
            .try_fold(self.log.draft(), |draft, stamped| draft.admit_stamped(stamped.clone(), &mut &*self))?;
        let extension = draft.finish()?;
        self.log.extend(extension);
        self.records.extend_from_slice(records);
        self.time = self.time.max(self.log.tip().time);
        Ok(())
    }

    pub fn board(&self) -> BoardId {
        self.log.roster().board()
    }

    /// The header that an honest device would give this action now.
    pub fn header(&self, author: &Actor, action: Action) -> Header {
        let epoch = self.log.roster().epoch();
        Header {
            version: RECORD_VERSION,
            board: self.board(),
            author: author.id,
            prev: self.log.draft().last_link(author.id),
            seen: self.log.tip().position(),
            epoch: if matches!(action, Action::Rotate { .. }) { epoch.next() } else { epoch },
            nonce: Nonce(random()),
            action,
            files: Vec::new(),
        }
    }

    /// Admits a record as the relay does.
    pub fn take(&mut self, record: Record) -> Result<Seq, Violation> {
        let stamp = self.log.tip().next(self.time, Parsed::new(record.clone())?.link());
        self.extend(&[Stamped { stamp, record }]).map(|()| stamp.seq)
    }

    pub fn act(&mut self, author: &Actor, action: Action) -> Result<Seq, Violation> {
        self.take(author.sign(&self.header(author, action)))
    }

    pub fn post(&mut self, author: &Actor) -> Result<Seq, Violation> {
        self.act(author, Action::Event)
    }

    pub fn carry(&mut self, author: &Actor, statement: Statement) -> Result<Seq, Violation> {
        self.act(author, Action::Devices { statements: vec![statement] })
    }

    pub fn rotation(&self, key: &EpochKey) -> Action {
        Action::Rotate {
            commitment: key.commitment(self.board(), self.log.roster().epoch().next()),
            earlier: Vec::new(),
        }
    }

    pub fn rotate(&mut self, author: &Actor) -> Result<Seq, Violation> {
        self.act(author, self.rotation(&EpochKey::generate()))
    }

    pub fn grant(&self, key: &EpochKey, epoch: Epoch, to: &Actor) -> Action {
        Action::Grant {
            epoch,
            wraps: vec![(to.id, key.grant(self.board(), epoch, to.id, &to.secret.public().wrap).unwrap())],
        }
    }

    pub fn invite(&mut self, owner: &Actor, role: Role) -> Result<(InviteSecret, Link), Violation> {
        let secret = InviteSecret::generate();
        self.act(owner, Action::Invite { key: secret.verify_key(), role, expires: Time(self.time.0 + 1_000_000) })?;
        Ok((secret, self.log.draft().last_link(owner.id)))
    }

    pub fn joining(&self, newcomer: &Actor, (secret, link): &(InviteSecret, Link)) -> Action {
        let proof = secret.sign(&Action::join_digest(self.board(), *link, newcomer.member, newcomer.id));
        Action::Join { invite: secret.verify_key(), proof, member: newcomer.introduction(), short_key: None }
    }

    /// Brings in a new member.
    pub fn enrol(&mut self, owner: &Actor, role: Role) -> Actor {
        let (newcomer, invite) = (Actor::stranger(), self.invite(owner, role).unwrap());
        self.act(&newcomer, self.joining(&newcomer, &invite)).unwrap();
        newcomer
    }

    /// Gives these records the stamps that a relay would, whether or not they belong together.
    pub fn restamp(records: &mut [Stamped], after: Position) {
        let mut tip = hush_proto::Stamp { seq: after.seq, time: Time(0), head: after.head };
        for stamped in records {
            let link = Parsed::new(stamped.record.clone()).map_or(Link::ZERO, |parsed| parsed.link());
            tip = tip.next(stamped.stamp.time.max(tip.time), link);
            stamped.stamp = tip;
        }
    }
}

/// A connection to a relay, with no client around it.
pub struct Wire {
    socket: WebSocket<TcpStream>,
    pub challenge: Challenge,
}

impl Wire {
    pub fn open(url: &str, actor: &Actor) -> Self {
        Self::open_as(url, actor.id, &actor.secret)
    }

    /// Claims to be `device`, and proves `secret`.
    pub fn open_as(url: &str, device: DeviceId, secret: &DeviceSecret) -> Self {
        Self::open_with(url, |challenge| Authenticate {
            version: WIRE_VERSION,
            member: MemberId::ZERO,
            device,
            key: secret.verify_key(),
            signature: secret.sign(&challenge.device_digest(device)),
        })
    }

    pub fn open_with(url: &str, claim: impl FnOnce(Challenge) -> Authenticate) -> Self {
        let stream = TcpStream::connect(url.trim_start_matches("ws://")).unwrap();
        stream.set_nodelay(true).unwrap();
        let (mut socket, _) = tungstenite::client(url, stream).unwrap();
        let Hello { challenge, .. } = codec::decode(&socket.read().unwrap().into_data()).unwrap();
        socket.send(Message::binary(codec::encode(&claim(challenge)))).unwrap();
        Self { socket, challenge }
    }

    /// `None` if the relay hangs up.
    pub fn call(&mut self, request: &Request) -> Option<Response> {
        self.send(&codec::encode(request))?;
        self.receive()
    }

    pub fn send(&mut self, frame: &[u8]) -> Option<()> {
        self.socket.send(Message::binary(frame.to_vec())).ok()
    }

    pub fn ping(&mut self, count: usize) {
        (0..count).for_each(|_| drop(self.socket.send(Message::Ping(vec![0; 125].into()))));
    }

    pub fn receive(&mut self) -> Option<Response> {
        let message = std::iter::from_fn(|| self.socket.read().ok()).find(|message| !message.is_pong())?;
        codec::decode(&message.into_data()).ok()
    }

    /// A board's verified log, if the relay gives it out.
    pub fn fetch(&mut self, board: BoardId) -> Option<Forge> {
        let mut forge = Forge::new(board);
        loop {
            let cursors = vec![Cursor { board, after: forge.log.tip().seq }];
            let Response::Pages(mut pages) = self.call(&Request::Fetch { cursors, hold: 0 })? else { return None };
            let page = pages.remove(0)?;
            forge.extend(&page.records).unwrap();
            if forge.log.tip().position() == page.end {
                return Some(forge);
            }
        }
    }

    /// Appends a record, and brings the forge up to date.
    pub fn append(&mut self, forge: &mut Forge, record: Record) -> Result<(), hush_proto::wire::Refusal> {
        let cursor = Cursor { board: forge.board(), after: forge.log.tip().seq };
        let Some(Response::Appended { verdict, page }) =
            self.call(&Request::Append { cursor, records: vec![record], same_keys: false })
        else {
            panic!("the relay did not answer an append");
        };
        forge.extend(&page.map(|page| page.records).unwrap_or_default()).unwrap();
        verdict
    }
}
