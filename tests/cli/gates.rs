//! `spec.gate`, in the function and in the reports.

use crate::configured;
use crate::support::{documents, release};

const EXPRESSION: &str = "has(self.status.history) || dep.status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')";

fn three_waves() -> String {
    (1..=3).map(|wave| release(&format!("ns/r{wave}"), Some(wave), "")).collect()
}

/// The `readyExpr` of each entry of the last object.
fn expressions(spec: &str, stream: &str) -> Vec<Option<String>> {
    let last = documents(&configured("", spec, stream).ok()).pop().unwrap();
    let entries = last["spec"]["dependsOn"].as_sequence().unwrap().iter();
    entries.map(|entry| entry["readyExpr"].as_str().map(str::to_owned)).collect()
}

#[test]
fn only_our_own_entries_follow_the_gate() {
    let first: String =
        ["new", "ours", "plain", "theirs"].map(|name| release(name, Some(1), "")).concat();
    let entries = format!(
        "dependsOn: [{{name: ours, readyExpr: \"{EXPRESSION}\"}}, {{name: plain}}, {{name: theirs, readyExpr: x}}]"
    );
    let stream = first + &release("web", Some(2), &entries);
    let (gate, theirs) = (Some(EXPRESSION), Some("x"));
    for (spec, expected) in [
        ("gate: install", [gate, gate, gate, theirs]),
        ("gate: install, existing: keep", [gate, gate, None, theirs]),
        ("gate: ready, existing: keep", [None, None, None, theirs]),
        ("gate: commit", [None, None, None, theirs]),
    ] {
        assert_eq!(expressions(spec, &stream), expected.map(|it| it.map(str::to_owned)), "{spec}");
    }
}

#[test]
fn another_gate_and_back_restores_every_byte() {
    let head = "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: web\n  namespace: ns\n  annotations: {sync-wave: '2'}\nspec:\n";
    let block =
        format!("{head}  dependsOn:\n    # above\n    - name: db # beside\n      namespace: ns\n");
    let json = r#"{"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "web", "namespace": "ns", "annotations": {"sync-wave": "2"}}, "spec": {"dependsOn": [{"name": "db"}]}}"#;
    let first = release("ns/cache", Some(1), "") + &release("ns/db", Some(1), "");
    for last in [
        block.clone(),
        block.trim_end().to_owned(),
        block.replace('\n', "\r\n"),
        format!("{head}  dependsOn: [{{name: db}}]\n"),
        format!("{head}  interval: 1h\n"),
        format!("---\n{json}\n"),
    ] {
        let input = first.clone() + &last;
        let [ready, install] =
            ["gate: ready", "gate: install"].map(|gate| configured("", gate, &input).ok());
        assert_eq!(install.matches("status.history").count(), 2, "{install}");
        assert_eq!(install.matches('#').count(), input.matches('#').count(), "{install}");
        assert_eq!(configured("", "gate: install", &ready).ok(), install);
        assert_eq!(configured("", "gate: ready", &install).ok(), ready);
        assert_eq!(configured("", "gate: install", &install).ok(), install);
    }
}

#[test]
fn an_error_gives_a_resource_list_back_with_its_old_gates() {
    let item = |name, wave, spec| {
        serde_json::to_string(&documents(&release(name, Some(wave), spec))[0]).unwrap()
    };
    let list = format!(
        "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n- {}\n- {}\n",
        item("a", 1, "suspend: true"),
        item("b", 2, "dependsOn: [{name: a}]")
    );
    let refused = configured("", "gate: install, strict: true", &list).fails(1, "suspended");
    assert!(refused.stdout.starts_with(&list) && refused.stdout.contains("results:"));
    let output = configured("", "gate: install", &list).ok();
    assert!(output.contains("status.history") && output.contains("results:"));
}

#[test]
fn the_install_gate_is_an_order_and_blocks_nothing_that_runs() {
    let plan = configured("plan - --format json", "gate: install", &three_waves()).json();
    let first = &plan["objects"][0];
    assert_eq!((&first["blocks"], &first["blocksAtInstall"]), (&0.into(), &2.into()));
    assert_eq!(plan["clusters"][0]["depth"], 3);
    assert_eq!(plan["objects"][1]["dependsOn"][0]["readyExpr"], EXPRESSION);
    configured("plan -", "gate: install", &three_waves()).succeeds("0 (2 at install)");
    configured("why r1 -", "gate: install", &three_waves())
        .succeeds("wave 2 follows wave 1, at install only")
        .succeeds("0 objects in a running cluster, and 2 at install");

    let implied = three_waves() + &release("ns/r4", Some(4), "dependsOn: [{name: r1}]");
    configured("", "gate: install, strict: true", &implied).ok();
    let looped = release("a", Some(1), "dependsOn: [{name: b}]") + &release("b", Some(2), "");
    configured("", "gate: install, existing: keep", &looped).fails(1, "error[cycle]");
}

#[test]
fn the_expression_counts_in_the_limit_on_a_list() {
    let wave = |size| (0..size).map(|n| release(&format!("r{n}"), Some(1), "")).collect::<String>();
    let web = release("web", Some(2), "");
    configured("", "gate: install", &(wave(1250) + &web)).ok();
    configured("", "gate: install", &(wave(1251) + &web)).fails(1, "over the limit of 1250");
}

#[test]
fn the_install_gate_needs_controllers_that_honour_it() {
    let findings = |spec: &str, instance: &str| {
        let stream = three_waves() + &format!("---\nkind: FluxInstance\nspec: {{{instance}}}\n");
        configured("check - --format json", spec, &stream).findings()
    };
    let additive = "kustomize: {patches: [{target: {name: helm-controller}, patch: '[{op: add, path: /a, value: --feature-gates=AdditiveCELDependencyCheck=true}]'}]}";
    assert_eq!(
        findings("gate: install", "distribution: {version: 2.6.x}"),
        ["error unsupported-gate"]
    );
    assert_eq!(findings("gate: install", "distribution: {version: 2.7.x}"), [""; 0]);
    assert_eq!(findings("gate: ready", "distribution: {version: 2.6.x}"), [""; 0]);
    assert_eq!(findings("gate: install", additive), ["warning ineffective-gate"]);
}

#[test]
fn the_commit_gate_takes_a_repository() {
    let run = configured("", "gate: commit", &three_waves()).succeeds("needs the whole repository");
    assert_eq!(run.stdout, configured("", "", &three_waves()).ok());
}

#[test]
fn the_former_expression_is_ours_and_is_replaced() {
    let former = "has(self.status.lastAttemptedRevision) || dep.metadata.generation == dep.status.observedGeneration &&";
    let [ready, install] = ["ready", "install"]
        .map(|gate| configured("", &format!("gate: {gate}"), &three_waves()).ok());
    let stored = install.replace("has(self.status.history) ||", former);
    assert_ne!(stored, install);
    assert_eq!(configured("", "gate: install, existing: keep", &stored).ok(), install);
    assert_eq!(configured("", "gate: ready", &stored).ok(), ready);
}
