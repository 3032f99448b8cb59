//! What comes up or takes a fix without a lock does so with one.

use crate::support::cluster::Cluster;
use crate::support::cluster::late_providers::Providers;
use crate::support::cluster::mixed_clusters::assert_none_is_worse_off;
use crate::support::cluster::never_worse::{
    correct_a_checked_release, start_operators_that_use_each_other,
    start_with_more_waiting_than_workers,
};

#[test]
fn waiting_kustomizations_leave_a_worker_free() {
    let shop = Cluster::shared_with_helm().scenario("workers");
    start_with_more_waiting_than_workers(&shop);
    let record = shop.wait_until_ready();
    record.assert_order(&[&["storage"], &["app1", "app8"]]);
    record.assert_no_failure();
}

#[test]
fn a_mistyped_chart_does_not_block_its_own_correction() {
    let shop = Cluster::shared_with_helm().scenario("mistyped");
    correct_a_checked_release(&shop);
    shop.wait_until_ready();
}

#[test]
fn operators_that_use_each_other_come_up() {
    let shop = Cluster::shared_with_helm().scenario("mutual");
    start_operators_that_use_each_other(&shop);
    shop.wait_until_ready().assert_order(&[&["boards"], &["sales"]]);
}

#[test]
fn random_clusters_are_no_worse_off_with_a_lock() {
    assert_none_is_worse_off(&Cluster::shared_with_helm(), Providers::Releases);
}
