//! `syncwaves why`.

use std::io::Write;

use clap::Args;
use itertools::Itertools;

use super::ending::Exit;
use super::input::{InputOptions, plans_of};
use crate::config::Selector;
use crate::error::{Error, Result};
use crate::model::Id;
use crate::output::why;
use crate::view::PlanView;
use crate::words::did_you_mean;

#[derive(Args)]
pub(super) struct WhyCommand {
    /// [Kind/][namespace/]name
    object: Selector,
    #[command(flatten)]
    input: InputOptions,
}

impl WhyCommand {
    pub(super) fn run(self, out: &mut dyn Write) -> Result<Exit> {
        let workspace = self.input.workspace()?;
        let plan = PlanView::of(workspace.shown(&plans_of(&workspace)?));
        let objects = || plan.objects.iter().chain(&plan.absent);
        // A release and its Kustomization often share a name; with no kind given, both are of interest.
        let wanted = |id: &Id| {
            self.object.matches(id)
                || !self.object.names_kind
                    && self.object.matches(&Id { kind: id.kind.other(), ..id.clone() })
        };
        let turn_of = |cluster| plan.clusters.iter().position(|view| view.name == cluster);
        let matches = objects().filter(|object| wanted(&object.id));
        let matches = matches
            .sorted_by_key(|object| (turn_of(object.cluster.clone()), object.id.clone()))
            .collect_vec();
        if matches.is_empty() {
            let known = objects().map(|object| Selector::from(&object.id).text);
            let names = known.chain(objects().map(|object| object.id.name.to_string()));
            return Err(Error::new(
                format!("`{}` was not found", self.object.text),
                did_you_mean(&self.object.text, names),
            ));
        }
        for (position, object) in matches.into_iter().enumerate() {
            write!(out, "{}", if position == 0 { "" } else { "\n---\n\n" })?;
            why::write(out, &plan, object)?;
        }
        Ok(Exit::Fine)
    }
}
