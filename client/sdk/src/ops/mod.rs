//! Operations on identity, boards, members, entries and secrets. `work` and `agents` have the rest.

pub(crate) mod agent_devices;
pub(crate) mod amend;
pub(crate) mod attachment;
pub(crate) mod audit;
pub(crate) mod boards;
pub(crate) mod departure;
pub(crate) mod devices;
pub(crate) mod email;
pub(crate) mod heed;
pub(crate) mod identity;
pub(crate) mod import;
pub(crate) mod invites;
pub(crate) mod keystore;
pub(crate) mod login;
pub(crate) mod members;
pub(crate) mod outbox;
pub(crate) mod post;
pub(crate) mod purge;
pub(crate) mod read;
pub(crate) mod recovery;
pub(crate) mod repair;
pub(crate) mod seal;
pub(crate) mod search;
pub(crate) mod unseal;
