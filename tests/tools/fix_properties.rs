//! `fix` on seeded repositories with a shared base, overlays, tenants and parts that it cannot read.

use std::collections::BTreeMap;

use itertools::Itertools;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use crate::flux::{git_source, render};
use crate::support::{Folder, edges, in_block_style, kustomization, release, samples};

/// `lab` is built from a tag, so it is not read. Two tenants in each cluster build `tenant`.
const FOLDERS: [&str; 6] = ["base", "base", "one", "two", "tenant", "lab"];
const CLUSTERS: [&str; 2] = ["one", "two"];

/// One file: a release with a wave, or a Kustomization that provides or needs an API group.
#[derive(Debug, Clone)]
struct Part {
    folder: &'static str,
    role: Role,
    has_crlf: bool,
}

#[derive(Debug, Clone, Copy)]
enum Role {
    Release(Option<i64>),
    Provider(usize),
    User(usize),
}

#[derive(Debug, Clone)]
enum Step {
    Add(Part),
    Delete(usize),
    Rename(usize),
}

fn part() -> impl Strategy<Value = Part> {
    let role = prop_oneof![
        3 => option::weighted(0.9, 0..3i64).prop_map(Role::Release),
        1 => (0..2usize).prop_map(Role::Provider),
        1 => (0..2usize).prop_map(Role::User),
    ];
    (select(&FOLDERS[..]), role, any::<bool>()).prop_map(|(folder, role, has_crlf)| {
        let has_copies = folder == "tenant" && !matches!(role, Role::Release(_));
        Part { folder: if has_copies { "base" } else { folder }, role, has_crlf }
    })
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        part().prop_map(Step::Add),
        any::<usize>().prop_map(Step::Delete),
        any::<usize>().prop_map(Step::Rename)
    ]
}

/// Edits a repository as a person would who never runs syncwaves, and keeps what that person wrote.
struct Author {
    folder: Folder,
    lab_uses_base: bool,
    parts: BTreeMap<String, &'static str>,
    written: BTreeMap<String, String>,
    names: usize,
}

impl Author {
    fn new(lab_uses_base: bool) -> Self {
        let (parts, written) = Default::default();
        let mut author = Self { folder: Folder::new(), lab_uses_base, parts, written, names: 0 };
        for cluster in CLUSTERS {
            let tenants = ["red", "blue"].map(|name| {
                kustomization(name, None, "tenant", &format!("targetNamespace: {name}"))
            });
            let lab =
                kustomization("lab", None, "lab", "sourceRef: {kind: GitRepository, name: tag}");
            let sync = [
                git_source("flux-system", "https://git.example.com/fleet", ""),
                git_source("tag", "https://git.example.com/fleet", "ref: {tag: v1}"),
                kustomization("flux-system", None, &format!("clusters/{cluster}"), ""),
                kustomization("apps", None, cluster, ""),
                tenants.concat(),
            ];
            let unread = if cluster == "one" { &lab } else { "" };
            author.write(
                &format!("clusters/{cluster}/sync.yaml"),
                in_block_style(&(sync.concat() + unread)),
            );
        }
        author.write("syncwaves.yaml", "spec: {groupBy: namespace}\n".into());
        author.list();
        author
    }

    fn write(&mut self, path: &str, text: String) {
        self.folder.write(path, &text);
        self.written.insert(path.to_owned(), text);
    }

    fn list(&mut self) {
        for folder in FOLDERS {
            let has_base = CLUSTERS.contains(&folder) || folder == "lab" && self.lab_uses_base;
            let files = self.parts.iter().filter(|(_, own)| **own == folder);
            let files = files.map(|(name, _)| format!("{name}.yaml"));
            let resources = files.chain(has_base.then(|| "../base".into())).join(", ");
            let text = format!("namespace: flux-system\nresources: [{resources}]\n");
            self.write(&format!("{folder}/kustomization.yaml"), text);
        }
    }

    fn add(&mut self, &Part { folder, role, has_crlf }: &Part) {
        self.names += 1;
        let name = format!("part{}", self.names);
        let content =
            |text: String| (kustomization(&name, None, &format!("content/{name}"), ""), Some(text));
        let (manifest, content) = match role {
            Role::Release(wave) => (release(&name, wave, ""), None),
            Role::Provider(group) => content(format!(
                "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: things.g{group}.example}}}}"
            )),
            Role::User(group) => content(format!(
                "{{apiVersion: g{group}.example/v1, kind: Thing, metadata: {{name: {name}, namespace: default}}}}"
            )),
        };
        let text = format!("# by hand\n{}", in_block_style(&manifest));
        self.write(
            &format!("{folder}/{name}.yaml"),
            if has_crlf { text.replace('\n', "\r\n") } else { text },
        );
        content.into_iter().for_each(|text| self.write(&format!("content/{name}/all.yaml"), text));
        self.parts.insert(name, folder);
        self.list();
    }

    /// Changes a file on disk, marked lines and all, and the author's own text of it.
    fn replace(&mut self, path: &str, old: &str, new: &str) {
        self.folder.write(path, self.folder.read(path).replace(old, new));
        self.written.entry(path.to_owned()).and_modify(|text| *text = text.replace(old, new));
    }

    fn take(&mut self, step: &Step) {
        let pick = |number: usize| {
            let (name, folder) = self.parts.iter().nth(number % self.parts.len()).unwrap();
            (name.clone(), format!("{folder}/{name}.yaml"))
        };
        match *step {
            Step::Add(ref part) => self.add(part),
            Step::Delete(number) => {
                let (name, path) = pick(number);
                std::fs::remove_file(self.folder.path(&path)).unwrap();
                self.written.remove(&path);
                self.parts.remove(&name);
                self.list();
            }
            Step::Rename(number) => {
                let path = pick(number).1;
                self.replace(&path, "\n  name: ", "\n  name: new-");
            }
        }
    }

    fn take_the_reasons_away(&mut self) {
        for path in self.written.keys().cloned().collect_vec() {
            self.replace(&path, "sync-wave", "unrelated");
            self.replace(&path, "kind: Thing", "kind: ConfigMap");
            ["g0.example/v1", "g1.example/v1"]
                .iter()
                .for_each(|api| self.replace(&path, api, "v1"));
        }
    }

    /// Runs `fix`, checks what it promises, and gives how many entries it leaves.
    fn fix(&self) -> usize {
        let run = self.folder.run("syncwaves fix");
        assert!(
            run.code == 0 || run.code == 1 && run.stderr.contains("cannot write the waves"),
            "{run:?}"
        );
        assert!(
            run.stderr.matches("error[").count()
                == run.stderr.matches("cannot write the waves").count(),
            "{run:?}"
        );
        self.folder.run("syncwaves fix --check").ends(run.code, "no file has to change");
        for (path, own) in &self.written {
            assert_eq!(without_marked_lines(&self.folder.read(path)), *own, "{path}");
        }
        let mut entries = 0;
        for cluster in CLUSTERS {
            let edges = edges(&render(&self.folder, &format!("clusters/{cluster}")));
            for (id, target) in
                edges.iter().flat_map(|(id, targets)| targets.iter().map(move |it| (id, it)))
            {
                let kind = id.split('/').next().unwrap();
                assert!(
                    edges.contains_key(&format!("{kind}/{target}")),
                    "{cluster}: {id} names {target}"
                );
                entries += 1;
            }
        }
        entries
    }
}

fn without_marked_lines(text: &str) -> String {
    let mut is_in_an_entry = false;
    let is_own = |line: &&str| {
        let goes_on = is_in_an_entry
            && ["namespace:", "readyExpr:"].iter().any(|key| line.trim_start().starts_with(key));
        is_in_an_entry = goes_on || line.contains(" # syncwaves: ");
        !is_in_an_entry
    };
    text.split_inclusive('\n').filter(is_own).collect()
}

#[test]
fn no_entry_names_nothing_and_no_hand_written_line_changes() {
    let history = (
        prop::collection::vec(part(), 6..12),
        prop::collection::vec(step(), 4),
        prop::bool::weighted(0.25),
    );
    let mut entries = 0;
    for (parts, steps, lab_uses_base) in samples(24, history) {
        let mut author = Author::new(lab_uses_base);
        parts.iter().for_each(|part| author.add(part));
        entries += author.fix();
        steps.iter().for_each(|step| author.take(step));
        entries += author.fix();

        author.take_the_reasons_away();
        author.folder.run("syncwaves fix").ok();
        for (path, own) in &author.written {
            assert_eq!(author.folder.read(path), *own, "{path} after {parts:#?} {steps:#?}");
        }
    }
    assert!(entries > 200, "a lopsided sample: {entries} entries");
}
