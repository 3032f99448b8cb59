//! Repositories on disk, built with recorded answers in place of kustomize.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use flux_render::WorkTree;
use tempfile::TempDir;

use super::recorded::{Recorded, tools};
use crate::config::Config;
use crate::edit::write_all;
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::lock::Unlocking;
use crate::workspace::writing::Locks;
use crate::workspace::{Selection, Workspace};

/// Most scenarios start from these files, and so share their recordings.
pub(super) const APPS: &str = "apps/kustomization.yaml";
pub(super) const RELEASES: &str = "apps/releases.yaml";

pub(super) fn release(name: &str, wave: Option<i64>, spec: &str) -> String {
    let annotations = wave.map(|wave| format!(", annotations: {{sync-wave: '{wave}'}}"));
    format!(
        "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n\
         metadata: {{name: '{name}', namespace: web{}}}\nspec: {{{spec}}}\n",
        annotations.unwrap_or_default()
    )
}

/// A Kustomization that builds the folder of its own name.
pub(super) fn building(folder: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
         metadata: {{name: {folder}, namespace: flux-system}}\n\
         spec: {{path: {folder}, sourceRef: {{kind: GitRepository, name: flux-system}}, {spec}}}\n"
    )
}

pub(super) struct Scratch(TempDir);

impl Scratch {
    /// A cluster that builds `apps`, where `api` comes after `db`.
    pub(super) fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        scratch.write("cluster/sync.yaml", &building("apps", ""));
        scratch.write(APPS, "resources:\n  - releases.yaml\n");
        scratch.write(RELEASES, &(release("db", Some(1), "") + &release("api", Some(2), "")));
        scratch
    }

    pub(super) fn stored(name: &str) -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/stored").join(name);
        files_in(&stored).iter().for_each(|(path, text)| scratch.write(path, text));
        scratch
    }

    pub(super) fn write(&self, path: &str, text: &str) {
        let file = self.0.path().join(path);
        fs_err::create_dir_all(file.parent().unwrap()).unwrap();
        fs_err::write(file, text).unwrap();
    }

    pub(super) fn replace(&self, path: &str, old: &str, new: &str) {
        let text = &self.files()[path];
        assert!(text.contains(old), "{path} lacks {old}");
        self.write(path, &text.replacen(old, new, 1));
    }

    pub(super) fn files(&self) -> BTreeMap<String, String> {
        files_in(self.0.path())
    }

    pub(super) fn git(&self, arguments: &str) {
        let line = format!("-c user.name=test -c user.email=test@example.com {arguments}");
        let git = duct::cmd("git", line.split(' ')).dir(self.0.path()).stdout_null();
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").run().unwrap();
    }

    pub(super) fn work_tree(&self) -> WorkTree {
        WorkTree::read(&self.0.path().canonicalize().unwrap()).unwrap()
    }

    pub(super) fn workspace(&self) -> Workspace {
        workspace_of(self.work_tree(), Some("cluster")).unwrap()
    }

    /// Writes the locks, and returns the paths that changed.
    pub(super) fn lock(&self) -> Result<Vec<String>> {
        let workspace = self.workspace();
        let Locks { proposal, changes } = workspace.lock()?;
        let (refusals, _) = proposal.to_report();
        if !refusals.is_empty() {
            return Err(Error::Findings(refusals));
        }
        write_all(&self.work_tree(), &changes)?;
        Ok(changes.into_iter().map(|change| change.path).collect())
    }

    pub(super) fn unlock(&self) -> Vec<Finding> {
        let work_tree = self.work_tree();
        let Unlocking { changes, left } = Unlocking::of(&work_tree, false);
        write_all(&work_tree, &changes).unwrap();
        left
    }
}

pub(super) fn files_in(root: &Path) -> BTreeMap<String, String> {
    let work_tree = WorkTree::read(root).unwrap();
    let files = work_tree.tree().files_in("");
    files.map(|(path, file)| (path.to_owned(), file.text().unwrap().text().to_owned())).collect()
}

pub(super) fn workspace_of(work_tree: WorkTree, folder: Option<&str>) -> Result<Workspace> {
    let selection = Selection { folder: folder.map(str::to_owned), ..Selection::default() };
    Workspace::of_repository(
        Arc::new(work_tree),
        Config::default(),
        &selection,
        &tools(Arc::new(Recorded)),
    )
}
