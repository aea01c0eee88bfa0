//! Posting the lines of an export.

use std::collections::{BTreeSet, HashMap};

use hush_board::{Data, OpId, Origin, Post, PostType, Ref};
use hush_proto::hash::Label;
use serde::{Deserialize, Serialize};

use crate::client::new_op;
use crate::select::Needs;
use crate::store::Board;
use crate::sync::Intent;
use crate::{Client, Error, OnSecret, Result, time};

#[derive(Debug, Default, Serialize)]
pub struct Imported {
    pub board: String,
    pub imported: u64,
    /// Seals, and retracted, purged or unreadable entries: an export has no text for them.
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
            let stated = (entry.author.is_some() || entry.time.is_some())
                .then_some(Origin { author: entry.author, time: entry.time });
            let mut post =
                Post { title: entry.title, text, data: entry.data, origin: entry.origin.or(stated), ..Post::default() };
            for name in entry.to.into_iter().flatten() {
                match self.addressee(board, &name) {
                    Ok(addressee) => post.to.push(addressee),
                    Err(Error::NoSuchMember { .. } | Error::NotJoined(_) | Error::Invalid(_)) => {
                        report.unknown_names.insert(name);
                    }
                    Err(error) => return Err(error),
                }
            }
            let reply = entry.reply_to.and_then(|parent| ops.get(&parent)).copied().map(Ref::Op);
            report.detached_replies += u64::from(entry.reply_to.is_some() && reply.is_none());

            let op = OpId(first.wrapping_add(report.imported.into()).to_be_bytes());
            ops.extend(entry.seq.map(|seq| (seq, op)));
            report.without_files += u64::from(entry.file.is_some());

            let own = entry.flags.is_some_and(|flags| flags.iter().any(|flag| flag == "own"));
            if !own {
                on_secret.screen_post(&mut post).map_err(|error| match error {
                    Error::LooksSecret { what, .. } => {
                        Error::LooksSecret { place: format!("line {line} of the file"), what }
                    }
                    other => bad(&other),
                })?;
            }
            let parent = reply.map(|reply| (reply, self.me.device));
            take(op, self.post_intent(op, post_type, post, parent, own).map_err(|error| bad(&error))?)?;
            report.imported += 1;
        }
        Ok(())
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
