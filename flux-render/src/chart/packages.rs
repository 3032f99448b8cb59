//! Getting the files of a chart: from the repository, from the cache or by a download.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Cause;
use super::api_tests::ApiTests;
use super::assembly::{ValuesFiles, add_dependencies, local_folder};
use super::download::{Downloader, Memo, file_in_git};
use super::files::ChartFiles;
use super::location::{Location, Remote};
use crate::artifact::Snapshot;
use crate::build::{Failure, Fault};
use crate::path;
use crate::render::MissingTool;
use crate::store::{Store, digest};

/// A chart whose files are available.
pub(super) struct Package {
    pub(super) facts: Facts,
    pub(super) is_downloaded: bool,
    content: Content,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Facts {
    pub(super) digest: String,
    pub(super) api_tests: ApiTests,
}

impl Facts {
    fn of(files: &ChartFiles) -> Self {
        Self { digest: files.digest(), api_tests: ApiTests::in_chart(files) }
    }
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

    /// The chart as source-controller hands it to a release. In a Git source, the paths of
    /// `values_files` start at its top, and otherwise in the chart.
    pub(super) fn get(
        &self,
        location: &Location,
        values_files: &ValuesFiles,
        snapshot: &Snapshot,
    ) -> Result<Arc<Package>, NoRender> {
        let (files, is_downloaded) = match location {
            Location::Here { artifact, path } => {
                let tree = snapshot.open(artifact)?;
                let chart_at = |place: &str| Ok(ChartFiles::in_tree(&tree, place)?);
                let (mut files, is_downloaded) = match tree.file(path) {
                    Some(_archive) => (chart_at(path)?, false),
                    None => self.with_dependencies(path, chart_at)?,
                };
                values_files.apply(&mut files, |_, file| {
                    let bytes = tree.file(file).map(|file| file.bytes()).transpose();
                    Ok(bytes.map_err(|error| error.to_string())?)
                })?;
                (files, is_downloaded)
            }
            Location::Remote(Remote::Git { url, revision, path, is_pinned }) => {
                let (mut files, _) = self.with_dependencies(path, |place| {
                    let (url, revision) = (url.clone(), revision.clone());
                    self.downloaded(&Remote::Git {
                        url,
                        revision,
                        path: place.into(),
                        is_pinned: *is_pinned,
                    })
                })?;
                values_files.apply(&mut files, |chart, file| match path::below(path, file) {
                    Some(inside) => Ok(chart.by_path.get(inside).cloned()),
                    None => Ok(file_in_git(url, revision, file)?),
                })?;
                (files, true)
            }
            Location::Remote(remote) if values_files.is_empty() => return self.package(remote),
            Location::Remote(remote) => {
                let mut files = self.downloaded(remote)?;
                values_files
                    .apply(&mut files, |chart, file| Ok(chart.by_path.get(file).cloned()))?;
                (files, true)
            }
        };
        Ok(Arc::new(Package {
            facts: Facts::of(&files),
            is_downloaded,
            content: Content::Files(files),
        }))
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

    fn downloaded(&self, remote: &Remote) -> Result<ChartFiles, NoRender> {
        Ok(self.files(&*self.package(remote)?)?)
    }

    fn package(&self, remote: &Remote) -> Result<Arc<Package>, NoRender> {
        self.remote.get(remote.clone(), || self.download(remote).map(Arc::new))
    }

    fn download(&self, remote: &Remote) -> Result<Package, NoRender> {
        let downloader =
            self.downloader.as_ref().ok_or(NoRender::NeedsDownload { is_located: true })?;
        // A tag seldom moves, so its last chart will do while the registry does not answer.
        let is_a_tag = matches!(remote, Remote::Artifact { versions, .. } if versions.is_empty());
        let store = self.store.as_ref().filter(|_| remote.is_pinned() || is_a_tag);
        let key = digest([format!("{remote:?}").as_bytes()]);
        let stored = || {
            let content = Content::Stored(remote.clone());
            Some(Package { facts: store?.load(&key)?, is_downloaded: true, content })
        };
        if let Some(package) = remote.is_pinned().then(stored).flatten() {
            return Ok(package);
        }
        if matches!(remote, Remote::Git { .. }) && which::which_global("git").is_err() {
            return Err(NoRender::NeedsTool(MissingTool::Git));
        }
        let archive = match downloader.archive(remote) {
            Err(failure) if failure.fault != Fault::Tool => return Ok(stored().ok_or(failure)?),
            outcome => outcome?,
        };
        let facts = Facts::of(&ChartFiles::of_archive(&archive)?);
        if let Some(store) = store {
            store.keep_bytes(&facts.digest, &archive);
            store.keep(&key, &facts);
        }
        Ok(Package { facts, is_downloaded: true, content: Content::Archive(archive) })
    }

    /// The chart in the folder `place` of a source. Also says whether a dependency came from elsewhere.
    fn with_dependencies(
        &self,
        place: &str,
        chart_at: impl Fn(&str) -> Result<ChartFiles, NoRender>,
    ) -> Result<(ChartFiles, bool), NoRender> {
        let (mut files, mut has_downloads) = (chart_at(place)?, false);
        add_dependencies(&mut files, |wanted| match local_folder(wanted) {
            Some(folder) => chart_at(&path::within("", &path::child(place, &folder))),
            None => {
                has_downloads = true;
                self.downloaded(&Remote::in_repository(
                    &wanted.repository,
                    &wanted.name,
                    &wanted.version,
                    false,
                )?)
            }
        })?;
        Ok((files, has_downloads))
    }
}
