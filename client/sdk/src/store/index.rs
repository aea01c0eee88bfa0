//! The full-text index. It holds words that were folded and cut in Rust, and no copy of the text.

use std::ops::{ControlFlow, RangeInclusive};

use hush_board::search::{Phrase, Query, Words};
use hush_board::{EntryType, Post, PostType};
use hush_proto::{Seq, Time};
use rusqlite::named_params;

use super::entries::read_type;
use super::{BoardNo, Filter, Setting, Store, seq_at, text};
use crate::Result;

/// The index is asked for this many terms, and words of each. The rest are checked in Rust.
const MOST_ASKED: usize = 24;

const INSERT: &str = "INSERT INTO words (rowid, folded) VALUES (?, ?)";

impl Store {
    pub(super) fn index(&self, row: i64, of: EntryType, post: &Post) -> Result<()> {
        self.put_words(INSERT, row, of, post.title.as_deref(), &post.text)
    }

    /// `post` must be what was indexed.
    pub(super) fn unindex(&self, row: i64, of: EntryType, post: &Post) -> Result<()> {
        let sql = "INSERT INTO words (words, rowid, folded) VALUES ('delete', ?, ?)";
        self.put_words(sql, row, of, post.title.as_deref(), &post.text)
    }

    fn put_words(&self, sql: &str, row: i64, of: EntryType, title: Option<&str>, text: &str) -> Result<()> {
        let words = Words::of(title, text);
        match type_word(of) {
            _ if words.spaced().is_empty() => Ok(()),
            Some(word) => self.run(sql, (row, word + " " + words.spaced())).map(drop),
            None => self.run(sql, (row, words.spaced())).map(drop),
        }
    }

    pub(super) fn rebuild_index(&self) -> Result<()> {
        self.run("INSERT INTO words (words) VALUES ('delete-all')", [])?;
        self.all("SELECT id, type, title, text FROM entries ORDER BY id", [], |row| {
            self.put_words(INSERT, row.get(0)?, read_type(row, 1)?, text(row, 2)?, text(row, 3)?.unwrap_or_default())
        })?;
        self.set(Setting::WordsVersion, &Words::VERSION)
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
        let expression = query.filter(|query| !query.terms().is_empty()).map(|query| expression(query, filter));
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

/// Folded words hold no quote or other ASCII punctuation, so nothing typed becomes FTS5 syntax.
fn expression(query: &Query, filter: Filter) -> String {
    let phrase = |phrase: &Phrase| {
        let asked = &phrase.words[..phrase.words.len().min(MOST_ASKED)];
        format!("\"{}\"{}", asked.join(" "), if phrase.prefix { "*" } else { "" })
    };
    let term = |spellings: &Vec<Phrase>| format!("({})", spellings.iter().map(phrase).collect::<Vec<_>>().join(" OR "));
    query
        .terms()
        .iter()
        .take(MOST_ASKED)
        .map(term)
        .chain(filter.entry_type.and_then(type_word))
        .collect::<Vec<_>>()
        .join(" AND ")
}
