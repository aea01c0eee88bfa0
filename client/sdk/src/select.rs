//! Finding the board or entry that a command means, and checking that it can be used.

use hush_board::Entry;
use hush_proto::{Author, Role, Seq, Violation};

use crate::store::Board;
use crate::{Client, Error, Notice, Result};

/// The fewest characters of an id that stand for it.
pub(crate) const SHORTEST_ID: usize = 6;

/// What a write needs before it is saved.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    /// It is contested, so it is never saved for later.
    pub relay: bool,
    /// On the wrong board it would do harm, so with several there is no default.
    pub named_board: bool,
    pub owner: bool,
    pub writer: bool,
}

impl Needs {
    pub const POST: Self = Self { relay: false, named_board: false, owner: false, writer: true };
    pub const CONTEST: Self = Self { relay: true, ..Self::POST };
    pub const GOVERN: Self = Self { relay: true, named_board: false, owner: true, writer: false };
}

impl Board {
    pub(crate) fn check_running(&self) -> Result<()> {
        self.stopped.clone().map_or(Ok(()), |reason| Err(Error::Stopped { board: self.title(), reason }))
    }
}

impl Client {
    /// Syncs if it can, for a command that only looks.
    pub(crate) fn refresh(&mut self) -> Result<()> {
        self.try_synchronise()?;
        if let Some(outage @ Error::Unreachable { .. }) = &self.outage {
            self.notify(Notice::Offline { cause: outage.to_string() });
        }
        Ok(())
    }

    /// Syncs if it can, and gives the board to read.
    pub(crate) fn board_to_read(&mut self) -> Result<Board> {
        self.refresh()?;
        let board = self.choose(false)?;
        self.check_readable(&board)?;
        Ok(board)
    }

    /// The same, or with `all`, every board that can be read.
    pub(crate) fn boards_to_read(&mut self, all: bool) -> Result<Vec<Board>> {
        if !all {
            return Ok(vec![self.board_to_read()?]);
        }
        self.refresh()?;
        let mut boards = Vec::new();
        for board in self.visible_boards()? {
            match self.check_readable(&board) {
                Ok(()) => boards.push(board),
                Err(Error::Stopped { board, .. }) => self.notify(Notice::Stopped { board }),
                Err(Error::NoKey(board)) => self.notify(Notice::Partial { board }),
                Err(error) => return Err(error),
            }
        }
        Ok(boards)
    }

    fn check_readable(&self, board: &Board) -> Result<()> {
        if !self.options.offline {
            board.check_running()?;
        }
        self.check_keyed(board)?;
        if self.is_out(board) {
            self.notify(Notice::Out { board: board.title() });
        } else if self.is_partial(board)? {
            self.notify(Notice::Partial { board: board.title() });
        }
        Ok(())
    }

    pub(crate) fn check_keyed(&self, board: &Board) -> Result<()> {
        match self.store.holdings(board.no)?.roots.is_empty() {
            true if self.is_out(board) => Err(self.out_of(board)),
            true => Err(Error::NoKey(board.title())),
            false => Ok(()),
        }
    }

    /// Whether the board is known to hold something that this device has not fetched or cannot open.
    pub(crate) fn is_partial(&self, board: &Board) -> Result<bool> {
        let known_end = board.relay_end.max(board.pin.map_or(Seq(0), |pin| pin.seq));
        Ok(board.applied < known_end || !self.store.holdings(board.no)?.missed.is_empty())
    }

    /// Whether the verified log shows this device gone.
    pub(crate) fn is_out(&self, board: &Board) -> bool {
        let left = board.log.roster().member(self.me.member).is_some_and(|me| me.left.is_some());
        (left || self.is_revoked_on(board)) && board.tip() >= board.relay_end
    }

    pub(crate) fn out_of(&self, board: &Board) -> Error {
        if self.is_revoked_on(board) { Error::Revoked } else { Error::Out(board.title()) }
    }

    /// Whether the home board lists this board, and the person has not given it up.
    pub(crate) fn is_awaited(&self, board: &Board) -> Result<bool> {
        let Some(by) = board.abandoned_by else { return Ok(board.listed) };
        Ok(self.home_devices()?.is_none_or(|devices| !devices.is_live(by)))
    }

    /// Whether the relay shows nothing of this member on a listed board.
    pub(crate) fn is_unreached(&self, board: &Board) -> bool {
        board.log.roster().member(self.me.member).is_none() && board.tip() >= board.relay_end
    }

    /// Syncs, and gives the board to write to, with what this device is there.
    pub(crate) fn board_to_write(&mut self, needs: Needs) -> Result<(Board, Author)> {
        self.prepare_write(needs.relay)?;
        let board = self.choose(needs.named_board)?;
        let me = self.check_writable(&board, needs)?;
        Ok((board, me))
    }

    pub(crate) fn prepare_write(&mut self, needs_relay: bool) -> Result<()> {
        self.try_synchronise()?;
        if self.is_revoked()? {
            return Err(Error::Revoked);
        }
        self.outage.take_if(|_| needs_relay).map_or(Ok(()), Err)
    }

    pub(crate) fn check_writable(&self, board: &Board, needs: Needs) -> Result<Author> {
        board.check_running()?;
        self.check_keyed(board)?;
        let me = self.author_on(board).ok_or_else(|| self.out_of(board))?;
        if needs.owner && !me.governs() {
            Err(Violation::NotAnOwner.into())
        } else if needs.writer && me.role == Role::Reader {
            Err(Violation::ReadOnly.into())
        } else {
            Ok(me)
        }
    }

    /// Keeps sessions and agent devices from what only a person should decide.
    pub(crate) fn check_person(&self, deed: &'static str) -> Result<()> {
        self.check_person_device().and_then(|()| self.check_no_session(deed))
    }

    pub(crate) fn check_no_session(&self, deed: &'static str) -> Result<()> {
        if self.options.session.is_some() { Err(Error::NotForSessions(deed)) } else { Ok(()) }
    }

    /// The log's rules would refuse an agent device anyway. This says so before anything is saved.
    pub(crate) fn check_person_device(&self) -> Result<()> {
        let is_agent = self.me.home.is_none() && self.login_code()?.is_none();
        if is_agent { Err(Violation::WrongDeviceKind.into()) } else { Ok(()) }
    }

    /// The boards that this member is on, was on, or is entering.
    pub(crate) fn visible_boards(&self) -> Result<Vec<Board>> {
        let mut visible = Vec::new();
        for board in self.store.boards()?.into_iter().filter(|board| !self.is_home(board)) {
            let roster = board.log.roster();
            let shown = match roster.member(self.me.member) {
                Some(me) => me.left.is_none() || roster.device(self.me.device).is_some(),
                None => self.is_awaited(&board)?,
            };
            visible.extend(shown.then_some(board));
        }
        Ok(visible)
    }

    /// The board that the options or the folder name, if they name one.
    pub(crate) fn named_board(&self) -> Result<Option<Board>> {
        match (&self.options.board, &self.options.folder) {
            (Some(name), _) => self.find_board(name).map(Some),
            (None, Some(folder)) => self.store.folder_board(folder)?.map(|no| self.store.board(no)).transpose(),
            (None, None) => Ok(None),
        }
    }

    pub(crate) fn choose(&self, must_be_named: bool) -> Result<Board> {
        let named = if must_be_named && self.options.board.is_none() { None } else { self.named_board()? };
        if let Some(board) = named {
            return Ok(board);
        }
        // A direct board is the default only for someone who has no other. Until its key comes, it looks like any.
        let mut boards = self.visible_boards()?;
        let is_usual = |board: &Board| {
            board.direct.is_none() && (board.name.is_some() || board.log.roster().members().count() != 2)
        };
        if boards.iter().any(|board| is_usual(board) && !self.is_out(board)) {
            boards.retain(is_usual);
        }
        self.only(boards)?.ok_or(Error::NoBoards)
    }

    pub(crate) fn find_board(&self, typed: &str) -> Result<Board> {
        let (boards, id) = (self.visible_boards()?, typed.trim().to_lowercase());
        if let Some(board) =
            typed.trim().strip_prefix('@').map(|name| self.direct_board(self.find_person(name)?)).transpose()?.flatten()
        {
            return Ok(board);
        }
        // Whoever invites chooses a board's name, but no name can hide a board from its whole id.
        if let Some(board) = boards.iter().find(|board| board.id.to_string() == id) {
            return Ok(board.clone());
        }
        let named = |board: &&Board| board.name.as_ref().is_some_and(|name| name.matches(typed));
        let meant = boards
            .iter()
            .filter(|board| named(board) || (id.len() >= SHORTEST_ID && board.id.to_string().starts_with(&id)));
        if let Some(board) = self.only(meant.cloned().collect())? {
            return Ok(board);
        }
        Err(
            match boards.iter().find(|board| board.name.is_none() && !self.is_out(board) && !self.is_unreached(board)) {
                Some(unnamed) => Error::NoKey(unnamed.title()),
                None => Error::NoSuchBoard { name: typed.into(), boards: boards.iter().map(Board::title).collect() },
            },
        )
    }

    /// The one board among these, leaving aside those that this device is not on if there are others.
    fn only(&self, mut boards: Vec<Board>) -> Result<Option<Board>> {
        let is_on = |board: &Board| !self.is_out(board) && !self.is_unreached(board);
        if boards.iter().any(is_on) {
            boards.retain(is_on);
        }
        match boards.len() {
            0 | 1 => Ok(boards.pop()),
            _ => Err(Error::WhichBoard(
                boards.iter().map(|board| format!("{} ({:.12})", board.title(), board.id)).collect(),
            )),
        }
    }

    /// The last record from before this device could read the board.
    pub(crate) fn arrival(&self, board: &Board) -> Seq {
        board.log.roster().device(self.me.device).map_or(Seq(0), |(me, device)| me.joined.max(device.added))
    }

    pub(crate) fn find_entry(&self, board: &Board, seq: u64) -> Result<Entry> {
        self.store.entry(board.no, Seq(seq))?.ok_or(Error::NoSuchEntry(seq))
    }
}
