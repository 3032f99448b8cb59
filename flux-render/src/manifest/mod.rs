//! Flux's own objects, as its controllers read them.

mod document;
mod id;
mod kustomization;
mod made;
mod operator;
mod read;
mod release;
mod skip;
mod source;
mod spec;
mod template;

pub(crate) use document::Document;
pub use id::{Header, Id, Kind, group_of};
pub use kustomization::{
    Decryption, HealthCheck, IgnoreRule, KustomizationSpec, Patch, PatchTarget, PostBuild,
};
pub(crate) use made::MadeKustomization;
pub(crate) use operator::InstanceSync;
pub use read::{Spanned, read, spec_of};
pub(crate) use release::ChartDependency;
pub use release::{Action, ChartSpec, ReleaseSpec};
pub use skip::{Skip, is_never_pruned};
pub use source::{CopyOperation, GeneratorSpec, GitRef, SourceRef, SourceSpec};
pub use spec::{CommonSpec, DependencyRef, KubeConfig, LocalRef, SettingsRef};
pub(crate) use template::Templated;
