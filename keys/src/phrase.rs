//! The recovery phrase: 24 words of BIP 39's English list, from which a device is derived.

use std::fmt;

use bip39::{Language, Mnemonic};
use hush_proto::hash::Label;
use zeroize::Zeroizing;

use crate::secret::KeyBytes;
use crate::{DeviceSecret, DeviceSeed};

const WORDS: usize = 24;

pub struct Phrase(Mnemonic);

/// No variant holds a word of the phrase.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PhraseError {
    #[error("a recovery phrase has 24 words, and this has {0}")]
    Length(usize),
    #[error("word {0} of the phrase is misspelt")]
    UnknownWord(usize),
    #[error("a word of the phrase is wrong, or out of place")]
    Checksum,
}

impl Phrase {
    pub fn generate() -> Self {
        Self(Mnemonic::from_entropy(KeyBytes::generate().get()).expect("BIP 39 takes 256 bits"))
    }

    /// Reads the words in any case, whatever spaces, commas or numbers stand between them.
    pub fn parse(typed: &str) -> Result<Self, PhraseError> {
        let words: Vec<_> = typed.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
        if words.len() != WORDS {
            return Err(PhraseError::Length(words.len()));
        }
        let mut spaced = Zeroizing::new(words.join(" "));
        spaced.make_ascii_lowercase();
        Mnemonic::parse_in_normalized(Language::English, &spaced).map(Self).map_err(|error| match error {
            bip39::Error::UnknownWord(at) => PhraseError::UnknownWord(at + 1),
            _ => PhraseError::Checksum,
        })
    }

    pub fn spell(&self) -> Zeroizing<String> {
        Zeroizing::new(self.0.words().collect::<Vec<_>>().join(" "))
    }

    pub fn device(&self) -> DeviceSecret {
        let entropy = Zeroizing::new(self.0.to_entropy());
        let seed = KeyBytes::derive_from(&entropy, Label::RecoverySeed, &());
        DeviceSecret::new(DeviceSeed::restore(seed.get()).expect("a derived key is 32 bytes"))
    }
}

impl fmt::Debug for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Phrase(<redacted>)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_reads_the_same_however_it_was_written_down() {
        let phrase = Phrase(Mnemonic::from_entropy(&[7; 32]).unwrap());
        let spelled = phrase.spell();
        let mut words: Vec<_> = spelled.split(' ').collect();
        let numbered: String =
            (1..).zip(&words).map(|(number, word)| format!("{number}. {}\r\n", word.to_uppercase())).collect();
        for written in [numbered, format!("\u{feff}  {}\n", words.join(",\u{a0}\t"))] {
            assert_eq!(Phrase::parse(&written).unwrap().device().verify_key(), phrase.device().verify_key());
        }

        assert_eq!(Phrase::parse(&words[1..].join(" ")).unwrap_err(), PhraseError::Length(23));
        words.swap(0, 1);
        assert_eq!(Phrase::parse(&words.join(" ")).unwrap_err(), PhraseError::Checksum);
        words[4] = "hushboard";
        assert_eq!(Phrase::parse(&words.join(" ")).unwrap_err(), PhraseError::UnknownWord(5));
    }
}
