//! Getting the files of a chart: from the repository, from the cache or by a download.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::download::{Downloader, Memo};
use super::files::{ChartFiles, MAX_NESTING};
use super::location::{Location, Remote};
use super::{Cause, api_tests};
use crate::artifact::Snapshot;
use crate::build::Failure;
use crate::path;
use crate::render::MissingTool;
use crate::store::{Store, digest};
use crate::tree::Tree;

/// A chart whose files are available.
pub(super) struct Package {
    pub(super) facts: Facts,
    pub(super) is_downloaded: bool,
    content: Content,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Facts {
    pub(super) digest: String,
    pub(super) api_tests: BTreeSet<String>,
}

enum Content {
    Files(ChartFiles),
    Archive(Vec<u8>),
    /// It is in the cache, and is read only if the chart has to be rendered or searched.
    Stored(Remote),
}

/// Why a release has no render.
#[derive(Debug, Clone)]
pub(super) enum NoRender {
    /// Downloads are not allowed. If it `is_located`, one could be tried.
    NeedsDownload {
        is_located: bool,
    },
    NeedsTool(MissingTool),
    Failed(Failure),
}

impl From<Failure> for NoRender {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<Cause> for NoRender {
    fn from(cause: Cause) -> Self {
        Self::Failed(cause.into())
    }
}

pub(super) struct Packages {
    /// There is none unless downloads are allowed.
    downloader: Option<Downloader>,
    store: Option<Store>,
    remote: Memo<Remote, Result<Arc<Package>, NoRender>>,
}

impl Packages {
    pub(super) fn new(downloader: Option<Downloader>, store: Option<Store>) -> Self {
        Self { downloader, store, remote: Memo::default() }
    }

    pub(super) fn get(
        &self,
        location: &Location,
        snapshot: &Snapshot,
    ) -> Result<Arc<Package>, NoRender> {
        match location {
            Location::Remote(remote) => {
                self.remote.get(remote.clone(), || self.remote(remote).map(Arc::new))
            }
            Location::Here { artifact, path } => {
                let (files, is_downloaded) =
                    self.with_dependencies(&*snapshot.open(artifact)?, path, 0)?;
                let facts =
                    Facts { digest: files.digest(), api_tests: api_tests::in_chart(&files) };
                Ok(Arc::new(Package { facts, is_downloaded, content: Content::Files(files) }))
            }
        }
    }

    pub(super) fn files(&self, package: &Package) -> Result<ChartFiles, Failure> {
        Ok(match &package.content {
            Content::Files(files) => files.clone(),
            Content::Archive(archive) => ChartFiles::of_archive(archive)?,
            Content::Stored(remote) => {
                let stored =
                    self.store.as_ref().and_then(|store| store.load_bytes(&package.facts.digest));
                let again =
                    || self.downloader.as_ref().map(|downloader| downloader.archive(remote));
                ChartFiles::of_archive(
                    &stored.map(Ok).or_else(again).ok_or(
                        "its archive is no longer in the cache; run again with `--charts`",
                    )??,
                )?
            }
        })
    }

    fn remote(&self, remote: &Remote) -> Result<Package, NoRender> {
        let downloader =
            self.downloader.as_ref().ok_or(NoRender::NeedsDownload { is_located: true })?;
        let (key, store) = (digest([format!("{remote:?}").as_bytes()]), self.store.as_ref());
        if let Some(facts) = store.filter(|_| remote.is_pinned()).and_then(|store| store.load(&key))
        {
            return Ok(Package {
                facts,
                is_downloaded: true,
                content: Content::Stored(remote.clone()),
            });
        }
        if matches!(remote, Remote::Git { .. }) && which::which_global("git").is_err() {
            return Err(NoRender::NeedsTool(MissingTool::Git));
        }
        let archive = downloader.archive(remote)?;
        let files = ChartFiles::of_archive(&archive)?;
        let facts = Facts { digest: files.digest(), api_tests: api_tests::in_chart(&files) };
        if let Some(store) = store.filter(|_| remote.is_pinned()) {
            store.keep_bytes(&facts.digest, &archive);
            store.keep(&key, &facts);
        }
        Ok(Package { facts, is_downloaded: true, content: Content::Archive(archive) })
    }

    /// Adds the dependencies to a chart in the repository, as source-controller does. Also says
    /// whether any was downloaded.
    fn with_dependencies(
        &self,
        tree: &Tree,
        place: &str,
        nesting: usize,
    ) -> Result<(ChartFiles, bool), NoRender> {
        if nesting > MAX_NESTING {
            return Err(
                format!("its dependencies nest over the limit of {MAX_NESTING} levels").into()
            );
        }
        let (mut files, mut has_downloads) = (ChartFiles::in_tree(tree, place)?, false);
        for dependency in files.missing_dependencies() {
            let (subchart, is_downloaded) = match dependency.repository.strip_prefix("file://") {
                Some(folder) => self.with_dependencies(
                    tree,
                    &path::within("", &path::child(place, folder)),
                    nesting + 1,
                )?,
                None => {
                    let remote = Remote::in_repository(
                        &dependency.repository,
                        &dependency.name,
                        &dependency.version,
                        false,
                    )?;
                    let package =
                        self.remote.get(remote.clone(), || self.remote(&remote).map(Arc::new))?;
                    (self.files(&package)?, true)
                }
            };
            files.add_subchart(subchart)?;
            has_downloads |= is_downloaded;
        }
        Ok((files, has_downloads))
    }
}
