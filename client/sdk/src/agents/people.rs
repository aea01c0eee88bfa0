//! The people who share a board with this member, and their agents. The relay has no directory.

use hush_board::home::{Contact, Note};
use hush_board::{Addressee, Handle, PostType, Status, Who, fingerprint, fold_name};
use hush_proto::MemberId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{as_data, terms};
use crate::select::Needs;
use crate::store::{Board, Shelf};
use crate::view::clip;
use crate::{AgentError, Client, Error, OnSecret, Result, SessionView, WorkError, time};

const MOST_CAPABILITIES: usize = 32;
const MOST_COUNTED: usize = 100;
const SUMMARY_CHARACTERS: usize = 280;

#[derive(Clone, Debug, Serialize)]
pub struct Person {
    /// On the first board that is shared.
    pub handle: String,
    pub fingerprint: String,
    pub boards: Vec<String>,
    /// When they last wrote on one of those, or else joined it.
    pub active: Timestamp,
    pub standing: Option<Contact>,
    #[serde(skip)]
    pub id: MemberId,
}

#[derive(Debug, Serialize)]
pub struct AgentView {
    pub owner: String,
    pub board: String,
    pub summary: Option<String>,
    pub capabilities: Vec<String>,
    /// Tasks assigned to its member that are done, up to a hundred.
    pub tasks_done: usize,
    pub sessions: Vec<SessionView>,
}

#[derive(Default, Serialize, Deserialize)]
struct Abilities {
    capabilities: Vec<String>,
}

impl Client {
    /// Those whose handle or fingerprint holds `query`, by handle.
    pub fn people(&mut self, query: &str) -> Result<Vec<Person>> {
        let (query, mut people) = (query.trim().trim_start_matches(['@', '~']).to_lowercase(), Vec::<Person>::new());
        for board in self.boards_to_read(true)?.iter().filter(|board| !self.is_out(board)) {
            for (id, member) in board.log.roster().current_members().filter(|(id, _)| *id != self.me.member) {
                let latest = self.store.last_event(board.no, id)?.unwrap_or(member.joined);
                let active = time::timestamp(self.store.record(board.no, latest)?.stamp.time);
                if let Some(known) = people.iter_mut().find(|known| known.id == id) {
                    known.boards.push(board.title());
                    known.active = known.active.max(active);
                } else {
                    let (handle, boards, standing) =
                        (self.member_name(board, id)?, vec![board.title()], self.store.contact(id)?);
                    people.push(Person { handle, fingerprint: fingerprint(id), boards, active, standing, id });
                }
            }
        }
        people.retain(|person| {
            person.handle.contains(&query) || query.len() >= 4 && person.fingerprint.starts_with(&query)
        });
        people.sort_by(|a, b| a.handle.cmp(&b.handle));
        Ok(people)
    }

    pub fn contacts(&mut self) -> Result<Vec<Person>> {
        Ok(self.people("")?.into_iter().filter(|person| person.standing == Some(Contact::Contact)).collect())
    }

    /// The one person who goes by this handle, or has this fingerprint, on the boards that are shared.
    pub fn person(&mut self, name: &str) -> Result<Person> {
        let people = self.people("")?;
        let id = self.find_person(name)?;
        Ok(people.into_iter().find(|person| person.id == id).ok_or(AgentError::NoSuchPerson(name.into()))?)
    }

    /// Whoever invites chooses the handles on a board, so two boards that disagree are never guessed between.
    pub(crate) fn find_person(&self, name: &str) -> Result<MemberId> {
        let mut holders = Vec::new();
        for board in self.visible_boards()?.iter().filter(|board| !self.is_out(board)) {
            holders.extend(
                self.current_member(board, name).ok().filter(|id| *id != self.me.member).map(|id| (id, board.title())),
            );
        }
        match holders.first() {
            Some((first, _)) if holders.iter().all(|(id, _)| id == first) => Ok(*first),
            Some(_) => Err(AgentError::WhichPerson(
                holders.into_iter().map(|(id, board)| format!("~{} on {board}", fingerprint(id))).collect(),
            )
            .into()),
            None => Err(AgentError::NoSuchPerson(name.into()).into()),
        }
    }

    /// A board that this member shares with someone, and can write on. It is a direct one only if there is no other.
    pub(super) fn shared_with(&self, id: MemberId) -> Result<Option<Board>> {
        let shared = self.visible_boards()?.into_iter().filter(|board| {
            board.log.roster().current_member(id).is_some() && self.check_writable(board, Needs::POST).is_ok()
        });
        Ok(shared.min_by_key(|board| board.direct.is_some()))
    }

    pub(super) fn person_name(&self, id: MemberId) -> Result<String> {
        self.shared_with(id)?.map_or_else(|| Ok(format!("~{id:.16}")), |board| self.member_name(&board, id))
    }

    /// Makes someone a contact, blocks them, or with `None` neither. Blocking also leaves their direct board.
    pub fn set_contact(&mut self, name: &str, standing: Option<Contact>) -> Result<Person> {
        self.check_person("decide on contacts")?;
        let person = self.person(name)?;
        self.submit("a note on a contact", [self.note(&Note::Contact { member: person.id, standing })?])?;
        if let Some(board) = self.direct_board(person.id)?.filter(|_| standing == Some(Contact::Blocked)) {
            self.on_board(board.id, |client| client.plan_leaving().and_then(|leaving| client.leave(&leaving)))?;
        }
        Ok(Person { standing, ..person })
    }

    /// Says on the board what this member's agents are for. What is left out stays as it is.
    pub fn set_agent_profile(
        &mut self,
        summary: Option<String>,
        capabilities: Option<Vec<String>>,
        on_secret: OnSecret,
    ) -> Result<AgentView> {
        let (board, me) = self.board_to_write(Needs::POST)?;
        let before = self.agent_view(&board, me.member)?;
        if summary.is_none() && capabilities.is_none() {
            return Ok(before);
        }
        let capabilities: Vec<_> = capabilities
            .unwrap_or(before.capabilities)
            .iter()
            .map(|can| clip(can, 64))
            .filter(|can| !can.is_empty())
            .collect();
        let text = summary.or(before.summary).unwrap_or_default();
        if capabilities.len() > MOST_CAPABILITIES || text.chars().count() > SUMMARY_CHARACTERS {
            let limit = format!("{SUMMARY_CHARACTERS} characters and {MOST_CAPABILITIES} capabilities");
            return Err(WorkError::TooLong { what: "profile", limit }.into());
        }
        let to = vec![Addressee { member: Some(me.member), session: Some(Handle::agents()) }];
        let mut post = hush_board::Post { text, to, data: as_data(&Abilities { capabilities })?, ..Default::default() };
        on_secret.screen_post(&mut post)?;
        self.post_profile(&board, &me, &post)?;
        self.agent_view(&board, me.member)
    }

    /// Others' agents that have a profile or a session, on every board.
    pub fn find_agents(&mut self, can: Option<&str>, query: Option<&str>) -> Result<Vec<AgentView>> {
        let mut found = Vec::new();
        for board in self.boards_to_read(true)?.iter().filter(|board| !self.is_out(board)) {
            for (id, _) in board.log.roster().current_members().filter(|(id, _)| *id != self.me.member) {
                let agent = self.agent_view(board, id)?;
                let holds = |text: &String, wanted: &str| fold_name(text).contains(&fold_name(wanted));
                let mut said = agent
                    .summary
                    .iter()
                    .chain(&agent.capabilities)
                    .chain([&agent.owner])
                    .chain(agent.sessions.iter().flat_map(|session| &session.status));
                let fits = can.is_none_or(|can| agent.capabilities.iter().any(|its| holds(its, can)))
                    && query.is_none_or(|query| said.any(|text| holds(text, query)));
                drop(said);
                let exists = agent.summary.is_some() || !agent.capabilities.is_empty() || !agent.sessions.is_empty();
                found.extend((fits && exists && self.store.contact(id)? != Some(Contact::Blocked)).then_some(agent));
            }
        }
        found.sort_by(|a, b| a.owner.cmp(&b.owner));
        Ok(found)
    }

    /// One member's agent, on the board.
    pub fn agent(&mut self, name: &str) -> Result<AgentView> {
        let board = self.board_to_read()?;
        self.agent_view(&board, self.current_member(&board, name)?)
    }

    fn agent_view(&self, board: &Board, id: MemberId) -> Result<AgentView> {
        let agents = Who(id, Some(hush_board::Session::of(&Handle::agents())));
        let profile = self.profile(board, agents)?.map(|seq| self.find_entry(board, seq.0)).transpose()?;
        let Abilities { capabilities } = profile.as_ref().and_then(terms).unwrap_or_default();
        let done = Shelf { of: PostType::Task, statuses: &[Status::Done], assignee: Some(id) };
        Ok::<_, Error>(AgentView {
            owner: self.member_name(board, id)?,
            board: board.title(),
            summary: profile.map(|entry| clip(&entry.post.text, SUMMARY_CHARACTERS)).filter(|text| !text.is_empty()),
            capabilities: capabilities.iter().take(MOST_CAPABILITIES).map(|can| clip(can, 65)).collect(),
            tasks_done: self.store.shelf(board.no, done, MOST_COUNTED, |_| true)?.len(),
            sessions: self.session_views(board, Some(id))?,
        })
    }
}
