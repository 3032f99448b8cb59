//! `fix` and `lock` on a whole repository.

use std::collections::HashMap;
use std::sync::Arc;

use flux_render::{Changes, Snapshot, WorkTree, path};
use itertools::Itertools;

use super::{Repository, Workspace};
use crate::config::{Config, Defaults};
use crate::edit::FileChange;
use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::fix::Fixer;
use crate::lock::{Drift, Locker, needs_create};
use crate::model::{Id, Object};
use crate::plan::Plan;
use crate::rules::cannot_fix;
use crate::rules::what_is_left::{self, Left};
use crate::write::{Draft, Line, Placement, Proposal, Wanted};

pub(crate) struct Fixed {
    /// Manifests are written first, so that no lock is deleted before its dependencies are in them.
    pub(crate) changes: Vec<FileChange>,
    pub(crate) added: Vec<Line>,
    /// For each object that gains dependents: how many objects its failure would now block in a new
    /// cluster, and in a running one. Of several clusters, the one with most counts.
    pub(crate) blocks: HashMap<Id, (usize, usize)>,
    pub(crate) left: Option<Left>,
    /// How many dependencies and health checks go.
    pub(crate) removed: usize,
    /// The bootstrap folders whose files stay as they are.
    pub(crate) refused: Vec<String>,
    /// The findings that remain after the changes, with `ignore` and `strict` applied.
    pub(crate) findings: Vec<Finding>,
}

pub(crate) struct Locks {
    pub(crate) proposal: Proposal,
    /// There are none if the proposal is refused.
    pub(crate) changes: Vec<FileChange>,
}

impl Workspace {
    pub(crate) fn fix(&self) -> Result<Fixed> {
        let (repository, mut fixer) = (self.repository(), Fixer::default());
        let proposal = self
            .draft(self.config.with(Defaults::FIX), Placement::Manifests)
            .propose(&mut fixer)?;
        let (refusals, others) = proposal.to_report();
        let (tree, Wanted { plans, unwritten, .. }) =
            (repository.work_tree.tree(), &proposal.wanted);
        let mut changes = FileChange::all_to(tree, proposal.files.clone()).collect_vec();
        let mut left = cannot_fix::unsafe_needs(&unrefused(&proposal, plans.all()));
        if repository.has_locks() {
            // A lock sets whole lists, so a stale one must not be mixed with new lines.
            if !refusals.is_empty() {
                return Err(Error::Findings(refusals));
            }
            let rest = repository.edited(&proposal.files)?.lock()?.without_new_files()?;
            left.extend(cannot_fix::check(
                &unrefused(&proposal, rest.proposal.wanted.plans.all()),
                unwritten,
            ));
            changes.extend(rest.changes);
        } else {
            left.extend(cannot_fix::check(&unrefused(&proposal, plans.all()), unwritten));
            changes.extend(repository.lock_files.leftovers(tree));
        }
        let findings = self.config.to_report([refusals, others, left].concat());
        let refused = proposal.refusals.keys().cloned().collect();
        let (added, plans) =
            (fixer.added(), unrefused(&proposal, plans.all()).into_iter().flatten().collect_vec());
        let blocks = added.iter().map(|line| &line.target).unique().filter_map(|id| {
            let orders = plans.iter().map(|plan| &plan.order);
            let blocks = orders.filter_map(|own| {
                own.nodes.find(id).map(|node| (own.graph.blocks(node), own.blocks(node)))
            });
            Some((id.clone(), blocks.max()?))
        });
        let (blocks, left) = (blocks.collect(), what_is_left::after(&plans));
        Ok(Fixed { changes, added, blocks, left, removed: fixer.removed(), refused, findings })
    }

    pub(crate) fn lock(&self) -> Result<Locks> {
        self.locks(self.config_for_locks(), self.locker())
    }

    /// In a repository that `fix` writes to, a lock only adds to its lists.
    pub(crate) fn config_for_locks(&self) -> Config {
        let has_marks = self.clusters.iter().flat_map(|own| &own.objects).any(Object::has_marks);
        self.config.with(if has_marks {
            Defaults::LOCK_BESIDE_MARKS
        } else {
            Defaults::WHOLE_LISTS
        })
    }

    /// What locks under a config would give, or the function for a stream.
    pub(crate) fn want_as_lists(&self, config: &Config) -> Wanted {
        match self.repository {
            Some(_) => self.draft(config.clone(), Placement::Locks).want(),
            None => Wanted::of_stream(self.clusters.plan(config, None)),
        }
    }

    pub(crate) fn drift(&self, wanted: &Wanted) -> Drift {
        let today = self.applied().0.as_written(&self.config);
        Drift::between(&today, wanted.plans.all(), &self.repository().rendering)
    }

    pub(crate) fn stale_locks(&self, Locks { proposal, changes }: &Locks) -> Vec<Finding> {
        let (mut stale, rendering) =
            (self.drift(&proposal.wanted).stale(changes), &self.repository().rendering);
        for finding in &mut stale {
            let folder = path::parent(finding.site.file().unwrap_or_default());
            let served = rendering.builds.iter().find(|own| own.footprint.folders.contains(folder));
            finding.cluster = served.map(|build| rendering.clusters[build.cluster.0].name.clone());
        }
        stale
    }

    pub(super) fn locks<'a>(&'a self, config: Config, mut locker: Locker<'a>) -> Result<Locks> {
        let proposal = self.draft(config, Placement::Locks).propose(&mut locker)?;
        let is_refused = !proposal.refusals.is_empty();
        let changes =
            if is_refused { Vec::new() } else { locker.changes(proposal.files.clone())? };
        Ok(Locks { proposal, changes })
    }

    pub(super) fn locker(&self) -> Locker<'_> {
        let Repository { work_tree, rendering, lock_files, .. } = self.repository();
        Locker::new(rendering, work_tree, lock_files)
    }

    pub(super) fn draft(&self, config: Config, placement: Placement) -> Draft<'_> {
        let Repository { rendering, flags, .. } = self.repository();
        Draft::new(config, placement, (&self.clusters, rendering), flags)
    }
}

impl Locks {
    /// `fix` makes no kustomization file, and changes nothing if the locks cannot follow.
    fn without_new_files(self) -> Result<Self> {
        let help = "run `syncwaves lock --create` first, or write those files yourself";
        let (mut refusals, _) = self.proposal.to_report();
        refusals.extend(needs_create(&self.changes, help));
        if refusals.is_empty() { Ok(self) } else { Err(Error::Findings(refusals)) }
    }
}

impl Repository {
    fn edited(&self, files: &Changes) -> Result<Workspace> {
        let snapshot = Snapshot::new(self.work_tree.tree().with(files));
        let (root, git) = (self.work_tree.root.clone(), self.work_tree.git.clone());
        let (config, selection, tools) = &self.reading;
        let work_tree = Arc::new(WorkTree { root, git, snapshot });
        Workspace::of_repository(work_tree, config.clone(), selection, tools)
    }
}

fn unrefused<'p, 'a>(proposal: &Proposal, plans: &'p [Plan<'a>]) -> Vec<Option<&'p Plan<'a>>> {
    let is_free = |plan: &&Plan<'_>| {
        plan.order
            .cluster
            .name()
            .is_some_and(|name| !proposal.refusals.contains_key(&name.bootstrap))
    };
    plans.iter().map(|plan| Some(plan).filter(is_free)).collect()
}
