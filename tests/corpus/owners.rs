//! How much of the order that owners wrote by hand a bare `fix` brings back, once it is taken out.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use crate::repository::Repository;

const REPOSITORIES: [&str; 3] = ["onedr0p", "joryirving", "smana"];
const LEAST_PERCENT: usize = 70;

/// Cluster, kind, namespace and name.
type Object = [String; 4];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Start(Object),
    Ready(Object),
}

#[derive(Default)]
struct Order {
    dependencies: Vec<(Object, Object)>,
    waits: BTreeMap<Event, Vec<Event>>,
    releases: BTreeMap<Object, Vec<Object>>,
}

impl Order {
    fn of(repository: &Repository) -> Self {
        let (plan, mut order) =
            (repository.folder.run("syncwaves plan --format json").json(), Self::default());
        for object in plan["objects"].as_array().unwrap() {
            let id = |own: &Json| {
                let kind = own.get("kind").unwrap_or(&object["kind"]);
                [&object["cluster"], kind, &own["namespace"], &own["name"]].map(Json::to_string)
            };
            let each = |key: &str| object[key].as_array().into_iter().flatten().map(id);
            let own = id(object);
            let start =
                each("dependsOn").map(Event::Ready).chain(each("parents").map(Event::Start));
            let ready = each("healthChecks").map(Event::Ready).chain([Event::Start(own.clone())]);
            order.waits.entry(Event::Start(own.clone())).or_default().extend(start);
            order.waits.entry(Event::Ready(own.clone())).or_default().extend(ready);
            order.dependencies.extend(each("dependsOn").map(|target| (own.clone(), target)));
            for parent in each("parents").filter(|_| object["kind"] == "HelmRelease") {
                order.releases.entry(parent).or_default().push(own.clone());
            }
        }
        order
    }

    fn starts_after(&self, object: &Object, target: &Object) -> bool {
        let (start, mut seen) = (Event::Start(object.clone()), BTreeSet::new());
        let mut pending = vec![&start];
        while let Some(next) = pending.pop() {
            pending
                .extend(self.waits.get(next).into_iter().flatten().filter(|own| seen.insert(*own)));
        }
        seen.contains(&Event::Ready(target.clone()))
    }

    /// An entry is back if its object, or each release that it applies, starts after its target.
    fn brings_back(&self, (object, target): &(Object, Object)) -> bool {
        let are_later = |all: &Vec<Object>| all.iter().all(|own| self.starts_after(own, target));
        self.starts_after(object, target) || self.releases.get(object).is_some_and(are_later)
    }
}

#[test]
#[allow(clippy::print_stderr, reason = "the figures go into docs/needs.md")]
fn a_bare_fix_brings_back_most_entries_in_at_most_twice_as_many() {
    let (mut by_hand, mut back, mut written) = (0, 0, 0);
    for name in REPOSITORIES {
        let repository = Repository::unpack(name);
        let folder = &repository.as_a_clone().folder;
        let owners = Order::of(&repository).dependencies;
        // A field of another name is ignored, wherever it stands: in an object, a patch or an anchor.
        folder.shell("git grep -lz dependsOn | xargs -0 sed -i s/dependsOn/dependedOn/g").ok();
        assert!(Order::of(&repository).dependencies.is_empty());
        folder.run("syncwaves fix").ok();

        let fixed = Order::of(&repository);
        assert!(fixed.dependencies.iter().all(|(own, _)| !fixed.starts_after(own, own)), "a loop");
        let own = owners.iter().filter(|entry| fixed.brings_back(entry)).count();
        eprintln!("{name}: {own} of {} in {} entries", owners.len(), fixed.dependencies.len());
        by_hand += owners.len();
        back += own;
        written += fixed.dependencies.len();
    }
    assert!(back * 100 >= by_hand * LEAST_PERCENT, "{back} of {by_hand}");
    assert!(written <= by_hand * 2, "{written} for {by_hand}");
}
