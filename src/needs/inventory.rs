//! All that the resources of one cluster need and provide, whatever their order.

use std::collections::HashMap;

use flux_render::manifest::SourceRef;
use krm_fn::Node;

use crate::model::{Requirement, Resource};

#[derive(Debug, Default)]
pub(crate) struct Inventory<'a> {
    pub(super) demands: Vec<Demand<'a>>,
    pub(super) provisions: Vec<Provision<'a>>,
    /// The releases whose charts are not known, each with the name of its chart.
    pub(super) unknown_charts: Vec<(&'a Resource, String)>,
    /// What is there before Flux applies anything.
    pub(super) preinstalled: Vec<Requirement>,
    /// By kind, namespace and name, for resources that refer to others.
    pub(super) by_name: HashMap<[&'a str; 3], &'a Resource>,
}

/// When, in the life of a resource, it needs something or has provided it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Moment {
    /// As its applier applies it.
    Applied,
    /// After that, and so too late for the rest of its build.
    Reconciled,
    /// As a HelmRelease or a Kustomization starts.
    Start,
    /// As it turns ready.
    Ready,
}

#[derive(Debug)]
pub(super) struct Demand<'a> {
    pub(super) resource: &'a Resource,
    pub(super) requirement: Requirement,
    pub(super) moment: Moment,
    /// If it comes late, Flux never tries again.
    pub(super) stalls: bool,
}

#[derive(Debug)]
pub(super) struct Provision<'a> {
    pub(super) resource: &'a Resource,
    pub(super) requirement: Requirement,
    pub(super) moment: Moment,
    pub(super) basis: Basis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Basis {
    Known,
    /// The resource only checks that it is there, whoever provides it.
    Checked,
    /// The chart can provide it, but its values or its maker are not known.
    Guessed,
}

impl<'a> Inventory<'a> {
    /// What has no name yet cannot be looked for.
    pub(super) fn demand(
        &mut self,
        resource: &'a Resource,
        requirement: Requirement,
        moment: Moment,
    ) -> Option<&mut Demand<'a>> {
        let written = requirement.to_string();
        if written.contains("${") || written.split('/').any(str::is_empty) {
            return None;
        }
        self.demands.push(Demand { resource, requirement, moment, stalls: false });
        self.demands.last_mut()
    }

    /// A HelmRelease or a Kustomization provides it once that is ready.
    pub(super) fn provide(&mut self, resource: &'a Resource, what: Requirement, basis: Basis) {
        self.provisions.push(Provision {
            resource,
            requirement: what,
            moment: Moment::Ready,
            basis,
        });
    }

    pub(super) fn find(&self, SourceRef { kind, namespace, name }: &SourceRef) -> Option<Node<'a>> {
        let by_name: &HashMap<[&str; 3], &'a Resource> = &self.by_name;
        by_name.get(&[kind.as_str(), namespace, name]).map(|resource| resource.item())
    }
}
