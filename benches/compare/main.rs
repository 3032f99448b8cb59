//! The figures of docs/performance.md. Each table comes from one run, with its baselines beside it.
//!
//! usage: scripts/with-tools cargo bench [-- filter|kustomize|check|shapes|reader|folder|fix|growth|charts|discovery|page|corpus]
#![allow(clippy::print_stdout, reason = "the figures are its output")]

#[path = "../../tests/support/mod.rs"]
mod support;

mod charts;
mod growth;
mod measure;
mod page;
mod repositories;
mod streams;

fn main() {
    let chosen: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let all: [(&str, fn()); 12] = [
        ("filter", streams::filter),
        ("kustomize", streams::kustomize),
        ("check", streams::check),
        ("shapes", streams::shapes),
        ("reader", repositories::reader),
        ("folder", repositories::one_folder),
        ("fix", repositories::fix),
        ("growth", growth::growth),
        ("charts", charts::charts),
        ("discovery", repositories::discovery),
        ("page", page::page),
        ("corpus", repositories::corpus),
    ];
    all.iter()
        .filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|chosen| chosen == name))
        .for_each(|(_, run)| run());
}
