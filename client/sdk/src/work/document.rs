//! Documents: named texts that everyone edits.

use hush_board::search::Excerpt;
use hush_board::{Act, Addressee, Handle, Ledger, Mark, Post, PostType, Posting, Ref, Status, Version};
use hush_proto::Seq;
use jiff::Timestamp;
use serde::Serialize;

use crate::ops::search::Pattern;
use crate::select::Needs;
use crate::store::Board;
use crate::{Client, EntryView, Error, History, OnSecret, Result, Revision, WorkError, time};

/// One version of a document, without its text.
#[derive(Clone, Debug, Serialize)]
pub struct DocumentView {
    pub name: String,
    pub seq: u64,
    pub version: u32,
    pub size: usize,
    pub author: String,
    pub time: Timestamp,
    pub pinned: bool,
}

#[derive(Debug, Serialize)]
pub struct DocumentLine {
    pub name: String,
    /// From 1.
    pub line: usize,
    pub text: String,
    #[serde(skip)]
    pub excerpt: Excerpt,
}

impl Client {
    /// The first `limit` by name, and whether there are more.
    pub fn documents(&mut self, limit: usize) -> Result<(Vec<DocumentView>, bool)> {
        let board = self.board_to_read()?;
        let documents = self.store.named_under(board.no, PostType::Document, "", limit.saturating_add(1))?;
        let views = documents.iter().take(limit).map(|seq| self.document_view(&board, *seq));
        Ok((views.collect::<Result<_>>()?, documents.len() > limit))
    }

    pub(crate) fn document_view(&self, board: &Board, seq: Seq) -> Result<DocumentView> {
        let (entry, work) = self.find_work(board, seq.0, PostType::Document)?;
        self.version_view(board, Version { seq, version: work.version }, &entry.post)
    }

    pub(crate) fn version_view(
        &self,
        board: &Board,
        Version { seq, version }: Version,
        post: &Post,
    ) -> Result<DocumentView> {
        // A version that a purge made has no event of its own.
        let event =
            self.store.version_event(board.no, seq, version)?.map_or_else(|| self.shown_event(board, seq), Ok)?;
        let past = self.past_event::<serde::de::IgnoredAny>(board, event)?;
        Ok(DocumentView {
            name: post.headline().into(),
            seq: seq.0,
            version,
            size: post.text.len(),
            author: self.name_with(board, past.author.member, past.by.session.as_ref())?,
            time: time::timestamp(past.time),
            pinned: self.store.ledger(board.no).mark(Mark::Pinned)? == Some(seq),
        })
    }

    /// A document as an entry: its name is the title. With a `version`, it has that one's text.
    pub fn read_document(&mut self, name: &str, version: Option<u32>) -> Result<EntryView> {
        let board = self.board_to_read()?;
        self.document_at(&board, self.find_named(&board, PostType::Document, name)?, version)
    }

    pub(crate) fn document_at(&self, board: &Board, seq: Seq, version: Option<u32>) -> Result<EntryView> {
        self.store.snapshot(|| {
            let (mut entry, work) = self.find_work(board, seq.0, PostType::Document)?;
            let earlier = version.filter(|version| *version != work.version);
            if let Some(version) = earlier {
                let post = self.version_text(board, Version { seq, version })?;
                entry.post = post.ok_or(WorkError::NoSuchVersion { seq: seq.0, version })?;
            }
            let mut view = self.view(board, entry)?;
            if let Some(version) = earlier {
                let writer = self.store.version_event(board.no, seq, version)?.filter(|event| *event != seq);
                (view.work.version, view.work.edited_by) =
                    (Some(version), writer.map(|event| self.writer_name(board, event)).transpose()?);
            }
            Ok(view)
        })
    }

    /// A version, unless it is purged or its document is retracted.
    pub(crate) fn version_text(&self, board: &Board, Version { seq, version }: Version) -> Result<Option<Post>> {
        let work = self.store.ledger(board.no).work(seq)?;
        let shown = work.is_some_and(|work| work.of == PostType::Document && work.status != Status::Retracted);
        let event = self.store.version_event(board.no, seq, version)?.filter(|_| shown);
        event.map_or(Ok(None), |event| self.body_of(board, event))
    }

    pub fn write_document(
        &mut self,
        name: &str,
        revision: &Revision,
        summary: Option<String>,
        on_secret: OnSecret,
    ) -> Result<EntryView> {
        if matches!(revision, Revision::Whole { text, .. } if text.trim().is_empty()) {
            return Err(Error::Empty("document"));
        }
        let (board, _) = self.board_to_write(Needs::CONTEST)?;
        let Version { seq, .. } = self.put_document(&board, name, revision, (summary, on_secret), false)?;
        self.view_of(&board, seq)
    }

    /// Writes a version, and tells the agents if the document is pinned. A `quiet` new one is no news.
    pub(crate) fn put_document(
        &mut self,
        board: &Board,
        name: &str,
        revision: &Revision,
        screened: (Option<String>, OnSecret),
        quiet: bool,
    ) -> Result<Version> {
        let (posting, before) =
            (Posting { quiet, ..Posting::of(PostType::Document) }, self.store.board(board.no)?.tip());
        let (seq, version) = self.write_named(board, posting, name, revision, screened)?;
        let is_new = self.store.version_event(board.no, seq, version)? > Some(before);
        if is_new && self.store.ledger(board.no).mark(Mark::Pinned)? == Some(seq) {
            let to = vec![Addressee { member: None, session: Some(Handle::agents()) }];
            let post =
                Post { text: format!("The pinned document, #{seq}, is now at v{version}."), to, ..Post::default() };
            let posting = Posting { reply: Some(Ref::Seq(seq)), ..Posting::default() };
            self.send(board, "the news of the pinned document", posting, Some(&post))?;
        }
        Ok(Version { seq, version })
    }

    pub fn document_history(&mut self, name: &str, limit: usize) -> Result<History> {
        let board = self.board_to_read()?;
        let seq = self.find_named(&board, PostType::Document, name)?;
        self.history(&board, seq, &self.find_work(&board, seq.0, PostType::Document)?.1, limit)
    }

    /// The first `limit` lines that match, in one document or in all, and whether there are more.
    pub fn grep_documents(
        &mut self,
        pattern: &Pattern,
        name: Option<&str>,
        limit: usize,
    ) -> Result<(Vec<DocumentLine>, bool)> {
        let board = self.board_to_read()?;
        let documents = match name {
            Some(name) => vec![self.find_named(&board, PostType::Document, name)?],
            None => self.store.named_under(board.no, PostType::Document, "", usize::MAX)?,
        };
        let mut lines = Vec::new();
        for seq in documents {
            let post = self.find_entry(&board, seq.0)?.post;
            for (line, text) in (1..).zip(post.text.lines()) {
                let Some(excerpt) = pattern.excerpt(text) else { continue };
                if lines.len() == limit {
                    return Ok((lines, true));
                }
                lines.push(DocumentLine { name: post.headline().into(), line, text: text.into(), excerpt });
            }
        }
        Ok((lines, false))
    }

    /// Makes a document the board's one source of truth.
    pub fn pin(&mut self, name: &str) -> Result<EntryView> {
        let (board, _) = self.board_to_write(Needs::POST)?;
        let seq = self.find_named(&board, PostType::Document, name)?;
        self.act(&board, seq, Act::Pin)
    }

    /// Gives the document that was pinned, if one was.
    pub fn unpin(&mut self) -> Result<Option<EntryView>> {
        let (board, _) = self.board_to_write(Needs::POST)?;
        self.pinned(&board)?.map(|seq| self.act(&board, seq, Act::Unpin)).transpose()
    }

    pub(crate) fn pinned(&self, board: &Board) -> Result<Option<Seq>> {
        let ledger = self.store.ledger(board.no);
        let Some(seq) = ledger.mark(Mark::Pinned)? else { return Ok(None) };
        Ok(ledger.standing(seq)?.filter(|entry| entry.state == hush_board::State::Ok).map(|_| seq))
    }
}
