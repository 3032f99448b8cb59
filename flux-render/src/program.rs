//! Running another program within limits, and telling its "no" from its death.

use std::path::Path;
use std::process::ExitStatus;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;

use crate::interrupt;

const POLL: Duration = Duration::from_millis(250);
const MAX_DISK: u64 = 256 << 20;

/// What a program may use before it is stopped.
#[derive(Clone, Copy)]
pub(crate) struct Limits<'a> {
    seconds: u64,
    gibibytes: u64,
    /// The only folder that it writes into, if it writes.
    scratch: Option<&'a Path>,
}

impl<'a> Limits<'a> {
    /// For kustomize and Git on the repository itself, which no real repository comes near.
    pub(crate) const GENEROUS: Self = Self { seconds: 600, gibibytes: 8, scratch: None };

    /// For a download or a render, whose input may come from anyone.
    pub(crate) fn of_a_chart(scratch: &'a Path) -> Self {
        Self { seconds: 60, gibibytes: 2, scratch: Some(scratch) }
    }

    /// The one that a program has passed, in words.
    fn passed_by(&self, program: &duct::Handle, start: Instant) -> Option<String> {
        let is_too_large = |pid| memory_of(pid) > Some(self.gibibytes << 30);
        if start.elapsed().as_secs() >= self.seconds {
            Some(format!("{} seconds", self.seconds))
        } else if self.scratch.is_some_and(|folder| size_of(folder) > MAX_DISK) {
            Some(format!("{} MiB on disk", MAX_DISK >> 20))
        } else if program.pids().into_iter().any(is_too_large) {
            Some(format!("{} GiB of memory", self.gibibytes))
        } else {
            None
        }
    }
}

/// Why a program gave no answer.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum NoAnswer {
    /// It rejected its input, and this is what it said on stderr.
    Refused(String),
    /// We stopped it at this limit.
    OverLimit(String),
    /// It did not start, or it died. The text follows the program's name.
    Died(String),
}

/// Runs a program to its end, and gives its stdout unless `command` sends that elsewhere.
pub(crate) fn run(command: &duct::Expression, limits: Limits<'_>) -> Result<Vec<u8>, NoAnswer> {
    // A pipe stays open for as long as any child of the program lives, as Git's ssh may.
    let log = limits.scratch.map(|folder| folder.join("stderr"));
    let command = match &log {
        Some(log) => command.stderr_path(log),
        None => command.stderr_capture(),
    };
    let program = interrupt::start(&command.stdin_null().stdout_capture().unchecked())
        .map_err(|error| NoAnswer::Died(format!("could not be started: {error}")))?;
    let start = Instant::now();
    let output = loop {
        let ended = program.wait_timeout(POLL);
        let ended = ended.map_err(|error| NoAnswer::Died(format!("gave no answer: {error}")))?;
        if let Some(output) = ended {
            break output;
        }
        if let Some(limit) = limits.passed_by(&program, start) {
            let _ = program.kill().and_then(|()| program.wait_timeout(POLL).map(drop));
            return Err(NoAnswer::OverLimit(limit));
        }
    };
    if output.status.success() {
        return Ok(output.stdout.clone());
    }
    let logged = log.and_then(|log| std::fs::read(log).ok());
    Err(judge(output.status, &String::from_utf8_lossy(logged.as_ref().unwrap_or(&output.stderr))))
}

/// kustomize, kubectl and Helm refuse with status 1, and Git with 128. All say so in a set form.
fn judge(status: ExitStatus, stderr: &str) -> NoAnswer {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"(?m)^(Error:|error:|fatal:|\d{4}/\d\d/\d\d )", r"(?m)^(panic:|fatal error:|runtime:)"]
            .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [refusal, crash] = &*PATTERNS;
    if matches!(status.code(), Some(1 | 128)) && refusal.is_match(stderr) {
        return NoAnswer::Refused(stderr.to_owned());
    }
    // The rest of a crash report may quote the input.
    NoAnswer::Died(match crash.is_match(stderr) {
        true => format!("crashed ({status})"),
        false => format!("ended with no error message of its own ({status})"),
    })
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

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn shell(script: &str) -> Result<Vec<u8>, NoAnswer> {
        run(&duct::cmd!("sh", "-c", script), Limits { seconds: 2, ..Limits::GENEROUS })
    }

    #[test]
    fn only_an_error_message_with_its_status_is_a_refusal() {
        assert_eq!(shell("echo a"), Ok(b"a\n".to_vec()));
        assert_eq!(shell("echo Error: a >&2; exit 1"), Err(NoAnswer::Refused("Error: a\n".into())));
        for script in [
            "exit 1",
            "echo Error: a >&2; exit 137",
            "kill -KILL $$",
            "echo fatal error: out of memory >&2; exit 2",
            "echo no version is set >&2; exit 1",
        ] {
            assert!(matches!(shell(script), Err(NoAnswer::Died(_))), "{script}");
        }
        let absent = run(&duct::cmd!("/no/such/program"), Limits::GENEROUS);
        assert!(matches!(absent, Err(NoAnswer::Died(cause)) if cause.contains("started")));
    }

    #[test]
    fn a_program_that_hangs_is_stopped_even_if_a_child_holds_its_pipes() {
        assert_eq!(shell("sleep 8; true"), Err(NoAnswer::OverLimit("2 seconds".into())));
    }
}
