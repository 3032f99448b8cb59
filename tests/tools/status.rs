//! `status` against a real API server. The test writes the conditions that the controller would.

use crate::api_server::{ApiServer, Daemon, eventually};
use crate::support::{Folder, Run, kustomization, release, run};

fn set_ready(server: &ApiServer, name: &str, status: &str, reason: &str, message: &str) {
    let condition = serde_json::json!({"type": "Ready", "status": status, "reason": reason, "message": message, "lastTransitionTime": "2030-01-01T00:00:00Z"});
    let patch = serde_json::json!({"status": {"observedGeneration": 1, "conditions": [condition]}});
    server.pipe(&format!("kubectl patch helmrelease {name} --subresource status --type merge --patch-file /dev/stdin"), &patch.to_string()).ok();
}

/// With nothing piped in, so that kubectl is asked.
fn ask(server: &ApiServer) -> Run {
    run(server.command("bash -c").arg("syncwaves status </dev/null"), "")
}

#[test]
fn status_finds_the_cause() {
    let server = ApiServer::start();
    ask(&server).fails(2, "the cluster has no Flux CRDs");
    server.pipe("syncwaves status --context offline", "").fails(2, "cannot reach a cluster");
    server.install_flux_crds();
    server
        .pipe("syncwaves status --context guest", "")
        .fails(2, "no permission to list helmreleases");

    let waves = [("dns", 0), ("db", 1), ("cache", 1), ("api", 2), ("ui", 3), ("docs", 4)];
    let manifests = waves.map(|(name, wave)| {
        release(
            &format!("default/{name}"),
            Some(wave),
            "chartRef: {kind: OCIRepository, name: chart}",
        )
    });
    server.pipe("kubectl apply -f -", &server.pipe("syncwaves", &manifests.concat()).ok()).ok();
    for (name, wave) in waves {
        match name {
            "db" => set_ready(
                &server,
                name,
                "False",
                "InstallFailed",
                "timed out waiting for StatefulSet db",
            ),
            _ if wave < 2 => set_ready(&server, name, "True", "InstallSucceeded", "installed"),
            _ => {
                set_ready(&server, name, "False", "DependencyNotReady", "a dependency is not ready")
            }
        }
    }
    let status = ask(&server).ok();
    insta::assert_snapshot!(status, @"
    GROUP    WAVE  KIND         READY  NOT READY
    default  0     HelmRelease  1/1    -
    default  1     HelmRelease  1/2    default/db
    default  2     HelmRelease  0/1    default/api
    default  3     HelmRelease  0/1    default/ui
    default  4     HelmRelease  0/1    default/docs

    Ready: 2 of 6.

    Cause: HelmRelease default/db, which holds up 3 objects
      InstallFailed: timed out waiting for StatefulSet db
    ");
    for format in ["yaml", "json"] {
        let listed = server
            .pipe(&format!("kubectl get helmreleases,kustomizations -A -o {format}"), "")
            .ok();
        assert_eq!(server.folder.pipe("syncwaves status", listed).ok(), status);
    }

    let log = std::fs::File::create(server.folder.path("watched")).unwrap();
    let _watch = Daemon::start(server.command("syncwaves status --watch").stdout(log));
    eventually("the watch has printed", || server.folder.read("watched") == status);
    set_ready(&server, "db", "True", "InstallSucceeded", "installed");
    server
        .pipe(
            r#"kubectl patch helmrelease cache --type merge --patch {"spec":{"interval":"1m"}}"#,
            "",
        )
        .ok();
    let stale = "Cause: HelmRelease default/cache, which holds up 3 objects\n  StaleGeneration: it is at generation 2, and Flux last saw 1\n";
    eventually("the watch shows the stale release", || {
        server.folder.read("watched").ends_with(stale)
    });
}

#[test]
fn the_repository_tells_who_has_yet_to_apply_a_dependency() {
    let parent = kustomization("platform", None, "platform", "");
    let shop = kustomization("shop", None, "shop", "dependsOn: [{name: db}]");
    let folder = Folder::with(&[
        ("syncwaves.yaml", "spec: {clusters: [{path: main}]}"),
        ("main/all.yaml", &format!("{parent}{shop}")),
        ("platform/data.yaml", &kustomization("data", None, "data", "")),
        ("data/db.yaml", &kustomization("db", None, "db", "")),
    ]);
    let failing = |reason| {
        format!(
            "status: {{conditions: [{{type: Ready, status: 'False', reason: {reason}, message: m}}]}}\n"
        )
    };
    let live = parent + &failing("BuildFailed") + &shop + &failing("DependencyNotReady");
    let status = folder.pipe("syncwaves status", live).ok();
    assert_eq!(
        status.split_once("Cause: ").unwrap().1,
        "Kustomization flux-system/platform, which holds up 2 objects\n  BuildFailed: m\n  it has yet to apply flux-system/db\n"
    );
}
