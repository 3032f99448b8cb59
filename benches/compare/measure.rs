//! Timing commands.

use std::fs::File;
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
    let report = tempfile::NamedTempFile::new().unwrap();
    let mut costs = [(); N].map(|()| Vec::new());
    for _ in 0..rounds {
        for (index, (line, input)) in commands.iter().enumerate() {
            prepare();
            let timed =
                format!("time --format %M,%U,%S --output {} {line}", report.path().display());
            let stdin = match *input {
                "" => Stdio::null(),
                file => File::open(folder.path(file)).unwrap().into(),
            };
            let mut command = folder.command(&timed);
            command.stdin(stdin).stdout(Stdio::null()).stderr(Stdio::null());
            let start = Instant::now();
            assert!(command.status().unwrap().success(), "{line}");
            let (seconds, used) =
                (start.elapsed().as_secs_f64(), std::fs::read_to_string(&report).unwrap());
            let used: Vec<f64> = used.trim().split(',').map(|one| one.parse().unwrap()).collect();
            let (megabytes, processor_seconds) = (used[0] * 1024.0 / 1e6, used[1] + used[2]);
            costs[index].push(Cost { seconds, processor_seconds, megabytes });
        }
    }
    std::array::from_fn(|index| {
        costs[index].sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let cost = costs[index].swap_remove(rounds / 2);
        let (line, input) = commands[index];
        println!("  {:9.3} s {:6.0} MB  {line} {input}", cost.seconds, cost.megabytes);
        cost
    })
}
