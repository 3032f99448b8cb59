//! A run removes a wait of ours only if it has read all that the wait could rest on, or the target
//! is gone. So a run that reads less undoes nothing that a fuller one wrote.

use std::cell::OnceCell;
use std::collections::HashSet;

use flux_render::manifest::Header;
use flux_render::{File, Rendering};
use krm_fn::{Fields, Stream};

use super::text::{Access, BuiltCopy, Text};
use crate::model::{Field, Flag, Id, Kind, OurWait, Reason, Unread, could_become};
use crate::order::{Event, Order};
use crate::plan::Plan;

/// What this run could not see.
pub(super) struct Unseen<'a> {
    rendering: &'a Rendering,
    /// For each cluster, the kinds and names in the files that its unread builds would use.
    in_unread_builds: Vec<OnceCell<Vec<(Kind, String)>>>,
    in_unreached_files: OnceCell<Vec<(Kind, String)>>,
}

impl<'a> Unseen<'a> {
    pub(super) fn in_run(rendering: &'a Rendering) -> Self {
        let in_unread_builds = vec![OnceCell::new(); rendering.clusters.len()];
        Self { rendering, in_unread_builds, in_unreached_files: OnceCell::new() }
    }

    /// Keeps each wait whose reason this run may have missed. Says whether it keeps more than before.
    pub(super) fn keep_what_may_rest_on_it(
        &self,
        texts: &mut [Text<'_>],
        plans: &[Plan<'_>],
    ) -> bool {
        let (mut keeps_more, mut awaited) = (false, HashSet::new());
        for text in texts.iter_mut().filter(|text| text.access == Access::Editable) {
            let rests_on_it =
                |copy: &BuiltCopy<'_>, ours: &OurWait| self.may_hide_reason(copy, ours, plans);
            for copy in &text.copies {
                let kept = copy.as_written.our_waits().filter(|ours| rests_on_it(copy, ours));
                awaited.extend(kept.map(|ours| (copy.cluster, ours.target)));
            }
            keeps_more |= self.keep_unless_gone(text, plans, rests_on_it);
        }
        // A dependency on a Kustomization waits for its release only through the health check.
        for text in texts.iter_mut().filter(|text| text.access == Access::Editable) {
            keeps_more |= self.keep_unless_gone(text, plans, |copy, ours| {
                ours.field == Field::HealthChecks
                    && awaited.contains(&(copy.cluster, copy.as_written.id.clone()))
            });
        }
        keeps_more
    }

    /// As [`Text::keep_all`], but not a line whose target is gone in any copy: it would block for ever.
    pub(super) fn keep_unless_gone<'t>(
        &self,
        text: &mut Text<'t>,
        plans: &[Plan<'_>],
        passes: impl Fn(&BuiltCopy<'t>, &OurWait) -> bool,
    ) -> bool {
        let has_one =
            |copy: &BuiltCopy<'t>| copy.as_written.our_waits().any(|own| passes(copy, &own));
        if !text.copies.iter().any(has_one) {
            return false;
        }
        let mut gone = HashSet::new();
        for copy in &text.copies {
            let ours = copy.as_written.our_waits().filter(|own| self.is_gone(copy, own, plans));
            gone.extend(ours.map(|ours| (ours.field, ours.position.ok_or(ours.target))));
        }
        text.keep_all(|copy, ours| {
            let line = (ours.field, ours.position.ok_or_else(|| ours.target.clone()));
            !gone.contains(&line) && passes(copy, ours)
        })
    }

    fn may_hide_reason(&self, copy: &BuiltCopy<'_>, ours: &OurWait, plans: &[Plan<'_>]) -> bool {
        let (order, node, object) = copy.planned(plans);
        let Some(target) = order.named_by(object, &ours.target) else { return true };
        if ours.mark.reason.is_of_the_waves_alone() {
            return false;
        }
        if ours.mark.flags.iter().any(|flag| self.lacks(flag, copy.cluster, order)) {
            return true;
        }
        let Reason::Need(requirement) = &ours.mark.reason else { return false };
        // For a provider that was not read, the need itself still shows.
        let is_still_needed = || {
            plans[copy.cluster].needs.iter().any(|need| {
                need.blocked.map(Event::node) == Some(node)
                    && !need.verdict.is_met()
                    && need.requirement.whole() == **requirement
            })
        };
        let is_at_an_end = |release: &Id| {
            let release = order.nodes.find(release).into_iter();
            let mut around =
                release.flat_map(|own| order.nodes.appliers(own).into_iter().chain([own]));
            around.any(|own| own == node || own == target)
        };
        let hides_it = order.cluster.unread_parts().iter().any(|part| {
            match (&part.unread, part.applier.as_ref()) {
                (Unread::Chart(_), Some(release)) => is_at_an_end(release),
                // No run reads a template, and only one with `--charts` downloads a chart.
                (Unread::Template { .. } | Unread::RemoteChart { .. }, _) | (_, None) => false,
                (_, Some(_)) if ours.field == Field::HealthChecks => false,
                (_, Some(own)) => *own == object.id || *own == ours.target && is_still_needed(),
            }
        });
        hides_it
            && !order
                .new_waits(copy.manifest)
                .any(|own| (own.field, own.to) == (ours.field, target))
    }

    /// Whether the target is neither among the objects, nor in anything that a fuller run would read.
    fn is_gone(&self, copy: &BuiltCopy<'_>, ours: &OurWait, plans: &[Plan<'_>]) -> bool {
        let ((order, _, object), target) = (copy.planned(plans), &ours.target);
        if order.named_by(object, target).is_some() {
            return false;
        }
        let is_among = |names: &[(Kind, String)]| {
            names
                .iter()
                .any(|(kind, name)| *kind == target.kind && could_become(name, &target.name))
        };
        let mut lacking =
            ours.mark.flags.iter().filter(|flag| self.lacks(flag, copy.cluster, order));
        let is_behind_a_flag = lacking.any(|flag| match flag {
            Flag::Remote => true,
            Flag::Source(_) => is_among(self.in_unreached_files()),
            Flag::Charts | Flag::Var(_) => false,
        });
        let mut parts = order.cluster.unread_parts().iter();
        !(is_behind_a_flag
            || parts.any(|part| matches!(part.unread, Unread::Folder { .. }))
            || order.objects().any(|(_, other)| other.may_turn_out_to_be(target))
            || is_among(self.in_unread_builds(copy.cluster)))
    }

    /// Whether a run with this flag would have read more of the cluster.
    fn lacks(&self, flag: &Flag, cluster: usize, order: &Order<'_>) -> bool {
        let has_part = |is_it: fn(&Unread) -> bool| {
            order.cluster.unread_parts().iter().any(|part| is_it(&part.unread))
        };
        let Some(spec) = order.config.cluster(order.cluster) else { return false };
        match flag {
            Flag::Charts => has_part(|own| matches!(own, Unread::RemoteChart { is_located: true })),
            Flag::Remote => has_part(|own| matches!(own, Unread::RemoteFile { .. })),
            Flag::Source(_) => {
                !spec.sources.keys().any(|name| Flag::source(name) == *flag)
                    && has_part(|own| matches!(own, Unread::Source(_)))
            }
            Flag::Var(_) => {
                let mut builds =
                    self.rendering.builds.iter().filter(|own| own.cluster.0 == cluster);
                !spec.vars.keys().any(|name| Flag::var(name) == *flag)
                    && builds.any(|build| build.may_have_more_variables())
            }
        }
    }

    fn in_unread_builds(&self, cluster: usize) -> &[(Kind, String)] {
        self.in_unread_builds[cluster].get_or_init(|| {
            let files = self.rendering.behind_unread_parts(flux_render::ClusterId(cluster));
            names_in(files.iter().filter_map(|file| self.rendering.snapshot.tree.file(file)))
        })
    }

    fn in_unreached_files(&self) -> &[(Kind, String)] {
        self.in_unreached_files.get_or_init(|| names_in(self.rendering.unreached_files()))
    }
}

fn names_in<'f>(files: impl Iterator<Item = &'f File>) -> Vec<(Kind, String)> {
    let streams =
        files.filter_map(|file| Stream::parse(file.text().ok()?, &Fields::of_items(&[])).ok());
    let mut names = Vec::new();
    for stream in streams {
        let named = |item| Some((Kind::of_item(item)?, Header::of(item).name.to_owned()));
        names.extend(stream.items().into_iter().filter_map(named));
    }
    names
}
