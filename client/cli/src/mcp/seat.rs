//! One connection's place: which agent it is, the board that it has joined, and its warm clients.

use std::sync::{Mutex, MutexGuard};

use hush_sdk::{Client, Handle, NameLock};
use rmcp::model::JsonObject;
use tokio_util::sync::CancellationToken;

use super::ToolSet;
use super::call::{Call, REPLY_BYTES, Reply};
use super::tool::Tool;
use crate::commands::Context;
use crate::failure::Result;
use crate::ui::Ui;

pub struct Seat {
    pub tools: ToolSet,
    context: Context,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    session: Option<Handle>,
    /// None if the name came with the command line.
    _lock: Option<NameLock>,
    joined: Option<String>,
    /// There is one, unless calls have overlapped.
    idle: Vec<(Client, Ui)>,
}

impl Seat {
    pub fn new(context: Context, tools: ToolSet) -> Self {
        Self { tools, state: Mutex::new(State { joined: context.board(), ..State::default() }), context }
    }

    /// `program` is what the other side calls itself.
    pub fn answer(&self, program: &str, tool: &Tool, arguments: JsonObject, cancellation: CancellationToken) -> Reply {
        let (mut client, ui) = match self.take_client(program) {
            Ok(warm) => warm,
            Err(failure) => return Reply::without_client(&failure),
        };
        ui.give_up_at(cancellation);
        let reply = Call::new(&mut client, &ui, self, REPLY_BYTES).answer(tool, arguments);
        self.state().idle.push((client, ui));
        reply
    }

    fn take_client(&self, program: &str) -> Result<(Client, Ui)> {
        let mut state = self.state();
        if let Some(warm) = state.idle.pop() {
            return Ok(warm);
        }
        let ui = Ui::capturing(self.tools == ToolSet::Atos);
        let mut client = self.context.with_ui(ui.clone()).open()?;
        if state.session.is_none() {
            state._lock = client.session_name().is_none().then(|| client.connect_as(program)).transpose()?;
            state.session = client.session_name().cloned();
        }
        Ok((client, ui))
    }

    /// Makes a client this agent, on `board` or else on the one that it has joined.
    pub fn place(&self, client: &mut Client, board: Option<String>) {
        let state = self.state();
        client.set_session(state.session.clone());
        client.set_board(board.or_else(|| state.joined.clone()));
    }

    pub fn join(&self, board: String) {
        self.state().joined = Some(board);
    }

    pub fn rename(&self, lock: NameLock) {
        let mut state = self.state();
        (state.session, state._lock) = (Some(lock.name.clone()), Some(lock));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}
