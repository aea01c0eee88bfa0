//! Files of any size, a chunk at a time.

mod download;
mod pipeline;
mod plain;
mod upload;

pub(crate) use download::Download;
pub use upload::Source;
