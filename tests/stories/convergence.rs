//! A device that follows random events one by one has the state of one that syncs them all at the end.
//!
//! The events come from modified clients, so many break the rules. `HUSH_SEEDS=0..1000` picks the seeds.

use std::collections::BTreeSet;

use fastrand::Rng;
use hush_board::{
    Act, Addressee, Byline, Event, Fields, Kind, OpId, Post, PostType, Posting, Priority, Reaction, Ref, Status,
    Unique, Verdict, Who,
};
use hush_proto::{Action, MemberId, Seq};
use hush_sdk::{Client, Options};
use hush_tests::{Device, Insider, Team};

use crate::{first_board, seeds};

const EVENTS: usize = 250;
/// All that a replay builds again, and the index's words.
const STATE: [&str; 11] = [
    "entries",
    "work",
    "revisions",
    "acts",
    "dependents",
    "marks",
    "losses",
    "sessions",
    "mail",
    "reactions",
    "indexed",
];

#[test]
fn following_and_syncing_at_the_end_come_to_the_same_state() {
    let mut met = BTreeSet::new();
    for seed in seeds("0..6") {
        let (team, members) = Team::with(["ana", "ben", "cy"]);
        let [follower, late] = ["follower", "late"].map(|name| team.add_device(&members[1], name));
        let board = first_board(&late);
        let mut insiders = members.each_ref().map(|member| Insider::new(&team, member, board));
        let mut world = World {
            random: Rng::with_seed(seed),
            members: insiders.each_ref().map(|one| one.actor.member),
            sent: Vec::new(),
        };

        let mut following = Client::open(Options::in_home(&follower.home)).unwrap();
        for _ in 0..EVENTS {
            world.step(&mut insiders);
            following.sync().unwrap();
        }
        drop(following);
        let export = late.run(&["export"]).ok();
        assert_eq!(follower.run(&["export"]).ok().text(), export.text(), "seed {seed}");
        for table in STATE {
            assert_eq!(rows(&follower, table), rows(&late, table), "seed {seed}, {table}");
        }
        met.extend(export.text().split('"').map(String::from));
    }
    for word in [
        "purged",
        "retracted",
        "superseded",
        "resolved",
        "disputed",
        "verified",
        "stale",
        "doing",
        "done",
        "landed",
        "edited",
    ] {
        assert!(met.contains(word), "no entry was ever {word}");
    }
}

fn rows(device: &Device, table: &str) -> Vec<String> {
    let store = device.store();
    store.execute_batch("CREATE VIRTUAL TABLE temp.indexed USING fts5vocab (main, words, instance)").unwrap();
    let mut statement = store.prepare(&format!("SELECT * FROM {table} ORDER BY 1, 2")).unwrap();
    statement.query_map([], |row| Ok(format!("{row:?}"))).unwrap().map(Result::unwrap).collect()
}

struct World {
    random: Rng,
    members: [MemberId; 3],
    /// Each event, its author, and the type that it was posted as.
    sent: Vec<(Seq, usize, Option<PostType>)>,
}

impl World {
    fn step(&mut self, insiders: &mut [Insider; 3]) {
        let author = self.random.usize(..3);
        let insider = &mut insiders[author];
        let purgeable: Vec<_> =
            self.sent.iter().filter(|(_, by, _)| author == 0 || *by == author).map(|(seq, ..)| *seq).collect();
        let roll = self.random.u8(..100);
        if roll < 10 && !purgeable.is_empty() {
            let events =
                (0..self.random.usize(1..3)).map(|_| purgeable[self.random.usize(..purgeable.len())]).collect();
            insider.append(Action::Purge { events });
            return;
        }

        let (kind, by) =
            (self.kind(), Byline { device: "laptop".parse().ok(), session: self.maybe(|_| "scout".parse().unwrap()) });
        let posted = if let Kind::Post(posting) = &kind { Some(posting.post_type) } else { None };
        // Few enough ids that some operations are repeated.
        let op = OpId(self.random.u128(..8 * EVENTS as u128).to_be_bytes());
        let seq = match (roll, &kind) {
            (10, _) => insider.append(Action::Event),
            (11..14, _) => insider.write(&Event::encode(op, kind, &by, &"not a post")),
            (_, Kind::React { .. }) => insider.write(&Event::encode(op, kind, &by, &"👍".parse::<Reaction>().unwrap())),
            _ => insider.write(&Event::encode(op, kind, &by, &self.post())),
        };
        self.sent.push((seq, author, posted));
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.random.u8(..4) == 0).then(|| make(self))
    }

    fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.random.usize(..among.len())]
    }

    /// Mostly a recent entry of one of these types, or with none, any event.
    fn target(&mut self, of: &[PostType]) -> Seq {
        let any = of.is_empty() || self.random.u8(..8) == 0;
        let fitting =
            self.sent.iter().rev().filter(|(.., posted)| any || posted.is_some_and(|posted| of.contains(&posted)));
        let fitting: Vec<_> = fitting.take(if any { 30 } else { 3 }).map(|(seq, ..)| *seq).collect();
        self.random.choice(fitting).unwrap_or(Seq(1))
    }

    fn post(&mut self) -> Post {
        let to = self.maybe(|world| Addressee { member: Some(world.pick(&world.members.clone())), session: None });
        let text = format!("word{}\n- [ ] #{}", self.random.u8(..20), self.target(&[PostType::Task]));
        Post { title: Some(format!("name{}", self.random.u8(..4))), text, to: Vec::from_iter(to), ..Post::default() }
    }

    fn fields(&mut self) -> Fields {
        Fields {
            status: self.maybe(|world| world.pick(&Status::OF_TASKS)),
            priority: self.maybe(|_| Priority::P0),
            assignee: self.maybe(|world| Some(Who(world.pick(&world.members.clone()), None))),
            due: None,
            parent: self.maybe(|world| Some(Ref::Seq(world.target(&[PostType::Task])))),
        }
    }

    fn act(&mut self) -> (Seq, Act) {
        use PostType::{Change, Claim, Document, Handoff, Question, Task};
        let judge =
            |world: &mut Self, verdicts: &[Verdict]| Act::Judge(world.pick(verdicts), world.pick(&[1, 1, 1, 2]));
        let (of, act): (&[PostType], _) = match self.random.u8(..12) {
            0 | 1 => (&[Task], Act::Update(self.fields())),
            2 | 3 => (&[Task, Question], Act::Take(30)),
            4 => (&[Task, Question], [Act::Renew, Act::Release, Act::Finish][self.random.usize(..3)].clone()),
            5 => (&[Document], if self.random.bool() { Act::Pin } else { Act::Unpin }),
            6 => (&[Claim], if self.random.bool() { Act::Evidence } else { Act::Check }),
            7..10 => (&[Claim], judge(self, &[Verdict::Verify, Verdict::Dispute])),
            10 => (&[Change], judge(self, &[Verdict::Approve, Verdict::RequestChanges])),
            _ => (&[Handoff], judge(self, &[Verdict::Landed, Verdict::Failed])),
        };
        (self.target(of), act)
    }

    fn kind(&mut self) -> Kind {
        use PostType::{Claim, Config, Decision, Document, Question, Task};
        let at = |world: &mut Self, of: &[PostType]| Ref::Seq(world.target(of));
        match self.random.u8(..100) {
            0..35 => {
                let post_type = self.pick(&[&PostType::ALL[..], &[Claim, Task, Document]].concat());
                Kind::from(Posting {
                    reply: self.maybe(|world| at(world, &[])),
                    takes: self.random.bool(),
                    resolves: self.maybe(|world| at(world, &[Question])),
                    supersedes: self.maybe(|world| at(world, &[Decision])),
                    depends_on: (0..self.random.u8(..3)).map(|_| at(self, &[Claim, Decision, Task])).collect(),
                    set: if post_type == Task { self.fields() } else { Fields::default() },
                    unique: self.maybe(|world| Unique(0, world.target(&[]))),
                    quiet: self.maybe(|_| ()).is_some(),
                    ..Posting::of(post_type)
                })
            }
            35..58 => {
                let (target, act) = self.act();
                Posting { reply: Some(Ref::Seq(target)), act: Some(act), ..Posting::default() }.into()
            }
            58..68 => {
                let (target, act) = self.act();
                Kind::Act { target, act }
            }
            68..86 => {
                Kind::Revise { target: self.target(&[Task, Document, Config]), base: self.pick(&[1, 1, 2, 2, 3]) }
            }
            86..92 => Kind::Edit { target: self.target(&[]) },
            92..96 => Kind::Retract { target: self.target(&[]) },
            96..99 => Kind::React { target: self.target(&[]) },
            _ => Kind::Unreact { target: self.target(&[]) },
        }
    }
}
