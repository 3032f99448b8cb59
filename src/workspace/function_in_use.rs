//! Whether a repository has its waves written by the function, as it renders its manifests.

use flux_render::{Entry, File, KUSTOMIZATION_NAMES, Tree, path};
use krm_fn::{Fields, Node, Source, Stream};

use crate::config::Config;

/// It has if the config says how to run the function, or a kustomization file lists such a config.
pub(super) fn is_in_use(config: &Config, tree: &Tree) -> bool {
    let lists_a_config = |(name, entry): (&str, &Entry)| match entry {
        Entry::File(file) if KUSTOMIZATION_NAMES.contains(&path::name(name)) => {
            lists_a_config(file, tree)
        }
        _ => false,
    };
    config.names_the_function() || tree.entries_in("").any(lists_a_config)
}

fn lists_a_config(kustomization: &File, tree: &Tree) -> bool {
    let parse = |source: Source| Stream::parse(source, &Fields::all()).ok();
    let text = kustomization.text().ok().filter(|own| own.text().contains("transformers"));
    let Some(stream) = text.and_then(parse) else { return false };
    let listed = stream.documents().filter_map(|top| top.get("transformers")).flat_map(Node::items);
    listed.filter_map(Node::text).any(|listed| {
        let file =
            path::join(path::parent(&kustomization.path), listed).and_then(|own| tree.file(&own));
        // A config can also stand in the list itself.
        let source = file.map_or(Some(Source::new("", listed)), |file| file.text().ok());
        source.and_then(parse).is_some_and(|config| config.documents().any(is_our_config))
    })
}

fn is_our_config(document: Node<'_>) -> bool {
    let function = document.annotation("config.kubernetes.io/function");
    document.text_at(&["kind"]) == Some("SyncWaves")
        || function.is_some_and(|own| own.contains("syncwaves"))
}
