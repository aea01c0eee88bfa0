//! Reducing text to the form in which it is compared: no case, no accents, no invisible characters.

use caseless::Caseless;
use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use icu_properties::props::{
    DefaultIgnorableCodePoint, ExtendedPictographic, GeneralCategory, GeneralCategoryGroup, LineBreak, Script,
};
use icu_properties::{CodePointMapData, CodePointSetData};

/// The part that a folded character plays in cutting text into words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    /// Joins its neighbours in a word.
    Letter,
    /// Stays with the character before it.
    Mark,
    /// A word by itself: a symbol, or a character of a script that is written without spaces.
    Alone,
    Gap,
}

/// Folds one grapheme.
pub(super) fn fold(grapheme: &str) -> impl Iterator<Item = char> {
    let nfkd = const { &DecomposingNormalizerBorrowed::new_nfkd() };
    let nfc = const { &ComposingNormalizerBorrowed::new_nfc() };
    let plain = nfkd.normalize_iter(nfkd.normalize_iter(grapheme.chars()).default_case_fold());
    nfc.normalize_iter(plain.filter(|c| !is_accent(*c) && !is_invisible(*c)).map(without_stroke))
}

/// Marks that people leave off. Vowel signs of Indic and South-East Asian scripts, and the voicing
/// marks of kana, make a different letter, and stay.
fn is_accent(c: char) -> bool {
    let script = CodePointMapData::<Script>::new().get(c);
    let optional = matches!(script, Script::Inherited | Script::Hebrew | Script::Arabic | Script::Cyrillic);
    optional && GeneralCategoryGroup::Mark.contains(category(c)) && !matches!(c, '\u{3099}' | '\u{309a}')
}

fn is_invisible(c: char) -> bool {
    const ZERO_WIDTH_SPACE: char = '\u{200b}';
    c != ZERO_WIDTH_SPACE && CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c)
}

/// Letters that people take for accented ones, though Unicode does not decompose them.
fn without_stroke(c: char) -> char {
    match c {
        'ł' => 'l',
        'ø' => 'o',
        'đ' => 'd',
        'ħ' => 'h',
        'ı' => 'i',
        other => other,
    }
}

pub(super) fn class(c: char) -> Class {
    if c.is_ascii() {
        return if c.is_ascii_alphanumeric() { Class::Letter } else { Class::Gap };
    }
    let category = category(c);
    if GeneralCategoryGroup::Mark.contains(category) {
        Class::Mark
    } else if matches!(category, GeneralCategory::OtherSymbol | GeneralCategory::CurrencySymbol)
        || CodePointSetData::new::<ExtendedPictographic>().contains(c)
    {
        Class::Alone
    } else if !GeneralCategoryGroup::Letter.union(GeneralCategoryGroup::Number).contains(category) {
        Class::Gap
    } else if is_unspaced(c) {
        Class::Alone
    } else {
        Class::Letter
    }
}

/// Korean counts: it has spaces, but attaches its particles to the words that one would look for.
fn is_unspaced(c: char) -> bool {
    let script = CodePointMapData::<Script>::new().get(c);
    let line_break = CodePointMapData::<LineBreak>::new().get(c);
    matches!(script, Script::Han | Script::Hangul)
        || matches!(
            line_break,
            LineBreak::Ideographic | LineBreak::ConditionalJapaneseStarter | LineBreak::ComplexContext
        )
}

fn category(c: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(c)
}
