//! A chunk of a file, in the clear.

use std::io::Write;

use hush_proto::limits::WRITE_BYTES;
use zeroize::Zeroize;

use crate::{Error, Result};

pub(super) struct Plain(pub Vec<u8>);

impl Plain {
    pub fn write_to(&self, to: &mut dyn Write) -> Result<()> {
        self.0.chunks(WRITE_BYTES).try_for_each(|piece| to.write_all(piece)).map_err(Error::Output)
    }
}

impl Drop for Plain {
    /// `Zeroizing` would wipe a vector a byte at a time, and a slice is wiped at once.
    fn drop(&mut self) {
        self.0.as_mut_slice().zeroize();
        self.0.spare_capacity_mut().zeroize();
    }
}
