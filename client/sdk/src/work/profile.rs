//! Job titles, and the sessions that have written on a board.

use hush_board::{Addressee, Fields, Post, PostType, Posting, Ref, Status, Who};
use hush_proto::{Author, MemberId, Seq};
use jiff::Timestamp;
use serde::Serialize;
use serde::de::IgnoredAny;

use crate::limits::JOB_TITLE_CHARACTERS;
use crate::select::Needs;
use crate::store::{Board, SessionRow, Shelf};
use crate::view::clip;
use crate::{Client, EntryView, MemberView, OnSecret, Result, WorkError, time};

/// Those that wrote last are listed.
const MOST_SESSIONS: usize = 200;

#[derive(Clone, Debug, Serialize)]
pub struct SessionView {
    /// As in `bob/scout`.
    pub name: String,
    pub title: Option<String>,
    /// What it says that it is doing.
    pub status: Option<String>,
    /// When it last wrote.
    pub active: Timestamp,
}

impl Client {
    /// Gives this member or session a job title. An owner may name anyone. An empty one takes it away.
    pub fn set_job_title(&mut self, whose: Option<&str>, title: &str, on_secret: OnSecret) -> Result<EntryView> {
        let (board, me) = self.board_to_write(Needs::POST)?;
        let own = Addressee { member: Some(me.member), session: self.options.session.clone() };
        let subject = whose.map_or(Ok(own), |name| self.addressee(&board, name))?;
        let who = subject.who().ok_or(WorkError::NotOne)?;
        let text = on_secret.screen_line("job title", Some(title.into()))?.unwrap_or_default();
        if who.0 != me.member && !me.governs() {
            return Err(hush_proto::Violation::NotAnOwner.into());
        } else if text.chars().count() > JOB_TITLE_CHARACTERS {
            return Err(
                WorkError::TooLong { what: "job title", limit: format!("{JOB_TITLE_CHARACTERS} characters") }.into()
            );
        }
        let seq = self.post_profile(&board, &me, &Post { text, to: vec![subject], ..Post::default() })?;
        self.view_of(&board, seq)
    }

    /// The post is addressed to whom it describes, and replaces the one before it.
    pub(crate) fn post_profile(&mut self, board: &Board, me: &Author, post: &Post) -> Result<Seq> {
        let who = post.to.first().and_then(Addressee::who).ok_or(WorkError::NotOne)?;
        let earlier = self.profile(board, who)?.map(|seq| self.find_entry(board, seq.0)).transpose()?;
        let posting = Posting {
            set: Fields { assignee: Some(Some(who)), ..Fields::default() },
            supersedes: earlier.filter(|earlier| earlier.standing.may_retract(me)).map(|earlier| Ref::Seq(earlier.seq)),
            quiet: true,
            ..Posting::of(PostType::Profile)
        };
        self.send(board, "a profile", posting, Some(post))
    }

    pub(crate) fn profile(&self, board: &Board, who: Who) -> Result<Option<Seq>> {
        let shelf = Shelf { of: PostType::Profile, statuses: &[Status::Current], assignee: Some(who.0) };
        let latest = self.store.shelf(board.no, shelf, 1, |work| work.assignee.is_some_and(|its| its.to == who))?;
        Ok(latest.first().map(|(seq, _)| *seq))
    }

    pub(crate) fn job_title(&self, board: &Board, who: Who) -> Result<Option<String>> {
        let entry = self.profile(board, who)?.map(|seq| self.find_entry(board, seq.0)).transpose()?;
        Ok(entry.map(|entry| clip(&entry.post.text, JOB_TITLE_CHARACTERS)).filter(|title| !title.is_empty()))
    }

    /// The members, and their sessions with the latest to write first.
    pub fn team(&mut self) -> Result<(Vec<MemberView>, Vec<SessionView>)> {
        let board = self.board_to_read()?;
        Ok((self.member_views(&board)?, self.session_views(&board, None)?))
    }

    pub(crate) fn session_views(&self, board: &Board, of: Option<MemberId>) -> Result<Vec<SessionView>> {
        let mut sessions = Vec::new();
        let rows = self.store.sessions(board.no, None)?.into_iter();
        for SessionRow { who, latest, status } in
            rows.filter(|row| of.is_none_or(|of| of == row.who.0)).take(MOST_SESSIONS)
        {
            let past = self.past_event::<IgnoredAny>(board, latest)?;
            if past.by.session.is_some() && board.log.roster().current_member(who.0).is_some() {
                sessions.push(SessionView {
                    name: self.name_with(board, who.0, past.by.session.as_ref())?,
                    title: self.job_title(board, who)?,
                    status: self.status_at(board, status)?,
                    active: time::timestamp(past.time),
                });
            }
        }
        Ok(sessions)
    }
}
