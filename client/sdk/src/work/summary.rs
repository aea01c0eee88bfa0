//! A board in few words: where its work stands, and what has happened lately.

use std::time::Duration;

use hush_board::{PostType, Status};
use hush_proto::Seq;
use jiff::Timestamp;
use serde::Serialize;

use crate::limits::MEMORY_CHARACTERS;
use crate::store::{Board, Shelf};
use crate::view::clip;
use crate::{ApprovalView, Client, DocumentView, EntryView, Listed, MemberView, Result, time};

const CHARACTERS_PER_TOKEN: usize = 4;
/// A section gets a line for each this many tokens of the budget, if the others leave room.
const TOKENS_PER_LINE: usize = 200;
const MORE: &str = "- …\n";
const RECAP_LINES: usize = 20;

#[derive(Debug, Serialize)]
pub struct Summary {
    pub board: String,
    /// Markdown, with others' text in it.
    pub summary: String,
    /// Whether it tells of more than who the members are.
    #[serde(skip)]
    pub has_work: bool,
}

impl Summary {
    pub const USUAL_TOKENS: usize = 4000;
}

#[derive(Debug, Serialize)]
pub struct Recap {
    pub board: String,
    pub since: Timestamp,
    pub decisions: Vec<EntryView>,
    /// All that are open, however old.
    pub questions: Vec<EntryView>,
    pub tasks: Vec<EntryView>,
    /// Those that wait for this member.
    pub approvals: Vec<ApprovalView>,
    pub documents: Vec<DocumentView>,
    pub members: Vec<MemberView>,
    /// The same as Markdown.
    pub text: String,
}

struct Section {
    heading: &'static str,
    lines: Vec<String>,
    more: bool,
}

impl Section {
    fn new<T>(heading: &'static str, items: &[T], more: bool, line: impl Fn(&T) -> String) -> Self {
        Self { heading, lines: items.iter().map(|item| format!("- {}\n", line(item))).collect(), more }
    }

    fn of(heading: &'static str, listed: &Listed) -> Self {
        Self::new(heading, &listed.entries, listed.more, EntryView::brief)
    }
}

impl Client {
    /// The board's open work, in at most about `tokens`, at four characters each.
    pub fn summary(&mut self, tokens: usize) -> Result<Summary> {
        let board = self.board_to_read()?;
        self.summarise(&board, tokens)
    }

    pub(crate) fn summarise(&self, board: &Board, tokens: usize) -> Result<Summary> {
        let lines = (tokens / TOKENS_PER_LINE).max(5);
        let list = |of, statuses: &[Status]| self.list_shelf(board, Shelf::new(of, statuses), lines);
        let pinned = self.pinned(board)?.map(|seq| self.document_view(board, seq)).transpose()?;
        let facts = self.list_shelf(board, Shelf::new(PostType::Memory, &[Status::Current]), 4 * lines)?;
        let (documents, more_documents) = self.changed_documents(board, Seq(0), lines)?;
        let members = self.member_views(board)?;
        let sections = [
            Section::new("Pinned", pinned.as_slice(), false, document_line),
            Section::new("Memory", &facts.entries, facts.more, fact_line),
            Section::of("Open questions", &list(PostType::Question, &[Status::Open])?),
            Section::of("Tasks", &list(PostType::Task, &Status::UNFINISHED)?),
            Section::of("Handoffs", &list(PostType::Handoff, &[Status::Open])?),
            Section::of("Changes to review", &list(PostType::Change, &[Status::Open, Status::ChangesRequested])?),
            Section::of("Decisions", &list(PostType::Decision, &[Status::Current])?),
            Section::of("Claims", &list(PostType::Claim, &Status::OF_CLAIMS)?),
            Section::new("Files", &documents, more_documents, document_line),
            Section::new("Members", &members, false, member_line),
        ];
        let has_work = sections.iter().filter(|section| !section.lines.is_empty()).count() > 1;
        let summary =
            fit(&format!("# {}\n", clip(&board.title(), 64)), &sections, tokens.saturating_mul(CHARACTERS_PER_TOKEN));
        Ok(Summary { board: board.title(), summary, has_work })
    }

    /// What has happened since a time, by default a day ago. It marks nothing read.
    pub fn recap(&mut self, since: Option<Timestamp>) -> Result<Recap> {
        let board = self.board_to_read()?;
        let since =
            since.unwrap_or_else(|| time::timestamp(self.stamp_time(&board)) - Duration::from_secs(24 * 60 * 60));
        let first = *self.span_since(&board, Some(since))?.start();
        let changed = |of| self.listed(&board, self.store.changed(board.no, of, first, RECAP_LINES + 1)?, RECAP_LINES);

        let (decisions, mut tasks) = (changed(PostType::Decision)?, changed(PostType::Task)?);
        // By who owes them, with those that no one does last.
        tasks.entries.sort_by_cached_key(|task| {
            let holder = task.work.holder.as_ref().map(|hold| hold.by.clone());
            let owing = holder.or_else(|| task.work.task.as_ref()?.assignee.clone());
            (owing.is_none(), owing)
        });
        let questions = self.list_shelf(&board, Shelf::new(PostType::Question, &[Status::Open]), RECAP_LINES)?;
        let (documents, more_documents) = self.changed_documents(&board, first, RECAP_LINES)?;
        let mut members = self.member_views(&board)?;
        let approvals = self.approvals_on(&board, 0)?;
        members.retain(|member| member.joined >= since);
        let sections = [
            Section::of("Decisions", &decisions),
            Section::of("Open questions", &questions),
            Section::of("Tasks that moved", &tasks),
            Section::new("Your approvals waiting", &approvals, false, |asked| {
                format!("#{} @{}: {}", asked.id, asked.by, clip(&asked.action, 120))
            }),
            Section::new("Files changed", &documents, more_documents, document_line),
            Section::new("New members", &members, false, member_line),
        ];
        let text =
            fit(&format!("# {} since {}\n", clip(&board.title(), 64), time::local(since)), &sections, usize::MAX);
        let (decisions, questions, tasks) = (decisions.entries, questions.entries, tasks.entries);
        Ok(Recap { board: board.title(), since, decisions, questions, tasks, approvals, documents, members, text })
    }

    fn changed_documents(&self, board: &Board, since: Seq, limit: usize) -> Result<(Vec<DocumentView>, bool)> {
        let changed = self.store.changed(board.no, PostType::Document, since, limit + 1)?;
        let views = changed.iter().take(limit).map(|(seq, _)| self.document_view(board, *seq));
        Ok((views.collect::<Result<_>>()?, changed.len() > limit))
    }
}

fn fact_line(fact: &EntryView) -> String {
    format!("{}: {}", fact.label(), clip(fact.text.as_deref().unwrap_or_default(), MEMORY_CHARACTERS))
}

fn document_line(DocumentView { seq, author, version, name, .. }: &DocumentView) -> String {
    format!("#{seq} @{author} [v{version}]: {}", clip(name, crate::limits::NAME_CHARACTERS))
}

fn member_line(member: &MemberView) -> String {
    let title = member.title.as_ref().map(|title| format!(": {title}")).unwrap_or_default();
    format!("@{} [{}]{title}", member.handle, member.role.name())
}

/// The sections take a line each in turn, so that a long one starves no other.
fn fit(title: &str, sections: &[Section], characters: usize) -> String {
    let length = |text: &str| text.chars().count();
    let heading = |section: &Section| format!("\n## {}\n", section.heading);
    let mut text: String = title.chars().take(characters).collect();
    let (mut room, mut taken) = (characters - length(&text), vec![0; sections.len()]);
    for round in 0..sections.iter().map(|section| section.lines.len()).max().unwrap_or(0) {
        for (section, taken) in sections.iter().zip(&mut taken).filter(|(_, taken)| **taken == round) {
            let opening = if round == 0 { length(&heading(section)) + length(MORE) } else { 0 };
            if let Some(left) = section.lines.get(round).and_then(|line| room.checked_sub(opening + length(line))) {
                (room, *taken) = (left, round + 1);
            }
        }
    }
    for (section, taken) in sections.iter().zip(taken).filter(|(_, taken)| *taken > 0) {
        text += &heading(section);
        text.extend(section.lines[..taken].iter().map(String::as_str));
        text += if section.more || taken < section.lines.len() { MORE } else { "" };
    }
    text
}
