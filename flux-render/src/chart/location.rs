//! Where the chart of a release lies.

use super::Cause;
use super::assembly::ValuesFiles;
use crate::artifact::Artifact;
use crate::manifest::{ChartSpec, GitRef, ReleaseSpec, SourceRef, SourceSpec, spec_of};
use crate::path;
use crate::render::Neighbours;

#[derive(Debug, Clone)]
pub(super) enum Location {
    Here { artifact: Artifact, path: String },
    Remote(Remote),
}

/// None of its text can be taken for an option, a local path or another protocol.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Remote {
    /// An empty version is the latest.
    Repository {
        url: String,
        name: String,
        version: String,
    },
    /// Of a HelmRepository of the type `oci`.
    Registry {
        reference: String,
        versions: String,
        is_plain_http: bool,
    },
    /// Of an OCIRepository. `reference` ends in a tag or a digest, unless there is a range of `versions`.
    Artifact {
        reference: String,
        versions: String,
        filter: String,
        is_plain_http: bool,
    },
    Git {
        url: String,
        revision: String,
        path: String,
        is_pinned: bool,
    },
}

impl Location {
    /// The location of a release's chart, and its `valuesFiles`.
    pub(super) fn of(
        spec: &ReleaseSpec,
        namespace: &str,
        cluster: &Neighbours<'_>,
    ) -> Result<(Self, ValuesFiles), Cause> {
        let own = &spec.chart.spec;
        if spec.chart.kind == "OCIRepository" {
            return Ok((
                Self::Remote(Remote::in_registry(&own.url, &own.r#ref, own.insecure)?),
                ValuesFiles::default(),
            ));
        }
        let source = spec.source().ok_or("it names no chart")?.seen_from(namespace);
        if source.kind != "HelmChart" {
            return Ok((Self::in_source(own, &source, cluster)?, ValuesFiles::of(own)));
        }
        let chart: ChartSpec =
            spec_of(cluster.find(&source).ok_or_else(|| not_found(&source))?.item());
        let source = chart.source_ref.clone().unwrap_or_default().seen_from(&source.namespace);
        Ok((Self::in_source(&chart, &source, cluster)?, ValuesFiles::of(&chart)))
    }

    fn in_source(
        chart: &ChartSpec,
        source: &SourceRef,
        cluster: &Neighbours<'_>,
    ) -> Result<Self, Cause> {
        let name = chart.chart.as_deref().unwrap_or_default();
        if let Some(artifact) = cluster.artifact_of(source) {
            return Ok(Self::Here { path: artifact.folder(name), artifact: artifact.clone() });
        }
        let spec: SourceSpec =
            spec_of(cluster.find(source).ok_or_else(|| not_found(source))?.item());
        Ok(Self::Remote(match source.kind.as_str() {
            "HelmRepository" => {
                Remote::in_repository(&spec.url, name, &chart.version, spec.insecure)?
            }
            "OCIRepository" => Remote::in_registry(&spec.url, &spec.r#ref, spec.insecure)?,
            "GitRepository" => Remote::in_git(&spec.url, &spec.r#ref, name)?,
            kind => {
                return Err(format!(
                    "its source is a {kind}, from which charts cannot be downloaded"
                ));
            }
        }))
    }
}

fn not_found(source: &SourceRef) -> Cause {
    format!("its source, {source}, is in no manifest that was read")
}

impl Remote {
    pub(super) fn in_repository(
        url: &str,
        name: &str,
        version: &str,
        is_plain_http: bool,
    ) -> Result<Self, Cause> {
        let (url, name) = (checked_url(url, &["https", "http", "oci"])?, checked_word(name)?);
        let version = checked_range(if version == "*" { "" } else { version })?;
        Ok(match url.starts_with("oci://") {
            true => Self::Registry {
                reference: format!("{url}/{name}"),
                versions: version,
                is_plain_http,
            },
            false => Self::Repository { url, name, version },
        })
    }

    /// If several fields are set, the controller takes the most exact.
    fn in_registry(url: &str, wanted: &GitRef, is_plain_http: bool) -> Result<Self, Cause> {
        let url = checked_url(url, &["oci"])?;
        let (reference, versions) = match (&*wanted.digest, &*wanted.semver, &*wanted.tag) {
            ("", "", "") => (format!("{url}:latest"), ""),
            ("", "", tag) => (format!("{url}:{}", checked_word(tag)?), ""),
            ("", versions, _) => (url, versions),
            (digest, ..) => (format!("{url}@{}", checked_word(digest)?), ""),
        };
        let (versions, filter) = (checked_range(versions)?, wanted.semver_filter.clone());
        Ok(Self::Artifact { reference, versions, filter, is_plain_http })
    }

    fn in_git(url: &str, wanted: &GitRef, chart: &str) -> Result<Self, Cause> {
        let revision = wanted.revision();
        if revision == wanted.semver {
            return Err("its GitRepository picks a tag by `semver`, which is not supported".into());
        }
        let is_pinned = revision == wanted.commit || revision.starts_with("refs/tags/");
        let url = checked_url(url, &["https", "http", "ssh"])?;
        Ok(Self::Git {
            url,
            revision: checked_word(&revision)?,
            path: path::within("", chart),
            is_pinned,
        })
    }

    /// Whether it always names the same chart, so that one download is enough.
    pub(super) fn is_pinned(&self) -> bool {
        match self {
            Self::Repository { version, .. } => is_one_version(version),
            Self::Registry { versions, .. } => is_one_version(versions),
            // Flux looks a tag up anew at each interval.
            Self::Artifact { reference, .. } => reference.contains("@sha"),
            Self::Git { is_pinned, .. } => *is_pinned,
        }
    }
}

/// `1.2.3` and `v1.2.3-rc.1` are, and `1.2`, `1.2.x` and `^1.2.3` are not.
fn is_one_version(text: &str) -> bool {
    let numbers = text.trim_start_matches('v').split(['-', '+', '_']).next().unwrap_or_default();
    let numbers: Vec<_> = numbers.split('.').collect();
    numbers.len() == 3
        && numbers.iter().all(|number| number.parse::<u64>().is_ok())
        && !text.contains(' ')
}

/// A login in the URL comes from the repository, so it is not used.
fn checked_url(url: &str, schemes: &[&str]) -> Result<String, Cause> {
    let refusal = || {
        format!(
            "the URL of its source has to use {}, with no variable or special character",
            schemes.join(" or ")
        )
    };
    let (scheme, rest) =
        url.split_once("://").filter(|(scheme, _)| schemes.contains(scheme)).ok_or_else(refusal)?;
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let (login, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let user = login.split(':').next().filter(|user| scheme == "ssh" && !user.is_empty());
    let rest = format!(
        "{}{host}{}",
        user.map(|user| format!("{user}@")).unwrap_or_default(),
        path.trim_end_matches('/')
    );
    let is_plain =
        rest.chars().all(|next| next.is_ascii_alphanumeric() || "-._~:/@%+[]".contains(next));
    let can_be_an_option = rest.starts_with('-') || host.starts_with('-') || host.is_empty();
    (is_plain && !can_be_an_option).then(|| format!("{scheme}://{rest}")).ok_or_else(refusal)
}

fn checked_word(word: &str) -> Result<String, Cause> {
    let is_plain = word.starts_with(|first: char| first.is_ascii_alphanumeric())
        && word.chars().all(|next| next.is_ascii_alphanumeric() || "-._+/:".contains(next))
        && !word.contains("..");
    checked(word, is_plain)
}

fn checked_range(range: &str) -> Result<String, Cause> {
    let is_plain =
        range.chars().all(|next| next.is_ascii_alphanumeric() || "-._+ <>=!~^*|,".contains(next));
    checked(range, is_plain && !range.starts_with('-'))
}

/// The text may have come from a Secret, so it is not repeated.
fn checked(text: &str, is_plain: bool) -> Result<String, Cause> {
    match is_plain {
        true => Ok(text.to_owned()),
        false if text.contains("${") => {
            Err("the name or version of its chart holds a variable with no value".into())
        }
        false => {
            Err("the name or version of its chart has characters that are not allowed there".into())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_becomes_an_option_a_path_or_another_protocol() {
        let url = "https://charts.example";
        for (url, name, version) in [
            (url, "--post-renderer=sh", "1.0.0"),
            (url, "../../etc", "1.0.0"),
            (url, "/etc", "1.0.0"),
            (url, "app", "--untar"),
            ("file:///etc", "app", ""),
            ("--repo=x", "app", ""),
            ("https://a b", "app", ""),
        ] {
            assert!(
                Remote::in_repository(url, name, version, false).is_err(),
                "{url} {name} {version}"
            );
        }
        for url in ["ext::sh -c id", "ssh://-oProxyCommand=id/x", "ssh://git@-oX/x", "/srv/git"] {
            assert!(Remote::in_git(url, &GitRef::default(), "chart").is_err(), "{url}");
        }
    }

    #[test]
    fn a_password_in_a_url_is_left_out() {
        assert_eq!(
            checked_url("https://me:word@a.example/b/", &["https"]).unwrap(),
            "https://a.example/b"
        );
        assert_eq!(
            checked_url("ssh://git:word@a.example/b", &["ssh"]).unwrap(),
            "ssh://git@a.example/b"
        );
    }

    #[test]
    fn only_one_whole_version_is_pinned() {
        assert!(["1.2.3", "v1.2.3-rc.1", "1.2.3_4"].into_iter().all(is_one_version));
        assert!(
            !["", "1.2", "1.2.x", "^1.2.3", "1.2.3-0 - 2.0.0", "latest"]
                .into_iter()
                .any(is_one_version)
        );
    }
}
