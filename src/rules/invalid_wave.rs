//! An annotation of ours whose value means nothing.

use super::flaws;
use super::prelude::*;
use crate::model::{BLOCKING, Flaw, GROUP};

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    flaws::findings(order, Code::InvalidWave, |id, flaw| {
        Some(match flaw {
            Flaw::WaveIsNoNumber { text, .. } if text.contains("${") => (
                format!("the wave of {id} is the variable `{text}`"),
                "write the number itself: syncwaves reads the wave before Flux substitutes variables".into(),
            ),
            Flaw::WaveIsNoNumber { key, text } => {
                let reason = match text.as_str() {
                    "" => "it is empty".to_owned(),
                    _ => format!("`{text}` is not a whole number"),
                };
                let help = format!("write a whole number, such as `{key}: \"3\"`");
                (format!("the wave of {id} is invalid: {reason}"), help)
            }
            Flaw::GroupIsEmpty => {
                (format!("`{GROUP}` of {id} names no group"), "name one, or remove it".into())
            }
            Flaw::BlockingIsNoBoolean(text) => {
                (format!("`{BLOCKING}` of {id} is `{text}`"), "write \"true\" or \"false\"".into())
            }
            _ => return None,
        })
    })
}
