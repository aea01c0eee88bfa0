//! An entry as it is shown. Its JSON is the contract of every interface.

use hush_board::search::Excerpt;
use hush_board::{Addressee, Data, Entry, Label, Ledger, Origin, State};
use hush_proto::{DeviceId, MemberId};
use jiff::Timestamp;
use serde::{Serialize, Serializer};

use crate::store::{Board, BoardNo};
use crate::{Client, Result, time};

/// Every string here but `type`, `state` and `flags` may be another member's text.
#[derive(Clone, Debug, Serialize)]
pub struct EntryView {
    pub seq: u64,
    pub board: String,
    #[serde(rename = "type")]
    pub entry_type: &'static str,
    /// The handle of the member whose device signed it.
    pub author: String,
    /// What that device calls itself.
    pub device: String,
    pub session: Option<String>,
    pub time: Timestamp,
    pub title: Option<String>,
    /// Present only when the state is `ok`.
    pub text: Option<String>,
    pub to: Vec<String>,
    pub reply_to: Option<u64>,
    pub data: Option<Data>,
    /// Any of `agent` (an agent device signed it), `own`, `once`, `edited`, `imported` and `cut`.
    pub flags: Vec<&'static str>,
    pub state: &'static str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reactions: Vec<ReactionView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<FileView>,
    /// When a seal expires.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<Timestamp>,
    /// The devices that say that they have opened a seal.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub opened: Vec<OpeningView>,
    /// What a search or grep matched. In JSON each is a string, with the match «marked».
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "marked")]
    pub matches: Vec<Excerpt>,
    /// Whether it is a seal that this device may open.
    #[serde(skip)]
    pub sealed_for_me: bool,
    #[serde(skip)]
    pub(crate) board_no: BoardNo,
}

#[derive(Clone, Debug, Serialize)]
pub struct ReactionView {
    pub emoji: String,
    pub by: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct FileView {
    pub name: Option<String>,
    pub size: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct OpeningView {
    pub device: String,
    pub time: Timestamp,
}

fn device_text(name: Option<Label>, id: DeviceId) -> String {
    name.map_or_else(|| format!("{id:.12}"), |name| name.as_str().into())
}

fn marked<S: Serializer>(excerpts: &[Excerpt], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(excerpts.iter().map(|excerpt| excerpt.marked("«", "»")))
}

impl Client {
    pub(crate) fn view(&self, board: &Board, entry: Entry) -> Result<EntryView> {
        let (secret, own) = (entry.secret(), entry.is_own());
        let Entry { seq, time, standing, by_agent, by, reply_to, edited, post } = entry;
        let address = |to: &Addressee| {
            let name = self.member_name(board, to.member)?;
            Ok(to.session.as_ref().map(|session| format!("{name}/{session}")).unwrap_or(name))
        };
        let sealed_for = secret.map(|seal| Addressee { member: seal.recipient, session: None });
        let once = secret.is_some_and(|seal| seal.once);
        let flags = [
            ("agent", by_agent),
            ("own", own),
            ("once", once),
            ("edited", edited),
            ("imported", post.origin.is_some()),
        ];

        let mut opened = if secret.is_some() { self.store.openings(board.no, seq)? } else { Vec::new() };
        // The later ones lost the race, and got nothing.
        opened.truncate(if once { 1 } else { usize::MAX });
        let burnt = standing.state == State::Sealed
            && (once && !opened.is_empty() && self.store.payload_key(board.no, seq)?.flatten().is_none()
                || secret.is_some_and(|seal| seal.expired(time::now())));
        let opened = opened
            .into_iter()
            .map(|by| OpeningView { device: device_text(by.name, by.device), time: time::timestamp(by.time) });

        let mut reactions: Vec<ReactionView> = Vec::new();
        for (_, member, emoji) in self.store.reactions(board.no, seq)? {
            let name = self.member_name(board, member)?;
            match reactions.iter_mut().find(|same| same.emoji == emoji.as_str()) {
                Some(same) if same.by.contains(&name) => {}
                Some(same) => same.by.push(name),
                None => reactions.push(ReactionView { emoji: emoji.as_str().into(), by: vec![name] }),
            }
        }

        Ok(EntryView {
            seq: seq.0,
            board: board.title(),
            entry_type: standing.entry_type.name(),
            author: self.member_name(board, standing.author)?,
            device: device_text(by.device, standing.device),
            session: by.session.map(|session| session.to_string()),
            time: time::timestamp(time),
            to: post.to.iter().chain(&sealed_for).map(address).collect::<Result<_>>()?,
            title: post.title,
            text: (standing.state == State::Ok).then_some(post.text),
            reply_to: reply_to.map(|parent| parent.0),
            data: post.data,
            flags: flags.into_iter().filter_map(|(flag, set)| set.then_some(flag)).collect(),
            state: if burnt { "burnt" } else { standing.state.name() },
            file: post.file.map(|file| FileView { name: file.name, size: file.size }),
            expires: secret.and_then(|seal| seal.expires).map(time::timestamp),
            opened: opened.collect(),
            reactions,
            origin: post.origin,
            matches: Vec::new(),
            sealed_for_me: secret.is_some_and(|seal| seal.recipient == self.me.member) && self.may_open(board, seq)?,
            board_no: board.no,
        })
    }

    /// A member's handle on a board. One who has none is shown by the start of their id, after a
    /// tilde, which no handle can hold.
    pub(crate) fn member_name(&self, board: &Board, member: MemberId) -> Result<String> {
        Ok(self
            .store
            .ledger(board.no)
            .handle_of(member)?
            .map_or_else(|| format!("~{member:.16}"), |handle| handle.to_string()))
    }
}
