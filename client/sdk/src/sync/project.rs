//! Turning verified records into entries: decrypt, judge, store, index.

use std::collections::BTreeMap;

use hush_board::{Carrier, Opened};
use hush_proto::{Action, Author, Change, DeviceKind, Header, Role, Seq, Stamp, Stamped, Statement};

use super::keyring::{Keyring, Parts};
use crate::ahead::ahead;
use crate::store::{Board, Cause};
use crate::{Client, Error, Notice, Result, Stage};

/// Records applied in one transaction. A page fits.
const BATCH_BYTES: usize = hush_proto::limits::PAGE_BYTES + (1 << 20);

impl Client {
    pub(crate) fn project_all(&self) -> Result<()> {
        self.store.boards()?.into_iter().try_for_each(|board| self.project(board).map(drop))?;
        self.reveal_own_posts()
    }

    /// Applies all of a board's records that are verified, and returns the board as it then is.
    pub(super) fn project(&self, mut board: Board) -> Result<Board> {
        while self.can_project(&board)? {
            board = self.store.write(|| self.project_some(self.store.board(board.no)?))?;
            self.progress(Stage::Decrypting, board.applied, board.tip());
        }
        Ok(board)
    }

    /// A device with no key at all waits, where one that lacks only some shows those records as
    /// unreadable: otherwise one member could hold up the board by withholding a key.
    fn can_project(&self, board: &Board) -> Result<bool> {
        Ok(board.applied < board.tip() && !self.store.holdings(board.no)?.roots.is_empty())
    }

    /// Applies one batch, within the caller's transaction.
    pub(super) fn project_some(&self, board: Board) -> Result<Board> {
        if !self.can_project(&board)? {
            return Ok(board);
        }
        let (mut keyring, mut records) = (Keyring::new(&self.store, &board), Vec::new());
        for (stamped, role) in self.store.records(board.no, board.applied.next()..=board.tip(), BATCH_BYTES)? {
            let header = stamped.record.decode_header().map_err(|_| Error::DamagedStore)?;
            header.action.has_parts().then(|| keyring.get(header.epoch)).transpose()?;
            records.push((stamped, header, role));
        }
        let (open, mut applied, mut wrote, mut active) = (keyring.into_opener(), board.applied, false, BTreeMap::new());
        let decrypt = move |(stamped, header, role): (Stamped, Header, _)| {
            (header.action.has_parts().then(|| open(&header, &stamped.record)), stamped, header, role)
        };
        ahead(records, decrypt, |(parts, stamped, header, role)| {
            let author = author_of(&board, &header, role)?;
            applied = stamped.stamp.seq;
            wrote |= author.device == self.me.device;
            let Some(parts) = parts else { return self.apply_public(&board, &header.action, stamped.stamp, &author) };
            active.insert(author.member, applied);
            self.apply_event(&board, parts, &stamped, &header, &author)
        })?;
        active.into_iter().try_for_each(|(member, seq)| self.store.note_activity(board.no, member, seq))?;
        self.store.set_applied(board.no, applied)?;
        if wrote && !self.is_home(&board) {
            self.store.skip_own(board.no, self.reader(), applied)?;
        }
        self.store.board(board.no)
    }

    fn apply_event(
        &self,
        board: &Board,
        parts: Option<Parts>,
        stamped: &Stamped,
        header: &Header,
        author: &Author,
    ) -> Result<()> {
        let Stamped { stamp, record } = stamped;
        if parts.is_none() {
            self.store.mark_missed(board.no, header.epoch, stamp.seq)?;
        }
        let (skeleton, content) = parts.unwrap_or_default();
        let (op, session) = skeleton.as_ref().map(|skeleton| (skeleton.op, skeleton.session)).unzip();
        let invite = if let Action::Invite { key, .. } = header.action { Some(key) } else { None };

        let ledger = self.store.ledger(board.no);
        let opened = Opened {
            stamp: *stamp,
            author,
            carrier: match header.action {
                Action::Invite { .. } => Carrier::Invite,
                Action::Mark => Carrier::Mark,
                _ if self.is_home(board) => Carrier::HomeEvent,
                _ => Carrier::Event,
            },
            purged: record.content().is_none(),
            skeleton,
            content: content.as_ref().map(|json| json.as_slice()),
        };
        let cause =
            Cause { stamp: *stamp, author: author.member, device: author.device, session: session.flatten(), invite };
        let changes = hush_board::apply(&ledger, &opened)?;
        if author.member == self.me.member && changes.iter().any(|change| matches!(change, hush_board::Change::Lost(_)))
        {
            op.into_iter().try_for_each(|op| self.report_loss(op))?;
        }
        changes.into_iter().try_for_each(|change| match change {
            hush_board::Change::Sealed(seal) => self.take_seal(board, stamp.seq, &seal),
            change => ledger.record(change, &cause, self.me.member),
        })
    }

    fn apply_public(&self, board: &Board, action: &Action, stamp: Stamp, author: &Author) -> Result<()> {
        let ledger = self.store.ledger(board.no);
        match action {
            Action::Join { invite, .. } => {
                let change = ledger.invited(*invite)?.map(|handle| hush_board::joined(&ledger, author.member, handle));
                if let Some(change) = change.transpose()?.flatten() {
                    ledger.record(
                        change,
                        &Cause { stamp, author: author.member, device: author.device, session: None, invite: None },
                        self.me.member,
                    )?;
                }
            }
            Action::Purge { events } => self.apply_purge(board, events)?,
            _ => {}
        }

        // What happened before this device came, or by its own hand, is no news.
        let me = board.log.roster().device(self.me.device).filter(|(_, device)| device.kind != DeviceKind::Recovery);
        let since = me.map(|_| self.arrival(board));
        if author.device != self.me.device
            && since.is_some_and(|since| stamp.seq > since)
            && (board.applied > Seq(0) || self.is_home(board))
        {
            self.tell(board, action, author)?;
        }
        Ok(())
    }

    fn tell(&self, board: &Board, action: &Action, author: &Author) -> Result<()> {
        let name = |member| self.member_name(board, member);
        let notice = match (action, self.is_home(board)) {
            (Action::Devices { statements }, true) => {
                return statements.iter().try_for_each(|statement| self.tell_own(statement));
            }
            (_, true) => return Ok(()),
            (Action::Join { .. }, _) => Notice::Joined { board: board.title(), member: name(author.member)? },
            (Action::Remove { member }, _) => Notice::Departed { board: board.title(), member: name(*member)? },
            (Action::Devices { .. }, _) if author.member != self.me.member => {
                Notice::DevicesChanged { board: board.title(), member: name(author.member)? }
            }
            // A thief can add a device to one board, and leave the home board out of it.
            (Action::Devices { statements }, _) if self.me.home.is_some() => {
                for device in
                    statements.iter().flat_map(Statement::device_keys).map(|keys| keys.device_id(self.me.member))
                {
                    if self.store.device_name(device)?.is_none()
                        && self.home_devices()?.is_some_and(|home| home.get(device).is_none())
                    {
                        self.notify(Notice::DeviceAdded { name: "unnamed".into(), id: format!("{device:.12}") });
                    }
                }
                return Ok(());
            }
            (Action::Rotate { .. }, _) => Notice::KeyRotated { board: board.title() },
            _ => return Ok(()),
        };
        self.notify(notice);
        Ok(())
    }

    fn tell_own(&self, statement: &Statement) -> Result<()> {
        if let Change::Add { kind: DeviceKind::Recovery, .. } = statement.change {
            self.notify(Notice::PhraseMade);
            return Ok(());
        }
        let name = |device| {
            Ok::<_, Error>(self.store.device_name(device)?.map_or("unnamed".into(), |name| name.as_str().to_owned()))
        };
        for device in statement.device_keys().iter().map(|keys| keys.device_id(self.me.member)) {
            self.notify(Notice::DeviceAdded { name: name(device)?, id: format!("{device:.12}") });
        }
        if let Change::Revoke { device } = statement.change {
            self.notify(Notice::DeviceRevoked { name: name(device)?, id: format!("{device:.12}") });
        }
        Ok(())
    }
}

/// A device's member, key and kind never change, so the latest roster has them.
pub(super) fn author_of(board: &Board, header: &Header, role: Role) -> Result<Author> {
    let (member, device) = board.log.roster().device(header.author).ok_or(Error::DamagedStore)?;
    Ok(Author { member: member.devices.member(), device: header.author, key: device.key, role, kind: device.kind })
}
