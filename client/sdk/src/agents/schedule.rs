//! Schedules, which post a task at their times.

use std::time::Duration;

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use hush_board::{Act, Byline, Detail, Entry, Event, Fields, Post, PostType, Posting, Ref, Status, Work};
use hush_proto::{Seq, Time};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::{as_data, terms};
use crate::client::derived_op;
use crate::limits::{MISSED_SCHEDULE, SCHEDULES};
use crate::select::Needs;
use crate::store::{Board, Shelf};
use crate::sync::Intent;
use crate::view::clip;
use crate::{AgentError, Client, EntryView, Error, OnSecret, Result, WorkError, time};

const CRON_CHARACTERS: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct NewSchedule {
    pub title: String,
    pub body: String,
    /// Five fields: minute, hour, day, month and weekday.
    pub cron: String,
    /// An IANA name. The default is this machine's.
    pub zone: Option<String>,
    pub assignee: Option<String>,
    pub on_secret: OnSecret,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Times {
    pub cron: String,
    pub zone: String,
}

#[derive(Debug, Serialize)]
pub struct ScheduleView {
    pub id: u64,
    pub title: String,
    pub by: String,
    #[serde(flatten)]
    pub times: Times,
    /// None if it never comes, or this machine does not know its zone.
    pub next: Option<Timestamp>,
}

pub(super) struct Clock(Cron, TimeZone);

impl Times {
    pub(super) fn clock(&self) -> Result<Clock, AgentError> {
        // As in Vixie cron, a time that daylight saving skips or repeats comes once, unless it has a wildcard.
        let parser = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .fixed_time_rule(FixedTimeRule::NoWildcard)
            .build();
        let cron = parser
            .parse(&clip(&self.cron, CRON_CHARACTERS))
            .map_err(|error| AgentError::BadSchedule(error.to_string()))?;
        let zone = TimeZone::get(self.zone.trim())
            .map_err(|_| AgentError::BadSchedule(format!("there is no time zone \"{}\"", clip(&self.zone, 64))))?;
        Ok(Clock(cron, zone))
    }
}

impl Clock {
    fn after(&self, time: Time) -> Option<Time> {
        let next = self.0.find_next_occurrence(&time::timestamp(time).to_zoned_datetime(self.1.clone()), false).ok()?;
        Some(time::from_timestamp(next.timestamp())).filter(|next| *next > time)
    }

    /// The latest time after `last` that has come within `late`, and the first that has not come.
    pub fn due(&self, last: Time, now: Time, late: Duration) -> (Option<Time>, Option<Time>) {
        let (mut due, mut next) = (None, self.after(last.max(now.minus(late))));
        while let Some(time) = next.filter(|time| *time <= now) {
            (due, next) = (next, self.after(time));
        }
        (due, next)
    }
}

impl Client {
    pub fn add_schedule(
        &mut self,
        NewSchedule { title, body, cron, zone, assignee, on_secret }: NewSchedule,
    ) -> Result<ScheduleView> {
        self.check_person("set a schedule")?;
        let zone = zone.unwrap_or_else(|| TimeZone::system().iana_name().unwrap_or("UTC").into());
        let (times, (board, _)) = (Times { cron, zone }, self.board_to_write(Needs::CONTEST)?);
        times.clock()?.after(self.stamp_time(&board)).ok_or(AgentError::BadSchedule("that time never comes".into()))?;
        if self.schedules_on(&board)?.len() >= SCHEDULES {
            return Err(AgentError::TooMany { what: "schedules", limit: SCHEDULES }.into());
        }
        let to = self.addressees(&board, assignee.as_slice())?;
        to.iter().try_for_each(|to| to.who().map(drop).ok_or(WorkError::NotOne))?;
        let title = Some(on_secret.screen_line("title", Some(title))?.ok_or(Error::Empty("title"))?);
        let post = Post { title, to, data: as_data(&times)?, ..self.compose(&board, body, on_secret)? };
        let seq = self.send(
            &board,
            "your schedule",
            Posting { quiet: true, ..Posting::of(PostType::Schedule) },
            Some(&post),
        )?;
        self.schedule_view(&board, &self.find_entry(&board, seq.0)?, times)
    }

    pub fn schedules(&mut self) -> Result<Vec<ScheduleView>> {
        let board = self.board_to_read()?;
        self.schedules_on(&board)?
            .into_iter()
            .rev()
            .map(|(entry, _, times)| self.schedule_view(&board, &entry, times))
            .collect()
    }

    pub fn remove_schedule(&mut self, id: u64) -> Result<EntryView> {
        let (board, _) = self.board_to_write(Needs::POST)?;
        self.find_work(&board, id, PostType::Schedule)?;
        self.withdraw(&board, Seq(id))
    }

    fn schedule_view(&self, board: &Board, entry: &Entry, times: Times) -> Result<ScheduleView> {
        let next = times.clock().ok().and_then(|clock| clock.after(self.stamp_time(board))).map(time::timestamp);
        Ok(ScheduleView {
            id: entry.seq.0,
            title: entry.post.headline().into(),
            by: self.member_name(board, entry.standing.author)?,
            times,
            next,
        })
    }

    /// Those of present members, newest first.
    fn schedules_on(&self, board: &Board) -> Result<Vec<(Entry, Work, Times)>> {
        let mut schedules = Vec::new();
        for (seq, work) in
            self.store.shelf(board.no, Shelf::new(PostType::Schedule, &[Status::Current]), SCHEDULES, |_| true)?
        {
            let entry = self.find_entry(board, seq.0)?;
            let times = terms(&entry).filter(|_| board.log.roster().current_member(entry.standing.author).is_some());
            schedules.extend(times.map(|times| (entry, work, times)));
        }
        Ok(schedules)
    }

    /// Saves the task of each schedule that is due, and says when the next is. Of times that were missed,
    /// only the latest is posted.
    pub(super) fn post_scheduled(&self, board: &Board) -> Result<Option<Time>> {
        let mut soonest = Vec::new();
        for (schedule, work, times) in self.schedules_on(board)? {
            let (Detail::Schedule(last), Ok(clock)) = (work.detail, times.clock()) else { continue };
            let (due, next) = clock.due(last, self.stamp_time(board), MISSED_SCHEDULE);
            soonest.extend(next);
            let Some(due) = due else { continue };

            // This device signs it, so it says whose words they are.
            let Post { title, text, to, .. } = schedule.post;
            let text = format!(
                "From @{}'s schedule #{}.\n\n{text}",
                self.member_name(board, schedule.standing.author)?,
                schedule.seq
            );
            let posting = Posting {
                reply: Some(Ref::Seq(schedule.seq)),
                act: Some(Act::Occur(due)),
                set: Fields { assignee: to.first().and_then(|to| to.who()).map(Some), ..Fields::default() },
                ..Posting::of(PostType::Task)
            };
            let post = Post {
                title: Some(format!("🔁 {}", title.unwrap_or_default())),
                text: text.trim_end().into(),
                to,
                ..Post::default()
            };
            let op = derived_op(&(board.id, schedule.seq, due));
            let event = Event::encode(op, posting.into(), &self.byline_as("schedule"), &post);
            if event.content.len() <= crate::limits::EVENT_BYTES {
                self.save_unless_done("a scheduled task", (board.no, op, Intent::event(event)))?;
            }
        }
        Ok(soonest.into_iter().min())
    }

    /// For what this device writes by itself, which is then news to all of its sessions.
    pub(super) fn byline_as(&self, session: &str) -> Byline {
        Byline { session: session.parse().ok(), ..self.byline() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn due(cron: &str, last: &str, now: &str) -> Option<String> {
        let at = |text: &str| time::from_timestamp(text.parse().unwrap());
        let clock = Times { cron: cron.into(), zone: "America/New_York".into() }.clock().unwrap();
        clock.due(at(last), at(now), MISSED_SCHEDULE).0.map(|due| time::timestamp(due).to_string())
    }

    #[test]
    fn a_time_that_daylight_saving_skips_or_repeats_comes_once() {
        assert_eq!(due("30 2 * * *", "2027-03-13T07:30Z", "2027-03-14T12:00Z").unwrap(), "2027-03-14T07:00:00Z");
        assert_eq!(due("30 1 * * *", "2027-11-06T05:30Z", "2027-11-07T06:45Z").unwrap(), "2027-11-07T05:30:00Z");
        assert_eq!(due("30 1 * * *", "2027-11-07T05:30Z", "2027-11-07T12:00Z"), None);
    }

    #[test]
    fn of_missed_times_only_the_latest_is_due_and_only_for_a_week() {
        assert_eq!(due("0 9 * * MON-FRI", "2027-01-01T14:00Z", "2027-01-10T00:00Z").unwrap(), "2027-01-08T14:00:00Z");
        assert_eq!(due("0 9 1 * *", "2026-12-01T14:00Z", "2027-01-10T00:00Z"), None);
    }
}
