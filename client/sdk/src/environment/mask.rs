//! Replacing secrets in a stream, wherever its reads happen to be cut.

use std::io::{self, Read, Write};

use aho_corasick::AhoCorasick;
use zeroize::Zeroizing;

const MASK: &[u8] = b"***";
/// One line of a longer secret is masked by itself from this length.
const SHORTEST_LINE: usize = 8;

pub(super) struct Patterns {
    patterns: Vec<Zeroizing<Vec<u8>>>,
    finder: AhoCorasick,
}

impl Patterns {
    /// Each value without the white space around it, and each of its lines, since a shell drops a
    /// last line end and a logger puts something before each line.
    pub fn of<'a>(values: impl Iterator<Item = &'a [u8]>, shortest: usize) -> Self {
        let spellings = values.flat_map(|value| {
            let lines =
                value.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| line.len() >= SHORTEST_LINE);
            lines.chain(Some(value.trim_ascii()).filter(|value| value.len() >= shortest))
        });
        let mut spellings: Vec<_> = spellings.collect();
        spellings.sort_unstable();
        spellings.dedup();
        let finder = AhoCorasick::new(&spellings).expect("the variables of a process are within the finder's limits");
        Self { patterns: spellings.into_iter().map(|pattern| Zeroizing::new(pattern.to_vec())).collect(), finder }
    }

    /// Copies a stream to its end. It holds back only what may be the start of a secret.
    pub fn copy(&self, mut from: impl Read, mut to: impl Write) -> io::Result<()> {
        let (mut buffer, mut held) = (Zeroizing::new(vec![0; 64 * 1024]), Zeroizing::new(Vec::new()));
        // How many of the held bytes are inside a secret whose mask has been written.
        let mut masked = 0;
        loop {
            let count = match from.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                count => count?,
            };
            held.extend_from_slice(&buffer[..count]);
            let cut = held.len() - if count == 0 { 0 } else { self.open_ending(&held) };

            let mut found: Vec<_> = self
                .finder
                .find_overlapping_iter(&held[..])
                .filter(|found| found.start() < cut)
                .map(|found| found.range())
                .collect();
            found.sort_unstable_by_key(|range| range.start);
            let (mut clean, mut done) = (Vec::with_capacity(cut), masked);
            for range in found {
                if range.start >= done {
                    clean.extend([&held[done..range.start], MASK].concat());
                }
                done = done.max(range.end);
            }
            clean.extend_from_slice(&held[done.min(cut)..cut]);
            to.write_all(&clean).and_then(|()| to.flush())?;

            masked = done.saturating_sub(cut);
            held.drain(..cut);
            if count == 0 {
                return Ok(());
            }
        }
    }

    /// The length of the longest ending of `bytes` that some secret starts with and goes on from.
    fn open_ending(&self, bytes: &[u8]) -> usize {
        let longest = |pattern: &[u8]| {
            (1..pattern.len().min(bytes.len() + 1)).rev().find(|length| bytes.ends_with(&pattern[..*length]))
        };
        self.patterns.iter().filter_map(|pattern| longest(pattern)).max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_wherever_the_stream_is_cut() {
        let patterns = Patterns::of([&b"abcabd\n"[..], b"bdxyz", b"line one!\nline two!", b"on"].into_iter(), 4);
        let stream = b"on abcabcabd, abcabdxyz, > line two! abcab";
        for first in 1..stream.len() {
            for second in first..stream.len() {
                let mut out = Vec::new();
                patterns
                    .copy(stream[..first].chain(&stream[first..second]).chain(&stream[second..]), &mut out)
                    .unwrap();
                assert_eq!(str::from_utf8(&out).unwrap(), "on abc***, ***, > *** abcab", "{first} {second}");
            }
        }
    }
}
