//! Releases as providers, against `check --needs` and the health checks of `needs: order`.

use crate::support::cluster::Cluster;
use crate::support::cluster::late_providers::{
    Providers, assert_a_lock_prevents_the_failures, assert_check_predicts_the_failures,
};

const CLUSTERS: u32 = 12;

#[test]
fn random_clusters_fail_where_check_predicts() {
    assert_check_predicts_the_failures(&Cluster::shared_with_helm(), Providers::Releases, CLUSTERS);
}

#[test]
fn once_their_needs_are_ordered_nothing_fails() {
    let cluster = Cluster::shared_with_helm();
    assert_a_lock_prevents_the_failures(&cluster, Providers::Releases, CLUSTERS);
}
