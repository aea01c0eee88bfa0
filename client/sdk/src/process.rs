//! Running someone else's command for a limited time, and reading what it prints.

use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

const LINE_BYTES: u64 = 4096;
const POLL: Duration = Duration::from_millis(10);
/// How long output may go on once the command has ended.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// Runs a shell line in a folder, as [`run`] does. It is also killed if this process dies.
pub(crate) fn run_shell(
    line: &str,
    folder: &std::path::Path,
    timeout: Duration,
    output: impl FnMut(&str),
) -> io::Result<Option<i32>> {
    const TETHERED: &str =
        r#"exec 3<&0; (read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec /bin/sh -c -- "$0" </dev/null 3<&-"#;
    let ((reader, _tether), mut shell) = (io::pipe()?, Command::new("/bin/sh"));
    shell.args(["-c", TETHERED, line]).stdin(reader).env_remove("HUSH_PASSPHRASE").current_dir(folder);
    run(shell, timeout, output)
}

/// Gives its exit code, unless a signal or the timeout ended it. What it leaves in its process group is killed.
pub(crate) fn run(mut command: Command, timeout: Duration, mut output: impl FnMut(&str)) -> io::Result<Option<i32>> {
    let (reader, writer) = io::pipe()?;
    let mut child = command.stdout(writer.try_clone()?).stderr(writer).process_group(0).spawn()?;
    drop(command);
    let (sender, lines) = mpsc::sync_channel(64);
    // It is not waited for: something that has left the group may keep the pipe open.
    std::thread::spawn(move || {
        let (mut reader, mut line) = (BufReader::new(reader), Vec::new());
        while reader.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
            sender
                .send(String::from_utf8_lossy(&std::mem::take(&mut line)).trim_end_matches(['\r', '\n']).to_owned())
                .ok()?;
        }
        Some(())
    });

    // It is not reaped yet, so that its id is still its group's when that is killed.
    let (pid, start, peek) = (
        Pid::from_child(&child),
        Instant::now(),
        WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT,
    );
    while start.elapsed() < timeout && waitid(WaitId::Pid(pid), peek)?.is_none() {
        match lines.recv_timeout(POLL) {
            Ok(line) => output(&line),
            Err(RecvTimeoutError::Disconnected) => std::thread::sleep(POLL),
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
    // There may be nothing left to kill.
    let _ = kill_process_group(pid, Signal::KILL);
    let ended = Instant::now();
    while let Some(line) = LAST_WORDS.checked_sub(ended.elapsed()).and_then(|left| lines.recv_timeout(left).ok()) {
        output(&line);
    }
    Ok(child.wait()?.code())
}
