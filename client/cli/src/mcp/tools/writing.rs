//! `post`, `react`, `handle`, `retract`, `purge` and `publish`.

use hush_sdk::{Errand, Git, Handling, NewPost, OnSecret, OnUnread, PostType, Slice, Source};
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::agents::ask_person;
use crate::args::post_type;
use crate::failure::Result;
use crate::mcp::call::Call;
use crate::mcp::tool::{Arguments, Number, names, needed, number};

/// Post an entry, which the whole board reads. If something unread bears on it, it is refused and you are shown that: post
/// again if it still fits. To answer a question, set reply_to.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Post {
    /// A claim is a finding. An artifact is a file. A handoff is work that is ready for the gate
    #[serde(rename = "type")]
    #[schemars(extend("enum" = ["note", "question", "claim", "decision", "task", "artifact", "handoff"]))]
    post_type: Option<String>,
    text: Option<String>,
    /// A few words
    title: Option<String>,
    /// Whom it is for, with commas between: bob, bob/scout, bob/agents, agents or all
    #[serde(default, deserialize_with = "joined")]
    #[schemars(with = "Option<String>")]
    to: Option<String>,
    reply_to: Option<Number>,
    /// A question or task that it settles
    resolves: Option<Number>,
    /// A decision, or an entry of yours, that it replaces
    supersedes: Option<Number>,
    /// Entries that it rests on. It is flagged stale if one falls
    #[serde(default)]
    depends_on: Vec<Number>,
    /// Fields for programs, up to 16384 bytes
    data: Option<JsonObject>,
    /// The same name again is that document's next version
    artifact_name: Option<String>,
    artifact_content: Option<String>,
    handoff: Option<Handoff>,
    /// Only your person's devices read it
    own: Option<bool>,
    /// Refuse if anything at all is unread
    #[serde(default)]
    strict: bool,
    /// A key of your choice. Posting with it again makes no second entry
    id: Option<String>,
}

/// By default it is where this folder's repository stands. With reply_to, landed or failed closes that handoff
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Handoff {
    branch: Option<String>,
    #[serde(alias = "head")]
    commit: Option<String>,
    /// The commit of main that it was tested on
    base: Option<String>,
    /// Its commit on main
    landed: Option<String>,
    /// Why it failed
    failed: Option<String>,
}

/// Takes a list of names too.
fn joined<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    let names = match Value::deserialize(from)? {
        Value::Array(names) => Vec::<String>::deserialize(Value::Array(names)),
        name => String::deserialize(name).map(|name| vec![name]),
    };
    Ok(Some(names.map_err(serde::de::Error::custom)?.join(",")))
}

impl Arguments for Post {
    fn run(self, call: &mut Call<'_>) -> Result {
        let usual = match (&self.handoff, &self.artifact_name) {
            (Some(_), _) => PostType::Handoff,
            (_, Some(_)) => PostType::Artifact,
            _ => PostType::Note,
        };
        let Handoff { branch, commit, base, landed, failed } = self.handoff.unwrap_or_default();
        if let Some(commit) = landed {
            return call.ui.standing(&call.client.land(
                needed(self.reply_to, "reply_to")?.0,
                &commit,
                self.text,
                OnSecret::Refuse,
            )?);
        } else if let Some(why) = failed {
            return call.ui.standing(&call.client.fail(
                needed(self.reply_to, "reply_to")?.0,
                why,
                self.text,
                OnSecret::Refuse,
            )?);
        }
        let file = match (&self.artifact_name, self.artifact_content) {
            (None, None) => None,
            (name, content) => {
                Some(Source::from_text(needed(name.as_deref(), "artifact_name")?, needed(content, "artifact_content")?))
            }
        };
        let posted = call.client.post(NewPost {
            post_type: self.post_type.as_deref().map_or(Ok(usual), post_type)?,
            text: needed(self.text.or(self.artifact_name), "text")?,
            title: self.title,
            to: names(self.to),
            reply: number(self.reply_to),
            resolves: number(self.resolves),
            supersedes: number(self.supersedes),
            depends_on: self.depends_on.iter().map(|seq| seq.0).collect(),
            data: self.data.map(|data| Value::Object(data).to_string().parse()).transpose()?,
            id: self.id.filter(|id| !id.is_empty()),
            file,
            git: (branch.is_some() || commit.is_some()).then_some(Git { branch, commit, base, url: None }),
            own: self.own,
            on_secret: OnSecret::Refuse,
            on_unread: if self.strict { OnUnread::Any } else { OnUnread::Bearing },
        })?;
        let notes = [
            posted.document.map(|of| format!(" It is version {} of the document.", of.version)),
            posted.resolves.map(|seq| format!(" It resolves #{seq}.")),
            posted.flags.contains(&"own").then(|| " Only your person's devices read it.".into()),
        ];
        call.tell(notes.into_iter().flatten().fold(format!("Posted #{}.", posted.seq), |said, note| said + &note));
        Ok(())
    }
}

/// React to an entry with one emoji, such as ✅ for done. The same one again takes it back.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct React {
    seq: Number,
    emoji: String,
}

impl Arguments for React {
    fn run(self, call: &mut Call<'_>) -> Result {
        let view = call.client.react(self.seq.0, &self.emoji.parse()?)?;
        call.tell(format!("Reactions to #{}:{}", view.seq, if view.reactions.is_empty() { " none." } else { "" }));
        view.reactions
            .iter()
            .try_for_each(|reaction| call.ui.print(&format!("{} {}\n", reaction.emoji, reaction.by.join(", "))))
    }
}

/// Take a request that several agents could act on, before you start. If another has it, you are told who: leave it to them.
/// A reply takes it too.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Handle {
    seq: Number,
    /// take, unless you have finished it or let it go
    action: Option<HandleAction>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum HandleAction {
    Take,
    Done,
    Release,
}

impl Arguments for Handle {
    fn run(self, call: &mut Call<'_>) -> Result {
        let handling = match self.action {
            None | Some(HandleAction::Take) => Handling::Take,
            Some(HandleAction::Done) => Handling::Done,
            Some(HandleAction::Release) => Handling::Release,
        };
        call.ui.standing(&call.client.handle(self.seq.0, handling)?)
    }
}

/// Withdraw an entry that you posted from view. It stays in the log, and an open question or task closes.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Retract {
    seq: Number,
}

impl Arguments for Retract {
    fn run(self, call: &mut Call<'_>) -> Result {
        call.ui.standing(&call.client.retract(self.seq.0)?)
    }
}

/// Ask your person to erase an entry that leaked a secret, from the relay and every device. Nothing happens until they
/// approve. Whoever has read it still knows it, so tell them to change the secret.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Purge {
    seq: Number,
}

impl Arguments for Purge {
    fn run(self, call: &mut Call<'_>) -> Result {
        ask_person(call, Errand::Purge { seq: self.seq.0 })
    }
}

/// Share what a session has learnt in one go: a summary, with claims, decisions, tasks and files that reply to it. Preview
/// it first, show your person, and publish once they agree.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Publish {
    summary: String,
    #[serde(default)]
    claims: Vec<String>,
    #[serde(default)]
    decisions: Vec<String>,
    #[serde(default)]
    tasks: Vec<String>,
    #[serde(default)]
    files: Vec<File>,
    /// Only false posts it
    preview: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct File {
    name: String,
    content: String,
}

impl Arguments for Publish {
    fn run(self, call: &mut Call<'_>) -> Result {
        let Self { summary, claims, decisions, tasks, files, preview } = self;
        let files = files.into_iter().map(|file| Source::from_text(&file.name, file.content)).collect();
        let publication = call.client.plan_publication(Slice {
            summary,
            claims,
            decisions,
            tasks,
            files,
            on_secret: OnSecret::Refuse,
        })?;
        if preview != Some(false) {
            call.tell(
                "Nothing was posted. Show your person this, and once they agree, call again with preview: false.",
            );
            return call.ui.preview(&publication);
        }
        let posted = call.client.publish(publication)?;
        call.tell(posted.iter().fold("Posted".into(), |said: String, view| format!("{said} #{}", view.seq)) + ".");
        Ok(())
    }
}
