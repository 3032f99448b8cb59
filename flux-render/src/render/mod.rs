//! Following Flux from a bootstrap folder through every Kustomization that it leads to.

mod destination;
mod job;
mod layers;
mod left_out;
mod missing_tool;
mod neighbours;
mod origin;
mod reader;
mod rendered_chart;
mod renderer;
mod rendering;
mod resource;
mod resource_set;
mod step;
mod tops;
mod unreached;
mod unread_builds;
mod walk;

pub use destination::{ClusterName, Destination};
pub use left_out::{Outside, UnreachedFolder, UnreadBuild};
pub(crate) use missing_tool::MissingTool;
pub use neighbours::Neighbours;
pub use origin::Origin;
pub use rendered_chart::{ChartStage, RenderedChart};
pub use renderer::Renderer;
pub use rendering::{Build, BuildId, ClusterId, RenderedCluster, Rendering};
pub use resource::{GuessedVariables, Resource};
pub use resource_set::ResourceSet;
