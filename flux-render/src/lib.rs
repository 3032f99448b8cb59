//! What Flux would apply from a repository, worked out without a cluster.
//!
//! A [`Tree`] holds the files that Git has, and an artifact is the part of them that a Flux source
//! delivers. A [`Builder`] runs kustomize on an artifact, Flux's variables are substituted, and
//! each Kustomization in the result is followed in turn. A [`Rendering`] holds every [`Resource`]
//! that comes of this, and an [`UnreadPart`] for all that could not be read. [`Charts`] adds what
//! each release installs.
//!
//! ```no_run
//! use std::sync::Arc;
//!
//! use flux_render::{Bootstrap, Discovery, Kustomize, Renderer, Rendering, Snapshot, WorkTree};
//!
//! let repository = WorkTree::read(&std::env::current_dir()?)?;
//! let clusters: Vec<Bootstrap> = Discovery::of(&repository.snapshot).bootstraps;
//! let renderer = Renderer::new(Arc::new(Kustomize::find()?));
//! let snapshot = Snapshot::new(repository.tree().clone());
//! let rendering = Rendering::of(snapshot, repository.git.as_deref(), &clusters, renderer)?;
//! for resource in rendering.resources() {
//!     println!("{resource} comes from {:?}", resource.site.file());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! It writes nothing to the repository, runs none of its code, and reaches the network only if
//! [`Renderer::allow_remote`] or [`ChartOptions::may_download`] says so.
#![deny(missing_docs)]

mod artifact;
mod build;
mod chart;
mod discover;
mod error;
mod glob;
pub mod interrupt;
pub mod manifest;
pub mod path;
mod program;
mod render;
mod scratch;
mod secret;
mod site;
mod store;
mod substitute;
mod tree;
mod work_tree;

pub use artifact::{Artifact, Bootstrap, Layer, Sign, Snapshot};
pub use build::{
    Builder, Built, Cache, Failure, Fault, Footprint, Input, Kustomize, Unread, UnreadPart,
};
pub use chart::{
    ChartInput, ChartOptions, Charts, ExpectedApi, Helm, Summaries, Templater, Values,
    releases_allowed_by,
};
#[cfg(fuzzing)]
pub use discover::fuzzing;
pub use discover::{Discovery, EarlyRelease, likely_folders};
pub use error::{Error, parse_yaml, read_text};
pub use render::{
    Build, BuildId, ChartStage, ClusterId, ClusterName, Destination, GuessedVariables, Neighbours,
    Origin, Outside, RenderedChart, RenderedCluster, Renderer, Rendering, Resource, ResourceSet,
    UnreachedFolder, UnreadBuild,
};
pub use secret::may_hold_secret;
pub use site::{STDIN, Site};
pub use substitute::{Names, variables_in};
pub use tree::{
    Changes, Entry, File, Git, KUSTOMIZATION_NAMES, Nested, Tree, is_yaml, work_tree_around,
};
pub use work_tree::WorkTree;
