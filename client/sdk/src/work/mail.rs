//! Mail: entries with a subject, sent to someone. The whole board can read them.

use std::ops::ControlFlow;

use hush_board::{Addressee, Fields, Ledger, Post, PostType, Posting, Priority, Ref, Who};
use hush_proto::Seq;
use jiff::Timestamp;
use serde::Serialize;

use crate::select::Needs;
use crate::store::Board;
use crate::{Client, EntryView, Error, Found, OnSecret, Result, Scope};

#[derive(Clone, Debug, Default)]
pub struct NewLetter {
    pub to: Vec<String>,
    pub subject: String,
    pub body: String,
    pub priority: Option<Priority>,
    pub on_secret: OnSecret,
}

#[derive(Clone, Debug, Default)]
pub struct LetterFilter {
    pub unread: bool,
    pub from: Option<String>,
    pub since: Option<Timestamp>,
}

#[derive(Debug, Serialize)]
pub struct Letter {
    #[serde(flatten)]
    pub entry: EntryView,
    pub unread: bool,
}

#[derive(Debug, Serialize)]
pub struct Inbox {
    /// Newest first.
    pub entries: Vec<Letter>,
    pub more: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct MailCount {
    pub unread: u64,
    pub total: u64,
}

impl Client {
    pub fn send_mail(&mut self, NewLetter { to, subject, body, priority, on_secret }: NewLetter) -> Result<EntryView> {
        let (board, _) = self.board_to_write(Needs::POST)?;
        let title = Some(on_secret.screen_line("subject", Some(subject))?.ok_or(Error::Empty("subject"))?);
        let post = Post { title, to: self.addressees(&board, &to)?, ..self.compose(&board, body, on_secret)? };
        self.mail(
            &board,
            Posting { set: Fields { priority, ..Fields::default() }, ..Posting::of(PostType::Mail) },
            &post,
        )
    }

    /// Answers mail, to its sender and at its priority. An answer to one's own goes to its recipients.
    pub fn reply_mail(&mut self, seq: u64, body: String, on_secret: OnSecret) -> Result<EntryView> {
        let (board, _) = self.board_to_write(Needs::POST)?;
        let (letter, work) = self.find_work(&board, seq, PostType::Mail)?;
        let is_own = letter.standing.author == self.me.member && letter.standing.session == self.session();
        let sender = Addressee { member: Some(letter.standing.author), session: letter.by.session };
        // A subject that was quoted here would outlast a purge of the letter.
        let (title, to) = (Some(format!("Re: #{seq}")), if is_own { letter.post.to } else { vec![sender] });
        let post = Post { title, to, ..self.compose(&board, body, on_secret)? };
        let set = Fields { priority: Some(work.priority), ..Fields::default() };
        self.store.mark_seen(board.no, self.reader(), [letter.seq])?;
        self.mail(&board, Posting { reply: Some(Ref::Seq(letter.seq)), set, ..Posting::of(PostType::Mail) }, &post)
    }

    fn mail(&mut self, board: &Board, posting: Posting, post: &Post) -> Result<EntryView> {
        if post.to.is_empty() || post.text.trim().is_empty() {
            return Err(Error::Empty(if post.to.is_empty() { "list of recipients" } else { "body" }));
        }
        let seq = self.send(board, "your mail", posting, Some(post))?;
        self.view_of(board, seq)
    }

    /// It marks nothing read.
    pub fn inbox(&mut self, filter: &LetterFilter, limit: usize) -> Result<Inbox> {
        let board = self.board_to_read()?;
        let from = self.who(&board, filter.from.as_deref())?;
        let since = *self.span_since(&board, filter.since)?.start();
        let since = if filter.unread { since.max(self.store.position(board.no, self.reader())?) } else { since };
        let mut inbox = Inbox { entries: Vec::new(), more: false };
        self.store.letters(board.no, self.reader(), since, |seq, unread| {
            if (unread || !filter.unread) && self.is_from(&board, seq, from)? {
                inbox.more = inbox.entries.len() == limit;
                if inbox.more {
                    return Ok(ControlFlow::Break(()));
                }
                inbox.entries.push(Letter { entry: self.view_of(&board, seq)?, unread });
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(inbox)
    }

    pub fn count_mail(&mut self) -> Result<MailCount> {
        let board = self.board_to_read()?;
        let (unread, total) = self.store.count_letters(board.no, self.reader())?;
        Ok(MailCount { unread, total })
    }

    /// Gives one letter, and marks it read.
    pub fn read_letter(&mut self, seq: u64) -> Result<EntryView> {
        let board = self.board_to_read()?;
        let (letter, _) = self.find_work(&board, seq, PostType::Mail)?;
        self.store.mark_seen(board.no, self.reader(), [letter.seq])?;
        self.view(&board, letter)
    }

    /// Searches all the mail on the board, whomever it was sent to.
    pub fn search_mail(&mut self, query: &str, from: Option<&str>, to: Option<&str>, limit: usize) -> Result<Found> {
        let board = self.board_to_read()?;
        let (from, to) = (self.who(&board, from)?, self.who(&board, to)?);
        self.search_among(vec![board.clone()], query, &Scope::of(PostType::Mail, limit), |seq| {
            let sent_to = |to: Who| {
                Ok(self.find_entry(&board, seq.0)?.post.to.iter().filter_map(Addressee::who).any(|who| to.covers(who)))
            };
            Ok(self.is_from(&board, seq, from)? && to.map_or(Ok::<_, Error>(true), sent_to)?)
        })
    }

    fn is_from(&self, board: &Board, seq: Seq, from: Option<Who>) -> Result<bool> {
        let Some(from) = from else { return Ok(true) };
        let standing = self.store.ledger(board.no).standing(seq)?;
        Ok(standing.is_some_and(|letter| from.covers(Who(letter.author, letter.session))))
    }
}
