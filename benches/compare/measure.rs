//! Timing commands.

use std::fs::File;
use std::process::Stdio;
use std::time::Instant;

use crate::support::Folder;

pub(crate) struct Cost {
    pub(crate) seconds: f64,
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
    let memory = tempfile::NamedTempFile::new().unwrap();
    let mut times = [(); N].map(|()| Vec::new());
    let mut megabytes = [0.0; N];
    for _ in 0..rounds {
        for (index, (line, input)) in commands.iter().enumerate() {
            prepare();
            let timed = format!("time --format %M --output {} {line}", memory.path().display());
            let stdin = match *input {
                "" => Stdio::null(),
                file => File::open(folder.path(file)).unwrap().into(),
            };
            let mut command = folder.command(&timed);
            command.stdin(stdin).stdout(Stdio::null()).stderr(Stdio::null());
            let start = Instant::now();
            assert!(command.status().unwrap().success(), "{line}");
            times[index].push(start.elapsed().as_secs_f64());
            let kibibytes = std::fs::read_to_string(&memory).unwrap();
            megabytes[index] = kibibytes.trim().parse::<f64>().unwrap() * 1024.0 / 1e6;
        }
    }
    std::array::from_fn(|index| {
        times[index].sort_by(f64::total_cmp);
        let cost = Cost { seconds: times[index][rounds / 2], megabytes: megabytes[index] };
        let (line, input) = commands[index];
        println!("  {:9.3} s {:6.0} MB  {line} {input}", cost.seconds, cost.megabytes);
        cost
    })
}
