//! A machine that a member offers. Each run is a request for its owner's approval, sealed for them alone.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use hush_board::{
    Act, Deed, Detail, Kind, Label, Ledger, Post, PostType, Posting, Private, Ref, Status, filter, fold_name,
};
use hush_proto::Seq;
use serde::{Deserialize, Serialize};

use super::{as_data, terms};
use crate::client::derived_op;
use crate::limits::{RUN_OUTPUT_BYTES, RUN_TIME, SCREENED_FILE_BYTES};
use crate::select::Needs;
use crate::store::{Board, Shelf};
use crate::sync::Intent;
use crate::view::clip;
use crate::{
    AgentError, ApprovalStatus, ApprovalView, Client, Errand, Error, NewApproval, Notice, OnSecret, Result, process,
};

const MOST_LISTED: usize = 100;

#[derive(Clone, Debug, Serialize)]
pub struct Machine {
    pub id: u64,
    pub name: String,
    pub owner: String,
}

#[derive(Debug, Serialize)]
pub struct Run {
    pub run: u64,
    /// `pending`, `denied`, `approved` (and not finished), `done`, or `lost` if its machine never reported.
    pub status: &'static str,
    /// None if it was ended by a signal, or could not start.
    pub exit: Option<i32>,
    /// The end of what it printed, with what looks like a secret blanked out.
    pub output: Option<String>,
}

impl Run {
    /// Succeeds once it is done, whatever its own exit code.
    pub fn check(&self) -> Result<()> {
        match self.status {
            "done" => Ok(()),
            "denied" => Err(AgentError::Denied { seq: self.run, expired: false }.into()),
            "lost" => Err(AgentError::Lost(self.run).into()),
            _ => Err(AgentError::Unfinished(self.run).into()),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Ending {
    exit: Option<i32>,
}

impl Client {
    pub fn machines(&mut self) -> Result<Vec<Machine>> {
        let board = self.board_to_read()?;
        Ok(self.machines_on(&board)?.into_iter().map(|(machine, _)| machine).collect())
    }

    fn machines_on(&self, board: &Board) -> Result<Vec<(Machine, hush_board::Standing)>> {
        let mut machines = Vec::new();
        for (seq, _) in
            self.store.shelf(board.no, Shelf::new(PostType::Host, &[Status::Current]), MOST_LISTED, |_| true)?
        {
            let offer = self.find_entry(board, seq.0)?;
            if board.log.roster().live_device(offer.standing.device).is_some() {
                let (name, owner) = (clip(offer.post.headline(), 64), self.member_name(board, offer.standing.author)?);
                machines.push((Machine { id: seq.0, name, owner }, offer.standing));
            }
        }
        Ok(machines)
    }

    /// Asks a machine's owner to run a shell command there, and gives the run's number.
    pub fn request_run(&mut self, host: &str, command: String, cwd: Option<String>) -> Result<u64> {
        let command = OnSecret::Refuse.screen_line("command", Some(command))?.ok_or(Error::Empty("command"))?;
        let (board, _) = self.board_to_write(Needs::CONTEST)?;
        let mut meant = self.machines_on(&board)?;
        meant.retain(|(machine, _)| {
            fold_name(&machine.name) == fold_name(host) || machine.id.to_string() == host.trim_start_matches('#')
        });
        let [(machine, offer)] = &meant[..] else { return Err(AgentError::NoSuchHost(host.into()).into()) };
        let new = NewApproval { command: Some(command), ..NewApproval::default() };
        Ok(self.ask(&board, offer.author, new, Some(Errand::Run { host: machine.id, cwd }))?.0)
    }

    /// Waits up to `timeout` for a run to be denied or done, and gives it as it then is.
    pub fn await_run(&mut self, run: u64, timeout: Duration) -> Result<Run> {
        let board = self.board_to_read()?;
        let ended = |client: &Self| {
            client
                .run_view(&client.store.board(board.no)?, Seq(run))
                .map(|run| matches!(run.status, "denied" | "done" | "lost").then_some(run))
        };
        self.within_time(timeout, ended)?.map_or_else(|| self.run_view(&board, Seq(run)), Ok)
    }

    fn run_view(&self, board: &Board, run: Seq) -> Result<Run> {
        let request = self.store.entry(board.no, run)?.filter(|request| request.standing.author == self.me.member);
        let work = request.zip(self.store.ledger(board.no).work(run)?);
        let Some((status, Detail::Approval { expires, result, .. })) =
            work.map(|(request, work)| (self.status_now(board, &request, &work), work.detail))
        else {
            return Err(AgentError::NoSuchApproval(run.0).into());
        };
        self.store.mark_seen(board.no, self.reader(), result)?;
        let result = result.map(|seq| self.find_entry(board, seq.0)).transpose()?;
        let status = match status {
            Status::Open => "pending",
            Status::Approved if result.is_some() => "done",
            Status::Approved if self.stamp_time(board) > expires.plus(2 * RUN_TIME) => "lost",
            Status::Approved => "approved",
            _ => "denied",
        };
        let Ending { exit } = result.as_ref().and_then(terms).unwrap_or_default();
        Ok(Run { run: run.0, status, exit, output: result.map(|result| result.post.text) })
    }

    /// Offers this machine on the board, under the device's name unless it is given one.
    pub fn offer_machine(&mut self, name: Option<Label>) -> Result<Machine> {
        self.check_person("offer a machine")?;
        let (board, _) = self.board_to_write(Needs::CONTEST)?;
        let earlier = self.own_machine(&board)?;
        if let Some(machine) =
            earlier.clone().filter(|machine| name.as_ref().is_none_or(|name| name.as_str() == machine.name))
        {
            return Ok(machine);
        }
        let post =
            Post { title: Some(name.as_ref().unwrap_or(&self.me.device_name).as_str().into()), ..Post::default() };
        let supersedes = earlier.map(|machine| Ref::Seq(Seq(machine.id)));
        self.send(
            &board,
            "the offer of a machine",
            Posting { supersedes, quiet: true, ..Posting::of(PostType::Host) },
            Some(&post),
        )?;
        self.own_machine(&board)?.ok_or(Error::Contended)
    }

    pub fn withdraw_machine(&mut self) -> Result<Option<Machine>> {
        let (board, _) = self.board_to_write(Needs::POST)?;
        self.own_machine(&board)?.map(|machine| self.withdraw(&board, Seq(machine.id)).map(|_| machine)).transpose()
    }

    fn own_machine(&self, board: &Board) -> Result<Option<Machine>> {
        Ok(self
            .machines_on(board)?
            .into_iter()
            .find(|(_, offer)| offer.device == self.me.device)
            .map(|(machine, _)| machine))
    }

    /// Serves a machine until it fails. `review` sees each new request, and gives the person's decision if
    /// they are there. It is also given a way to ask whether the request still waits. A run starts once some
    /// device of theirs has approved it, and never twice.
    pub fn host(
        &mut self,
        machine: &Machine,
        mut review: impl FnMut(&ApprovalView, &mut dyn FnMut() -> bool) -> Option<bool>,
    ) -> Result<()> {
        let board = self.choose(false)?;
        let _alone = self.home.try_hold(&format!("host-{}", board.id))?.ok_or(AgentError::Running("host"))?;
        let (started, mut shown) = (|id: u64| derived_op(&(board.id, id, "run")), HashSet::new());
        loop {
            let request = self.until(None, |client| {
                let board = client.store.board(board.no)?;
                client.check_writable(&board, Needs::POST)?;
                for request in client.approvals_on(&board, MOST_LISTED)? {
                    let is_due = match request.status {
                        ApprovalStatus::Pending => !shown.contains(&request.id),
                        // An approval is for now, and not for whenever the machine is next served.
                        ApprovalStatus::Approved => {
                            let in_time =
                                crate::time::timestamp(client.stamp_time(&board)) < request.expires + RUN_TIME;
                            in_time
                                && client
                                    .store
                                    .ledger(board.no)
                                    .operation(client.me.member, started(request.id))?
                                    .is_none()
                        }
                        _ => false,
                    };
                    if is_due && matches!(request.errand, Some(Errand::Run { host, .. }) if host == machine.id) {
                        return Ok(Some(request));
                    }
                }
                Ok(None)
            })?;
            let served = match request.status {
                ApprovalStatus::Pending => {
                    shown.insert(request.id);
                    let mut is_pending = || {
                        self.try_synchronise().is_ok()
                            && self
                                .approval_at(&board, Seq(request.id))
                                .is_ok_and(|now| now.status == ApprovalStatus::Pending)
                    };
                    review(&request, &mut is_pending)
                        .map_or(Ok(()), |approved| self.decide(&request, approved, None).map(drop))
                }
                _ => self.run_approved(&board, &request, started(request.id)),
            };
            match served {
                // It was decided elsewhere, expired or was withdrawn meanwhile, or its asker has left.
                Err(
                    error @ (Error::Work(_)
                    | Error::NoSuchMember { .. }
                    | Error::Saved { .. }
                    | Error::Unreachable { .. }),
                ) => {
                    self.notify(Notice::RunFailed { seq: request.id, cause: error.to_string() });
                    std::thread::sleep(Duration::from_secs(1));
                }
                other => other?,
            }
        }
    }

    fn run_approved(&mut self, board: &Board, request: &ApprovalView, started: hush_board::OpId) -> Result<()> {
        let (target, Some(Errand::Run { cwd, .. })) = (Seq(request.id), &request.errand) else { return Ok(()) };
        let event = self.event(started, Kind::Act { target, act: Act::Take(0) }, &())?;
        self.submit_once("the start of a run", (board.no, started, Intent::event(event)))?;
        self.notify(Notice::RunStarted { seq: request.id, board: board.title() });

        let folder = self.options.folder.as_deref().unwrap_or(Path::new(".")).join(cwd.as_deref().unwrap_or_default());
        let mut printed = String::new();
        let keep = |line: &str| {
            printed.extend([line, "\n"]);
            if printed.len() > 2 * SCREENED_FILE_BYTES {
                printed.drain(..printed.floor_char_boundary(SCREENED_FILE_BYTES));
            }
        };
        let (exit, text) =
            match process::run_shell(request.command.as_deref().unwrap_or_default(), &folder, RUN_TIME, keep) {
                // The filter goes first, since it would not know a key by its second half.
                Ok(exit) => (exit, last_lines(&filter::redact(&printed))),
                Err(error) => (None, format!("It could not start: {error}")),
            };
        self.notify(Notice::RunEnded { seq: request.id, code: exit });

        self.prepare_write(false)?;
        let asker = self.find_entry(board, request.id)?.standing;
        let private = Private {
            reply: Some(Ref::Seq(target)),
            recipient: Some(asker.author),
            to: asker.session,
            deed: Some(Deed::Result),
        };
        let post = Post { text, data: as_data(&Ending { exit })?, ..Post::default() };
        self.send_private(board, "the result of a run", private, post, vec![asker.device]).map(drop)
    }
}

/// As many as fit a result, as JSON.
fn last_lines(text: &str) -> String {
    let mut bytes = 0;
    let fits = |line: &&str| {
        bytes += serde_json::to_string(line).map_or(0, |json| json.len());
        bytes <= RUN_OUTPUT_BYTES
    };
    Vec::from_iter(text.lines().rev().take_while(fits)).into_iter().rev().collect::<Vec<_>>().join("\n")
}
