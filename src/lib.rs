//! Argo-style sync waves for Flux.
//!
//! The interface of syncwaves is its command line, its config and its annotations. This library is
//! that program, and offers no more than a way to run it.

mod adopt;
mod check;
mod cli;
mod cluster;
mod config;
mod edit;
mod error;
mod finding;
mod flux;
mod function;
mod graph;
mod id;
mod interrupt;
mod lock;
mod needs;
mod plan;
mod repo;
mod report;
mod survey;
mod words;

pub use cli::run;

/// The ways in for the targets in `fuzz/`.
#[cfg(fuzzing)]
pub mod fuzzing;
