//! Planning again and again, until every document can take its part of the plan.

use std::collections::{BTreeMap, HashSet};

use flux_render::Rendering;
use itertools::Itertools;

use super::document::{Access, Document, to_plan};
use super::lines::{Line, Lines, Misfit, dropped_by_all, new_waits};
use super::manifest_edit::ManifestEdit;
use super::unread_parts::keep_what_rests_on_gaps;
use crate::config::{Config, Route};
use crate::edit::{DocumentKey, Edits, FileChange};
use crate::error::Result;
use crate::finding::{Code, Finding, Scope};
use crate::model::Cluster;
use crate::order::Wait;
use crate::plan::{Plan, plan};
use crate::rules::cannot_fix::{Cause, Unwritten};
use crate::rules::{self, Evidence};

/// What `fix` would do to a repository.
pub(crate) struct Fix {
    /// Planned with these two, the clusters are as the changes leave them.
    pub(crate) config: Config,
    pub(crate) clusters: Vec<Cluster>,
    pub(crate) changes: Vec<FileChange>,
    pub(crate) added: Vec<Line>,
    /// How many entries and health checks go.
    pub(crate) removed: usize,
    pub(crate) unwritten: Vec<Unwritten>,
    /// The bootstrap folders whose files stay as they are, and the findings that cause it.
    pub(crate) stopped: BTreeMap<String, Vec<Finding>>,
}

struct Fixer<'a> {
    config: &'a Config,
    as_written: &'a [Cluster],
    rendering: &'a Rendering,
    documents: Vec<Document<'a>>,
    unwritten: Vec<Unwritten>,
    stopped: BTreeMap<String, Vec<Finding>>,
}

type EditsByDocument<'a> = BTreeMap<DocumentKey<'a>, ManifestEdit>;

impl Fix {
    pub(crate) fn of(
        config: &Config,
        as_written: &[Cluster],
        rendering: &Rendering,
    ) -> Result<Self> {
        // One manifest can serve several clusters, so the oldest Flux decides for all.
        let has_ready_expr =
            as_written.iter().all(|cluster| cluster.controllers.without_ready_expr().is_none());
        let mut config = config.clone();
        config.route = Route::Fix { has_ready_expr };
        let (documents, (unwritten, stopped)) = (Document::all_in(as_written), Default::default());
        let mut fixer =
            Fixer { config: &config, as_written, rendering, documents, unwritten, stopped };
        // Each round that fails leaves some document less freedom, so this ends.
        loop {
            let clusters = to_plan(as_written, &fixer.documents);
            let Some((edits, changes)) = fixer.attempt(&plan(&config, &clusters))? else {
                continue;
            };
            let Fixer { unwritten, stopped, .. } = fixer;
            let removed = edits.values().map(ManifestEdit::removed).sum();
            let added = edits.into_values().flat_map(|edit| edit.added).collect();
            return Ok(Self { config, clusters, changes, added, removed, unwritten, stopped });
        }
    }
}

impl<'a> Fixer<'a> {
    /// The proven edits, or None if there has to be another plan. The cheapest tests come first.
    fn attempt(
        &mut self,
        plans: &[Plan<'_>],
    ) -> Result<Option<(EditsByDocument<'a>, Vec<FileChange>)>> {
        let Some(by_document) = self.edits(plans) else { return Ok(None) };
        if keep_what_rests_on_gaps(&mut self.documents, plans)
            || self.stop_faulty_clusters(plans)
            || self.close_what_others_build(&by_document, plans)
        {
            return Ok(None);
        }
        let edits = Edits { rendering: self.rendering, by_document };
        let unfit = match edits.prove()? {
            Ok(changes) => return Ok(Some((edits.by_document, changes))),
            Err(unfit) => unfit,
        };
        for document in 0..self.documents.len() {
            if let Some(cause) = self.documents[document].key.and_then(|key| unfit.get(&key)) {
                self.close(document, Cause::Unfit(cause.clone()), plans);
            }
        }
        Ok(None)
    }

    /// None if some object wants a wait that no line can give it.
    fn edits(&mut self, plans: &[Plan<'_>]) -> Option<EditsByDocument<'a>> {
        let (mut edits, mut is_settled) = (EditsByDocument::new(), true);
        for index in 0..self.documents.len() {
            let document = &self.documents[index];
            if document.access == Access::Untouched {
                continue;
            }
            let (lines, misfits) = Lines::of(document, plans);
            let cause = match (document.key.zip(document.item()), dropped_by_all(document, plans)) {
                (Some((key, item)), Some(dropped)) => {
                    let edit = ManifestEdit::new(document, item, &Lines { dropped, ..lines });
                    if edit.changes_the_file() || edit.has_lines() {
                        edits.insert(key, edit);
                    }
                    is_settled &= misfits.is_empty();
                    misfits.into_iter().for_each(|misfit| self.bar(index, misfit, plans));
                    continue;
                }
                (Some(_), None) => Cause::DropsForSome,
                (None, Some(_)) if lines.waits.is_empty() && misfits.is_empty() => continue,
                (None, _) => Cause::NoManifest,
            };
            self.close(index, cause, plans);
            is_settled = false;
        }
        is_settled.then_some(edits)
    }

    /// Says whether there was a new one. What it feeds stays untouched, for other clusters too.
    fn stop_faulty_clusters(&mut self, plans: &[Plan<'_>]) -> bool {
        let evidence = Evidence { config: self.config, plans, rendering: Some(self.rendering) };
        let mut findings =
            self.config.to_report_by_cluster(rules::check(&evidence, Scope::Cluster));
        findings.retain(Finding::stops_a_write);
        let bootstraps = self.rendering.clusters.iter().map(|cluster| &cluster.name.bootstrap);
        let mut faulty = HashSet::new();
        for bootstrap in
            bootstraps.unique().filter(|own| !self.stopped.contains_key(*own)).collect_vec()
        {
            let is_its = |finding: &&Finding| {
                finding.cluster.as_ref().is_none_or(|cluster| cluster.bootstrap == *bootstrap)
            };
            let own = findings.iter().filter(is_its).cloned().collect_vec();
            if !own.is_empty() {
                self.stopped.insert(bootstrap.clone(), own);
                faulty.insert(bootstrap);
            }
        }
        for index in 0..self.documents.len() {
            let mut copies = self.documents[index].copies.iter();
            let fed = copies
                .find_map(|copy| faulty.get(&self.as_written[copy.cluster].name()?.bootstrap));
            if let Some(bootstrap) = fed {
                self.leave_untouched(index, Cause::FeedsFaultyCluster((*bootstrap).clone()), plans);
            }
        }
        !faulty.is_empty()
    }

    /// Says whether there was any document that would change for a build which was not read.
    fn close_what_others_build(&mut self, edits: &EditsByDocument<'a>, plans: &[Plan<'_>]) -> bool {
        let changing = |document: &Document<'a>| {
            let key = document
                .key
                .filter(|key| edits.get(key).is_some_and(ManifestEdit::changes_the_file));
            key.map(|(file, _)| file)
        };
        let (behind_failures, mut has_closed) = (self.rendering.behind_failures(), false);
        for index in 0..self.documents.len() {
            let Some(file) = changing(&self.documents[index]) else { continue };
            if let Some(build) = behind_failures.files.get(file) {
                self.leave_untouched(index, Cause::FeedsFailedBuild(build.folder.clone()), plans);
                has_closed = true;
            } else if self.documents[index].access == Access::Open
                && let Some(cause) = self.unread_user_of(file)
            {
                self.close(index, cause, plans);
                has_closed = true;
            }
        }
        has_closed
    }

    fn unread_user_of(&self, file: &str) -> Option<Cause> {
        if self.config.spec.ignore.contains(&Code::UnreadCluster) {
            return None;
        }
        let unread = self.rendering.all_unread();
        let unreadable =
            || unread.unreadable.first().map(|(_, cause)| Cause::Unreadable(cause.clone()));
        unread.files.get(file).cloned().map(Cause::UnreadBuild).or_else(unreadable)
    }

    fn bar(&mut self, document: usize, Misfit { copy, wait, cause }: Misfit, plans: &[Plan<'_>]) {
        self.note_unwritten(document, copy, &wait, cause, plans);
        let copy = &mut self.documents[document].copies[copy];
        copy.barred.insert(plans[copy.cluster].order.id(wait.to).clone());
    }

    fn close(&mut self, document: usize, cause: Cause, plans: &[Plan<'_>]) {
        for copy in 0..self.documents[document].copies.len() {
            for wait in new_waits(&self.documents[document].copies[copy], plans) {
                self.note_unwritten(document, copy, wait, cause.clone(), plans);
            }
        }
        self.documents[document].close(plans);
    }

    fn leave_untouched(&mut self, document: usize, cause: Cause, plans: &[Plan<'_>]) {
        self.close(document, cause, plans);
        self.documents[document].access = Access::Untouched;
    }

    fn note_unwritten(
        &mut self,
        document: usize,
        copy: usize,
        wait: &Wait,
        cause: Cause,
        plans: &[Plan<'_>],
    ) {
        let copy = &self.documents[document].copies[copy];
        self.unwritten.push(Unwritten::new(copy.cluster, copy.planned(plans), wait, cause));
    }
}
