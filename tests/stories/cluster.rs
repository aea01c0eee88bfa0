//! Several relays on one PostgreSQL and one S3.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use hush_sdk::{Client, NewPost, Options};
use hush_tests::{Authority, Device, Postgres, Server, Service, Team, eventually, http_get};

use crate::manual::first_five_minutes;
use crate::refused;

/// The team's tap deals connections out to two relays in turn, as a load balancer would.
struct Cluster {
    team: Team,
    relays: Vec<Server>,
    database: Postgres,
    /// The variables that lead to its stores.
    place: Vec<String>,
}

impl Cluster {
    fn new(team: Team, files: Option<Vec<String>>) -> Self {
        team.stop_relay();
        let (database, folder) =
            (Postgres::start(), vec![format!("HUSH_RELAY_FILES={}", team.path("shared files").display())]);
        let place =
            [vec!["env".into(), format!("HUSH_RELAY_DATABASE={}", database.url)], files.unwrap_or(folder)].concat();
        Self { team, relays: Vec::new(), database, place }
    }

    fn start(mut self) -> Self {
        self.relays = (0..2).map(|_| self.relay()).collect();
        self.team.signup = self.relays[0].signup.clone();
        self.use_relays(&[0, 1]);
        self
    }

    fn with<const N: usize>(names: [&str; N]) -> (Self, [Device; N]) {
        let cluster = Self::new(Team::empty(), None).start();
        let devices = cluster.team.found(names);
        (cluster, devices)
    }

    fn relay(&self) -> Server {
        Server::stateless(&self.place, &self.team.path("cluster.log"), &["--url", &self.team.tap.url])
    }

    fn use_relays(&self, which: &[usize]) {
        self.team.tap.point_at(which.iter().map(|relay| self.relays[*relay].address.as_str()));
    }

    fn operator(&self) -> Device {
        self.team.device("operator").under(&self.place)
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn killing_a_relay_and_crashing_postgresql_loses_and_repeats_nothing() {
    let (mut cluster, devices) = Cluster::with(["ana", "ben", "cy", "dee", "eve", "fay"]);
    let (acknowledged, stop) = (AtomicUsize::new(0), AtomicBool::new(false));
    let write = |device: &Device| {
        let (mut client, mut sent) = (Client::open(Options::in_home(&device.home)).unwrap(), Vec::new());
        while !stop.load(Ordering::Relaxed) {
            let text = format!("{} {}", device.home.display(), sent.len());
            let seq = match client.post(NewPost { text: text.clone(), ..NewPost::default() }) {
                Ok(entry) => Some(entry.seq),
                Err(hush_sdk::Error::Saved { .. }) => None,
                Err(error) => panic!("{error}"),
            };
            acknowledged.fetch_add(usize::from(seq.is_some()), Ordering::Relaxed);
            // Or an outage would fill the outbox.
            std::thread::sleep(std::time::Duration::from_millis(if seq.is_some() { 0 } else { 50 }));
            sent.push((text, seq));
        }
        sent
    };
    let sent = std::thread::scope(|threads| {
        let writers = devices.each_ref().map(|device| threads.spawn(|| write(device)));
        let go_on = || {
            let before = acknowledged.load(Ordering::Relaxed);
            eventually(|| {
                acknowledged.load(Ordering::Relaxed) > before + 60 || writers.iter().any(|writer| writer.is_finished())
            });
        };
        for round in 0..4 {
            go_on();
            cluster.relays[round % 2] = cluster.relay();
            cluster.use_relays(&[0, 1]);
            go_on();
            cluster.database.crash(|| {});
        }
        go_on();
        stop.store(true, Ordering::Relaxed);
        writers.map(|writer| writer.join().unwrap()).concat()
    });

    devices.iter().chain(&devices).for_each(Device::sync);
    let heads = devices.each_ref().map(|device| device.json(&["audit"])["head"].take());
    assert!(heads.iter().all(|head| head.is_string() && *head == heads[0]));
    let entries = devices[0].json(&["log", "--limit", "0"])["entries"].take();
    assert_eq!(entries.as_array().unwrap().len(), sent.len());
    for (text, seq) in sent {
        let entry = entries.as_array().unwrap().iter().find(|entry| entry["text"] == text).unwrap();
        assert!(seq.is_none_or(|seq| entry["seq"] == seq));
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_removal_a_purge_and_a_ban_through_one_relay_hold_on_the_other_with_no_notification() {
    let (cluster, [ana, ben, cy]) = Cluster::with(["ana", "ben", "cy"]);
    // From here on a relay's notification does nothing.
    cluster.database.sql("CREATE OR REPLACE FUNCTION pg_catalog.pg_notify(text, text) RETURNS void LANGUAGE sql AS ''");
    let via = |relay: usize| cluster.use_relays(&[relay]);
    via(1);
    let mut insider = hush_tests::Insider::new(&cluster.team, &ben, crate::first_board(&ben));
    insider.append(hush_proto::Action::Event);
    cy.run(&["read"]).ok();
    let waiting = cluster.team.tap.once_waiting(|| cy.start(&["wait", "--timeout", "15"]));
    via(0);
    let leak = ana.post("wake up");
    assert!(waiting.finish().ok().text().contains("wake up"));

    ana.run(&["purge", &leak, "--yes"]).ok();
    ana.run(&["remove", "ben", "--yes"]).ok();
    ana.post("not for ben");
    // His connection to the other relay is still open.
    let seen = insider.wire.fetch(insider.forge.board()).unwrap();
    assert!(matches!(
        seen.records.last().unwrap().record.decode_header().unwrap().action,
        hush_proto::Action::Remove { .. }
    ));
    assert!(seen.records[leak.parse::<usize>().unwrap() - 1].record.content().is_none());
    via(1);
    assert_eq!((ben.refusal(&["post", "note", "still here?"]).0, cy.history()), (6, vec!["not for ben".into()]));

    cluster.operator().run(&["relay", "ban", &cy.field(&["status"], "/address")]).ok();
    eventually(|| cy.run(&["sync"]).code == 6);
    cluster.database.crash(|| {
        eventually(|| http_get(&cluster.relays[0].address, "/health").starts_with("HTTP/1.1 503"));
        ana.run(&["post", "note", "saved"]).exits(8);
    });
    eventually(|| {
        http_get(&cluster.relays[0].address, "/health").starts_with("HTTP/1.1 200") && ana.run(&["sync"]).code == 0
    });
}

#[test]
#[ignore = "needs PostgreSQL and tests/others/install"]
fn backup_and_restore_move_a_relay_onto_postgresql_and_s3_and_back() {
    let (team, [ana, ben]) = Team::with(["ana", "ben"]);
    let bytes: Vec<u8> = (0..5_000_000u32).map(|number| (number % 251) as u8).collect();
    std::fs::write(team.path("file"), &bytes).unwrap();
    let first = ana.number(&["post", "note", "from sled", "--file", "file"]);
    ana.run(&["relay", "backup", "--data", "relay", "there"]).ok();

    let (_s3, variables) = Service::s3();
    let cluster = Cluster::new(team, Some([variables, vec!["HUSH_RELAY_FILES=s3://hush/files".into()]].concat()));
    let (operator, reopen) =
        (cluster.operator(), || [&ana, &ben].map(|member| drop(member.run(&["repair", "--reopen"]).ok())));
    operator.run(&["relay", "restore", "there"]).ok();
    assert_eq!(operator.refusal(&["relay", "restore", "there", "--yes"]), refused(1, "data_occupied"));
    let cluster = cluster.start();
    reopen();
    assert!(ben.run(&["get", &first, "--out", "-"]).ok().stdout == bytes);
    let second = ben.seal(&bytes, &["ana"]);
    ana.run(&["purge", &first, "--yes"]).ok();
    first_five_minutes(&ana, &operator.field(&["relay", "signup", "--rotate"], "/signup"));
    assert_eq!(
        operator.refusal(&["relay", "backup", "wrong", "--files", "s3://hush/other"]),
        refused(1, "other_files")
    );
    operator.run(&["relay", "compact"]).ok();
    assert_eq!(operator.json(&["relay", "backup", "back"])["files"], 1);

    ana.run(&["relay", "restore", "--data", "relay", "back", "--yes"]).ok();
    cluster.team.start_relay();
    reopen();
    assert!(ana.run(&["unseal", &second]).ok().stdout == bytes);
    let said = ana
        .run(&["relay", "signup", "--database", &cluster.database.url.replace("hush@", "nobody:a-password@")])
        .exits(1)
        .stderr;
    assert!(said.contains("nobody") && !said.contains("a-password"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_database_is_reached_only_by_trusted_tls_unless_the_url_says_otherwise() {
    let cluster = Cluster::new(Team::empty(), None);
    let authority = Authority::new(&cluster.team.path("ca.pem"));
    let mut place = cluster.place.clone();
    place[1] = place[1].replace("?sslmode=disable", "");
    let (operator, args) = (cluster.team.device("operator").under(&place), ["relay", "inspect"]);
    drop(cluster.relay());
    assert!(operator.run(&args).exits(1).stderr.contains("TLS"));

    cluster.database.use_tls(&authority);
    assert!(operator.run(&args).exits(1).stderr.contains("certificate"));
    operator.with("SSL_CERT_FILE", &authority.file).run(&args).ok();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_relay_whose_database_hangs_is_unhealthy_until_it_answers() {
    let (cluster, [ana]) = Cluster::with(["ana"]);
    let is_healthy = || http_get(&cluster.relays[0].address, "/health").starts_with("HTTP/1.1 200");
    assert!(is_healthy());
    std::thread::scope(|scope| {
        scope.spawn(|| cluster.database.sql("BEGIN; LOCK hush_values; SELECT pg_sleep(9); COMMIT"));
        eventually(|| !is_healthy());
    });
    eventually(is_healthy);
    ana.post("and goes on");
}
