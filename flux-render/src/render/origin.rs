//! Finding a built object in the file it came from.

use std::collections::HashMap;
use std::sync::Arc;

use krm_fn::{Fields, Node, NodeKey, Stream};

use crate::build::Built;
use crate::error::parse_yaml;
use crate::manifest::Header;
use crate::path;
use crate::site::Site;
use crate::tree::{File, Tree};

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

struct Manifest {
    site: Site,
    origin: Origin,
}

pub(super) struct Origins<'a> {
    tree: &'a Tree,
    folder: &'a str,
    files: HashMap<&'a str, Vec<Manifest>>,
}

impl<'a> Origins<'a> {
    pub(super) fn new(tree: &'a Tree, folder: &'a str) -> Self {
        Self { tree, folder, files: HashMap::new() }
    }

    /// Where `built` was written, as exactly as the builder could tell.
    pub(super) fn find(&mut self, built: &Built) -> (Option<Origin>, Site) {
        let path = built.origin.as_ref().and_then(|origin| path::join(self.folder, origin));
        let Some(file) = path.and_then(|path| self.tree.file(&path)) else {
            return (None, Site::default());
        };
        let manifests = self.files.entry(&file.path).or_insert_with(|| manifests_in(file));
        match built.position.and_then(|position| manifests.get(position)) {
            Some(manifest) => (Some(manifest.origin.clone()), manifest.site.clone()),
            None => (None, Site::in_file(&file.path)),
        }
    }
}

fn manifests_in(file: &File) -> Vec<Manifest> {
    let Ok(stream) = file.text().and_then(|text| parse_yaml(text, &Fields::all())) else {
        return Vec::new();
    };
    let stream = Arc::new(stream);
    let manifest = |(position, item): (usize, Node<'_>)| {
        // A quote shows a whole line, which in a Secret may hold its values.
        let name = item.at(&["metadata", "name"]).filter(|_| Header::of(item).kind != "Secret");
        Manifest {
            site: name.map_or_else(|| Site::in_file(&file.path), Site::of),
            origin: Origin { stream: Arc::clone(&stream), position, place: item.key() },
        }
    };
    stream.items().into_iter().enumerate().map(manifest).collect()
}
