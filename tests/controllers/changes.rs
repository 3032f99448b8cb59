//! Seeded changes that mix renames, moves, new paths, `force` and protections.

use crate::support::cluster::changes::assert_check_predicts_the_losses;

#[test]
fn check_errs_where_an_order_loses_data_and_its_advice_loses_none() {
    let advice =
        ["deletionPolicy: Orphan", "prune: disabled", "copies of the files", "another name"];
    assert_check_predicts_the_losses(false, 24, &advice);
}
