//! Keeping credentials out of what the whole board reads.

use std::collections::HashSet;

use hush_board::{Post, filter};

use crate::limits::SCREENED_FILE_BYTES;
use crate::{Error, Result, Source, read_text};

/// What to do with a text that seems to hold a secret.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnSecret {
    #[default]
    Refuse,
    Redact,
    Allow,
}

impl OnSecret {
    /// `field` names the text in the refusal.
    pub(crate) fn screen(self, field: &str, text: &mut String) -> Result<()> {
        match self {
            Self::Refuse => return Self::check(field, text),
            Self::Redact => *text = filter::redact(text),
            Self::Allow => {}
        }
        Ok(())
    }

    fn check(field: &str, text: &str) -> Result<()> {
        filter::find(text).first().map_or(Ok(()), |found| Err(looks_secret(field, text, found)))
    }

    /// Looks at a small text file. A file is never altered, so it cannot be redacted.
    pub(crate) fn screen_file(self, source: &mut Source) -> Result<()> {
        if self == Self::Allow {
            return Ok(());
        }
        let text = source
            .peek(SCREENED_FILE_BYTES)?
            .and_then(|bytes| read_text(bytes, "".as_ref(), 2 * SCREENED_FILE_BYTES).ok());
        text.map_or(Ok(()), |text| Self::check("file", &text))
    }

    /// Screens a short text that may be left out, as one that is blank is.
    pub(crate) fn screen_line(self, field: &str, text: Option<String>) -> Result<Option<String>> {
        let mut text = text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        text.iter_mut().try_for_each(|text| self.screen(field, text))?;
        Ok(text)
    }

    /// What the version before already held is no reason to refuse the next.
    pub(crate) fn screen_revision(self, before: &Post, post: &mut Post) -> Result<()> {
        let held: HashSet<_> = filter::find(&before.text).iter().map(|found| found.text(&before.text)).collect();
        match filter::find(&post.text).into_iter().find(|found| !held.contains(found.text(&post.text))) {
            Some(found) if self == Self::Refuse => Err(looks_secret("text", &post.text, &found)),
            Some(_) => self.screen("text", &mut post.text),
            None => Ok(()),
        }
    }

    pub(crate) fn screen_post(self, post: &mut Post) -> Result<()> {
        post.title.iter_mut().try_for_each(|title| self.screen("title", title))?;
        post.summary.iter_mut().try_for_each(|summary| self.screen("summary", summary))?;
        self.screen("text", &mut post.text)?;
        if let Some(git) = &mut post.git {
            git.branch.iter_mut().chain(&mut git.url).try_for_each(|text| self.screen("branch or link", text))?;
        }
        if let Some(data) = &mut post.data {
            let mut json = data.as_str().to_owned();
            self.screen("data", &mut json)?;
            *data = json.parse()?;
        }
        Ok(())
    }
}

fn looks_secret(field: &str, text: &str, found: &filter::Finding) -> Error {
    Error::LooksSecret { place: format!("line {} of the {field}", found.line(text)), what: found.what }
}
