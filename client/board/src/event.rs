//! The JSON inside a record's two encrypted parts.
//!
//! The skeleton is permanent, and alone decides what an event does. The content holds all that
//! anyone typed, and can be purged.

use std::str::FromStr;

use hush_proto::{DeviceId, MemberId, Seq, Time, byte_string};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::{Act, Handle, Invalid, Label, Posting, Private, Session};

byte_string!(
    /// Names one operation of one member, so that sending it twice does it once.
    OpId, 16
);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skeleton {
    pub op: OpId,
    #[serde(rename = "as", default, skip_serializing_if = "Option::is_none")]
    pub session: Option<Session>,
    #[serde(flatten)]
    pub kind: Kind,
}

/// What an event does. Each variant names the type of its content's `body`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Kind {
    /// A [`Post`](crate::Post).
    Post(Box<Posting>),
    /// Nothing. An act that comes with words is in a `Post` that replies to its target.
    Act { target: Seq, act: Act },
    /// The [`Post`](crate::Post) that is the next version of a shared entry, if `base` is its latest.
    Revise { target: Seq, base: u32 },
    /// A [`Seal`](crate::Seal).
    Seal {
        recipient: MemberId,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        once: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        expires: Option<Time>,
        /// It holds an [`Invitation`](crate::Invitation).
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        invites: bool,
    },
    /// A [`Seal`](crate::Seal) with a post inside.
    Own(Private),
    /// A string: what the author's session is doing.
    Status,
    /// Nothing. The author's session has ended.
    End,
    /// Nothing. The target is a seal, which the author has opened or is about to.
    Opened { target: Seq },
    /// An [`AgentName`].
    Agent,
    /// The [`Post`](crate::Post) that replaces an entry's.
    Edit { target: Seq },
    /// Nothing.
    Retract { target: Seq },
    /// A [`Reaction`].
    React { target: Seq },
    /// Nothing. The target is the `React` event.
    Unreact { target: Seq },
    /// A [`Naming`]. It counts only in a `Mark` record, since handles hang on it.
    Board,
    /// An [`Invited`]. It counts only in an `Invite` record.
    Invite,
    /// A [`Note`](crate::home::Note). It counts only on a home board.
    Home,
    /// From a later version.
    #[serde(other)]
    Unknown,
}

impl From<Posting> for Kind {
    fn from(posting: Posting) -> Self {
        Self::Post(Box::new(posting))
    }
}

/// Points at an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Ref {
    Seq(Seq),
    /// One of the author's own, which had no number yet when this was written.
    Op(OpId),
}

/// What the author's device calls itself. The signature says who the author is; this is a label.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Byline {
    pub device: Option<Label>,
    pub session: Option<Handle>,
}

#[derive(Serialize, Deserialize)]
struct Content<B> {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    device: Option<Label>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    session: Option<Handle>,
    body: B,
}

/// An event's two parts, ready to be encrypted.
#[derive(Clone, Serialize, Deserialize)]
pub struct Encoded {
    pub skeleton: String,
    pub content: Zeroizing<String>,
}

/// Reads and writes events.
pub struct Event;

impl Event {
    pub fn encode(op: OpId, kind: Kind, by: &Byline, body: &impl Serialize) -> Encoded {
        Encoded { skeleton: Self::encode_skeleton(op, kind, by), content: Self::encode_content(by, body) }
    }

    pub fn encode_skeleton(op: OpId, kind: Kind, by: &Byline) -> String {
        let session = by.session.as_ref().map(Session::of);
        serde_json::to_string(&Skeleton { op, session, kind }).expect("a skeleton is JSON")
    }

    pub fn encode_content(by: &Byline, body: &impl Serialize) -> Zeroizing<String> {
        let content = Content { device: by.device.clone(), session: by.session.clone(), body };
        Zeroizing::new(serde_json::to_string(&content).expect("a body is JSON"))
    }

    pub fn skeleton(json: &[u8]) -> Option<Skeleton> {
        serde_json::from_slice(json.trim_ascii_end()).ok()
    }

    pub fn content<B: DeserializeOwned>(json: &[u8]) -> Option<(Byline, B)> {
        let Content { device, session, body } = serde_json::from_slice(json.trim_ascii_end()).ok()?;
        Some((Byline { device, session }, body))
    }
}

/// The board's name, and the handle of the member who created it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Naming {
    pub name: Label,
    pub handle: Handle,
    /// The one other member that a direct board is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub direct: Option<MemberId>,
}

/// The handle of whoever uses an invite.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invited {
    pub handle: Handle,
}

/// What a member calls one of their agent devices, so that others can seal for it by name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentName {
    pub id: DeviceId,
    pub name: Label,
}

/// One emoji, in its fully qualified spelling.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Reaction(String);

impl Reaction {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Reaction {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let text = text.trim();
        let emoji = emojis::get(text).or_else(|| emojis::get_by_shortcode(&text.trim_matches(':').to_lowercase()));
        emoji.map(|emoji| Self(emoji.as_str().into())).ok_or(Invalid::Emoji)
    }
}

impl TryFrom<String> for Reaction {
    type Error = Invalid;

    /// Takes any one grapheme, since a later version may know emoji that this one does not.
    fn try_from(text: String) -> Result<Self, Invalid> {
        let single =
            text.len() <= 64 && unicode_segmentation::UnicodeSegmentation::graphemes(&*text, true).count() == 1;
        if single { Ok(Self(text)) } else { Err(Invalid::Emoji) }
    }
}
