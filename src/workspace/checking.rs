//! All that `check` has to say.

use std::collections::HashSet;

use itertools::Itertools;

use super::Workspace;
use super::orders::Orders;
use crate::config::{Config, Defaults};
use crate::error::{Error, Result};
use crate::finding::{About, Code, Finding, KnownFaults, Named, Scope};
use crate::fix::Fixer;
use crate::model::Field;
use crate::order::{Reason, WantedWait};
use crate::rules::{self, misplaced_wave};
use crate::write::Placement;

impl Workspace {
    /// Before `ignore` and `strict`.
    pub(crate) fn check(&self, scope: Scope) -> Result<Vec<Finding>> {
        self.check_orders(&self.orders(), scope)
    }

    pub(super) fn check_orders(&self, orders: &Orders<'_>, scope: Scope) -> Result<Vec<Finding>> {
        let found = orders.findings_on_applied(scope);
        let (applied, mut wanted) = rayon::join(
            || self.with_what_fix_cures(found.clone(), orders, scope),
            || orders.findings_on_wanted(&found, scope),
        );
        let applied = applied?;
        if self.repository.as_ref().is_some_and(|own| own.has_locks()) {
            let locked = self.locked_objects();
            let is_locked = |finding: &Finding| {
                finding
                    .cluster
                    .as_ref()
                    .zip(finding.object.as_ref())
                    .is_some_and(|own| locked.contains(&own))
            };
            wanted.retain(|finding| !is_locked(finding));
            wanted.extend(self.check_locks(&applied, scope, is_locked)?);
        }
        wanted.extend(misplaced_wave::on_other_kinds(&orders.evidence(&orders.applied)));
        // A warning that is an error in the wanted order is reported once, as the error.
        let graver = KnownFaults::of(wanted.iter().filter(|own| own.is_error()));
        let applied =
            applied.iter().filter(|own| own.is_error() || !graver.has(own)).cloned().collect_vec();
        Ok([applied, wanted].concat())
    }

    /// A lock does not say whether it was written beside marks. So that a mark elsewhere changes no
    /// verdict, each cluster is judged by the defaults under which it has least to correct.
    fn check_locks(
        &self,
        applied: &[Finding],
        scope: Scope,
        is_locked: impl Fn(&Finding) -> bool,
    ) -> Result<Vec<Finding>> {
        let under = |defaults| {
            self.check_locks_under(self.config.with(defaults), applied, scope, &is_locked)
        };
        let whole_lists = under(Defaults::WHOLE_LISTS)?;
        if whole_lists.is_empty() {
            return Ok(whole_lists);
        }
        let verdicts = [whole_lists, under(Defaults::LOCK_BESIDE_MARKS)?];
        let clusters = verdicts.iter().flatten().map(|finding| &finding.cluster).unique();
        let best = clusters.flat_map(|cluster| {
            let own = verdicts
                .iter()
                .map(|all| all.iter().filter(|own| own.cluster == *cluster).collect_vec());
            own.min_by_key(|own| (own.iter().filter(|own| own.is_error()).count(), own.len()))
        });
        Ok(best.flatten().cloned().collect())
    }

    /// The findings on the wanted order of the objects that a lock reaches, and on those locks.
    fn check_locks_under(
        &self,
        mut config: Config,
        applied: &[Finding],
        scope: Scope,
        is_locked: impl Fn(&Finding) -> bool,
    ) -> Result<Vec<Finding>> {
        let mut locker = self.locker().for_existing_locks();
        let (wanted, left_out) =
            self.draft(config.clone(), Placement::Locks).want_with_refusals(&mut locker);
        let mut findings = [self.findings_on(&wanted, applied, scope), left_out].concat();
        findings.retain(is_locked);
        // A warning that would stop `lock` does not make a stale lock current.
        (config.spec.ignore, config.spec.strict) = (Code::ALL.to_vec(), false);
        match self.locks(config, locker) {
            Ok(locks) if locks.changes.is_empty() => {}
            Ok(locks) => findings.extend(self.stale_locks(&locks)),
            Err(Error::Findings(refusals)) => findings.extend(refusals),
            Err(other) => return Err(other),
        }
        Ok(findings)
    }

    /// `fix` can resolve a finding only by adding a missing wait, or by changing one of its own lines.
    fn with_what_fix_cures(
        &self,
        mut findings: Vec<Finding>,
        orders: &Orders<'_>,
        scope: Scope,
    ) -> Result<Vec<Finding>> {
        let objects = self.applied().0.iter().flat_map(|cluster| &cluster.objects);
        let written_to = objects.filter(|own| own.has_marks() || own.our_waits().next().is_some());
        let written_to: HashSet<_> = written_to.map(|object| Named::from(&object.id)).collect();
        let may_be_cured = |finding: &Finding| {
            !finding.missing.is_empty()
                || finding.all_objects().any(|own| written_to.contains(&own))
        };
        if self.repository.is_none() || !findings.iter().any(may_be_cured) {
            return Ok(findings);
        }
        let mut draft = self.draft(self.config.with(Defaults::FIX), Placement::Manifests);
        let proposal = draft.propose_unproven(&mut Fixer::default())?;
        let plans = proposal.wanted.plans.all();
        let evidence =
            rules::Evidence { rendering: Some(draft.rendering), ..orders.evidence(plans) };
        let afterwards = rules::check_order(&evidence, scope, About::Applied);
        let staying = KnownFaults::of(afterwards.iter());
        for finding in
            findings.iter_mut().filter(|own| may_be_cured(own) && !proposal.is_refused_for(own))
        {
            let is_fixable = !staying.has_any_of(finding);
            let order = plans
                .iter()
                .map(|own| &own.order)
                .find(|own| own.cluster.name() == finding.cluster.as_ref());
            for missing in &mut finding.missing {
                let (from, to) = (missing.object.clone(), missing.target.clone());
                let field = Field::ALL.into_iter().find(|own| own.key().name() == missing.field);
                let wait = field.map(|field| WantedWait { from, field, to, reason: Reason::Wave });
                missing.fixable =
                    is_fixable || order.zip(wait).is_some_and(|(order, wait)| order.gives(&wait));
            }
            if is_fixable {
                finding.set_fixable();
            }
        }
        Ok(findings)
    }
}
