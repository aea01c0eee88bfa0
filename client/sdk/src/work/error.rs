//! What can go wrong with shared work, and the next step for each.

use std::path::PathBuf;

use crate::{Advice, EntryView, HoldView, Outcome};

#[derive(Debug, thiserror::Error)]
pub enum WorkError {
    /// They have now been shown, so the same post goes through if there are no `more`.
    #[error("nothing was posted: first look at {}", numbers(entries))]
    Unread { entries: Vec<EntryView>, more: bool },
    #[error("#{} is at v{}, and this was not written against that version", .0.seq, .0.work.version.unwrap_or(1))]
    Conflict(Box<EntryView>),
    #[error("#{seq} is taken: {holder}")]
    Held { seq: u64, holder: HoldView },
    #[error("no one is on #{0}")]
    NotHeld(u64),
    #[error("#{seq} is already {status}{}", by.as_ref().map(|by| format!(", by @{by}")).unwrap_or_default())]
    Closed { seq: u64, status: &'static str, by: Option<String> },
    #[error("#{seq} is your own {is}")]
    Own { seq: u64, is: &'static str },
    #[error("#{seq} is no {wanted}: its type is {is}")]
    NotA { seq: u64, wanted: &'static str, is: &'static str },
    #[error("that cannot be done to #{seq}, whose type is {is}")]
    Unfit { seq: u64, is: &'static str },
    #[error("a task cannot be under itself, or under more than 64 others")]
    Circular,
    #[error("#{0} has all the evidence that a claim can hold")]
    TooMuchEvidence(u64),
    #[error("the {what} is over the limit of {limit}")]
    TooLong { what: &'static str, limit: String },
    #[error("an own entry cannot resolve, supersede or depend on what the whole board reads")]
    OwnActs,
    #[error("that takes one member or session, not everyone")]
    NotOne,
    #[error("several sessions could be meant: {}", .0.join(", "))]
    WhichSession(Vec<String>),
    #[error("nothing to change was given")]
    NoChange,

    #[error("there is no {what} \"{name}\"")]
    NoSuchName { what: &'static str, name: String },
    #[error("#{seq} has no version {version} that can be read")]
    NoSuchVersion { seq: u64, version: u32 },
    #[error("the text to replace is in #{seq} {times} times, and must be there once")]
    NotUnique { seq: u64, times: usize },
    #[error("no item of #{0}'s checklist holds that text")]
    NoSuchItem(u64),
    #[error("several items could be meant: {}", .0.join("; "))]
    WhichItem(Vec<String>),
    #[error("that item ticks itself, since the work that it names is done")]
    TicksItself,
    #[error("#{0} has versions, which anyone may add to")]
    Versioned(u64),
    #[error("an earlier line has the same name")]
    NamedTwice,
    #[error("others wrote versions of #{0}")]
    SharedPurge(u64),
    #[error("the steps cannot be read: {0}")]
    BadSteps(String),
    #[error("\"{0}\" is not an http or https address")]
    BadUrl(String),

    #[error("that needs git, and a folder in a git repository")]
    NoRepository,
    #[error("git failed: {0}")]
    Git(String),
    #[error("this repository does not have the commit {0}")]
    NoSuchCommit(String),
    #[error("this repository has no origin/main to compare with")]
    NoMain,
    #[error("the hook cannot go in {path}: {cause}")]
    HookPlace { path: PathBuf, cause: &'static str, line: String },
    #[error("#{0} has no check")]
    NoCheck(u64),
    #[error("there is no sandbox to run the check in: {0}")]
    NoSandbox(String),
    #[error("{0} holds, or is part of, what a check must not reach")]
    Exposes(PathBuf),
    #[error("the check gave no verdict: {0}")]
    NoVerdict(String),
}

fn numbers(entries: &[EntryView]) -> String {
    entries.iter().map(|entry| format!("#{}", entry.seq)).collect::<Vec<_>>().join(", ")
}

impl WorkError {
    pub(crate) fn advice(&self) -> Advice {
        use Outcome::{Failed, NotAllowed, Refused, Usage};
        let (code, outcome, hint) = match self {
            Self::Unread { more: false, .. } => ("unread", Refused, "if your post still fits, run the command again"),
            Self::Unread { .. } => ("unread", Refused, "there is more: `hush read`, then post again if it still fits"),
            Self::Conflict(current) => {
                let hint = match current.work.version {
                    Some(version) => {
                        format!("merge your change into its current text, and pass --base-version {version}")
                    }
                    None => "read it again, and give your verdict on what it now says".into(),
                };
                return Advice::new("stale_version", Refused, hint);
            }
            Self::Held { .. } => ("already_claimed", Refused, "leave it to them, or ask them to release it"),
            Self::NotHeld(_) => ("not_held", Refused, "there is nothing to release"),
            Self::Closed { .. } => (
                "already_closed",
                Refused,
                "`hush get` shows how; a task reopens with `hush task update N --status todo`",
            ),
            Self::Own { is: "claim", .. } => {
                ("own_claim", NotAllowed, "another member must verify it; `hush check` gives them a command to run")
            }
            Self::Own { .. } => ("own_work", NotAllowed, "another member, or another of your sessions, must judge it"),
            Self::NotA { .. } | Self::Unfit { .. } => ("wrong_entry", Failed, "check the number with `hush get`"),
            Self::Circular => ("circular", Failed, "choose another parent, or 0 for none"),
            Self::TooMuchEvidence(_) => ("too_much_evidence", Failed, "reply to it instead, or retract older evidence"),
            Self::TooLong { .. } => ("too_large", Failed, "nothing was sent; shorten it"),
            Self::OwnActs => ("own_acts", Failed, "leave that option out, or pass --public"),
            Self::NotOne => ("not_one", Failed, "name someone from `hush members` or `hush get sessions`"),
            Self::WhichSession(_) => ("which_session", Failed, "name it in full, as MEMBER/SESSION"),
            Self::NoChange => ("usage", Usage, "add --help to the command to see what it takes"),
            Self::NoSuchName { what: "setting", .. } => ("no_such_setting", Failed, "`hush config list` shows them"),
            Self::NoSuchName { what: "SOP", .. } => ("no_such_sop", Failed, "`hush sop list` shows them"),
            Self::NoSuchName { what: "trigger", .. } => ("no_such_trigger", Failed, "`hush trigger list` shows them"),
            Self::NoSuchName { what: "path", .. } => ("no_such_path", Failed, "`hush ls` shows the tree"),
            Self::NoSuchName { .. } => {
                ("no_such_document", Failed, "`hush doc list` shows them; `hush doc write NAME` makes one")
            }
            Self::NoSuchVersion { .. } => {
                ("no_such_version", Failed, "`hush doc history` or `hush task history` lists them")
            }
            Self::NotUnique { times: 0, .. } => {
                ("no_match", Refused, "nothing was changed; read it again, and copy the text exactly")
            }
            Self::NotUnique { .. } => ("many_matches", Refused, "nothing was changed; give more of the text around it"),
            Self::NoSuchItem(_) => ("no_such_item", Failed, "`hush task get` shows it; an item starts with `- [ ]`"),
            Self::WhichItem(_) => ("which_item", Failed, "give more of its text"),
            Self::TicksItself => ("ticks_itself", Refused, "reopen that work, or edit the item"),
            Self::Versioned(_) => ("versioned", Failed, "use `hush task edit`, `hush doc edit` or `hush config set`"),
            Self::NamedTwice => ("named_twice", Failed, "keep one of the two"),
            Self::SharedPurge(_) => {
                ("not_yours", NotAllowed, "an owner can purge all of it, and you your own versions, with --version V")
            }
            Self::BadSteps(_) => (
                "bad_steps",
                Failed,
                r#"give a JSON list such as [{"title": "Check", "commands": ["ls"], "guidance": "…"}]"#,
            ),
            Self::BadUrl(_) => ("bad_url", Failed, "give the whole address, from https://"),
            Self::NoRepository => ("no_repository", Failed, "install git, and run this in the repository"),
            Self::Git(_) => ("git", Failed, "nothing was sent; check that the repository has commits, and the range"),
            Self::NoSuchCommit(_) => {
                ("no_such_commit", Failed, "run `git fetch`, or go to the repository that it is about")
            }
            Self::NoMain => ("no_main", Failed, "run `git fetch origin`, or `git remote set-head origin --auto`"),
            Self::HookPlace { line, .. } => {
                return Advice::new(
                    "hook_place",
                    Failed,
                    format!("nothing was changed; have your pre-push hook pass its input to: {line}"),
                );
            }
            Self::NoCheck(_) => {
                ("no_check", Failed, "ask its author for one, or check it yourself and run `hush claim verify`")
            }
            Self::NoSandbox(_) => {
                ("no_sandbox", Failed, "nothing was run; on Linux, install bubblewrap and allow user namespaces")
            }
            Self::Exposes(_) => {
                ("exposes", NotAllowed, "nothing was run; give --allow a narrower folder, such as a toolchain's")
            }
            Self::NoVerdict(_) => {
                ("no_verdict", Failed, "nothing was posted; --allow DIR lends it a toolchain, and --timeout more time")
            }
        };
        Advice::new(code, outcome, hint)
    }
}
