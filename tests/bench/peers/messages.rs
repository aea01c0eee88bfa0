//! Posting, delivery and catching up, beside Matrix.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use hush_sdk::{Client, Delivered, NewPost, Options};
use serde_json::{Value, json};
use vodozemac::megolm::{GroupSession, InboundGroupSession, SessionConfig};

use super::{compare, others, peer};
use crate::corpus::Corpus;
use crate::fixture::Fixture;
use crate::measure::{median, megabytes, millis, percentile, rate, row, time};
use crate::sync::new_member;

const DELIVERIES: usize = 200;
/// Matrix's history. It takes a long time to write.
const HISTORY: usize = 1000;
const DECRYPTED: usize = 20_000;

pub fn report(board: &Fixture, corpus: &mut Corpus, runs: usize) {
    let texts: Vec<_> = (0..HISTORY).map(|_| corpus.text()).collect();
    let command = median(
        texts.iter().take(runs).map(|text| time(&mut board.members[0].command(&["post", "note", text]))).collect(),
    );
    let deliveries = deliver(board, &texts[..DELIVERIES]);
    let (joining, memory) = new_member(board, "newcomer");
    let (job, each, a_second) =
        (format!("Cold join, {} entries, in {}", board.size, megabytes(memory)), joining / board.size as u32, |each| {
            rate(1, each)
        });

    if let Some(matrix) = matrix(board, &texts) {
        let theirs = |name: &str| Duration::from_secs_f64(matrix[name].as_f64().unwrap());
        compare("`post`, whole process", "matrix-commander", [command, theirs("command")], 50.0, millis);
        for share in [50, 99] {
            let times = [percentile(deliveries.clone(), share), theirs(&format!("p{share}"))];
            compare(&format!("Post to decrypted delivery, p{share}"), "Synapse, matrix-nio", times, 20.0, millis);
        }
        compare(&job, &format!("Synapse, matrix-nio, on {HISTORY}"), [each, theirs("history")], 50.0, a_second);
    }
    compare(&job, "vodozemac, decrypting only", [each, megolm(corpus)], 2.5, a_second);
}

/// From the start of one sdk client's `post` until another has its text.
fn deliver(board: &Fixture, texts: &[String]) -> Vec<Duration> {
    board.members[1].run(&["read"]).ok();
    let [mut ana, mut ben] = [0, 1].map(|member| Client::open(Options::in_home(&board.members[member].home)).unwrap());
    let (sender, arrivals) = mpsc::channel();
    std::thread::scope(|threads| {
        threads.spawn(move || {
            for _ in texts {
                let (mut feed, mut delivered) = (ben.wait(false, None).unwrap(), Delivered::default());
                let entry = feed.next().unwrap().unwrap();
                sender.send((Instant::now(), entry.text.clone())).unwrap();
                delivered.add(&entry);
                feed.mark_read(&delivered).unwrap();
            }
        });
        let post = |text: &String| {
            std::thread::sleep(Duration::from_millis(20));
            let start = Instant::now();
            ana.post(NewPost { text: text.clone(), ..NewPost::default() }).unwrap();
            let (end, arrived) = arrivals.recv().unwrap();
            assert_eq!(arrived.as_ref(), Some(text));
            end - start
        };
        texts.iter().map(post).collect()
    })
}

fn matrix(board: &Fixture, texts: &[String]) -> Option<Value> {
    let (folder, mut python) =
        (tempfile::tempdir_in(&board.folder).unwrap(), peer("matrix-commander").and(peer("python"))?);
    std::fs::write(folder.path().join("texts.json"), json!(texts).to_string()).unwrap();
    python.arg(others().join("matrix.py")).args([&hush_tests::free_port().to_string(), "texts.json"]);
    let ran = python.current_dir(&folder).env("HOME", folder.path()).output().unwrap();
    if !ran.status.success() {
        eprintln!("{}", String::from_utf8_lossy(&ran.stderr));
        row("Not run: Matrix failed", [""; 5].map(String::from));
    }
    serde_json::from_slice(&ran.stdout).ok()
}

/// The time to decrypt one message, in memory and on one core.
fn megolm(corpus: &mut Corpus) -> Duration {
    let mut sending = GroupSession::new(SessionConfig::version_1());
    let mut receiving = InboundGroupSession::new(&sending.session_key(), SessionConfig::version_1());
    let messages: Vec<_> = (0..DECRYPTED).map(|_| sending.encrypt(corpus.text())).collect();
    let start = Instant::now();
    messages.iter().for_each(|message| drop(receiving.decrypt(message).unwrap()));
    start.elapsed() / DECRYPTED as u32
}
