//! Becoming a member of a relay, and seeing where this device stands.

use std::path::PathBuf;

use hush_board::home::Note;
use hush_board::{Byline, Event, Handle, Invalid, Kind, fingerprint};
use hush_keys::Protection;
use hush_proto::link::{LinkKind, RelayUrl};
use hush_proto::{Action, Introduction, Seq};
use serde::Serialize;
use zeroize::Zeroizing;

use crate::client::new_op;
use crate::setup::Newcomer;
use crate::store::{Class, Setting};
use crate::sync::{Credential, Intent};
use crate::{BoardView, Client, DeviceView, Error, NewDevice, Options, Result};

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
    pub keystore: Protection,
    /// Whether the member has a recovery phrase. Only a person device that is approved can tell.
    pub recovery: Option<bool>,
    pub boards: Vec<BoardView>,
    /// Jobs that wait to be sent.
    pub outbox: usize,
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
        newcomer.knock(&options, |challenge| credential.request(challenge, newcomer.me.device))?;
        newcomer.settle(options, |client| {
            let member = Introduction { first: client.secret.public(), statements: Vec::new() };
            client.store.add_device_keys(client.me.member, &member.first)?;
            let create = client.sign_create(Action::Create { home: true, member, short_key: None })?;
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
        let code = self.login_code()?;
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
            keystore: self.protection,
            recovery: self.has_phrase()?,
            boards: self.board_views()?,
            outbox: self.store.jobs()?.len(),
        })
    }
}
