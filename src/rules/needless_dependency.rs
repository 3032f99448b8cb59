//! A hand-written dependency that meets no need, and so only spreads an outage. People know of needs
//! that manifests do not show, so it is raised only where both sides are plain to see.

use std::collections::{HashMap, HashSet};

use flux_render::manifest::Header;
use krm_fn::Node;

use super::prelude::*;
use crate::model::Resource;
use crate::needs::{NeedsMet, is_built_in};

/// These act on other objects, or do something once that others may have to follow.
const ACTIVE: [&str; 7] =
    ["Job", "Pod", "DaemonSet", "Policy", "Configuration", "Quota", "LimitRange"];
const WORKLOADS: [&str; 6] = ["Pod", "Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"];

/// All that an object applies, at any depth.
#[derive(Default)]
struct Contents<'a> {
    resources: Vec<&'a Resource>,
    has_unread_parts: bool,
}

pub(super) fn check(Plan { order, needs, .. }: &Plan<'_>) -> Vec<Finding> {
    if !order.cluster.is_bootstrapped() {
        return Vec::new();
    }
    let (contents, met) = (contents_of(order), NeedsMet::among(needs, order));
    let finding = |(from, object, wait): (NodeId, &Object, &Wait)| {
        let entry = wait
            .written_dependency(object)
            .filter(|own| own.mark.is_none() && own.ready_expr.is_none())?;
        let (own, theirs) = (contents.get(&from)?, contents.get(&wait.to)?);
        let is_needless = own.is_plain()
            && theirs.is_plain()
            && !own.may_use(theirs)
            && !order.nodes.ancestors(from).contains(&wait.to)
            && order.nodes[from].place.is_none()
            && met.at_or_below(from).all(|need| need.verdict.is_met())
            && met.by(from, wait.to).is_empty()
            && !met.is_relied_on(from, wait.to)
            // It may be there for what the target waits for.
            && order.waits(wait.to).all(|next| order.nodes[next.to].parent == Some(wait.to));
        let target = order.id(wait.to).path();
        let message = format!(
            "{} depends on {target}, and needs nothing of it\nan outage of {target} would keep commits from {} through this dependency",
            object.id,
            count(order.blocks(from) + 1, "object"),
        );
        let help = "remove it; if it orders something that no manifest shows, annotate the object with `sync-wave-ignore: needless-dependency`";
        is_needless.then(|| {
            Finding::new(Code::NeedlessDependency, message, help).on(object).at(&entry.site)
        })
    };
    order.all_dependencies().filter_map(finding).collect()
}

fn contents_of<'a>(order: &Order<'a>) -> HashMap<NodeId, Contents<'a>> {
    let (cluster, mut all) = (order.cluster, HashMap::<_, Contents<'_>>::new());
    let holders = |applier: Option<&Id>| {
        let node = applier.and_then(|id| order.nodes.find(id));
        node.into_iter().flat_map(|node| order.nodes.ancestors(node).chain([node]))
    };
    let of_charts = cluster.charts().iter().flat_map(|chart| &chart.resources).map(|own| &own.1);
    for resource in cluster.resources.iter().chain(of_charts) {
        holders(resource.applier.as_ref())
            .for_each(|node| all.entry(node).or_default().resources.push(resource));
    }
    let guessed = cluster
        .charts()
        .iter()
        .filter(|chart| chart.is_a_guess)
        .map(|chart| chart.release.id.as_ref());
    let remote = cluster.sent.iter().map(|resource| resource.applier.as_ref());
    let unread = cluster
        .unread_parts()
        .iter()
        .map(|part| part.applier.as_ref())
        .chain(guessed)
        .chain(remote);
    unread.flat_map(holders).for_each(|node| all.entry(node).or_default().has_unread_parts = true);
    all
}

impl Contents<'_> {
    /// Whether all was read, and is of a kind whose needs are known.
    fn is_plain(&self) -> bool {
        let is_known =
            |Header { group, .. }| is_built_in(group) || group.ends_with(".toolkit.fluxcd.io");
        !self.has_unread_parts && self.headers().all(is_known)
    }

    fn may_use(&self, other: &Self) -> bool {
        let names: HashSet<_> = other.headers().map(|header| header.name).collect();
        let mut texts = self
            .resources
            .iter()
            .flat_map(|own| own.item().descendants(|_| true))
            .filter_map(Node::text);
        // A pod may call any Service, by a host in a Secret or in its image.
        let may_call = self
            .headers()
            .any(|own| WORKLOADS.contains(&own.kind) || own.kind == "Ingress")
            && other.headers().any(|own| own.kind == "Service" || WORKLOADS.contains(&own.kind));
        may_call
            || other.headers().any(|own| ACTIVE.iter().any(|ending| own.kind.ends_with(ending)))
            || texts.any(|text| names.contains(text))
    }

    fn headers(&self) -> impl Iterator<Item = Header<'_>> {
        self.resources.iter().map(|resource| resource.header())
    }
}
