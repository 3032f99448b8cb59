//! The two orders that every reading command works on: the one that Flux gets, and the one that is
//! wanted.

use std::collections::HashSet;

use flux_render::ClusterName;

use super::Workspace;
use crate::config::Defaults;
use crate::finding::{About, Finding, KnownFaults, Scope};
use crate::model::Id;
use crate::order::WantedWait;
use crate::plan::Plan;
use crate::rules::{self, Evidence};
use crate::write::{Placement, Wanted};

const NOT_WRITTEN_YET: &str =
    "\nthis is about the order that the waves call for; Flux does not get that yet";

pub(crate) struct Orders<'a> {
    workspace: &'a Workspace,
    pub(crate) applied: Vec<Plan<'a>>,
    wanted: Wanted,
    /// The waits that should be written, by cluster. It is empty where the function is in use.
    waits: Vec<(ClusterName, Vec<WantedWait>)>,
}

impl Workspace {
    /// Neither order changes because `fix` or `lock` has written somewhere else. The wanted one
    /// orders needs only if the config asks for that, or if their lines are written already.
    pub(crate) fn orders(&self) -> Orders<'_> {
        let runs_the_function = self.runs_the_function();
        let want = || {
            if runs_the_function {
                return self.want_as_lists(&self.config);
            }
            let mut draft =
                self.draft(self.config.with(Defaults::WAVES_ALONE), Placement::Manifests);
            if self.config.spec.needs.is_none() {
                draft.keep_lines_for_needs();
            }
            draft.want()
        };
        let (mut applied, wanted) = rayon::join(|| self.applied().0.as_written(&self.config), want);
        for plan in &mut applied {
            let mut orders = wanted.plans.all().iter().map(|own| &own.order);
            if let Some(wanted) = orders.find(|own| own.cluster.name() == plan.order.cluster.name())
            {
                plan.order.take_refusals_of(wanted);
            }
        }
        let waits = if runs_the_function { Vec::new() } else { wanted.waits() };
        Orders { workspace: self, applied, wanted, waits }
    }
}

impl<'a> Orders<'a> {
    pub(super) fn evidence<'e>(&'e self, plans: &'e [Plan<'e>]) -> Evidence<'e> {
        let rendering = self.workspace.applied().1;
        Evidence { wanted: &self.waits, ..Evidence::new(&self.workspace.config, plans, rendering) }
    }

    /// The findings on what Flux gets.
    pub(super) fn findings_on_applied(&self, scope: Scope) -> Vec<Finding> {
        rules::check_order(&self.evidence(&self.applied), scope, About::Applied)
    }

    /// The findings on the wanted order, without those that `applied` has already.
    pub(super) fn findings_on_wanted(&self, applied: &[Finding], scope: Scope) -> Vec<Finding> {
        self.workspace.findings_on(&self.wanted, applied, scope)
    }

    /// What Flux gets, and the waits that are yet to be written.
    pub(super) fn into_shown(mut self) -> Vec<Plan<'a>> {
        let (workspace, locked) = (self.workspace, self.workspace.locked_objects());
        let runs_the_function = workspace.runs_the_function();
        self.applied.iter_mut().for_each(|plan| plan.order.awaits_writing = !runs_the_function);
        let of_manifests = if runs_the_function { self.wanted.waits() } else { self.waits };
        let of_locks =
            (!locked.is_empty()).then(|| workspace.want_as_lists(&workspace.config_for_locks()));
        let all =
            [(of_manifests, false), (of_locks.iter().flat_map(Wanted::waits).collect(), true)];
        for (by_cluster, is_locked) in all {
            for (cluster, mut waits) in by_cluster {
                waits.retain(|own| locked.contains(&(&cluster, &own.from)) == is_locked);
                let plans = self
                    .applied
                    .iter_mut()
                    .filter(|own| own.order.cluster.name() == Some(&cluster));
                plans.for_each(|plan| plan.merge(&waits));
            }
        }
        self.applied
    }
}

impl Workspace {
    pub(super) fn findings_on(
        &self,
        wanted: &Wanted,
        applied: &[Finding],
        scope: Scope,
    ) -> Vec<Finding> {
        let rendering = self.repository.as_ref().map(|repository| &repository.rendering);
        let evidence = Evidence::new(wanted.plans.config(), wanted.plans.all(), rendering);
        let (mut findings, known) =
            (rules::check_order(&evidence, scope, About::Wanted), KnownFaults::of(applied.iter()));
        findings.retain_mut(|finding| {
            if !finding.code.judges(About::Applied) {
                return true;
            }
            let is_new = !finding.preexisting && !known.has(finding);
            finding.message += NOT_WRITTEN_YET;
            is_new
        });
        findings
    }

    /// A stream is taken for the function's input.
    fn runs_the_function(&self) -> bool {
        self.repository.as_ref().is_none_or(|own| own.runs_the_function)
    }

    /// The objects that a lock reaches.
    pub(super) fn locked_objects(&self) -> HashSet<(&ClusterName, &Id)> {
        let objects = self.clusters.iter().flat_map(|cluster| {
            let locked = cluster.objects.iter().filter(|object| object.locked.is_some());
            locked.filter_map(|object| Some((cluster.name()?, &object.id)))
        });
        objects.collect()
    }
}
