//! Something that looks like an annotation of ours, and has no effect.

use super::flaws;
use super::prelude::*;
use crate::model::Flaw;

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
