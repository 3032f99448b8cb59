//! The independent answer: the order that `flux build` gives one cluster of a fleet.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Mutex;

use super::fleet::{CLUSTERS, Fleet};
use crate::support::{Yaml, documents, flux_id, kustomization, run};

/// One dependency or health check, between two `Kind/namespace/name`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Wait {
    pub(super) from: String,
    pub(super) field: &'static str,
    pub(super) to: String,
}

pub(super) struct Built {
    objects: BTreeMap<String, Yaml>,
    pub(super) waits: BTreeSet<Wait>,
}

impl Built {
    pub(super) fn of(fleet: &Fleet, cluster: &str) -> Self {
        let entry = kustomization("flux-system", None, &format!("clusters/{cluster}"), "");
        let (mut pending, mut objects) =
            (documents(&(entry + &fleet.made[cluster])), BTreeMap::new());
        while let Some(object) = pending.pop() {
            let Some(id) = flux_id(&object) else { continue };
            let is_of_this_commit = object["spec"]["sourceRef"]["name"] == "flux-system";
            if !objects.contains_key(&id) && is_of_this_commit {
                pending.extend(build_once(fleet, &object));
            }
            objects.insert(id, object);
        }
        let waits = objects.iter().flat_map(|(id, object)| waits_of(id, object)).collect();
        Self { objects, waits }
    }

    pub(super) fn naming_nothing(&self) -> impl Iterator<Item = &Wait> {
        self.waits.iter().filter(|wait| !self.objects.contains_key(&wait.to))
    }

    /// The health checks, and a dependency for all that an object waits for through others.
    pub(super) fn order(&self) -> BTreeSet<Wait> {
        let mut order = self.waits.clone();
        loop {
            let dependencies = || order.iter().filter(|wait| wait.field == "dependsOn");
            let further = dependencies().flat_map(|first| {
                let next = dependencies().filter(|next| next.from == first.to);
                next.map(|next| Wait { to: next.to.clone(), ..first.clone() })
            });
            let new: Vec<_> = further.filter(|wait| !order.contains(wait)).collect();
            if new.is_empty() {
                return order;
            }
            order.extend(new);
        }
    }

    pub(super) fn has_a_cycle(&self) -> bool {
        self.order().iter().any(|wait| wait.from == wait.to)
    }
}

/// Most builds come again unchanged, and `flux` takes longer to start than all else here.
fn build_once(fleet: &Fleet, kustomization: &Yaml) -> Vec<Yaml> {
    type Input = (String, BTreeMap<PathBuf, Vec<u8>>);
    static BUILT: Mutex<BTreeMap<Input, Vec<Yaml>>> = Mutex::new(BTreeMap::new());

    let (path, mut files) = (kustomization["spec"]["path"].as_str().unwrap(), fleet.folder.files());
    let has_the_base = CLUSTERS.contains(&path);
    files.retain(|file, _| file.starts_with(path) || has_the_base && file.starts_with("base"));
    let input = (format!("{path} {:?}", kustomization["spec"]["targetNamespace"]), files);
    if let Some(objects) = BUILT.lock().unwrap().get(&input) {
        return objects.clone();
    }
    let objects = build(fleet, kustomization.clone());
    BUILT.lock().unwrap().insert(input, objects.clone());
    objects
}

fn build(fleet: &Fleet, mut kustomization: Yaml) -> Vec<Yaml> {
    // A dry run has no cluster to ask for the variable.
    if let Some(variables) = kustomization["spec"].get_mut("postBuild") {
        *variables = documents("substitute: {REGION: north}").remove(0);
    }
    let file = tempfile::NamedTempFile::with_suffix(".yaml").unwrap();
    serde_yaml::to_writer(&file, &kustomization).unwrap();
    let name = kustomization["metadata"]["name"].as_str().unwrap();
    let path = kustomization["spec"]["path"].as_str().unwrap();
    let mut flux = fleet.folder.command(&format!(
        "flux build kustomization {name} --dry-run --path ./{path} --kustomization-file"
    ));
    documents(&run(flux.arg(file.path()), "").ok())
}

fn waits_of(id: &str, object: &Yaml) -> Vec<Wait> {
    let mut waits = Vec::new();
    for field in ["dependsOn", "healthChecks"] {
        for item in object["spec"][field].as_sequence().into_iter().flatten() {
            let kind = item["kind"].as_str().or(object["kind"].as_str()).unwrap();
            let namespace = item["namespace"].as_str().or(object["metadata"]["namespace"].as_str());
            let to = format!("{kind}/{}/{}", namespace.unwrap(), item["name"].as_str().unwrap());
            waits.push(Wait { from: id.to_owned(), field, to });
        }
    }
    waits
}
