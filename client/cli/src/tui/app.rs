//! What the app is showing, and how events change that.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use hush_sdk::{BoardView, Client};
use ratatui::crossterm::event::{Event as Input, KeyEventKind};

use super::background::{Background, Event, Link, Outcome, Unsent, explain};
use super::overlay::{Draft, Overlay};
use super::page::{Item, Pages, TABS, View};
use super::pane::Pane;
use crate::failure::Result;
use crate::ui::members::describe_login;
use crate::ui::text::{Paint, plain};

const MOST_NOTICES: usize = 100;
/// A key that comes sooner after a question was typed before it could be read.
const READING_TIME: Duration = Duration::from_millis(400);

pub struct App {
    /// It never contacts the relay, so the screen never waits for that.
    local: Client,
    pub background: Background,
    pub boards: Vec<BoardView>,
    /// The id of the one that is shown.
    pub board: String,
    read_through: Option<u64>,
    pub tab: usize,
    /// The tab's own, and those opened from it.
    panes: Vec<Pane>,
    pub overlay: Option<Overlay>,
    /// What came while another overlay was open. It must not take the keys that are being typed.
    held: Vec<Overlay>,
    /// The question or request that was last drawn, and since when.
    asking: Option<(String, Instant)>,
    pub drafts: HashMap<Draft, String>,
    pub link: Link,
    /// Approvals and invitations, and jobs in the outbox.
    pub waiting: usize,
    pub unsent: usize,
    /// It stays until the next key.
    pub message: Option<String>,
    pub notices: Vec<String>,
    pub is_stale: bool,
    pub has_quit: bool,
}

impl App {
    pub fn new(local: Client, background: Background) -> Self {
        Self {
            local,
            background,
            boards: Vec::new(),
            board: String::new(),
            read_through: None,
            tab: 0,
            panes: vec![Pane::new(TABS[0].1.clone())],
            overlay: None,
            held: Vec::new(),
            asking: None,
            drafts: HashMap::new(),
            link: Link::Connecting,
            waiting: 0,
            unsent: 0,
            message: None,
            notices: Vec::new(),
            is_stale: true,
            has_quit: false,
        }
    }

    pub fn pane(&mut self) -> &mut Pane {
        self.panes.last_mut().expect("a tab's own pane is never closed")
    }

    pub fn open(&mut self, view: View) {
        self.panes.push(Pane::new(view));
        self.is_stale = true;
    }

    pub fn back(&mut self) {
        self.panes.truncate(self.panes.len().saturating_sub(1).max(1));
        self.is_stale = true;
    }

    pub fn show_tab(&mut self, tab: usize) {
        (self.tab, self.panes, self.is_stale) = (tab, vec![Pane::new(TABS[tab].1.clone())], true);
    }

    pub fn show_next_board(&mut self, step: isize) {
        if let Some(at) = self.boards.iter().position(|board| board.id.to_string() == self.board) {
            let next = (at as isize + step).rem_euclid(self.boards.len() as isize);
            (self.board, self.read_through) = (self.boards[next as usize].id.to_string(), None);
            self.show_tab(self.tab);
        }
    }

    /// Does something on the board that is shown, without holding up the screen.
    pub fn submit(&self, job: impl FnOnce(&mut Client) -> Result<Outcome> + Send + 'static) {
        self.background.submit(self.board.clone(), Box::new(job), None);
    }

    pub fn take(&mut self, event: Event) {
        match event {
            Event::Input(Input::Key(key)) if key.kind != KeyEventKind::Release => {
                // A key acts on the view that the one before it opened.
                self.refresh_if_new();
                self.message = None;
                self.press(key);
            }
            Event::Input(Input::Paste(text)) => self.paste(&text),
            Event::Input(_) | Event::Finished => {}
            Event::Synced(link) => (self.link, self.is_stale) = (link, true),
            Event::Notice(notice) => {
                let said = format!("{}{notice}", if notice.is_about_keys() { "🔑 " } else { "" });
                self.notices.retain(|earlier| *earlier != said);
                self.notices.drain(..self.notices.len().saturating_sub(MOST_NOTICES));
                self.notices.push(said.clone());
                self.message = Some(said);
            }
            Event::Done(outcome, draft) => self.conclude(outcome, draft),
            Event::Quit => self.has_quit = true,
        }
        self.overlay = self.overlay.take().or_else(|| self.held.pop());
    }

    fn conclude(&mut self, outcome: Result<Outcome>, draft: Unsent) {
        self.is_stale = true;
        match outcome {
            Ok(Outcome::Said(said)) => self.message = Some(said),
            Ok(Outcome::Task(seq)) => {
                self.message = Some(format!("The task is #{seq}"));
                self.refresh();
                self.pane().select(&seq.to_string());
            }
            Ok(Outcome::Secret(shown)) => self.held.push(Overlay::Secret(shown)),
            Ok(Outcome::Login(review)) => {
                let question = format!("{} Did you just run `hush login` on it yourself?", describe_login(&review));
                let approve = |client: &mut Client| {
                    Ok(client.approve(*review).map(|_| Outcome::Said("The device is approved".into()))?)
                };
                self.held.push(Overlay::Question(question, Box::new(approve)));
            }
            Err(failure) => {
                let kept = draft.filter(|_| failure.advice().outcome != hush_sdk::Outcome::Saved);
                self.message = Some(explain(&failure) + if kept.is_some() { ". Your text is kept" } else { "" });
                kept.into_iter().for_each(|(draft, text)| self.drafts.entry(draft).or_default().insert_str(0, &text));
            }
        }
    }

    fn refresh_if_new(&mut self) {
        if self.pane().items().next().is_none() {
            self.refresh();
        }
    }

    pub fn refresh(&mut self) {
        if std::mem::take(&mut self.is_stale) {
            let rows = self.load().unwrap_or_else(|failure| vec![(plain(&explain(&failure)).into(), Item::Text)]);
            self.pane().replace(rows);
        }
    }

    fn load(&mut self) -> Result<Vec<super::page::Row>> {
        self.boards = self.local.boards(None)?;
        if self.boards.iter().all(|board| board.id.to_string() != self.board) {
            let first = self.boards.iter().find(|board| board.current).or(self.boards.first());
            self.board = first.map(|board| board.id.to_string()).unwrap_or_default();
        }
        self.local.set_board(Some(self.board.clone()).filter(|board| !board.is_empty()));
        (self.waiting, self.unsent) =
            (self.local.approvals(0)?.len() + self.local.invitations()?.len(), self.local.outbox()?.len());
        let view = self.pane().view.clone();
        if let Some(board) = self.boards.iter().find(|board| board.id.to_string() == self.board && board.unread > 0) {
            self.read_through = self.read_through.or(Some(board.read_through));
        }
        // Only what was new when the board was opened is set apart.
        let read_through = *self.read_through.get_or_insert(u64::MAX);
        let paint = Paint(std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty()));
        Pages { client: &mut self.local, paint, read_through, notices: &self.notices }.rows(&view)
    }

    /// What a `y` would agree to.
    fn question(&self) -> Option<String> {
        match (&self.overlay, &self.panes.last()?.view) {
            (Some(Overlay::Question(question, _)), _) => Some(question.clone()),
            (None, View::Approval(board, id)) => Some(format!("{board} {id}")),
            _ => None,
        }
    }

    /// Whether there is a question that has not been on the screen for long enough to be answered.
    pub fn is_too_soon(&self) -> bool {
        let read = self.asking.as_ref().filter(|(_, since)| since.elapsed() >= READING_TIME);
        self.question().is_some_and(|question| read.is_none_or(|(drawn, _)| *drawn != question))
    }

    pub fn note_drawn(&mut self) {
        let earlier = self.asking.take();
        self.asking =
            self.question().map(|now| earlier.filter(|(drawn, _)| *drawn == now).unwrap_or((now, Instant::now())));
        if let Some(Overlay::Secret(shown)) = &mut self.overlay {
            shown.drawn.take().map(|drawn| drawn.send(()));
        }
    }

    /// Marks the board read if the end of its conversation has just been drawn. It says whether that changed anything.
    pub fn mark_read(&mut self) -> bool {
        let unread = self
            .boards
            .iter()
            .find(|board| board.id.to_string() == self.board && board.unread > 0)
            .map(|board| board.read_through);
        let pane = self.panes.last().filter(|pane| pane.is_at_end && matches!(pane.view, View::Conversation(_)));
        let last = pane.and_then(|pane| {
            pane.items().rev().find_map(|item| if let Item::Entry(entry) = item { Some(entry) } else { None })
        });
        self.is_stale =
            last.zip(unread).is_some_and(|(last, read)| last.seq > read && self.local.mark_read_through(last).is_ok());
        self.is_stale
    }
}
