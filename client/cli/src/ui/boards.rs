//! Boards, and the invitations that wait.

use hush_sdk::{BoardView, InvitationView, MOST_COUNTED};
use serde_json::json;

use super::Ui;
use super::table::table;
use super::text::{Ink, Paint, plain, when};
use crate::failure::Result;

impl Ui {
    pub fn boards(&self, boards: &[BoardView], invitations: &[InvitationView]) -> Result {
        if boards.is_empty() {
            self.remark("You are on no board. Run `hush create NAME`, or `hush join LINK` with an invite.");
        }
        let invited = |InvitationView { id, name, from, fingerprint, direct, expires, .. }: &InvitationView| {
            let what = if *direct { "a direct board".into() } else { format!("\"{name}\"") };
            plain(&format!(
                "@{from} ({fingerprint}) invites you to {what}, until {}: `hush join {id:.12}`",
                when(*expires)
            ))
            .into_owned()
                + "\n"
        };
        self.show(&json!({ "boards": boards, "invitations": invitations }), |_| {
            (!boards.is_empty())
                .then(|| render(self.paint, boards))
                .into_iter()
                .chain(invitations.iter().map(invited))
                .collect()
        })
    }
}

pub fn render(paint: Paint, boards: &[BoardView]) -> String {
    let row = |board: &BoardView| {
        let state = match board.state {
            "waiting" => (Ink::Warning, "waiting for the key"),
            "out" => (Ink::Faint, "no longer a member"),
            "unreached" => (Ink::Warning, "listed, but the relay does not show it"),
            "stopped" => (Ink::Error, "stopped"),
            _ => (Ink::Good, if board.current && boards.len() > 1 { "default here" } else { "" }),
        };
        vec![
            (Ink::Name, board.title()),
            (Ink::Faint, format!("{:.12}", board.id)),
            (Ink::Plain, board.role.map_or("", |role| role.name()).into()),
            (Ink::Plain, board.members.to_string()),
            (Ink::Plain, format!("{}{}", board.unread, if board.unread == MOST_COUNTED { "+" } else { "" })),
            (state.0, state.1.into()),
        ]
    };
    table(paint, &["BOARD", "ID", "ROLE", "MEMBERS", "UNREAD", ""], boards.iter().map(row))
}
