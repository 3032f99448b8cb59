//! The files that syncwaves reads, against the artifact that source-controller serves.
//!
//! Flux scans the whole of each random tree, and each of its files holds one HelmRelease. So the
//! files of a plan are the files that syncwaves takes Flux to receive.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::cluster::{Cluster, Scenario};
use crate::support::{release, samples};

const TREES: u32 = 60;

/// Some of the folders and files are among those that Flux leaves out by default.
const FOLDERS: &[&str] = &["app", "apps", "apps", "base", "test", "test", ".github", "icons.png"];
const FILES: &[&str] = &[
    "a.yaml",
    "a.yaml",
    "b.yaml",
    "B.yaml",
    "ab.yml",
    "a b.yaml",
    "#a.yaml",
    "!a.yaml",
    "{a,b}.yaml",
    "é.yaml",
    ".sops.yaml",
    ".gitlab-ci.yml",
    "cloudbuild.yaml",
];
/// What can stand between the slashes of a pattern, besides those names.
const GLOBS: &[&str] = &[
    "*",
    "**",
    "**",
    "*.yaml",
    "*.y*ml",
    "?.yaml",
    "a*",
    "app?",
    "**.yaml",
    "a**",
    ".*",
    "[ab].yaml",
    "[!a].yaml",
    "[^a].yaml",
    "[A-Z]*",
    "[a-",
    "[]a].yaml",
    "[[:alpha:]].yaml",
    "{app,base}",
    r"\#a.yaml",
    r"\!a.yaml",
    r"a\ b.yaml",
    r"\a.yaml",
    ".",
    "",
];

#[derive(Debug)]
struct Tree {
    files: BTreeSet<String>,
    /// The text of the `.sourceignore` in each folder, and whether that is a link to it.
    ignore_files: BTreeMap<String, (String, bool)>,
    ignore_field: Option<String>,
    sparse_checkout: BTreeSet<String>,
    /// From the link's own path to its target's.
    links: BTreeMap<String, String>,
}

fn pattern() -> impl Strategy<Value = String> {
    let folder = prop_oneof![2 => select(FOLDERS), 1 => Just("**"), 1 => select(GLOBS)];
    let folders = prop_oneof![
        3 => Just(Vec::new()),
        2 => prop::collection::vec(folder, 1..3),
    ];
    let last = prop_oneof![select(FOLDERS), select(FILES), select(GLOBS), select(GLOBS)];
    let start = select(&["", "", "", "", "", "/", "!", "!", "!/", " "]);
    let end = select(&["", "", "", "", "", "/", "/", " ", "\r"]);
    (start, folders, last, end).prop_map(|(start, folders, last, end)| {
        format!("{start}{}{end}", folders.into_iter().chain([last]).join("/"))
    })
}

fn rules() -> impl Strategy<Value = String> {
    let lines = prop::collection::vec(pattern(), 0..6);
    lines.prop_map(|lines| {
        lines.into_iter().fold("# rules\n".to_owned(), |all, line| all + &line + "\n")
    })
}

fn tree() -> impl Strategy<Value = Tree> {
    let file = (prop::collection::vec(select(FOLDERS), 0..4), select(FILES))
        .prop_map(|(folders, name)| folders.into_iter().chain([name]).join("/"));
    let ignore_file = || (rules(), prop::bool::weighted(0.1));
    let parts = (
        prop::collection::btree_set(file, 40..60),
        prop::option::weighted(0.6, ignore_file()),
        prop::collection::vec((any::<Index>(), ignore_file()), 0..4),
        prop::option::weighted(0.4, rules()),
        prop::option::weighted(0.35, prop::collection::vec(any::<(Index, bool)>(), 1..5)),
        prop::collection::vec(any::<(Index, Index)>(), 0..4),
    );
    parts.prop_map(|(files, top_rules, nested_rules, ignore_field, sparse, links)| {
        let folders = files.iter().flat_map(|file| folders_above(file)).unique().collect_vec();
        let shallow = folders.iter().filter(|folder| folder.matches('/').count() < 2).collect_vec();
        let targets = folders.iter().chain(&files).cloned().chain(["absent".into()]).collect_vec();

        let nested =
            nested_rules.into_iter().map(|(at, rules)| (at.get(&shallow).to_string(), rules));
        let sparse_folder = |(at, has_dot): (Index, bool)| {
            format!("{}{}", if has_dot { "./" } else { "" }, at.get(&shallow))
        };
        let link = |(at, to): (Index, Index)| {
            (format!("{}/link.yaml", at.get(&folders)), to.get(&targets).clone())
        };
        Tree {
            ignore_files: top_rules
                .map(|rules| (".".into(), rules))
                .into_iter()
                .chain(nested)
                .collect(),
            ignore_field,
            sparse_checkout: sparse.into_iter().flatten().map(sparse_folder).collect(),
            links: links.into_iter().map(link).collect(),
            files,
        }
    })
}

fn folders_above(file: &str) -> impl Iterator<Item = String> {
    file.match_indices('/').map(|(end, _)| file[..end].to_owned())
}

/// Rules that leave the folder `cluster` in. Rules with no pattern stay so, since any pattern turns
/// off most of Flux's defaults.
fn sparing_the_cluster(rules: &str) -> String {
    if rules.lines().count() == 1 { rules.to_owned() } else { format!("{rules}!/cluster\n") }
}

fn write(cluster: &Arc<Cluster>, number: usize, tree: &Tree) -> Scenario {
    let scenario = cluster.scenario(&format!("tree{number}"));
    let folder = &scenario.folder;
    let link =
        |path: &str, target: &str| std::os::unix::fs::symlink(target, folder.path(path)).unwrap();

    for (number, file) in tree.files.iter().enumerate() {
        folder.write(file, release(&format!("apps/r{number}"), None, ""));
    }
    for (path, target) in &tree.links {
        link(path, &("../".repeat(path.matches('/').count()) + target));
    }
    for (place, (rules, is_link)) in &tree.ignore_files {
        let rules = if place == "." { sparing_the_cluster(rules) } else { rules.clone() };
        if *is_link {
            folder.write(&format!("{place}/rules.txt"), rules);
            link(&format!("{place}/.sourceignore"), "rules.txt");
        } else {
            folder.write(&format!("{place}/.sourceignore"), rules);
        }
    }

    let mut source = scenario.source();
    if let Some(rules) = &tree.ignore_field {
        source = source.spec(&format!("ignore: {}", serde_json::json!(sparing_the_cluster(rules))));
    }
    if !tree.sparse_checkout.is_empty() {
        let folders = tree.sparse_checkout.iter().join(", ");
        source = source.spec(&format!("sparseCheckout: [cluster, {folders}]"));
    }
    scenario.add("cluster", [source, Scenario::root().spec("path: ./")]);
    scenario
}

fn served_files(scenario: &Scenario) -> BTreeSet<String> {
    let source = scenario.bootstrap_source();
    let url = source.text("/status/artifact/url");
    let download = format!("curl --silent --show-error --fail --noproxy '*' {url}");
    let listing =
        scenario.folder.shell(&format!("{download} | tar -tz --quoting-style=literal")).ok();
    let is_manifest = |path: &&str| path.ends_with(".yaml") || path.ends_with(".yml");
    let manifests = listing.lines().filter(is_manifest);
    manifests.filter(|path| !path.starts_with("cluster/")).map(str::to_owned).collect()
}

fn read_files(scenario: &Scenario) -> Result<BTreeSet<String>, String> {
    let plan = scenario.run("syncwaves plan . --format json");
    if plan.code != 0 {
        return Err(plan.stderr);
    }
    let plan = plan.json();
    let objects = plan["objects"].as_array().unwrap().iter();
    let releases = objects.filter(|object| object["kind"] == "HelmRelease");
    Ok(releases.map(|release| release["file"].as_str().unwrap().to_owned()).collect())
}

#[test]
fn we_read_the_files_that_source_controller_serves() {
    let cluster = Cluster::shared();
    let mut faults = Vec::new();
    let (mut written_in_all, mut served_in_all) = (0, 0);
    for (number, tree) in samples(TREES, tree()).iter().enumerate() {
        let scenario = write(&cluster, number, tree);
        let served = served_files(&scenario);
        written_in_all += tree.files.len();
        served_in_all += served.len();

        let fault = match read_files(&scenario) {
            Ok(read) if read == served => continue,
            Ok(read) => format!(
                "read, but not served: {:?}\nserved, but not read: {:?}",
                read.difference(&served).collect_vec(),
                served.difference(&read).collect_vec()
            ),
            Err(error) => error,
        };
        let Tree { ignore_files, ignore_field, sparse_checkout, links, .. } = tree;
        faults.push(format!(
            "tree {number}\n.sourceignore: {ignore_files:?}\nspec.ignore: {ignore_field:?}\n\
             sparseCheckout: {sparse_checkout:?}\nlinks: {links:?}\n{fault}"
        ));
    }
    assert!(faults.is_empty(), "{} trees differ:\n\n{}", faults.len(), faults.join("\n\n"));

    let percent = 100 * served_in_all / written_in_all;
    assert!((25..75).contains(&percent), "a lopsided sample: {percent}% of the files are served");
}
