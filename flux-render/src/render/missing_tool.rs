//! The tools that only some repositories need, for their charts.

use std::collections::BTreeSet;
use std::fmt;

use itertools::Itertools;

use crate::error::Error;
use crate::manifest::Id;

const MAX_NAMED: usize = 5;

/// It prints as the reason why a chart was not rendered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MissingTool {
    Helm,
    Git,
}

impl MissingTool {
    pub(super) fn error(self, releases: &BTreeSet<Id>) -> Error {
        let mut names = releases.iter().take(MAX_NAMED).map(Id::path).join(", ");
        if releases.len() > MAX_NAMED {
            names += &format!(" and {} more", releases.len() - MAX_NAMED);
        }
        let charts = if releases.len() == 1 { "chart" } else { "charts" };
        let product = match self {
            Self::Helm => "Helm 3.17 or later",
            Self::Git => "Git",
        };
        Error::new(
            format!("cannot render the {charts} of {names}: {self}"),
            format!("install {product}, or pass `--ignore not-read`"),
        )
    }
}

impl fmt::Display for MissingTool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Helm => "helm is not on PATH",
            Self::Git => "git is not on PATH",
        })
    }
}
