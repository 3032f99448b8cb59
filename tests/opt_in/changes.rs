//! Seeded changes to the names, the chart and the values of a release, mixed with renames and moves.

use crate::support::cluster::changes::assert_check_predicts_the_losses;

#[test]
fn check_errs_where_an_order_loses_data_and_its_advice_loses_none() {
    let advice = ["suspend: true", "to keep the release", "InPlaceUpdate", "resource-policy: keep"];
    assert_check_predicts_the_losses(true, 36, &advice);
}
