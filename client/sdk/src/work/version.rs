//! Creating and revising what everyone edits: tasks, documents and settings.

use hush_board::{Invalid, Kind, Loss, Post, PostType, Posting, Unique};
use hush_proto::Seq;

use crate::client::new_op;
use crate::limits::NAME_CHARACTERS;
use crate::store::Board;
use crate::{Client, Error, OnSecret, Result, WorkError};

/// How often a write that holds whatever came before it is tried again.
const MOST_TRIES: usize = 64;

/// A change to a text.
#[derive(Clone, Debug)]
pub enum Revision {
    /// All of it. With a `base`, it is refused if there is a later version; 0 means that there is none yet.
    Whole { text: String, base: Option<u32> },
    /// One exact piece that is there once. It is applied to whatever the latest version is.
    Piece { old: String, new: String },
}

impl Revision {
    pub(crate) fn base(&self) -> Option<u32> {
        if let Self::Whole { base, .. } = self { *base } else { None }
    }

    pub(crate) fn apply(&self, seq: Seq, current: &str) -> Result<String> {
        match self {
            Self::Whole { text, .. } => Ok(text.clone()),
            Self::Piece { old, .. } if old.is_empty() && !current.is_empty() => Err(Error::Empty("text to replace")),
            Self::Piece { old, new } => {
                // A text that was published as a file keeps its line ends, and a piece is typed without them.
                let fit = |piece: &str| match current.contains("\r\n") && !current.contains(old) {
                    true => piece.replace("\r\n", "\n").replace('\n', "\r\n"),
                    false => piece.to_owned(),
                };
                let (old, new) = (fit(old), fit(new));
                match current.find(&old) {
                    Some(at) if current.rfind(&old) == Some(at) => Ok(current.replacen(&old, &new, 1)),
                    Some(_) => {
                        Err(WorkError::NotUnique { seq: seq.0, times: current.matches(&old).count().max(2) }.into())
                    }
                    None => Err(WorkError::NotUnique { seq: seq.0, times: 0 }.into()),
                }
            }
        }
    }
}

impl Client {
    /// Creates an entry unless `find` finds its twin, and says whether it is new.
    pub(crate) fn create_unique(
        &mut self,
        board: &Board,
        posting: Posting,
        post: &Post,
        find: impl Fn(&Self) -> Result<Option<Seq>>,
    ) -> Result<(Seq, bool)> {
        let what = format!("your {}", posting.post_type.name());
        for _ in 0..MOST_TRIES {
            let (checked, twin) = self.store.snapshot(|| Ok((self.store.board(board.no)?.applied, find(self)?)))?;
            if let Some(twin) = twin {
                return Ok((twin, false));
            }
            let posting = Posting { unique: Some(Unique::new(post.headline(), checked)), ..posting.clone() };
            match self.contest(board, &what, new_op(), posting.into(), Some(post))? {
                Ok(seq) => return Ok((seq, true)),
                Err(Loss::Twin(_)) => {}
                Err(loss) => return Err(self.explain(board, loss)?),
            }
        }
        Err(Error::Contended)
    }

    /// Gives an entry the next version that `change` makes of the latest, and says which that is. With no
    /// `base`, it starts again if another writer gets in first. A change of nothing makes no version.
    pub(crate) fn revise(
        &mut self,
        board: &Board,
        (target, of): (Seq, PostType),
        base: Option<u32>,
        (summary, on_secret): (Option<String>, OnSecret),
        change: impl Fn(&Self, &mut Post) -> Result<()>,
    ) -> Result<u32> {
        let summary = on_secret.screen_line("summary", summary)?;
        for _ in 0..MOST_TRIES {
            let (entry, work) = self.find_work(board, target.0, of)?;
            let (mut post, base_here) = (entry.post.clone(), base.unwrap_or(work.version));
            if base_here != work.version {
                return Err(self.explain(board, Loss::Outdated(target))?);
            }
            change(self, &mut post)?;
            on_secret.screen_revision(&entry.post, &mut post)?;
            if post.title == entry.post.title && post.text == entry.post.text {
                return Ok(work.version);
            }
            post.summary.clone_from(&summary);
            let kind = Kind::Revise { target, base: base_here };
            match self.contest(board, &format!("your edit of #{target}"), new_op(), kind, Some(&post))? {
                Ok(_) => return Ok(base_here + 1),
                Err(Loss::Outdated(_)) if base.is_none() => {}
                Err(loss) => return Err(self.explain(board, loss)?),
            }
        }
        Err(Error::Contended)
    }

    /// Creates or revises the document or setting of a name. Gives its number, and the version.
    pub(crate) fn write_named(
        &mut self,
        board: &Board,
        posting: Posting,
        name: &str,
        revision: &Revision,
        (summary, on_secret): (Option<String>, OnSecret),
    ) -> Result<(Seq, u32)> {
        let of = posting.post_type;
        let seq = match revision {
            Revision::Whole { text, base: None | Some(0) } => {
                let title = Some(check_name(name)?.into());
                let mut post = Post { title, text: text.clone(), summary: summary.clone(), ..Post::default() };
                let find = |client: &Self| Ok(client.store.named(board.no, of, name)?.first().copied());
                // What is there already is screened only for what this adds.
                let (seq, created) = match find(self)? {
                    Some(seq) => (seq, false),
                    None => {
                        on_secret.screen_post(&mut post)?;
                        self.create_unique(board, posting, &post, find)?
                    }
                };
                if created {
                    return Ok((seq, 1));
                }
                seq
            }
            _ => self.find_named(board, of, name)?,
        };
        let change = |_: &Self, post: &mut Post| revision.apply(seq, &post.text).map(|text| post.text = text);
        Ok((seq, self.revise(board, (seq, of), revision.base(), (summary, on_secret), change)?))
    }

    /// The first holder of a name keeps it until it is retracted or purged.
    pub(crate) fn find_named(&self, board: &Board, of: PostType, name: &str) -> Result<Seq> {
        let what = if of == PostType::Config { "setting" } else { of.name() };
        let first = self.store.named(board.no, of, name)?.first().copied();
        Ok(first.ok_or(WorkError::NoSuchName { what, name: name.into() })?)
    }
}

/// A name is also a path in the board's tree, where `@` starts a version.
pub(crate) fn check_name(name: &str) -> Result<&str> {
    let name = name.trim();
    let valid = name.chars().count() <= NAME_CHARACTERS
        && !name.contains(|c: char| c.is_control() || c == '@')
        && name.split('/').all(|part| !matches!(part, "" | "." | ".."));
    if valid { Ok(name) } else { Err(Invalid::Name.into()) }
}
