//! The Services of databases and brokers. A pod restarts until its own is up, which is not so for
//! any other host that its values name.

use std::collections::{HashMap, HashSet};

use flux_render::manifest::Header;

use super::values::Host;
use crate::model::{Cluster, Id, Kind, Resource};

/// The custom resources that are one: group, kind, and what their Services add to their name.
const KINDS: [(&str, &str, &str); 10] = [
    ("postgresql.cnpg.io", "Cluster", "-rw,-ro,-r"),
    ("postgresql.cnpg.io", "Pooler", ""),
    ("postgres-operator.crunchydata.com", "PostgresCluster", "-primary,-pgbouncer"),
    ("acid.zalan.do", "postgresql", ",-repl,-pooler"),
    ("k8s.mariadb.com", "MariaDB", ",-primary"),
    ("dragonflydb.io", "Dragonfly", ""),
    ("redis.redis.opstreelabs.in", "Redis", ""),
    ("rabbitmq.com", "RabbitmqCluster", ""),
    ("kafka.strimzi.io", "Kafka", "-kafka-bootstrap"),
    ("apps.emqx.io", "EMQX", "-listeners"),
];
/// Each begins a scheme of a URL, or is a word in the name of a Service.
const WORDS: [&str; 13] = [
    "postgres",
    "mysql",
    "mariadb",
    "mongo",
    "redis",
    "valkey",
    "dragonfly",
    "amqp",
    "rabbitmq",
    "mqtt",
    "mosquitto",
    "nats",
    "kafka",
];
const PORTS: [u16; 8] = [1883, 3306, 4222, 5432, 5672, 6379, 9092, 27017];

pub(crate) fn is_a_database(Header { group, kind, .. }: Header<'_>) -> bool {
    KINDS.iter().any(|own| (own.0, own.1) == (group, kind))
}

/// What may serve each host of a cluster, by namespace and name.
#[derive(Default)]
pub(super) struct Databases<'a> {
    of_operators: HashMap<(&'a str, String), &'a Resource>,
    services: HashMap<(&'a str, String), &'a Resource>,
    /// A chart mostly names its Service after the release.
    unread_releases: HashMap<(&'a str, String), &'a Resource>,
}

impl<'a> Databases<'a> {
    pub(super) fn of(cluster: &'a Cluster, rendered: &HashSet<&Id>) -> Self {
        let of_charts =
            cluster.charts().iter().flat_map(|chart| &chart.resources).map(|own| &own.1);
        let mut all = Self::default();
        for resource in cluster.resources.iter().chain(of_charts) {
            let Header { group, kind, namespace, name } = resource.header();
            let endings = KINDS.iter().filter(|own| (own.0, own.1) == (group, kind));
            for ending in endings.flat_map(|own| own.2.split(',')) {
                all.of_operators.insert((namespace, format!("{name}{ending}")), resource);
            }
            if (group, kind) == ("", "Service") {
                all.services.insert((namespace, name.into()), resource);
            } else if resource
                .id
                .as_ref()
                .is_some_and(|id| id.kind == Kind::HelmRelease && !rendered.contains(id))
                && resource.item().at(&["spec", "targetNamespace"]).is_none()
            {
                all.unread_releases.insert((namespace, name.into()), resource);
            }
        }
        all
    }

    /// The custom resource, the Service or the release behind a host, if that is a database.
    pub(super) fn serving(&self, host: &Host) -> Option<&'a Resource> {
        let is_one = host.port.is_some_and(|port| PORTS.contains(&port))
            || WORDS.iter().any(|word| host.scheme.contains(word))
            || !host.scheme.starts_with("http")
                && host.name.split('-').any(|own| WORDS.iter().any(|word| own.starts_with(word)));
        let find = |all: &HashMap<(&str, String), &'a Resource>, name: &str| {
            all.get(&(&*host.namespace, name.to_owned())).copied()
        };
        // As in `cache-master` or `shop-postgresql`.
        let stem = host.name.rsplit_once('-').map(|(stem, _)| stem).unwrap_or_default();
        find(&self.of_operators, &host.name).or_else(|| {
            let release = || {
                [&*host.name, stem].into_iter().find_map(|name| find(&self.unread_releases, name))
            };
            find(&self.services, &host.name).or_else(release).filter(|_| is_one)
        })
    }
}
