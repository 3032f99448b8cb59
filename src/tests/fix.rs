//! `fix`: what it writes, what it takes away again, and what it leaves.

use itertools::Itertools;
use krm_fn::{Fields, Source, Stream, Value};

use super::fixture::*;
use crate::finding::Scope;
use crate::order::Reason;
use crate::view::PlanView;

const A_THEN_B: &str = "waves: [{wave: 1, members: [a]}, {wave: 2, members: [b]}]";
const B_THEN_A: &str = "waves: [{wave: 1, members: [b]}, {wave: 2, members: [a]}]";
const AFTER_A: &str =
    "  dependsOn:  # syncwaves: added\n    - name: a  # syncwaves: an earlier wave\n";

impl Fixture {
    fn in_block_style(&self) -> Self {
        self.each_file(|path, text| {
            let stream = Stream::parse(Source::new(path, text), &Fields::all()).unwrap();
            let documents = stream.documents().map(|top| Value::copy_of(top).unwrap());
            documents.map(|document| format!("---\n{document}")).collect()
        })
    }

    #[track_caller]
    fn replace(&self, old: &str, new: &str) -> Self {
        assert!(self.text().contains(old), "{old:?} is not in:\n{}", self.text());
        self.each_file(|_, text| text.replace(old, new))
    }

    fn text(&self) -> String {
        self.files().into_values().collect()
    }

    /// The repository after `fix`, and what that says. A second run has to change nothing.
    #[track_caller]
    fn fix(&self) -> (Self, String) {
        let outcome = self.workspace().fix().unwrap();
        let fixed = self.each_file(|path, text| {
            let change = outcome.changes.iter().find(|change| change.path == path);
            change.map_or(text, |change| change.after.clone().unwrap())
        });
        assert!(fixed.workspace().fix().unwrap().changes.is_empty(), "{}", fixed.text());
        let said = outcome.findings.iter().map(|finding| {
            format!(
                "{:?} {}: {}\n{}\n",
                finding.severity, finding.code, finding.message, finding.help
            )
        });
        (fixed, said.collect())
    }

    #[track_caller]
    fn fixed(&self) -> Self {
        let (fixed, said) = self.fix();
        assert!(!said.contains("Error") && !said.contains("cannot-fix"), "{said}");
        fixed
    }

    /// `fix` has to change nothing, and say this.
    #[track_caller]
    fn assert_left(&self, saying: &[&str]) {
        let (fixed, said) = self.fix();
        assert_eq!(fixed.text(), self.text());
        assert_says(&said, saying);
    }

    /// The dependencies that the manifests have, as `b<a`.
    fn dependencies(&self) -> String {
        let workspace = self.workspace();
        let objects = workspace.clusters.iter().flat_map(|cluster| &cluster.objects);
        let dependencies = objects.flat_map(|object| {
            object
                .depends_on
                .iter()
                .map(|dependency| format!("{}<{}", object.id.name, dependency.target.name))
        });
        dependencies.sorted().join(" ")
    }
}

/// The releases `a` and `b` in two builds, where `b` has these fields too.
fn pair(b: &str) -> Fixture {
    let both = repository().build("one", "", &[release("a", "interval: 1h")]);
    both.build("two", "", &[release("b", &format!("interval: 1h, {b}"))])
        .in_block_style()
        .with(A_THEN_B)
}

/// The Kustomization `shop` needs what a release of `operators` installs.
fn needy(operators: &str) -> Fixture {
    repository()
        .build("operators", operators, &[keda()])
        .build("shop", "", &[scaler()])
        .in_block_style()
}

/// The cluster `other` builds `two` as well, and these other folders.
fn shared(own: &[&str]) -> Fixture {
    let applying = |name: &&str| {
        kustomization(name, &format!("path: {name}, sourceRef: {{name: flux-system}}"))
    };
    let other = own.iter().chain(&["two"]).map(applying).join("");
    pair("")
        .file("other/build.yaml", other)
        .with(&format!("clusters: [{{path: other}}], {A_THEN_B}"))
}

#[test]
fn waves_come_follow_and_go_to_the_byte() {
    let fixed = pair("").fixed();
    assert_says(&fixed.files()["two/build.yaml"], &[&format!("spec:\n{AFTER_A}  interval")]);
    assert_eq!(fixed.with(B_THEN_A).fixed().dependencies(), "a<b");
    assert_eq!(fixed.with("").fixed().text(), pair("").text());
}

#[test]
fn a_file_as_people_save_it_gets_the_same_lines() {
    let saved: [fn(String) -> String; 4] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.replace("  ", "    ").replace("    #", "  #"),
        |text| text.trim_end().to_owned(),
    ];
    for save in saved {
        let before = pair("").each_file(|_, text| save(text));
        let fixed = before.fixed();
        let in_place = pair("").fixed().each_file(|_, text| save(text));
        assert_eq!(fixed.text(), in_place.text());
        assert_eq!(fixed.with("").fixed().text(), before.text());
    }
}

#[test]
fn a_need_gets_the_install_gate_and_a_bounded_health_check() {
    let fixed = needy("").fixed();
    let lines = [
        "- name: operators  # syncwaves: for the API group keda.sh\n      readyExpr: has(self.status.inventory) ||",
        "- apiVersion: helm.toolkit.fluxcd.io/v2  # syncwaves: for the API group keda.sh\n",
        "timeout: 6m  # syncwaves: ",
    ];
    assert_says(&fixed.text(), &lines);
    assert_eq!(fixed.codes(Scope::Needs), "");
    assert_eq!(fixed.with("needs: report").fixed().text(), needy("").text());
    assert!(!needy("").with("gate: ready").fixed().text().contains("readyExpr"));
}

#[test]
fn a_flux_without_expressions_gets_none() {
    let spec = "spec: {image: 'fluxcd/helm-controller:v1.1.0'}";
    let old =
        needy("").bootstrap(manifest("apps/v1", "Deployment", "flux-system/helm-controller", spec));
    let fixed = old.fixed();
    assert!(fixed.dependencies() == "shop<operators" && !fixed.text().contains("readyExpr"));
}

#[test]
fn a_hand_written_timeout_is_never_changed() {
    needy("timeout: 1m").assert_left(&["Warning cannot-fix", "raise that `timeout`"]);
    assert!(!needy("timeout: 5m").fixed().text().contains("# syncwaves: ends"));
}

#[test]
fn a_marked_timeout_that_someone_has_raised_stays() {
    let raised = needy("").fixed().replace("timeout: 6m", "timeout: 45m");
    assert_eq!(raised.fixed().text(), raised.text());
    assert_eq!(raised.with("needs: report").fixed().text(), needy("").text());
}

#[test]
fn an_added_health_check_is_retried_soon_unless_someone_has_said_when() {
    assert_says(&needy("interval: 1h").fixed().text(), &["retryInterval: 1m  # syncwaves: "]);
    for spec in ["interval: 1h, retryInterval: 9m", "interval: 30s"] {
        let fixed = needy(spec).fixed();
        assert!(
            fixed.text().contains("healthChecks") && !fixed.text().contains("retryInterval: 1m")
        );
        assert_eq!(fixed.with("needs: report").fixed().text(), needy(spec).text());
    }
}

#[test]
fn no_health_check_is_added_where_wait_would_make_flux_ignore_it() {
    let inside = format!("spec: {{resources: [{}]}}", keda().trim_start_matches("--- ").trim());
    let set = manifest("fluxcd.controlplane.io/v1", "ResourceSet", "default/set", &inside);
    let all = repository().build("operators", "wait: true", &[set]).build("shop", "", &[scaler()]);
    let fixed = all.in_block_style().fix().0;
    assert!(!fixed.text().contains("healthChecks"), "{}", fixed.text());
    assert_says(&fixed.finding("unordered-need"), &["keda.sh"]);
}

#[test]
fn an_old_flux_takes_the_expression_only_from_its_own_files() {
    let spec = "spec: {image: 'fluxcd/kustomize-controller:v1.4.0'}";
    let old = manifest("apps/v1", "Deployment", "flux-system/kustomize-controller", spec);
    let files = needy("").files();
    let both = needy("").file("old/build.yaml", &*files["cluster/build.yaml"]);
    let fixed = both.file("old/flux.yaml", old).with("clusters: [{path: old}]").fixed().files();
    assert_says(&fixed["cluster/build.yaml"], &["- name: operators", "readyExpr"]);
    assert_says(&fixed["old/build.yaml"], &["- name: operators"]);
    assert!(!fixed["old/build.yaml"].contains("readyExpr"));
}

#[test]
fn a_list_in_brackets_gains_and_loses_a_dependency() {
    for (list, own) in [("[]", ""), ("[{name: c}]", " b<c")] {
        let with_c = pair("").bootstrap(release("c", ""));
        let before = with_c.file("two/build.yaml", format!("  dependsOn: {list}\n"));
        let fixed = before.fixed();
        assert_eq!(fixed.dependencies(), format!("b<a{own}"));
        assert_eq!(fixed.with("").fixed().dependencies(), own.trim());
    }
}

#[test]
fn a_comment_that_only_starts_like_a_mark_keeps_its_line() {
    let own = pair("").fixed().replace("an earlier wave", "please leave this here").with("");
    assert_eq!(own.fixed().text(), own.text());
}

#[test]
fn it_ends_where_a_line_could_only_name_a_namesake() {
    let homeless = release("a", "").replace("namespace: 'default', ", "");
    let homeless = homeless.replace("name: 'a'", "name: a, annotations: {sync-wave: '1'}");
    let waves = "clusters: [{path: other}], waves: [{wave: 2, members: [b]}]";
    let (fixed, said) = shared(&[]).file("one/more.yaml", homeless).with(waves).fix();
    assert_eq!(fixed.dependencies(), "");
    assert_says(&said, &["cannot-fix"]);
}

#[test]
fn a_marked_line_that_was_edited_is_written_anew() {
    let fixed = needy("").fixed();
    for (old, new) in [
        ("name: operators  #", "name: operator  #"),
        ("name: operators  #", "nme: operators  #"),
        ("has(self.status.inventory)", "true"),
        ("timeout: 6m", "timeout: 1s"),
        ("for the API group keda.sh", "for the API group other.example"),
    ] {
        assert_eq!(fixed.replace(old, new).fixed().text(), fixed.text(), "{new}");
    }
    let folded = fixed
        .replace(" || dep", " ||\n        dep")
        .replace("name: operators  #", "name: 'operators'  #");
    assert_eq!(folded.fixed().text(), folded.text());
}

#[test]
fn a_line_without_its_mark_is_hand_written() {
    let adopted = pair("").fixed().replace("  # syncwaves: an earlier wave", "");
    assert_eq!(adopted.with("").fixed().text(), adopted.text());

    let twice = pair("").fixed().replace("wave\n", "wave\n    - name: a # ours\n").fixed();
    assert_says(
        &twice.text(),
        &["dependsOn:  # syncwaves: added\n    - name: a # ours\n  interval"],
    );
}

#[test]
fn only_an_explicit_replace_drops_a_hand_written_dependency() {
    let with_c = pair("dependsOn: [{name: c}]").bootstrap(release("c", "")).in_block_style();
    assert_eq!(with_c.fixed().dependencies(), "b<a b<c");
    let replacing = with_c.with(&format!("existing: replace, {A_THEN_B}"));
    replacing.assert_left(&["Error dropped-dependency", "--ignore dropped-dependency"]);
    let accepted =
        with_c.with(&format!("existing: replace, ignore: [dropped-dependency], {A_THEN_B}"));
    assert_eq!(accepted.fixed().dependencies(), "b<a");
}

#[test]
fn what_cannot_take_a_line_is_named_with_the_line() {
    let lacks = "HelmRelease default/b (two/build.yaml:6) lacks in `dependsOn`: {name: a}";
    pair("").file("two/build.yaml", "sops: {}\n").assert_left(&["SOPS has signed", lacks]);
    pair("").each_file(|_, text| format!("# DO NOT EDIT\n{text}")).assert_left(&["DO NOT EDIT"]);
}

#[test]
fn no_dependency_is_written_without_the_health_check_that_it_rests_on() {
    needy("")
        .replace(
            "  path: operators\n",
            "  path: operators\n  ignore: &none []\n  healthChecks: *none\n",
        )
        .assert_left(&["Warning cannot-fix", "lacks in `healthChecks`"]);
}

#[test]
fn a_shared_manifest_names_only_what_every_cluster_has() {
    assert_eq!(shared(&["one"]).fixed().dependencies(), "b<a b<a");
    shared(&[]).assert_left(&["Error cannot-fix", "also used by HelmRelease default/b in other"]);

    let with_first = |fixture: Fixture| {
        let waves = A_THEN_B.replace("[{", "[{wave: 0, members: [first]}, {");
        let fixture = fixture.file("two/first.yaml", release("first", ""));
        fixture.with(&format!("clusters: [{{path: other}}], ignore: [shared-folder], {waves}"))
    };
    assert_eq!(with_first(shared(&[])).fixed().dependencies(), "a<first b<first b<first");
}

#[test]
fn what_an_unread_overlay_builds_loses_only_dependencies_that_name_nothing() {
    let overlay =
        |fixture: Fixture| fixture.file("lab/kustomization.yaml", "resources: [../two/build.yaml]");
    overlay(pair(""))
        .assert_left(&["Error unread-cluster", "also used by lab, which was not read"]);
    let ignoring = overlay(pair("")).with(&format!("ignore: [unread-cluster], {A_THEN_B}"));
    assert_eq!(ignoring.fixed().dependencies(), "b<a");

    let fixed = overlay(pair("").fixed()).with("");
    assert_eq!(fixed.fixed().dependencies(), "b<a");
    assert_eq!(fixed.replace("  name: a\n", "  name: z\n").fixed().dependencies(), "");
}

#[test]
fn a_cluster_with_an_error_keeps_its_files_and_those_that_it_shares() {
    let broken =
        |folder| shared(&[folder]).file("broken/all.yaml", "<<<<<<< HEAD\na: 1\n=======\n");
    broken("broken").assert_left(&["broken/all.yaml has a merge conflict"]);
    let apart = broken("broken").each_file(|path, text| match path {
        "other/build.yaml" => text.replace("path: two", "path: broken"),
        _ => text,
    });
    assert_eq!(apart.fix().0.dependencies(), "b<a");
}

#[test]
fn a_dependency_outlasts_a_run_that_cannot_see_its_reason() {
    let fixed = needy("").fixed();
    for unread in ["shop", "operators"] {
        let moved = fixed.each_file(|_, text| {
            let Some(at) = text.find(&format!("path: {unread}")) else { return text };
            let (head, rest) = text.split_at(at);
            head.to_owned() + &rest.replacen("name: flux-system", "name: elsewhere", 1)
        });
        assert_ne!(moved.text(), fixed.text());
        assert_eq!(moved.fixed().text(), moved.text(), "{unread}");
    }
}

#[test]
fn check_judges_the_lines_as_they_stand_and_counts_what_fix_would_cure() {
    let curable = |fixture: Fixture, scope| {
        let workspace = fixture.workspace();
        let findings = workspace.check(scope).unwrap();
        let codes = findings.iter().map(|finding| finding.code).join(" ");
        (codes, findings.iter().filter(|finding| finding.is_fixable).count())
    };
    assert_eq!(curable(needy(""), Scope::Needs), ("unordered-need".into(), 1));
    assert_eq!(curable(needy("timeout: 1m"), Scope::Needs), ("unordered-need".into(), 0));
    assert_eq!(
        curable(pair("").fixed().with(B_THEN_A), Scope::Cluster),
        ("unwritten-wave".into(), 1)
    );
    let renamed = pair("").fixed().with("").replace("  name: a\n", "  name: z\n");
    assert_eq!(curable(renamed, Scope::Cluster), ("missing-dependency".into(), 1));
}

#[test]
fn plan_gives_a_marked_dependency_its_reason() {
    let workspace = needy("").fixed().workspace();
    let view = PlanView::of(&workspace.shown_plans());
    let dependencies = view.objects.iter().flat_map(|object| &object.depends_on);
    let reasons = dependencies
        .map(|dependency| dependency.reason.as_ref().and_then(Reason::purpose))
        .collect_vec();
    assert_eq!(reasons, [Some("for the API group keda.sh".to_owned())]);
}
