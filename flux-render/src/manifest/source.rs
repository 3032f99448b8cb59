//! Sources, and references to them.

use std::fmt;

use super::read::specs;
use super::spec::LocalRef;

specs! {
    #[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct SourceRef {
        pub kind: String,
        pub namespace: String,
        pub name: String,
    }

    /// The spec of a GitRepository. Other sources have some of its fields.
    pub struct SourceSpec {
        pub url: String,
        pub r#ref: GitRef,
        pub insecure: bool,
        pub secret_ref: LocalRef,
        pub cert_secret_ref: LocalRef,
        pub proxy_secret_ref: LocalRef,
        pub verify: Verification,
        pub ignore: String,
        pub sparse_checkout: Vec<String>,
        pub recurse_submodules: bool,
        pub include: Vec<Include>,
    }

    pub struct Verification {
        pub secret_ref: LocalRef,
    }

    /// An OCIRepository has some of its fields, and the digest.
    pub struct GitRef {
        pub digest: String,
        pub commit: String,
        pub name: String,
        pub semver: String,
        pub semver_filter: String,
        pub tag: String,
        pub branch: String,
    }

    pub struct Include {
        pub repository: LocalRef,
        pub to_path: Option<String>,
    }

    /// The spec of an ArtifactGenerator.
    pub struct GeneratorSpec {
        pub sources: Vec<AliasedSource>,
        pub artifacts: Vec<OutputArtifact>,
    }

    pub struct AliasedSource {
        pub alias: String,
        pub kind: String,
        pub namespace: String,
        pub name: String,
    }

    pub struct OutputArtifact {
        pub name: String,
        pub namespace: String,
        pub copy: Vec<CopyOperation>,
    }

    pub struct CopyOperation {
        pub from: String,
        pub to: String,
        pub exclude: Vec<String>,
        pub strategy: String,
        pub optional: bool,
    }
}

impl OutputArtifact {
    /// The ExternalArtifact that a generator in `namespace` makes of it.
    pub fn source(&self, namespace: &str) -> SourceRef {
        SourceRef::new("ExternalArtifact", &self.namespace, &self.name).seen_from(namespace)
    }
}

impl GitRef {
    /// The Git reference to check out. If several fields are set, the controller takes the most
    /// exact.
    pub(crate) fn revision(&self) -> String {
        let fields = [
            ("", &self.commit),
            ("", &self.name),
            ("", &self.semver),
            ("refs/tags/", &self.tag),
            ("refs/heads/", &self.branch),
        ];
        let first = fields.into_iter().find(|(_, name)| !name.is_empty());
        first.map_or("refs/heads/master".into(), |(prefix, name)| format!("{prefix}{name}"))
    }
}

impl SourceRef {
    /// The namespace may be empty.
    pub fn new(kind: &str, namespace: &str, name: &str) -> Self {
        Self { kind: kind.into(), namespace: namespace.into(), name: name.into() }
    }

    /// The same reference, with `namespace` as its default namespace.
    pub fn seen_from(&self, namespace: &str) -> Self {
        let namespace = if self.namespace.is_empty() { namespace } else { &self.namespace };
        Self::new(&self.kind, namespace, &self.name)
    }
}

impl fmt::Display for SourceRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(formatter, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}
