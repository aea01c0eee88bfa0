//! A session's name, what it says that it is doing, and its end.

use std::fs::File;

use hush_board::{Act, Handle, Invalid, Kind, Session};
use serde::{Deserialize, Serialize};

use crate::client::new_op;
use crate::limits::STATUS_CHARACTERS;
use crate::select::Needs;
use crate::store::{Board, Reader};
use crate::sync::{Intent, Step};
use crate::view::clip;
use crate::{AgentError, Client, OnSecret, Result};

/// Keeps a session's name from this home's other connections, until it is dropped.
pub struct NameLock {
    pub name: Handle,
    _file: File,
}

#[derive(Debug, Serialize)]
pub struct SessionState {
    pub session: Option<Handle>,
    pub status: Option<String>,
}

#[derive(Deserialize)]
struct Lifecycle {
    event: String,
    #[serde(default)]
    payload: serde_json::Value,
}

impl Client {
    pub fn session_name(&self) -> Option<&Handle> {
        self.options.session.as_ref()
    }

    pub fn set_session(&mut self, session: Option<Handle>) {
        self.options.session = session;
    }

    /// Becomes the session of a program's name, or if that is connected already, of the next with a number.
    /// A program that comes back gets its name again, and its read position with it.
    pub fn connect_as(&mut self, program: &str) -> Result<NameLock> {
        let words = program.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let stem: String = words.collect::<Vec<_>>().join("-").chars().take(26).collect();
        let stem = stem.parse().ok().filter(|name| !is_reserved(name)).map_or("agent".into(), |name| name.to_string());
        for name in [stem.clone()].into_iter().chain((2..10_000).map(|number| format!("{stem}-{number}"))) {
            if let Some(lock) = self.lock_name(name.parse()?)? {
                self.options.session = Some(lock.name.clone());
                return Ok(lock);
            }
        }
        Err(AgentError::NameTaken(stem).into())
    }

    fn lock_name(&self, name: Handle) -> Result<Option<NameLock>> {
        Ok(self.home.try_hold(&format!("session-{}", Session::of(&name)))?.map(|file| NameLock { name, _file: file }))
    }

    /// Takes another name, on every board, and keeps the read positions.
    pub fn rename_session(&mut self, name: Handle) -> Result<NameLock> {
        let (before, taken) =
            (self.options.session.clone().ok_or(AgentError::NoSession)?, AgentError::NameTaken(name.to_string()));
        if is_reserved(&name) {
            return Err(Invalid::Reserved(name).into());
        } else if before.as_str().starts_with(super::dispatch::JOB) {
            return Err(AgentError::Dispatched.into());
        }
        self.prepare_write(true)?;
        if let Some((_, task, _)) = self.store.leased(self.me.device, self.session(), self.relay_time())?.first() {
            return Err(AgentError::Holding(task.0).into());
        }
        for board in self.visible_boards()? {
            for row in self.store.sessions(board.no, Some(Session::of(&name)))? {
                // This device's own earlier session of the name is the same agent, come back.
                if self.past_event::<serde::de::IgnoredAny>(&board, row.latest)?.author.device != self.me.device {
                    return Err(taken.into());
                }
            }
        }
        let (lock, from) = (self.lock_name(name.clone())?.ok_or(taken)?, self.reader());
        let (mut steps, mut said) = (Vec::new(), Vec::new());
        for board in self.boards_of_session()? {
            steps.push(self.session_step(&board, Kind::End, &())?);
            said.push((self.own_status(&board)?, board));
        }
        self.options.session = Some(name);
        let named =
            self.choose(false).ok().filter(|board| said.is_empty() && self.check_writable(board, Needs::POST).is_ok());
        for (status, board) in said.into_iter().chain(named.map(|board| (None, board))) {
            steps.push(self.session_step(&board, Kind::Status, &status.unwrap_or_default())?);
        }
        self.store.copy_reader(from, self.reader())?;
        if !steps.is_empty() {
            self.submit(&format!("the renaming of {before}"), steps)
                .inspect_err(|_| self.options.session = Some(before))?;
        }
        Ok(lock)
    }

    /// Says on the board what this session is doing. An empty text says nothing.
    pub fn set_status(&mut self, status: &str, on_secret: OnSecret) -> Result<SessionState> {
        self.options.session.as_ref().ok_or(AgentError::NoSession)?;
        let status =
            on_secret.screen_line("status", Some(status.into()))?.map(|status| clip(&status, STATUS_CHARACTERS));
        let (board, _) = self.board_to_write(Needs::POST)?;
        if self.own_status(&board)? != status {
            self.submit(
                "your status",
                [self.session_step(&board, Kind::Status, &status.as_deref().unwrap_or_default())?],
            )?;
        }
        Ok(SessionState { session: self.options.session.clone(), status })
    }

    /// Releases this session's tasks, takes it off every board's list, and forgets what it has read.
    pub fn end_session(&mut self) -> Result<SessionState> {
        self.options.session.as_ref().ok_or(AgentError::NoSession)?;
        self.prepare_write(false)?;
        let mut steps = Vec::new();
        for (no, target, _) in self.store.leased(self.me.device, self.session(), self.relay_time())? {
            steps.push(self.session_step(&self.store.board(no)?, Kind::Act { target, act: Act::Release }, &())?);
        }
        for board in self.boards_of_session()? {
            steps.push(self.session_step(&board, Kind::End, &())?);
        }
        if !steps.is_empty() {
            self.submit("the end of a session", steps)?;
        }
        self.store.forget_reader(Reader { device: self.me.device, session: self.session() })?;
        Ok(SessionState { session: self.options.session.clone(), status: None })
    }

    /// Takes a runtime's lifecycle event, as attocode gives its hooks one. Only a run's start and end count.
    pub fn take_lifecycle_event(&mut self, json: &str) -> Result<SessionState> {
        let Lifecycle { event, payload } = serde_json::from_str(json).map_err(|_| AgentError::BadEvent)?;
        self.options.session = self.options.session.take().or_else(|| "attocode".parse().ok());
        let status = match (event.as_str(), payload["success"].as_bool()) {
            ("run.before" | "run.start", _) => "working".into(),
            ("run.after", Some(false)) => {
                format!("failed: {}", payload["reason"].as_str().unwrap_or("no reason given"))
            }
            ("run.after", _) => "finished".into(),
            _ => return Ok(SessionState { session: self.options.session.clone(), status: None }),
        };
        self.set_status(&status, OnSecret::Redact)
    }

    fn session_step(&self, board: &Board, kind: Kind, body: &impl Serialize) -> Result<Step> {
        let op = new_op();
        Ok((board.no, op, Intent::event(self.event(op, kind, body)?)))
    }

    fn own_row(&self, board: &Board) -> Result<Option<crate::store::SessionRow>> {
        Ok(self.store.sessions(board.no, self.session())?.into_iter().find(|row| row.who.0 == self.me.member))
    }

    fn own_status(&self, board: &Board) -> Result<Option<String>> {
        self.status_at(board, self.own_row(board)?.and_then(|row| row.status))
    }

    pub(crate) fn status_at(&self, board: &Board, event: Option<hush_proto::Seq>) -> Result<Option<String>> {
        let said = event.map(|event| self.body_of::<String>(board, event)).transpose()?.flatten();
        Ok(said.map(|status| clip(&status, STATUS_CHARACTERS + 1)).filter(|status| !status.is_empty()))
    }

    fn boards_of_session(&self) -> Result<Vec<Board>> {
        let writable =
            self.visible_boards()?.into_iter().filter(|board| self.check_writable(board, Needs::POST).is_ok());
        writable.map(|board| Ok(self.own_row(&board)?.map(|_| board))).filter_map(Result::transpose).collect()
    }
}

/// Those that a device writes under by itself, too.
fn is_reserved(name: &Handle) -> bool {
    name.is_reserved() || matches!(name.as_str(), "trigger" | "schedule" | "dispatch")
}
