//! A socket that cannot be kept waiting without end, by silence, a trickle or a flood.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use hush_proto::limits;

/// Each byte that arrives buys this much more time, so a link of 4 kB a second is still served.
const TIME_PER_BYTE: Duration = Duration::from_micros(250);

/// How long, and for how many bytes, one reply may still be read.
#[derive(Clone, Default)]
pub(crate) struct Deadline(Arc<Mutex<Budget>>);

#[derive(Default)]
struct Budget {
    time: Duration,
    /// Bytes never buy more than this, or a large reply could be followed by a long silence.
    longest_silence: Duration,
    bytes: usize,
}

impl Deadline {
    pub fn set(&self, time: Duration) {
        *self.budget() = Budget { time, longest_silence: time, bytes: 2 * limits::FRAME_BYTES };
    }

    fn budget(&self) -> MutexGuard<'_, Budget> {
        self.0.lock().expect("nothing panics while reading")
    }
}

pub(crate) struct Paced {
    pub stream: TcpStream,
    pub deadline: Deadline,
}

impl Read for Paced {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (mut budget, start) = (self.deadline.budget(), Instant::now());
        self.stream
            .set_read_timeout(Some(Some(budget.time).filter(|time| !time.is_zero()).ok_or(io::ErrorKind::TimedOut)?))?;
        let count = loop {
            match self.stream.read(buffer) {
                // With a timeout set, stopping and continuing the process interrupts a read.
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => break result?,
            }
        };
        budget.time =
            (budget.time + TIME_PER_BYTE * count as u32).saturating_sub(start.elapsed()).min(budget.longest_silence);
        budget.bytes = budget.bytes.checked_sub(count).ok_or(io::ErrorKind::QuotaExceeded)?;
        Ok(count)
    }
}

impl Write for Paced {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
