//! Counting the HelmReleases, Kustomizations and ResourceSets in a file.

use krm_fn::{Fields, Node, Stream};

use crate::manifest::{Header, Kind};
use crate::path;
use crate::tree::{File, Tree};

/// A file that is not valid YAML counts as one, if it names their API groups. The templates of a
/// chart count as none, since they are read with its release.
pub(crate) fn objects_in(file: &File, tree: &Tree) -> usize {
    let is_a_chart = |folder: &str| tree.file(&path::child(folder, "Chart.yaml")).is_some();
    let is_a_template = path::ancestors(&file.path)
        .any(|own| path::name(own) == "templates" && is_a_chart(path::parent(own)));
    let Some(source) = file.text().ok().filter(|_| !is_a_template) else { return 0 };
    let names_a_group =
        Kind::ALL.iter().any(|kind| source.text().contains(&format!("{}/v", kind.group())));
    let counts = |item: &Node<'_>| {
        let Header { group, kind, .. } = Header::of(*item);
        Kind::of_item(*item).is_some() || (group, kind) == ("fluxcd.controlplane.io", "ResourceSet")
    };
    match Stream::parse(source, &Fields::of_items(&[])) {
        Ok(stream) => stream.items().into_iter().filter(counts).count(),
        Err(_) => usize::from(names_a_group),
    }
}
