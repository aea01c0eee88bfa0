//! Reading text as people save it.

use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use zeroize::Zeroizing;

use crate::{Error, Result};

/// Reads UTF-8, or UTF-16 with a byte order mark, up to `limit` bytes. `source` is for messages.
pub fn read_text(from: impl Read, source: &Path, limit: usize) -> Result<Zeroizing<String>> {
    let decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(from);
    let mut bytes = read_bytes(decoder, source, limit)?;
    match String::from_utf8(std::mem::take(&mut *bytes)) {
        Ok(text) => Ok(Zeroizing::new(text)),
        Err(error) => {
            let line =
                1 + error.as_bytes()[..error.utf8_error().valid_up_to()].iter().filter(|byte| **byte == b'\n').count();
            *bytes = error.into_bytes();
            Err(Error::NotText { path: source.into(), line })
        }
    }
}

/// Reads up to `limit` bytes, unaltered, and leaves no copy of them in freed memory.
fn read_bytes(mut from: impl Read, source: &Path, limit: usize) -> Result<Zeroizing<Vec<u8>>> {
    let (mut buffer, mut filled) = (Zeroizing::new(vec![0; 16 * 1024]), 0);
    loop {
        filled += fill(&mut from, &mut buffer[filled..]).map_err(Error::file(source))?;
        if filled > limit {
            return Err(Error::TooLarge { what: "input", limit });
        } else if filled < buffer.len() {
            buffer.truncate(filled);
            return Ok(buffer);
        }
        let mut larger = Zeroizing::new(vec![0; (2 * filled).min(limit + 1)]);
        larger[..filled].copy_from_slice(&buffer);
        buffer = larger;
    }
}

/// Reads until the buffer is full or the source ends, and says how much that was.
pub(crate) fn fill(from: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match from.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}
