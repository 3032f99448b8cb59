//! What is there before Flux applies anything.

use flux_render::Destination;
use foldhash::HashMap;

use super::guess::{ByName, Likeness};
use crate::model::Requirement;

/// Each thing comes with the helmfile that installs it, if one does.
#[derive(Debug, Clone, Default)]
pub(super) struct Preinstalled<'a> {
    things: HashMap<Requirement, Option<&'a str>>,
    /// The releases whose charts are not known, for a guess at their API groups.
    by_name: ByName<Option<&'a str>>,
}

impl<'a> Preinstalled<'a> {
    /// A release that does not run gives only its CRDs.
    pub(super) fn add(&mut self, thing: Requirement, runs: bool, file: Option<&'a str>) {
        if runs || matches!(thing, Requirement::Api { .. }) {
            self.things.entry(thing).or_insert(file);
        }
    }

    /// `name` is that of a release, or of its chart.
    pub(super) fn add_unknown_chart(&mut self, name: &str, file: Option<&'a str>) {
        self.by_name.insert(name, file);
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Requirement> {
        self.things.keys()
    }

    /// A helmfile installs nothing behind a `kubeConfig`.
    pub(super) fn has(&self, cluster: &Destination, requirement: &Requirement) -> bool {
        self.find(requirement).is_some_and(|file| file.is_none() || cluster.is_home())
    }

    pub(super) fn file_of(&self, requirement: &Requirement) -> Option<&'a str> {
        self.find(requirement)?
    }

    fn find(&self, requirement: &Requirement) -> Option<Option<&'a str>> {
        let exact = |own: &Requirement| self.things.get(own).copied();
        let wider = || match requirement {
            Requirement::Api { .. } => exact(&requirement.whole()),
            _ => requirement.patterns().iter().find_map(exact),
        };
        let alike = || {
            let Requirement::Api { group, .. } = requirement else { return None };
            self.by_name.like(group).find(|(like, _)| *like == Likeness::Same).map(|own| own.1)
        };
        exact(requirement).or_else(wider).or_else(alike)
    }
}
