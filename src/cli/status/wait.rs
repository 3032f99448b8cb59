//! `status --wait`: reading a cluster again and again, until the answer is known or the time is up.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::POLL_INTERVAL;
use super::input::Input;
use crate::error::{Error, Result};
use crate::live::{Kubectl, Reading, Timeline};
use crate::output::status::{Report, progress};
use crate::output::{human, note};
use crate::words::duration;

/// How long a reading may run past the time. In a pod, kubectl has no timeout of its own.
const LAST_READING: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Answer {
    Ready,
    Never,
}

/// The last report that could be read, with where the time went.
pub(super) fn up_to(
    limit: Duration,
    kubectl: &Kubectl,
    judge: impl Fn(Input) -> Result<Report>,
) -> Result<Report> {
    let (start, mut timeline) = (Instant::now(), Timeline::default());
    let (mut last, mut said, mut answer) = (None, String::new(), None);
    let mut report = loop {
        let left = limit.saturating_sub(start.elapsed());
        let read = read_within(left.saturating_add(LAST_READING), kubectl);
        let (elapsed, before) = (start.elapsed(), answer.take());
        let mut is_news = |line: String| std::mem::replace(&mut said, line.clone()) != line;
        match read.and_then(&judge) {
            Ok(report) => {
                timeline.note(elapsed, &report.reading);
                let line = progress(&report.reading);
                if is_news(line.clone()) {
                    note(format!("{}: {line}", duration(elapsed.as_secs())));
                }
                answer = answer_in(&report.reading);
                last = Some(report);
            }
            Err(error) if last.is_none() && elapsed >= limit => return Err(error),
            // A bootstrap can start or restart the API server itself.
            Err(error) => {
                if is_news(error.to_string()) {
                    human::note_failure(&error);
                }
            }
        }
        // The kinds are listed apart, so one reading can show a parent without its new child.
        let ending = match answer {
            Some(Answer::Ready) if before == answer => None,
            Some(Answer::Ready) => continue,
            Some(Answer::Never) if before == answer => Some("waiting longer would not help".into()),
            _ if elapsed >= limit => Some(format!("not ready after {}", duration(limit.as_secs()))),
            _ => {
                std::thread::sleep(POLL_INTERVAL.min(limit - elapsed));
                continue;
            }
        };
        let mut report = last.expect("an error with no earlier report has ended the wait");
        report.reading.is_done = ending.is_none();
        ending.iter().for_each(note);
        break report;
    };
    report.chain = Some(timeline.slowest_chain());
    Ok(report)
}

fn answer_in(reading: &Reading) -> Option<Answer> {
    let never = reading.causes.iter().any(|cause| cause.is_final).then_some(Answer::Never);
    reading.is_done.then_some(Answer::Ready).or(never)
}

fn read_within(limit: Duration, kubectl: &Kubectl) -> Result<Input> {
    let ((sender, receiver), kubectl) = (mpsc::channel(), kubectl.clone());
    std::thread::spawn(move || sender.send(Input::of_cluster(&kubectl)).ok());
    receiver.recv_timeout(limit).unwrap_or_else(|_| {
        Err(Error::new("the cluster does not answer", "check that `kubectl version` works"))
    })
}
