//! Where a cluster starts, and how that is known.

use indexmap::IndexMap;

use crate::site::Site;

/// A cluster to read, with the settings that the user has given for it.
#[derive(Debug, Clone, Default)]
pub struct Bootstrap {
    /// The folder that it is bootstrapped from.
    pub path: String,
    /// The sources that are this repository: a name or a glob, and the folder that it holds. With
    /// none, they are found by their URLs.
    pub sources: IndexMap<String, String>,
    /// Values for variables, in place of those from `substituteFrom`.
    pub vars: IndexMap<String, String>,
    /// Why it is taken for a cluster.
    pub sign: Sign,
    /// If there are any, the cluster starts from these. `path` is one of them, and only names it.
    pub layers: Vec<Layer>,
    /// The name of the source of its layers. It is empty for the usual one.
    pub source: String,
    /// What names it, if that is known and may be of use in a message.
    pub site: Site,
}

/// One of several folders that a cloud's Flux extension applies, each by a Kustomization of its own.
#[derive(Debug, Clone, Default)]
pub struct Layer {
    pub(crate) name: String,
    /// From the top of the source.
    pub(crate) path: String,
    /// The names of other layers.
    pub(crate) depends_on: Vec<String>,
    /// Whether `wait` is turned off. The extension sets it by default.
    pub(crate) skips_wait: bool,
}

/// What shows that a folder is a cluster. One that is only a guess is dropped if another builds it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Sign {
    /// The user, a bootstrap Kustomization or a FluxInstance names it. All other signs are guesses.
    #[default]
    Named,
    /// Terraform, Bicep or a `flux bootstrap` line names it.
    Launch,
    /// It holds Kustomizations that nothing applies.
    Kustomizations,
    /// It holds releases that nothing applies. It is dropped if it does not build, too.
    Releases,
}
