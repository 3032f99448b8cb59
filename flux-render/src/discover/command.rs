//! The `--path` of a `flux bootstrap` line, in a script, a task file or a document.

use std::sync::{Arc, LazyLock};

use krm_fn::Source;
use regex::{NoExpand, Regex};

use super::launch::{COMPUTED, Launch};
use crate::path;
use crate::site::Site;

pub(super) fn may_be_in(file: &str) -> bool {
    let name = path::name(file).to_lowercase();
    let ending = name.rsplit('.').next().unwrap_or_default();
    "sh bash ps1 mk just makefile justfile md yaml yml".split(' ').any(|known| known == ending)
}

pub(super) fn read(source: &Arc<Source>) -> Vec<Launch> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            // A backslash or PowerShell's backtick carries the command on to the next line.
            r#"(?m)^[^#\n]*\bflux +bootstrap\b(?:[\\`]\r?\n|.)*?--path[= ]+["']?((?:\{\{.*?\}\}|[^\s"'`;])+)"#,
            r"\$?\{\{.*?\}\}|\$[({].*?[)}]|\$\w+|<.*?>",
        ]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [command, variable] = &*PATTERNS;
    let paths = command.captures_iter(source.text()).filter_map(|found| found.get(1));
    let launch = |path: regex::Match<'_>| {
        let site = Site::new(source, path.range()).without_quote();
        Launch::of_folder(&variable.replace_all(path.as_str(), NoExpand(COMPUTED)), site)
    };
    paths.map(launch).collect()
}
