//! `post`, `ask`, `edit`, `react` and `purge`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use hush_sdk::{Client, EntryView, NewPost, OnSecret, PostType};
use serde::Serialize;

use super::show_entry;
use crate::args::{entry_number, seconds};
use crate::failure::{Failure, Result};
use crate::input;
use crate::ui::{Ui, entry};

#[derive(Args)]
pub struct Target {
    /// The entry's number
    #[arg(value_name = "N", value_parser = entry_number)]
    pub number: u64,
}

/// What to do with a text that looks like it holds a secret.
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
    #[arg(value_name = "TYPE")]
    post_type: PostType,
    /// What to say, in quotes, or - to read it from stdin
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// The second and later names of `--to a b c`, wherever the option stands.
    #[arg(hide = true)]
    more_names: Vec<String>,
    #[arg(long, allow_hyphen_values = true)]
    /// A few words that say what it is about
    title: Option<String>,
    /// Address it to members, or to a session such as bob/scout. The whole board still reads it
    #[arg(long, value_name = "NAME...", value_delimiter = ',')]
    to: Vec<String>,
    /// The entry that it answers
    #[arg(long, value_name = "N", value_parser = entry_number)]
    reply: Option<u64>,
    /// A JSON object for programs to read
    #[arg(long, value_name = "JSON")]
    data: Option<String>,
    /// A key of your choice: posting with it again returns the first entry
    #[arg(long, value_name = "KEY", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    id: Option<String>,
    /// Attach a file of any size, or - for stdin
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// Only your own devices read it, and the replies to it
    #[arg(long, conflicts_with = "public")]
    own: bool,
    /// The whole board reads it, though it replies to an own entry
    #[arg(long)]
    public: bool,
    #[command(flatten)]
    screening: Screening,
}

impl Post {
    pub fn run(self, client: &mut Client, ui: &Ui) -> Result {
        let Self { post_type, text, more_names, title, mut to, reply, data, id, file, own, public, screening } = self;
        if to.is_empty() && !more_names.is_empty() {
            return Err(Failure::Usage("the text is one argument: put it in quotes".into()));
        }
        if [Some(text.as_ref()), data.as_deref().map(Path::new), file.as_deref()]
            .iter()
            .filter(|input| **input == Some(Path::new("-")))
            .count()
            > 1
        {
            return Err(Failure::Usage("only one argument can be read from stdin".into()));
        }
        to.extend(more_names);
        let (file, own, on_secret) =
            (file.as_deref().map(input::source).transpose()?, (own || public).then_some(own), screening.on_secret());
        let data = data.map(input::text).transpose()?.map(|json| json.parse()).transpose()?;
        show_entry(
            ui,
            &client.post(NewPost {
                post_type,
                text: input::text(text)?.to_string(),
                title,
                to,
                reply,
                data,
                id,
                file,
                own,
                on_secret,
            })?,
        )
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
            ..NewPost::default()
        })?;
        if !ui.json {
            show_entry(ui, &question)?;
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
        let text = self.text.map(input::text).transpose()?.map(|text| text.to_string());
        show_entry(ui, &client.edit(self.target.number, text, self.title, self.screening.on_secret())?)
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
        show_entry(ui, &client.react(self.target.number, &self.emoji.parse()?)?)
    }
}

pub fn purge(client: &mut Client, ui: &Ui, number: u64) -> Result {
    let purge = client.plan_purge(number)?;
    let EntryView { entry_type, author, board, .. } = &purge.entry;
    ui.confirm(&format!("Purge #{number}, a {entry_type} by @{author} on {board}? That cannot be undone."))?;
    show_entry(ui, &client.purge(purge)?)?;
    ui.say("It has left the relay, and leaves each device when that next syncs.");
    ui.say("A purge cannot reach exports, backups, former members, or anyone who has read it. If it held a secret, change that secret now.");
    Ok(())
}
