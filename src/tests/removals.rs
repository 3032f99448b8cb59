//! `unsafe-removal`, from one revision to the next.

use itertools::Itertools;

use super::charts::with_chart;
use super::fixture::*;
use crate::finding::Code;

const PRUNES: &str = "prune: true";

fn unsafe_removals(old: &Fixture, new: &Fixture) -> String {
    let findings = new.findings_since(old);
    let removals = findings.iter().filter(|finding| finding.code == Code::UnsafeRemoval);
    removals.map(|finding| format!("{}\n{}", finding.message, finding.help)).join("\n")
}

fn claim() -> String {
    core("PersistentVolumeClaim", "default/data")
}

fn annotated(manifest: String, annotation: &str) -> String {
    manifest.replacen("metadata: {", &format!("metadata: {{annotations: {{{annotation}}}, "), 1)
}

#[test]
fn a_renamed_kustomization_takes_its_data_unless_its_policy_leaves_that() {
    for (spec, is_unsafe) in [
        (PRUNES, true),
        ("prune: false", false),
        ("prune: false, deletionPolicy: Delete", true),
        ("prune: false, deletionPolicy: WaitForTermination", true),
        ("prune: true, deletionPolicy: Orphan", false),
        ("prune: true, suspend: true", false),
    ] {
        let [old, new] = ["data", "storage"].map(|name| repository().build(name, spec, &[claim()]));
        assert_eq!(!unsafe_removals(&old, &new).is_empty(), is_unsafe, "{spec}");
    }
}

#[test]
fn a_renamed_parent_is_named_for_what_its_children_apply() {
    let [old, new] = ["apps", "workloads"].map(|name| {
        repository().build(name, PRUNES, &[]).build_in(name, "db", PRUNES, &[release("pg", "")])
    });
    let parts = ["flux-system/apps is deleted", "HelmRelease default/pg", "deletionPolicy: Orphan"];
    assert_says(&unsafe_removals(&old, &new), &parts);
}

#[test]
fn a_move_is_unsafe_where_the_old_owner_can_prune_first() {
    let moved = |object: String, from: &str, to: &str| {
        let object = [object];
        let old = repository().build("from", from, &object).build("to", to, &[]);
        unsafe_removals(&old, &repository().build("from", from, &[]).build("to", to, &object))
    };
    let parts = ["flux-system/from can prune", "default/data", "prune: disabled"];
    assert_says(&moved(claim(), PRUNES, ""), &parts);
    assert_eq!(moved(claim(), "prune: false", ""), "");
    assert_eq!(
        moved(claim(), "prune: true, dependsOn: [{name: to}]", ""),
        "",
        "it has a new owner"
    );
    assert_eq!(moved(core("ConfigMap", "default/settings"), PRUNES, ""), "", "it comes back");
    for annotation in
        ["kustomize.toolkit.fluxcd.io/prune: disabled", "sync-wave-ignore: unsafe-removal"]
    {
        assert_eq!(moved(annotated(claim(), annotation), PRUNES, ""), "", "{annotation}");
    }
}

#[test]
fn a_protection_that_comes_with_the_move_is_too_late() {
    let protected = annotated(claim(), "kustomize.toolkit.fluxcd.io/prune: disabled");
    let old = repository().build("from", PRUNES, &[claim()]);
    let new = repository().build("from", "prune: false", &[]).build("to", "", &[protected]);
    assert_says(&unsafe_removals(&old, &new), &["flux-system/from can prune"]);
}

#[test]
fn deleting_an_application_is_no_finding() {
    let all = [core("Namespace", "shop"), core("PersistentVolumeClaim", "shop/data"), scaler()];
    let platform = repository().build("platform", PRUNES, &[keda()]);
    assert_eq!(unsafe_removals(&platform.clone().build("shop", PRUNES, &all), &platform), "");
}

#[test]
fn a_provider_may_not_go_while_its_users_stay() {
    for (provider, user) in [
        (crd(GROUP), widget(GROUP)),
        (keda(), scaler()),
        (core("Namespace", "shop"), core("ConfigMap", "shop/settings")),
    ] {
        let users = repository().build("users", PRUNES, &[user]);
        let old = users.clone().build("provider", PRUNES, &[provider]);
        assert_says(&unsafe_removals(&old, &users), &["is deleted while it is still in use"]);
    }
}

#[test]
fn the_namespace_of_flux_is_one_finding() {
    let root = kustomization(
        "flux-system",
        "path: cluster, prune: true, sourceRef: {kind: GitRepository, name: flux-system}",
    );
    let apps = repository().bootstrap(root).build("apps", PRUNES, &[claim()]);
    let found = unsafe_removals(&apps.clone().bootstrap(core("Namespace", "flux-system")), &apps);
    assert_says(&found, &["Namespace flux-system is deleted while it is still in use"]);
    assert!(!found.contains("Orphan"), "{found}");
}

#[test]
fn a_provider_may_move_to_what_is_not_read_unless_its_crds_are_templates() {
    let replaced = |chart, group| {
        let users = repository().build("users", PRUNES, &[widget(group)]);
        let old = users.clone().build("provider", PRUNES, &[release_of(chart, "")]);
        unsafe_removals(&old, &users.unread("platform", ""))
    };
    assert_eq!(replaced("kube-prometheus-stack", "monitoring.coreos.com"), "");
    assert_says(&replaced("keda", "keda.sh"), &["needs its CRDs"]);
}

#[test]
fn an_operator_goes_one_commit_after_what_it_finalizes() {
    let nothing = repository().build("other", "", &[]);
    let operator = nothing.clone().build("operator", PRUNES, &[keda()]);
    let both = operator.clone().build("users", PRUNES, &[scaler()]);
    let parts =
        ["HelmRelease default/keda is deleted in the same commit", "that need it in one commit"];
    assert_says(&unsafe_removals(&both, &nothing), &parts);
    assert_eq!(unsafe_removals(&both, &operator) + &unsafe_removals(&operator, &nothing), "");
    // CRDs that were there before Flux do not take the place of the operator.
    let [both, nothing] = [both, nothing].map(|own| own.with("preinstalled: [keda.sh]"));
    assert_says(&unsafe_removals(&both, &nothing), &parts);
}

#[test]
fn what_has_no_finalizer_may_go_with_its_operator() {
    let nothing = repository().build("other", "", &[]);
    let provides = "provides: {default/mesh: [telemetry.istio.io]}";
    let with =
        |user| nothing.clone().build("mesh", PRUNES, &[release("mesh", ""), user]).with(provides);
    let plain = widget("telemetry.istio.io");
    let finalized = plain.replacen("metadata: {", "metadata: {finalizers: [clean], ", 1);
    assert_eq!(unsafe_removals(&with(plain), &nothing), "");
    assert_says(
        &unsafe_removals(&with(finalized), &nothing),
        &["default/mesh is deleted in the same"],
    );
}

#[test]
fn a_gateway_class_is_finalized_and_a_route_is_not() {
    let nothing = repository().build("other", "", &[]);
    let provides = "provides: {default/gateway: [gateway.networking.k8s.io]}";
    let with = |kind| {
        let user = widget("gateway.networking.k8s.io").replace("Widget", kind);
        nothing.clone().build("gateway", PRUNES, &[release("gateway", ""), user]).with(provides)
    };
    assert_eq!(unsafe_removals(&with("HTTPRoute"), &nothing), "");
    let found = unsafe_removals(&with("GatewayClass"), &nothing);
    assert_says(&found, &["default/gateway is deleted in the same"]);
}

#[test]
fn a_release_is_stranded_without_its_kubeconfig() {
    let nothing = repository().build("other", "", &[]);
    let kubeconfig = "kubeConfig: {secretRef: {name: far}}";
    let both = [core("Secret", "default/far"), release("pg", kubeconfig)];
    let old = nothing.clone().build("tenant", PRUNES, &both);
    assert_says(&unsafe_removals(&old, &nothing), &["Secret default/far is deleted", "default/pg"]);
}

/// The findings on a change to what one Kustomization applies.
fn changed(spec: &str, old: &[String], new: &[String]) -> String {
    let [old, new] = [old, new].map(|all| repository().build("apps", spec, all));
    unsafe_removals(&old, &new)
}

fn wiki(name: &str, chart: &str, spec: &str) -> [String; 1] {
    [release(name, &format!("chart: {{spec: {{chart: {chart}}}}}, {spec}"))]
}

#[test]
fn every_kind_counts_but_the_harmless_ones() {
    let deleting = "spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}";
    for (api_version, kind, rest, is_unsafe) in [
        ("postgresql.cnpg.io/v1", "Cluster", "", true),
        ("unheard.example/v1", "Ledger", "", true),
        ("v1", "PersistentVolume", "", true),
        ("apps/v1", "StatefulSet", deleting, true),
        ("apps/v1", "StatefulSet", "", false),
        ("v1", "Secret", "", false),
        ("monitoring.coreos.com/v1", "PrometheusRule", "", false),
    ] {
        let object = [manifest(api_version, kind, "default/one", rest)];
        let [old, new] = ["a", "b"].map(|name| repository().build(name, PRUNES, &object));
        assert_eq!(!unsafe_removals(&old, &new).is_empty(), is_unsafe, "{kind} {rest}");
    }
}

#[test]
fn a_release_that_stays_is_uninstalled_for_another_target() {
    let with =
        |chart, spec| changed(PRUNES, &wiki("wiki", "pages", ""), &wiki("wiki", chart, spec));
    assert_says(&with("pages", "releaseName: docs"), &["from wiki to docs", "`releaseName: wiki`"]);
    assert_says(&with("pages", "targetNamespace: default"), &["from wiki to default-wiki"]);
    assert_says(&with("pages", "storageNamespace: flux"), &["`storageNamespace: default`"]);
    assert_says(&with("pages-ha", ""), &["its chart changes", "InPlaceUpdate"]);
    for (chart, spec) in [
        ("pages", "targetNamespace: default, releaseName: wiki"),
        ("pages, version: 2.0.0", "values: {replicas: 2}"),
        ("pages-ha", "upgrade: {chartNameChangeStrategy: InPlaceUpdate}"),
    ] {
        assert_eq!(with(chart, spec), "", "{chart} {spec}");
    }
}

#[test]
fn a_renamed_release_is_told_from_another_application() {
    let old = wiki("wiki", "app-template", "values: {image: wiki, size: 1Gi}");
    let renamed = wiki("docs", "app-template", "values: {image: wiki, size: 1Gi}");
    let help = ["`suspend: true` on default/wiki", "`releaseName: wiki` on default/docs"];
    assert_says(&changed(PRUNES, &old, &renamed), &help);
    assert_eq!(changed(PRUNES, &old, &wiki("chat", "app-template", "values: {image: chat}")), "");
    assert_eq!(changed(PRUNES, &old, &[]), "");
    let suspended = wiki("wiki", "app-template", "suspend: true, values: {image: wiki, size: 1Gi}");
    assert_eq!(changed(PRUNES, &old, &suspended) + &changed(PRUNES, &suspended, &renamed), "");
}

#[test]
fn values_tell_what_leaves_a_chart_that_is_not_read() {
    let storing = |values| wiki("wiki", "pages", &format!("values: {{persistence: {{{values}}}}}"));
    let existing = storing("existingClaim: wiki-data");
    assert_says(&changed(PRUNES, &storing("size: 1Gi"), &existing), &["deletes the claim"]);
    for same in ["existingClaim: '{{ .Release.Name }}-data'", "existingVolumeClaim: wiki-data"] {
        assert_says(
            &changed(PRUNES, &storing("size: 1Gi"), &storing(same)),
            &["deletes the claim"],
        );
    }
    assert_eq!(changed(PRUNES, &storing("size: 1Gi, retain: true"), &existing), "");
    assert_eq!(changed(PRUNES, &storing("enabled: false"), &existing), "");

    let claim = core("PersistentVolumeClaim", "default/wiki-data");
    let found = changed(PRUNES, &[claim, existing[0].clone()], &existing);
    assert_says(&found, &["wiki-data is deleted while it is still in use"]);

    let operator = |values| {
        [
            release_of("cloudnative-pg", &format!("values: {{{values}}}")),
            widget("postgresql.cnpg.io"),
        ]
    };
    let off = operator("crds: {create: false}");
    assert_says(&changed(PRUNES, &operator(""), &off), &["turn off its CRDs", "--charts"]);
    assert_eq!(changed(PRUNES, &off, &operator("")), "");
}

#[test]
fn force_makes_a_claim_anew_for_a_change_that_is_refused() {
    let claim = |class: &str, size: &str| {
        let spec = format!("spec: {{{class} resources: {{requests: {{storage: {size}}}}}}}");
        [manifest("v1", "PersistentVolumeClaim", "default/data", &spec)]
    };
    let (slow, fast) = ("storageClassName: slow,", "storageClassName: fast,");
    let to = |spec, class, size| changed(spec, &claim(slow, "1Gi"), &claim(class, size));
    assert_says(&to("force: true", fast, "1Gi"), &["`spec.storageClassName`"]);
    assert_says(&to("force: true", slow, "1G"), &["`spec.resources.requests.storage`"]);
    assert_eq!(to("force: true", slow, "1024Mi") + &to("force: true", "", "2Gi"), "");
    assert_eq!(to(PRUNES, fast, "1Gi"), "");
}

#[test]
fn a_protected_claim_goes_with_its_namespace() {
    let protect = |own| annotated(own, "kustomize.toolkit.fluxcd.io/prune: disabled");
    let (namespace, claim) =
        (core("Namespace", "shop"), core("PersistentVolumeClaim", "shop/data"));
    let found = changed(PRUNES, &[namespace.clone(), protect(claim.clone())], &[]);
    assert_says(&found, &["Namespace shop is deleted, and with it 1 object"]);
    assert_eq!(changed(PRUNES, &[protect(namespace), protect(claim)], &[]), "");
}

#[test]
fn a_resource_set_knows_only_its_own_annotation() {
    let renamed = |annotation| {
        let made = annotated(claim(), annotation).replace("--- ", "");
        let spec = format!("spec: {{resources: [{}]}}", made.trim());
        let [old, new] = ["default/a", "default/b"]
            .map(|id| [manifest("fluxcd.controlplane.io/v1", "ResourceSet", id, &spec)]);
        changed(PRUNES, &old, &new)
    };
    let found = renamed("kustomize.toolkit.fluxcd.io/prune: disabled");
    assert_says(&found, &["ResourceSet default/a is deleted", "fluxcd.controlplane.io/prune"]);
    assert_eq!(renamed("fluxcd.controlplane.io/prune: disabled"), "");
}

#[test]
fn a_new_commit_meets_the_old_spec() {
    let left_behind = |new: Fixture| new.file("old/build.yaml", core("ConfigMap", "default/rest"));
    let old = |spec| repository().build("old", spec, &[claim()]);
    let repointed = repository()
        .build("new", PRUNES, &[claim()])
        .each_file(|_, text| text.replace("name: 'new'", "name: 'old'"));
    assert_eq!(unsafe_removals(&old(PRUNES), &repointed), "", "the old path does not build");
    assert_says(&unsafe_removals(&old(PRUNES), &left_behind(repointed)), &["its old `path`"]);

    let renamed = left_behind(repository().build("new", PRUNES, &[claim()]));
    let found = unsafe_removals(&old("prune: true, deletionPolicy: Orphan"), &renamed);
    assert_says(&found, &["can still build this commit", "`prune: false`"]);
    assert_eq!(unsafe_removals(&old("prune: false, deletionPolicy: Orphan"), &renamed), "");
}

#[test]
fn what_was_not_read_is_lost_in_a_rename_too() {
    let named = |name, path| repository().unread(name, &format!("{PRUNES}, path: {path}"));
    let found = unsafe_removals(&named("a", "deploy"), &named("b", "./deploy"));
    assert_says(&found, &["flux-system/a is deleted", "elsewhere, which was not read"]);
    assert_eq!(unsafe_removals(&named("a", "deploy"), &named("b", "other")), "");
}

/// The Kustomization `name`, which builds the folder `folder`.
fn building(repository: Fixture, name: &str, folder: &str, spec: &str) -> Fixture {
    let source = "sourceRef: {kind: GitRepository, name: flux-system}";
    repository.bootstrap(kustomization(name, &format!("path: {folder}, {source}, {spec}")))
}

/// The findings on a move of `object` out of a Kustomization with this spec before and after.
fn moved_out(object: String, specs: [&str; 2]) -> String {
    let object = [object];
    let old = repository().build("from", specs[0], &object).build("to", "", &[]);
    unsafe_removals(&old, &repository().build("from", specs[1], &[]).build("to", "", &object))
}

#[test]
fn no_annotation_reaches_an_object_that_flux_skips() {
    for mark in ["reconcile: disabled", "ssa: Ignore", "ssa: IfNotPresent"] {
        let skipped = annotated(claim(), &format!("kustomize.toolkit.fluxcd.io/{mark}"));
        let help = ["`prune: false` on flux-system/from", "turn pruning on again"];
        assert_says(&moved_out(skipped, [PRUNES; 2]), &help);
    }
}

#[test]
fn a_suspended_owner_has_to_be_resumed_to_apply_a_protection() {
    let found = moved_out(claim(), ["prune: true, suspend: true", PRUNES]);
    assert_says(&found, &["prune: disabled", "with flux-system/from resumed"]);
}

#[test]
fn an_old_spec_prunes_only_if_its_folder_builds() {
    let old = repository().build("from", PRUNES, &[claim()]);
    let new = building(repository(), "from", "rest", "prune: false")
        .file("rest/build.yaml", "")
        .build("to", "", &[claim()]);
    assert_eq!(unsafe_removals(&old, &new), "");
    assert_says(&unsafe_removals(&old, &new.file("from/build.yaml", "")), &["its old `path`"]);
}

#[test]
fn a_kustomization_that_is_left_in_the_cluster_goes_on_pruning() {
    let protect = |_: &str, text: String| match text.contains("name: 'from'") {
        true => annotated(text, "kustomize.toolkit.fluxcd.io/prune: disabled"),
        false => text,
    };
    let old = repository().build("from", PRUNES, &[claim()]).each_file(protect);
    let new = repository().file("from/build.yaml", "").build("to", "", &[claim()]);
    assert_says(&unsafe_removals(&old, &new), &["flux-system/from leaves Git"]);
}

#[test]
fn a_kustomization_can_take_over_an_object_just_before_it_is_deleted() {
    let renamed = |spec| {
        let old = repository().build("from", "", &[claim()]).build("to", spec, &[]);
        let new = repository().build("from", "", &[]).file("to/build.yaml", claim());
        unsafe_removals(&old, &building(new, "renamed", "to", PRUNES))
    };
    assert_says(&renamed(PRUNES), &["take over", "`deletionPolicy: Orphan` on flux-system/to"]);
    assert_eq!(renamed("prune: false"), "");
}

#[test]
fn each_way_to_lose_an_object_has_its_finding() {
    let of_class = |class| {
        let spec = format!("spec: {{storageClassName: {class}}}");
        [manifest("v1", "PersistentVolumeClaim", "default/data", &spec)]
    };
    let moved = |specs: [&str; 3]| {
        let old =
            repository().build("from", specs[0], &of_class("slow")).build("to", specs[1], &[]);
        let new = repository().build("from", specs[0], &[]);
        unsafe_removals(&old, &new.build("to", specs[2], &of_class("fast")))
    };
    assert_says(&moved([PRUNES, "", "force: true"]), &["from can prune", "to has `force`"]);
    assert_says(&moved(["", "force: true", ""]), &["to has `force`"]);
}

#[test]
fn a_chart_that_is_known_to_hold_no_data_may_be_uninstalled() {
    for (chart, spec, is_unsafe) in [
        ("app-template", "values: {persistence: {data: {existingClaim: data}}}", false),
        ("app-template", "values: {persistence: {data: {size: 1Gi}}}", true),
        ("app-template", "valuesFrom: [{kind: Secret, name: unread}]", true),
        ("ingress-nginx", "", false),
        ("unheard-of", "", true),
    ] {
        let renamed = changed(PRUNES, &wiki("wiki", chart, spec), &wiki("docs", chart, spec));
        let moved = moved_out(wiki("wiki", chart, spec).concat(), [PRUNES; 2]);
        assert_eq!(
            [renamed, moved].map(|found| !found.is_empty()),
            [is_unsafe; 2],
            "{chart} {spec}"
        );
    }
}

#[test]
fn a_release_whose_crds_are_patched_away_takes_none_with_it() {
    let removed = |target: &str| {
        let patch = format!("{{target: {{{target}}}, patch: '$patch: delete'}}");
        let second =
            release_of("keda", &format!("postRenderers: [{{kustomize: {{patches: [{patch}]}}}}]"));
        let stays = [crd("keda.sh"), scaler()];
        changed(PRUNES, &[&stays[..], &[second]].concat(), &stays)
    };
    assert_eq!(removed("kind: CustomResourceDefinition"), "");
    assert_says(&removed("kind: Service"), &["needs its CRDs"]);
}

#[test]
fn a_dependency_is_no_handover_if_the_new_owner_can_build_its_old_path() {
    let waits = "prune: true, dependsOn: [{name: to}]";
    let old = repository().build("from", waits, &[claim()]).build("to", "", &[]);
    let new = repository().build("from", waits, &[]).file("to/build.yaml", "");
    let new = building(new.file("new/build.yaml", claim()), "to", "new", "");
    assert_says(&unsafe_removals(&old, &new), &["flux-system/from can prune"]);
}

#[test]
fn a_release_that_is_taken_over_loses_what_leaves_its_chart() {
    let template =
        format!("{{{{ if .Values.own }}}}\n{}{{{{ end }}}}", claim().replace("--- ", ""));
    let named = |spec| with_chart(repository(), "wiki", &template, spec);
    let old = named("suspend: true, values: {own: true}");
    let new = named("releaseName: wiki").bootstrap(claim());
    let new =
        new.each_file(|_, text| text.replace("'default', name: 'wiki'", "'default', name: 'docs'"));
    assert_says(&unsafe_removals(&old, &new), &["the upgrade of HelmRelease default/wiki deletes"]);
}
