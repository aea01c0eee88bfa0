//! Becoming a member of a relay, and seeing where this device stands.

use std::path::PathBuf;

use hush_board::home::Note;
use hush_board::{Byline, Event, Handle, Invalid, Kind, Label, fingerprint};
use hush_keys::{DeviceSecret, Keystore, LoginRequest};
use hush_proto::link::{LinkKind, RelayUrl};
use hush_proto::wire::{Challenge, Request, Response};
use hush_proto::{Action, DeviceId, Introduction, MemberId, Seq};
use serde::Serialize;
use zeroize::Zeroizing;

use crate::client::new_op;
use crate::connection::Connection;
use crate::home::Home;
use crate::store::{Class, Identity, Setting};
use crate::sync::{Credential, Intent};
use crate::{BoardView, Client, DeviceView, Error, Options, Result};

/// How to set up a device in an empty home.
#[derive(Clone, Debug, Default)]
pub struct NewDevice {
    /// The default is the machine's name.
    pub name: Option<Label>,
}

impl NewDevice {
    pub(crate) fn label(&self) -> Label {
        let host = || gethostname::gethostname().to_string_lossy().split('.').next()?.parse().ok();
        self.name.clone().or_else(host).unwrap_or_else(|| "device".parse().expect("a valid label"))
    }
}

#[derive(Debug, Serialize)]
pub struct Status {
    /// What `hush login` takes on a further device. It is public.
    pub address: String,
    pub name: Option<String>,
    pub fingerprint: String,
    pub device: DeviceView,
    /// `ready`, `waiting` (for approval) or `revoked`.
    pub state: &'static str,
    /// The code to approve, while waiting.
    pub code: Option<String>,
    pub relay: String,
    pub online: bool,
    pub home: PathBuf,
    /// What protects this device's keys.
    pub keystore: &'static str,
    pub boards: Vec<BoardView>,
    /// Jobs that wait to be sent.
    pub outbox: usize,
}

/// Keys that no home holds yet, and who they will be.
pub(crate) struct Newcomer {
    pub secret: DeviceSecret,
    pub me: Identity,
}

impl Newcomer {
    /// A device of `member`, or the first device of a new one.
    pub fn new(relay: &RelayUrl, member: Option<MemberId>, device: &NewDevice) -> Self {
        let secret = DeviceSecret::generate();
        let keys = secret.public();
        let member = member.unwrap_or_else(|| keys.member_id());
        let me = Identity {
            relay: relay.to_string(),
            member,
            device: keys.device_id(member),
            device_name: device.label(),
            home: None,
        };
        Self { secret, me }
    }

    /// Tries a request before anything is written, so that a wrong link leaves the home empty.
    pub fn knock(&self, options: &Options, request: impl FnOnce(Challenge, DeviceId) -> Result<Request>) -> Result<()> {
        if options.offline {
            return Err(Error::Offline);
        }
        let mut connection = Connection::open(&self.me.relay.parse()?, self.me.device, &self.secret)?;
        match connection.call(&request(connection.challenge, self.me.device)?)? {
            Response::Refused(refusal) => Err(Error::Refused(refusal)),
            _ => Ok(()),
        }
    }

    /// Moves into the home. `furnish` runs in the transaction that makes it this device's.
    pub fn settle(
        self,
        options: Options,
        furnish: impl FnOnce(&Client) -> Result<Option<hush_proto::BoardId>>,
    ) -> Result<Client> {
        let home = Home::locate(options.home.as_deref())?;
        home.make()?;
        let _lock = home.lock()?;
        if let Some((_, store)) = home.open()? {
            if store.setting::<Identity>(Setting::Identity)?.is_some() {
                return Err(Error::AlreadySetUp(home.path().into()));
            }
            // A set-up that was cut short. Its keys never signed a record.
            drop(store);
            home.erase()?;
        }
        let (keys, store) = home.create(Keystore::new(self.secret))?;
        let mut client = Client::assemble(options, home, keys, store, self.me)?;
        client.me.home = client.store.write(|| {
            let home = furnish(&client)?;
            client.store.set(Setting::Identity, &Identity { home, ..client.me.clone() })?;
            Ok(home)
        })?;
        Ok(client)
    }
}

impl Client {
    /// Makes a new member, with this home as its first device.
    pub fn init(options: Options, name: Handle, signup_link: &str, device: &NewDevice) -> Result<Self> {
        if name.is_reserved() {
            return Err(Invalid::Reserved(name).into());
        }
        let (relay, token) = LinkKind::Signup.decode::<32>(signup_link)?;
        let credential = Credential::Signup { token: Zeroizing::new(token.to_vec()) };
        let mut client = match Self::existing(options)? {
            Ok(client) if client.is_unregistered()? && client.relay == relay => client,
            Ok(client) => return Err(Error::AlreadySetUp(client.home.path().into())),
            Err(options) => Self::new_member(options, &relay, device, &credential)?,
        };
        client.credentials.push(credential);
        client.submit("your registration", [client.note(&Note::Profile { name })?])?;
        Ok(client)
    }

    /// The device in this home, or else the options again.
    pub(crate) fn existing(options: Options) -> Result<Result<Self, Options>> {
        let home = Home::locate(options.home.as_deref())?;
        let Some((keys, store)) = home.open()? else { return Ok(Err(options)) };
        match store.setting(Setting::Identity)? {
            Some(me) => Self::assemble(options, home, keys, store, me).map(Ok),
            None => Ok(Err(options)),
        }
    }

    /// Whether the relay has yet to take this member's home board.
    fn is_unregistered(&self) -> Result<bool> {
        let Some(home) = self.home_board()? else { return Ok(false) };
        Ok(home.tip() == Seq(0) && !self.store.queued(home.no, Class::Entrance, 0, 1)?.is_empty())
    }

    /// Sets up the first device of a new member, with the making of its home board in the outbox.
    pub(crate) fn new_member(
        options: Options,
        relay: &RelayUrl,
        device: &NewDevice,
        credential: &Credential,
    ) -> Result<Self> {
        let newcomer = Newcomer::new(relay, None, device);
        newcomer.knock(&options, |challenge, device| credential.request(challenge, device))?;
        newcomer.settle(options, |client| {
            let member = Introduction { first: client.secret.public(), statements: Vec::new() };
            client.store.add_device_keys(client.me.member, &member.first)?;
            let create = client.sign_create(Action::Create { home: true, member })?;
            let (home, op) = (client.store.add_board(create.board())?, new_op());
            let name = Note::Device { id: client.me.device, name: client.me.device_name.clone() };
            let first = Event::encode(op, Kind::Home, &Byline::default(), &name);
            let intent = Intent::Create { record: create.into_record(), first, credential: Some(credential.clone()) };
            client.save("your registration", [(home.no, op, intent)])?;
            Ok(Some(home.id))
        })
    }

    pub(crate) fn check_relay(&self, theirs: &RelayUrl) -> Result<()> {
        if self.relay == *theirs {
            Ok(())
        } else {
            Err(Error::OtherRelay { ours: self.relay.to_string(), theirs: theirs.to_string() })
        }
    }

    /// The member's own choice of handle, or else the one that they were first invited under.
    pub(crate) fn own_name(&self) -> Result<Option<Handle>> {
        let mut handles = self
            .visible_boards()?
            .into_iter()
            .map(|board| hush_board::Ledger::handle_of(&self.store.ledger(board.no), self.me.member));
        self.store.setting(Setting::Name).transpose().or_else(|| handles.find_map(Result::transpose)).transpose()
    }

    pub fn status(&mut self) -> Result<Status> {
        match self.refresh() {
            Ok(()) | Err(Error::NotApproved { .. }) => {}
            Err(error) => return Err(error),
        }
        let code = self.store.setting::<LoginRequest>(Setting::Login)?.map(|request| request.code().spell());
        let state = match (&code, self.is_revoked()?) {
            (Some(_), _) => "waiting",
            (None, true) => "revoked",
            (None, false) => "ready",
        };
        Ok(Status {
            address: LinkKind::Member.encode(&self.relay, &self.me.member.0).to_string(),
            name: self.own_name()?.map(|name| name.to_string()),
            fingerprint: fingerprint(self.me.member),
            device: self.this_device()?,
            state,
            code,
            relay: self.relay.to_string(),
            online: self.outage.is_none(),
            home: self.home.path().into(),
            keystore: "file",
            boards: self.board_views()?,
            outbox: self.store.jobs()?.len(),
        })
    }
}
