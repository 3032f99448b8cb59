//! The generator: a repository for each seed, kept by an author who never runs syncwaves.
//!
//! Two clusters build an overlay each, on one base. The seed decides what else there is: tenants
//! that share a folder, a folder that a variable names, an overlay from a tag, and mistakes.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::dice::Dice;
use super::manifests::{self, GROUPS, REMOTE_GROUP};
use crate::flux::git_source;
use crate::support::{Folder, in_block_style, kustomization, release};

pub(super) const CLUSTERS: [&str; 2] = ["one", "two"];
/// The folder that `--var REGION=north` leads to.
const REGIONAL: &str = "regions/north";
/// What only some seeds have.
pub(super) const FEATURES: [&str; 11] = [
    "tenants",
    "a tenant from a ResourceSet",
    "a tenant from a chart",
    "a release from a ResourceSet",
    "a folder behind a variable",
    "an overlay from a tag",
    "a provider in a chart of the repository",
    "a provider in a remote chart",
    "a user in a remote chart",
    "a list in brackets",
    "CRLF",
];

pub(super) struct Fleet {
    pub(super) folder: Folder,
    /// Every file as its author wrote it.
    pub(super) written: BTreeMap<String, String>,
    /// What the ResourceSets and charts of each cluster make. `flux build` does not show that.
    pub(super) made: BTreeMap<&'static str, String>,
    /// The names of objects, each with the name that a hand-written dependency gives.
    pub(super) hand_written: BTreeSet<(String, String)>,
    /// Whether hand-written dependencies may name nothing, close a loop or run against the waves.
    pub(super) has_mistakes: bool,
    pub(super) features: BTreeSet<&'static str>,
    dice: Dice,
    /// Where a new object may go. A folder that is listed twice gets twice as many.
    folders: Vec<&'static str>,
    /// The folder of each file that holds one object, by the file's name.
    parts: BTreeMap<String, &'static str>,
    names: usize,
}

impl Fleet {
    /// `charts` is the address of the Helm repository of [`manifests::publish_charts`].
    pub(super) fn new(seed: u64, charts: &str) -> Self {
        let mut fleet = Self {
            folder: Folder::new(),
            written: BTreeMap::new(),
            made: BTreeMap::new(),
            hand_written: BTreeSet::new(),
            has_mistakes: seed % 4 == 3,
            features: BTreeSet::new(),
            dice: Dice::new(seed),
            folders: vec!["base", "base", "base", "one", "two"],
            parts: BTreeMap::new(),
            names: 0,
        };
        fleet.write("syncwaves.yaml", "spec: {groupBy: namespace}\n".into());
        fleet.write("base/logs.yaml", in_block_style(&release("logs", None, "")));
        fleet.add_clusters(charts);
        for _ in 0..3 + fleet.dice.below(3) {
            fleet.add_release();
        }
        for _ in 0..1 + fleet.dice.below(2) {
            fleet.add_need();
        }
        fleet.list();
        fleet
    }

    /// Adds, deletes or renames an object.
    pub(super) fn change(&mut self) {
        let parts = self.parts.iter().map(|(name, folder)| (name.clone(), *folder)).collect_vec();
        let (name, folder) = self.dice.pick(&parts);
        let path = format!("{folder}/{name}.yaml");
        match self.dice.below(3) {
            0 => self.add_release(),
            1 => self.replace(&path, "\n  name: ", "\n  name: new-"),
            _ => {
                std::fs::remove_file(self.folder.path(&path)).unwrap();
                self.written.remove(&path);
                // No cluster builds that any longer, so `fix` leaves it as it is.
                self.written.remove(&format!("content/{name}/all.yaml"));
                self.parts.remove(&name);
            }
        }
        self.list();
    }

    /// Changes every file, and leaves each line where it is.
    pub(super) fn replace_everywhere(&mut self, old: &str, new: &str) {
        for path in self.written.keys().cloned().collect_vec() {
            self.replace(&path, old, new);
        }
    }

    /// Records that this seed has reached a feature, or a case of a property.
    pub(super) fn note(&mut self, is_reached: bool, feature: &'static str) {
        self.features.extend(is_reached.then_some(feature));
    }

    fn has(&mut self, feature: &'static str, one_in: usize) -> bool {
        let has_it = self.dice.below(one_in) == 0;
        self.note(has_it, feature);
        has_it
    }

    fn add_clusters(&mut self, charts: &str) {
        let has_tenants = self.has("tenants", 2);
        if has_tenants {
            self.folders.push("tenant");
            for wave in 0..2 {
                let name = self.new_name("r");
                self.add(&name, "tenant", in_block_style(&release(&name, Some(wave), "")));
            }
        }
        for cluster in CLUSTERS {
            let mut sync = [
                git_source("flux-system", "https://git.example.com/fleet", ""),
                manifests::helm_repository(charts),
                kustomization("flux-system", None, &format!("clusters/{cluster}"), ""),
                kustomization("apps", None, cluster, ""),
            ]
            .concat();
            let mut made = String::new();
            if has_tenants {
                sync += &manifests::tenant("red");
                if self.has("a tenant from a ResourceSet", 2) {
                    sync += &manifests::resource_set("blue", &manifests::tenant("<< inputs.id >>"));
                    made += &manifests::tenant("blue");
                }
                if self.has("a tenant from a chart", 5) {
                    self.write_chart("tenant", manifests::tenant("{{ .Release.Name }}"));
                    sync += &manifests::local_release("green", "tenant");
                    made += &manifests::tenant("green");
                }
            }
            if self.has("a release from a ResourceSet", 4) {
                let with_name = |name| release(&format!("flux-system/{name}"), Some(0), "");
                sync += &manifests::resource_set("early", &with_name("<< inputs.id >>"));
                made += &with_name("early");
            }
            if cluster == "one" {
                sync += &self.add_what_a_bare_run_misses();
            }
            self.write(&format!("clusters/{cluster}/sync.yaml"), in_block_style(&sync));
            self.made.insert(cluster, made);
        }
    }

    /// Gives what the bootstrap folder needs for that.
    fn add_what_a_bare_run_misses(&mut self) -> String {
        let mut sync = String::new();
        if self.has("a folder behind a variable", 2) {
            let regional = kustomization("regional", None, "regions/${REGION}", "");
            self.write("layers/regional.yaml", in_block_style(&regional));
            let first = release("flux-system/regional", Some(0), "");
            self.write(&format!("{REGIONAL}/first.yaml"), in_block_style(&first));
            self.parts.insert("first".into(), REGIONAL);
            self.folders.push(REGIONAL);
            let variables = "postBuild: {substituteFrom: [{kind: ConfigMap, name: site}]}";
            sync += &kustomization("layers", None, "layers", variables);
            sync += "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: site, namespace: flux-system}}\n";
        }
        if self.has("an overlay from a tag", 8) {
            self.write("lab/kustomization.yaml", "namespace: lab\nresources: [../base]\n".into());
            sync += &git_source("tag", "https://git.example.com/fleet", "ref: {tag: v1}");
            sync +=
                &kustomization("lab", None, "lab", "sourceRef: {kind: GitRepository, name: tag}");
        }
        sync
    }

    fn add_release(&mut self) {
        let (name, folder) = (self.new_name("r"), self.dice.pick(&self.folders));
        let wave = (self.dice.below(8) > 0).then(|| self.dice.below(3) as i64);
        let target = match self.has_mistakes {
            true => Some(format!("r{}", 1 + self.dice.below(4))),
            false => (self.dice.below(3) == 0).then(|| "logs".to_owned()),
        };
        let Some(target) = target else {
            return self.add(&name, folder, in_block_style(&release(&name, wave, "")));
        };
        let list = format!("dependsOn: [{{name: {target}, namespace: flux-system}}]");
        let manifest = match self.has("a list in brackets", 2) {
            true => in_block_style(&release(&name, wave, "")) + &format!("  {list}\n"),
            false => in_block_style(&release(&name, wave, &list)),
        };
        self.add(&name, folder, manifest);
        self.hand_written.insert((name, target));
    }

    /// A Kustomization that provides an API group, and one that needs it.
    fn add_need(&mut self) {
        let (provider, user) = (self.new_name("provider"), self.new_name("user"));
        let mut group = self.dice.pick(&GROUPS);
        let provision = if self.has("a provider in a chart of the repository", 3) {
            self.write_chart(&provider, manifests::crd(group));
            manifests::local_release(&provider, &provider)
        } else if self.has("a provider in a remote chart", 2) {
            group = REMOTE_GROUP;
            manifests::remote_release(&provider, "provider", group)
        } else {
            manifests::crd(group)
        };
        let usage = match self.has("a user in a remote chart", 3) {
            true => manifests::remote_release(&user, "user", group),
            false => manifests::thing(&user, group),
        };
        let folders = self.folders.iter().copied().filter(|own| *own != "tenant").collect_vec();
        for (name, content) in [(provider, provision), (user, usage)] {
            let (path, folder) = (format!("content/{name}"), self.dice.pick(&folders));
            let wave = self.has_mistakes.then(|| self.dice.below(3) as i64);
            self.write(&format!("{path}/all.yaml"), in_block_style(&content));
            self.add(&name, folder, in_block_style(&kustomization(&name, wave, &path, "")));
        }
    }

    fn new_name(&mut self, start: &str) -> String {
        self.names += 1;
        format!("{start}{}", self.names)
    }

    fn add(&mut self, name: &str, folder: &'static str, manifest: String) {
        let end = if self.has("CRLF", 4) { "\r\n" } else { "\n" };
        let text = format!("# by hand\n{manifest}").replace('\n', end);
        self.write(&format!("{folder}/{name}.yaml"), text);
        self.parts.insert(name.to_owned(), folder);
    }

    fn list(&mut self) {
        for folder in self.folders.iter().copied().unique().collect_vec() {
            let files = self.parts.iter().filter(|(_, own)| **own == folder);
            let mut resources = files.map(|(name, _)| format!("{name}.yaml")).collect_vec();
            resources.extend((folder == "base").then(|| "logs.yaml".into()));
            resources.extend(CLUSTERS.contains(&folder).then(|| "../base".into()));
            let text = format!("namespace: flux-system\nresources: [{}]\n", resources.join(", "));
            self.write(&format!("{folder}/kustomization.yaml"), text);
        }
    }

    fn write_chart(&mut self, name: &str, template: String) {
        for (file, text) in manifests::chart(name, template) {
            self.write(&format!("charts/{file}"), text);
        }
    }

    fn write(&mut self, path: &str, text: String) {
        self.folder.write(path, &text);
        self.written.insert(path.to_owned(), text);
    }

    /// Changes a file on disk, marked lines and all, and the author's own text of it.
    fn replace(&mut self, path: &str, old: &str, new: &str) {
        self.folder.write(path, self.folder.read(path).replace(old, new));
        self.written.entry(path.to_owned()).and_modify(|text| *text = text.replace(old, new));
    }
}
