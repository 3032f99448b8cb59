//! Ignore rules as Flux matches them. They look like Git's, and differ in the corners.

use itertools::Itertools;

use crate::glob::Glob;

const ALWAYS: &str = ".git/ .gitignore .gitmodules .gitattributes";
/// One rule of the user's own turns all of these off.
const BY_DEFAULT: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ \
    .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml \
    codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml";

pub(super) struct Rules(Vec<Rule>);

struct Rule {
    /// The names of the folder under which it holds.
    folder: Vec<String>,
    /// It begins with `!`.
    includes: bool,
    folders_only: bool,
    pattern: Pattern,
}

enum Pattern {
    /// Without a slash, it fits a name at any depth.
    Name(Glob),
    Path(Vec<Segment>),
    Malformed,
}

struct Segment {
    /// It follows a `**`, so names are passed over until the first that fits.
    skips: bool,
    name: Glob,
}

impl Rules {
    /// `lists` are the texts of rules, each with its folder. Later ones win.
    pub(super) fn new(lists: &[(&str, String)]) -> Self {
        let mut own = Vec::new();
        for (folder, text) in lists {
            let lines =
                text.lines().filter(|line| !line.starts_with('#') && !line.trim().is_empty());
            own.extend(lines.map(|line| Rule::new(folder, line)));
        }
        let defaults = if own.is_empty() { BY_DEFAULT } else { "" };
        let built_in = ALWAYS.split_whitespace().chain(defaults.split_whitespace());
        Self(built_in.map(|line| Rule::new("", line)).chain(own).collect())
    }

    /// Unlike in Git, a later rule can take a file back from an excluded folder.
    pub(super) fn exclude(&self, path: &str, is_folder: bool) -> bool {
        let names = path.split('/').collect_vec();
        let last = self.0.iter().rfind(|rule| rule.matches(&names, is_folder));
        last.is_some_and(|rule| !rule.includes)
    }
}

impl Rule {
    fn new(folder: &str, line: &str) -> Self {
        let text = line.strip_prefix('!').unwrap_or(line);
        let text = if text.ends_with("\\ ") { text } else { text.trim_end_matches(' ') };
        let bare = text.strip_suffix('/').unwrap_or(text);
        let pattern = if bare.contains('/') {
            steps(bare).map(Pattern::Path)
        } else {
            Glob::new(bare).map(Pattern::Name)
        };
        Self {
            folder: folder.split_terminator('/').map(str::to_owned).collect(),
            includes: line.starts_with('!'),
            folders_only: text.ends_with('/'),
            pattern: pattern.unwrap_or(Pattern::Malformed),
        }
    }

    /// Whether it fits the path with these names, or a folder above it.
    fn matches(&self, names: &[&str], is_folder: bool) -> bool {
        let mut names = names.iter();
        if !self.folder.iter().all(|own| names.next().is_some_and(|name| name == own)) {
            return false;
        }
        let fits = match &self.pattern {
            Pattern::Name(glob) => names.any(|name| glob.matches(name)),
            Pattern::Path(steps) => steps.iter().all(|step| match step.skips {
                true => names.any(|name| step.name.matches(name)),
                false => names.next().is_some_and(|name| step.name.matches(name)),
            }),
            Pattern::Malformed => false,
        };
        let is_a_file_itself = !is_folder && names.next().is_none();
        fits && !(self.folders_only && is_a_file_itself)
    }
}

fn steps(pattern: &str) -> Option<Vec<Segment>> {
    let (mut steps, mut skips) = (Vec::new(), false);
    for part in pattern.split('/') {
        if part.contains("**") && part != "**" {
            return None;
        }
        if !part.is_empty() && part != "**" {
            steps.push(Segment { skips, name: Glob::new(part)? });
        }
        skips = part == "**";
    }
    (!steps.is_empty()).then_some(steps)
}

#[cfg(test)]
mod tests {
    use super::Rules;

    #[test]
    fn rules_match_as_in_flux() {
        for (rules, file, excluded) in [
            ("", "a/logo.png", true),
            ("*.md", "a/logo.png", false),
            ("*.md", "a/.gitignore", true),
            ("# only a comment\r\n", "a/.sops.yaml", true),
            ("tmp/", "tmp", false),
            ("tmp/\r\n", "a/tmp/b", true),
            ("/tmp", "a/tmp", false),
            ("/*\n!*.yaml", "a/b.yaml", false),
            ("a/**.yaml", "a/b.yaml", false),
            ("a/**", "a/b/c", true),
            ("**/b/c", "a/b/c", true),
            ("**/b/c", "b/a/b/c", false),
            ("/**", "a", false),
        ] {
            let verdict = Rules::new(&[("", rules.to_owned())]).exclude(file, false);
            assert_eq!(verdict, excluded, "{rules:?} on {file}");
        }
    }

    #[test]
    fn a_rule_holds_only_below_its_own_folder() {
        let rules = Rules::new(&[("a", "/x".to_owned())]);
        assert_eq!(
            ["a/x", "x", "b/x"].map(|file| rules.exclude(file, false)),
            [true, false, false]
        );
    }
}
