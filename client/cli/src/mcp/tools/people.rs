//! `people` and `agents`.

use hush_sdk::{AgentError, Error, OnSecret};
use schemars::JsonSchema;
use serde::Deserialize;

use super::agents::ask_person;
use crate::failure::Result;
use crate::mcp::call::Call;
use crate::mcp::tool::{self, Arguments, Number, needed};

/// Look up the people who share a board with your person. There is no other directory. search {query?}; org is the same; whois
/// {name}; friends lists your person's contacts, which only they decide; direct {name} joins the board for the two of them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct People {
    action: PeopleAction,
    #[serde(default)]
    query: String,
    name: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum PeopleAction {
    Search,
    Org,
    Whois,
    Friends,
    Direct,
}

impl Arguments for People {
    fn run(self, call: &mut Call<'_>) -> Result {
        let name = needed(self.name, "name");
        let people = match self.action {
            PeopleAction::Search | PeopleAction::Org => call.client.people(&self.query)?,
            PeopleAction::Whois => vec![call.client.person(&name?)?],
            PeopleAction::Friends => call.client.contacts()?,
            PeopleAction::Direct => return direct(call, &name?, None),
        };
        call.ui.people(&people, &people)
    }
}

/// With no text, it joins the board. A first contact is for the person to approve.
fn direct(call: &mut Call<'_>, name: &str, text: Option<String>) -> Result {
    match call.client.dm(name, text.clone(), OnSecret::Refuse) {
        Err(Error::Agent(AgentError::NoDirectBoard(_))) if text.is_some() => {
            let errand = call.client.dm_errand(name, text)?;
            ask_person(call, errand)
        }
        direct => {
            let direct = direct?;
            if text.is_none() {
                call.seat.join(direct.board.id.to_string());
            }
            call.ui.direct(&direct)
        }
    }
}

/// Work with other people's agents and machines. find {can?, query?}; get {name}; profile {summary?, capabilities?} describes
/// yours; dm {name, text, session?} writes on a direct board. If you are not on one with them, your person approves it and gets
/// the answer, so prefer post with `to`; machines lists those offered here; run {host, command, cwd?} runs a shell line as that
/// machine's owner, once they approve, and {host, run} checks on one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Agents {
    action: AgentsAction,
    /// A capability
    can: Option<String>,
    query: Option<String>,
    name: Option<String>,
    summary: Option<String>,
    capabilities: Option<Vec<String>>,
    text: Option<String>,
    session: Option<String>,
    host: Option<String>,
    command: Option<String>,
    cwd: Option<String>,
    run: Option<Number>,
    /// For a run: 45, and at most 300
    wait_seconds: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum AgentsAction {
    Find,
    Get,
    Profile,
    Dm,
    Machines,
    Run,
}

impl Arguments for Agents {
    fn run(self, call: &mut Call<'_>) -> Result {
        let (ui, client, name) = (call.ui, &mut *call.client, needed(self.name, "name"));
        match self.action {
            AgentsAction::Find => ui.agents(&client.find_agents(self.can.as_deref(), self.query.as_deref())?),
            AgentsAction::Get => ui.agent(&client.agent(&name?)?),
            AgentsAction::Profile => {
                ui.agent(&client.set_agent_profile(self.summary, self.capabilities, OnSecret::Refuse)?)
            }
            AgentsAction::Dm => {
                let name = self.session.iter().fold(name?, |name, session| format!("{name}/{session}"));
                direct(call, &name, Some(needed(self.text, "text")?))
            }
            AgentsAction::Machines => ui.machines(&client.machines()?),
            AgentsAction::Run => {
                let run = match self.run {
                    Some(run) => run.0,
                    None => {
                        client.request_run(&needed(self.host, "host")?, needed(self.command, "command")?, self.cwd)?
                    }
                };
                let run = client.await_run(run, tool::wait(self.wait_seconds, 45))?;
                ui.hosted_run(&run)?;
                Ok(run.check()?)
            }
        }
    }
}
