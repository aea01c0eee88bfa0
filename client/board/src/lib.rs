//! What a board means: events in, state out.
//!
//! There is no I/O, cryptography or clock here. The caller vouches for each event's author and
//! order; everything inside an event is a member's claim, and is judged by [`apply`] on every device.

pub mod checklist;
pub mod filter;
pub mod home;
pub mod instructions;
pub mod search;
pub mod sop;

mod act;
mod apply;
mod entry;
mod event;
mod names;
mod post;
mod seal;
mod work;

pub use act::{Act, Deed, Fields, Posting, Private, Unique, Verdict, Who};
pub use apply::{Carrier, Change, Ledger, Mark, Opened, apply, joined};
pub use entry::{Entry, EntryType, Links, Standing, State};
pub use event::{AgentName, Byline, Encoded, Event, Invited, Kind, Naming, OpId, Reaction, Ref, Skeleton};
pub use names::{Handle, Invalid, Label, Session, fingerprint, fold_name, mentions};
pub use post::{Addressee, Attachment, Data, Git, Origin, Post, PostType, Version};
pub use seal::{Bytes, Invitation, OwnPost, Payload, Seal, Sealing};
pub use work::{Assignment, Detail, Hold, Judgement, Lease, Loss, Priority, Status, Work};
