//! Cutting text into the words that are indexed.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::fold::{Class, class, fold};

/// Stands between runs of words that no phrase may span. Folding never yields it as a word.
const BREAK: &str = "·";

/// The words of an entry: those of its title and text, and then the parts of its camelCase words.
#[derive(Default)]
pub struct Words {
    /// The folded words, each followed by a space.
    folded: String,
    pub(super) words: Vec<Word>,
}

pub(super) struct Word {
    folded: Range<usize>,
    /// Where it stands in the title or the text.
    pub source: Range<usize>,
    pub in_title: bool,
    pub is_part: bool,
}

impl Words {
    /// Rises whenever the same text would give other words, and indexes must be built again.
    pub const VERSION: u32 = 1;

    pub fn of(title: Option<&str>, text: &str) -> Self {
        let mut words =
            Self { folded: String::with_capacity(text.len() + 8), words: Vec::with_capacity(text.len() / 4) };
        if let Some(title) = title {
            words.cut(title, true);
            words.push(BREAK, 0..0, true, true);
        }
        words.cut(text, false);

        for at in 0..words.words.len() {
            let Word { source, in_title, .. } = &words.words[at];
            let (start, in_title) = (source.start, *in_title);
            let word = &if in_title { title.unwrap_or_default() } else { text }[source.clone()];
            if humps(word).nth(1).is_some() {
                words.push(BREAK, 0..0, in_title, true);
                for hump in humps(word) {
                    words.push(&word[hump.clone()], start + hump.start..start + hump.end, in_title, true);
                }
            }
        }
        words
    }

    /// The words with spaces between them, for an index that splits on ASCII spaces.
    pub fn spaced(&self) -> &str {
        &self.folded
    }

    pub(super) fn text(&self, word: &Word) -> &str {
        &self.folded[word.folded.clone()]
    }

    /// A piece of a query: its words as they were typed, and with camelCase words in parts.
    pub(super) fn spellings(piece: &str) -> (Vec<String>, Vec<String>) {
        let mut words = Self::default();
        words.cut(piece, false);
        let (mut whole, mut parts) = (Vec::new(), Vec::new());
        for word in &words.words {
            let (folded, typed) = (words.text(word), &piece[word.source.clone()]);
            whole.push(folded.to_owned());
            match humps(typed).nth(1) {
                Some(_) => parts.extend(humps(typed).map(|hump| typed[hump].to_ascii_lowercase())),
                None => parts.push(folded.to_owned()),
            }
        }
        (whole, parts)
    }

    fn cut(&mut self, text: &str, in_title: bool) {
        let mut cutter = Cutter { words: self, text, in_title, open: None };
        if text.is_ascii() {
            text.bytes().enumerate().for_each(|(at, byte)| cutter.take(byte.to_ascii_lowercase().into(), at..at + 1));
        } else {
            for (at, grapheme) in text.grapheme_indices(true) {
                match grapheme.as_bytes() {
                    [byte] => cutter.take(byte.to_ascii_lowercase().into(), at..at + 1),
                    _ => fold(grapheme).for_each(|c| cutter.take(c, at..at + grapheme.len())),
                }
            }
        }
        cutter.close();
    }

    fn push(&mut self, word: &str, source: Range<usize>, in_title: bool, is_part: bool) {
        let start = self.folded.len();
        self.folded.push_str(word);
        self.folded[start..].make_ascii_lowercase();
        self.words.push(Word { folded: start..self.folded.len(), source, in_title, is_part });
        self.folded.push(' ');
    }
}

struct Cutter<'a> {
    words: &'a mut Words,
    text: &'a str,
    in_title: bool,
    /// The word that is being read, and the class of its first character.
    open: Option<(Word, Class)>,
}

impl Cutter<'_> {
    fn take(&mut self, c: char, source: Range<usize>) {
        let class = class(c);
        match (&mut self.open, class) {
            (Some((word, Class::Letter)), Class::Letter) | (Some((word, _)), Class::Mark) => {
                word.source.end = source.end
            }
            (None, Class::Gap | Class::Mark) => return,
            (Some(_), Class::Gap) => {
                self.close();
                return self.language_suffix(source.start);
            }
            (_, Class::Letter | Class::Alone) => {
                self.close();
                let start = self.words.folded.len();
                self.open =
                    Some((Word { folded: start..start, source, in_title: self.in_title, is_part: false }, class));
            }
        }
        self.words.folded.push(c);
    }

    /// Keeps the ending of `C++` or `F#` as a word, under a character that an index takes for a letter.
    fn language_suffix(&mut self, at: usize) {
        for (suffix, word) in [("++", "⧺"), ("#", "⌗")] {
            if self.text[at..]
                .strip_prefix(suffix)
                .is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_alphanumeric()))
            {
                self.words.push(word, at..at + suffix.len(), self.in_title, false);
            }
        }
    }

    fn close(&mut self) {
        if let Some((mut word, _)) = self.open.take() {
            word.folded.end = self.words.folded.len();
            self.words.words.push(word);
            self.words.folded.push(' ');
        }
    }
}

/// The parts of an ASCII word such as `parseHTTPHeader`. Any other word is one part.
fn humps(word: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = word.as_bytes();
    let starts_hump = move |at: &usize| {
        let follows_lower = !bytes[at - 1].is_ascii_uppercase();
        // Two lower-case letters, so that the plural in `URLs` is not a part.
        let opens_word = bytes.get(at + 1..at + 3).is_some_and(|next| next.iter().all(u8::is_ascii_lowercase));
        bytes[*at].is_ascii_uppercase() && (follows_lower || opens_word) && bytes[at - 1].is_ascii_alphanumeric()
    };
    let searched = if word.is_ascii() { word.len() } else { 0 };
    let ends = (1..searched).filter(starts_hump).chain([word.len()]);
    ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end))
}
