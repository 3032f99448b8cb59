//! One file for each finding code, under its name, apart from the two in `unwritable.rs`.
//! `finding/table.rs` has the policy of each.

mod ambiguous_member;
pub(crate) mod build_failed;
pub(crate) mod cannot_fix;
pub(crate) mod cannot_lock;
mod conflicting_wave;
mod cross_kind;
mod cross_source;
mod cycle;
mod deadlock;
pub(crate) mod dropped_dependency;
mod duplicate_object;
mod held_workers;
mod impossible_health_check;
mod ineffective_gate;
mod invalid_config;
pub(crate) mod invalid_object;
mod invalid_wave;
mod list_not_applied;
mod lone_wave;
pub(crate) mod misplaced_wave;
mod missing_dependency;
mod needless_dependency;
pub(crate) mod never_applied;
pub(crate) mod never_ready;
mod not_awaited;
mod not_read;
mod possible_deadlock;
mod short_timeout;
mod skipped_dependency;
mod slow_retry;
pub(crate) mod stale_lock;
mod suspended;
mod unknown_member;
mod unknown_namespace;
mod unknown_provider;
mod unmatched_line;
mod unmet_need;
mod unordered_need;
mod unordered_upgrade;
pub(crate) mod unsafe_removal;
mod unset_variable;
mod unsupported_gate;
mod unused_health_expression;
mod unwritten_wave;
mod wide_wave;
mod wrong_kind;

// What several rules share.
mod absence;
mod evidence;
mod flaws;
pub(crate) mod loops;
mod need_groups;
mod obstacles;
mod prelude;
pub(crate) mod unwritable;
pub(crate) mod what_is_left;

pub(crate) use evidence::Evidence;
use rayon::prelude::*;

use crate::finding::{About, Code, Finding, Scope};

/// The findings of all rules up to `scope`, before `ignore` and `strict`.
pub(crate) fn check(evidence: &Evidence<'_>, scope: Scope) -> Vec<Finding> {
    let codes = Code::ALL.par_iter().filter(|code| code.scope() <= scope);
    codes.flat_map_iter(|code| run(*code, evidence, scope)).collect()
}

/// The same for the rules that judge one of the two orders, of which `evidence` has the plans.
pub(crate) fn check_order(evidence: &Evidence<'_>, scope: Scope, about: About) -> Vec<Finding> {
    let codes = Code::ALL.par_iter().filter(|code| code.scope() <= scope && code.judges(about));
    let mut findings: Vec<_> = codes.flat_map_iter(|code| run(*code, evidence, scope)).collect();
    findings.iter_mut().for_each(|finding| finding.about = about);
    findings
}

fn run(code: Code, evidence: &Evidence<'_>, scope: Scope) -> Vec<Finding> {
    // The function reports only what the waves cause.
    let new_to_a_function = |mut findings: Vec<Finding>| {
        findings.retain(|finding| scope > Scope::Function || !finding.preexisting);
        findings
    };
    match code {
        Code::InvalidConfig => invalid_config::check(evidence),
        Code::InvalidObject => evidence.each(invalid_object::check),
        Code::InvalidWave => evidence.each(invalid_wave::check),
        Code::ConflictingWave => evidence.each(conflicting_wave::check),
        Code::AmbiguousMember => evidence.each(ambiguous_member::check),
        Code::BuildFailed => build_failed::check(evidence),
        Code::Cycle => [evidence.each(cycle::check), cycle::between_guesses(evidence)].concat(),
        Code::Deadlock => evidence.each(deadlock::check),
        Code::MissingDependency => evidence.each(missing_dependency::check),
        Code::WrongKind => evidence.each(wrong_kind::check),
        Code::ImpossibleHealthCheck => evidence.each(impossible_health_check::check),
        Code::NeverReady => never_ready::check(evidence),
        Code::UnsupportedGate => evidence.each(unsupported_gate::check),
        Code::NeverApplied => evidence.each(never_applied::check),
        Code::UnknownMember => unknown_member::check(evidence),
        Code::DroppedDependency => evidence.each(dropped_dependency::check),
        Code::DuplicateObject => evidence.each(duplicate_object::check),
        Code::UnknownNamespace => evidence.each(unknown_namespace::check),
        Code::MisplacedWave => evidence.each(misplaced_wave::check),
        Code::CrossKind => evidence.each(cross_kind::check),
        Code::NotAwaited if scope == Scope::Needs => {
            [evidence.each(not_awaited::check), evidence.each(not_awaited::databases)].concat()
        }
        Code::NotAwaited => new_to_a_function(evidence.each(not_awaited::check)),
        Code::CrossSource => evidence.each(cross_source::check),
        Code::Suspended => new_to_a_function(evidence.each(suspended::check)),
        Code::PossibleDeadlock => evidence.each(|order| possible_deadlock::check(order, scope)),
        Code::SkippedDependency => evidence.each(skipped_dependency::check),
        Code::ListNotApplied => evidence.each(list_not_applied::check),
        Code::LoneWave => evidence.each(lone_wave::check),
        Code::IneffectiveGate => evidence.each(ineffective_gate::check),
        Code::UnorderedUpgrade => evidence.each(unordered_upgrade::check),
        Code::WideWave => evidence.each(wide_wave::check),
        Code::ShortTimeout => evidence.each(short_timeout::check),
        Code::HeldWorkers => evidence.each(|order| held_workers::check(evidence, order)),
        Code::UnmetNeed => evidence.each_plan(|plan| unmet_need::check(evidence, plan, scope)),
        Code::UnorderedNeed => {
            evidence.each_plan(|plan| unordered_need::check(evidence, plan, scope))
        }
        Code::UnknownProvider => evidence.each_plan(unknown_provider::check),
        Code::UnmatchedLine => unmatched_line::check(evidence),
        Code::UnusedHealthExpression => evidence.each(unused_health_expression::check),
        Code::NeedlessDependency => evidence.each_plan(needless_dependency::check),
        Code::SlowRetry => evidence.each(slow_retry::check),
        Code::NotRead => not_read::check(evidence),
        Code::UnsetVariable => unset_variable::check(evidence),
        Code::UnwrittenWave => unwritten_wave::check(evidence),
        // `fix` and `lock` ask for these themselves, as they work out the files.
        Code::StaleLock
        | Code::CannotLock
        | Code::CannotFix
        | Code::UnreadCluster
        | Code::SharedFolder => Vec::new(),
        // It takes two revisions: see `workspace/since.rs`.
        Code::UnsafeRemoval => Vec::new(),
    }
}
