//! Opening a home, and moving a new device into one.

use hush_board::Label;
use hush_keys::{DeviceSecret, KeyFile, Keystore, Protection, Token};
use hush_proto::link::RelayUrl;
use hush_proto::wire::{Challenge, Request, Response};
use hush_proto::{BoardId, DeviceId, MemberId};

use crate::connection::Connection;
use crate::home::Home;
use crate::ops::keystore::protect;
use crate::store::{Identity, Setting};
use crate::{Client, Error, Options, Passphrase, Result};

/// How to set up a device in an empty home.
#[derive(Clone, Debug, Default)]
pub struct NewDevice {
    /// The default is the machine's name.
    pub name: Option<Label>,
    /// The default is the keychain if one works, else a passphrase if the observer gives one, else a file.
    pub protection: Option<Protection>,
}

impl Options {
    pub(crate) fn check_new_relay(&self, relay: &RelayUrl) -> Result<()> {
        if relay.is_exposed() && !self.allow_plain { Err(Error::Plain(relay.to_string())) } else { Ok(()) }
    }

    /// Whether these options lead to a device. It asks for no passphrase.
    pub fn has_device(&self) -> bool {
        self.token.is_some()
            || Home::locate(self.home.as_deref()).is_ok_and(|home| !matches!(home.key_file(), Ok(None)))
    }
}

impl Client {
    pub fn open(options: Options) -> Result<Self> {
        let path = options.home.clone();
        Self::existing(options)?.or_else(|_| Err(Error::NotSetUp(Home::locate(path.as_deref())?.path().into())))
    }

    /// The device that the options lead to, or else the options again.
    pub(crate) fn existing(mut options: Options) -> Result<Result<Self, Options>> {
        if let Some(token) = options.token.take() {
            return Self::of_token(options, &Token::decode(&token)?).map(Ok);
        }
        let home = Home::locate(options.home.as_deref())?;
        let Some(file) = home.key_file()? else { return Ok(Err(options)) };
        let keys = file.open(|| options.observer.passphrase(Passphrase::Present)).map_err(home.key_error())?;
        let store = home.open_store(&keys)?;
        match store.setting(Setting::Identity)? {
            Some(me) => Self::assemble(options, home, (keys, file.protection()), store, me).map(Ok),
            None => Ok(Err(options)),
        }
    }

    /// A token's home holds no key, and fills itself. Unless one is named, it is apart from the user's own.
    fn of_token(options: Options, token: &Token) -> Result<Self> {
        let (keys, device) = (Keystore::of_token(&token.device), token.device.public().device_id(token.member));
        let home = Home::locate(options.home.as_deref())?;
        let home = if options.home.is_some() { home } else { home.inner(&format!("tokens/{device:.16}")) };
        let other_device = || Error::OtherDevice(home.path().into());

        let open = |file: KeyFile| match file.protection() {
            Protection::Token => {
                home.open_store(&keys).map_err(|error| if error.is_wrong_key() { other_device() } else { error })
            }
            _ => Err(other_device()),
        };
        let store = match home.key_file()? {
            Some(file) => open(file)?,
            None => {
                home.make()?;
                let _lock = home.lock()?;
                home.key_file()?.map_or_else(|| home.create(&KeyFile::of_token(), &keys), open)?
            }
        };
        let me = Identity {
            relay: token.relay.to_string(),
            member: token.member,
            device,
            device_name: token.name.parse()?,
            home: None,
        };
        if store.setting::<Identity>(Setting::Identity)?.is_none() {
            options.check_new_relay(&token.relay)?;
            store.write(|| {
                token.pins.iter().try_for_each(|(board, pin)| store.list_board(*board, *pin))?;
                store.set(Setting::Identity, &me)
            })?;
        }
        Self::assemble(options, home, (keys, Protection::Token), store, me)
    }
}

/// Makes one request on a connection of its own, for a device that has no home yet.
pub(crate) fn knock(
    options: &Options,
    relay: &RelayUrl,
    (device, secret): (DeviceId, &DeviceSecret),
    request: impl FnOnce(Challenge) -> Result<Request>,
) -> Result<Response> {
    if options.offline {
        return Err(Error::Offline);
    }
    options.check_new_relay(relay)?;
    let mut connection = Connection::open(relay, (MemberId::ZERO, device), secret)?;
    match connection.call(&request(connection.challenge)?)? {
        Response::Refused(refusal) => Err(Error::Refused(refusal)),
        response => Ok(response),
    }
}

/// Keys that no home holds yet, and who they will be.
pub(crate) struct Newcomer {
    pub secret: DeviceSecret,
    pub me: Identity,
    protection: Option<Protection>,
}

impl Newcomer {
    /// A device of `member`, or the first device of a new one.
    pub fn new(relay: &RelayUrl, member: Option<MemberId>, device: &NewDevice) -> Self {
        let secret = DeviceSecret::generate();
        let keys = secret.public();
        let member = member.unwrap_or_else(|| keys.member_id());
        let host = || gethostname::gethostname().to_string_lossy().split('.').next()?.parse().ok();
        let device_name = device.name.clone().or_else(host).unwrap_or_else(|| "device".parse().expect("a valid label"));
        let me = Identity { relay: relay.to_string(), member, device: keys.device_id(member), device_name, home: None };
        Self { secret, me, protection: device.protection }
    }

    /// Tries a request before anything is written, so that a wrong link leaves the home empty.
    pub fn knock(&self, options: &Options, request: impl FnOnce(Challenge) -> Result<Request>) -> Result<()> {
        knock(options, &self.me.relay.parse()?, (self.me.device, &self.secret), request).map(drop)
    }

    /// Moves into the home. `furnish` runs in the transaction that makes it this device's, and gives
    /// the home board if it knows it.
    pub fn settle(self, options: Options, furnish: impl FnOnce(&Client) -> Result<Option<BoardId>>) -> Result<Client> {
        let home = Home::locate(options.home.as_deref())?;
        home.make()?;
        let _lock = home.lock()?;
        let options = Client::existing(options)?.err().ok_or_else(|| Error::AlreadySetUp(home.path().into()))?;

        let keys = Keystore::new(self.secret);
        let file = protect(&home, &keys, self.protection, &*options.observer)?;
        let store = home.create(&file, &keys)?;
        let mut client = Client::assemble(options, home, (keys, file.protection()), store, self.me)?;
        client.me.home = client.store.write(|| {
            let home = furnish(&client)?;
            client.store.set(Setting::Identity, &Identity { home, ..client.me.clone() })?;
            Ok(home)
        })?;
        Ok(client)
    }
}
