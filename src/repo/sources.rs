//! Which Flux sources are this repository, and what each of them holds.

use std::collections::HashMap;

use globset::{Glob, GlobMatcher};
use krm_fn::Node;

use super::artifact::{Artifact, Checkout, CopySpec};
use super::operator::Sync;
use super::{Git, Tree, path};
use crate::config::ClusterSpec;
use crate::error::{Error, Result};
use crate::flux::SourceRef;

/// What `flux bootstrap` calls the namespace, the source and the Kustomization.
pub(super) const FLUX_SYSTEM: &str = "flux-system";

pub(super) fn source_ref(reference: Node<'_>, default_namespace: &str) -> SourceRef {
    let text = |field| reference.text_at(&[field]).filter(|text| !text.is_empty());
    SourceRef {
        kind: text("kind").unwrap_or_default().to_owned(),
        namespace: text("namespace").unwrap_or(default_namespace).to_owned(),
        name: text("name").unwrap_or_default().to_owned(),
    }
}

pub(super) fn bootstrap_source() -> SourceRef {
    let (namespace, name) = (FLUX_SYSTEM.into(), FLUX_SYSTEM.into());
    SourceRef { kind: "GitRepository".into(), namespace, name }
}

/// The sources that the user has named, each with the folder that it holds.
#[derive(Debug, Clone, Default)]
pub(super) struct NamedSources(Vec<(GlobMatcher, String)>);

impl NamedSources {
    pub(super) fn of(cluster: &ClusterSpec, tree: &Tree) -> Result<Self> {
        let mut named = Vec::new();
        for (name, folder) in &cluster.sources {
            let fault = |fault| {
                Error::new(
                    format!("the source `{name}={folder}` {fault}"),
                    "write NAME or NAME=DIR, with DIR relative to the root",
                )
            };
            let folder = path::join("", folder).filter(|folder| tree.is_folder(folder));
            let folder = folder.ok_or_else(|| fault("names no folder of the repository"))?;
            let name = Glob::new(name).map_err(|_| fault("is not a valid glob"))?;
            named.push((name.compile_matcher(), folder));
        }
        Ok(Self(named))
    }

    pub(super) fn flux_system_at(folder: &str) -> Self {
        let name = Glob::new(FLUX_SYSTEM).expect("it is plain text").compile_matcher();
        Self(vec![(name, folder.to_owned())])
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn folder(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(pattern, _)| pattern.is_match(name)).map(|(_, folder)| &**folder)
    }
}

/// The sources that one cluster applies.
#[derive(Debug, Clone, Default)]
pub(super) struct Sources {
    manifests: HashMap<SourceRef, Source>,
    generated: HashMap<SourceRef, Vec<CopySpec>>,
}

#[derive(Debug, Clone)]
struct Source {
    /// What a GitRepository follows.
    upstream: Option<Upstream>,
    checkout: Checkout,
}

#[derive(Debug, Clone)]
struct Upstream {
    url: String,
    /// As Git spells it in full, such as `refs/heads/main`.
    reference: String,
}

impl Sources {
    pub(super) fn learn(&mut self, item: Node<'_>) {
        self.generated.extend(CopySpec::all_of(item));
        let is_source =
            item.text_at(&["apiVersion"]).is_some_and(|it| it.starts_with("source.toolkit."));
        let Some(metadata) = item.get("metadata").filter(|_| is_source) else { return };
        let kind = item.text_at(&["kind"]).unwrap_or_default().to_owned();
        let url = item.text_at(&["spec", "url"]).filter(|_| kind == "GitRepository");
        let upstream =
            url.map(|url| Upstream { url: plain_url(url), reference: reference_of(item) });
        let source = Source { upstream, checkout: Checkout::of(item) };
        self.manifests.insert(SourceRef { kind, ..source_ref(metadata, "") }, source);
    }

    pub(super) fn learn_sync(&mut self, sync: &Sync) {
        let upstream = Upstream { url: plain_url(&sync.url), reference: sync.reference.clone() };
        let upstream = Some(upstream).filter(|_| sync.source.kind == "GitRepository");
        let source = Source { upstream, checkout: Checkout::default() };
        self.manifests.insert(sync.source.clone(), source);
    }

    /// What a source hands on, if it is this repository.
    pub(super) fn checkout(&self, source: &SourceRef) -> Checkout {
        self.manifests.get(source).map(|it| it.checkout.clone()).unwrap_or_default()
    }

    /// A URL with a variable in it could be any.
    fn upstream(&self, source: &SourceRef) -> Option<&Upstream> {
        self.manifests.get(source)?.upstream.as_ref().filter(|it| !it.url.contains("${"))
    }
}

/// Decides, for one cluster, which sources are this repository.
pub(super) struct Resolver<'a> {
    pub(super) named: &'a NamedSources,
    pub(super) sources: &'a Sources,
    /// The source of the bootstrap folder.
    pub(super) own: &'a SourceRef,
    pub(super) git: Option<&'a Git>,
}

impl Resolver<'_> {
    pub(super) fn artifact(&self, source: &SourceRef) -> Option<Artifact> {
        if let Some(checkout) = self.checkout(source) {
            return Some(Artifact::Checkout(checkout));
        }
        let copies = self.sources.generated.get(source)?.iter();
        let copies = copies.map(|copy| Some(copy.out_of(self.checkout(&copy.source)?)));
        Some(Artifact::Generated(copies.collect::<Option<_>>()?))
    }

    fn checkout(&self, source: &SourceRef) -> Option<Checkout> {
        let is_namesake = [FLUX_SYSTEM, &self.own.name].contains(&&*source.name);
        let top = match self.named.folder(&source.name) {
            // The user means the cluster's own source, not a tenant's of the same name.
            Some(_)
                if source.name == self.own.name
                    && self.is_same_repository(source) == Some(false) =>
            {
                None
            }
            Some(folder) => Some(folder),
            None if !self.named.is_empty() => None,
            None => self.is_same_repository(source).unwrap_or(is_namesake).then_some(""),
        };
        Some(self.sources.checkout(source).at(top?))
    }

    /// By its URL and branch, where there is something to compare them with.
    pub(super) fn is_same_repository(&self, source: &SourceRef) -> Option<bool> {
        if source == self.own {
            return Some(true);
        }
        let other = self.sources.upstream(source)?;
        let own = self.sources.upstream(self.own);
        let remotes = self.git.map_or(&[][..], Git::remotes);
        if own.is_none() && remotes.is_empty() {
            return None;
        }
        let has_our_url = own.is_some_and(|own| own.url == other.url)
            || remotes.iter().any(|remote| plain_url(remote) == other.url);
        let has_our_branch = match own {
            Some(own) => own.reference == other.reference,
            None => ["refs/heads/main", "refs/heads/master"].contains(&&*other.reference),
        };
        Some(has_our_url && has_our_branch)
    }
}

/// Of several, the controller takes the most exact.
fn reference_of(repository: Node<'_>) -> String {
    let fields = [
        ("commit", ""),
        ("name", ""),
        ("semver", ""),
        ("tag", "refs/tags/"),
        ("branch", "refs/heads/"),
    ];
    let spelled =
        |(field, prefix)| Some(format!("{prefix}{}", repository.text_at(&["spec", "ref", field])?));
    fields.into_iter().find_map(spelled).unwrap_or_else(|| "refs/heads/master".to_owned())
}

/// `host/path`, the same for every way to spell the URL of one repository.
fn plain_url(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let (host, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/'),
        None => url.split_once(':'),
    }
    .unwrap_or(("", &url));
    let host = host.rsplit('@').next().unwrap_or(host);
    let host = host.split(':').next().unwrap_or(host);
    // Hosts put SSH under a name of its own, and Azure DevOps and Bitbucket under other paths too.
    let host =
        ["www.", "ssh.", "altssh."].iter().find_map(|it| host.strip_prefix(it)).unwrap_or(host);
    let path = path.trim_matches('/');
    let path = ["v3/", "scm/"].iter().find_map(|it| path.strip_prefix(it)).unwrap_or(path);
    format!("{host}/{}", path.strip_suffix(".git").unwrap_or(path).replace("/_git/", "/"))
}

#[cfg(test)]
mod tests {
    use super::plain_url;

    #[test]
    fn every_spelling_of_a_url_is_the_same() {
        for url in [
            "https://git.example.com/Team/fleet",
            "https://user:token@git.example.com/team/fleet.git/",
            "ssh://git@git.example.com:22/team/fleet.git",
            "git@git.example.com:team/fleet.git",
            "git@ssh.git.example.com:v3/team/fleet",
            "https://git.example.com/team/_git/fleet",
        ] {
            assert_eq!(plain_url(url), "git.example.com/team/fleet", "{url}");
        }
        assert_ne!(plain_url("https://a.example/fleet"), plain_url("https://b.example/fleet"));
    }
}
