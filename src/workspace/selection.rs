//! Which clusters a command reads: those of the config, the folder it was given, or those it finds.

use flux_render::{Bootstrap, Discovery, Failure, Snapshot, Tree, likely_folders, path};
use globset::{Glob, GlobMatcher};
use itertools::Itertools;

use crate::config::{ClusterSpec, Config};
use crate::error::{Error, Result};
use crate::finding::{Code, Finding};
use crate::model::{Cluster, Flag, Object};

const LIKELY_FOLDERS_SHOWN: usize = 8;

/// What the command line says of the clusters.
#[derive(Debug, Clone, Default)]
pub(crate) struct Selection {
    /// A bootstrap folder, relative to the root.
    pub(crate) folder: Option<String>,
    /// These add to that folder's cluster, or else to all.
    pub(crate) sources: Vec<(String, String)>,
    pub(crate) vars: Vec<(String, String)>,
    pub(crate) allow_remote: bool,
}

pub(super) struct Chosen {
    pub(super) specs: Vec<ClusterSpec>,
    pub(super) focus: Option<String>,
    /// For each of `specs`.
    pub(super) bootstraps: Vec<Bootstrap>,
    /// Whether the user named none of them.
    pub(super) are_discovered: bool,
}

impl Selection {
    pub(super) fn choose(&self, config: &Config, snapshot: &Snapshot) -> Result<Chosen> {
        let mut specs = listed(config, &snapshot.tree)?;
        let focus = self
            .folder
            .clone()
            .filter(|folder| !folder.is_empty() || may_be_a_cluster(&specs, snapshot));
        let mut discovered = Vec::new();
        match &focus {
            Some(folder) if specs.iter().any(|spec| spec.path == *folder) => {}
            Some(folder) if snapshot.tree.is_folder(folder) => specs.push(at(folder)),
            Some(folder) => {
                return Err(Error::new(
                    format!("Git has no folder {folder}, or ignores it, so Flux would not get it"),
                    "commit it, or pass --root with the top of its repository",
                ));
            }
            None if specs.is_empty() => {
                discovered = Discovery::of(snapshot).bootstraps;
                specs.extend(discovered.iter().map(|own| at(&own.path)));
            }
            None => {}
        }
        if specs.is_empty() {
            return Err(none_found(snapshot));
        }
        for spec in
            specs.iter_mut().filter(|spec| focus.as_ref().is_none_or(|focus| spec.path == *focus))
        {
            spec.sources.extend(self.sources.iter().cloned());
            spec.vars.extend(self.vars.iter().cloned());
        }
        let are_discovered = !discovered.is_empty();
        let found = if are_discovered {
            discovered
        } else {
            Discovery::of_named(snapshot, specs.iter().map(|own| &*own.path))
        };
        let with_settings = |(found, spec): (Bootstrap, &ClusterSpec)| Bootstrap {
            sources: spec.sources.clone(),
            vars: spec.vars.clone(),
            ..found
        };
        let bootstraps = found.into_iter().zip(&specs).map(with_settings).collect();
        Ok(Chosen { specs, bootstraps, focus, are_discovered })
    }

    /// Those of this run's flags that may have made it read more of a cluster.
    pub(super) fn flags(&self, cluster: &Cluster, focus: Option<&str>) -> Vec<Flag> {
        let mut flags = Vec::from_iter(cluster.has_downloaded_charts().then_some(Flag::Charts));
        flags.extend(self.allow_remote.then_some(Flag::Remote));
        if focus.zip(cluster.name()).is_none_or(|(focus, name)| name.bootstrap == focus) {
            // The bootstrap's own source is read without being named.
            let own = cluster.rendered.as_ref().and_then(|own| own.source.as_ref());
            let used = cluster.objects.iter().filter_map(Object::source);
            let used = used.filter(|source| own.is_none_or(|own| own.name != source.name));
            let is_used = |glob: GlobMatcher| used.clone().any(|own| glob.is_match(&own.name));
            let sources = self.sources.iter().filter(|(name, _)| {
                Glob::new(name).is_ok_and(|glob| is_used(glob.compile_matcher()))
            });
            flags.extend(sources.map(|(name, _)| Flag::source(name)));
            flags.extend(self.vars.iter().map(|(name, _)| Flag::var(name)));
        }
        flags
    }
}

fn at(folder: &str) -> ClusterSpec {
    ClusterSpec { path: folder.to_owned(), ..ClusterSpec::default() }
}

/// Whether the root could be a bootstrap folder, or the clusters are known to lie elsewhere.
fn may_be_a_cluster(listed: &[ClusterSpec], snapshot: &Snapshot) -> bool {
    listed.iter().any(|spec| spec.path.is_empty()) || Discovery::of(snapshot).root_may_be_one
}

fn listed(config: &Config, tree: &Tree) -> Result<Vec<ClusterSpec>> {
    let mut specs: Vec<ClusterSpec> = Vec::new();
    for spec in &config.spec.clusters {
        let fault = match path::join("", &spec.path).filter(|folder| tree.is_folder(folder)) {
            Some(path) if specs.iter().all(|other| other.path != path) => {
                specs.push(ClusterSpec { path, ..spec.clone() });
                continue;
            }
            Some(_) => "is listed twice",
            None => "is not a folder of the repository",
        };
        let message = format!("the cluster `{}` {fault}", spec.path);
        let help = "list each bootstrap folder once, relative to the root";
        return Err(Finding::new(Code::InvalidConfig, message, help).at(&spec.site).into());
    }
    Ok(specs)
}

fn none_found(snapshot: &Snapshot) -> Error {
    let likely = likely_folders(snapshot);
    let shown =
        likely.iter().take(LIKELY_FOLDERS_SHOWN).map(|folder| path::show(folder)).join(", ");
    let detail = match likely.len() {
        0 => "no file here holds anything of Flux's".to_owned(),
        1..=LIKELY_FOLDERS_SHOWN => format!("Flux's objects lie in {shown}"),
        _ => format!("Flux's objects lie in {shown}, ..."),
    };
    Error::new(
        format!("no cluster was named, and none was found\n{detail}"),
        "pass the folder that one is bootstrapped from, or list them under `spec.clusters` in syncwaves.yaml",
    )
}

/// Each of `guesses` is a folder, with why it does not build.
pub(super) fn none_builds(guesses: &[(String, Failure)]) -> Error {
    let causes = guesses.iter().take(LIKELY_FOLDERS_SHOWN);
    let causes =
        causes.map(|(folder, failure)| format!("\n{}: {}", path::show(folder), failure.cause));
    Error::new(
        format!("no cluster was named, and no folder that may be one builds{}", causes.format("")),
        "if this is a template, fill it in; or pass the folder that a cluster is bootstrapped from",
    )
}
