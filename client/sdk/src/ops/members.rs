//! Who is on a board, in what role, and taking them off it.

use hush_board::fingerprint;
use hush_proto::{Author, Member, MemberId, Role, Violation};
use jiff::Timestamp;
use serde::Serialize;

use crate::client::new_op;
use crate::select::Needs;
use crate::store::Board;
use crate::sync::Intent;
use crate::{Client, Error, Result, time};

#[derive(Clone, Debug, Serialize)]
pub struct MemberView {
    pub handle: String,
    pub role: Role,
    pub fingerprint: String,
    /// How many of their devices can read the board.
    pub devices: usize,
    pub joined: Timestamp,
    pub me: bool,
}

/// A member's going, checked and ready to be confirmed.
#[derive(Debug, Serialize)]
pub struct Departure {
    pub board: String,
    pub member: MemberView,
    #[serde(skip)]
    place: (Board, MemberId),
}

impl Client {
    /// The members, in the order in which they joined.
    pub fn members(&mut self) -> Result<Vec<MemberView>> {
        let board = self.board_to_read()?;
        let mut members: Vec<_> = board.log.roster().current_members().collect();
        members.sort_by_key(|(_, member)| member.joined);
        members.into_iter().map(|(id, _)| self.member_view(&board, id)).collect()
    }

    pub(crate) fn member_view(&self, board: &Board, id: MemberId) -> Result<MemberView> {
        let member = on_roster(board, id)?;
        Ok(MemberView {
            handle: self.member_name(board, id)?,
            role: member.role,
            fingerprint: fingerprint(id),
            devices: member.devices.live().filter(|(_, device)| !device.kind.expired(self.now())).count(),
            joined: time::timestamp(self.store.record(board.no, member.joined)?.stamp.time),
            me: id == self.me.member,
        })
    }

    pub fn set_role(&mut self, name: &str, role: Role) -> Result<MemberView> {
        let (board, _) = self.board_to_write(Needs::GOVERN)?;
        let member = self.current_member(&board, name)?;
        let since = on_roster(&board, member)?.role_since;
        self.submit("a change of role", [(board.no, new_op(), Intent::SetRole { member, role, since })])?;
        let view = self.member_view(&self.store.board(board.no)?, member)?;
        if view.role == role { Ok(view) } else { Err(Error::Contended) }
    }

    /// Checks that this device may remove a member.
    pub fn plan_removal(&mut self, name: &str) -> Result<Departure> {
        let (board, me) = self.board_to_write(Needs { named_board: true, ..Needs::default() })?;
        let member = self.current_member(&board, name)?;
        self.plan_departure(board, &me, member)
    }

    /// Checks that this member may leave.
    pub fn plan_leaving(&mut self) -> Result<Departure> {
        self.prepare_write(false)?;
        let board = self.choose(false)?;
        board.check_running()?;
        let me = self.standing(&board).ok_or_else(|| self.out_of(&board))?;
        self.plan_departure(board, &me, me.member)
    }

    fn plan_departure(&self, board: Board, me: &Author, member: MemberId) -> Result<Departure> {
        board.log.roster().check_removal(member, me)?;
        Ok(Departure { board: board.title(), member: self.member_view(&board, member)?, place: (board, member) })
    }

    /// Takes the member off the board. Nothing is written under the key that they hold again.
    pub fn depart(&mut self, departure: &Departure) -> Result<()> {
        let (board, member) = (&departure.place.0, departure.place.1);
        let joined = on_roster(board, member)?.joined;
        let intent =
            if member == self.me.member { Intent::Leave { joined } } else { Intent::Remove { member, joined } };
        self.submit(&format!("the removal of @{}", departure.member.handle), [(board.no, new_op(), intent)])
    }
}

fn on_roster(board: &Board, member: MemberId) -> Result<&Member> {
    Ok(board.log.roster().member(member).ok_or(Violation::NoSuchMember)?)
}
