//! A dependency, and what it asks of its target.

use std::sync::Arc;

use flux_render::Site;
use flux_render::manifest::{CommonSpec, DependencyRef, Id, Kind, Spanned};
use itertools::Itertools;
use krm_fn::Node;

use super::annotations::Flaw;
use super::mark::{Key, Mark};

/// The install gates. Only an apply sets `inventory`, and only a stored release sets `history`.
const KUSTOMIZATION_GATE: &str = "has(self.status.inventory) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')";
const RELEASE_GATE: &str = "has(self.status.history) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')";
/// The older expressions, which stored locks and manifests still have.
const FORMER_GATE: &str = "has(self.status.lastAttemptedRevision) || dep.metadata.generation == dep.status.observedGeneration && dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')";

#[derive(Debug, Clone)]
pub(crate) struct Dependency {
    pub(crate) target: Id,
    /// Such a target is taken to exist, and has its kind in its name.
    pub(crate) is_of_a_third_kind: bool,
    pub(crate) ready_expr: Option<String>,
    pub(crate) site: Site,
    /// Its place in the list of the object's file. One that a patch adds has none.
    pub(crate) position: Option<usize>,
    /// Set if syncwaves wrote it, into the file or into a lock.
    pub(crate) mark: Option<Mark>,
}

/// The two lists in which an object waits for others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Field {
    HealthChecks,
    DependsOn,
}

/// A written dependency, by its place in its manifest's `dependsOn`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Position(u32);

/// What a dependency waits for, once its target exists.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Condition {
    /// The target is ready, at every reconciliation.
    Ready,
    /// The target is ready, until the dependent has been installed.
    Install,
    /// Our older expression, which also lets go after a failed install. A write replaces it.
    FirstAttempt,
    /// Anyone else's `readyExpr`, which may hold at any time.
    Custom,
}

/// The dependencies of the object `id`, and what has the wrong shape.
pub(super) fn read_all(
    item: Node<'_>,
    id: &Id,
    spec: &CommonSpec,
) -> (Vec<Dependency>, Vec<(Flaw, Site)>) {
    let require = |path: &[&str], has_shape: fn(Node<'_>) -> bool, flaw| match item.at(path) {
        Some(node) if !node.is_null() && !has_shape(node) => Err((flaw, Site::of(node))),
        _ => Ok(()),
    };
    let shapes = [
        require(
            &["metadata", "annotations"],
            |node| node.is_mapping(),
            Flaw::AnnotationsAreNoMapping,
        ),
        require(&["spec"], |node| node.is_mapping(), Flaw::SpecIsNoMapping),
        require(&["spec", "dependsOn"], |node| node.is_sequence(), Flaw::DependsOnIsNoList),
    ];
    if let Some(flaw) = shapes.into_iter().find_map(Result::err) {
        return (Vec::new(), vec![flaw]);
    }
    let read = |dependency: &Spanned<DependencyRef>| {
        let DependencyRef { kind, name, namespace, ready_expr, .. } = &dependency.value;
        let site = name.site_in(item).filter(|_| !name.value.is_empty());
        let nameless = Flaw::NamelessDependency { is_marked: false };
        let site = site.ok_or_else(|| (nameless, dependency.site_in(item).unwrap_or_default()))?;
        let namespace = if namespace.is_empty() {
            Arc::clone(&id.namespace)
        } else {
            namespace.as_str().into()
        };
        let known = if kind.is_empty() { Some(id.kind) } else { Kind::named(kind) };
        let name =
            if known.is_some() { name.value.clone() } else { format!("{kind}/{}", name.value) };
        let target = Id { kind: known.unwrap_or(id.kind), namespace, name: name.into() };
        Ok(Dependency {
            target,
            is_of_a_third_kind: known.is_none(),
            ready_expr: ready_expr.clone(),
            site,
            position: None,
            mark: None,
        })
    };
    spec.depends_on.iter().map(read).partition_result()
}

impl Field {
    pub(crate) const ALL: [Self; 2] = [Self::DependsOn, Self::HealthChecks];

    pub(crate) fn key(self) -> Key {
        match self {
            Self::HealthChecks => Key::HealthChecks,
            Self::DependsOn => Key::DependsOn,
        }
    }
}

impl Dependency {
    pub(crate) fn condition(&self) -> Condition {
        Condition::of(self.ready_expr.as_deref(), self.target.kind)
    }
}

impl Position {
    pub(crate) fn new(position: usize) -> Self {
        Self(u32::try_from(position).expect("the limit on input keeps lists short"))
    }

    pub(crate) fn position(self) -> usize {
        self.0 as usize
    }
}

impl Condition {
    pub(crate) fn of(ready_expr: Option<&str>, kind: Kind) -> Self {
        // Formatters fold a long line, and Flux takes an empty expression for none.
        let Some(text) = ready_expr.filter(|text| !text.is_empty()) else { return Self::Ready };
        let is = |gate: &Self| {
            gate.ready_expr(kind).is_some_and(|ours| text.split_whitespace().eq(ours.split(' ')))
        };
        [Self::Install, Self::FirstAttempt].into_iter().find(is).unwrap_or(Self::Custom)
    }

    /// Its expression in an object of `kind`, if that is one of ours.
    pub(crate) fn ready_expr(self, kind: Kind) -> Option<&'static str> {
        match (self, kind) {
            (Self::Install, Kind::Kustomization) => Some(KUSTOMIZATION_GATE),
            (Self::Install, Kind::HelmRelease) => Some(RELEASE_GATE),
            (Self::FirstAttempt, _) => Some(FORMER_GATE),
            (Self::Ready | Self::Custom, _) => None,
        }
    }
}
