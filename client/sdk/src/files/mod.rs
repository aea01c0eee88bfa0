//! Files of any size, a chunk at a time.

mod download;
mod pipeline;
mod upload;

pub(crate) use download::Download;
pub use upload::Source;

use zeroize::Zeroize;

/// A chunk in the clear. `Zeroizing` would wipe a vector a byte at a time, and a slice is wiped at once.
struct Plain(Vec<u8>);

impl Drop for Plain {
    fn drop(&mut self) {
        self.0.as_mut_slice().zeroize();
        self.0.spare_capacity_mut().zeroize();
    }
}
