//! What Flux receives, which is not all that Git has: the artifact that a source makes.

mod checkout;
mod copy;
mod ignore;
mod snapshot;
mod sources;
pub(crate) mod top;

pub(crate) use checkout::Checkout;
pub(crate) use copy::CopySpec;
pub use snapshot::{Artifact, Snapshot};
pub use sources::{Bootstrap, Sign};
pub(crate) use sources::{FLUX_SYSTEM, NamedSources, Resolver, Sources, Tops, bootstrap_source};
