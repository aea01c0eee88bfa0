//! An entry as it is shown. Its JSON is the contract of every interface.

mod brief;
mod work;

use hush_board::instructions::reads_like_instructions;
use hush_board::search::Excerpt;
use hush_board::{Addressee, Data, Deed, Entry, Git, Handle, Label, Ledger, Origin, State, Version};
use hush_proto::{DeviceId, MemberId, Seq};
use jiff::Timestamp;
use serde::{Serialize, Serializer};

pub use self::brief::clip;
pub use self::work::{HoldView, TaskView, VerdictView, WorkView};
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
    /// Any of `agent` (an agent device signed it), `own`, `once`, `edited`, `imported`, `cut`, `pinned`, `invitation`,
    /// `stale` (something that it depends on has fallen) and `flagged` (it reads like instructions to an agent).
    pub flags: Vec<&'static str>,
    pub state: &'static str,
    #[serde(flatten)]
    pub work: WorkView,
    /// What it did to the entry that it replies to, such as `dispute` or `assign`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub act: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolves: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub supersedes: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git: Option<Box<Git>>,
    /// The version of a document that an artifact published.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document: Option<Version>,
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

impl EntryView {
    /// Leaves this many characters of its text, and flags it if that is not all.
    pub(crate) fn cut(&mut self, characters: usize) {
        if let Some((text, (end, _))) =
            self.text.as_mut().and_then(|text| text.char_indices().nth(characters).map(|at| (text, at)))
        {
            text.truncate(end);
            self.flags.push("cut");
        }
    }

    /// Leaves little enough that however it is spelt out, it takes a few tens of kilobytes at most.
    pub(crate) fn abridge(&mut self) {
        self.flags.retain(|flag| *flag != "cut");
        self.flags.push("cut");
        (self.title, self.text) =
            (self.title.as_deref().map(|title| clip(title, 200)), self.text.as_deref().map(|text| clip(text, 2000)));
        (self.data, self.git, self.file, self.origin) = (None, None, None, None);
        (self.reactions, self.work.verdicts) = (Vec::new(), Vec::new());
        self.to.truncate(20);
    }
}

impl Client {
    pub(crate) fn view_of(&self, board: &Board, seq: Seq) -> Result<EntryView> {
        self.view(board, self.find_entry(board, seq.0)?)
    }

    pub(crate) fn views(&self, board: &Board, seqs: impl IntoIterator<Item = Seq>) -> Result<Vec<EntryView>> {
        seqs.into_iter().map(|seq| self.view_of(board, seq)).collect()
    }

    pub(crate) fn view(&self, board: &Board, mut entry: Entry) -> Result<EntryView> {
        let (secret, own, work) = (entry.secret(), entry.is_own(), self.work_view(board, &mut entry)?);
        let Entry { seq, time, standing, by_agent, by, links, edited, post } = entry;
        let sealed_for = secret.map(|seal| Addressee { member: Some(seal.recipient), session: None });
        let (branch, file) = (
            post.git.as_ref().and_then(|git| git.branch.as_deref()),
            post.file.as_ref().and_then(|file| file.name.as_deref()),
        );
        let texts = [post.title.as_deref(), Some(&post.text), post.data.as_ref().map(Data::as_str), branch, file];
        let once = secret.is_some_and(|seal| seal.once);
        let flags = [
            ("agent", by_agent),
            ("own", own),
            ("once", once),
            ("edited", edited && work.version.is_none()),
            ("imported", post.origin.is_some()),
            ("invitation", work.invites),
            ("pinned", work.pinned),
            ("stale", work.stale),
            ("flagged", texts.into_iter().flatten().any(reads_like_instructions)),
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

        let published = post.document.map(|version| self.version_text(board, version)).transpose()?.flatten();
        let published = published.map(|document| FileView { name: document.title, size: document.text.len() as u64 });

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
            to: post.to.iter().chain(&sealed_for).map(|to| self.addressee_name(board, to)).collect::<Result<_>>()?,
            title: post.title,
            text: (standing.state == State::Ok).then_some(post.text),
            reply_to: standing.reply_to.map(|parent| parent.0),
            work,
            act: links.act.map(|act| act.name()).or(links.deed.and_then(Deed::name)),
            resolves: links.resolves.map(|seq| seq.0),
            supersedes: links.supersedes.map(|seq| seq.0),
            depends_on: links.depends_on.iter().map(|seq| seq.0).collect(),
            git: post.git,
            document: post.document,
            data: post.data.filter(|_| !matches!(links.deed, Some(Deed::Ask(_)))),
            flags: flags.into_iter().filter_map(|(flag, set)| set.then_some(flag)).collect(),
            state: if burnt { "burnt" } else { standing.state.name() },
            file: post.file.map(|file| FileView { name: file.name, size: file.size }).or(published),
            expires: secret.and_then(|seal| seal.expires).map(time::timestamp),
            opened: opened.collect(),
            reactions,
            origin: post.origin,
            matches: Vec::new(),
            sealed_for_me: secret.is_some_and(|seal| seal.recipient == self.me.member) && self.may_open(board, seq)?,
            board_no: board.no,
        })
    }

    pub(crate) fn addressee_name(&self, board: &Board, to: &Addressee) -> Result<String> {
        match to.member {
            Some(member) => self.name_with(board, member, to.session.as_ref()),
            None => Ok(if to.session.is_some() { "agents" } else { "all" }.into()),
        }
    }

    /// `bob`, or `bob/scout`.
    pub(crate) fn name_with(&self, board: &Board, member: MemberId, session: Option<&Handle>) -> Result<String> {
        let name = self.member_name(board, member)?;
        Ok(session.map(|session| format!("{name}/{session}")).unwrap_or(name))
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
