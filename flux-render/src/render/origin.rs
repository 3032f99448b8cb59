//! Finding a built object in the file it came from.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use krm_fn::{Node, NodeKey, Stream};
use rayon::prelude::*;

use crate::build::Built;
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

/// The manifests of the files that one build's objects came from.
pub(super) struct Origins<'a>(HashMap<&'a str, (&'a File, Vec<Manifest>)>);

impl<'a> Origins<'a> {
    /// `folder` is the one that was built.
    pub(super) fn of(
        objects: impl IntoIterator<Item = &'a Built>,
        tree: &'a Tree,
        folder: &str,
    ) -> Self {
        let read = |origin: &'a str| {
            let file = tree.file(&path::join(folder, origin)?)?;
            Some((origin, (file, manifests_in(file))))
        };
        let origins = objects.into_iter().filter_map(|built| built.origin.as_deref()).unique();
        Self(origins.collect_vec().into_par_iter().with_min_len(16).filter_map(read).collect())
    }

    /// Where `built` was written, as exactly as the builder could tell.
    pub(super) fn find(&self, built: &Built) -> (Option<Origin>, Site) {
        let Some((file, manifests)) = built.origin.as_deref().and_then(|own| self.0.get(own))
        else {
            return (None, Site::default());
        };
        match built.position.and_then(|position| manifests.get(position)) {
            Some(manifest) => (Some(manifest.origin.clone()), manifest.site.clone()),
            None => (None, Site::in_file(&file.path)),
        }
    }
}

fn manifests_in(file: &File) -> Vec<Manifest> {
    let Ok(stream) = file.parsed() else { return Vec::new() };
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
