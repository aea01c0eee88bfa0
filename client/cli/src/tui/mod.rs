//! `hush tui`. The screen reads the local copy alone, while one thread follows the relay and another writes.

mod app;
mod background;
mod draw;
mod keys;
mod overlay;
mod page;
mod pane;

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver};

use hush_sdk::Observer;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::terminal::{Clear, ClearType};
use ratatui::crossterm::{cursor, execute};

use self::app::App;
use self::background::{Background, Event};
use crate::commands::Context;
use crate::failure::{Failure, Result};

/// What Rust exits with after a panic.
const PANICKED: i32 = 101;

pub fn run(context: &Context) -> Result {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err(Failure::NoTerminal);
    }
    let (sender, events) = mpsc::channel();
    let (local, background) = Background::start(context, sender)?;
    let mut app = App::new(local, background);

    // ratatui's own hook restores the rest first. A panic on any thread ends the app.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let _ = execute!(io::stdout(), DisableBracketedPaste, cursor::Show);
        report(panic);
        std::process::exit(PANICKED);
    }));
    let mut terminal = ratatui::try_init()?;
    app.background.read_input()?;
    let shown = execute!(io::stdout(), EnableBracketedPaste).and_then(|()| show(&mut app, &mut terminal, &events));
    // Some terminals keep what the other screen last held.
    let cleared = execute!(io::stdout(), DisableBracketedPaste, Clear(ClearType::All));
    ratatui::restore();

    app.notices.iter().for_each(|notice| context.ui.say(notice));
    // The writes that were begun go on. One that waits to show a secret fails, and leaves it unburnt.
    drop(app);
    let mut outcome = shown.and(cleared).map_err(Failure::from);
    for event in events.iter().take_while(|event| !matches!(event, Event::Finished)) {
        match event {
            Event::Done(Err(failure), _) => outcome = Err(failure),
            Event::Notice(notice) => context.ui.notice(notice),
            _ => {}
        }
    }
    outcome
}

/// Draws, and then sleeps until something happens.
fn show(app: &mut App, terminal: &mut DefaultTerminal, events: &Receiver<Event>) -> io::Result<()> {
    while !app.has_quit {
        app.refresh();
        terminal.draw(|frame| draw::draw(app, frame))?;
        app.note_drawn();
        if app.mark_read() {
            continue;
        }
        events.recv().into_iter().chain(events.try_iter()).for_each(|event| app.take(event));
    }
    Ok(())
}
