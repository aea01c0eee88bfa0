//! Settings that the board shares. Each is an entry with its key as the title, and the last value stands.

use hush_board::{PostType, Posting, filter};
use hush_proto::Seq;
use serde::Serialize;

use crate::select::Needs;
use crate::store::Board;
use crate::{Client, OnSecret, Result, Revision};

#[derive(Debug, Serialize)]
pub struct Setting {
    pub key: String,
    pub value: String,
    pub seq: u64,
    /// Whether it reads like instructions to an agent.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub flagged: bool,
}

impl Client {
    pub fn settings(&mut self) -> Result<Vec<Setting>> {
        let board = self.board_to_read()?;
        self.store
            .named_under(board.no, PostType::Config, "", usize::MAX)?
            .into_iter()
            .map(|seq| self.setting_at(&board, seq))
            .collect()
    }

    pub fn setting(&mut self, key: &str) -> Result<Setting> {
        let board = self.board_to_read()?;
        self.setting_at(&board, self.find_named(&board, PostType::Config, key)?)
    }

    fn setting_at(&self, board: &Board, seq: Seq) -> Result<Setting> {
        let view = self.view_of(board, seq)?;
        let flagged = view.flags.contains(&"flagged");
        Ok(Setting { key: view.title.unwrap_or_default(), value: view.text.unwrap_or_default(), seq: seq.0, flagged })
    }

    pub fn set_setting(&mut self, key: &str, value: String, on_secret: OnSecret) -> Result<Setting> {
        // Some secrets are known only by the name that they go under.
        let named = format!("{key}={value}");
        let only_by_name = filter::find(&value).is_empty() && !filter::find(&named).is_empty();
        let value = match on_secret {
            OnSecret::Refuse if only_by_name => on_secret.screen_line("setting", Some(named)).map(|_| value)?,
            OnSecret::Redact if only_by_name => filter::REDACTED.into(),
            _ => value,
        };
        let (board, _) = self.board_to_write(Needs::CONTEST)?;
        let posting = Posting { quiet: true, ..Posting::of(PostType::Config) };
        let (seq, _) =
            self.write_named(&board, posting, key, &Revision::Whole { text: value, base: None }, (None, on_secret))?;
        self.setting_at(&board, seq)
    }

    /// Gives the setting as it was. Its values stay in the log until it is purged.
    pub fn delete_setting(&mut self, key: &str) -> Result<Setting> {
        let (board, _) = self.board_to_write(Needs::POST)?;
        let deleted = self.setting_at(&board, self.find_named(&board, PostType::Config, key)?)?;
        // A second entry of the same name, which only a modified client makes, would take its place.
        for seq in self.store.named(board.no, PostType::Config, key)? {
            self.withdraw(&board, seq)?;
        }
        Ok(deleted)
    }
}
