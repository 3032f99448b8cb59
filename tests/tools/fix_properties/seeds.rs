//! Runs a property on each seed, and makes sure that the seeds gave it something to prove.

use std::collections::BTreeSet;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::fleet::{FEATURES, Fleet};
use super::manifests::publish_charts;

const KEPT: Range<u64> = 10..20;

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("SYNCWAVES_SEEDS") else { return KEPT };
    let (first, end) = range.split_once("..").expect("SYNCWAVES_SEEDS is a range, as 100..200");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Between them, the fleets have to have every feature, and `property` has to note all of `cases`.
#[allow(clippy::print_stderr, reason = "a failure should name its seed")]
pub(super) fn for_each_fleet(cases: &[&str], property: impl Fn(&mut Fleet)) {
    let (charts, mut reached, mut failed) = (publish_charts(), BTreeSet::new(), Vec::new());
    for seed in seeds() {
        let mut fleet = Fleet::new(seed, &charts.url());
        if catch_unwind(AssertUnwindSafe(|| property(&mut fleet))).is_err() {
            let kept = format!("{}/fleet-{seed}", env!("CARGO_TARGET_TMPDIR"));
            fleet.folder.shell(&format!("rm -rf '{kept}'; cp -R . '{kept}'")).ok();
            eprintln!("that was seed {seed}, whose repository is now in {kept}");
            failed.push(seed);
        }
        reached.extend(fleet.features);
    }
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
    let missed: Vec<_> =
        FEATURES.iter().chain(cases).filter(|it| !reached.contains(**it)).collect();
    assert!(missed.is_empty(), "no seed reaches {missed:?}");
}
