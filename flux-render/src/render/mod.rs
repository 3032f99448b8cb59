//! Following Flux from a bootstrap folder through every Kustomization that it leads to.

mod destination;
mod job;
mod neighbours;
mod origin;
mod outside;
mod reader;
mod renderer;
mod rendering;
mod resource;
mod resource_set;
mod step;
mod tops;
mod unreached;
mod walk;

pub use destination::{ClusterName, Destination};
pub use neighbours::Neighbours;
pub use origin::Origin;
pub use outside::{Outside, UnreadBuild};
pub use renderer::Renderer;
pub use rendering::{Build, BuildId, ClusterId, RenderedCluster, Rendering};
pub use resource::{GuessedVariables, Resource};
pub use resource_set::ResourceSet;
pub use unreached::UnreachedFolder;
