//! Signing the records of one append. Each is tried against the log's rules before it is sent.

use hush_board::Encoded;
use hush_keys::{EpochKey, PartKeys, random};
use hush_proto::{
    Action, BoardId, Change, DeviceId, Draft, Epoch, FileId, Header, Link, Nonce, Parsed, Position, RECORD_VERSION,
    Record, Roster, Statement, Time, Unsigned,
};

use super::ingest::Stored;
use super::plan::Chores;
use crate::store::Board;
use crate::{Client, Error, Result};

/// Wraps in one `Grant`, which keeps its header within the limit.
const WRAPS_PER_GRANT: usize = 1024;
/// A member can leave others with any number of unlinked keys. Those beyond this travel by grants.
const LINKS_PER_ROTATE: usize = 1024;

pub(super) struct Writer<'a> {
    client: &'a Client,
    board: &'a Board,
    draft: Draft<'a>,
    time: Time,
    /// The current epoch's, once they have been needed.
    keys: Option<PartKeys>,
    bytes: usize,
}

impl<'a> Writer<'a> {
    pub fn new(client: &'a Client, board: &'a Board) -> Self {
        let time = client.stamp_time(board);
        Self { client, board, draft: board.log.draft(), time, keys: None, bytes: 0 }
    }

    /// The roster as it will be after the records so far.
    pub fn roster(&self) -> &Roster {
        self.draft.roster()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn finish(self) -> Vec<Record> {
        self.draft.into_records()
    }

    /// Adds a record that is already signed.
    pub fn signed(mut self, record: Record) -> Result<Self> {
        self.bytes += record.size();
        let history = &mut Stored(&self.client.store, self.board.no);
        self.draft = self.draft.admit(Parsed::new(record)?, self.time, history)?;
        Ok(self)
    }

    pub fn public(self, action: Action) -> Result<Self> {
        let record =
            Unsigned::new(&self.header(action)).sign(Vec::new(), Vec::new(), |digest| self.client.secret.sign(digest));
        self.signed(record)
    }

    /// Adds a record with parts, encrypted under the current key.
    pub fn encrypted(mut self, action: Action, event: &Encoded, files: &[FileId]) -> Result<Self> {
        let header = Header { files: files.to_vec(), ..self.header(action) };
        let keys = match self.keys.take() {
            Some(keys) => keys,
            None => self.key(header.epoch)?.part_keys(self.board.id, header.epoch),
        };
        let unsigned = Unsigned::new(&header);
        let skeleton = keys.encrypt_skeleton(&header.nonce, unsigned.associated_data(), event.skeleton.as_bytes());
        let content = keys.encrypt_content(&header.nonce, unsigned.associated_data(), event.content.as_bytes());
        let record = unsigned.sign(skeleton, content, |digest| self.client.secret.sign(digest));
        self.keys = Some(keys);
        self.signed(record)
    }

    pub fn statements(self, statements: Vec<Statement>) -> Result<Self> {
        if statements.is_empty() { Ok(self) } else { self.public(Action::Devices { statements }) }
    }

    /// Starts an epoch under a fresh key, and grants it to every device that may hold it.
    ///
    /// The key is not kept. This device learns it from its own grant, as every other does, so a key
    /// that the relay refused is never used.
    pub fn rotate(mut self) -> Result<Self> {
        let (board, epoch, key) = (self.board.id, self.roster().epoch().next(), EpochKey::generate());
        let roots = self.client.store.holdings(self.board.no)?.roots;
        let earlier = roots
            .into_iter()
            .rev()
            .take(LINKS_PER_ROTATE)
            .map(|root| Ok(key.link_back(board, root, &self.key(root)?)))
            .collect::<Result<_>>()?;
        self = self.public(Action::Rotate { commitment: key.commitment(board, epoch), earlier })?;
        self.keys = Some(key.part_keys(board, epoch));

        let (now, revoked) = (self.client.now(), self.client.revoked_devices()?);
        let recipients =
            self.roster().live_devices().filter(|(id, device)| !device.kind.expired(now) && !revoked.contains(id));
        let recipients = recipients.map(|(id, _)| id).collect();
        self.grant(epoch, &key, recipients)
    }

    pub fn chores(mut self, chores: &Chores) -> Result<Self> {
        for (epoch, devices) in &chores.grants {
            let key = self.key(*epoch)?;
            self = self.grant(*epoch, &key, devices.clone())?;
        }
        if chores.short_key {
            let key = self.client.store.next_short_key(self.board.no)?;
            self = self.public(Action::ShortKey { key })?;
        }
        if !chores.need.is_empty() {
            self = self.public(Action::NeedKey { epochs: chores.need.clone() })?;
        }
        chores.expired_invites.iter().copied().try_fold(self, |writer, key| writer.public(Action::CancelInvite { key }))
    }

    fn grant(mut self, epoch: Epoch, key: &EpochKey, mut devices: Vec<DeviceId>) -> Result<Self> {
        devices.sort();
        for devices in devices.chunks(WRAPS_PER_GRANT) {
            let wrap = |device: &DeviceId| {
                Ok((*device, key.grant(self.board.id, epoch, *device, &self.client.store.wrap_key(*device)?)?))
            };
            let wraps = devices.iter().map(wrap).collect::<Result<_>>()?;
            self = self.public(Action::Grant { epoch, wraps })?;
        }
        Ok(self)
    }

    fn key(&self, epoch: Epoch) -> Result<EpochKey> {
        self.roster().author(self.client.me.device)?;
        self.client.store.epoch(self.board.no, epoch)?.key.ok_or_else(|| Error::NoKey(self.board.title()))
    }

    fn header(&self, action: Action) -> Header {
        let (author, current) = (self.client.me.device, self.roster().epoch());
        let epoch = if matches!(action, Action::Rotate { .. }) { current.next() } else { current };
        let (prev, seen) = (self.draft.last_link(author), self.board.log.tip().position());
        Header {
            version: RECORD_VERSION,
            board: self.board.id,
            author,
            prev,
            seen,
            epoch,
            nonce: Nonce(random()),
            action,
            files: Vec::new(),
        }
    }
}

impl Client {
    /// Signs a change to this member's devices.
    pub(crate) fn state(&self, change: Change) -> Statement {
        self.secret.state(self.me.member, self.me.device, change)
    }

    /// Signs the first record of a new board, whose hash is the board's id.
    pub(crate) fn sign_create(&self, action: Action) -> Result<Parsed> {
        let header = Header {
            version: RECORD_VERSION,
            board: BoardId::ZERO,
            author: self.me.device,
            prev: Link::ZERO,
            seen: Position::START,
            epoch: Epoch(0),
            nonce: Nonce(random()),
            action,
            files: Vec::new(),
        };
        Ok(Parsed::new(Unsigned::new(&header).sign(Vec::new(), Vec::new(), |digest| self.secret.sign(digest)))?)
    }
}
