//! Starting an agent runtime for each piece of mail, in a session of its own.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use hush_board::Session;
use hush_proto::Seq;

use super::mailbox::Collection;
use crate::home::Scratch;
use crate::limits::{AGENT_EXCHANGE, DISPATCHED_BYTES, MISSED_TRIGGER};
use crate::store::Reader;
use crate::{AgentError, Client, Error, Mail, Notice, Result};

pub(super) const JOB: &str = "job-";
const HOUR: Duration = Duration::from_secs(60 * 60);
/// How soon the end of a run is noticed.
const POLL: Duration = Duration::from_millis(200);
/// The run is on record before the command starts, and only the first to make the record goes on. So
/// whenever the dispatcher dies, the next one can start the same mail again, and it runs once.
const ONCE: &str = r#"set -C; { true >"$0"; } 2>/dev/null || { [ -e "$0" ]; exit; }; set +C; exec "$@""#;

pub struct Dispatch {
    pub command: Vec<OsString>,
    pub parallel: usize,
    /// Past this many runs in an hour, mail waits.
    pub per_hour: usize,
    /// Ends when no mail waits and no run is left.
    pub until_idle: bool,
}

impl Client {
    /// `message` makes what a run reads on stdin. Runs outlive the dispatcher.
    pub fn dispatch(
        &mut self,
        Dispatch { command, parallel, per_hour, until_idle }: Dispatch,
        message: impl Fn(&Mail) -> String,
    ) -> Result<()> {
        let program = command.first().ok_or(Error::Empty("command"))?;
        let cannot_start = |cause: String| AgentError::CannotStart { program: program.to_string_lossy().into(), cause };
        which::which(program).map_err(|error| cannot_start(error.to_string()))?;
        let _alone = self.home.try_hold("dispatch")?.ok_or(AgentError::Running("dispatch"))?;
        self.options.session = Some("dispatch".parse()?);
        self.try_synchronise()?;
        self.skip_old_mail()?;

        let (mut running, mut started) = (Vec::<(u64, Child)>::new(), Vec::<Instant>::new());
        loop {
            running.retain_mut(|(seq, child)| match child.try_wait() {
                Ok(None) => true,
                ended => {
                    self.notify(Notice::RunEnded {
                        seq: *seq,
                        code: ended.ok().flatten().and_then(|status| status.code()),
                    });
                    false
                }
            });
            started.retain(|start| start.elapsed() < HOUR);
            let room = (parallel - running.len()).min(per_hour - started.len());
            if until_idle && running.is_empty() && room == 0 {
                return Ok(());
            } else if room == 0 {
                std::thread::sleep(POLL / 10);
                continue;
            }
            let is_idle = running.is_empty();
            let wait = if !is_idle {
                POLL
            } else if until_idle {
                Duration::ZERO
            } else {
                Duration::MAX
            };
            let collection = Collection { all_sessions: true, characters: DISPATCHED_BYTES / 8, limit: room };
            let mailbox = self.await_mail(collection, wait)?;
            if mailbox.mail.is_empty() && is_idle && until_idle {
                return Ok(());
            }
            for mut mail in mailbox.mail {
                if self.is_for_a_run(&mail)? {
                    started.push(Instant::now());
                    let message = fit(&mut mail, &message);
                    let child =
                        self.start_run(&command, &mail, &message)?.map_err(|error| cannot_start(error.to_string()))?;
                    self.notify(Notice::RunStarted { seq: mail.entry.seq, board: mail.entry.board.clone() });
                    running.push((mail.entry.seq, child));
                }
                self.deliver_mail([&mail])?;
            }
        }
    }

    /// A first dispatcher starts with the last day's mail, and not with a board's whole history.
    fn skip_old_mail(&self) -> Result<()> {
        for board in self.visible_boards()? {
            if !self.store.is_greeted(board.no, self.reader())? {
                let since = self.stamp_time(&board).minus(MISSED_TRIGGER);
                self.store.mark_mailed(
                    board.no,
                    self.reader(),
                    Seq(self.store.first_since(board.no, board.applied, since)?.0 - 1),
                )?;
                self.store.greet(board.no, self.reader())?;
            }
        }
        Ok(())
    }

    /// What needs a person, what is for a session that runs by itself, and what the runs themselves wrote, is not.
    fn is_for_a_run(&self, mail: &Mail) -> Result<bool> {
        let board = self.store.board(mail.entry.board_no)?;
        let by_a_run = |seq: u64| {
            let entry = self.find_entry(&board, seq)?;
            Ok::<_, Error>(
                entry.standing.author == self.me.member
                    && entry.by.session.is_some_and(|name| name.as_str().starts_with(JOB)),
            )
        };
        let answers_a_run = mail.entry.reply_to.map_or(Ok(false), by_a_run)?;
        let (mut next, mut by_agents) = (Some(mail.entry.seq), 0);
        while let Some(entry) =
            next.filter(|_| by_agents < AGENT_EXCHANGE).map(|seq| self.find_entry(&board, seq)).transpose()?
        {
            let is_by_agent = entry.by_agent || entry.by.session.is_some();
            (next, by_agents) = (
                entry.standing.reply_to.filter(|_| is_by_agent).map(|seq| seq.0),
                by_agents + usize::from(is_by_agent),
            );
        }
        if answers_a_run && by_agents == AGENT_EXCHANGE {
            self.notify(Notice::RunFailed {
                seq: mail.entry.seq,
                cause: "agents have only been answering each other, so none is started".into(),
            });
            return Ok(false);
        }
        Ok(matches!(mail.kind, "dm" | "message" | "mention" | "reply" | "trigger")
            && (mail.whom != "other" || answers_a_run)
            && !by_a_run(mail.entry.seq)?)
    }

    fn start_run(&self, command: &[OsString], mail: &Mail, message: &str) -> Result<std::io::Result<Child>> {
        let (board, seq) = (self.store.board(mail.entry.board_no)?, Seq(mail.entry.seq));
        let session = format!("{JOB}{:.4}-{seq}", board.id);
        // It has been given its mail, and need not read all that came before.
        self.store.mark_read(
            board.no,
            Reader { device: self.me.device, session: Some(Session::of(&session.parse()?)) },
            seq,
        )?;
        let home = std::path::absolute(self.home.path()).map_err(Error::file(self.home.path()))?;
        let record = self.home.scratch_path(Scratch::Dispatched, board.id, seq);
        self.home.tidy_scratch()?;

        let start = || {
            // All of it is in the pipe before the command starts, so it never reads half a message.
            let (reader, mut writer) = std::io::pipe()?;
            rustix::io::ioctl_fionbio(&writer, true)?;
            writer.write_all(message.as_bytes())?;
            drop(writer);
            let mut job = Command::new("/bin/sh");
            job.args(["-c", ONCE]).arg(record).args(command).stdin(reader).process_group(0);
            job.env("HUSH_HOME", home)
                .env("HUSH_BOARD", board.id.to_string())
                .env("HUSH_SESSION", session)
                .env("HUSH_ENTRY", seq.to_string());
            job.env_remove("ATOS_AGENT").spawn()
        };
        Ok(start())
    }
}

/// The mail is cut until its message fits, so that the message itself is always whole.
fn fit(mail: &mut Mail, message: impl Fn(&Mail) -> String) -> String {
    let mut made = message(mail);
    if made.len() > DISPATCHED_BYTES {
        mail.entry.abridge();
        made = message(mail);
    }
    made
}
