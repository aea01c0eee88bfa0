//! Entries and shared work, as commands and MCP tools both show them.

use hush_sdk::{
    DocumentLine, DocumentView, EntryView, Found, History, Listed, Listing, Memory, Node, Piece, Publication, Reviewed,
    StepView, Task, Thread,
};
use serde::Serialize;
use serde_json::json;

use super::text::{Ink, line, plain, when};
use super::{Ui, entry};
use crate::failure::Result;

#[derive(Serialize)]
struct Created<'a> {
    #[serde(flatten)]
    task: &'a EntryView,
    created: bool,
}

#[derive(Serialize)]
struct Preview<'a> {
    preview: bool,
    #[serde(flatten)]
    publication: &'a Publication,
}

impl Ui {
    pub fn entry(&self, view: &EntryView) -> Result {
        self.show(view, |view| entry::render(self.paint, view, false))
    }

    /// An entry whose standing has changed.
    pub fn standing(&self, view: &EntryView) -> Result {
        self.show(view, |view| entry::render_standing(self.paint, view))
    }

    pub fn thread(&self, thread: &Thread) -> Result {
        self.show(thread, |thread| {
            entry::render_whole(self.paint, &thread.entry) + &entry::render_all(self.paint, &thread.replies)
        })
    }

    pub fn remark_if_more(&self, more: bool) {
        if more {
            self.remark("There are more: a limit of 0 shows all.");
        }
    }

    /// Entries one a line, under `name` in JSON.
    pub fn listed(&self, name: &'static str, listed: &Listed) -> Result {
        let row = |view: &EntryView| {
            let warnings =
                view.flags.iter().filter(|flag| EntryView::WARNINGS.contains(flag)).map(|flag| format!("⚠ {flag}"));
            vec![
                (Ink::Number, format!("#{}", view.seq)),
                (Ink::Name, format!("@{}", view.by())),
                (Ink::Plain, view.status_words().into_iter().chain(warnings).collect::<Vec<_>>().join(", ")),
                (Ink::Strong, view.headline()),
            ]
        };
        self.list(&listed.named(name), "There are none.", &[], listed.entries.iter().map(row))?;
        self.remark_if_more(listed.more);
        Ok(())
    }

    /// What a search found. The caller says how to get more.
    pub fn found(&self, found: &Found, with_boards: bool) -> Result {
        if found.entries.is_empty() && !found.more {
            self.remark("Nothing matches.");
        }
        self.show(found, |found| {
            found.entries.iter().map(|view| entry::render(self.paint, view, with_boards)).collect()
        })
    }

    pub fn history(&self, history: &History) -> Result {
        let step = |StepView { seq, time, author, action, version, summary, changes, diff }: &StepView| {
            let what = version.map_or((*action).into(), |version| format!("{action} v{version}"));
            let purged = if version.is_some() && diff.is_none() { "  (its text is gone)" } else { "" };
            let (number, time) =
                (self.paint.ink(Ink::Number, &format!("#{seq:<4}")), self.paint.ink(Ink::Faint, &when(*time)));
            let mut out =
                format!("{number}  {time}  {what}  {}{purged}\n", self.paint.ink(Ink::Name, &format!("@{author}")));
            let said = changes.iter().chain(summary).flat_map(|text| text.lines()).map(|text| (Ink::Plain, text));
            let changed = diff.iter().flat_map(|diff| diff.lines()).map(|text| match text.chars().next() {
                Some('+') => (Ink::Good, text),
                Some('-') => (Ink::Error, text),
                _ => (Ink::Faint, text),
            });
            out.extend(
                said.chain(changed)
                    .map(|(ink, text)| format!("{}{}\n", entry::INDENT, self.paint.wrap(ink, &line(text)))),
            );
            out
        };
        self.show(history, |history| history.history.iter().map(step).collect())?;
        self.remark_if_more(history.more);
        Ok(())
    }

    pub fn created_task(&self, (task, created): (EntryView, bool)) -> Result {
        if !created {
            self.remark("An open task has that title already, so nothing was made or changed.");
        }
        self.show(&Created { task: &task, created }, |_| entry::render(self.paint, &task, false))
    }

    pub fn task(&self, task: &Task) -> Result {
        self.show(task, |task| {
            let parts = task
                .subtasks
                .iter()
                .map(|part| format!("{} {}\n", self.paint.ink(Ink::Faint, "  ↳"), plain(&part.brief())));
            entry::render_whole(self.paint, &task.entry)
                + &parts.collect::<String>()
                + &entry::render_all(self.paint, &task.replies)
        })
    }

    pub fn documents(&self, (documents, more): &(Vec<DocumentView>, bool)) -> Result {
        let row = |document: &DocumentView| {
            vec![
                (Ink::Number, format!("#{}", document.seq)),
                (Ink::Plain, format!("v{}", document.version)),
                (Ink::Plain, indicatif::HumanBytes(document.size as u64).to_string()),
                (Ink::Name, format!("@{}", document.author)),
                (Ink::Faint, when(document.time)),
                (Ink::Good, if document.pinned { "pinned" } else { "" }.into()),
                (Ink::Strong, document.name.clone()),
            ]
        };
        let headings = ["", "VERSION", "SIZE", "BY", "CHANGED", "", "NAME"];
        self.list(
            &json!({ "documents": documents, "more": more }),
            "No documents.",
            &headings,
            documents.iter().map(row),
        )?;
        self.remark_if_more(*more);
        Ok(())
    }

    pub fn document_lines(&self, (lines, more): (Vec<DocumentLine>, bool)) -> Result {
        let show = |DocumentLine { name, line, excerpt, .. }: &DocumentLine| {
            format!("{}:{line}: {}\n", self.paint.ink(Ink::Name, name), entry::marked(self.paint, excerpt))
        };
        self.show(&json!({ "lines": lines, "more": more }), |_| lines.iter().map(show).collect())?;
        self.remark_if_more(more);
        if lines.is_empty() {
            self.remark("No line of a document matches.");
        }
        Ok(())
    }

    pub fn unpinned(&self, document: Option<EntryView>) -> Result {
        match document {
            Some(document) => self.standing(&document),
            None => self.show(&json!({ "seq": null }), |_| "No document was pinned.\n".into()),
        }
    }

    pub fn reviewed(&self, reviewed: &Reviewed) -> Result {
        self.show(reviewed, |reviewed| entry::render_standing(self.paint, &reviewed.card))?;
        reviewed.mirror.iter().for_each(|line| self.say(format!("To say the same on its pull request: {line}")));
        Ok(())
    }

    pub fn memory(&self, memory: &Memory) -> Result {
        let fact = |fact: &EntryView| format!("{}: {}", fact.label(), fact.text.as_deref().unwrap_or_default());
        let section = |heading, lines: Vec<String>| match lines.is_empty() {
            true => String::new(),
            false => {
                lines.iter().fold(self.paint.ink(Ink::Strong, heading) + "\n", |out, text| out + &plain(text) + "\n")
            }
        };
        self.show(memory, |memory| {
            section("Memory", memory.memory.iter().map(fact).collect())
                + &section("Latest decisions", memory.decisions.iter().map(EntryView::brief).collect())
        })?;
        if memory.memory.is_empty() {
            self.remark("The memory is empty: `hush remember TEXT` adds to it.");
        }
        self.remark_if_more(memory.more);
        Ok(())
    }

    pub fn preview(&self, publication: &Publication) -> Result {
        let show = |Piece { post_type, text, content, .. }: &Piece| {
            let heading = self.paint.ink(Ink::Strong, post_type.name());
            format!("{heading}\n{}{}", entry::indented(text), entry::indented(content.as_deref().unwrap_or_default()))
        };
        self.show(&Preview { preview: true, publication }, |_| publication.entries.iter().map(show).collect())
    }

    pub fn tree(&self, found: &Listing, long: bool) -> Result {
        let row = |Node { path, about, author, time, headline }: &Node| {
            let more = [
                (Ink::Plain, about.clone()),
                (Ink::Name, author.as_ref().map(|author| format!("@{author}"))),
                (Ink::Faint, time.map(when)),
                (Ink::Plain, headline.clone()),
            ];
            let more = more.into_iter().filter(|_| long).map(|(ink, text)| (ink, text.unwrap_or_default()));
            [(Ink::Plain, path.clone())].into_iter().chain(more).collect()
        };
        self.list(found, "Nothing is there.", &[], found.entries.iter().map(row))?;
        self.remark_if_more(found.more);
        Ok(())
    }
}
