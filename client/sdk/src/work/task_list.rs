//! Finding tasks.

use hush_board::{Handle, Invalid, Ledger, PostType, Session, Status, Who, Work};
use hush_proto::Seq;
use serde::Serialize;

use crate::store::{Board, Shelf};
use crate::{Client, EntryView, Found, Listed, Result, Scope};

#[derive(Clone, Debug, Default)]
pub struct TaskFilter {
    /// With none, a list has the unfinished tasks, and a search all of them.
    pub statuses: Vec<Status>,
    pub assignee: Option<String>,
    /// Assigned to this reader, or held by it.
    pub mine: bool,
    pub parent: Option<u64>,
}

impl TaskFilter {
    /// Reads statuses with commas between them. `open` is todo and doing, and `all` is all.
    pub fn statuses(typed: &str) -> Result<Vec<Status>, Invalid> {
        let read = |word: &str| match word.trim().to_lowercase().as_str() {
            "open" => Ok(vec![Status::Todo, Status::Doing]),
            "all" => Ok(Status::OF_TASKS.into()),
            _ => Status::of_task(word).map(|status| vec![status]),
        };
        let typed = typed.split(',').map(read).collect::<Result<Vec<_>, _>>()?.concat();
        Ok(Status::OF_TASKS.into_iter().filter(|status| typed.contains(status)).collect())
    }
}

#[derive(Debug, Serialize)]
pub struct Task {
    #[serde(flatten)]
    pub entry: EntryView,
    /// What it was finished or stopped with.
    pub note: Option<String>,
    pub subtasks: Vec<EntryView>,
    pub replies: Vec<EntryView>,
}

/// A filter, with its names looked up.
struct Sieve<'a> {
    filter: &'a TaskFilter,
    assignee: Option<Who>,
}

impl Client {
    /// Unfinished tasks by priority and then oldest first, and then the others, newest first.
    pub fn tasks(&mut self, filter: &TaskFilter, limit: usize) -> Result<Listed> {
        let board = self.board_to_read()?;
        let sieve = self.sieve(&board, filter)?;
        let statuses = if filter.statuses.is_empty() { &Status::UNFINISHED[..] } else { &filter.statuses };
        let keep = |work: &Work| statuses.contains(&work.status) && self.passes(&board, &sieve, work);

        let mut found = match filter.parent {
            Some(parent) => self.store.children(board.no, self.find_work(&board, parent, PostType::Task)?.0.seq)?,
            None => {
                let assignee = sieve.assignee.map(|who| who.0).or(filter.mine.then_some(self.me.member));
                self.store.shelf(
                    board.no,
                    Shelf { of: PostType::Task, statuses, assignee },
                    limit.saturating_add(1),
                    keep,
                )?
            }
        };
        if filter.mine {
            let held = self.store.leased(self.me.device, self.session(), self.stamp_time(&board))?.into_iter();
            found.extend(held.filter(|(no, ..)| *no == board.no).map(|(_, seq, work)| (seq, work)));
        }
        found.retain(|(_, work)| keep(work));
        found.sort_by_key(|(seq, work)| Shelf::rank(*seq, work));
        found.dedup_by_key(|(seq, _)| *seq);
        self.listed(&board, found, limit)
    }

    pub fn search_tasks(&mut self, query: &str, filter: &TaskFilter, limit: usize) -> Result<Found> {
        let board = self.board_to_read()?;
        let (sieve, scope) = (self.sieve(&board, filter)?, Scope::of(PostType::Task, limit));
        let narrowed =
            !filter.statuses.is_empty() || sieve.assignee.is_some() || filter.mine || filter.parent.is_some();
        self.search_among(vec![board.clone()], query, &scope, |seq| {
            let passes = |work: Work| {
                (filter.statuses.is_empty() || filter.statuses.contains(&work.status))
                    && self.passes(&board, &sieve, &work)
            };
            Ok(!narrowed || self.store.ledger(board.no).work(seq)?.is_some_and(passes))
        })
    }

    pub fn task(&mut self, seq: u64) -> Result<Task> {
        let board = self.board_to_read()?;
        let (entry, _) = self.find_work(&board, seq, PostType::Task)?;
        let subtasks = self.views(&board, self.store.children(board.no, entry.seq)?.into_iter().map(|(seq, _)| seq))?;
        let crate::Thread { entry, replies } = self.thread_of(&board, entry, false)?;
        let closing = entry.work.closed_by.map(|seq| self.view_of(&board, Seq(seq))).transpose()?;
        Ok(Task { note: closing.and_then(|closing| closing.text), entry, subtasks, replies })
    }

    fn sieve<'a>(&self, board: &Board, filter: &'a TaskFilter) -> Result<Sieve<'a>> {
        Ok(Sieve { filter, assignee: self.who(board, filter.assignee.as_deref())? })
    }

    /// A session's own tasks include its person's, and those for any agent.
    fn passes(&self, board: &Board, Sieve { filter, assignee }: &Sieve<'_>, work: &Work) -> bool {
        let assigned = work.assignee.map(|assignment| assignment.to);
        let is_for = |who: Who| assigned.is_some_and(|to| who.covers(to));
        let shared = [None, Some(Session::of(&Handle::agents()))].map(|session| Some(Who(self.me.member, session)));
        let held = self
            .live_hold(board, work)
            .is_some_and(|hold| hold.device == self.me.device && hold.session == self.session());
        assignee.is_none_or(is_for)
            && (!filter.mine || held || is_for(Who(self.me.member, self.session())) || shared.contains(&assigned))
            && filter.parent.is_none_or(|parent| work.parent == Some(Seq(parent)))
    }
}
