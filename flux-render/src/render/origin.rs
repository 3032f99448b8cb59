//! Finding a built object in the file it came from. kustomize names the file, but not the line.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use krm_fn::{Fields, Node, NodeKey, Stream};

use crate::build::Built;
use crate::error::parse_yaml;
use crate::manifest::Header;
use crate::path;
use crate::site::Site;
use crate::tree::{File, Tree};

const MAX_NAME_LENGTH: usize = 253;

/// A manifest as its file has it, before any patch.
#[derive(Debug, Clone)]
pub struct Origin {
    /// The whole file.
    pub stream: Arc<Stream>,
    /// Its place among the file's items.
    pub position: usize,
    place: NodeKey,
}

impl Origin {
    /// The manifest itself.
    pub fn item(&self) -> Node<'_> {
        self.stream.node(self.place)
    }
}

struct Item {
    kind: String,
    namespace: String,
    site: Site,
    origin: Origin,
}

type ItemsByName = HashMap<String, Vec<Item>>;

pub(super) struct Origins<'a> {
    tree: &'a Tree,
    folder: &'a str,
    files: HashMap<&'a str, ItemsByName>,
}

impl<'a> Origins<'a> {
    pub(super) fn new(tree: &'a Tree, folder: &'a str) -> Self {
        Self { tree, folder, files: HashMap::new() }
    }

    /// Where `built` was written, as exactly as that can be told. `raw` is its parsed text.
    pub(super) fn find(&mut self, built: &Built, raw: Node<'_>) -> (Option<Origin>, Site) {
        let path = built.origin.as_ref().and_then(|origin| path::join(self.folder, origin));
        let Some(file) = path.and_then(|path| self.tree.file(&path)) else {
            return (None, Site::default());
        };
        let items = self.files.entry(&file.path).or_insert_with(|| index(file));
        match best_match(items, raw) {
            Some(item) => (Some(item.origin.clone()), item.site.clone()),
            None => (None, Site::in_file(&file.path)),
        }
    }
}

fn index(file: &File) -> ItemsByName {
    let mut items = ItemsByName::new();
    let Ok(stream) = file.text().and_then(|text| parse_yaml(text, &Fields::all())) else {
        return items;
    };
    let stream = Arc::new(stream);
    for (position, item) in stream.items().into_iter().enumerate() {
        let Header { kind, namespace, name, .. } = Header::of(item);
        // A quote shows a whole line, which in a Secret may hold its values.
        let name_node = item.at(&["metadata", "name"]).filter(|_| kind != "Secret");
        let site = name_node.map_or_else(|| Site::in_file(&file.path), Site::of);
        let origin = Origin { stream: Arc::clone(&stream), position, place: item.key() };
        let item = Item { kind: kind.into(), namespace: namespace.into(), site, origin };
        items.entry(name.to_owned()).or_default().push(item);
    }
    items
}

/// By name, which may have gained a prefix or a suffix, and then by namespace.
fn best_match<'a>(items: &'a ItemsByName, raw: Node<'_>) -> Option<&'a Item> {
    let Header { kind, namespace, name, .. } = Header::of(raw);
    let of_kind = |item: &&Item| item.kind == kind;
    let named = |name: &str| {
        items.get(name)?.iter().filter(of_kind).min_by_key(|item| item.namespace != namespace)
    };
    let only = || items.values().flatten().filter(of_kind).exactly_one().ok();
    let longest_part = || {
        let lengths = (1..=name.len().min(MAX_NAME_LENGTH)).rev();
        let spans =
            lengths.flat_map(|length| (0..=name.len() - length).map(move |at| at..at + length));
        spans.filter_map(|span| name.get(span)).find_map(named)
    };
    named(name).or_else(only).or_else(longest_part)
}
