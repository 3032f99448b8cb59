//! A health check on a workload that it cannot find, or not for long.

use std::collections::HashMap;

use flux_render::manifest::{Header, HealthCheck};

use super::Described;
use crate::model::Resource;
use crate::needs::is_built_in;
use crate::rules::absence::is_slip;
use crate::rules::prelude::*;

const KINDS: [(&str, &str); 6] = [
    ("apps", "Deployment"),
    ("apps", "StatefulSet"),
    ("apps", "DaemonSet"),
    ("apps", "ReplicaSet"),
    ("batch", "Job"),
    ("batch", "CronJob"),
];

pub(super) struct Workloads<'a> {
    by_name: HashMap<[&'a str; 3], &'a Resource>,
    by_applier: HashMap<&'a Id, Vec<Header<'a>>>,
}

impl<'a> Workloads<'a> {
    pub(super) fn of(order: &Order<'a>) -> Self {
        let cluster = order.cluster;
        let of_charts =
            cluster.charts().iter().flat_map(|chart| &chart.resources).map(|own| &own.1);
        let all = cluster.resources.iter().chain(&cluster.made).chain(of_charts);
        let named = all
            .clone()
            .map(|own| ([own.header().kind, own.header().namespace, own.header().name], &**own));
        let by_applier = all.filter_map(|own| Some((own.applier.as_ref()?, own.header())));
        Self { by_name: named.collect(), by_applier: by_applier.into_group_map() }
    }

    pub(super) fn fault(&self, checker: &Id, check: &HealthCheck) -> Option<Described> {
        let (group, kind, namespace, name) =
            (check.group(), &*check.kind, &*check.namespace, &*check.name.value);
        if [group, kind, namespace, name].concat().contains("${") {
            return None;
        }
        let known = KINDS.iter().find(|own| own.1.eq_ignore_ascii_case(kind));
        let is_plural = |own: &(&str, &str)| kind == own.1.to_lowercase() + "s";
        let error = |cause: &str, help: &str| Some((cause.into(), help.into(), Severity::Error));
        match known {
            _ if kind.contains('.') || KINDS.iter().any(is_plural) => {
                return error(
                    "is no kind",
                    "write the `kind` as in its manifest, such as Deployment",
                );
            }
            Some((own, _)) if *own != group && is_built_in(group) => {
                let looked =
                    if check.api_version.is_empty() { "apps/v1" } else { &check.api_version };
                return error(
                    &format!("Flux looks for in {looked}"),
                    &format!("set `apiVersion: {own}/v1`"),
                );
            }
            _ if name.contains('*') => {
                return error("is no name", "list each object, or set `wait: true`");
            }
            Some((own, _)) if *own == group && namespace.is_empty() => {
                return error("has no namespace", super::SET_NAMESPACE);
            }
            Some((own, _)) if *own == group => {}
            _ => return None,
        }
        match self.by_name.get(&[known?.1, namespace, name]) {
            Some(found) => deletes_itself(found, checker),
            None => self.slip(checker, [kind, namespace, name]),
        }
    }

    /// A workload that nothing here applies may be there before Flux. It is a slip only if the
    /// Kustomization applies one much like it, and nothing that could make another.
    fn slip(&self, checker: &Id, [kind, namespace, name]: [&str; 3]) -> Option<Described> {
        let own = self
            .by_applier
            .get(checker)
            .filter(|all| all.iter().all(|own| is_built_in(own.group)))?;
        let is_alike = |own: &&Header<'_>| {
            KINDS.contains(&(own.group, own.kind))
                && (own.name == name && (own.kind == kind || own.namespace == namespace)
                    || (own.name, own.namespace) == (namespace, name)
                    || own.namespace == namespace && is_slip(name, own.name))
        };
        let Header { kind, namespace, name, .. } = own.iter().find(is_alike)?;
        Some((
            "no manifest has".into(),
            format!("did you mean {kind} {namespace}/{name}?"),
            Severity::Warning,
        ))
    }
}

/// Flux forgives a Job that is gone only in the Kustomization that applies it.
fn deletes_itself(job: &Resource, checker: &Id) -> Option<Described> {
    let applier = job.applier.as_ref().filter(|own| *own != checker)?;
    job.item().at(&["spec", "ttlSecondsAfterFinished"])?;
    let help = format!("depend on {}, and let that check the Job", applier.path());
    Some((
        "is deleted once it has run, by its `ttlSecondsAfterFinished`".into(),
        help,
        Severity::Warning,
    ))
}
