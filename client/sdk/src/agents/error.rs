//! What can go wrong for agents and their people, and the next step for each.

use std::path::PathBuf;

use crate::{Advice, Outcome};

#[derive(Debug, thiserror::Error)]
pub enum AgentError {
    #[error("that needs a session")]
    NoSession,
    #[error("a dispatched run keeps its name")]
    Dispatched,
    #[error("the name {0} is in use")]
    NameTaken(String),
    #[error("this session holds #{0}, and another name could not keep it")]
    Holding(u64),
    #[error("there is no approval #{0} of yours")]
    NoSuchApproval(u64),
    #[error("#{seq} is {status} already")]
    Decided { seq: u64, status: &'static str },
    #[error("#{0} is still waiting for its person")]
    Pending(u64),
    #[error("run #{0} was approved, and no result came")]
    Lost(u64),
    #[error("run #{0} is not done yet")]
    Unfinished(u64),
    #[error("#{seq} was denied{}", if *expired { ", since no one decided in time" } else { "" })]
    Denied { seq: u64, expired: bool },
    #[error("the trigger cannot be set: {0}")]
    BadTrigger(&'static str),
    #[error("the schedule cannot be read: {0}")]
    BadSchedule(String),
    #[error("there are {limit} {what} already")]
    TooMany { what: &'static str, limit: usize },
    #[error("you share no board with anyone called {0}")]
    NoSuchPerson(String),
    #[error("several people could be meant: {}", .0.join(", "))]
    WhichPerson(Vec<String>),
    #[error("you have blocked @{0}")]
    Blocked(String),
    #[error("you have no direct board with @{0} that this agent can use")]
    NoDirectBoard(String),
    #[error("no invitation to \"{0}\" is waiting")]
    NoSuchInvitation(String),
    #[error("several invitations could be meant: {}", .0.join(", "))]
    WhichInvitation(Vec<String>),
    #[error("\"{0}\" is not an email address")]
    BadAddress(String),
    #[error("the mail program, {program}, {cause}")]
    Mailer { program: String, cause: String },
    #[error("no one machine called {0} is offered on this board")]
    NoSuchHost(String),
    #[error("`hush {0}` is running in this home already")]
    Running(&'static str),
    #[error("could not run {program}: {cause}")]
    CannotStart { program: String, cause: String },
    #[error("{path} is not a configuration that can be added to: {cause}")]
    BadConfig { path: PathBuf, cause: String },
    #[error("that is not a lifecycle event")]
    BadEvent,
}

impl AgentError {
    pub(crate) fn advice(&self) -> Advice {
        use Outcome::{Failed, NotAllowed, Refused, Usage, Waiting};
        let (code, outcome, hint) = match self {
            Self::NoSession => ("no_session", Usage, "name one with --session or HUSH_SESSION"),
            Self::Dispatched => ("dispatched", Refused, "say what it does with `hush session status`"),
            Self::NameTaken(_) => ("name_taken", Refused, "choose another; `hush get sessions` lists those in use"),
            Self::Holding(_) => ("holding", Refused, "finish or release it first"),
            Self::NoSuchApproval(_) => {
                ("no_such_approval", Failed, "`hush approval list` shows them, with their boards")
            }
            Self::Decided { .. } => ("decided", Refused, "its agent can ask again"),
            Self::Pending(_) => {
                ("pending", Waiting, "do not act yet; they decide with `hush approval approve N` or `deny N`")
            }
            Self::Lost(_) => ("run_lost", Failed, "ask its machine's owner whether it ran"),
            Self::Unfinished(_) => ("run_unfinished", Waiting, "`hush agents run HOST --run N` waits for it again"),
            Self::Denied { .. } => ("approval_denied", NotAllowed, "do not do it"),
            Self::BadTrigger(_) => ("bad_trigger", Failed, "`hush trigger add --help` says what each takes"),
            Self::BadSchedule(_) => (
                "bad_schedule",
                Failed,
                "give five fields such as \"0 9 * * MON-FRI\", and a zone such as Europe/Paris",
            ),
            Self::TooMany { .. } => ("too_many", Failed, "remove one first"),
            Self::NoSuchPerson(_) => {
                ("no_such_person", Failed, "`hush people` lists whom you know; anyone else needs `hush invite`")
            }
            Self::WhichPerson(_) => ("which_member", Failed, "name one as ~FINGERPRINT"),
            Self::Blocked(_) => ("blocked", NotAllowed, "`hush people forget NAME` undoes that"),
            Self::NoDirectBoard(_) => ("no_direct_board", NotAllowed, "a person opens one with `hush dm NAME`"),
            Self::NoSuchInvitation(_) => ("no_such_invitation", Failed, "`hush boards` lists them"),
            Self::WhichInvitation(_) => ("which_invitation", Failed, "name one by its id"),
            Self::BadAddress(_) => ("bad_address", Failed, "give one such as name@example.org"),
            Self::Mailer { .. } => (
                "mailer",
                Failed,
                "set HUSH_MAILER to a command that reads a message, such as `msmtp -t`, or leave out --email",
            ),
            Self::NoSuchHost(_) => {
                ("no_such_host", Failed, "`hush agents machines` lists them; its number tells one from another")
            }
            Self::Running(_) => ("already_running", Refused, "stop that one first"),
            Self::CannotStart { .. } => ("cannot_run", Failed, "no mail was taken; correct the command"),
            Self::BadConfig { .. } => {
                ("bad_config", Failed, "nothing was changed; mend that file, or name another with --config")
            }
            Self::BadEvent => {
                ("bad_event", Failed, r#"give JSON such as {"event": "run.after", "payload": {"success": true}}"#)
            }
        };
        Advice::new(code, outcome, hint)
    }
}
