//! What a release provides by the table of known charts. That stands in for a chart that was not
//! rendered, and adds what an operator registers by itself, which no render shows.

use std::cell::LazyCell;

use flux_render::manifest::{ChartSpec, ReleaseSpec, SourceSpec, spec_of};
use flux_render::{Neighbours, Values};

use super::charts::{self, Api, Switch, SwitchValue, Switched};
use super::inventory::{Basis, Inventory, Provision, RunningWebhook};
use super::pods::at_each;
use super::summary::OPERATED;
use super::surroundings::Surroundings;
use super::webhook::Webhook;
use crate::model::{Requirement, Resource};

pub(super) fn read<'a>(
    inventory: &mut Inventory<'a>,
    release: &'a Resource,
    spec: &ReleaseSpec,
    around: &Surroundings<'a>,
) {
    let Some(id) = &release.id else { return };
    let (name, url) = chart_of(spec, &id.namespace, &around.neighbours);
    let values = LazyCell::new(|| Values::of(release, &around.neighbours));
    let is_rendered = around.rendered.contains(id);
    let unseen = |apis: &Switched<Api>| {
        let apis = apis.items.iter().filter(|api| api.is_registered || !is_rendered);
        apis.map(|api| api.requirement.clone()).collect::<Vec<_>>()
    };
    let mut is_known = is_rendered;
    for (chart, is_this_makers) in charts::named(&name, &url) {
        is_known |= is_this_makers;
        // None if it is switched off.
        let provision = |requirement, switch: &Switch, kind| {
            let is_on = turns_on(switch, &values, spec);
            let may_be_deleted =
                !switch.is_in_crds_folder && !is_rendered && may_delete(release, kind);
            let is_sure = is_on.is_some() && is_this_makers && !may_be_deleted;
            let basis = if is_sure { Basis::Known } else { Basis::Guessed };
            (is_on != Some(false)).then(|| Provision::once_ready(release, requirement, basis))
        };
        for api in unseen(&chart.apis) {
            inventory.provisions.extend(provision(
                api,
                &chart.apis.switch,
                "CustomResourceDefinition",
            ));
        }
        for driver in &chart.drivers.items {
            let driver = Requirement::object("CSIDriver", "", driver);
            inventory.provisions.extend(provision(driver, &chart.drivers.switch, "DaemonSet"));
        }
        let own = provision(
            Requirement::Webhook(id.path()),
            &chart.admits.switch,
            "WebhookConfiguration",
        );
        if let Some(provision) = own.filter(|_| !chart.admits.items.is_empty()) {
            let webhook = Webhook::on(unseen(&chart.admits).into_iter());
            inventory.webhooks.push(RunningWebhook { webhook, provision });
        }
        // It runs the operator whether or not it installs the CRDs.
        let is_operated =
            |group: &&str| chart.has_group(group) && is_this_makers && !name.contains("crd");
        let operators = OPERATED
            .into_iter()
            .filter(is_operated)
            .map(|group| Requirement::Operator(group.into()));
        inventory
            .provisions
            .extend(operators.map(|own| Provision::once_ready(release, own, Basis::Known)));
    }
    inventory.unknown_charts.extend((!is_known).then_some((release, name)));
}

/// The name of its chart, and in lower case all that tells where that comes from.
fn chart_of(spec: &ReleaseSpec, namespace: &str, cluster: &Neighbours<'_>) -> (String, String) {
    let mut chart = spec.chart.spec.chart.clone();
    let mut source = spec.source().cloned().unwrap_or_default().seen_from(namespace);
    if let Some(helm_chart) = cluster.find(&source).filter(|_| source.kind == "HelmChart") {
        let spec: ChartSpec = spec_of(helm_chart.item());
        (chart, source) =
            (spec.chart, spec.source_ref.unwrap_or_default().seen_from(&source.namespace));
    }
    let url = match spec.chart.kind.as_str() {
        "OCIRepository" => Some(spec.chart.spec.url.clone()),
        _ => cluster.find(&source).map(|source| spec_of::<SourceSpec>(source.item()).url),
    };
    // A source that was not seen is mostly named after its chart.
    let path = chart.as_ref().or(url.as_ref()).unwrap_or(&source.name).trim_end_matches('/');
    let name = path.rsplit('/').next().unwrap_or(path).to_owned();
    (name, format!("{} {}", url.unwrap_or_default(), source.name).to_lowercase())
}

/// Whether a post-renderer deletes objects, of a kind that may end in `ending`.
fn may_delete(release: &Resource, ending: &str) -> bool {
    at_each(release.item(), "spec.postRenderers.kustomize.patches").into_iter().any(|patch| {
        let text = patch.text_at(&["patch"]).unwrap_or_default();
        let kinds = patch.get("target").map_or(Some(text), |target| target.text_at(&["kind"]));
        text.contains("$patch") && kinds.is_none_or(|kinds| kinds.contains(ending))
    })
}

/// None if that cannot be told.
fn turns_on(switch: &Switch, values: &Values, spec: &ReleaseSpec) -> Option<bool> {
    if switch.is_in_crds_folder && spec.install.crds == "Skip" {
        return Some(false);
    }
    // One answer of this sort settles it.
    let decisive = !switch.takes_all;
    let answers: Vec<_> = switch.values.iter().map(|value| is_on(value, values)).collect();
    match answers[..] {
        [] => Some(true),
        _ if answers.contains(&Some(decisive)) => Some(decisive),
        _ if answers.contains(&None) => None,
        _ => Some(!decisive),
    }
}

fn is_on(value: &SwitchValue, values: &Values) -> Option<bool> {
    match values.get(value.path).map(|set| set.text().unwrap_or_default().to_lowercase()) {
        Some(set) if set.contains("${") || set.starts_with("enc[") => None,
        Some(set) => Some(["true", "yes", "on", "y"].contains(&set.as_str()) == value.when),
        None if value.default == value.when => Some(true),
        None => values.is_complete.then_some(false),
    }
}
