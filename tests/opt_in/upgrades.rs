//! `gate: commit` on three waves of releases, each applied by a Kustomization of its own.

use crate::support::Folder;
use crate::support::cluster::kubelet::WORKING;
use crate::support::cluster::manifests::{
    deployment, kustomization, object, release_of, write_chart,
};
use crate::support::cluster::{Cluster, Live, Record, Scenario};
use crate::support::registry::Registry;

const RELEASES: [&str; 3] = ["database", "api", "web"];
const UPGRADES: u32 = 10;

fn folder_of(release: &str) -> String {
    format!("{release}-files")
}

fn shop(name: &str, wait: bool) -> Scenario {
    let shop = Cluster::shared_with_helm().scenario(name);
    shop.configure("gate: commit");
    let parent = |name| kustomization(&folder_of(name)).spec(&format!("wait: {wait}"));
    shop.add("cluster", RELEASES.map(parent));
    shop
}

fn write_version(folder: &Folder, path: &str, version: &str) {
    let workload = deployment("{{ .Release.Name }}", &format!("{WORKING}:{version}"));
    write_chart(folder, path, version, &[workload]);
}

/// Changes each HelmRelease, to name another version of its chart.
fn bump_releases(shop: &Scenario, version: &str) {
    write_version(&shop.folder, &format!("charts/{version}/app"), version);
    for (name, wave) in RELEASES.into_iter().zip(1..) {
        shop.add(&folder_of(name), [release_of(name, &format!("{version}/app")).wave(wave)]);
    }
}

/// Changes only the OCIRepository beside each HelmRelease.
fn bump_tags(shop: &Scenario, registry: &Registry, version: &str) {
    for (name, wave) in RELEASES.into_iter().zip(1..) {
        let source = object("source.toolkit.fluxcd.io/v1", "OCIRepository", name)
            .spec(&format!("interval: 1h, url: '{}', insecure: true", registry.url(name)))
            .spec(&format!("ref: {{tag: {version}}}, layerSelector: {{operation: copy}}"));
        let release = object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name)
            .spec(&format!("interval: 1h, chartRef: {{kind: OCIRepository, name: {name}}}"));
        shop.add(&folder_of(name), [source, release.wave(wave)]);
    }
}

fn publish(registry: &Registry, names: &[&str], version: &str) {
    let chart = Folder::new();
    write_version(&chart, "app", version);
    for name in names {
        registry.push(&format!("{name}:{version}"), &chart);
    }
}

fn runs(release: &Live, version: &str) -> bool {
    release.is_ready() && release.text("/status/history/0/chartVersion").starts_with(version)
}

fn wait_for_version(shop: &Scenario, version: &str) -> Record {
    shop.wait_until("every release runs the version", |record| {
        record.all(&RELEASES, |release| runs(release, version))
    });
    shop.wait_until_ready()
}

fn install(shop: &Scenario, write: impl Fn(&str)) -> Record {
    write("1.0.0");
    shop.run("syncwaves lock").ok();
    shop.bootstrap();
    wait_for_version(shop, "1.0.0")
}

/// Installs, and returns what happened in each upgrade. None of them may change a lock.
fn upgrade_often(shop: &Scenario, write: impl Fn(&str)) -> Vec<Record> {
    let mut before = install(shop, &write);
    let mut upgrades = Vec::new();
    for minor in 1..=UPGRADES {
        let version = format!("1.{minor}.0");
        write(&version);
        let files = shop.folder.files();
        shop.run("syncwaves lock").ok();
        assert!(shop.folder.files() == files, "the lock changes with {version}");

        shop.push();
        let after = wait_for_version(shop, &version);
        upgrades.push(after.clone().since(&before));
        before = after;
    }
    upgrades
}

#[test]
fn releases_upgrade_in_wave_order_and_no_lock_changes() {
    let shop = shop("bumped", false);
    for upgrade in upgrade_often(&shop, |version| bump_releases(&shop, version)) {
        upgrade.assert_order(&[&["database"], &["api"], &["web"]]);
        upgrade.assert_no_failure();
    }
}

#[test]
fn with_wait_new_tags_upgrade_in_wave_order_and_no_lock_changes() {
    let (shop, registry) = (shop("tagged", true), Registry::start());
    let upgrades = upgrade_often(&shop, |version| {
        publish(&registry, &RELEASES, version);
        bump_tags(&shop, &registry, version);
    });
    for upgrade in upgrades {
        upgrade.assert_order(&[&["database"], &["api"], &["web"]]);
    }
}

/// Bumps every tag, though the chart of wave 1 cannot be pulled yet.
fn bump_tags_before_the_first_chart_is_there(shop: &Scenario, registry: &Registry) {
    publish(registry, &RELEASES, "1.0.0");
    install(shop, |version| bump_tags(shop, registry, version));
    publish(registry, &["api", "web"], "2.0.0");
    bump_tags(shop, registry, "2.0.0");
    shop.push();
}

/// The health check is on the release, which a new tag leaves Ready until the chart is pulled.
#[test]
fn a_new_tag_that_is_slow_to_pull_is_overtaken_as_check_warns() {
    let (shop, registry) = (shop("overtaken", false), Registry::start());
    bump_tags_before_the_first_chart_is_there(&shop, &registry);
    shop.run("syncwaves check").succeeds("stays Ready until its new tag is pulled");
    shop.wait_until("the later waves are upgraded without the first", |record| {
        record.all(&["api", "web"], |release| runs(release, "2.0.0"))
            && record.all(&["database"], |release| runs(release, "1.0.0"))
    });
}

/// `wait` covers the OCIRepository too.
#[test]
fn with_wait_a_new_tag_holds_up_later_waves_until_it_is_pulled() {
    let (shop, registry) = (shop("awaited", true), Registry::start());
    bump_tags_before_the_first_chart_is_there(&shop, &registry);
    shop.wait_until("the pull has failed", |record| {
        record.all(&["OCIRepository/database"], Live::has_failed)
    });
    shop.reconcile("api-files");
    let record = shop.reconcile("web-files");
    assert!(record.all(&["api-files", "web-files"], Live::is_blocked), "{record}");
    assert!(record.all(&RELEASES, |release| runs(release, "1.0.0")), "{record}");

    publish(&registry, &["database"], "2.0.0");
    shop.reconcile("OCIRepository/database");
    wait_for_version(&shop, "2.0.0");
}
