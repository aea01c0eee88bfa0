//! What the operator decides. It is in the store, so that every relay of a cluster has the same.

use std::collections::BTreeSet;

use hush_proto::MemberId;
use hush_proto::link::{LinkKind, RelayUrl};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::Error;
use crate::boards::Boards;
use crate::store::{Changes, Key, Scope};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Settings {
    /// What goes into links.
    pub url: String,
    pub signup_token: Zeroizing<[u8; 32]>,
    pub banned: BTreeSet<MemberId>,
    /// The name of an object that marks this relay's file store, unless that is beside its embedded store.
    pub files_mark: Option<String>,
}

impl Settings {
    pub fn new(url: &RelayUrl, files_mark: Option<String>) -> Self {
        Self {
            url: url.to_string(),
            signup_token: Zeroizing::new(crate::random()),
            banned: BTreeSet::new(),
            files_mark,
        }
    }

    /// The link that lets a new member in without an invite.
    pub fn signup_link(&self) -> Result<Zeroizing<String>, Error> {
        Ok(LinkKind::Signup.encode(&self.url.parse().map_err(|_| Error::Damaged)?, self.signup_token.as_slice()))
    }

    pub fn stored(boards: &Boards) -> Result<Option<Self>, Error> {
        let _settled = boards.settled();
        boards.store.get(Key::Settings)
    }

    pub fn of(boards: &Boards) -> Result<Self, Error> {
        Self::stored(boards)?.ok_or(Error::NoRelay)
    }

    pub fn change(boards: &Boards, change: impl FnOnce(Option<Self>) -> Result<Self, Error>) -> Result<Self, Error> {
        let (writer, mut changes) = (boards.store.begin(&[Scope::Rest])?, Changes::default());
        let settings = change(Self::stored(boards)?)?;
        changes.replace(Key::Settings, &settings);
        let _unsettled = boards.unsettle();
        writer.commit(changes).map(|()| settings)
    }
}
