//! Files of any size.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use hush_board::{Event, Post};
use hush_keys::FileKey;
use hush_proto::limits::CHUNK_BYTES;
use hush_proto::wire::{Refusal, Request, Response};
use hush_proto::{BoardId, Epoch};
use hush_tests::{Loot, Team, files_in, holds};
use serde_json::json;

use crate::refused;

fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(length as u64).fill(&mut bytes);
    bytes
}

fn folder(team: &Team, name: &str) -> PathBuf {
    std::fs::create_dir(team.path(name)).unwrap();
    team.path(name)
}

#[test]
fn secrets_of_every_awkward_size_come_back_identical() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    for size in [49_143, 49_144, CHUNK_BYTES - 1, CHUNK_BYTES, 2 * CHUNK_BYTES + 1] {
        let secret = noise(size);
        let seal = ana.seal(&secret, &["ben"]);
        assert!(ben.run(&["unseal", &seal]).ok().stdout == secret, "{size}");
        ben.run(&["unseal", &seal, "--out", "out", "--yes"]).ok();
        assert!(std::fs::read(team.path("out")).unwrap() == secret, "{size}");
    }
    assert!(files_in(&ben.home.join("hush-scratch")).is_empty());
}

#[test]
fn an_attached_file_is_hidden_from_the_relay_and_is_saved_inside_the_folder_given() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    std::fs::write(team.path("marker-name.txt"), "marker-content").unwrap();
    std::fs::write(team.path("empty"), "").unwrap();
    let entry = ana.json(&["post", "note", "the report", "--file", "marker-name.txt"]);
    assert_eq!(entry["file"], json!({ "name": "marker-name.txt", "size": 14 }));
    assert_eq!(ben.run(&["get", &entry["seq"].to_string(), "--out", "-"]).ok().stdout, b"marker-content");
    assert_eq!(
        ben.run(&["get", &ana.json(&["post", "note", "nothing", "--file", "empty"])["seq"].to_string(), "--out", "-"])
            .ok()
            .stdout,
        b""
    );
    assert!(!holds(&team.tap.traffic(), "marker") && !holds(&files_in(&team.path("relay")), "marker"));

    // A modified client names its file `../x`.
    let saved = folder(&team, "saved");
    let (board, actor): (BoardId, _) = (crate::first_board(&ana), hush_tests::Actor::of(&ana));
    let (key, mut post) = open_post(&team, &ana, board, &entry);
    let mut wire = hush_tests::Wire::open(&team.tap.url, &actor);
    let mut forge = wire.fetch(board).unwrap();
    for (op, (name, expected)) in
        (1..).zip([("../x", "x"), ("/etc/.profile", "profile"), ("..", "file"), ("-rf\u{1b}[2J", "rf__2J")])
    {
        let file = post.file.as_mut().unwrap();
        file.name = Some(name.into());
        let header = hush_proto::Header { files: vec![file.id], ..forge.header(&actor, hush_proto::Action::Event) };
        let kind = hush_board::Kind::Post(Box::default());
        let event = Event::encode(hush_board::OpId([op; 16]), kind, &Default::default(), &post);
        wire.append(&mut forge, actor.sign_event(&header, &key, &event)).unwrap();
        ben.run(&["get", &forge.log.tip().seq.to_string(), "--out", "saved"]).ok();
        assert_eq!(std::fs::read(saved.join(expected)).unwrap(), b"marker-content");
    }
    assert!(!team.path("x").exists() && !holds(&ben.run(&["log"]).ok().stdout, "\u{1b}"));
}

/// The board's first key, and what a member who holds it finds in an entry.
fn open_post(
    team: &Team,
    member: &hush_tests::Device,
    board: BoardId,
    entry: &serde_json::Value,
) -> (hush_keys::EpochKey, Post) {
    let records = team.all_records();
    let key = Loot::gather(member, &records).keys.remove(&(board, Epoch(1))).unwrap();
    let on_board =
        records.concat().into_iter().filter(|stamped| stamped.record.decode_header().unwrap().board == board);
    let record = on_board.into_iter().find(|stamped| entry["seq"] == stamped.stamp.seq.0).unwrap().record;
    let nonce = record.decode_header().unwrap().nonce;
    let content = key
        .part_keys(board, Epoch(1))
        .decrypt_content(&nonce, record.associated_data(), record.content().unwrap())
        .unwrap();
    (key, Event::content(&content).unwrap().1)
}

#[test]
fn a_truncated_altered_or_swapped_file_is_an_error_and_leaves_no_output() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let content = noise(2 * CHUNK_BYTES + 100);
    std::fs::write(team.path("file"), &content).unwrap();
    let entry = ana.json(&["post", "artifact", "three chunks", "--file", "file"]);
    let (number, saved) = (entry["seq"].to_string(), folder(&team, "saved"));
    let file = open_post(&team, &ana, crate::first_board(&ana), &entry).1.file.unwrap();
    // Any member has the file's key, and can make a chunk that the cipher takes.
    let mut forged = vec![0; CHUNK_BYTES];
    FileKey::restore(&file.key.0).unwrap().cipher(file.id).encrypt(1, false, &mut forged);

    for attack in 0..5 {
        let forged = forged.clone();
        team.tap.misbehave(move |mut request, forward| {
            let Request::GetChunk { index: index @ 1.., .. } = &mut request else { return forward(&request) };
            let asked = *index;
            *index = if attack == 0 { 0 } else { asked };
            let Response::Chunk(mut chunk) = forward(&request)? else { return None };
            match (attack, asked) {
                (1, 2) => return Some(Response::Refused(Refusal::NoSuchChunk)),
                (2, 2) => chunk.truncate(chunk.len() - 1),
                (3, 2) => chunk[7] ^= 1,
                (4, 1) => chunk = forged.clone(),
                _ => {}
            }
            Some(Response::Chunk(chunk))
        });
        assert_eq!(ben.refusal(&["get", &number, "--out", "saved"]), refused(5, "bad_file"), "attack {attack}");
        assert!(ben.run(&["get", &number, "--out", "-"]).exits(5).stdout.is_empty());
        assert_eq!(std::fs::read_dir(&saved).unwrap().count(), 0);
    }
    team.tap.behave();
    assert!(ben.run(&["get", &number, "--out", "-"]).ok().stdout == content);
}

#[test]
fn a_transfer_goes_on_after_its_connection_is_cut() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let (secret, chunks) = (noise(5 * CHUNK_BYTES), AtomicUsize::new(0));
    team.tap.misbehave(move |request, forward| {
        let is_chunk = matches!(request, Request::PutChunk { .. } | Request::GetChunk { .. });
        if is_chunk && chunks.fetch_add(1, Ordering::SeqCst) % 3 == 2 { None } else { forward(&request) }
    });
    let seal = ana.seal(&secret, &["ben", "--once"]);
    assert!(ben.run(&["unseal", &seal]).ok().stdout == secret);
}

#[test]
fn a_killed_transfer_is_resumed_by_the_same_command_and_leaves_no_plaintext() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let (secret, saved) = (noise(6 * CHUNK_BYTES), folder(&team, "saved"));
    std::fs::write(team.path("big"), &secret).unwrap();

    // Runs a command until it gets to the fifth chunk, kills it, and counts the chunks of a second run.
    let interrupted = |device: &hush_tests::Device, args: &[&str]| {
        let (reached, wait) = std::sync::mpsc::channel();
        team.tap.misbehave(move |request, forward| match request {
            Request::PutChunk { index: 4.., .. } | Request::GetChunk { index: 4.., .. } => {
                reached.send(()).ok().and(None)
            }
            _ => forward(&request),
        });
        let running = device.start(args);
        // The second time, it has had every answer before the cut.
        wait.iter().nth(1).unwrap();
        drop(running);
        assert_eq!(std::fs::read_dir(&saved).unwrap().count(), 0);

        let chunks = Arc::new(AtomicUsize::new(0));
        let counted = chunks.clone();
        team.tap.misbehave(move |request, forward| {
            counted.fetch_add(
                matches!(request, Request::PutChunk { .. } | Request::GetChunk { .. }).into(),
                Ordering::SeqCst,
            );
            forward(&request)
        });
        (device.json(args), chunks.load(Ordering::SeqCst))
    };

    let (entry, sent) = interrupted(&ana, &["seal", "ben", "--file", "big"]);
    let (_, fetched) = interrupted(&ben, &["unseal", &entry["seq"].to_string(), "--out", "saved/big"]);
    assert!(sent <= 4 && fetched <= 4, "{sent} and {fetched} of 7 chunks");
    assert!(std::fs::read(saved.join("big")).unwrap() == secret);
}
