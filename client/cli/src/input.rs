//! Arguments that may stand for stdin.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::path::Path;

use hush_sdk::{Error, Secret, Source};
use zeroize::Zeroizing;

use crate::failure::Result;

const STDIN: &str = "stdin";
/// More than any entry can hold, so that the refusal names the entry's limit.
const TEXT_BYTES: usize = 1 << 20;

/// The argument, or for `-` the text on stdin, with Unix line ends and without its last one.
pub fn text(argument: String) -> Result<Zeroizing<String>> {
    if argument != "-" {
        return Ok(Zeroizing::new(argument));
    }
    let mut text = file_text(Path::new("-"))?;
    let kept = text.strip_suffix('\n').unwrap_or(&text).len();
    text.truncate(kept);
    Ok(text)
}

/// The same, for a text that is no secret and may be left out.
pub fn optional(argument: Option<String>) -> Result<Option<String>> {
    Ok(argument.map(text).transpose()?.map(|text| text.to_string()))
}

/// The text of a file, or for `-` of stdin, with Unix line ends.
pub fn file_text(path: &Path) -> Result<Zeroizing<String>> {
    let name = if path == Path::new("-") { STDIN.as_ref() } else { path };
    Ok(Zeroizing::new(unix_lines(&hush_sdk::read_text(open(path)?, name, TEXT_BYTES)?)))
}

/// Among other line ends, a lone CR is part of a line, as in a log with a progress bar.
pub fn unix_lines(text: &str) -> String {
    text.replace(if text.contains('\n') { "\r\n" } else { "\r" }, "\n")
}

/// A file, or for `-` stdin. Neither is buffered, since a buffer would keep a copy of a secret.
pub fn open(path: &Path) -> Result<File> {
    let file = if path == Path::new("-") {
        io::stdin().as_fd().try_clone_to_owned().map(File::from)
    } else {
        File::open(path)
    };
    Ok(file.map_err(Error::file(path))?)
}

pub fn source(path: &Path) -> Result<Source> {
    Ok(if path == Path::new("-") { Source::from_file(open(path)?, STDIN.as_ref()) } else { Source::open(path) }?)
}

/// Asks on the terminal, without showing what is typed.
pub fn hidden(prompt: &str) -> Result<Secret> {
    Ok(crate::prompt::hidden(prompt).map_err(Error::file("the terminal".as_ref()))?.into())
}

/// A recovery phrase. On a terminal it may be typed over several lines, until an empty one.
pub fn phrase(prompt: &str) -> Result<Zeroizing<String>> {
    let mut phrase = hidden_text(prompt)?;
    while io::stdin().is_terminal() && hush_sdk::is_short_phrase(&phrase) {
        let more = hidden_text("Go on: ")?;
        if more.is_empty() {
            break;
        }
        phrase = Zeroizing::new([phrase.as_str(), &more].join(" "));
    }
    Ok(phrase)
}

/// A secret text: from a hidden prompt if stdin is a terminal, or else from stdin.
pub fn hidden_text(prompt: &str) -> Result<Zeroizing<String>> {
    if io::stdin().is_terminal() {
        Ok(Zeroizing::new(String::from_utf8_lossy(hidden(prompt)?.expose()).into_owned()))
    } else {
        text("-".into())
    }
}
