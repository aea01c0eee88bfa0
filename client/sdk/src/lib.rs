//! One hushboard device: its encrypted store, its sync with the relay, and a function for each
//! operation. The command line is a thin layer over this.
//!
//! It trusts its own home and nothing else. What the relay sends is verified before it is kept, and
//! what members write is judged before it counts.
//!
//! ```no_run
//! use hush_sdk::{Client, NewPost, Options};
//!
//! let mut client = Client::open(Options::in_home("./bot".as_ref()))?;
//! let entry = client.post(NewPost { text: "the build is green".into(), ..NewPost::default() })?;
//! println!("posted #{}", entry.seq);
//! # Ok::<(), hush_sdk::Error>(())
//! ```
//!
//! [`Client`] has every operation, and each blocks. [`Error::advice`] gives the next step after a failure.
//! `examples/bot.rs` answers questions on a board.

pub mod limits;

mod advice;
mod agents;
mod ahead;
mod client;
mod connection;
mod dial;
mod doctor;
mod environment;
mod error;
mod files;
mod filter;
mod git;
mod home;
mod names;
mod notice;
mod ops;
mod output;
mod paced;
mod process;
mod sandbox;
mod select;
mod setup;
mod store;
mod sync;
mod text;
mod time;
mod view;
mod work;

pub use advice::{Advice, Outcome};
pub use agents::approval::{ApprovalStatus, ApprovalView, Errand, NewApproval};
pub use agents::decision::Decided;
pub use agents::direct::{Direct, InvitationView};
pub use agents::dispatch::Dispatch;
pub use agents::error::AgentError;
pub use agents::host::{Machine, Run};
pub use agents::install::{Install, Installed};
pub use agents::mailbox::{Mail, Mailbox};
pub use agents::people::{AgentView, Person};
pub use agents::runtime::Runtime;
pub use agents::schedule::{NewSchedule, ScheduleView, Times};
pub use agents::session::{NameLock, SessionState};
pub use agents::trigger::{Match, On, Rule, TriggerUpdate, TriggerView};
pub use client::{Client, Options};
pub use doctor::{Check, doctor};
pub use environment::{Delivery, RunningCommand};
pub use error::{Error, Result};
pub use files::Source;
pub use filter::OnSecret;
pub use git::Commit;
pub use git::hook::Hook;
pub use hush_board::filter::without_credentials;
pub use hush_board::home::Contact;
pub use hush_board::instructions::reads_like_instructions;
pub use hush_board::search::Excerpt;
pub use hush_board::{Data, Git, Handle, Invalid, Label, PostType, Priority, Reaction, Status as WorkStatus, Verdict};
pub use hush_keys::{Protection, Secret, Token};
pub use hush_proto::Role;
pub use hush_proto::link::RelayUrl;
pub use notice::{Notice, Observer, Passphrase, Progress, Stage};
pub use ops::agent_devices::AgentScope;
pub use ops::audit::{Access, Audit};
pub use ops::boards::{BoardView, MOST_COUNTED};
pub use ops::departure::{Departure, Exposure, Leaving};
pub use ops::devices::{DeviceView, Revocation};
pub use ops::email::Mailer;
pub use ops::heed::OnUnread;
pub use ops::identity::Status;
pub use ops::import::Imported;
pub use ops::invites::{InviteView, MadeInvite};
pub use ops::keystore::UNLOCKED_FOR;
pub use ops::login::LoginReview;
pub use ops::members::MemberView;
pub use ops::outbox::JobView;
pub use ops::post::NewPost;
pub use ops::purge::Purge;
pub use ops::read::{Delivered, Feed, Thread};
pub use ops::recovery::{NewPhrase, Recovered, is_short_phrase};
pub use ops::repair::Refilled;
pub use ops::seal::{NewSeal, SealPlan, SealView};
pub use ops::search::{Found, Pattern, Scope};
pub use output::OutputFile;
pub use setup::NewDevice;
pub use text::read_text;
pub use time::{local as local_time, parse_duration, parse_since, timestamp};
pub use view::{EntryView, FileView, HoldView, OpeningView, ReactionView, TaskView, VerdictView, WorkView, clip};
pub use work::Listed;
pub use work::change::{Card, NewCard, Reviewed};
pub use work::claim::Evidence;
pub use work::config::Setting;
pub use work::document::{DocumentLine, DocumentView};
pub use work::error::WorkError;
pub use work::history::{History, StepView};
pub use work::hold::Handling;
pub use work::mail::{Inbox, Letter, LetterFilter, MailCount, NewLetter};
pub use work::memory::Memory;
pub use work::profile::SessionView;
pub use work::publish::{Piece, Publication, Slice};
pub use work::sop::{NewSop, SopRun, SopView};
pub use work::summary::{Recap, Summary};
pub use work::task::{NewTask, TaskEdit, TaskFields, TaskUpdate};
pub use work::task_list::{Task, TaskFilter};
pub use work::tree::{Listing, Node, Page};
pub use work::verify::Verification;
pub use work::version::Revision;
