//! What `flux-render` makes of a chart, against the manifest that helm-controller stores.

use std::collections::HashSet;
use std::sync::Arc;

use flux_render::{
    Bootstrap, ChartOptions, ChartStage, Charts, Kustomize, Renderer, Rendering, Snapshot,
    Summaries, WorkTree,
};
use itertools::Itertools;
use krm_fn::Value;

use crate::support::cluster::manifests::*;
use crate::support::cluster::{Cluster, Scenario};
use crate::support::{Yaml, documents};

/// It shows all that a chart can know of its release.
const MIRROR: &str = r#"
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  values: {{ toJson .Values | quote }}
  namespace: {{ .Release.Namespace }}
  served: {{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" | quote }}
  withdrawn: {{ .Capabilities.APIVersions.Has "policy/v1beta1/PodSecurityPolicy" | quote }}
  foreign: {{ .Capabilities.APIVersions.Has "absent.example/v1" | quote }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-test", annotations: {helm.sh/hook: test}}}
"#;

const SPECS: [(&str, &str); 9] = [
    ("plain", ""),
    ("inline", "values: {size: 2, nested: {b: [1, '2']}, colour: null}"),
    (
        "layered",
        "valuesFrom: [{kind: ConfigMap, name: settings}, {kind: Secret, name: login, valuesKey: values}], values: {nested: {c: inline}}",
    ),
    (
        "targeted",
        "valuesFrom: [{kind: ConfigMap, name: settings, valuesKey: count, targetPath: 'list[1].count'}, {kind: ConfigMap, name: settings, valuesKey: count, targetPath: nested.c}], values: {nested: {c: inline}}",
    ),
    (
        "targeted-once",
        "valuesFrom: [{kind: ConfigMap, name: settings, valuesKey: count, targetPath: nested.c}], values: {nested: {c: inline}}",
    ),
    ("named", "releaseName: other"),
    (
        "a-name-that-is-too-long-with-its-namespace-before-it",
        "targetNamespace: mirror-far, install: {createNamespace: true}",
    ),
    (
        "patched",
        "postRenderers: [{kustomize: {patches: [{target: {name: patched}, patch: '- {op: add, path: /data/new, value: added}'}]}}]",
    ),
    (
        "large",
        "chart: {spec: {valuesFiles: [charts/mirror/values.yaml, charts/mirror/large.yaml]}}",
    ),
];

/// Each release's name, with the whole of each of its objects.
fn rendered(shop: &Scenario) -> Vec<(String, Vec<Yaml>)> {
    let summaries = Summaries { version: "", of: |item, _| Value::copy_of(item).unwrap() };
    let is_built_in = |group: &str| !group.contains('.');
    let options = ChartOptions { may_download: false, cache: None, summaries, is_built_in };
    let builder = Arc::new(Kustomize::find().unwrap());
    let snapshot = Snapshot::new(WorkTree::read(&shop.folder.path("")).unwrap().tree().clone());
    let cluster = Bootstrap { path: "cluster".into(), ..Bootstrap::default() };
    let mut rendering =
        Rendering::of(snapshot, None, &[cluster], Renderer::new(builder.clone())).unwrap();
    Charts::new(&options, builder).render(&mut rendering, |_, _| HashSet::new()).unwrap();
    let charts = rendering.clusters[0].charts.iter().map(|chart| {
        let stored = chart.resources.iter().filter(|(stage, _)| *stage == ChartStage::Manifest);
        let objects = stored.map(|(_, own)| documents(own.raw_text())[0]["summary"].clone());
        (chart.release.header().name.to_owned(), objects.collect())
    });
    charts.collect()
}

#[test]
fn our_objects_are_those_that_the_controller_stores() {
    let shop = Cluster::shared_with_helm().scenario("mirror");
    shop.add_chart("mirror", &[]);
    shop.folder.write("charts/mirror/templates/all.yaml", MIRROR);
    shop.folder.write("charts/mirror/values.yaml", "{size: 1, colour: red, nested: {a: default}}");
    shop.folder.write("charts/mirror/large.yaml", "{size: 9, nested: {z: large}}");
    write_chart(
        &shop.folder,
        "charts/mirror/charts/part",
        "1.0.0",
        &[config_map("{{ .Release.Name }}-part")],
    );
    let settings =
        config_map("settings").with("data: {values.yaml: 'nested: {c: map, d: map}', count: '3'}");
    // A word that the chart holds gets no stand-in.
    let login = secret("login").with("stringData: {values: 'size: large'}");
    shop.add("cluster", [settings, login]);
    shop.add("cluster", SPECS.map(|(name, spec)| release_of(name, "mirror").spec(spec)));
    shop.bootstrap();
    let (record, ours) = (shop.wait_until_ready(), rendered(&shop));

    assert_eq!(ours.len(), SPECS.len());
    let in_order = |objects: Vec<Yaml>| {
        let bare = objects.into_iter().map(|mut object| {
            // The controller adds labels of its own.
            object["metadata"].as_mapping_mut().unwrap().shift_remove("labels");
            object
        });
        bare.sorted_by_key(|object| object["metadata"]["name"].as_str().map(str::to_owned))
            .collect_vec()
    };
    for (name, objects) in ours {
        let stored_as = record.get(&name).unwrap().text("/status/history/0/name").to_owned();
        let stored = shop.run(&format!("helm get manifest {stored_as} --namespace mirror")).ok();
        assert_eq!(in_order(objects), in_order(documents(&stored)), "{name}");
    }
}
