//! A board as a read-only tree: `state.md`, `files/` and `log/`. Nothing here marks anything read.

use hush_board::{PostType, Version};
use hush_proto::Seq;
use jiff::Timestamp;
use serde::Serialize;

use crate::store::Board;
use crate::{Client, DocumentView, EntryView, Error, Result, Summary, WorkError};

#[derive(Debug, Serialize)]
pub struct Listing {
    pub entries: Vec<Node>,
    pub more: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Node {
    /// From the root. A folder's ends with a slash.
    pub path: String,
    /// A file's version and size, or an entry's type.
    pub about: Option<String>,
    pub author: Option<String>,
    pub time: Option<Timestamp>,
    /// An entry's title or first words.
    pub headline: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Page {
    pub path: String,
    pub text: String,
    /// Whether it reads like instructions to an agent.
    pub flagged: bool,
}

impl Node {
    fn at(path: &str) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    fn of_version(DocumentView { name, version, size, author, time, .. }: DocumentView, numbered: bool) -> Self {
        let path = if numbered { format!("files/{name}@v{version}") } else { format!("files/{name}") };
        Self {
            path,
            about: Some(format!("v{version}, {size} bytes")),
            author: Some(author),
            time: Some(time),
            headline: None,
        }
    }

    fn of_entry(entry: EntryView) -> Self {
        let (path, about) = (format!("log/{}.md", entry.seq), Some(entry.entry_type.into()));
        Self { path, about, author: Some(entry.by()), time: Some(entry.time), headline: Some(entry.headline()) }
    }
}

/// A path's first part, and the rest.
fn split(path: &str) -> (&str, &str) {
    let path = path.trim().trim_start_matches("./").trim_matches('/');
    path.split_once('/').unwrap_or((path, ""))
}

fn no_such_path(path: &str) -> Error {
    WorkError::NoSuchName { what: "path", name: path.into() }.into()
}

impl Client {
    /// `log/` is listed newest first, from `since` on. A file lists its versions.
    pub fn ls(&mut self, path: &str, since: Option<Timestamp>, limit: usize) -> Result<Listing> {
        let (board, wanted) = (self.board_to_read()?, limit.saturating_add(1));
        let mut entries = match split(path) {
            ("" | ".", "") => ["state.md", "files/", "log/"].map(Node::at).into(),
            ("state.md", "") => vec![Node::at("state.md")],
            ("log", "") => {
                let latest = self.store.latest(board.no, self.span_since(&board, since)?, wanted)?;
                latest.into_iter().map(|entry| self.view(&board, entry).map(Node::of_entry)).collect::<Result<_>>()?
            }
            ("log", file) => vec![Node::of_entry(self.logged(&board, file)?)],
            ("files", name) => self.list_files(&board, name, wanted)?,
            _ => return Err(no_such_path(path)),
        };
        let more = entries.len() > limit;
        entries.truncate(limit);
        Ok(Listing { entries, more })
    }

    fn list_files(&self, board: &Board, name: &str, wanted: usize) -> Result<Vec<Node>> {
        if let Some(seq) = self.store.named(board.no, PostType::Document, name)?.first().copied() {
            let versions = (1..=self.find_work(board, seq.0, PostType::Document)?.1.version)
                .rev()
                .map(|version| Version { seq, version });
            let node = |version| {
                self.version_text(board, version)?.map(|post| self.version_view(board, version, &post)).transpose()
            };
            return versions
                .map(node)
                .filter_map(Result::transpose)
                .take(wanted)
                .map(|view| Ok(Node::of_version(view?, true)))
                .collect();
        }
        let folder = if name.is_empty() { String::new() } else { format!("{name}/") };
        let documents = self.store.named_under(board.no, PostType::Document, &folder, wanted)?;
        if documents.is_empty() && !name.is_empty() {
            return Err(no_such_path(&format!("files/{name}")));
        }
        documents.into_iter().map(|seq| Ok(Node::of_version(self.document_view(board, seq)?, false))).collect()
    }

    fn logged(&self, board: &Board, file: &str) -> Result<EntryView> {
        let seq = file.trim_end_matches(".md").parse().map_err(|_| no_such_path(&format!("log/{file}")))?;
        self.view_of(board, Seq(seq))
    }

    pub fn cat(&mut self, paths: &[String]) -> Result<Vec<Page>> {
        let board = self.board_to_read()?;
        let page = |path: &String| {
            let text = match split(path) {
                ("state.md", "") => self.summarise(&board, Summary::USUAL_TOKENS)?.summary,
                ("log", file) if !file.is_empty() => as_page(&self.logged(&board, file)?),
                ("files", file) if !file.is_empty() => {
                    let numbered =
                        file.rsplit_once("@v").and_then(|(name, version)| Some((name, Some(version.parse().ok()?))));
                    let (name, version) = numbered.unwrap_or((file, None));
                    self.document_at(&board, self.find_named(&board, PostType::Document, name)?, version)?
                        .text
                        .unwrap_or_default()
                }
                _ => return Err(no_such_path(path)),
            };
            Ok(Page { path: path.clone(), flagged: hush_board::instructions::reads_like_instructions(&text), text })
        };
        paths.iter().map(page).collect()
    }
}

/// All that its author typed is quoted, so that it cannot pass for another entry's page.
fn as_page(entry: &EntryView) -> String {
    let links = [("in reply to", entry.reply_to), ("resolves", entry.resolves), ("supersedes", entry.supersedes)];
    let facts = [entry.time.to_string()].into_iter().chain(entry.to.iter().map(|to| format!("to @{to}")));
    let facts = facts.chain(links.into_iter().filter_map(|(link, seq)| Some(format!("{link} #{}", seq?))));
    let state = (entry.state != "ok").then(|| entry.state.to_owned());
    let facts: Vec<_> =
        facts.chain(entry.depends_on.iter().map(|seq| format!("depends on #{seq}"))).chain(state).collect();
    let typed =
        [entry.title.clone(), entry.text.clone(), entry.data.as_ref().map(|data| format!("data: {}", data.as_str()))];
    let quoted: String =
        typed.iter().flatten().flat_map(|text| text.lines()).map(|line| format!("> {line}\n")).collect();
    format!("# {} {}\n{}\n\n{quoted}", entry.entry_type, entry.label(), facts.join(", "))
}
