//! The screen. It uses the terminal's own colours and background, so it suits light and dark alike.

use hush_sdk::{BoardView, MOST_COUNTED};
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Clear, List, ListState, Paragraph, Wrap};

use super::app::App;
use super::background::Link;
use super::keys::HELP;
use super::overlay::{Overlay, Shown};
use super::page::TABS;
use crate::ui::text::{BLUE, GREEN, plain};

const MOST_TYPED_LINES: usize = 8;

pub fn draw(app: &mut App, frame: &mut Frame<'_>) {
    let width = usize::from(frame.area().width).max(4);
    let wrapped = |text: &str, width: usize| {
        textwrap::wrap(text, width).into_iter().map(|line| Line::from(line.into_owned())).collect::<Vec<_>>()
    };
    let broken = if let Link::Broken(why) = &app.link { Some(why) } else { None };
    let message = app.message.as_ref().or(broken).map(|message| wrapped(&plain(message), width)).unwrap_or_default();
    let typed = match &app.overlay {
        Some(Overlay::Typing(_, area)) => 1 + wrapped(&area.lines().join("\n"), width - 1).len().min(MOST_TYPED_LINES),
        _ => 0,
    };
    let heights = [Length(1), Fill(1), Length(typed as u16), Length(message.len().min(4) as u16), Length(1)];
    let [top, middle, typing, said, bottom] = Layout::vertical(heights).areas(frame.area());
    let [side, main] = Layout::horizontal([Length(if width < 100 { 13 } else { 22 }), Fill(1)]).areas(middle);

    draw_top(app, frame, top);
    draw_boards(app, frame, side);
    let inside = Block::new().borders(Borders::TOP).dim();
    let (area, lines) =
        (inside.inner(main), app.pane().visible(main.width.into(), main.height.saturating_sub(1).into()));
    frame.render_widget(inside, Rect { height: main.height.min(1), ..main });
    frame.render_widget(Paragraph::new(lines), area);
    frame.render_widget(Paragraph::new(message).bold(), said);
    frame.render_widget(app.hints().dim(), bottom);

    match &app.overlay {
        Some(Overlay::Typing(purpose, area)) => {
            let block = Block::new().borders(Borders::TOP).title(format!("─ {} ", purpose.title()).bold());
            frame.render_widget(&**area, block.inner(typing));
            frame.render_widget(block, typing);
        }
        Some(Overlay::Question(question, _)) => {
            let lines = wrapped(&plain(question), width.min(72) - 3);
            pop_up(frame, middle, "Confirm", (72, lines.len()), Paragraph::new(lines));
        }
        // It is only borrowed, so the screen's own cells hold the one copy, until they are drawn over.
        Some(Overlay::Secret(Shown { heading, text: secret, top, .. })) => {
            let height = secret.lines().map(|line| line.len() / (width - 2) + 1).sum();
            pop_up(
                frame,
                middle,
                heading,
                (width, height),
                Paragraph::new(secret.as_str()).wrap(Wrap { trim: false }).scroll((*top, 0)),
            );
        }
        Some(Overlay::Help) => {
            let lines = HELP.map(|(keys, does)| {
                Line::from(vec![format!(" {keys:<15}").fg(Color::Indexed(BLUE)).bold(), does.into()])
            });
            pop_up(frame, middle, "Keys", (76, lines.len()), Paragraph::new(lines.to_vec()));
        }
        None => {}
    }
}

fn draw_top(app: &App, frame: &mut Frame<'_>, area: Rect) {
    let tab = |(at, (name, _)): (usize, &(&str, _))| {
        let count = if *name == "Waiting" && app.waiting > 0 { format!(" ({})", app.waiting) } else { String::new() };
        let span = Span::from(format!(" {} {name}{count} ", at + 1));
        match () {
            () if at == app.tab => span.reversed().bold(),
            () if count.is_empty() => span,
            () => span.red().bold(),
        }
    };
    let unsent = if app.unsent > 0 { format!(", {} unsent", app.unsent) } else { String::new() };
    let link = match &app.link {
        Link::Connecting => format!("connecting{unsent}").dim(),
        Link::Syncing(percent) => format!("syncing {percent}%").bold(),
        Link::Online => format!("● online{unsent}").fg(Color::Indexed(GREEN)),
        Link::Offline => format!(" OFFLINE{unsent} ").red().reversed().bold(),
        Link::Broken(_) => " NOT SYNCING ".red().reversed().bold(),
    };
    frame.render_widget(TABS.iter().enumerate().map(tab).collect::<Line<'_>>(), area);
    frame.render_widget(Line::from(link).right_aligned(), area);
}

fn draw_boards(app: &App, frame: &mut Frame<'_>, area: Rect) {
    let line = |board: &BoardView| {
        let mark = match (board.state, board.unread) {
            ("ok", 0) => Span::raw(""),
            ("ok", MOST_COUNTED) => " 999+".red().bold(),
            ("ok", unread) => format!(" {unread}").red().bold(),
            (state, _) => format!(" {state}").red(),
        };
        let room = usize::from(area.width).saturating_sub(2 + mark.width()).max(1);
        let name =
            textwrap::wrap(&plain(&board.title()), room).first().map(|start| start.to_string()).unwrap_or_default();
        Line::from(vec![name.into(), mark])
    };
    let block = Block::new().borders(Borders::TOP | Borders::RIGHT).border_style(Style::new().dim()).title(" Boards ");
    let list = List::new(app.boards.iter().map(line))
        .block(block)
        .highlight_symbol("▌".fg(Color::Indexed(BLUE)))
        .highlight_style(Style::new().bold());
    let selected = app.boards.iter().position(|board| board.id.to_string() == app.board);
    frame.render_stateful_widget(list, area, &mut ListState::default().with_selected(selected));
}

/// Its lines have no side borders, so that they can be selected and copied as they are.
fn pop_up(frame: &mut Frame<'_>, within: Rect, title: &str, (width, height): (usize, usize), text: Paragraph<'_>) {
    let size = |wanted: usize| Length(u16::try_from(wanted).unwrap_or(u16::MAX));
    let (band, area) = (within.centered_vertically(size(height + 2)), within.centered(size(width), size(height + 2)));
    frame.render_widget(Clear, band);
    frame.render_widget(Block::new().borders(Borders::TOP | Borders::BOTTOM).title(format!("─ {title} ").bold()), band);
    frame.render_widget(text, area.inner(ratatui::layout::Margin::new(0, 1)));
}
