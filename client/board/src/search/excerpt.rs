//! The part of a text that shows a match.

use std::ops::Range;

/// Characters kept before the first mark, and in all.
const LEAD: usize = 60;
const LENGTH: usize = 240;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// The text in order, each piece with whether it is part of the match.
    pub pieces: Vec<(String, bool)>,
}

impl Excerpt {
    /// Cuts `text` down to the surroundings of its first mark. Marks are byte ranges, and may overlap.
    pub fn new(text: &str, mut marks: Vec<Range<usize>>) -> Self {
        marks.sort_by_key(|mark| (mark.start, std::cmp::Reverse(mark.end)));
        let first = marks.first().map_or(0, |mark| mark.start);
        let lead = if text.chars().nth(LENGTH).is_some() { text[..first].char_indices().nth_back(LEAD) } else { None };
        let start = lead.map_or(0, |(at, _)| at + text[at..first].find(' ').map_or(0, |space| space + 1));
        let end = text[start..].char_indices().nth(LENGTH).map_or(text.len(), |(at, _)| start + at);

        let mut excerpt = Self { pieces: Vec::new() };
        excerpt.push(if start > 0 { "…" } else { "" }, false);
        let mut done = start;
        for mark in marks {
            let mark = mark.start.clamp(done, end)..mark.end.clamp(done, end);
            excerpt.push(&text[done..mark.start], false);
            excerpt.push(&text[mark.clone()], true);
            done = mark.end;
        }
        excerpt.push(&text[done..end], false);
        excerpt.push(if end < text.len() { "…" } else { "" }, false);
        excerpt
    }

    /// The excerpt as one string, with each match between `open` and `close`.
    pub fn marked(&self, open: &str, close: &str) -> String {
        let piece = |(text, marked): &(String, bool)| if *marked { [open, text, close].concat() } else { text.clone() };
        self.pieces.iter().map(piece).collect()
    }

    fn push(&mut self, text: &str, marked: bool) {
        match self.pieces.last_mut() {
            Some((last, was_marked)) if *was_marked == marked => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.pieces.push((text.into(), marked)),
        }
    }
}
