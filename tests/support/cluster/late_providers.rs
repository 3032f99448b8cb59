//! Seeded random clusters whose CRDs, namespaces and Secrets come as late as their order allows.
//!
//! Each provider depends on a slow object of its own, which the test lets go only when all else
//! has had its turn. So whatever does not wait for its provider is sure to fail.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::kubelet::SLOW;
use super::manifests::{
    Manifest, config_map, crd, deployment, kustomization, namespace, release, release_of, secret,
    widget,
};
use super::{Cluster, Live, Record, Scenario, Step};
use crate::support::samples;

const PROVIDERS: usize = 2;
/// A finding names no more objects than this.
const USERS: usize = 3;
/// With more clusters than this, a small machine takes longer than a test will wait.
const AT_ONCE: usize = 4;

/// What the providers of a cluster are.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Providers {
    Kustomizations,
    Releases,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Crd,
    Namespace,
    SubstituteFrom,
    ValuesFrom,
    TargetNamespace,
}

/// The Kustomization `groupN` applies `providerN`, which depends on `slowN`.
#[derive(Debug, Clone)]
struct Layout {
    providers: Providers,
    group_waits: [bool; PROVIDERS],
    /// The entries of the Kustomization `apps`.
    apps_depends_on: Vec<String>,
    users: Vec<User>,
}

#[derive(Debug, Clone)]
struct User {
    need: Need,
    provider: usize,
    is_in_apps: bool,
    depends_on: Vec<String>,
}

impl Need {
    fn is_of_a_release(self) -> bool {
        matches!(self, Self::ValuesFrom | Self::TargetNamespace)
    }
}

/// Entries on the providers up to `last` and on their groups, as far as those are of the same kind.
/// An entry on a provider that is let go later would hide a failure.
fn entries(providers: Providers, of_a_release: bool, last: usize) -> BoxedStrategy<Vec<String>> {
    let mut targets = Vec::new();
    for number in 0..=last {
        if !of_a_release {
            targets.push(format!("group{number}"));
        }
        if of_a_release == (providers == Providers::Releases) {
            targets.push(format!("provider{number}"));
        }
    }
    let count = 0..=targets.len();
    subsequence(targets, count).boxed()
}

fn needs(providers: Providers) -> Vec<Need> {
    let mut needs = vec![Need::Crd, Need::Namespace, Need::SubstituteFrom];
    if providers == Providers::Releases {
        needs.extend([Need::ValuesFrom, Need::TargetNamespace]);
    }
    needs
}

fn layout(providers: Providers) -> impl Strategy<Value = Layout> {
    let choices = (select(needs(providers)), 0..PROVIDERS, any::<bool>());
    let user = choices.prop_flat_map(move |(need, provider, is_in_apps)| {
        entries(providers, need.is_of_a_release(), provider).prop_map(move |depends_on| User {
            need,
            provider,
            is_in_apps,
            depends_on,
        })
    });
    // Slow Kustomizations hold two workers, so two groups that wait would take the last.
    let leaves_a_worker =
        move |waits: &[bool; PROVIDERS]| providers == Providers::Releases || waits.contains(&false);
    let group_waits = any::<[bool; PROVIDERS]>().prop_filter("a free worker", leaves_a_worker);
    let parts = (group_waits, entries(providers, false, 0), vec![user; USERS]);
    parts.prop_map(move |(group_waits, apps_depends_on, users)| Layout {
        providers,
        group_waits,
        apps_depends_on,
        users,
    })
}

/// The same layout with every entry that its needs call for, which chance seldom gives.
fn ordered_by_hand(mut layout: Layout) -> Layout {
    let are_releases = layout.providers == Providers::Releases;
    layout.group_waits = [are_releases; PROVIDERS];
    for user in &mut layout.users {
        let role = if user.need.is_of_a_release() == are_releases { "provider" } else { "group" };
        user.depends_on = vec![format!("{role}{}", user.provider)];
    }
    layout
}

fn user_name(number: usize) -> String {
    format!("user{number}")
}

fn depends_on(names: &[String]) -> String {
    format!("dependsOn: [{}]", names.iter().map(|name| format!("{{name: {name}}}")).join(", "))
}

/// The name of a provider's namespace, and of its Secret.
fn provided_name(shop: &Scenario, provider: usize) -> String {
    format!("{}-provided{provider}", shop.name)
}

fn provided_group(shop: &Scenario, provider: usize) -> String {
    format!("{}.example.com", provided_name(shop, provider))
}

/// Writing the repository.
impl Layout {
    fn write(&self, shop: &Scenario, settings: &str) {
        shop.add_app_chart();
        shop.add_chart("user", &[config_map("{{ .Release.Name }}")]);
        shop.add("cluster", [kustomization("apps").spec(&depends_on(&self.apps_depends_on))]);
        shop.add("apps", [config_map("apps")]);
        for (number, user) in self.users.iter().enumerate() {
            user.write(shop, &user_name(number));
        }

        let mut provides = Vec::new();
        for (number, waits) in self.group_waits.iter().enumerate() {
            let group = format!("group{number}");
            shop.add("cluster", [kustomization(&group).spec(&format!("wait: {waits}"))]);
            let provider = match self.providers {
                Providers::Kustomizations => write_providing_folder(shop, number),
                Providers::Releases => {
                    let (api, name) = (provided_group(shop, number), provided_name(shop, number));
                    let own = &shop.name;
                    provides.push(format!("{own}/provider{number}: [{api}, Secret/{own}/{name}]"));
                    write_providing_chart(shop, number)
                }
            };
            shop.add(&group, [provider.spec(&depends_on(&[format!("slow{number}")]))]);
        }
        shop.configure(&format!("provides: {{{}}}, {settings}", provides.join(", ")));
    }
}

fn write_providing_folder(shop: &Scenario, number: usize) -> Manifest {
    let (provider, slow) = (format!("provider{number}"), format!("slow{number}"));
    shop.add("cluster", [kustomization(&slow).spec("wait: true")]);
    shop.add(&slow, [deployment(&slow, SLOW)]);

    let (group, name) = (provided_group(shop, number), provided_name(shop, number));
    shop.add(&provider, [crd(&group), namespace(&name), secret(&name)]);
    // What a build needs of itself is no need.
    shop.add(&provider, [widget(&group, "own").or_in(&name)]);
    kustomization(&provider)
}

fn write_providing_chart(shop: &Scenario, number: usize) -> Manifest {
    let provider = format!("provider{number}");
    shop.add("cluster", [release(&format!("slow{number}"), SLOW)]);

    let (group, name) = (provided_group(shop, number), provided_name(shop, number));
    shop.add_chart(&provider, &[crd(&group), secret(&name).or_in(&shop.name)]);
    release_of(&provider, &provider)
        .spec(&format!("targetNamespace: {name}, install: {{createNamespace: true}}"))
}

impl User {
    fn write(&self, shop: &Scenario, name: &str) {
        let provided = provided_name(shop, self.provider);
        let secret = format!("kind: Secret, name: {provided}");
        let applying = |content: Manifest| {
            shop.add(name, [content]);
            kustomization(name)
        };
        let user = match self.need {
            Need::Crd => applying(widget(&provided_group(shop, self.provider), name)),
            Need::Namespace => applying(config_map(name).or_in(&provided)),
            Need::SubstituteFrom => applying(config_map(name))
                .spec(&format!("postBuild: {{substituteFrom: [{{{secret}}}]}}")),
            Need::ValuesFrom => release_of(name, "user")
                .spec(&format!("valuesFrom: [{{{secret}, valuesKey: values}}]")),
            Need::TargetNamespace => {
                release_of(name, "user").spec(&format!("targetNamespace: {provided}"))
            }
        };
        let folder = if self.is_in_apps { "apps" } else { "cluster" };
        shop.add(folder, [user.spec(&depends_on(&self.depends_on))]);
    }
}

/// The users that `check --needs` names. It may have nothing else to say about needs.
fn predicted_failures(shop: &Scenario) -> BTreeSet<String> {
    let report = shop.run("syncwaves check --needs --format json").json();
    let mut predicted = BTreeSet::new();
    for finding in report["findings"].as_array().unwrap() {
        let [code, message] = ["code", "message"].map(|key| finding[key].as_str().unwrap());
        assert_ne!(finding["severity"], "error", "{}: {finding}", shop.name);
        if code.ends_with("-need") || code == "unknown-provider" {
            let named = (0..USERS).map(user_name).filter(|it| message.contains(it)).collect_vec();
            assert!(code == "unordered-need" && !named.is_empty(), "{}: {finding}", shop.name);
            predicted.extend(named);
        }
    }
    predicted
}

pub(crate) fn failures(record: &Record) -> BTreeSet<String> {
    record.took(Step::Failed).map(|object| object.name().to_owned()).collect()
}

/// Whether all has had its turn that can, while the providers from `first_held` on are held back.
fn is_at_rest(record: &Record, first_held: usize) -> bool {
    let failed = failures(record);
    let is_held = |object: &Live, role: &str| {
        (first_held..PROVIDERS).any(|number| object.is(&format!("{role}{number}")))
    };
    let rests = |object: &Live| {
        let awaits = object.at("/spec/wait") == true || object.at("/spec/healthChecks").is_array();
        let is_slow = is_held(object, "slow") || is_held(object, "group") && awaits;
        object.is_ready()
            || failed.contains(object.name())
            || object.is_blocked() && !record.all(&object.depends_on(), Live::is_ready)
            || object.has_started() && is_slow
    };
    record.get("flux-system").is_some()
        && record.objects().filter(|object| object.is_orderable()).all(rests)
}

/// Starts the cluster, and lets the providers go one by one.
fn start_cold(shop: &Scenario) -> Record {
    shop.bootstrap();
    for number in 0..PROVIDERS {
        shop.wait_until("all else has had its turn", |record| is_at_rest(record, number));
        shop.finish_rollout(&format!("slow{number}"));
    }
    let record = shop.wait_until("all has had its turn", |record| is_at_rest(record, PROVIDERS));
    // A Kustomization would retry only after an hour.
    for name in failures(&record) {
        shop.reconcile(&name);
    }
    // A release whose namespace came late is never tried again.
    let has_ended = |it: &Live| it.is_ready() || it.condition("Stalled", "status") == "True";
    shop.wait_until("all is Ready or has given up", |record| {
        record.objects().filter(|object| object.is_orderable()).all(has_ended)
    })
}

/// Returns the needs that made something fail.
fn assert_fails_as_predicted(shop: &Scenario, layout: &Layout) -> Vec<Need> {
    layout.write(shop, "needs: report");
    let predicted = predicted_failures(shop);
    let record = start_cold(shop);
    assert_eq!(failures(&record), predicted, "{}: {layout:#?}\n{record}", shop.name);

    let failed = (0..USERS).filter(|number| predicted.contains(&user_name(*number)));
    failed.map(|number| layout.users[number].need).collect()
}

/// Returns whether `command` added a health check.
fn assert_no_failure_after(
    command: &str,
    settings: &str,
    shop: &Scenario,
    layout: &Layout,
) -> bool {
    layout.write(shop, settings);
    shop.order_with(command);
    assert_eq!(predicted_failures(shop), BTreeSet::new(), "{}: {layout:#?}", shop.name);
    let record = start_cold(shop);
    assert_eq!(failures(&record), BTreeSet::new(), "{}: {layout:#?}\n{record}", shop.name);
    record.objects().any(|object| object.at("/spec/healthChecks").is_array())
}

/// Runs `test` on each of `count` layouts, a few at a time.
fn on_each_layout<T: Send>(
    providers: Providers,
    count: u32,
    test: impl Fn(usize, &Layout) -> T + Sync,
) -> Vec<T> {
    let mut layouts = samples(count - 1, layout(providers));
    layouts.push(ordered_by_hand(layouts[0].clone()));
    a_few_at_a_time(&layouts, test)
}

pub(crate) fn a_few_at_a_time<L: Sync, T: Send>(
    layouts: &[L],
    test: impl Fn(usize, &L) -> T + Sync,
) -> Vec<T> {
    let (test, mut results) = (&test, Vec::new());
    for batch in &layouts.iter().enumerate().chunks(AT_ONCE) {
        std::thread::scope(|scope| {
            let start = |(number, layout)| scope.spawn(move || test(number, layout));
            let threads = batch.map(start).collect_vec();
            results.extend(threads.into_iter().map(|thread| thread.join().unwrap()));
        });
    }
    results
}

pub(crate) fn assert_check_predicts_the_failures(
    cluster: &Arc<Cluster>,
    providers: Providers,
    count: u32,
) {
    let failed = on_each_layout(providers, count, |number, layout| {
        assert_fails_as_predicted(&cluster.scenario(&format!("late{number}")), layout)
    });
    assert!(failed.iter().any(Vec::is_empty), "a lopsided sample: every cluster fails");
    let kinds = failed.concat().into_iter().sorted().dedup().collect_vec();
    assert_eq!(kinds, needs(providers), "a lopsided sample: some kind of need is never late");
}

/// The clusters are the same. They take turns with the gates `ready` and `install`, which for `fix`
/// is the default.
pub(crate) fn assert_an_order_prevents_the_failures(
    command: &str,
    cluster: &Arc<Cluster>,
    providers: Providers,
    count: u32,
) {
    let gained_checks = on_each_layout(providers, count, |number, layout| {
        let shop = cluster.scenario(&format!("{command}{number}"));
        let install = if command == "fix" { "" } else { "needs: order, gate: install" };
        let settings = ["needs: order, gate: ready", install][number % 2];
        assert_no_failure_after(command, settings, &shop, layout)
    });
    assert_eq!(gained_checks.contains(&true), providers == Providers::Releases);
}
