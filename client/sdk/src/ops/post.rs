//! Writing entries, and changing them.

use hush_board::{
    Addressee, Data, Encoded, Entry, Event, Kind, Ledger, OpId, OwnPost, Payload, Post, PostType, Reaction, Ref,
    Sealing, State, mentions,
};
use hush_proto::{DeviceId, Seq};
use serde::Serialize;

use crate::client::{derived_op, new_op};
use crate::limits::{EVENT_BYTES, PAYLOAD_BYTES};
use crate::select::Needs;
use crate::store::Board;
use crate::sync::{Intent, SealIntent};
use crate::{Client, EntryView, Error, OnSecret, Result, Source};

#[derive(Default)]
pub struct NewPost {
    pub post_type: PostType,
    pub text: String,
    pub title: Option<String>,
    /// Handles, each perhaps with `/session`. The whole board reads the post all the same.
    pub to: Vec<String>,
    pub reply: Option<u64>,
    pub data: Option<Data>,
    /// A key of the caller's choice. A second post with it returns the first.
    pub id: Option<String>,
    pub file: Option<Source>,
    /// Whether only this member's devices read it. By default a reply to an own entry is own.
    pub own: Option<bool>,
    pub on_secret: OnSecret,
}

impl Client {
    pub fn post(&mut self, new: NewPost) -> Result<EntryView> {
        let NewPost { post_type, text, title, to, reply, data, id, file, own, on_secret } = new;
        check_text(&text)?;
        let (board, _) = self.board_to_write(Needs::POST)?;
        let op = id.map_or_else(new_op, |id| derived_op(&(board.id, id)));
        if self.store.ledger(board.no).operation(self.me.member, op)?.is_some() {
            return self.written(&board, op);
        }

        let parent = reply.map(|seq| self.find_entry(&board, seq)).transpose()?;
        let own = own.unwrap_or(
            parent.as_ref().is_some_and(|parent| parent.is_own() && parent.standing.author == self.me.member),
        );
        let mut post = Post { title: title.filter(|title| !title.trim().is_empty()), text, data, ..Post::default() };
        for addressee in to.iter().map(|name| self.addressee(&board, name)).collect::<Result<Vec<_>>>()? {
            if own && addressee.member != self.me.member {
                return Err(Error::OwnToOthers);
            } else if !post.to.contains(&addressee) {
                post.to.push(addressee);
            }
        }
        let on_secret = if own && on_secret == OnSecret::Refuse { OnSecret::Allow } else { on_secret };
        on_secret.screen_post(&mut post)?;
        post.mentions = self.mentioned(&board, &post.text)?;
        if let Some(mut source) = file {
            on_secret.screen_file(&mut source)?;
            post.file = Some(self.upload(&board, source, &own)?);
        }

        let intent = self.post_intent(
            op,
            post_type,
            post,
            parent.as_ref().map(|parent| (Ref::Seq(parent.seq), parent.standing.device)),
            own,
        )?;
        self.submit_once(&format!("your {}", post_type.name()), (board.no, op, intent))?;
        self.written(&board, op)
    }

    /// `parent` is what it replies to, and the device that wrote that.
    pub(crate) fn post_intent(
        &self,
        op: OpId,
        post_type: PostType,
        post: Post,
        parent: Option<(Ref, DeviceId)>,
        own: bool,
    ) -> Result<Intent> {
        let (files, (reply, answered)) = (post.file.iter().map(|file| file.id).collect(), parent.unzip());
        if !own {
            return Ok(Intent::Event(self.event(op, Kind::Post { post_type, reply }, &post)?, files));
        }
        let payload = Payload::Post(Box::new(OwnPost { post_type, post })).encode();
        if payload.len() > PAYLOAD_BYTES {
            return Err(Error::TooLarge { what: "own entry", limit: PAYLOAD_BYTES });
        }
        let sealing = Sealing { recipient: self.me.member, once: false, expires: None, own: true };
        // An agent device reads the own entries that it writes, and the replies to them.
        let agents = answered.into_iter().chain([self.me.device]).collect();
        let skeleton = Event::encode_skeleton(op, Kind::Own { reply });
        Ok(Intent::Seal(SealIntent { skeleton, payload, files, agents, ..SealIntent::new(sealing, self.byline()) }))
    }

    /// Replaces the text, or the title, of one of this member's entries.
    pub fn edit(
        &mut self,
        seq: u64,
        text: Option<String>,
        title: Option<String>,
        on_secret: OnSecret,
    ) -> Result<EntryView> {
        let (board, me) = self.board_to_write(Needs::POST)?;
        let Entry { seq: target, standing, mut post, .. } = self.find_entry(&board, seq)?;
        if standing.state != State::Ok {
            return Err(Error::WrongEntry { seq, is: standing.state.name(), done: "edited" });
        }
        if standing.sealing.is_some() {
            return Err(Error::WrongEntry { seq, is: "an own entry", done: "edited" });
        }
        if !standing.may_edit(&me) {
            return Err(Error::NotYours(seq));
        }
        if let Some(mut text) = text {
            check_text(&text)?;
            on_secret.screen("text", &mut text)?;
            (post.mentions, post.text) = (self.mentioned(&board, &text)?, text);
        }
        if let Some(mut title) = title {
            on_secret.screen("title", &mut title)?;
            post.title = Some(title).filter(|title| !title.trim().is_empty());
        }
        self.amend(&board, target, &format!("your edit of #{seq}"), [Kind::Edit { target }], &post)
    }

    /// Withdraws an entry from view. It stays in the log, encrypted.
    pub fn retract(&mut self, seq: u64) -> Result<EntryView> {
        let (board, me) = self.board_to_write(Needs::POST)?;
        let entry = self.find_entry(&board, seq)?;
        if !entry.standing.may_retract(&me) {
            return Err(Error::NotYours(seq));
        }
        if matches!(entry.standing.state, State::Retracted | State::Purged) {
            return self.view(&board, entry);
        }
        self.amend(&board, entry.seq, &format!("the retraction of #{seq}"), [Kind::Retract { target: entry.seq }], &())
    }

    /// Adds this member's reaction, or takes it back if it is there.
    pub fn react(&mut self, seq: u64, reaction: &Reaction) -> Result<EntryView> {
        let (board, _) = self.board_to_write(Needs::POST)?;
        let target = self.find_entry(&board, seq)?.seq;
        let mine = self
            .store
            .reactions(board.no, target)?
            .into_iter()
            .filter(|(_, by, emoji)| *by == self.me.member && emoji == reaction);
        let undo: Vec<_> = mine.map(|(event, ..)| Kind::Unreact { target: event }).collect();
        let what = format!("your reaction to #{seq}");
        if undo.is_empty() {
            self.amend(&board, target, &what, [Kind::React { target }], reaction)
        } else {
            self.amend(&board, target, &what, undo, &())
        }
    }

    /// Sends events about an entry, and gives the entry as it then is.
    fn amend(
        &mut self,
        board: &Board,
        target: Seq,
        what: &str,
        kinds: impl IntoIterator<Item = Kind>,
        body: &impl Serialize,
    ) -> Result<EntryView> {
        let step = |kind| {
            let op = new_op();
            Ok((board.no, op, Intent::event(self.event(op, kind, body)?)))
        };
        let steps = kinds.into_iter().map(step).collect::<Result<Vec<_>>>()?;
        self.submit(what, steps)?;
        self.view(board, self.find_entry(board, target.0)?)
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
        let seq = self.store.ledger(board.no).operation(self.me.member, op)?.ok_or(Error::Cancelled)?;
        self.view(board, self.find_entry(board, seq.0)?)
    }

    fn mentioned(&self, board: &Board, text: &str) -> Result<Vec<Addressee>> {
        let mut found = Vec::new();
        for (handle, session) in mentions(text) {
            let addressee = self.store.ledger(board.no).holder_of(&handle)?.map(|member| Addressee { member, session });
            found.extend(addressee.filter(|addressee| !found.contains(addressee)));
        }
        Ok(found)
    }
}

fn check_text(text: &str) -> Result<()> {
    match text.len() {
        _ if text.trim().is_empty() => Err(Error::Empty("text")),
        length if length > EVENT_BYTES => Err(Error::TooLarge { what: "entry", limit: EVENT_BYTES }),
        _ => Ok(()),
    }
}
