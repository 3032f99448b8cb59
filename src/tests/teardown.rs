//! `plan --reverse`.

use itertools::Itertools;

use super::fixture::*;
use crate::view::PlanView;

fn teardown(repository: &Fixture) -> String {
    let mut plan = PlanView::of(&repository.workspace().shown_plans());
    plan.reverse();
    plan.objects.iter().map(|object| &object.id.name).join(" ")
}

#[test]
fn children_go_before_their_parent_and_users_before_their_provider() {
    let cluster = repository()
        .build("a-users", "", &[scaler()])
        .build("b-platform", "", &[keda()])
        .build("c-late", "dependsOn: [{name: a-users}]", &[]);
    assert_eq!(teardown(&cluster), "c-late a-users keda b-platform");
}

#[test]
fn flux_itself_goes_last() {
    let cluster = repository()
        .build("apps", "", &[])
        .build("base", "", &[])
        .bootstrap(release_of("flux-operator", "dependsOn: [{name: cilium}]"))
        .bootstrap(release("cilium", ""));
    assert!(teardown(&cluster).ends_with(" flux-operator"), "{}", teardown(&cluster));
}

#[test]
fn needs_that_form_a_loop_give_way_to_entries() {
    let cluster = repository()
        .build("a", "dependsOn: [{name: b}]", &[crd("a.example"), widget("b.example")])
        .build("b", "", &[crd("b.example"), widget("a.example")]);
    assert_eq!(teardown(&cluster), "a b");
}
