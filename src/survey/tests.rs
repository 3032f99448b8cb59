//! Whole repositories, read and locked with recorded answers in place of kustomize.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use tempfile::TempDir;

use super::{Baseline, Selection, Survey};
use crate::adopt::adopt;
use crate::check::Scope;
use crate::config::Config;
use crate::edit::annotate;
use crate::error::Result;
use crate::finding::Finding;
use crate::lock::Unlocking;
use crate::repo::{Builder, Recorded, WorkTree};

/// Most scenarios start from these files, and so share their recordings.
const APPS: &str = "apps/kustomization.yaml";
const RELEASES: &str = "apps/releases.yaml";

fn release(name: &str, wave: Option<i64>, spec: &str) -> String {
    let annotations = wave.map(|wave| format!(", annotations: {{sync-wave: '{wave}'}}"));
    format!(
        "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n\
         metadata: {{name: '{name}', namespace: web{}}}\nspec: {{{spec}}}\n",
        annotations.unwrap_or_default()
    )
}

/// A Kustomization that builds the folder of its own name.
fn building(folder: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n\
         metadata: {{name: {folder}, namespace: flux-system}}\n\
         spec: {{path: {folder}, sourceRef: {{kind: GitRepository, name: flux-system}}, {spec}}}\n"
    )
}

struct Scratch(TempDir);

impl Scratch {
    /// A cluster that builds `apps`, where `api` comes after `db`.
    fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        scratch.write("cluster/sync.yaml", &building("apps", ""));
        scratch.write(APPS, "resources:\n  - releases.yaml\n");
        scratch.write(RELEASES, &(release("db", Some(1), "") + &release("api", Some(2), "")));
        scratch
    }

    fn stored(name: &str) -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/stored").join(name);
        files_in(&stored).iter().for_each(|(path, text)| scratch.write(path, text));
        scratch
    }

    fn write(&self, path: &str, text: &str) {
        let file = self.0.path().join(path);
        fs_err::create_dir_all(file.parent().unwrap()).unwrap();
        fs_err::write(file, text).unwrap();
    }

    fn replace(&self, path: &str, old: &str, new: &str) {
        let text = &self.files()[path];
        assert!(text.contains(old), "{path} lacks {old}");
        self.write(path, &text.replacen(old, new, 1));
    }

    fn files(&self) -> BTreeMap<String, String> {
        files_in(self.0.path())
    }

    fn git(&self, arguments: &str) {
        let line = format!("-c user.name=test -c user.email=test@example.com {arguments}");
        let git = duct::cmd("git", line.split(' ')).dir(self.0.path()).stdout_null();
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").run().unwrap();
    }

    fn work_tree(&self) -> WorkTree {
        WorkTree::read(&self.0.path().canonicalize().unwrap()).unwrap()
    }

    fn survey(&self) -> Survey {
        survey_of(self.work_tree(), Some("cluster")).unwrap()
    }

    /// Writes the locks, and returns the paths that changed.
    fn lock(&self) -> Result<Vec<String>> {
        let survey = self.survey();
        let (checkout, (plans, _)) = (survey.checkout.as_ref().unwrap(), survey.plan());
        let changes = checkout.locker(&plans).changes()?;
        checkout.work_tree.write(&changes)?;
        Ok(changes.into_iter().map(|change| change.path).collect())
    }

    fn unlock(&self) -> Vec<Finding> {
        let work_tree = self.work_tree();
        let Unlocking { changes, left } = Unlocking::of(&work_tree, false);
        work_tree.write(&changes).unwrap();
        left
    }
}

fn files_in(root: &Path) -> BTreeMap<String, String> {
    let work_tree = WorkTree::read(root).unwrap();
    let files = work_tree.tree().files_in("");
    files.map(|(path, file)| (path.to_owned(), file.text().unwrap().text().to_owned())).collect()
}

fn survey_of(work_tree: WorkTree, folder: Option<&str>) -> Result<Survey> {
    let selection = Selection { folder: folder.map(str::to_owned), ..Selection::default() };
    let builder: Arc<dyn Builder> = Arc::new(Recorded);
    Survey::of_repository(Arc::new(work_tree), Config::default(), &selection, &builder)
}

/// Each object as `path file`.
fn objects(survey: &Survey) -> Vec<String> {
    let objects = survey.clusters.iter().flat_map(|cluster| &cluster.objects);
    objects.map(|it| format!("{} {}", it.id.path(), it.site.file().unwrap())).sorted().collect()
}

fn messages(findings: &[Finding]) -> String {
    findings.iter().map(|finding| format!("{}: {}", finding.code, finding.message)).join("\n")
}

#[test]
fn a_cluster_is_found_and_each_object_keeps_its_file() {
    let survey = survey_of(Scratch::new().work_tree(), None).unwrap();
    assert_eq!(survey.found.as_deref(), Some("found 1 cluster: cluster"));
    assert_eq!(
        objects(&survey),
        [
            "flux-system/apps cluster/sync.yaml",
            "web/api apps/releases.yaml",
            "web/db apps/releases.yaml"
        ]
    );
    assert_eq!(messages(&survey.check(Scope::Faults).unwrap()), "");
}

#[test]
fn what_flux_adds_and_substitutes_decides_the_names() {
    let scratch = Scratch::new();
    let from = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}";
    let settings = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: flux-system}, data: {ENV: live}}";
    let sync = building("apps", &format!("targetNamespace: shop, namePrefix: p-, {from}"));
    scratch.write("cluster/sync.yaml", &(sync + settings));
    scratch.write(RELEASES, &release("db-${ENV}", None, ""));
    let survey = scratch.survey();
    assert_eq!(objects(&survey)[1], "shop/p-db-live apps/releases.yaml");
    assert_eq!(survey.found.as_deref(), Some("found variables in ConfigMap vars"));
}

#[test]
fn a_build_fails_on_a_file_that_flux_does_not_get() {
    let scratch = Scratch::new();
    scratch.write(".sourceignore", "releases.yaml");
    let said = messages(&scratch.survey().check(Scope::Faults).unwrap());
    assert!(said.starts_with("build-failed") && said.contains("absent, ignored"), "{said}");
}

#[test]
fn a_lock_is_written_once_and_unlock_restores_every_byte() {
    let scratch = Scratch::new();
    let before = scratch.files();
    assert_eq!(scratch.lock().unwrap(), ["apps/syncwaves.lock", APPS]);
    assert!(scratch.files()["apps/syncwaves.lock"].ends_with("      - {name: db}\n"));
    assert!(scratch.lock().unwrap().is_empty());
    assert!(scratch.unlock().is_empty());
    assert_eq!(scratch.files(), before);
}

#[test]
fn a_lock_goes_stale_and_then_away_with_its_waves() {
    let scratch = Scratch::new();
    scratch.lock().unwrap();
    scratch.replace(RELEASES, "'2'", "'1'");
    let said = messages(&scratch.survey().check(Scope::Faults).unwrap());
    assert!(
        said.starts_with("stale-lock") && said.contains("no longer waits for web/db"),
        "{said}"
    );
    assert_eq!(scratch.lock().unwrap(), [APPS, "apps/syncwaves.lock"]);
    assert_eq!(scratch.files()[APPS], Scratch::new().files()[APPS]);
}

#[test]
fn a_lock_is_refused_where_it_would_do_harm() {
    let edited = Scratch::new();
    edited.lock().unwrap();
    edited.replace("apps/syncwaves.lock", "{name: db}", "{name: pg}");
    let excluded = Scratch::new();
    excluded.write(".sourceignore", "*.lock");
    let altering = Scratch::new();
    altering.replace(RELEASES, "'2'", "'2', version: 1.10");
    for (scratch, saying) in [
        (edited, "was edited by hand"),
        (excluded, ".sourceignore excludes apps/syncwaves.lock"),
        (altering, "would change `metadata.annotations.version`"),
    ] {
        let refusal = scratch.lock().unwrap_err().to_string();
        assert!(refusal.contains(saying), "{refusal}");
    }
}

#[test]
fn a_folder_of_a_cluster_that_was_not_read_stops_a_lock() {
    let scratch = Scratch::new();
    scratch.write("second/sync.yaml", &building("apps", ""));
    let survey = scratch.survey();
    let (plans, findings) = survey.plan();
    let judged = survey.checkout.as_ref().unwrap().locker(&plans).judge(&survey.config, findings);
    assert!(messages(&judged.stopping).starts_with("unread-cluster"));
}

#[test]
fn unlock_empties_a_lock_that_a_broken_file_may_list() {
    let scratch = Scratch::new();
    scratch.lock().unwrap();
    scratch.replace(APPS, "resources:", "resources: [");
    assert!(messages(&scratch.unlock()).contains("apps/syncwaves.lock is only emptied"));
    assert!(scratch.files()["apps/syncwaves.lock"].lines().all(|line| line.starts_with('#')));
}

#[test]
fn stored_locks_are_current_as_they_are() {
    for name in ["lock-v1", "lock-v2"] {
        assert!(Scratch::stored(name).lock().unwrap().is_empty(), "{name}");
    }
}

#[test]
fn a_lock_moves_to_the_second_format_when_its_content_changes() {
    let [first, second] = ["lock-v1", "lock-v2"].map(|name| {
        let scratch = Scratch::stored(name);
        scratch.write("cluster/ui.yaml", &release("ui", Some(3), ""));
        assert_eq!(
            scratch.lock().unwrap(),
            ["cluster/syncwaves.lock", "cluster/kustomization.yaml"]
        );
        scratch.files()
    });
    assert!(first["cluster/syncwaves.lock"].contains("# format: 2\n"));
    assert!(first["cluster/kustomization.yaml"].contains("  - ./ui.yaml\n"));
    assert_eq!(first, second);
}

#[test]
fn annotate_writes_the_waves_that_the_entries_imply() {
    let scratch = Scratch::new();
    scratch.write(
        RELEASES,
        &(release("db", None, "") + &release("api", None, "dependsOn: [{name: db}]")),
    );
    let survey = scratch.survey();
    let adoption = adopt(&survey.config, &survey.clusters, &survey.plan().0);
    let checkout = survey.checkout.as_ref().unwrap();
    let annotated = annotate(&checkout.repository, &adoption.places, "sync-wave").unwrap();
    checkout.work_tree.write(&annotated.changes).unwrap();
    assert!(adoption.places.keys().all(|id| !annotated.rest.contains(id)));
    let text = &scratch.files()[RELEASES];
    let waves = text.split("sync-wave: ").skip(1).map(|rest| &rest[..3]).collect_vec();
    assert_eq!(waves, ["\"0\"", "\"1\""], "{text}");
}

#[test]
fn only_what_the_merge_base_lacks_is_new() {
    let scratch = Scratch::new();
    let waiting = |name| release(name, None, "dependsOn: [{name: gone}]");
    scratch.write(RELEASES, &waiting("old"));
    ["init --quiet", "add .", "commit --message first"].into_iter().for_each(|it| scratch.git(it));
    scratch.write(RELEASES, &(waiting("new") + &waiting("old")));

    let (now, old) = (scratch.survey(), scratch.work_tree().at_merge_base("HEAD").unwrap());
    let baseline = Baseline::new("HEAD", survey_of(old, Some("cluster"))).unwrap();
    let comparison = baseline.compare(&now, Scope::Faults).unwrap();
    assert_eq!((comparison.new.len(), comparison.caveat), (1, None));
    assert!(messages(&comparison.new).contains("web/new"));
}
