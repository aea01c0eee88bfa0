//! Where another member's command runs: bubblewrap, with no network, and none of the user's files.

use std::ffi::OsString;
use std::fs::Permissions;
use std::io::{self, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::{Error, Result, WorkError, process};

/// What programs need in order to start. The rest of /etc can hold credentials.
const SYSTEM: [&str; 12] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/passwd",
    "/etc/group",
    "/etc/localtime",
    "/nix/store",
];
/// The sockets of the keychain and of other services are here. A read-only mount does not close a socket.
const SERVICES: [&str; 5] = ["/run", "/var/run", "/proc", "/sys", "/dev"];
const WORK: &str = "/tmp/check";

pub(crate) struct Sandbox {
    program: PathBuf,
    /// Folders that are lent, read-only, under their own paths.
    lent: Vec<PathBuf>,
    /// The hush home, if one of the system's folders holds it.
    hidden: Option<PathBuf>,
}

impl Sandbox {
    /// Fails unless a sandbox has been seen to start.
    pub fn new(hush_home: &Path, lent: &[PathBuf]) -> Result<Self> {
        let real = |path: &Path| path.canonicalize().map_err(Error::file(path));
        let (hush_home, user) = (real(hush_home)?, directories::BaseDirs::new());
        let lent = lent.iter().map(|folder| real(folder)).collect::<Result<Vec<_>>>()?;
        // The data folder has the default hush home, and the keychain's files.
        let private = user
            .iter()
            .flat_map(|user| [user.home_dir(), user.data_dir()])
            .filter_map(|folder| folder.canonicalize().ok());
        let private: Vec<_> = private.chain([std::env::temp_dir()]).collect();
        let closed: Vec<_> = SERVICES.iter().map(PathBuf::from).chain([hush_home.clone()]).collect();
        let exposes = |folder: &&PathBuf| {
            private.iter().chain(&closed).any(|kept| kept.starts_with(folder))
                || closed.iter().any(|kept| folder.starts_with(kept))
        };
        if let Some(folder) = lent.iter().find(exposes) {
            return Err(WorkError::Exposes(folder.clone()).into());
        }

        let program = which::which("bwrap").map_err(|_| WorkError::NoSandbox("bwrap is not installed".into()))?;
        let hidden = SYSTEM.iter().any(|folder| hush_home.starts_with(folder)).then_some(hush_home);
        let (sandbox, folder) = (Self { program, lent, hidden }, Workspace::new()?);
        let mut said = String::new();
        match sandbox.run("true", &folder.path(), Duration::from_secs(30), |line| said = line.into())? {
            0 => Ok(sandbox),
            _ => Err(WorkError::NoSandbox(said).into()),
        }
    }

    /// Runs a shell command with `folder` as its only writable one that outlasts it, and gives its exit code.
    pub fn run(&self, command: &str, folder: &Path, timeout: Duration, output: impl FnMut(&str)) -> Result<i32> {
        let code =
            self.command(command, folder).and_then(|bwrap| process::run(bwrap, timeout, output)).map_err(no_sandbox)?;
        Ok(code.ok_or(WorkError::NoVerdict("it ran out of time, or was killed".into()))?)
    }

    fn command(&self, command: &str, folder: &Path) -> io::Result<Command> {
        let mut bwrap = Command::new(&self.program);
        bwrap.args(["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]);
        bwrap.args(["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]);
        // An empty one under the usual path, so that a toolchain which is lent is found where it expects to be.
        let home = std::env::var_os("HOME").filter(|home| Path::new(home).is_absolute()).unwrap_or("/tmp".into());
        bwrap.arg("--dir").arg(&home);
        for shown in SYSTEM.iter().map(Path::new).chain(self.lent.iter().map(PathBuf::as_path)) {
            bwrap.arg("--ro-bind-try").args([shown, shown]);
        }
        bwrap.args(self.hidden.iter().flat_map(|home| [Path::new("--tmpfs"), home]));
        bwrap.arg("--bind").arg(folder).args([WORK, "--chdir", WORK]);

        // bwrap stays in the sandbox as its first process, so it is given nothing else either.
        let path = std::env::var_os("PATH").unwrap_or("/usr/bin:/bin".into());
        bwrap.env_clear().envs([("HOME", home), ("PATH", path), ("LANG", OsString::from("C.UTF-8"))]);
        let mut filter = tempfile::tempfile()?;
        filter.write_all(&system_call_filter()?)?;
        filter.rewind()?;
        bwrap.stdin(Stdio::from(filter)).args(["--seccomp", "0"]);
        bwrap.args(["--", "/bin/sh", "-c", r#"exec /bin/sh -c -- "$0" </dev/null"#, command]);
        Ok(bwrap)
    }
}

/// The folder that a command may write in. No other user can enter the one around it, which the command
/// cannot change.
pub(crate) struct Workspace(tempfile::TempDir);

impl Workspace {
    pub fn new() -> Result<Self> {
        let around = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir();
        around
            .map(Self)
            .and_then(|made| std::fs::create_dir(made.path()).map(|()| made))
            .map_err(Error::file(&std::env::temp_dir()))
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join("check")
    }
}

impl Drop for Workspace {
    /// Some tools leave folders that are read-only. If this fails, what is left is private.
    fn drop(&mut self) {
        let _ = Command::new("chmod").args(["-R", "u+rwx"]).arg(self.0.path()).stderr(Stdio::null()).status();
    }
}

fn no_sandbox(error: io::Error) -> Error {
    WorkError::NoSandbox(error.to_string()).into()
}

/// Closes what namespaces leave open: the kernel's keyring, where an unlocked home's key waits, and
/// sockets to a virtual machine's host.
#[cfg(target_os = "linux")]
fn system_call_filter() -> io::Result<Vec<u8>> {
    use seccompiler::{
        BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
    };
    /// x86-64 takes each call under this second number too.
    const X32: i64 = 0x4000_0000;

    let compile = || -> Result<BpfProgram, seccompiler::BackendError> {
        let vsock = SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, libc::AF_VSOCK as u64)?;
        let always = [libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key, libc::SYS_io_uring_setup];
        let refused = always
            .into_iter()
            .map(|call| (call, Vec::new()))
            .chain([(libc::SYS_socket, vec![SeccompRule::new(vec![vsock])?])]);
        let rules = refused.flat_map(|(call, rules)| [(call, rules.clone()), (call | X32, rules)]).collect();
        let refusal = SeccompAction::Errno(libc::ENOSYS as u32);
        SeccompFilter::new(rules, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?.try_into()
    };
    let encode = |step: seccompiler::sock_filter| {
        [&step.code.to_ne_bytes()[..], &[step.jt, step.jf], &step.k.to_ne_bytes()].concat()
    };
    Ok(compile().map_err(io::Error::other)?.into_iter().flat_map(encode).collect())
}

#[cfg(not(target_os = "linux"))]
fn system_call_filter() -> io::Result<Vec<u8>> {
    Err(io::Error::other("only Linux has one"))
}
