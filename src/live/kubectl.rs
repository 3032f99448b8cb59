//! Asking kubectl for Flux's objects and sources. Nothing here writes to a cluster.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use itertools::Itertools;

use super::reading::SOURCE_GROUP;
use crate::error::{Error, Result};
use crate::model::Kind;

/// Each kind with its resource. An older Flux lacks some, so only those in use are asked for.
const SOURCES: [(&str, &str); 6] = [
    ("GitRepository", "gitrepositories"),
    ("OCIRepository", "ocirepositories"),
    ("HelmRepository", "helmrepositories"),
    ("HelmChart", "helmcharts"),
    ("Bucket", "buckets"),
    ("ExternalArtifact", "externalartifacts"),
];

#[derive(Clone)]
pub(crate) struct Kubectl {
    program: PathBuf,
    options: Vec<String>,
}

impl Kubectl {
    /// `options` go to kubectl as they are.
    pub(crate) fn find(options: Vec<String>) -> Result<Self> {
        let program = which::which_global("kubectl").map_err(|_| {
            Error::new(
                "kubectl is not on PATH",
                "install it, or pipe the output of `kubectl get -o yaml` into `syncwaves status`",
            )
        })?;
        Ok(Self { program, options })
    }

    /// Every HelmRelease, Kustomization and source as YAML, and why any sources are missing from that.
    pub(crate) fn get(&self) -> Result<(String, Vec<String>)> {
        let resources =
            Kind::ALL.map(|kind| format!("{}s.{}", kind.name().to_lowercase(), kind.group()));
        let lists: Vec<_> = self.list_each(&resources).into_iter().try_collect()?;
        // A cluster may have one of the two controllers and not the other.
        if lists.iter().all(Option::is_none) {
            return Err(Error::new(
                "the cluster has no Flux CRDs",
                "check that this is the right context (--context NAME), or install Flux",
            ));
        }
        let objects = lists.into_iter().flatten().join("\n---\n");
        // An ExternalArtifact or a HelmChart is made from a source that no object names.
        let is_indirect =
            ["ExternalArtifact", "HelmChart"].iter().any(|kind| objects.contains(kind));
        let in_use = SOURCES.iter().filter(|(kind, _)| {
            objects.contains(kind) || is_indirect && kind.ends_with("Repository")
        });
        let resources = in_use.map(|(_, plural)| format!("{plural}.{SOURCE_GROUP}")).collect_vec();
        let (sources, unread): (Vec<_>, Vec<_>) =
            self.list_each(&resources).into_iter().partition_result();
        let unread = unread
            .iter()
            .filter_map(|error: &Error| error.to_string().lines().next().map(str::to_owned));
        Ok((
            std::iter::once(objects).chain(sources.into_iter().flatten()).join("\n---\n"),
            unread.unique().collect(),
        ))
    }

    fn list_each(&self, resources: &[String]) -> Vec<Result<Option<String>>> {
        std::thread::scope(|threads| {
            let lists = resources.iter().map(|own| threads.spawn(|| self.list(own))).collect_vec();
            lists.into_iter().map(|list| list.join().expect("listing does not panic")).collect()
        })
    }

    /// `None` if the cluster does not have that kind.
    fn list(&self, resource: &str) -> Result<Option<String>> {
        let Self { program, options } = self;
        let mut arguments = vec!["get", resource, "--all-namespaces", "--output=yaml"];
        // With this flag, kubectl in a pod no longer falls back on the pod's service account.
        if std::env::var_os("KUBERNETES_SERVICE_HOST").is_none() {
            arguments.push("--request-timeout=30s");
        }
        let output =
            Command::new(program).args(arguments).args(options).stdin(Stdio::null()).output();
        let output = output.map_err(|error| {
            Error::new(format!("cannot run {}: {error}", program.display()), "reinstall kubectl")
        })?;
        if output.status.success() {
            return Ok(Some(String::from_utf8_lossy(&output.stdout).into_owned()));
        }
        let stderr = String::from_utf8_lossy(&output.stderr);
        let cause = stderr.lines().last().unwrap_or_default();
        let (message, help) = if stderr.contains("(Forbidden)") {
            (
                format!("you have no permission to list {resource}"),
                "ask for the right to `list` them in all namespaces; Flux adds that right to the ClusterRole `view`",
            )
        } else if stderr.contains("must be logged in") {
            (
                "the cluster does not accept your credentials".into(),
                "log in again, or choose another context with --context NAME",
            )
        } else if stderr.contains("doesn't have a resource type") || stderr.contains("(NotFound)") {
            return Ok(None);
        } else {
            (
                "cannot reach a cluster".into(),
                "check that `kubectl version` works, or choose one with --context NAME",
            )
        };
        Err(Error::new(format!("{message}\n{cause}"), help))
    }
}
