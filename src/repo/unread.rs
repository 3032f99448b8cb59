//! What lies in the repository beyond the builds that were read.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use krm_fn::{Fields, Stream};
use regex::Regex;

use super::additions::Additions;
use super::sources::{Mount, glob, is_generator};
use super::stage::{Footprint, Stage};
use super::tree::is_yaml;
use super::{Repository, path};
use crate::finding::{Code, Finding, Site};
use crate::flux::{self, Kind};
use crate::words::{count, some_of};

/// The folders and files that clusters outside this run use, each with what leads there.
#[derive(Debug, Default)]
pub(crate) struct Unread {
    pub(crate) folders: BTreeMap<String, Site>,
    pub(crate) files: BTreeSet<String>,
}

/// A build that some other cluster may make.
struct Lead {
    mount: Mount,
    path: String,
    additions: Additions,
    site: Site,
}

impl Repository {
    /// `not-read`, for remote references and for waves that no build reached.
    pub(super) fn left_out(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        let left_out = self.builds.iter().flat_map(|build| &build.footprint.left_out).unique();
        let (links, remote): (Vec<_>, Vec<_>) =
            left_out.partition(|(reference, holder)| reference == holder);
        for (references, what, help) in [
            (remote, "remote reference", "pass --remote to download what they name"),
            (
                links,
                "symlink",
                "a symlink that leads out of the repository is never followed: commit the file itself",
            ),
        ] {
            if let Some((_, holder)) = references.first() {
                let names = references.iter().take(5).map(|(reference, _)| reference).join("\n");
                let message = format!(
                    "left out {}\n{names}{}",
                    count(references.len(), what),
                    if references.len() > 5 { "\n..." } else { "" }
                );
                findings
                    .push(Finding::new(Code::NotRead, message, help).at(&Site::in_file(holder)));
            }
        }
        let wave_in = |file| {
            let stream =
                self.parse_if(file, |text| self.wave_keys.iter().any(|key| text.contains(key)))?;
            let objects = stream
                .items()
                .into_iter()
                .filter_map(|item| flux::read_object(item, &self.wave_keys, &mut Vec::new()));
            objects.filter_map(|mut object| object.marks.waves.pop()).map(|(_, site)| site).next()
        };
        let sites = self.unreached_files().filter_map(wave_in).collect_vec();
        if let Some(site) = sites.first() {
            let message = format!(
                "no build reaches {} with a wave\n{}",
                count(sites.len(), "file"),
                some_of(sites.iter().filter_map(Site::file))
            );
            let help = "list it in a kustomization file, add its cluster to `spec.clusters`, or map its source with --source";
            findings.push(Finding::new(Code::NotRead, message, help).at(site));
        }
        findings.into_iter().map(|finding| finding.preexisting(true)).collect()
    }

    fn unreached_files(&self) -> impl Iterator<Item = &str> {
        self.tree.paths_in("").filter(|path| {
            is_yaml(path) && !self.reached.contains(*path) && !self.tree.is_link(path)
        })
    }

    /// A file that cannot be read is in no build, so it can lead nowhere.
    fn parse_if(&self, file: &str, is_wanted: impl Fn(&str) -> bool) -> Option<Stream> {
        let source =
            self.tree.text(self.tree.file(file)?).ok().filter(|source| is_wanted(source.text()))?;
        Stream::parse(source, &Fields::all()).ok()
    }

    /// Follows the Kustomizations that no build reached, without running kustomize.
    pub(crate) fn unread(&self) -> &Unread {
        self.unread.get_or_init(|| {
            let mut search = Search {
                repository: self,
                artifacts: HashMap::new(),
                leads: Vec::new(),
                scanned: HashSet::new(),
            };
            search.scan(self.unreached_files());
            search.leads.extend(self.siblings_of_entries());
            let (mut unread, mut followed) = (Unread::default(), HashSet::new());
            while let Some(Lead { mount, path, additions, site }) = search.leads.pop() {
                if followed.insert((mount.clone(), path.clone(), additions.clone())) {
                    let footprint = self.footprint(&mount, &path, &additions);
                    search.scan(footprint.files.iter().map(String::as_str));
                    for folder in footprint.folders {
                        unread.folders.entry(folder).or_insert_with(|| site.clone());
                    }
                    unread.files.extend(footprint.files);
                }
            }
            unread
        })
    }

    /// A cluster that an operator bootstraps has no Kustomization for its own folder.
    fn siblings_of_entries(&self) -> Vec<Lead> {
        let homes = self
            .builds
            .iter()
            .filter(|build| !build.entry.is_empty())
            .map(|build| path::parent(&build.entry))
            .unique();
        let siblings = homes.flat_map(|home| {
            self.tree.paths_in(home).filter(move |inner| path::parent(inner) == home)
        });
        let lead = |folder: &str| {
            let file = self.tree.kustomization_in(folder).filter(|file| {
                self.tree.file(file).is_some_and(|file| !self.reached.contains(&file.path))
            })?;
            Some(Lead {
                mount: Mount::Folder(String::new()),
                path: folder.to_owned(),
                additions: Additions::default(),
                site: Site::in_file(&file),
            })
        };
        siblings.filter(|folder| !self.tree.is_link(folder)).filter_map(lead).collect()
    }

    /// A variable in the path stands for any folder, and is taken to differ from ours where it can.
    fn footprint(&self, mount: &Mount, path: &str, additions: &Additions) -> Footprint {
        static VARIABLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$\{[^}]*\}").expect("the pattern is valid"));
        let (tree, path) = mount.open(&self.tree, path);
        let mut folders = Vec::from_iter(tree.folder(&path));
        if VARIABLE.is_match(&path)
            && let Some(pattern) = glob(&VARIABLE.split(&path).map(globset::escape).join("*"))
        {
            folders = tree
                .paths_in("")
                .filter(|path| pattern.is_match(path))
                .filter_map(|path| tree.folder(path))
                .collect();
            let is_ours = |folder: &String| {
                self.builds.iter().any(|build| build.output.folder.as_ref() == Some(folder))
            };
            if !folders.iter().all(is_ours) {
                folders.retain(|folder| !is_ours(folder));
            }
        }
        let no_plugins = |_: &str| Ok((String::new(), Footprint::default()));
        let mut stage = Stage::new(&tree, false, &no_plugins);
        for folder in folders {
            // Whether it builds is that cluster's concern; we want only what it reaches.
            let _ = stage.add(&folder, additions);
        }
        stage.footprint
    }
}

struct Search<'a> {
    repository: &'a Repository,
    artifacts: HashMap<String, Vec<Mount>>,
    leads: Vec<Lead>,
    scanned: HashSet<Arc<str>>,
}

impl Search<'_> {
    fn scan<'f>(&mut self, files: impl Iterator<Item = &'f str>) {
        let repository = self.repository;
        let fresh = files.filter(|file| self.scanned.insert((*file).into()));
        let streams = fresh
            .filter_map(|file| {
                repository.parse_if(file, |text| {
                    text.contains(Kind::Kustomization.group()) || text.contains("ArtifactGenerator")
                })
            })
            .collect_vec();
        let items = streams.iter().flat_map(Stream::items).collect_vec();
        for generator in items.iter().filter(|item| is_generator(**item)) {
            for (name, mount) in
                repository.sources.iter().flat_map(|sources| sources.artifacts_of(*generator))
            {
                self.artifacts.entry(name).or_default().push(mount);
            }
        }
        for item in
            items.into_iter().filter(|item| flux::kind_of(*item) == Some(Kind::Kustomization))
        {
            let Some(object) = flux::read_object(item, &[], &mut Vec::new()) else { continue };
            let path = item.text_at(&["spec", "path"]).unwrap_or_default();
            let mut mounts = Vec::new();
            if let Some(source) = &object.source {
                mounts.extend(self.artifacts.get(&source.name).into_iter().flatten().cloned());
                mounts
                    .extend(repository.sources.iter().filter_map(|sources| sources.mount(source)));
            }
            // Another cluster may know this repository by another name, or leave the name to a patch.
            if mounts.is_empty() && !path::within("", path).is_empty() {
                mounts.push(Mount::Folder(String::new()));
            }
            let additions = item.get("spec").map(Additions::of).unwrap_or_default();
            let site = item.at(&["spec", "path"]).map_or(object.site, Site::of);
            let lead = |mount| Lead {
                mount,
                path: path.to_owned(),
                additions: additions.clone(),
                site: site.clone(),
            };
            self.leads.extend(mounts.into_iter().map(lead));
        }
    }
}
