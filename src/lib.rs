//! Argo-style sync waves for Flux.
//!
//! The interface of syncwaves is its command line, its config and its annotations. This library is
//! that program, and offers no more than a way to run it.

mod adopt;
mod cli;
mod config;
mod edit;
mod error;
mod finding;
mod fix;
mod function;
mod live;
mod lock;
mod model;
mod needs;
mod order;
mod output;
mod plan;
mod rebuild;
mod removal;
mod rules;
#[cfg(test)]
mod tests;
#[cfg(any(test, fuzzing))]
mod verbatim;
mod view;
mod words;
mod workspace;
mod write;

pub use cli::run;

/// The ways in for the targets in `fuzz/`.
#[cfg(fuzzing)]
pub mod fuzzing;
