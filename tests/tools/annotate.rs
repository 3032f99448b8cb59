//! `adopt` on repositories, with and without `--annotate`.

use crate::flux::{example, locked_edges, one_build, repository};
use crate::support::{Folder, kustomization, release};

const ADOPTED: &str = "promtail<loki ingress<cert-manager,postgres blog<ingress shop<ingress";

fn annotate(folder: &Folder) -> String {
    let config = folder.run("syncwaves adopt cluster --annotate").ok();
    folder.write("syncwaves.yaml", &config);
    config
}

#[test]
fn the_example_gives_one_order_either_way() {
    let folder = example("adopt");
    folder.shell("syncwaves adopt cluster >syncwaves.yaml").ok();
    assert_eq!(locked_edges(&folder, ""), ADOPTED);
    let folder = example("adopt");
    assert!(!annotate(&folder).contains("members"));
    assert_eq!(locked_edges(&folder, ""), ADOPTED);
    let files = folder.files();
    annotate(&folder);
    assert_eq!(folder.files(), files);
}

#[test]
fn a_file_keeps_its_form() {
    let head = "\u{feff}# first\r\napiVersion: helm.toolkit.fluxcd.io/v2\r\nkind: HelmRelease\r\nmetadata:\r\n    name: &name a # kept\r\n";
    let tail = "spec: {releaseName: *name}\r\n".to_owned();
    let folder = one_build(
        "targetNamespace: ns",
        &[head.to_owned(), tail.clone(), release("b", None, "dependsOn: [{name: a}]")],
    );
    let files = folder.files();
    folder
        .run("syncwaves adopt cluster --annotate --dry-run")
        .succeeds("+        sync-wave: \"0\"\r\n");
    assert_eq!(folder.files(), files);
    annotate(&folder);
    let added = "    annotations:\r\n        sync-wave: \"0\"\r\n        sync-wave-group: a\r\n";
    assert!(folder.read("apps/releases.yaml").starts_with(&format!("{head}{added}{tail}")));
}

#[test]
fn what_an_annotation_would_get_wrong_stays_in_the_config() {
    let second = release("one/b", None, "dependsOn: [{name: a}]");
    let unchanged = |folder: Folder| {
        let source = folder.read("apps/a.yaml");
        assert!(annotate(&folder).contains("- one/a\n"));
        assert_eq!(folder.read("apps/a.yaml"), source);
        assert!(folder.read("cluster/sync.yaml").contains("sync-wave: \"1\""));
        assert_eq!(locked_edges(&folder, ""), "b<a");
    };
    let with = |more: &str, spec: &str, source: &str| {
        repository(
            &[
                kustomization("one", None, "apps", &format!("targetNamespace: one, {spec}")),
                second.clone(),
                more.to_owned(),
            ],
            &[("apps/a.yaml", source)],
        )
    };
    let source = release("a", None, "");
    unchanged(with(&kustomization("two", None, "apps", "targetNamespace: two"), "", &source));
    unchanged(with("", "", &format!("{source}sops: {{mac: 'ENC[x]'}}\n")));
    unchanged(with(
        "",
        "",
        &source.replace("metadata:", "metadata: &m").replace("interval: 10m, ", "values: *m"),
    ));
    unchanged(with(
        "",
        "patches: [{target: {name: a}, patch: '- {op: add, path: /metadata/annotations, value: {x: z}}'}]",
        &source,
    ));
    let source_left_to_a_patch = kustomization("apps", None, "apps", "sourceRef: null");
    for other in [
        source_left_to_a_patch,
        kustomization("extra", None, "none", "components: [../parts/extra]"),
    ] {
        let shared = with("", "", &source);
        shared.write("other-cluster/sync.yaml", other);
        shared.write("none/.keep", "");
        shared.write(
            "parts/extra/kustomization.yaml",
            "kind: Component\nresources: [../../apps/a.yaml]",
        );
        unchanged(shared);
    }
}
