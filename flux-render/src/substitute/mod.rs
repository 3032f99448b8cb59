//! Flux's `postBuild`: where variables get their values, and how they are filled in.

mod expand;
mod settings;

pub(crate) use expand::{Expansion, Mode, Substitution, Unexpandable};
pub use expand::{Names, variables_in};
pub(crate) use settings::{Settings, from_given, is_filled_elsewhere, text_in};
