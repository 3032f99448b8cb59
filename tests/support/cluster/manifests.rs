//! Manifests that Flux can really apply. A scenario puts them in its own namespace.

use serde_json::{Value, json};

use crate::support::Folder;

#[derive(Clone, PartialEq)]
pub(crate) struct Manifest(pub(super) Value);

/// Any object, with nothing but its name.
pub(crate) fn object(api_version: &str, kind: &str, name: &str) -> Manifest {
    Manifest(json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}}))
}

/// A Flux Kustomization that builds the folder of the same name.
pub(crate) fn kustomization(name: &str) -> Manifest {
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name).spec(&format!(
        "interval: 1h, prune: true, path: ./{name}, \
         sourceRef: {{kind: GitRepository, name: flux-system}}"
    ))
}

/// A HelmRelease of the repository's chart `app`, which is one Deployment of `image`.
pub(crate) fn release(name: &str, image: &str) -> Manifest {
    release_of(name, "app").spec(&format!("values: {{image: '{image}'}}"))
}

/// A HelmRelease of a chart that `Scenario::add_chart` has written.
pub(crate) fn release_of(name: &str, chart: &str) -> Manifest {
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name).spec(&format!(
        "interval: 1h, chart: {{spec: {{chart: ./charts/{chart}, \
         sourceRef: {{kind: GitRepository, name: flux-system}}}}}}"
    ))
}

/// `image` is one of those in [`super::kubelet`].
pub(crate) fn deployment(name: &str, image: &str) -> Manifest {
    object("apps/v1", "Deployment", name).spec(&format!(
        "selector: {{matchLabels: {{app: main}}}}, template: {{metadata: {{labels: {{app: main}}}}, \
         spec: {{containers: [{{name: main, image: '{image}'}}]}}}}"
    ))
}

pub(crate) fn config_map(name: &str) -> Manifest {
    object("v1", "ConfigMap", name)
}

pub(crate) fn namespace(name: &str) -> Manifest {
    object("v1", "Namespace", name)
}

/// It serves for `substituteFrom`, and for `valuesFrom` with `valuesKey: values`.
pub(crate) fn secret(name: &str) -> Manifest {
    object("v1", "Secret", name).with("stringData: {values: 'size: small'}")
}

/// Defines the kind of `widget`.
pub(crate) fn crd(group: &str) -> Manifest {
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &format!("widgets.{group}"))
        .spec(&format!("group: {group}, scope: Namespaced"))
        .spec("names: {kind: Widget, plural: widgets}")
        .spec(
            "versions: [{name: v1, served: true, storage: true, \
             schema: {openAPIV3Schema: {type: object}}}]",
        )
}

pub(crate) fn widget(group: &str, name: &str) -> Manifest {
    object(&format!("{group}/v1"), "Widget", name)
}

/// Writes a chart into `path`. Its templates may use Helm's `{{ }}` inside strings.
pub(crate) fn write_chart(folder: &Folder, path: &str, version: &str, templates: &[Manifest]) {
    let name = path.rsplit('/').next().unwrap();
    let chart = format!("apiVersion: v2\nname: {name}\nversion: {version}\n");
    folder.write(&format!("{path}/Chart.yaml"), chart);
    let templates: String = templates.iter().map(Manifest::yaml).collect();
    folder.write(&format!("{path}/templates/all.yaml"), templates);
}

impl Manifest {
    pub(crate) fn wave(self, wave: i64) -> Self {
        self.with(&format!("metadata: {{annotations: {{sync-wave: '{wave}'}}}}"))
    }

    /// Merges in more fields of `spec`, written in flow style.
    pub(crate) fn spec(self, fields: &str) -> Self {
        self.with(&format!("spec: {{{fields}}}"))
    }

    /// Merges in more top-level fields, written in flow style.
    pub(crate) fn with(mut self, fields: &str) -> Self {
        let fields = serde_yaml::from_str(&format!("{{{fields}}}"))
            .unwrap_or_else(|error| panic!("{error}: {fields}"));
        merge(&mut self.0, fields);
        self
    }

    pub(crate) fn yaml(&self) -> String {
        format!("---\n{}", serde_yaml::to_string(&self.0).unwrap())
    }

    pub(super) fn file_name(&self) -> String {
        let kind = self.0["kind"].as_str().unwrap().to_lowercase();
        let name = self.0["metadata"]["name"].as_str().unwrap();
        format!("{name}.{kind}.yaml")
    }

    /// Sets the namespace, unless it has one or is of a kind that cannot.
    pub(crate) fn or_in(mut self, namespace: &str) -> Self {
        let global = ["Namespace", "CustomResourceDefinition", "ValidatingWebhookConfiguration"];
        let is_global = global.iter().any(|kind| self.0["kind"] == *kind);
        if !is_global && self.0["metadata"].get("namespace").is_none() {
            self.0["metadata"]["namespace"] = namespace.into();
        }
        self
    }
}

fn merge(target: &mut Value, addition: Value) {
    match (target, addition) {
        (Value::Object(target), Value::Object(addition)) => {
            for (key, value) in addition {
                merge(target.entry(key).or_insert(Value::Null), value);
            }
        }
        (target, addition) => *target = addition,
    }
}
