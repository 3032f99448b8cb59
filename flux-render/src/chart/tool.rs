//! Running Helm or Git for one chart.

use std::path::Path;

use itertools::Itertools;

use crate::build::Failure;
use crate::program::{self, Limits, NoAnswer};

/// `command` writes only into `scratch`. A refusal or a passed limit is a fault of the chart.
pub(super) fn run(name: &str, command: &duct::Expression, scratch: &Path) -> Result<(), Failure> {
    let stderr = match program::run(command, Limits::of_a_chart(scratch)) {
        Ok(_) => return Ok(()),
        Err(NoAnswer::Died(cause)) => return Err(Failure::of_tool(format!("{name} {cause}"))),
        Err(NoAnswer::OverLimit(limit)) => {
            return Err(format!("it passed the limit of {limit}").into());
        }
        Err(NoAnswer::Refused(stderr)) => stderr.replace(&format!("{}/", scratch.display()), ""),
    };
    if stderr.starts_with("Error: unknown flag") {
        return Err(Failure::of_tool("helm is too old; it has to be 3.17 or later"));
    }
    let lines = stderr.lines().filter(|line| !line.is_empty() && !line.starts_with("Use --debug"));
    let words = lines.take(4).flat_map(str::split_whitespace).join(" ");
    Err(words.trim_start_matches("Error: ").chars().take(400).collect::<String>().into())
}
