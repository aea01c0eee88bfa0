//! Requests that help a new device find its member: logins, and recovery.

use hush_proto::wire::{HomePointer, Refusal, Response, Slot};
use hush_proto::{MemberId, VerifyKey};
use tokio::time::{Instant, timeout_at};

use super::{Peer, held, require};
use crate::Error;
use crate::error::Failure;
use crate::group::Work;
use crate::logins::{Login, LoginChange};
use crate::store::Key;

impl Peer {
    fn stored_login(&self, member: MemberId, slot: Slot) -> Result<Option<Login>, Error> {
        let _settled = self.relay.boards.settled();
        Ok(self.relay.boards.store.get(Key::Login(member, slot))?.filter(Login::is_current))
    }

    pub(super) async fn login(
        &self,
        member: MemberId,
        slot: Slot,
        request: Vec<u8>,
        hold: u32,
    ) -> Result<Response, Failure> {
        require(self.home(member)?.is_some(), Refusal::UnknownMember)?;
        let mut answered = self.relay.answered.subscribe();
        if self.stored_login(member, slot)?.is_none() {
            self.relay.committer.submit(Work::Login(LoginChange::Request { member, slot, request })).await?;
        }
        let deadline = Instant::now() + held(hold);
        loop {
            let answer = self.stored_login(member, slot)?.and_then(|login| login.answer);
            if answer.is_some() || timeout_at(deadline, answered.changed()).await.is_err() {
                return Ok(Response::Answer(answer));
            }
        }
    }

    pub(super) fn read_login(&self, member: MemberId, slot: Slot) -> Result<Response, Failure> {
        require(self.acts_for(member)?, Refusal::Denied)?;
        Ok(Response::LoginRequest(self.stored_login(member, slot)?.ok_or(Refusal::UnknownLogin)?.request))
    }

    pub(super) async fn answer_login(
        &self,
        member: MemberId,
        slot: Slot,
        answer: Vec<u8>,
    ) -> Result<Response, Failure> {
        require(self.acts_for(member)?, Refusal::Denied)?;
        self.relay.committer.submit(Work::Login(LoginChange::Answer { member, slot, answer })).await?;
        self.relay.answered.send_replace(());
        Ok(Response::Done)
    }

    pub(super) async fn set_home(&self, key: VerifyKey, pointer: HomePointer) -> Result<Response, Failure> {
        require(self.acts_for(pointer.member)?, Refusal::Denied)?;
        pointer.verify(key)?;
        self.relay.committer.submit(Work::SetHome(key, pointer)).await.map(|()| Response::Done)
    }

    pub(super) fn find_home(&self) -> Result<Response, Failure> {
        let _settled = self.relay.boards.settled();
        let (_, pointer): (VerifyKey, _) =
            self.relay.boards.store.get(Key::Recovery(self.key))?.ok_or(Refusal::UnknownPhrase)?;
        Ok(Response::Home(pointer))
    }
}
