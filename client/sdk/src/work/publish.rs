//! Sharing a slice of a work session in one go: a summary, and what replies to it.

use hush_board::{PostType, Posting, Ref, fold_name};
use serde::Serialize;

use super::version::check_name;
use crate::client::new_op;
use crate::select::Needs;
use crate::store::Board;
use crate::{Client, EntryView, Error, OnSecret, Result, Source};

#[derive(Default)]
pub struct Slice {
    pub summary: String,
    pub claims: Vec<String>,
    pub decisions: Vec<String>,
    pub tasks: Vec<String>,
    pub files: Vec<Source>,
    pub on_secret: OnSecret,
}

/// All that would be shared, screened and ready to be confirmed.
#[derive(Serialize)]
pub struct Publication {
    pub board: String,
    /// The summary is the first.
    pub entries: Vec<Piece>,
    #[serde(skip)]
    on: Board,
    #[serde(skip)]
    on_secret: OnSecret,
}

#[derive(Serialize)]
pub struct Piece {
    #[serde(rename = "type")]
    pub post_type: PostType,
    pub text: String,
    /// The text of a file that becomes a document. Any other file is attached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    #[serde(skip)]
    source: Option<Source>,
}

impl Client {
    /// Sends nothing. A task that is open already is left out.
    pub fn plan_publication(
        &mut self,
        Slice { summary, claims, decisions, tasks, files, on_secret }: Slice,
    ) -> Result<Publication> {
        let (board, _) = self.board_to_write(if files.is_empty() { Needs::POST } else { Needs::CONTEST })?;
        let typed = [
            (PostType::Note, vec![summary]),
            (PostType::Claim, claims),
            (PostType::Decision, decisions),
            (PostType::Task, tasks),
        ];
        let mut entries: Vec<Piece> = Vec::new();
        for (post_type, text) in typed.into_iter().flat_map(|(of, texts)| texts.into_iter().map(move |text| (of, text)))
        {
            let text = on_secret.screen_line(post_type.name(), Some(text))?.ok_or(Error::Empty(post_type.name()))?;
            let repeated =
                entries.iter().any(|piece| piece.post_type == post_type && fold_name(&piece.text) == fold_name(&text));
            if !repeated && (post_type != PostType::Task || self.open_task(&board, &text, None)?.is_none()) {
                entries.push(Piece { post_type, text, content: None, source: None });
            }
        }
        for mut source in files {
            on_secret.screen_file(&mut source)?;
            let text = check_name(source.name().unwrap_or_default())?.into();
            entries.push(Piece {
                post_type: PostType::Artifact,
                text,
                content: source.as_document()?,
                source: Some(source),
            });
        }
        Ok(Publication { board: board.title(), entries, on: board, on_secret })
    }

    /// The files go first. The entries are then saved as one job, so all of them are posted or none.
    pub fn publish(
        &mut self,
        Publication { entries, on: board, on_secret, .. }: Publication,
    ) -> Result<Vec<EntryView>> {
        let mut steps: Vec<crate::sync::Step> = Vec::new();
        for Piece { post_type, text, source, .. } in entries {
            let mut post = self.compose(&board, text, OnSecret::Allow)?;
            if let Some(source) = source {
                self.attach(&board, &mut post, source, true, false, on_secret)?;
            }
            let (op, reply) = (new_op(), steps.first().map(|(_, summary, _)| Ref::Op(*summary)));
            steps.push((board.no, op, self.public_intent(op, Posting { reply, ..Posting::of(post_type) }, &post)?));
        }
        let ops: Vec<_> = steps.iter().map(|(_, op, _)| *op).collect();
        self.submit("your publication", steps)?;
        ops.into_iter().map(|op| self.written(&board, op)).collect()
    }
}
