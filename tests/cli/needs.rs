//! Needs where there is no repository to infer them from.

use crate::configured;
use crate::support::release;

fn two_waves() -> String {
    release("ns/db", Some(1), "") + &release("ns/web", Some(2), "")
}

#[test]
fn the_function_says_that_ordering_needs_takes_a_repository() {
    let run = configured("", "needs: order", &two_waves()).succeeds("needs the whole repository");
    assert_eq!(run.stdout, configured("", "", &two_waves()).ok());
}

#[test]
fn the_lines_of_a_repositorys_config_do_not_trouble_the_function() {
    let lines = "provides: {elsewhere: [a.example]}, preinstalled: [b.example]";
    assert_eq!(configured("", lines, &two_waves()).stderr, "");
}

#[test]
fn a_stream_has_no_needs_to_check() {
    configured("check - --needs", "", &two_waves()).fails(2, "--needs needs the whole repository");
}

#[test]
fn a_line_that_names_no_need_is_refused_with_the_forms_that_do() {
    for spec in ["preinstalled: [cert-manager.io/v1]", "provides: {db: [Secret/login]}"] {
        let run = configured("", spec, &two_waves());
        assert!(run.code != 0 && run.stderr.contains("KIND/[NAMESPACE/]NAME"), "{run:?}");
    }
}
