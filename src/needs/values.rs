//! The names in a release's values. Where its chart was not rendered, they are the evidence of what
//! its pods need. Nothing else of a value leaves this file.

use std::borrow::Cow;
use std::sync::LazyLock;

use itertools::Itertools;
use krm_fn::Value;
use regex::Regex;

use super::pods::networks_in;
use crate::model::Requirement;

/// How a key ends, in lower case, and the kind that its value names. `a.b` is the key `b` inside one
/// that ends in `a`. The first that fits counts.
const KEYS: [(&str, &str); 16] = [
    ("resourceclaimtemplatename", "ResourceClaimTemplate"),
    ("resourceclaimname", "ResourceClaim"),
    ("deviceclassname", "DeviceClass"),
    ("priorityclassname", "PriorityClass"),
    ("runtimeclassname", "RuntimeClass"),
    ("storageclass", "StorageClass"),
    ("storageclassname", "StorageClass"),
    ("existingclaim", "PersistentVolumeClaim"),
    ("existingvolumeclaim", "PersistentVolumeClaim"),
    ("claimname", "PersistentVolumeClaim"),
    ("secret", "Secret"),
    ("secretname", "Secret"),
    ("secret.name", "Secret"),
    ("secretref", "Secret"),
    ("secretref.name", "Secret"),
    ("secretkeyref.name", "Secret"),
];
/// No chart has a longer key, and all that stands below one would get a copy of it.
const MAX_KEY_BYTES: usize = 512;
const NETWORKS: &str = "k8s.v1.cni.cncf.io/networks";
/// What stands under a key with one of these words holds up no pod.
const NOT_FOR_PODS: [&str; 5] = ["ingress", "route", "monitor", "cronjob", "pullsecret"];

/// A name that may be of a Service in the cluster.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Host {
    pub(super) namespace: String,
    pub(super) name: String,
    pub(super) scheme: String,
    pub(super) port: Option<u16>,
}

#[derive(Default)]
pub(super) struct Named {
    pub(super) objects: Vec<Requirement>,
    pub(super) hosts: Vec<Host>,
    /// All that may be a claim of one of its pods, even of one that is switched off.
    pub(super) possible_claims: Vec<String>,
}

impl Named {
    /// `release` and `namespace` are those that Helm gives the chart.
    pub(super) fn in_values(values: &Value, release: &str, namespace: &str) -> Self {
        let (mut named, mut pending) = (Self::default(), vec![(String::new(), values, true)]);
        while let Some((path, value, counts)) = pending.pop() {
            let key = path.rsplit('\n').next().unwrap_or_default();
            match value {
                Value::List(items) => {
                    pending.extend(items.iter().map(|own| (path.clone(), own, counts)))
                }
                Value::Map(fields) => {
                    let counts = counts
                        && !is_off(value)
                        && !NOT_FOR_PODS.iter().any(|own| key.contains(own));
                    let inner = |name: &str| format!("{key}\n{}", name.to_lowercase());
                    let fields = fields.iter().filter(|(name, _)| name.len() <= MAX_KEY_BYTES);
                    pending.extend(fields.map(|(name, own)| (inner(name), own, counts)));
                }
                Value::Plain(text) if text == "null" => {}
                Value::Text(text) | Value::Plain(text) => {
                    let text = &with_names(text, release, namespace);
                    let may_be_a_claim = key.contains("claim") || key.contains("pvc");
                    named.possible_claims.extend(may_be_a_claim.then(|| text.to_string()));
                    if counts {
                        named.read(&path.replace('\n', "."), text, namespace);
                    }
                }
            }
        }
        named.objects =
            named.objects.into_iter().filter(Requirement::is_complete).sorted().dedup().collect();
        named
    }

    /// `path` is the key of `text`, after the one above it.
    fn read(&mut self, path: &str, text: &str, namespace: &str) {
        let is_for_a_host = ["host", "broker", "server"].iter().any(|word| path.contains(word));
        match kind_named_by(path) {
            Some(kind) => self.objects.push(Requirement::object(kind, namespace, text)),
            None if path.ends_with(NETWORKS) => self.objects.extend(networks_in(text, namespace)),
            None => self.hosts.extend(hosts_in(text, is_for_a_host, namespace)),
        }
    }
}

fn kind_named_by(path: &str) -> Option<&'static str> {
    KEYS.iter().find(|(ending, _)| path.ends_with(ending)).map(|(_, kind)| *kind)
}

/// The existing claim that the value `text` of `key` names, if it names one.
pub(crate) fn claim_named<'t>(
    key: &str,
    text: &'t str,
    release: &str,
    namespace: &str,
) -> Option<Cow<'t, str>> {
    let is_a_claim = kind_named_by(&key.to_lowercase()) == Some("PersistentVolumeClaim");
    (is_a_claim && !text.is_empty()).then(|| with_names(text, release, namespace))
}

/// These two templates mean the same in every chart that fills in its values, and in any other
/// they would be no valid name.
fn with_names<'t>(text: &'t str, release: &str, namespace: &str) -> Cow<'t, str> {
    static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\{\{-? *\$?\.Release\.(Namespace|Name) *-?\}\}").expect("the pattern is valid")
    });
    let name = |found: &regex::Captures<'_>| if &found[1] == "Name" { release } else { namespace };
    TEMPLATE.replace_all(text, name)
}

/// A name with no dot counts only in a URL, before a port, or where the key says that it is a host.
fn hosts_in(text: &str, is_a_host: bool, namespace: &str) -> Vec<Host> {
    static HOST: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"^(?:(?<scheme>[a-z:+]+)://(?:[^/]*@)?)?(?<name>[a-z0-9-]+)(?:\.(?<namespace>[a-z0-9-]+)(?<svc>\.svc(?:\.cluster\.local\.?)?)?)?(?::(?<port>[0-9]+))?(?:[/?]|$)";
        Regex::new(pattern).expect("the pattern is valid")
    });
    // A longer text is a file, whose hosts may never be called.
    if text.contains('\n') {
        return Vec::new();
    }
    let host = |found: regex::Captures<'_>| {
        let part = |name| found.name(name).map(|own| own.as_str());
        (is_a_host || ["scheme", "svc", "port"].into_iter().any(|own| part(own).is_some())).then(
            || Host {
                namespace: part("namespace").unwrap_or(namespace).into(),
                name: found["name"].into(),
                scheme: part("scheme").unwrap_or_default().into(),
                port: part("port").and_then(|port| port.parse().ok()),
            },
        )
    };
    let words = text.split([' ', ',']).map(|word| {
        word.split_once('=').filter(|(key, _)| !key.contains(':')).map_or(word, |own| own.1)
    });
    words.filter_map(|word| HOST.captures(word)).filter_map(host).collect()
}

pub(super) fn is_on(switch: &Value) -> bool {
    ["true", "yes", "on", "y"].contains(&&*switch.text().unwrap_or_default().to_lowercase())
}

/// Whether a section is switched off or optional, or may be. It is then no evidence.
pub(super) fn is_off(section: &Value) -> bool {
    let says = |key| section.get(key).and_then(Value::text);
    section.get("enabled").is_some_and(|own| !is_on(own))
        || section.get("optional").is_some_and(is_on)
        || ["replicas", "replicaCount"].into_iter().any(|key| says(key) == Some("0"))
        || says("type") == Some("cronjob")
}

#[cfg(test)]
mod tests {
    use krm_fn::{Fields, Source, Stream};

    use super::*;

    fn named(values: &str) -> String {
        let stream = Stream::parse(Source::new("values", values), &Fields::all()).unwrap();
        let named = Named::in_values(
            &Value::copy_of(stream.documents().next().unwrap()).unwrap(),
            "app",
            "ns",
        );
        let hosts = named.hosts.iter().map(|own| format!("{}.{}", own.name, own.namespace));
        named.objects.iter().map(ToString::to_string).chain(hosts).join(" ")
    }

    #[test]
    fn a_name_counts_where_its_meaning_is_known() {
        for (values, expected) in [
            ("{a: &a {defaultStorageClass: fast}, b: *a}", "StorageClass/fast"),
            ("{envFrom: [{secretRef: {name: a}}, {secret: b}]}", "Secret/ns/a Secret/ns/b"),
            ("{data: {existingClaim: a}}", "PersistentVolumeClaim/ns/a"),
            ("{claims: [{resourceClaimName: a}]}", "ResourceClaim/ns/a"),
            ("{k8s.v1.cni.cncf.io/networks: b/a}", "NetworkAttachmentDefinition/b/a"),
            ("{url: 'postgres://me:${A}@db.data.svc.cluster.local:5432/a?b=c'}", "db.data"),
            ("{args: ['--cache=redis:6379'], DB_HOST: db}", "db.ns redis.ns"),
            ("{url: 'postgres://db.data.example.com', name: db}", ""),
            ("{storageClass: '${CLASS}', existingClaim: '{{ .Values.claim }}'}", ""),
            ("{existingClaim: '{{ .Release.Name }}-data'}", "PersistentVolumeClaim/ns/app-data"),
            ("{storageClass: {name: [a]}, secretName: null, existingClaim: ''}", ""),
            ("{enabled: '${ON}', storageClass: a}", ""),
            ("{secretKeyRef: {name: a, optional: true}, ingress: {tls: [{secretName: b}]}}", ""),
        ] {
            assert_eq!(named(values), expected, "{values}");
        }
    }

    #[test]
    fn nothing_counts_below_a_key_that_no_chart_has() {
        let below = |length| named(&format!("{}: {{storageClass: a}}", "k".repeat(length)));
        assert_eq!([MAX_KEY_BYTES, MAX_KEY_BYTES + 1].map(below), ["StorageClass/a", ""]);
    }
}
