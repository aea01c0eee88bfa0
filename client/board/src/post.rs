//! What a member writes for the whole board.

use std::str::FromStr;

use hush_proto::{Digest, FileId, MemberId, Seq};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Bytes, Handle, Invalid, Session, Who};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Post {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub to: Vec<Addressee>,
    /// Those whom the text names, as its author's device understood it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mentions: Vec<Addressee>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Data>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<Attachment>,
    /// What this version of a task or document changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// The file of an artifact, if that is text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git: Option<Box<Git>>,
}

impl Post {
    /// Its title, or else its first line.
    pub fn headline(&self) -> &str {
        self.title.as_deref().unwrap_or_else(|| self.text.trim_start().lines().next().unwrap_or_default())
    }
}

/// One version of a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub seq: Seq,
    pub version: u32,
}

/// Where in a repository a change, a handoff or a check stands, as its author says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Git {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The commit that it builds on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// A pull request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

/// What finds and opens a file on the relay.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attachment {
    /// Its author's text, and never a path to trust.
    pub name: Option<String>,
    pub id: FileId,
    pub key: Bytes,
    pub size: u64,
    pub hash: Digest,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PostType {
    #[default]
    Note,
    Question,
    Claim,
    Decision,
    Task,
    Artifact,
    Handoff,
    Change,
    Document,
    Mail,
    Memory,
    Config,
    /// A job title, or what a member's agents can do.
    Profile,
    Approval,
    Trigger,
    Schedule,
    /// A machine that a member offers.
    Host,
    Invitation,
}

impl PostType {
    pub const ALL: [Self; 18] = [
        Self::Note,
        Self::Question,
        Self::Claim,
        Self::Decision,
        Self::Task,
        Self::Artifact,
        Self::Handoff,
        Self::Change,
        Self::Document,
        Self::Mail,
        Self::Memory,
        Self::Config,
        Self::Profile,
        Self::Approval,
        Self::Trigger,
        Self::Schedule,
        Self::Host,
        Self::Invitation,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Question => "question",
            Self::Claim => "claim",
            Self::Decision => "decision",
            Self::Task => "task",
            Self::Artifact => "artifact",
            Self::Handoff => "handoff",
            Self::Change => "change",
            Self::Document => "document",
            Self::Mail => "mail",
            Self::Memory => "memory",
            Self::Config => "config",
            Self::Profile => "profile",
            Self::Approval => "approval",
            Self::Trigger => "trigger",
            Self::Schedule => "schedule",
            Self::Host => "host",
            Self::Invitation => "invitation",
        }
    }

    /// Whether `post` makes it. The others have operations of their own.
    pub fn is_plain(self) -> bool {
        matches!(
            self,
            Self::Note | Self::Question | Self::Claim | Self::Decision | Self::Task | Self::Artifact | Self::Handoff
        )
    }

    /// Whether it says something of its author, which an importer cannot say for them.
    pub fn is_personal(self) -> bool {
        matches!(self, Self::Profile | Self::Approval | Self::Trigger | Self::Schedule | Self::Host | Self::Invitation)
    }

    pub fn is_note(&self) -> bool {
        *self == Self::Note
    }

    /// Whether every writer may give it a new version. Such an entry is also found by its name.
    pub fn is_shared(self) -> bool {
        matches!(self, Self::Task | Self::Document | Self::Config)
    }
}

impl FromStr for PostType {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(text.trim())).ok_or(Invalid::PostType)
    }
}

/// A member or everyone, or one or all of their sessions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Addressee {
    /// With none, every member.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<MemberId>,
    /// [`Handle::agents`] stands for each of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<Handle>,
}

impl Addressee {
    pub fn includes(&self, member: MemberId) -> bool {
        self.member.is_none_or(|addressed| addressed == member)
    }

    /// Whom it means, if that is one member.
    pub fn who(&self) -> Option<Who> {
        Some(Who(self.member?, self.session.as_ref().map(Session::of)))
    }
}

/// Where the importer says that an entry came from. Nothing vouches for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub author: Option<String>,
    pub time: Option<String>,
}

/// A JSON object that travels with a post. Its keys keep their order and its numbers their digits.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Box<RawValue>")]
pub struct Data(Box<RawValue>);

impl Data {
    pub const MAX_BYTES: usize = 16 * 1024;
    const MAX_DEPTH: usize = 64;

    pub fn as_str(&self) -> &str {
        self.0.get()
    }
}

impl FromStr for Data {
    type Err = Invalid;

    fn from_str(json: &str) -> Result<Self, Invalid> {
        fn depth(value: &Value) -> usize {
            match value {
                Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
                Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
                _ => 0,
            }
        }
        let invalid = |error: serde_json::Error| Invalid::Data(error.to_string());
        if json.len() > Self::MAX_BYTES {
            return Err(Invalid::Data(format!(
                "this one has {} bytes, and the limit is {}",
                json.len(),
                Self::MAX_BYTES
            )));
        }
        // A full parse, so that one member's data cannot choke the parser of everyone's scripts.
        let value: Value = serde_json::from_str(json).map_err(invalid)?;
        if !value.is_object() || depth(&value) > Self::MAX_DEPTH {
            return Err(Invalid::Data(format!("it goes in braces, nested at most {} deep", Self::MAX_DEPTH)));
        }
        // Valid JSON has these only between tokens. Without them it fits on one line of an export.
        RawValue::from_string(json.replace(['\n', '\r', '\t'], "")).map(Self).map_err(invalid)
    }
}

impl TryFrom<Box<RawValue>> for Data {
    type Error = Invalid;

    fn try_from(raw: Box<RawValue>) -> Result<Self, Invalid> {
        raw.get().parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_keeps_its_digits_and_order_on_one_line() {
        let data: Data = "{\"z\":123456789012345678901234567890,\r\n\"a\":1.10}".parse().unwrap();
        assert_eq!(data.as_str(), r#"{"z":123456789012345678901234567890,"a":1.10}"#);
        let deep = format!("{{\"a\":{}{}}}", "[".repeat(70), "]".repeat(70));
        for bad in ["[1]", "{", r#"{"a":"\ud800"}"#, &deep] {
            assert!(bad.parse::<Data>().is_err(), "{bad}");
        }
    }
}
