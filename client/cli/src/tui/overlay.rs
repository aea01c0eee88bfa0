//! What takes the keyboard for a moment: typing, a question, a secret, or the help.

use std::sync::mpsc::Sender;

use ratatui::style::Style;
use ratatui_textarea::{TextArea, WrapMode};
use zeroize::Zeroizing;

use super::background::Job;

pub enum Overlay {
    Typing(Purpose, Box<TextArea<'static>>),
    Question(String, Job),
    Secret(Shown),
    Help,
}

/// A secret, until it is closed.
pub struct Shown {
    pub heading: String,
    pub text: Zeroizing<String>,
    /// How far it is scrolled.
    pub top: u16,
    /// Tells the job that waits to burn it.
    pub drawn: Option<Sender<()>>,
}

/// Where a text is to be posted.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Draft {
    pub board: String,
    pub reply: Option<u64>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Purpose {
    Post(Draft),
    Search,
    Reaction(u64),
    Task,
    DeviceCode,
}

impl Purpose {
    pub fn title(&self) -> String {
        match self {
            Self::Post(Draft { reply: Some(seq), .. }) => format!("Reply to #{seq}"),
            Self::Post(_) => "Post".into(),
            Self::Search => "Search".into(),
            Self::Reaction(seq) => format!("React to #{seq}: an emoji or its name, such as tada (👍)"),
            Self::Task => "The new task's title".into(),
            Self::DeviceCode => "The code that `hush login` shows".into(),
        }
    }

    /// Pasted text, with nothing in it that a terminal would obey.
    pub fn tame(&self, pasted: &str) -> String {
        let text = pasted.replace("\r\n", "\n").replace('\r', "\n");
        let has_lines = matches!(self, Self::Post(_));
        text.chars().map(|c| if c.is_control() && !(has_lines && matches!(c, '\n' | '\t')) { ' ' } else { c }).collect()
    }
}

impl Overlay {
    pub fn typing(purpose: Purpose, text: &str) -> Self {
        let mut area = TextArea::default();
        area.set_cursor_line_style(Style::default());
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        area.insert_str(text);
        Self::Typing(purpose, area.into())
    }
}
