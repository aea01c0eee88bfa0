//! What each action requires of its author, and what it does to the roster.

use std::collections::BTreeSet;

use crate::violation::ensure;
use crate::{
    Action, Author, Device, DeviceId, DeviceKind, Devices, Epoch, Header, Introduction, Invite, Member, MemberId,
    Parsed, Role, Roster, Seq, Stamp, Statement, Time, Violation, Wrap, limits,
};

impl Roster {
    /// The author of a record, who must be a live device of a current member.
    pub fn author(&self, device: DeviceId) -> Result<Author, Violation> {
        let (member, found) = self.live_device(device).ok_or(Violation::NotOnRoster)?;
        Ok(Author { member: member.devices.member(), device, key: found.key, role: member.role, kind: found.kind })
    }

    pub(crate) fn check_event(&self, header: &Header, author: &Author) -> Result<(), Violation> {
        ensure(author.kind != DeviceKind::Recovery, Violation::WrongDeviceKind)?;
        ensure(author.role != Role::Reader, Violation::ReadOnly)?;
        self.check_live_epoch(header)
    }

    fn check_live_epoch(&self, header: &Header) -> Result<(), Violation> {
        ensure(header.epoch == self.epoch && !self.spent, Violation::WrongEpoch)
    }

    /// Takes off the agent devices that have expired by the time of this stamp.
    pub(crate) fn expire(&mut self, stamp: &Stamp) {
        let expired: Vec<_> =
            self.live_devices().filter(|(_, device)| device.kind.expired(stamp.time)).map(|(id, _)| id).collect();
        for id in expired {
            self.device_mut(id).out = Some(Seq(stamp.seq.0 - 1));
            self.spent = true;
        }
        self.find_next_expiry();
    }

    /// Applies a public action. After a refusal the roster is unfit for use, and is dropped.
    pub(crate) fn apply(&mut self, record: &Parsed, stamp: &Stamp) -> Result<Author, Violation> {
        let (header, at) = (record.header(), stamp.seq);
        let author = match &header.action {
            Action::Create { home, member, .. } => {
                self.home = *home;
                self.enter(member, header.author, None, at)?
            }
            Action::Join { invite: key, proof, member, .. } => {
                let invite = self.open_invite(*key, stamp.time).ok_or(Violation::InviteNotOpen)?.clone();
                let digest = Action::join_digest(self.board, invite.link, member.first.member_id(), header.author);
                key.verify(&digest, proof)?;
                self.invites.remove(key);
                self.enter(member, header.author, Some(&invite), at)?
            }
            _ => self.author(header.author)?,
        };

        if let Some(key) = header.action.short_key() {
            ensure(author.kind == DeviceKind::Person, Violation::WrongDeviceKind)?;
            key.check()?;
            self.device_mut(author.device).short_key = Some(at);
            self.last_rekey = at;
        }
        match &header.action {
            Action::Event
            | Action::Purge { .. }
            | Action::ShortKey { .. }
            | Action::Create { .. }
            | Action::Join { .. } => {}
            Action::Mark => self.check_live_epoch(header)?,
            Action::Invite { key, role, expires } => {
                self.check_governs(&author)?;
                self.check_live_epoch(header)?;
                key.check()?;
                ensure(*expires <= Time::MAX && !self.invites.contains_key(key), Violation::Malformed)?;
                ensure(self.invites.len() < limits::OPEN_INVITES, Violation::TooManyInvites)?;
                let invite = Invite { seq: at, link: record.link(), by: author.device, role: *role, expires: *expires };
                self.invites.insert(*key, invite);
            }
            Action::CancelInvite { key } => {
                self.check_governs(&author)?;
                self.invites.remove(key).ok_or(Violation::InviteNotOpen)?;
            }
            Action::Devices { statements } => {
                ensure(!statements.is_empty(), Violation::Malformed)?;
                self.last_rekey = at;
                if self.carry(author.member, statements, at)? {
                    self.depart(at);
                }
            }
            Action::SetRole { member, role } => {
                self.check_governs(&author)?;
                let member = self.current_member_mut(*member)?;
                (member.role, member.role_since) = (*role, at);
                ensure(self.current_members().any(|(_, member)| member.role == Role::Owner), Violation::LastOwner)?;
                self.cancel_orphaned_invites();
            }
            Action::Remove { member } => {
                self.check_removal(*member, &author)?;
                self.current_member_mut(*member)?.left = Some(at);
                self.depart(at);
            }
            Action::Rotate { earlier, .. } => {
                ensure(self.epoch.0.checked_add(1) == Some(header.epoch.0), Violation::WrongEpoch)?;
                ensure(self.spent || author.role != Role::Reader, Violation::ReadOnly)?;
                // Or the grants that came with it, though refused, would give the key to the departed.
                ensure(header.seen.seq >= self.last_departure, Violation::UnseenDeparture)?;
                ensure(earlier.iter().all(|link| self.has_epoch(link.epoch)), Violation::Malformed)?;
                (self.epoch, self.spent) = (header.epoch, false);
            }
            Action::Grant { epoch, wraps } => {
                self.check_live_epoch(header)?;
                self.grant(*epoch, wraps)?;
            }
            Action::NeedKey { epochs } => {
                let valid = epochs.len() <= limits::NEEDED_EPOCHS && epochs.iter().all(|epoch| self.has_epoch(*epoch));
                ensure(valid, Violation::Malformed)?;
                self.device_mut(author.device).needs = epochs.iter().copied().collect();
            }
        }
        Ok(author)
    }

    /// Puts a member on the board. One who returns keeps their revocations.
    fn enter(
        &mut self,
        introduction: &Introduction,
        device: DeviceId,
        invite: Option<&Invite>,
        at: Seq,
    ) -> Result<Author, Violation> {
        let id = introduction.first.member_id();
        ensure(self.current_member(id).is_none(), Violation::AlreadyMember)?;
        let devices = match self.members.remove(&id) {
            Some(former) => former.devices,
            None => Devices::new(&introduction.first, at)?,
        };
        let role = invite.map_or(Role::Owner, |invite| invite.role);
        let (invite, invited_by) = invite.map(|invite| (invite.seq, invite.by)).unzip();
        self.members.insert(id, Member { role, role_since: at, joined: at, left: None, invite, invited_by, devices });
        self.carry(id, &introduction.statements, at)?;

        let author = self.author(device)?;
        ensure(author.member == id, Violation::NotOnRoster)?;
        ensure(author.kind == DeviceKind::Person, Violation::WrongDeviceKind)?;
        ensure(self.live_devices().count() <= limits::LIVE_DEVICES_PER_BOARD, Violation::TooManyDevices)?;
        Ok(author)
    }

    /// Applies a member's statements, and says whether a device that was live before them is gone.
    fn carry(&mut self, member: MemberId, statements: &[Statement], at: Seq) -> Result<bool, Violation> {
        let (board, home) = (self.board, self.home);
        let devices = &mut self.current_member_mut(member)?.devices;
        let before: BTreeSet<_> = devices.live().map(|(id, _)| id).collect();
        for statement in statements {
            devices.apply(statement, board, at)?;
        }
        ensure(!home || devices.all().all(|(_, device)| !device.kind.is_agent()), Violation::HomeBoard)?;

        let departed = before.iter().any(|id| !devices.is_live(*id));
        let more_agents = devices.live().any(|(id, device)| device.kind.is_agent() && !before.contains(&id));
        let ids: Vec<_> = devices.all().map(|(id, _)| (id, member)).collect();
        self.member_of.extend(ids);
        // A full board still takes a member's person devices, which their own limit bounds: they
        // may come in the same record as a revocation.
        let room = !more_agents || self.live_devices().count() <= limits::LIVE_DEVICES_PER_BOARD;
        ensure(room, Violation::TooManyDevices)?;
        self.find_next_expiry();
        Ok(departed)
    }

    /// Whether `author` may take `member` off the board.
    pub fn check_removal(&self, member: MemberId, author: &Author) -> Result<(), Violation> {
        if member == author.member {
            ensure(!self.home, Violation::HomeBoard)?;
            ensure(author.kind == DeviceKind::Person, Violation::WrongDeviceKind)?;
        } else {
            self.check_governs(author)?;
        }
        let roles: Vec<_> =
            self.current_members().filter(|(id, _)| *id != member).map(|(_, other)| other.role).collect();
        ensure(roles.is_empty() || roles.contains(&Role::Owner), Violation::LastOwner)
    }

    fn grant(&mut self, epoch: Epoch, wraps: &[(DeviceId, Wrap)]) -> Result<(), Violation> {
        ensure(self.has_epoch(epoch) && !wraps.is_empty(), Violation::Malformed)?;
        ensure(wraps.is_sorted_by(|a, b| a.0 < b.0), Violation::Malformed)?;
        for (id, wrap) in wraps {
            ensure(wrap.0.len() == Wrap::KEY_LEN, Violation::Malformed)?;
            ensure(self.live_device(*id).is_some(), Violation::GrantToOutsider)?;
            let device = self.device_mut(*id);
            device.granted = device.granted.max(epoch);
            device.needs.remove(&epoch);
        }
        Ok(())
    }

    /// Someone who may hold the current key has gone.
    fn depart(&mut self, at: Seq) {
        (self.spent, self.last_departure) = (true, at);
        self.cancel_orphaned_invites();
        self.find_next_expiry();
    }

    /// An invite stands only while the device that made it could make it again.
    fn cancel_orphaned_invites(&mut self) {
        let mut invites = std::mem::take(&mut self.invites);
        invites.retain(|_, invite| self.author(invite.by).is_ok_and(|by| by.governs()));
        self.invites = invites;
    }

    fn find_next_expiry(&mut self) {
        self.next_expiry = self.live_devices().filter_map(|(_, device)| device.kind.expires()).min();
    }

    fn check_governs(&self, author: &Author) -> Result<(), Violation> {
        ensure(!self.home, Violation::HomeBoard)?;
        ensure(author.governs(), Violation::NotAnOwner)
    }

    fn has_epoch(&self, epoch: Epoch) -> bool {
        (Epoch(1)..=self.epoch).contains(&epoch)
    }

    fn current_member_mut(&mut self, id: MemberId) -> Result<&mut Member, Violation> {
        self.members.get_mut(&id).filter(|member| member.left.is_none()).ok_or(Violation::NoSuchMember)
    }

    fn device_mut(&mut self, id: DeviceId) -> &mut Device {
        let member = self.member_of.get(&id).and_then(|member| self.members.get_mut(member));
        member.and_then(|member| member.devices.get_mut(id)).expect("the caller found this device on the roster")
    }
}
