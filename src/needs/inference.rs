//! Reading from each resource of a cluster what it needs and what it provides, and when.

use std::collections::HashMap;

use flux_render::manifest::{Header, ReleaseSpec, Skip, spec_of};
use flux_render::{ChartStage, RenderedChart};
use itertools::Itertools;
use rayon::prelude::*;

use super::claims::{Binding, StorageClasses};
use super::flux_objects::is_retried;
use super::health::HealthCheckers;
use super::inventory::{Basis, Demand, Inventory, Moment, Provision, RunningWebhook};
use super::need::Consequence;
use super::stage::Stage;
use super::summary::{NEED_THEIR_OPERATOR, Summary};
use super::surroundings::Surroundings;
use super::{admission, built_in};
use crate::model::{Cluster, Requirement, Resource};

const STANDARD_NAMESPACES: [&str; 5] =
    ["default", "kube-system", "kube-public", "kube-node-lease", "flux-system"];

/// A resource that reaches a cluster.
pub(super) struct Applied<'a> {
    pub(super) summary: Summary,
    /// Its need for its own kind. Its other needs are copies of this with another requirement.
    pub(super) demand: Demand<'a>,
    chart: Option<(&'a RenderedChart, ChartStage)>,
    /// Whether Flux goes on trying if the API server refuses it.
    pub(super) is_retried: bool,
}

impl<'a> Inventory<'a> {
    /// It is empty unless the cluster has a bootstrap folder, since too little is known of others.
    pub(crate) fn of(cluster: &'a Cluster) -> Self {
        if !cluster.is_bootstrapped() {
            return Self::default();
        }
        let is_created =
            |resource: &&Resource| !Skip::of(resource.item()).is_some_and(Skip::prevents_creation);
        let manifests =
            cluster.resources.par_iter().chain(&cluster.sent).map(|resource| &**resource);
        let charts = cluster.charts().iter().filter(|chart| is_created(&&*chart.release));
        let all = manifests
            .filter(is_created)
            .map(|resource| Applied::manifest(resource, Stage::of(resource, cluster)));
        let mut all: Vec<_> = all.collect();
        all.extend(charts.clone().flat_map(|chart| Applied::all_of(chart, cluster)));

        let scopes = all.iter().flat_map(|Applied { summary, .. }| {
            summary.makes.iter().filter_map(|api| Some((api, summary.is_namespaced?)))
        });
        let (scopes, surroundings): (HashMap<_, _>, _) =
            (scopes.collect(), Surroundings::of(cluster));
        let (checkers, classes) = (HealthCheckers::of(cluster), StorageClasses::among(&all));
        let read = |mut inventory: Self, applied: &Applied<'a>| {
            inventory.read_needs_to_apply(
                applied,
                scopes.get(&applied.demand.requirement).copied(),
                cluster,
            );
            inventory.read_needs_to_be_ready(applied, &checkers, &classes);
            inventory.read_provisions(applied);
            inventory.read_flux_object(applied.demand.resource, &surroundings);
            inventory
        };
        let parts = all.par_iter().with_min_len(64).fold(Self::default, read);
        let mut inventory = parts.reduce(Self::default, Self::followed_by);
        // No Kustomization fails if a ResourceSet cannot apply an object, so what the API server
        // would ask of these objects is not read. For those of a chart, it has been.
        for made in &cluster.made {
            inventory.read_provisions(&Applied::manifest(made, Stage::Rest));
            inventory.read_flux_object(made, &surroundings);
        }
        charts.for_each(|chart| inventory.read_operator(chart));
        admission::add_webhook_needs(&mut inventory, &all);
        inventory.note_what_starts_flux(cluster);
        inventory.read_helmfiles(cluster);
        inventory
    }

    /// What has to exist before the API server accepts the resource.
    fn read_needs_to_apply(
        &mut self,
        applied: &Applied<'a>,
        is_namespaced: Option<bool>,
        cluster: &Cluster,
    ) {
        let (demand, stalls) = (&applied.demand, !applied.is_retried);
        let Header { group, kind, namespace, .. } = demand.resource.header();
        if !built_in::has_group(group) && !cluster.controllers.serve(group) {
            // Helm records no failure for an unknown kind, so Flux retries, unless it is in a hook.
            // A chart that leaves the object out while its CRD is missing is not retried either.
            let is_dropped = applied.chart.is_some_and(|(chart, _)| {
                chart.optional_groups.iter().any(|optional| optional == group)
            });
            self.demand(Demand {
                stalls: is_dropped || stalls && applied.is_a_hook(),
                ..demand.clone()
            });
        }
        let is_release_namespace =
            applied.chart.is_some_and(|(chart, _)| chart.namespace == namespace);
        if is_namespaced.unwrap_or_else(|| !built_in::seems_cluster_wide(kind))
            && !is_release_namespace
        {
            self.demand(Demand { stalls, ..demand.of(Requirement::Namespace(namespace.into())) });
        }
        for wanted in &applied.summary.to_be_admitted {
            self.demand(Demand { stalls, ..demand.of(wanted.clone()) });
        }
    }

    /// What the resource needs to turn ready. The objects that check its health need that too.
    fn read_needs_to_be_ready(
        &mut self,
        applied @ Applied { summary, demand, .. }: &Applied<'a>,
        checkers: &HealthCheckers<'a>,
        classes: &StorageClasses<'_>,
    ) {
        let header @ Header { group, kind, namespace, name } = demand.resource.header();
        let binding = match (group, kind) {
            ("", "PersistentVolumeClaim") => classes.binding_of(applied),
            _ => Binding::Immediate,
        };
        for checker in checkers.of_resource(applied) {
            // An object with no status yet passes, unless an expression asks for more.
            let has_no_status =
                NEED_THEIR_OPERATOR.contains(&group) && !checkers.has_expression(checker, header);
            let to_be_ready = |wanted| Demand {
                moment: Moment::Ready(checker),
                consequence: Consequence::Delay,
                is_of_a_build: false,
                reported_by: has_no_status.then(|| Requirement::Operator(group.into())),
                ..demand.of(wanted)
            };
            self.demands.extend(summary.wants.iter().cloned().map(to_be_ready));
            if binding != Binding::Immediate {
                let pod = to_be_ready(Requirement::Consumer(format!("{namespace}/{name}")));
                self.demand(Demand {
                    is_a_guess: pod.is_a_guess || binding == Binding::Unknown,
                    ..pod
                });
            }
        }
    }

    fn read_provisions(&mut self, applied @ Applied { summary, demand, chart, .. }: &Applied<'a>) {
        let (resource, kind) = (demand.resource, demand.resource.header().kind);
        let is_in_crds_folder = chart.is_some_and(|(_, stage)| stage == ChartStage::CrdsFolder);
        // The first kinds work only once their pods run. A CRD among a chart's templates counts
        // only once the install has succeeded.
        let needs_pods = ["Service", "CSIDriver", "Driver", "DeviceClass"].contains(&kind)
            || kind.ends_with("Definition") && summary.wants.is_empty() && !is_in_crds_folder;
        for made in &summary.makes {
            self.provisions.push(Provision {
                moment: if needs_pods {
                    Moment::running(resource)
                } else {
                    Moment::applying(resource)
                },
                stage: demand.stage,
                // A claim binds as soon as its pod is scheduled, whatever else that lacks.
                wants: if matches!(made, Requirement::Consumer(_)) {
                    Vec::new()
                } else {
                    summary.wants.clone()
                },
                ..applied.provision(made.clone())
            });
        }
        let runner = resource
            .applier
            .iter()
            .flat_map(|runner| summary.webhooks.iter().map(move |webhook| (runner, webhook)));
        self.webhooks.extend(runner.map(|(runner, webhook)| RunningWebhook {
            webhook: webhook.clone(),
            provision: applied.provision(Requirement::Webhook(runner.path())),
        }));
    }

    /// A chart with the CRDs of a group and a Deployment is taken to be its operator.
    fn read_operator(&mut self, chart: &'a RenderedChart) {
        let headers = || chart.resources.iter().map(|(_, resource)| resource.header());
        let defines = |group: &&str| {
            headers().any(|header| {
                header.kind == "CustomResourceDefinition"
                    && super::summary::group_in(header.name) == *group
            })
        };
        if headers().any(|header| header.kind == "Deployment") && !chart.is_a_guess {
            let operators = NEED_THEIR_OPERATOR
                .into_iter()
                .filter(defines)
                .map(|group| Requirement::Operator(group.into()));
            self.provisions.extend(
                operators
                    .map(|operator| Provision::once_ready(&chart.release, operator, Basis::Known)),
            );
        }
    }

    fn note_what_starts_flux(&mut self, cluster: &Cluster) {
        let Some((rendered, source)) =
            cluster.rendered.iter().find_map(|own| Some((own, own.source.as_ref()?)))
        else {
            return;
        };
        let namespaces = STANDARD_NAMESPACES.into_iter().chain([&*source.namespace]);
        self.built_in.extend(namespaces.map(|name| Requirement::Namespace(name.into())));
        let own_source = Requirement::object(&source.kind, &source.namespace, &source.name);
        let bootstrap = cluster.objects.iter().find(|object| {
            object.parent.as_ref() == Some(&object.id)
                && object.resource.iter().all(|resource| resource.applier.is_none())
        });
        // Only flux-operator can make its own release from a ResourceSet, so it was there first.
        let mut made = cluster.made.iter().map(|made| made.header().name);
        let mut kinds = cluster.resources.iter().map(|resource| resource.header().kind);
        if rendered.has_operator
            || bootstrap.is_none()
                && (made.contains("flux-operator") || kinds.contains("FluxInstance"))
        {
            self.built_in.push(Requirement::group("fluxcd.controlplane.io"));
        }
        let named = self.demands.iter().filter(|demand| {
            bootstrap.is_some_and(|object| demand.resource.id.as_ref() == Some(&object.id))
        });
        let logins = self.provisions.iter().filter(|made| made.requirement == own_source);
        let login = rendered
            .login
            .iter()
            .map(|name| Requirement::object("Secret", &source.namespace, name));
        let all = named.map(|demand| &demand.requirement).chain(logins.flat_map(|own| &own.wants));
        self.built_in.push(own_source.clone());
        self.for_the_bootstrap =
            all.cloned().chain(login).filter(|own| !self.built_in.contains(own)).unique().collect();
    }
}

impl<'a> Applied<'a> {
    fn manifest(resource: &'a Resource, stage: Stage) -> Self {
        let Header { group, kind, .. } = resource.header();
        let demand =
            Demand::new(resource, Requirement::api(group, kind), Moment::applying(resource));
        let demand = Demand { is_of_a_build: true, stage, ..demand };
        Self { summary: Summary::of(resource), demand, chart: None, is_retried: true }
    }

    /// What a chart's resources need holds up the release's readiness, and not its start: Helm
    /// applies the folder `crds` either way.
    fn all_of(chart: &'a RenderedChart, cluster: &Cluster) -> impl Iterator<Item = Self> {
        let is_retried = is_retried(&chart.release, cluster);
        let runs_hooks = !spec_of::<ReleaseSpec>(chart.release.item()).install.disable_hooks;
        let applied = chart
            .resources
            .iter()
            .filter(move |(stage, _)| runs_hooks || *stage != ChartStage::Hook);
        applied.map(move |(stage, resource)| {
            let plain = Self::manifest(resource, Stage::Rest);
            let (moment, is_a_guess) = (Moment::running(resource), chart.is_a_guess);
            let demand = Demand { moment, is_a_guess, is_of_a_build: false, ..plain.demand };
            Self { demand, chart: Some((chart, *stage)), is_retried, ..plain }
        })
    }

    pub(super) fn is_a_hook(&self) -> bool {
        self.chart.is_some_and(|(_, stage)| stage == ChartStage::Hook)
    }

    /// Something that it provides from [`Moment::running`] on.
    fn provision(&self, requirement: Requirement) -> Provision<'a> {
        let Demand { resource, ref cluster, is_a_guess, .. } = self.demand;
        Provision {
            resource,
            requirement,
            cluster: cluster.clone(),
            moment: Moment::running(resource),
            basis: if is_a_guess { Basis::Guessed } else { Basis::Known },
            stage: Stage::Rest,
            wants: Vec::new(),
        }
    }
}
