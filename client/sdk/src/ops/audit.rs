//! Checking a whole log again, and asking it who could read what.

use hush_board::{Entry, Seal};
use hush_proto::{DeviceId, Head, Log, Member, MemberId, Role, Seq};
use jiff::Timestamp;
use serde::Serialize;

use crate::store::Board;
use crate::sync::Stored;
use crate::{Client, Error, Result, SealView, Stage, time};

const BATCH_BYTES: usize = 4 << 20;

/// Where a verified log ends. Two members who have the same one have the same history.
#[derive(Debug, Serialize)]
pub struct Audit {
    pub board: String,
    pub seq: u64,
    pub head: Head,
}

/// One device that has ever been on a board.
#[derive(Debug, Serialize)]
pub struct Access {
    pub member: String,
    pub role: Role,
    pub device: DeviceId,
    /// Known for this member's devices, and for agent devices.
    pub name: Option<String>,
    pub kind: &'static str,
    pub since: Timestamp,
    /// When it went or will expire.
    pub until: Option<Timestamp>,
    /// The last record that it could read, if it has gone. It could read all before that.
    pub through: Option<u64>,
    /// The seals that it could open.
    pub seals: Vec<u64>,
}

impl Client {
    /// Checks every record of this device's copy, and every signature, from the start. With
    /// `compare`, which is another member's `SEQ:HEAD`, the log must also agree with that.
    pub fn audit(&mut self, compare: Option<&str>) -> Result<Audit> {
        let parse = |text: &str| {
            text.trim().split_once(':').and_then(|(seq, head)| {
                Some((Seq(seq.parse().ok().filter(|seq| *seq > 0)?), head.parse::<Head>().ok()?))
            })
        };
        let compare = compare.map(|text| parse(text).ok_or(Error::BadPosition)).transpose()?;
        let board = self.board_to_read()?;
        self.store.snapshot(|| self.verify_again(&board))?;

        if let Some((seq, head)) = compare {
            if seq > board.tip() {
                let withheld = Error::Differs {
                    board: board.title(),
                    how: format!("the relay shows this device {} records, and them {seq}", board.tip()),
                };
                return Err(self.outage.take().unwrap_or(withheld));
            } else if self.store.record(board.no, seq)?.stamp.head != head {
                return Err(Error::Differs {
                    board: board.title(),
                    how: format!("their log is not this device's at record {seq}"),
                });
            }
        }
        Ok(Audit { board: board.title(), seq: board.tip().0, head: board.log.tip().head })
    }

    fn verify_again(&self, board: &Board) -> Result<()> {
        let mut log = Log::new(board.id);
        while log.tip().seq < board.tip() {
            let records = self.store.records(board.no, log.tip().seq.next()..=board.tip(), BATCH_BYTES)?;
            let (last, _) = records.last().ok_or(Error::DamagedStore)?;
            let (first, last, history) = (log.tip().seq.next(), last.stamp.seq, &mut Stored(&self.store, board.no));
            let draft =
                records.into_iter().try_fold(log.draft(), |draft, (stamped, _)| draft.admit_stamped(stamped, history));
            let extension = draft.and_then(|draft| Ok(draft.finish_strictly()?)).map_err(|error| match error {
                Error::Rule(violation) => Error::Differs {
                    board: board.title(),
                    how: format!("among records {first} to {last}, {violation}"),
                },
                other => other,
            })?;
            log.extend(extension);
            self.progress(Stage::Verifying, last, board.tip());
        }
        if log == *board.log { Ok(()) } else { Err(Error::DamagedStore) }
    }

    /// Every device that is or was on the board, in the order in which they came.
    pub fn access(&mut self) -> Result<Vec<Access>> {
        let board = self.board_to_read()?;
        let stamped = |seq| Ok::<_, Error>(time::timestamp(self.store.record(board.no, seq)?.stamp.time));
        let seals = self.sealed_secrets(&board)?;
        let mut rows = Vec::new();
        for (id, member) in board.log.roster().members() {
            for (device_id, device) in member.devices.all() {
                let through = member.left.into_iter().chain(device.out).min();
                let until =
                    through.map(stamped).transpose()?.into_iter().chain(device.kind.expires().map(time::timestamp));
                let row = Access {
                    member: self.member_name(&board, id)?,
                    role: member.role,
                    device: device_id,
                    name: self.device_label(&board, id, device_id)?.map(|name| name.as_str().into()),
                    kind: device.kind.name(),
                    since: stamped(device.added)?,
                    until: if device.kind.expired(self.now()) { until.last() } else { until.min() },
                    through: through.map(|seq| seq.0),
                    seals: seals
                        .iter()
                        .filter(|seal| seal.opens_on(member, device_id))
                        .map(|seal| seal.entry.seq.0)
                        .collect(),
                };
                rows.push((device.added, row));
            }
        }
        rows.sort_by_key(|(added, _)| *added);
        Ok(rows.into_iter().map(|(_, row)| row).collect())
    }

    /// The secrets that a member, or one device of theirs, could open or has sent.
    pub(crate) fn secrets_known_to(
        &self,
        board: &Board,
        member: MemberId,
        device: Option<DeviceId>,
    ) -> Result<Vec<SealView>> {
        let Some(on_roster) = board.log.roster().member(member) else { return Ok(Vec::new()) };
        let known = |seal: &SealedSecret| {
            let meant = |id: &DeviceId| device.is_none_or(|device| device == *id);
            on_roster
                .devices
                .all()
                .map(|(id, _)| id)
                .filter(meant)
                .any(|id| seal.opens_on(on_roster, id) || seal.entry.standing.device == id)
        };
        self.sealed_secrets(board)?.into_iter().filter(known).map(|seal| self.seal_view(board, seal.entry)).collect()
    }

    fn sealed_secrets(&self, board: &Board) -> Result<Vec<SealedSecret>> {
        self.store
            .secrets(board.no)?
            .into_iter()
            .map(|entry| Ok(SealedSecret { seal: self.body_of(board, entry.seq)?, entry }))
            .collect()
    }
}

struct SealedSecret {
    entry: Entry,
    /// Unknown once it is purged.
    seal: Option<Seal>,
}

impl SealedSecret {
    /// Whether the device had, or could have had, its key. In doubt the answer is yes.
    fn opens_on(&self, member: &Member, id: DeviceId) -> bool {
        let (Some(sealing), Some(device)) = (self.entry.secret(), member.devices.get(id)) else { return false };
        let in_time = member.left.into_iter().chain(device.out).all(|gone| self.entry.seq < gone);
        // A lasting seal reaches a member's later devices by the home board.
        let shared = |seal: &Seal| !seal.named && !sealing.is_short_lived() && !device.kind.is_agent();
        let reaches =
            self.seal.as_ref().is_none_or(|seal| shared(seal) || seal.wraps.iter().any(|(wrapped, _)| *wrapped == id));
        sealing.recipient == member.devices.member() && in_time && reaches
    }
}
