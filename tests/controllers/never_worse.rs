//! What comes up or takes a fix without a lock does so with one.

use crate::support::cluster::Cluster;
use crate::support::cluster::late_providers::Providers;
use crate::support::cluster::mixed_clusters::assert_none_is_worse_off;
use crate::support::cluster::never_worse::{
    correct_a_checked_release, install_releases_by_hand, start_with_more_waiting_than_workers,
};

#[test]
fn waiting_kustomizations_leave_a_worker_free() {
    let shop = Cluster::shared().scenario("workers");
    start_with_more_waiting_than_workers(&shop);
    install_releases_by_hand(&shop, 9);
    shop.wait_until_ready().assert_no_failure();
}

#[test]
fn an_added_health_check_ends_in_time_for_the_next_commit() {
    correct_a_checked_release(&Cluster::shared().scenario("mistyped"));
}

#[test]
fn random_clusters_are_no_worse_off_with_a_lock() {
    assert_none_is_worse_off(&Cluster::shared(), Providers::Kustomizations);
}
