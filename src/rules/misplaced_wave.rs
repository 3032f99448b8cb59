//! Something that looks like an annotation of ours, and has no effect.

use super::flaws;
use super::prelude::*;
use crate::model::{Flaw, WaveOnOtherKind};

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    flaws::findings(order, Code::MisplacedWave, |id, flaw| {
        Some(match flaw {
            Flaw::CannotIgnore { code, why_not } => {
                (format!("{id} cannot ignore `{code}`"), why_not.clone())
            }
            Flaw::MisspeltAnnotation { key, meant } => (
                format!("the annotation `{key}` of {id} has no effect"),
                format!("spell it `{meant}`"),
            ),
            Flaw::OutsideAnnotations { key, meant } => (
                format!("`{key}` of {id} is not an annotation, and has no effect"),
                format!("move it to `metadata.annotations`, as `{meant}`"),
            ),
            _ => return None,
        })
    })
}

/// One finding for all. Only `check` reports it, since a vendor's manifests must not fail a `strict` build.
pub(crate) fn on_other_kinds(evidence: &Evidence<'_>) -> Option<Finding> {
    let all = evidence.orders().flat_map(|order| &order.cluster.waves_on_other_kinds);
    let meant = |misplaced: &WaveOnOtherKind| {
        let is_near = |kind: &Kind| {
            strsim::osa_distance(&misplaced.kind.to_lowercase(), &kind.name().to_lowercase()) <= 2
        };
        Kind::ALL.into_iter().find(is_near)
    };
    let all = all
        .unique_by(|own| (&own.kind, &own.name))
        .sorted_by_key(|own| meant(own).is_none())
        .collect_vec();
    let names = all.iter().map(|own| format!("{} {}", own.kind, own.name)).collect_vec();
    let message = format!(
        "the wave of {} orders nothing: Flux orders only HelmReleases and Kustomizations\n{}",
        count(all.len(), "object"),
        some_of(&names)
    );
    let help = match meant(all.first()?) {
        Some(kind) => format!("did you mean `kind: {kind}`, with an `apiVersion` of {}?", kind.group()),
        None => "put each wave in a folder with a Kustomization of its own, with `wait: true` and that wave".into(),
    };
    Some(Finding::new(Code::MisplacedWave, message, help).at(&all[0].site).made_of(names))
}
