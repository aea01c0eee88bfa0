//! Members and devices that act at random, through crashes, lost replies, copied homes and offline spells.
//!
//! `HUSH_SEEDS=0..10000` picks the seeds. A seed fixes the steps; keys and timing differ from run to run.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use hush_proto::wire::Request;
use hush_proto::{Action, BoardId, Change, DeviceId, MemberId};
use hush_sdk::{AgentScope, Client, NewDevice, NewPost, Options, Outcome, Protection, Result, Role};
use hush_tests::{Actor, Device, Forge, Loot, Team, Wire};

const STEPS: usize = 30;
const SEEDS_PER_RELAY: usize = 10;

#[test]
fn every_device_converges_on_each_acknowledged_write_and_no_other_can_read() {
    let seeds = crate::seeds("0..10");
    let (mut failed, mut departed) = (Vec::new(), 0);
    for seeds in seeds.chunks(SEEDS_PER_RELAY) {
        let team = Team::empty();
        for &seed in seeds {
            match catch_unwind(AssertUnwindSafe(|| World::new(&team, seed).run())) {
                Ok(count) => departed += count,
                Err(_) => failed.push(seed),
            }
        }
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    assert!(departed > 0 || seeds.len() < SEEDS_PER_RELAY, "no device ever left");
}

#[derive(Clone)]
struct Home {
    device: Device,
    handle: String,
    member: MemberId,
    id: DeviceId,
}

struct World<'a> {
    team: &'a Team,
    seed: u64,
    random: fastrand::Rng,
    board: BoardId,
    /// The first is the owner's, and is never put out.
    homes: Vec<Home>,
    /// Each text, the home that wrote it, and whether it was acknowledged rather than saved.
    posts: Vec<(String, usize, bool)>,
    /// Devices whose removal or revocation was acknowledged.
    gone: HashSet<DeviceId>,
}

fn new_device() -> NewDevice {
    NewDevice { name: None, protection: Some(Protection::File) }
}

impl<'a> World<'a> {
    fn new(team: &'a Team, seed: u64) -> Self {
        team.tap.behave();
        let (random, board) = (fastrand::Rng::with_seed(seed), BoardId::ZERO);
        let mut world = Self { team, seed, random, board, homes: Vec::new(), posts: Vec::new(), gone: HashSet::new() };
        let device = world.next_device();
        let mut owner =
            Client::init(Options::in_home(&device.home), "m0".parse().unwrap(), &team.signup, &new_device()).unwrap();
        world.board = owner.create("ops".parse().unwrap(), None).unwrap().id;
        world.add_member(device, "m0".into());
        world
    }

    fn run(mut self) -> usize {
        self.invite();
        for step in 0..STEPS {
            let (at, other) = (self.random.usize(..self.homes.len()), self.random.usize(1..self.homes.len()));
            match self.random.u8(..100) {
                0..10 => self.invite(),
                10..22 => self.approve(at),
                22..27 => {
                    let device = self.homes[at].device.copy_to(&self.next_device().home);
                    self.homes.push(Home { device, ..self.homes[at].clone() });
                }
                27..32 => self.remove(at, other),
                32..42 => self.revoke(other),
                42..48 => drop(self.in_any_weather(at, Client::rotate)),
                48..57 => drop(self.in_any_weather(at, Client::sync)),
                57 => (self.team.kill_relay(), self.team.start_relay()).1,
                _ => self.post(at, format!("step {step}")),
            }
        }
        self.check()
    }

    fn next_device(&self) -> Device {
        self.team.device(&format!("{}-{}", self.seed, self.homes.len()))
    }

    fn add_member(&mut self, device: Device, handle: String) {
        let Actor { member, id, .. } = Actor::of(&device);
        self.homes.push(Home { device, handle, member, id });
    }

    fn open(&self, at: usize, offline: bool) -> Client {
        let board = Some(self.board.to_string());
        Client::open(Options { offline, board, ..Options::in_home(&self.homes[at].device.home) }).unwrap()
    }

    /// Acts online, offline, or until the client dies at some request, before or after the relay takes it.
    fn in_any_weather<T>(&mut self, at: usize, act: impl FnOnce(&mut Client) -> Result<T>) -> Result<T, Outcome> {
        let (weather, fatal, requests) = (self.random.u8(..10), self.random.usize(..4), AtomicUsize::new(0));
        self.team.tap.misbehave(move |request: Request, forward| {
            match (weather, requests.fetch_add(1, Ordering::SeqCst).cmp(&fatal)) {
                (0 | 1, std::cmp::Ordering::Equal) => forward(&request).and(None),
                (1 | 2, std::cmp::Ordering::Equal | std::cmp::Ordering::Greater) => None,
                _ => forward(&request),
            }
        });
        let result = act(&mut self.open(at, weather == 3 || weather == 4));
        self.team.tap.behave();
        expected(result)
    }

    fn invite(&mut self) {
        let (device, handle) = (self.next_device(), format!("m{}", self.homes.len()));
        let role = if self.random.u8(..5) == 0 { Role::Reader } else { Role::Member };
        let invitation = self.open(0, false).invite(handle.parse().unwrap(), role, Duration::from_secs(3600)).unwrap();
        Client::join(Options::in_home(&device.home), &invitation.link.encode(), &new_device()).unwrap();
        self.add_member(device, handle);
    }

    fn approve(&mut self, at: usize) {
        let (device, address) = (self.next_device(), self.open(at, true).status().unwrap().address);
        let mut newcomer = Client::login(Options::in_home(&device.home), &address, false, &new_device()).unwrap();
        let code = newcomer.login_code().unwrap().unwrap();
        let _ = self.in_any_weather(at, |client| {
            let review = client.review_login(&code, AgentScope::default())?;
            client.approve(review)
        });
        let id = newcomer.status().unwrap().device.id;
        self.homes.push(Home { device, id, ..self.homes[at].clone() });
    }

    /// Has the owner remove a member, or the member leave.
    fn remove(&mut self, at: usize, whom: usize) {
        let Home { handle, member, .. } = self.homes[whom].clone();
        let result = match () {
            () if member == self.homes[0].member => return,
            () if member == self.homes[at].member => {
                self.in_any_weather(at, |client| client.plan_leaving().and_then(|leaving| client.leave(&leaving)))
            }
            () => self.in_any_weather(0, |client| {
                client.plan_removal(&handle, false).and_then(|departure| client.depart(&departure))
            }),
        };
        self.gone.extend(self.homes.iter().filter(|home| result.is_ok() && home.member == member).map(|home| home.id));
    }

    fn revoke(&mut self, whom: usize) {
        let Home { member, id, .. } = self.homes[whom];
        let siblings = (0..self.homes.len()).filter(|at| self.homes[*at].member == member && self.homes[*at].id != id);
        let Some(at) = self.random.choice(siblings.collect::<Vec<_>>()).filter(|_| id != self.homes[0].id) else {
            return;
        };
        let result = self.in_any_weather(at, |client| {
            let device = client.device_to_revoke(&id.to_string())?;
            client.revoke(&device)?.check_complete()
        });
        self.gone.extend(result.ok().map(|()| id));
    }

    fn post(&mut self, at: usize, text: String) {
        match self.in_any_weather(at, |client| client.post(NewPost { text: text.clone(), ..NewPost::default() })) {
            Ok(_) => self.posts.push((text, at, true)),
            Err(Outcome::Saved) => self.posts.push((text, at, false)),
            Err(_) => {}
        }
    }

    /// Lets everything settle, checks the promises, and says how many devices were put out.
    fn check(mut self) -> usize {
        let mut clients: Vec<_> = (0..self.homes.len()).map(|at| self.open(at, false)).collect();
        // Enough for a saved approval, then the new device's own saved work, then the keys that follow from it.
        (0..3).for_each(|_| clients.iter_mut().for_each(|client| drop(expected(client.sync()))));
        clients[0].post(NewPost { text: "last".into(), ..NewPost::default() }).unwrap();
        self.posts.push(("last".into(), 0, true));

        let log = Wire::open(&self.team.tap.url, &Actor::of(&self.homes[0].device)).fetch(self.board).unwrap();
        let history = |client: &mut Client| -> Vec<_> {
            let entries = client.log(None, None).unwrap().map(Result::unwrap);
            entries.map(|entry| (entry.seq, entry.author, entry.text.expect("every entry is readable"))).collect()
        };
        let (agreed, mut departed) = (history(&mut clients[0]), 0);
        let mut live = HashSet::new();
        for (at, (home, client)) in self.homes.iter().zip(&mut clients).enumerate() {
            let keys = Loot::gather(&home.device, std::slice::from_ref(&log.records)).keys;
            match stay(&log, home) {
                Stay::Live => {
                    assert!(!self.gone.contains(&home.id), "home {at} was put out, and is still there");
                    assert_eq!(history(client), agreed, "home {at}");
                    live.insert(at);
                }
                Stay::Never => assert!(keys.is_empty(), "home {at} was never on the board"),
                Stay::Until(end) => {
                    for header in log.records[end..].iter().map(|stamped| stamped.record.decode_header().unwrap()) {
                        let hides = header.action.has_parts() || matches!(header.action, Action::Rotate { .. });
                        assert!(!hides || !keys.contains_key(&(self.board, header.epoch)), "home {at} reads on");
                    }
                    departed += 1;
                }
            }
        }

        let mut due = 0;
        for (text, at, acknowledged) in &self.posts {
            let authors: Vec<_> = agreed.iter().filter(|entry| entry.2 == *text).map(|entry| &entry.1).collect();
            // What a reader, or a device that has since gone, saved is never sent.
            let writes =
                log.log.roster().member(self.homes[*at].member).is_some_and(|member| member.role != Role::Reader);
            if *acknowledged || live.contains(at) && writes || !authors.is_empty() {
                assert_eq!(authors, [&self.homes[*at].handle], "{text}");
                due += 1;
            }
        }
        assert_eq!(agreed.len(), due, "something that was refused is on the board");
        departed
    }
}

enum Stay {
    Never,
    Live,
    /// The number of records up to the one that put it out.
    Until(usize),
}

/// Reads a device's standing off the log, without the roster's help.
fn stay(log: &Forge, home: &Home) -> Stay {
    let mut stay = Stay::Never;
    for (stamped, count) in log.records.iter().zip(1..) {
        let statements = match stamped.record.decode_header().unwrap().action {
            Action::Remove { member } if member == home.member && matches!(stay, Stay::Live) => {
                return Stay::Until(count);
            }
            Action::Create { member, .. } | Action::Join { member, .. } => {
                if member.first.device_id(home.member) == home.id {
                    stay = Stay::Live;
                }
                member.statements
            }
            Action::Devices { statements } => statements,
            _ => continue,
        };
        for statement in statements {
            match statement.change {
                Change::Add { keys, .. } if keys.device_id(home.member) == home.id => stay = Stay::Live,
                Change::Revoke { device } if device == home.id && matches!(stay, Stay::Live) => {
                    return Stay::Until(count);
                }
                _ => {}
            }
        }
    }
    stay
}

/// An honest relay is never accused, and nothing fails for a reason that the steps do not give.
#[track_caller]
fn expected<T>(result: Result<T>) -> Result<T, Outcome> {
    result.map_err(|error| {
        let advice = error.advice();
        let unknown_as_yet = ["no_such_member", "no_such_device", "no_such_board"].contains(&advice.code);
        assert!(
            unknown_as_yet || ![Outcome::Misbehaved, Outcome::Failed].contains(&advice.outcome),
            "{}: {error}",
            advice.code
        );
        advice.outcome
    })
}
