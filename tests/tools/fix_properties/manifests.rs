//! The manifests and charts that the generator puts together.

use crate::charts::publish;
use crate::support::web_server::WebServer;
use crate::support::{Folder, documents, kustomization, release};

pub(super) const GROUPS: [&str; 2] = ["first.example", "second.example"];
/// Only a run with `--charts` can tell who provides it.
pub(super) const REMOTE_GROUP: &str = "third.example";

/// A Helm repository with the charts `provider` and `user`, each for the API group in its values.
pub(super) fn publish_charts() -> WebServer {
    let (server, charts, group) = (WebServer::start(false), Folder::new(), "{{ .Values.group }}");
    let user = thing("{{ .Release.Name }}", group);
    let user = format!("{{{{ if .Values.isUsed }}}}\n{user}{{{{ end }}}}\n");
    for (file, text) in [chart("provider", crd(group)), chart("user", user)].concat() {
        charts.write(&file, text);
    }
    publish(&server, &charts);
    server
}

pub(super) fn chart(name: &str, template: String) -> [(String, String); 2] {
    [
        (format!("{name}/Chart.yaml"), format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n")),
        (format!("{name}/templates/all.yaml"), template),
    ]
}

pub(super) fn helm_repository(url: &str) -> String {
    format!(
        "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\n\
         metadata: {{name: charts, namespace: flux-system}}\nspec: {{url: '{url}'}}\n"
    )
}

pub(super) fn local_release(name: &str, chart: &str) -> String {
    let source = "sourceRef: {kind: GitRepository, name: flux-system}";
    let spec = format!("chart: {{spec: {{chart: charts/{chart}, {source}}}}}");
    release(&format!("flux-system/{name}"), None, &spec)
}

pub(super) fn remote_release(name: &str, chart: &str, group: &str) -> String {
    let source = "sourceRef: {kind: HelmRepository, name: charts}";
    let spec = format!(
        "chart: {{spec: {{chart: {chart}, version: 1.0.0, {source}}}}}, \
         values: {{group: {group}, isUsed: true}}"
    );
    release(&format!("flux-system/{name}"), None, &spec)
}

pub(super) fn tenant(name: &str) -> String {
    kustomization(name, None, "tenant", &format!("targetNamespace: '{name}'"))
}

/// Its one input has the `id` `name`.
pub(super) fn resource_set(name: &str, template: &str) -> String {
    let resources = serde_json::to_string(&documents(template)).unwrap();
    format!(
        "---\napiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\n\
         metadata: {{name: {name}, namespace: flux-system}}\n\
         spec: {{inputs: [{{id: {name}}}], resources: {resources}}}\n"
    )
}

pub(super) fn crd(group: &str) -> String {
    format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n\
         metadata: {{name: 'things.{group}'}}\n\
         spec: {{group: '{group}', scope: Namespaced, names: {{kind: Thing, plural: things}}}}\n"
    )
}

pub(super) fn thing(name: &str, group: &str) -> String {
    format!(
        "apiVersion: {group}/v1\nkind: Thing\nmetadata: {{name: '{name}', namespace: default}}\n"
    )
}
