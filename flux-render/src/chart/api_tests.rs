//! The APIs that a chart asks `.Capabilities` about. Only their answers can change what it renders.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use super::files::ChartFiles;
use crate::path;

static PLAIN_TEST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"APIVersions\.Has\s+["`]([^"`]+)["`]"#).expect("the pattern is valid")
});

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct ApiTests {
    /// Each as `group/version` or `group/version/Kind`. If it `is_indirect`, also as `group`.
    pub(super) named: BTreeSet<String>,
    /// It asks through a variable or a helper, so any API that it or its values name may be meant.
    pub(super) is_indirect: bool,
}

impl ApiTests {
    pub(super) fn in_chart(files: &ChartFiles) -> Self {
        let texts = |counts: fn(&str) -> bool| {
            let chosen = files.by_path.iter().filter(move |(file, _)| counts(file));
            chosen.filter_map(|(_, bytes)| str::from_utf8(bytes).ok())
        };
        let mut tests = Self::default();
        for text in texts(is_a_template).filter(|text| text.contains("APIVersions")) {
            let plain = Vec::from_iter(PLAIN_TEST.captures_iter(text).map(|api| api[1].to_owned()));
            tests.is_indirect |= plain.len() < text.matches("APIVersions").count();
            tests.named.extend(plain.iter().flat_map(|api| named_in(api)));
        }
        if tests.is_indirect {
            let all = texts(|file| is_a_template(file) || path::name(file) == "values.yaml");
            tests.named.extend(all.flat_map(named_in));
        }
        tests
    }

    pub(super) fn is_empty(&self) -> bool {
        self.named.is_empty() && !self.is_indirect
    }
}

fn is_a_template(file: &str) -> bool {
    file.contains("templates/")
}

/// All that looks like an API, or like a group.
pub(super) fn named_in(text: &str) -> impl Iterator<Item = String> {
    static API: LazyLock<Regex> = LazyLock::new(|| {
        let word = "[a-z][a-z0-9-]*";
        let with_version = format!(r"{word}(\.[a-z0-9-]+)*/v[0-9][a-z0-9]*|v1");
        let pattern = format!(r"({with_version})(/[A-Z][A-Za-z0-9]*)?|{word}(\.[a-z0-9-]+)+");
        Regex::new(&format!(r"(?-u:\b)(?:{pattern})(?-u:\b)")).expect("the pattern is valid")
    });
    API.find_iter(text).map(|api| api.as_str().to_owned())
}

/// Helm has a list of its own that no flag shortens, with such as `policy/v1beta1`. So a test for
/// a version that is not `served` is given a name that no list has.
pub(super) fn deny_removed_versions(files: &mut ChartFiles, served: &[String]) {
    let deny = |test: &Captures<'_>| match &test[1] {
        api if is_stable(api) || served.iter().any(|own| own == api) => test[0].to_owned(),
        api => test[0].replace(api, &format!("{api}/-")),
    };
    for (_, bytes) in files.by_path.iter_mut().filter(|(file, _)| is_a_template(file)) {
        if let Some(text) = str::from_utf8(bytes).ok().filter(|text| text.contains("APIVersions")) {
            *bytes = PLAIN_TEST.replace_all(text, deny).as_bytes().into();
        }
    }
}

pub(super) fn group_in(api: &str) -> &str {
    api.split('/').next().unwrap_or(api)
}

/// Whether the version is a stable one such as `v1`. Current clusters serve only those of the
/// built-in groups.
pub(super) fn is_stable(api: &str) -> bool {
    let is_stable =
        |version: &str| version.strip_prefix('v').is_some_and(|n| n.parse::<u8>().is_ok());
    api.split('/').take(2).any(is_stable)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chart(template: &str) -> ChartFiles {
        let mut files = ChartFiles::default();
        files.by_path.insert("templates/all.yaml".into(), template.as_bytes().into());
        files.by_path.insert("values.yaml".into(), b"api: b.example/v2/Meter"[..].into());
        files
    }

    #[test]
    fn an_indirect_test_may_mean_any_api_that_the_chart_names() {
        let named = |template| Vec::from_iter(ApiTests::in_chart(&chart(template)).named);
        assert_eq!(named(r#"c.example/v1 .APIVersions.Has "a.example/v1""#), ["a.example/v1"]);
        assert_eq!(
            named(r#".APIVersions.Has (print "a.example" $version)"#),
            ["a.example", "b.example/v2/Meter"]
        );
    }

    #[test]
    fn only_a_test_for_a_removed_version_is_renamed() {
        let text = |first| {
            ["policy/v1", "v1/Pod", "a.example/v1beta1", first]
                .map(|api| format!("APIVersions.Has \"{api}\""))
                .concat()
        };
        let mut files = chart(&text("policy/v1beta1"));
        deny_removed_versions(&mut files, &["a.example/v1beta1".into()]);
        assert_eq!(&*files.by_path["templates/all.yaml"], text("policy/v1beta1/-").as_bytes());
    }
}
