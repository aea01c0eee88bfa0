//! What a board means: events in, state out.
//!
//! There is no I/O, cryptography or clock here. The caller vouches for each event's author and
//! order; everything inside an event is a member's claim, and is judged by [`apply`] on every device.

pub mod filter;
pub mod home;
pub mod search;

mod apply;
mod entry;
mod event;
mod names;
mod post;
mod seal;

pub use apply::{Carrier, Change, Ledger, Opened, apply, joined};
pub use entry::{Entry, EntryType, Standing, State};
pub use event::{AgentName, Byline, Encoded, Event, Invited, Kind, Naming, OpId, Reaction, Ref, Skeleton};
pub use names::{Handle, Invalid, Label, fingerprint, mentions};
pub use post::{Addressee, Attachment, Data, Origin, Post, PostType};
pub use seal::{Bytes, OwnPost, Payload, Seal, Sealing};
