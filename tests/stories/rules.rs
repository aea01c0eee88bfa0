//! The admission function that the relay and the clients share, tried on records made by hand.

use hush_keys::EpochKey;
use hush_proto::Violation::*;
use hush_proto::{
    Action, BoardId, Change, Content, DeviceKeys, DeviceKind, Epoch, FileId, Head, Header, Link, Position, Role, Seq,
    Time, VerifyKey, Violation, limits,
};
use hush_tests::{Actor, Forge};

/// A board with an owner, a member and a reader.
pub fn board() -> (Forge, [Actor; 3]) {
    let owner = Actor::stranger();
    let mut forge = Forge::create(&owner, false);
    let (member, reader) = (forge.enrol(&owner, Role::Member), forge.enrol(&owner, Role::Reader));
    (forge, [owner, member, reader])
}

pub fn add(forge: &mut Forge, by: &Actor, kind: DeviceKind) -> Actor {
    let device = by.sibling();
    forge.carry(by, by.adds(&device, kind)).unwrap();
    device
}

pub fn agent(forge: &Forge, expires: Option<Time>) -> DeviceKind {
    DeviceKind::Agent { board: forge.board(), expires }
}

#[test]
fn every_field_of_a_header_is_checked() {
    let (mut forge, [owner, member, _]) = board();
    type Spoil = fn(&mut Header);
    let spoilers: [(Spoil, Violation); 9] = [
        (|header| header.version = 2, UnknownVersion(2)),
        (|header| header.board = BoardId([1; 32]), WrongBoard),
        (|header| header.prev = Link::ZERO, BrokenChain),
        (|header| header.seen.head = Head::ZERO, DifferentHistory),
        (|header| header.seen.seq.0 += 1, DifferentHistory),
        (|header| header.seen.seq.0 -= 1, DifferentHistory),
        (|header| header.epoch = Epoch(0), WrongEpoch),
        (|header| header.epoch = Epoch(2), WrongEpoch),
        (|header| header.files = vec![FileId::ZERO; limits::FILES_PER_RECORD + 1], Malformed),
    ];
    for (spoil, violation) in spoilers {
        let mut header = forge.header(&member, Action::Event);
        spoil(&mut header);
        assert_eq!(forge.take(member.sign(&header)), Err(violation));
    }
    assert_eq!(forge.take(owner.sign(&forge.header(&member, Action::Event))), Err(BadSignature));
    assert_eq!(
        forge.take(member.sign(&forge.header(&owner, Action::Remove { member: member.member }))),
        Err(BadSignature)
    );
    assert_eq!(forge.take(owner.create(false)), Err(WrongBoard));
    assert_eq!(forge.post(&Actor::stranger()), Err(NotOnRoster));

    let behind = Header { seen: forge.records[1].stamp.position(), ..forge.header(&member, Action::Event) };
    assert!(forge.take(member.sign(&behind)).is_ok());
    forge.time = Time(0);
    assert_eq!(forge.post(&member), Err(BadTime));
}

#[test]
fn a_device_s_last_signature_vouches_for_its_earlier_ones() {
    let (mut forge, [owner, member, _]) = board();
    let start = forge.records.len();
    for author in [&member, &owner, &member] {
        forge.post(author).unwrap();
    }
    assert!(Forge::verify(forge.board(), &forge.records).is_ok());
    for at in start..forge.records.len() {
        let mut records = forge.records.clone();
        records[at].record.signature.0[5] ^= 1;
        Forge::restamp(&mut records, Position::START);
        for end in at + 1..=records.len() {
            assert!(Forge::verify(forge.board(), &records[..end]).is_err(), "record {at} in a page of {end}");
        }
    }
}

#[test]
fn only_an_owner_s_person_device_governs() {
    let (mut forge, [owner, member, reader]) = board();
    let kind = agent(&forge, None);
    let owner_s_agent = add(&mut forge, &owner, kind);
    let (open, _) = forge.invite(&owner, Role::Member).unwrap();
    let event = forge.post(&owner).unwrap();
    let actions = [
        Action::Invite { key: Actor::stranger().secret.verify_key(), role: Role::Owner, expires: Time(9) },
        Action::CancelInvite { key: open.verify_key() },
        Action::SetRole { member: reader.member, role: Role::Owner },
        Action::Purge { events: vec![event] },
        Action::Remove { member: reader.member },
    ];
    for action in actions {
        for other in [&member, &owner_s_agent] {
            assert_eq!(forge.act(other, action.clone()), Err(NotAnOwner), "{}", action.name());
        }
        forge.act(&owner, action).unwrap();
    }
    assert_eq!(forge.act(&owner_s_agent, Action::Remove { member: owner.member }), Err(WrongDeviceKind));
    assert_eq!(forge.act(&owner, Action::Remove { member: owner.member }), Err(LastOwner));
    assert_eq!(forge.act(&owner, Action::SetRole { member: owner.member, role: Role::Member }), Err(LastOwner));
    assert!(forge.act(&member, Action::Remove { member: member.member }).is_ok());
    assert!(forge.act(&owner, Action::Remove { member: owner.member }).is_ok());
}

#[test]
fn a_departure_spends_the_epoch_until_someone_who_saw_it_rotates() {
    let (mut forge, [owner, member, reader]) = board();
    let (key, before) = (EpochKey::generate(), forge.log.tip().position());
    assert_eq!((forge.post(&reader), forge.rotate(&reader)), (Err(ReadOnly), Err(ReadOnly)));
    forge.act(&owner, Action::Remove { member: member.member }).unwrap();

    assert_eq!((forge.post(&owner), forge.post(&member)), (Err(WrongEpoch), Err(NotOnRoster)));
    assert_eq!(forge.act(&owner, forge.grant(&key, Epoch(1), &reader)), Err(WrongEpoch));
    assert_eq!(forge.invite(&owner, Role::Member).map(drop), Err(WrongEpoch));
    assert_eq!(
        forge.take(reader.sign(&Header { seen: before, ..forge.header(&reader, forge.rotation(&key)) })),
        Err(UnseenDeparture)
    );
    assert_eq!(
        forge.take(reader.sign(&Header { epoch: Epoch(3), ..forge.header(&reader, forge.rotation(&key)) })),
        Err(WrongEpoch)
    );

    forge.rotate(&reader).unwrap();
    assert_eq!(forge.act(&reader, forge.grant(&key, Epoch(2), &member)), Err(GrantToOutsider));
    assert_eq!(forge.act(&reader, forge.grant(&key, Epoch(3), &owner)), Err(Malformed));
    assert!(forge.act(&reader, forge.grant(&key, Epoch(2), &owner)).is_ok() && forge.post(&owner).is_ok());
}

#[test]
fn an_invite_admits_the_one_device_that_its_key_signed_for() {
    let (mut forge, [owner, member, _]) = board();
    let (newcomer, thief, invite) = (Actor::stranger(), Actor::stranger(), forge.invite(&owner, Role::Member).unwrap());
    let Action::Join { invite: key, proof, .. } = forge.joining(&newcomer, &invite) else { unreachable!() };
    assert_eq!(
        forge.act(&thief, Action::Join { invite: key, proof, member: thief.introduction(), short_key: None }),
        Err(BadSignature)
    );
    assert_eq!(forge.act(&member, forge.joining(&member, &invite)), Err(AlreadyMember));

    let mut later = Forge { time: Time(2_000_000), ..forge.clone() };
    assert_eq!(later.act(&newcomer, later.joining(&newcomer, &invite)), Err(InviteNotOpen));
    assert!(forge.act(&newcomer, forge.joining(&newcomer, &invite)).is_ok());
    assert_eq!(forge.act(&thief, forge.joining(&thief, &invite)), Err(InviteNotOpen));
}

#[test]
fn a_statement_counts_only_while_its_signer_is_live_and_revocation_is_for_good() {
    let (mut forge, [owner, member, _]) = board();
    let (stolen, accomplice) = (add(&mut forge, &owner, DeviceKind::Person), owner.sibling());
    let (prepared, invite) =
        (stolen.adds(&accomplice, DeviceKind::Person), forge.invite(&stolen, Role::Owner).unwrap());
    assert_eq!(forge.carry(&member, member.revokes(&stolen)).map(|_| forge.post(&stolen).is_ok()), Ok(true));
    assert_eq!(forge.carry(&member, owner.revokes(&stolen)), Err(StatementDoesNotCount));
    let forged = hush_proto::Statement { signer: owner.id, ..prepared.clone() };
    assert_eq!(forge.carry(&owner, forged), Err(BadSignature));

    forge.carry(&owner, owner.revokes(&stolen)).unwrap();
    assert_eq!((forge.post(&owner), forge.rotate(&stolen)), (Err(WrongEpoch), Err(NotOnRoster)));
    assert_eq!(forge.carry(&owner, prepared), Err(StatementDoesNotCount));
    assert_eq!(forge.carry(&owner, owner.revokes(&stolen)), Err(StatementDoesNotCount));
    assert_eq!(Vec::from_iter(forge.log.roster().member(owner.member).unwrap().devices.revoked()), [stolen.id]);
    assert_eq!(forge.carry(&owner, owner.adds(&stolen, DeviceKind::Person)), Err(StatementDoesNotCount));
    let guest = Actor::stranger();
    assert_eq!(forge.act(&guest, forge.joining(&guest, &invite)), Err(InviteNotOpen));
    assert!(forge.carry(&owner, owner.adds(&accomplice, DeviceKind::Person)).is_ok());
}

#[test]
fn keys_that_anyone_could_sign_for_or_no_one_could_wrap_to_are_refused() {
    let (mut forge, [owner, ..]) = board();
    let good = owner.sibling().secret.public();
    let mut out_of_range = good.clone();
    out_of_range.wrap.0[..3].fill(0xff);
    let mut identity = VerifyKey::ZERO;
    identity.0[0] = 1;
    let add = |keys| owner.states(Change::Add { keys, kind: DeviceKind::Person });
    for bad in [out_of_range, DeviceKeys { verify: identity, ..good.clone() }] {
        assert_eq!(forge.carry(&owner, add(bad)), Err(BadKey));
    }
    assert!(forge.carry(&owner, add(good)).is_ok());
}

#[test]
fn an_agent_device_writes_on_its_board_until_it_expires_and_adds_no_one() {
    let (mut forge, [owner, ..]) = board();
    let elsewhere = DeviceKind::Agent { board: BoardId([1; 32]), expires: None };
    assert_eq!(forge.carry(&owner, owner.adds(&owner.sibling(), elsewhere)), Err(StatementDoesNotCount));
    let kind = agent(&forge, Some(Time(100)));
    let runner = add(&mut forge, &owner, kind);
    assert!(forge.post(&runner).is_ok());
    for statement in
        [runner.adds(&owner.sibling(), DeviceKind::Person), runner.adds(&owner.sibling(), kind), runner.revokes(&owner)]
    {
        assert_eq!(forge.carry(&runner, statement), Err(StatementDoesNotCount));
    }

    let last = forge.log.tip().seq;
    forge.time = Time(100);
    assert_eq!((forge.post(&runner), forge.post(&owner)), (Err(NotOnRoster), Err(WrongEpoch)));
    forge.rotate(&owner).unwrap();
    assert_eq!(forge.log.roster().device(runner.id).unwrap().1.out, Some(last));
    assert_eq!(forge.act(&owner, forge.grant(&EpochKey::generate(), Epoch(2), &runner)), Err(GrantToOutsider));
    assert!(forge.post(&owner).is_ok());
}

#[test]
fn the_recovery_device_overrides_a_thief_and_only_it_replaces_itself() {
    let (mut forge, [_, member, _]) = board();
    let recovery = add(&mut forge, &member, DeviceKind::Recovery);
    let (thief, fresh) = (add(&mut forge, &member, DeviceKind::Person), member.sibling());
    let reset = |by: &Actor, number| by.states(Change::Reset { number, keep: vec![fresh.secret.public()] });
    for statement in [thief.revokes(&recovery), thief.adds(&member.sibling(), DeviceKind::Recovery), reset(&thief, 1)] {
        assert_eq!(forge.carry(&thief, statement), Err(StatementDoesNotCount));
    }
    forge.act(&thief, Action::Devices { statements: vec![thief.revokes(&member), thief.revokes(&fresh)] }).unwrap();

    forge.carry(&recovery, reset(&recovery, 1)).unwrap();
    assert_eq!(forge.carry(&recovery, reset(&recovery, 1)), Err(StatementDoesNotCount));
    assert_eq!(forge.rotate(&thief), Err(NotOnRoster));
    assert!(forge.rotate(&fresh).is_ok() && forge.post(&fresh).is_ok());
    assert_eq!(forge.post(&recovery), Err(WrongDeviceKind));
    add(&mut forge, &recovery, DeviceKind::Recovery);
    assert_eq!(forge.rotate(&recovery), Err(NotOnRoster));
}

#[test]
fn a_home_board_takes_no_invite_and_no_agent() {
    let owner = Actor::stranger();
    let mut home = Forge::create(&owner, true);
    assert_eq!(home.invite(&owner, Role::Member).map(drop), Err(HomeBoard));
    assert_eq!(home.carry(&owner, owner.adds(&owner.sibling(), agent(&home, None))), Err(HomeBoard));
    assert_eq!(home.act(&owner, Action::Remove { member: owner.member }), Err(HomeBoard));
    let event = home.post(&owner).unwrap();
    assert_eq!(home.act(&owner, Action::Purge { events: vec![event] }), Err(HomeBoard));
    add(&mut home, &owner, DeviceKind::Person);
}

#[test]
fn content_may_be_missing_only_where_a_purge_accounts_for_it() {
    let (mut forge, [_, member, _]) = board();
    let [purged, kept] = [(); 2].map(|()| forge.post(&member).unwrap());
    assert_eq!(forge.act(&member, Action::Purge { events: vec![Seq(1)] }), Err(NotAnEvent));
    let purge = forge.act(&member, Action::Purge { events: vec![purged] }).unwrap();

    let without = |event: Seq, by: Seq| {
        let mut records = forge.records.clone();
        records[event.0 as usize - 1].record.content = Content::Purged(by);
        Forge::verify(forge.board(), &records).and_then(|forge| forge.log.check_complete())
    };
    assert_eq!(without(purged, purge), Ok(()));
    for (event, by) in [(kept, purge), (purged, kept), (purged, purged), (purged, purge.next()), (Seq(3), purge)] {
        assert!(without(event, by).is_err(), "{event} by {by}");
    }
    // A purge that cannot come any more is refused at once, and not only at the end of the log.
    for by in [purged, kept] {
        forge.records[kept.0 as usize - 1].record.content = Content::Purged(by);
        assert_eq!(Forge::verify(forge.board(), &forge.records).map(drop), Err(Censored));
    }
}

#[test]
fn a_person_purges_all_of_their_devices_events_and_an_agent_device_only_its_own() {
    let (mut forge, [_, member, _]) = board();
    let kind = agent(&forge, None);
    let runner = add(&mut forge, &member, kind);
    let [persons, first, second] = [&member, &runner, &runner].map(|by| forge.post(by).unwrap());
    let mut purge = |by, event| forge.act(by, Action::Purge { events: vec![event] }).map(drop);
    assert_eq!(
        [purge(&runner, persons), purge(&runner, first), purge(&member, second)],
        [Err(NotAnOwner), Ok(()), Ok(())]
    );
}

#[test]
fn an_author_may_have_seen_nothing_but_not_another_history() {
    let (mut forge, [owner, ..]) = board();
    let mut post = |seen| forge.take(owner.sign(&Header { seen, ..forge.header(&owner, Action::Event) })).map(drop);
    assert_eq!(
        [post(Position { seq: Seq(1), head: Head::ZERO }), post(Position::START)],
        [Err(DifferentHistory), Ok(())]
    );
}
