//! Triggers, which put a prompt in a member's own mailbox when something happens on a board.

use hush_board::{
    Act, Deed, Detail, Entry, Fields, Handle, Kind, Post, PostType, Private, Ref, Session, State, Status, Work,
    fold_name,
};
use hush_proto::{DeviceId, Seq, Time};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::schedule::Times;
use super::{as_data, terms};
use crate::client::derived_op;
use crate::limits::{MISSED_TRIGGER, TRIGGERS};
use crate::select::Needs;
use crate::store::{Board, Shelf};
use crate::{AgentError, Client, Error, Result, WorkError};

const PAGE: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum On {
    Entry,
    Question,
    Mention,
    Change,
    /// A task is created, or its status changes.
    Task,
    /// One of this member's approvals is decided.
    Approval,
    /// Each day, at a time.
    Schedule,
}

impl std::str::FromStr for On {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::IntoDeserializer::into_deserializer(name.trim().to_lowercase()))
    }
}

/// Narrows what fires a trigger. All that is given must hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Match {
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub entry_type: Option<String>,
    /// In the title or the text, in any case. A task's label is a word there.
    #[serde(alias = "label", skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// A member or session whom it is addressed to, or mentions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mention: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<u64>,
    /// `HH:MM`, in UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    pub on: On,
    #[serde(rename = "match", default)]
    pub only: Match,
    /// The session that it wakes. With none, any agent of the member's.
    pub session: Option<Handle>,
    pub enabled: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct TriggerView {
    pub id: u64,
    #[serde(flatten)]
    pub rule: Rule,
    pub prompt: String,
}

#[derive(Clone, Debug, Default)]
pub struct TriggerUpdate {
    pub enabled: Option<bool>,
    pub prompt: Option<String>,
    pub only: Option<Match>,
}

impl Match {
    fn daily(&self) -> Option<Times> {
        let time = jiff::civil::Time::strptime("%H:%M", self.at.as_ref()?.trim()).ok()?;
        Some(Times { cron: format!("{} {} * * *", time.minute(), time.hour()), zone: "UTC".into() })
    }
}

impl Client {
    pub fn add_trigger(&mut self, rule: Rule, prompt: String) -> Result<TriggerView> {
        let (board, _) = self.board_to_write(Needs::CONTEST)?;
        if self.triggers_on(&board)?.len() >= TRIGGERS {
            return Err(AgentError::TooMany { what: "triggers", limit: TRIGGERS }.into());
        }
        self.set_trigger(&board, None, rule, prompt)
    }

    pub fn update_trigger(
        &mut self,
        id: u64,
        TriggerUpdate { enabled, prompt, only }: TriggerUpdate,
    ) -> Result<TriggerView> {
        let (board, _) = self.board_to_write(Needs::CONTEST)?;
        let TriggerView { rule, prompt: before, .. } = self.find_trigger(&board, id)?;
        let rule = Rule { enabled: enabled.unwrap_or(rule.enabled), only: only.unwrap_or(rule.only), ..rule };
        self.set_trigger(&board, Some(Seq(id)), rule, prompt.unwrap_or(before))
    }

    pub fn remove_trigger(&mut self, id: u64) -> Result<TriggerView> {
        let (board, _) = self.board_to_write(Needs::POST)?;
        let removed = self.find_trigger(&board, id)?;
        self.withdraw(&board, Seq(id)).map(|_| removed)
    }

    /// This member's, oldest first.
    pub fn triggers(&mut self) -> Result<Vec<TriggerView>> {
        let board = self.board_to_read()?;
        Ok(self.triggers_on(&board)?.into_iter().rev().map(|(view, _)| view).collect())
    }

    fn set_trigger(&mut self, board: &Board, earlier: Option<Seq>, rule: Rule, prompt: String) -> Result<TriggerView> {
        let only = &rule.only;
        if prompt.trim().is_empty() {
            return Err(Error::Empty("prompt"));
        } else if (rule.on == On::Schedule) != only.daily().is_some() || rule.on != On::Schedule && only.at.is_some() {
            return Err(AgentError::BadTrigger(
                "`at` is a time such as 09:30, and goes with a schedule, which needs it",
            )
            .into());
        } else if rule.on != On::Task && (only.status.is_some() || only.assignee.is_some() || only.task.is_some()) {
            return Err(AgentError::BadTrigger("`status`, `assignee` and `task` go with a trigger on tasks").into());
        }
        only.entry_type.as_deref().map(str::parse::<PostType>).transpose()?;
        only.status.as_deref().map(Status::of_task).transpose()?;
        [&only.mention, &only.assignee].into_iter().try_for_each(|name| self.who(board, name.as_deref()).map(drop))?;

        let post = Post { text: prompt.clone(), data: as_data(&rule)?, ..Post::default() };
        let private = Private { reply: earlier.map(Ref::Seq), deed: Some(Deed::Rule), ..Private::default() };
        let seq = self.send_private(board, "your trigger", private, post, self.own_agents(board))?;
        Ok(TriggerView { id: earlier.unwrap_or(seq).0, rule, prompt })
    }

    /// A trigger is there to wake them, so they read it.
    fn own_agents(&self, board: &Board) -> Vec<DeviceId> {
        let mine = board.log.roster().member(self.me.member).into_iter().flat_map(|me| me.devices.live());
        mine.filter(|(_, device)| device.kind.is_agent()).map(|(id, _)| id).take(crate::limits::AGENTS_TOLD).collect()
    }

    fn find_trigger(&self, board: &Board, id: u64) -> Result<TriggerView> {
        let found = self.triggers_on(board)?.into_iter().find(|(view, _)| view.id == id);
        Ok(found.ok_or(WorkError::NoSuchName { what: "trigger", name: id.to_string() })?.0)
    }

    fn triggers_on(&self, board: &Board) -> Result<Vec<(TriggerView, Work)>> {
        let shelf = Shelf { of: PostType::Trigger, statuses: &[Status::Current], assignee: Some(self.me.member) };
        let mut triggers = Vec::new();
        for (seq, work) in self.store.shelf(board.no, shelf, TRIGGERS, |work| work.detail != Detail::None)? {
            let Detail::Trigger { rule, .. } = work.detail else { continue };
            let entry = self.find_entry(board, rule.0)?;
            triggers.extend(terms(&entry).map(|rule| (TriggerView { id: seq.0, rule, prompt: entry.post.text }, work)));
        }
        Ok(triggers)
    }

    /// Saves what this member's triggers have to say, and gives the next time that one is set for. Every
    /// device of theirs comes to the same operation ids, so each firing counts once.
    pub(super) fn fire_triggers(&self, board: &Board) -> Result<Option<Time>> {
        let (now, mut soonest) = (self.stamp_time(board), Vec::new());
        for (trigger, work) in self.triggers_on(board)?.into_iter().filter(|(trigger, _)| trigger.rule.enabled) {
            let (id, Detail::Trigger { rule, since, fired }) = (Seq(trigger.id), work.detail) else { continue };
            if let Some(clock) = trigger.rule.only.daily().map(|times| times.clock()).transpose()? {
                let set = self.store.record(board.no, rule)?.stamp.time;
                let (due, next) = clock.due(fired.last().map_or(set, |last| set.max(*last)), now, MISSED_TRIGGER);
                due.map(|due| self.fire(board, &trigger, Seq(0), due.0, "its time of day".into())).transpose()?;
                soonest.extend(next);
                continue;
            }
            let watched = self.store.watched(board.no, id)?.max(since);
            if watched < board.applied {
                let oldest = self.store.first_since(board.no, board.applied, now.minus(MISSED_TRIGGER))?;
                let causes =
                    self.causes(board, &trigger.rule, watched.next().max(oldest), Detail::fires_left(&fired, now))?;
                self.store.write(|| {
                    causes.into_iter().try_for_each(|(event, entry)| {
                        self.fire(board, &trigger, event, event.0, format!("#{entry}"))
                    })?;
                    self.store.set_watched(board.no, id, board.applied)
                })?;
            }
        }
        Ok(soonest.into_iter().min())
    }

    fn fire(&self, board: &Board, trigger: &TriggerView, cause: Seq, key: u64, why: String) -> Result<()> {
        let to = Session::of(trigger.rule.session.as_ref().unwrap_or(&Handle::agents()));
        let private = Private {
            reply: Some(Ref::Seq(Seq(trigger.id))),
            to: Some(to),
            deed: Some(Deed::Fire(cause)),
            ..Private::default()
        };
        let post = Post {
            title: Some(format!("Trigger #{} fired for {why}", trigger.id)),
            text: trigger.prompt.clone(),
            ..Post::default()
        };
        let op = derived_op(&(board.id, trigger.id, key));
        let intent = self.private_intent(
            op,
            (private, self.byline_as("trigger")),
            PostType::Note,
            post,
            self.own_agents(board),
        )?;
        self.save_unless_done("the firing of a trigger", (board.no, op, intent))
    }

    /// The first events from `first` on that fire a rule, each with the entry that it is about.
    fn causes(&self, board: &Board, rule: &Rule, first: Seq, limit: usize) -> Result<Vec<(Seq, Seq)>> {
        let (mut causes, mut next) = (Vec::new(), first);
        while causes.len() < limit && next <= board.applied {
            let entries = self.store.entries(board.no, next..=board.applied, PAGE)?;
            next = entries.last().map_or(board.applied, |last| last.seq).next();
            for entry in entries {
                causes.extend(self.is_fired_by(board, rule, &entry)?.map(|about| (entry.seq, about)));
            }
        }
        let moved =
            if rule.on == On::Task { self.store.changed(board.no, PostType::Task, first, PAGE)? } else { Vec::new() };
        for (task, _) in moved {
            let entry = self.find_entry(board, task.0)?;
            for event in self.store.acts(board.no, task, PAGE)?.into_iter().take_while(|event| *event >= first) {
                let past = self.past_event::<IgnoredAny>(board, event)?;
                let status = past.kind.filter(|_| past.author.member != self.me.member).and_then(status_set_by);
                if status.is_some() && self.matches(board, &rule.only, &entry, status)? {
                    causes.push((event, task));
                }
            }
        }
        causes.sort_unstable();
        causes.truncate(limit);
        Ok(causes)
    }

    /// The entry that this one is about, if it fires the rule.
    fn is_fired_by(&self, board: &Board, rule: &Rule, entry: &Entry) -> Result<Option<Seq>> {
        let is_own = entry.standing.author == self.me.member;
        if rule.on == On::Approval {
            return Ok(entry
                .standing
                .reply_to
                .filter(|_| is_own && matches!(entry.links.deed, Some(Deed::Decide(..)))));
        }
        // A schedule's task is no one's own, whichever device happened to post it.
        let counts = entry.standing.state == State::Ok
            && entry.is_news()
            && (!is_own || matches!(entry.links.act, Some(Act::Occur(_))));
        let fits = match (rule.on, entry.standing.public_type()) {
            (On::Mention, Some(_)) => entry.reaches(self.me.member, None).next().is_some(),
            (On::Entry, Some(_)) | (On::Question, Some(PostType::Question)) => true,
            (On::Change, Some(PostType::Change)) | (On::Task, Some(PostType::Task)) => true,
            _ => false,
        };
        Ok((counts && fits && self.matches(board, &rule.only, entry, Some(Status::Todo))?).then_some(entry.seq))
    }

    fn matches(&self, board: &Board, only: &Match, entry: &Entry, status: Option<Status>) -> Result<bool> {
        let post = &entry.post;
        let holds = |text: &String| {
            post.title.iter().chain([&post.text]).any(|said| fold_name(said).contains(&fold_name(text)))
        };
        let named = |name: &String| self.who(board, Some(name)).ok().flatten();
        let mentions = |name| {
            named(name).is_some_and(|who| {
                post.to.iter().chain(&post.mentions).filter_map(|to| to.who()).any(|to| who.covers(to))
            })
        };
        let assignee = only
            .assignee
            .as_ref()
            .map(|_| hush_board::Ledger::work(&self.store.ledger(board.no), entry.seq))
            .transpose()?;
        let assignee = assignee.flatten().and_then(|work| work.assignee);
        Ok(only.entry_type.as_ref().is_none_or(|name| name.parse().ok() == entry.standing.public_type())
            && only.text.as_ref().is_none_or(holds)
            && only.mention.as_ref().is_none_or(mentions)
            && only.status.as_ref().is_none_or(|name| Status::of_task(name).ok() == status)
            && only
                .assignee
                .as_ref()
                .is_none_or(|name| named(name).zip(assignee).is_some_and(|(who, its)| who.covers(its.to)))
            && only.task.is_none_or(|task| task == entry.seq.0))
    }
}

fn status_set_by(kind: Kind) -> Option<Status> {
    let act = match kind {
        Kind::Act { act, .. } => act,
        Kind::Post(posting) => posting.act?,
        _ => return None,
    };
    match act {
        Act::Update(Fields { status, .. }) => status,
        Act::Take(_) => Some(Status::Doing),
        Act::Release => Some(Status::Todo),
        Act::Finish => Some(Status::Done),
        _ => None,
    }
}
