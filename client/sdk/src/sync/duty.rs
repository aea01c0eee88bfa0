//! What this device should append to a board next, and the records that do it.

use std::collections::BTreeSet;

use hush_board::Ledger;
use hush_proto::{
    Action, Change, DeviceId, DeviceKeys, DeviceKind, Devices, Introduction, Link, Record, Role, Seq, Statement,
    Violation,
};

use super::plan::{self, Chores, Clocks};
use super::writer::Writer;
use super::{Credential, Intent};
use crate::store::{Board, Class, Queued};
use crate::{Client, Error, Notice, Result, time};

/// Events in one append.
const BATCH: usize = 1024;
const BATCH_BYTES: usize = 1 << 20;

pub(super) enum Duty {
    Carry(Vec<Statement>),
    Rotate,
    Chores(Chores),
    /// The first intent, and any events that can go with it.
    Intents(Vec<Queued>),
}

impl Duty {
    /// The job that this duty starts with, if others may go before it.
    pub fn ordinary_job(&self) -> Option<u64> {
        let Self::Intents(intents) = self else { return None };
        intents.first().filter(|first| first.intent.class() == Class::Ordinary).map(|first| first.job)
    }
}

impl Client {
    /// The most urgent thing that this device owes a board.
    ///
    /// Whatever takes a reader off the board comes before whatever would give them something to read.
    pub(super) fn duty(&self, board: &Board, with_chores: bool) -> Result<Option<Duty>> {
        let me = self.author_on(board);
        let entrance = self.next_intents(board, Class::Entrance)?;
        if !entrance.is_empty() {
            // `keys revoke` goes down the home board's list, so no board may be missing from it.
            return Ok((board.listed || self.is_home(board)).then_some(Duty::Intents(entrance)));
        }
        if me.is_some() {
            let statements = self.statements_owed(board)?;
            if !statements.is_empty() {
                return Ok(Some(Duty::Carry(statements)));
            }
        }
        let departures = self.next_intents(board, Class::Departure)?;
        if !departures.is_empty() {
            return Ok(Some(Duty::Intents(departures)));
        }

        // What is saved during a recovery is the new device's to send.
        let is_phrase = me.is_some_and(|me| me.kind == DeviceKind::Recovery);
        let ordinary = if is_phrase { Vec::new() } else { self.next_intents(board, Class::Ordinary)? };
        if let Some(me) = me {
            let (roster, keys) = (board.log.roster(), self.store.holdings(board.no)?);
            let clocks = Clocks { relay: self.relay_time(), now: self.now() };
            if plan::must_rotate(roster, &me, &keys, clocks, !ordinary.is_empty()) {
                return Ok(Some(Duty::Rotate));
            }
            let published = roster.device(me.device).and_then(|(_, device)| device.short_key);
            let fresh = published.map_or(Ok(false), |at| self.store.has_fresh_short_key(board.no, at))?;
            let chores = Chores::plan(roster, &me, &keys, clocks, fresh);
            if with_chores && !chores.is_empty() {
                return Ok(Some(Duty::Chores(chores)));
            }
        }
        Ok((!ordinary.is_empty()).then_some(Duty::Intents(ordinary)))
    }

    /// The first intents of a class, past those of jobs that are blocked.
    fn next_intents(&self, board: &Board, class: Class) -> Result<Vec<Queued>> {
        let mut passed = 0;
        loop {
            let first = self.store.queued(board.no, class, passed, 1)?;
            match first.first() {
                Some(queued) if self.blocked.contains_key(&queued.job) => passed = queued.job,
                Some(Queued { intent: Intent::Event(..), .. }) => {
                    let batch = self.store.queued(board.no, class, passed, BATCH)?.into_iter();
                    return Ok(batch.take_while(|queued| matches!(queued.intent, Intent::Event(..))).collect());
                }
                _ => return Ok(first),
            }
        }
    }

    /// This member's devices that are revoked on any board, or will be by the outbox: a relay may
    /// show a revocation on one board and hide it on the others.
    pub(super) fn revoked_devices(&self) -> Result<BTreeSet<DeviceId>> {
        let queued = self.store.all_queued(Class::Departure)?.into_iter();
        let mut revoked: BTreeSet<_> = queued
            .filter_map(|queued| if let Intent::Revoke { device } = queued.intent { Some(device) } else { None })
            .collect();
        if let Some(home) = self.home_devices()? {
            revoked.extend(home.revoked());
            // What a thief did on some board after losing on the home board goes no further.
            let elsewhere = self.store.revocations()?.into_iter().filter(|(_, signer)| !home.is_revoked(*signer));
            revoked.extend(elsewhere.map(|(device, _)| device));
        }
        Ok(revoked)
    }

    pub(crate) fn home_devices(&self) -> Result<Option<Devices>> {
        Ok(self.home_board()?.and_then(|home| Some(home.log.roster().member(self.me.member)?.devices.clone())))
    }

    /// What brings a board's view of this member's devices up to date.
    fn statements_owed(&self, board: &Board) -> Result<Vec<Statement>> {
        let (Some(me), Some(home)) = (board.log.roster().member(self.me.member), self.home_devices()?) else {
            return Ok(Vec::new());
        };
        let mut there = me.devices.clone();
        let mut statements = Vec::new();
        if plan::is_behind(&there, &home) {
            statements = plan::carry(&mut there, board.id, self.store.introduction()?.statements);
        }
        // A revocation that is not on the home board yet, or whose signer is out here, is made afresh.
        let mut left: Vec<_> = self.revoked_devices()?.into_iter().filter(|device| there.is_live(*device)).collect();
        left.sort_by_key(|device| *device == self.me.device);
        let fresh = left.into_iter().map(|device| self.state(Change::Revoke { device })).collect();
        statements.extend(plan::carry(&mut there, board.id, fresh));
        Ok(statements)
    }

    /// The records that do a duty. There are none if it turns out to be done.
    pub(super) fn sign(&self, board: &Board, duty: &Duty) -> Result<Vec<Record>> {
        let mut writer = Writer::new(self, board);
        match duty {
            Duty::Carry(statements) => writer = writer.statements(statements.clone())?,
            Duty::Rotate => writer = writer.rotate()?,
            Duty::Chores(chores) => writer = writer.chores(chores)?,
            Duty::Intents(intents) => {
                for queued in intents {
                    if self.is_done(board, queued)? {
                        self.store.dequeue(board.no, queued.op)?;
                    } else if matches!(&queued.intent, Intent::Seal(seal) if seal.sealing.expired(time::now())) {
                        self.store.cancel_job(queued.job)?;
                        self.reported.borrow_mut().insert(queued.job);
                        self.notify(Notice::ExpiredUnsent);
                    } else if writer.bytes() < BATCH_BYTES {
                        writer = self.write_intent(writer, board, queued)?;
                    }
                }
            }
        }
        Ok(writer.finish())
    }

    /// Whether the log shows the intent's effect, whoever brought it about.
    fn is_done(&self, board: &Board, queued: &Queued) -> Result<bool> {
        let roster = board.log.roster();
        let mine = roster.member(self.me.member).map(|me| &me.devices);
        let gone = |member, joined: &Seq| roster.current_member(member).is_none_or(|member| member.joined != *joined);
        Ok(match &queued.intent {
            Intent::Event(..) | Intent::Seal(_) | Intent::Opened(_) | Intent::Invite { .. } | Intent::Create { .. } => {
                self.store.ledger(board.no).operation(self.me.member, queued.op)?.is_some()
            }
            Intent::Join { .. } => roster.current_member(self.me.member).is_some(),
            Intent::CancelInvite { key } => roster.invites().all(|(open, _)| open != *key),
            Intent::SetRole { member, role, since } => {
                roster.member(*member).is_some_and(|member| member.role == *role || member.role_since != *since)
            }
            Intent::Remove { member, joined } => gone(*member, joined),
            Intent::Leave { joined } => gone(self.me.member, joined),
            Intent::Rotate { from } => roster.epoch() > *from,
            Intent::Purge { entry, versions } => self.holding(board, *entry, versions)?.is_empty(),
            Intent::State(statement) => {
                let is_live = |keys: &DeviceKeys| mine.is_some_and(|mine| mine.is_live(keys.device_id(self.me.member)));
                statement.device_keys().iter().all(is_live)
            }
            Intent::Revoke { device } => mine.is_some_and(|mine| mine.is_revoked(*device)),
            Intent::Answer { .. } => false,
        })
    }

    fn write_intent<'a>(&self, writer: Writer<'a>, board: &Board, queued: &Queued) -> Result<Writer<'a>> {
        match &queued.intent {
            Intent::Event(event, files) => writer.encrypted(Action::Event, event, files),
            Intent::Seal(seal) => writer.encrypted(Action::Event, &self.seal_event(board, seal)?, &seal.files),
            Intent::Opened(event) => {
                let is_reader = self.author_on(board).is_some_and(|me| me.role == Role::Reader);
                writer.encrypted(if is_reader { Action::Mark } else { Action::Event }, event, &[])
            }
            Intent::Create { record, first, .. } => {
                // A relay may have kept only the start of an earlier try.
                let writer = if board.tip() == Seq(0) { writer.signed(record.clone())? } else { writer };
                writer.rotate()?.encrypted(if self.is_home(board) { Action::Event } else { Action::Mark }, first, &[])
            }
            Intent::Join { invite, credential } => writer.public(self.join_action(board, *invite, credential)?),
            Intent::Invite { key, role, expires, event } => {
                writer.encrypted(Action::Invite { key: *key, role: *role, expires: *expires }, event, &[])
            }
            Intent::CancelInvite { key } => writer.public(Action::CancelInvite { key: *key }),
            Intent::SetRole { member, role, .. } => writer.public(Action::SetRole { member: *member, role: *role }),
            Intent::Remove { member, .. } => writer.public(Action::Remove { member: *member }),
            Intent::Leave { .. } => writer.public(Action::Remove { member: self.me.member }),
            Intent::Rotate { .. } => writer.rotate(),
            Intent::Purge { entry, versions } => writer.public(self.purge_action(board, *entry, versions)?),
            Intent::State(statement) => writer.statements(vec![statement.clone()]),
            Intent::Revoke { device } => writer.statements(vec![self.state(Change::Revoke { device: *device })]),
            Intent::Answer { .. } => Err(Error::DamagedStore),
        }
    }

    fn join_action(&self, board: &Board, invite: Link, credential: &Credential) -> Result<Action> {
        let (roster, secret) = (board.log.roster(), credential.invite_secret()?);
        if roster.open_invite(secret.verify_key(), self.relay_time()).is_none_or(|open| open.link != invite) {
            return Err(Violation::InviteNotOpen.into());
        }
        let Introduction { first, statements } = self.store.introduction()?;
        let mut there = match roster.member(self.me.member) {
            Some(former) => former.devices.clone(),
            None => Devices::new(&first, Seq(0))?,
        };
        let member = Introduction { first, statements: plan::carry(&mut there, board.id, statements) };
        let proof = secret.sign(&Action::join_digest(board.id, invite, self.me.member, self.me.device));
        Ok(Action::Join {
            invite: secret.verify_key(),
            proof,
            member,
            short_key: Some(self.store.next_short_key(board.no)?),
        })
    }
}
