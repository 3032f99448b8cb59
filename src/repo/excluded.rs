//! What Flux never receives: untracked files that Git ignores, and what `.sourceignore` excludes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::path;
use crate::error::{Error, Result};

/// What source-controller leaves out of every artifact.
const ALWAYS: &str = ".gitignore .gitmodules .gitattributes *.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip \
    .github/ .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml \
    codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml";

#[derive(Debug)]
pub(crate) struct Excluded {
    /// Set where the root lies in a Git work tree.
    work_tree: Option<PathBuf>,
    ignored_by_git: HashSet<String>,
    /// One for each pattern: in Flux the last one to match a file or any of its folders decides.
    patterns: Vec<(String, Gitignore)>,
}

impl Excluded {
    pub(super) fn new(root: &Path) -> Result<Self> {
        let work_tree = work_tree_around(root).map(|_| root.to_owned());
        let mut excluded = Self { work_tree, ignored_by_git: HashSet::new(), patterns: Vec::new() };
        excluded
            .patterns
            .extend(matcher(ALWAYS.split(' ')).map(|defaults| (String::new(), defaults)));
        if let Some(listed) = excluded.git(&[
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ])? {
            let paths = String::from_utf8_lossy(&listed.stdout);
            excluded.ignored_by_git = paths
                .split_terminator('\0')
                .map(|path| path.trim_end_matches('/').to_owned())
                .collect();
        }
        Ok(excluded)
    }

    pub(super) fn add_sourceignore(&mut self, folder: &str, text: &str) {
        let patterns =
            text.trim_start_matches('\u{feff}').lines().filter_map(|line| matcher([line]));
        self.patterns.extend(patterns.map(|pattern| (folder.to_owned(), pattern)));
    }

    pub(super) fn is_untracked_and_ignored(&self, path: &str) -> bool {
        self.ignored_by_git.contains(path)
    }

    pub(super) fn is_left_out_by_flux(&self, file: &str) -> bool {
        let verdicts = self.patterns.iter().rev().filter_map(|(folder, pattern)| {
            Some(pattern.matched_path_or_any_parents(path::below(folder, file)?, false))
                .filter(|verdict| !verdict.is_none())
        });
        verdicts.map(|verdict| verdict.is_ignore()).next().unwrap_or(false)
    }

    /// The kind of rule that would keep a new file from Flux.
    pub(crate) fn would_exclude(&self, file: &str) -> Result<Option<&'static str>> {
        if self.is_left_out_by_flux(file) {
            return Ok(Some(".sourceignore"));
        }
        let asked = self.git(&["check-ignore", "--quiet", "--", &format!("./{file}")]);
        // Git refuses to answer for a path inside a submodule.
        Ok(asked.ok().flatten().filter(|answer| answer.status.success()).map(|_| ".gitignore"))
    }

    fn git(&self, arguments: &[&str]) -> Result<Option<Output>> {
        let Some(folder) = &self.work_tree else { return Ok(None) };
        let failed = |cause: String| {
            Error::new(
                format!("cannot ask Git which files it ignores: {}", cause.trim()),
                "make `git status` work in the repository",
            )
        };
        let mut git = Command::new("git");
        // `core.fsmonitor` names a program to run. In a hook, `GIT_DIR` may be relative to another folder.
        git.args(["-c", "core.fsmonitor=false"])
            .args(arguments)
            .current_dir(folder)
            .env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE");
        let output = git.output().map_err(|error| failed(error.to_string()))?;
        match output.status.code() {
            Some(0 | 1) => Ok(Some(output)),
            _ => Err(failed(String::from_utf8_lossy(&output.stderr).into_owned())),
        }
    }
}

pub(crate) fn work_tree_around(folder: &Path) -> Option<&Path> {
    folder
        .ancestors()
        .find(|folder| folder.join(".git/HEAD").is_file() || folder.join(".git").is_file())
}

/// Like Flux, it passes over a pattern that it cannot read.
fn matcher<'a>(lines: impl IntoIterator<Item = &'a str>) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new(".");
    for line in lines {
        builder.add_line(None, line).ok()?;
    }
    builder.build().ok().filter(|matcher| !matcher.is_empty())
}
