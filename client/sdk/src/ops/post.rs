//! Writing entries.

use hush_board::{
    Addressee, Byline, Data, Encoded, Entry, Event, Fields, Git, Kind, Ledger, OpId, OwnPost, Payload, Post, PostType,
    Posting, Private, Ref, Sealing, Status, mentions,
};
use hush_proto::{DeviceId, Seq};
use serde::Serialize;

use crate::client::{derived_op, new_op};
use crate::git::Repository;
use crate::limits::{EVENT_BYTES, PAYLOAD_BYTES};
use crate::names::everyone;
use crate::select::Needs;
use crate::store::Board;
use crate::sync::{Intent, SealIntent};
use crate::work::version::check_name;
use crate::{Client, EntryView, Error, OnSecret, OnUnread, Result, Revision, Source, WorkError};

#[derive(Default)]
pub struct NewPost {
    pub post_type: PostType,
    pub text: String,
    pub title: Option<String>,
    /// Handles, each perhaps with `/session`, or `agents` or `all`. The whole board reads the post all the same.
    pub to: Vec<String>,
    /// A reply to an open question resolves it, if it was put to this member or to no one.
    pub reply: Option<u64>,
    pub resolves: Option<u64>,
    pub supersedes: Option<u64>,
    /// The post goes stale if one of these falls.
    pub depends_on: Vec<u64>,
    pub data: Option<Data>,
    /// A key of the caller's choice. A second post with it returns the first.
    pub id: Option<String>,
    /// That of an artifact, if it is a named text that fits an entry, is the next version of that document.
    pub file: Option<Source>,
    /// A handoff's is by default that of the folder's repository.
    pub git: Option<Git>,
    /// Whether only this member's devices read it. By default a reply to an own entry is own.
    pub own: Option<bool>,
    pub on_secret: OnSecret,
    pub on_unread: OnUnread,
}

impl Client {
    pub fn post(&mut self, mut new: NewPost) -> Result<EntryView> {
        check_text(&new.text)?;
        let (board, _) = self.board_to_write(Needs::POST)?;
        let op = new.id.take().map_or_else(new_op, |id| derived_op(&(board.id, id)));
        if self.store.ledger(board.no).operation(self.me.member, op)?.is_some() {
            return self.written(&board, op);
        }

        let parent = new.reply.map(|seq| self.find_entry(&board, seq)).transpose()?;
        let own = new.own.unwrap_or(parent.as_ref().is_some_and(|parent| {
            parent.is_own() && parent.standing.sealing.is_some_and(|sealing| sealing.recipient == self.me.member)
        }));
        let mut to = self.addressees(&board, &new.to)?;
        // All that is said on a direct board is for the other person.
        to.extend(
            self.peer_on(&board)
                .filter(|_| to.is_empty() && !own)
                .map(|peer| Addressee { member: Some(peer), session: None }),
        );
        if own && to.iter().any(|to| to.member != Some(self.me.member)) {
            return Err(Error::OwnToOthers);
        } else if own && (new.resolves.or(new.supersedes).is_some() || !new.depends_on.is_empty()) {
            return Err(WorkError::OwnActs.into());
        }
        let posting = self.posting(&board, &new, &to, parent.as_ref())?;
        let NewPost { post_type, text, title, data, file, git, on_secret, on_unread, .. } = new;
        let git = git.or_else(|| {
            (post_type == PostType::Handoff)
                .then(|| Repository::around(self.options.folder.as_deref()))??
                .position()
                .into()
        });
        let mut post = Post {
            title: title.filter(|title| !title.trim().is_empty()),
            text,
            to,
            data,
            git: git.map(Box::new),
            ..Post::default()
        };
        let on_secret = if own && on_secret == OnSecret::Refuse { OnSecret::Allow } else { on_secret };
        on_secret.screen_post(&mut post)?;
        post.mentions = self.mentioned(&board, &post.text)?;

        self.check_possible(&board, &posting.clone().into())?;
        self.heed_unread(&board, &posting, on_unread)?;
        if let Some(mut source) = file {
            on_secret.screen_file(&mut source)?;
            self.attach(&board, &mut post, source, post_type == PostType::Artifact, own, on_secret)?;
        }
        let intent = match own {
            true => {
                let private = Private { reply: posting.reply, ..Private::default() };
                self.own_intent(
                    op,
                    private,
                    post_type,
                    post,
                    Vec::from_iter(parent.map(|parent| parent.standing.device)),
                )?
            }
            false => self.public_intent(op, posting, &post)?,
        };
        self.submit_once(&format!("your {}", post_type.name()), (board.no, op, intent))?;
        self.written(&board, op)
    }

    /// What a post does to the board's work.
    fn posting(&self, board: &Board, new: &NewPost, to: &[Addressee], parent: Option<&Entry>) -> Result<Posting> {
        if new.depends_on.len() > Posting::MOST_DEPENDENCIES {
            let limit = format!("{} entries", Posting::MOST_DEPENDENCIES);
            return Err(WorkError::TooLong { what: "list of dependencies", limit }.into());
        }
        let at = |seq| Ref::Seq(Seq(seq));
        let assignee = to.first().and_then(Addressee::who).filter(|_| new.post_type == PostType::Task);
        let mut posting = Posting {
            reply: new.reply.map(at),
            resolves: new.resolves.map(at),
            supersedes: new.supersedes.map(at),
            depends_on: new.depends_on.iter().copied().map(at).collect(),
            set: Fields { assignee: assignee.map(Some), ..Fields::default() },
            ..Posting::of(new.post_type)
        };
        // Whom an entry is for is content, so the replier works that out, and says so in the skeleton.
        if let Some(parent) = parent.filter(|parent| !self.is_by_reader(parent) && !parent.is_own()) {
            let (asked, named) = (&parent.post.to, &parent.post.mentions);
            let includes = |list: &[Addressee]| list.iter().any(|to| to.includes(self.me.member));
            let work = self.store.ledger(board.no).work(parent.seq)?;
            let is_open_question =
                work.is_some_and(|work| work.of == PostType::Question && work.status == Status::Open);
            if is_open_question && new.post_type != PostType::Question && (asked.is_empty() || includes(asked)) {
                posting.resolves = posting.resolves.or(posting.reply);
            }
            posting.takes = includes(asked) || includes(named);
        }
        Ok(posting)
    }

    pub(crate) fn is_by_reader(&self, entry: &Entry) -> bool {
        entry.standing.device == self.me.device && entry.standing.session == self.session()
    }

    /// Gives a post a file that has been screened.
    pub(crate) fn attach(
        &mut self,
        board: &Board,
        post: &mut Post,
        mut source: Source,
        versioned: bool,
        own: bool,
        on_secret: OnSecret,
    ) -> Result<()> {
        let name = source.name().filter(|name| versioned && !own && check_name(name).is_ok()).map(String::from);
        let text = if name.is_some() { source.as_document()? } else { None };
        match name.zip(text) {
            Some((name, text)) => {
                self.outage.take().map_or(Ok(()), Err)?;
                post.document = Some(self.put_document(
                    board,
                    &name,
                    &Revision::Whole { text, base: None },
                    (None, on_secret),
                    true,
                )?);
            }
            None => post.file = Some(self.upload(board, source, &own)?),
        }
        Ok(())
    }

    pub(crate) fn public_intent(&self, op: OpId, posting: Posting, post: &Post) -> Result<Intent> {
        Ok(Intent::Event(self.event(op, posting.into(), post)?, post.file.iter().map(|file| file.id).collect()))
    }

    /// `agents` are agent devices that read it too, such as the one that it answers. So does its writer.
    pub(crate) fn own_intent(
        &self,
        op: OpId,
        private: Private,
        post_type: PostType,
        post: Post,
        mut agents: Vec<DeviceId>,
    ) -> Result<Intent> {
        agents.push(self.me.device);
        self.private_intent(op, (private, self.byline()), post_type, post, agents)
    }

    pub(crate) fn private_intent(
        &self,
        op: OpId,
        (private, by): (Private, Byline),
        post_type: PostType,
        post: Post,
        agents: Vec<DeviceId>,
    ) -> Result<Intent> {
        let files = post.file.iter().map(|file| file.id).collect();
        let payload = Payload::Post(Box::new(OwnPost { post_type, post })).encode();
        if payload.len() > PAYLOAD_BYTES {
            return Err(Error::TooLarge { what: "own entry", limit: PAYLOAD_BYTES });
        }
        let sealing =
            Sealing { recipient: private.recipient.unwrap_or(self.me.member), once: false, expires: None, own: true };
        let skeleton = Event::encode_skeleton(op, Kind::Own(private), &by);
        Ok(Intent::Seal(SealIntent { skeleton, payload, files, agents, ..SealIntent::new(sealing, by) }))
    }

    /// Encodes an event by this device, if it fits in a record.
    pub(crate) fn event(&self, op: OpId, kind: Kind, body: &impl Serialize) -> Result<Encoded> {
        let event = Event::encode(op, kind, &self.byline(), body);
        if event.content.len() <= EVENT_BYTES {
            Ok(event)
        } else {
            Err(Error::TooLarge { what: "entry", limit: EVENT_BYTES })
        }
    }

    /// The entry that one of this member's operations made.
    pub(crate) fn written(&self, board: &Board, op: OpId) -> Result<EntryView> {
        self.view_of(board, self.store.ledger(board.no).operation(self.me.member, op)?.ok_or(Error::Cancelled)?)
    }

    /// A post of this text, screened, with its mentions.
    pub(crate) fn compose(&self, board: &Board, mut text: String, on_secret: OnSecret) -> Result<Post> {
        on_secret.screen("text", &mut text)?;
        Ok(Post { mentions: self.mentioned(board, &text)?, text, ..Post::default() })
    }

    pub(crate) fn addressees(&self, board: &Board, names: &[String]) -> Result<Vec<Addressee>> {
        let mut found = Vec::new();
        for name in names {
            found.extend(Some(self.addressee(board, name)?).filter(|addressee| !found.contains(addressee)));
        }
        Ok(found)
    }

    fn mentioned(&self, board: &Board, text: &str) -> Result<Vec<Addressee>> {
        let mut found = Vec::new();
        for (handle, session) in mentions(text) {
            let member = self.store.ledger(board.no).holder_of(&handle)?;
            let addressee = everyone(&handle).or(member.map(|member| Addressee { member: Some(member), session }));
            found.extend(addressee.filter(|addressee| !found.contains(addressee)));
        }
        Ok(found)
    }
}

pub(super) fn check_text(text: &str) -> Result<()> {
    match text.len() {
        _ if text.trim().is_empty() => Err(Error::Empty("text")),
        length if length > EVENT_BYTES => Err(Error::TooLarge { what: "entry", limit: EVENT_BYTES }),
        _ => Ok(()),
    }
}
