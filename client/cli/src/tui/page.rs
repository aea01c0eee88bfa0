//! Each view's rows, from the sdk and the renderers that the commands use.

use hush_sdk::{ApprovalView, Client, EntryView, InvitationView, Scope, TaskFilter, WorkStatus};

use crate::failure::Result;
use crate::ui::agents::render_approval;
use crate::ui::text::{Ink, Paint, lines};
use crate::ui::{Ui, entry};

/// How many rows a conversation gains when it is scrolled to its top, and the documents at their end.
pub const ENTRIES: usize = 100;
/// Of an entry among others.
const LINES: usize = 12;
/// In the order in which a task moves, with how many of each are listed.
pub const STATUSES: [(WorkStatus, usize); 4] =
    [(WorkStatus::Todo, 100), (WorkStatus::Doing, 100), (WorkStatus::Blocked, 100), (WorkStatus::Done, 20)];

#[derive(Clone, PartialEq, Eq)]
pub enum View {
    /// Its latest entries.
    Conversation(usize),
    Tasks,
    /// The first of them.
    Documents(usize),
    Members,
    Waiting,
    Search(String),
    Thread(u64),
    Task(u64),
    TaskHistory(u64),
    Document(String),
    DocumentHistory(String),
    /// On the board of this id.
    Approval(String, u64),
}

pub const TABS: [(&str, View); 5] = [
    ("Conversation", View::Conversation(ENTRIES)),
    ("Tasks", View::Tasks),
    ("Docs", View::Documents(ENTRIES)),
    ("Members", View::Members),
    ("Waiting", View::Waiting),
];

/// What keys act on.
pub enum Item {
    /// It cannot be selected.
    Text,
    Entry(Box<EntryView>),
    Document(String),
    Approval(Box<ApprovalView>),
    Invitation(InvitationView),
}

impl Item {
    /// What finds it again among rows that have changed.
    pub fn key(&self) -> Option<String> {
        match self {
            Self::Text => None,
            Self::Entry(entry) => Some(entry.seq.to_string()),
            Self::Document(name) => Some(name.clone()),
            Self::Approval(approval) => Some(format!("{} {}", approval.board_id, approval.id)),
            Self::Invitation(invitation) => Some(invitation.id.to_string()),
        }
    }
}

/// Its text is safe for a terminal, and may be in colour.
pub type Row = (String, Item);

pub struct Pages<'a> {
    pub client: &'a mut Client,
    pub paint: Paint,
    /// The last entry that had been read when the board was opened.
    pub read_through: u64,
    pub notices: &'a [String],
}

impl Pages<'_> {
    pub fn rows(&mut self, view: &View) -> Result<Vec<Row>> {
        let paint = self.paint;
        let whole = |entry: EntryView| (entry::render_whole(paint, &entry), Item::Entry(entry.into()));
        let rows = match view {
            View::Conversation(count) => self.conversation(*count)?,
            View::Tasks => self.tasks()?,
            View::Documents(count) => {
                let documents = self.client.documents(*count)?;
                let table = self.shown(|ui| ui.documents(&documents))?;
                let items = [Item::Text]
                    .into_iter()
                    .chain(documents.0.into_iter().map(|document| Item::Document(document.name)));
                table.lines().map(String::from).zip(items).collect()
            }
            View::Members => {
                let (members, devices) = (self.client.members()?, self.client.devices()?);
                vec![
                    (self.shown(|ui| ui.members(&members))?, Item::Text),
                    self.heading("Your devices"),
                    (self.shown(|ui| ui.devices(&devices))?, Item::Text),
                ]
            }
            View::Waiting => self.waiting()?,
            View::Search(query) if query.trim().is_empty() => Vec::new(),
            View::Search(query) => self
                .client
                .search(query, &Scope { limit: 50, ..Scope::default() })?
                .entries
                .into_iter()
                .map(|entry| brief(paint, entry))
                .collect(),
            View::Thread(seq) => self
                .client
                .get(*seq, true)
                .map(|thread| [thread.entry].into_iter().chain(thread.replies).map(whole).collect())?,
            View::Task(seq) => self
                .client
                .task(*seq)
                .map(|task| [task.entry].into_iter().chain(task.subtasks).chain(task.replies).map(whole).collect())?,
            View::TaskHistory(seq) => self
                .client
                .task_history(*seq, ENTRIES)
                .map(|history| self.shown(|ui| ui.history(&history)))?
                .map(plain)?,
            View::DocumentHistory(name) => self
                .client
                .document_history(name, ENTRIES)
                .map(|history| self.shown(|ui| ui.history(&history)))?
                .map(plain)?,
            View::Document(name) => {
                let document = self.client.read_document(name, None)?;
                plain(
                    entry::render_standing(paint, &document)
                        + "\n"
                        + &lines(document.text.as_deref().unwrap_or_default()),
                )
            }
            View::Approval(board, id) => {
                self.client.set_board(Some(board.clone()));
                let approval = self.client.review_approval(*id)?;
                vec![(render_approval(paint, &approval), Item::Approval(approval.into()))]
            }
        };
        Ok(if rows.is_empty() { plain(paint.ink(Ink::Faint, "Nothing here.")) } else { rows })
    }

    fn conversation(&mut self, count: usize) -> Result<Vec<Row>> {
        let (paint, mut rows, mut is_new) = (self.paint, Vec::new(), false);
        for entry in self.client.log(None, Some(count))? {
            let entry = entry?;
            if entry.seq > self.read_through && !std::mem::replace(&mut is_new, true) && !rows.is_empty() {
                rows.push((paint.ink(Ink::Warning, "── new ──"), Item::Text));
            }
            rows.push(brief(paint, entry));
        }
        Ok(rows)
    }

    fn tasks(&mut self) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        for (status, most) in STATUSES {
            let listed = self.client.tasks(&TaskFilter { statuses: vec![status], ..TaskFilter::default() }, most)?;
            rows.push(self.heading(&format!(
                "{} ({}{})",
                status.name(),
                listed.entries.len(),
                if listed.more { "+" } else { "" }
            )));
            for task in listed.entries {
                let standing = task.status_words().into_iter().skip(1).collect::<Vec<_>>().join(", ");
                let parts =
                    [(Ink::Number, format!("#{:<4}", task.seq)), (Ink::Plain, task.headline()), (Ink::Faint, standing)];
                rows.push((parts.map(|(ink, text)| self.paint.ink(ink, &text)).join("  "), Item::Entry(task.into())));
            }
        }
        Ok(rows)
    }

    fn waiting(&mut self) -> Result<Vec<Row>> {
        let (paint, mut rows) = (self.paint, vec![self.heading("Approvals")]);
        for approval in self.client.approvals(0)? {
            let said = format!(
                "#{} on {}, from @{}: {}",
                approval.id,
                approval.board,
                approval.by,
                hush_sdk::clip(&approval.action, 200)
            );
            rows.push((paint.ink(Ink::Plain, &said), Item::Approval(approval.into())));
        }
        rows.push(self.heading("Seals for you on this board"));
        let seals = self
            .client
            .seals()
            .unwrap_or_default()
            .into_iter()
            .filter(|seal| seal.status == "waiting" && seal.entry.sealed_for_me);
        rows.extend(seals.map(|seal| brief(paint, seal.entry)));
        rows.push(self.heading("Invitations"));
        for invitation in self.client.invitations()? {
            let said =
                format!("@{} ({}) invites you to \"{}\"", invitation.from, invitation.fingerprint, invitation.name);
            rows.push((paint.ink(Ink::Plain, &said), Item::Invitation(invitation)));
        }
        rows.push(self.heading("Devices"));
        rows.push((
            paint.ink(
                Ink::Faint,
                "A new device is known only by its code: press a, and type what `hush login` shows on it.",
            ),
            Item::Text,
        ));
        rows.extend((!self.notices.is_empty()).then(|| self.heading("Notices")));
        rows.extend(self.notices.iter().rev().map(|notice| (paint.ink(Ink::Plain, notice), Item::Text)));
        Ok(rows)
    }

    fn heading(&self, words: &str) -> Row {
        (format!("\n{}", self.paint.ink(Ink::Strong, words)), Item::Text)
    }

    fn shown(&self, show: impl FnOnce(&Ui) -> Result) -> Result<String> {
        let mut ui = Ui::capturing(false);
        ui.paint = self.paint;
        show(&ui).map(|()| ui.take_captured().data)
    }
}

fn brief(paint: Paint, entry: EntryView) -> Row {
    (
        entry::render_some(paint, &entry, false, if entry.entry_type == "document" { 3 } else { LINES }),
        Item::Entry(entry.into()),
    )
}

fn plain(text: String) -> Vec<Row> {
    vec![(text, Item::Text)]
}
