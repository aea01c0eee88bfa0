//! Posting the lines of an export.

use std::collections::{BTreeSet, HashMap, HashSet};

use hush_board::{
    Data, Fields, Git, Invalid, Kind, OpId, Origin, Post, PostType, Posting, Private, Ref, Status, fold_name,
};
use hush_proto::hash::Label;
use serde::{Deserialize, Serialize};

use crate::client::new_op;
use crate::select::Needs;
use crate::store::Board;
use crate::sync::Intent;
use crate::work::version::check_name;
use crate::{Client, Error, OnSecret, Result, WorkError, time};

#[derive(Debug, Default, Serialize)]
pub struct Imported {
    pub board: String,
    pub imported: u64,
    /// Seals, and retracted, purged or unreadable entries: an export has no text for them. Also job titles,
    /// approvals, triggers, schedules and machines, which are their authors' to make again.
    pub skipped: u64,
    /// Names in `to` that are not on this board, and were left off.
    pub unknown_names: BTreeSet<String>,
    /// Replies to entries that the file does not hold, which were posted on their own.
    pub detached_replies: u64,
    /// Entries whose file stayed on the board that they came from.
    pub without_files: u64,
}

#[derive(Deserialize)]
struct Line {
    text: Option<String>,
    #[serde(rename = "type")]
    entry_type: Option<String>,
    title: Option<String>,
    to: Option<Vec<String>>,
    data: Option<Data>,
    state: Option<String>,
    seq: Option<u64>,
    reply_to: Option<u64>,
    author: Option<String>,
    time: Option<String>,
    origin: Option<Origin>,
    flags: Option<Vec<String>>,
    file: Option<serde::de::IgnoredAny>,
    document: Option<serde::de::IgnoredAny>,
    git: Option<Box<Git>>,
    status: Option<String>,
    priority: Option<String>,
    assignee: Option<String>,
    due: Option<String>,
    parent: Option<u64>,
    supersedes: Option<u64>,
    depends_on: Option<Vec<u64>>,
}

impl Client {
    /// Posts each of these JSON lines as this member: all of them or, if one is wrong, none.
    ///
    /// If the same lines are still in the outbox from an import that was cut short, this finishes that.
    pub fn import(&mut self, lines: &str, on_secret: OnSecret) -> Result<Imported> {
        let source = Label::Operation.hash_bytes(lines.as_bytes());
        let unfinished = self.store.job_from(&source)?.map(|job| self.store.job(job)).transpose()?.flatten();
        let (board, _) = self.board_to_write(Needs::POST)?;
        let unfinished = unfinished.filter(|job| job.board == board.no).map(|job| job.no);

        let mut report = Imported { board: board.title(), ..Imported::default() };
        let job = self.store.write(|| {
            let mut job = unfinished;
            self.read_lines(&board, lines, on_secret, &mut report, |op, intent| {
                if unfinished.is_none() {
                    let job = job
                        .map_or_else(|| self.store.add_job("your import", time::now(), Some(&source)), Ok)
                        .map(|no| *job.insert(no))?;
                    self.store.enqueue(job, board.no, op, &intent)?;
                }
                Ok(())
            })?;
            Ok(job)
        })?;
        match job {
            Some(job) => self.deliver(job).map(|()| report),
            None if report.skipped == 0 => Err(Error::Empty("file")),
            None => Ok(report),
        }
    }

    fn read_lines(
        &self,
        board: &Board,
        lines: &str,
        on_secret: OnSecret,
        report: &mut Imported,
        mut take: impl FnMut(OpId, Intent) -> Result<()>,
    ) -> Result<()> {
        // The ids count up from one that is random, so that they are stored in order.
        let first = u128::from_be_bytes(new_op().0);
        let mut ops: HashMap<u64, OpId> = HashMap::new();
        let (mut tasks, mut names) = (HashSet::new(), HashSet::new());
        for (line, json) in (1..).zip(lines.lines().flat_map(|line| line.split('\r'))) {
            // Files that were joined end to end have a byte order mark in the middle.
            let json = json.trim_start_matches('\u{feff}').trim();
            if json.is_empty() {
                continue;
            }
            let bad = |cause: &dyn std::fmt::Display| Error::BadLine { line, cause: cause.to_string() };
            let entry: Line = serde_json::from_str(json).map_err(|error| bad(&describe(json, &error)))?;
            let Some(text) = entry.text else {
                entry.state.filter(|state| state != "ok").ok_or_else(|| bad(&"it has no \"text\""))?;
                report.skipped += 1;
                continue;
            };

            let post_type: PostType =
                entry.entry_type.map(|name| name.parse()).transpose().map_err(|error| bad(&error))?.unwrap_or_default();
            if post_type.is_personal() {
                report.skipped += 1;
                continue;
            }
            let stated = (entry.author.is_some() || entry.time.is_some())
                .then_some(Origin { author: entry.author, time: entry.time });
            let mut post = Post {
                title: entry.title,
                text,
                data: entry.data,
                origin: entry.origin.or(stated),
                git: entry.git,
                ..Post::default()
            };
            let mut known = |name: String| match self.addressee(board, &name) {
                Err(Error::NoSuchMember { .. } | Error::NotJoined(_) | Error::Invalid(_) | Error::Work(_)) => {
                    report.unknown_names.insert(name);
                    Ok(None)
                }
                found => found.map(Some),
            };
            let assignee = entry.assignee.map(&mut known).transpose()?.flatten();
            post.to = entry.to.into_iter().flatten().map(known).filter_map(Result::transpose).collect::<Result<_>>()?;
            post.to.extend(assignee.clone().filter(|assignee| !post.to.contains(assignee)));

            let earlier = |seq: u64| ops.get(&seq).copied().map(Ref::Op);
            let reply = entry.reply_to.and_then(earlier);
            let set = Fields {
                status: entry
                    .status
                    .map(|status| stated_status(post_type, &status))
                    .transpose()
                    .map_err(|error| bad(&error))?
                    .flatten(),
                priority: entry.priority.map(|priority| priority.parse()).transpose().map_err(|error| bad(&error))?,
                assignee: assignee.and_then(|assignee| assignee.who()).map(Some),
                due: entry.due.map(|due| time::parse_date(&due)).transpose().map_err(|error| bad(&error))?.map(Some),
                parent: entry.parent.filter(|parent| tasks.contains(parent)).and_then(earlier).map(Some),
            };
            let posting = Posting {
                reply,
                set,
                supersedes: entry.supersedes.and_then(earlier),
                depends_on: entry
                    .depends_on
                    .into_iter()
                    .flatten()
                    .filter_map(earlier)
                    .take(Posting::MOST_DEPENDENCIES)
                    .collect(),
                quiet: post_type == PostType::Config,
                ..Posting::of(post_type)
            };
            report.detached_replies += u64::from(entry.reply_to.is_some() && reply.is_none());

            let op = OpId(first.wrapping_add(report.imported.into()).to_be_bytes());
            ops.extend(entry.seq.map(|seq| (seq, op)));
            report.without_files += u64::from(entry.file.or(entry.document).is_some());

            let own = entry.flags.is_some_and(|flags| flags.iter().any(|flag| flag == "own"));
            if !own {
                on_secret.screen_post(&mut post).map_err(|error| match error {
                    Error::LooksSecret { what, .. } => {
                        Error::LooksSecret { place: format!("line {line} of the file"), what }
                    }
                    other => bad(&other),
                })?;
            }
            tasks.extend(entry.seq.filter(|_| post_type == PostType::Task && !own));
            let intent = match own {
                true => self.own_intent(op, Private { reply, ..Private::default() }, post_type, post, Vec::new()),
                false => self.importing(board, op, posting, &post, &mut names),
            };
            take(op, intent.map_err(|error| bad(&error))?)?;
            report.imported += 1;
        }
        Ok(())
    }

    /// A document or setting whose name is on the board becomes its next version. `names` are those so far.
    fn importing(
        &self,
        board: &Board,
        op: OpId,
        posting: Posting,
        post: &Post,
        names: &mut HashSet<(&str, String)>,
    ) -> Result<Intent> {
        let of = posting.post_type;
        if matches!(of, PostType::Document | PostType::Config) {
            let name = check_name(post.title.as_deref().unwrap_or_default())?;
            if !names.insert((of.name(), fold_name(name))) {
                return Err(WorkError::NamedTwice.into());
            } else if let Some(target) = self.store.named(board.no, of, name)?.first().copied() {
                let base = self.find_work(board, target.0, of)?.1.version;
                return Ok(Intent::event(self.event(op, Kind::Revise { target, base }, post)?));
            }
        }
        self.public_intent(op, posting, post)
    }
}

/// A status that others gave by their verdicts cannot come along, since the importer is the author.
fn stated_status(of: PostType, stated: &str) -> Result<Option<Status>, Invalid> {
    let settable =
        [Status::Resolved, Status::Landed, Status::Failed].into_iter().filter(|status| status.can_be_set(of));
    if of == PostType::Task {
        Status::of_task(stated).map(Some)
    } else {
        Ok(settable.into_iter().find(|status| status.name() == stated))
    }
}

/// Says what is wrong without quoting the line, which may hold a secret.
fn describe(json: &str, error: &serde_json::Error) -> String {
    match error.classify() {
        _ if !json.starts_with('{') => "it is not a JSON object".into(),
        serde_json::error::Category::Data => {
            format!("the value before column {} is not what its field takes", error.column())
        }
        _ => format!("its JSON is broken at column {}", error.column()),
    }
}
