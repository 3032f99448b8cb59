//! What points Flux at folders from outside the manifests: Terraform, Bicep, or a command.

use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use krm_fn::Source;
use regex::bytes::Regex;

use super::scanner::folders_matching;
use super::{bicep, command, terraform};
use crate::artifact::{Bootstrap, Layer, Sign, top};
use crate::path;
use crate::site::Site;
use crate::tree::{File, Tree};

/// Stands in a path for whatever the file computes.
pub(super) const COMPUTED: &str = "${}";

/// One place that starts a cluster.
#[derive(Debug, Default)]
pub(super) struct Launch {
    /// The name of the source. It is empty for the usual one.
    pub(super) source: String,
    /// A cloud's Flux extension can apply several folders.
    pub(super) layers: Vec<Layer>,
    pub(super) site: Site,
}

type Reader = fn(&Arc<Source>) -> Vec<Launch>;

impl Launch {
    pub(super) fn of_folder(path: &str, site: Site) -> Self {
        Self {
            layers: vec![Layer { path: path.into(), ..Layer::default() }],
            site,
            ..Self::default()
        }
    }

    /// A cluster for each way in which its paths can be folders of this repository.
    fn clusters(&self, tree: &Tree) -> Vec<Bootstrap> {
        // The top of a source, or a path that is all computed, may be of any repository.
        let tells =
            |layer: &&Layer| !path::within("", &layer.path.replace(COMPUTED, "")).is_empty();
        let layers = self.layers.iter().filter(tells).collect_vec();
        let starts = layers.iter().map(|own| match own.path.split_once(COMPUTED) {
            Some((fixed, _)) => path::parent(fixed),
            None => &own.path,
        });
        let near = path::parent(self.site.file().unwrap_or_default());
        let Some(top) = top::with_most(&starts.collect_vec(), near, tree) else {
            return Vec::new();
        };
        let Some(leading) = layers.iter().find_or_first(|own| own.path.contains(COMPUTED)) else {
            return Vec::new();
        };
        let pattern = path::within(top, &leading.path);
        let cluster = |folder: String| {
            let (before, after) = around_computed(&pattern).unwrap_or_default();
            let value = folder.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
            let filled = |layer: &&Layer| {
                let filled = around_computed(&layer.path).zip(value);
                let path = filled.map(|((before, after), value)| [before, value, after].concat());
                Layer { path: path.unwrap_or(layer.path.clone()), ..(*layer).clone() }
            };
            let mut layers = layers.iter().map(filled).collect_vec();
            layers.retain(|layer| tree.is_folder(&path::within(top, &layer.path)));
            Bootstrap {
                layers: if layers.len() > 1 { layers } else { Vec::new() },
                source: self.source.clone(),
                site: self.site.clone(),
                path: folder,
                sign: Sign::Launch,
                ..Bootstrap::default()
            }
        };
        folders_matching(&pattern, tree).into_iter().map(cluster).collect()
    }
}

/// What a path has before its first computed part, and after its last.
fn around_computed(path: &str) -> Option<(&str, &str)> {
    Some((path.split_once(COMPUTED)?.0, path.rsplit_once(COMPUTED)?.1))
}

/// The clusters that any file starts.
pub(super) fn clusters(tree: &Tree) -> Vec<Bootstrap> {
    read(tree, |file| of_infrastructure(file).or(command::may_be_in(file).then_some(command::read)))
}

/// Those that consist of several folders.
pub(super) fn layered_clusters(tree: &Tree) -> Vec<Bootstrap> {
    read(tree, of_infrastructure).into_iter().filter(|own| !own.layers.is_empty()).collect()
}

fn of_infrastructure(file: &str) -> Option<Reader> {
    match file.rsplit_once('.')?.1 {
        "tf" | "tofu" => Some(terraform::read),
        "bicep" => Some(bicep::read),
        _ => None,
    }
}

fn read(tree: &Tree, reader_of: impl Fn(&str) -> Option<Reader>) -> Vec<Bootstrap> {
    static FLUX: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("(?i-u)flux").expect("the pattern is valid"));
    let launches = |(path, file): (&str, &File)| {
        let reader = reader_of(path).filter(|_| tree.is_own(path))?;
        let bytes = file.bytes().ok().filter(|bytes| FLUX.is_match(bytes))?;
        Some(reader(&Source::new(path, String::from_utf8_lossy(&bytes)).into()))
    };
    let all = tree.files_in("").filter_map(launches).flatten();
    let clusters = all.flat_map(|launch| launch.clusters(tree));
    // Of several that name one folder, the one that knows most of its cluster counts.
    let rank =
        |own: &Bootstrap| (own.path.clone(), usize::MAX - own.layers.len(), is_an_example(own));
    clusters.sorted_by_cached_key(rank).unique_by(|own| own.path.clone()).collect()
}

/// Whether only a document or a test names it. Those show one cluster, and leave out the rest.
pub(super) fn is_an_example(cluster: &Bootstrap) -> bool {
    let file = cluster.site.file().unwrap_or_default();
    file.ends_with(".md") || file.starts_with(".github/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_of_any_length_is_matched_or_passed_over() {
        let tree = Tree::of_texts(&[("sites/one/a.yaml", "")]);
        for count in [1000, 100_000] {
            let launch = Launch::of_folder(&"${}a".repeat(count), Site::default());
            assert!(launch.clusters(&tree).is_empty());
        }
    }
}
