//! What one authenticated connection may do, and the answers to its requests.

mod devices;
mod files;
mod quota;
mod repair;

use std::num::NonZeroU32;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::future::select_all;
use hush_proto::wire::{Authenticate, Challenge, Cursor, LONGEST_HOLD, Page, Pass, Refusal, Request, Response};
use hush_proto::{
    Action, Author, BoardId, Content, DeviceId, Log, MemberId, Parsed, Position, Record, Seq, Stamped, VerifyKey,
    Violation, limits,
};
use subtle::ConstantTimeEq;
use tokio::sync::watch;
use tokio::task::block_in_place;
use tokio::time::timeout;

use crate::Error;
use crate::boards::Hosted;
use crate::error::Failure;
use crate::group::{BoardWork, Work};
use crate::server::Shared;
use crate::settings::Settings;
use crate::store::Key;

/// Work on more records than this is moved off the threads that serve other connections.
const QUICK_RECORDS: u64 = 64;

pub(crate) struct Peer {
    relay: Arc<Shared>,
    challenge: Challenge,
    /// A claim, which counts only where a roster bears it out.
    member: MemberId,
    device: DeviceId,
    key: VerifyKey,
    knows_signup_token: bool,
    /// Whether `member` is borne out by a board other than its home.
    vouched: bool,
    /// Whether the connection has shown that it belongs on this relay, by a roster or a pass.
    belongs: AtomicBool,
    /// The invites whose keys this connection has proved.
    invites: Vec<(BoardId, VerifyKey)>,
}

impl Peer {
    pub fn authenticate(relay: Arc<Shared>, challenge: Challenge, claim: &Authenticate) -> Option<Self> {
        claim.key.verify(&challenge.device_digest(claim.device), &claim.signature).ok()?;
        let peer = Self {
            relay,
            challenge,
            member: claim.member,
            device: claim.device,
            key: claim.key,
            knows_signup_token: false,
            vouched: false,
            belongs: AtomicBool::new(false),
            invites: Vec::new(),
        };
        peer.belongs.store(peer.acts_for(peer.member).ok()?, Ordering::Relaxed);
        Some(peer)
    }

    pub fn belongs(&self) -> bool {
        self.belongs.load(Ordering::Relaxed)
    }

    /// Holds a request back for as long as this device is over its rate.
    async fn pace(&self, request: &Request) {
        let records = match request {
            Request::Append { records, .. } => records.len(),
            Request::Repair { records, .. } => records.len(),
            _ => 0,
        };
        let cost = NonZeroU32::MIN
            .saturating_add((records.min(limits::RECORDS_PER_APPEND) / limits::RECORDS_PER_REQUEST) as u32);
        // Strangers share one allowance, since keys cost them nothing.
        let key = if self.belongs() { self.key } else { VerifyKey::ZERO };
        self.relay.rates.until_key_n_ready(&key, cost).await.expect("no request costs more than a burst");
    }

    pub async fn answer(&mut self, request: Request) -> Result<Response, Error> {
        self.relay.metrics.count_request(&request);
        self.pace(&request).await;
        if self.is_banned(self.member) {
            return Ok(Response::Refused(Refusal::Banned));
        }
        self.relay.boards.freshen(&request.boards()).await?;
        let result = match request {
            Request::Present(pass) => self.present(pass).map(|()| Response::Done),
            Request::Fetch { cursors, hold } => self.fetch(&cursors, hold).await.map(Response::Pages),
            Request::Append { cursor, records, same_keys } => {
                let verdict =
                    Failure::split(self.append(cursor.board, records, same_keys.then_some(cursor.after)).await)?;
                let mut room = limits::PAGE_BYTES;
                Ok(Response::Appended { verdict, page: self.page(cursor, &mut room)? })
            }
            Request::Login { member, slot, request, hold } => self.login(member, slot, request, hold).await,
            Request::ReadLogin { member, slot } => self.read_login(member, slot),
            Request::AnswerLogin { member, slot, answer } => self.answer_login(member, slot, answer).await,
            Request::PutChunk { board, seq, file, index, bytes } => {
                self.put_chunk(board, seq, file, index, bytes).await
            }
            Request::CountChunks { board, seq, file } => self.count_chunks(board, seq, file).await,
            Request::GetChunk { board, seq, file, index } => self.get_chunk(board, seq, file, index).await,
            Request::SetHome { key, pointer } => self.set_home(key, pointer).await,
            Request::FindHome => self.find_home(),
            Request::Repair { board, records, last } => self.repair(board, records, last).await,
            Request::Reopen { board } => self.reopen(board).await,
        };
        Ok(Failure::split(result)?.unwrap_or_else(Response::Refused))
    }

    fn present(&mut self, pass: Pass) -> Result<(), Failure> {
        match pass {
            Pass::Signup { proof } => {
                let expected =
                    self.challenge.signup_proof(Settings::of(&self.relay.boards)?.signup_token.as_slice(), self.device);
                require(expected.0.ct_eq(&proof.0).into(), Refusal::BadSignup)?;
                self.knows_signup_token = true;
            }
            Pass::Invite { board, key, signature } => {
                require(self.invites.len() < limits::INVITES_PER_CONNECTION, Refusal::OverLimit)?;
                let proved = key.verify(&self.challenge.invite_digest(board, self.device), &signature).is_ok();
                require(proved && self.is_open(board, key)?, Refusal::BadInvite)?;
                self.invites.push((board, key));
            }
            Pass::Rostered { board } => {
                let author = self.relay.boards.log(board)?.and_then(|log| self.author(&log));
                require(
                    author.is_some_and(|author| author.member == self.member && !author.kind.is_agent()),
                    Refusal::Denied,
                )?;
                self.vouched = true;
            }
        }
        self.belongs.store(true, Ordering::Relaxed);
        Ok(())
    }

    fn is_banned(&self, member: MemberId) -> bool {
        self.relay.banned.borrow().contains(&member)
    }

    /// Whether a device is a banned member's. A connection can claim to be anyone's, so the roster is asked.
    fn is_barred(&self, log: &Log, device: DeviceId) -> bool {
        log.roster().member_of(device).is_some_and(|member| self.is_banned(member))
    }

    fn is_open(&self, board: BoardId, invite: VerifyKey) -> Result<bool, Error> {
        Ok(self.relay.boards.log(board)?.is_some_and(|log| self.is_open_on(&log, invite)))
    }

    fn is_open_on(&self, log: &Log, invite: VerifyKey) -> bool {
        log.roster().open_invite(invite, crate::now()).is_some_and(|invite| !self.is_barred(log, invite.by))
    }

    /// What this connection is on a board, if it is live there.
    fn author(&self, log: &Log) -> Option<Author> {
        let author = log.roster().author(self.device).ok();
        author.filter(|author| {
            author.key == self.key && !author.kind.expired(crate::now()) && !self.is_banned(author.member)
        })
    }

    /// The last record that this connection may fetch, if it may fetch any.
    fn reach(&self, log: &Log) -> Option<Seq> {
        let roster = log.roster();
        if self.invites.iter().any(|(board, key)| *board == roster.board() && self.is_open_on(log, *key)) {
            return Some(log.tip().seq);
        }
        let (member, device) = roster
            .device(self.device)
            .filter(|(_, device)| device.key == self.key && !self.is_barred(log, self.device))?;
        [member.left, device.out, Some(log.tip().seq)].into_iter().flatten().min()
    }

    /// A device that was added after its member left a board may fetch up to that, to see for itself
    /// that they are gone.
    fn reach_after_leaving(&self, log: &Log) -> Result<Option<Seq>, Error> {
        let Some(left) = log.roster().member(self.member).and_then(|member| member.left) else { return Ok(None) };
        Ok(self.acts_for(self.member)?.then_some(left))
    }

    async fn fetch(&self, cursors: &[Cursor], hold: u32) -> Result<Vec<Option<Page>>, Failure> {
        require(cursors.len() <= limits::BOARDS_PER_FETCH, Refusal::OverLimit)?;
        if hold > 0 {
            let mut logs =
                cursors.iter().map(|cursor| self.relay.boards.follow(cursor.board)).collect::<Result<Vec<_>, _>>()?;
            // Timing out is the ordinary end of a wait for nothing.
            let _ = timeout(held(hold), self.news(cursors, &mut logs)).await;
            require(!self.is_banned(self.member), Refusal::Banned)?;
        }
        let mut room = limits::PAGE_BYTES;
        Ok(cursors.iter().map(|cursor| self.page(*cursor, &mut room)).collect::<Result<_, _>>()?)
    }

    /// Resolves once one of the boards has a record for this connection after its cursor.
    async fn news(&self, cursors: &[Cursor], logs: &mut [Option<watch::Receiver<Arc<Hosted>>>]) {
        let waits: Vec<_> = cursors
            .iter()
            .zip(logs)
            .filter_map(|(cursor, log)| {
                let log = log.as_mut()?;
                Some(Box::pin(async move { log.wait_for(|log| self.reach(log) > Some(cursor.after)).await.is_ok() }))
            })
            .collect();
        if waits.is_empty() {
            std::future::pending::<()>().await;
        }
        select_all(waits).await;
    }

    /// The records after the cursor, as far as `room` lasts.
    fn page(&self, cursor: Cursor, room: &mut usize) -> Result<Option<Page>, Error> {
        let boards = &self.relay.boards;
        loop {
            let Some(followed) = boards.follow(cursor.board)? else { return Ok(None) };
            let log = followed.borrow().clone();
            if self.author(&log).is_some() {
                self.belongs.store(true, Ordering::Relaxed);
            }
            let after_leaving = if self.reach(&log).is_none() { self.reach_after_leaving(&log)? } else { None };
            let read = || {
                // Taken first, so that the log reaches the purge of any content that is found missing.
                let _settled = boards.settled();
                let log = followed.borrow().clone();
                let page =
                    self.reach(&log).or(after_leaving).map(|reach| self.read_page(&log, cursor.after..=reach, *room));
                page.transpose().map(|page| (log.tip().seq, page))
            };
            let (tip, page) = if log.tip().seq.0.saturating_sub(cursor.after.0) > QUICK_RECORDS {
                block_in_place(read)
            } else {
                read()
            }?;

            // In a cluster no lock does that: another relay may have purged meanwhile.
            let records = page.iter().flat_map(|page| &page.records);
            if cursor.after > tip
                || records.clone().any(|stamped| matches!(stamped.record.content, Content::Purged(by) if by > tip))
            {
                boards.freshen_now(&[cursor.board])?;
                if boards.log(cursor.board)?.is_some_and(|log| log.tip().seq > tip) {
                    continue;
                }
            }
            *room = room.saturating_sub(records.map(|stamped| stamped.record.size()).sum());
            return Ok(page);
        }
    }

    /// `span` runs from the last record that the device has to the last that it may have.
    fn read_page(&self, log: &Hosted, span: RangeInclusive<Seq>, mut room: usize) -> Result<Page, Error> {
        let (store, board, (after, reach)) = (&self.relay.boards.store, log.roster().board(), span.into_inner());
        let end: Position = match reach == log.tip().seq {
            true => log.tip().position(),
            false => store.get::<Stamped>(Key::Record(board, reach))?.ok_or(Error::Damaged)?.stamp.position(),
        };
        let mut records = Vec::new();
        if after < reach {
            let mut following: Box<dyn Iterator<Item = _>> = match log.recent(after.next()..=reach) {
                Some(recent) => Box::new(recent.map(Ok)),
                None => Box::new(store.records(board, after.next()..=reach)),
            };
            while let Some(stamped) = (room > 0).then(|| following.next()).flatten().transpose()? {
                room = room.saturating_sub(stamped.record.size());
                records.push(stamped);
            }
        }
        Ok(Page { end, records })
    }

    async fn append(&self, board: BoardId, records: Vec<Record>, same_keys_since: Option<Seq>) -> Result<(), Failure> {
        require((1..=limits::RECORDS_PER_APPEND).contains(&records.len()), Refusal::OverLimit)?;
        // Before any costly check, so that a stranger's append costs next to nothing.
        require(self.may_append(board, &records[0])?, Refusal::Denied)?;

        let long = records.len() as u64 > QUICK_RECORDS;
        let check = || records.into_iter().map(|record| self.check_own(record)).collect::<Result<Vec<_>, _>>();
        let records = if long { block_in_place(check) } else { check() }?;
        let purged = records.iter().map(|record| record.header().action.purged().len()).sum();
        check_purged(purged)?;
        self.check_room_for(board, &records)?;
        let count = records.len() as u64;
        self.relay.committer.submit(Work::Board(board, BoardWork::Append(records, same_keys_since))).await?;
        self.relay.metrics.records.inc_by(count);
        if purged > 0 { self.relay.delete_doomed_files().await } else { Ok(()) }
    }

    fn may_append(&self, board: BoardId, first: &Record) -> Result<bool, Failure> {
        if let Some(log) = self.relay.boards.log(board)? {
            return Ok(self.reach(&log) == Some(log.tip().seq));
        }
        Ok(match first.decode_header()?.action {
            Action::Create { home: true, .. } => {
                let mut invites = self.invites.iter().map(|(board, key)| self.is_open(*board, *key));
                self.knows_signup_token || invites.any(|open| open.is_ok_and(|open| open))
            }
            Action::Create { home: false, member, .. } => self.acts_for(member.first.member_id())?,
            _ => false,
        })
    }

    fn check_own(&self, record: Record) -> Result<Parsed, Failure> {
        require(record.content().is_some(), Violation::Censored.into())?;
        let mut record = Parsed::new(record)?;
        require(record.header().author == self.device, Refusal::Denied)?;
        record.check_signature(self.key)?;
        Ok(record)
    }

    fn home(&self, member: MemberId) -> Result<Option<Arc<Hosted>>, Error> {
        let boards = &self.relay.boards;
        let Some((_, home)) =
            boards.store.get::<(MemberId, BoardId)>(Key::Home(member))?.filter(|_| !self.is_banned(member))
        else {
            return Ok(None);
        };
        boards.freshen_now(&[home])?;
        boards.log(home)
    }

    /// Whether this is a live device on the member's home board.
    fn acts_for(&self, member: MemberId) -> Result<bool, Error> {
        let home = self.home(member)?;
        Ok(home.is_some_and(|home| {
            home.roster().live_device(self.device).is_some_and(|(_, device)| device.key == self.key)
        }))
    }
}

/// Each event that a purge names is read while other writes wait.
fn check_purged(events: usize) -> Result<(), Refusal> {
    require(events <= limits::PURGED_EVENTS, Refusal::OverLimit)
}

fn held(millis: u32) -> Duration {
    Duration::from_millis(millis.min(LONGEST_HOLD).into())
}

fn require(holds: bool, otherwise: Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(otherwise) }
}
