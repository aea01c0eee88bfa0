//! Acknowledged, durable appends, beside NATS JetStream.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use hush_tests::Service;

use super::{compare, peer};
use crate::corpus::Corpus;
use crate::measure::{median, rate, together};
use crate::throughput::{APPENDS_EACH, DEVICES, relay_alone};

/// One connection, in NATS's text protocol.
struct Publisher(BufReader<TcpStream>, usize);

impl Publisher {
    fn connect(port: u16, number: usize) -> Self {
        let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.write_all(format!("CONNECT {{\"verbose\": false}}\r\nSUB inbox.{number} 1\r\n").as_bytes()).unwrap();
        Self(BufReader::new(stream), number)
    }

    fn request(&mut self, subject: &str, body: &str) {
        self.0
            .get_mut()
            .write_all(format!("PUB {subject} inbox.{} {}\r\n{body}\r\n", self.1, body.len()).as_bytes())
            .unwrap();
        let reply =
            (&mut self.0).lines().map(Result::unwrap).skip_while(|line| !line.starts_with("MSG ")).nth(1).unwrap();
        assert!(!reply.contains("\"error\""), "{reply}");
    }
}

pub fn report(corpus: &mut Corpus) {
    let Some(mut command) = peer("nats-server") else { return };
    let store = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let nats = Service::start(|folder, port| {
        let config =
            format!("listen: 127.0.0.1:{port}\njetstream {{ store_dir: {:?}, sync_interval: always }}\n", store.path());
        std::fs::write(folder.join("conf"), config).unwrap();
        command.args(["-c", "conf"]);
        command
    });
    Publisher::connect(nats.port, DEVICES)
        .request("$JS.API.STREAM.CREATE.board", r#"{"name": "board", "subjects": ["board"], "storage": "file"}"#);
    let round = |_| {
        let work = (0..DEVICES).map(|number| {
            (Publisher::connect(nats.port, number), (0..APPENDS_EACH).map(|_| corpus.text()).collect::<Vec<_>>())
        });
        let theirs = together(work.collect(), |(mut publisher, texts)| {
            texts.iter().for_each(|text| publisher.request("board", text))
        });
        (relay_alone(corpus), theirs)
    };
    let (ours, theirs) = (0..3).map(round).unzip();
    let job = format!("Acknowledged appends, {DEVICES} devices on one board");
    compare(&job, "NATS JetStream, syncing", [ours, theirs].map(median), 2.0, |time| {
        rate(DEVICES * APPENDS_EACH, time)
    });
}
