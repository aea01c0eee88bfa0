//! `post`, `ask`, `edit`, `react` and `purge`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use hush_sdk::{Client, EntryView, NewPost, OnSecret, OnUnread, PostType};
use serde::Serialize;

use super::work::change::Gate;
use crate::args::{entry_number, seconds};
use crate::failure::{Failure, Result};
use crate::ui::{Ui, entry};
use crate::{editor, input};

#[derive(Args)]
pub struct Target {
    /// The entry's number
    #[arg(value_name = "N", value_parser = entry_number)]
    pub number: u64,
}

// What to do with a text that looks like it holds a secret.
#[derive(Args)]
pub struct Screening {
    /// Blank out whatever looks like a secret
    #[arg(long, conflicts_with = "allow_secret")]
    redact: bool,
    /// Post it even if it looks like it holds a secret
    #[arg(long)]
    allow_secret: bool,
}

impl Screening {
    pub fn on_secret(&self) -> OnSecret {
        match (self.redact, self.allow_secret) {
            (true, _) => OnSecret::Redact,
            (_, true) => OnSecret::Allow,
            _ => OnSecret::Refuse,
        }
    }
}

#[derive(Args)]
pub struct Post {
    /// note, question, claim, decision, task, artifact or handoff
    #[arg(value_name = "TYPE", value_parser = crate::args::post_type)]
    post_type: PostType,
    /// What to say, in quotes, or - to read it from stdin. Without it, your editor opens
    #[arg(allow_hyphen_values = true)]
    text: Option<String>,
    /// The second and later names of `--to a b c`, wherever the option stands.
    #[arg(hide = true)]
    more_names: Vec<String>,
    #[arg(long, allow_hyphen_values = true)]
    /// A few words that say what it is about
    title: Option<String>,
    /// Address it to members, sessions such as bob/scout, bob/agents, agents or all. The whole board still reads it
    #[arg(long, value_name = "NAME...", value_delimiter = ',')]
    to: Vec<String>,
    /// The entry that it answers
    #[arg(long, value_name = "N", value_parser = entry_number)]
    reply: Option<u64>,
    /// A question or task that it settles [default: the open question that it answers]
    #[arg(long, value_name = "N", value_parser = entry_number)]
    resolves: Option<u64>,
    /// A decision, or an entry of yours, that it replaces
    #[arg(long, value_name = "N", value_parser = entry_number)]
    supersedes: Option<u64>,
    /// Entries that it rests on. It is flagged stale if one of them falls
    #[arg(long, value_name = "N", value_parser = entry_number, value_delimiter = ',')]
    depends_on: Vec<u64>,
    /// A JSON object for programs to read
    #[arg(long, value_name = "JSON")]
    data: Option<String>,
    /// A key of your choice: posting with it again returns the first entry
    #[arg(long, value_name = "KEY", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    id: Option<String>,
    /// Attach a file of any size, or - for stdin. An artifact's, if it is text, is that document's next version
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// Only your own devices read it, and the replies to it
    #[arg(long, conflicts_with = "public")]
    own: bool,
    /// The whole board reads it, though it replies to an own entry
    #[arg(long)]
    public: bool,
    #[command(flatten)]
    heed: Heed,
    #[command(flatten)]
    gate: Gate,
    #[command(flatten)]
    screening: Screening,
}

// Which unread entries stop a post.
#[derive(Args)]
struct Heed {
    /// Refuse if anything is unread, and not only what is for you or in the same thread
    #[arg(long)]
    strict: bool,
    /// Post whatever is unread
    #[arg(long, conflicts_with = "strict")]
    ignore_unread: bool,
}

impl Heed {
    fn on_unread(&self) -> OnUnread {
        match (self.strict, self.ignore_unread) {
            (true, _) => OnUnread::Any,
            (_, true) => OnUnread::Ignore,
            _ => OnUnread::Bearing,
        }
    }
}

impl Post {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        if self.to.is_empty() && !self.more_names.is_empty() {
            return Err(Failure::Usage("the text is one argument: put it in quotes".into()));
        }
        let inputs = [self.text.as_deref().map(Path::new), self.data.as_deref().map(Path::new), self.file.as_deref()];
        if inputs.iter().filter(|input| **input == Some(Path::new("-"))).count() > 1 {
            return Err(Failure::Usage("only one argument can be read from stdin".into()));
        }
        let (text, on_secret) = (input::optional(self.text)?, self.screening.on_secret());
        if self.gate.is_used() {
            return self.gate.run(client, ui, self.reply, text, on_secret);
        }
        let new = NewPost {
            post_type: self.post_type,
            text: String::new(),
            title: self.title,
            to: [self.to, self.more_names].concat(),
            reply: self.reply,
            resolves: self.resolves,
            supersedes: self.supersedes,
            depends_on: self.depends_on,
            data: input::optional(self.data)?.map(|json| json.parse()).transpose()?,
            id: self.id,
            file: self.file.as_deref().map(input::source).transpose()?,
            git: None,
            own: (self.own || self.public).then_some(self.own),
            on_secret,
            on_unread: self.heed.on_unread(),
        };
        let post = |text: String| ui.entry(&client.post(NewPost { text, ..new })?);
        match text {
            Some(text) => post(text),
            None => editor::edit(ui, "", |text| post(text.trim_end().into())),
        }
    }
}

#[derive(Args)]
pub struct Ask {
    /// A member, or a session such as bob/scout
    name: String,
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// A few words that say what it is about
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,
    /// How long to wait for the answer
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = seconds)]
    timeout: Duration,
    #[command(flatten)]
    heed: Heed,
    #[command(flatten)]
    screening: Screening,
}

#[derive(Serialize)]
struct Asked<'a> {
    #[serde(flatten)]
    question: &'a EntryView,
    answer: Option<&'a EntryView>,
}

impl Ask {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let text = input::text(self.text)?.to_string();
        let question = client.post(NewPost {
            post_type: PostType::Question,
            text,
            title: self.title,
            to: vec![self.name],
            on_secret: self.screening.on_secret(),
            on_unread: self.heed.on_unread(),
            ..NewPost::default()
        })?;
        if !ui.json {
            ui.entry(&question)?;
        }
        let answer = client.await_answer(&question, Some(self.timeout));
        let asked = Asked { question: &question, answer: answer.as_ref().ok() };
        ui.show(&asked, |asked| asked.answer.map(|answer| entry::render(ui.paint, answer, false)).unwrap_or_default())?;
        Ok(answer.map(drop)?)
    }
}

#[derive(Args)]
pub struct Edit {
    #[command(flatten)]
    target: Target,
    /// The new text, or - to read it from stdin
    #[arg(allow_hyphen_values = true, required_unless_present = "title")]
    text: Option<String>,
    /// The new title; an empty one takes the title away
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,
    #[command(flatten)]
    screening: Screening,
}

impl Edit {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let text = input::optional(self.text)?;
        ui.entry(&client.edit(self.target.number, text, self.title, self.screening.on_secret())?)
    }
}

#[derive(Args)]
pub struct React {
    #[command(flatten)]
    target: Target,
    /// One emoji, or its short name, such as :tada: or +1
    #[arg(allow_hyphen_values = true)]
    emoji: String,
}

impl React {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        ui.entry(&client.react(self.target.number, &self.emoji.parse()?)?)
    }
}

#[derive(Args)]
pub struct Purge {
    #[command(flatten)]
    target: Target,
    /// Only these versions of a task, document or setting. It goes back to the latest that is left
    #[arg(long = "version", value_name = "V", value_delimiter = ',')]
    versions: Vec<u32>,
}

impl Purge {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let versions: String = self.versions.iter().map(|version| format!("v{version} ")).collect();
        let purge = client.plan_purge(self.target.number, self.versions)?;
        let EntryView { seq, entry_type, author, board, .. } = &purge.entry;
        let part = if versions.is_empty() { versions } else { versions + "of " };
        let linked =
            purge.document.map(|of| format!(", with v{} of the document #{}", of.version, of.seq)).unwrap_or_default();
        ui.confirm(&format!(
            "Purge {part}#{seq}, a {entry_type} by @{author} on {board}{linked}? That cannot be undone."
        ))?;
        let (document, quoted_in) = (purge.document, purge.quoted_in.clone());
        ui.entry(&client.purge(purge)?)?;
        ui.say("It has left the relay, and leaves each device when that next syncs.");
        if let Some(of) = document {
            ui.say(format!("Other versions of #{0} may hold the same text: `hush purge {0}` takes them all.", of.seq));
        }
        quoted_in.iter().for_each(|seq| ui.say(format!("#{seq} was remembered from it, and may need a purge too.")));
        ui.say("A purge cannot reach exports, backups, former members, or anyone who has read it. If it held a secret, change that secret now.");
        Ok(())
    }
}
