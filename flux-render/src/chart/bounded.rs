//! Running a program on input that may be hostile, within limits on time, disk and memory.

use std::path::Path;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::Cause;
use crate::interrupt;

const MAX_DISK: u64 = 256 << 20;
const MAX_MEMORY: u64 = 2 << 30;
const POLL: Duration = Duration::from_millis(250);

/// `command` writes only into `scratch`. A failure gives the start of what it said, or the limit.
pub(super) fn run(
    command: &duct::Expression,
    scratch: &Path,
    limit: Duration,
) -> Result<(), Cause> {
    // A pipe would stay open for as long as a child of the program lives.
    let log = scratch.join("stderr");
    let program = interrupt::start(&command.stdin_null().stderr_path(&log).unchecked())
        .map_err(|error| format!("cannot start a program: {error}"))?;
    let deadline = Instant::now() + limit;
    loop {
        if let Some(output) = program.wait_timeout(POLL).map_err(|error| error.to_string())? {
            if output.status.success() {
                return Ok(());
            }
            let said =
                String::from_utf8_lossy(&std::fs::read(&log).unwrap_or_default()).into_owned();
            let said = said.replace(&format!("{}/", scratch.display()), "");
            let lines =
                said.lines().filter(|line| !line.is_empty() && !line.starts_with("Use --debug"));
            let words = lines.take(4).flat_map(str::split_whitespace).join(" ");
            return Err(words.trim_start_matches("Error: ").chars().take(400).collect());
        }
        let passed = if Instant::now() > deadline {
            format!("{} seconds", limit.as_secs())
        } else if size_of(scratch) > MAX_DISK {
            format!("{} MiB on disk", MAX_DISK >> 20)
        } else if program.pids().into_iter().any(|pid| memory_of(pid) > Some(MAX_MEMORY)) {
            format!("{} GiB of memory", MAX_MEMORY >> 30)
        } else {
            continue;
        };
        let _ = program.kill().and_then(|()| program.wait().map(drop));
        return Err(format!("it passed the limit of {passed}"));
    }
}

fn size_of(folder: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.filter_map(|entry| entry.metadata().ok()).map(|metadata| metadata.len()).sum()
}

/// Only Linux tells.
fn memory_of(pid: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(line.trim().trim_end_matches(" kB").parse::<u64>().ok()? << 10)
}
