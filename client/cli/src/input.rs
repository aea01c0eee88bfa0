//! Arguments that may stand for stdin.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::Path;

use hush_sdk::Error;
use zeroize::Zeroizing;

use crate::failure::Result;

pub const STDIN: &str = "stdin";
/// More than any entry can hold, so that the refusal names the entry's limit.
const TEXT_BYTES: usize = 1 << 20;

/// The argument, or for `-` the text on stdin, with Unix line ends and without its last one.
pub fn text(argument: String) -> Result<Zeroizing<String>> {
    if argument != "-" {
        return Ok(Zeroizing::new(argument));
    }
    let text = hush_sdk::read_text(open(Path::new("-"))?, STDIN.as_ref(), TEXT_BYTES)?;
    let mut text = Zeroizing::new(text.replace("\r\n", "\n"));
    let kept = text.strip_suffix('\n').unwrap_or(&text).len();
    text.truncate(kept);
    Ok(text)
}

/// A file, or for `-` stdin. Neither is buffered, since a buffer would keep a copy of a secret.
pub fn open(path: &Path) -> Result<impl Read + use<>> {
    let file = if path == Path::new("-") {
        io::stdin().as_fd().try_clone_to_owned().map(File::from)
    } else {
        File::open(path)
    };
    Ok(file.map_err(Error::file(path))?)
}
