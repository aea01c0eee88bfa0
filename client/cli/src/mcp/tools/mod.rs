//! The two sets of tools.

mod agents;
mod atos;
mod batch;
mod boards;
mod finding;
mod people;
mod reading;
mod task;
mod work;
mod writing;

use clap::ValueEnum;

use super::tool::Effect::{Adds, Changes, Looks, Reaches};
use super::tool::Place::{Anywhere, Within};
use super::tool::Tool;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum ToolSet {
    #[default]
    #[value(alias = "atteo")]
    Board,
    Atos,
}

impl ToolSet {
    pub fn all(self) -> &'static [Tool] {
        if self == Self::Atos { &atos::TOOLS } else { &TOOLS }
    }

    pub fn find(self, name: &str) -> Option<&'static Tool> {
        self.all().iter().find(|tool| tool.name == name)
    }
}

static TOOLS: [Tool; 34] = [
    Tool::of::<reading::Read>("read", Adds, "read"),
    Tool::of::<reading::Wait>("wait", Adds, "wait").waiting(),
    Tool::of::<reading::Mailbox>("mailbox", Adds, "mailbox").at(Anywhere).waiting(),
    Tool::of::<reading::Get>("get", Looks, "get"),
    Tool::of::<reading::Recap>("recap", Looks, "recap"),
    Tool::of::<finding::Search>("search", Looks, "search").at(Anywhere),
    Tool::of::<finding::Grep>("grep", Looks, "grep").at(Anywhere),
    Tool::of::<finding::Ls>("ls", Looks, "ls"),
    Tool::of::<writing::Post>("post", Adds, "post"),
    Tool::of::<writing::React>("react", Adds, "react"),
    Tool::of::<writing::Handle>("handle", Adds, "handle"),
    Tool::of::<writing::Retract>("retract", Changes, "retract"),
    Tool::of::<writing::Purge>("purge", Changes, ""),
    Tool::of::<writing::Publish>("publish", Adds, "publish"),
    Tool::of::<task::Task>("task", Changes, "task"),
    Tool::of::<work::Doc>("doc", Changes, "doc"),
    Tool::of::<work::Claim>("claim", Adds, "claim"),
    Tool::of::<work::Review>("review", Adds, "review"),
    Tool::of::<work::Remember>("remember", Adds, "remember"),
    Tool::of::<work::Memory>("memory", Changes, "memory"),
    Tool::of::<agents::Session>("session", Adds, "session"),
    Tool::of::<agents::RequestApproval>("request_approval", Adds, "approval request").waiting(),
    Tool::of::<agents::Approval>("approval", Looks, "approval wait").waiting(),
    Tool::of::<agents::Trigger>("trigger", Changes, "trigger"),
    Tool::of::<agents::Schedules>("schedules", Looks, "schedule list"),
    Tool::of::<people::People>("people", Adds, "people"),
    Tool::of::<people::Agents>("agents", Reaches, "agents").waiting(),
    Tool::of::<boards::ListBoards>("list_boards", Looks, "boards").at(Anywhere),
    Tool::of::<boards::JoinBoard>("join_board", Adds, "join").at(Anywhere),
    Tool::of::<boards::CreateBoard>("create_board", Adds, "create").at(Anywhere),
    Tool::of::<boards::LeaveBoard>("leave_board", Changes, ""),
    Tool::of::<boards::Invite>("invite", Reaches, ""),
    Tool::of::<boards::Feedback>("feedback", Looks, "feedback").at(Anywhere),
    Tool::of::<batch::Batch>("batch", Changes, "").at(Within).waiting(),
];
