//! Keeping a member from posting past something that they should have seen.

use hush_board::{Handle, Ledger, Posting, Ref, Session};

use crate::store::{Bearing, Board};
use crate::{Client, Notice, Result, WorkError};

/// A refusal shows this many entries.
const MOST_SHOWN: usize = 20;
const MOST_COUNTED: usize = 100;

/// Which unread entries make a post be refused, once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnUnread {
    /// Those that are for the writer or answer them, and those in the post's thread.
    #[default]
    Bearing,
    Any,
    Ignore,
}

impl Client {
    pub(crate) fn heed_unread(&self, board: &Board, posting: &Posting, on_unread: OnUnread) -> Result<()> {
        if on_unread == OnUnread::Ignore {
            return Ok(());
        }
        // The writer knows of the entries that they name.
        let named = [posting.reply, posting.resolves, posting.supersedes].into_iter().flatten();
        let named: Vec<_> =
            named.filter_map(|named| if let Ref::Seq(seq) = named { Some(seq) } else { None }).collect();
        let (ledger, reader) = (self.store.ledger(board.no), self.reader());
        let root = |seq: &hush_proto::Seq| Ok(ledger.standing(*seq)?.and_then(|entry| entry.thread).unwrap_or(*seq));
        let mut threads = named.iter().map(root).collect::<Result<Vec<_>>>()?;
        threads.dedup();

        let sessions = match self.is_agent(board) {
            false => vec![None],
            true if self.store.is_greeted(board.no, reader)? => {
                vec![None, reader.session, Some(Session::of(&Handle::agents()))]
            }
            // A job that only ever posts, perhaps from an empty home each time, has no part in its person's mail.
            true => reader.session.map(Some).into_iter().collect(),
        };
        let everything = on_unread == OnUnread::Any;
        let after = if everything { Default::default() } else { self.arrival(board) };
        let wanted = MOST_SHOWN + named.len() + 1;
        let mut entries =
            self.store.bearing(board.no, reader, &Bearing { after, sessions, threads, everything }, wanted)?;
        let answered = entries.iter().any(|entry| named.contains(&entry.seq));
        entries.retain(|entry| everything || !named.contains(&entry.seq));

        let more = entries.len() > MOST_SHOWN;
        entries.drain(..entries.len().saturating_sub(MOST_SHOWN));
        self.store.mark_seen(
            board.no,
            reader,
            entries.iter().map(|entry| entry.seq).chain(named.into_iter().filter(|_| answered)),
        )?;
        if !entries.is_empty() {
            let entries = entries.into_iter().map(|entry| self.view(board, entry)).collect::<Result<_>>()?;
            return Err(WorkError::Unread { entries, more }.into());
        }
        match self.store.count_unread(board.no, reader, MOST_COUNTED)? {
            count @ 1.. if self.store.is_greeted(board.no, reader)? => {
                self.notify(Notice::Unread { board: board.title(), count })
            }
            _ => {}
        }
        Ok(())
    }
}
