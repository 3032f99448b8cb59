//! All that the resources of one cluster need and provide, whatever their order.

use flux_render::Destination;

use super::need::Consequence;
use super::preinstalled::Preinstalled;
use super::stage::Stage;
use super::webhook::Webhook;
use crate::model::{Id, Kind, Requirement, Resource};

/// It includes what this cluster's objects apply to other clusters through `kubeConfig`.
#[derive(Debug, Default)]
pub(crate) struct Inventory<'a> {
    pub(super) demands: Vec<Demand<'a>>,
    pub(super) provisions: Vec<Provision<'a>>,
    pub(super) webhooks: Vec<RunningWebhook<'a>>,
    /// The releases whose charts are neither known nor rendered, each with the name of its chart.
    pub(super) unknown_charts: Vec<(&'a Resource, String)>,
    /// The releases of known charts that run nothing, such as those of CRDs alone.
    pub(super) without_pods: Vec<&'a Id>,
    /// The releases whose unread charts can use no API groups but these.
    pub(super) uses_at_most: Vec<(&'a Id, &'static [Requirement])>,
    /// What Kubernetes and Flux bring themselves.
    pub(super) built_in: Vec<Requirement>,
    /// What Flux needs to build the bootstrap folder.
    pub(super) for_the_bootstrap: Vec<Requirement>,
    /// What is built in, and what helmfiles install.
    pub(super) preinstalled_without_config: Preinstalled<'a>,
}

/// When something is needed, or has been provided.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Moment<'a> {
    Bootstrap,
    /// When a Kustomization applies its build, or a release begins to install.
    Start(&'a Id),
    Ready(&'a Id),
}

/// One resource needs one thing. Equal demands are merged into a [`Need`](super::Need).
#[derive(Debug, Clone)]
pub(super) struct Demand<'a> {
    pub(super) resource: &'a Resource,
    pub(super) requirement: Requirement,
    pub(super) cluster: Destination,
    pub(super) moment: Moment<'a>,
    pub(super) consequence: Consequence,
    /// It is needed while a build is applied, rather than before a Flux object starts.
    pub(super) is_of_a_build: bool,
    /// The first stage of a build that it holds back.
    pub(super) stage: Stage,
    /// Only this operator's status shows the lack, so it holds nothing up while that is not running.
    pub(super) reported_by: Option<Requirement>,
    /// If the provider is late, Flux never tries again.
    pub(super) stalls: bool,
    /// Its chart was rendered with a value that is not known.
    pub(super) is_a_guess: bool,
    /// Only its values or the name of its chart show it. It counts if the repository makes that thing.
    pub(super) is_of_an_unread_chart: bool,
}

/// One resource provides one thing.
#[derive(Debug, Clone)]
pub(super) struct Provision<'a> {
    pub(super) resource: &'a Resource,
    pub(super) requirement: Requirement,
    pub(super) cluster: Destination,
    pub(super) moment: Moment<'a>,
    pub(super) basis: Basis,
    pub(super) stage: Stage,
    /// What the provided thing needs in order to work.
    pub(super) wants: Vec<Requirement>,
}

#[derive(Debug)]
pub(super) struct RunningWebhook<'a> {
    pub(super) webhook: Webhook,
    /// From the resource that registers the webhook.
    pub(super) provision: Provision<'a>,
}

/// How sure it is that a resource provides something.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Basis {
    Known,
    /// By a fork of a known chart. It counts as known where nothing else provides the thing.
    Forked,
    /// The resource only has a health check on it. Something else provides it.
    Checked,
    /// The chart can provide it, but its values or its publisher are not known.
    Guessed,
}

impl Inventory<'_> {
    /// Each thing that the cluster is known to get, who provides it, and what it needs in order to work.
    pub(crate) fn provided(
        &self,
    ) -> impl Iterator<Item = (&Requirement, Option<&Id>, &[Requirement])> {
        let is_known = |own: &&Provision<'_>| {
            own.cluster.is_home() && matches!(own.basis, Basis::Known | Basis::Forked)
        };
        self.provisions
            .iter()
            .filter(is_known)
            .map(|own| (&own.requirement, own.moment.object(), &*own.wants))
    }
}

impl<'a> Moment<'a> {
    /// When the resource is applied.
    pub(super) fn applying(resource: &'a Resource) -> Self {
        resource.applier.as_ref().map_or(Self::Bootstrap, Self::Start)
    }

    /// When the resource's release is ready. In a Kustomization it is when the resource is
    /// applied, since a Kustomization need not wait for its pods.
    pub(super) fn running(resource: &'a Resource) -> Self {
        match &resource.applier {
            Some(release) if release.kind == Kind::HelmRelease => Self::Ready(release),
            _ => Self::applying(resource),
        }
    }

    pub(super) fn object(self) -> Option<&'a Id> {
        match self {
            Self::Bootstrap => None,
            Self::Start(id) | Self::Ready(id) => Some(id),
        }
    }
}

impl<'a> Demand<'a> {
    /// A demand in the resource's cluster. An attempt fails while it is not met.
    pub(super) fn new(
        resource: &'a Resource,
        requirement: Requirement,
        moment: Moment<'a>,
    ) -> Self {
        Self {
            resource,
            requirement,
            cluster: resource.destination.clone(),
            moment,
            consequence: Consequence::Failure,
            is_of_a_build: false,
            stage: Stage::Start,
            reported_by: None,
            stalls: false,
            is_a_guess: false,
            is_of_an_unread_chart: false,
        }
    }

    /// A copy with another requirement.
    pub(super) fn of(&self, requirement: Requirement) -> Self {
        Self { requirement, ..self.clone() }
    }
}

impl<'a> Provision<'a> {
    /// What a release or a Kustomization provides once it is ready, in the cluster that it applies to.
    pub(super) fn once_ready(object: &'a Resource, requirement: Requirement, basis: Basis) -> Self {
        Self {
            resource: object,
            requirement,
            cluster: object.works_on(),
            moment: object.id.as_ref().map_or(Moment::Bootstrap, Moment::Ready),
            basis,
            stage: Stage::Rest,
            wants: Vec::new(),
        }
    }
}

impl<'a> Inventory<'a> {
    /// Joins what was read from two runs of resources.
    pub(super) fn followed_by(mut self, later: Self) -> Self {
        let Self {
            demands,
            provisions,
            webhooks,
            unknown_charts,
            without_pods,
            uses_at_most,
            // These are set once all resources are read.
            built_in: _,
            for_the_bootstrap: _,
            preinstalled_without_config: _,
        } = later;
        self.demands.extend(demands);
        self.provisions.extend(provisions);
        self.webhooks.extend(webhooks);
        self.unknown_charts.extend(unknown_charts);
        self.without_pods.extend(without_pods);
        self.uses_at_most.extend(uses_at_most);
        self
    }

    /// Skips a requirement whose name is missing or not known yet.
    pub(super) fn demand(&mut self, demand: Demand<'a>) {
        self.demands.extend(Some(demand).filter(|demand| demand.requirement.is_complete()));
    }
}
