//! Who is on a board, and in what role.

use hush_board::{Who, fingerprint};
use hush_proto::{Member, MemberId, Role, Violation};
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
    /// Their job, as they or an owner gave it.
    pub title: Option<String>,
    pub fingerprint: String,
    /// How many of their devices can read the board.
    pub devices: usize,
    pub joined: Timestamp,
    pub me: bool,
    #[serde(skip)]
    pub(crate) id: MemberId,
}

impl Client {
    /// The members, in the order in which they joined.
    pub fn members(&mut self) -> Result<Vec<MemberView>> {
        let board = self.board_to_read()?;
        self.member_views(&board)
    }

    pub(crate) fn member_views(&self, board: &Board) -> Result<Vec<MemberView>> {
        let mut members: Vec<_> = board.log.roster().current_members().collect();
        members.sort_by_key(|(_, member)| member.joined);
        members.into_iter().map(|(id, _)| self.member_view(board, id)).collect()
    }

    pub(crate) fn member_view(&self, board: &Board, id: MemberId) -> Result<MemberView> {
        let member = on_roster(board, id)?;
        Ok(MemberView {
            handle: self.member_name(board, id)?,
            role: member.role,
            title: self.job_title(board, Who(id, None))?,
            fingerprint: fingerprint(id),
            devices: member.devices.live().filter(|(_, device)| !device.kind.expired(self.now())).count(),
            joined: time::timestamp(self.store.record(board.no, member.joined)?.stamp.time),
            me: id == self.me.member,
            id,
        })
    }

    pub fn set_role(&mut self, name: &str, role: Role) -> Result<MemberView> {
        self.check_no_session("change a role")?;
        let (board, _) = self.board_to_write(Needs::GOVERN)?;
        let member = self.current_member(&board, name)?;
        let since = on_roster(&board, member)?.role_since;
        self.submit("a change of role", [(board.no, new_op(), Intent::SetRole { member, role, since })])?;
        let view = self.member_view(&self.store.board(board.no)?, member)?;
        if view.role == role { Ok(view) } else { Err(Error::Contended) }
    }
}

fn on_roster(board: &Board, member: MemberId) -> Result<&Member> {
    Ok(board.log.roster().member(member).ok_or(Violation::NoSuchMember)?)
}
