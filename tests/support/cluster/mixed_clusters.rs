//! Seeded random clusters with waves, `wait`, late operators and operators that use each other's
//! kinds, each started with no order and with a lock.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use proptest::option;
use proptest::prelude::*;

use super::kubelet::WORKING;
use super::late_providers::{Providers, a_few_at_a_time, failures};
use super::manifests::{
    Manifest, config_map, crd, deployment, kustomization, release, release_of, widget,
};
use super::{Cluster, Live, Scenario};
use crate::support::samples;

/// With fewer than there are workers, every cluster comes up unordered.
const OPERATORS: usize = 3;
const APPS: usize = 6;

/// The Kustomization `operatorN-files` applies `operatorN`, which brings a CRD.
#[derive(Debug, Clone)]
struct Operator {
    waits: bool,
    /// The operators whose kinds its folder and its chart use.
    folder_uses: Option<usize>,
    content_uses: Option<usize>,
}

#[derive(Debug, Clone)]
struct App {
    waits: bool,
    wave: i64,
    folder_uses: Option<usize>,
}

type Layout = (Vec<Operator>, Vec<App>);

fn layout() -> impl Strategy<Value = Layout> {
    let other = |weight| option::weighted(weight, 0..OPERATORS);
    let operator = |own| {
        (any::<bool>(), other(0.9), other(0.8)).prop_map(move |(waits, folder, content)| Operator {
            waits,
            folder_uses: folder.filter(|other| *other < own),
            content_uses: content.filter(|other| *other != own),
        })
    };
    let app = (prop::bool::weighted(0.8), 1..4i64, other(0.5));
    let app = app.prop_map(|(waits, wave, folder_uses)| App { waits, wave, folder_uses });
    ((0..OPERATORS).map(operator).collect_vec(), vec![app; APPS])
}

fn group(shop: &Scenario, operator: usize) -> String {
    format!("{}-{operator}.example.com", shop.name)
}

/// Adds a Kustomization. A short `retryInterval` stands in for the hours that retries would take.
fn add_folder(shop: &Scenario, name: &str, waits: bool, uses: Option<usize>) -> Manifest {
    shop.add(name, uses.map(|operator| widget(&group(shop, operator), name)));
    kustomization(name).spec(&format!("wait: {waits}, retryInterval: 2s"))
}

fn write(shop: &Scenario, (operators, apps): &Layout, providers: Providers, gate: &str) {
    let are_releases = providers == Providers::Releases;
    shop.add_app_chart();
    let mut provides = Vec::new();
    for (number, Operator { waits, folder_uses, content_uses }) in operators.iter().enumerate() {
        let (name, own) = (format!("operator{number}"), group(shop, number));
        let folder = format!("{name}-files");
        let operator = if are_releases {
            let used = content_uses.map(|other| widget(&group(shop, other), &name));
            shop.add_chart(&name, &used.into_iter().chain([config_map(&name)]).collect_vec());
            shop.add_crd_to_chart(&name, &crd(&own));
            provides.push(format!("{name}: [{own}]"));
            release_of(&name, &name)
        } else {
            shop.add(&name, [crd(&own)]);
            add_folder(shop, &name, false, *content_uses)
        };
        shop.add(&folder, [operator.spec("dependsOn: [{name: late}]")]);
        shop.add("cluster", [add_folder(shop, &folder, *waits, *folder_uses)]);
    }
    for (number, App { waits, wave, folder_uses }) in apps.iter().enumerate() {
        let (name, folder) = (format!("app{number}"), format!("app{number}-files"));
        let applier = add_folder(shop, &folder, *waits, *folder_uses);
        if are_releases {
            shop.add(&folder, [release(&name, WORKING).wave(*wave)]);
            shop.add("cluster", [applier]);
        } else {
            shop.add(&folder, [deployment(&name, WORKING)]);
            shop.add("cluster", [applier.wave(*wave)]);
        }
    }
    shop.add("late", [config_map("late")]);
    let late = if are_releases { release("late", WORKING) } else { kustomization("late") };
    shop.folder.write("late.yaml", late.or_in(&shop.name).yaml());
    shop.configure(&format!(
        "needs: order, gate: {gate}, external: [late, Kustomization/late], provides: {{{}}}",
        provides.join(", ")
    ));
}

/// Lets the operators go once `failing` have failed. Gives all that failed on the way to Ready.
fn come_up(shop: &Scenario, failing: &[String]) -> BTreeSet<String> {
    shop.bootstrap();
    shop.wait_until("all has had its turn", |record| {
        let failed = failures(record);
        // A lock can hold back the folders of all operators but one.
        let is_held = |number| record.all(&[&format!("operator{number}")], Live::is_blocked);
        (0..OPERATORS).any(is_held) && failing.iter().all(|name| failed.contains(name))
    });
    shop.apply("late.yaml");
    failures(&shop.wait_until_ready())
}

/// Gives how many objects failed, without the lock and with it.
fn compare(
    cluster: &Arc<Cluster>,
    number: usize,
    layout: &Layout,
    providers: Providers,
) -> [usize; 2] {
    let (operators, apps) = layout;
    let of_operators = operators.iter().positions(|operator| operator.folder_uses.is_some());
    let of_apps = apps.iter().positions(|app| app.folder_uses.is_some());
    let of_operators = of_operators.map(|number| format!("operator{number}-files"));
    let too_early =
        of_operators.chain(of_apps.map(|number| format!("app{number}-files"))).collect_vec();
    let [mut unordered, ordered] = [false, true].map(|is_locked| {
        let shop = cluster.scenario(&format!("mixed{number}{is_locked}"));
        write(&shop, layout, providers, ["ready", "install"][number % 2]);
        if is_locked {
            shop.run("syncwaves lock").ok();
        }
        come_up(&shop, if is_locked { &[] } else { &too_early })
    });
    // Operators start together, so which of these lose the race is chance.
    let racing = operators.iter().positions(|operator| operator.content_uses.is_some());
    let counts = [unordered.len(), ordered.len()];
    unordered.extend(racing.map(|number| format!("operator{number}")));
    assert!(ordered.is_subset(&unordered), "{number}: {ordered:?} {unordered:?}\n{layout:#?}");
    counts
}

#[allow(clippy::print_stderr, reason = "the figures go into docs/development.md")]
pub(crate) fn assert_none_is_worse_off(cluster: &Arc<Cluster>, providers: Providers) {
    let layouts = samples(20, layout());
    let uses_each_other = |(operators, _): &Layout| {
        let mut uses =
            operators.iter().enumerate().filter_map(|(own, one)| Some((own, one.folder_uses?)));
        uses.any(|(own, used)| operators[used].content_uses == Some(own))
    };
    assert!(layouts.iter().any(uses_each_other), "a lopsided sample");
    let counts =
        a_few_at_a_time(&layouts, |number, layout| compare(cluster, number, layout, providers));
    let [unordered, ordered] =
        [0, 1].map(|side| counts.iter().map(|both| both[side]).sum::<usize>());
    eprintln!("objects that failed: {unordered} unordered, {ordered} ordered; {counts:?}");
    assert!(ordered < unordered, "{counts:?}");
}
