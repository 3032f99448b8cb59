//! Asking kubectl for Flux's objects. Nothing here writes to a cluster.

use std::process::{Command, Stdio};

use crate::error::{Error, Result};
use crate::model::Kind;

/// Every HelmRelease and Kustomization, as YAML. `options` go to kubectl as they are.
pub(crate) fn get(options: &[String]) -> Result<String> {
    // A cluster may have one of the two controllers and not the other.
    let lists = Kind::ALL.map(|kind| get_kind(kind, options));
    match lists {
        [Ok(None), Ok(None)] => Err(Error::new(
            "the cluster has no Flux CRDs",
            "check that this is the right context (--context NAME), or install Flux",
        )),
        [releases, kustomizations] => {
            Ok([releases?, kustomizations?].into_iter().flatten().collect::<Vec<_>>().join("---\n"))
        }
    }
}

fn get_kind(kind: Kind, options: &[String]) -> Result<Option<String>> {
    let resource = format!("{}s.{}", kind.name().to_lowercase(), kind.group());
    let program = which::which_global("kubectl").map_err(|_| {
        Error::new(
            "kubectl is not on PATH",
            "install it, or pipe the output of `kubectl get -o yaml` into `syncwaves status`",
        )
    })?;
    let mut arguments = vec!["get", &resource, "--all-namespaces", "--output=yaml"];
    // With this flag, kubectl in a pod no longer falls back on the pod's service account.
    if std::env::var_os("KUBERNETES_SERVICE_HOST").is_none() {
        arguments.push("--request-timeout=30s");
    }
    let output = Command::new(&program).args(arguments).args(options).stdin(Stdio::null()).output();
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
