//! Which Flux sources are this repository, and what each of them holds.

use std::collections::HashMap;

use globset::{Glob, GlobMatcher};
use krm_fn::Node;

use super::bootstrap::Bootstrap;
use super::checkout::Checkout;
use super::copy::CopySpec;
use super::snapshot::Artifact;
use crate::error::{Error, Result};
use crate::manifest::{Header, InstanceSync, SourceRef, SourceSpec, spec_of};
use crate::path;
use crate::tree::{Git, Tree};

/// What `flux bootstrap` calls the namespace, the source and the Kustomization.
pub(crate) const FLUX_SYSTEM: &str = "flux-system";

/// The top of each source: the folder of the repository at which its paths start.
#[derive(Debug, Clone)]
pub(crate) struct Tops {
    /// For the cluster's own source, and those with its URL. None if that is in doubt.
    pub(crate) own: Option<String>,
    /// For those that no manifest defines, and whose paths are folders here.
    pub(crate) undefined: HashMap<SourceRef, String>,
}

/// The sources that the user has named, each with the folder that it holds.
#[derive(Debug, Clone, Default)]
pub(crate) struct NamedSources(Vec<(GlobMatcher, String)>);

impl NamedSources {
    pub(crate) fn of(cluster: &Bootstrap, tree: &Tree) -> Result<Self> {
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

    pub(crate) fn one(name: &str, folder: &str) -> Self {
        let name = Glob::new(&globset::escape(name)).expect("it is plain text").compile_matcher();
        Self(vec![(name, folder.to_owned())])
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn folder(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(pattern, _)| pattern.is_match(name)).map(|(_, folder)| &**folder)
    }
}

/// The sources that one cluster applies.
#[derive(Debug, Clone, Default)]
pub(crate) struct Sources {
    manifests: HashMap<SourceRef, SeenSource>,
    generated: HashMap<SourceRef, Vec<CopySpec>>,
}

#[derive(Debug, Clone)]
struct SeenSource {
    /// The URL and the branch of a GitRepository.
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
    pub(crate) fn learn(&mut self, item: Node<'_>) {
        self.generated.extend(CopySpec::all_of(item));
        let Header { group: "source.toolkit.fluxcd.io", kind, namespace, name } = Header::of(item)
        else {
            return;
        };
        let spec: SourceSpec = spec_of(item);
        let upstream = (kind == "GitRepository" && !spec.url.is_empty())
            .then(|| Upstream { url: plain_url(&spec.url), reference: spec.r#ref.revision() });
        let source = SeenSource { upstream, checkout: Checkout::of(kind, &spec) };
        self.manifests.insert(SourceRef::new(kind, namespace, name), source);
    }

    pub(crate) fn learn_sync(&mut self, sync: &InstanceSync) {
        let upstream = Upstream { url: plain_url(&sync.url), reference: sync.reference.clone() };
        let upstream = Some(upstream).filter(|_| sync.source.kind == "GitRepository");
        let source = SeenSource { upstream, checkout: Checkout::default() };
        self.manifests.insert(sync.source.clone(), source);
    }

    pub(crate) fn defines(&self, source: &SourceRef) -> bool {
        self.manifests.contains_key(source) || self.generated.contains_key(source)
    }

    /// The files that a source would deliver if it were this repository.
    pub(crate) fn checkout(&self, source: &SourceRef) -> Checkout {
        self.manifests.get(source).map(|seen| seen.checkout.clone()).unwrap_or_default()
    }

    /// The URL and the branch of a source, unless the URL holds a variable and so could be any.
    fn upstream(&self, source: &SourceRef) -> Option<&Upstream> {
        self.manifests
            .get(source)?
            .upstream
            .as_ref()
            .filter(|upstream| !upstream.url.contains("${"))
    }
}

/// Decides, for one cluster, which sources are this repository.
pub(crate) struct Resolver<'a> {
    pub(crate) named: &'a NamedSources,
    pub(crate) sources: &'a Sources,
    /// The source of the bootstrap folder.
    pub(crate) own: &'a SourceRef,
    pub(crate) tops: &'a Tops,
    pub(crate) git: Option<&'a Git>,
}

impl Resolver<'_> {
    pub(crate) fn artifact(&self, source: &SourceRef) -> Option<Artifact> {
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
            // The user has named the cluster's own source, and this is a tenant's source of the
            // same name.
            Some(_)
                if source.name == self.own.name
                    && self.is_same_repository(source) == Some(false) =>
            {
                None
            }
            Some(folder) => Some(folder),
            None if !self.named.is_empty() => None,
            None if self.is_same_repository(source).unwrap_or(is_namesake) => {
                self.tops.own.as_deref()
            }
            None if self.sources.defines(source) => None,
            None => self.tops.undefined.get(source).map(String::as_str),
        };
        Some(self.sources.checkout(source).at(top?))
    }

    /// Whether the cluster's own source has the URL of this clone, whose root is then its top.
    pub(crate) fn has_the_url_of_a_remote(&self) -> bool {
        let (own, remotes) =
            (self.sources.upstream(self.own), self.git.map_or(&[][..], Git::remotes));
        own.is_some_and(|own| remotes.iter().any(|remote| plain_url(remote) == own.url))
    }

    /// Compares the URL and the branch. It gives `None` if there is nothing to compare them with.
    fn is_same_repository(&self, source: &SourceRef) -> Option<bool> {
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
    let host = ["www.", "ssh.", "altssh."]
        .iter()
        .find_map(|prefix| host.strip_prefix(prefix))
        .unwrap_or(host);
    let path = path.trim_matches('/');
    let path = ["v3/", "scm/"].iter().find_map(|prefix| path.strip_prefix(prefix)).unwrap_or(path);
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
