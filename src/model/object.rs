//! One manifest of a HelmRelease or a Kustomization.

use std::ops::Index;
use std::sync::Arc;

use flux_render::manifest::{
    CommonSpec, Id, Kind, KustomizationSpec, ReleaseSpec, Skip, SourceRef, spec_of,
};
use flux_render::{BuildId, Resource, Site, variables_in};
use itertools::Itertools;
use krm_fn::Node;

use super::annotations::{self, Annotations, Flaw};
use super::dependency::{self, Dependency, Field, Position};
use super::kustomization::{Kustomization, Setting, WrittenCheck};
use super::limits::Limits;
use super::mark::{Key, Mark};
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
    /// Set if it has no manifest of its own. No list of such an object can change.
    pub(crate) made_by: Option<Maker>,
    /// Set if a lock reaches its build.
    pub(crate) locked: Option<Box<Locked>>,
    pub(crate) limits: Limits,
}

/// What makes an object that no build holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Maker {
    /// By its place among those of the cluster.
    ResourceSet(usize),
    /// The chart of this release.
    Release(Id),
    /// A cloud's Flux extension, for a layer of the cluster.
    Extension,
}

/// What a lock gives an object, and its own fields do not show.
#[derive(Debug, Clone, Default)]
pub(crate) struct Locked {
    /// The planner takes these over as they are.
    pub(crate) waits: Vec<OurWait>,
    pub(crate) sets_retry_interval: bool,
}

/// A dependency or a health check that syncwaves has written.
#[derive(Debug, Clone)]
pub(crate) struct OurWait {
    pub(crate) field: Field,
    pub(crate) target: Id,
    pub(crate) mark: Mark,
    /// Its place in the list of the object's file. One in a lock has none.
    pub(crate) position: Option<usize>,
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
        let (depends_on, malformed) = dependency::read_all(item, &id, &common);
        flaws.extend(malformed);
        let is_prerelease = item
            .text_at(&["apiVersion"])
            .is_some_and(|version| version.contains("alpha") || version.contains("beta"));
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
            locked: None,
            limits: Limits { lacks_ready_expr: is_prerelease, ..Limits::default() },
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

    /// Whether it would have this id with other values for the variables that are not known.
    pub(crate) fn may_turn_out_to_be(&self, id: &Id) -> bool {
        let template = self.raw_id();
        template.kind == id.kind
            && could_become(&template.name, &id.name)
            && could_become(&template.namespace, &id.namespace)
            && !self.unknown_variables().is_empty()
    }

    /// Whether it exists without a Kustomization having to apply it.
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
    pub(crate) fn dependencies(&self) -> impl Iterator<Item = (Position, &Dependency)> {
        self.depends_on
            .iter()
            .enumerate()
            .map(|(position, dependency)| (Position::new(position), dependency))
    }

    /// All that syncwaves has written for it, into its file or into a lock.
    pub(crate) fn our_waits(&self) -> impl Iterator<Item = OurWait> {
        let ours = |field, target: Option<Id>, mark: &Option<Mark>, position| {
            Some(OurWait { field, mark: mark.clone()?, target: target?, position })
        };
        let dependencies = self.depends_on.iter().filter_map(move |own| {
            ours(Field::DependsOn, Some(own.target.clone()), &own.mark, own.position)
        });
        let checks = self.kustomization.iter().flat_map(|spec| &spec.health_checks);
        let checks = checks.filter_map(move |own| {
            ours(Field::HealthChecks, own.check.target(), &own.mark, own.position)
        });
        dependencies.chain(checks).chain(self.locked.iter().flat_map(|own| own.waits.clone()))
    }

    /// Whether its file has a line that `fix` wrote.
    pub(crate) fn has_marks(&self) -> bool {
        let is_ours =
            |position: Option<usize>, mark: &Option<Mark>| position.and(mark.as_ref()).is_some();
        self.depends_on.iter().any(|own| is_ours(own.position, &own.mark))
            || self
                .flaws
                .iter()
                .any(|(flaw, _)| matches!(flaw, Flaw::NamelessDependency { is_marked: true }))
            || self.kustomization.iter().any(|spec| {
                !spec.our_settings.is_empty()
                    || spec.health_checks.iter().any(|own| is_ours(own.position, &own.mark))
            })
    }

    /// Takes out the lines that `fix` wrote, but for those that stay, by their places in the file.
    /// A `timeout` and a `retryInterval` of ours last as long as a health check of ours does.
    pub(crate) fn remove_marked(&mut self, stays: impl Fn(Field, usize) -> bool) {
        let counts = |field, position: Option<usize>, mark: &Option<Mark>| {
            mark.is_none() || position.is_none_or(|position| stays(field, position))
        };
        self.depends_on.retain(|own| counts(Field::DependsOn, own.position, &own.mark));
        self.flaws
            .retain(|(flaw, _)| !matches!(flaw, Flaw::NamelessDependency { is_marked: true }));
        let Some(spec) = &mut self.kustomization else { return };
        spec.health_checks.retain(|own| counts(Field::HealthChecks, own.position, &own.mark));
        if spec.health_checks.iter().all(|check| check.mark.is_none()) {
            for key in std::mem::take(&mut spec.our_settings) {
                match key {
                    Key::Timeout => spec.written_timeout = Setting::Unset,
                    _ => spec.retry_interval = Setting::Unset,
                }
            }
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
            .chain(self.depends_on.iter_mut().map(|dependency| &mut dependency.site))
    }
}

impl Index<Position> for Object {
    type Output = Dependency;

    fn index(&self, dependency: Position) -> &Dependency {
        &self.depends_on[dependency.position()]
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

/// Whether some values for the variables in `template` would give `text`.
pub(crate) fn could_become(template: &str, text: &str) -> bool {
    match (template.split_once("${"), template.rsplit_once('}')) {
        (Some((head, _)), Some((_, tail))) => text.starts_with(head) && text.ends_with(tail),
        _ => template == text,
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
