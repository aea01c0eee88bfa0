//! One call of a tool, and its reply: this program's own words, and a fence around all else.

use hush_sdk::{Client, Outcome};
use rmcp::model::JsonObject;
use serde_json::Value;

use super::seat::Seat;
use super::tool::{Place, Tool};
use crate::failure::{Failure, Result};
use crate::ui::fence::fence;
use crate::ui::text::plain;
use crate::ui::{Captured, Ui};

/// The data in one reply. As JSON it then fits the 64 KiB that some clients allow a line.
pub const REPLY_BYTES: usize = 28_000;
const NOTICE_BYTES: usize = 1500;

pub struct Call<'a> {
    pub client: &'a mut Client,
    /// All that is shown here goes inside the fence.
    pub ui: &'a Ui,
    pub seat: &'a Seat,
    /// Bytes of data that the reply has room for.
    pub room: usize,
    /// Where in the data the reply starts, for a tool that can be asked for the rest.
    pub offset: Option<usize>,
    /// Whether something has been marked read. No wait may follow, since cancelling that would lose it.
    pub has_delivered: bool,
    words: Vec<String>,
    failed: bool,
}

pub struct Reply {
    pub text: String,
    pub failed: bool,
    has_delivered: bool,
}

impl Reply {
    pub fn without_client(failure: &Failure) -> Self {
        let (words, cause) = explain(failure);
        Self { text: format!("{words}\n{}", fence(&cause)), failed: true, has_delivered: false }
    }
}

impl<'a> Call<'a> {
    pub fn new(client: &'a mut Client, ui: &'a Ui, seat: &'a Seat, room: usize) -> Self {
        Self { client, ui, seat, room, offset: None, has_delivered: false, words: Vec::new(), failed: false }
    }

    /// Says something outside the fence. It must hold no one else's text.
    pub fn tell(&mut self, words: impl Into<String>) {
        self.words.push(words.into());
    }

    /// How long a call for news may wait.
    pub fn patience(&self, seconds: Option<u32>, usual: u32) -> std::time::Duration {
        super::tool::wait(if self.has_delivered { Some(0) } else { seconds }, usual)
    }

    /// Adds the whole reply of another call.
    pub fn include(&mut self, heading: &str, reply: &Reply) {
        self.room = self.room.saturating_sub(reply.text.len());
        self.failed |= reply.failed;
        self.has_delivered |= reply.has_delivered;
        self.tell(format!("{heading}\n{}", reply.text));
    }

    pub fn answer(mut self, tool: &Tool, arguments: JsonObject) -> Reply {
        let ended = self.attempt(tool, arguments);
        if ended.is_ok() && tool.place != Place::Within {
            // The call has succeeded, whatever becomes of this.
            let _ = self.client.announce();
        }
        let Captured { mut data, notices, remarks } = self.ui.take_captured();
        self.words.extend(remarks.into_iter().map(String::from));
        if let Err(failure) = &ended {
            let (words, cause) = explain(failure);
            data = format!("{cause}\n{}{data}", self.ui.cause_of(failure));
            self.words.push(words);
            self.has_delivered |= failure.work().is_some();
            self.failed |= !matches!(failure.advice().outcome, Outcome::Waiting | Outcome::Saved);
        }

        // Before it is cut, after which a link could not be told for what it is.
        let (length, data) = (data.len(), hush_sdk::without_credentials(&data));
        if data.len() != length {
            self.tell("A link or token is blanked out here, so change this text by `edit`, and never by writing it back whole.");
        }
        let start = data.floor_char_boundary(self.offset.unwrap_or(0));
        let end = data.floor_char_boundary(start.saturating_add(self.room));
        match self.offset {
            _ if end == data.len() => {}
            Some(_) => {
                self.tell(format!("This is cut at byte {end} of {}: pass offset {end} for what follows.", data.len()))
            }
            None => self.tell("This is cut short: ask for less, or `get` one entry."),
        }
        // Notices have a fence of their own, so that the first holds a document's text and nothing else.
        let fenced = [&data[start..end], &notices[..notices.floor_char_boundary(NOTICE_BYTES)]];
        let fenced = fenced.into_iter().zip(["", "Notices:\n"]).filter(|(text, _)| !text.is_empty());
        self.words.extend(fenced.map(|(text, heading)| format!("{heading}{}", fence(text))));
        Reply {
            text: if self.words.is_empty() { "Nothing.".into() } else { self.words.join("\n") },
            failed: self.failed,
            has_delivered: self.has_delivered,
        }
    }

    fn attempt(&mut self, tool: &Tool, mut arguments: JsonObject) -> Result {
        // Some models fill in every argument that they do not mean to give.
        arguments.retain(|_, value| !value.is_null());
        let board = match (tool.place == Place::Board).then(|| arguments.remove("board")).flatten() {
            Some(Value::String(board)) => Some(board).filter(|board| !board.is_empty()),
            Some(_) => return Err(Failure::Arguments("`board` is a name or an id, as a string".into())),
            None => None,
        };
        self.seat.place(self.client, board);
        (tool.run)(self, arguments)
    }
}

/// What to do about a failure, in this program's words, and what it was, which may quote anyone.
fn explain(failure: &Failure) -> (String, String) {
    let advice = failure.advice();
    let hint = match advice.code {
        "looks_like_secret" => "nothing was sent; leave the secret out. Your person passes one with `hush seal`",
        "which_board" | "no_such_board" => "name one of those that list_boards shows",
        "not_for_sessions" | "wrong_device_kind" => "this is for your person to do, in their terminal",
        "pending" => {
            "do not act yet. Tell your person, who decides with `hush approval approve N`, and wait with the approval tool"
        }
        "run_unfinished" => "ask again with its number as `run`",
        _ => &advice.hint,
    };
    let word = match advice.outcome {
        Outcome::Waiting => "Waiting",
        Outcome::Saved => "Saved, and not yet in effect",
        _ => "Not done",
    };
    (format!("{word} ({}): {}.", advice.code, plain(hint)), plain(&failure.to_string()).into_owned())
}
