//! The way to the relay: TLS, proxies, plain connections, and `doctor`.

use std::path::Path;

use hush_tests::{Authority, Device, Server, Service, Team, eventually, free_port};

use crate::manual::first_five_minutes;
use crate::refused;

/// A relay with a private authority's certificate, and a device that trusts that.
fn with_tls(folder: &Path) -> (Server, Authority, Device) {
    let authority = Authority::new(&folder.join("ca.pem"));
    let [chain, key] = authority.issue("127.0.0.1", folder);
    let relay = Server::start_under(&[], &folder.join("relay"), &["--tls-cert", &chain, "--tls-key", &key]);
    let device = Device::at(folder.join("operator")).with("SSL_CERT_FILE", &authority.file);
    (relay, authority, device)
}

/// The first check of `doctor` that fails, and its fix.
fn diagnosis(device: &Device, options: &[&str]) -> String {
    let checks = device.run(&[&["--json", "doctor"], options].concat()).exits(1).json()["checks"].take();
    let failed = checks.as_array().unwrap().iter().find(|check| check["ok"] == false).unwrap();
    ["name", "found", "fix"].map(|field| failed[field].as_str().unwrap()).join(": ")
}

#[test]
fn a_private_authority_works_once_it_is_trusted_and_until_then_the_error_names_the_fix() {
    let folder = tempfile::tempdir().unwrap();
    let (relay, authority, trusting) = with_tls(folder.path());
    let (wary, url) = (Device::at(folder.path().join("wary")), format!("wss://{}", relay.address));
    assert!(wary.run(&["init", "wary", "--relay", &relay.signup]).exits(4).stderr.contains("set SSL_CERT_FILE"));
    assert!(diagnosis(&wary, &["--relay", &url]).starts_with("certificate: "));
    assert!(diagnosis(&trusting, &["--relay", &url.replace("127.0.0.1", "localhost")]).contains("for another name"));
    first_five_minutes(&trusting, &relay.signup);

    // A folder of roots, as the system's store is.
    std::fs::create_dir(folder.path().join("roots")).unwrap();
    std::fs::copy(&authority.file, folder.path().join("roots/0a1b2c3d.0")).unwrap();
    wary.with("SSL_CERT_DIR", "roots").run(&["doctor", "--relay", &url]).ok();
}

#[test]
fn a_new_certificate_is_taken_up_without_dropping_a_connection_and_a_broken_one_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let (mut relay, _, ana) = with_tls(folder.path());
    ana.run(&["init", "ana", "--relay", &relay.signup]).ok();
    ana.run(&["create", "ops"]).ok();
    let mut watching = ana.session("watcher").start(&["watch", "--json"]);
    let mut lines = watching.lines();
    ana.post("before");
    assert!(lines.next().unwrap().contains("before"));

    std::fs::write(folder.path().join("key.pem"), "half written").unwrap();
    relay.process.signal("HUP");
    eventually(|| {
        std::fs::read_to_string(folder.path().join("relay.log")).unwrap().contains("keeping the certificate")
    });
    ana.sync();
    let other = Authority::new(&folder.path().join("other.pem"));
    other.issue("127.0.0.1", folder.path());
    eventually(|| ana.run(&["sync"]).code == 4);
    // The watcher does not trust the new one, so only its old connection can bring this.
    ana.with("SSL_CERT_FILE", &other.file).post("after");
    assert!(lines.next().unwrap().contains("after"));
}

#[test]
#[ignore = "needs nginx"]
fn the_first_five_minutes_work_through_nginx_under_a_path() {
    let folder = tempfile::tempdir().unwrap();
    let (authority, listen) = (Authority::new(&folder.path().join("ca.pem")), format!("127.0.0.1:{}", free_port()));
    let [chain, key] = authority.issue("127.0.0.1", folder.path());
    let nginx = Service::nginx(chain.as_ref(), key.as_ref(), &listen);
    let url = format!("wss://127.0.0.1:{}/hush", nginx.port);
    let relay = Server::start_under(&[], &folder.path().join("relay"), &["--listen", &listen, "--url", &url]);
    let device = Device::at(folder.path().join("operator")).with("SSL_CERT_FILE", &authority.file);
    first_five_minutes(&device, &relay.signup);
    assert!(nginx.log().contains("GET /hush HTTP/1.1\" 101"));
    assert!(diagnosis(&device, &["--relay", &url.replace("/hush", "/other")]).contains("HTTP 404"));
}

#[test]
#[ignore = "needs tinyproxy"]
fn every_connection_goes_through_the_proxy_unless_the_relay_is_exempt() {
    let folder = tempfile::tempdir().unwrap();
    let ((relay, _, device), proxy) = (with_tls(folder.path()), Service::proxy());
    let through = |password| device.with("HTTPS_PROXY", &format!("http://ana:{password}@127.0.0.1:{}", proxy.port));
    first_five_minutes(&through("open-sesame"), &relay.signup);
    assert!(proxy.log().matches(&format!("CONNECT {}", relay.address)).count() >= 12);

    let wrong = through("it@not-it").beside("alice");
    let said = wrong.run(&["sync"]).exits(4).stderr;
    assert!(said.contains("check HTTPS_PROXY") && !said.contains("not-it"));
    assert!(diagnosis(&wrong, &[]).starts_with("proxy: "));
    wrong.with("NO_PROXY", "example.org, 127.0.0.0/8").sync();
}

#[test]
fn plain_websocket_beyond_loopback_takes_both_sides_asking() {
    let team = Team::empty();
    let ana = team.device("ana");
    // A relay that is refused binds nothing.
    for exposed in [["--listen", "0.0.0.0:0"], ["--url", "ws://relay.example"]] {
        assert_eq!(ana.refusal(&[&["relay", "serve", "--data", "other"], &exposed[..]].concat()), refused(1, "plain"));
    }
    // The system takes this address to this machine, though it is not loopback's.
    let listen = format!("127.0.0.1:{}", free_port());
    let url = format!("ws://{}", listen.replace("127.0.0.1", "0.0.0.0"));
    let relay = Server::start_under(&[], &team.path("other"), &["--listen", &listen, "--url", &url, "--allow-plain"]);
    assert_eq!(ana.refusal(&["init", "ana", "--relay", &relay.signup]), refused(1, "plain"));
    ana.run(&["init", "ana", "--relay", &relay.signup, "--allow-plain"]).ok();
    ana.run(&["create", "ops"]).ok();
    assert!(diagnosis(&ana, &[]).contains("no TLS"));

    let runner = team.token(&ana, "ci", &["--only", "ops"]);
    assert_eq!(runner.refusal(&["log"]), refused(1, "plain"));
    runner.with("HUSH_ALLOW_PLAIN", "1").post("here");
    assert_eq!(team.init("ben").refusal(&["move", &relay.signup]), refused(1, "plain"));
}

#[test]
fn the_doctor_names_each_fix() {
    let (team, [ana]) = Team::with(["ana"]);
    assert_eq!(
        ana.column(&["doctor"], "checks", "name"),
        ["keystore", "files", "proxy", "connection", "certificate", "clock", "boards"]
    );
    assert!(diagnosis(&team.device("empty"), &[]).contains("hush init"));
    assert!(team.offline(|| diagnosis(&ana, &[])).starts_with("connection: "));
    team.tap.skew_clock(2 * 60 * 60 * 1000 + 5000);
    assert!(diagnosis(&ana, &[]).starts_with("clock: the relay's clock is 2h ahead"));
    team.tap.skew_clock(0);

    std::fs::set_permissions(ana.home.join("device.key"), std::os::unix::fs::PermissionsExt::from_mode(0o644)).unwrap();
    let fix = diagnosis(&ana, &[]).rsplit(": ").next().unwrap().to_owned();
    assert!(std::process::Command::new("sh").args(["-c", &fix]).status().unwrap().success());
    ana.run(&["doctor"]).ok();
}
