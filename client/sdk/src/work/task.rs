//! Creating and changing tasks.

use hush_board::{Act, Addressee, Fields, Ledger, Post, PostType, Posting, Priority, Ref, Status, checklist};
use hush_proto::Seq;
use jiff::civil::Date;

use crate::select::Needs;
use crate::store::Board;
use crate::{Client, EntryView, Error, OnSecret, Result, Revision, WorkError};

/// Fields to set. One that is `Some(None)` is cleared.
#[derive(Clone, Debug, Default)]
pub struct TaskFields {
    pub status: Option<Status>,
    pub priority: Option<Priority>,
    /// A handle, perhaps with `/session`, or `/agents` for any of the member's agents.
    pub assignee: Option<Option<String>>,
    pub due: Option<Option<Date>>,
    pub parent: Option<Option<u64>>,
}

impl TaskFields {
    /// As people type them: `none` takes an assignee or a due date away, and 0 a parent.
    pub fn typed(assignee: Option<String>, due: Option<String>, parent: Option<u64>) -> Result<Self> {
        let unless_none =
            |text: String| Some(text).filter(|text| !matches!(text.trim().to_lowercase().as_str(), "" | "none"));
        Ok(Self {
            assignee: assignee.map(unless_none),
            due: due.map(|due| unless_none(due).map(|due| crate::time::parse_date(&due)).transpose()).transpose()?,
            parent: parent.map(|parent| Some(parent).filter(|parent| *parent > 0)),
            ..Self::default()
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct NewTask {
    pub title: String,
    pub body: String,
    pub fields: TaskFields,
    pub on_secret: OnSecret,
}

#[derive(Clone, Debug, Default)]
pub struct TaskEdit {
    pub title: Option<String>,
    pub body: Option<Revision>,
    pub summary: Option<String>,
    pub on_secret: OnSecret,
}

#[derive(Clone, Debug, Default)]
pub struct TaskUpdate {
    pub fields: TaskFields,
    /// It makes a new version.
    pub title: Option<String>,
    pub note: Option<String>,
    pub on_secret: OnSecret,
}

impl Client {
    /// Creates a task, and says whether it is new: an open one of the same title and parent is given instead.
    pub fn create_task(&mut self, NewTask { title, body, fields, on_secret }: NewTask) -> Result<(EntryView, bool)> {
        let (board, _) = self.board_to_write(Needs::CONTEST)?;
        let parent = fields.parent.flatten().map(Seq);
        let (set, assignee) = self.fields(&board, fields)?;
        let title = Some(on_secret.screen_line("title", Some(title))?.ok_or(Error::Empty("title"))?);
        let post = Post { title, to: Vec::from_iter(assignee), ..self.compose(&board, body, on_secret)? };

        let twin = |client: &Self| client.open_task(&board, post.headline(), parent);
        let (seq, created) = self.create_unique(&board, Posting { set, ..Posting::of(PostType::Task) }, &post, twin)?;
        Ok((self.view_of(&board, seq)?, created))
    }

    pub(crate) fn open_task(&self, board: &Board, title: &str, parent: Option<Seq>) -> Result<Option<Seq>> {
        for seq in self.store.named(board.no, PostType::Task, title)?.into_iter().rev() {
            let work = self.store.ledger(board.no).work(seq)?;
            if work.is_some_and(|work| work.parent == parent && !work.status.is_closed()) {
                return Ok(Some(seq));
            }
        }
        Ok(None)
    }

    fn fields(&self, board: &Board, fields: TaskFields) -> Result<(Fields, Option<Addressee>)> {
        let TaskFields { status, priority, assignee, due, parent } = fields;
        let named = assignee.as_ref().and_then(Option::as_ref).map(|name| self.addressee(board, name)).transpose()?;
        let who = named.as_ref().map(|named| named.who().ok_or(WorkError::NotOne)).transpose()?;
        let parent = parent.map(|parent| parent.map(|seq| Ref::Seq(Seq(seq))));
        Ok((Fields { status, priority, assignee: assignee.map(|_| who), due, parent }, named))
    }

    /// Sets fields. An assignment, a stop and a note reach the conversation; the note of a task that is
    /// done stays on the task.
    pub fn update_task(
        &mut self,
        seq: u64,
        TaskUpdate { fields, title, note, on_secret }: TaskUpdate,
    ) -> Result<EntryView> {
        let (board, _) = self.board_to_write(Needs::POST)?;
        let (task, work) = self.find_work(&board, seq, PostType::Task)?;
        let ((set, assignee), note) = (self.fields(&board, fields)?, on_secret.screen_line("note", note)?);
        let retitled = title
            .map(|title| self.edit_task(seq, TaskEdit { title: Some(title), on_secret, ..TaskEdit::default() }))
            .transpose()?;
        let (stops, reassigns) = (set.status == Some(Status::Stopped), assignee.is_some());
        let text = match note {
            Some(note) => note,
            None if set.is_empty() => return Ok(retitled.ok_or(WorkError::NoChange)?),
            // The title is left out, so that a purge of the task leaves no copy of it.
            None if stops => format!("Stopped #{seq}."),
            None if reassigns => format!("#{seq} is yours."),
            None => return self.act(&board, task.seq, Act::Update(set)),
        };

        let mut post = self.compose(&board, text, on_secret)?;
        post.to.extend(assignee);
        // Whoever works on it must hear, above all of a stop.
        let holder = self.live_hold(&board, &work).map(|hold| self.writer_of(&board, hold.at));
        for told in holder.into_iter().chain(work.assignee.map(|assignment| self.assignee_of(&board, assignment))) {
            post.mentions.extend(Some(told?).filter(|told| !post.to.contains(told) && !post.mentions.contains(told)));
        }
        self.remark(&board, task.seq, Act::Update(set), &post, set.status == Some(Status::Done) && !reassigns)
    }

    pub fn edit_task(&mut self, seq: u64, TaskEdit { title, body, summary, on_secret }: TaskEdit) -> Result<EntryView> {
        if title.is_none() && body.is_none() {
            return Err(WorkError::NoChange.into());
        }
        let title =
            title.map(|title| on_secret.screen_line("title", Some(title))?.ok_or(Error::Empty("title"))).transpose()?;
        let ((board, _), task) = (self.board_to_write(Needs::CONTEST)?, Seq(seq));
        let base = body.as_ref().and_then(Revision::base);
        self.revise(&board, (task, PostType::Task), base, (summary, on_secret), |client, post| {
            post.title = title.clone().or(post.title.take());
            if let Some(body) = &body {
                // A piece may have been copied from the body as it is shown, with the ticks that it made itself.
                let shown = |_| body.apply(task, &client.ticked(&board, task, &post.text)?);
                post.text = body.apply(task, &post.text).or_else(shown)?;
            }
            Ok(())
        })?;
        self.view_of(&board, task)
    }

    /// Ticks or unticks the one item of the checklist that is, or holds, this text.
    pub fn tick(&mut self, seq: u64, item: &str, ticked: bool) -> Result<EntryView> {
        let ((board, _), task) = (self.board_to_write(Needs::CONTEST)?, Seq(seq));
        self.revise(&board, (task, PostType::Task), None, (None, OnSecret::Allow), |client, post| {
            let found = checklist::find(&post.text, item);
            // Of items that are alike, the first that is still to be changed is meant.
            let item = match found.iter().find(|item| item.ticked != ticked).or(found.first()) {
                Some(item) if found.iter().all(|other| other.text == item.text) => *item,
                Some(_) => return Err(WorkError::WhichItem(found.iter().take(5).map(|item| item.text.into()).collect()).into()),
                None => return Err(WorkError::NoSuchItem(seq).into()),
            };
            if !ticked && !client.done_elsewhere(&board, task, vec![item])?.is_empty() {
                return Err(WorkError::TicksItself.into());
            }
            post.text = checklist::with_ticks(&post.text, [item], ticked);
            Ok(())
        })?;
        self.view_of(&board, task)
    }
}
