//! One repository of the corpus, unpacked.

use std::path::PathBuf;

use crate::support::{Folder, Run, run};

pub(crate) struct Repository {
    pub(crate) name: String,
    pub(crate) folder: Folder,
    pub(crate) entry: String,
    /// `owner/name` on GitHub.
    upstream: String,
    sources: String,
    vars: String,
}

fn variable(name: &str) -> PathBuf {
    std::env::var_os(name).unwrap_or_else(|| panic!("set {name}; see docs/development.md")).into()
}

fn index() -> Vec<Vec<String>> {
    let index = std::fs::read_to_string(variable("SYNCWAVES_CORPUS").join("index.tsv")).unwrap();
    index.lines().skip(1).map(|row| row.split('\t').map(str::to_owned).collect()).collect()
}

#[allow(clippy::print_stderr, reason = "a failure should name its repository")]
pub(crate) fn each_repository(test: impl Fn(&Repository)) {
    assert!(!index().is_empty());
    for row in index() {
        eprintln!("{}", row[0]);
        test(&Repository::unpack(&row[0]));
    }
}

impl Repository {
    pub(crate) fn unpack(name: &str) -> Self {
        let (row, folder) =
            (index().into_iter().find(|row| row[0] == name).unwrap(), Folder::new());
        run(
            folder
                .command("tar --strip-components=1 -xzf")
                .arg(variable("SYNCWAVES_CORPUS").join(format!("{name}.tar.gz"))),
            "",
        )
        .ok();
        Self {
            name: name.to_owned(),
            folder,
            entry: row[4].clone(),
            upstream: row[1].clone(),
            sources: row[5].clone(),
            vars: row[6].clone(),
        }
    }

    /// Makes it what a user has after `git clone`.
    pub(crate) fn as_a_clone(&self) -> &Self {
        self.folder.git("init --quiet");
        self.folder.git(&format!("remote add origin https://github.com/{}", self.upstream));
        self.folder.git("add --all");
        self.folder.git("commit --quiet --message first");
        self
    }

    /// Turns to another of its clusters.
    pub(crate) fn at(&mut self, entry: &str) -> &Self {
        (self.entry, self.vars) =
            (entry.to_owned(), format!("CLUSTER={}", entry.rsplit('/').next().unwrap()));
        self
    }

    pub(crate) fn var_flags(&self) -> String {
        self.vars.split_terminator(',').map(|var| format!(" --var {var}")).collect()
    }

    pub(crate) fn syncwaves(&self, arguments: &str) -> Run {
        let sources: String =
            self.sources.split(',').map(|source| format!(" --source {source}")).collect();
        self.folder.run(&format!(
            "syncwaves {arguments} {}{sources}{}",
            self.entry,
            self.var_flags()
        ))
    }

    /// All that stock Flux would apply.
    pub(crate) fn render(&self) -> String {
        self.render_with(&self.entry, &self.var_flags())
    }

    /// The same for any of its clusters. Where `CLUSTER` is used, it is the name of the folder.
    pub(crate) fn render_cluster(&self, entry: &str) -> String {
        self.render_with(entry, &format!(" --var CLUSTER={}", entry.rsplit('/').next().unwrap()))
    }

    fn render_with(&self, entry: &str, var_flags: &str) -> String {
        let (renderer, sources) = (variable("SYNCWAVES_RENDERER"), &self.sources);
        self.folder
            .run(&format!("{} . {entry} --sources {sources}{var_flags}", renderer.display()))
            .ok()
    }
}
