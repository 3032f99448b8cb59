//! `plan --rebuild` and `never-ready` against new clusters.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::Value;

use crate::support::cluster::late_providers::a_few_at_a_time;
use crate::support::cluster::manifests::{
    Manifest, config_map, crd, kustomization, namespace, object, secret, widget,
};
use crate::support::cluster::{Cluster, Live, Scenario};
use crate::support::samples;

const CLUSTERS: u32 = 12;
const LAYERS: usize = 4;

#[derive(Debug, Clone, Copy)]
enum Need {
    Key,
    Login,
    Crd,
    Namespace,
}

#[derive(Debug, Clone, Copy)]
enum Provider {
    Outside,
    /// A Kustomization that nothing orders, so a retry does it.
    Unordered,
    /// A Kustomization that depends on the one with the need.
    TooLate,
}

/// A Kustomization. The numbers name an earlier one, or none.
#[derive(Debug, Clone)]
struct Layer {
    need: Need,
    provider: Provider,
    depends_on: usize,
    parent: usize,
}

fn layout() -> impl Strategy<Value = Vec<Layer>> {
    let needs = select(vec![Need::Key, Need::Login, Need::Crd, Need::Namespace]);
    let providers = select(vec![Provider::Outside, Provider::Unordered, Provider::TooLate]);
    let layer = (needs, providers, 0..LAYERS, 0..2 * LAYERS);
    vec![
        layer.prop_map(|(need, provider, depends_on, parent)| Layer {
            need,
            provider,
            depends_on,
            parent
        });
        LAYERS
    ]
}

fn login(name: &str) -> Manifest {
    object("v1", "Secret", name)
}

fn write(shop: &Scenario, layout: &[Layer]) {
    for (number, layer) in layout.iter().enumerate() {
        let (name, thing) = (format!("layer{number}"), format!("{}-thing{number}", shop.name));
        let (mut own, mut content) = (kustomization(&name), config_map(&name));
        let provided = match layer.need {
            Need::Key => {
                own = own
                    .spec(&format!("decryption: {{provider: sops, secretRef: {{name: {thing}}}}}"));
                secret(&thing)
            }
            Need::Login => {
                let source = shop.source().with(&format!("metadata: {{name: {name}}}"));
                shop.add("cluster", [source.spec(&format!("secretRef: {{name: {thing}}}"))]);
                own = own.spec(&format!("sourceRef: {{name: {name}}}"));
                login(&thing)
            }
            Need::Crd => {
                content = widget(&format!("{thing}.example.com"), &name);
                crd(&format!("{thing}.example.com"))
            }
            Need::Namespace => {
                content = content.or_in(&thing);
                namespace(&thing)
            }
        };
        if layer.depends_on < number {
            own = own.spec(&format!("dependsOn: [{{name: layer{}}}]", layer.depends_on));
        }
        let parent =
            if layer.parent < number { format!("layer{}", layer.parent) } else { "cluster".into() };
        shop.add(&parent, [own]);
        shop.add(&name, [content]);

        let provider = kustomization(&format!("provider{number}"));
        shop.add(
            "cluster",
            match layer.provider {
                Provider::Outside => continue,
                Provider::Unordered => [provider],
                Provider::TooLate => [provider.spec(&format!("dependsOn: [{{name: {name}}}]"))],
            },
        );
        shop.add(&format!("provider{number}"), [provided]);
    }
}

/// Starts Flux with nothing but `supplies`, and gives the Kustomizations that come up.
fn start(shop: &Scenario, supplies: &[&Value]) -> BTreeSet<String> {
    shop.bootstrap_source();
    for supply in supplies {
        let manifest = match supply["need"].as_str().unwrap().split('/').collect_vec()[..] {
            ["Secret", _, name] => login(name).or_in(&shop.name),
            ["Namespace", name] => namespace(name),
            [group] => crd(group),
            _ => panic!("the layouts have no such need: {supply}"),
        };
        shop.folder.write("supply.yaml", manifest.yaml());
        shop.apply("supply.yaml");
    }
    shop.apply("cluster/flux-system.kustomization.yaml");
    shop.wait_until("the bootstrap folder is applied", |record| {
        record.all(&["flux-system"], Live::is_ready)
    });
    // A source looks for its Secret again by itself, but only after a while.
    let mut ready = BTreeSet::new();
    loop {
        let record = shop.settle();
        let now = record
            .objects()
            .filter(|own| own.is_ready())
            .map(|own| format!("{}/{}", own.kind(), own.name()))
            .collect();
        if ready == now {
            return ready
                .iter()
                .filter_map(|own: &String| own.strip_prefix("Kustomization/"))
                .map_into()
                .collect();
        }
        let sources =
            record.objects().filter(|own| own.kind() == "GitRepository" && !own.is_ready());
        sources.for_each(|own| _ = shop.reconcile(&format!("GitRepository/{}", own.name())));
        ready = now;
    }
}

fn names(ids: &Value) -> BTreeSet<String> {
    ids.as_array().unwrap().iter().map(|id| id["name"].as_str().unwrap().to_owned()).collect()
}

/// Gives what the report asks for.
fn assert_report_holds(cluster: &Arc<Cluster>, number: usize, layout: &[Layer]) -> Vec<Value> {
    let attempt = |left_out: Option<usize>| {
        let shop =
            cluster.scenario(&format!("rebuilt{number}x{}", left_out.map_or(0, |own| own + 1)));
        write(&shop, layout);
        let report =
            shop.run("syncwaves plan --rebuild --format json").json()["clusters"][0].take();
        let all = report["supply"].as_array().unwrap().iter().enumerate();
        let given = all.filter(|(at, _)| Some(*at) != left_out).map(|(_, own)| own).collect_vec();
        (start(&shop, &given), report)
    };
    let (all, report) = attempt(None);
    let providers = layout.iter().filter(|own| !matches!(own.provider, Provider::Outside)).count();
    assert_eq!(all.len(), 1 + LAYERS + providers, "{layout:#?}\n{report:#}");
    assert_eq!(report["objects"], all.len(), "{report:#}");
    let supplies = report["supply"].as_array().unwrap().clone();
    for left_out in 0..supplies.len() {
        let (up, report) = attempt(Some(left_out));
        let waiting = names(&report["supply"][left_out]["waiting"]);
        assert!(!waiting.is_empty(), "{report:#}");
        assert_eq!(&all - &up, waiting, "without supply {left_out}: {layout:#?}\n{report:#}");
    }
    supplies
}

#[test]
fn a_cluster_comes_up_with_what_the_report_lists_and_with_no_less() {
    let (cluster, layouts) = (Cluster::start_with_many_workers(), samples(CLUSTERS, layout()));
    let supplies =
        a_few_at_a_time(&layouts, |number, own| assert_report_holds(&cluster, number, own));
    let all = Value::from(supplies.concat()).to_string();
    for sort in
        ["the key of", "the login of", "Namespace/", "example.com", "comes before its provider"]
    {
        assert!(all.contains(sort), "a lopsided sample: no supply has `{sort}`");
    }
}

#[test]
fn what_is_never_ready_does_not_come_up() {
    let shop = Cluster::shared().scenario("never");
    let judging = |all: &[&str]| {
        let rules = all
            .iter()
            .map(|own| format!("{{apiVersion: a.example/v1, kind: A, current: \"{own}\"}}"));
        format!("healthCheckExprs: [{}]", rules.format(", "))
    };
    let remote =
        shop.source().with("metadata: {name: remote}").spec("url: 'ssh://git@127.0.0.1:1/none'");
    shop.add(
        "cluster",
        [remote, kustomization("sealed"), kustomization("garbled"), kustomization("homeless")],
    );
    let encrypted = |name, field| {
        login(name).with(&format!("{field}: {{a: 'ENC[a]'}}, sops: {{version: 3.9.0}}"))
    };
    shop.add("sealed", [encrypted("refused", "data")]);
    shop.add("garbled", [encrypted("garbled", "stringData")]);
    shop.add("homeless", [config_map("settings").with("metadata: {namespace: ''}")]);
    for (name, spec) in [
        ("unparsed", judging(&["status.phase == "])),
        ("bare", judging(&["has(status)"])),
        ("twice", judging(&["true", "false"])),
        ("sound", judging(&["status.?phase.orValue('') == 'Up' && has(status.size)"])),
        ("cloned", "sourceRef: {name: remote}".to_owned()),
    ] {
        shop.add("cluster", [kustomization(name).spec(&spec)]);
        shop.add(name, [config_map(name)]);
    }

    let report = shop.run("syncwaves plan --rebuild --format json");
    assert_eq!(report.code, 1, "{report:?}");
    let report: Value = serde_json::from_str(&report.stdout).unwrap();
    let stops = report["clusters"][0]["stops"].as_array().unwrap();
    let stopped: BTreeSet<_> = stops.iter().flat_map(|stop| names(&stop["behind"])).collect();
    assert_eq!(stopped.iter().join(" "), "bare cloned homeless sealed twice unparsed");

    shop.bootstrap();
    let is_judged = |own: &Live| own.condition("Ready", "status") == "False";
    let stopped = stopped.iter().map(String::as_str).collect_vec();
    shop.wait_until("each has failed, and the sound one is ready", |record| {
        record.all(&stopped, is_judged)
            && record.all(&["sound", "garbled"], Live::is_ready)
            && record.all(&["GitRepository/remote"], |own| {
                own.condition("Ready", "reason") == "AuthenticationFailed"
            })
    });
    let stored =
        shop.run("kubectl get secret garbled -n never -o go-template={{.data.a|base64decode}}");
    assert_eq!(stored.ok(), "ENC[a]");
    assert!(report.to_string().contains("never/garbled applies ciphertext"), "{report:#}");
}
