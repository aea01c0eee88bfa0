//! Real PostgreSQL, S3, nginx and proxy servers, each on loopback and for one test alone.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::Running;

/// What tests/others/install has put in place.
pub fn installed(program: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("others/installed/bin").join(program)
}

/// Below the range that the system hands out, so that nothing takes it before its server does.
pub fn free_port() -> u16 {
    std::iter::repeat_with(|| fastrand::u16(10_000..32_000))
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(90), "it never came to hold");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The whole reply to a GET, or nothing.
pub fn http_get(address: &str, path: &str) -> String {
    let mut reply = String::new();
    let _ = TcpStream::connect(address).and_then(|mut stream| {
        stream.write_all(format!("GET {path} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n").as_bytes())?;
        stream.read_to_string(&mut reply)
    });
    reply
}

/// A server in the foreground, which is killed when this is dropped.
pub struct Service {
    pub port: u16,
    pub process: Running,
    pub folder: TempDir,
}

impl Service {
    /// `command` is given the folder and the port. What it prints goes to `log` in the folder.
    pub fn start(command: impl FnOnce(&Path, u16) -> Command) -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        let log = std::fs::File::create(folder.path().join("log")).unwrap();
        let mut command = command(folder.path(), port);
        command.current_dir(&folder).stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
        let mut service = Self { port, process: Running::spawn(&mut command), folder };
        eventually(|| {
            assert!(service.process.child().try_wait().unwrap().is_none(), "{}", service.log());
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        service
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    /// SeaweedFS, and the variables that reach it.
    pub fn s3() -> (Self, Vec<String>) {
        let keys = [("AWS_ACCESS_KEY_ID", "test"), ("AWS_SECRET_ACCESS_KEY", "for-this-test-alone")];
        let service = Self::start(|folder, port| {
            let mut weed = Command::new(installed("weed"));
            weed.env_clear().envs(keys).args([
                "server",
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-master.telemetry=false",
                "-s3",
                "-s3.port.iceberg=0",
            ]);
            weed.args([
                "-master.volumeSizeLimitMB=64",
                "-volume.max=32",
                "-volume.minFreeSpace=0",
                "-master.peers=none",
            ]);
            weed.args(
                [
                    "master.port",
                    "master.port.grpc",
                    "volume.port",
                    "volume.port.grpc",
                    "filer.port",
                    "filer.port.grpc",
                    "s3.port.grpc",
                ]
                .map(|flag| format!("-{flag}={}", free_port())),
            );
            weed.args(["filer", "s3"].map(|part| format!("-{part}.localSocket={}", folder.join(part).display())));
            weed.arg(format!("-s3.port={port}")).arg("-dir").arg(folder);
            weed
        });
        let address = [format!("AWS_ENDPOINT=http://127.0.0.1:{}", service.port), "AWS_ALLOW_HTTP=true".into()];
        (service, keys.map(|(name, value)| format!("{name}={value}")).into_iter().chain(address).collect())
    }

    /// It ends TLS, and passes on by the `location` in docs/relay.md.
    pub fn nginx(chain: &Path, key: &Path, upstream: &str) -> Self {
        let page = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/relay.md")).unwrap();
        let location =
            page.split("```nginx\n").nth(1).unwrap().split("```").next().unwrap().replace("127.0.0.1:4874", upstream);
        Self::start(|folder, port| {
            let server = format!(
                "listen 127.0.0.1:{port} ssl; ssl_certificate {chain:?}; ssl_certificate_key {key:?}; {location}"
            );
            let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
                .map(|kind| format!("{kind}_temp_path {kind};"))
                .concat();
            let config = format!(
                "daemon off; master_process off; pid pid; events {{}} http {{ access_log log; {temporary} server {{ {server} }} }}"
            );
            std::fs::write(folder.join("nginx.conf"), config).unwrap();
            let mut nginx = Command::new("/usr/sbin/nginx");
            nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder);
            nginx
        })
    }

    /// It takes CONNECT from the user `ana`, with the password `open-sesame`.
    pub fn proxy() -> Self {
        Self::start(|folder, port| {
            std::fs::write(
                folder.join("conf"),
                format!(
                    "Port {port}\nListen 127.0.0.1\nLogLevel Connect\nBasicAuth ana open-sesame\nLogFile \"log\"\n"
                ),
            )
            .unwrap();
            let mut proxy = Command::new("tinyproxy");
            proxy.args(["-d", "-c", "conf"]);
            proxy
        })
    }
}

pub struct Postgres {
    pub url: String,
    folder: TempDir,
}

impl Postgres {
    pub fn start() -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        std::fs::set_permissions(&folder, PermissionsExt::from_mode(0o777)).unwrap();
        let server = Self { url: format!("postgres://hush@127.0.0.1:{port}/postgres?sslmode=disable"), folder };
        server.run("initdb", &["-D", "data", "-U", "hush", "--auth=trust", "--no-sync"]);
        // The relay must hold to durable commits whatever the server's default.
        let options =
            format!("-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c synchronous_commit=off");
        server.run("pg_ctl", &["start", "-D", "data", "-l", "log", "-o", &options]);
        server
    }

    /// As a crash would: what it has not synced is gone. It is down while `meanwhile` runs.
    pub fn crash(&self, meanwhile: impl FnOnce()) {
        self.run("pg_ctl", &["stop", "-D", "data", "-m", "immediate"]);
        meanwhile();
        self.run("pg_ctl", &["restart", "-D", "data", "-l", "log"]);
    }

    pub fn use_tls(&self, authority: &Authority) {
        let data = self.folder.path().join("data");
        for (file, name) in
            authority.issue("127.0.0.1", self.folder.path()).into_iter().zip(["server.crt", "server.key"])
        {
            std::os::unix::fs::chown(&file, Some(data.metadata().unwrap().uid()), None).unwrap();
            std::fs::set_permissions(&file, PermissionsExt::from_mode(0o600)).unwrap();
            std::fs::rename(file, data.join(name)).unwrap();
        }
        self.sql("ALTER SYSTEM SET ssl = on");
        self.crash(|| {});
    }

    pub fn sql(&self, statement: &str) -> String {
        self.run("psql", &[&self.url, "-Atc", statement])
    }

    fn command(&self, program: &str, args: &[&str]) -> Command {
        let versions = std::fs::read_dir("/usr/lib/postgresql").expect("Debian's postgresql is installed");
        let program = versions.map(|version| version.unwrap().path()).max().unwrap().join("bin").join(program);
        // It refuses to run as root.
        let is_root = self.folder.path().metadata().unwrap().uid() == 0;
        let mut command = Command::new(if is_root { "setpriv" } else { "env" });
        command
            .args(["--reuid=postgres", "--regid=postgres", "--clear-groups"].iter().filter(|_| is_root))
            .arg(program)
            .args(args);
        command.current_dir(&self.folder).stdin(Stdio::null());
        command
    }

    fn run(&self, program: &str, args: &[&str]) -> String {
        let output = self.command(program, args).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.command("pg_ctl", &["stop", "-D", "data", "-m", "immediate"]).output();
    }
}

/// A private certificate authority, whose own certificate is in `file`.
pub struct Authority {
    pub file: String,
    issuer: rcgen::CertifiedIssuer<'static, rcgen::KeyPair>,
}

impl Authority {
    pub fn new(file: &Path) -> Self {
        let mut params = rcgen::CertificateParams::default();
        params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        params.distinguished_name.push(rcgen::DnType::CommonName, file.to_str().unwrap());
        let issuer = rcgen::CertifiedIssuer::self_signed(params, rcgen::KeyPair::generate().unwrap()).unwrap();
        std::fs::write(file, issuer.pem()).unwrap();
        Self { file: file.to_str().unwrap().into(), issuer }
    }

    /// Writes `cert.pem` and `key.pem` in a folder.
    pub fn issue(&self, name: &str, folder: &Path) -> [String; 2] {
        let key = rcgen::KeyPair::generate().unwrap();
        let certificate = rcgen::CertificateParams::new([name.into()]).unwrap().signed_by(&key, &self.issuer).unwrap();
        [("cert.pem", certificate.pem()), ("key.pem", key.serialize_pem())].map(|(name, pem)| {
            std::fs::write(folder.join(name), pem).unwrap();
            folder.join(name).to_str().unwrap().into()
        })
    }
}
