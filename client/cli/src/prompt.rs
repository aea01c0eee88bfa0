//! Typing or pasting a secret at the terminal.
//!
//! A password prompt ends at the first line end, and leaves the rest of a pasted key to the shell,
//! which runs it and keeps it in its history. This one takes all of a paste, with its tabs.

use std::fs::File;
use std::io::{self, Read, Write};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Signal, getpid, kill_process};
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, tcgetattr, tcsetattr};
use zeroize::Zeroizing;

/// A line end with more input this soon after it is part of a paste.
const PASTE_GAP: Timespec = Timespec { tv_sec: 0, tv_nsec: 150_000_000 };
const MOST_BYTES: usize = 1 << 20;

/// What was typed, without the line end that finished it. A paste of several lines keeps its last.
pub fn hidden(prompt: &str) -> io::Result<Zeroizing<Vec<u8>>> {
    let mut terminal = File::options().read(true).write(true).open("/dev/tty")?;
    let usual = tcgetattr(&terminal)?;
    let mut quiet = usual.clone();
    quiet.local_modes -= LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG | LocalModes::IEXTEN;
    (quiet.special_codes[SpecialCodeIndex::VMIN], quiet.special_codes[SpecialCodeIndex::VTIME]) = (1, 0);

    tcsetattr(&terminal, OptionalActions::Now, &quiet)?;
    let typed = terminal.write_all(prompt.as_bytes()).and_then(|()| read(&terminal));
    // Whatever is still unread is dropped, not left for the shell.
    tcsetattr(&terminal, OptionalActions::Flush, &usual)?;
    terminal.write_all(b"\n")?;
    if typed.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {
        kill_process(getpid(), Signal::INT)?;
    }
    typed
}

fn read(mut terminal: &File) -> io::Result<Zeroizing<Vec<u8>>> {
    const CTRL_C: u8 = 0x03;
    const CTRL_D: u8 = 0x04;
    const CTRL_U: u8 = 0x15;
    const BACKSPACE: [u8; 2] = [0x08, 0x7f];
    // It never grows, so it leaves no copy behind.
    let (mut typed, mut byte) = (Zeroizing::new(Vec::with_capacity(MOST_BYTES)), Zeroizing::new([0]));
    while typed.len() < MOST_BYTES {
        terminal.read_exact(byte.as_mut_slice())?;
        match byte[0] {
            CTRL_C => return Err(io::ErrorKind::Interrupted.into()),
            CTRL_D => return Ok(typed),
            CTRL_U => typed.clear(),
            // A whole character of UTF-8.
            key if BACKSPACE.contains(&key) => while typed.pop().is_some_and(|last| last & 0xc0 == 0x80) {},
            b'\n' if poll(&mut [PollFd::new(terminal, PollFlags::IN)], Some(&PASTE_GAP))? == 0 => {
                if typed.contains(&b'\n') {
                    typed.push(b'\n');
                }
                return Ok(typed);
            }
            other => typed.push(other),
        }
    }
    Err(io::ErrorKind::FileTooLarge.into())
}
