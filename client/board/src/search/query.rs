//! What a person means by a query. Any text is one.

use super::Words;

const QUOTES: [char; 4] = ['"', '“', '”', '„'];

#[derive(Debug)]
pub struct Query {
    /// Each must be found, in one of its spellings.
    pub(super) terms: Vec<Vec<Phrase>>,
    /// The pieces of a query that has no words, such as `"` or `->`. Each must be found as typed.
    pub(super) literals: Vec<String>,
    pub(super) typed: String,
}

/// Words that must stand together.
#[derive(Debug, PartialEq, Eq)]
pub struct Phrase {
    pub words: Vec<String>,
    /// Whether the last word may be only the start of one.
    pub prefix: bool,
}

impl Query {
    pub fn parse(typed: &str) -> Self {
        // Every other stretch is quoted, unless its quote is never closed.
        let stretches: Vec<_> = typed.split(QUOTES).collect();
        let pieces =
            stretches.iter().enumerate().flat_map(|(at, stretch)| match at % 2 == 1 && at + 1 < stretches.len() {
                true => vec![(*stretch, true)],
                false => stretch.split_whitespace().map(|piece| (piece, false)).collect(),
            });
        let spelled: Vec<_> = pieces
            .map(|(piece, quoted)| (Words::spellings(piece), quoted))
            .filter(|((whole, _), _)| !whole.is_empty())
            .collect();

        let count = spelled.len();
        let terms: Vec<_> = (1..)
            .zip(spelled)
            .map(|(number, ((whole, parts), quoted))| {
                let prefix = !quoted && number == count;
                let parts = (!quoted && parts != whole).then_some(parts);
                [Some(whole), parts].into_iter().flatten().map(|words| Phrase { words, prefix }).collect()
            })
            .collect();

        let literals = if terms.is_empty() { literals(typed) } else { Vec::new() };
        Self { terms, literals, typed: typed.trim().to_lowercase() }
    }

    /// For an index: a matching entry holds one phrase of each term. With no terms, every entry
    /// must be judged.
    pub fn terms(&self) -> &[Vec<Phrase>] {
        &self.terms
    }

    pub fn is_blank(&self) -> bool {
        self.terms.is_empty() && self.literals.is_empty()
    }
}

fn literals(typed: &str) -> Vec<String> {
    let quoted = typed.trim().strip_prefix(QUOTES).and_then(|rest| rest.strip_suffix(QUOTES));
    match quoted.filter(|inner| !inner.trim().is_empty()) {
        Some(inner) => vec![inner.into()],
        None => typed.split_whitespace().map(Into::into).collect(),
    }
}
