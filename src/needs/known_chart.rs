//! What a release provides according to the table of known charts. The table is used for a chart
//! that was not rendered, and for what an operator or a hook registers, which no render shows.

use std::cell::LazyCell;

use flux_render::manifest::{ReleaseSpec, spec_of};
use flux_render::{EarlyRelease, Neighbours, Values};

use super::chart_identity::{chart_of, without_crds};
use super::chart_objects;
use super::chart_version::Versions;
use super::charts::{self, Api, Chart, Driver, Part, Switch, SwitchValue, Switched};
use super::inventory::{Basis, Inventory, Moment, Provision, RunningWebhook};
use super::pods::at_each;
use super::summary::NEED_THEIR_OPERATOR;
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
    let (name, url, versions) = chart_of(spec, &id.namespace, &around.neighbours);
    let values = LazyCell::new(|| Values::of(release, &around.neighbours));
    let is_rendered = around.rendered.contains(id);
    let not_in_render = |apis: &Switched<Api>| {
        let shows_none = !is_rendered || apis.switch.part == Part::Hook;
        let apis = apis.items.iter().filter(|api| api.is_registered || shows_none);
        apis.map(|api| api.requirement.clone()).collect::<Vec<_>>()
    };
    let mut is_known = is_rendered;
    let is_a_fork = !is_rendered && is_a_fork(&id.name, &name, &url);
    for (chart, is_same_publisher) in charts::named(if is_a_fork { &id.name } else { &name }, &url)
    {
        // A fork has versions of its own.
        let holds = chart.versions.include(versions.filter(|_| !is_a_fork));
        if holds == Some(false) {
            continue;
        }
        is_known |= is_same_publisher;
        let is_this_chart = is_same_publisher && holds.is_some();
        // None if it is switched off.
        let provision = |requirement, switch: &Switch, kind| {
            let is_on = turns_on(switch, &values, release);
            let may_be_deleted =
                switch.part == Part::Templates && !is_rendered && may_delete(release, kind);
            let is_sure = is_on.is_some() && is_this_chart && !may_be_deleted;
            let basis = match (is_sure, is_a_fork) {
                (true, false) => Basis::Known,
                (true, true) => Basis::Forked,
                (false, _) => Basis::Guessed,
            };
            (is_on != Some(false)).then(|| Provision::once_ready(release, requirement, basis))
        };
        for api in not_in_render(&chart.apis) {
            // Helm applies the folder `crds` first, whatever the release then waits for.
            let is_early = chart.apis.switch.part == Part::CrdsFolder && !is_rendered;
            let moment = if is_early { Moment::Start(id) } else { Moment::Ready(id) };
            let provision = provision(api, &chart.apis.switch, "CustomResourceDefinition");
            inventory.provisions.extend(provision.map(|own| Provision { moment, ..own }));
        }
        for driver in &chart.drivers.items {
            let (name, is_sure) = name_of(driver, &values);
            let driver = Requirement::object("CSIDriver", "", &name);
            let provision = provision(driver, &chart.drivers.switch, "DaemonSet");
            inventory.provisions.extend(provision.map(|provision| Provision {
                basis: if is_sure { provision.basis } else { Basis::Guessed },
                ..provision
            }));
        }
        let running = provision(
            Requirement::Webhook(id.path()),
            &chart.webhook.switch,
            "WebhookConfiguration",
        );
        if let Some(provision) = running.filter(|_| !chart.webhook.items.is_empty()) {
            let webhook = Webhook::on(not_in_render(&chart.webhook).into_iter());
            inventory.webhooks.push(RunningWebhook { webhook, provision });
        }
        let operators = operators_in(chart, &name).filter(|_| is_this_chart);
        let basis = if is_a_fork { Basis::Forked } else { Basis::Known };
        inventory
            .provisions
            .extend(operators.map(|operator| Provision::once_ready(release, operator, basis)));
    }
    if is_known && without_crds(&name).is_some() {
        inventory.without_pods.push(id);
    }
    inventory.unknown_charts.extend((!is_known).then_some((release, name)));
}

/// Whether a chart that is not known starts with the name of its release, which is a known chart's.
fn is_a_fork(release: &str, chart: &str, url: &str) -> bool {
    chart.strip_prefix(release).is_some_and(|rest| rest.starts_with('-'))
        && charts::named(chart, url).next().is_none()
        && chart_objects::of(chart, url).next().is_none()
}

/// What a release of a helmfile provides. Its values are not read, and it is there to provide, so
/// with any values at all its switches are taken to be on. If it has a HelmRelease, that says.
pub(super) fn of_helmfile(
    early: &EarlyRelease,
    release: Option<&Resource>,
    neighbours: &Neighbours<'_>,
) -> Vec<Requirement> {
    let (name, url, versions) = match (early.chart_name(), release) {
        (Some(name), _) => {
            let url = early.chart.clone().unwrap_or_default().to_lowercase();
            (name.to_owned(), url, Versions::allowed_by(&early.version))
        }
        (None, Some(release)) => {
            chart_of(&spec_of(release.item()), release.header().namespace, neighbours)
        }
        // Another cluster may have that HelmRelease.
        (None, None) => (early.name.clone(), String::new(), None),
    };
    let is_on = |switch: &Switch| {
        early.has_values && release.is_none()
            || switch.values.iter().all(|own| own.default == own.on_when)
    };
    let mut provided = Vec::new();
    for (chart, is_same_publisher) in charts::named(&name, &url) {
        if is_same_publisher && chart.versions.include(versions) != Some(false) {
            let apis = chart
                .apis
                .items
                .iter()
                .filter(|api| is_on(&chart.apis.switch) && (early.runs || !api.is_registered));
            let drivers = chart.drivers.items.iter().filter(|_| is_on(&chart.drivers.switch));
            provided
                .extend(apis.map(|api| api.requirement.clone()).chain(operators_in(chart, &name)));
            provided.extend(drivers.map(|own| Requirement::object("CSIDriver", "", own.name)));
        }
    }
    provided
}

/// A chart runs its operator whether or not it installs the CRDs.
fn operators_in(chart: &Chart, name: &str) -> impl Iterator<Item = Requirement> {
    let groups = NEED_THEIR_OPERATOR
        .into_iter()
        .filter(|group| chart.has_group(group) && !name.contains("crd"));
    groups.map(|group| Requirement::Operator(group.into()))
}

/// The APIs whose CRDs are among the templates of a release's chart, each with whether its values
/// turn them on. Helm deletes those when they leave the release.
pub(crate) fn templated_apis(
    release: &Resource,
    values: &Values,
    cluster: &Neighbours<'_>,
) -> Vec<(Requirement, bool)> {
    let namespace = release.header().namespace;
    let (name, url, versions) = chart_of(&spec_of(release.item()), namespace, cluster);
    let mut apis = Vec::new();
    for (chart, is_same_publisher) in charts::named(&name, &url) {
        if is_same_publisher
            && chart.versions.include(versions) == Some(true)
            && chart.apis.switch.part == Part::Templates
            && let Some(is_on) = turns_on(&chart.apis.switch, values, release)
        {
            let own = chart.apis.items.iter().filter(|api| !api.is_registered);
            apis.extend(own.map(|api| (api.requirement.clone(), is_on)));
        }
    }
    apis
}

/// The name under which a release runs a driver, and whether that is sure.
fn name_of(driver: &Driver, values: &Values) -> (String, bool) {
    match driver.named_by.and_then(|path| values.get(path)?.text()) {
        // Most who rename a driver put a prefix before its usual name.
        Some(name) if is_unknown(name) => (format!("*.{}", driver.name), false),
        Some(name) if !name.is_empty() => (name.to_owned(), true),
        _ => (driver.name.to_owned(), true),
    }
}

/// Whether a value is filled in or decrypted only in the cluster.
fn is_unknown(value: &str) -> bool {
    value.contains("${") || value.to_lowercase().starts_with("enc[")
}

/// Whether a post-renderer may delete objects of a kind that ends in `ending`.
fn may_delete(release: &Resource, ending: &str) -> bool {
    at_each(release.item(), "spec.postRenderers.kustomize.patches").into_iter().any(|patch| {
        let text = patch.text_at(&["patch"]).unwrap_or_default();
        let kinds = patch.get("target").map_or(Some(text), |target| target.text_at(&["kind"]));
        text.contains("$patch") && kinds.is_none_or(|kinds| kinds.contains(ending))
    })
}

/// Whether the switch is on, or `None` if that depends on a value that is not known.
pub(super) fn turns_on(switch: &Switch, values: &Values, release: &Resource) -> Option<bool> {
    let install = |field| release.item().text_at(&["spec", "install", field]);
    let is_left_out = match switch.part {
        Part::Templates => false,
        Part::CrdsFolder => install("crds") == Some("Skip"),
        Part::Hook => install("disableHooks") == Some("true"),
    };
    if is_left_out {
        return Some(false);
    }
    // If all values are needed, one that is off decides. Otherwise one that is on does.
    let decisive = !switch.needs_all;
    let answers: Vec<_> = switch.values.iter().map(|value| is_on(value, values)).collect();
    match answers[..] {
        [] => Some(true),
        _ if answers.contains(&Some(decisive)) => Some(decisive),
        _ if answers.contains(&None) => None,
        _ => Some(!decisive),
    }
}

fn is_on(value: &SwitchValue, values: &Values) -> Option<bool> {
    match values.get(value.path) {
        Some(set) if set.text().is_some_and(is_unknown) => None,
        Some(set) => Some(super::values::is_on(set) == value.on_when),
        None if value.default == value.on_when => Some(true),
        None => values.is_complete.then_some(false),
    }
}
