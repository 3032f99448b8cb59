//! The fields that only a HelmRelease has, but for its `values`.

use sha2::{Digest, Sha256};

use super::Id;
use super::read::specs;
use super::source::{GitRef, SourceRef};
use super::spec::SettingsRef;

const MAX_NAME_LENGTH: usize = 53;

specs! {
    pub struct ReleaseSpec {
        pub chart: ChartTemplate,
        pub chart_ref: Option<SourceRef>,
        pub release_name: String,
        pub post_render_strategy: String,
        pub target_namespace: String,
        pub storage_namespace: String,
        pub values_from: Vec<SettingsRef>,
        pub install: Action,
        pub upgrade: Action,
        pub wait_strategy: Strategy,
    }

    pub struct ChartTemplate {
        pub kind: String,
        pub spec: ChartSpec,
    }

    /// Also the spec of a HelmChart. For the kind OCIRepository it has the last three fields.
    pub struct ChartSpec {
        pub chart: Option<String>,
        pub version: String,
        pub values_files: Vec<String>,
        pub ignore_missing_values_files: bool,
        pub source_ref: Option<SourceRef>,
        pub url: String,
        pub r#ref: GitRef,
        pub insecure: bool,
    }

    /// An item of `dependencies` in a `Chart.yaml`.
    pub(crate) struct ChartDependency {
        pub name: String,
        pub version: String,
        pub repository: String,
    }

    /// An install or an upgrade.
    pub struct Action {
        pub create_namespace: bool,
        pub disable_hooks: bool,
        pub disable_wait: bool,
        pub disable_wait_for_jobs: bool,
        pub timeout: String,
        pub crds: String,
        pub strategy: Strategy,
        pub remediation: Remediation,
    }

    pub struct Strategy {
        pub name: Option<String>,
    }

    pub struct Remediation {
        pub retries: String,
    }
}

impl ReleaseSpec {
    /// Where its chart comes from.
    pub fn source(&self) -> Option<&SourceRef> {
        self.chart_ref.as_ref().or(self.chart.spec.source_ref.as_ref())
    }

    /// The name that Helm knows the release by, and the namespace of its pods.
    pub fn helm_names(&self, Id { namespace, name, .. }: &Id) -> (String, String) {
        let target = &self.target_namespace;
        let name = match (self.release_name.as_str(), target.as_str()) {
            ("", "") => name.to_string(),
            ("", _) => format!("{target}-{name}"),
            (given, _) => given.to_owned(),
        };
        (shortened(name), if target.is_empty() { namespace.to_string() } else { target.clone() })
    }
}

fn shortened(name: String) -> String {
    if name.len() <= MAX_NAME_LENGTH {
        return name;
    }
    let hash = format!("{:x}", Sha256::digest(&name));
    format!("{}-{}", &name[..name.floor_char_boundary(MAX_NAME_LENGTH - 13)], &hash[..12])
}
