//! Finding the top of each source, the folder at which its paths start, from the paths that a walk
//! has met.

use std::collections::HashSet;

use itertools::Itertools;
use krm_fn::{Fields, Stream};

use super::step::{Request, Walk};
use crate::artifact::{FLUX_SYSTEM, Snapshot, top};
use crate::build::Unread;
use crate::manifest::{Header, SourceRef};
use crate::path;
use crate::tree::Tree;

/// The top of the cluster's own source. The path by which the bootstrap folder names itself decides
/// it, or else the paths of its other Kustomizations.
pub(super) fn of_own_source(
    bootstrap: &str,
    own: &SourceRef,
    sync_path: Option<&str>,
    requests: &[Request],
    is_defined: impl Fn(&SourceRef) -> bool,
    tree: &Tree,
) -> Option<String> {
    let to_itself = requests
        .iter()
        .filter(|request| &*request.id.name == FLUX_SYSTEM && request.destination.is_home());
    let mut to_itself = to_itself.map(|request| request.path.as_str()).chain(sync_path);
    let of_own = requests.iter().filter(|request| request.source.name == own.name);
    let paths = of_own
        .map(|request| request.path.as_str())
        .filter(|path| can_show_the_top(path))
        .unique()
        .collect_vec();
    if let Some(top) = to_itself.find_map(|path| top::leading_to(bootstrap, path)) {
        return Some(top.to_owned());
    }
    if !paths.is_empty() {
        return top::with_most(&paths, bootstrap, tree).map(str::to_owned);
    }
    // Only a later build can use this source. Sources with no manifest were probably set up along
    // with it, so their paths count. Those of another repository or of a generated artifact would
    // match only by chance.
    let undefined = requests.iter().filter(|request| !is_defined(&request.source));
    let mut paths =
        undefined.map(|request| request.path.as_str()).filter(|path| can_show_the_top(path));
    let top = paths.find_map(|path| top::with_all(&[path], bootstrap, tree));
    Some(top.unwrap_or_default().to_owned())
}

/// The sources that no manifest defines and whose paths are all folders here, each with its top.
pub(super) fn undefined_sources(
    walk: &Walk,
    is_defined: impl Fn(&Request) -> bool,
    snapshot: &Snapshot,
) -> Vec<(SourceRef, String)> {
    let unknown = walk.unfollowed.iter().filter(|(_, cause)| matches!(cause, Unread::Source(_)));
    let undefined = unknown.map(|(request, _)| request).filter(|request| !is_defined(request));
    let built: HashSet<_> = walk.steps.iter().map(|step| &step.job.recipe.folder).collect();
    let with_top = |(source, requests): (&SourceRef, Vec<&Request>)| {
        let paths = requests
            .iter()
            .map(|request| request.path.as_str())
            .filter(|path| can_show_the_top(path))
            .collect_vec();
        let top = top::with_all(&paths, &walk.steps[0].job.recipe.folder, &snapshot.tree)?;
        // A tenant's repository is often laid out as this one is.
        let is_new = !paths.iter().all(|path| built.contains(&path::within(top, path)));
        (is_new && !is_in_any_file(source, snapshot)).then(|| (source.clone(), top.to_owned()))
    };
    undefined
        .into_group_map_by(|request| &request.source)
        .into_iter()
        .filter_map(with_top)
        .collect()
}

/// An empty path exists in every folder, and a path with a variable could name any.
fn can_show_the_top(path: &str) -> bool {
    !path::within("", path).is_empty() && !path.contains("${")
}

/// Whether any file defines the source, even one that no build uses.
fn is_in_any_file(source: &SourceRef, snapshot: &Snapshot) -> bool {
    let texts = snapshot.flux_files().iter().filter_map(|file| file.text().ok());
    let likely =
        texts.filter(|text| text.text().contains(&source.name) && text.text().contains("source."));
    likely.filter_map(|text| Stream::parse(text, &Fields::of_items(&[])).ok()).any(|stream| {
        let mut headers = stream.items().into_iter().map(Header::of);
        headers.any(|own| own.kind == source.kind && own.name == source.name)
    })
}
