//! What a HelmRelease needs to install, and what it provides once it is ready.

use flux_render::manifest::{
    Action, ChartSpec, ReleaseSpec, SettingsRef, SourceRef, SourceSpec, spec_of,
};
use krm_fn::{Fields, Node, Source, Stream};

use super::charts::{self, Switch, SwitchValue};
use super::inventory::{Basis, Inventory, Moment};
use crate::model::{Cluster, Kind, Requirement, Resource};

pub(super) fn read<'a>(
    inventory: &mut Inventory<'a>,
    release: &'a Resource,
    spec: &ReleaseSpec,
    cluster: &Cluster,
) {
    let [target, storage] = [&spec.target_namespace, &spec.storage_namespace]
        .map(|name| Requirement::Namespace(name.clone()));
    if storage != target {
        inventory.demand(release, storage, Moment::Start);
    }
    if spec.install.create_namespace {
        inventory.provide(release, target, Basis::Known);
    } else if let Some(demand) = inventory.demand(release, target, Moment::Start) {
        demand.stalls = !is_retried(spec, cluster);
    }

    let (name, url) = chart_of(release, spec, inventory);
    let values = Values::of(release, spec, inventory);
    let mut is_known = false;
    for (chart, is_this_makers) in charts::named(&name, &url) {
        is_known |= is_this_makers;
        let basis = match values.turn_on(&chart.apis.switch, &spec.install) {
            Some(false) => continue,
            Some(true) if is_this_makers => Basis::Known,
            _ => Basis::Guessed,
        };
        for api in &chart.apis.items {
            inventory.provide(release, api.requirement.clone(), basis);
        }
    }
    inventory.unknown_charts.extend((!is_known).then_some((release, name)));
}

/// Whether Flux goes on trying after a failed install.
fn is_retried(spec: &ReleaseSpec, cluster: &Cluster) -> bool {
    let by_default = cluster.controllers.of(Kind::HelmRelease).retries_on_failure;
    let retries = |action: &Action| {
        action.strategy.name.as_ref().map_or(by_default, |name| name == "RetryOnFailure")
    };
    spec.install.remediation.retries.starts_with('-')
        || retries(&spec.install) && retries(&spec.upgrade)
}

/// The name of its chart, and in lower case all that tells where that comes from.
fn chart_of(release: &Resource, spec: &ReleaseSpec, inventory: &Inventory<'_>) -> (String, String) {
    let mut chart = spec.chart.spec.chart.clone();
    let mut source =
        spec.source().cloned().unwrap_or_default().seen_from(release.header().namespace);
    if let Some(helm_chart) = inventory.find(&source).filter(|_| source.kind == "HelmChart") {
        let spec: ChartSpec = spec_of(helm_chart);
        (chart, source) =
            (spec.chart, spec.source_ref.unwrap_or_default().seen_from(&source.namespace));
    }
    let url = inventory.find(&source).map(|source| spec_of::<SourceSpec>(source).url);
    // A source that was not seen is mostly named after its chart.
    let path = chart.as_ref().or(url.as_ref()).unwrap_or(&source.name).trim_end_matches('/');
    let name = path.rsplit('/').next().unwrap_or(path).to_owned();
    (name, format!("{} {}", url.unwrap_or_default(), source.name).to_lowercase())
}

/// The values of a release, the strongest first.
struct Values<'a> {
    inline: Option<Node<'a>>,
    /// Its `valuesFrom`. One that cannot be read is none.
    files: Vec<Option<Stream>>,
}

impl<'a> Values<'a> {
    fn of(release: &'a Resource, spec: &ReleaseSpec, inventory: &Inventory<'_>) -> Self {
        let file = |SettingsRef { kind, name, values_key, .. }: &SettingsRef| {
            let holder = inventory.find(&SourceRef::new(kind, release.header().namespace, name));
            let key = values_key.as_deref().unwrap_or("values.yaml");
            let text = holder.filter(|_| kind == "ConfigMap")?.text_at(&["data", key])?;
            Stream::parse(Source::new("values", text), &Fields::all()).ok()
        };
        let whole_files = spec.values_from.iter().filter(|file| file.target_path.is_none());
        Self {
            inline: release.item().at(&["spec", "values"]),
            files: whole_files.rev().map(file).collect(),
        }
    }

    /// Whether the CRDs are installed, if that can be told.
    fn turn_on(&self, switch: &Switch, install: &Action) -> Option<bool> {
        if switch.is_in_crds_folder && (install.crds == "Skip" || install.skip_crds) {
            return Some(false);
        }
        // One answer of this sort settles it.
        let decisive = !switch.takes_all;
        let answers: Vec<_> = switch.values.iter().map(|value| self.is_on(value)).collect();
        match answers[..] {
            [] => Some(true),
            _ if answers.contains(&Some(decisive)) => Some(decisive),
            _ if answers.contains(&None) => None,
            _ => Some(!decisive),
        }
    }

    fn is_on(&self, value: &SwitchValue) -> Option<bool> {
        match self.get(value.path) {
            Some(set) if set.text().is_some_and(|text| text.contains("${")) => None,
            Some(set) => Some((set.is_true() || set.text() == Some("true")) == value.when),
            None if value.default == value.when => Some(true),
            None => self.files.iter().all(Option::is_some).then_some(false),
        }
    }

    fn get(&self, dotted: &str) -> Option<Node<'_>> {
        let path: Vec<_> = dotted.split('.').collect();
        let files = self.files.iter().flatten().filter_map(|file| file.documents().next());
        self.inline
            .into_iter()
            .chain(files)
            .find_map(|values| values.at(&path).filter(|value| !value.is_null()))
    }
}
