//! Releases whose charts are not read, and whose values ask for a class, a claim or a Secret. The
//! storage driver and the secret store start only when every such release has had its turn.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::Value as Json;

use crate::support::cluster::kubelet::SLOW;
use crate::support::cluster::late_providers::failures;
use crate::support::cluster::manifests::{
    Manifest, deployment, kustomization, object, release_of, secret,
};
use crate::support::cluster::{Cluster, Live, Record, Scenario};
use crate::support::daemon::eventually;
use crate::support::samples;

const CLUSTERS: u32 = 6;
const DRIVER: &str = "democratic-csi";
const STORE: &str = "external-secrets";
const USERS: [&str; 3] = ["user0", "user1", "user2"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Asks {
    Class,
    Claim,
    Secret,
}

#[derive(Debug, Clone, Copy)]
struct User {
    asks: Asks,
    /// Whether its claim or its ExternalSecret is in its own folder.
    is_beside: bool,
    names_it_by_template: bool,
}

fn user() -> impl Strategy<Value = User> + Clone {
    let asks = select(&[Asks::Class, Asks::Claim, Asks::Secret][..]);
    (asks, any::<bool>(), any::<bool>()).prop_map(|(asks, is_beside, names_it_by_template)| User {
        asks,
        is_beside,
        names_it_by_template,
    })
}

fn claim(name: &str, class: &str) -> Manifest {
    object("v1", "PersistentVolumeClaim", name)
        .spec(&format!("storageClassName: '{class}', accessModes: [ReadWriteOnce]"))
        .spec("resources: {requests: {storage: 1Gi}}")
}

fn mounting(volume: &str) -> Manifest {
    deployment("{{ .Release.Name }}", SLOW)
        .spec(&format!("template: {{spec: {{volumes: [{{name: data, {volume}}}]}}}}"))
}

/// The charts are in a repository of their own, which syncwaves does not have.
fn publish_charts(cluster: &Arc<Cluster>, name: &str) -> Manifest {
    let charts = cluster.scenario(name);
    let class = "{{ (first .Values.storageClasses).name }}";
    let class = object("storage.k8s.io/v1", "StorageClass", class).with("provisioner: example.com");
    charts.add_chart(DRIVER, &[class, deployment(DRIVER, SLOW)]);
    charts.add_chart(STORE, &[deployment(STORE, SLOW)]);

    let own_claim = claim("{{ .Release.Name }}", "{{ .Values.persistence.storageClass }}");
    let of_claim = |name| mounting(&format!("persistentVolumeClaim: {{claimName: '{name}'}}"));
    charts.add_chart("with-class", &[own_claim, of_claim("{{ .Release.Name }}")]);
    charts.add_chart("with-claim", &[of_claim("{{ tpl .Values.persistence.existingClaim . }}")]);
    let of_secret = "secret: {secretName: '{{ tpl .Values.auth.existingSecret . }}'}";
    charts.add_chart("with-secret", &[mounting(of_secret)]);
    charts.bootstrap_source();
    charts.source().with("metadata: {name: charts}")
}

fn install_crds_of_the_store(shop: &Scenario) {
    for (kind, scope) in [("ExternalSecret", "Namespaced"), ("ClusterSecretStore", "Cluster")] {
        let plural = format!("{}s", kind.to_lowercase());
        let name = format!("{plural}.external-secrets.io");
        let crd = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &name)
            .spec(&format!("group: external-secrets.io, scope: {scope}"))
            .spec(&format!("names: {{kind: {kind}, plural: {plural}}}"))
            .spec(
                "versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: \
                 {type: object, x-kubernetes-preserve-unknown-fields: true}}}]",
            );
        shop.folder.write("crd.yaml", crd.yaml());
        shop.apply("crd.yaml");
    }
}

fn write(shop: &Scenario, charts: &Manifest, users: &[User]) {
    let own = &shop.name;
    let add_release = |name: &str, chart: &str, spec: &str| {
        let release = release_of(name, chart).spec("chart: {spec: {sourceRef: {name: charts}}}");
        shop.add("cluster", [kustomization(name)]);
        shop.add(name, [release.spec(spec)]);
    };
    shop.add("cluster", [charts.clone()]);
    add_release(DRIVER, DRIVER, &format!("values: {{storageClasses: [{{name: {own}}}]}}"));
    add_release(STORE, STORE, "values: {installCRDs: false}");
    shop.add(STORE, [object("external-secrets.io/v1", "ClusterSecretStore", own)]);

    for (name, user) in USERS.into_iter().zip(users) {
        let named = if user.names_it_by_template { "'{{ .Release.Name }}'" } else { name };
        let external = object("external-secrets.io/v1", "ExternalSecret", name)
            .spec(&format!("secretStoreRef: {{kind: ClusterSecretStore, name: {own}}}"));
        let (chart, values, made) = match user.asks {
            Asks::Class => ("with-class", format!("persistence: {{storageClass: {own}}}"), None),
            Asks::Claim => {
                let values = format!("persistence: {{existingClaim: {named}}}");
                ("with-claim", values, Some(claim(name, own)))
            }
            Asks::Secret => {
                ("with-secret", format!("auth: {{existingSecret: {named}}}"), Some(external))
            }
        };
        add_release(name, chart, &format!("timeout: 40s, values: {{{values}}}"));
        if let Some(made) = made {
            let folder = if user.is_beside { name } else { "shared" };
            shop.add("cluster", [kustomization(folder)]);
            shop.add(folder, [made]);
        }
    }
    shop.configure("");
}

/// One round of what the driver, the store and the nodes would do once they run.
fn serve(shop: &Scenario) {
    let own = &shop.name;
    let list =
        shop.run(&format!("kubectl get pvc,externalsecrets,secrets,deploy -n {own} -o json"));
    let all = list.json()["items"].as_array().unwrap().clone();
    let of = |kind: &'static str| all.iter().filter(move |item| item["kind"] == kind);
    let name = |item: &Json| item["metadata"]["name"].as_str().unwrap().to_owned();
    let is_bound = |claim: &&Json| claim["status"]["phase"] == "Bound";

    for claim in of("PersistentVolumeClaim").filter(|claim| !is_bound(claim)) {
        let bound = r#"--subresource status --type merge --patch {"status":{"phase":"Bound"}}"#;
        shop.run(&format!("kubectl patch pvc/{} -n {own} {bound}", name(claim))).ok();
    }
    let secrets = of("Secret").map(name).collect_vec();
    for wanted in of("ExternalSecret").map(name).filter(|wanted| !secrets.contains(wanted)) {
        shop.folder.write("secret.yaml", secret(&wanted).or_in(own).yaml());
        shop.apply("secret.yaml");
    }
    let volumes =
        of("PersistentVolumeClaim").filter(is_bound).map(name).chain(secrets).collect_vec();
    for pod in of("Deployment").filter(|pod| pod["status"]["readyReplicas"].is_null()) {
        if volumes.contains(&name(pod)) {
            shop.finish_rollout(&name(pod));
        }
    }
}

/// Returns once each user has failed, or waits for a provider.
fn start_without_the_providers(shop: &Scenario) -> Record {
    shop.bootstrap();
    shop.wait_until("each user has had its turn", |record| {
        let has_had_its_turn = |name: &&str| {
            let waits = |object: &Live| object.name() == *name && object.is_blocked();
            failures(record).contains(*name) || record.objects().any(waits)
        };
        let releases = [DRIVER, STORE].map(|name| format!("HelmRelease/{name}"));
        record.all(&[&releases[0], &releases[1]], Live::has_started)
            && USERS.iter().all(has_had_its_turn)
    })
}

#[test]
fn no_install_fails_after_a_bare_fix_and_each_does_without_it() {
    let cluster = Cluster::shared_with_helm();
    let charts = publish_charts(&cluster, "valuecharts");
    install_crds_of_the_store(&cluster.scenario("valuecrds"));
    let layouts = samples(CLUSTERS, vec![user(); USERS.len()]);
    let tried: BTreeSet<_> = layouts.concat().iter().map(|own| (own.asks, own.is_beside)).collect();
    assert_eq!(tried.len(), 6, "a lopsided sample: {tried:?}");

    let unfixed = |number: usize, users: &[User]| {
        let shop = cluster.scenario(&format!("bare{number}"));
        write(&shop, &charts, users);
        let record = start_without_the_providers(&shop);
        assert_eq!(failures(&record), USERS.map(str::to_owned).into(), "{users:?}\n{record}");
    };
    let fixed = |number: usize, users: &[User]| {
        let shop = cluster.scenario(&format!("values{number}"));
        write(&shop, &charts, users);
        shop.order_with("fix");
        let record = start_without_the_providers(&shop);
        assert!(
            USERS
                .iter()
                .all(|name| { !record.all(&[&format!("HelmRelease/{name}")], Live::has_started) }),
            "{users:?}\n{record}"
        );
        [DRIVER, STORE].into_iter().for_each(|provider| shop.finish_rollout(provider));
        let releases = USERS.map(|name| format!("HelmRelease/{name}"));
        eventually("every release is Ready", || {
            serve(&shop);
            let record = shop.record();
            record.assert_no_failure();
            releases.iter().all(|id| record.all(&[id], Live::is_ready))
        });
    };
    for some in layouts.iter().enumerate().collect_vec().chunks(2) {
        std::thread::scope(|threads| {
            for &(number, users) in some {
                threads.spawn(move || unfixed(number, users));
                threads.spawn(move || fixed(number, users));
            }
        });
    }
}
