//! Taking a member off boards, and what their going leaves to be dealt with.

use hush_board::home::Note;
use hush_proto::{DeviceId, MemberId, Seq, Violation};
use serde::Serialize;

use crate::client::new_op;
use crate::select::Needs;
use crate::store::Board;
use crate::sync::Intent;
use crate::{Client, Error, MemberView, Result, SealView};

/// What a member, or one device, leaves behind on a board.
#[derive(Debug, Serialize)]
pub struct Exposure {
    pub board: String,
    /// Members whom it invited, and who are still there.
    pub invitees: Vec<MemberView>,
    /// Seals that it could open, or sent.
    pub secrets: Vec<SealView>,
    #[serde(skip)]
    place: Board,
}

/// A member's going, checked and ready to be confirmed.
#[derive(Debug, Serialize)]
pub struct Departure {
    pub member: MemberView,
    pub boards: Vec<Exposure>,
    /// Boards that they share with this member, and that this device cannot take them off.
    pub beyond_reach: Vec<String>,
}

/// What `leave` would do.
pub enum Leaving {
    Depart(Departure),
    /// Takes the relay's word that this member is not on a board that the home board lists.
    Abandon {
        board: String,
        note: Note,
    },
}

impl Client {
    /// Checks that this device may remove a member: from the board, or from every one that it governs.
    pub fn plan_removal(&mut self, name: &str, all_boards: bool) -> Result<Departure> {
        self.check_no_session("remove a member")?;
        if !all_boards {
            let (board, _) = self.board_to_write(Needs { named_board: true, ..Needs::default() })?;
            return self.plan_departure(self.current_member(&board, name)?, vec![board]);
        }
        self.prepare_write(false)?;
        let boards: Vec<_> =
            self.visible_boards()?.into_iter().filter(|board| self.author_on(board).is_some()).collect();
        let member = self.find_member_anywhere(name, &boards)?;
        self.plan_departure(member, boards)
    }

    /// Handles are per board, so one must mean the same member wherever it is looked up.
    fn find_member_anywhere(&self, name: &str, boards: &[Board]) -> Result<MemberId> {
        if self.options.board.is_some() {
            return self.find_member(&self.choose(true)?, name);
        }
        let mut holders: Vec<_> =
            boards.iter().filter_map(|board| Some((self.current_member(board, name).ok()?, board.title()))).collect();
        match holders.pop() {
            None => Err(Error::NoSuchMember {
                like: None,
                name: name.trim_start_matches('@').into(),
                board: "any of your boards".into(),
            }),
            Some((member, _)) if holders.iter().all(|(other, _)| *other == member) => Ok(member),
            Some((_, last)) => Err(Error::WhichMember {
                name: name.into(),
                boards: holders.into_iter().map(|(_, board)| board).chain([last]).collect(),
            }),
        }
    }

    /// Checks that this member may leave.
    pub fn plan_leaving(&mut self) -> Result<Leaving> {
        self.check_no_session("leave a board")?;
        self.prepare_write(false)?;
        let board = self.choose(false)?;
        if board.log.roster().member(self.me.member).is_none() && self.outage.is_none() {
            self.check_person_device()?;
            return Ok(Leaving::Abandon { board: board.title(), note: Note::Abandoned { board: board.id } });
        }
        self.plan_departure(self.me.member, vec![board]).map(Leaving::Depart)
    }

    fn plan_departure(&self, member: MemberId, boards: Vec<Board>) -> Result<Departure> {
        let (mut allowed, mut refused) = (Vec::new(), Vec::new());
        for board in boards
            .into_iter()
            .filter(|board| member == self.me.member || board.log.roster().current_member(member).is_some())
        {
            let me = board.check_running().and_then(|()| self.author_on(&board).ok_or_else(|| self.out_of(&board)));
            match me.and_then(|me| Ok(board.log.roster().check_removal(member, &me)?)) {
                Ok(()) => allowed.push(self.exposure(&board, member, None)?),
                Err(error) => refused.push((board.title(), error)),
            }
        }
        let Some(first) = allowed.first() else {
            return Err(refused.pop().map_or(Violation::NoSuchMember.into(), |(_, error)| error));
        };
        let member = self.member_view(&first.place, member)?;
        Ok(Departure { member, boards: allowed, beyond_reach: refused.into_iter().map(|(board, _)| board).collect() })
    }

    pub(crate) fn exposure(&self, board: &Board, member: MemberId, device: Option<DeviceId>) -> Result<Exposure> {
        let roster = board.log.roster();
        let theirs = |by: DeviceId| {
            device.map_or(roster.member(member).is_some_and(|member| member.devices.get(by).is_some()), |device| {
                device == by
            })
        };
        let invitees = roster
            .current_members()
            .filter(|(id, invitee)| *id != self.me.member && invitee.invited_by.is_some_and(theirs));
        Ok(Exposure {
            board: board.title(),
            invitees: invitees.map(|(id, _)| self.member_view(board, id)).collect::<Result<_>>()?,
            secrets: self.secrets_known_to(board, member, device)?,
            place: board.clone(),
        })
    }

    /// Takes the member off the boards. Nothing is written under a key that they hold again.
    pub fn depart(&mut self, departure: &Departure) -> Result<()> {
        self.take_off(&departure.member, departure.boards.iter().map(|exposure| &exposure.place))
    }

    /// Removes one of the invitees that an exposure lists.
    pub fn remove_invitee(&mut self, exposure: &Exposure, invitee: &MemberView) -> Result<()> {
        self.take_off(invitee, [&exposure.place].into_iter())
    }

    pub fn leave(&mut self, leaving: &Leaving) -> Result<()> {
        match leaving {
            Leaving::Depart(departure) => self.depart(departure),
            Leaving::Abandon { note, .. } => self.submit("a note to your other devices", [self.note(note)?]),
        }
    }

    fn take_off<'a>(&mut self, view: &MemberView, boards: impl Iterator<Item = &'a Board> + Clone) -> Result<()> {
        let (member, is_me) = (view.id, view.me);
        let step = |board: &Board| {
            let joined = board.log.roster().member(member).map_or(Seq(0), |member| member.joined);
            (board.no, new_op(), if is_me { Intent::Leave { joined } } else { Intent::Remove { member, joined } })
        };
        self.submit(&format!("the removal of @{}", view.handle), boards.clone().map(step))?;
        // The job is also gone if it was cancelled, or if they had left and joined again.
        for board in boards {
            if self.store.board(board.no)?.log.roster().current_member(member).is_some() {
                return Err(Error::Contended);
            }
        }
        Ok(())
    }
}
