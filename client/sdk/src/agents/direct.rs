//! Invitations that travel sealed on a board that is shared already, and direct boards for two.

use std::time::Duration;

use hush_board::home::Contact;
use hush_board::{
    Act, Addressee, Event, Handle, Kind, Ledger, Payload, Post, PostType, Posting, Seal, Sealing, Status,
};
use hush_keys::InviteLink;
use hush_proto::{BoardId, MemberId, Role, Seq};
use jiff::Timestamp;
use serde::Serialize;

use crate::client::new_op;
use crate::select::{Needs, SHORTEST_ID};
use crate::store::{Board, Shelf};
use crate::sync::{Intent, SealIntent};
use crate::{AgentError, BoardView, Client, EntryView, Errand, Error, InviteView, OnSecret, Result, time};

const DIRECT_INVITE_LIFE: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const MOST_LISTED: usize = 100;

/// An invitation that waits for this member. Its name is its sender's word.
#[derive(Clone, Debug, Serialize)]
pub struct InvitationView {
    pub id: BoardId,
    pub name: String,
    pub from: String,
    pub fingerprint: String,
    pub direct: bool,
    pub expires: Timestamp,
    #[serde(skip)]
    place: (BoardId, Seq, MemberId),
}

#[derive(Debug, Serialize)]
pub struct Direct {
    pub board: BoardView,
    /// Whether the other person is on it yet.
    pub accepted: bool,
    pub entry: Option<EntryView>,
}

impl Client {
    /// Invites someone from another board. The link is sealed for them there, and is shown to no one.
    pub fn invite_known(&mut self, name: &str, role: Role, life: Duration) -> Result<InviteView> {
        self.check_no_session("invite someone")?;
        self.prepare_write(true)?;
        self.invite_person(self.find_person(name)?, role, life)
    }

    fn invite_person(&mut self, id: MemberId, role: Role, life: Duration) -> Result<InviteView> {
        let (via, to) = (self.shared_with(id)?.ok_or(hush_proto::Violation::ReadOnly)?, self.choose(true)?);
        let handle = self
            .store
            .ledger(via.no)
            .handle_of(id)?
            .filter(|handle| self.own_name().ok().flatten().as_ref() != Some(handle));
        let made = self.make_invite(handle.map_or_else(|| format!("m-{id:.8}").parse(), Ok)?, role, life)?;

        let (name, expires) = (to.title().parse()?, time::from_timestamp(made.invite.expires));
        let invitation =
            hush_board::Invitation { link: made.link.encode(), name, direct: to.direct.is_some(), expires };
        let (op, kind) = (new_op(), Kind::Seal { recipient: id, once: false, expires: None, invites: true });
        let intent = SealIntent {
            skeleton: Event::encode_skeleton(op, kind, &self.byline()),
            payload: Payload::Invitation(invitation).encode(),
            ..SealIntent::new(Sealing { recipient: id, once: false, expires: None, own: false }, self.byline())
        };
        self.submit("an invitation", [(via.no, op, Intent::Seal(intent))])?;
        Ok(made.invite)
    }

    /// As of the last sync. Those of people who are blocked are left out.
    pub fn invitations(&self) -> Result<Vec<InvitationView>> {
        Ok(self.open_invitations()?.into_iter().map(|(view, _)| view).collect())
    }

    fn open_invitations(&self) -> Result<Vec<(InvitationView, InviteLink)>> {
        let mut found: Vec<(InvitationView, InviteLink)> = Vec::new();
        for via in self.visible_boards()? {
            let shelf =
                Shelf { of: PostType::Invitation, statuses: &[Status::Current], assignee: Some(self.me.member) };
            let answered = |hold: hush_board::Hold| hold.member == self.me.member;
            for (seq, _) in self.store.shelf(via.no, shelf, MOST_LISTED, |work| !work.hold.is_some_and(answered))? {
                let (entry, Some(seal)) = (self.find_entry(&via, seq.0)?, self.body_of::<Seal>(&via, seq)?) else {
                    continue;
                };
                let payload =
                    self.lasting_key(&via, &entry, &seal)?.and_then(|key| self.payload(&via, &entry, &seal, &key));
                let Some(Payload::Invitation(hush_board::Invitation { link, name, direct, expires })) = payload else {
                    continue;
                };
                let Some(link) = InviteLink::decode(&link).ok().filter(|link| link.relay == self.relay) else {
                    continue;
                };

                let (sender, known) = (entry.standing.author, self.store.find_board(link.board)?);
                let used = known.is_some_and(|board| {
                    board
                        .log
                        .roster()
                        .member(self.me.member)
                        .is_some_and(|me| me.left.is_none() || board.log.tip().time > entry.time)
                });
                let unwanted = self.store.contact(sender)? == Some(Contact::Blocked)
                    || found.iter().any(|(view, _)| view.id == link.board);
                if !used && !unwanted && expires > self.now() {
                    let (from, fingerprint) = (self.member_name(&via, sender)?, hush_board::fingerprint(sender));
                    let (name, expires, place) =
                        (name.as_str().into(), time::timestamp(expires), (via.id, seq, sender));
                    found.push((
                        InvitationView { id: link.board, name, from, fingerprint, direct, expires, place },
                        link,
                    ));
                }
            }
        }
        Ok(found)
    }

    fn find_invitation(&self, typed: &str) -> Result<(InvitationView, InviteLink)> {
        let (mut found, wanted) = (self.open_invitations()?, hush_board::fold_name(typed));
        found.retain(|(view, _)| {
            hush_board::fold_name(&view.name) == wanted
                || wanted.len() >= SHORTEST_ID && view.id.to_string().starts_with(&wanted)
        });
        match found.len() {
            0 | 1 => Ok(found.pop().ok_or(AgentError::NoSuchInvitation(typed.into()))?),
            _ => Err(AgentError::WhichInvitation(
                found.iter().map(|(view, _)| format!("{:.12} from @{}", view.id, view.from)).collect(),
            )
            .into()),
        }
    }

    /// Joins the board of this name or id, if an invitation to it waits and no board of this member's is called so.
    pub fn accept_invitation(&mut self, typed: &str) -> Result<Option<BoardView>> {
        self.refresh()?;
        match self.find_invitation(typed) {
            _ if self.find_board(typed).is_ok_and(|board| !self.is_out(&board)) => Ok(None),
            Err(Error::Agent(AgentError::NoSuchInvitation(_))) => Ok(None),
            invitation => self.accept(invitation?).and_then(|board| self.board_view(&board)).map(Some),
        }
    }

    fn accept(&mut self, (view, link): (InvitationView, InviteLink)) -> Result<Board> {
        if view.direct && self.store.contact(view.place.2)? != Some(Contact::Contact) {
            self.check_person("accept a direct board from someone who is not a contact")?;
        }
        self.enter(&link)
    }

    pub fn decline(&mut self, typed: &str) -> Result<InvitationView> {
        self.check_person("decline an invitation")?;
        self.prepare_write(true)?;
        let (view, _) = self.find_invitation(typed)?;
        let via = self.store.find_board(view.place.0)?.ok_or(Error::DamagedStore)?;
        self.act(&via, view.place.1, Act::Finish).map(|_| view)
    }

    /// The other person of a direct board, as long as it has had no third.
    pub(crate) fn peer_on(&self, board: &Board) -> Option<MemberId> {
        let meant = board.direct?;
        match board.log.roster().members().map(|(id, _)| id).filter(|id| *id != self.me.member).collect::<Vec<_>>()[..]
        {
            [] => Some(meant),
            [peer] => Some(peer).filter(|peer| [*peer, self.me.member].contains(&meant)),
            _ => None,
        }
    }

    /// If both made one at once, both come to use the same.
    pub(crate) fn direct_board(&self, with: MemberId) -> Result<Option<Board>> {
        let has_left = |board: &Board| {
            self.is_out(board) || board.log.roster().member(with).is_some_and(|peer| peer.left.is_some())
        };
        let boards =
            self.visible_boards()?.into_iter().filter(|board| self.peer_on(board) == Some(with) && !has_left(board));
        Ok(boards.min_by_key(|board| (board.log.roster().member(with).is_none(), board.id)))
    }

    /// Opens or accepts the direct board with someone, and posts there if there is a text. `name` may end
    /// in `/session`. An agent opens one only with a contact.
    pub fn dm(&mut self, name: &str, text: Option<String>, on_secret: OnSecret) -> Result<Direct> {
        self.prepare_write(false)?;
        let (with, session) = self.find_recipient(name)?;
        self.message(with, session, text, on_secret)
    }

    /// The same message, for an agent that may not open the board to ask its person for.
    pub fn dm_errand(&self, name: &str, text: Option<String>) -> Result<Errand> {
        self.find_recipient(name).map(|(with, session)| Errand::Direct { with, session, text })
    }

    fn find_recipient(&self, name: &str) -> Result<(MemberId, Option<Handle>)> {
        let (name, session) = name.split_once('/').map_or((name, None), |(name, session)| (name, Some(session)));
        Ok((self.find_person(name)?, session.map(str::parse).transpose()?))
    }

    pub(super) fn message(
        &mut self,
        with: MemberId,
        session: Option<Handle>,
        text: Option<String>,
        on_secret: OnSecret,
    ) -> Result<Direct> {
        let text = on_secret.screen_line("text", text)?;
        let board = self.open_direct(with)?;
        let mut entry = None;
        if let Some(text) = text {
            self.check_writable(&board, Needs::POST)?;
            let post = Post { text, to: vec![Addressee { member: Some(with), session }], ..Post::default() };
            let seq = self.send(&board, "your message", Posting::default(), Some(&post))?;
            entry = Some(self.view_of(&board, seq)?);
        }
        Ok(Direct {
            accepted: board.log.roster().current_member(with).is_some(),
            board: self.board_view(&board)?,
            entry,
        })
    }

    fn open_direct(&mut self, with: MemberId) -> Result<Board> {
        let (standing, name, open) = (self.store.contact(with)?, self.person_name(with)?, self.direct_board(with)?);
        if standing == Some(Contact::Blocked) {
            return Err(AgentError::Blocked(name).into());
        } else if let Some(board) = open.as_ref().filter(|board| board.log.roster().member(with).is_some()) {
            return Ok(board.clone());
        }
        let may_open = self.check_person_device().is_ok()
            && (self.options.session.is_none() || standing == Some(Contact::Contact));
        let is_invited = |board: &&Board| board.log.roster().invites().any(|(_, invite)| invite.expires > self.now());
        let theirs = self
            .open_invitations()?
            .into_iter()
            .find(|(view, _)| view.direct && view.place.2 == with)
            .filter(|_| may_open);
        let board = match (theirs, open.as_ref().filter(is_invited)) {
            (Some(invitation), _) => return self.accept(invitation),
            (None, Some(board)) => return Ok(board.clone()),
            _ if !may_open => return Err(AgentError::NoDirectBoard(name).into()),
            // Until its key comes, a board that was just accepted cannot be told for what it is.
            _ if let Some(board) = self.keyless_with(with)? => return Ok(board),
            _ if let Some(board) = open.clone() => board,
            _ => {
                let own = self.own_name()?.ok_or(Error::Nameless)?;
                self.create_board(format!("{own:.31}+{name:.31}").parse()?, own, Some(with))?
            }
        };
        self.on_board(board.id, |client| client.invite_person(with, Role::Owner, DIRECT_INVITE_LIFE))?;
        self.store.board(board.no)
    }

    fn keyless_with(&self, with: MemberId) -> Result<Option<Board>> {
        let is_pair = |board: &Board| {
            board.log.roster().members().count() == 2 && board.log.roster().current_member(with).is_some()
        };
        Ok(self
            .visible_boards()?
            .into_iter()
            .find(|board| board.name.is_none() && is_pair(board) && !self.is_out(board)))
    }
}
