//! Keeping credentials out of what the whole board reads.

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
        let first = filter::find(text).into_iter().next();
        first.map_or(Ok(()), |found| {
            Err(Error::LooksSecret { place: format!("line {} of the {field}", found.line(text)), what: found.what })
        })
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

    pub(crate) fn screen_post(self, post: &mut Post) -> Result<()> {
        post.title.iter_mut().try_for_each(|title| self.screen("title", title))?;
        self.screen("text", &mut post.text)?;
        if let Some(data) = &mut post.data {
            let mut json = data.as_str().to_owned();
            self.screen("data", &mut json)?;
            *data = json.parse()?;
        }
        Ok(())
    }
}
