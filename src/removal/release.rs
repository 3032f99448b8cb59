//! Helm releases, told apart as helm-controller and Helm do.

use std::borrow::Cow;
use std::collections::BTreeSet;

use flux_render::manifest::{ChartSpec, Header, ReleaseSpec, SourceSpec, spec_of};
use flux_render::{Destination, Neighbours, Tree, Values, parse_yaml, path};
use krm_fn::{Fields, Node, Value};

use super::tables::STATELESS_CHARTS;
use crate::model::{Id, Kind, Requirement, Resource};
use crate::needs::{claim_named, templated_apis};

/// Charts that install whatever their values describe.
const GENERAL_CHARTS: [&str; 5] = ["app-template", "application", "common", "raw", "onechart"];

/// Each scalar of a value, with the keys that lead to it.
type Leaves = BTreeSet<(Vec<String>, String)>;

pub(crate) struct Release<'a> {
    pub(crate) id: &'a Id,
    pub(crate) manifest: &'a Resource,
    pub(crate) cluster: Destination,
    /// The name that Helm knows it by.
    pub(crate) name: String,
    pub(crate) namespace: String,
    pub(crate) storage_namespace: String,
    /// The name of its chart, where that can be told.
    pub(crate) chart: Option<String>,
    values: Leaves,
    has_unread_values: bool,
    /// From the table of known charts, each with whether it is turned on.
    templated_apis: Vec<(Requirement, bool)>,
}

/// What helm-controller cannot change without uninstalling the release.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Namespace,
    Name,
    StorageNamespace,
    Chart,
}

impl<'a> Release<'a> {
    pub(super) fn of(manifest: &'a Resource, around: &Neighbours<'_>, tree: &Tree) -> Option<Self> {
        let id = manifest.id.as_ref().filter(|id| id.kind == Kind::HelmRelease)?;
        let spec: ReleaseSpec = spec_of(manifest.item());
        let (name, namespace) = spec.helm_names(id);
        let storage = Some(&*spec.storage_namespace).filter(|own| !own.is_empty());
        let values = Values::of(manifest, around);
        Some(Self {
            id,
            manifest,
            cluster: manifest.works_on(),
            name,
            namespace,
            storage_namespace: storage.unwrap_or(&id.namespace).to_owned(),
            chart: chart_name(&spec, &id.namespace, around, tree),
            values: leaves(&values.merged),
            has_unread_values: !values.is_complete,
            templated_apis: templated_apis(manifest, &values, around),
        })
    }

    pub(crate) fn target(&self, target: Target) -> &str {
        match target {
            Target::Namespace => &self.namespace,
            Target::Name => &self.name,
            Target::StorageNamespace => &self.storage_namespace,
            Target::Chart => self.chart.as_deref().unwrap_or_default(),
        }
    }

    /// What makes helm-controller uninstall it, when its HelmRelease becomes that of `new`.
    pub(crate) fn changed_target(&self, new: &Self) -> Option<Target> {
        let strategy = new.manifest.item().text_at(&["spec", "upgrade", "chartNameChangeStrategy"]);
        let all = [Target::Namespace, Target::Name, Target::StorageNamespace, Target::Chart];
        all.into_iter().find(|target| {
            let both = [self, new].map(|own| own.target(*target));
            both[0] != both[1]
                && both.iter().all(|own| !own.is_empty() && !own.contains("${"))
                && (*target != Target::Chart || strategy != Some("InPlaceUpdate"))
        })
    }

    /// Whether Helm takes both for one release.
    pub(crate) fn is_stored_as(&self, other: &Self) -> bool {
        (&self.cluster, &self.storage_namespace, &self.name)
            == (&other.cluster, &other.storage_namespace, &other.name)
    }

    /// Whether `new`, another HelmRelease, is the same application.
    pub(super) fn lives_on_as(&self, new: &Self) -> bool {
        let Some(chart) = self.chart.as_ref().filter(|_| self.chart == new.chart) else {
            return self.is_stored_as(new);
        };
        let shared = self.values.intersection(&new.values).count();
        let is_alike = self.namespace == new.namespace
            && !GENERAL_CHARTS.contains(&chart.as_str())
            && 3 * shared >= 2 * self.values.len().max(new.values.len());
        self.cluster == new.cluster
            && (self.id.name == new.id.name
                || self.name == new.name
                || self.values == new.values
                || is_alike)
    }

    /// Whether the table of known charts has the CRD of a kind among its templates, and turned on.
    pub(crate) fn templates_crd_of(&self, object: Header<'_>) -> Option<bool> {
        let rows = self.templated_apis.iter().filter(|(api, _)| {
            matches!(api, Requirement::Api { group, kind }
                if group == object.group && kind.as_ref().is_none_or(|kind| kind == object.kind))
        });
        rows.map(|(_, is_on)| *is_on && !self.drops_its_crds()).max()
    }

    /// Whether a post-renderer takes all CRDs out of its render.
    fn drops_its_crds(&self) -> bool {
        let renderers = self.manifest.item().at(&["spec", "postRenderers"]);
        let patches = renderers
            .into_iter()
            .flat_map(Node::items)
            .filter_map(|own| own.at(&["kustomize", "patches"]));
        patches.flat_map(Node::items).any(|patch| {
            patch.text_at(&["target", "kind"]) == Some("CustomResourceDefinition")
                && patch.at(&["target", "name"]).is_none()
                && patch.text_at(&["patch"]).is_some_and(|text| text.contains("$patch: delete"))
        })
    }

    /// Whether its chart is known to hold no data, with these values.
    pub(super) fn is_stateless_by_its_values(&self) -> bool {
        let has_key =
            |key: &str| self.values.iter().flat_map(|(keys, _)| keys).any(|own| own == key);
        !self.has_unread_values
            && self.chart.as_ref().is_some_and(|chart| STATELESS_CHARTS.holds_for(chart, has_key))
    }

    /// Whether its values or its post-renderers tell Helm to keep something.
    pub(crate) fn may_keep_objects(&self) -> bool {
        let says_keep = |(keys, value): &(Vec<String>, String)| {
            value == "keep" || value == "true" && keys.last().is_some_and(|key| key == "keep")
        };
        self.values.iter().any(says_keep) || self.manifest.raw_text().contains("resource-policy")
    }

    /// The claims that its values name, each with the keys of the mapping that does.
    pub(crate) fn existing_claims(&self) -> impl Iterator<Item = (&[String], Cow<'_, str>)> {
        self.values.iter().filter_map(|(keys, name)| {
            let (last, parents) = keys.split_last()?;
            Some((parents, claim_named(last, name, &self.name, &self.namespace)?))
        })
    }

    /// Whether its values, under `keys`, ask the chart for a claim `name` that Helm does not keep.
    pub(crate) fn asks_for_claim(&self, keys: &[String], name: &str) -> bool {
        let below = || self.values.iter().filter(|(own, _)| own.starts_with(keys));
        let says = |key: &str, value: Option<&str>| {
            below().any(|own| {
                own.0.last().is_some_and(|last| last == key)
                    && value.is_none_or(|value| own.1 == value)
            })
        };
        // The claims of a StatefulSet, which Helm leaves, start with the name of their template.
        format!("{name}-").starts_with(&format!("{}-", self.name))
            && self.existing_claims().all(|(own, _)| own != keys)
            && (says("enabled", Some("true"))
                || says("size", None) && !says("enabled", Some("false")))
            && !says("retain", Some("true"))
            && !self.may_keep_objects()
    }
}

/// The name in `Chart.yaml`. A Helm repository and a registry list a chart under that name.
fn chart_name(
    spec: &ReleaseSpec,
    namespace: &str,
    around: &Neighbours<'_>,
    tree: &Tree,
) -> Option<String> {
    let last = |path: &str| Some(path.trim_end_matches('/').rsplit('/').next()?.to_owned());
    if spec.chart.kind == "OCIRepository" {
        return last(&spec.chart.spec.url);
    }
    let source = spec.source().cloned().unwrap_or_default().seen_from(namespace);
    let (chart, kind) = match source.kind.as_str() {
        "OCIRepository" => return last(&spec_of::<SourceSpec>(around.find(&source)?.item()).url),
        "HelmChart" => {
            let spec: ChartSpec = spec_of(around.find(&source)?.item());
            (spec.chart?, spec.source_ref?.kind)
        }
        _ => (spec.chart.spec.chart.clone()?, source.kind),
    };
    if !["GitRepository", "Bucket"].contains(&kind.as_str()) {
        return last(&chart);
    }
    // A folder can have any name.
    let file = tree.file(&path::child(&path::within("", &chart), "Chart.yaml"))?;
    let stream = parse_yaml(file.text().ok()?, &Fields::all()).ok()?;
    Some(stream.documents().next()?.text_at(&["name"])?.to_owned())
}

/// For comparing values, whatever the order of their keys and their quotes.
pub(super) fn leaves(value: &Value) -> Leaves {
    let (mut leaves, mut pending) = (Leaves::new(), vec![(Vec::new(), value)]);
    while let Some((keys, value)) = pending.pop() {
        let below = |key: String| keys.iter().cloned().chain([key]).collect();
        match value {
            Value::Map(entries) => {
                pending.extend(entries.iter().map(|(key, own)| (below(key.clone()), own)));
            }
            Value::List(items) => {
                let items = items.iter().enumerate();
                pending.extend(items.map(|(index, own)| (below(index.to_string()), own)));
            }
            Value::Text(text) | Value::Plain(text) => {
                leaves.insert((keys, text.clone()));
            }
        }
    }
    leaves
}
