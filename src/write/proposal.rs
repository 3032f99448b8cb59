//! *Place* and *prove*: from the wanted lines to files that are safe to write.

use std::collections::{BTreeMap, HashSet};

use flux_render::{Changes, path};
use itertools::Itertools;

use super::draft::{Draft, Wanted};
use super::expected::Expected;
use super::text::{Access, Home, Placement};
use crate::edit::{Mismatch, prove};
use crate::error::{Error, Result};
use crate::finding::{Code, Finding, Scope};
use crate::plan::Plan;
use crate::rules::unwritable::{self, Cause};
use crate::rules::{self, Evidence};

/// Texts that cannot have their lines, each by its place in the draft.
pub(crate) type Unfit = Vec<(usize, Cause)>;

/// The part in which `fix` and `lock` differ.
pub(crate) trait Placer<'a> {
    /// Its own findings that keep it from writing.
    fn refusals(&self, _: &Evidence<'_>) -> Vec<Finding> {
        Vec::new()
    }

    /// The texts that it would write to.
    fn changing(&mut self, draft: &Draft<'a>, wanted: &Wanted) -> Vec<usize>;

    /// The files that give every text its lines, as changes to those of the draft's rendering.
    fn place(&mut self, draft: &Draft<'a>, wanted: &Wanted) -> Result<Result<Changes, Unfit>>;

    /// The texts to give up after a failed proof. If it names none, its next `place` tries another way.
    fn blame(&mut self, draft: &Draft<'a>, mismatches: Vec<Mismatch<'a>>) -> Result<Unfit>;
}

pub(crate) struct Proposal {
    pub(crate) wanted: Wanted,
    pub(crate) files: Changes,
    /// The texts that `files` change, sorted.
    changing: Vec<usize>,
    /// The findings that keep files as they are, for each bootstrap folder that has any.
    pub(crate) refusals: BTreeMap<String, Vec<Finding>>,
    /// The other findings on the wanted order, before `ignore` and `strict`.
    pub(crate) findings: Vec<Finding>,
}

impl<'a> Draft<'a> {
    /// Files that are proven to give Flux the wanted order, and to change nothing else.
    ///
    /// The loop ends: a failed proof restricts a text, or rules out one way to place it, for good.
    pub(crate) fn propose(&mut self, placer: &mut dyn Placer<'a>) -> Result<Proposal> {
        let (mut wanted, mut refusals) = (self.want(), BTreeMap::new());
        loop {
            let proposal = self.place(placer, wanted, refusals)?;
            if self.placement == Placement::Locks && !proposal.refusals.is_empty() {
                return Ok(proposal);
            }
            let expected = Expected::new(self, &proposal.wanted, &proposal.changing);
            let mismatches = prove(self.rendering, &proposal.files, |build, before, after| {
                expected.judge(build, before, after)
            })?;
            if mismatches.is_empty() {
                return Ok(proposal);
            }
            let unfit = placer.blame(self, mismatches)?;
            (wanted, refusals) = (self.without(unfit, proposal.wanted)?, proposal.refusals);
        }
    }

    /// The same without the proof, so it runs no build.
    pub(crate) fn propose_unproven(&mut self, placer: &mut dyn Placer<'a>) -> Result<Proposal> {
        let wanted = self.want();
        self.place(placer, wanted, BTreeMap::new())
    }

    /// The wanted order, and a finding for each part of it that no lock can give.
    pub(crate) fn want_with_refusals(
        mut self,
        placer: &mut dyn Placer<'a>,
    ) -> (Wanted, Vec<Finding>) {
        let wanted = self.want();
        let unfit = self.with_unread_users(&placer.changing(&self, &wanted));
        let refusals = self.refusals_of_a_lock(unfit, wanted.plans.all());
        (wanted, refusals)
    }

    fn refusals_of_a_lock(&mut self, unfit: Unfit, plans: &[Plan<'_>]) -> Vec<Finding> {
        unfit.iter().for_each(|(text, cause)| self.note_all_unwritten(*text, cause, plans));
        unwritable::refusals_of_a_lock(plans, &self.unwritten)
    }

    /// `fix` writes all that is safe. A lock sets whole lists, so all of them are written or none.
    fn place(
        &mut self,
        placer: &mut dyn Placer<'a>,
        mut wanted: Wanted,
        mut refusals: BTreeMap<String, Vec<Finding>>,
    ) -> Result<Proposal> {
        loop {
            let (config, plans) = (wanted.plans.config(), wanted.plans.all());
            let evidence = Evidence::new(config, plans, Some(self.rendering));
            let mut findings = rules::check(&evidence, Scope::Cluster);
            findings.extend(placer.refusals(&evidence));
            let changing = placer.changing(self, &wanted);
            let mut unfit = self.with_unread_users(&changing);
            if self.placement == Placement::Locks {
                findings.extend(self.refusals_of_a_lock(std::mem::take(&mut unfit), plans));
            }
            let faulty = self.note_refusals(&findings, &mut refusals);
            let files = match self.placement {
                Placement::Locks if !refusals.is_empty() => Ok(Changes::new()),
                _ if !faulty.is_empty() => Err(self.feeding(&faulty)),
                _ if !unfit.is_empty() => Err(unfit),
                _ => placer.place(self, &wanted)?,
            };
            match files {
                Ok(files) => return Ok(Proposal { wanted, files, changing, refusals, findings }),
                Err(unfit) => wanted = self.without(unfit, wanted)?,
            }
        }
    }

    /// Restricts the unfit texts, and plans again.
    fn without(&mut self, unfit: Unfit, wanted: Wanted) -> Result<Wanted> {
        if unfit.is_empty() {
            return Ok(wanted);
        }
        let mut has_restricted = false;
        for (text, cause) in unfit.iter().unique_by(|(text, _)| *text) {
            let access = match (cause, self.texts[*text].access) {
                (Cause::FeedsFaultyCluster(_) | Cause::FeedsFailedBuild(_), _) => Access::Untouched,
                (_, Access::Editable) => Access::RemoveOnly,
                _ => Access::Untouched,
            };
            has_restricted |= self.restrict(*text, access, cause, wanted.plans.all());
        }
        if !has_restricted {
            let message = "a build gives another result each time, so no edit can be proven; no file was changed";
            return Err(Error::new(message, "look for a remote reference that is not pinned"));
        }
        Ok(self.want())
    }

    /// Adds the findings that stop a write to `refusals`, and gives the clusters that are new there.
    fn note_refusals(
        &self,
        findings: &[Finding],
        refusals: &mut BTreeMap<String, Vec<Finding>>,
    ) -> HashSet<&'a str> {
        let mut stopping = self.config.to_report_by_cluster(findings.to_vec());
        stopping.retain(Finding::stops_a_write);
        let mut faulty = HashSet::new();
        for bootstrap in self.rendering.clusters.iter().map(|cluster| &cluster.name.bootstrap) {
            let is_its = |finding: &&Finding| {
                finding.cluster.as_ref().is_none_or(|cluster| cluster.bootstrap == *bootstrap)
            };
            let own = stopping.iter().filter(is_its).cloned().collect_vec();
            if !own.is_empty() && !refusals.contains_key(bootstrap) {
                refusals.insert(bootstrap.clone(), own);
                faulty.insert(bootstrap.as_str());
            }
        }
        faulty
    }

    /// The texts that a faulty cluster builds. They stay as they are, even if others build them too.
    fn feeding(&self, faulty: &HashSet<&str>) -> Unfit {
        let open = self.texts.iter().enumerate().filter(|(_, own)| own.access != Access::Untouched);
        let fed = open.filter_map(|(number, text)| {
            let mut clusters = text.copies.iter().map(|own| &self.rendering.clusters[own.cluster]);
            let bootstrap = clusters.find_map(|own| faulty.get(&*own.name.bootstrap))?;
            Some((number, Cause::FeedsFaultyCluster((*bootstrap).to_owned())))
        });
        fed.collect()
    }

    /// Those among `changing` that also reach a build which this run has not read.
    fn with_unread_users(&self, changing: &[usize]) -> Unfit {
        if changing.is_empty() {
            return Vec::new();
        }
        let (failed, accepts) = (
            self.rendering.behind_failures(),
            self.config.spec.ignore.contains(&Code::UnreadCluster),
        );
        let unread = (!accepts).then(|| self.rendering.all_unread());
        let cause_for = |number: usize| {
            let text = &self.texts[number];
            if let Home::Manifest((file, _)) = text.home?
                && let Some(build) = failed.files.get(file)
            {
                return Some(Cause::FeedsFailedBuild(build.folder.clone()));
            }
            let unread = unread.as_ref().filter(|_| text.access == Access::Editable)?;
            let user = match text.home? {
                Home::Manifest((file, _)) => {
                    let build = unread.files.get(file);
                    build.map(|own| (path::show(&own.folder).to_owned(), own.site.clone()))
                }
                Home::Patch(folder, _) => unread
                    .folders
                    .get(folder)
                    .map(|site| (path::show(folder).to_owned(), site.clone())),
            };
            let user = user.map(|(folder, site)| Cause::UnreadBuild { folder, site });
            user.or_else(|| Some(Cause::Unreadable(unread.unreadable.first()?.1.clone())))
        };
        changing.iter().filter_map(|&number| Some((number, cause_for(number)?))).collect()
    }
}

impl Proposal {
    pub(crate) fn is_refused_for(&self, finding: &Finding) -> bool {
        match &finding.cluster {
            Some(cluster) => self.refusals.contains_key(&cluster.bootstrap),
            None => !self.refusals.is_empty(),
        }
    }

    /// The refusals as errors, and then the other findings, after `ignore` and `strict`.
    pub(crate) fn to_report(&self) -> (Vec<Finding>, Vec<Finding>) {
        let config = self.wanted.plans.config();
        let refusals = self.refusals.values().flatten().cloned().map(Finding::into_refusal);
        let mut others = config.to_report(self.findings.clone());
        others.retain(|finding| !finding.stops_a_write());
        (config.to_report(refusals.collect()), others)
    }
}
