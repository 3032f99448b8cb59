//! The real binary with helm-controller and kpt, which have to be on PATH: see docs/development.md.

#[path = "../support/mod.rs"]
mod support;

mod kpt;
mod releases;
