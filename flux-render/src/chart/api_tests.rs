//! The APIs that a chart asks `.Capabilities` about. Only their answers can change what it renders.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::files::ChartFiles;

/// Each as `group/version` or `group/version/Kind`.
pub(super) fn in_chart(files: &ChartFiles) -> BTreeSet<String> {
    static API: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"["`]([a-z][a-z0-9.-]*/v[0-9][a-z0-9]*(?:/[A-Za-z0-9]+)?)["`]"#)
            .expect("the pattern is valid")
    });
    let templates = files.by_path.iter().filter(|(file, _)| file.contains("templates/"));
    let texts = templates.filter_map(|(_, bytes)| str::from_utf8(bytes).ok());
    // Libraries wrap the test in helpers, such as `capabilities.apiVersions.has`.
    let tests = texts.filter(|text| text.contains("apabilities")).flat_map(str::lines);
    let tests = tests.filter(|line| line.contains("APIVersions") || line.contains("apiVersions"));
    tests.flat_map(|line| API.captures_iter(line)).map(|api| api[1].to_owned()).collect()
}

pub(super) fn group_in(api: &str) -> &str {
    api.split('/').next().unwrap_or(api)
}

/// Whether the version is a stable one such as `v1`. Current clusters serve only those of the
/// built-in groups.
pub(super) fn is_stable(api: &str) -> bool {
    api.split('/')
        .nth(1)
        .is_some_and(|version| version[1..].chars().all(|next| next.is_ascii_digit()))
}
