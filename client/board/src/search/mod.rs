//! Search, without the index: the words of a text, what a query asks for, and how well they match.
//!
//! An index only proposes entries. [`Query::judge`] decides whether each one matches.

mod excerpt;
mod fold;
mod query;
mod rank;
mod words;

pub use excerpt::Excerpt;
pub use query::{Phrase, Query};
pub use rank::Match;
pub use words::Words;
