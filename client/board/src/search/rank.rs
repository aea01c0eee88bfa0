//! Whether an entry matches a query, how well, and where.

use std::ops::Range;

use super::{Excerpt, Phrase, Query, Words};

/// BM25's usual constants, and the length in words that counts as average.
const SATURATION: f32 = 1.2;
const LENGTH_EFFECT: f32 = 0.75;
const USUAL_LENGTH: f32 = 24.0;

const TITLE_WEIGHT: f32 = 3.0;
/// The weight of a word's beginning, or of a part of an identifier, against a whole word.
const PARTIAL_WEIGHT: f32 = 0.4;
/// Added for each term that directly follows the one before, and for the query exactly as typed.
const CLOSENESS_BONUS: f32 = 0.5;

#[derive(Debug)]
pub struct Match {
    pub score: f32,
    in_title: Vec<Range<usize>>,
    in_text: Vec<Range<usize>>,
}

impl Match {
    /// The part of the text around the match, or the title if only that matches.
    pub fn excerpt(&self, title: Option<&str>, text: &str) -> Excerpt {
        match title {
            Some(title) if self.in_text.is_empty() => Excerpt::new(title, self.in_title.clone()),
            _ => Excerpt::new(text, self.in_text.clone()),
        }
    }
}

impl Query {
    /// Scores an entry that holds every term. All matches hold all terms, so a term's rarity is
    /// left out of BM25, and scores compare across boards.
    pub fn judge(&self, title: Option<&str>, text: &str) -> Option<Match> {
        let mut found = Match { score: 0.0, in_title: Vec::new(), in_text: Vec::new() };
        for literal in &self.literals {
            let places =
                |field: &str| field.match_indices(literal).map(|(at, _)| at..at + literal.len()).collect::<Vec<_>>();
            let (in_title, in_text) = (places(title.unwrap_or_default()), places(text));
            if in_title.is_empty() && in_text.is_empty() {
                return None;
            }
            found.in_title.extend(in_title);
            found.in_text.extend(in_text);
        }
        if self.terms.is_empty() {
            return (!self.is_blank()).then_some(found);
        }

        let words = Words::of(title, text);
        let length = 1.0 - LENGTH_EFFECT + LENGTH_EFFECT * words.words.len() as f32 / USUAL_LENGTH;
        let mut previous_ends: Vec<usize> = Vec::new();
        for term in &self.terms {
            let (mut frequency, mut follows, mut ends) = (0.0, false, Vec::new());
            for (place, whole) in term.iter().flat_map(|phrase| phrase.places(&words)) {
                let (first, last) = (&words.words[place.start], &words.words[place.end - 1]);
                let weight = if whole && !first.is_part { 1.0 } else { PARTIAL_WEIGHT };
                frequency += if first.in_title { TITLE_WEIGHT * weight } else { weight };
                follows |= previous_ends.binary_search(&place.start).is_ok();
                ends.push(place.end);
                let marks = if first.in_title { &mut found.in_title } else { &mut found.in_text };
                marks.push(first.source.start..last.source.end);
            }
            if ends.is_empty() {
                return None;
            }
            found.score += frequency * (SATURATION + 1.0) / (frequency + SATURATION * length);
            found.score += if follows { CLOSENESS_BONUS } else { 0.0 };
            ends.sort_unstable();
            previous_ends = ends;
        }
        if self.typed.contains(|c: char| c.is_ascii_punctuation()) && text.to_lowercase().contains(&self.typed) {
            found.score += CLOSENESS_BONUS;
        }
        Some(found)
    }
}

impl Phrase {
    /// Where among the words this phrase stands, and whether its last word is whole there.
    fn places<'a>(&'a self, words: &'a Words) -> impl Iterator<Item = (Range<usize>, bool)> {
        let (last, leading) = self.words.split_last().expect("a phrase has a word");
        words.words.windows(self.words.len()).enumerate().filter_map(move |(at, window)| {
            let ending = words.text(&window[leading.len()]);
            let matches = (ending == last || (self.prefix && ending.starts_with(last.as_str())))
                && leading.iter().zip(window).all(|(wanted, word)| wanted == words.text(word));
            matches.then(|| (at..at + self.words.len(), ending == last))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(query: &str, text: &str) -> Option<String> {
        Query::parse(query).judge(None, text).map(|found| found.excerpt(None, text).marked("«", "»"))
    }

    #[test]
    fn a_query_finds_and_marks_what_a_person_means() {
        for (query, shown) in [
            ("port stag", "«staging» is on «port» 8443"),
            ("cafe", "at the «Café»"),
            ("STRASSE", "die «Straße»"),
            ("lodz", "in «Łódź»"),
            ("再起動", "夜に«再起動»します"),
            ("redis", "重启«redis»实例"),
            ("서버", "«서버»를 확인"),
            ("ops-412", "see «OPS-412»."),
            ("a::b", "use «a::b»;"),
            ("header", "call parseHTTP«Header»()"),
            ("http_header", "call parse«HTTPHeader»()"),
            ("maxRetries", "set «max_retries»"),
            ("github", "on «GitHub»"),
            ("c++", "«C++» or C#"),
            ("\"", "a 27«\"» screen"),
            ("->", "a «->» b"),
            ("🔥", "prod is «🔥»"),
            ("\"unclosed", "an «unclosed» quote"),
            ("not OR near", "«not» «or» «NEAR»"),
        ] {
            assert_eq!(marked(query, &shown.replace(['«', '»'], "")).as_deref(), Some(shown), "{query}");
        }
    }

    #[test]
    fn a_query_needs_every_word_and_a_phrase_its_order() {
        let text = "staging is on port 8443, in C";
        assert!(marked("\"on port\" staging", text).is_some());
        for miss in ["staging prod", "stag port", "\"port on\"", "\"on por\"", "c++", "taging", "", "\""] {
            assert_eq!(marked(miss, text), None, "{miss}");
        }
        assert!(marked("カス", "カス").is_some() && marked("カス", "ガス").is_none());
    }

    #[test]
    fn titles_whole_words_and_neighbours_rank_higher() {
        let score = |title, text| Query::parse("deploy key").judge(title, text).unwrap().score;
        let scores = [
            score(Some("deploy key"), "it is in the vault"),
            score(None, "the deploy key is in the vault"),
            score(None, "the key to deploy in the vault"),
            score(None, "the keyboard to deploy in the vault"),
        ];
        assert!(scores.is_sorted_by(|a, b| a > b), "{scores:?}");
    }
}
