//! What `needs: order` adds, and what it leaves.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::graph::Event;
use crate::plan::Waits;

const ORDER: &str = "needs: order";
const CHECKS_KEDA: &str = "healthChecks: [{apiVersion: helm.toolkit.fluxcd.io/v2, \
                           kind: HelmRelease, namespace: default, name: keda}]";

#[test]
fn a_health_check_is_added_only_where_the_release_is_not_awaited() {
    let other = CHECKS_KEDA.replace("name: keda", "name: other");
    let addon = CHECKS_KEDA.replace("name: keda", "name: addon");
    let releases = [keda(), release("other", ""), release("addon", "dependsOn: [{name: keda}]")];
    for (spec, expected) in [
        ("", "apps<operators operators[keda]"),
        (&other, "apps<operators operators[keda]"),
        ("wait: true", "apps<operators"),
        (CHECKS_KEDA, "apps<operators"),
        (&addon, "apps<operators"),
    ] {
        let all = repository().build("operators", spec, &releases).build("apps", "", &[scaler()]);
        assert_eq!(all.additions(), "");
        assert_eq!(all.with(ORDER).additions(), expected, "{spec}");
        assert_eq!(all.with(ORDER).states(), "keda.sh: Ordered");
    }
}

#[test]
fn an_entry_that_is_there_only_gains_its_health_check() {
    let operators = repository().build("operators", "", &[keda()]);
    let all = operators.build("apps", "dependsOn: [{name: operators}]", &[scaler()]);
    assert_eq!(all.with(ORDER).additions(), "operators[keda]");
}

#[test]
fn an_entry_between_releases_is_enough_for_a_release() {
    let maker = release("maker", "targetNamespace: web, install: {createNamespace: true}");
    let apps = [release("web", "targetNamespace: web")];
    let all = repository().build("first", "", &[maker]).build("apps", "", &apps);
    assert_eq!(all.with(ORDER).additions(), "web<maker");
}

#[test]
fn no_entry_repeats_what_others_imply() {
    let all = repository()
        .build("apps", "", &[widget("a.example"), widget("b.example"), core("Service", "web/x")])
        .build("a", "", &[crd("a.example"), core("Namespace", "web")])
        .build("b", "", &[crd("b.example"), widget("a.example")])
        .build_in(Some("apps"), "nested", "", &[widget("b.example")]);
    assert_eq!(all.with(ORDER).additions(), "apps<b b<a");
}

#[test]
fn guesses_and_what_is_preinstalled_make_no_entry() {
    let operators = [release_of("widgets-operator", ""), keda()];
    let all = repository().build("operators", "wait: true", &operators).unread("gadgets", "");
    let all = all.build("apps", "", &[widget(GROUP), widget("gadgets.example"), scaler()]);
    let all = all.with("needs: order, preinstalled: [keda.sh]");
    assert_eq!(all.states(), "widgets.example: Guessed, gadgets.example: Guessed");
    assert_eq!(all.additions(), "");
}

#[test]
fn what_cannot_be_ordered_says_why() {
    let apps = || repository().build("apps", "", &[widget(GROUP)]);
    let waits_for_apps = "healthChecks: [{apiVersion: kustomize.toolkit.fluxcd.io/v1, \
                          kind: Kustomization, namespace: flux-system, name: apps}]";
    let bootstrapped = repository().bootstrap(keda()).build("apps", "", &[scaler()]);
    let crds = |spec| apps().build("crds", spec, &[crd(GROUP)]);
    for (all, cause) in [
        (crds(waits_for_apps).with(ORDER), "cannot wait for flux-system/crds, which waits for it"),
        (crds("suspend: true").with(ORDER), "is suspended"),
        (crds("").with("needs: order, roots: [Kustomization/apps]"), "is a root"),
        (bootstrapped.with(ORDER), "has no single Kustomization"),
    ] {
        assert_eq!(all.additions(), "", "{cause}");
        assert_says(&all.finding("unordered-need"), &["no entry is safe", cause]);
    }
}

#[test]
fn another_provider_is_taken_where_the_first_cannot_be_awaited() {
    let all = repository().build("a", "suspend: true", &[crd(GROUP)]).build("b", "", &[crd(GROUP)]);
    assert_eq!(all.build("apps", "", &[widget(GROUP)]).with(ORDER).additions(), "apps<b");
}

const BUILDS: usize = 6;

/// One Kustomization with one release. The build numbered N provides the group `gN.example`.
#[derive(Debug, Clone)]
struct Build {
    parent: Option<usize>,
    depends_on: Option<usize>,
    waits: bool,
    wave: Option<u8>,
    provides_by_release: bool,
    uses: Vec<usize>,
}

fn build(own: usize) -> impl Strategy<Value = Build> {
    let earlier = move || {
        prop::option::weighted(0.3, 0..BUILDS).prop_map(move |it| it.filter(|other| *other < own))
    };
    let (wave, uses) = (prop::option::of(0..3u8), prop::collection::vec(0..BUILDS, 0..3));
    (earlier(), earlier(), any::<bool>(), wave, any::<bool>(), uses).prop_map(
        |(parent, depends_on, waits, wave, provides_by_release, uses)| Build {
            parent,
            depends_on,
            waits,
            wave,
            provides_by_release,
            uses,
        },
    )
}

/// The repository, and its config but for `needs` and `gate`.
fn repository_of(builds: &[Build]) -> (Repository, String) {
    let (mut all, mut provides, mut waves) = (repository(), String::new(), String::new());
    for (own, build) in builds.iter().enumerate() {
        let mut manifests = vec![release(&format!("r{own}"), "")];
        manifests.extend(build.uses.iter().map(|other| widget(&format!("g{other}.example"))));
        if build.provides_by_release {
            provides += &format!("r{own}: [g{own}.example],");
        } else {
            manifests.push(crd(&format!("g{own}.example")));
        }
        waves.extend(build.wave.map(|wave| format!("{{wave: {wave}, members: [r{own}]}},")));
        let entries = build.depends_on.iter().map(|other| format!("{{name: k{other}}}")).join("");
        let spec = format!("wait: {}, dependsOn: [{entries}]", build.waits);
        let parent = build.parent.map(|parent| format!("k{parent}"));
        all = all.build_in(parent.as_deref(), &format!("k{own}"), &spec, &manifests);
    }
    (all, format!("provides: {{{provides}}}, waves: [{waves}]"))
}

/// Whether it has no loop, and the state of each need.
fn outlook(repository: &Repository) -> (bool, Vec<&'static str>) {
    repository.planned(|config, plan| {
        let state = |demand: &crate::plan::Demand<'_>| {
            let key = demand.blocked.map(|blocked| (blocked, demand.thing.clone()));
            let is_explained =
                key.is_some_and(|it| plan.additions.unordered_needs.contains_key(&it));
            match demand.state {
                State::Unmet(_) => "unmet",
                State::Unordered if !is_explained => "unordered",
                _ => "settled",
            }
        };
        let states = plan.demands(config, &plan.model).iter().map(state).collect();
        (plan.loops(Waits::Possible).is_empty(), states)
    })
}

fn has_a_needless_entry(plan: &Plan<'_>) -> bool {
    let mut added = plan.all_edges().filter(|(_, _, edge)| edge.reason == Reason::Need);
    added.any(|(from, _, it)| plan.model.waits_indirectly(Event::Start(from), Event::Ready(it.to)))
}

/// Whether each release's Kustomization starts after every earlier release, or a finding says not.
fn accounts_for_every_upgrade(plan: &Plan<'_>) -> bool {
    let unordered = &plan.additions.unordered_upgrades;
    let mut releases = plan.nodes.all().filter(|node| plan.id(*node).kind == Kind::HelmRelease);
    releases.all(|later| {
        plan.earlier(later, Kind::HelmRelease).all(|earlier| {
            plan.model.orders(plan.nodes.appliers(later)[0], earlier)
                || unordered.iter().any(|it| (it.0, it.1) == (later, earlier))
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn additions_close_no_loop_and_are_few_and_stable(
        builds in (0..BUILDS).map(build).collect::<Vec<_>>(),
        gate in prop::sample::select(&["ready", "commit"][..]),
    ) {
        let (all, spec) = repository_of(&builds);
        let (was_free_of_loops, before) = outlook(&all.with(&spec));
        prop_assume!(was_free_of_loops);

        let mut ordered = all.with(&format!("{spec}, needs: order, gate: {gate}"));
        let (is_free_of_loops, after) = outlook(&ordered);
        prop_assert!(is_free_of_loops);
        for (before, after) in before.into_iter().zip(after) {
            prop_assert_eq!(after, if before == "unmet" { "unmet" } else { "settled" });
        }
        prop_assert!(!ordered.planned(|_, plan| has_a_needless_entry(plan)));
        prop_assert!(gate != "commit" || ordered.planned(|_, it| accounts_for_every_upgrade(it)));

        let additions = ordered.additions();
        ordered.builds.reverse();
        prop_assert_eq!(ordered.additions(), additions);
    }
}
