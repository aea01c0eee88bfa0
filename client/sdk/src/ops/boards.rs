//! Creating, listing, choosing and syncing boards.

use std::path::Path;

use hush_board::home::Note;
use hush_board::{Event, Handle, Invalid, Kind, Label, Naming};
use hush_keys::ShortKey;
use hush_proto::{Action, BoardId, Head, MemberId, Position, Role};
use serde::Serialize;

use crate::client::new_op;
use crate::select::Needs;
use crate::store::Board;
use crate::sync::Intent;
use crate::{Client, Error, Result};

/// Unread entries are counted up to this.
pub const MOST_COUNTED: usize = 1000;

#[derive(Clone, Debug, Serialize)]
pub struct BoardView {
    pub id: BoardId,
    /// Unknown until this device has the key.
    pub name: Option<String>,
    /// This member's handle and role there.
    pub handle: Option<String>,
    pub role: Option<Role>,
    pub members: usize,
    pub unread: usize,
    /// The read position.
    pub read_through: u64,
    pub seq: u64,
    pub head: Head,
    pub epoch: u32,
    /// `ok`, `waiting` (for the key), `out`, `stopped`, or `unreached` if the relay shows nothing of it.
    pub state: &'static str,
    /// Whether commands use it when none is named.
    pub current: bool,
}

impl BoardView {
    /// Its name, or else the start of its id.
    pub fn title(&self) -> String {
        self.name.clone().unwrap_or_else(|| format!("{:.12}", self.id))
    }
}

impl Client {
    /// Makes a board with this member as its owner, known there as `handle` or by their usual name.
    pub fn create(&mut self, name: Label, handle: Option<Handle>) -> Result<BoardView> {
        self.check_person_device()?;
        self.prepare_write(true)?;
        let boards = self.visible_boards()?;
        if boards
            .iter()
            .any(|board| !self.is_out(board) && board.name.as_ref().is_some_and(|taken| taken.matches(name.as_str())))
        {
            return Err(Error::BoardExists(name.as_str().into()));
        }
        let handle = handle.map_or_else(|| self.own_name()?.ok_or(Error::Nameless), Ok)?;
        if handle.is_reserved() {
            return Err(Invalid::Reserved(handle).into());
        }
        let board = self.create_board(name, handle, None)?;
        self.board_view(&board)
    }

    /// `direct` is the one other member that it is for.
    pub(crate) fn create_board(&mut self, name: Label, handle: Handle, direct: Option<MemberId>) -> Result<Board> {
        let (member, short) = (self.store.introduction()?, ShortKey::generate());
        let create = self.sign_create(Action::Create { home: false, member, short_key: Some(short.public()) })?;
        let (board, op) = (self.store.add_board(create.board())?, new_op());
        self.store.add_short_key(board.no, &short)?;
        let first = Event::encode(op, Kind::Board, &self.byline(), &Naming { name, handle, direct });
        let listing = self.note(&Note::Listed { board: board.id, pin: Position::START })?;
        self.submit(
            "a new board",
            [listing, (board.no, op, Intent::Create { record: create.into_record(), first, credential: None })],
        )?;
        self.store.board(board.no)
    }

    /// With a handle, only those that have a member who goes by it.
    pub fn boards(&mut self, with: Option<&str>) -> Result<Vec<BoardView>> {
        self.refresh()?;
        let boards = self.visible_boards()?.into_iter();
        let shared = boards.filter(|board| with.is_none_or(|name| self.current_member(board, name).is_ok()));
        shared.map(|board| self.board_view(&board)).collect()
    }

    /// The board of this name or id, as of the last sync.
    pub fn board(&self, name: &str) -> Result<BoardView> {
        self.board_view(&self.find_board(name)?)
    }

    /// Makes a board the default in a folder and those below it. Nothing is written in the folder.
    pub fn use_board(&mut self, name: &str, folder: &Path) -> Result<BoardView> {
        self.refresh()?;
        let board = self.find_board(name)?;
        self.store.tie_folder(folder, board.no)?;
        self.board_view(&board)
    }

    /// Brings every board up to date and empties the outbox, or says why it could not.
    ///
    /// A stopped board is tried again, and resumes if the relay's log now extends this device's.
    pub fn sync(&mut self) -> Result<Vec<BoardView>> {
        self.retry_stopped()?;
        self.prepare_write(true)?;
        for board in self.store.boards()? {
            board.check_running()?;
            self.troubles.remove(&board.no).map_or(Ok(()), Err)?;
        }
        self.board_views()
    }

    /// Gives the board a new key.
    pub fn rotate(&mut self) -> Result<BoardView> {
        let (board, _) = self.board_to_write(Needs { relay: true, ..Needs::POST })?;
        self.submit("a new key", [(board.no, new_op(), Intent::Rotate { from: board.log.roster().epoch() })])?;
        self.board_view(&self.store.board(board.no)?)
    }

    pub(crate) fn board_views(&self) -> Result<Vec<BoardView>> {
        let current = self.choose(false).ok().map(|board| board.no);
        self.visible_boards()?.iter().map(|board| self.describe(board, current == Some(board.no))).collect()
    }

    pub(crate) fn board_view(&self, board: &Board) -> Result<BoardView> {
        self.describe(board, self.choose(false).is_ok_and(|current| current.no == board.no))
    }

    fn describe(&self, board: &Board, current: bool) -> Result<BoardView> {
        let (roster, keyed) = (board.log.roster(), self.check_keyed(board).is_ok());
        let state = match () {
            () if board.stopped.is_some() => "stopped",
            () if self.is_out(board) => "out",
            () if self.is_unreached(board) => "unreached",
            () if keyed => "ok",
            () => "waiting",
        };
        Ok(BoardView {
            id: board.id,
            name: board.name.as_ref().map(|name| name.as_str().into()),
            handle: keyed.then(|| self.member_name(board, self.me.member)).transpose()?,
            role: self.author_on(board).map(|me| me.role),
            members: roster.current_members().count(),
            unread: self.store.count_unread(board.no, self.reader(), MOST_COUNTED)?,
            read_through: self.store.position(board.no, self.reader())?.0,
            seq: board.tip().0,
            head: board.log.tip().head,
            epoch: roster.epoch().0,
            state,
            current,
        })
    }
}
