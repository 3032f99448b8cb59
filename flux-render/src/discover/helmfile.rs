//! What helmfiles install before Flux. They are read as YAML, and never run.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use krm_fn::{Fields, Node, Source, Stream};
use regex::{Captures, Regex};

use crate::manifest::InstanceSync;
use crate::path;
use crate::site::Site;
use crate::tree::{File, Tree};

/// The charts, and so mostly the releases, that install Flux.
const FLUX: [&str; 5] = ["flux-operator", "flux-instance", "flux2", "flux2-sync", "flux"];

/// A release of the helmfile that installs Flux, or of one beside that.
#[derive(Debug, Clone)]
pub struct EarlyRelease {
    /// The name that Helm knows it by.
    pub name: String,
    /// It is empty if the helmfile names none.
    pub namespace: String,
    /// With the URL of its repository. Without one, it is the HelmRelease of its name.
    pub chart: Option<String>,
    /// It is empty if the helmfile names none.
    pub version: String,
    /// Whether it sets any value.
    pub has_values: bool,
    /// Whether it is installed. Otherwise only its CRDs are.
    pub runs: bool,
    /// The manifests of the repository that its hooks apply.
    pub applied_files: Vec<String>,
    /// Where its name is written.
    pub site: Site,
}

#[derive(Default)]
struct Helmfile {
    releases: Vec<EarlyRelease>,
    /// The words of its path and its values. Some may name a cluster.
    words: HashSet<String>,
    /// Those whose words it has. Many releases can share one.
    values_files: HashSet<String>,
}

/// The helmfiles of a repository that have to do with starting Flux.
#[derive(Default)]
pub(crate) struct Helmfiles {
    /// Each that installs Flux, with those beside it.
    sets: Vec<Vec<Helmfile>>,
    /// Each that could not be read, with the words that say why.
    pub(crate) unread: Vec<(String, String)>,
}

impl Helmfiles {
    pub(crate) fn of(tree: &Tree) -> Self {
        let files = tree.files_in("").filter(|(path, _)| is_a_helmfile(path) && tree.is_own(path));
        let files: BTreeMap<_, _> = files.collect();
        let installs_flux = |file: &&File| match Helmfile::read(file, tree) {
            Ok(own) => own.releases.iter().any(EarlyRelease::is_flux),
            Err(_) => file
                .text()
                .ok()
                .is_none_or(|own| FLUX[..3].iter().any(|of| own.text().contains(of))),
        };
        let firsts = files.values().copied().filter(installs_flux).collect_vec();
        let mut all = Self::default();
        for first in &firsts {
            let beside = files.values().filter(|own| {
                is_beside(&first.path, &own.path) && firsts.iter().all(|of| of.path != own.path)
            });
            let mut set = Vec::new();
            for file in [first].into_iter().chain(beside) {
                match Helmfile::read(file, tree) {
                    Ok(mut own) => {
                        own.releases.iter_mut().for_each(|own| own.runs = file.path == first.path);
                        set.push(own);
                    }
                    Err(cause) => all.unread.push((file.path.clone(), cause)),
                }
            }
            all.sets.push(set);
        }
        all.unread = all.unread.into_iter().unique().collect();
        all
    }

    /// Those for the bootstrap folder `cluster`, which is one of `all`.
    pub(crate) fn releases_for(&self, cluster: &str, all: &[&str]) -> Vec<EarlyRelease> {
        // A helmfile means the clusters of whose paths it has most words, or else has no opinion.
        let means_it = |helmfile: &Helmfile| {
            let score = |folder: &&str| {
                folder.split('/').filter(|own| helmfile.words.contains(*own)).count()
            };
            let scores = all.iter().map(score);
            (!scores.clone().all_equal()).then(|| scores.max() == Some(score(&cluster)))
        };
        let of_set = |set: &'_ Vec<Helmfile>| {
            let by_default = set.first().and_then(means_it).unwrap_or(true);
            let meant = set.iter().filter(|own| means_it(own).unwrap_or(by_default));
            meant.flat_map(|own| own.releases.clone()).collect_vec()
        };
        self.sets.iter().flat_map(of_set).collect()
    }
}

fn is_a_helmfile(file: &str) -> bool {
    let name = path::name(file).trim_end_matches(".gotmpl");
    crate::tree::is_yaml(name)
        && (name.contains("helmfile")
            || ["helmfile", "helmfile.d"].contains(&path::name(path::parent(file))))
}

/// In the same folder or one below it, or else in the same folder named `bootstrap`.
fn is_beside(first: &str, other: &str) -> bool {
    let own = path::parent(first);
    let around = Some(path::parent(own)).filter(|above| path::name(above) == "bootstrap");
    path::parent(other) == own || !own.is_empty() && path::is_in(around.unwrap_or(own), other)
}

impl Helmfile {
    /// It includes the releases of its `bases` and its `helmfiles`.
    fn read(file: &File, tree: &Tree) -> Result<Self, String> {
        let (mut helmfile, mut pending, mut seen) = (Self::default(), vec![file], HashSet::new());
        helmfile.add_words(&file.path);
        while let Some(next) = pending.pop() {
            if !seen.insert(&next.path) {
                continue;
            }
            let stream = parse(next).map_err(|cause| match next.path == file.path {
                true => cause,
                false => format!("includes {}, which {cause}", next.path),
            })?;
            for document in stream.documents() {
                for part in ["bases", "helmfiles"].into_iter().flat_map(|key| list(document, key)) {
                    let name = part.text().or(part.text_at(&["path"])).unwrap_or_default();
                    let absent = || format!("names `{name}`, which is not a file here");
                    pending.push(neighbour(next, name, tree).ok_or_else(absent)?);
                }
                let urls = list(document, "repositories")
                    .filter_map(|own| own.text_at(&["name"]).zip(own.text_at(&["url"])))
                    .collect();
                for release in list(document, "releases") {
                    helmfile.add_release(release, &urls, next, tree)?;
                }
            }
        }
        Ok(helmfile)
    }

    /// `urls` has that of each repository, by its name.
    fn add_release(
        &mut self,
        release: Node<'_>,
        urls: &HashMap<&str, &str>,
        file: &File,
        tree: &Tree,
    ) -> Result<(), String> {
        let fixed = |key| release.text_at(&[key]).filter(|text| !text.contains("{{"));
        let name = fixed("name").ok_or("has a release whose name is a template, or missing")?;
        match release.get("installed").filter(|own| !own.is_null() && !own.is_true()) {
            Some(installed) if installed.is_plain() => return Ok(()),
            Some(_) => return Err(format!("has a template or quotes in `installed` of {name}")),
            None => {}
        }
        for values in list(release, "values") {
            self.add_words(values.text().unwrap_or_default());
            let named = values.text().and_then(|name| neighbour(file, name, tree));
            let unseen = named.filter(|own| self.values_files.insert(own.path.clone()));
            let stream = unseen.and_then(|own| parse(own).ok());
            let all = stream.iter().flat_map(Stream::documents).chain([values]);
            all.filter_map(InstanceSync::written_in).for_each(|sync| self.add_words(&sync.path));
        }
        let with_url = |chart: &str| {
            let url = chart.split('/').next().and_then(|repository| urls.get(repository));
            url.map_or(chart.to_owned(), |url| format!("{url}/{chart}"))
        };
        let hooks = list(release, "hooks")
            .map(|hook| list(hook, "args").filter_map(Node::text).collect_vec());
        let arguments = hooks.filter(|all| all.contains(&"apply")).flatten();
        let manifests = arguments.filter_map(|own| neighbour(file, own.rsplit('=').next()?, tree));
        self.releases.push(EarlyRelease {
            applied_files: manifests.map(|own| own.path.clone()).collect(),
            name: name.into(),
            namespace: fixed("namespace").unwrap_or_default().into(),
            chart: fixed("chart").map(with_url),
            version: fixed("version").unwrap_or_default().into(),
            has_values: ["values", "set", "inherit"].iter().any(|key| release.get(key).is_some()),
            runs: false,
            site: Site::of(release.get("name").unwrap_or(release)).without_quote(),
        });
        Ok(())
    }

    /// `a/values-b.yaml` can name the clusters `a` and `b`.
    fn add_words(&mut self, path: &str) {
        let stems = path::name(path).split('.');
        let endings = stems.clone().filter_map(|stem| Some(stem.split_once('-')?.1));
        self.words.extend(path.split('/').chain(stems).chain(endings).map(str::to_owned));
    }
}

impl EarlyRelease {
    /// The name of its chart, if the helmfile says.
    pub fn chart_name(&self) -> Option<&str> {
        self.chart.as_deref().map(path::name)
    }

    fn is_flux(&self) -> bool {
        FLUX.contains(&self.chart_name().unwrap_or(&self.name))
    }
}

/// The error goes after the name of the file.
fn parse(file: &File) -> Result<Stream, String> {
    static TEMPLATE_COMMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)\{\{(?:- )?/\*.*?\*/(?: -)?\}\}").expect("the pattern is valid")
    });
    let written = file.text().map_err(|_| "is not readable as UTF-8")?;
    let only_its_lines = |found: &Captures<'_>| "\n".repeat(found[0].matches('\n').count());
    let text = TEMPLATE_COMMENT.replace_all(written.text(), only_its_lines);
    let source = Arc::new(Source::new(&file.path, text));
    // `{{ template }}` by itself reads as a mapping whose key is a mapping.
    let is_plain = |own: Node<'_>| own.entries().iter().all(|(key, _)| key.text().is_some());
    match Stream::parse(Arc::clone(&source), &Fields::all()) {
        Ok(stream) if stream.documents().all(is_plain) => Ok(stream),
        _ if source.text().contains("{{") => Err("is a template, or no YAML".into()),
        Ok(_) => Err("has a key that is no text".into()),
        Err(error) => {
            Err(format!("is no YAML in line {}: {error}", source.line_at(error.offset).0))
        }
    }
}

fn list<'a>(node: Node<'a>, key: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
    node.get(key).into_iter().flat_map(Node::items)
}

fn neighbour<'t>(file: &File, name: &str, tree: &'t Tree) -> Option<&'t File> {
    tree.file(&path::join(path::parent(&file.path), name)?)
}
