//! A view's rows on the screen: wrapped, scrolled, and with one selected.

use std::ops::Range;

use ansi_to_tui::IntoText;
use ratatui::buffer::CellWidth;
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};

use super::page::{Item, Row, View};
use crate::ui::entry::INDENT;
use crate::ui::text::BLUE;

pub struct Pane {
    pub view: View,
    rows: Vec<Row>,
    /// The rows at the last width, and where each of them is.
    lines: Vec<Line<'static>>,
    spans: Vec<Range<usize>>,
    size: (usize, usize),
    selected: Option<usize>,
    top: usize,
    /// Whether it keeps to its last line as rows come.
    pub is_at_end: bool,
}

impl Pane {
    pub fn new(view: View) -> Self {
        // A request's action and command are at its end.
        let is_at_end = matches!(view, View::Conversation(_) | View::Approval(..));
        Self {
            view,
            rows: Vec::new(),
            lines: Vec::new(),
            spans: Vec::new(),
            size: (0, 0),
            selected: None,
            top: 0,
            is_at_end,
        }
    }

    pub fn item(&self) -> Option<&Item> {
        self.selected.map(|at| &self.rows[at].1)
    }

    pub fn items(&self) -> impl DoubleEndedIterator<Item = &Item> {
        self.rows.iter().map(|(_, item)| item)
    }

    pub fn is_at_start(&self) -> bool {
        self.top == 0 && self.selected == self.choices().next()
    }

    pub fn is_at_last(&self) -> bool {
        self.selected == self.choices().last()
    }

    /// The same item stays selected, at the same place on the screen.
    pub fn replace(&mut self, rows: Vec<Row>) {
        let (key, before) =
            (self.item().and_then(Item::key), self.selected.and_then(|at| self.spans.get(at)).map(|span| span.start));
        self.rows = rows;
        let same = key.and_then(|key| self.find(&key));
        let near = || self.choices().find(|at| Some(*at) >= self.selected).or(self.choices().last());
        self.selected = if self.is_at_end { self.choices().last() } else { same.or_else(near) };
        self.wrap();
        if let Some((before, now)) = before.zip(same.and_then(|at| self.spans.get(at))) {
            self.top = (self.top + now.start).saturating_sub(before);
        }
    }

    /// The next item, or where this one runs off the screen or there is none, the next line.
    pub fn step(&mut self, is_down: bool) {
        let (span, bottom) =
            (self.selected.and_then(|at| self.spans.get(at)).cloned().unwrap_or_default(), self.top + self.size.1);
        let next = match is_down {
            true => self.choices().find(|at| Some(*at) > self.selected).filter(|_| span.end <= bottom),
            false => self.choices().rfind(|at| Some(*at) < self.selected).filter(|_| span.start >= self.top),
        };
        if next.and_then(|at| self.go_to(at)).is_none() {
            self.top = if is_down { self.last_top().min(self.top + 1) } else { self.top.saturating_sub(1) };
        }
        self.note_end();
    }

    /// The item with this key, if it is here.
    pub fn select(&mut self, key: &str) {
        self.find(key).and_then(|at| self.go_to(at));
    }

    fn find(&self, key: &str) -> Option<usize> {
        self.choices().find(|at| self.rows[*at].1.key().as_deref() == Some(key))
    }

    /// Selects a row, and scrolls no further than it takes to show it.
    fn go_to(&mut self, at: usize) -> Option<()> {
        let span = self.spans.get(at)?;
        let fitting = span.end.saturating_sub(self.size.1);
        (self.selected, self.top) = (Some(at), self.top.clamp(fitting.min(span.start), fitting.max(span.start)));
        Some(())
    }

    /// By this many screens.
    pub fn scroll(&mut self, screens: isize) {
        self.top = self.top.saturating_add_signed(screens.saturating_mul(self.size.1 as isize)).min(self.last_top());
        let is_shown = |at: &usize| {
            self.spans.get(*at).is_some_and(|span| span.end > self.top && span.start < self.top + self.size.1)
        };
        self.selected =
            if screens > 0 { self.choices().rfind(is_shown) } else { self.choices().find(is_shown) }.or(self.selected);
        self.note_end();
    }

    /// What fits an area of this size.
    pub fn visible(&mut self, width: usize, height: usize) -> Vec<Line<'static>> {
        if width == 0 {
            return Vec::new();
        }
        if std::mem::replace(&mut self.size, (width, height)).0 != width {
            self.wrap();
            self.top = self.selected.map_or(self.top, |at| {
                self.top.clamp(self.spans[at].start.saturating_sub(height / 2), self.spans[at].start)
            });
        }
        self.top = if self.is_at_end { self.last_top() } else { self.top.min(self.last_top()) };
        let selected = self.selected.map(|at| self.spans[at].clone()).unwrap_or_default();
        let mark = |(at, line): (usize, &Line<'static>)| {
            let gutter = if selected.contains(&at) { "▌".fg(Color::Indexed(BLUE)) } else { Span::raw(" ") };
            [gutter].into_iter().chain(line.spans.iter().cloned()).collect()
        };
        self.lines.iter().enumerate().skip(self.top).take(height).map(mark).collect()
    }

    fn note_end(&mut self) {
        self.is_at_end = matches!(self.view, View::Conversation(_)) && self.top == self.last_top() && self.is_at_last();
    }

    fn last_top(&self) -> usize {
        self.lines.len().saturating_sub(self.size.1)
    }

    fn choices(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.rows.len()).filter(|at| !matches!(self.rows[*at].1, Item::Text))
    }

    /// What runs over is indented, so that no one's text can reach the margin and pass for an entry.
    fn wrap(&mut self) {
        (self.lines, self.spans) = (Vec::new(), Vec::new());
        let indent = if matches!(self.view, View::Document(_)) { "" } else { INDENT };
        let width = self.size.0.saturating_sub(1).max(2 * INDENT.len());
        let options = textwrap::Options::new(width).subsequent_indent(indent);
        for (text, _) in self.rows.iter().take_while(|_| self.size.0 > 0) {
            let start = self.lines.len();
            let text = if start == 0 { text.trim_start_matches('\n') } else { text }.replace('\t', "    ");
            // Line by line, or each but the first would be indented too.
            let wrapped: String = text.lines().map(|line| textwrap::fill(line, &options) + "\n").collect();
            let lines = wrapped.into_text().unwrap_or_default().lines;
            self.lines.extend(lines.into_iter().flat_map(|line| fit(line, width, indent)));
            self.spans.push(start..self.lines.len());
        }
    }
}

/// textwrap counts some emoji as narrower than they are drawn, and what ran over would be cut off unseen.
fn fit(line: Line<'static>, width: usize, indent: &'static str) -> Vec<Line<'static>> {
    if line.spans.iter().all(|span| span.content.is_ascii()) {
        return vec![line];
    }
    let (mut lines, mut last, mut used) = (Vec::new(), Line::default(), 0);
    for grapheme in line.styled_graphemes(Style::new()) {
        let cells = usize::from(grapheme.symbol.cell_width());
        if used + cells > width {
            lines.push(std::mem::replace(&mut last, Line::raw(indent)));
            used = indent.len();
        }
        used += cells;
        last.push_span(Span::styled(grapheme.symbol.to_owned(), grapheme.style));
    }
    lines.into_iter().chain([last]).collect()
}
