//! The real binary with helm-controller and kpt, which have to be on PATH: see docs/development.md.

#[path = "../support/mod.rs"]
mod support;

mod changes;
mod gates;
mod kpt;
mod needs;
mod never_worse;
mod releases;
mod renders;
mod upgrades;
mod values;
mod webhooks;
