//! Login requests that wait for a member's approval, and their answers. The relay can read neither.

use std::time::Duration;

use hush_proto::wire::{Refusal, Slot};
use hush_proto::{MemberId, Time, limits};
use serde::{Deserialize, Serialize};

use crate::error::Failure;
use crate::store::{Changes, Key};
use crate::{Error, Store};

const REQUEST_LIFE: Duration = Duration::from_secs(60 * 60);
const ANSWER_LIFE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Serialize, Deserialize)]
pub(crate) struct Login {
    pub member: MemberId,
    pub slot: Slot,
    pub expires: Time,
    #[serde(with = "serde_bytes")]
    pub request: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub answer: Option<Vec<u8>>,
}

impl Login {
    pub fn is_current(&self) -> bool {
        crate::now() < self.expires
    }

    fn key(&self) -> Key {
        Key::Login(self.member, self.slot)
    }
}

pub(crate) enum LoginChange {
    Request { member: MemberId, slot: Slot, request: Vec<u8> },
    Answer { member: MemberId, slot: Slot, answer: Vec<u8> },
}

pub(crate) fn change(store: &Store, changes: &mut Changes, change: LoginChange) -> Result<(), Failure> {
    let login = match change {
        LoginChange::Request { member, slot, request } => {
            if changes.get(store, Key::Login(member, slot))?.as_ref().is_some_and(Login::is_current) {
                return Ok(());
            }
            make_room(store, changes, member)?;
            Login { member, slot, expires: crate::now().plus(REQUEST_LIFE), request, answer: None }
        }
        // The request may have expired while the approval waited in an outbox.
        LoginChange::Answer { member, slot, answer } => {
            let waiting: Option<Login> = changes.get(store, Key::Login(member, slot))?;
            if waiting.is_none() {
                make_room(store, changes, member)?;
            }
            let request = waiting.map(|login| login.request).unwrap_or_default();
            Login { member, slot, expires: crate::now().plus(ANSWER_LIFE), request, answer: Some(answer) }
        }
    };
    let answer_len = login.answer.as_ref().map_or(0, Vec::len);
    if login.request.len() > limits::LOGIN_REQUEST_BYTES || answer_len > limits::LOGIN_ANSWER_BYTES {
        return Err(Refusal::OverLimit.into());
    }
    changes.replace(login.key(), &login);
    Ok(())
}

/// Drops the login that would expire first. Anyone may ask in a member's name, so refusing at the
/// limit would let a stranger shut the member out for an hour at a time.
fn make_room(store: &Store, changes: &mut Changes, member: MemberId) -> Result<(), Error> {
    let mut held = store
        .logins(Some(member))
        .map(|login| login.map(|login| (login.expires, login.key())))
        .collect::<Result<Vec<_>, _>>()?;
    held.sort();
    let excess = (held.len() + 1).saturating_sub(limits::LOGINS_PER_MEMBER);
    held[..excess].iter().for_each(|(_, key)| changes.delete(*key));
    Ok(())
}

pub(crate) fn forget_old(store: &Store, changes: &mut Changes) -> Result<(), Error> {
    for login in store.logins(None) {
        let key = login?.key();
        if !changes.get(store, key)?.as_ref().is_some_and(Login::is_current) {
            changes.delete(key);
        }
    }
    Ok(())
}
