//! The threads behind the screen, and what they tell it.

use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex};

use hush_sdk::{Client, LoginReview, Notice, Observer, Passphrase, Progress, Secret};
use ratatui::crossterm::event;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use zeroize::Zeroizing;

use super::overlay::{Draft, Shown};
use crate::commands::Context;
use crate::failure::{Failure, Result};
use crate::ui::Ui;

pub enum Event {
    Input(event::Event),
    /// The local copy may have changed.
    Synced(Link),
    Notice(Notice),
    Done(Result<Outcome>, Unsent),
    Quit,
    /// The last write has ended.
    Finished,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Link {
    Connecting,
    Syncing(u64),
    Online,
    Offline,
    /// Why syncing has ended for good.
    Broken(String),
}

pub enum Outcome {
    Said(String),
    /// A task was made, or found to be there already.
    Task(u64),
    Secret(Shown),
    Login(Box<LoginReview>),
}

pub type Job = Box<dyn FnOnce(&mut Client) -> Result<Outcome> + Send>;

/// The text that a job posts, which is kept if that fails.
pub type Unsent = Option<(Draft, String)>;

pub struct Background {
    events: Sender<Event>,
    jobs: Sender<(String, Job, Unsent)>,
}

/// The passphrase is asked for once, for all three clients.
#[derive(Clone)]
struct Listener {
    events: Sender<Event>,
    ui: Ui,
    passphrase: Arc<Mutex<Option<Secret>>>,
}

impl Observer for Listener {
    fn notice(&self, notice: Notice) {
        // The screen shows these in its own way.
        if !matches!(
            notice,
            Notice::Offline { .. }
                | Notice::Reconnecting { .. }
                | Notice::Unread { .. }
                | Notice::Partial { .. }
                | Notice::Out { .. }
                | Notice::Stopped { .. }
        ) {
            let _ = self.events.send(Event::Notice(notice));
        }
    }

    fn progress(&self, Progress { done, total, .. }: Progress) {
        if total.saturating_sub(done) > 2000 {
            let _ = self.events.send(Event::Synced(Link::Syncing(done.saturating_mul(100) / total)));
        }
    }

    fn passphrase(&self, which: Passphrase) -> Option<Secret> {
        let mut known = self.passphrase.lock().ok()?;
        *known = known.take().or_else(|| self.ui.passphrase(which));
        known.as_ref().map(|known| known.expose().to_vec().into())
    }
}

impl Background {
    /// Also gives the client that the screen reads with.
    pub fn start(context: &Context, events: Sender<Event>) -> Result<(Client, Self)> {
        let listener = Listener { events: events.clone(), ui: context.ui.clone(), passphrase: Arc::default() };
        let open = |offline| context.open_with(Box::new(listener.clone()), offline);
        let (local, mut following, mut writing) = (open(true)?, open(false)?, open(false)?);
        listener.passphrase.lock().map(|mut known| known.take()).ok();

        let synced = events.clone();
        std::thread::spawn(move || {
            let ended = following
                .follow(|online| synced.send(Event::Synced(if online { Link::Online } else { Link::Offline })).is_ok());
            ended.err().and_then(|error| synced.send(Event::Synced(Link::Broken(explain(&error.into())))).ok())
        });
        let ((jobs, waiting), done) = (mpsc::channel::<(String, Job, _)>(), events.clone());
        std::thread::spawn(move || {
            for (board, job, draft) in waiting {
                writing.set_board(Some(board).filter(|board| !board.is_empty()));
                let _ = done.send(Event::Done(job(&mut writing), draft));
            }
            done.send(Event::Finished).ok()
        });
        Ok((local, Self { events, jobs }))
    }

    /// From now on, keys and signals are events.
    pub fn read_input(&self) -> std::io::Result<()> {
        let (typed, signalled, mut signals) =
            (self.events.clone(), self.events.clone(), signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM])?);
        std::thread::spawn(move || {
            while event::read().is_ok_and(|input| typed.send(Event::Input(input)).is_ok()) {}
            // The terminal has gone.
            typed.send(Event::Quit).ok()
        });
        std::thread::spawn(move || signals.forever().all(|_| signalled.send(Event::Quit).is_ok()));
        Ok(())
    }

    pub fn submit(&self, board: String, job: Job, draft: Unsent) {
        self.jobs.send((board, job, draft)).expect("the writer lives as long as the app");
    }

    /// Gives a job the means to show a secret. That returns once it has been drawn, and fails if it never is.
    pub fn screen(&self) -> impl FnOnce(String, Zeroizing<String>) -> Result + Send + use<> {
        let events = self.events.clone();
        move |heading, text| {
            let (drawn, wait) = mpsc::channel();
            let shown = Shown { heading, text, top: 0, drawn: Some(drawn) };
            drop(events.send(Event::Done(Ok(Outcome::Secret(shown)), None)));
            wait.recv().map_err(|_| Failure::Declined)
        }
    }
}

/// On one line.
pub fn explain(failure: &Failure) -> String {
    let advice = failure.advice();
    match advice.code {
        "looks_like_secret" => format!("{failure}. Nothing was sent; `hush seal` passes a secret"),
        _ if advice.outcome == hush_sdk::Outcome::Saved => failure.to_string(),
        _ => format!("{failure}; {}", advice.hint),
    }
}
