//! One device, opened for work.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use hush_board::{Byline, Handle, Ledger, OpId, Session};
use hush_keys::{DeviceSecret, Keystore, Protection};
use hush_proto::hash::Label;
use hush_proto::link::RelayUrl;
use hush_proto::{Author, Time};
use zeroize::Zeroizing;

use crate::connection::{Clock, Connection};
use crate::home::Home;
use crate::store::{Board, BoardNo, Identity, Reader, Setting, Store};
use crate::sync::Credential;
use crate::{Error, Notice, Observer, Result, time};

/// What every operation of a [`Client`] takes as given.
pub struct Options {
    /// The default is the platform's data folder.
    pub home: Option<PathBuf>,
    /// A board's name or id. The default is the one tied to `folder`, or the only one.
    pub board: Option<String>,
    pub folder: Option<PathBuf>,
    /// Acts as one of the member's agents, with a read position of its own.
    pub session: Option<Handle>,
    /// Be the agent device that this token is.
    pub token: Option<Zeroizing<String>>,
    pub offline: bool,
    /// Whether a device may take up a relay beyond loopback that has no TLS. It keeps to its relay afterwards.
    pub allow_plain: bool,
    pub observer: Box<dyn Observer>,
}

impl Options {
    pub fn in_home(home: &Path) -> Self {
        Self {
            home: Some(home.into()),
            board: None,
            folder: None,
            session: None,
            token: None,
            offline: false,
            allow_plain: false,
            observer: Box::new(()),
        }
    }
}

/// A device with its keys, its store and its connection. Each operation syncs first.
///
/// Any number of clients, in any number of processes, may use one home at once.
pub struct Client {
    pub(crate) options: Options,
    pub(crate) home: Home,
    pub(crate) secret: DeviceSecret,
    pub(crate) protection: Protection,
    /// Whether `recover` was cut short, so that nothing else may be done.
    pub(crate) recovering: bool,
    pub(crate) store: Store,
    pub(crate) me: Identity,
    pub(crate) relay: RelayUrl,
    pub(crate) connection: Option<Connection>,
    /// That of the connection, while another thread has it.
    pub(crate) lent_clock: Option<Clock>,
    /// What this client was handed to show the relay, beyond what its outbox holds.
    pub(crate) credentials: Vec<Credential>,
    /// Why a board's duties could not be done in the last sync.
    pub(crate) troubles: HashMap<BoardNo, Error>,
    /// Why a job could not be sent in the last sync.
    pub(crate) blocked: HashMap<u64, Error>,
    /// Why the relay could not be reached when the present operation began.
    pub(crate) outage: Option<Error>,
    /// When a schedule or a trigger is next due, as of the last sync.
    pub(crate) next_due: Option<Time>,
    /// Jobs whose failure the observer has heard of.
    pub(crate) reported: RefCell<HashSet<u64>>,
}

impl Client {
    pub(crate) fn assemble(
        options: Options,
        home: Home,
        (keys, protection): (Keystore, Protection),
        store: Store,
        me: Identity,
    ) -> Result<Self> {
        Ok(Self {
            relay: me.relay.parse()?,
            recovering: store.setting::<()>(Setting::Recovering)?.is_some(),
            protection,
            options,
            home,
            secret: keys.device,
            store,
            me,
            connection: None,
            lent_clock: None,
            credentials: Vec::new(),
            troubles: HashMap::new(),
            blocked: HashMap::new(),
            outage: None,
            next_due: None,
            reported: RefCell::default(),
        })
    }

    /// Points later operations at another board, or at the default.
    pub fn set_board(&mut self, board: Option<String>) {
        self.options.board = board;
    }

    /// Acts as the member if that is their handle on some board, and otherwise as a session of that name.
    pub fn act_as(&mut self, name: Handle) -> Result<()> {
        let handles = self.store.boards()?.into_iter().map(|board| self.store.ledger(board.no).holder_of(&name));
        let is_mine = handles.collect::<Result<Vec<_>>>()?.contains(&Some(self.me.member));
        self.options.session = if is_mine { self.options.session.take() } else { Some(name) };
        Ok(())
    }

    pub(crate) fn notify(&self, notice: Notice) {
        self.options.observer.notice(notice);
    }

    pub(crate) fn reader(&self) -> Reader {
        Reader { device: self.me.device, session: self.session() }
    }

    pub(crate) fn session(&self) -> Option<Session> {
        self.options.session.as_ref().map(Session::of)
    }

    pub(crate) fn byline(&self) -> Byline {
        Byline { device: Some(self.me.device_name.clone()), session: self.options.session.clone() }
    }

    /// What this device is on a board, if it is on it.
    pub(crate) fn author_on(&self, board: &Board) -> Option<Author> {
        board.log.roster().author(self.me.device).ok().filter(|me| !me.kind.expired(self.relay_time()))
    }

    /// Whether this is a session or an agent device, and not the person.
    pub(crate) fn is_agent(&self, board: &Board) -> bool {
        self.options.session.is_some() || self.author_on(board).is_some_and(|me| me.kind.is_agent())
    }

    pub(crate) fn home_board(&self) -> Result<Option<Board>> {
        Ok(self.me.home.map(|home| self.store.find_board(home)).transpose()?.flatten())
    }

    pub(crate) fn is_home(&self, board: &Board) -> bool {
        self.me.home == Some(board.id)
    }

    /// Whether a board's log shows this device revoked, or it has expired there.
    pub(crate) fn is_revoked_on(&self, board: &Board) -> bool {
        let device = board.log.roster().device(self.me.device);
        device.is_some_and(|(_, device)| device.out.is_some() || device.kind.expired(self.relay_time()))
    }

    pub(crate) fn is_revoked(&self) -> Result<bool> {
        let boards = self.home_board()?.map_or_else(|| self.store.boards(), |home| Ok(vec![home]))?;
        Ok(!boards.is_empty() && boards.iter().all(|board| self.is_revoked_on(board)))
    }

    /// The time by which the relay will stamp a record, as far as can be told.
    pub(crate) fn relay_time(&self) -> Time {
        self.connection
            .as_ref()
            .map(|connection| connection.clock)
            .or(self.lent_clock)
            .map_or_else(time::now, Clock::now)
    }

    /// The time that a record sent to this board now would get.
    pub(crate) fn stamp_time(&self, board: &Board) -> Time {
        self.relay_time().max(board.log.tip().time)
    }

    /// The time that expiries count from and are judged by: the later of the two clocks, so that
    /// neither being slow keeps anything alive, but no more than a week past this machine's.
    pub(crate) fn now(&self) -> Time {
        let local = time::now();
        self.relay_time().clamp(local, local.plus(Duration::from_secs(7 * 24 * 60 * 60)))
    }
}

/// A new operation id. It starts with the time, so that each member's ids are stored in order.
pub(crate) fn new_op() -> OpId {
    let mut op: [u8; 16] = hush_keys::random();
    op[..5].copy_from_slice(&(time::now().0 / 1000).to_be_bytes()[3..]);
    OpId(op)
}

/// An operation id that every try at the same thing shares.
pub(crate) fn derived_op(thing: &impl serde::Serialize) -> OpId {
    OpId(*Label::Operation.hash(thing).first_chunk().expect("a hash has 16 bytes"))
}
