//! Finding entries, on this device alone. No query leaves it.

use std::ops::{ControlFlow, RangeInclusive};

use hush_board::filter::without_credentials;
use hush_board::search::{Excerpt, Query};
use hush_board::{EntryType, Invalid, PostType};
use hush_proto::Seq;
use jiff::Timestamp;
use regex::{Regex, RegexBuilder};
use serde::Serialize;

use crate::limits::QUERY_BYTES;
use crate::store::{Board, Filter};
use crate::{Client, EntryView, Error, Result};

/// Matches on a board are ranked this many at a time, newest first, so that a common word costs no
/// more on a large board than on a small one.
const WINDOW: usize = 500;
/// The same among the entries of one type.
const WINDOW_OF_A_TYPE: usize = 100;
const LINES_PER_ENTRY: usize = 20;

/// Where to look, and which page of the answer to give.
#[derive(Clone, Debug)]
pub struct Scope {
    pub author: Option<String>,
    pub entry_type: Option<String>,
    pub since: Option<Timestamp>,
    pub all_boards: bool,
    pub limit: usize,
    /// From 1.
    pub page: usize,
}

impl Default for Scope {
    fn default() -> Self {
        Self { author: None, entry_type: None, since: None, all_boards: false, limit: 20, page: 1 }
    }
}

impl Scope {
    pub(crate) fn of(post_type: PostType, limit: usize) -> Self {
        Self { entry_type: Some(post_type.name().into()), limit, ..Self::default() }
    }
}

/// What `grep` looks for in each line.
pub struct Pattern {
    regex: Regex,
    /// Words that any match holds, for the index.
    words: Option<Query>,
}

impl Pattern {
    pub fn new(pattern: &str, regex: bool, ignore_case: bool) -> Result<Self> {
        check_query(pattern)?;
        // Its first word may be the end of a longer one.
        let sure = pattern.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
        Self::build(
            &if regex { pattern.to_owned() } else { regex::escape(pattern) },
            ignore_case,
            (!regex && pattern.is_ascii()).then_some(sure),
        )
    }

    /// An exact text that begins where a word does. The index finds it, however large the board.
    pub fn at_word_start(text: &str, ignore_case: bool) -> Result<Self> {
        if !text.is_ascii() || !text.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return Self::new(text, false, ignore_case);
        }
        check_query(text)?;
        Self::build(&format!(r"\b{}", regex::escape(text)), ignore_case, Some(text))
    }

    fn build(pattern: &str, ignore_case: bool, sure: Option<&str>) -> Result<Self> {
        let regex = RegexBuilder::new(pattern).case_insensitive(ignore_case).build().map_err(|error| {
            Error::BadPattern(error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").into())
        })?;
        let words = sure.map(|sure| Query::parse(&sure.replace(|c: char| !c.is_ascii_alphanumeric(), " ")));
        Ok(Self { regex, words: words.filter(|words| !words.terms().is_empty()) })
    }

    pub(crate) fn excerpt(&self, line: &str) -> Option<Excerpt> {
        let line = self.regex.is_match(line).then(|| without_credentials(line))?;
        Some(Excerpt::new(&line, self.regex.find_iter(&line).map(|found| found.range()).collect()))
    }

    fn excerpts<'a>(&'a self, title: Option<&'a str>, text: &'a str) -> impl Iterator<Item = Excerpt> {
        title.into_iter().chain([text]).flat_map(str::lines).filter_map(|line| self.excerpt(line))
    }
}

#[derive(Debug, Serialize)]
pub struct Found {
    pub entries: Vec<EntryView>,
    /// Whether there is a next page.
    pub more: bool,
    /// Whether the boards hold more than this device could look at.
    pub partial: bool,
}

/// One board's share of a search.
struct Place {
    board: Board,
    seqs: RangeInclusive<Seq>,
    filter: Filter,
}

struct Hit {
    place: usize,
    seq: Seq,
    /// Hits are given in the order of this, and then newest first.
    rank: (usize, f32),
}

impl Client {
    /// Entries that hold every word, best first. The last word may be a beginning, and a "quoted
    /// phrase" is exact. Case and accents don't count.
    pub fn search(&mut self, query: &str, scope: &Scope) -> Result<Found> {
        let boards = self.boards_to_read(scope.all_boards)?;
        self.search_among(boards, query, scope, |_| Ok(true))
    }

    /// The same, among the entries that `keep` takes.
    pub(crate) fn search_among(
        &self,
        boards: Vec<Board>,
        query: &str,
        scope: &Scope,
        keep: impl Fn(Seq) -> Result<bool>,
    ) -> Result<Found> {
        check_query(query)?;
        let query = Query::parse(query);
        let score = |seq, title: Option<&str>, text: &str| {
            Ok(keep(seq)?.then(|| query.judge(title, text)).flatten().map(|found| found.score))
        };
        let excerpt = |title: Option<&str>, text: &str| {
            // In pieces, a link could no longer be told for what it is.
            let (title, text) = (title.map(without_credentials), without_credentials(text));
            query.judge(title.as_deref(), &text).iter().map(|found| found.excerpt(title.as_deref(), &text)).collect()
        };
        self.find(boards, scope, (Some(&query), !query.terms().is_empty()), score, excerpt)
    }

    /// Entries with a line that matches, newest first.
    pub fn grep(&mut self, pattern: &Pattern, scope: &Scope) -> Result<Found> {
        let boards = self.boards_to_read(scope.all_boards)?;
        let score = |_, title: Option<&str>, text: &str| Ok(pattern.excerpts(title, text).next().map(|_| 0.0));
        self.find(boards, scope, (pattern.words.as_ref(), false), score, |title, text| {
            pattern.excerpts(title, text).take(LINES_PER_ENTRY).collect()
        })
    }

    fn find(
        &self,
        boards: Vec<Board>,
        scope: &Scope,
        (query, ranks): (Option<&Query>, bool),
        score: impl Fn(Seq, Option<&str>, &str) -> Result<Option<f32>>,
        excerpts: impl Fn(Option<&str>, &str) -> Vec<Excerpt>,
    ) -> Result<Found> {
        let (places, partial) = self.places(boards, scope)?;
        let skipped = scope.limit.saturating_mul(scope.page.saturating_sub(1));
        let wanted = skipped.saturating_add(scope.limit).saturating_add(1);
        let ranked = if scope.entry_type.is_some() { WINDOW_OF_A_TYPE } else { WINDOW };
        let window = if ranks { ranked } else { wanted };
        let wanted = wanted.checked_next_multiple_of(window).unwrap_or(usize::MAX);

        self.store.snapshot(|| {
            let mut hits = Vec::new();
            for (place, Place { board, seqs, filter }) in places.iter().enumerate() {
                let mut count = 0;
                self.store.scan(board.no, seqs.clone(), query, *filter, |seq, time, title, text| {
                    if let Some(score) = score(seq, title, text)? {
                        hits.push((Hit { place, seq, rank: (count / window, score) }, time));
                        count += 1;
                    }
                    Ok(if count < wanted { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
                })?;
            }
            hits.sort_by(|(a, a_time), (b, b_time)| {
                a.rank.0.cmp(&b.rank.0).then(b.rank.1.total_cmp(&a.rank.1)).then(b_time.cmp(a_time))
            });

            let view = |(hit, _): &(Hit, _)| {
                let board = &places[hit.place].board;
                let entry = self.find_entry(board, hit.seq.0)?;
                let matches = excerpts(entry.post.title.as_deref(), &entry.post.text);
                Ok(EntryView { matches, ..self.view(board, entry)? })
            };
            let entries = hits.iter().skip(skipped).take(scope.limit).map(view).collect::<Result<_>>()?;
            Ok(Found { entries, more: hits.len().saturating_sub(skipped) > scope.limit, partial })
        })
    }

    fn places(&self, boards: Vec<Board>, scope: &Scope) -> Result<(Vec<Place>, bool)> {
        let entry_type = scope
            .entry_type
            .as_ref()
            .map(|name| EntryType::from_name(name.trim()).ok_or(Invalid::EntryType))
            .transpose()?;
        let mut partial = scope.all_boards && boards.len() < self.visible_boards()?.len();
        let (mut places, mut unknown_author) = (Vec::new(), None);
        for board in boards {
            partial |= self.is_partial(&board)?;
            match scope.author.as_ref().map(|name| self.find_member(&board, name)).transpose() {
                Ok(author) => places.push(Place {
                    seqs: self.span_since(&board, scope.since)?,
                    filter: Filter { author, entry_type },
                    board,
                }),
                Err(error @ (Error::NoSuchMember { .. } | Error::NotJoined(_))) => unknown_author = Some(error),
                Err(error) => return Err(error),
            }
        }
        unknown_author.filter(|_| places.is_empty()).map_or(Ok((places, partial)), Err)
    }
}

fn check_query(query: &str) -> Result<()> {
    if query.len() > QUERY_BYTES { Err(Error::TooLarge { what: "query", limit: QUERY_BYTES }) } else { Ok(()) }
}
