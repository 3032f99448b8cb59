//! The KRM function: a stream in, and the same stream with its `dependsOn` lists out.

use krm_fn::{EditError, Editor, ListItem, Node, Stream};
use rayon::prelude::*;

use crate::check;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::finding::{Code, Finding, Site};
use crate::flux::{self, Cluster, ManifestId};
use crate::plan::{Edge, Plan, Spelling, plan};
use crate::report::results;

pub(crate) struct Outcome<'a> {
    pub(crate) findings: Vec<Finding>,
    /// After an error, only a `ResourceList` is given back: unchanged, to carry the results.
    pub(crate) output: Option<Editor<'a>>,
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
    let mut editor = Editor::new(stream);
    for plan in plan(&config, &clusters[..usize::from(is_configured)], &mut findings) {
        findings.extend(check::lists(&plan));
        let (edits, refusals) = edit_all(stream, &plan, &items, &config.wave_keys());
        editor = edits;
        findings.extend(refusals);
    }

    let findings = config.judge(findings);
    let failed = findings.iter().any(Finding::is_error);
    let mut output =
        if failed { stream.resource_list().map(|_| Editor::new(stream)) } else { Some(editor) };
    if let Some(editor) = output.as_mut().filter(|_| !findings.is_empty()) {
        let items = clusters[0].objects.iter().map(|object| &object.id).zip(items).collect();
        let refused =
            |error: EditError| Error::new(format!("cannot add `results`: {error}"), error.help);
        editor.add_results(&results::of(&findings, &items)).map_err(refused)?;
    }
    Ok(Outcome { findings, output })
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
    wave_keys: &[String],
) -> (Editor<'a>, Vec<Finding>) {
    let nothing = || (Editor::new(stream), Vec::new());
    let edit_next = |(mut editor, mut findings): (_, Vec<_>),
                     (index, &item): (usize, &Node<'a>)| {
        let manifest = ManifestId(index);
        if let Err(error) = edit(&mut editor, plan, manifest, item, wave_keys) {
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

fn edit<'a>(
    editor: &mut Editor<'a>,
    plan: &Plan<'_>,
    manifest: ManifestId,
    item: Node<'a>,
    wave_keys: &[String],
) -> Result<(), EditError> {
    flux::quote_waves(editor, item, wave_keys)?;
    if !plan.changes(manifest) {
        return Ok(());
    }
    let object = &plan.cluster[manifest];
    let entry = |edge: &Edge| match edge.spell(object, &object.id, plan.id(edge.to)) {
        Spelling::Kept(entry) => ListItem::Kept(entry.position()),
        Spelling::New(value) => ListItem::New(value),
    };
    editor.set_list(item, &["spec", "dependsOn"], plan.list(manifest).iter().map(entry).collect())
}
