//! The artifact that a source makes: the files that Flux receives, which can be fewer than Git has.

mod bootstrap;
mod checkout;
mod copy;
mod ignore;
mod snapshot;
mod sources;
pub(crate) mod top;

pub use bootstrap::{Bootstrap, Layer, Sign};
pub(crate) use checkout::Checkout;
pub(crate) use copy::CopySpec;
pub use snapshot::{Artifact, Snapshot};
pub(crate) use sources::{FLUX_SYSTEM, NamedSources, Resolver, Sources, Tops};
