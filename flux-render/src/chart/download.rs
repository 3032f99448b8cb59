//! Fetching the archive of a chart with `helm` or `git`, and so with the user's own credentials.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use krm_fn::{Fields, Source, Stream, Value};
use tempfile::TempDir;

use super::location::Remote;
use super::{tags, tool};
use crate::build::{Failure, Fault};
use crate::program::{self, Limits};
use crate::scratch;

const MAX_ARCHIVE: u64 = 100 << 20;

/// Results by key, each worked out once however many threads ask for it.
pub(super) struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: std::hash::Hash + Eq, V: Clone> Memo<K, V> {
    pub(super) fn get(&self, key: K, work: impl FnOnce() -> V) -> V {
        let cell = Arc::clone(
            self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default(),
        );
        cell.get_or_init(work).clone()
    }
}

pub(super) struct Downloader {
    helm: PathBuf,
    /// For each Helm repository, a folder with its entry and its index.
    indexes: Memo<String, Result<Arc<TempDir>, Failure>>,
    users_repositories: OnceLock<Vec<Value>>,
}

impl Downloader {
    pub(super) fn new(helm: PathBuf) -> Self {
        Self { helm, indexes: Memo::default(), users_repositories: OnceLock::new() }
    }

    pub(super) fn archive(&self, remote: &Remote) -> Result<Vec<u8>, Failure> {
        let scratch = scratch::folder().map_err(Failure::of_scratch)?;
        let folder = scratch.path();
        let versions = |range: &str| (!range.is_empty()).then(|| format!("--version={range}"));
        let from_registry = |reference: &str, range: &str, is_plain_http: bool| {
            let flags =
                versions(range).into_iter().chain(is_plain_http.then(|| "--plain-http".into()));
            self.pull(reference, flags, folder, folder)
        };
        match remote {
            Remote::Repository { url, name, version } => {
                let index = self.indexes.get(url.clone(), || self.index_of(url))?;
                self.pull(&format!("source/{name}"), versions(version), folder, index.path())?;
            }
            Remote::Registry { reference, versions: range, is_plain_http } => {
                from_registry(reference, range, *is_plain_http)?;
            }
            Remote::Artifact { reference, versions: range, filter, is_plain_http } => {
                let listed =
                    (!range.is_empty()).then(|| tags::list(reference, *is_plain_http, folder));
                match listed {
                    Some(Some(all)) => {
                        let tag = tags::pick(&all, range, filter)?;
                        from_registry(&format!("{reference}:{tag}"), "", *is_plain_http)?;
                    }
                    Some(None) if !filter.is_empty() => {
                        return Err("its `semverFilter` cannot be followed, since `curl` is missing or cannot list the tags without a login".into());
                    }
                    _ => from_registry(reference, range, *is_plain_http)?,
                }
            }
            Remote::Git { url, revision, path, .. } => {
                let tree = format!("FETCH_HEAD:{path}");
                fetch(url, revision, folder)?;
                git(
                    &["archive", "--format=tgz", "--prefix=chart/", "--output=chart.tgz", &tree],
                    folder,
                )?;
            }
        }
        let mut files =
            fs_err::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let archive = files.find(|file| file.extension().is_some_and(|end| end == "tgz"));
        let archive = archive.ok_or("the download gave no archive")?;
        if archive.metadata().is_ok_and(|metadata| metadata.len() > MAX_ARCHIVE) {
            return Err(
                format!("its archive is over the limit of {} MiB", MAX_ARCHIVE >> 20).into()
            );
        }
        fs_err::read(archive).map_err(Failure::of_scratch)
    }

    fn pull(
        &self,
        chart: &str,
        flags: impl IntoIterator<Item = String>,
        folder: &Path,
        settings: &Path,
    ) -> Result<(), Failure> {
        let arguments =
            ["pull".to_owned()].into_iter().chain(flags).chain(["--".into(), chart.into()]);
        self.helm(arguments, folder, settings)
    }

    /// Runs Helm without touching the user's own list of repositories or their caches.
    fn helm(
        &self,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
        folder: &Path,
        settings: &Path,
    ) -> Result<(), Failure> {
        let command = duct::cmd(&self.helm, arguments)
            .dir(folder)
            .stdout_null()
            .env("HELM_REPOSITORY_CONFIG", settings.join("repositories.yaml"))
            .env("HELM_REPOSITORY_CACHE", settings.join("indexes"))
            .env("HELM_CACHE_HOME", folder.join("cache"))
            .env("HELM_PLUGINS", folder.join("no-plugins"));
        tool::run("helm", &command, folder)
    }

    /// Downloads the index of a Helm repository, with the login that the user gave `helm repo add`
    /// for this URL.
    fn index_of(&self, url: &str) -> Result<Arc<TempDir>, Failure> {
        let is_this = |entry: &&Value| {
            entry
                .get("url")
                .and_then(Value::text)
                .is_some_and(|own| own.trim_end_matches('/') == url)
        };
        let known = self
            .users_repositories
            .get_or_init(|| self.read_users_repositories().unwrap_or_default());
        let mut entry =
            known.iter().find(is_this).cloned().unwrap_or(Value::map([("url", url.into())]));
        entry.insert("name", "source".into());
        let list = Value::map([("repositories", Value::List(vec![entry]))]).to_string();
        let folder = scratch::folder().map_err(Failure::of_scratch)?;
        scratch::write(&folder.path().join("repositories.yaml"), list.as_bytes())
            .map_err(Failure::of_scratch)?;
        // Helm prints the reason for a failure on stdout. stderr only says that it failed.
        let said = folder.path().join("stdout");
        let command = duct::cmd!(&self.helm, "repo", "update")
            .stdout_path(&said)
            .env("HELM_REPOSITORY_CONFIG", folder.path().join("repositories.yaml"))
            .env("HELM_REPOSITORY_CACHE", folder.path().join("indexes"))
            .env("HELM_PLUGINS", folder.path().join("no-plugins"));
        let outcome = tool::run("helm", &command, folder.path());
        let said = fs_err::read_to_string(said).unwrap_or_default();
        match said.lines().find_map(|line| line.strip_prefix('\t')) {
            Some(cause) => Err(cause.chars().take(400).collect::<String>().into()),
            None => outcome.map(|()| Arc::new(folder)),
        }
    }

    fn read_users_repositories(&self) -> Option<Vec<Value>> {
        let command = duct::cmd!(&self.helm, "env", "HELM_REPOSITORY_CONFIG");
        let answer = program::run(&command, Limits::GENEROUS).ok()?;
        let file = fs_err::File::open(str::from_utf8(&answer).ok()?.trim()).ok()?;
        let stream = Stream::parse(Source::read("", file).ok()?, &Fields::all()).ok()?;
        Some(Value::copy_of(stream.documents().next()?.get("repositories")?).ok()?.items().to_vec())
    }
}

/// One file of a Git repository, or `None` if it has no such file.
pub(super) fn file_in_git(
    url: &str,
    revision: &str,
    file: &str,
) -> Result<Option<Arc<[u8]>>, Failure> {
    let scratch = scratch::folder().map_err(Failure::of_scratch)?;
    fetch(url, revision, scratch.path())?;
    match git(&["cat-file", "blob", &format!("FETCH_HEAD:{file}")], scratch.path()) {
        Err(failure) if failure.fault == Fault::Tool => Err(failure),
        Err(_) => Ok(None),
        Ok(()) => Ok(Some(
            fs_err::read(scratch.path().join("stdout")).map_err(Failure::of_scratch)?.into(),
        )),
    }
}

/// Nothing is checked out, so no filter or hook of the repository runs.
fn fetch(url: &str, revision: &str, folder: &Path) -> Result<(), Failure> {
    git(&["init", "--quiet", "--bare"], folder)?;
    git(&["fetch", "--quiet", "--depth=1", "--no-tags", "--", url, revision], folder)
}

fn git(arguments: &[&str], folder: &Path) -> Result<(), Failure> {
    let mut command = duct::cmd("git", arguments).dir(folder).stdout_path(folder.join("stdout"));
    // A hook of the user's own repository may have set these.
    for name in ["GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"] {
        command = command.env_remove(name);
    }
    let command = command.env("GIT_DIR", folder.join("git")).env("GIT_TERMINAL_PROMPT", "0");
    tool::run("git", &command.env("GIT_ALLOW_PROTOCOL", "https:http:ssh"), folder)
}
