//! The names that people give to members, agents, boards and devices.

use std::fmt;
use std::str::FromStr;

use hush_proto::{MemberId, byte_string, hash};
use serde::{Deserialize, Serialize};

/// Something that a person typed, and why it cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Invalid {
    #[error("a name has 1 to 32 ASCII letters, digits, dots, dashes or underscores, and starts with a letter or digit")]
    Handle,
    #[error("@{0} has a meaning of its own, so no member can be called that")]
    Reserved(Handle),
    #[error("a board's or device's name has 1 to 64 characters")]
    Label,
    #[error("the type must be note, question, claim, decision, task, artifact or handoff")]
    PostType,
    #[error("the type must be one that entries show, such as note, question, task, document, mail or seal")]
    EntryType,
    #[error("data must be a JSON object: {0}")]
    Data(String),
    #[error("a reaction is one emoji, or its short name, such as :tada:")]
    Emoji,
    #[error("a priority is P0, P1, P2 or P3, or high, medium or low")]
    Priority,
    #[error("\"{0}\" is not a status; a task is todo, doing, blocked, done or stopped")]
    Status(String),
    #[error("\"{0}\" is not a date such as 2027-01-31")]
    Date(String),
    #[error(
        "a document's or setting's name has 1 to 128 characters, with no control character, no @, and no empty, . or .. part between slashes"
    )]
    Name,
    #[error("a commit is given by 7 to 64 hexadecimal digits")]
    Commit,
}

/// A member's name on one board, or the name of one of a member's sessions.
///
/// It is lower-case ASCII, so that no handle can look like another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Handle(String);

impl Handle {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Stands for every agent: of everyone as `@agents`, and of one member as `@bob/agents`.
    pub fn agents() -> Self {
        Self("agents".into())
    }

    /// Stands for a member as a person, and none of their agents.
    pub fn person() -> Self {
        Self("me".into())
    }

    /// Whether a mention of this word means something else than a member.
    pub fn is_reserved(&self) -> bool {
        matches!(self.as_str(), "all" | "agents" | "me")
    }
}

fn in_handle(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '.' | '-' | '_')
}

impl FromStr for Handle {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let text = text.trim();
        let name = text.strip_prefix('@').unwrap_or(text);
        let valid =
            name.len() <= 32 && name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(in_handle);
        if valid { Ok(Self(name.to_ascii_lowercase())) } else { Err(Invalid::Handle) }
    }
}

impl TryFrom<String> for Handle {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        text.parse()
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

byte_string!(
    /// Tells one of a member's sessions from the others in a skeleton, which holds no name.
    Session, 6
);

impl Session {
    pub fn of(name: &Handle) -> Self {
        Self(*hash::Label::Session.hash_bytes(name.0.as_bytes()).first_chunk().expect("a hash has 6 bytes"))
    }
}

/// One spelling for all those of a title or name that differ in case, spacing or Unicode form.
pub fn fold_name(name: &str) -> String {
    let spaced = name.split_whitespace().collect::<Vec<_>>().join(" ");
    let decomposed = icu_normalizer::DecomposingNormalizer::new_nfd().normalize(&spaced);
    caseless::default_case_fold_str(&decomposed)
}

/// A board's or device's name. It is any short text, so it has no `Display`: show it as text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Label(String);

impl Label {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether `typed` is this name, in any case and any Unicode spelling.
    pub fn matches(&self, typed: &str) -> bool {
        fold_name(&self.0) == fold_name(typed)
    }
}

impl FromStr for Label {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let text = text.trim();
        if (1..=64).contains(&text.chars().count()) { Ok(Self(text.into())) } else { Err(Invalid::Label) }
    }
}

impl TryFrom<String> for Label {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        text.parse()
    }
}

/// The first 120 bits of a member's id, for people to compare.
pub fn fingerprint(member: MemberId) -> String {
    let id = member.to_string();
    (0..24).step_by(4).map(|at| &id[at..at + 4]).collect::<Vec<_>>().join("-")
}

/// Each `@handle`, `@handle/session` and `@handle's agent` in a text. An email address is not one.
pub fn mentions(text: &str) -> impl Iterator<Item = (Handle, Option<Handle>)> {
    fn word(text: &str) -> (Option<Handle>, &str) {
        let (word, rest) = text.split_at(text.find(|c| !in_handle(c)).unwrap_or(text.len()));
        (word.trim_end_matches(['.', '-']).parse().ok(), rest)
    }
    text.match_indices('@').filter(|(at, _)| !text[..*at].ends_with(in_handle)).filter_map(|(at, _)| {
        let (handle, rest) = word(&text[at + 1..]);
        let theirs = rest.strip_prefix(['\'', '’']).and_then(|rest| word(rest.strip_prefix("s ")?).0);
        let agents = theirs.filter(|word| matches!(word.as_str(), "agent" | "agents")).map(|_| Handle::agents());
        Some((handle?, rest.strip_prefix('/').and_then(|rest| word(rest).0).or(agents)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handle_has_one_spelling() {
        assert_eq!("@Bob".parse::<Handle>().unwrap().as_str(), "bob");
        for lookalike in ["b\u{43e}b", "bob\u{200b}", "~bob", "bob/x", "-bob", ""] {
            assert_eq!(lookalike.parse::<Handle>(), Err(Invalid::Handle));
        }
    }

    #[test]
    fn mentions_skip_addresses_and_punctuation() {
        let found: Vec<_> =
            mentions("ask @Bob. Or (@ana/scout), not me@example.org or @, but @cy’s agent, of @dee's team")
                .map(|(handle, session)| (handle.0, session.map(|session| session.0)))
                .collect();
        assert_eq!(
            found,
            [("bob", None), ("ana", Some("scout")), ("cy", Some("agents")), ("dee", None)]
                .map(|(handle, session)| (handle.to_owned(), session.map(String::from)))
        );
    }
}
