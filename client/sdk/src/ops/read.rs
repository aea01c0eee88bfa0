//! Reading entries, and waiting for them.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::time::Duration;

use hush_board::Entry;
use hush_proto::Seq;
use jiff::Timestamp;
use serde::Serialize;

use crate::store::{Board, BoardNo};
use crate::{Client, EntryView, Error, Notice, Result, Summary, time};

/// Entries that a feed holds in memory.
const PAGE: usize = 256;
const MOST_MAIL_COUNTED: usize = 100;

/// Entries in order, loaded as they are needed. Nothing is marked read until [`Feed::mark_read`].
pub struct Feed<'a> {
    client: &'a Client,
    /// What is still to be loaded.
    spans: VecDeque<(Board, RangeInclusive<Seq>)>,
    loaded: VecDeque<Entry>,
    unread_only: bool,
    /// The boards that this is the reader's first read of.
    greets: Vec<BoardNo>,
    /// How many more entries, and characters of text, may be given.
    room: (usize, usize),
    started: bool,
    /// Whether a limit has left entries out.
    pub has_more: bool,
    /// Whether the boards hold more than this device can show.
    pub partial: bool,
    /// Whether the entries may come from more than one board.
    pub mixed: bool,
    /// The board's, to be shown before the entries.
    pub summary: Option<Summary>,
}

impl Iterator for Feed<'_> {
    type Item = Result<EntryView>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance().transpose()
    }
}

impl<'a> Feed<'a> {
    fn new(client: &'a Client, spans: Vec<(Board, RangeInclusive<Seq>)>, unread_only: bool) -> Result<Self> {
        let partial =
            spans.iter().try_fold(false, |partial, (board, _)| Ok::<_, Error>(partial || client.is_partial(board)?))?;
        Ok(Self {
            client,
            mixed: spans.len() > 1,
            spans: spans.into(),
            loaded: VecDeque::new(),
            unread_only,
            greets: Vec::new(),
            room: (usize::MAX, usize::MAX),
            started: false,
            has_more: false,
            partial,
            summary: None,
        })
    }

    /// Ends the feed at this many entries, or characters of text. A first entry that is too long is
    /// cut, and flagged `cut`, so that every read gets somewhere.
    pub fn limit(&mut self, entries: Option<usize>, characters: Option<usize>) {
        self.room = (entries.filter(|entries| *entries > 0).unwrap_or(usize::MAX), characters.unwrap_or(usize::MAX));
    }

    fn advance(&mut self) -> Result<Option<EntryView>> {
        let Client { store, .. } = self.client;
        while let Some((board, seqs)) = self.spans.front_mut() {
            if self.loaded.is_empty() {
                self.loaded = match self.unread_only {
                    true => store.by_others(board.no, self.client.reader(), seqs.clone(), PAGE)?.into(),
                    false => store.entries(board.no, seqs.clone(), PAGE)?.into(),
                };
            }
            if let Some(entry) = self.loaded.pop_front() {
                let ((entries, characters), length) = (self.room, entry.post.text.chars().count());
                if entries == 0 || (self.started && length > characters) {
                    self.has_more = true;
                    self.spans.clear();
                    break;
                }
                *seqs = entry.seq.next()..=*seqs.end();
                (self.room, self.started) = ((entries - 1, characters.saturating_sub(length)), true);
                let mut view = self.client.view(board, entry)?;
                view.cut(characters);
                return Ok(Some(view));
            }
            self.spans.pop_front();
        }
        Ok(None)
    }

    /// Moves the read position past the entries that have been delivered, and no others.
    pub fn mark_read(&self, delivered: &Delivered) -> Result<()> {
        let Client { store, .. } = self.client;
        let reader = self.client.reader();
        if !self.unread_only || delivered.0.is_empty() && self.greets.is_empty() {
            return Ok(());
        }
        store.write(|| {
            self.greets.iter().try_for_each(|board| store.greet(*board, reader))?;
            delivered.0.iter().try_for_each(|(board, seq)| store.mark_read(*board, reader, *seq))
        })
    }
}

/// How far on each board a feed's entries have reached their reader.
#[derive(Default)]
pub struct Delivered(Vec<(BoardNo, Seq)>);

impl Delivered {
    pub fn add(&mut self, entry: &EntryView) {
        self.0.pop_if(|(board, _)| *board == entry.board_no);
        self.0.push((entry.board_no, Seq(entry.seq)));
    }
}

#[derive(Debug, Serialize)]
pub struct Thread {
    #[serde(flatten)]
    pub entry: EntryView,
    pub replies: Vec<EntryView>,
}

impl Client {
    /// What others have written since this session last read. The board's summary, in `tokens`, comes if
    /// it is asked for, and with the first read of a board that has any work.
    pub fn unread(&mut self, summary: bool, tokens: usize) -> Result<Feed<'_>> {
        let board = self.board_to_read()?;
        if self.is_out(&board) && self.store.count_unread(board.no, self.reader(), 1)? == 0 {
            return Err(self.out_of(&board));
        }
        let feed = self.unread_on(vec![board.clone()])?;
        let made = (summary || !feed.greets.is_empty()).then(|| self.summarise(&board, tokens)).transpose()?;
        Ok(Feed { summary: made.filter(|made| summary || made.has_work), ..feed })
    }

    fn unread_on(&self, boards: Vec<Board>) -> Result<Feed<'_>> {
        let span = |board: Board| Ok((self.store.position(board.no, self.reader())?.next()..=board.applied, board));
        let mut greets = Vec::new();
        for board in &boards {
            greets.extend((!self.store.is_greeted(board.no, self.reader())?).then_some(board.no));
        }
        let spans =
            boards.into_iter().map(|board| span(board).map(|(seqs, board)| (board, seqs))).collect::<Result<_>>()?;
        Ok(Feed { greets, ..Feed::new(self, spans, true)? })
    }

    /// Moves the read position past an entry, and all before it.
    pub fn mark_read_through(&self, entry: &EntryView) -> Result<()> {
        self.store.write(|| self.store.mark_read(entry.board_no, self.reader(), Seq(entry.seq)))
    }

    /// The latest `limit` entries since a time, oldest first. It moves no read position.
    pub fn log(&mut self, since: Option<Timestamp>, limit: Option<usize>) -> Result<Feed<'_>> {
        let board = self.board_to_read()?;
        let seqs = self.span_since(&board, since)?;
        let left_out =
            limit.map(|limit| self.store.entry_from_end(board.no, seqs.clone(), limit)).transpose()?.flatten();
        let seqs = left_out.map_or(*seqs.start(), Seq::next)..=*seqs.end();
        Ok(Feed { has_more: left_out.is_some(), ..Feed::new(self, vec![(board, seqs)], false)? })
    }

    pub(crate) fn span_since(&self, board: &Board, since: Option<Timestamp>) -> Result<RangeInclusive<Seq>> {
        let first = since
            .map(|since| self.store.first_since(board.no, board.applied, time::from_timestamp(since)))
            .transpose()?;
        Ok(first.unwrap_or(Seq(1))..=board.applied)
    }

    /// One entry, with those that reply to it, resolve it or supersede it. With `whole`, it is the first
    /// entry of its thread, with all that follows.
    pub fn get(&mut self, seq: u64, whole: bool) -> Result<Thread> {
        let board = self.board_to_read()?;
        let entry = self.find_entry(&board, seq)?;
        let root = entry.standing.thread.filter(|_| whole);
        self.thread_of(&board, root.map_or(Ok(entry), |root| self.find_entry(&board, root.0))?, whole)
    }

    pub(crate) fn thread_of(&self, board: &Board, entry: Entry, whole: bool) -> Result<Thread> {
        let replies =
            if whole { self.store.thread(board.no, entry.seq) } else { self.store.replies(board.no, entry.seq) };
        let mut replies = replies?.into_iter().map(|reply| self.view(board, reply)).collect::<Result<Vec<_>>>()?;
        let entry = self.view(board, entry)?;
        if let Some(closing) = entry.work.closed_by.filter(|closing| replies.iter().all(|reply| reply.seq != *closing))
        {
            replies.insert(replies.partition_point(|reply| reply.seq < closing), self.view_of(board, Seq(closing))?);
        }
        Ok(Thread { entry, replies })
    }

    /// Waits until something is unread, on the named board or else on any, and gives all that is.
    /// With `for_me`, only an entry that is for this reader ends the wait.
    pub fn wait(&mut self, for_me: bool, timeout: Option<Duration>) -> Result<Feed<'_>> {
        self.try_synchronise()?;
        let boards = self.until(timeout, |client| {
            let boards = client.named_board()?.map_or_else(|| client.visible_boards(), |board| Ok(vec![board]))?;
            let (stopped, boards): (Vec<_>, Vec<_>) = boards.into_iter().partition(|board| board.stopped.is_some());
            for board in &boards {
                let arrived = match for_me {
                    true => client.has_news_for_reader(board)?,
                    false => client.store.count_unread(board.no, client.reader(), 1)? > 0,
                };
                if arrived {
                    return Ok(Some(boards));
                }
            }
            if boards.iter().all(|board| client.is_out(board)) {
                stopped.iter().try_for_each(Board::check_running)?;
                return Err(boards.first().map_or(Error::NoBoards, |board| client.out_of(board)));
            }
            Ok(None)
        })?;
        self.unread_on(boards)
    }

    /// An agent is also woken by what people post, and by a new task that is no one's yet.
    fn has_news_for_reader(&self, board: &Board) -> Result<bool> {
        Ok(!self.store.unread_mail(board.no, self.reader(), 1)?.is_empty()
            || self.is_agent(board) && self.store.has_unread_for_agents(board.no, self.reader())?)
    }

    /// Waits for a reply to a question from one of those whom it was put to.
    pub fn await_answer(&mut self, question: &EntryView, timeout: Option<Duration>) -> Result<EntryView> {
        self.until(timeout, |client| {
            let board = client.store.board(question.board_no)?;
            board.check_running()?;
            let asked = client.find_entry(&board, question.seq)?;
            let answers = |reply: &Entry| {
                let was_asked = asked.post.to.iter().any(|to| to.includes(reply.standing.author));
                was_asked && !client.is_by_reader(reply) && reply.is_news()
            };
            let resolving = client.view(&board, asked.clone())?.work.closed_by.map(Seq);
            match client
                .store
                .replies(board.no, asked.seq)?
                .into_iter()
                .find(answers)
                .map(|reply| reply.seq)
                .or(resolving)
            {
                Some(answer) => {
                    client.store.mark_seen(board.no, client.reader(), [answer])?;
                    client.view_of(&board, answer).map(Some)
                }
                None if client.is_out(&board) => Err(client.out_of(&board)),
                None => Ok(None),
            }
        })
    }

    /// Tells the observer of unread entries that are for this reader, and of stopped boards.
    pub fn announce(&self) -> Result<()> {
        for board in self.store.boards()? {
            let mut mail = self.store.unread_mail(board.no, self.reader(), MOST_MAIL_COUNTED)?;
            mail.retain(|entry| {
                !matches!(self.store.contact(entry.standing.author), Ok(Some(crate::Contact::Blocked)))
            });
            if board.stopped.is_some() {
                self.notify(Notice::Stopped { board: board.title() });
            } else if let Some(latest) = mail.first().filter(|_| !self.is_out(&board)) {
                let (author, entry_type) =
                    (self.member_name(&board, latest.standing.author)?, latest.standing.entry_type.name());
                self.notify(Notice::Addressed {
                    board: board.title(),
                    count: mail.len(),
                    seq: latest.seq.0,
                    author,
                    entry_type,
                });
            }
        }
        Ok(())
    }
}
