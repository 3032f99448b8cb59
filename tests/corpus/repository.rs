//! One repository of the corpus, unpacked.

use std::path::PathBuf;

use crate::support::{Folder, Run, run};

pub(crate) struct Repository {
    pub(crate) name: String,
    pub(crate) folder: Folder,
    pub(crate) entry: String,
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
            sources: row[5].clone(),
            vars: row[6].clone(),
        }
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
        let renderer = variable("SYNCWAVES_RENDERER");
        self.folder
            .run(&format!(
                "{} . {} --sources {}{}",
                renderer.display(),
                self.entry,
                self.sources,
                self.var_flags()
            ))
            .ok()
    }
}
