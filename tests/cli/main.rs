//! The real binary, on input that needs no other program.

#[path = "../support/mod.rs"]
mod support;

mod action;
mod adopt;
mod cases;
mod check;
mod filter;
mod gates;
mod groups;
mod markdown;
mod needs;
mod plan;
mod planner_properties;
mod readiness;
mod readiness_properties;
mod saved_files;
mod status;

use support::{Folder, Run};

/// Pipes `stdin` through `syncwaves ARGUMENTS`, with the fields of `spec` as its config.
fn configured(arguments: &str, spec: &str, stdin: &str) -> Run {
    Folder::with(&[("waves.yaml", &format!("spec: {{{spec}}}"))])
        .pipe(&format!("syncwaves {arguments} --config waves.yaml"), stdin)
}

/// A manifest with the labels that Flux gives to what `parent` applies.
fn applied_by(parent: &str, manifest: &str) -> String {
    let labels = format!(
        "{{kustomize.toolkit.fluxcd.io/name: {parent}, kustomize.toolkit.fluxcd.io/namespace: flux-system}}"
    );
    manifest.replacen("metadata:\n", &format!("metadata:\n  labels: {labels}\n"), 1)
}
