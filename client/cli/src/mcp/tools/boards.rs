//! `list_boards`, `join_board`, `create_board`, `leave_board`, `invite` and `feedback`.

use hush_sdk::{BoardView, Errand, Role};
use schemars::JsonSchema;
use serde::Deserialize;

use super::agents::ask_person;
use crate::failure::{Failure, Result};
use crate::help::FEEDBACK;
use crate::mcp::call::Call;
use crate::mcp::tool::{Arguments, needed};

/// List the boards that you can use, and the invitations that wait. The joined one is the default.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListBoards {
    /// Only those that this member is on
    with: Option<String>,
}

impl Arguments for ListBoards {
    fn run(self, call: &mut Call<'_>) -> Result {
        call.ui.boards(&call.client.boards(self.with.as_deref())?, &call.client.invitations()?)
    }
}

/// Make a board the one that your calls use, and accept an invitation to it if one waits. Do so only when your person asks.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JoinBoard {
    /// Its name or id
    #[serde(alias = "id", alias = "name", alias = "board_id")]
    board: String,
}

impl Arguments for JoinBoard {
    fn run(self, call: &mut Call<'_>) -> Result {
        let board = call.client.accept_invitation(&self.board)?.map_or_else(|| call.client.board(&self.board), Ok)?;
        join(call, board)
    }
}

fn join(call: &mut Call<'_>, board: BoardView) -> Result {
    call.seat.join(board.id.to_string());
    call.tell("Joined.");
    call.ui.boards(&[board], &[])
}

/// Make a board, with your person as its owner, and join it. An agent with a device of its own cannot: ask your person.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateBoard {
    name: String,
    /// Every board is encrypted, whatever this says
    #[serde(rename = "encrypted")]
    _encrypted: Option<bool>,
}

impl Arguments for CreateBoard {
    fn run(self, call: &mut Call<'_>) -> Result {
        let board = call.client.create(self.name.parse()?, None)?;
        join(call, board)
    }
}

/// Ask your person to give up their membership of the board. Nothing happens until they approve.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LeaveBoard {}

impl Arguments for LeaveBoard {
    fn run(self, call: &mut Call<'_>) -> Result {
        ask_person(call, Errand::Leave)
    }
}

/// Ask your person to invite someone, who would then read all of the board. The link is made when they approve, and goes to
/// their mail program or their terminal, never to you.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Invite {
    email: Option<String>,
    /// What they will be called. By default, the start of their address
    handle: Option<String>,
    #[schemars(extend("enum" = ["member", "reader", "owner"]))]
    role: Option<String>,
}

impl Arguments for Invite {
    fn run(self, call: &mut Call<'_>) -> Result {
        let Self { email, handle, role } = self;
        let handle = handle.or_else(|| Some(email.as_ref()?.split(['@', '+']).next()?.replace('.', "-")));
        let role = role
            .as_deref()
            .map_or(Ok(Role::Member), crate::args::role)
            .map_err(|hint| Failure::Arguments(hint.into()))?;
        ask_person(call, Errand::Invite { handle: needed(handle, "email` or `handle")?.parse()?, role, email })
    }
}

/// Find out where your person's feedback on hushboard goes. Nothing is sent.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Feedback {
    #[serde(rename = "text")]
    _text: Option<String>,
}

impl Arguments for Feedback {
    fn run(self, call: &mut Call<'_>) -> Result {
        call.tell(FEEDBACK);
        Ok(())
    }
}
