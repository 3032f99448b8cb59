//! One manifest of a HelmRelease or a Kustomization.

use std::collections::HashSet;
use std::ops::Index;
use std::sync::Arc;

use flux_render::manifest::{
    CommonSpec, HealthCheck, Id, Kind, KustomizationSpec, ReleaseSpec, Skip, SourceRef, spec_of,
};
use flux_render::{BuildId, Resource, Site, variables_in};
use itertools::Itertools;
use krm_fn::Node;

use super::entry::{self, Dependency, EntryId};
use super::kustomization::Kustomization;
use super::marks::{self, Flaw, Marks};
use super::release::Release;
use crate::finding::{Code, Subject};

/// Copies of an object each have their own.
#[derive(Debug, Clone)]
pub(crate) struct Object {
    pub(crate) id: Id,
    pub(crate) site: Site,
    pub(crate) marks: Marks,
    pub(crate) flaws: Vec<(Flaw, Site)>,
    pub(crate) depends_on: Vec<Dependency>,
    pub(crate) suspended: bool,
    pub(crate) skip: Option<Skip>,
    pub(crate) readiness: Readiness,
    /// It has the one of these two that its kind calls for.
    pub(crate) kustomization: Option<Box<Kustomization>>,
    pub(crate) release: Option<Box<Release>>,
    /// The Kustomization that applies it.
    pub(crate) parent: Option<Id>,
    /// In a repository: the build that it comes from, and what it is there.
    pub(crate) build: Option<BuildId>,
    pub(crate) resource: Option<Arc<Resource>>,
    /// Where clusters share its folder: the objects that all of them have.
    pub(crate) in_every_cluster: Option<Arc<HashSet<Id>>>,
    /// Its folder, where a patch there would also hit a twin of it in another build.
    pub(crate) folder_with_twins: Option<Arc<str>>,
}

/// What an object waits for before it reports Ready.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Readiness {
    /// Nothing: a Kustomization without checks, or a release with `disableWait`.
    Applied,
    /// A release waits for its workloads.
    Workloads,
    /// A Kustomization with `wait` waits for all that it applies.
    Children,
    /// A Kustomization with `healthChecks`.
    Checks,
}

impl Object {
    /// Any item but a HelmRelease or a Kustomization with a name gives nothing.
    pub(crate) fn read(item: Node<'_>, wave_keys: &[String]) -> Option<Self> {
        let (id, common) = (Id::of(item)?, spec_of::<CommonSpec>(item));
        let (marks, mut flaws) = marks::read(item, wave_keys);
        let depends_on = entry::read_all(item, &id, &common).unwrap_or_else(|flaw| {
            flaws.push(flaw);
            Vec::new()
        });
        let (mut kustomization, mut release) = (None, None);
        let readiness = match id.kind {
            Kind::HelmRelease => {
                let spec: ReleaseSpec = spec_of(item);
                release = Some(Box::new(Release::new(&id, &common, &spec)));
                let waits = !spec.install.disable_wait && !spec.upgrade.disable_wait;
                if waits { Readiness::Workloads } else { Readiness::Applied }
            }
            Kind::Kustomization => {
                let spec: KustomizationSpec = spec_of(item);
                let readiness = match spec.health_checks[..] {
                    _ if spec.wait => Readiness::Children,
                    [] => Readiness::Applied,
                    _ => Readiness::Checks,
                };
                kustomization = Some(Box::new(Kustomization::new(item, &id, &common, spec)));
                readiness
            }
        };
        Some(Self {
            id,
            site: Site::of(item.at(&["metadata", "name"])?),
            marks,
            flaws,
            depends_on,
            suspended: common.suspend,
            skip: Skip::of(item),
            readiness,
            kustomization,
            release,
            parent: parent_by_labels(item),
            build: None,
            resource: None,
            in_every_cluster: None,
            folder_with_twins: None,
        })
    }

    /// Its id before substitution, which is when patches see it.
    pub(crate) fn raw_id(&self) -> &Id {
        self.resource.as_ref().and_then(|resource| resource.raw_id.as_ref()).unwrap_or(&self.id)
    }

    /// Whether Flux substitutes in it, if it does in its build.
    pub(crate) fn allows_substitution(&self) -> bool {
        self.resource.as_ref().is_some_and(|resource| resource.allows_substitution)
    }

    /// The variables that its id rests on, and whose values are not known.
    pub(crate) fn unknown_variables(&self) -> Vec<String> {
        let guessed = self.resource.iter().flat_map(|resource| resource.guessed.in_id.clone());
        variables_in(&self.id.path()).map(str::to_owned).chain(guessed).unique().collect()
    }

    /// Whether it is there without any parent's help.
    pub(crate) fn is_bootstrapped(&self) -> bool {
        self.resource.as_ref().is_some_and(|resource| resource.applier.is_none())
            || self.parent.as_ref().is_none_or(|parent| *parent == self.id)
    }

    /// The source that a Kustomization builds from.
    pub(crate) fn source(&self) -> Option<&SourceRef> {
        self.kustomization.as_ref()?.source.as_ref()
    }

    /// The health checks that Flux runs in the object's own cluster.
    pub(crate) fn local_health_checks(&self) -> &[(HealthCheck, Site)] {
        match &self.kustomization {
            Some(spec) if self.readiness == Readiness::Checks && !spec.is_remote => {
                &spec.health_checks
            }
            _ => &[],
        }
    }

    /// Its `dependsOn`, as written.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (EntryId, &Dependency)> {
        self.depends_on.iter().enumerate().map(|(position, entry)| (EntryId::new(position), entry))
    }

    /// A message about it, without the given values that may stand in for a Secret's.
    pub(crate) fn redact(&self, message: String) -> String {
        self.resource.iter().fold(message, |message, resource| resource.redact(&message))
    }

    pub(super) fn sites_mut(&mut self) -> impl Iterator<Item = &mut Site> {
        let of_kustomization = self.kustomization.iter_mut().flat_map(|spec| {
            let checks = spec.health_checks.iter_mut().map(|(_, site)| site);
            checks.chain(spec.ignores_lists_of.iter_mut().map(|(_, site)| site))
        });
        of_kustomization
            .chain([&mut self.site])
            .chain(self.marks.waves.iter_mut().map(|(_, site)| site))
            .chain(self.marks.group.iter_mut().map(|(_, site)| site))
            .chain(self.flaws.iter_mut().map(|(_, site)| site))
            .chain(self.depends_on.iter_mut().map(|entry| &mut entry.site))
    }
}

impl Index<EntryId> for Object {
    type Output = Dependency;

    fn index(&self, entry: EntryId) -> &Dependency {
        &self.depends_on[entry.position()]
    }
}

impl Subject for Object {
    fn id(&self) -> &Id {
        &self.id
    }

    fn site(&self) -> &Site {
        &self.site
    }

    fn ignores(&self, code: Code) -> bool {
        self.marks.ignore.contains(&code)
    }
}

/// The controller, and `flux build`, label what a Kustomization applies.
fn parent_by_labels(item: Node<'_>) -> Option<Id> {
    let labels = item.at(&["metadata", "labels"])?;
    let name = labels.text_at(&["kustomize.toolkit.fluxcd.io/name"])?;
    Some(Id::new(
        Kind::Kustomization,
        labels.text_at(&["kustomize.toolkit.fluxcd.io/namespace"])?,
        name,
    ))
}
