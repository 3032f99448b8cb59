//! The KRM function: a stream in, and the same stream with its `dependsOn` lists out.

use std::fmt::Display;

use krm_fn::{EditError, Editor, FunctionResult, ListItem, Node, Source, Stream};
use rayon::prelude::*;

use crate::check;
use crate::config::Config;
use crate::error::{Error, Result, parse_yaml};
use crate::finding::{Code, Finding, Site};
use crate::flux::{self, Cluster, Condition, ManifestId, Object};
use crate::plan::{Edge, Plan, Spelling, plan};
use crate::report::results;

pub(crate) struct Outcome<'a> {
    pub(crate) findings: Vec<Finding>,
    /// After an error, only a `ResourceList` is given back: unchanged, to carry the results.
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
    let (config, mut findings) = match config {
        Ok(config) => (config, Vec::new()),
        Err(Error::Findings(findings)) => (Config::default(), findings),
        Err(other) => return Err(other),
    };
    let is_configured = findings.is_empty();
    let (cluster, items) = flux::read_stream(stream, &config.wave_keys(), &mut findings)?;
    let clusters: [Cluster; 1] = [cluster];
    let plan = plan(&config, &clusters[..usize::from(is_configured)], &mut findings).pop();
    let mut editor = Editor::new(stream);
    let mut ungated = None;
    if let Some(plan) = &plan {
        findings.extend(check::lists(&config, plan));
        let wave_keys = config.wave_keys();
        let (edits, refusals) = edit_all(stream, plan, &items, |editor, manifest, item| {
            flux::quote_waves(editor, item, &wave_keys)?;
            set_list(editor, plan, manifest, item)
        });
        editor = edits;
        if refusals.is_empty() && plan.all_edges().any(|(_, object, edge)| needs_gate(object, edge))
        {
            let source = Source::new(stream.source().name(), editor.to_string());
            ungated = Some((plan, parse_yaml(source, &flux::fields())?));
        }
        findings.extend(refusals);
    }

    // Edits cannot nest, so the gates take a second pass, over the lists as the first left them.
    let gated = ungated.as_ref().map(|(plan, stream)| {
        let mut items = stream.items();
        items.retain(|item| flux::is_object(*item));
        let (editor, refusals) = edit_all(stream, plan, &items, |editor, manifest, item| {
            set_gates(editor, plan, manifest, item)
        });
        findings.extend(refusals);
        editor
    });

    let findings = config.judge(findings);
    let results = || {
        let ids = clusters[0].objects.iter().map(|object| &object.id);
        results::of(&findings, &ids.zip(items).collect())
    };
    let results = if findings.is_empty() { Vec::new() } else { results() };
    let output: Option<Box<dyn Display>> = match gated {
        _ if findings.iter().any(Finding::is_error) => match stream.resource_list() {
            Some(_) => Some(Box::new(with_results(Editor::new(stream), &results)?)),
            None => None,
        },
        Some(gated) => Some(Box::new(with_results(gated, &results)?.to_string())),
        None => Some(Box::new(with_results(editor, &results)?)),
    };
    Ok(Outcome { findings, output })
}

fn with_results<'a>(mut editor: Editor<'a>, results: &[FunctionResult]) -> Result<Editor<'a>> {
    if !results.is_empty() {
        let refused =
            |error: EditError| Error::new(format!("cannot add `results`: {error}"), error.help);
        editor.add_results(results).map_err(refused)?;
    }
    Ok(editor)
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
    plan: &Plan<'_>,
    items: &[Node<'a>],
    edit: impl Fn(&mut Editor<'a>, ManifestId, Node<'a>) -> Result<(), EditError> + Sync,
) -> (Editor<'a>, Vec<Finding>) {
    let nothing = || (Editor::new(stream), Vec::new());
    let edit_next = |(mut editor, mut findings): (_, Vec<_>),
                     (index, &item): (usize, &Node<'a>)| {
        let manifest = ManifestId(index);
        if let Err(error) = edit(&mut editor, manifest, item) {
            let object = &plan.cluster[manifest];
            let site = Site::new(stream.source(), error.span.clone())
                .copied_from(item.origin().map(Into::into));
            findings.push(
                Finding::new(
                    Code::InvalidObject,
                    format!("cannot edit {}: {error}", object.id),
                    error.help,
                )
                .on(object)
                .at(&site),
            );
        }
        (editor, findings)
    };
    let edited = items.par_iter().enumerate().with_min_len(256).fold(nothing, edit_next);
    edited.reduce(nothing, |(editor, findings), (other, more)| {
        (editor.join(other), [findings, more].concat())
    })
}

/// Puts the entries in their places. New ones are plain, and the others keep their `readyExpr`.
fn set_list<'a>(
    editor: &mut Editor<'a>,
    plan: &Plan<'_>,
    manifest: ManifestId,
    item: Node<'a>,
) -> Result<(), EditError> {
    if !plan.changes(manifest) {
        return Ok(());
    }
    let object = &plan.cluster[manifest];
    let entry = |edge: &Edge| {
        let plain = Edge { condition: Condition::Ready, ..*edge };
        match plain.spell(object, &object.id, plan.id(edge.to)) {
            Spelling::Kept(entry) | Spelling::Regated(entry, _) => ListItem::Kept(entry.position()),
            Spelling::New(value) => ListItem::New(value),
        }
    };
    editor.set_list(item, &["spec", "dependsOn"], plan.list(manifest).iter().map(entry).collect())
}

/// Whether [`set_list`] leaves an entry with another condition than its edge has.
fn needs_gate(object: &Object, edge: Edge) -> bool {
    edge.condition != edge.written_entry(object).map_or(Condition::Ready, |entry| entry.condition())
}

/// New entries get their gate like old ones, so the text is the same whichever run added them.
fn set_gates<'a>(
    editor: &mut Editor<'a>,
    plan: &Plan<'_>,
    manifest: ManifestId,
    item: Node<'a>,
) -> Result<(), EditError> {
    let entries = item.at(&["spec", "dependsOn"]).into_iter().flat_map(Node::items);
    for (entry, edge) in entries.zip(plan.list(manifest).iter()) {
        match edge.condition.ready_expr() {
            _ if !needs_gate(&plan.cluster[manifest], *edge) => {}
            Some(expression) => editor.set(entry, &["readyExpr"], expression.into())?,
            None => editor.remove(entry, &["readyExpr"])?,
        }
    }
    Ok(())
}
