//! Showing anyone's text as text, and colouring our own.

use std::borrow::Cow;

use anstyle::{Ansi256Color, AnsiColor, Style};
pub use hush_sdk::local_time as when;
use serde::Serialize;

// Middle tones of the 256 colours, since a terminal's own cyan, green and yellow may not show on white.
pub const BLUE: u8 = 31;
pub const GREEN: u8 = 28;
const ORANGE: u8 = 166;

/// Characters that a terminal would obey, that reorder what surrounds them, or that carry text
/// which only a program can see.
fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

/// `text` on one line, with each active character spelt out.
pub fn plain(text: &str) -> Cow<'_, str> {
    escape(text, |c, out| out.extend(c.escape_default()))
}

/// One line of a longer text, where a tab is only a tab.
pub fn line(text: &str) -> Cow<'_, str> {
    escape(text, |c, out| if c == '\t' { out.push(c) } else { out.extend(c.escape_default()) })
}

/// A whole text, with a line end after each line.
pub fn lines(text: &str) -> String {
    text.lines().map(|each| line(each) + "\n").collect()
}

/// A shell command, to be agreed to. Its line ends are real ones, since a spelt one would pass for part of a
/// comment. Its size comes last, where nothing can push that off the screen.
pub fn command(paint: Paint, text: &str) -> String {
    let lines: Vec<_> = text.split('\n').map(|each| format!("  │ {}\n", paint.ink(Ink::Strong, each))).collect();
    let is_long = lines.len() > 1 || text.len() > 400 || !text.is_ascii();
    let size = is_long
        .then(|| format!("  └ {}, {} characters\n", count(lines.len() as u64, "line", "lines"), text.chars().count()));
    lines.into_iter().chain(size).collect()
}

/// JSON on one line, which reads the same to a parser and is harmless in a terminal.
pub fn json(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).expect("output types have only string keys");
    let unit =
        |c: char, out: &mut String| out.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
    match escape(&json, unit) {
        Cow::Borrowed(_) => json,
        Cow::Owned(escaped) => escaped,
    }
}

fn escape(text: &str, spell: impl Fn(char, &mut String)) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len() + 16);
    text.chars().for_each(|c| if is_active(c) { spell(c, &mut out) } else { out.push(c) });
    out.into()
}

/// Whether this can go to a terminal as it is.
pub fn is_harmless(text: &str) -> bool {
    text.lines().all(|line| !line.contains(|c| c != '\t' && is_active(c)))
}

/// `1 entry`, `2 entries`.
pub fn count(number: impl Into<u64>, one: &str, many: &str) -> String {
    match number.into() {
        1 => format!("1 {one}"),
        number => format!("{number} {many}"),
    }
}

#[derive(Clone, Copy)]
pub enum Ink {
    Plain,
    Strong,
    Faint,
    Name,
    Number,
    Good,
    Warning,
    Error,
    Match,
}

/// Whether to use colour.
#[derive(Clone, Copy)]
pub struct Paint(pub bool);

impl Paint {
    /// `text` as text, in colour if that is on.
    pub fn ink(self, ink: Ink, text: &str) -> String {
        self.wrap(ink, &plain(text))
    }

    /// Colours what is already safe to show.
    pub fn wrap(self, ink: Ink, safe: &str) -> String {
        let style = match ink {
            _ if !self.0 => Style::new(),
            Ink::Plain => Style::new(),
            Ink::Strong => Style::new().bold(),
            Ink::Faint => Style::new().dimmed(),
            Ink::Name => Ansi256Color(BLUE).on_default().bold(),
            Ink::Number => AnsiColor::Magenta.on_default(),
            Ink::Good => Ansi256Color(GREEN).on_default(),
            Ink::Warning => Ansi256Color(ORANGE).on_default().bold(),
            Ink::Error => AnsiColor::Red.on_default().bold(),
            Ink::Match => AnsiColor::Red.on_default().bold().underline(),
        };
        format!("{style}{safe}{style:#}")
    }
}
