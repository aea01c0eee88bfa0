//! Inviting someone, and joining by their link.

use std::time::Duration;

use hush_board::home::Note;
use hush_board::{Event, Handle, Invalid, Invited, Kind, Ledger};
use hush_keys::{InviteLink, InviteSecret};
use hush_proto::{BoardId, Invite, Role, VerifyKey, Violation};
use jiff::Timestamp;
use serde::Serialize;

use crate::client::new_op;
use crate::select::Needs;
use crate::store::Board;
use crate::sync::{Credential, Intent};
use crate::{BoardView, Client, Error, MemberView, NewDevice, Options, Result, time};

#[derive(Clone, Debug, Serialize)]
pub struct InviteView {
    pub board: String,
    pub handle: Option<String>,
    pub role: Role,
    pub by: String,
    pub expires: Timestamp,
    #[serde(skip)]
    place: (BoardId, VerifyKey, hush_proto::Seq),
}

/// A new invite. The link is not kept, and cannot be shown again.
pub struct MadeInvite {
    pub invite: InviteView,
    pub link: InviteLink,
    /// Whether an earlier link for this handle was cancelled.
    pub replaces: bool,
    /// Whether a former member holds the handle, so that anyone else who joins shows as a fingerprint.
    pub handle_was_used: bool,
}

impl Client {
    /// Makes a one-time link. Whoever uses it will read the board's whole history.
    pub fn invite(&mut self, handle: Handle, role: Role, life: Duration) -> Result<MadeInvite> {
        self.check_no_session("invite someone")?;
        self.make_invite(handle, role, life)
    }

    pub(crate) fn make_invite(&mut self, handle: Handle, role: Role, life: Duration) -> Result<MadeInvite> {
        if handle.is_reserved() {
            return Err(Invalid::Reserved(handle).into());
        }
        let (board, _) = self.board_to_write(Needs { named_board: true, ..Needs::GOVERN })?;
        let holder = self.store.ledger(board.no).holder_of(&handle)?;
        if holder.is_some_and(|holder| board.log.roster().current_member(holder).is_some()) {
            return Err(Error::HandleTaken(handle.to_string()));
        }

        let (secret, op, earlier) = (InviteSecret::generate(), new_op(), self.invites_for(&board, &handle)?);
        let (key, expires) = (secret.verify_key(), self.now().plus(life));
        let event = Event::encode(op, Kind::Invite, &self.byline(), &Invited { handle: handle.clone() });
        let cancels = earlier.iter().map(|key| (board.no, new_op(), Intent::CancelInvite { key: *key }));
        let steps = cancels.chain([(board.no, op, Intent::Invite { key, role, expires, event })]);
        self.submit(&format!("an invite for @{handle}, whose link only `hush invite {handle}` can make again"), steps)?;

        let board = self.store.board(board.no)?;
        let (_, invite) =
            board.log.roster().invites().find(|(open, _)| *open == key).ok_or(Violation::InviteNotOpen)?;
        Ok(MadeInvite {
            invite: self.invite_view(&board, key, invite)?,
            link: InviteLink { relay: self.relay.clone(), board: board.id, invite: invite.link, secret },
            replaces: !earlier.is_empty(),
            handle_was_used: holder.is_some(),
        })
    }

    /// Waits until an invite is used, and gives its user the key.
    pub fn await_join(&mut self, invite: &InviteView, timeout: Option<Duration>) -> Result<MemberView> {
        let (id, key, seq) = invite.place;
        self.until(timeout, |client| {
            let board = client.store.find_board(id)?.ok_or(Error::DamagedStore)?;
            board.check_running()?;
            let roster = board.log.roster();
            match roster.members().find(|(_, member)| member.invite == Some(seq)) {
                Some((member, _)) => client.member_view(&board, member).map(Some),
                None => roster.open_invite(key, client.now()).map(|_| None).ok_or(Violation::InviteNotOpen.into()),
            }
        })
    }

    pub fn invites(&mut self) -> Result<Vec<InviteView>> {
        let board = self.board_to_read()?;
        let mut open: Vec<_> = board.log.roster().invites().filter(|(_, invite)| invite.expires > self.now()).collect();
        open.sort_by_key(|(_, invite)| invite.seq);
        open.into_iter().map(|(key, invite)| self.invite_view(&board, key, invite)).collect()
    }

    pub fn cancel_invite(&mut self, handle: &Handle) -> Result<()> {
        let (board, _) = self.board_to_write(Needs { relay: false, ..Needs::GOVERN })?;
        let keys = self.invites_for(&board, handle)?;
        if keys.is_empty() {
            return Err(Error::NoSuchInvite(handle.to_string()));
        }
        let steps = keys.iter().map(|key| (board.no, new_op(), Intent::CancelInvite { key: *key }));
        self.submit(&format!("the cancelling of @{handle}'s invite"), steps)?;
        // An invite also closes by being used.
        let now = self.store.board(board.no)?;
        let was_open =
            |seq| board.log.roster().invites().any(|(key, invite)| Some(invite.seq) == seq && keys.contains(&key));
        match now.log.roster().current_members().find(|(_, member)| was_open(member.invite)) {
            Some((member, _)) => Err(Error::AlreadyJoined(self.member_name(&now, member)?)),
            None => Ok(()),
        }
    }

    pub(crate) fn invites_for(&self, board: &Board, handle: &Handle) -> Result<Vec<VerifyKey>> {
        let ledger = self.store.ledger(board.no);
        let keys = board
            .log
            .roster()
            .invites()
            .map(|(key, _)| Ok((ledger.invited(key)?.as_ref() == Some(handle)).then_some(key)));
        keys.filter_map(Result::transpose).collect()
    }

    fn invite_view(&self, board: &Board, key: VerifyKey, invite: &Invite) -> Result<InviteView> {
        Ok(InviteView {
            board: board.title(),
            handle: self.store.ledger(board.no).invited(key)?.map(|handle| handle.to_string()),
            role: invite.role,
            by: self.member_name(board, board.log.roster().author(invite.by)?.member)?,
            expires: time::timestamp(invite.expires),
            place: (board.id, key, invite.seq),
        })
    }

    /// Joins the board that a link is for. An empty home becomes a new member first.
    ///
    /// The board can be read once another member has synced: see [`Self::await_key`].
    pub fn join(options: Options, link: &str, device: &NewDevice) -> Result<(Self, BoardView)> {
        let link = InviteLink::decode(link)?;
        let mut client = match Self::existing(options)? {
            Ok(client) => client,
            Err(options) => Self::new_member(options, &link.relay, device, &Credential::of(&link))?,
        };
        client.check_relay(&link.relay)?;
        client.check_approved().or_else(|_| client.synchronise())?;
        let board = client.enter(&link)?;
        let view = client.board_view(&board)?;
        Ok((client, view))
    }

    pub(crate) fn enter(&mut self, link: &InviteLink) -> Result<Board> {
        self.check_person_device()?;
        let credential = Credential::of(link);
        let no = self.store.add_board(link.board)?.no;
        self.credentials.push(credential.clone());
        self.connection = None;
        self.prepare_write(true)?;

        let board = self.store.board(no)?;
        board.check_running()?;
        let roster = board.log.roster();
        if roster.current_member(self.me.member).is_none() {
            if roster
                .open_invite(link.secret.verify_key(), self.relay_time())
                .is_none_or(|invite| invite.link != link.invite)
            {
                return Err(Violation::InviteNotOpen.into());
            }
            let listing = self.note(&Note::Listed { board: board.id, pin: board.log.tip().position() })?;
            self.submit(
                "the joining of a board",
                [listing, (no, new_op(), Intent::Join { invite: link.invite, credential })],
            )?;
        }
        self.credentials.clear();
        self.store.board(no)
    }

    /// Waits until a member has granted this device a board's key.
    pub fn await_key(&mut self, board: BoardId, timeout: Option<Duration>) -> Result<BoardView> {
        self.until(timeout, |client| {
            let board = client.store.find_board(board)?.ok_or(Error::NoBoards)?;
            match board.check_running().and_then(|()| client.check_keyed(&board)) {
                Ok(()) => client.board_view(&board).map(Some),
                Err(Error::NoKey(_)) => Ok(None),
                Err(error) => Err(error),
            }
        })
    }
}
