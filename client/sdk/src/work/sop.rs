//! Standard operating procedures, which are the documents under `sops/`.

use hush_board::PostType;
use hush_board::sop::{Sop, Step};
use hush_proto::Seq;
use serde::Serialize;

use crate::store::Board;
use crate::{Client, EntryView, Error, OnSecret, Result, Revision, WorkError};

const FOLDER: &str = "sops/";

#[derive(Debug, Serialize)]
pub struct SopView {
    pub name: String,
    pub role: Option<String>,
    pub frequency: Option<String>,
    pub description: Option<String>,
    pub seq: u64,
    pub flags: Vec<&'static str>,
    #[serde(skip)]
    pub content: String,
    #[serde(skip)]
    pub steps: Vec<Step>,
}

impl SopView {
    /// For JSON, where a list leaves the content out.
    pub fn with_content(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Whole<'a> {
            #[serde(flatten)]
            sop: &'a SopView,
            content: &'a str,
        }
        Whole { sop: self, content: &self.content }
    }
}

#[derive(Debug, Default)]
pub struct NewSop {
    pub name: String,
    pub role: String,
    pub frequency: Option<String>,
    pub description: Option<String>,
    /// A JSON list of objects with a `title`, and perhaps `commands` and `guidance`.
    pub steps: Option<String>,
    pub on_secret: OnSecret,
}

/// What `sop start` gives. Nothing is run.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SopRun {
    pub sop: String,
    pub role: Option<String>,
    pub total_steps: usize,
    pub steps: Vec<Step>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<&'static str>,
}

fn document_name(name: &str) -> String {
    format!("{FOLDER}{}.md", name.trim().trim_end_matches(".md"))
}

impl From<EntryView> for SopView {
    /// It goes by the name of its document, which no other can have, whatever its front matter says.
    fn from(document: EntryView) -> Self {
        let (content, title) = (document.text.unwrap_or_default(), document.title.unwrap_or_default());
        let Sop { role, frequency, description, steps, .. } = Sop::parse(&content);
        let name = title.split_once('/').map_or(&*title, |(_, name)| name).trim_end_matches(".md").into();
        Self { name, role, frequency, description, seq: document.seq, flags: document.flags, content, steps }
    }
}

impl Client {
    pub fn sops(&mut self, role: Option<&str>) -> Result<Vec<SopView>> {
        let board = self.board_to_read()?;
        let documents =
            self.views(&board, self.store.named_under(board.no, PostType::Document, FOLDER, usize::MAX)?)?;
        let is_for = |sop: &SopView| {
            role.is_none_or(|role| sop.role.as_ref().is_some_and(|its| its.eq_ignore_ascii_case(role.trim())))
        };
        Ok(documents.into_iter().map(SopView::from).filter(is_for).collect())
    }

    pub fn sop(&mut self, name: &str) -> Result<SopView> {
        let board = self.board_to_read()?;
        Ok(self.view_of(&board, self.find_sop(&board, name)?)?.into())
    }

    fn find_sop(&self, board: &Board, name: &str) -> Result<Seq> {
        self.find_named(board, PostType::Document, &document_name(name))
            .or_else(|_| self.find_named(board, PostType::Document, &format!("{FOLDER}{name}")))
            .map_err(|error| match error {
                Error::Work(_) => WorkError::NoSuchName { what: "SOP", name: name.into() }.into(),
                other => other,
            })
    }

    pub fn start_sop(&mut self, name: &str) -> Result<SopRun> {
        let SopView { name, role, steps, flags, .. } = self.sop(name)?;
        Ok(SopRun { sop: name, role, total_steps: steps.len(), steps, flags })
    }

    pub fn create_sop(
        &mut self,
        NewSop { name, role, frequency, description, steps, on_secret }: NewSop,
    ) -> Result<SopView> {
        if name.trim().is_empty() {
            return Err(Error::Empty("name"));
        }
        let steps = steps.map(|json| serde_json::from_str(&json)).transpose();
        // The parser's own message may quote a value.
        let steps = steps.map_err(|error| {
            let what = if error.is_data() { "a key is missing, unknown or of the wrong type" } else { "bad JSON" };
            WorkError::BadSteps(format!("{what}, at line {}, column {}", error.line(), error.column()))
        })?;
        let document = document_name(&name);
        let sop = Sop { name: Some(name), role: Some(role), frequency, description, steps: steps.unwrap_or_default() };
        let revision = Revision::Whole { text: sop.to_markdown(), base: Some(0) };
        Ok(self.write_document(&document, &revision, None, on_secret)?.into())
    }
}
