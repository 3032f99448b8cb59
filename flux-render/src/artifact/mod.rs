//! The artifact that a source makes: the files that Flux receives, which can be fewer than Git has.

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
