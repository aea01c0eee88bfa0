//! Job titles, and the sessions that have written on a board.

use hush_board::{Addressee, Fields, Post, PostType, Posting, Ref, Status, Who};
use hush_proto::Seq;
use jiff::Timestamp;
use serde::Serialize;
use serde::de::IgnoredAny;

use crate::limits::JOB_TITLE_CHARACTERS;
use crate::select::Needs;
use crate::store::{Board, Shelf};
use crate::view::clip;
use crate::{Client, EntryView, MemberView, OnSecret, Result, WorkError, time};

#[derive(Clone, Debug, Serialize)]
pub struct SessionView {
    /// As in `bob/scout`.
    pub name: String,
    pub title: Option<String>,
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
        let earlier = self.profile(&board, who)?.map(|seq| self.find_entry(&board, seq.0)).transpose()?;
        let posting = Posting {
            set: Fields { assignee: Some(Some(who)), ..Fields::default() },
            supersedes: earlier
                .filter(|earlier| earlier.standing.may_retract(&me))
                .map(|earlier| Ref::Seq(earlier.seq)),
            quiet: true,
            ..Posting::of(PostType::Profile)
        };
        let seq =
            self.send(&board, "a job title", posting, Some(&Post { text, to: vec![subject], ..Post::default() }))?;
        self.view_of(&board, seq)
    }

    fn profile(&self, board: &Board, who: Who) -> Result<Option<Seq>> {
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
        let (board, mut sessions) = (self.board_to_read()?, Vec::new());
        for (who, event) in self.store.sessions(board.no, None)? {
            let past = self.past_event::<IgnoredAny>(&board, event)?;
            if past.by.session.is_some() && board.log.roster().current_member(who.0).is_some() {
                let name = self.name_with(&board, who.0, past.by.session.as_ref())?;
                sessions.push(SessionView {
                    name,
                    title: self.job_title(&board, who)?,
                    active: time::timestamp(past.time),
                });
            }
        }
        Ok((self.member_views(&board)?, sessions))
    }
}
