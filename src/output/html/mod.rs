//! A plan as one page that loads nothing. Rust gives it the data and the sentences that it shares
//! with the terminal, and the files in `script/` draw them, as text only.

mod cluster;
mod document;
mod object;
mod rebuild;
mod texts;

use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;

use self::cluster::Cluster;
use self::texts::{Text, Texts};
use crate::finding::Finding;
use crate::view::PlanView;
use crate::view::diff::Comparison;
use crate::view::rebuild::ClusterRebuild;

pub(crate) struct Contents<'a> {
    pub(crate) plan: &'a PlanView,
    pub(crate) findings: &'a [Finding],
    pub(crate) rebuilds: &'a [ClusterRebuild],
    pub(crate) comparison: Option<&'a Comparison>,
}

/// `script/data.js` has the same types.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    clusters: Vec<Cluster>,
    compared_with: Option<Text>,
    caveat: Option<Text>,
    texts: Texts,
}

pub(crate) fn write(out: &mut dyn Write, contents: &Contents<'_>) -> io::Result<()> {
    let (comparison, mut texts) = (contents.comparison, Texts::default());
    let present = contents.plan.clusters.iter().map(|cluster| &cluster.name);
    // A cluster that is gone is known by its changes alone.
    let changed = comparison.iter().flat_map(|own| &own.changes).map(|own| &own.subject.cluster);
    let names = present.chain(changed).unique();
    let page = Page {
        clusters: names.map(|name| Cluster::of(name, contents, &mut texts)).collect(),
        compared_with: comparison.map(|own| texts.add(&own.with)),
        caveat: comparison.and_then(|own| own.caveat.as_ref()).map(|caveat| texts.add(caveat)),
        texts,
    };
    document::write(out, &serde_json::to_string(&page)?)
}
