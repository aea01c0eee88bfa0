//! All that a relay knows, for its operator to see.

use hush_proto::{BoardId, DeviceId, Epoch, FileId, Head, MemberId, Role, Seq, Stamped, Time, VerifyKey};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::boards::{Boards, Gate, Hosted};
use crate::settings::Settings;

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    pub boards: Vec<BoardReport>,
    pub logins: Vec<LoginReport>,
    pub banned: Vec<MemberId>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct BoardReport {
    pub id: BoardId,
    /// A member's private board.
    pub home: bool,
    /// Whether it takes appends, rather than only repairs.
    pub open: bool,
    /// The size of its records, and of its files.
    pub bytes: u64,
    pub file_bytes: u64,
    pub seq: Seq,
    pub head: Head,
    pub epoch: Epoch,
    pub members: Vec<MemberReport>,
    pub invites: Vec<InviteReport>,
    pub records: Vec<RecordReport>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct MemberReport {
    pub id: MemberId,
    pub role: Role,
    pub joined: Seq,
    pub left: Option<Seq>,
    pub invited_by: Option<DeviceId>,
    pub devices: Vec<DeviceReport>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct DeviceReport {
    pub id: DeviceId,
    pub kind: String,
    pub key: VerifyKey,
    pub added: Seq,
    pub out: Option<Seq>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct InviteReport {
    pub key: VerifyKey,
    pub role: Role,
    pub by: DeviceId,
    pub expires: Time,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RecordReport {
    pub seq: Seq,
    pub time: Time,
    pub author: DeviceId,
    pub action: String,
    pub epoch: Epoch,
    /// The size of the encrypted parts, which are padded.
    pub encrypted_bytes: u64,
    pub purged: bool,
    pub files: Vec<FileId>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct LoginReport {
    pub member: MemberId,
    pub expires: Time,
    pub answered: bool,
}

impl Report {
    pub(crate) fn of(boards: &Boards, records: u64) -> Result<Self, Error> {
        let (ids, logins) = {
            let _settled = boards.settled();
            let logins = boards.store.logins(None).map(|login| {
                login.map(|login| LoginReport {
                    member: login.member,
                    expires: login.expires,
                    answered: login.answer.is_some(),
                })
            });
            (boards.store.boards()?, logins.collect::<Result<_, _>>()?)
        };

        let mut report =
            Self { boards: Vec::new(), logins, banned: Settings::of(boards)?.banned.into_iter().collect() };
        for id in ids {
            boards.freshen_now(&[id])?;
            let log = boards.log(id)?.ok_or(Error::Damaged)?;
            let _settled = boards.settled();
            let last = log.tip().seq;
            let stored = boards.store.records(id, Seq(last.0.saturating_sub(records)).next()..=last);
            let records = stored.map(|stamped| RecordReport::of(&stamped?)).collect::<Result<_, _>>()?;
            report.boards.push(BoardReport::of(&log, records));
        }
        Ok(report)
    }
}

impl BoardReport {
    fn of(log: &Hosted, records: Vec<RecordReport>) -> Self {
        let roster = log.roster();
        let members = roster.members().map(|(id, member)| {
            let devices = member.devices.all().map(|(id, device)| DeviceReport {
                id,
                kind: device.kind.name().into(),
                key: device.key,
                added: device.added,
                out: device.out,
            });
            let (role, joined, left, invited_by) = (member.role, member.joined, member.left, member.invited_by);
            MemberReport { id, role, joined, left, invited_by, devices: devices.collect() }
        });
        let invites = roster.invites().map(|(key, open)| InviteReport {
            key,
            role: open.role,
            by: open.by,
            expires: open.expires,
        });
        Self {
            id: roster.board(),
            home: roster.is_home(),
            open: log.gate == Gate::Open,
            bytes: log.bytes,
            file_bytes: log.mark.files,
            seq: log.tip().seq,
            head: log.tip().head,
            epoch: roster.epoch(),
            members: members.collect(),
            invites: invites.collect(),
            records,
        }
    }
}

impl RecordReport {
    fn of(Stamped { stamp, record }: &Stamped) -> Result<Self, Error> {
        let header = record.decode_header()?;
        Ok(Self {
            seq: stamp.seq,
            time: stamp.time,
            author: header.author,
            action: header.action.name().into(),
            epoch: header.epoch,
            encrypted_bytes: (record.skeleton.len() + record.content().map_or(0, <[u8]>::len)) as u64,
            purged: record.content().is_none(),
            files: header.files,
        })
    }
}
