//! The `--path` of a `flux bootstrap` line, in a script, a task file or a document.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use krm_fn::Source;
use regex::{Captures, NoExpand, Regex};

use super::launch::{COMPUTED, Launch};
use crate::path;
use crate::site::Site;

/// Of a template, a shell or make. It may hold spaces.
const EXPANSION: &str = r"\$?\{\{[^{}\n]*\}\}|\$\{[^{}\n]*\}|\$\([^()\n]*\)";

pub(super) fn may_be_in(file: &str) -> bool {
    let name = path::name(file).to_lowercase();
    let ending = name.rsplit('.').next().unwrap_or_default();
    "sh bash ps1 mk just makefile justfile md yaml yml".split(' ').any(|known| known == ending)
}

pub(super) fn read(source: &Arc<Source>) -> Vec<Launch> {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        let start = r"(?-u:\b)flux(?:\.exe)?[ \t]+(?:--\S+[ \t]+)*bootstrap(?-u:\b)";
        // YAML folds a command over lines with no mark, so one that starts with a flag counts.
        let flags = r"(?:.|\n[ \t]*--)*?\s*";
        [
            format!(r"{start}{flags}--path[= \t]+((?:{EXPANSION}|[^\s`;&|,)\]}}])+)"),
            format!(r"{EXPANSION}|\$\w+|<[^<>]*>"),
            r#"\\?["']"#.to_owned(),
        ]
        .map(|pattern| Regex::new(&pattern).expect("the pattern is valid"))
    });
    let [command, variable, quote] = &*PATTERNS;
    let launch = |path: regex::Match<'_>| {
        let site = Site::new(source, path.range()).without_quote();
        let path = variable.replace_all(path.as_str(), NoExpand(COMPUTED));
        Launch::of_folder(&quote.replace_all(&path, ""), site)
    };
    let text = as_whole_lines(source.text());
    command.captures_iter(&text).filter_map(|found| found.get(1)).map(launch).collect()
}

/// With spaces for each comment, and for each break that a backslash or PowerShell's backtick
/// cancels. Every other byte keeps its place.
fn as_whole_lines(text: &str) -> Cow<'_, str> {
    static IGNORED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)`#[^`\n]*`|(?:^|[ \t;@\u{feff}])#.*|[\\`][ \t\r]*\n")
            .expect("the pattern is valid")
    });
    IGNORED.replace_all(text, |found: &Captures<'_>| " ".repeat(found[0].len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(text: &str) -> Vec<String> {
        let launches = read(&Source::new("start.sh", text).into());
        launches.into_iter().flat_map(|own| own.layers).map(|own| own.path).collect()
    }

    #[test]
    fn the_path_is_the_same_however_the_command_is_written() {
        for text in [
            "flux\tbootstrap git --path\tsites/one",
            "flux \\\n  bootstrap git --path \\\n  sites/one\\\n  --silent",
            "flux.exe bootstrap git ` \r\n  --path='sites/one'\r\n",
            "flux --context=one bootstrap git --path=sites/\"one\"",
            "[ $# = 0 ] && (flux bootstrap git --path=sites/one)",
            "flux bootstrap git --path=sites/one&&echo",
            "flux bootstrap git `# --path=attic` \\\n --path=sites/one",
            "\u{feff}# flux bootstrap git --path=attic \\\nflux bootstrap git --path=sites/one",
            "flux bootstrap -h # --path=attic\nls --path=attic\nflux bootstrap git --path=sites/one",
            "- >-\n  flux bootstrap git\n  --silent\n  --path=sites/one\n",
            r#"cmds: ["flux bootstrap git --path=\"sites/one\"", ls]"#,
        ] {
            assert_eq!(paths(text), ["sites/one"], "{text}");
        }
    }

    #[test]
    fn what_a_tool_fills_in_is_computed() {
        for name in ["$A", "${A:-a}", "$(shell cat a)", "${{ env.A }}", "{{ or .A \"a\" }}", "<a>"]
        {
            let text = format!("flux bootstrap git --path=\"sites/{name}/flux\" --silent");
            assert_eq!(paths(&text), ["sites/${}/flux"], "{text}");
        }
    }
}
