//! Each board's epochs, and the keys that this device holds for them.

use std::collections::BTreeSet;

use hush_keys::EpochKey;
use hush_proto::{BackLink, Commitment, Epoch, Seq, codec};

use super::{BoardNo, Store, decoded};
use crate::{Error, Result};

pub(crate) struct StoredEpoch {
    pub commitment: Commitment,
    pub links: Vec<BackLink>,
    pub key: Option<EpochKey>,
    /// The first record that could not be read for want of the key.
    pub missed: Option<Seq>,
}

/// Which of a board's keys a device has.
#[derive(Debug, Default)]
pub(crate) struct Holdings {
    /// The keys that no later one opens. Together they open all that the device can.
    pub roots: BTreeSet<Epoch>,
    pub lacking: BTreeSet<Epoch>,
    /// Those of the lacking keys that something was written under.
    pub missed: BTreeSet<Epoch>,
}

impl Store {
    pub fn add_epoch(&self, board: BoardNo, epoch: Epoch, commitment: Commitment, links: &[BackLink]) -> Result<()> {
        let sql = "INSERT INTO epochs (board, epoch, commitment, links) VALUES (?, ?, ?, ?)";
        self.run(sql, (board.0, epoch.0, commitment.0, codec::encode(links))).map(drop)
    }

    pub fn epoch(&self, board: BoardNo, epoch: Epoch) -> Result<StoredEpoch> {
        let sql = "SELECT commitment, links, key, missed FROM epochs WHERE board = ? AND epoch = ?";
        let stored = self.one(sql, (board.0, epoch.0), |row| {
            Ok(StoredEpoch {
                commitment: Commitment(row.get(0)?),
                links: decoded(row, 1)?,
                key: row.get_ref(2)?.as_blob().ok().and_then(EpochKey::restore),
                missed: row.get::<_, Option<u64>>(3)?.map(Seq),
            })
        })?;
        stored.ok_or(Error::DamagedStore)
    }

    /// Keeps a key that matched its commitment. `reached` says that a later key opened it.
    pub fn set_key(&self, board: BoardNo, epoch: Epoch, key: &EpochKey, reached: bool) -> Result<()> {
        let sql = "UPDATE epochs SET key = ?, reached = max(reached, ?), missed = NULL WHERE board = ? AND epoch = ?";
        self.run(sql, (key.expose(), reached, board.0, epoch.0)).map(drop)
    }

    pub fn mark_missed(&self, board: BoardNo, epoch: Epoch, at: Seq) -> Result<()> {
        self.run(
            "UPDATE epochs SET missed = ? WHERE board = ? AND epoch = ? AND missed IS NULL",
            (at.0, board.0, epoch.0),
        )
        .map(drop)
    }

    pub fn holdings(&self, board: BoardNo) -> Result<Holdings> {
        let sql = "SELECT epoch, key IS NOT NULL, missed IS NOT NULL FROM epochs INDEXED BY epochs_unreached WHERE board = ? AND NOT reached";
        let mut holdings = Holdings::default();
        self.all(sql, [board.0], |row| {
            let epoch = Epoch(row.get(0)?);
            if row.get(1)? { &mut holdings.roots } else { &mut holdings.lacking }.insert(epoch);
            holdings.missed.extend(row.get::<_, bool>(2)?.then_some(epoch));
            Ok(())
        })?;
        Ok(holdings)
    }
}
