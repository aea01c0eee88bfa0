//! Agent devices: on the boards that they are given, perhaps until a date, and never on the home board.

use std::time::Duration;

use hush_board::home::Note;
use hush_board::{AgentName, Kind, Label};
use hush_keys::{DeviceSecret, Token};
use hush_proto::{Change, DeviceKeys, DeviceKind, Role};

use crate::client::new_op;
use crate::select::Needs;
use crate::store::Board;
use crate::sync::{Intent, Step};
use crate::{Client, DeviceView, Error, Result};

/// What an agent device may reach.
#[derive(Clone, Debug, Default)]
pub struct AgentScope {
    pub boards: Vec<String>,
    pub life: Option<Duration>,
}

impl AgentScope {
    /// `expires` is a time such as `90d`, or `never`.
    pub fn typed(boards: Vec<String>, expires: Option<&str>) -> Result<Self> {
        let life = expires.filter(|time| !time.eq_ignore_ascii_case("never")).map(crate::parse_duration).transpose()?;
        Ok(Self { boards, life })
    }
}

impl Client {
    /// Makes an agent device whose seed is the token. The token is not kept, and cannot be shown again.
    pub fn token(&mut self, name: Label, scope: &AgentScope) -> Result<(Token, DeviceView)> {
        self.check_person("make a token")?;
        self.prepare_write(true)?;
        let (device, boards) = (DeviceSecret::generate(), self.scoped_boards(scope)?);
        let keys = device.public();
        self.submit(
            "a token that was never shown, and so is of no use",
            self.agent_steps(&keys, &name, &boards, scope.life)?,
        )?;

        let pins = boards
            .iter()
            .map(|board| Ok((board.id, self.store.board(board.no)?.log.tip().position())))
            .collect::<Result<_>>()?;
        let token =
            Token { relay: self.relay.clone(), device, member: self.me.member, name: name.as_str().into(), pins };
        Ok((token, self.device_view(keys.device_id(self.me.member))?))
    }

    pub(crate) fn scoped_boards(&self, scope: &AgentScope) -> Result<Vec<Board>> {
        let mut boards = scope.boards.iter().map(|name| self.find_board(name)).collect::<Result<Vec<_>>>()?;
        boards.sort_by_key(|board| board.id);
        boards.dedup_by_key(|board| board.id);
        if boards.is_empty() { Err(Error::NeedsScope) } else { Ok(boards) }
    }

    pub(crate) fn agent_steps(
        &self,
        keys: &DeviceKeys,
        name: &Label,
        boards: &[Board],
        life: Option<Duration>,
    ) -> Result<Vec<Step>> {
        let (id, expires) = (keys.device_id(self.me.member), life.map(|life| self.now().plus(life)));
        let mut steps = vec![self.note(&Note::Device { id, name: name.clone() })?];
        for board in boards {
            let me = self.check_writable(board, Needs::default())?;
            let add =
                self.state(Change::Add { keys: keys.clone(), kind: DeviceKind::Agent { board: board.id, expires } });
            steps.push((board.no, new_op(), Intent::State(add)));
            if me.role != Role::Reader {
                let op = new_op();
                steps.push((
                    board.no,
                    op,
                    Intent::event(self.event(op, Kind::Agent, &AgentName { id, name: name.clone() })?),
                ));
            }
        }
        Ok(steps)
    }
}
