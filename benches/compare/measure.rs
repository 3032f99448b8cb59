//! Timing commands.

use std::fs::File;
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use crate::support::Folder;

pub(crate) struct Cost {
    pub(crate) seconds: f64,
    /// With all that it starts.
    pub(crate) processor_seconds: f64,
    pub(crate) megabytes: f64,
}

/// The median time and the peak memory of each command, which take turns so that drift hits all
/// alike. Each comes with the file for its stdin, if any.
///
/// If `SYNCWAVES_BASELINE` names another build of syncwaves, that takes a turn after each of ours.
pub(crate) fn measure<const N: usize>(
    folder: &Folder,
    rounds: usize,
    commands: [(&str, &str); N],
) -> [Cost; N] {
    measure_after(|| {}, folder, rounds, commands)
}

/// `prepare` runs before each command, and is not timed.
pub(crate) fn measure_after<const N: usize>(
    mut prepare: impl FnMut(),
    folder: &Folder,
    rounds: usize,
    commands: [(&str, &str); N],
) -> [Cost; N] {
    let mut costs = [(); N].map(|()| (Vec::new(), Vec::new()));
    for _ in 0..rounds {
        for ((line, input), (ours, of_baseline)) in commands.iter().zip(&mut costs) {
            prepare();
            ours.push(cost_of(folder, line, input).expect(line));
            if let Some(line) = with_baseline(line) {
                prepare();
                of_baseline.extend(cost_of(folder, &line, input));
            }
        }
    }
    let mut costs = costs.into_iter();
    commands.map(|(line, input)| {
        let (ours, of_baseline) = costs.next().unwrap();
        let cost = median(ours).unwrap();
        print(&cost, &format!("{line} {input}"));
        median(of_baseline).inspect(|cost| print(cost, "  the baseline"));
        cost
    })
}

fn with_baseline(line: &str) -> Option<String> {
    let program = std::env::var("SYNCWAVES_BASELINE").ok()?;
    // Each would evict the other's format from a shared cache.
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("baseline-cache");
    let arguments = line.strip_prefix("syncwaves")?;
    Some(format!("env XDG_CACHE_HOME={} {program}{arguments}", cache.display()))
}

/// A command that fails has none.
fn cost_of(folder: &Folder, line: &str, input: &str) -> Option<Cost> {
    let report = tempfile::NamedTempFile::new().unwrap();
    let timed = format!("time --format %M,%U,%S --output {} {line}", report.path().display());
    let stdin = match input {
        "" => Stdio::null(),
        file => File::open(folder.path(file)).unwrap().into(),
    };
    let mut command = folder.command(&timed);
    command.stdin(stdin).stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    let seconds = command.status().unwrap().success().then(|| start.elapsed().as_secs_f64())?;
    let used = std::fs::read_to_string(&report).unwrap();
    let used: Vec<f64> = used.trim().split(',').map(|one| one.parse().unwrap()).collect();
    Some(Cost { seconds, processor_seconds: used[1] + used[2], megabytes: used[0] * 1024.0 / 1e6 })
}

fn median(mut costs: Vec<Cost>) -> Option<Cost> {
    costs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let middle = costs.len() / 2;
    costs.into_iter().nth(middle)
}

fn print(Cost { seconds, processor_seconds, megabytes }: &Cost, what: &str) {
    println!("  {seconds:9.3} s {processor_seconds:7.2} s of processor {megabytes:6.0} MB  {what}");
}
