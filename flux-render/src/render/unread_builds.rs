//! Which files are used by builds that this run did not read. A change there would reach them unseen.
//!
//! Every Kustomization counts, wherever it is written and whatever makes it, unless the run has read
//! its build. Each leads to the files that it builds, and those to further Kustomizations.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use krm_fn::{Fields, Source, Stream};

use super::left_out::{Outside, UnreadBuild};
use super::origin::Origins;
use super::rendering::{Build, ClusterId, Rendering};
use crate::artifact::FLUX_SYSTEM;
use crate::build::{Input, Recipe, Unread};
use crate::discover::{FoundKustomization, Scanner};
use crate::error::Error;
use crate::interrupt::{self, Deferral};
use crate::manifest::MadeKustomization;
use crate::path;
use crate::site::Site;
use crate::tree::{Entry, File};

/// Kustomizations can patch copies of themselves without end. Past this, a folder's files are read
/// as they are written.
const MAX_BUILDS_OF_A_FOLDER: usize = 50;

impl Rendering {
    /// All that may build a file here and was not read: Kustomizations that no build holds, those
    /// that a ResourceSet, a chart or a FluxInstance makes, those that were not followed, and
    /// kustomization files that nothing names. It is worked out once.
    pub fn all_unread(&self) -> &Outside {
        self.all_unread.get_or_init(|| {
            let mut search = self.search_beyond_the_clusters();
            // The last is followed first, and so is the one that a message names.
            let named_first = std::mem::take(&mut search.pending);
            search.pending.extend(self.unreached_overlays().map(Pending::of_overlay));
            for resource in &self.unfollowed {
                let found = search.scanner.kustomization(resource.item());
                search.add(found.map(|found| found.at(&resource.site)));
            }
            search.pending.extend(named_first);
            Box::new(search.run())
        })
    }

    /// What the builds that failed use, and the Kustomizations in them. It is worked out once.
    pub fn behind_failures(&self) -> &Outside {
        self.behind_failures.get_or_init(|| {
            let mut search = Search::new(self);
            search.pending.extend(self.failed.iter().map(Pending::of_failure));
            Box::new(search.run())
        })
    }

    /// The files of one cluster's builds that failed or were not followed, and of all they lead to.
    pub fn behind_unread_parts(&self, cluster: ClusterId) -> Vec<String> {
        let mut search = Search::new(self);
        for part in &self.clusters[cluster.0].unread_parts {
            let unfollowed = self.unfollowed.iter().filter(|own| own.id == part.applier);
            let found = unfollowed.filter_map(|own| search.scanner.kustomization(own.item()));
            search.add(found.collect_vec());
            if let Unread::Build { folder, .. } = &part.unread {
                let failed = self.failed.iter().filter(|recipe| recipe.folder == *folder);
                search.pending.extend(failed.map(Pending::of_failure));
            }
        }
        search.run().files.into_keys().collect()
    }

    pub(super) fn scanner(&self) -> Scanner<'_> {
        Scanner::new(&self.snapshot, &self.named_sources, self.own_sources.clone())
    }

    /// Whether it bootstraps a cluster that was read, and so no other one, wherever its file lies.
    pub(super) fn bootstraps_a_read_cluster(&self, found: &FoundKustomization) -> bool {
        let is_read =
            |recipe: &Recipe| self.clusters.iter().any(|own| own.name.bootstrap == recipe.folder);
        is_bootstrap(found) && found.recipes.iter().any(is_read)
    }

    fn search_beyond_the_clusters(&self) -> Search<'_> {
        let mut search = Search::new(self);
        search.add_files(self.unreached_files());
        search.add(self.made_and_not_followed(&search.scanner));
        search.pending.extend(self.overlays_beside_bootstrap_folders().map(Pending::of_overlay));
        search.outside.unreadable = self.unreadable_folders();
        search
    }

    /// What the ResourceSets, FluxInstances and charts of the clusters that were read may make.
    fn made_and_not_followed(&self, scanner: &Scanner<'_>) -> Vec<FoundKustomization> {
        let mut all = Vec::new();
        for build in &self.builds {
            let may_make_one = |text: &str| MadeKustomization::may_be_in(text);
            for maker in build.resources.iter().filter(|own| may_make_one(own.raw_text())) {
                let made = scanner.made_by(maker.item()).into_iter();
                all.extend(made.map(|found| (&build.bootstrap, found.at(&maker.site))));
            }
        }
        for cluster in &self.clusters {
            for chart in &cluster.charts {
                let made = chart.kustomizations.iter().filter_map(|made| scanner.of_made(made));
                let site = &chart.release.site;
                all.extend(made.map(|found| (&cluster.name.bootstrap, found.at(site))));
            }
        }
        let followed = self.builds.iter().filter(|build| !self.is_a_charts_use_of_a_base(build));
        let followed: HashSet<_> =
            followed.map(|build| (&build.bootstrap, build.owner())).collect();
        all.retain(|(bootstrap, found)| !followed.contains(&(*bootstrap, Some(&found.id))));
        all.into_iter().map(|(_, found)| found).collect()
    }

    /// A chart's Kustomization changes with its values and its version, and not every run reads it.
    /// So it counts as unread for a base that a Kustomization in a manifest builds too.
    fn is_a_charts_use_of_a_base(&self, build: &Build) -> bool {
        let is_of_a_chart = |build: &Build| {
            let mut charts = self.clusters.iter().flat_map(|cluster| &cluster.charts);
            charts.any(|chart| {
                chart
                    .flux_objects
                    .iter()
                    .any(|own| own.id.is_some() && own.id.as_ref() == build.owner())
            })
        };
        let shares = |other: &&Build| !other.footprint.files.is_disjoint(&build.footprint.files);
        is_of_a_chart(build) && !self.builds.iter().filter(shares).all(is_of_a_chart)
    }

    /// A cluster that an operator bootstraps has no Kustomization for its own folder.
    fn overlays_beside_bootstrap_folders(&self) -> impl Iterator<Item = &File> {
        let tree = &self.snapshot.tree;
        let bootstraps = self.builds.iter().map(|build| &build.bootstrap);
        let parents = bootstraps.filter(|own| !own.is_empty()).map(|own| path::parent(own));
        let siblings = parents.unique().flat_map(|parent| {
            tree.entries_in(parent).filter(move |(path, _)| path::parent(path) == parent)
        });
        let overlays = siblings.filter_map(|(folder, _)| tree.kustomizations_in(folder).next());
        overlays.filter(|file| !self.reached.contains(&file.path))
    }

    /// A submodule is another repository, which has clusters of its own.
    fn unreadable_folders(&self) -> Vec<(String, String)> {
        let tree = &self.snapshot.tree;
        let unreadable = |(path, entry): (&str, &Entry)| match entry {
            Entry::Unseen(reason) if tree.is_own(path) => {
                Some((path.to_owned(), format!("{path} {reason}")))
            }
            _ => None,
        };
        tree.entries_in("").filter_map(unreadable).collect()
    }
}

/// A build whose files have yet to be listed.
struct Pending {
    recipe: Recipe,
    /// What asks for it.
    site: Site,
    /// Whether its folder is a bootstrap folder.
    is_bootstrap: bool,
}

impl Pending {
    fn of_failure(recipe: &Recipe) -> Self {
        Self { recipe: recipe.clone(), site: Site::default(), is_bootstrap: false }
    }

    fn of_overlay(kustomization: &File) -> Self {
        let folder = path::parent(&kustomization.path).to_owned();
        let recipe = Recipe { folder, ..Recipe::default() };
        Self { recipe, site: Site::in_file(&kustomization.path), is_bootstrap: false }
    }
}

struct Search<'a> {
    rendering: &'a Rendering,
    scanner: Scanner<'a>,
    pending: Vec<Pending>,
    /// The files whose Kustomizations have been added.
    scanned: HashSet<String>,
    builds_by_folder: HashMap<String, usize>,
    outside: Outside,
}

impl<'a> Search<'a> {
    fn new(rendering: &'a Rendering) -> Self {
        let (pending, scanned, builds_by_folder, outside) = Default::default();
        Self {
            rendering,
            scanner: rendering.scanner(),
            pending,
            scanned,
            builds_by_folder,
            outside,
        }
    }

    fn add(&mut self, all: impl IntoIterator<Item = FoundKustomization>) {
        for found in all {
            if !self.rendering.bootstraps_a_read_cluster(&found) {
                let (is_bootstrap, site) = (is_bootstrap(&found), found.site);
                let pending = |recipe| Pending { recipe, site: site.clone(), is_bootstrap };
                self.pending.extend(found.recipes.into_iter().map(pending));
            }
        }
    }

    fn add_files<'f>(&mut self, files: impl Iterator<Item = &'f File>) {
        let new = files.filter(|file| self.scanned.insert(file.path.clone()));
        let streams = self.scanner.parse_all(new);
        let found = streams.iter().flat_map(|stream| self.scanner.all_in(stream)).collect_vec();
        self.add(found);
    }

    fn run(mut self) -> Outside {
        let Rendering { builds, clusters, .. } = self.rendering;
        let read: HashSet<_> = builds.iter().flat_map(|build| &build.folder).collect();
        let bootstraps: HashSet<_> = clusters.iter().map(|own| &own.name.bootstrap).collect();
        let mut followed = HashSet::new();
        while let Some(Pending { recipe, site, is_bootstrap }) = self.pending.pop() {
            if !followed.insert((recipe.clone(), is_bootstrap)) {
                continue;
            }
            // Where a variable fits folders that were read and others, it is taken to mean the others.
            let mut folders = self.scanner.folders(&recipe);
            if !folders.iter().all(|folder| read.contains(folder)) {
                folders.retain(|folder| !read.contains(folder));
            }
            folders.retain(|folder| !(is_bootstrap && bootstraps.contains(folder)));
            for folder in folders {
                self.follow(&Recipe { folder, ..recipe.clone() }, &site);
            }
        }
        self.outside.unreadable.splice(..0, self.scanner.unreadable);
        self.outside
    }

    fn follow(&mut self, recipe: &Recipe, site: &Site) {
        // A component with a variable in its path may be any folder that fits.
        for component in recipe.additions.components().filter(|own| own.contains("${")) {
            self.pending.extend(path::join(&recipe.folder, component).map(|folder| Pending {
                recipe: Recipe { folder, artifact: recipe.artifact.clone(), ..Recipe::default() },
                site: site.clone(),
                is_bootstrap: false,
            }));
        }
        let (input, footprint) = self.scanner.stage(recipe, &recipe.folder);
        match self.patched_kustomizations(recipe, input) {
            Some(found) => self.add(found),
            None => {
                let tree = &self.rendering.snapshot.tree;
                self.add_files(footprint.files.iter().filter_map(|file| tree.file(file)));
            }
        }
        for folder in footprint.folders {
            self.outside.folders.entry(folder).or_insert_with(|| site.clone());
        }
        let build = UnreadBuild { folder: recipe.folder.clone(), site: site.clone() };
        for file in footprint.files {
            self.outside.files.entry(file).or_insert_with(|| build.clone());
        }
    }

    /// The Kustomizations of a build as kustomize gives them, if a patch may change them and it builds.
    fn patched_kustomizations(
        &mut self,
        recipe: &Recipe,
        input: Option<Input>,
    ) -> Option<Vec<FoundKustomization>> {
        input.filter(may_patch_a_kustomization)?;
        interrupt::check().ok()?;
        let Rendering { renderer, snapshot, failed, late_error, .. } = self.rendering;
        let builds = self.builds_by_folder.entry(recipe.folder.clone()).or_default();
        *builds += 1;
        if *builds > MAX_BUILDS_OF_A_FOLDER || failed.contains(recipe) {
            return None;
        }
        let _scratch_files = Deferral::begin();
        let attempt = renderer.build(recipe, snapshot, true).map_err(|error| {
            self.outside.unreadable.push((recipe.folder.clone(), error.to_string()));
            if let Error::Input { message, help, .. } = error {
                late_error.get_or_init(|| (message, help));
            }
        });
        let (objects, tree) = attempt.ok()?.result.ok()?;
        let objects = objects.iter().filter(|object| Scanner::may_lead_to_a_build(&object.text));
        let origins = Origins::of(objects.clone(), &tree, &recipe.folder);
        let mut built = Vec::new();
        for object in objects {
            let stream = Stream::parse(Source::new("", &*object.text), &Fields::all()).ok()?;
            let (origin, name) = origins.find(object);
            let path = origin.and_then(|origin| origin.item().at(&["spec", "path"]).map(Site::of));
            let site = path.unwrap_or(name);
            self.scanner.learn_artifacts(&stream);
            built.push((stream, site));
        }
        let found_in = |(stream, site): &(Stream, Site)| {
            let all = self.scanner.all_in(stream);
            all.into_iter().map(|found| found.at(site)).collect_vec()
        };
        Some(built.iter().flat_map(found_in).collect())
    }
}

fn is_bootstrap(found: &FoundKustomization) -> bool {
    found.is_sync || &*found.id.name == FLUX_SYSTEM
}

/// Whether only a real build can tell the `path` and `components` of the Kustomizations in `input`.
fn may_patch_a_kustomization(input: &Input) -> bool {
    let changes_objects = |line: &str| {
        let line = line.to_lowercase();
        ["patches", "replacements", "transformers", "vars"].iter().any(|own| line.starts_with(own))
    };
    let (overlays, manifests): (Vec<_>, Vec<_>) =
        input.texts().partition(|(file, _)| input.is_kustomization(file));
    overlays.iter().any(|(_, text)| text.lines().any(changes_objects))
        && manifests.iter().any(|(_, text)| MadeKustomization::may_be_in(text))
}
