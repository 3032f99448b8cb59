//! A ResourceSet of flux-operator, with what it makes.

use std::sync::Arc;

use itertools::Itertools;

use super::resource::Resource;
use crate::build::Unread;
use crate::manifest::{Header, Id, Kind, Templated};

/// A ResourceSet, as far as its inputs are static and its templates plain.
#[derive(Debug)]
pub struct ResourceSet {
    /// The set itself.
    pub resource: Arc<Resource>,
    /// Each has the applier and the site of the set, and no origin.
    pub made: Vec<Arc<Resource>>,
    /// The releases and Kustomizations of which only the names could be worked out.
    pub(super) named: Vec<Id>,
    /// One for each kind that could not be worked out in full.
    pub(super) unread: Vec<Unread>,
}

impl ResourceSet {
    pub(super) fn of(resource: &Arc<Resource>) -> Option<Self> {
        let (mut made, mut named, mut kinds) = (Vec::new(), Vec::new(), Vec::new());
        for templated in Templated::all_of(resource.item())? {
            match templated {
                Templated::Whole(text) => {
                    made.extend(Resource::made_by(resource, &text).map(Arc::new))
                }
                Templated::Partial { api_version, kind, id } => {
                    let known = Kind::of(&api_version, &kind).zip(id.as_ref());
                    named.extend(
                        known.map(|(kind, (namespace, name))| Id::new(kind, namespace, name)),
                    );
                    kinds.push((Some(kind).filter(|kind| !kind.is_empty()), id.is_some()));
                }
            }
        }
        let Header { namespace, name, .. } = resource.header();
        let part = |(kind, has_names)| Unread::Template {
            resource_set: format!("{namespace}/{name}"),
            kind,
            has_names,
        };
        Some(Self {
            resource: Arc::clone(resource),
            // Of those that several inputs make alike, the operator keeps the first.
            made: made.into_iter().unique_by(ToString::to_string).collect(),
            named,
            unread: kinds.into_iter().unique().map(part).collect(),
        })
    }
}
