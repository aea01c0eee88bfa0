//! The full-text index. It holds words that were folded and cut in Rust, and no copy of the text.

use std::ops::{ControlFlow, RangeInclusive};

use hush_board::search::{Phrase, Query, Words};
use hush_board::{EntryType, Post, PostType};
use hush_proto::{Seq, Time};
use rusqlite::named_params;

use super::entries::read_type;
use super::{BoardNo, Filter, Setting, Store, seq_at, text};
use crate::ahead::ahead;
use crate::{Error, Result};

/// The index is asked for this many terms, and words of each. The rest are checked in Rust.
const MOST_ASKED: usize = 24;

/// The most words that the beginning of one is taken to stand for.
const MOST_COMPLETIONS: usize = 48;
/// Up to this many entries, the index's own way with a beginning is the faster.
const FEW_ENTRIES: u64 = 20_000;
const MOST_UNINDEXED: usize = 20_000;

/// An entry's row, type, title and text.
pub(super) type Unindexed = (i64, EntryType, Option<String>, String);

impl Store {
    /// It is indexed by the end of the transaction, with the others.
    pub(super) fn index(&self, row: i64, of: EntryType, post: &Post) -> Result<()> {
        self.unindexed.borrow_mut().push((row, of, post.title.clone(), post.text.clone()));
        if self.db.is_autocommit() || self.unindexed.borrow().len() >= MOST_UNINDEXED {
            self.finish_index()
        } else {
            Ok(())
        }
    }

    pub(super) fn finish_index(&self) -> Result<()> {
        let mut entries = self.unindexed.take();
        // FTS5 starts another segment whenever a row is out of order.
        entries.sort_by_key(|(row, ..)| *row);
        let cut = |(row, of, title, text): Unindexed| (row, folded(of, title.as_deref(), &text));
        ahead(entries, cut, |(row, words)| {
            words
                .map_or(Ok(0), |words| self.run("INSERT INTO words (rowid, folded) VALUES (?, ?)", (row, words)))
                .map(drop)
        })
    }

    /// `post` must be what was indexed.
    pub(super) fn unindex(&self, row: i64, of: EntryType, post: &Post) -> Result<()> {
        let waiting = self.unindexed.borrow().iter().rposition(|(waiting, ..)| *waiting == row);
        match (waiting, folded(of, post.title.as_deref(), &post.text)) {
            (Some(at), _) => drop(self.unindexed.borrow_mut().swap_remove(at)),
            (None, Some(words)) => {
                _ = self.run("INSERT INTO words (words, rowid, folded) VALUES ('delete', ?, ?)", (row, words))?
            }
            (None, None) => {}
        }
        Ok(())
    }

    pub(super) fn rebuild_index(&self) -> Result<()> {
        self.unindexed.take();
        self.run("INSERT INTO words (words) VALUES ('delete-all')", [])?;
        self.all("SELECT id, type, title, text FROM entries ORDER BY id", [], |row| {
            self.index(
                row.get(0)?,
                read_type(row, 1)?,
                &Post { title: row.get(2)?, text: row.get(3)?, ..Post::default() },
            )
        })?;
        self.set(Setting::WordsVersion, &Words::VERSION)
    }

    /// The indexed words that begin so, unless they are many. FTS5 reads all that it has for a beginning before it
    /// gives the first entry, where for whole words it reads only as far as it is asked.
    fn completions(&self, start: &str) -> Result<Option<Vec<String>>> {
        let (mut words, end) = (Vec::<String>::new(), format!("{start}{}", char::MAX));
        while words.len() <= MOST_COMPLETIONS {
            let from = words.last().map_or(start.into(), |last| format!("{last}\u{1}"));
            match self.one(
                "SELECT term FROM vocabulary WHERE term >= ? AND term <= ? LIMIT 1",
                (from, &end),
                |row| Ok(row.get(0)?),
            )? {
                Some(word) => words.push(word),
                None => return Ok(Some(words).filter(|words| !words.is_empty())),
            }
        }
        Ok(None)
    }

    /// Folded words hold no quote or other ASCII punctuation, so nothing typed becomes FTS5 syntax.
    fn expression(&self, query: &Query, filter: Filter, entries: u64) -> Result<String> {
        let phrase = |phrase: &Phrase| {
            let Some((last, before)) = phrase.words[..phrase.words.len().min(MOST_ASKED)].split_last() else {
                return Ok(String::new());
            };
            let ending = |last: &String| format!("\"{} {last}\"", before.join(" "));
            Ok::<_, Error>(
                match (phrase.prefix && entries > FEW_ENTRIES).then(|| self.completions(last)).transpose()?.flatten() {
                    Some(words) => words.iter().map(ending).collect::<Vec<_>>().join(" OR "),
                    None => ending(last) + if phrase.prefix { "*" } else { "" },
                },
            )
        };
        let term = |spellings: &Vec<Phrase>| {
            Ok(format!("({})", spellings.iter().map(phrase).collect::<Result<Vec<_>>>()?.join(" OR ")))
        };
        let terms =
            query.terms().iter().take(MOST_ASKED).map(term).chain(filter.entry_type.and_then(type_word).map(Ok));
        Ok(terms.collect::<Result<Vec<_>>>()?.join(" AND "))
    }

    /// Shows `visit` the seq, time, title and text of entries in a range, newest first. With a query that
    /// has words, it shows only those that the index proposes.
    pub fn scan(
        &self,
        board: BoardNo,
        seqs: RangeInclusive<Seq>,
        query: Option<&Query>,
        filter: Filter,
        mut visit: impl FnMut(Seq, Time, Option<&str>, &str) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        self.finish_index()?;
        let expression = query
            .filter(|query| !query.terms().is_empty())
            .map(|query| self.expression(query, filter, seqs.end().0))
            .transpose()?;
        let (source, id) = match expression {
            Some(_) => ("words CROSS JOIN entries ON id = words.rowid WHERE words MATCH :words", "words.rowid"),
            None => ("entries WHERE :words IS NULL", "id"),
        };
        let mut statement = self.db.prepare_cached(&format!(
            "SELECT id, title, text, time FROM {source} AND {id} BETWEEN :first AND :last
             AND (:author IS NULL OR author = :author) AND (:type IS NULL OR type = :type) ORDER BY {id} DESC"
        ))?;
        let mut rows = statement.query(named_params! {
            ":words": expression,
            ":first": board.row(*seqs.start()),
            ":last": board.row(*seqs.end()),
            ":author": filter.author.map(|member| member.0),
            ":type": filter.entry_type.map(|entry_type| entry_type.name()),
        })?;
        while let Some(row) = rows.next()?
            && visit(seq_at(row, 0)?, Time(row.get(3)?), text(row, 1)?, text(row, 2)?.unwrap_or_default())?
                .is_continue()
        {}
        Ok(())
    }
}

/// Lets the index find the few entries of a type among the many notes.
fn type_word(of: EntryType) -> Option<String> {
    (of != EntryType::Post(PostType::Note)).then(|| format!("\u{f8ff}{}", of.name()))
}

fn folded(of: EntryType, title: Option<&str>, text: &str) -> Option<String> {
    let words = Words::of(title, text);
    (!words.spaced().is_empty()).then(|| type_word(of).map_or(String::new(), |word| word + " ") + words.spaced())
}
