//! Whole repositories from manifests to findings, waits and locks, with no other program.

mod before_flux;
mod chains;
mod chart_builds;
mod charts;
mod fix;
mod fixture;
mod guesses;
mod inference;
mod layouts;
mod need_findings;
mod need_waits;
mod never_ready;
mod never_worse;
mod orders;
mod readiness;
mod rebuild;
mod recorded;
mod removals;
mod repositories;
mod rules;
mod scratch;
mod teardown;
mod upgrades;
mod values;
