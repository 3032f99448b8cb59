//! What the manifests alone keep from ever being ready.

use super::fixture::*;
use crate::finding::Scope;

fn is_never_ready(spec: &str, manifests: &[String]) -> bool {
    repository().build("apps", spec, manifests).codes(Scope::Cluster).contains("never-ready")
}

#[test]
fn an_object_needs_a_namespace_if_the_definition_of_its_kind_says_so() {
    let homeless = manifest("a.example/v1", "Widget", "one", "");
    let of_crossplane = crd("a.example")
        .replace("apiextensions.k8s.io", "apiextensions.crossplane.io")
        .replace("CustomResource", "CompositeResource");
    for (definition, expected) in [
        (crd("a.example"), true),
        (of_crossplane, true),
        (crd("a.example").replace("Namespaced", "Cluster"), false),
        (crd("b.example"), false),
    ] {
        let manifests = [definition, homeless.clone()];
        assert_eq!(is_never_ready("", &manifests), expected, "{manifests:?}");
    }
}

#[test]
fn an_encrypted_secret_needs_a_provider_of_decryption() {
    let secret = [manifest("v1", "Secret", "default/login", "data: {a: 'ENC[a]'}, sops: {}")];
    assert!(is_never_ready("", &secret));
    assert!(is_never_ready("decryption: {provider: ''}", &secret));
    assert!(!is_never_ready("decryption: {provider: sops}", &secret));
}

#[test]
fn health_expressions_have_to_be_cel_and_one_for_each_kind() {
    let judging = |all: &[&str]| {
        let rule = |own| format!("{{apiVersion: a.example/v1, kind: A, current: '{own}'}}, ");
        let spec = format!("healthCheckExprs: [{}]", all.iter().map(rule).collect::<String>());
        is_never_ready(&spec, &[core("ConfigMap", "default/theme")])
    };
    assert!(judging(&["status.size =="]) && judging(&["true", "false"]));
    assert!(!judging(&["has(status.size)"]));
}
