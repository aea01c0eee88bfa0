//! Admission at its edges: malformed actions, and the limits of a roster.

use hush_keys::{EpochKey, random};
use hush_proto::Violation::*;
use hush_proto::{
    Action, BackLink, BoardId, Change, Content, DeviceId, DeviceKeys, DeviceKind, Epoch, FileId, Header, Introduction,
    Parsed, Role, Seq, Statement, Time, Unsigned, VerifyKey, Wrap, WrapKey, limits,
};
use hush_tests::{Actor, Forge};

use crate::rules::{add, agent, board};

fn weak_key() -> VerifyKey {
    VerifyKey(std::array::from_fn(|at| u8::from(at == 0)))
}

/// Sound keys, each for a different device, that take no time to make.
fn many_keys(count: usize) -> Vec<DeviceKeys> {
    let model = Actor::stranger().secret.public();
    let vary = |_| DeviceKeys {
        wrap: WrapKey([&model.wrap.0[..WrapKey::LEN - 16], &random::<16>()].concat()),
        ..model.clone()
    };
    (0..count).map(vary).collect()
}

fn adding(by: &Actor, kind: DeviceKind, count: usize) -> Vec<Statement> {
    many_keys(count).into_iter().map(|keys| by.states(Change::Add { keys, kind })).collect()
}

#[test]
fn a_malformed_action_is_refused_and_its_sound_twin_is_not() {
    let (mut forge, [owner, member, _]) = board();
    let (open, event) = (forge.invite(&owner, Role::Member).unwrap().0.verify_key(), forge.post(&owner).unwrap());
    let (fresh, nobody) = (Actor::stranger().secret.public(), Actor::stranger().member);
    let invite = |key, expires| Action::Invite { key, role: Role::Member, expires };
    let grant = |ids: &[DeviceId], length| Action::Grant {
        epoch: Epoch(1),
        wraps: ids.iter().map(|id| (*id, Wrap(vec![0; length]))).collect(),
    };
    let (low, high) = (owner.id.min(member.id), owner.id.max(member.id));
    let need = |epoch, count| Action::NeedKey { epochs: vec![Epoch(epoch); count] };
    let purge = |count| Action::Purge { events: vec![event; count] };
    let rotate = |epoch| {
        let Action::Rotate { commitment, .. } = forge.rotation(&EpochKey::generate()) else { unreachable!() };
        Action::Rotate { commitment, earlier: vec![BackLink { epoch: Epoch(epoch), key: [0; 48] }] }
    };
    let expiring = |expires| Action::Devices { statements: adding(&owner, agent(&forge, Some(expires)), 1) };
    let (beyond, sound_invite, sound_grant) =
        (Time(Time::MAX.0 + 1), invite(fresh.verify, Time::MAX), grant(&[low, high], Wrap::KEY_LEN));

    let cases = [
        (invite(weak_key(), Time::MAX), BadKey, sound_invite.clone()),
        (invite(open, Time::MAX), Malformed, sound_invite.clone()),
        (invite(fresh.verify, beyond), Malformed, sound_invite),
        (Action::CancelInvite { key: fresh.verify }, InviteNotOpen, Action::CancelInvite { key: open }),
        (Action::Remove { member: nobody }, NoSuchMember, Action::Remove { member: member.member }),
        (Action::Devices { statements: Vec::new() }, Malformed, expiring(Time::MAX)),
        (expiring(beyond), Malformed, expiring(Time::MAX)),
        (Action::ShortKey { key: WrapKey(vec![0xff; WrapKey::LEN]) }, BadKey, Action::ShortKey { key: fresh.wrap }),
        (grant(&[], Wrap::KEY_LEN), Malformed, sound_grant.clone()),
        (grant(&[high, low], Wrap::KEY_LEN), Malformed, sound_grant.clone()),
        (grant(&[low, low], Wrap::KEY_LEN), Malformed, sound_grant.clone()),
        (grant(&[low], Wrap::KEY_LEN + 1), Malformed, sound_grant),
        (need(2, 1), Malformed, need(1, 1)),
        (need(1, limits::NEEDED_EPOCHS + 1), Malformed, need(1, limits::NEEDED_EPOCHS)),
        (purge(0), Malformed, purge(1)),
        (purge(limits::PURGED_EVENTS + 1), Malformed, purge(limits::PURGED_EVENTS)),
        (rotate(2), Malformed, rotate(1)),
    ];
    for (number, (bad, violation, sound)) in cases.into_iter().enumerate() {
        assert_eq!(forge.clone().act(&owner, bad), Err(violation), "case {number}");
        assert!(forge.clone().act(&owner, sound).is_ok(), "case {number}");
    }
}

#[test]
fn parts_and_files_go_only_with_the_actions_that_have_them() {
    let (mut forge, [owner, ..]) = board();
    let (need, mark) =
        (forge.header(&owner, Action::NeedKey { epochs: Vec::new() }), forge.header(&owner, Action::Mark));
    let with_parts = |header: &Header, skeleton, content| {
        Unsigned::new(header).sign(vec![0; skeleton], vec![0; content], |digest| owner.secret.sign(digest))
    };
    let stripped = hush_proto::Record { content: Content::Purged(Seq(99)), ..owner.sign(&mark) };
    let cases = [
        (with_parts(&need, 1, 0), Malformed),
        (with_parts(&need, 0, 1), Malformed),
        (with_parts(&mark, limits::SKELETON_BYTES + 1, 1), TooLarge),
        (with_parts(&mark, 1, limits::CONTENT_BYTES + 1), TooLarge),
        (owner.sign(&Header { files: vec![FileId::ZERO], ..mark.clone() }), Malformed),
        (owner.sign(&Header { epoch: Epoch(2), ..mark.clone() }), WrongEpoch),
        (stripped, Censored),
    ];
    for (number, (record, violation)) in cases.into_iter().enumerate() {
        assert_eq!(forge.take(record), Err(violation), "case {number}");
    }
    assert!(forge.clone().take(with_parts(&need, 0, 0)).is_ok());
    assert!(forge.take(with_parts(&mark, limits::SKELETON_BYTES, limits::CONTENT_BYTES)).is_ok());
}

#[test]
fn a_board_is_created_once_and_entered_by_a_sound_person_device_of_the_member() {
    let (mut forge, [owner, member, _]) = board();
    let first = forge.records[0].record.clone();
    assert_eq!(forge.take(first), Err(OutOfOrder));

    let (newcomer, invite) = (Actor::stranger(), forge.invite(&owner, Role::Member).unwrap());
    let join = |by: &Actor, introduction: Introduction| {
        let proof = invite.0.sign(&Action::join_digest(forge.board(), invite.1, introduction.first.member_id(), by.id));
        forge
            .clone()
            .act(by, Action::Join { invite: invite.0.verify_key(), proof, member: introduction, short_key: None })
    };
    let second = newcomer.sibling();
    let with_second = |kind| Introduction { statements: vec![newcomer.adds(&second, kind)], ..newcomer.introduction() };
    assert_eq!(join(&member, newcomer.introduction()), Err(NotOnRoster));
    assert_eq!(join(&second, with_second(agent(&forge, None))), Err(WrongDeviceKind));
    assert!(join(&second, with_second(DeviceKind::Person)).is_ok());

    let weak =
        Introduction { first: DeviceKeys { verify: weak_key(), ..newcomer.secret.public() }, statements: Vec::new() };
    let create = newcomer.sign(
        &Forge::new(BoardId::ZERO).header(&newcomer, Action::Create { home: false, member: weak, short_key: None }),
    );
    assert_eq!(Forge::new(Parsed::new(create.clone()).unwrap().board()).take(create), Err(BadKey));

    let (kind, key) = (agent(&forge, None), newcomer.secret.public().wrap);
    let runner = add(&mut forge, &owner, kind);
    assert_eq!(forge.act(&runner, Action::ShortKey { key: key.clone() }), Err(WrongDeviceKind));
    assert!(forge.act(&owner, Action::ShortKey { key }).is_ok());
}

#[test]
fn a_strict_check_finds_a_bad_signature_that_a_later_one_vouches_for() {
    let (mut forge, [owner, member, _]) = board();
    let (before, start) = (forge.clone(), forge.records.len());
    forge.post(&member).unwrap();
    let bad = owner.sign(&forge.header(&member, Action::Event));
    let over =
        member.sign(&Header { prev: Parsed::new(bad.clone()).unwrap().link(), ..forge.header(&member, Action::Event) });
    let records = [forge.records[start].record.clone(), bad, over];
    let draft = |count: usize| {
        let parsed = records[..count].iter().map(|record| Parsed::new(record.clone()).unwrap());
        parsed.fold(before.log.draft(), |draft, record| draft.admit(record, before.time, &mut &before).unwrap())
    };
    assert_eq!([1, 3].map(|count| draft(count).finish_strictly().map(drop)), [Ok(()), Err(BadSignature)]);
    assert!(draft(3).finish().is_ok());
}

#[test]
fn a_member_s_devices_are_bounded() {
    let (mut forge, [owner, member, reader]) = board();
    let kind = agent(&forge, None);
    let bar = |count| (0..count).map(|_| reader.states(Change::Revoke { device: DeviceId(random()) })).collect();
    let cases = [
        (&owner, adding(&owner, DeviceKind::Person, limits::PERSON_DEVICES - 1), adding(&owner, DeviceKind::Person, 1)),
        (&member, adding(&member, kind, limits::DEVICES_PER_MEMBER - 1), adding(&member, kind, 1)),
        (&reader, bar(limits::DEVICES_PER_MEMBER), bar(1)),
    ];
    for (by, most, one_more) in cases {
        forge.act(by, Action::Devices { statements: most }).unwrap();
        assert_eq!(forge.act(by, Action::Devices { statements: one_more }), Err(TooManyDevices));
    }

    let (recovery, runner) = (add(&mut forge, &owner, DeviceKind::Recovery), add(&mut forge, &owner, kind));
    let mut reset = |keep| forge.carry(&recovery, recovery.states(Change::Reset { number: 1, keep }));
    assert_eq!(reset(many_keys(limits::PERSON_DEVICES + 1)), Err(TooManyDevices));
    assert_eq!(reset(vec![runner.secret.public()]), Err(StatementDoesNotCount));
    assert!(reset(many_keys(limits::PERSON_DEVICES)).is_ok());
}

#[test]
fn a_board_s_devices_and_invites_are_bounded() {
    let (mut forge, [owner, ..]) = board();
    let (kind, invite, mut inviting) =
        (agent(&forge, None), forge.invite(&owner, Role::Member).unwrap(), forge.clone());
    let members = [(); 5].map(|()| forge.enrol(&owner, Role::Member));
    for member in &members {
        let room = limits::LIVE_DEVICES_PER_BOARD - forge.log.roster().live_devices().count();
        forge.act(member, Action::Devices { statements: adding(member, kind, room.min(1000)) }).unwrap();
    }
    let newcomer = Actor::stranger();
    assert_eq!(forge.act(&owner, Action::Devices { statements: adding(&owner, kind, 1) }), Err(TooManyDevices));
    assert_eq!(forge.act(&newcomer, forge.joining(&newcomer, &invite)), Err(TooManyDevices));
    add(&mut forge, &owner, DeviceKind::Person);

    let mut invite = || inviting.invite(&owner, Role::Member).map(drop);
    assert!((1..limits::OPEN_INVITES).all(|_| invite().is_ok()));
    assert_eq!(invite(), Err(TooManyInvites));
}
