//! Adding a device: its request, a member's approval, and the answer.

use std::time::Duration;

use hush_board::Label;
use hush_board::home::Note;
use hush_keys::{Answer, Code, LoginRequest};
use hush_proto::link::LinkKind;
use hush_proto::wire::{Request, Response};
use hush_proto::{Change, DeviceKind, MemberId};

use crate::client::new_op;
use crate::setup::Newcomer;
use crate::store::{Board, Class, Setting};
use crate::sync::Intent;
use crate::{AgentScope, Client, DeviceView, Error, NewDevice, Options, Result};

/// A request that matches the code that a person typed.
pub struct LoginReview {
    request: LoginRequest,
    /// What the device calls itself.
    pub name: Label,
    pub id: String,
    /// The boards that it would be given, if it asks to be an agent device.
    pub only: Option<Vec<String>>,
    scope: AgentScope,
}

fn login_request(request: &LoginRequest, hold: u32) -> Request {
    Request::Login { member: request.member, slot: request.code().slot(), request: request.encrypt(), hold }
}

impl Client {
    /// Asks to be a further device of the member at `address`. [`Self::login_code`] gives the code
    /// to approve. Running it again resumes.
    pub fn login(options: Options, address: &str, agent: bool, device: &NewDevice) -> Result<Self> {
        let (relay, member) = LinkKind::Member.decode::<32>(address)?;
        let member = MemberId(*member);
        let options = match Self::existing(options)? {
            Ok(mut client) => {
                client.check_relay(&relay)?;
                if client.me.member != member {
                    return Err(Error::AlreadySetUp(client.home.path().into()));
                }
                return match client.prepare_write(true) {
                    Ok(()) | Err(Error::NotApproved { .. }) => Ok(client),
                    Err(error) => Err(error),
                };
            }
            Err(options) => options,
        };
        let newcomer = Newcomer::new(&relay, Some(member), device);
        let request =
            LoginRequest::new(member, newcomer.secret.public(), agent, newcomer.me.device_name.as_str().into());
        newcomer.knock(&options, |_| Ok(login_request(&request, 0)))?;
        newcomer.settle(options, |client| client.store.set(Setting::Login, &request).map(|()| None))
    }

    /// The code to type on an approved device, until this one is approved.
    pub fn login_code(&self) -> Result<Option<String>> {
        Ok(self.store.setting::<LoginRequest>(Setting::Login)?.map(|request| request.code().spell()))
    }

    pub fn await_approval(&mut self, timeout: Option<Duration>) -> Result<()> {
        self.until(timeout, |client| Ok(client.login_code()?.is_none().then_some(())))
    }

    pub(crate) fn check_approved(&self) -> Result<()> {
        self.login_code()?.map_or(Ok(()), |code| Err(Error::NotApproved { code }))
    }

    /// Takes the answer to this device's request, waiting up to `hold` milliseconds for it. Says
    /// whether the device has only now learnt of its boards.
    pub(crate) fn finish_login(&mut self, hold: u32) -> Result<bool> {
        let Some(request) = self.store.setting::<LoginRequest>(Setting::Login)? else {
            // Another process may have taken the answer.
            if self.me.home.is_some() {
                return Ok(false);
            }
            self.me = self.store.setting(Setting::Identity)?.ok_or(Error::DamagedStore)?;
            return Ok(self.me.home.is_some());
        };
        let sealed = match self.ask_relay(&login_request(&request, hold))? {
            Response::Answer(Some(sealed)) => sealed,
            Response::Answer(None) => return Err(Error::NotApproved { code: request.code().spell() }),
            _ => return Err(Error::Garbled),
        };
        let answer = Answer::open(sealed, &request, &self.secret).map_err(|_| Error::ForgedLogin)?;
        self.me.home = answer.home;
        self.store.write(|| {
            answer.pins.iter().try_for_each(|(board, pin)| self.store.list_board(*board, *pin))?;
            self.store.set(Setting::Identity, &self.me)?;
            self.store.unset(Setting::Login)
        })?;
        Ok(true)
    }

    /// Fetches the request that a code names, so that the person can see what they would approve.
    pub fn review_login(&mut self, code: &str, scope: AgentScope) -> Result<LoginReview> {
        self.check_person("approve a device")?;
        let code = Code::parse(code)?;
        self.prepare_write(true)?;
        let Response::LoginRequest(encrypted) =
            self.ask_relay(&Request::ReadLogin { member: self.me.member, slot: code.slot() })?
        else {
            return Err(Error::Garbled);
        };
        let request = LoginRequest::decrypt(&code, &encrypted).ok().filter(|request| request.member == self.me.member);
        let request = request.ok_or(Error::ForgedLogin)?;
        if !request.agent && (!scope.boards.is_empty() || scope.life.is_some()) {
            return Err(Error::NotAnAgentRequest);
        }
        let only = request
            .agent
            .then(|| self.scoped_boards(&scope))
            .transpose()?
            .map(|boards| boards.iter().map(Board::title).collect());
        Ok(LoginReview { name: request.name.parse()?, id: format!("{:.12}", request.device()), only, scope, request })
    }

    /// Adds the device to its boards, grants it their keys, and answers it.
    pub fn approve(&mut self, LoginReview { request, name, scope, .. }: LoginReview) -> Result<DeviceView> {
        self.prepare_write(true)?;
        let (device, home) = (request.device(), self.home_board()?.ok_or(Error::DamagedStore)?);
        home.check_running()?;
        let (mut steps, only) = if request.agent {
            let boards = self.scoped_boards(&scope)?;
            (
                self.agent_steps(&request.keys, &name, &boards, scope.life)?,
                Some(boards.iter().map(|board| board.id).collect()),
            )
        } else {
            let add = self.state(Change::Add { keys: request.keys.clone(), kind: DeviceKind::Person });
            (vec![self.note(&Note::Device { id: device, name })?, (home.no, new_op(), Intent::State(add))], None)
        };
        steps.push((home.no, new_op(), Intent::Answer { request, only }));
        self.submit("the approval of a device", steps)?;
        self.device_view(device)
    }

    /// Sends the answers that the outbox holds, once their devices are on the boards.
    pub(crate) fn answer_logins(&mut self) -> Result<()> {
        for queued in self.store.all_queued(Class::Answer)? {
            let Intent::Answer { request, only } = &queued.intent else { continue };
            if self.store.job_size(queued.job)? > 1 || self.is_revoked()? {
                continue;
            }
            let given = |board: &Board| {
                only.as_ref().map_or(self.is_home(board) || board.listed && board.abandoned_by.is_none(), |only| {
                    only.contains(&board.id)
                })
            };
            let pins = self
                .store
                .boards()?
                .into_iter()
                .filter(given)
                .map(|board| (board.id, board.log.tip().position()))
                .collect();
            let home = self.me.home.filter(|_| only.is_none());
            let answer = Answer { member: self.store.introduction()?, signer: self.me.device, home, pins };
            let answer = answer.seal(request, &self.secret)?;
            match self.ask_relay(&Request::AnswerLogin { member: self.me.member, slot: request.code().slot(), answer })
            {
                Ok(_) => self.store.dequeue(queued.board, queued.op)?,
                Err(refused @ Error::Refused(_)) => drop(self.troubles.insert(queued.board, refused)),
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
