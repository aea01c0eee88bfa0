//! Timing processes, and printing tables.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// From the start of the process to its exit, with its output thrown away.
pub fn time(command: &mut Command) -> Duration {
    let start = Instant::now();
    let output = command.stdout(Stdio::null()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    start.elapsed()
}

/// The same, with the most memory that the process held, in bytes, where Linux's /proc tells.
pub fn time_and_memory(command: &mut Command) -> (Duration, Option<u64>) {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut peak = None;
    while child.try_wait().unwrap().is_none() {
        peak = peak.max(peak_memory(child.id()));
        std::thread::sleep(Duration::from_millis(1));
    }
    assert!(child.wait().unwrap().success());
    (start.elapsed(), peak)
}

/// Does each piece of work on a thread of its own.
pub fn together<T: Send>(work: Vec<T>, run: impl Fn(T) + Sync) -> Duration {
    let start = Instant::now();
    std::thread::scope(|scope| work.into_iter().for_each(|work| drop(scope.spawn(|| run(work)))));
    start.elapsed()
}

pub fn peak_memory(process: u32) -> Option<u64> {
    status_bytes(process, "VmHWM:")
}

pub fn memory(process: u32) -> Option<u64> {
    status_bytes(process, "VmRSS:")
}

/// Of all its threads.
pub fn processor_time(process: u32) -> Option<Duration> {
    let of_thread = |thread: std::io::Result<std::fs::DirEntry>| {
        let figures = std::fs::read_to_string(thread.ok()?.path().join("schedstat")).ok()?;
        figures.split(' ').next()?.parse().ok().map(Duration::from_nanos)
    };
    std::fs::read_dir(format!("/proc/{process}/task")).ok()?.map(of_thread).sum()
}

fn status_bytes(process: u32, field: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes: u64 =
        status.lines().find_map(|line| line.strip_prefix(field))?.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024)
}

pub fn disk_use(path: &Path) -> u64 {
    match std::fs::read_dir(path) {
        Ok(folder) => folder.map(|entry| disk_use(&entry.unwrap().path())).sum(),
        Err(_) => path.metadata().unwrap().len(),
    }
}

pub fn median(times: Vec<Duration>) -> Duration {
    percentile(times, 50)
}

pub fn percentile(mut times: Vec<Duration>, share: usize) -> Duration {
    times.sort();
    times[times.len() * share / 100]
}

pub fn millis(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1000.0)
}

pub fn rate(count: usize, time: Duration) -> String {
    format!("{:.0} a second", count as f64 / time.as_secs_f64())
}

pub fn megabytes(bytes: Option<u64>) -> String {
    bytes.map_or("not measured".into(), |bytes| format!("{:.0} MB", bytes as f64 / 1e6))
}

pub fn heading(cells: impl IntoIterator<Item = String>) {
    let cells: Vec<_> = cells.into_iter().collect();
    println!("\n| {} |\n|{}", cells.join(" | "), "---|".repeat(cells.len()));
}

pub fn row(name: &str, cells: impl IntoIterator<Item = String>) {
    println!("| {name} | {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
}
