//! The KRM function: a stream in, and the same stream with its `dependsOn` lists out.

use std::collections::HashMap;
use std::fmt::Display;

use flux_render::parse_yaml;
use krm_fn::{EditError, Editor, FunctionResult, ListItem, Node, Source, Stream};
use rayon::prelude::*;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::finding::{Finding, Scope};
use crate::model::{self, Condition, Id, ManifestId, Object, Site};
use crate::order::{Order, Spelling, Wait};
use crate::output::results;
use crate::plan::plan;
use crate::rules::{self, Evidence, invalid_object};

pub(crate) struct Outcome<'a> {
    pub(crate) findings: Vec<Finding>,
    /// See [`Stream::answer`].
    pub(crate) output: Option<Box<dyn Display + 'a>>,
}

/// `configure` is given the `functionConfig`, if there is one.
pub(crate) fn apply<'a>(
    stream: &'a Stream,
    configure: impl FnOnce(Option<Node<'a>>) -> Result<Config>,
) -> Result<Outcome<'a>> {
    require_manifests(stream)?;
    let config = configure(stream.function_config())
        .and_then(|mut config| config.add_config_map(stream.items()).map(|()| config));
    let config = match config {
        Ok(config) => config,
        Err(Error::Findings(findings)) => {
            let results = results::of(&findings, &HashMap::new());
            let output = answer(stream, Editor::new(stream), &results)?.map(boxed);
            return Ok(Outcome { findings, output });
        }
        Err(other) => return Err(other),
    };
    let wave_keys = config.wave_keys();
    let (cluster, items) = model::read_stream(stream, &wave_keys)?;
    let clusters = [cluster];
    let plans = plan(&config, &clusters);
    let order = &plans[0].order;
    let mut findings = rules::check(&Evidence::new(&config, &plans, None), Scope::Function);
    let (editor, mut refusals) = edit_all(stream, order, &items, |editor, manifest, item| {
        model::quote_waves(editor, item, &wave_keys)?;
        set_list(editor, order, manifest, item)
    });

    // An editor cannot change text that it has just written, so `readyExpr` needs a second pass.
    let has_gates = refusals.is_empty()
        && order.all_dependencies().any(|(_, object, wait)| needs_gate(object, wait));
    let ungated = has_gates.then(|| Source::new(stream.source().name(), editor.to_string()));
    let ungated = ungated.map(|source| parse_yaml(source, &model::fields())).transpose()?;
    let gated = ungated.as_ref().map(|stream| {
        let mut items = stream.items();
        items.retain(|item| Id::of(*item).is_some());
        let editor;
        (editor, refusals) = edit_all(stream, order, &items, |editor, manifest, item| {
            set_gates(editor, order, manifest, item)
        });
        editor
    });

    findings.append(&mut refusals);
    let findings = config.to_report(findings);
    let ids = order.cluster.objects.iter().map(|object| &object.id);
    let results = if findings.is_empty() {
        Vec::new()
    } else {
        results::of(&findings, &ids.zip(items).collect())
    };
    let output = match gated {
        // The text of the second pass does not outlive this function.
        Some(gated) => answer(stream, gated, &results)?.map(|output| boxed(output.to_string())),
        None => answer(stream, editor, &results)?.map(boxed),
    };
    Ok(Outcome { findings, output })
}

fn answer<'a>(
    input: &'a Stream,
    edited: Editor<'a>,
    results: &[FunctionResult],
) -> Result<Option<Editor<'a>>> {
    let answer = input.answer(edited, results);
    answer.map_err(|error| Error::new(format!("cannot write the output: {error}"), error.help))
}

fn boxed<'a>(output: impl Display + 'a) -> Box<dyn Display + 'a> {
    Box::new(output)
}

/// To a runner, an empty answer means that every resource is to be deleted.
fn require_manifests(stream: &Stream) -> Result<()> {
    fn identity(item: Node<'_>) -> [Option<&str>; 2] {
        [item.text_at(&["kind"]), item.text_at(&["metadata", "name"])]
    }
    let config = stream.function_config().map(identity);
    let is_config = |item: &Node<'_>| {
        item.text_at(&["kind"]) == Some("SyncWaves") || config == Some(identity(*item))
    };
    if stream.items().iter().all(is_config) {
        let help = "syncwaves edits manifests: list it under `transformers:`, not `generators:`, or check the command that feeds it";
        return Err(Error::new("the input holds no manifests", help));
    }
    Ok(())
}

/// The edits of all items, and a finding for each that cannot be made.
fn edit_all<'a>(
    stream: &'a Stream,
    order: &Order<'_>,
    items: &[Node<'a>],
    edit: impl Fn(&mut Editor<'a>, ManifestId, Node<'a>) -> Result<(), EditError> + Sync,
) -> (Editor<'a>, Vec<Finding>) {
    let nothing = || (Editor::new(stream), Vec::new());
    let edit_next = |(mut editor, mut findings): (_, Vec<_>),
                     (index, &item): (usize, &Node<'a>)| {
        let manifest = ManifestId(index);
        if let Err(error) = edit(&mut editor, manifest, item) {
            let object = &order.cluster[manifest];
            let site = Site::new(stream.source(), error.span.clone())
                .copied_from(item.origin().map(Into::into));
            findings.push(invalid_object::cannot_edit(object, &error, &site));
        }
        (editor, findings)
    };
    let edited = items.par_iter().enumerate().with_min_len(256).fold(nothing, edit_next);
    edited.reduce(nothing, |(editor, findings), (other, more)| {
        (editor.join(other), [findings, more].concat())
    })
}

/// Writes `dependsOn`. A new dependency has no `readyExpr` yet, and an old one keeps its own.
fn set_list<'a>(
    editor: &mut Editor<'a>,
    order: &Order<'_>,
    manifest: ManifestId,
    item: Node<'a>,
) -> Result<(), EditError> {
    if !order.changes(manifest) {
        return Ok(());
    }
    let object = &order.cluster[manifest];
    let list_item = |wait: &Wait| {
        let plain = Wait { condition: Condition::Ready, ..wait.clone() };
        match plain.spell(object, &object.id, order.id(wait.to)) {
            Spelling::Kept(old) | Spelling::Regated(old, _) => ListItem::Kept(old.position()),
            Spelling::New(value) => ListItem::New(value),
        }
    };
    editor.set_list(
        item,
        &["spec", "dependsOn"],
        order.list(manifest).iter().map(list_item).collect(),
    )
}

/// Whether the `readyExpr` of a dependency still has to change after [`set_list`].
fn needs_gate(object: &Object, wait: &Wait) -> bool {
    wait.condition
        != wait.written_dependency(object).map_or(Condition::Ready, |old| old.condition())
}

/// Sets `readyExpr` in the same way on new and old dependencies, so that the text does not depend
/// on which run added them.
fn set_gates<'a>(
    editor: &mut Editor<'a>,
    order: &Order<'_>,
    manifest: ManifestId,
    item: Node<'a>,
) -> Result<(), EditError> {
    let dependencies = item.at(&["spec", "dependsOn"]).into_iter().flat_map(Node::items);
    for (dependency, wait) in dependencies.zip(order.list(manifest).iter()) {
        match wait.condition.ready_expr(order.cluster[manifest].id.kind) {
            _ if !needs_gate(&order.cluster[manifest], wait) => {}
            Some(expression) => editor.set(dependency, &["readyExpr"], expression.into())?,
            None => editor.remove(dependency, &["readyExpr"])?,
        }
    }
    Ok(())
}
