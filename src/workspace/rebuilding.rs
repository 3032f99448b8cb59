//! All that `plan --rebuild` has to say.

use itertools::Itertools;

use super::Workspace;
use crate::config::Defaults;
use crate::error::Result;
use crate::finding::{Code, Finding, Scope};
use crate::fix::Fixer;
use crate::rebuild;
use crate::view::API_VERSION;
use crate::view::rebuild::RebuildView;
use crate::write::Placement;

impl Workspace {
    pub(crate) fn rebuild_report(&self) -> Result<RebuildView> {
        let orders = self.orders();
        let findings = orders.findings_on_applied(Scope::Cluster);
        let mut draft = self.draft(self.config.with(Defaults::FIX), Placement::Manifests);
        let proposal = draft.propose_unproven(&mut Fixer::default())?;
        let plans = orders.applied.iter().zip(self.applied().0.inventories());
        let reports = plans.filter_map(|(plan, inventory)| {
            let cluster = plan.order.cluster;
            let name = cluster
                .name()
                .filter(|own| cluster.is_bootstrapped() && self.is_shown(Some(own)))?;
            // A build for another cluster, through `kubeConfig`, holds up its Kustomization here.
            let is_its = |finding: &&Finding| match &finding.cluster {
                Some(own) if own != name => {
                    own.bootstrap == name.bootstrap
                        && [Code::BuildFailed, Code::NeverReady, Code::NotRead]
                            .contains(&finding.code)
                }
                _ => true,
            };
            let mut after_fix = proposal.wanted.plans.all().iter();
            let after_fix = after_fix.find(|own| own.order.cluster.name() == Some(name));
            Some(rebuild::report(
                plan,
                inventory,
                &findings.iter().filter(is_its).collect_vec(),
                after_fix,
            ))
        });
        let clusters = reports.collect();
        self.require_tools()?;
        Ok(RebuildView { api_version: API_VERSION, kind: "Rebuild", clusters })
    }
}
