//! `syncwaves why`.

use std::io::Write;

use clap::Args;
use itertools::Itertools;

use super::Verdict;
use super::input::{Input, plans_of};
use crate::config::Selector;
use crate::error::{Error, Result};
use crate::flux::Id;
use crate::report::why;
use crate::words::did_you_mean;

#[derive(Args)]
pub(super) struct Why {
    /// [Kind/][namespace/]name
    object: Selector,
    #[command(flatten)]
    input: Input,
}

impl Why {
    pub(super) fn run(self, out: &mut dyn Write) -> Result<Verdict> {
        let survey = self.input.survey()?;
        let plans = plans_of(&survey)?;
        let plans = survey.shown(&plans).into_iter();
        let nodes =
            plans.flat_map(|plan| plan.nodes.all().map(move |node| (plan, node))).collect_vec();
        // A release and its Kustomization often share a name; with no kind given, both are of interest.
        let wanted = |id: &Id| {
            self.object.matches(id)
                || !self.object.names_kind
                    && self.object.matches(&Id { kind: id.kind.other(), ..id.clone() })
        };
        let matches = nodes.iter().filter(|(plan, node)| wanted(plan.id(*node))).collect_vec();
        if matches.is_empty() {
            let known = nodes.iter().map(|(plan, node)| Selector::from(plan.id(*node)).text);
            let names =
                known.chain(nodes.iter().map(|(plan, node)| plan.id(*node).name.to_string()));
            return Err(Error::new(
                format!("`{}` was not found", self.object.text),
                did_you_mean(&self.object.text, names),
            ));
        }
        for (position, (plan, node)) in matches.into_iter().enumerate() {
            write!(out, "{}", if position == 0 { "" } else { "\n---\n\n" })?;
            why::write(out, &survey.config, plan, *node)?;
        }
        Ok(Verdict::Fine)
    }
}
