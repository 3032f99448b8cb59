//! What `needs: order` and `crossKind: bridge` add, and what they leave.

use flux_render::manifest::Kind;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::fixture::*;
use crate::needs::{Need, Verdict};
use crate::order::{Event, Order, Reason, Scenario};
use crate::plan::Plan;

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
        assert_eq!(all.with(ORDER).verdicts(), "keda.sh: Ordered");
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
        .build_in("apps", "nested", "", &[widget("b.example")]);
    assert_eq!(all.with(ORDER).additions(), "apps<b b<a");
}

#[test]
fn guesses_and_what_is_preinstalled_make_no_entry() {
    let operators = [release_of("widgets-operator", ""), keda()];
    let all = repository().build("operators", "wait: true", &operators).unread("gadgets", "");
    let all = all.build("apps", "", &[widget(GROUP), widget("gadgets.example"), scaler()]);
    let all = all.with("needs: order, preinstalled: [keda.sh]");
    assert_eq!(
        all.verdicts(),
        "widgets.example: Unknown but for a guess, gadgets.example: Unknown but for a guess"
    );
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
        (crds("").with("needs: order, roots: [Kustomization/apps]"), "is a root"),
        (bootstrapped.with(ORDER), "not applied by exactly one Kustomization"),
    ] {
        assert_eq!(all.additions(), "", "{cause}");
        assert_says(&all.finding("unordered-need"), &["no dependency is safe", cause]);
    }
}

#[test]
fn another_provider_is_taken_where_the_first_cannot_be_awaited() {
    let all = repository().build("a", "suspend: true", &[crd(GROUP)]).build("b", "", &[crd(GROUP)]);
    assert_eq!(all.build("apps", "", &[widget(GROUP)]).with(ORDER).additions(), "apps<b");
}

#[test]
fn a_bridge_goes_through_parents_that_wait_and_run() {
    let waves = "crossKind: bridge, waves: [{wave: 1, members: [db]}, {wave: 2, members: [Kustomization/apps]}]";
    let all = |spec| {
        repository().build("data", spec, &[release("db", "")]).build("apps", "", &[]).with(waves)
    };
    assert_eq!(all("wait: true").additions(), "apps<data");
    for (spec, cause) in
        [("", "does not wait for the releases"), ("wait: true, suspend: true", "is suspended")]
    {
        assert_eq!(all(spec).additions(), "");
        assert_says(&all(spec).finding("cross-kind"), &[cause]);
    }
}

#[test]
fn twins_gain_a_wait_together_or_not_at_all() {
    let source = "sourceRef: {kind: GitRepository, name: flux-system}";
    let template = kustomization("${APP}", &format!("path: '${{APP}}', {source}"));
    let root = |app| {
        kustomization(
            &format!("{app}-root"),
            &format!("path: template, {source}, postBuild: {{substitute: {{APP: {app}}}}}"),
        )
    };
    let all = |spec| {
        let apps = repository()
            .bootstrap(root("shop") + &root("blog"))
            .file("template/app.yaml", &template);
        let apps = apps.file("shop/app.yaml", scaler()).file("blog/app.yaml", "");
        apps.build("operators", spec, &[keda()]).with(ORDER)
    };
    assert_eq!(all("wait: true").additions(), "blog<operators shop<operators");

    let after_one = all("wait: true, dependsOn: [{name: blog}]");
    assert_eq!(after_one.additions(), "");
    assert_says(&after_one.finding("unordered-need"), &["shares its manifest with"]);
}

const BUILDS: usize = 6;

/// One Kustomization with one release. The build numbered N provides the group `gN.example`.
#[derive(Debug, Clone)]
struct Layer {
    parent: Option<usize>,
    depends_on: Option<usize>,
    waits: bool,
    wave: Option<u8>,
    provides_by_release: bool,
    uses: Vec<usize>,
}

fn build(own: usize) -> impl Strategy<Value = Layer> {
    let earlier = move || {
        prop::option::weighted(0.3, 0..BUILDS)
            .prop_map(move |earlier| earlier.filter(|other| *other < own))
    };
    let (wave, uses) = (prop::option::of(0..3u8), prop::collection::vec(0..BUILDS, 0..3));
    (earlier(), earlier(), any::<bool>(), wave, any::<bool>(), uses).prop_map(
        |(parent, depends_on, waits, wave, provides_by_release, uses)| Layer {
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
fn repository_of(builds: &[Layer]) -> (Fixture, String) {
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
        let dependencies =
            build.depends_on.iter().map(|other| format!("{{name: k{other}}}")).join("");
        let spec = format!("wait: {}, dependsOn: [{dependencies}]", build.waits);
        let parent = build.parent.map_or("cluster".into(), |parent| format!("k{parent}"));
        all = all.build_in(&parent, &format!("k{own}"), &spec, &manifests);
    }
    (all, format!("provides: {{{provides}}}, waves: [{waves}]"))
}

/// Whether it has no loop, and how each need stands.
fn outlook(repository: &Fixture) -> (bool, Vec<&'static str>) {
    repository.planned(|Plan { order, needs, .. }| {
        let standing = |need: &Need<'_>| {
            let mut refusals =
                order.refusals.iter().filter(|refusal| matches!(refusal.reason, Reason::Need(_)));
            match need.verdict {
                Verdict::Unmet(_) => "unmet",
                Verdict::Unordered
                    if refusals
                        .any(|refusal| need.blocked == Some(Event::Start(refusal.later))) =>
                {
                    "refused"
                }
                Verdict::Unordered => "unordered",
                _ => "ordered",
            }
        };
        (order.loops(Scenario::Possible).is_empty(), needs.iter().map(standing).collect())
    })
}

fn has_a_needless_entry(order: &Order<'_>) -> bool {
    let mut added = order
        .all_dependencies()
        .filter(|(_, _, dependency)| matches!(dependency.reason, Reason::Need(_)));
    added.any(|(from, _, dependency)| {
        order.graph.waits_indirectly(Event::Start(from), Event::Ready(dependency.to))
    })
}

/// Whether each release's Kustomization starts after every earlier release, or a finding says not.
fn accounts_for_every_upgrade(order: &Order<'_>) -> bool {
    let refused = order.refusals.iter().filter(|refusal| refusal.reason == Reason::Upgrade);
    let refused = refused.map(|refusal| (refusal.later, refusal.earlier)).collect_vec();
    let mut releases = order.nodes.all().filter(|node| order.id(*node).kind == Kind::HelmRelease);
    releases.all(|later| {
        order.earlier(later, Kind::HelmRelease).all(|earlier| {
            order.graph.orders(order.nodes.appliers(later)[0], earlier)
                || refused.contains(&(later, earlier))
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
            match before {
                "unordered" => prop_assert!(["ordered", "refused"].contains(&after)),
                _ => prop_assert_eq!(after, before),
            }
        }
        prop_assert!(!ordered.planned(|plan| has_a_needless_entry(&plan.order)));
        prop_assert!(gate != "commit" || ordered.planned(|plan| accounts_for_every_upgrade(&plan.order)));

        let additions = ordered.additions();
        ordered.texts.reverse();
        prop_assert_eq!(ordered.additions(), additions);
    }

    /// A maker that refused everything would pass the test above.
    #[test]
    fn where_nothing_stands_in_the_way_every_need_is_ordered(
        mut builds in (0..BUILDS).map(build).collect::<Vec<_>>(),
    ) {
        // What a release provides is used only by `last`, which provides nothing.
        let mut uses_of_the_last = Vec::new();
        for (own, build) in builds.iter_mut().enumerate() {
            (build.parent, build.wave, build.waits) = (None, None, false);
            uses_of_the_last.extend(build.uses.iter().map(|other| widget(&format!("g{other}.example"))));
            build.uses.retain(|other| *other < own);
        }
        let by_release = builds.iter().positions(|build| build.provides_by_release).collect_vec();
        for build in &mut builds {
            build.uses.retain(|other| !by_release.contains(other));
            build.depends_on.take_if(|other| by_release.contains(other));
        }
        let (all, spec) = repository_of(&builds);
        let (_, needs) = outlook(&all.build("last", "", &uses_of_the_last).with(&format!("{spec}, needs: order")));
        prop_assert!(needs.iter().all(|need| *need == "ordered"), "{needs:?}");
    }
}
