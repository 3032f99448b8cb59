//! All that the resources of one cluster need and provide, whatever their order.

use std::collections::HashSet;

use flux_render::Destination;

use super::need::Consequence;
use super::webhook::Webhook;
use crate::config::Config;
use crate::model::{Id, Kind, Requirement, Resource};

/// It takes in what the cluster's own objects apply to others, through `kubeConfig`.
#[derive(Debug, Default)]
pub(crate) struct Inventory<'a> {
    pub(super) demands: Vec<Demand<'a>>,
    pub(super) provisions: Vec<Provision<'a>>,
    pub(super) webhooks: Vec<RunningWebhook<'a>>,
    /// The releases whose charts are neither known nor rendered, each with the name of its chart.
    pub(super) unknown_charts: Vec<(&'a Resource, String)>,
    /// What is there before Flux applies anything.
    pub(super) preinstalled: Vec<Requirement>,
}

/// When something is needed, or has been provided.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Moment<'a> {
    Bootstrap,
    /// As a Kustomization applies its build, or a release begins to install.
    Start(&'a Id),
    Ready(&'a Id),
}

#[derive(Debug, Clone)]
pub(super) struct Demand<'a> {
    pub(super) resource: &'a Resource,
    pub(super) requirement: Requirement,
    pub(super) cluster: Destination,
    pub(super) moment: Moment<'a>,
    pub(super) consequence: Consequence,
    /// It is needed as a build is applied, and not before a Flux object starts.
    pub(super) is_of_a_build: bool,
    /// If it comes late, Flux never tries again.
    pub(super) stalls: bool,
    /// Its chart was rendered with a value that is not known.
    pub(super) is_a_guess: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Provision<'a> {
    pub(super) resource: &'a Resource,
    pub(super) requirement: Requirement,
    pub(super) cluster: Destination,
    pub(super) moment: Moment<'a>,
    pub(super) basis: Basis,
    /// Flux applies it before the rest of its build.
    pub(super) is_early: bool,
    /// What it is of no use without.
    pub(super) wants: Vec<Requirement>,
}

#[derive(Debug)]
pub(super) struct RunningWebhook<'a> {
    pub(super) webhook: Webhook,
    /// Of what registers it.
    pub(super) provision: Provision<'a>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Basis {
    Known,
    /// The resource only checks that it is there, whoever provides it.
    Checked,
    /// The chart can provide it, but its values or its maker are not known.
    Guessed,
}

impl<'a> Moment<'a> {
    /// As a resource is applied.
    pub(super) fn applying(resource: &'a Resource) -> Self {
        resource.applier.as_ref().map_or(Self::Bootstrap, Self::Start)
    }

    /// As all that came with a resource runs. A Kustomization need not wait for that.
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
    /// One that fails an attempt, in the cluster of its resource.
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
            stalls: false,
            is_a_guess: false,
        }
    }

    /// The same in all else.
    pub(super) fn of(&self, requirement: Requirement) -> Self {
        Self { requirement, ..self.clone() }
    }
}

impl<'a> Provision<'a> {
    /// By a release or a Kustomization once it is ready, in the cluster that it works on.
    pub(super) fn once_ready(object: &'a Resource, requirement: Requirement, basis: Basis) -> Self {
        Self {
            resource: object,
            requirement,
            cluster: object.works_on(),
            moment: object.id.as_ref().map_or(Moment::Bootstrap, Moment::Ready),
            basis,
            is_early: false,
            wants: Vec::new(),
        }
    }
}

impl<'a> Inventory<'a> {
    /// What has no name yet cannot be looked for.
    pub(super) fn demand(&mut self, demand: Demand<'a>) {
        self.demands.extend(Some(demand).filter(|demand| demand.requirement.is_complete()));
    }

    /// The API groups that the cluster will have: all that something provides, or takes for granted.
    pub(crate) fn api_groups(&self, config: &Config) -> HashSet<String> {
        let stated = config.spec.provides.iter().flat_map(|(_, lines)| lines);
        let stated = stated.chain(&config.spec.preinstalled).map(|line| &line.requirement);
        let provided = self.provisions.iter().map(|provision| &provision.requirement);
        let used = self.demands.iter().map(|demand| &demand.requirement);
        let group = |requirement: &Requirement| match requirement {
            Requirement::Api { group, .. } => Some(group.clone()),
            _ => None,
        };
        stated.chain(provided).chain(used).chain(&self.preinstalled).filter_map(group).collect()
    }
}
