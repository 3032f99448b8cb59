//! One manifest of a HelmRelease or a Kustomization.

use std::collections::HashSet;
use std::ops::Index;
use std::sync::Arc;

use flux_render::manifest::{
    CommonSpec, Id, Kind, KustomizationSpec, ReleaseSpec, Skip, SourceRef, spec_of,
};
use flux_render::{BuildId, Resource, Site, variables_in};
use itertools::Itertools;
use krm_fn::Node;

use super::annotations::{self, Annotations, Flaw};
use super::entry::{self, Dependency, EntryId, Field};
use super::kustomization::{Kustomization, Timeout, WrittenCheck};
use super::mark::InFile;
use super::release::Release;
use crate::finding::{Code, Subject};

/// Copies of an object each have their own.
#[derive(Debug, Clone)]
pub(crate) struct Object {
    pub(crate) id: Id,
    pub(crate) site: Site,
    pub(crate) annotations: Annotations,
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
    /// The place of its ResourceSet among those of the cluster. No list of such an object can change.
    pub(crate) made_by: Option<usize>,
    /// Where clusters share its folder: the objects that all of them have.
    pub(crate) in_every_cluster: Option<Arc<HashSet<Id>>>,
    pub(crate) twins: Option<Twins>,
    pub(crate) barred: Barred,
}

/// What several objects have in common, if one text has to serve them all.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Twins {
    /// A patch in this folder hits all that have this id before substitution.
    InFolder(Arc<str>, Id),
    /// They are built from the item at this place in a file.
    OfDocument(Arc<str>, usize),
}

/// The targets for which `fix` cannot give an object a wait.
#[derive(Debug, Clone, Default)]
pub(crate) enum Barred {
    #[default]
    None,
    Some(HashSet<Id>),
    /// Its lists stay as they are.
    All,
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
        let (annotations, mut flaws) = annotations::read(item, wave_keys);
        let (depends_on, malformed) = entry::read_all(item, &id, &common);
        flaws.extend(malformed);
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
            annotations,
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
            made_by: None,
            in_every_cluster: None,
            twins: None,
            barred: Barred::None,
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

    /// Whether it is the bootstrap, or has the name of one of Flux's own charts.
    pub(crate) fn is_flux(&self) -> bool {
        let names = ["flux-system", "flux", "flux2", "flux-operator", "flux-instance"];
        self.parent.as_ref() == Some(&self.id) || names.contains(&&*self.id.name)
    }

    /// The source that a Kustomization builds from.
    pub(crate) fn source(&self) -> Option<&SourceRef> {
        self.kustomization.as_ref()?.source.as_ref()
    }

    /// The health checks that Flux runs in the object's own cluster.
    pub(crate) fn local_health_checks(&self) -> &[WrittenCheck] {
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

    /// Each entry and health check that its file has, with its target if that can be ordered.
    pub(crate) fn waits_in_file(&self) -> impl Iterator<Item = (Field, &InFile, Option<Id>)> {
        let entries = self.depends_on.iter().filter_map(|entry| {
            Some((Field::DependsOn, entry.in_file.as_ref()?, Some(entry.target.clone())))
        });
        let checks = self.kustomization.iter().flat_map(|spec| &spec.health_checks);
        entries.chain(checks.filter_map(|own| {
            Some((Field::HealthChecks, own.in_file.as_ref()?, own.check.target()))
        }))
    }

    pub(crate) fn has_marks(&self) -> bool {
        self.waits_in_file().any(|(_, wait, _)| wait.mark.is_some())
            || self.kustomization.as_ref().is_some_and(|spec| spec.has_marked_timeout)
    }

    /// Takes out what `fix` wrote, but for the items that stay, by their places in the file.
    pub(crate) fn remove_marked(
        &mut self,
        stays: impl Fn(Field, usize) -> bool,
        timeout_stays: bool,
    ) {
        let counts = |field, in_file: &Option<InFile>| {
            in_file.as_ref().is_none_or(|item| item.mark.is_none() || stays(field, item.position))
        };
        self.depends_on.retain(|entry| counts(Field::DependsOn, &entry.in_file));
        self.flaws.retain(|(flaw, _)| !matches!(flaw, Flaw::NamelessEntry { is_marked: true }));
        let Some(spec) = &mut self.kustomization else { return };
        spec.health_checks.retain(|check| counts(Field::HealthChecks, &check.in_file));
        if spec.has_marked_timeout && !timeout_stays {
            spec.written_timeout = Timeout::Unset;
        }
        if spec.health_checks.is_empty() && self.readiness == Readiness::Checks {
            self.readiness = Readiness::Applied;
        }
    }

    pub(super) fn sites_mut(&mut self) -> impl Iterator<Item = &mut Site> {
        let of_kustomization = self.kustomization.iter_mut().flat_map(|spec| {
            let checks = spec.health_checks.iter_mut().map(|check| &mut check.site);
            checks.chain(spec.ignores_lists_of.iter_mut().map(|(_, site)| site))
        });
        of_kustomization
            .chain([&mut self.site])
            .chain(self.annotations.waves.iter_mut().map(|(_, site)| site))
            .chain(self.annotations.group.iter_mut().map(|(_, site)| site))
            .chain(self.flaws.iter_mut().map(|(_, site)| site))
            .chain(self.depends_on.iter_mut().map(|entry| &mut entry.site))
    }
}

impl Barred {
    pub(crate) fn covers(&self, target: &Id) -> bool {
        match self {
            Self::None => false,
            Self::Some(targets) => targets.contains(target),
            Self::All => true,
        }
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
        self.annotations.ignore.contains(&code)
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
