//! Releases as providers, against `check --needs` and the health checks of `needs: order`.

use crate::support::cluster::Cluster;
use crate::support::cluster::late_providers::{
    Providers, assert_an_order_prevents_the_failures, assert_check_predicts_the_failures,
};

const CLUSTERS: u32 = 12;

#[test]
fn random_clusters_fail_where_check_predicts() {
    assert_check_predicts_the_failures(&Cluster::shared_with_helm(), Providers::Releases, CLUSTERS);
}

#[test]
fn after_lock_nothing_fails() {
    assert_an_order_prevents_the_failures(
        "lock",
        &Cluster::shared_with_helm(),
        Providers::Releases,
        CLUSTERS,
    );
}

#[test]
fn after_fix_nothing_fails() {
    assert_an_order_prevents_the_failures(
        "fix",
        &Cluster::shared_with_helm(),
        Providers::Releases,
        CLUSTERS,
    );
}
