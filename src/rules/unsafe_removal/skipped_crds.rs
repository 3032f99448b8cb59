//! A CRD that a chart adds under `crds/`. By default, an upgrade does not create it.

use flux_render::ChartStage;
use flux_render::manifest::{ReleaseSpec, spec_of};

use crate::removal::{Key, Owner, Removal, defined_kind};
use crate::rules::prelude::*;

pub(super) fn check<'a>(removal: &Removal<'a>, after: &Plan<'a>) -> Vec<Finding> {
    let findings = after.order.cluster.charts().iter().filter_map(|chart| {
        let id = chart.release.id.as_ref()?;
        let is_upgraded = removal.before.applied_by(&Owner::from(id)).is_some()
            && removal.retargeted().all(|(old, ..)| old.id != id);
        let policy = spec_of::<ReleaseSpec>(chart.release.item()).upgrade.crds;
        if !is_upgraded || policy.starts_with("Create") {
            return None;
        }
        let in_folder = chart.resources.iter().filter(|own| own.0 == ChartStage::CrdsFolder);
        let skipped = in_folder.map(|own| &*own.1).filter(|crd| {
            let key = Key::of(crd);
            defined_kind(crd).is_some()
                && !removal.before.by_key.contains_key(&key)
                && removal.after.by_key.get(&key).is_some_and(|copies| copies.len() == 1)
        });
        let skipped = Some(skipped.collect_vec()).filter(|all| !all.is_empty())?;
        let users = skipped.iter().flat_map(|crd| removal.after.contents(crd));
        let users = users.map(|(_, user)| user).collect_vec();
        let mut message = format!(
            "the upgrade of {id} skips {} that its chart has added under crds/\n{}",
            count(skipped.len(), "CRD"),
            some_of(skipped.iter().map(|crd| crd.header().name))
        );
        if !users.is_empty() {
            message += &format!("\nso Flux cannot apply {}", some_of(&users));
        }
        let severity = if users.is_empty() { Severity::Warning } else { Severity::Error };
        let help = "set `upgrade.crds: CreateReplace` on the HelmRelease";
        let mut finding = Finding::new(Code::UnmetNeed, message, help).severity(severity);
        finding.object = Some(id.clone());
        Some(finding.at(&chart.release.site).involving(users))
    });
    findings.collect()
}
