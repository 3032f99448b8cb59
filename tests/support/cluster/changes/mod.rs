//! `check --since` against what the controllers delete, for seeded changes.
//!
//! Each change is made to an application of its own, and all of those share a repository. They run in
//! the two orders of reconciliation that lose most, and an object is lost if its UID is gone.

mod advice;
mod app;
mod generator;

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use self::advice::Finding;
use self::app::{App, DRAFT, ROOT, ledgers};
use super::late_providers::a_few_at_a_time;
use super::manifests::{crd, namespace};
use super::{Cluster, Live, Scenario};

/// Owners that may give something up come before those that may take it over.
const TURNS: [&[&str]; 5] = [
    &["first"],
    &["second"],
    &["first-renamed", "second-renamed"],
    &["wiki"],
    &["wiki-renamed", "third"],
];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Order {
    /// Each Kustomization meets a commit with its old spec, and gets the new one last.
    ParentLast,
    ParentFirst,
    /// For an install, where nothing can be lost.
    AllAtOnce,
}

/// An application at each commit. The first two are its install and its state before the change.
type History = Vec<App>;

/// What became of an application in one order.
#[derive(Debug, Default)]
struct Outcome {
    lost: Vec<String>,
    /// What could not apply a commit.
    stuck: Vec<String>,
}

fn name_of(number: usize) -> String {
    format!("app{number:03}")
}

/// A repository with what all applications share.
fn repository(cluster: &Arc<Cluster>, name: &str) -> Scenario {
    let shop = cluster.scenario(name);
    shop.add(ROOT, [crd(&ledgers().replace(DRAFT, name)), namespace(&format!("{name}-far"))]);
    std::fs::remove_file(shop.folder.path("cluster/kustomization.yaml")).unwrap();
    shop
}

/// The errors of `check --since` on each history, over all commits after the first two.
fn errors(cluster: &Arc<Cluster>, histories: &[History]) -> Vec<Vec<Finding>> {
    let (draft, mut errors) = (repository(cluster, DRAFT), vec![Vec::new(); histories.len()]);
    for step in 1..histories[0].len() {
        histories.iter().for_each(|history| history[step].write(&draft.folder, DRAFT));
        if step > 1 {
            let report = draft.run("syncwaves check cluster --since HEAD --format json").json();
            let findings = report["findings"].as_array().unwrap().iter();
            for finding in findings.filter(|own| own["severity"] == "error") {
                let [message, help] =
                    ["message", "help"].map(|key| finding[key].as_str().unwrap().to_owned());
                let owner = histories.iter().position(|own| message.contains(&own[0].name));
                errors[owner.expect(&message)].push(Finding { message, help });
            }
        }
        draft.folder.git("add --all");
        draft.folder.git("commit --allow-empty --message change");
    }
    errors
}

/// The name of each object that holds data, by its UID.
fn data_of(shop: &Scenario) -> BTreeMap<String, String> {
    let kinds = format!("pvc,crd,widgets.{}", ledgers().replace(DRAFT, &shop.name));
    let list = shop.run(&format!("kubectl get {kinds} --namespace {} --output json", shop.name));
    let (list, group) = (list.json(), format!(".{}.", shop.name));
    let objects = list["items"].as_array().unwrap().iter().cloned().map(Live::new);
    let own = objects.filter(|own| own.namespace() == shop.name || own.name().contains(&group));
    own.filter(|own| !own.is_being_deleted())
        .map(|own| (own.uid().into(), own.name().into()))
        .collect()
}

/// Lets the applications in `changed` apply the last commit, and returns the objects that cannot.
fn reconcile(shop: &Scenario, order: Order, changed: &[&App]) -> Vec<Live> {
    let place = |object: &Live| {
        let (app, role) = object.name().split_once('-')?;
        let place = TURNS.iter().position(|roles| roles.contains(&role))?;
        let place = if order == Order::AllAtOnce { 1 } else { 1 + place };
        changed.iter().any(|own| own.name == app).then_some(place)
    };
    if order == Order::ParentLast {
        shop.take_turns(place);
    }
    shop.take_turns(|object| if object.is("flux-system") { Some(0) } else { place(object) })
}

fn play(shop: &Scenario, order: Order, histories: &[History]) -> Vec<Outcome> {
    let (mut had, mut stuck) = (BTreeMap::new(), Vec::new());
    for step in 0..histories[0].len() {
        let changed = histories.iter().filter(|own| step == 0 || own[step] != own[step - 1]);
        let changed = changed.map(|history| &history[step]).collect_vec();
        changed.iter().for_each(|app| app.write(&shop.folder, &shop.name));
        if step == 0 {
            shop.bootstrap()
        } else {
            shop.push()
        }
        stuck.extend(reconcile(shop, if step > 1 { order } else { Order::AllAtOnce }, &changed));
        if step == 1 {
            assert!(stuck.is_empty(), "no install: {}", stuck.iter().join("\n"));
            // Nothing here takes Kubernetes' own finalizer off a claim that no pod uses.
            let patch = r#"--type merge --patch {"metadata":{"finalizers":null}}"#;
            let claims = shop.run(&format!("kubectl get pvc -n {} -o name", shop.name)).ok();
            shop.run(&format!("kubectl patch {claims} -n {} {patch}", shop.name)).ok();
            had = data_of(shop);
        }
    }
    let has = data_of(shop);
    // A scratch claim is there to be deleted.
    had.retain(|uid, name| !has.contains_key(uid) && !name.ends_with("-scratch"));
    let outcome = |history: &History| {
        let app = &history[0].name;
        let lost = had.values().filter(|name| name.contains(app)).cloned().collect();
        let stuck = stuck.iter().filter(|own| own.name().starts_with(app)).map(Live::to_string);
        Outcome { lost, stuck: stuck.collect() }
    };
    histories.iter().map(outcome).collect()
}

/// For each history, its outcome in each order.
fn outcomes(cluster: &Arc<Cluster>, name: &str, histories: &[History]) -> Vec<[Outcome; 2]> {
    let by_order = a_few_at_a_time(&[Order::ParentLast, Order::ParentFirst], |number, order| {
        play(&repository(cluster, &format!("{name}{number}")), *order, histories)
    });
    let (last, first) = by_order.into_iter().collect_tuple().unwrap();
    last.into_iter().zip(first).map(Into::into).collect()
}

/// Holds that `check --since` errs exactly where an order loses something, and that the commits
/// which it advises pass and lose nothing. `advice` has words that some help in the sample must say.
pub(crate) fn assert_check_predicts_the_losses(has_a_release: bool, count: u32, advice: &[&str]) {
    let cluster = Cluster::start_taking_turns(has_a_release);
    let changes = generator::changes(has_a_release, count);
    let revisions = changes.iter().enumerate().map(|(number, own)| own.revisions(name_of(number)));
    let histories = revisions.map(Vec::from).collect_vec();
    let found = errors(&cluster, &histories);
    let refused = (0..changes.len()).filter(|number| !found[*number].is_empty()).collect_vec();
    let share = refused.len() * 100 / changes.len();
    assert!((25..=75).contains(&share), "a lopsided sample: {share}% are refused");
    for words in advice {
        let mut helps = found.iter().flatten().map(|finding| &finding.help);
        assert!(helps.any(|help| help.contains(words)), "no help in the sample says {words}");
    }

    let mut faults = Vec::new();
    for (number, outcomes) in outcomes(&cluster, "made", &histories).iter().enumerate() {
        let (change, found) = (&changes[number], &found[number]);
        let loses = outcomes.iter().any(|own| !own.lost.is_empty());
        // A change that is stuck or suspended may have its losses still ahead.
        let is_applied = outcomes.iter().all(|own| own.stuck.is_empty())
            && !histories[number][2].has_a_suspended_kustomization();
        let is_safe = is_applied && !loses;
        if loses && found.is_empty() || is_safe && !found.is_empty() {
            faults.push(format!("{change:?}\n{found:?}\n{outcomes:?}"));
        }
    }

    let advised = refused.iter().map(|number| {
        let [installed, before, after] = &histories[*number][..] else { unreachable!() };
        let commits = advice::follow(&found[*number], before, after);
        [vec![installed.clone(), before.clone()], commits].concat()
    });
    let advised = advised.collect_vec();
    let results =
        errors(&cluster, &advised).into_iter().zip(outcomes(&cluster, "advised", &advised));
    for (number, (errors, outcomes)) in refused.iter().zip(results) {
        if !errors.is_empty() || outcomes.iter().any(|own| !own.lost.is_empty()) {
            let (change, found) = (&changes[*number], &found[*number]);
            faults.push(format!("{change:?}\n{found:?}\nas advised: {errors:?}\n{outcomes:?}"));
        }
    }
    assert!(faults.is_empty(), "{} faults:\n\n{}", faults.len(), faults.join("\n\n"));
}
