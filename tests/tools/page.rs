//! `plan --format html`, in Chromium and in Firefox.

use std::fs;
use std::os::unix::fs::symlink;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::flux::{commit, example, one_build, pair};
use crate::support::browser::{browse, browse_in};
use crate::support::{Folder, kustomization, release, run};

const PAGE: &str = "syncwaves plan --format html";

fn ask(expression: &str) -> Value {
    json!({"ask": expression})
}

/// Asks for the text of what fits a selector, with single spaces.
fn text(selector: &str) -> Value {
    let all = format!("[...document.querySelectorAll('{selector}')]");
    ask(&format!("{all}.map((own) => own.innerText).join(' ').replace(/\\s+/g, ' ').trim()"))
}

/// Asks for the names of the objects that fit a selector.
fn names(selector: &str) -> Value {
    let all = format!("[...document.querySelectorAll('.object{selector} .name')]");
    ask(&format!("{all}.map((name) => name.firstChild.data).sort().join(' ')"))
}

fn with_role(role: &str) -> Value {
    names(&format!("[data-role={role}]"))
}

fn arrows(class: &str) -> Value {
    ask(&format!("document.querySelectorAll('#lines .tip.{class}').length"))
}

/// Asks for what the picker says, how many objects the picture has, and which is chosen.
fn view() -> Value {
    ask("[document.getElementById('cluster').selectedOptions[0].text, \
          document.querySelectorAll('.object').length, \
          document.querySelector('[data-role=chosen]')?.title].join(', ')")
}

fn object(name: &str) -> String {
    format!(".object[title$=\"{name}\"]")
}

fn page_of(stream: String) -> String {
    Folder::new().pipe(&format!("{PAGE} -"), stream).ok()
}

fn three_waves() -> String {
    let releases = [("db/pg", 1), ("web/api", 2), ("web/api-docs", 2), ("web/ui", 3)];
    page_of(releases.map(|(id, wave)| release(id, Some(wave), "")).concat())
}

#[track_caller]
fn assert_says(answer: &Value, part: &str) {
    assert!(answer.as_str().unwrap().contains(part), "{part:?} is not in {answer}");
}

#[test]
fn it_opens_on_the_longest_chain_and_the_keyboard_finds_the_rest() {
    let steps = json!([
        text("#lead"), text(".column h2"), text("footer"), arrows("chain"),
        {"press": "/"}, {"type": "API"}, with_role("match"),
        {"press": "Enter"}, with_role("chosen"), with_role("awaited"), with_role("blocked"),
        arrows("awaited"), arrows("blocked"), arrows("chain"),
        {"press": "Tab"}, ask("getComputedStyle(document.activeElement).outlineWidth"),
        {"press": "Enter"}, with_role("chosen"),
        {"press": "d"}, ask("document.activeElement.id"),
        {"press": "Escape"}, with_role("chosen"), arrows("chain"),
    ]);
    let answers = browse(&three_waves(), steps);
    assert_says(&answers[0], "The longest chain: pg → api");
    assert_says(&answers[1], "Depth 1: starts first 1 object with no dependency to wait for");
    assert_says(&answers[1], "Depth 2 2 objects, once something at depth 1 is ready");
    assert_says(&answers[2], "Esc overview");
    assert_eq!(
        json!(answers[3..]),
        json!([2, "api api-docs", "api", "pg", "ui", 1, 1, 0, "3px", "api-docs", "details", "", 2])
    );
}

#[test]
fn the_address_holds_the_cluster_and_the_choice() {
    let link = "#cluster=clusters/production&object=Kustomization/flux-system/apps";
    let steps = json!([
        view(),
        {"pick": "clusters/production"}, view(),
        {"click": object("/apps")}, view(),
        {"reload": null}, view(),
        {"history": -1}, view(), {"history": -1}, view(), {"history": 2}, view(),
        {"click": "#details a"}, view(),
        {"open": link}, view(), with_role("awaited"),
        {"pick": "clusters/staging"}, view(),
        {"open": link.replace("/apps", "/gone")}, view(), text(".notice"),
        {"click": object("/apps")}, ask("location.hash"),
    ]);
    let (staging, production) = ("clusters/staging, 5, ", "clusters/production, 6, ");
    let [staged, chosen] =
        [staging, production].map(|own| format!("{own}Kustomization flux-system/apps"));
    assert_eq!(
        browse(&example("two-clusters").run(PAGE).ok(), steps),
        [
            staging,
            production,
            &chosen,
            &chosen,
            production,
            staging,
            &chosen,
            production,
            &chosen,
            "cache cert-manager ingress platform shop",
            &staged,
            production,
            "This page has no Kustomization/flux-system/gone in clusters/production.",
            link,
        ]
    );
}

#[test]
fn a_comparison_opens_on_the_changes_of_all_clusters_and_keeps_what_was_removed() {
    let folder = example("two-clusters");
    folder.write("clusters/trial/sync.yaml", release("lab/probe", None, ""));
    let trial = "\n    - path: clusters/trial\n";
    folder.replace("syncwaves.yaml", "production\n", &format!("production{trial}"));
    commit(&folder);
    folder.replace("syncwaves.yaml", trial, "\n");
    fs::remove_dir_all(folder.path("clusters/trial")).unwrap();
    folder.write("apps/production/cache.yaml", release("queue", Some(2), ""));
    folder.run("syncwaves lock").ok();
    let page = folder.run(&format!("{PAGE} --since HEAD")).fails(1, "<!doctype").stdout;
    let steps = json!([
        text("#report"), text("#comparison"), view(),
        {"press": "/"}, {"type": "cache"}, {"press": "Enter"}, view(),
        names(":has(.removed)"), names(":has(.added)"), names(":has(.changed)"),
        {"press": "/"}, {"type": "probe"}, {"press": "Enter"}, {"reload": null}, view(),
        {"history": -2}, text("[aria-current]"),
    ]);
    let answers = browse(&page, steps);
    for part in [
        "Removed (1) − HelmRelease web/cache was in wave 2 of default",
        "Added (1) + HelmRelease web/queue is in wave 2 of default",
        "Kustomization flux-system/apps prunes: HelmRelease web/cache",
        "A failure now blocks more (1) HelmRelease web/queue blocks 2 objects, up from 0",
        "clusters/trial (removed) Removed (1) − HelmRelease lab/probe",
        "Unchanged clusters/staging",
    ] {
        assert_says(&answers[0], part);
    }
    assert_eq!(
        answers[1..],
        [
            "Compared with the merge base with HEAD.",
            "All clusters, 0, ",
            "clusters/production, 7, HelmRelease web/cache",
            "cache",
            "queue",
            "shop",
            "clusters/trial (removed), 1, HelmRelease lab/probe",
            "Changes (4)",
        ]
    );
}

#[test]
fn what_a_failure_blocks_is_apart_from_what_it_blocks_at_install_and_counts_agree() {
    let config = "apiVersion: syncwaves/v1\nkind: SyncWaves\nspec: {gate: install}\n";
    let stream = [
        release("ns/storage", Some(1), ""),
        release("ns/db", None, "dependsOn: [{name: storage}]"),
        release("ns/web", Some(2), ""),
        release("ns/mail", Some(3), ""),
        release("ns/lost", None, "dependsOn: [{name: gone}]"),
    ];
    let folder = Folder::with(&[("syncwaves.yaml", config)]);
    let page = folder.pipe(&format!("{PAGE} -"), stream.concat()).ok();
    let steps = json!([
        {"click": object("/storage")}, text("#details"), text("#legend"),
        with_role("blocked"), with_role("install"), arrows("blocked"), arrows("install"),
        names(":has(.absent)"), names(":has(.finding)"), names(":has(.chain)"),
    ]);
    let answers = browse(&page, steps);
    for part in [
        "Its failure would block 1 object in a running cluster, and 3 at install.",
        "Its failure blocks in a running cluster (1) HelmRelease ns/db In",
        "In a new cluster it also blocks (2) HelmRelease ns/web HelmRelease ns/mail It",
    ] {
        assert_says(&answers[0], part);
    }
    assert_says(&answers[1], "blocked if it fails (1) ⇢ blocked in a new cluster only (2)");
    assert_says(&answers[1], "on the longest chain (3) ! has a finding (1) ∅");
    assert_eq!(
        json!(answers[2..]),
        json!(["db", "mail web", 1, 1, "lost", "lost", "mail storage web"])
    );
}

/// Every piece of a terminal's text has to be in the page's, which sets its own headings and stops.
#[track_caller]
fn assert_says_all_of(answer: &Value, lines: &[&str]) {
    let lines = lines.iter().filter(|line| !line.ends_with("waited for by nothing."));
    for piece in lines.flat_map(|line| line.split("  ")) {
        let piece = piece.trim().trim_start_matches("defined at ").trim_end_matches([':', '.']);
        assert_says(answer, piece);
    }
}

#[test]
fn it_says_all_that_why_and_the_rebuild_report_say() {
    let folder = example("bridge");
    let optional = release("ns/optional", Some(11), "")
        .replace("  annotations:\n", "  annotations:\n    sync-wave-blocking: \"false\"\n");
    let late = release("ns/late", Some(12), "dependsOn: [{name: gone}, {name: optional}]");
    folder.write("cluster/more.yaml", optional + &late);
    folder.replace("cluster/kustomization.yaml", "- sync.yaml", "- sync.yaml\n  - more.yaml");
    let plan = folder.run("syncwaves plan --format json").succeeds("objects").json();
    let keys = plan["objects"].as_array().unwrap().iter().map(|object| {
        ["kind", "namespace", "name"].map(|field| object[field].as_str().unwrap()).join("/")
    });
    let keys = keys.collect_vec();
    let visit = |key| [json!({"open": format!("#object={key}")}), text("#details")];
    let rebuild =
        [json!({"click": "#tabs a:last-child"}), json!({"reload": null}), text("#report")];
    let steps = keys.iter().flat_map(visit).chain(rebuild).collect();
    let answers = browse(&folder.run(PAGE).ok(), steps);
    let mut said = String::new();
    for (key, answer) in keys.iter().zip(&answers) {
        let why = folder.run(&format!("syncwaves why {key}")).ok();
        let (_, after_its_name) = why.split_once(": ").unwrap();
        assert_says_all_of(answer, &after_its_name.lines().collect_vec());
        said += &why;
    }
    for covered in ["bridge:", "It skips wave 11", "(not found)", "for no known need"] {
        assert!(said.contains(covered), "{covered:?} is not in {said}");
    }
    let report = folder.run("syncwaves plan --rebuild").fails(1, "It stops").stdout;
    let report = report.replace("Not read: ", "").replace("Before Flux starts, supply:", "");
    assert_says_all_of(&answers[keys.len()], &report.lines().collect_vec());
}

#[test]
fn search_and_a_double_click_choose_the_object_that_is_meant() {
    let long = "a-release-with-a-name-that-is-much-longer-than-any-column-is-wide";
    let releases = ["apps", "apps-docs", long].map(|name| release(&format!("ns/{name}"), None, ""));
    let folder = one_build("", &[releases.concat(), pair()]);
    folder.write("cluster/zone.yaml", release("ns/zone", None, ""));
    let chosen = ask("document.querySelector('[data-role=chosen]').title");
    let find = |words| [json!({"press": "/"}), json!({"type": words}), json!({"press": "Enter"})];
    let mut steps = vec![json!({"doubleClick": object("/zone")}), chosen.clone()];
    for words in ["HelmRelease/ns/apps", "Kustomization/flux-system/apps", "hr apps"] {
        steps.extend(find(words).into_iter().chain([chosen.clone()]));
    }
    let is_cut_off = "[document.body, ...document.querySelectorAll('.name')]\
                      .some((own) => own.scrollWidth > own.clientWidth)";
    let rest = json!([
        {"press": "/"}, {"type": "apps"}, text("#details li"),
        {"press": "ArrowDown"}, {"press": "Enter"}, chosen,
        {"window": [380, 700]}, ask(is_cut_off),
    ]);
    steps.extend(rest.as_array().unwrap().iter().cloned());
    let (release, kustomization) = ("HelmRelease ns/apps", "Kustomization flux-system/apps");
    let found = format!("{release} {kustomization} HelmRelease ns/apps-docs");
    assert_eq!(
        json!(browse(&folder.run(PAGE).ok(), steps.into())),
        json!(["HelmRelease ns/zone", release, kustomization, release, found, release, false])
    );
}

#[test]
fn markup_stays_text() {
    let name = "</script><img src=x onerror=alert(1)><!--<script>&amp;#%";
    let stream = format!("{}{}", release("web/NAME", Some(1), ""), release("web/ui", Some(2), ""))
        + &release("web/lost", None, "dependsOn: [{name: '<b>gone</b>'}]");
    let steps = json!([
        text("#details"),
        {"click": object("#%")}, {"reload": null}, with_role("chosen"),
        {"open": "#cluster=<img src=x>"}, text(".notice"),
        ask("document.querySelectorAll('img, b b').length + document.scripts.length"),
    ]);
    let answers = browse(&page_of(stream.replace("NAME", name)), steps);
    assert_says(&answers[0], "<b>gone</b>");
    assert_eq!(json!(answers[1..]), json!([name, "This page has no cluster <img src=x>.", 2]));
}

/// Firefox cannot be told a scheme while it runs.
#[test]
fn it_follows_a_dark_scheme() {
    let ground = ask("getComputedStyle(document.body).backgroundColor");
    let steps = json!([{"scheme": "light"}, ground, {"scheme": "dark"}, ground]);
    let answers = browse_in("chromium", &three_waves(), &steps);
    assert_eq!(answers, ["rgb(246, 247, 249)", "rgb(20, 23, 28)"]);
}

#[test]
fn without_helm_it_lacks_only_the_rebuild_report() {
    let source = "sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}";
    let chart = format!("chart: {{spec: {{chart: ./chart, {source}}}}}");
    let folder = one_build("", &[release("ns/web", None, &chart)]);
    folder.write("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}\n");
    let tools = Folder::new();
    symlink(which::which("kustomize").unwrap(), tools.path("kustomize")).unwrap();
    let mut command = folder.command(&format!("{PAGE} --charts --no-cache"));
    let page = run(command.env("PATH", tools.path("")), "").succeeds("has no rebuild report");
    let answers = browse_in("chromium", &page.stdout, &json!([text("#tabs"), names("")]));
    assert_eq!(answers, ["Order", "apps web"]);
}

#[test]
fn it_refuses_to_show_a_teardown() {
    let stream = kustomization("apps", None, "./apps", "");
    Folder::new()
        .pipe(&format!("{PAGE} --reverse -"), stream)
        .fails(2, "--reverse has no such format");
}
