//! Looking after the command: its output, the signals meant for it, and its end.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::siginfo::Cause;

use super::mask::Patterns;

/// A command that has its secret. From its start, this process's signals are passed on to it.
pub struct RunningCommand {
    child: Child,
    patterns: Patterns,
    signals: SignalsInfo<WithOrigin>,
    /// Whether it leads a process group of its own, so that what it starts can be reached too.
    leads_group: bool,
    watchdog: Child,
}

impl RunningCommand {
    pub(super) fn start(mut command: Command, patterns: Patterns) -> io::Result<Self> {
        // Under a terminal it stays in the foreground group, or it could not prompt.
        let leads_group = File::open("/dev/tty").is_err();
        if leads_group {
            command.process_group(0);
        }
        let output = |is_terminal| if is_terminal { Stdio::inherit() } else { Stdio::piped() };
        command.stdout(output(io::stdout().is_terminal())).stderr(output(io::stderr().is_terminal()));

        // SIGKILL cannot be passed on. The watchdog's input ends when this process does, however it does.
        let mut watchdog = Command::new("/bin/sh");
        watchdog
            .args(["-c", r#"read target || exit; read done || kill -s KILL -- "$target""#])
            .env_clear()
            .process_group(0);
        let mut watchdog = watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;

        let signals = SignalsInfo::new(
            [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2].into_iter().filter(|signal| !is_ignored(*signal)),
        )?;
        let child = command.spawn()?;
        tell(&mut watchdog, &format!("{}{}", if leads_group { "-" } else { "" }, child.id()));
        Ok(Self { child, patterns, signals, leads_group, watchdog })
    }

    /// Waits for the command and its output to end. Gives its exit code, or 128 plus its signal.
    pub fn wait(self) -> io::Result<u8> {
        let Self { mut child, patterns, mut signals, leads_group, mut watchdog } = self;
        let (pid, handle, ended) = (Pid::from_child(&child), signals.handle(), Arc::new(AtomicBool::new(false)));
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());

        let status = std::thread::scope(|scope| {
            scope.spawn(|| {
                for origin in &mut signals {
                    let Some(signal) = Signal::from_named_raw(origin.signal) else { continue };
                    // It may have ended already.
                    let _ = match () {
                        () if leads_group => kill_process_group(pid, signal),
                        // Something that it left behind holds its output open.
                        () if ended.load(Ordering::SeqCst) => {
                            signal_hook::low_level::emulate_default_handler(origin.signal).or(Ok(()))
                        }
                        // The terminal has sent it to the command too, and a second Ctrl-C often means "at once".
                        () if origin.cause == Cause::Kernel => Ok(()),
                        () => kill_process(pid, signal),
                    };
                }
            });
            // If a copy fails its pipe closes, which tells the command as a closed output would.
            let copies = [
                stdout.map(|from| scope.spawn(|| patterns.copy(from, io::stdout()))),
                stderr.map(|from| scope.spawn(|| patterns.copy(from, io::stderr()))),
            ];
            let status = child.wait();
            ended.store(true, Ordering::SeqCst);
            if !leads_group {
                tell(&mut watchdog, "done");
            }
            let copied = copies.into_iter().flatten().map(|copy| copy.join().expect("a copy does not panic"));
            let failure =
                copied.filter_map(Result::err).filter(|error| error.kind() != io::ErrorKind::BrokenPipe).last();
            handle.close();
            failure.map_or(status, Err)
        });
        tell(&mut watchdog, "done");
        watchdog.wait()?;
        let status = status?;
        Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
    }
}

/// A signal that `nohup` has had ignored must stay so, which catching it would undo. Linux alone
/// tells without `unsafe`.
fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

fn tell(watchdog: &mut Child, line: &str) {
    // It has gone only if it has been told that all is done.
    let _ = watchdog.stdin.as_mut().map(|stdin| io::Write::write_all(stdin, format!("{line}\n").as_bytes()));
}
