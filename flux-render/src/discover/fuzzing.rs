//! Built only by `cargo fuzz`.

use super::{EarlyRelease, Helmfiles, launch};
use crate::artifact::Bootstrap;
use crate::site::Site;
use crate::tree::Tree;

/// What the file `name` starts or installs in a small repository, each with its line.
pub fn started_by(name: &str, text: &str) -> Vec<String> {
    let others = ["clusters/east/a.yaml", "clusters/west/a.yaml", "apps/east/a.yaml", "base.yaml"];
    let tree = Tree::of_texts(&[&others.map(|file| (file, ""))[..], &[(name, text)]].concat());
    let clusters = launch::clusters(&tree).into_iter().map(|mut own: Bootstrap| {
        let site = std::mem::take(&mut own.site);
        (site, format!("{own:?}"))
    });
    let helmfiles = Helmfiles::of(&tree);
    let releases = helmfiles.releases_for("clusters/east", &["clusters/east", "clusters/west"]);
    let releases = releases.into_iter().map(|mut own: EarlyRelease| {
        let site = std::mem::take(&mut own.site);
        (site, format!("{own:?}"))
    });
    let unread = helmfiles.unread.into_iter().map(|(file, cause)| (Site::in_file(&file), cause));
    let all = clusters.chain(releases).chain(unread);
    all.map(|(site, what)| format!("{:?}: {what}", site.describe())).collect()
}
