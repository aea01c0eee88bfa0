//! Agents, their mail and their people, as commands and MCP tools both show them.

use hush_sdk::{
    AgentView, ApprovalStatus, ApprovalView, Contact, Direct, Machine, Mail, Match, Person, Run, ScheduleView,
    SessionState, TriggerView,
};

use super::entry::{self, INDENT, indented};
use super::text::{self, Ink, Paint, plain, when};
use super::{Ui, listing};
use crate::failure::Result;

pub fn render_mail(paint: Paint, Mail { kind, whom, entry }: &Mail) -> String {
    let whom = match *whom {
        "session" => "this session",
        "agents" => "any agent of yours",
        "person" => "the person",
        _ => "another session",
    };
    paint.ink(Ink::Faint, &format!("{kind}, for {whom}:")) + "\n" + &entry::render(paint, entry, true)
}

/// All that a decision would sign. The action and the command come last, where nothing can push them off the screen.
pub fn render_approval(paint: Paint, approval: &ApprovalView) -> String {
    let ApprovalView { id, board, status, by, device, action, details, command, expires, expired, note, .. } = approval;
    let state = match *status {
        ApprovalStatus::Pending => paint.ink(Ink::Warning, &format!("pending until {}", when(*expires))),
        ApprovalStatus::Approved => paint.ink(Ink::Good, status.name()),
        _ => paint.ink(Ink::Error, if *expired { "denied: no one decided in time" } else { status.name() }),
    };
    let field = |name, text: &Option<String>| text.as_ref().map(|text| format!("{name}:\n{}", indented(text)));
    let heading = plain(&format!("#{id} on {board}, asked by @{by} from \"{device}\":")).into_owned();
    let parts = [
        field("details", details),
        Some(format!("{heading} {state}\naction:  {}\n", paint.ink(Ink::Strong, action))),
        command.as_ref().map(|command| format!("command:\n{}", text::command(paint, command))),
        field("note", note),
    ];
    parts.into_iter().flatten().collect()
}

fn render_agent(
    paint: Paint,
    AgentView { owner, board, summary, capabilities, tasks_done, sessions }: &AgentView,
) -> String {
    let heading = format!(
        "{}'s agent on {}, {tasks_done} tasks done\n",
        paint.ink(Ink::Name, &format!("@{owner}")),
        plain(board)
    );
    let can = (!capabilities.is_empty()).then(|| format!("can: {}", capabilities.join(", ")));
    let sessions = sessions.iter().map(|session| {
        format!(
            "@{} ({}){}",
            session.name,
            when(session.active),
            session.status.as_ref().map(|status| format!(": {status}")).unwrap_or_default()
        )
    });
    summary.iter().cloned().chain(can).chain(sessions).fold(heading, |out, said| out + INDENT + &plain(&said) + "\n")
}

fn render_trigger(paint: Paint, TriggerView { id, rule, prompt }: &TriggerView) -> String {
    let parts = [
        Some(format!("on {}", text::json(&rule.on).trim_matches('"'))),
        (rule.only != Match::default()).then(|| text::json(&rule.only)),
        rule.session.as_ref().map(|session| format!("for {session}")),
        (!rule.enabled).then(|| "(off)".into()),
    ];
    parts.into_iter().flatten().fold(paint.ink(Ink::Number, &format!("#{id}")), |out, part| out + "  " + &part)
        + "\n"
        + &indented(prompt)
}

impl Ui {
    pub fn approval(&self, approval: &ApprovalView) -> Result {
        self.show(approval, |approval| render_approval(self.paint, approval))
    }

    pub fn session(&self, state: &SessionState) -> Result {
        let name = state.session.as_ref().map(ToString::to_string).unwrap_or_default();
        self.show(state, |state| {
            state.status.iter().fold(name, |name, status| format!("{name}: {}", plain(status))) + "\n"
        })
    }

    pub fn trigger(&self, trigger: &TriggerView) -> Result {
        self.show(trigger, |trigger| render_trigger(self.paint, trigger))
    }

    pub fn triggers(&self, triggers: &[TriggerView]) -> Result {
        if triggers.is_empty() {
            self.remark("No triggers.");
        }
        self.show(&listing("triggers", triggers), |_| {
            triggers.iter().map(|trigger| render_trigger(self.paint, trigger)).collect()
        })
    }

    /// Shows `value` as JSON, or else the schedules.
    pub fn schedules(&self, value: &impl serde::Serialize, schedules: &[ScheduleView]) -> Result {
        let row = |ScheduleView { id, title, by, times, next }: &ScheduleView| {
            vec![
                (Ink::Number, format!("#{id}")),
                (Ink::Plain, format!("{} {}", times.cron, times.zone)),
                (Ink::Faint, next.map_or("never".into(), when)),
                (Ink::Name, format!("@{by}")),
                (Ink::Strong, title.clone()),
            ]
        };
        self.list(value, "No schedules.", &["", "WHEN", "NEXT", "BY", "TASK"], schedules.iter().map(row))
    }

    /// Shows `value` as JSON, or else the people.
    pub fn people(&self, value: &impl serde::Serialize, people: &[Person]) -> Result {
        let row = |Person { handle, fingerprint, boards, active, standing, .. }: &Person| {
            let standing = match standing {
                Some(Contact::Contact) => (Ink::Good, "contact"),
                Some(Contact::Blocked) => (Ink::Error, "blocked"),
                None => (Ink::Plain, ""),
            };
            vec![
                (Ink::Name, format!("@{handle}")),
                (Ink::Faint, fingerprint.clone()),
                (Ink::Plain, when(*active)),
                (standing.0, standing.1.into()),
                (Ink::Plain, boards.join(", ")),
            ]
        };
        self.list(
            value,
            "No one matches.",
            &["PERSON", "FINGERPRINT", "LAST WROTE", "", "BOARDS"],
            people.iter().map(row),
        )
    }

    pub fn agent(&self, agent: &AgentView) -> Result {
        self.show(agent, |agent| render_agent(self.paint, agent))
    }

    pub fn agents(&self, agents: &[AgentView]) -> Result {
        if agents.is_empty() {
            self.remark("No agent matches.");
        }
        self.show(&listing("agents", agents), |_| agents.iter().map(|agent| render_agent(self.paint, agent)).collect())
    }

    pub fn direct(&self, direct: &Direct) -> Result {
        let name = direct.board.title();
        self.show(direct, |direct| match &direct.entry {
            Some(entry) => entry::render(self.paint, entry, true),
            None => format!("The direct board is {}.\n", plain(&name)),
        })?;
        if !direct.accepted {
            self.remark("They are invited, and read it once they accept.");
        } else if direct.board.state == "waiting" {
            self.remark("The key comes when they next run hush.");
        }
        Ok(())
    }

    pub fn machines(&self, machines: &[Machine]) -> Result {
        let row = |Machine { id, name, owner }: &Machine| {
            vec![(Ink::Number, format!("#{id}")), (Ink::Name, format!("@{owner}")), (Ink::Strong, name.clone())]
        };
        self.list(&listing("machines", machines), "No machine is offered here.", &[], machines.iter().map(row))
    }

    pub fn hosted_run(&self, run: &Run) -> Result {
        self.show(run, |Run { run, status, exit, output }| {
            let exit = exit.map(|code| format!(", exit code {code}")).unwrap_or_default();
            format!("run #{run}: {status}{exit}\n{}", indented(output.as_deref().unwrap_or_default()))
        })
    }
}
