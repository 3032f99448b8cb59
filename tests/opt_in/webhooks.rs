//! Seeded clusters whose charts come from a registry and render the kinds of operators, whose
//! webhooks are real and start late.

use std::net::TcpStream;

use itertools::Itertools;
use proptest::prelude::*;

use crate::support::cluster::kubelet::{SLOW, WORKING};
use crate::support::cluster::late_providers::{a_few_at_a_time, failures};
use crate::support::cluster::manifests::*;
use crate::support::cluster::{Cluster, Live, Record, Scenario, Step};
use crate::support::daemon::{Daemon, eventually, free_ports};
use crate::support::registry::Registry;
use crate::support::{Folder, project, samples};

const OPERATORS: usize = 2;
const REFUSED: &str = "failed calling webhook";

#[derive(Debug, Clone)]
struct Layout {
    /// For each operator: whether its CRD lies in `crds`, and whether its Kustomization waits.
    operators: [(bool, bool); OPERATORS],
    second_uses_the_first: bool,
    /// For each app: the operator that it uses, and whether by a chart or by a manifest.
    apps: [(usize, bool); 3],
}

fn layouts() -> Vec<Layout> {
    let app = || (0..OPERATORS, prop::bool::weighted(0.7));
    let layout = (any::<[(bool, bool); OPERATORS]>(), any::<bool>(), [app(), app(), app()])
        .prop_map(|(operators, second_uses_the_first, apps)| Layout {
            operators,
            second_uses_the_first,
            apps,
        });
    // A finding names three objects, and only counts the rest.
    samples(12, layout.prop_filter("", |layout| layout.users_of(0).len() <= 3))
}

impl Layout {
    fn users_of(&self, operator: usize) -> Vec<String> {
        let apps = self.apps.iter().positions(|(used, _)| *used == operator);
        let second = (operator == 0 && self.second_uses_the_first).then(|| "operator1".to_owned());
        apps.map(|number| format!("app{number}")).chain(second).collect()
    }
}

struct Site<'a> {
    shop: Scenario,
    registry: &'a Registry,
    /// It has the key and the certificate of the webhooks.
    scratch: Folder,
    ports: [u16; OPERATORS],
}

impl<'a> Site<'a> {
    /// `image` is that of the operators.
    fn new(shop: Scenario, registry: &'a Registry, layout: &Layout, image: &str) -> Self {
        let site = Self { shop, registry, scratch: Folder::new(), ports: free_ports() };
        let names = format!("subjectAltName=DNS:*.{}.svc", site.shop.name);
        let files = "-keyout webhook.key -out webhook.crt";
        site.scratch
            .run(&format!(
                "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext {names} {files}"
            ))
            .ok();
        for (number, (has_crds_folder, waits)) in layout.operators.into_iter().enumerate() {
            let (name, crd) = (format!("operator{number}"), crd(&site.group(number)));
            let mut templates = site.operator(number, image);
            if number == 1 && layout.second_uses_the_first {
                templates.push(widget(&site.group(0), &name));
            }
            match has_crds_folder {
                true => site
                    .scratch
                    .write(&format!("{}-{name}/crds/all.yaml", site.shop.name), crd.yaml()),
                false => templates.push(crd),
            }
            site.add_release(&name, &templates, waits);
        }
        for (number, (operator, is_a_chart)) in layout.apps.into_iter().enumerate() {
            let name = format!("app{number}");
            let used = [widget(&site.group(operator), &name)];
            if is_a_chart {
                site.add_release(&name, &used, false);
            } else {
                site.shop.add(&name, used);
                site.shop.add("cluster", [kustomization(&name).spec("retryInterval: 2s")]);
            }
        }
        site
    }

    fn group(&self, operator: usize) -> String {
        format!("{}-{operator}.example.com", self.shop.name)
    }

    /// No node runs, so its Service leads to this machine.
    fn operator(&self, number: usize, image: &str) -> Vec<Manifest> {
        let (name, group) = (format!("operator{number}"), self.group(number));
        let authority = self.scratch.run("base64 --wrap 0 webhook.crt").ok();
        let service = format!(
            "{{namespace: {}, name: {name}, port: {}}}",
            self.shop.name, self.ports[number]
        );
        let webhook = format!(
            "webhooks: [{{name: {group}, admissionReviewVersions: [v1], sideEffects: None, \
             clientConfig: {{caBundle: '{authority}', service: {service}}}, \
             rules: [{{apiGroups: [{group}], apiVersions: [v1], operations: [CREATE], resources: [widgets]}}]}}]"
        );
        vec![
            deployment(&name, image),
            object("v1", "Service", &name).spec("type: ExternalName, externalName: localhost"),
            object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", &group)
                .with(&webhook),
        ]
    }

    fn add_release(&self, name: &str, templates: &[Manifest], waits: bool) {
        let (chart, folder) = (format!("{}-{name}", self.shop.name), format!("{name}-files"));
        write_chart(&self.scratch, &chart, "1.0.0", templates);
        self.registry.push_chart(&self.scratch.path(&chart));
        let source = object("source.toolkit.fluxcd.io/v1", "OCIRepository", name).spec(&format!(
            "interval: 1h, insecure: true, url: '{}', ref: {{tag: 1.0.0}}, layerSelector: {{operation: copy}}",
            self.registry.url(&format!("charts/{chart}"))
        ));
        let release = object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name)
            .spec(&format!("interval: 1h, chartRef: {{kind: OCIRepository, name: {name}}}"));
        self.shop.add(&folder, [source, release]);
        self.shop.add("cluster", [kustomization(&folder).spec(&format!("wait: {waits}"))]);
    }

    fn start_operator(&self, number: usize) -> Daemon {
        let (port, script) = (self.ports[number], project("tests/opt_in/webhook.cjs"));
        let webhook = Daemon::start(self.scratch.command("node").arg(script).arg(port.to_string()));
        eventually("the webhook listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        self.shop.finish_rollout(&format!("operator{number}"));
        webhook
    }

    fn wait_for_install(&self, number: usize) {
        let target = format!("validatingwebhookconfiguration/{}", self.group(number));
        self.shop.run(&format!("kubectl wait --for create --timeout 4m {target}")).ok();
    }
}

fn was_refused(record: &Record, name: &str) -> bool {
    let mut failed = record.took(Step::Failed).filter(|object| object.is(name));
    failed.any(|object| object.condition("Ready", "message").contains(REFUSED))
}

#[test]
fn check_names_all_that_fails() {
    let (cluster, registry) = (Cluster::shared_with_helm(), Registry::start());
    let refusals = a_few_at_a_time(&layouts(), |number, layout| {
        // No webhook ever serves here, but each install comes to an end.
        let shop = cluster.scenario(&format!("refused{number}"));
        let site = Site::new(shop, &registry, layout, WORKING);
        let said = site.shop.run("syncwaves check cluster --needs --charts").ok();
        site.shop.bootstrap();
        let [early, late] = [0, 1].map(|operator| layout.users_of(operator));
        // One can slip in between a CRD and its webhook.
        let record = site.shop.wait_until("each user has had its turn", |record| {
            let is_through = |name: &str| record.all(&[name], Live::is_ready);
            let has_failed = |name: &str| failures(record).contains(name);
            early.iter().all(|name| {
                was_refused(record, name)
                    || is_through(name)
                    || name == "operator1" && has_failed(name)
            }) && late.iter().all(|name| has_failed(name) || is_through(name))
        });
        for name in failures(&record) {
            // A Kustomization with `wait` fails with its release.
            let widget = format!("Widget {}/{}", site.shop.name, name.trim_end_matches("-files"));
            assert!(said.contains(&widget), "{name} failed\n{said}\n{record}");
        }
        early.iter().filter(|name| was_refused(&record, name)).count()
    });
    assert!(refusals.iter().sum::<usize>() >= 6, "a lopsided sample: {refusals:?}");
}

#[test]
fn after_fix_nothing_fails() {
    let (cluster, registry) = (Cluster::shared_with_helm(), Registry::start());
    a_few_at_a_time(&layouts(), |number, layout| {
        let shop = cluster.scenario(&format!("admitted{number}"));
        let site = Site::new(shop, &registry, layout, SLOW);
        site.shop.run("syncwaves fix cluster --charts").ok();
        site.shop
            .run("syncwaves check cluster --needs --charts --ignore slow-retry")
            .succeeds("0 errors, 0 warnings");
        site.shop.bootstrap();
        let _webhooks = [0, 1].map(|operator| {
            site.wait_for_install(operator);
            let users = layout.users_of(operator);
            site.shop.wait_until("its users are held back", |record| {
                let is_held = |name: &str| record.all(&[name], Live::is_blocked);
                users.iter().all(|name| is_held(name) || is_held(&format!("{name}-files")))
            });
            site.start_operator(operator)
        });
        site.shop.wait_until_ready().assert_no_failure();
    });
}
